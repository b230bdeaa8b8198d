"""Which sentences go from a text that has a fault, and which facts a network sees together."""

import pytest
import tensorflow as tf

import keras_dcnlg as dcnlg
from keras_dcnlg.decoding.policy import with_plain
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.inference.mending import faulty_sentences, may_be_of_another
from keras_dcnlg.inference.segments import cut_into_segments
from keras_dcnlg.tensors.types import Planned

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


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("Osvik spans Kel and is in Alm , in Tarn .", [False, False, False]),
        ("Osvik is in Alm , in Tarn , and spans Kel .", [True, False, False]),
        ("Kel flows under Osvik , which is in Tarn and Alm .", [False, False, False]),
        ("Alm has Osvik , which spans Kel and is in Tarn .", [False, False, True]),
    ],
)
def test_a_value_after_another_subject_may_be_that_ones(describe, text, doubted):
    assert may_be_of_another(describe(TRIPLES), pieces_of(text))[0].numpy().tolist() == doubted


@pytest.mark.parametrize(("is_hidden", "subjects"), [(False, [b"ACD", b"E"]), (True, [b"A", b"C", b"E"])])
def test_facts_that_nothing_visible_links_are_written_apart(root, describe, is_hidden, subjects):
    chain = [["A", "location", "B"], ["C", "location", "D"], ["D", "material", "B"], ["E", "material", "F"]]
    facts, blank = with_plain(describe(chain), tf.constant([[False, False, is_hidden, False]])), tf.constant([""])
    _, segments = cut_into_segments(root, Planned(facts, root.plan(facts), {}, *[blank] * 3), tf.constant([9]), 0.0)
    assert sorted(b"".join(sorted(row)) for row in segments.facts["value"][..., 0].numpy()) == subjects
