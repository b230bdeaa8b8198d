"""The faults that `check` finds with no network."""

from functools import cache

import pytest
from tables import examples_of, games, meanings_of, shop

from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.learning import learn_vocabulary
from keras_dcnlg.checking.by_rule import doubts_by_rule
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple

SHOP = {"price": "820.5", "low": "-7", "opened": "2024-05-14", "before": "300", "after": "900"}
TRUE = (
    "Os is a shop. A kit costs $820.50. Its store cools to -7 degrees Celsius. "
    "It opened on May 14, 2024. Orders rose 200% to 900."
)
GAME = {"home points": "91", "away team": "Wyn", "away points": "99"}


@cache
def reviewer(is_shop):
    examples = examples_of(shop) if is_shop else games()
    table = meanings_of(examples).table

    def align(triples, text):
        return Aligner(table.language, True, table)([Triple(*fact) for fact in table.facts(triples)], text)

    alignments, config = (
        [align(one.triples, one.references[0]) for one in examples],
        DataConfig(columns=examples[0].columns),
    )
    words = {name: name.split() for name in table.columns}
    vocabulary = learn_vocabulary(alignments, config, words)
    return lambda cells, text: doubts_by_rule(align([("Os", *one) for one in cells.items()], text), vocabulary, words)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("shop", "shop", []),
        ("$820.50", "820.5 US dollars", []),
        ("on May", "on Tuesday, May", []),
        ("-7", "7", [("contradicted", "low")]),
        ("Celsius", "Fahrenheit", [("contradicted", "low")]),
        ("$", "€", [("contradicted", "price")]),
        ("$820.50", "820.50 euros", [("contradicted", "price")]),
        ("$", "-$", [("contradicted", "price")]),
        ("costs", "does not cost", [("contradicted", "price")]),
        ("200%", "67%", [("contradicted", "change from before to after")]),
        ("rose", "fell", [("contradicted", "before against after")]),
        ("a shop", "a shop with 12 tills", [("unsupported", "12")]),
        ("a shop", "a shop with twelve tills", [("unsupported", "twelve")]),
        ("a shop", "a shop that shuts on Friday", [("unsupported", "Friday")]),
    ],
)
def test_one_change_to_a_true_text(old, new, expected):
    doubts = reviewer(True)(SHOP, TRUE.replace(old, new))
    assert [(one.reason, one.relation or one.value) for one in doubts] == expected


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("Wyn defeated Os 99-91.", True),
        ("Os fell to Wyn 91-99.", True),
        ("Os defeated Wyn 91-99.", False),
        ("Wyn fell to Os 99-91.", False),
    ],
)
def test_the_winner(text, is_true):
    assert [one.reason for one in reviewer(False)(GAME, text)] == ["contradicted"] * (not is_true)


def test_no_true_reference_is_doubted():
    for example in examples_of(shop, 100, seed=1):
        cells, text = {one.relation: one.object for one in example.triples}, example.references[0]
        assert reviewer(True)(cells, text.replace(example.triples[0].subject, "Os")) == []


@pytest.mark.parametrize(
    ("value", "words", "is_false"),
    [
        ("40", "is 40 metres above the river", False),
        ("-4", "is 4 metres below the river", False),
        ("-4", "is 4 metres above the river", True),
        ("40", "is 40 metres below the river", True),
        ("40", "is 40 feet above the river", True),
        ("40", "is not 40 metres above the river", True),
    ],
)
def test_a_triples_number_keeps_its_sign_and_the_unit_in_its_relation(prep, value, words, is_false):
    name = "heightAboveRiver_(in_metres)"
    alignment = prep.aligner([Triple("Os", name, value)], f"Os {words}.")
    doubts = doubts_by_rule(alignment, prep.vocabulary, {name: ["height", "above", "river", "in", "metres"]})
    assert [tuple(one) for one in doubts] == [("contradicted", name, value)] * is_false
