"""Draw true and spoilt samples, and turn them into batches for the checker's `fit`."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.checking.checker import Checker
from keras_dcnlg.checking.faults import with_fault
from keras_dcnlg.checking.reading import UNLICENSED, read_texts
from keras_dcnlg.checking.reasons import FINE, NO_LABEL
from keras_dcnlg.checking.samples import Pool, Sample, joined, with_new_relations, with_plain_sentence
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.finishing.plain_sentences import PlainSentences
from keras_dcnlg.preprocessing.pairs import chunks, generated_dataset
from keras_dcnlg.preprocessing.targets import padded_strings
from keras_dcnlg.tensors.ops import take
from keras_dcnlg.tensors.tracing import few_passes, traced
from keras_dcnlg.tensors.types import Pieces, Tensors
from keras_dcnlg.values.tokens_tf import pronouns_of

# The chances that a sample is joined to another, gains a plain sentence, gets a fault, and has its relations renamed.
JOINED, PLAIN, SPOILT, NEW_RELATIONS = 0.2, 0.05, 0.75, 0.25
MAX_FACTS = 16  # A larger input loses some of those that its text does not say.
TOKENS_PER_CHUNK = 32_768
_BY_FACT = ("relation", "relation_word", "category", "negated", "state", "is_read", "facts")

Arrays = dict[str, np.ndarray]


def draw_samples(pool: Pool, count: int, featuriser: Featuriser, rng: random.Random) -> Iterator[Sample]:
    """Yield so many samples, going through the pool in a random order as often as it takes."""
    vocabulary = featuriser.vocabulary
    plain, relation_words = PlainSentences(vocabulary), words_of_relations(list(pool.values))
    order = rng.sample(pool.samples, len(pool.samples))
    for turn in range(count):
        sample = order[turn % len(order)]
        if rng.random() < JOINED:
            sample = joined(sample, pool, rng)
        if rng.random() < PLAIN:
            fact = rng.choice(rng.choice(pool.samples).facts)._replace(subject=sample.facts[0].subject)
            base = sample if all(other.relation != fact.relation for other in sample.facts) else Sample([], [])
            template = plain.template_of(fact.relation, fact.value)
            sample = with_plain_sentence(base, template, fact, relation_words[fact.relation])
        if len(sample.facts) > MAX_FACTS:
            said = [fact for fact in sample.facts if sample.places_of(fact)]
            sample = sample._replace(facts=list(dict.fromkeys(said + rng.sample(sample.facts, MAX_FACTS // 2))))
        if rng.random() < SPOILT:
            sample = with_fault(sample, pool, rng) or sample
        if vocabulary.words_new_relations and not pool.is_table and rng.random() < NEW_RELATIONS:
            sample = with_new_relations(sample, pool, rng)
        if sample.words:
            yield sample


def make_batches(samples: Sequence[Sample], checker: Checker, featuriser: Featuriser, batch_size: int) -> list[Arrays]:
    """Return batches of samples of like length. Each has the checker's inputs, and the labels `facts` and `words`."""
    samples = sorted(samples, key=lambda sample: len(sample.words))
    strings, labels = tf.TensorSpec([None, None, 3], tf.string), tf.TensorSpec([None, None], tf.int32)

    def featurise(parts: tf.Tensor, words: tf.Tensor, word_labels: tf.Tensor) -> Tensors:
        facts, (text, name, value) = featuriser(parts), tf.unstack(words, axis=-1)
        licensed = featuriser.licences(facts, facts["relation"] > 0, pronouns_of(facts, featuriser.language))
        reading = read_texts(facts, Pieces(space=text, text=text, name=name, value=value), licensed, featuriser)
        token_labels = take(word_labels, reading["piece"])
        # A reference may itself have a name or a number that no fact has, so an unlicensed word gets no label.
        is_unsure = (token_labels == FINE) & (reading["source"] >= UNLICENSED) & take(name == "", reading["piece"])
        # Beside a new relation, a word in lower case keeps its label, as nothing tells which words that licenses.
        is_unsure &= (reading["look"] > 1) | tf.reduce_all(facts["relation"] != UNKNOWN, axis=1, keepdims=True)
        return checker.ids_of(reading) | {"words": tf.where((reading["look"] == 0) | is_unsure, NO_LABEL, token_labels)}

    batches, in_graph = [], traced(featurise, [strings, strings, labels])
    for rows in chunks([len(sample.words) for sample in samples], TOKENS_PER_CHUNK):
        chunk = samples[rows]
        parts = padded_strings([[fact[:3] for fact in sample.facts] for sample in chunk], 3)
        words = padded_strings([[(word.text, word.slot, word.value) for word in sample.words] for sample in chunk], 3)
        of_words = _padded_labels([[word.label for word in sample.words] for sample in chunk])
        with few_passes():
            found = in_graph(parts, words, of_words)
        arrays = {name: cells.numpy() for name, cells in found.items()}
        of_facts = _padded_labels([[fact.label for fact in sample.facts] for sample in chunk])
        arrays["facts"] = np.where(arrays["state"] > 0, of_facts, NO_LABEL)
        arrays["is_read"] = arrays["is_read"] * (of_facts != NO_LABEL)  # To save work. No output depends on it.
        batches += [_cut(arrays, slice(start, start + batch_size)) for start in range(0, len(chunk), batch_size)]
    return batches


def as_dataset(batches: Sequence[Arrays]) -> tf.data.Dataset:
    """Return the batches as `(inputs, labels)`."""
    signature = {name: tf.TensorSpec([None] * cells.ndim, cells.dtype) for name, cells in batches[0].items()}

    def split(batch: Tensors) -> tuple[Tensors, Tensors]:
        ids = {name: tf.cast(cells, tf.int32) for name, cells in batch.items()}
        labels = {name: ids.pop(name) for name in ("facts", "words")}
        return ids, labels

    return generated_dataset(lambda: iter(batches), signature, len(batches)).map(split).prefetch(2)


def _padded_labels(rows: Sequence[Sequence[int]]) -> np.ndarray:
    labels = np.full((len(rows), max(map(len, rows))), NO_LABEL, "int32")
    for row, row_labels in zip(labels, rows, strict=True):
        row[: len(row_labels)] = row_labels
    return labels


def _cut(arrays: Arrays, rows: slice) -> Arrays:
    """Return some rows, with no more padding than they need."""
    facts, tokens = (max(1, np.count_nonzero(arrays[name][rows], axis=1).max()) for name in ("relation", "look"))
    cut = {name: cells[rows, : facts if name in _BY_FACT else tokens] for name, cells in arrays.items()}
    cut["marks"] = arrays["marks"][rows, :facts, :tokens].astype("int8")
    return {name: np.ascontiguousarray(cells) for name, cells in cut.items()}
