"""What the checker sees of a text: its words, and how each stands to each fact of the input.

A value of an open column is hidden, so that it is judged by the words around it. Flags and categories are read as
words. Nothing tells which fact the writer meant by them.
"""

from typing import TypedDict

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.source import is_content_word
from keras_dcnlg.facts.values import MAX_VALUE_WORDS
from keras_dcnlg.tensors.ops import flat, into_rows, ints, row_ids, split_at, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.cells import NO, YES
from keras_dcnlg.values.keys import join_key
from keras_dcnlg.values.tokens import CELL_WORD

STEM = 4  # Words that start with so many equal letters match, as "owned" does "owner".
ENDINGS = 256
# The number of ids of each feature that needs no vocabulary.
WORD_MARKS = {"ending": 1 + ENDINGS, "look": 7, "repeat": 4, "source": 8}
FACT_MARKS = {"state": 5}
PAIR_MARKS = 32
UNLICENSED = 4  # A bit of `source`.
IS_OBJECT, IN_RELATION = 2, 8  # Bits of `marks`.
_MASK = "<mask>"  # No list has it.
WORD_OR_SIGN = rf"{CELL_WORD}|[^\pZ\pC]"


class Reading(TypedDict):
    """A batch of texts with their inputs. A token is a word, a sign or a hidden value."""

    # [batch, tokens]
    word: tf.Tensor  # In lower case; "" for a hidden value.
    piece: tf.Tensor  # The index of the piece that it stands in.
    owner: tf.Tensor  # For a hidden value, the relation of the first fact that has it as its object.
    ending: tf.Tensor  # A hash of the word's last letters, which hint at the grammar of a new word.
    look: tf.Tensor  # A word in lower case, with a capital or with a digit; a subject, an object, or both. 0 pads.
    repeat: tf.Tensor  # How many tokens that end here, up to three, stood together before.
    source: tf.Tensor  # Bits: a word of a relation; a word of a category; `UNLICENSED`.

    # [batch, facts]
    relation: tf.Tensor
    relation_word: tf.Tensor  # [batch, facts, words]
    category: tf.Tensor  # The key of a fact of a closed column; otherwise "". A flag's is that of its yes.
    negated: tf.Tensor  # 1 for a flag that is no.
    state: tf.Tensor  # 0 for a value that the text lacks, which needs no reading.

    # [batch, facts, tokens]. Bits: the fact's subject; its object; another fact's object; a word of its relation;
    # a word of its category, or a value that has the same relation.
    marks: tf.Tensor


