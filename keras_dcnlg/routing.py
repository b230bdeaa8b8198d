"""Inputs as Word2Vec vectors, the K-Means++ tree over them, and the router that walks it in the graph."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.data import Triple
from keras_dcnlg.preprocessing.known_values import HIDDEN
from keras_dcnlg.tensors.ops import floats, numbered, string_table
from keras_dcnlg.values.keys import join_key

ROOT = "root"
PREFIXES = ("v", "r", "v")  # For subject, relation and object: a value and a relation may be spelt alike.
MAX_TOKENS = 50_000  # The most values that get a vector.
TOKENS_TO_LEARN_FROM = 1_000_000  # Word2Vec reads about so many, in 1 to 10 epochs.
# Relations decide, so that inputs of one kind share an expert whatever their names. Values split what is left.
VALUE_WEIGHT = 0.25
MANY_POINTS, MINI_BATCH = 20_000, 4096  # From so many inputs on, K-Means runs in mini-batches.
SLACK, ROUNDING = 1.1, 1e-3  # An input steps to a child that is within `SLACK * reach + ROUNDING` of it.


class InputVectors:
    """Turns parsed triples into the vectors that are clustered and routed.

    Args:
        tokens: The values and relations that have a vector, each with its prefix.
        vectors: `[tokens, size]`.
        concatenated: If above 0, an input is its first so many triples' vectors end to end, padded with zeros, as in
            the paper. Otherwise it is the mean of its relations beside the mean of its values, which has no order.
    """

    def __init__(self, tokens: Sequence[str], vectors: np.ndarray, concatenated: int = 0) -> None:
        self.tokens, self.vectors, self.concatenated = list(tokens), vectors, concatenated
        self.table = string_table(numbered(tokens, 1), 0)
        self.rows = tf.Variable(np.pad(vectors, [(1, 0), (0, 0)]), trainable=False, name="word2vec")

    @classmethod
    def learn(cls, inputs: Sequence[Sequence[Triple]], size: int, concatenate: bool, seed: int) -> Self:
        """Train Word2Vec with each input as a sentence."""
        from gensim.models import Word2Vec  # Slow to import, and not needed to generate.

        sentences = [
            [prefix + part for triple in triples for prefix, part in zip(PREFIXES, triple, strict=True)]
            for triples in inputs
        ]
        # A value that only one input has will be unknown in the inputs to come, so it must not shape the clusters.
        counts = Counter(token for sentence in sentences for token in dict.fromkeys(sentence))
        kept = {token for token, count in counts.most_common(MAX_TOKENS) if count > 1} - {PREFIXES[2] + HIDDEN}
        kept.update(token for token in counts if token[0] == PREFIXES[1])
        sentences = [[token for token in sentence if token in kept] for sentence in sentences]
        epochs = min(max(TOKENS_TO_LEARN_FROM // sum(map(len, sentences)), 1), 10)
        # Only a single worker gives the same vectors twice.
        learnt = Word2Vec(sentences, vector_size=size, sg=1, min_count=1, epochs=epochs, workers=1, seed=seed).wv
        centred = learnt.vectors - learnt.vectors.mean(axis=0)
        unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
        return cls(learnt.index_to_key, unit.astype("float32"), max(map(len, inputs)) if concatenate else 0)

    def of_all(self, chunks: Iterable[tf.Tensor]) -> np.ndarray:
        """Return the vectors for all the rows of `Preprocessor.parse`."""
        return np.concatenate([self(parts) for parts in chunks])

    def knows_relations(self, parts: tf.Tensor) -> tf.Tensor:
        """Return `[batch]`: whether every relation of an input has a vector."""
        return tf.reduce_all((self.table.lookup(PREFIXES[1] + parts[..., 1]) > 0) | (parts[..., 1] == ""), axis=1)

    def __call__(self, parts: tf.Tensor) -> tf.Tensor:
        """Map `[batch, triples, 3]` strings to `[batch, width]`. Unknown tokens count as nothing."""
        ids = self.table.lookup(tf.constant(PREFIXES) + parts)
        if self.concatenated:
            ids = tf.pad(ids, [[0, 0], [0, self.concatenated], [0, 0]])[:, : self.concatenated]
            return tf.reshape(tf.gather(self.rows, ids), [-1, self.concatenated * 3 * self.vectors.shape[1]])

        def mean(of: tf.Tensor) -> tf.Tensor:
            known = tf.reduce_sum(floats(of > 0), axis=1, keepdims=True)
            return tf.reduce_sum(tf.gather(self.rows, of), axis=1) / tf.maximum(known, 1.0)

        values = mean(tf.concat([ids[..., 0], ids[..., 2]], axis=1))
        return tf.concat([mean(ids[..., 1]), VALUE_WEIGHT * values], axis=-1)


class Node(NamedTuple):
    """One cluster of the tree."""

    path: str  # "root", "2", "2.17"
    parent: int  # The parent's index in the tree's list of nodes; -1 for the root.
    centre: np.ndarray
    reach: float = 0.0  # The greatest distance from one of its training inputs to the nearest of its children.
    claims: tuple[str, ...] = ()  # A branch that an update grew takes the inputs with these relations or facts.

    @property
    def depth(self) -> int:
        return 0 if self.path == ROOT else self.path.count(".") + 1


def grow_tree(points: np.ndarray, branches: Sequence[int], seed: int) -> list[Node]:
    """Return the nodes, parents first. `branches` counts each level's nodes, which its parents share by size.

    A node is never split into more clusters than it has distinct points, and is a leaf if that leaves it only one.
    """
    nodes = [Node(ROOT, -1, points.mean(axis=0, dtype="float64"))]
    level = {0: np.arange(len(points))}  # Indices, as copies of a large corpus's points would fill the memory.
    for total in branches:
        distinct = [_count_distinct((points[row] for row in rows), total) for rows in level.values()]
        shares = share_out(total, [len(rows) for rows in level.values()], distinct)
        below = {}
        for (parent, rows), count in zip(level.items(), shares, strict=True):
            if count == 1:
                below[parent] = rows
                continue
            centres, labels, reach = _split(points[rows], count, seed)
            nodes[parent] = nodes[parent]._replace(reach=reach)
            prefix = f"{nodes[parent].path}." if parent else ""
            for label, centre in enumerate(centres):
                below[len(nodes)] = rows[labels == label]
                nodes.append(Node(f"{prefix}{label + 1}", parent, centre))
        level = {index: rows for index, rows in below.items() if len(rows)}
    return nodes


def _split(points: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the centres, each point's nearest, and the greatest distance to one."""
    from sklearn.cluster import KMeans, MiniBatchKMeans  # Slow to import, and not needed to generate.

    if len(points) < MANY_POINTS:
        method, points = KMeans, points.astype("float64")
    else:
        method = partial(MiniBatchKMeans, batch_size=MINI_BATCH)
    kmeans = method(count, init="k-means++", n_init=4, random_state=seed).fit(points)
    return kmeans.cluster_centers_.astype("float64"), kmeans.labels_, float(kmeans.transform(points).min(axis=1).max())


