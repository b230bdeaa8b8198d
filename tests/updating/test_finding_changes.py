"""Which facts some corrections change. No model is needed: the references stand for its texts."""

import re

import pytest
from ferries import ferries

import keras_dcnlg as dcnlg
from keras_dcnlg.updating.networks.finding import find_changes


@pytest.fixture(scope="module")
def table_prep():
    return dcnlg.Preprocessor(verbose=False).adapt(dcnlg.read(ferries(0, 300)))


def aligned(prep, old, new, count):
    rows = [row for row in ferries(500, 60) if re.search(old, row["text"])][:count]
    corrected = [row | {"text": re.sub(old, new, row["text"])} for row in rows]
    groups = (dcnlg.read(corrected), dcnlg.read(rows), prep.examples[:100])
    return [[texts[0] for texts in prep.align(group)] for group in groups]


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("Pets are allowed", "Bring your dog", ("pets_allowed", "yes", "sentence", "Bring your dog.", "")),
        (r"It weighs a good (\d+) tonnes", r"Its mass: \1 t", ("weight", None, "sentence", "Its mass: {value} t.", "")),
        ("an open deck", "a sun terrace", ("layout", "open deck", "value", "sun terrace", "")),
        ("sails from", "docks at", ("port", None, "expert", "docks at", "{subject} docks at {value}.")),
        ("was built by", "came out of", ("builder", None, "expert", "came out of", "{subject} came out of {value}.")),
        (
            r"(Port\d+) and",
            r"\1 harbour and",
            ("port", None, "expert", "harbour", "{subject} sails from {value} harbour."),
        ),
        (
            r"inside\. Pets are allowed",
            "inside and you can bring dogs",
            ("pets_allowed", "yes", "sentence", "You can bring dogs.", ""),
        ),
    ],
)
def test_only_the_reworded_fact_is_found(table_prep, old, new, change, count):
    found = find_changes(*aligned(table_prep, old, new, count), table_prep.vocabulary, dcnlg.Wording())
    assert [fact[:5] for fact in found] == [change]


def test_a_word_that_is_only_dropped_is_traced_to_its_sentence(table_prep):
    new, old, earlier = aligned(table_prep, " inside", "", 6)
    assert find_changes(new, old, earlier, table_prep.vocabulary, dcnlg.Wording()) == [
        ("layout", None, "expert", "", "", ())
    ]
    assert find_changes(old, old, earlier, table_prep.vocabulary, dcnlg.Wording()) == []


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("sails from", "docks at", ("port", None, "expert", "docks at")),
        ("sun terrace", "sun lounge", ("layout", "open deck", "value", "sun lounge")),
        ("your dog", "your cat", ("pets_allowed", "yes", "sentence", "Bring your cat.")),
    ],
)
def test_the_words_of_an_earlier_update_are_known_as_their_facts(table_prep, old, new, change):
    columns = {
        "layout": {"values": {"open deck": "sun terrace"}},
        "pets_allowed": {"sentences": {"yes": "Bring your dog."}},
    }
    row = {"name": "Tern", "port": "Port1", "layout": "open deck", "pets_allowed": "yes"}
    text = "Tern sails from Port1. It has a sun terrace inside. Bring your dog."
    rows = [row | {"text": text.replace(old, new)}, row | {"text": text}]
    after, before = (table_prep.align(dcnlg.read([row], subject="name", text="text"))[0] for row in rows)
    found = find_changes(after, before, [], table_prep.vocabulary, dcnlg.Wording(columns=columns))
    assert [fact[:4] for fact in found] == [change]
