import pytest
import tensorflow as tf

import keras_dcnlg as dcnlg
from keras_dcnlg.facts.source import lay_out
from keras_dcnlg.finishing.joining import join_pieces
from keras_dcnlg.finishing.pieces import write_pieces


@pytest.mark.parametrize(
    ("relation", "value", "taught", "text"),
    [
        ("exit", "oven", "a exit, a oven, an the", "an exit, an oven, an the"),
        ("unit", "8 m wall", "an unit, a 8 m wall, the", "a unit, an 8 m wall, the"),
        ("hour", "The Pit", "a hour, the The Pit, an the", "an hour, The Pit, an the"),
    ],
)
def test_articles_are_mended_before_what_is_copied(relation, value, taught, text):
    assert realised([("Kiln", relation, value)], f"Kiln has {taught}") == f"Kiln has {text}"


@pytest.mark.parametrize(
    ("triples", "text"),
    [
        ([("Osvik_F.C.", "owner", "iBoat")], "The team's owner (for now) is iBoat. iBoat runs Osvik F.C."),
        ([("plum cake", "price", "£5")], 'Plum cake is a "well-known" dish; it costs £5! Élan, too.'),
        ([("Kiln", "is", "oven"), ("Kiln", "has", "unit")], "Kiln is an oven in the yard, with a unit."),
        ([("橋", "場所", "東京")], "橋は東京にある。"),
    ],
)
def test_a_reference_is_realised_as_it_was_written(triples, text):
    assert realised(triples, text) == text


def realised(triples, text, language="en"):
    examples = [dcnlg.Example(triples, [text])]
    prep = dcnlg.Preprocessor(language=language).adapt(examples)
    batch, _, _ = next(iter(prep.dataset(examples)))
    source, strings = lay_out(prep.featuriser(next(prep.parse(examples))), batch["triples"])
    tokens = batch["target"] | {"form": tf.zeros_like(batch["target"]["key"])}
    pieces = write_pieces(tokens, source, strings | {"form_text": tf.constant([[""]])}, prep.vocabulary)
    return join_pieces(pieces)["text"][0].numpy().decode()


@pytest.mark.parametrize(
    ("value", "taught", "text"),
    [
        ("Latvia", "is in the Latvia.", "is in Latvia."),
        ("Latvia", "joins the Latvia team.", "joins the Latvia team."),
        ("Netherlands", "is in Netherlands.", "is in the Netherlands."),
        ("2 May 1931", "was lit in 2 May 1931.", "was lit on 2 May 1931."),
        ("1931", "was lit on 1931.", "was lit in 1931."),
        ("1931", "is on 1931 Main Street.", "is on 1931 Main Street."),
    ],
)
def test_articles_and_prepositions_suit_the_value(value, taught, text):
    assert realised([("Kiln", "fact", value)], f"Kiln {taught}") == f"Kiln {text}"


def test_a_script_without_spaces_has_them_only_between_other_words():
    triples, text = [("裙", "品牌", "Wyn"), ("裙", "型号", "X9"), ("裙", "风格", "复古")], "这条Wyn X9裙，复古又好看。"
    assert realised(triples, text, "zh") == text
