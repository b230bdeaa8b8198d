"""What a decoder has written, and what is due next."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Dense, Layer, Shape, build_for, saveable
from keras_dcnlg.layers.embeddings import SummedEmbedding
from keras_dcnlg.tensors.ops import ints

MARKS = 4  # Written, written again, still due, and due next.
MAX_LEFT = 8  # Larger counts of values that are still due share one embedding.


@saveable
class Checklist(Layer):
    """Tells a decoder which value is due next and how many are left, and marks each position.

    It holds no state: the counts come in as a cumulative sum over the prefix, so teacher forcing stays parallel.

    Args:
        units: The width of the hint.
        planned: Whether the positions stand in the order in which they are due. If not, all that are still due share
            the mark of being next, and their order changes nothing.

    Call arguments:
        written: `[batch, steps, positions]`, how often each position's text has been written so far.
        due: `[batch, positions]`, 1 where the plan wants the text written.
        states: `[batch, positions, size]`, the encoded positions.

    Returns:
        A hint `[batch, steps, units]` for the decoder's input, and marks `[batch, steps, positions, 4]`: written,
        written again, still due, and due next.
    """

    def __init__(self, units: int, planned: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.planned = units, planned
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)
        self.of_next = Dense(units, use_bias=False, name="of_next")
        self.of_count = SummedEmbedding({"left": MAX_LEFT + 2}, units, name="of_count")

    def build(self, written_shape: Shape, due_shape: Shape, states_shape: Shape) -> None:
        build_for(states_shape[-1] or 0, self.of_next)
        self.of_count.build(None)

    def call(self, written: tf.Tensor, due: tf.Tensor, states: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        self.check_ranks(due=(due, 2), states=(states, 3))
        waiting = self.cast(written == 0) * self.cast(due)[:, None]
        count = tf.reduce_sum(waiting, axis=-1)
        if self.planned:
            is_next = waiting * self.cast(tf.cumsum(waiting, axis=-1) == 1)
        else:
            is_next = waiting / tf.maximum(count, 1.0)[..., None]
        left = tf.minimum(ints(count), MAX_LEFT)
        hint = self.of_next(tf.matmul(is_next, states)) + self.of_count({"left": left + 1})
        return hint, tf.stack([self.cast(written > 0), self.cast(written > 1), waiting, is_next], axis=-1)

    def compute_output_shape(self, written_shape: Shape, due_shape: Shape, states_shape: Shape) -> tuple[Shape, Shape]:
        return (*written_shape[:2], self.units), (*written_shape, MARKS)
