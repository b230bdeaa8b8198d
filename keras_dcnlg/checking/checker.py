"""The network that judges a text against its input, and an ensemble's set of them."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY, PAD, UNKNOWN
from keras_dcnlg.checking.reading import FACT_MARKS, PAIR_MARKS, WORD_MARKS, Reading
from keras_dcnlg.checking.reasons import CONTRADICTED, FACT_REASONS, SAID, WORD_REASONS
from keras_dcnlg.layers.base import Dense, build_for, saveable, softmax
from keras_dcnlg.layers.embeddings import SummedEmbedding
from keras_dcnlg.layers.encoders.base import max_pool
from keras_dcnlg.layers.encoders.recurrent import RnnEncoder
from keras_dcnlg.models.loading import read_without_code
from keras_dcnlg.tensors.ops import floats, ints, numbered, picked, string_table
from keras_dcnlg.tensors.tracing import TracedOnce
from keras_dcnlg.tensors.types import Tensors

# The fields of a `Reading` that are strings, and the list that numbers each.
_LISTS = {"word": "words", "relation_word": "words", "owner": "relations", "relation": "relations"} | {
    "category": "categories"
}
_NEGATED = [{SAID: CONTRADICTED, CONTRADICTED: SAID}.get(reason, reason) for reason in range(len(FACT_REASONS))]


@saveable
class Checker(TracedOnce, keras.Model):
    """Reads a text once for each fact, and once more for its own words. `dcnlg.add_checker` trains one.

    Args:
        words, relations, categories: The strings that it has embeddings for. A category is a fact's key.
        pairs: The pairs of words that true texts have, each joined by a space. A hidden value counts as "".
        units: The width of the embeddings. The LSTM has as many in each direction.
        dropout: The dropout rate on the LSTM's inputs.

    Call arguments:
        inputs: What `ids_of` returns. The outputs are logits: `facts` is `[batch, facts, 5]`, for said, missing,
            contradicted, wrong relation and wrong subject; `words` is `[batch, tokens, 4]`, for fine, unsupported,
            repeated and broken.
    """

    def __init__(
        self,
        words: Sequence[str],
        relations: Sequence[str],
        categories: Sequence[str],
        pairs: Sequence[str] = (),
        units: int = 48,
        dropout: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**({"dtype": "float32"} | kwargs))
        self.units, self.dropout, self.supports_jit = units, dropout, False
        self._known = _Lists(words=words, relations=relations, categories=categories, pairs=pairs)
        sizes = {name: FIRST_ENTRY + len(self._known.entries[listed]) for name, listed in _LISTS.items()}
        policy = {"dtype": self.dtype_policy}
        self.text = SummedEmbedding(
            WORD_MARKS | {"odd_pair": 2} | picked(sizes, ("word", "owner")), units, name="text", **policy
        )
        asked = FACT_MARKS | picked(sizes, ("relation", "relation_word", "category"))
        self.fact = SummedEmbedding(asked, 2 * units, name="fact", **policy)
        self.marks = SummedEmbedding({"marks": PAIR_MARKS + 1}, units, name="marks", **policy)
        self.encoder = RnnEncoder(dropout=dropout, name="encoder", **policy)
        self.hidden = Dense(2 * units, activation="relu", name="hidden", **policy)
        self.fact_head = Dense(len(FACT_REASONS), name="fact_head", **policy)
        self.word_hidden = Dense(units, activation="relu", name="word_hidden", **policy)
        self.word_head = Dense(len(WORD_REASONS), name="word_head", **policy)
        self.build()

    def build(self, input_shape: Any = None) -> None:
        for embedding in (self.text, self.fact, self.marks):
            embedding.build()
        build_for(2 * self.units, self.encoder, self.fact_head, self.word_hidden)
        build_for(4 * self.units, self.hidden)
        build_for(self.units, self.word_head)

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        """The lookup tables, which an export must hold."""
        return list(self._known.tables.values())

    def ids_of(self, reading: Reading) -> Tensors:
        """Return a reading with its strings turned into ids."""
        ids = {
            name: tf.where(reading[name] == "", PAD, self._known.tables[listed].lookup(reading[name]))
            for name, listed in _LISTS.items()
        }
        # A word that it does not know is no sign of a broken sentence.
        is_known, words = (ids["word"] != UNKNOWN) & (reading["look"] > 0), reading["word"]
        is_odd = self._known.tables["pairs"].lookup(words[:, :-1] + " " + words[:, 1:]) == UNKNOWN
        ids["odd_pair"] = tf.pad(ints(is_odd & is_known[:, :-1] & is_known[:, 1:]), [[0, 0], [1, 0]])
        ids["is_read"] = tf.sign(reading["state"])
        return ids | picked(reading, (*WORD_MARKS, *FACT_MARKS, "marks", "negated"))

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> Tensors:
        text, facts = (
            self.text.sum_of(picked(inputs, self.text.sizes)),
            self.fact.sum_of(picked(inputs, self.fact.sizes)),
        )
        batch, cells = tf.shape(text)[0], tf.where(inputs["is_read"] > 0)
        # The first rows read the texts for their own words, and ask of all the facts at once.
        count = tf.reduce_sum(floats(inputs["relation"] > 0), axis=1, keepdims=True)
        asked = tf.concat(
            [tf.reduce_sum(facts, axis=1) / tf.sqrt(tf.maximum(count, 1.0)), tf.gather_nd(facts, cells)], 0
        )
        marks = tf.concat([tf.zeros_like(inputs["look"]), 1 + tf.gather_nd(inputs["marks"], cells)], 0)
        rows = tf.concat([tf.range(batch, dtype=tf.int64), cells[:, 0]], 0)
        text, mask = tf.gather(text, rows), tf.gather(inputs["look"] > 0, rows)
        shift, scale = tf.split(asked[:, None], 2, axis=-1)
        # The product lets a word count for one fact and not for another.
        both = tf.concat([text + self.marks.sum_of({"marks": marks}), text * scale + shift], axis=-1)
        states = self.encoder(both, mask=mask, training=training)

        of_words, of_facts = tf.split(states, tf.stack([batch, -1]), num=2)
        pooled = tf.maximum(max_pool(of_facts, mask[batch:]), -1.0)  # An empty text has no maximum.
        logits = self.fact_head(self.hidden(tf.concat([pooled, asked[batch:]], axis=-1)))
        # A flag is always read as a yes, so that the network need not compare the text with the flag.
        logits = tf.where(
            tf.gather_nd(inputs["negated"], cells)[:, None] > 0, tf.gather(logits, _NEGATED, axis=1), logits
        )
        shape = tf.concat([tf.shape(inputs["state"], tf.int64), [len(FACT_REASONS)]], 0)
        return {
            "facts": tf.ensure_shape(tf.scatter_nd(cells, logits, shape), [None, None, len(FACT_REASONS)]),
            "words": self.word_head(self.word_hidden(of_words)),
        }

    def grown(self, **more: Sequence[str]) -> Self:
        """Return a copy that knows more `words`, `relations`, `categories` and `pairs`. Each starts as unknown."""
        lists = {
            name: list(dict.fromkeys([*known, *more.get(name, ())])) for name, known in self._known.entries.items()
        }
        copy = type(self).from_config(self.get_config() | lists)
        for old, new in zip(self.layers, copy.layers, strict=True):
            if not isinstance(old, SummedEmbedding):
                new.set_weights(old.get_weights())
                continue
            rows = [
                old.offset_of(name) + np.where(np.arange(size) < old.sizes[name], np.arange(size), UNKNOWN)
                for name, size in new.sizes.items()
            ]
            new.table.assign(old.table.numpy()[np.concatenate(rows)])
        return copy

    def get_config(self) -> dict[str, Any]:
        settings = {"units": self.units, "dropout": self.dropout, "name": self.name, "trainable": self.trainable}
        return self._known.entries | settings


class _Lists:
    """Lists of strings, with a lookup table for each. Keras would search a model's own lists for layers."""

    def __init__(self, **entries: Sequence[str]) -> None:
        self.entries: dict[str, Any] = {name: list(strings) for name, strings in entries.items()}
        with tf.init_scope():
            self.tables = {
                name: string_table(numbered(strings, FIRST_ENTRY), UNKNOWN) for name, strings in entries.items()
            }


