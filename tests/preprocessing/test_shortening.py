"""Copies of a table's rows with empty cells, and what a model learns from them."""

import random

import pytest
import tensorflow as tf
from helpers import align, texts
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.plans import delexicalise
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.vocabulary import VALUE
from keras_dcnlg.data import Triple
from keras_dcnlg.preprocessing.shortening import shortened, shortened_pairs
from keras_dcnlg.training.root import train_root
from keras_dcnlg.values.tokens import GLUE

CELLS = {"kind": "ferry", "port": "Kelmere", "yard": "Alness", "decks": "14", "stock": "B7"}


def pair(text):
    triples = [Triple("Osvik", column, value) for column, value in CELLS.items()]
    alignment = with_slots(align(triples, text, is_table=True), {})
    return alignment, delexicalise(alignment, {})


def written(tokens):
    return " ".join(token.text for token in tokens).replace(f" {GLUE}", "").replace(f"{GLUE} ", "")


def copies_of(text, *others):
    alignments, tokens = zip(*map(pair, (text, *others)), strict=True)
    return {written(copy) for row, _, copy in shortened_pairs(alignments, tokens, {"stock"}, 200) if row == 0}


@pytest.mark.parametrize(
    ("text", "copies"),
    [
        ("Osvik is a ferry. It has 14 decks.", {"Osvik is a ferry.", "Osvik has 14 decks."}),
        ("Osvik is a ferry that sails from Kelmere.", {"Osvik is a ferry.", "Osvik sails from Kelmere."}),
        ("Osvik is a ferry from Kelmere.", {"Osvik is a ferry."}),
        ("The ferry Osvik has 14 decks.", {"The Osvik has 14 decks."}),
        ("Osvik is a ferry. Alness built it.", {"Osvik is a ferry.", "Alness built Osvik."}),
        ("Osvik is a ferry. There are 14 decks.", {"Osvik is a ferry."}),
        ("Osvik is a ferry. It has 14 decks. All open.", {"Osvik is a ferry.", "Osvik has 14 decks. All open."}),
        ("Osvik left Alness, which is near Kelmere.", {"Osvik left Alness."}),
        ("Osvik ist eine ferry, die Kelmere anläuft. Sie hat 14.", {"Osvik ist eine ferry, die Kelmere anläuft."}),
        ("Osvik sails between Kelmere and Alness.", set()),
        ("Built in Alness and based in Kelmere, Osvik is large.", set()),
        ("Osvik (built in Alness and moved to Kelmere) is large.", set()),
    ],
)
def test_a_fact_goes_with_its_own_words_and_what_is_left_is_a_text(text, copies):
    assert copies_of(text) == copies


def test_a_list_keeps_its_and_and_a_clause_its_shared_verb():
    assert "Osvik is a ferry and sails from Kelmere." in copies_of(
        "Osvik is a ferry, sails from Kelmere and has 14 decks."
    )
    text = "Osvik was built by Alness and moored at Kelmere."
    assert copies_of(text, "It was moored.") == {"Osvik was built by Alness.", "Osvik was moored at Kelmere."}


@given(
    st.lists(st.sampled_from([*CELLS.values(), "Osvik", "It", "a", "is", "and", "that", "by", ",", "."]), max_size=14),
    st.integers(0, 9),
)
def test_a_copy_says_no_cell_that_it_lacks_and_lacks_none_that_may_be_said_in_other_words(words, seed):
    alignment, tokens = pair(" ".join(["Osvik", *words]))
    copy, kept = shortened(alignment, tokens, {"stock"}, set(), random.Random(seed)) or (alignment, tokens)
    cells = {slot: triple.object for slot, triple in zip(copy.slots, copy.triples, strict=True)} | {"vOsvik": "Osvik"}
    assert all(cells[token.slot] == token.text for token in kept if token.slot)
    found = {token.text for token in tokens if token.slot}
    assert set(CELLS.values()) - found - {"B7"} <= set(cells.values())
    assert found.intersection(cells.values()) == {token.text for token in kept if token.slot}


