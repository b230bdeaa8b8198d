"""Send each input down the tree, in the graph."""

from collections.abc import Iterable, Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.routing.tree import Node
from keras_dcnlg.routing.vectors import InputVectors
from keras_dcnlg.tensors.ops import string_table

SLACK = 1.1  # Times a node's reach.
ROUNDING = 1e-3


class Router:
    """From the root, steps to the nearest child by Euclidean distance.

    An input stops where even the nearest child is far from it, and at the root if it has a relation that is new.
    But a branch that claims one of its relations or facts takes it; of several, the latest.
    """

    def __init__(self, vectors: InputVectors, nodes: Sequence[Node]) -> None:
        self.vectors, self.nodes = vectors, list(nodes)
        self._centres = tf.Variable(np.stack([node.centre for node in nodes]), trainable=False, name="centres")
        self._claims = string_table({name: index for index, node in enumerate(nodes) for name in node.claims}, 0)
        self.tables = [vectors.table, self._claims]
        self.variables = [vectors.rows, self._centres]

    def with_branch(self, relations: Sequence[str]) -> "Router":
        """Return a router whose root has one more child, which claims these relations, or facts by their keys."""
        path = str(1 + sum(node.parent == 0 for node in self.nodes))
        return Router(self.vectors, [*self.nodes, Node(path, 0, self.nodes[0].centre, claims=tuple(relations))])

    def __call__(self, parts: tf.Tensor) -> tf.Tensor:
        """Return `[batch, triples, 3]` strings to the `[batch]` indices of the nodes that write their texts."""
        points = tf.cast(self.vectors(parts), tf.float64)
        squares = tf.reduce_sum(self._centres**2, axis=1) - 2 * tf.matmul(points, self._centres, transpose_b=True)
        squares += tf.reduce_sum(points**2, axis=1, keepdims=True)
        limits = tf.constant([(SLACK * node.reach + ROUNDING) ** 2 for node in self.nodes], tf.float64)
        reached, is_familiar = tf.zeros([tf.shape(points)[0]], tf.int32), self.vectors.knows_relations(parts)
        parents = [-1 if node.claims else node.parent for node in self.nodes]
        for _ in range(max(node.depth for node in self.nodes)):
            to_children = tf.where(reached[:, None] == parents, squares, tf.float64.max)
            is_near = tf.reduce_min(to_children, axis=1) <= tf.gather(limits, reached)
            reached = tf.where(is_familiar & is_near, tf.argmin(to_children, axis=1, output_type=tf.int32), reached)
        keys = tf.concat([parts[..., 1], parts[..., 1] + "\n" + parts[..., 2]], axis=1)
        claimed = tf.reduce_max(self._claims.lookup(keys), axis=1)
        return tf.where(claimed > 0, claimed, reached)

    def route(self, chunks: Iterable[tf.Tensor]) -> np.ndarray:
        """Return the nodes for all the rows of `Preprocessor.parse`."""
        return np.concatenate([np.zeros(0, "int32"), *(self(parts) for parts in chunks)])

    def paths_of(self, chunks: Iterable[tf.Tensor]) -> list[str]:
        """Return the paths of the nodes that `route` gives."""
        return [self.nodes[node].path for node in self.route(chunks)]

    def subtree(self, index: int) -> list[int]:
        """Return a node and all those under it."""
        children = [child for child, node in enumerate(self.nodes) if node.parent == index]
        return [index, *(below for child in children for below in self.subtree(child))]

    @property
    def is_split(self) -> bool:
        """Whether there are clusters, so that an input which stays at the root is far from them all."""
        return any(node.parent == 0 and not node.claims for node in self.nodes)

    @property
    def leaves(self) -> list[int]:
        parents = {node.parent for node in self.nodes}
        return [index for index in self.subtree(0) if index not in parents]
