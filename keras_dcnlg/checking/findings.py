"""From the checker's probabilities to what is wrong with a text, and from that to its `review`."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.checking.checker import Reviewer
from keras_dcnlg.checking.reading import IN_RELATION, IS_OBJECT, Reading, read_texts
from keras_dcnlg.checking.reasons import (
    FACT_REASONS,
    MISSING,
    NEW_RELATION,
    NO_ROOM,
    SAID,
    TRUNCATED,
    WITHHELD_REASONS,
    WORD_REASONS,
    WRONG_SUBJECT,
)
from keras_dcnlg.facts.cells import NOT_DEFINED
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.finishing.joining import escaped, said_values, sentence_ends
from keras_dcnlg.tensors.ops import floats, ints, is_first, sum_at, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.tokens_tf import pronouns_of

QUOTED = 2  # So many pieces on each side of a doubtful word are quoted with it.
WORD_POWER = 0.5  # A text has many more words than facts, so a word must be more doubtful to count.


class Findings(NamedTuple):
    """What is wrong with each of a batch of texts."""

    said: tf.Tensor  # bool [batch, facts, 2]: whether it has each subject and object.
    facts: tf.Tensor  # [batch, facts]: an index into `FACT_REASONS`.
    words: tf.Tensor  # [batch, 3]: for each of `WORD_REASONS` but the first, the words in doubt, or "".
    doubted: tf.Tensor  # bool [batch, pieces]: all the words in doubt.


def find_by_rule(facts: Facts, pieces: Pieces) -> Findings:
    """Return what can be told with no checker: the values that are missing."""
    said = said_values(facts, pieces)
    words = tf.fill([tf.shape(said)[0], len(WORD_REASONS) - 1], "")
    return Findings(said, tf.where(said[..., 1], SAID, MISSING), words, tf.zeros_like(pieces["text"], tf.bool))


def find_faults(
    facts: Facts, pieces: Pieces, experts: tf.Tensor, reviewer: Reviewer, featuriser: Featuriser, max_doubt: tf.Tensor
) -> Findings:
    """Read `[batch, pieces]` texts back. A fault is found where its probability is above `[batch, 1]` limits."""
    by_rule, is_closed = find_by_rule(facts, pieces), facts["category"] > 0
    amended = experts if featuriser.vocabulary.amendments else None
    licensed = featuriser.licences(facts, facts["relation"] > 0, pronouns_of(facts, featuriser.language), amended)
    reading = read_texts(facts, pieces, licensed, featuriser)
    # The checker knows no more than the writer of how to word a relation that the writer is not shown.
    reading["state"] *= ints((is_closed | (facts["shown"] > 0)) & (reading["look"][:, :1] > 0))
    chances = reviewer(reading, experts)

    unsaid, wrong = chances["facts"][..., MISSING], chances["facts"][..., MISSING + 1 :]
    # A fact that need not be said is at fault only if it is said wrongly.
    doubt = tf.reduce_sum(wrong, axis=-1) + unsaid * floats(_is_wanted(facts))
    worst = MISSING + tf.argmax(chances["facts"][..., MISSING:], axis=-1, output_type=tf.int32)
    reasons = tf.where(doubt > max_doubt, worst, tf.where(unsaid > max_doubt, MISSING, SAID))
    reasons = tf.where(reading["state"] > 0, reasons, by_rule.facts)
    if featuriser.language.turned_round and not featuriser.vocabulary.table:
        reasons = tf.where(_is_turned_round(facts, reading, featuriser.language.turned_round), WRONG_SUBJECT, reasons)
    said = by_rule.said | ((is_closed & (reasons == SAID))[..., None] & [False, True])

    doubts = tf.transpose(chances["words"][..., 1:] * floats(reading["look"] > 0)[..., None], [0, 2, 1])
    is_doubted = doubts > (max_doubt**WORD_POWER)[..., None]
    is_found = tf.reduce_any(is_doubted, axis=-1, keepdims=True)
    centre = take(reading["piece"], tf.argmax(doubts, axis=-1, output_type=tf.int32))
    sentence = tf.cumsum(ints(sentence_ends(pieces)), axis=1, exclusive=True)
    in_sentence = is_found & (sentence[:, None] == take(sentence, centre)[..., None])
    is_quoted = in_sentence & (tf.abs(tf.range(tf.shape(sentence)[1]) - centre[..., None]) <= QUOTED)
    spaced = tf.where(pieces["text"] == "", "", pieces["space"] + pieces["text"])
    words = tf.strings.strip(tf.strings.reduce_join(tf.where(is_quoted, spaced[:, None], ""), axis=-1))
    counts = sum_at(ints(tf.reduce_any(is_doubted, axis=1, keepdims=True)), reading["piece"], tf.shape(sentence)[1])
    return Findings(said, reasons, words, counts[:, 0] > 0)


def has_faults(facts: Facts, findings: Findings) -> tf.Tensor:
    """Return `[batch]`: whether the writer said anything wrongly, or lacks a fact that it had to say."""
    lacks = (facts["required"] > 0) & ((findings.facts == MISSING) | ~findings.said[..., 0])
    is_faulty = (facts["relation"] > 0) & ((findings.facts > MISSING) | lacks)
    return tf.reduce_any(tf.concat([is_faulty, findings.words != ""], axis=1), axis=1)


def write_reviews(facts: Facts, findings: Findings, truncated: tf.Tensor) -> tf.Tensor:
    """Return `[batch]` strings, with one `reason | relation | value` a line."""
    wanted, values = _is_wanted(facts), escaped(facts["value"])
    fact = " | " + escaped(facts["column"]) + " | " + tf.where(facts["withheld"] == NOT_DEFINED, "", values[..., 1])
    withheld = tf.gather(WITHHELD_REASONS, facts["withheld"])
    # The checker cannot know what a new relation means, so finding no fault proves less.
    is_noticed = (facts["is_new"] > 0) & (findings.facts == SAID)
    is_faulty = (facts["relation"] > 0) & ((findings.facts > MISSING) | (wanted & (findings.facts == MISSING)))
    lines = [
        tf.where(wanted & ~findings.said[..., 0], f"{FACT_REASONS[MISSING]} |  | " + values[..., 0], ""),
        tf.where(is_faulty, tf.gather(FACT_REASONS, findings.facts) + fact, ""),
        tf.where(withheld == "", "", withheld + fact),
        tf.where(facts["no_room"] > 0, NO_ROOM + fact, ""),
        tf.where(
            findings.words == "", "", [f"{reason} |  | " for reason in WORD_REASONS[1:]] + escaped(findings.words)
        ),
        tf.where(is_noticed, NEW_RELATION + fact, ""),
        tf.where(truncated, f"{TRUNCATED} |  | ", "")[:, None],
    ]
    every = tf.concat(lines, axis=1)
    kept = tf.where((every != "") & is_first(every))
    return tf.strings.unsorted_segment_join(tf.gather_nd(every, kept), kept[:, 0], tf.shape(every)[0], separator="\n")


def _is_turned_round(facts: Facts, reading: Reading, pattern: str) -> tf.Tensor:
    """Return which new relations stand in a frame that gives them to the object, which the checker often misses."""
    at = tf.where(facts["is_new"] > 0)
    marks, words = tf.gather_nd(reading["marks"], at), tf.gather(reading["word"], at[:, 0])
    tokens = tf.where(marks // IS_OBJECT % 2 > 0, "VALUE", tf.where(marks // IN_RELATION % 2 > 0, "RELATION", words))
    found = tf.strings.regex_full_match(tf.strings.reduce_join(tokens, 1, separator=" "), f"(.* )?{pattern}( .*)?")
    return tf.tensor_scatter_nd_update(tf.zeros_like(facts["is_new"], tf.bool), at, found)


def _is_wanted(facts: Facts) -> tf.Tensor:
    return facts["required"] + facts["owed"] > 0