class Reviewer:
    """A checker for all experts, and a later one for those that each update changed.

    The checker decides which sentences stay. If an update trained the only one, it would change other experts' texts.

    Args:
        checkers: The first is for every expert that `checker_of` lacks. Any other that it does not use is dropped.
        checker_of: By an expert's path, the index of its checker.
    """

    def __init__(self, checkers: Sequence[Checker], checker_of: Mapping[str, int] | None = None) -> None:
        used = sorted({0, *(checker_of or {}).values()})
        self.checkers = [checkers[index] for index in used]
        self.checker_of = {path: used.index(index) for path, index in (checker_of or {}).items()}

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        return [table for checker in self.checkers for table in checker.tables]

    def __call__(self, reading: Reading, experts: tf.Tensor) -> Tensors:
        """Return the outputs of each row's `Checker`, as probabilities. `experts` has each row's path."""

        def logits_of(checker: Checker) -> Tensors:
            return checker(checker.ids_of(reading))

        def replaced(logits: Tensors, rows: tf.Tensor, checker: Checker) -> Tensors:
            return tf.nest.map_structure(partial(tf.where, rows[:, None, None]), logits_of(checker), logits)

        logits = logits_of(self.checkers[0])
        for index, checker in enumerate(self.checkers[1:], 1):
            rows = tf.reduce_any(
                experts[:, None] == [path for path, used in self.checker_of.items() if used == index], 1
            )
            logits = tf.cond(tf.reduce_any(rows), partial(replaced, logits, rows, checker), logits.copy)
        return {name: softmax(cells) for name, cells in logits.items()}

    def with_checker(self, checker: Checker, paths: Sequence[str]) -> Self:
        """Return a reviewer in which these experts have another checker."""
        return type(self)([*self.checkers, checker], self.checker_of | dict.fromkeys(paths, len(self.checkers)))

    def save(self, description: Path, arrays: Path) -> None:
        content = {"checkers": [checker.get_config() for checker in self.checkers], "checker_of": self.checker_of}
        description.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        np.savez(arrays, *(weight for checker in self.checkers for weight in checker.get_weights()))

    @classmethod
    def load(cls, description: Path, arrays: Path) -> Self:
        content = read_without_code(description.read_bytes(), description)
        checkers = [Checker.from_config(config) for config in content["checkers"]]
        with np.load(arrays, allow_pickle=False) as file:
            for weight, saved in zip(
                (weight for checker in checkers for weight in checker.weights), file.values(), strict=True
            ):
                weight.assign(saved)
        return cls(checkers, content["checker_of"])
