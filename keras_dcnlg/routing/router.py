"""Send each input down the tree, in the graph."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.routing.tree import Node
from keras_dcnlg.routing.vectors import InputVectors


class Router:
    """From the root, steps to the nearest child by Euclidean distance until it reaches a leaf."""

    def __init__(self, vectors: InputVectors, nodes: Sequence[Node]) -> None:
        self.vectors, self.nodes = vectors, list(nodes)
        self._centres = tf.Variable(np.stack([node.centre for node in nodes]), trainable=False, name="centres")

    def __call__(self, parts: tf.Tensor) -> tf.Tensor:
        """`[batch, triples, 3]` strings to the `[batch]` indices of their leaves."""
        points = tf.cast(self.vectors(parts), tf.float64)
        # A point's own length is the same towards every centre, so it is left out.
        distances = tf.reduce_sum(self._centres**2, axis=1) - 2 * tf.matmul(points, self._centres, transpose_b=True)
        reached = tf.zeros([tf.shape(points)[0]], tf.int32)
        for _ in range(max(node.path.count(".") + 1 for node in self.nodes)):
            is_child = reached[:, None] == [node.parent for node in self.nodes]
            nearest = tf.argmin(tf.where(is_child, distances, tf.float64.max), axis=1, output_type=tf.int32)
            reached = tf.where(tf.reduce_any(is_child, axis=1), nearest, reached)
        return reached

    def leaves_under(self, index: int) -> list[int]:
        children = [child for child, node in enumerate(self.nodes) if node.parent == index]
        return [leaf for child in children for leaf in self.leaves_under(child)] or [index]
