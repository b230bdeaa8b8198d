"""The template baseline."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import saveable
from keras_dcnlg.layers.store import Layout, Store
from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD, VALUE
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.template.learning import fill_templates, learn_templates
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.tensors.ops import compact, floats, ints, merged, picked, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Source, Tensors, Tokens
from keras_dcnlg.text.phrasebook import FIRST_PHRASE
from keras_dcnlg.text.source import UNPLANNED

CERTAIN = 100.0  # The logit of the template's next token, beside 0 for all the others.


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

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            super().build(input_shape)

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        text = fill_templates(self.store, source, self.relation_count)
        has_none = tf.reduce_all(text["word"] == 0, axis=1, keepdims=True)
        listed = source["key"] * ints(has_none & (source["status"] > UNPLANNED))
        listed = {"word": VALUE * tf.sign(listed), "key": listed, "phrase": 0 * listed}
        text = {name: tf.concat([ids, listed[name]], axis=1) for name, ids in text.items()}
        is_licensed = take(source["licensed"], text["word"]) if "licensed" in source else True
        text = compact(text, (text["word"] > 0) & is_licensed)

        # The template's own form of a value may be another value's, such as "cheap" where the price is high.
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
        text = [memory[f"text_{name}"] for name in ("word", "key", "phrase")]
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