def _count_distinct(points: Iterable[np.ndarray], enough: int) -> int:
    """Count the distinct points, but stop at `enough`."""
    seen = set()
    for point in points:
        # Rounded, as the same triples in another order give a mean with other last digits.
        seen.add(tuple(point.astype("float64").round(5).tolist()))
        if len(seen) == enough:
            break
    return len(seen)


def share_out(total: int, sizes: Sequence[int], caps: Sequence[int]) -> list[int]:
    """Share `total` in proportion to `sizes`, with at least one each and no more than each one's cap."""
    shares = [1] * len(sizes)
    for _ in range(min(total, sum(caps)) - len(sizes)):
        uncapped = (index for index, share in enumerate(shares) if share < caps[index])
        shares[max(uncapped, key=lambda index: sizes[index] / (shares[index] + 0.5))] += 1
    return shares


class Router:
    """From the root, steps to the nearest child by Euclidean distance.

    An input stops where even the nearest child is far from it, and at the root if it has a relation that is new.
    A branch that an update grew overrides this: the latest that claims one of the input's relations or facts takes it.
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
        """Map `[batch, triples, 3]` strings to the `[batch]` indices of the nodes that write their texts."""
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
        keys = tf.concat([parts[..., 1], join_key(parts[..., 1], parts[..., 2])], axis=1)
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
