"""What each penalty and ban of search prevents, shown on a model that has the same preferences at every step."""

import pytest
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, UNKNOWN, VALUE
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.facts.source import OBJECT, RELATION
from keras_dcnlg.models import Generator, WriteOptions
from keras_dcnlg.search import choices
from keras_dcnlg.search.beams import search

WORDS, POSITIONS, FORMS = ["is", "very", "hot", "."], ["glaze", "cheap"], ["low-cost"]
CHOICES = [*[""] * FIRST_WORD, *WORDS, *POSITIONS, *FORMS]
CHOICES[BOS_EOS] = "END"
# A word of a new relation, and then a value that has a paraphrase.
SOURCE = {"role": [RELATION, OBJECT], "word": [UNKNOWN, VALUE], "key": [1, 2], "triple": [0, 0], "due": [0, 1]}
SOURCE |= {"wished": [1, 0], "copyable": [1, 1], "uncopied": [0, 0], "form_key": [2], "form_phrase": [4]}
NO_RULES = {"missing_penalty": 0, "repeat_penalty": 0, "new_word_penalty": 0, "block_repeats": False}


class Unigram(Generator):
    def encode(self, source, expert=None, training=False):
        return {"key": source["key"]}

    def initial_state(self, memory):
        return {}

    def step(self, tokens, memory, state, expert=None):
        logits = tf.zeros_like(tokens["word"], tf.float32)[..., None] + [self.logits.get(text, -50) for text in CHOICES]
        parts = tf.split(logits, [-1, len(POSITIONS), len(FORMS)], axis=-1)
        return dict(zip(("words", "positions", "forms"), parts, strict=True)), state


@pytest.fixture(scope="module")
def write(prep):
    model = Unigram(prep)

    def greedy(logits, rules=None, max_tokens=4, **ids):
        model.logits = logits
        source = {name: tf.constant([row]) for name, row in (SOURCE | ids).items()}
        options = WriteOptions(1, 1, tf.constant(False), max_tokens, DecodingConfig(**NO_RULES | (rules or {})))
        return " ".join(CHOICES[choice] for choice in search(model, source, options, WORDS).choices[0, 0]).strip()

    return greedy


def test_no_text_is_empty(write):
    assert write({"END": 9, "hot": 0}) == "hot END"


def test_the_missing_penalty_keeps_a_text_from_ending_before_its_value(write):
    logits = {"END": 9, "glaze": 2, "cheap": 1}
    assert write(logits, {"repeat_penalty": 4}, role=[OBJECT, OBJECT]) == "glaze END"
    assert write(logits, {"repeat_penalty": 4, "missing_penalty": 10}, role=[OBJECT, OBJECT]) == "glaze cheap END"


def test_the_repeat_penalty_keeps_a_value_to_one_mention(write):
    logits = {"cheap": 2, "END": 1}
    assert write(logits) == "cheap cheap cheap cheap"
    assert write(logits, {"repeat_penalty": 4}) == "cheap END"


def test_the_new_word_penalty_brings_in_a_new_relations_word_unless_training_had_that_word(write):
    logits, rules = {"END": 3, "cheap": 2, "glaze": 1}, {"repeat_penalty": 4, "new_word_penalty": 4}
    assert write(logits, {"repeat_penalty": 4}) == "cheap END"
    assert write(logits, rules) == "cheap glaze END"
    assert write(logits, rules, word=[CHOICES.index("is"), VALUE]) == "cheap END"


def test_an_unlicensed_word_is_never_written(write):
    logits = {"END": 9, "hot": 2, "is": 1}
    assert write(logits) == "hot END"
    assert write(logits, licensed=[text != "hot" for text in CHOICES[: FIRST_WORD + len(WORDS)]]) == "is END"


def test_a_value_that_texts_never_copy_gets_its_paraphrase(write):
    logits = {"END": 9, "cheap": 2, "low-cost": 1}
    assert write(logits) == "cheap END"
    assert write(logits, uncopied=[0, 1]) == "low-cost END"


def test_no_word_stands_twice_in_a_row_and_no_four_tokens_come_again(write):
    logits = {"very": 9, "hot": 8, "END": 0}
    assert write(logits) == "very very very very"
    assert write(logits, {"block_repeats": True}, 40) == "very hot very hot very END"


def test_a_text_is_pushed_to_end_before_the_limit(write, monkeypatch):
    logits = {"very": 1.0, "hot": 0.4, "END": 0}
    assert write(logits, {"block_repeats": True}) == "very hot very END"
    monkeypatch.setattr(choices, "PUSH", 0)
    assert write(logits, {"block_repeats": True}) == "very hot very hot"