def read_texts(facts: Facts, pieces: Pieces, licensed: tf.Tensor, featuriser: Featuriser) -> Reading:
    """Return the `Reading` of `[batch, pieces]` texts. `licensed` is what `Licences` gives for their inputs."""
    present, is_closed = facts["relation_name"] != "", facts["category"] > 0
    subjects, objects = facts["value"][..., 0], facts["value"][..., 1]
    columns = featuriser.vocabulary.table.columns if featuriser.vocabulary.table else {}
    flags = tf.constant([name for name, column in columns.items() if column.kind == "flag"], tf.string)
    is_flag = tf.reduce_any(facts["relation_name"][..., None] == flags, axis=-1) & ((objects == YES) | (objects == NO))
    piece_value = _hashed(pieces["value"])[:, None]
    is_subject = (piece_value == _hashed(subjects)[..., None]) & present[..., None]
    is_object = (piece_value == _hashed(objects)[..., None]) & (present & ~is_closed)[..., None]
    is_hidden = tf.reduce_any(is_subject | is_object, axis=1) & (pieces["text"] != "")

    tokens, piece = _tokens(tf.where(is_hidden, "_", pieces["text"]))
    filled = tokens != ""
    is_hidden = take(is_hidden, piece) & filled
    is_subject, is_object = (
        tf.gather(side, piece, axis=2, batch_dims=1) & is_hidden[:, None] for side in (is_subject, is_object)
    )
    distinct, index = tf.unique(tf.reshape(tf.where(is_hidden, "", tokens), [-1]))
    index, lowered = tf.reshape(index, tf.shape(tokens)), tf.strings.lower(distinct, encoding="utf-8")
    is_word, stem = filled & ~is_hidden, tf.gather(_stems(lowered), index)

    def has_word(words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return whether each token is among each fact's words, and whether the text has all of those."""
        same = (_stems(words)[..., None] == stem[:, None, None]) & (words != "")[..., None]
        return tf.reduce_any(same, axis=2), tf.reduce_all(tf.reduce_any(same, axis=3) | (words == ""), axis=2)

    relation_words = tf.strings.lower(facts["relation_text"], encoding="utf-8")
    in_relation, _ = has_word(relation_words)
    # A new relation's words tell nothing, even if training had them in another sense. Only their frame counts.
    is_masked = (facts["relation"] == UNKNOWN)[..., None] & is_content_word(facts["relation_word"])
    is_masked &= relation_words != ""
    is_new_word = tf.reduce_any(has_word(tf.where(is_masked, relation_words, ""))[0], axis=1)
    in_category, is_spelt = has_word(_words_of(tf.where(is_closed & ~is_flag, objects, "")))
    owners = tf.reduce_sum(ints(is_object), axis=1)
    first_owner = tf.argmax(ints(is_object), axis=1, output_type=tf.int32)
    is_sibling = (take(facts["same_relation"], first_owner)[:, None] == facts["same_relation"][..., None]) & ~is_object
    is_unlicensed = ~is_new_word & ~take(licensed, tf.gather(featuriser.words.lookup(lowered), index))
    is_mentioned = tf.reduce_any(is_object, axis=2)
    look = tf.where(tf.strings.regex_full_match(distinct, r".*\d.*"), 3, 1 + ints(distinct != lowered))
    ending = 1 + ints(tf.strings.to_hash_bucket_fast(tf.strings.regex_replace(lowered, r".*(..)$", r"\1"), ENDINGS))
    return {
        "word": tf.where(is_new_word, _MASK, tf.gather(lowered, index)),
        "piece": piece,
        "owner": tf.where(owners > 0, take(facts["relation_name"], first_owner), ""),
        "ending": tf.gather(ending, index) * ints(is_word & ~is_new_word),
        "look": tf.where(is_hidden, 3 + _bits(tf.reduce_any(is_subject, axis=1), owners > 0), tf.gather(look, index))
        * ints(filled),
        "repeat": _repeats(tf.where(is_hidden, take(piece_value[:, 0], piece), tf.gather(_hashed(lowered), index)))
        * ints(filled),
        "source": _bits(tf.reduce_any(in_relation, axis=1), tf.reduce_any(in_category, axis=1), is_unlicensed),
        "relation": facts["relation_name"],
        "relation_word": tf.where(is_masked, _MASK, relation_words),
        "category": tf.where(
            is_flag, join_key(facts["relation_name"], YES), tf.where(is_closed, facts["fact"][..., 1], "")
        ),
        "negated": ints(is_flag & (objects == NO)),
        "state": tf.where(is_closed, 3 + ints(is_spelt), ints(is_mentioned) * (1 + ints(tf.reduce_any(is_subject, 2)))),
        "marks": _bits(
            is_subject,
            is_object,
            owners[:, None] > ints(is_object),
            in_relation,
            in_category | (is_sibling & (owners > 0)[:, None]),
        ),
    }


def _tokens(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Split `[batch, pieces]` strings. Returns `[batch, tokens]`: the tokens, and the index of each one's piece."""
    batch, length = tf.shape(texts)[0], tf.shape(texts)[1]
    distinct, index = tf.unique(tf.reshape(texts, [-1]))
    split = tf.gather(split_at(distinct, f"(?s){WORD_OR_SIGN}|.", WORD_OR_SIGN), index)
    cell = row_ids(split)
    return into_rows(split.flat_values, cell // length, batch, ""), into_rows(cell % length, cell // length, batch, 0)


def _words_of(values: tf.Tensor) -> tf.Tensor:
    """Return `[batch, facts, words]`: the first words of each value, in lower case."""
    distinct, index = tf.unique(tf.reshape(flat(values), [-1]))
    words = split_at(tf.strings.lower(distinct, encoding="utf-8"), f"(?s){CELL_WORD}|.", CELL_WORD)
    return tf.gather(words[:, :MAX_VALUE_WORDS].to_tensor(""), tf.reshape(index, tf.shape(values)))


def _repeats(keys: tf.Tensor) -> tf.Tensor:
    places = tf.range(tf.shape(keys)[1])
    same = (keys[..., None] == keys[:, None]) & (places[:, None] > places)
    run, counts = same, tf.zeros_like(keys, tf.int32)
    for _ in range(WORD_MARKS["repeat"] - 1):
        counts += ints(tf.reduce_any(run, axis=2))
        run = same & tf.pad(run[:, :-1, :-1], [[0, 0], [1, 0], [1, 0]])
    return counts


def _stems(words: tf.Tensor) -> tf.Tensor:
    return _hashed(tf.strings.substr(words, 0, STEM, unit="UTF8_CHAR"))


def _hashed(strings: tf.Tensor) -> tf.Tensor:
    """Return numbers that stand for the strings, as they are quicker to compare."""
    return tf.strings.to_hash_bucket_fast(strings, 2**62)


def _bits(*truths: tf.Tensor) -> tf.Tensor:
    return sum(ints(truth) * 2**place for place, truth in enumerate(truths))
