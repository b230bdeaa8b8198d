"""Word2Vec vectors of values and relations, and the vector of a whole input."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.data import Triple
from keras_dcnlg.preparation.values import HIDDEN
from keras_dcnlg.tensors.ops import floats, numbered, string_table

PREFIXES = ("v", "r", "v")  # For subject, relation and object: a value and a relation may be spelt alike.
MAX_TOKENS = 50_000
# Relations decide, so that inputs of one kind share an expert whatever their names. Values split what is left.
VALUE_WEIGHT = 0.25
TOKENS_TO_LEARN_FROM = 1_000_000  # Over all epochs.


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
        """Return `[batch, triples, 3]` strings to `[batch, width]`. Unknown tokens count as nothing."""
        ids = self.table.lookup(tf.constant(PREFIXES) + parts)
        if self.concatenated:
            ids = tf.pad(ids, [[0, 0], [0, self.concatenated], [0, 0]])[:, : self.concatenated]
            return tf.reshape(tf.gather(self.rows, ids), [-1, self.concatenated * 3 * self.vectors.shape[1]])

        def mean(of: tf.Tensor) -> tf.Tensor:
            known = tf.reduce_sum(floats(of > 0), axis=1, keepdims=True)
            return tf.reduce_sum(tf.gather(self.rows, of), axis=1) / tf.maximum(known, 1.0)

        values = mean(tf.concat([ids[..., 0], ids[..., 2]], axis=1))
        return tf.concat([mean(ids[..., 1]), VALUE_WEIGHT * values], axis=-1)
