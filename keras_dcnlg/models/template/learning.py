"""Training texts as templates, in which each value has become a token for its field."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.layers.store import Store, ragged_arrays
from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD, UNKNOWN, VALUE
from keras_dcnlg.preparation.batches import Pairs
from keras_dcnlg.tensors.ops import compact, ints, segment_ids, take
from keras_dcnlg.tensors.types import Source, Tensors
from keras_dcnlg.text.source import OBJECT, of_triples

REPEATS = 8  # So many triples of one relation can be told apart.
MAX_TEMPLATES = 4  # For one text.


class TargetToken(NamedTuple):
    word: int
    key: int
    phrase: int


class Piece(NamedTuple):
    word: int
    field: int = 0  # For a value: its triple, as `_fields` numbers it.
    is_subject: int = 0
    phrase: int = 0


def learn_templates(pairs: Pairs, limit: int) -> dict[str, np.ndarray]:
    """Return the arrays for `fill_templates`: the `limit` most typical templates, and an empty one that always fits."""
    counts: Counter[tuple[Piece, ...]] = Counter()
    for template, weight in zip(_templates(pairs), pairs.weights, strict=True):
        if template:
            counts[template] += weight
    bigrams = Counter(bigram for template in counts for bigram in pairwise(template))

    def typicality(template: tuple[Piece, ...]) -> float:
        return np.log(counts[template]) + np.mean([np.log(bigrams[bigram]) for bigram in pairwise(template)] or [0])

    ranked = sorted(counts, key=typicality, reverse=True)[:limit]
    # The first of those that say the most is chosen, so a set of fields needs only its most typical template.
    best: dict[frozenset[int], tuple[Piece, ...]] = {frozenset(): (Piece(0),)}
    for template in ranked:
        best.setdefault(frozenset(piece.field for piece in template if piece.field), template)
    needs = np.zeros((len(best), max(1, *map(len, best))), "int32")
    for row, fields in enumerate(best):
        needs[row, : len(fields)] = sorted(fields)
    pieces = np.array([piece for template in best.values() for piece in template])
    return {"needs": needs} | ragged_arrays("pieces", pieces, list(map(len, best.values())))


def fill_templates(store: Store, source: Source, relation_count: int) -> Tensors:
    """Return `[batch, tokens]` ids `word`, `key` and `phrase`: the template that says the most, then others for the
    rest.
    """
    triples, needs = _due_triples(source), store.array("needs")
    batch, size = tf.shape(source["key"])[0], REPEATS * relation_count
    numbers, texts = tf.range(tf.shape(triples["key"])[1]) + 1 + 0 * triples["key"], []
    for _ in range(MAX_TEMPLATES):
        fields = _fields(triples["field"])
        number_of = tf.math.unsorted_segment_max(numbers * ints(fields > 0), segment_ids(fields, size), batch * size)
        number_of = tf.maximum(tf.reshape(number_of, [batch, size]), 0)
        fits = tf.reduce_all((tf.gather(number_of, needs, axis=1) > 0) | (needs == 0), axis=-1)
        merit = ints(fits) * tf.reduce_sum(ints(needs > 0), axis=1) * tf.shape(needs)[0] - tf.range(tf.shape(needs)[0])
        chosen = tf.argmax(merit, axis=1, output_type=tf.int32)
        word, field, is_subject, phrase = tf.unstack(store.rows("pieces", chosen), len(Piece._fields), axis=-1)
        triple = tf.maximum(take(number_of, field) - 1, 0)
        key = tf.where(is_subject > 0, take(triples["entity"], triple), take(triples["key"], triple))
        texts.append({"word": word, "key": key * ints(field > 0), "phrase": phrase})
        is_said = tf.reduce_any(fields[..., None] == tf.gather(needs, chosen)[:, None], axis=-1) & (fields > 0)
        triples["field"] *= ints(~is_said)
    return {name: tf.concat([text[name] for text in texts], axis=1) for name in texts[0]}


def _due_triples(source: Source) -> Tensors:
    return compact(of_triples(source) | {"key": source["key"]}, (source["role"] == OBJECT) & (source["due"] > 0))


def _fields(relations: tf.Tensor) -> tf.Tensor:
    """Return a number for each triple, from its relation and how many before it have the same; 0 if it has none."""
    place = tf.range(tf.shape(relations)[1])
    earlier = tf.reduce_sum(ints((relations[..., None] == relations[:, None]) & (place < place[:, None])), axis=-1)
    return (relations * REPEATS + earlier) * ints((relations > UNKNOWN) & (earlier < REPEATS))


def _templates(pairs: Pairs) -> Iterator[tuple[Piece, ...]]:
    """Yield each pair's template; empty if it has a word that cannot be written, or a value with no field."""
    for batch in pairs.in_order():
        triples, target = _due_triples(batch["source"]), batch["target"]
        columns = (
            _fields(triples["field"]),
            triples["entity"],
            triples["key"],
            *(target[n] for n in TargetToken._fields),
        )
        for fields, subjects, objects, *tokens in zip(*(ids.numpy().tolist() for ids in columns), strict=True):
            text = [token for token in map(TargetToken, *tokens) if token.word not in (0, BOS_EOS)]
            mentioned = {token.key for token in text if token.word == VALUE}
            said = [triple for triple in zip(fields, subjects, objects, strict=True) if triple[2] in mentioned][::-1]
            roles = {key: (field, 1) for field, key, _ in said} | {key: (field, 0) for field, _, key in said}
            pieces = [
                Piece(VALUE, *roles.get(token.key, (0, 0)), token.phrase) if token.word == VALUE else Piece(token.word)
                for token in text
            ]
            yield tuple(pieces) if all(piece.field or piece.word >= FIRST_WORD for piece in pieces) else ()
