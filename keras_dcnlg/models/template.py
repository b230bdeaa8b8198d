"""The template baseline: training texts in which each value has become a slot for its field.

"Kiln burns wood." becomes "{subject of fuel} burns {fuel}.". The model fills the templates in when it encodes an input,
and then gives each token of that text a logit so high that search writes it.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, UNKNOWN, VALUE
from keras_dcnlg.facts.source import FIRST_PHRASE, OBJECT, UNPLANNED, of_triples
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.store import Layout, Store, ragged_arrays
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.pairs import Pairs
from keras_dcnlg.search.choices import TOKEN
from keras_dcnlg.tensors.ops import compact, floats, ints, merged, picked, segment_ids, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Source, Tensors, Tokens

REPEATS = 8  # So many triples of one relation can be told apart.
MAX_TEMPLATES = 4  # The most templates that one text strings together.
CERTAIN = 100.0  # The logit of the template's next token, beside 0 for all the others.


class Token(NamedTuple):
    """A template's word, or a slot for a value."""

    word: int
    field: int = 0  # For a value: its triple, as `_fields` numbers it.
    is_subject: int = 0
    phrase: int = 0


@saveable
class Template(Generator):
    """Fills an input's values into the most typical of the training texts that say the most of its fields.

    It learns its templates when it is made, so `fit` trains only a planner, if there is one. Where no template fits,
    it lists the triples. It knows one text for each plan: its n-best lists and its loss mean little.

    Args:
        preprocessor: An adapted `Preprocessor`.
        stored: The layout of a saved model's templates. Leave it out.
        **settings: The `model` settings, of which it uses `max_exemplars`.

    Example:
        >>> Ensemble(Template(Preprocessor(plan=False).adapt(train))).generate(dev)
    """

    architecture = "template"
    store: Store

    def __init__(self, preprocessor: Preprocessor, stored: Layout | None = None, **settings: Any) -> None:
        super().__init__(preprocessor, **settings)
        limit = self.settings.max_exemplars
        self.store = self.make_store(stored, lambda: learn_templates(preprocessor.pairs(preprocessor.examples), limit))
        self.build(None)

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        text = fill_templates(self.store, source, self.relation_count)
        # If no template fits, the text is the planned positions, one after another.
        has_none = tf.reduce_all(text["word"] == 0, axis=1, keepdims=True)
        listed = source["key"] * ints(has_none & (source["status"] > UNPLANNED))
        listed = {"word": VALUE * tf.sign(listed), "key": listed, "phrase": 0 * listed}
        text = {name: tf.concat([ids, listed[name]], axis=1) for name, ids in text.items()}
        is_licensed = take(source["licensed"], text["word"]) if "licensed" in source else True
        text = compact(text, (text["word"] > 0) & is_licensed)

        # A template's paraphrase may not suit this value, such as "cheap" for a high price. The value's first learnt
        # paraphrase then takes its place.
        offered = source["form_phrase"][:, None] * ints(source["form_key"][:, None] == text["key"][..., None])
        is_learnt = (offered >= FIRST_PHRASE) & (text["phrase"] >= FIRST_PHRASE)[..., None]
        first = is_learnt & (tf.cumsum(ints(is_learnt), axis=-1) == 1)
        is_offered = tf.reduce_any(offered == text["phrase"][..., None], axis=-1)
        text["phrase"] = tf.where(is_offered, text["phrase"], tf.reduce_sum(offered * ints(first), axis=-1))
        text = {f"text_{name}": tf.pad(ids, [[0, 0], [0, 1]]) for name, ids in text.items()}
        return merged(Memory(), text, picked(source, ("key", "copyable", "form_key", "form_phrase")))

    def decode(self, tokens: Tokens, memory: Memory, training: bool = False) -> Logits:
        return self._logits(tf.range(tf.shape(tokens["word"])[1]) + 0 * tokens["word"], memory)

    def initial_state(self, memory: Memory) -> Tensors:
        return {"place": tf.zeros_like(memory["key"][:, 0])}

    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]:
        return self._logits(state["place"], memory), {"place": state["place"] + 1}

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        return {}

    def _logits(self, places: tf.Tensor, memory: Memory) -> Logits:
        text = [memory[f"text_{name}"] for name in TOKEN]
        word, key, phrase = (take(ids, tf.minimum(places, tf.shape(ids)[1] - 1)) for ids in text)
        size = FIRST_WORD + len(self.preprocessor.vocabulary.words)
        words = tf.one_hot(tf.where(key > 0, -1, tf.maximum(word, BOS_EOS)), size, CERTAIN, 0.0)

        def pointing(keys: tf.Tensor, phrases: tf.Tensor, is_open: tf.Tensor) -> tf.Tensor:
            is_next = (keys[:, None] == key[..., None]) & (phrases[:, None] == phrase[..., None])
            return tf.where(is_open[:, None] > 0, CERTAIN * floats(is_next), IMPOSSIBLE)

        return {
            "words": words,
            "positions": pointing(memory["key"], 0 * memory["key"], memory["copyable"]),
            "forms": pointing(memory["form_key"], memory["form_phrase"], memory["form_key"]),
        }


