"""The kinds of columns, and the facts that their cells stand for."""

import random

import pytest
from helpers import ENGLISH

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.language.base import get_language
from keras_dcnlg.values.cells import NO_SUBJECT

PORTS = ["Kelmere", "Tarvik", "Dunholm", "Alsun", "Brenkel"]


def table_of(cells, text="{name} has {cell}.", language=ENGLISH, **kinds):
    rows = [
        {"name": f"Boat{number}", "cell": cell, "other": "x1", "text": text.format(name=f"Boat{number}", cell=cell)}
        for number, cell in enumerate(cells)
    ]
    examples = dcnlg.read(rows)
    return infer_table(examples, examples[0].columns, language, kinds)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Yes", "no", "N/A"] * 9, "flag"),
        ([True, False] * 9, "flag"),
        (PORTS * 9, "category"),
        (["Kelmere; Tarvik", "Alsun"] * 9, "list"),
        ([["Kelmere", "Tarvik"], ["Alsun"]] * 9, "list"),
        (["['Kelmere', 'Tarvik']", "['Alsun']"] * 9, "list"),
        ([f"{number}.5 kg" for number in range(20)], "number"),
        (["1,533", "12,000", "7"] * 9, "number"),
        (["0", "1"] * 9, "number"),  # The texts copy them.
        ([f"19{number}-05-02" for number in range(10, 30)], "date"),
        ([f"0{number}" for number in range(20)], "code"),
        ([f"SC-{number}" for number in range(20)], "code"),
        ([f"{port}{letter}, Norland" for port in PORTS for letter in "aeiou"], "name"),
    ],
)
def test_a_kind_is_inferred(cells, kind):
    assert table_of(cells).columns["cell"].kind == kind


def test_a_flag_means_the_same_in_any_spelling_and_in_the_texts_language():
    table = table_of(["0", "1"] * 9, "{name} ist ein Boot.", get_language("de"))
    found = [table.values("cell", cell) for cell in ("No", "FALSE", "0.0", "nein", "Y", "true", "Ja", "n/a", "maybe")]
    assert found == [["no"]] * 4 + [["yes"]] * 3 + [[], ["maybe"]]


def test_commas_part_a_list_where_the_texts_take_it_apart():
    rng = random.Random(0)
    stops = [rng.sample(PORTS, rng.randint(1, 3)) for _ in range(30)]
    examples = dcnlg.read(
        [{"name": "Wyn", "stops": ", ".join(ports), "text": f"Wyn visits {' and '.join(ports)}."} for ports in stops]
    )
    table = infer_table(examples, examples[0].columns, ENGLISH, {})
    assert table.values("stops", "Os,KELMERE; - | Wyn Head") == ["Os", "Kelmere", "Wyn Head"]


def test_a_marker_for_unknown_is_an_empty_cell_unless_the_texts_say_it():
    table = table_of([f"Yard {letter}" for letter in "ABCDEFGH"])
    assert [table.values("cell", cell) for cell in ("N/A", "unknown", "-", "None")] == [[]] * 4
    assert table_of(["Unknown", *PORTS]).values("cell", "Unknown") == ["Unknown"]
    assert table_of(["DE", "FR", "CZ", "PL"]).values("cell", "NA") == ["NA"]


@pytest.mark.parametrize("marker", ["N/A", "NA", "n.a.", "NaN", "None"])
def test_a_marker_is_not_said_by_letters_inside_other_words(marker):
    table = table_of([marker, *PORTS], "{name} is in an annual, non-essential refit.")
    assert table.values("cell", marker) == []


@pytest.mark.parametrize(("others", "values"), [(["north", "south"], []), (["EU", "APAC"], ["NA"])])
def test_na_is_a_category_only_among_abbreviations(others, values):
    table = table_of([*others, "NA"] * 9, "{name} is a boat.")
    assert (table.columns["cell"].kind, table.values("cell", "NA")) == ("category", values)


def test_a_kind_can_be_overridden_and_a_wrong_column_is_named():
    assert table_of(["Osvik, Norland"] * 3, Cell="list").values("cell", "a, b") == ["a", "b"]
    assert table_of(["a; b"] * 3, cell="name").values("cell", "a; b") == ["a; b"]
    with pytest.raises(dcnlg.InputError, match=r"--kind: .* 'cel'\. Did you mean 'cell'"):
        table_of(PORTS, cel="list")


def test_a_subject_that_the_texts_do_not_name_is_a_cell_whose_words_they_may_take():
    things = [
        (colour, thing) for colour in ("Red", "Blue", "Grey") for thing in ("Kettle", "Lamp", "Rug", "Clock", "Fan")
    ]
    rows = [
        {"name": f"Osvik Home {a} Small {b}", "stock": "3", "text": f"{a} {b.lower()}, ready to use"} for a, b in things
    ]
    examples = dcnlg.read(rows, text="text")
    table = infer_table(examples, examples[0].columns, ENGLISH, {})
    assert (table.columns["name"].kind, table.columns["name"].lends_words) == ("text", True)
    assert table.facts(examples[0].triples) == [(NO_SUBJECT, "stock", "3"), (NO_SUBJECT, "name", rows[0]["name"])]
