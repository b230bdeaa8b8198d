"""What search charges a text for leaving something out, or for saying it too often."""

import tensorflow as tf

from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.lexicon.vocabulary import UNKNOWN
from keras_dcnlg.tensors.ops import floats, segment_ids
from keras_dcnlg.text.source import RELATION

KNOWN_WORD = 0.3  # A word that training had, such as "number", says less of a relation than one it lacked.
NEW_WORDS = 2  # A new relation with more words than this has the same penalty, shared among them.


class Penalties:
    """In nats. `written` is `[batch, hypotheses, positions]`: the count of each token, at its first position."""

    def __init__(self, choices: Choices, config: DecodingConfig) -> None:
        source = choices.source
        due, wished = choices.at_first(floats(source["due"])[:, None]), floats(source["wished"])
        triple = segment_ids(source["triple"], choices.length)
        words = tf.gather(tf.math.unsorted_segment_sum(wished, triple, choices.batch * choices.length), triple)
        wished *= tf.where(source["word"] == UNKNOWN, 1.0, KNOWN_WORD)
        wished = choices.at_first((wished * NEW_WORDS / tf.maximum(words, NEW_WORDS))[:, None])
        self._if_unwritten = config.missing_penalty * tf.sign(due) + config.new_word_penalty * tf.minimum(wished, 1.0)
        self._if_repeated = config.repeat_penalty * floats(source["role"] != RELATION)[:, None]
        self._allowance = tf.maximum(due, 1.0)  # Once for each planned triple that has the value.
        self._positions = tf.maximum(choices.keys - 1, 0)

    def of_ending(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses]`: the cost of ending now, for all that is still unwritten."""
        return tf.reduce_sum(self._if_unwritten * floats(written == 0), axis=-1)

    def of_pointing(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses, positions + forms]`: the cost of writing each value once more."""
        return tf.gather(self._if_repeated * floats(written >= self._allowance), self._positions, axis=2, batch_dims=1)

    def of_repeats(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses]`: all that `of_pointing` has charged."""
        return tf.reduce_sum(self._if_repeated * tf.nn.relu(written - self._allowance), axis=-1)
