"""From the checker's probabilities to what is wrong with a text, and from that to its `review`."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.checking.reading import read_texts
from keras_dcnlg.checking.reasons import (
    FACT_REASONS,
    MISSING,
    NO_ROOM,
    SAID,
    TRUNCATED,
    UNSUPPORTED,
    WITHHELD_REASONS,
    WORD_REASONS,
)
from keras_dcnlg.checking.reviewer import Reviewer
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.lexicon.vocabulary import UNKNOWN
from keras_dcnlg.realisation.coverage import said_values
from keras_dcnlg.realisation.joining import escaped, sentence_ends
from keras_dcnlg.rules.gender_tf import pronouns_of
from keras_dcnlg.tensors.ops import floats, ints, is_among, is_first, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.text.featuriser import Featuriser
from keras_dcnlg.text.typed_cells import NOT_DEFINED

QUOTED = 2  # So many pieces on each side of a doubtful word are quoted with it.
WORD_POWER = 0.5  # A text has many more words than facts, so a word must be more doubtful to count.
FALSE = 3  # A false statement counts as so many lesser faults.


class Findings(NamedTuple):
    """What is wrong with each of a batch of texts."""

    said: tf.Tensor  # bool [batch, facts, 2]: whether it has each subject and object.
    facts: tf.Tensor  # [batch, facts]: an index into `FACT_REASONS`.
    words: tf.Tensor  # [batch, 3]: for each of `WORD_REASONS` but the first, the words in doubt, or "".
    suspects: tf.Tensor  # bool [batch, facts]: whether a fact is in a sentence that has such words.
    unsure: tf.Tensor  # bool [batch, facts]: whether a fault is likely enough to report, but not to rewrite for.


def find_by_rule(facts: Facts, pieces: Pieces) -> Findings:
    """Return what can be told with no checker: the values that are missing."""
    said = said_values(facts, pieces)
    words = tf.fill([tf.shape(said)[0], len(WORD_REASONS) - 1], "")
    none = tf.zeros_like(said[..., 1])
    return Findings(said, tf.where(said[..., 1], SAID, MISSING), words, none, none)


def find_faults(
    facts: Facts, pieces: Pieces, experts: tf.Tensor, reviewer: Reviewer, featuriser: Featuriser, config: DecodingConfig
) -> Findings:
    """Read `[batch, pieces]` texts back. A fault is found where its probability is above the `config`'s limit."""
    is_new = tf.reduce_any((facts["relation"] == UNKNOWN) & (facts["shown"] > 0), axis=1, keepdims=True)
    max_doubt = tf.where(is_new, min(config.max_doubt, config.max_doubt_if_new), config.max_doubt)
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
    is_wrong, unsure = doubt > max_doubt, ~is_closed & (reading["state"] > 0) & (doubt <= config.rewrite_doubt)
    worst = MISSING + tf.argmax(chances["facts"][..., MISSING:], axis=-1, output_type=tf.int32)
    reasons = tf.where(is_wrong, worst, tf.where(unsaid > max_doubt, MISSING, SAID))
    reasons = tf.where(reading["state"] > 0, reasons, by_rule.facts)
    said = by_rule.said | ((is_closed & (reasons == SAID))[..., None] & [False, True])

    doubts = tf.transpose(chances["words"][..., 1:] * floats(reading["look"] > 0)[..., None], [0, 2, 1])
    is_found = (tf.reduce_max(doubts, axis=-1) > max_doubt**WORD_POWER)[..., None]
    centre = take(reading["piece"], tf.argmax(doubts, axis=-1, output_type=tf.int32))
    sentence = tf.cumsum(ints(sentence_ends(pieces)), axis=1, exclusive=True)
    in_sentence = is_found & (sentence[:, None] == take(sentence, centre)[..., None])
    is_quoted = in_sentence & (tf.abs(tf.range(tf.shape(sentence)[1]) - centre[..., None]) <= QUOTED)
    spaced = tf.where(pieces["text"] == "", "", pieces["space"] + pieces["text"])
    words = tf.strings.strip(tf.strings.reduce_join(tf.where(is_quoted, spaced[:, None], ""), axis=-1))
    suspects = is_among(facts["name"][..., 1], tf.where(tf.reduce_any(in_sentence, axis=1), pieces["name"], ""))
    return Findings(said, reasons, words, suspects, unsure)


def faulty_facts(facts: Facts, findings: Findings) -> tf.Tensor:
    """Return `[batch, facts]`: whether the writer said each fact wrongly, or lacks one that it had to say."""
    lacks = (facts["required"] > 0) & ((findings.facts == MISSING) | ~findings.said[..., 0])
    return (facts["relation"] > 0) & ((findings.facts > MISSING) | lacks)


def count_faults(facts: Facts, findings: Findings, truncated: tf.Tensor) -> tf.Tensor:
    """Return `[batch]`: how bad each text is. 0 is a pass."""
    of_facts = ints(faulty_facts(facts, findings)) * tf.where(findings.facts > MISSING, FALSE, 1)
    weights = [FALSE if reason == UNSUPPORTED else 1 for reason in range(1, len(WORD_REASONS))]
    return tf.reduce_sum(tf.concat([of_facts, ints(findings.words != "") * weights], axis=1), axis=1) + ints(truncated)


def write_reviews(facts: Facts, findings: Findings, truncated: tf.Tensor) -> tf.Tensor:
    """Return `[batch]` strings, with one `reason | relation | value` a line."""
    wanted, values = _is_wanted(facts), escaped(facts["value"])
    fact = " | " + escaped(facts["column"]) + " | " + tf.where(facts["withheld"] == NOT_DEFINED, "", values[..., 1])
    withheld = tf.gather(WITHHELD_REASONS, facts["withheld"])
    is_faulty = (facts["relation"] > 0) & ((findings.facts > MISSING) | (wanted & (findings.facts == MISSING)))
    lines = [
        tf.where(wanted & ~findings.said[..., 0], f"{FACT_REASONS[MISSING]} |  | " + values[..., 0], ""),
        tf.where(is_faulty, tf.gather(FACT_REASONS, findings.facts) + fact, ""),
        tf.where(withheld == "", "", withheld + fact),
        tf.where(facts["no_room"] > 0, NO_ROOM + fact, ""),
        tf.where(findings.words == "", "", [f"{one} |  | " for one in WORD_REASONS[1:]] + escaped(findings.words)),
        tf.where(truncated, f"{TRUNCATED} |  | ", "")[:, None],
    ]
    every = tf.concat(lines, axis=1)
    kept = tf.where((every != "") & is_first(every))
    return tf.strings.unsorted_segment_join(tf.gather_nd(every, kept), kept[:, 0], tf.shape(every)[0], separator="\n")


def _is_wanted(facts: Facts) -> tf.Tensor:
    return facts["required"] + facts["owed"] > 0
