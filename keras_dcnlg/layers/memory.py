"""The stacked end-to-end memory network."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Layer, Shape, mask_logits, saveable, softmax
from keras_dcnlg.layers.embeddings import SummedEmbedding, filled_positions


@saveable
class MemoryNetwork(Layer):
    """An end-to-end memory network with adjacent weight tying.

    Matrices `C[0]` to `C[hops]` each embed the memory. Hop `k` computes `p = softmax(q · C[k])`, reads
    `o = Σ p C[k + 1]`, and passes `q + o` on, so one hop's output matrix is the next one's input matrix.

    Args:
        sizes: The number of ids of each feature. A slot is the sum of its features' embeddings, and id 0 adds nothing.
        units: The width of the query and of each matrix.
        hops: The number of hops.

    Call arguments:
        query: `[batch, steps, units]`. Each step asks on its own.
        memory: A dict with ids for any of the features: `[batch, slots]`, or `[batch, slots, words]` for bags of
            words. A slot whose ids are all 0 is masked, and an empty memory reads as zeros.

    Returns:
        The last query `[batch, steps, units]`, each hop's read-out `[batch, steps, hops, units]`, and each hop's
        energies `[batch, steps, hops, slots]`, whose softmax is its attention.

    Example:
        >>> story = {"word": np.array([[[4, 7, 0], [2, 3, 9]]])}
        >>> answer, _, energies = MemoryNetwork({"word": 10}, units=8, hops=3)(keras.ops.ones((1, 1, 8)), story)
        >>> answer.shape, energies.shape
        (TensorShape([1, 1, 8]), TensorShape([1, 1, 3, 2]))
    """

    def __init__(self, sizes: Mapping[str, int], units: int, hops: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if hops < 1:
            raise ValueError(f"`hops` must be at least 1. Received: hops={hops}.")
        self.sizes, self.units, self.hops = dict(sizes), units, hops
        self.input_spec = keras.InputSpec(ndim=3, axes={-1: units})
        # The matrices stand side by side in one table, so that one look-up serves all the hops.
        self.matrices = SummedEmbedding(sizes, (hops + 1) * units, name="matrices")
        self.gain = units**-0.25  # Keeps the energies near 1 at the start, at any width.

    def build(self, query_shape: Any = None, memory_shape: Any = None) -> None:
        self.matrices.build(None)

    def call(self, query: tf.Tensor, memory: Mapping[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        reads, energies = self.read(query, self.embed(memory), filled_positions(memory))
        return query + tf.add_n(reads), tf.stack(reads, axis=2), tf.stack(energies, axis=2)

    def embed(self, memory: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """Return `[batch, slots, (hops + 1) * units]`: the slots under each matrix, to be computed only once."""
        return self.matrices.sum_of(memory) * self.gain

    def read(
        self, query: tf.Tensor, slots: tf.Tensor, mask: tf.Tensor, biases: Sequence[tf.Tensor] | None = None
    ) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """Return each hop's read-out and energies, for `slots` from `embed`. `biases` add to each hop's energies."""
        embedded, reads, energies = tf.split(slots, self.hops + 1, axis=-1), [], []
        for hop in range(self.hops):
            energy = tf.matmul(query, embedded[hop], transpose_b=True) + (biases[hop] if biases else 0.0)
            energies.append(mask_logits(mask[:, None], energy))
            reads.append(tf.matmul(softmax(energies[-1]), embedded[hop + 1]))
            query += reads[-1]
        return reads, energies

    def compute_mask(self, query: tf.Tensor, previous_mask: tf.Tensor | None) -> list[tf.Tensor | None]:
        return [previous_mask] * 3

    def compute_output_shape(self, query_shape: Shape, memory_shape: Mapping[str, Shape]) -> tuple[Shape, ...]:
        slots = next(iter(memory_shape.values()))[1]
        return query_shape, (*query_shape[:2], self.hops, self.units), (*query_shape[:2], self.hops, slots)
