"""The sentences that are made by rule."""

import pytest
import tensorflow as tf
from helpers import ENGLISH

import keras_dcnlg as dcnlg
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.facts.policy import Policy
from keras_dcnlg.finishing.joining import joined_texts
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.patterns.writing.triples import RelationWriter

TEXTS = "It runs on Plinth. The menu is vegan. It has wheelchair seating, and comes with cutlery."


def plain_text(prep, triples, required=()):
    """Return the sentences that a network's text would fall back on."""
    facts = Policy(prep.vocabulary, dcnlg.Config())(prep.featuriser(tf.constant([triples])), tf.constant(False))
    write = RelationWriter(Patterns(), prep.vocabulary, DecodingConfig(), dcnlg.Wording(), None, required)
    sentences = []
    for is_owed in tf.eye(len(triples), dtype=tf.bool):
        pieces, _ = write(facts | {"step": facts["required"]}, is_owed[None])
        sentences.append(tf.strings.reduce_join(joined_texts(pieces)).numpy().decode())
    return "".join(sentences)


@pytest.mark.parametrize(
    ("tag", "sentence"),
    [
        ("en", " The hull colour of Möwe is red."),
        ("de", " Möwe, hull colour: red."),
        ("zh", "Möwe的hull colour是red。"),
    ],
)
def test_a_fallback_sentence_is_in_the_language(tag, sentence):
    prep = dcnlg.Preprocessor(language=tag).adapt([dcnlg.Example([("A", "b", "C")], ["A has C."])])
    assert plain_text(prep, [["Möwe", "hullColour", "red"]]) == sentence


def test_a_known_or_required_flag_has_a_sentence_of_its_own():
    prep = dcnlg.Preprocessor(language="en").adapt([dcnlg.Example([("A", "hasPool", "yes")], ["A has a pool."])])
    triples = [["Os", "hasPool", "No"], ["Os", "pets_allowed", "TRUE"], ["Os", "pets_allowed", "cats"]]
    assert plain_text(prep, triples, ["Pets Allowed"]) == (
        " Os has no pool. For Os, pets are allowed. The pets allowed of Os is cats."
    )


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("has elevator", "It has an elevator.", "It has no elevator."),
        ("parking", "It has parking.", "It has no parking."),
        ("has cutlery", "It has cutlery.", "It has no cutlery."),
        ("available on plinth", "It is available on Plinth.", "It is not available on Plinth."),
        ("in stock", "It is in stock.", "It is not in stock."),
        ("family friendly", "It is family friendly.", "It is not family friendly."),
        ("vegan", "It is vegan.", "It is not vegan."),
        ("is open", "It is open.", "It is not open."),
        ("can fold", "It can fold.", "It cannot fold."),
        ("accepts cards", "It accepts cards.", "It does not accept cards."),
        ("breakfast included", "Breakfast is included.", "Breakfast is not included."),
        ("dogs allowed", "Dogs are allowed.", "Dogs are not allowed."),
    ],
)
def test_english_words_a_flag_by_its_name(name, yes, no):
    assert ENGLISH.flag_sentences(name.split(), TEXTS, has_subject=False) == (yes, no)
