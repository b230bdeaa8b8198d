import re

import pytest
from helpers import TRIPLES, write_jsonl
from hypothesis import given

import keras_dcnlg as dcnlg
from keras_dcnlg import Config, DataWarning, Example, InputError
from keras_dcnlg.data.splitting import hold_out, training_split

XML = """<?xml version="1.0" encoding="utf-8"?>
<benchmark><entries>
  <entry category="Cafe" eid="Id7">
    <originaltripleset><otriple>not | this | one</otriple></originaltripleset>
    <modifiedtripleset><mtriple>Café_Osvik | motto | "tea | cake &amp; more"</mtriple></modifiedtripleset>
    <lex lid="Id1">Café Osvik offers
      tea.</lex>
    <lex lid="Id2"></lex>
  </entry>
</entries></benchmark>
"""
LINE = '{"id": "Id7", "triples": [["Café_Osvik", "motto", "\\"tea | cake & more\\""]], "references": ["Café Osvik offers tea."], "category": "Cafe"}\n'  # noqa: E501
EXPECTED = Example([("Café_Osvik", "motto", '"tea | cake & more"')], ["Café Osvik offers tea."], "Id7", "Cafe")


@pytest.mark.parametrize("text", [XML, LINE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding, newline):
    path = tmp_path / "data"
    path.write_text(f"\n{text}\n", encoding=encoding, newline=newline)
    assert dcnlg.read(path) == [EXPECTED]


@given(TRIPLES)
def test_json_lines_round_trip(tmp_path_factory, triples):
    examples = [Example(triples, [triples[0][2]], id=triples[0][0])]
    assert dcnlg.read(write_jsonl(tmp_path_factory.getbasetemp() / "round.jsonl", examples)) == examples


def test_numbers_stay_as_typed(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 7, "triples": [["Kiln", "version", 1.10]]}')
    assert dcnlg.read(tmp_path / "a.jsonl") == [Example([("Kiln", "version", "1.10")], id="7")]


def test_a_folder_is_read_in_sorted_order_without_hidden_or_other_files(tmp_path):
    for name in ("b/1.jsonl", "a/2.jsonl", "a/1.jsonl", "a/._1.jsonl", ".git/0.jsonl", "README.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_jsonl(tmp_path / name, [Example([("a", "b", "c")], id=name)])
    assert [example.id for example in dcnlg.read(tmp_path)] == ["a/1.jsonl", "a/2.jsonl", "b/1.jsonl"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINE + '{"triples": [', "a.jsonl, line 2, column 14: not valid JSON"),
        ("a.jsonl", '{"tripels": []}', 'a.jsonl, line 1: no "triples"'),
        ("a.jsonl", '{"triples": []}', "a.jsonl, line 1: there are no triples"),
        ("a.jsonl", '{"triples": [["a", "b"]]}', "line 1: triple 1 is ['a', 'b']"),
        ("a.jsonl", '{"triples": [["a", "b", null]]}', "the object of triple 1 is null"),
        ("a.jsonl", '{"triples": [["a", " ", "c"]]}', "the relation of triple 1 is empty"),
        ("a.jsonl", '{"triples": [["a", "b", "\\ud800"]]}', "surrogate"),
        ("a.jsonl", "", "a.jsonl: holds no examples"),
        ("a.xml", XML.replace("</entry>", ""), "a.xml: not well-formed XML: mismatched tag: line 10"),
        ("a.xml", XML.replace("| motto | ", ""), "a.xml, entry Id7: "),
        ("a.xml", '<!DOCTYPE b [<!ENTITY e "x">]><b>&e;</b>', "never expanded"),
        ("a.bin", "?", "cannot tell the format"),
    ],
)
def test_bad_data_is_named_and_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=re.escape(message)):
        dcnlg.read(tmp_path / name)


def test_holding_out_keeps_equal_inputs_together():
    examples = [Example([("a", "n", str(number % 20))], [f"text {number}"]) for number in range(60)]
    train, dev = hold_out(examples, 0.1, seed=3)
    assert (len(train), len(dev)) == (54, 6)
    assert not {example.triples for example in train} & {example.triples for example in dev}


def test_inputs_without_references_are_counted_and_left_out():
    examples = [Example([("a", "b", "c")]), EXPECTED, Example([("a", "b", "d")])]
    with pytest.warns(DataWarning, match=r"left out of training: 2 \(first: input 1\)"):
        assert training_split(examples, None, Config()) == ([EXPECTED], [])


def test_the_sample_is_repeatable_and_its_splits_differ():
    train, test = dcnlg.sample("train"), dcnlg.sample("test")
    assert train == dcnlg.sample("train")
    assert len({example.category for example in train}) >= 3
    assert not {example.triples for example in train} & {example.triples for example in test}


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("split", "inputs", "texts"), [("train", 6940, 18102), ("dev", 872, 2268), ("test", 1862, 4928)]
)
def test_webnlg_has_its_published_counts(corpora, split, inputs, texts):
    examples = dcnlg.read(corpora / "webnlg2017" / split)
    assert (len(examples), sum(len(example.references) for example in examples)) == (inputs, texts)
