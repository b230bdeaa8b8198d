"""Find banned phrases in a text."""

from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.realisation.joining import sentence_ends
from keras_dcnlg.rules.phrases_tf import count_matches, phrase_keys, phrase_pattern
from keras_dcnlg.tensors.ops import ints, segment_ids
from keras_dcnlg.tensors.types import Pieces


def in_banned_part(pieces: Pieces, parts: tf.Tensor, ban: Sequence[str]) -> tf.Tensor:
    """Return, for each of `[batch, pieces]`, whether its part has a banned phrase that is not inside one value.

    `parts` numbers the stretches of each text, such as its sentences.
    """
    ids, size = segment_ids(parts, tf.shape(parts)[1]), tf.size(parts)
    spaced = tf.where(pieces["text"] == "", "", pieces["space"] + pieces["text"])
    whole = phrase_keys(tf.strings.unsorted_segment_join(spaced, ids, size))
    written, given = phrase_keys(pieces["text"]), phrase_keys(pieces["value"])
    found = tf.zeros([size], tf.bool)
    for pattern in map(phrase_pattern, ban):
        inside = tf.minimum(count_matches(written, pattern), count_matches(given, pattern))
        found |= count_matches(whole, pattern) > tf.math.unsorted_segment_sum(inside, ids, size)
    return tf.gather(found, ids)


def in_banned_sentence(pieces: Pieces, ban: Sequence[str]) -> tf.Tensor:
    return in_banned_part(pieces, tf.cumsum(ints(sentence_ends(pieces)), axis=1, exclusive=True), ban)
