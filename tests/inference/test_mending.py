"""Which sentences go from a text that has a fault, and which facts a network sees together."""

import pytest
import tensorflow as tf

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.vocabulary import FIRST_WORD, VALUE
from keras_dcnlg.facts.policy import with_plain
from keras_dcnlg.facts.source import as_given, lay_out
from keras_dcnlg.finishing.joining import join_pieces, sentence_ends
from keras_dcnlg.finishing.pieces import write_pieces
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.inference.planning import cut_into_segments
from keras_dcnlg.inference.reviewing import faulty_sentences
from keras_dcnlg.tensors.types import Planned
from keras_dcnlg.values.tokens import GLUE

TRIPLES = [["Osvik", "crosses", "Kel"], ["Osvik", "location", "Alm"], ["Alm", "region", "Tarn"]]


@pytest.fixture(scope="module")
def describe(root):
    inference = Inference(root, None, dcnlg.Config())
    return lambda triples: inference.describe(tf.constant([triples]), Options(1))


def pieces_of(text):
    values = [word if word in ("Osvik", "Kel", "Alm", "Tarn") else "" for word in text.split()]
    cells = {"text": text.split(), "value": values, "name": [value and f"v{value}" for value in values]}
    return {name: tf.constant([own]) for name, own in cells.items()}


@pytest.mark.parametrize(
    ("text", "wrong", "kept", "lost"),
    [
        (
            "Osvik spans Kel . It is in Alm . Alm is in Tarn .",
            [],
            "Osvik spans Kel . It is in Alm . Alm is in Tarn .",
            [],
        ),
        ("Osvik spans Kel . It is in Alm . Alm owns Tarn .", [2], "Osvik spans Kel . It is in Alm .", [2]),
        ("Osvik owns Kel . It is in Alm . Alm is in Tarn .", [0], "Alm is in Tarn .", [0, 1]),
        ("Osvik spans Kel in Alm . It is ? in Tarn .", [], "Osvik spans Kel in Alm .", [2]),
        ("Osvik is in Alm . Alm is in Tarn .", [0], "", [0, 1, 2]),
    ],
)
def test_a_sentence_at_fault_goes_with_those_that_lean_on_it(describe, text, wrong, kept, lost):
    pieces, is_wrong = pieces_of(text.replace("?", "oddly")), tf.constant([[at in wrong for at in range(3)]])
    is_gone, is_lost = faulty_sentences(describe(TRIPLES), pieces, is_wrong, pieces["text"] == "oddly")
    assert b" ".join(pieces["text"][~is_gone].numpy()).decode() == kept
    assert tf.where(is_lost[0])[:, 0].numpy().tolist() == lost


@pytest.mark.parametrize(("is_hidden", "subjects"), [(False, [b"ACD", b"E"]), (True, [b"A", b"C", b"E"])])
def test_facts_that_nothing_visible_links_are_written_apart(root, describe, is_hidden, subjects):
    chain = [["A", "location", "B"], ["C", "location", "D"], ["D", "material", "B"], ["E", "material", "F"]]
    facts, blank = with_plain(describe(chain), tf.constant([[False, False, is_hidden, False]])), tf.constant([""])
    _, segments = cut_into_segments(root, Planned(facts, root.plan(facts), {}, *[blank] * 3), tf.constant([9]), 0.0)
    assert sorted(b"".join(sorted(row)) for row in segments.facts["value"][..., 0].numpy()) == subjects


def test_a_sentence_that_ends_in_an_abbreviation_keeps_its_stop_until_the_text_is_joined(prep):
    facts = prep.featuriser(tf.constant([[["Osvik", "owner", "Kel Inc."]]]))
    source, strings = prep.featuriser.phrasebook.with_forms(*lay_out(facts, as_given(facts)))
    key, stop = strings["text"][0].numpy().tolist().index(b"Kel Inc.") + 1, prep.vocabulary.words.index(GLUE + ".")
    tokens = {"word": [VALUE, FIRST_WORD + stop, VALUE], "key": [key, 0, 1], "form": [0, 0, 0]}
    pieces = write_pieces({name: tf.constant([ids]) for name, ids in tokens.items()}, source, strings, prep.vocabulary)
    assert sentence_ends(pieces)[0].numpy().tolist() == [False, True, False]
    assert join_pieces(pieces)["text"][0] == "Kel Inc. Osvik"
