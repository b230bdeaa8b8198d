"""JSON records, Python objects, DART and WebNLG. All the data is synthetic."""

import gzip
import json
import re
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest
from helpers import PARTS, TRIPLES
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import DataWarning, Example, InputError

RECORDS = [{"name": "Kiln", "food": "Greek", "text": "Kiln is Greek."}, {"name": "Osvik", "food": "Thai", "text": None}]
EXPECTED = [Example([("Kiln", "food", "Greek")], ["Kiln is Greek."]), Example([("Osvik", "food", "Thai")])]
NESTED = {
    "name": "Kiln",
    "address": {"city": "Osvik", "floor": None},
    "food": ["Greek", "", "Thai"],
    "awards": [{"name": "Gold Fork", "year": 2001}, {"name": "Tin Cup"}],
    "open": True,
    "texts": ["Kiln is open.", "Kiln is in Osvik."],
}
WORDS = st.text(st.sampled_from('<&"_') | st.characters(categories=["L", "N"]), min_size=1, max_size=6)


@pytest.fixture
def read(tmp_path):
    def call(content, name="a.json", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dcnlg.read(tmp_path / name, **options)

    return call


def webnlg_xml(triples, texts):
    mtriples = "".join(f"<mtriple>{escape(' | '.join(triple))}</mtriple>" for triple in triples)
    lexes = "".join(f'<lex lang="{tag}">{escape(text)}</lex>' for tag, text in texts)
    return f'<benchmark><entry eid="Id1" category="Cafe">{mtriples}{lexes}</entry></benchmark>'


def webnlg_json(triples, texts):
    entry = {
        "modifiedtripleset": [dict(zip(("subject", "property", "object"), one, strict=True)) for one in triples],
        "lexicalisations": [{"lang": tag, "lex": text} for tag, text in texts],
    }
    return json.dumps({"entries": [{"1": entry | {"xml_id": "Id1", "category": "Cafe"}}]})


@pytest.mark.parametrize("name", ["a.json", "a"])
@pytest.mark.parametrize(
    "content",
    [
        pytest.param(json.dumps(RECORDS), id="list"),
        pytest.param(json.dumps(RECORDS, indent=2).encode("utf-16"), id="indented"),
        pytest.param("\r\n\r\n".join(map(json.dumps, RECORDS)), id="lines"),
        pytest.param(gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()), id="gzip"),
        pytest.param("\n".join(json.dumps(record, indent=2) for record in RECORDS), id="one after another"),
        pytest.param(json.dumps({"count": 2, "cafes": RECORDS}), id="wrapped"),
        pytest.param(json.dumps({"title": "Cafés", "items": RECORDS}, indent=1), id="wrapped with a title"),
        pytest.param(json.dumps(dict(enumerate(RECORDS))), id="by id"),
        pytest.param(pd.DataFrame(RECORDS).to_json(), id="columns"),
    ],
)
def test_records_read_the_same_however_they_were_saved(read, content, name):
    assert read(content, name) == EXPECTED


def test_a_list_may_be_saved_under_the_suffix_for_lines(read):
    assert read(json.dumps(RECORDS, indent=2), "a.jsonl") == EXPECTED


def test_a_bad_first_line_does_not_change_what_kind_the_others_are(read):
    with pytest.warns(DataWarning, match='line 1: no "triples"'):
        assert read('{"id": 1}\n{"triples": [["Osvik", "food", "Thai"]]}', skip_bad=True) == EXPECTED[1:]


def test_nesting_joins_names_and_keeps_each_item_together(read):
    facts = [
        ("address city", "Osvik"),
        ("food", "Greek"),
        ("food", "Thai"),
        ("awards 1 name", "Gold Fork"),
        ("awards 1 year", "2001"),
        ("awards 2 name", "Tin Cup"),
        ("open", "true"),
    ]
    expected = [Example([("Kiln", *fact) for fact in facts], NESTED["texts"])]
    assert read(json.dumps(NESTED)) == dcnlg.read([NESTED]) == expected


def test_a_parent_or_a_dotted_name_ignores_nested_fields():
    (example,) = dcnlg.read([NESTED], ignore=["address", "awards.name", "food", "open"])
    assert example.triples == (("Kiln", "awards 1 year", "2001"),)
    assert {"address city", "awards 2 name"} <= set(example.columns.ignore)


def test_values_stay_as_typed_and_late_fields_join_one_shared_layout(read):
    lines = '{"name": "Kiln", "price": 1.10, "code": "007", "area": "NA", "seats": NaN}\n' * 300
    first, *_, last = read(lines + '{"Name": "Osvik", "near": "Kiln"}')
    assert [triple.object for triple in first.triples] == ["1.10", "007", "NA"]
    assert last.triples == (("Osvik", "near", "Kiln"),)
    assert first.columns is last.columns
    assert first.columns.relations == ("price", "code", "area", "seats", "near")