def learn_templates(pairs: Pairs, limit: int) -> dict[str, np.ndarray]:
    """Return the arrays for `fill_templates`: the `limit` most typical templates, and an empty one that always fits."""
    counts: Counter[tuple[Token, ...]] = Counter()
    for template, weight in zip(_templates(pairs), pairs.weights, strict=True):
        if template:
            counts[template] += weight
    bigrams = Counter(bigram for template in counts for bigram in pairwise(template))

    def typicality(template: tuple[Token, ...]) -> float:
        return np.log(counts[template]) + np.mean([np.log(bigrams[bigram]) for bigram in pairwise(template)] or [0])

    ranked = sorted(counts, key=typicality, reverse=True)[:limit]
    # The first of those that say the most is chosen, so a set of fields needs only its most typical template.
    best: dict[frozenset[int], tuple[Token, ...]] = {frozenset(): (Token(0),)}
    for template in ranked:
        best.setdefault(frozenset(token.field for token in template if token.field), template)
    needs = np.zeros((len(best), max(1, *map(len, best))), "int32")
    for row, fields in enumerate(best):
        needs[row, : len(fields)] = sorted(fields)
    tokens = np.array([token for template in best.values() for token in template])
    return {"needs": needs} | ragged_arrays("pieces", tokens, list(map(len, best.values())))


def fill_templates(store: Store, source: Source, relation_count: int) -> Tensors:
    """Return a text as `[batch, tokens]` ids: the template that says the most, and then others for what is left."""
    triples, needs = _due_triples(source), store.array("needs")
    batch, size = tf.shape(source["key"])[0], REPEATS * relation_count
    numbers, texts = tf.range(tf.shape(triples["key"])[1]) + 1 + 0 * triples["key"], []
    for _ in range(MAX_TEMPLATES):
        fields = _fields(triples["field"])
        # By field, the number of the triple that has it, or 0.
        number_of = tf.math.unsorted_segment_max(numbers * ints(fields > 0), segment_ids(fields, size), batch * size)
        number_of = tf.maximum(tf.reshape(number_of, [batch, size]), 0)
        fits = tf.reduce_all((tf.gather(number_of, needs, axis=1) > 0) | (needs == 0), axis=-1)
        # The template with the most fields wins, and of those the most typical, which stands first.
        merit = ints(fits) * tf.reduce_sum(ints(needs > 0), axis=1) * tf.shape(needs)[0] - tf.range(tf.shape(needs)[0])
        chosen = tf.argmax(merit, axis=1, output_type=tf.int32)
        word, field, is_subject, phrase = tf.unstack(store.rows("pieces", chosen), len(Token._fields), axis=-1)
        triple = tf.maximum(take(number_of, field) - 1, 0)
        key = tf.where(is_subject > 0, take(triples["entity"], triple), take(triples["key"], triple))
        texts.append({"word": word, "key": key * ints(field > 0), "phrase": phrase})
        is_said = tf.reduce_any(fields[..., None] == tf.gather(needs, chosen)[:, None], axis=-1) & (fields > 0)
        triples["field"] *= ints(~is_said)
    return {name: tf.concat([text[name] for text in texts], axis=1) for name in texts[0]}


def _due_triples(source: Source) -> Tensors:
    return compact(of_triples(source) | {"key": source["key"]}, (source["role"] == OBJECT) & (source["due"] > 0))


def _fields(relations: tf.Tensor) -> tf.Tensor:
    """Return each triple's field, which numbers its relation and that relation's earlier uses; 0 for a new one."""
    place = tf.range(tf.shape(relations)[1])
    earlier = tf.reduce_sum(ints((relations[..., None] == relations[:, None]) & (place < place[:, None])), axis=-1)
    return (relations * REPEATS + earlier) * ints((relations > UNKNOWN) & (earlier < REPEATS))


def _templates(pairs: Pairs) -> Iterator[tuple[Token, ...]]:
    """Yield each pair's template; empty if it has a word that cannot be written, or a value with no field."""
    for batch in pairs.in_order():
        triples, target = _due_triples(batch["source"]), batch["target"]
        columns = (_fields(triples["field"]), triples["entity"], triples["key"], *picked(target, TOKEN).values())
        for fields, subjects, objects, *ids in zip(*(column.numpy().tolist() for column in columns), strict=True):
            text = [(word, key, phrase) for word, key, phrase in zip(*ids, strict=True) if word not in (0, BOS_EOS)]
            mentioned = {key for word, key, _ in text if word == VALUE}
            said = [triple for triple in zip(fields, subjects, objects, strict=True) if triple[2] in mentioned][::-1]
            # A value stands for the first triple whose object it is, or else for the first whose subject it is.
            slots = {key: (field, 1) for field, key, _ in said} | {key: (field, 0) for field, _, key in said}
            tokens = [
                Token(VALUE, *slots.get(key, (0, 0)), phrase) if word == VALUE else Token(word)
                for word, key, phrase in text
            ]
            yield tuple(tokens) if all(token.field or token.word >= FIRST_WORD for token in tokens) else ()