def boats(count):
    rng = random.Random(0)
    for number in range(count):
        port, yard = (f"{rng.choice(['Kel', 'Wyn', 'Os'])}{rng.randrange(999)}" for _ in range(2))
        row = {"name": f"Boat{number}", "port": port, "yard": yard, "decks": str(rng.randrange(1000, 2000))}
        yield row | {"text": "{name} sails from {port} and was built by {yard}. It has {decks} decks.".format(**row)}


def test_a_tables_training_pairs_get_copies_and_varied_triples_none(prep, train):
    rows = dcnlg.read(list(boats(40)), subject="name", text="text")
    of_table = dcnlg.Preprocessor().adapt(rows)
    assert len(of_table.pairs(rows)) == 40
    pairs = of_table.pairs(rows, of_table.copies_for(rows))
    assert 70 < len(pairs) <= 80
    assert pairs.lengths("triples")[40:].max() == 2
    assert dcnlg.Preprocessor(context="previous").adapt(rows).copies_for(rows) == 0
    assert prep.copies_for(train) == 0


def test_triples_that_always_have_a_relation_get_copies_too():
    rows = [
        dcnlg.Example([(row["name"], name, row[name]) for name in ("port", "yard", "decks")], [row["text"]])
        for row in boats(40)
    ]
    prep = dcnlg.Preprocessor().adapt(rows)
    batch = prep.pairs(rows, prep.copies_for(rows)).batch(slice(40, None))
    copied, planned = batch["target"]["word"].numpy() == VALUE, batch["triples"]["step"].numpy() > 0
    assert len(copied) > 15
    assert (copied.sum(axis=1) == planned.sum(axis=1) + 1).all()


def test_only_the_copies_values_pose_as_other_shapes_and_each_value_as_one():
    rows = dcnlg.read(list(boats(40)), subject="name", text="text")
    prep = dcnlg.Preprocessor().adapt(rows)
    pairs = prep.pairs(rows, prep.copies_for(rows))
    true = prep.pairs(rows).batch(slice(None))["triples"]["shape"].numpy()
    assert (pairs.batch(slice(40))["triples"]["shape"].numpy() == true).all()
    shapes = pairs.batch(slice(40, None))["triples"]["shape"].numpy()
    assert len(set(shapes.flat) - set(true.flat)) > 5
    assert all(len(set(subjects) - {0}) == 1 for subjects in shapes[..., 0])


@pytest.mark.slow
def test_the_dev_loss_that_chooses_weights_counts_shortened_rows():
    rows = dcnlg.read(list(boats(60)), subject="name", text="text")
    config = dcnlg.Config().with_assignments(["model.units=16", "training.epochs=1"])
    prep, dev = dcnlg.Preprocessor().adapt(rows[:40]), rows[40:]
    root, report = train_root(prep, rows[:40], dev, config, tf.distribute.get_strategy())
    batches = prep.pairs(dev, config.data.shortened_rows).dataset(16, shuffle=False)
    assert report["dev_loss"] == pytest.approx(root.evaluate(batches, return_dict=True, verbose=0)["nll"], rel=1e-4)


@pytest.mark.slow
def test_a_model_of_full_rows_words_rows_with_empty_cells_and_values_of_new_shapes():
    config = dcnlg.Config().with_assignments(["hierarchy.branches=[]"])
    ensemble = dcnlg.train(dcnlg.read(list(boats(200)), subject="name", text="text"), config=config, verbose=False)
    columns = {
        "Osvik sails from Kelmere.": ["port"],
        "Osvik was built by Alness.": ["yard"],
        "Osvik has 14 decks.": ["decks"],
        "Osvik sails from Kelmere and was built by Alness.": ["port", "yard"],
        "Osvik sails from Kelmere. It has 14 decks.": ["port", "decks"],
        "Osvik was built by Alness. It has 14 decks.": ["yard", "decks"],
    }
    rows = [{"name": "Osvik"} | {name: CELLS[name] for name in names} for names in columns.values()]
    assert texts(ensemble.generate(rows)) == list(columns)