@given(st.lists(st.tuples(PARTS, st.lists(PARTS, min_size=1, max_size=3), PARTS), min_size=1, max_size=3))
def test_records_round_trip(tmp_path_factory, rows):
    records = [{"name": name, "menu": {"food": foods}, "said": text} for name, foods, text in rows]
    expected = [Example([(name, "menu food", food) for food in foods], [text]) for name, foods, text in rows]
    document, lines = (tmp_path_factory.getbasetemp() / name for name in ("round.json", "round.jsonl"))
    document.write_bytes(json.dumps(records, ensure_ascii=False).encode())
    lines.write_bytes("\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode())
    for source in (document, lines, records, pd.DataFrame(records)):
        assert dcnlg.read(source, text="said") == expected


def test_a_frame_reads_as_its_cells_were_typed():
    frame = pd.DataFrame(
        {
            "name": ["Kiln", "Osvik"],
            "year": [1931, None],
            "rating": np.array([4.1, 5], "float32"),
            "opened": pd.to_datetime(["1998-07-21", None]),
            "seats": pd.array([None, 12], "Int64"),
            "food": [np.array(["Greek", "Thai"]), None],
            "open": [np.True_, np.False_],
        }
    ).set_index("name")
    assert [[triple.object for triple in example.triples] for example in dcnlg.read(frame)] == [
        ["1931", "4.1", "1998-07-21", "Greek", "Thai", "true"],
        ["5", "12", "false"],
    ]


def test_lists_may_hold_canonical_records_mrs_or_examples():
    assert dcnlg.read([{"triples": [("Kiln", "food", "Greek")], "references": ["Kiln is Greek."]}]) == EXPECTED[:1]
    assert dcnlg.read([{"mr": "name[Kiln], food[Greek]", "ref": "Kiln is Greek."}]) == EXPECTED[:1]
    assert dcnlg.read(EXPECTED) == EXPECTED


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (7, "Received: int"),
        ([], "the list: holds no examples"),
        ([RECORDS[0], "Kiln"], "the list, record 2: not a record"),
        (pd.DataFrame({"name": ["Kiln", None], "food": "Thai"}), "the DataFrame, row 2: the subject, 'name', is empty"),
    ],
)
def test_bad_objects_are_named_and_explained(source, message):
    with pytest.raises(InputError, match=re.escape(message)):
        dcnlg.read(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"name": }]', "a.json, line 2, column 10: not valid JSON"),
        ('[{"name": "a", "food": "b", "food": "c"}]', "the key 'food' twice"),
        ('[{"name": ["a", "b"], "food": "c"}]', "record 1: the subject, 'name', has 2 values"),
        ('[{"name": "a", "\\ud800": "c"}]', "record 1: a field is not valid Unicode"),
        ('[{"tripleset": [["a", "b", "c"]], "annotations": ["x"]}]', "record 1: not a DART record"),
        ('{"entries": [{"1": {"modifiedtripleset": [7]}}]}', "record 1: not a WebNLG entry"),
    ],
)
def test_bad_records_are_named_and_explained(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)


def test_broken_lines_can_be_skipped(read):
    lines = ['{"name": ', json.dumps(RECORDS[0]), "[1]", json.dumps(RECORDS[1])]
    with pytest.warns(DataWarning, match="skipped 2 bad rows"):
        assert read("\n".join(lines), "a.jsonl", skip_bad=True) == EXPECTED


@given(TRIPLES, st.lists(PARTS, max_size=2))
def test_dart_round_trips(tmp_path_factory, triples, texts):
    path = tmp_path_factory.getbasetemp() / "round.json"
    path.write_text(json.dumps([{"tripleset": triples, "annotations": [{"text": text} for text in texts]}]))
    assert dcnlg.read(path) == dcnlg.read(path, format="dart") == [Example(triples, texts)]


@pytest.mark.parametrize("write", [webnlg_xml, webnlg_json])
@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1, max_size=3), st.lists(WORDS, max_size=2))
def test_webnlg_round_trips(tmp_path_factory, write, triples, texts):
    path = tmp_path_factory.getbasetemp() / "round"
    path.write_text(write(triples, [("", text) for text in texts]), encoding="utf-8")
    assert dcnlg.read(path) == dcnlg.read(path, format="webnlg") == [Example(triples, texts, "Id1", "Cafe")]


@pytest.mark.parametrize("write", [webnlg_xml, webnlg_json])
def test_a_parallel_file_gives_its_translations_unless_told_otherwise(read, write, capsys):
    triples, texts = [("a", "b", "c")], [("en", "Kiln."), ("ru", "Печь.")]
    assert read(write(triples, texts), "a")[0].references == ("Печь.",)
    assert "taking the texts in 'ru'" in capsys.readouterr().err
    assert read(write(triples, texts), "a", language="EN")[0].references == ("Kiln.",)
    with pytest.raises(InputError, match="no texts in 'de'"):
        read(write(triples, texts), "a", language="de")
    with pytest.raises(InputError, match=r"de, en, ru\. Choose one with --language"):
        read(write(triples, [*texts, ("de", "Ofen.")]), "a")


