"""`draft`, and the recombined inputs that a pretrained root writes for."""

import random

import pytest
from helpers import write_jsonl

import keras_dcnlg as dcnlg
from keras_dcnlg.data.recombining import recombined_inputs
from keras_dcnlg.data.writing import SUFFIXES, write_table


def inns():
    rng = random.Random(0)
    rows = [[f"Inn {n}", rng.choice(["north", "south"]), rng.choice(["yes", "no"]), "", "N/A"] for n in range(200)]
    rows[57][1], rows[140][3] = "west", "=1+1"
    return [["name", "area", "has_pool", "code", "rooms"], *rows]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sheet_covers_rare_columns_and_values_and_is_read_back(cli, tmp_path, suffix):
    write_table(data := tmp_path / "inns.csv", inns())
    sheet = tmp_path / f"sheet{suffix}"
    assert cli("draft", data, "--rows", 8, "--out", sheet).returncode == 0
    drafts, given = dcnlg.read(sheet), dcnlg.read(data)
    assert len({one.triples for one in drafts} & {one.triples for one in given}) == 8
    assert {triple[1:] for one in drafts for triple in one.triples} == {t[1:] for one in given for t in one.triples}
    (text,) = next(one.references for one in drafts if one.triples[0].subject == "Inn 57")
    pool = "a" if inns()[58][2] == "yes" else "no"
    assert text == f"The area of Inn 57 is west. Inn 57 has {pool} pool."
    again = cli("draft", data, "--rows", 8, "--out", sheet)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_triples_are_read_back_too(cli, train, tmp_path, suffix):
    inputs = [dcnlg.Example([("A|B", "said\\", "one\ntwo")]), *(dcnlg.Example(one.triples) for one in train[:9])]
    data, sheet = write_jsonl(tmp_path / "inputs.jsonl", inputs), tmp_path / f"sheet{suffix}"
    assert cli("draft", data, "--rows", 99, "--out", sheet).returncode == 0
    assert {one.triples for one in dcnlg.read(sheet) if one.references} == {one.triples for one in inputs}


def test_a_draft_has_the_plain_sentences_of_the_language():
    rows = dcnlg.read([{"name": "Osvik", "owners": "{Wyn}", "town": "Kelmere"}], subject="name")
    assert dcnlg.draft(rows, 1)[0].references == ("The owners of Osvik are {Wyn}. The town of Osvik is Kelmere.",)


def test_recombined_inputs_are_new_and_keep_each_value_with_its_relation(train):
    inputs = list(recombined_inputs(train[:50], 600, seed=0))
    facts = [triple for one in inputs for triple in one.triples]
    assert 600 <= len(facts) < 610
    assert len({frozenset(one.triples) for one in inputs} - {frozenset(one.triples) for one in train[:50]}) == len(
        inputs
    )
    assert {fact[1:] for fact in facts} <= {triple[1:] for one in train[:50] for triple in one.triples}
    assert list(recombined_inputs([dcnlg.Example([("A", "is", "B")])], 600, seed=0)) == []