def test_xml_is_read_in_the_encoding_that_it_declares(read):
    content = '<?xml version="1.0" encoding="windows-1251"?>' + webnlg_xml([("a", "b", "c")], [("ru", "Печь.")])
    assert read(content.encode("cp1251"), "a.xml")[0].references == ("Печь.",)


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "inputs", "texts"),
    [
        ("dart_dev_first300.json", 300, 300),
        ("webnlg2017_dev_sample50.json", 50, 125),
        ("webnlg_v3_en_dev_3triples_Company.xml", 11, 33),
        ("webnlg_v3_ru_dev_2triples_Monument.xml", 4, 9),
    ],
)
def test_corpus_samples_have_their_counts(corpora, name, inputs, texts):
    examples = dcnlg.read(corpora / "formats" / name)
    assert (len(examples), sum(len(example.references) for example in examples)) == (inputs, texts)


@pytest.mark.parametrize(
    "record",
    [
        {"input": ["Kiln | food | Greek"], "target": "Two.", "references": ["One.", "Two."]},
        {"input": ["Kiln | food | Greek"], "target": ["One.", "Two."]},
        {"tripleset": [["Kiln", "food", "Greek"]], "target": "One.", "references": ["One.", "Two."]},
        {"tripleset": [["Kiln", "food", "Greek"]], "annotations": {"text": ["One.", "Two."]}},
        {"modified_triple_sets": {"mtriple_set": [["Kiln | food | Greek"]]}, "lex": {"text": ["One.", "Two."]}},
        {
            "gem_id": "e",
            "meaning_representation": "name[Kiln], food[Greek]",
            "target": "Two.",
            "references": ["One.", "Two."],
        },
    ],
)
def test_each_published_layout_keeps_every_input_and_counts_each_text_once(read, record):
    examples = read(json.dumps([record, record]), "a.json")
    assert [(one.triples, one.references) for one in examples] == [((("Kiln", "food", "Greek"),), ("One.", "Two."))] * 2


def test_rnnlg_is_read_and_totto_is_refused_by_name(read):
    (example,) = read('# A notice\n[["inform(name=kiln;seats=4)", "kiln seats 4", "a baseline"]]', "a.json")
    assert (example.triples[1], example.references) == (("kiln", "seats", "4"), ("kiln seats 4",))
    with pytest.raises(InputError, match="this is ToTTo"):
        read('{"table": [[{"value": "4"}]], "highlighted_cells": [[0, 0]]}', "a.jsonl")


def test_a_corpus_folder_may_hold_other_json_and_modified_triples_under_another_tag(tmp_path):
    (tmp_path / "a.xml").write_text(
        webnlg_xml([("a", "b", "c")], [("en", "A.")])
        .replace("mtriple>", "otriple>")
        .replace("<otriple>", "<modifiedtripleset><otriple>")
        .replace("</otriple>", "</otriple></modifiedtripleset>")
    )
    (tmp_path / "notes.json").write_text('{"b": [{"template": "X"}]}')
    assert [one.triples for one in dcnlg.read(tmp_path, format="webnlg")] == [(("a", "b", "c"),)]


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("a.ttl", "<urn:x/a> <urn:x/b> 007, +1.50, 1e3 .", ["007", "+1.50", "1e3"]),
        (
            "a.nt",
            '<urn:x/a><urn:x/b>"0\\u0031"^^<urn:n>.#c\n<urn:x/a> <urn:x/b> _:é.\n_:é<urn:x/c>"d"@en.',
            ["01", "d"],
        ),
    ],
)
def test_rdf_literals_stay_as_typed(read, name, content, values):
    assert [triple.object for triple in read(content, name)[0].triples] == values


def test_a_list_of_names_and_values_gives_columns_in_any_order():
    records = [
        {"name": "Kiln", "specs": [{"name": "colour", "value": "red"}, {"name": "volume", "value": 2, "unit": "l"}]},
        {"name": "Oven", "specs": [{"Key": "volume", "Value": 3}, {"Key": "colour", "Value": ["grey", "tan"]}]},
        {"name": "Inn", "specs": [["colour", "blue"]], "place": [[1, 2]]},
    ]
    assert [[triple[1:] for triple in one.triples] for one in dcnlg.read(records)] == [
        [("colour", "red"), ("volume", "2"), ("volume unit", "l")],
        [("volume", "3"), ("colour", "grey"), ("colour", "tan")],
        [("colour", "blue"), ("place 1", "1"), ("place 1", "2")],
    ]
    assert dcnlg.read(records[2:], ignore="specs")[0].triples[0].relation == "place 1"


def test_pairs_keep_their_lists_name_where_two_fields_would_share_a_column():
    record = {"name": "Final", "home": [["name", "Owls"], ["goals", 2]], "away": [["goals", 1], ["bus", "late"]]}
    assert [triple[1:] for triple in dcnlg.read([record])[0].triples] == [
        ("home name", "Owls"),
        ("home goals", "2"),
        ("away goals", "1"),
        ("bus", "late"),
    ]
