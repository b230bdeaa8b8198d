"""A pretrained T5 as a generator."""

import base64
from functools import cached_property, partial
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg import hub
from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.config.model import T5Config
from keras_dcnlg.errors import InputError
from keras_dcnlg.finishing.plain_sentences import PlainSentences
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.loss import TextLosses
from keras_dcnlg.models.t5 import network
from keras_dcnlg.models.t5.planning import fit_planner, with_lists_together
from keras_dcnlg.models.t5.prompts import HEAD, NONE, Prompt, focus, make_prompt, text_ids
from keras_dcnlg.models.t5.subwords import Subwords, spell_pieces
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.search.beams import search
from keras_dcnlg.search.writing import WriteOptions, search_controls, written_from
from keras_dcnlg.tensors.ops import flat, floats, ints, merged, picked, take
from keras_dcnlg.tensors.types import (
    IMPOSSIBLE,
    Batch,
    Expert,
    Facts,
    Logits,
    Pieces,
    Plan,
    Planned,
    Tensors,
    Tokens,
    Written,
)

MEANING = 0.5  # The weight of a value's own subwords in its vector, beside 1 for its variable.
MENTION_BONUS = 2.0  # In nats. A mention of one subword would otherwise tie with that subword.
SUBWORDS_PER_WORD = 1.5  # Turns the length limit in words into one in subwords.


@saveable
class T5(Generator):
    """KerasHub's T5 with pretrained weights, which rewrites the plain sentences of the planned facts.

    A value is one token, whose vector joins a variable's with those of its first subwords. The embeddings are frozen.
    Tune it with Adam at about 5e-4. It needs the extra `pretrained`.

    Args:
        preprocessor: An adapted `Preprocessor`.
        saved: A saved model's shape and tokenizer. Leave it out.
        **settings: `pretrained`, a Hugging Face name or a folder; and `dropout`.

    Example:
        >>> model = T5(prep, pretrained="google-t5/t5-small")
        >>> model.compile(keras.optimizers.Adam(5e-4))
        >>> model.fit(train, batch_size=8, epochs=8)
    """

    architecture = "t5"
    settings_class = T5Config
    settings: T5Config
    mixes_experts = False
    takes_shortlist = True
    words_new_relations = True

    def __init__(self, preprocessor: Preprocessor, saved: dict[str, Any] | None = None, **settings: Any) -> None:
        backbone = settings.pop("backbone", None)
        super().__init__(preprocessor, **settings | {"dtype": "float32"})
        found = None if saved else hub.fetch(self.settings.pretrained)
        if found:
            hub.check_spelling(found, preprocessor.examples)
            saved = {name: getattr(found, name) for name in ("backbone", "scales_outputs", "revision")}
            saved["tokenizer"] = base64.b64encode(found.tokenizer).decode()
        self._saved = dict(saved or {})
        self.backbone = backbone or network.make_backbone(dict(self._saved["backbone"]), self.settings.dropout)
        if found:
            network.load_weights(self.backbone, found)
        self.build(None)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"saved": keras.tree.map_structure(lambda leaf: leaf, self._saved)}  # A copy.

    @classmethod
    def from_arguments(cls, preprocessor: Preprocessor, saved: dict[str, Any]) -> Self:
        if not saved.get("saved"):  # It would fetch whatever the file names.
            raise InputError("the saved T5 lacks its shape and its tokenizer. Restore it from a copy, or train again.")
        return super().from_arguments(preprocessor, saved)

    @property
    def revision(self) -> str:
        """The commit on Hugging Face that its weights started from, or for a folder their digest."""
        return str(self._saved["revision"])

    def beside(self, other: Generator) -> Self:
        """Return a T5 that shares this one's backbone, and has another model's preprocessor and planner."""
        twin = type(self)(other.preprocessor, backbone=self.backbone, **self.arguments())
        if twin.planner and other.planner:
            twin.planner.set_weights(other.planner.get_weights())
        return twin

    def fit(self, *arguments: Any, **options: Any) -> keras.callbacks.History:
        """As for any generator. The first call begins by training the planner on the preprocessor's examples."""
        is_first = self.compiled and not int(self.optimizer.iterations.numpy())
        if is_first and self.planner and self.planner.trainable and self.preprocessor.examples:
            fit_planner(self.planner, self.preprocessor, self.distribute_strategy)
        return super().fit(*arguments, **options)

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        """The gains of the decoder's normalisations."""
        layers = self.backbone.decoder_transformer_layers
        return {f"gain{number}": layer.layer_norm.weight for number, layer in enumerate(layers)}

    @property
    def lookup_tables(self) -> list[Any]:
        return [self._subwords.tokenizer]

    def plan(self, triples: Facts, chances: tf.Tensor | None = None, break_bias: float = 0.0) -> Plan:
        """Return the planner's plan. In a table it keeps each list together, as T5 cannot word a stray item."""
        plan = super().plan(triples, chances, break_bias)
        return with_lists_together(plan, triples) if self.preprocessor.table else plan

    def pair_ids(self, facts: Facts, plan: Plan, pieces: Pieces) -> Tensors:
        prompt = self._prompt(facts, plan)
        is_kept = ints((prompt.mentions["key"] > 0) | (tf.range(tf.shape(prompt.heads)[1]) == 0))
        # A stored row ends at its first 0 and cannot be empty, so `ends` and `keys` are stored one higher.
        return {
            "prompt": prompt.ids,
            "words": prompt.word_ids,
            "turns": prompt.turns,
            "ends": flat(prompt.ends + 1),
            "keys": prompt.mentions["key"] + is_kept,
            "variables": tf.maximum(prompt.mentions["variable"], is_kept),
            "heads": flat(tf.maximum(prompt.heads, is_kept[..., None])),
            "text": text_ids(pieces, prompt.mentions, self._subwords),
        }

    def text_logits(self, inputs: Batch, training: bool = False) -> Tensors:
        """Return `logits`, over the subwords that some row may write and then the mentions, and the right `choice`."""
        ids, size = inputs["own"], self._subwords.size
        text, batch = ids["text"], tf.shape(ids["text"])[0]
        keys, ends = tf.maximum(ids["keys"] - 1, 0), tf.reshape(tf.maximum(ids["ends"] - 1, 0), [batch, -1, 2])
        licensed = self._subwords.licensed(tf.concat([ids["words"], text], axis=1))
        words = _shortlist(licensed)
        memory = self._remember(ids["prompt"], ids["variables"], tf.reshape(ids["heads"], [batch, -1, HEAD]), training)
        memory |= self._scorer(words, licensed) | {"ends": ends, "turns": ids["turns"], "mention_key": keys}

        before = tf.pad(text[:, :-1], [[0, 0], [1, 0]], constant_values=BOS_EOS)
        written = take(keys, tf.maximum(before - size, 0)) * ints(before >= size)
        memory = focus(memory, tf.cumsum(ints(written[..., None, None] == ends[:, None]), axis=1))
        states = network.decode(self.backbone, self._embed(before, memory["mention_inputs"]), memory, training)

        place = tf.reshape(tf.searchsorted(words, tf.reshape(text, [-1])), tf.shape(text))
        choice = tf.where(text >= size, text - size + tf.size(words), place)
        is_learnt = (text >= size) | take(licensed, tf.minimum(text, size - 1))  # T5 skips what it cannot spell.
        return {"logits": tf.concat(self._logits(states, memory), axis=-1), "choice": tf.where(is_learnt, choice, -1)}

    def text_losses(self, inputs: Batch, outputs: Tensors) -> TextLosses:
        mask = outputs["choice"] >= 0
        nll = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(outputs["choice"], 0), outputs["logits"])
        return TextLosses(nll * floats(mask), nll * floats(mask), mask)

    def write(self, planned: Planned, options: WriteOptions, expert: Expert | None = None) -> Written:
        subwords, prompt = self._subwords, self._prompt(planned.facts, planned.plan)
        options = options._replace(max_tokens=round(SUBWORDS_PER_WORD * options.max_tokens))
        licensed = subwords.licensed(prompt.word_ids, self._licensed_words(planned) | (not options.config.guard))
        for_search = {
            "licensed": licensed,
            "shortlist": tf.tile(_shortlist(licensed)[None], [tf.size(planned.seed), 1]),
            "word": ints(prompt.source["key"] > 0),  # The preprocessor's word ids mean nothing to T5.
            "wished": 0 * prompt.source["key"],
        }
        for_model = picked(prompt._asdict(), ("ids", "heads", "number", "turns", "ends"))
        for_model |= {f"mention_{name}": prompt.mentions[name] for name in ("key", "phrase", "variable")}
        source = merged(prompt.source, search_controls(planned, options), for_search, for_model)
        found = search(self, source, options, subwords.texts[FIRST_WORD:].tolist())
        spell = partial(spell_pieces, subwords=subwords, vocabulary=self.preprocessor.vocabulary)
        return written_from(found, options.texts, source, prompt.strings, subwords.size, spell)

    def encode(self, source: Any, expert: Expert | None = None, training: bool = False) -> Any:
        memory = self._remember(source["ids"], source["mention_variable"], source["heads"], training)
        return memory | picked(source, ("turns", "ends", "licensed", "number", "key", "mention_key", "mention_phrase"))

    def initial_state(self, memory: Any) -> Tensors:
        return network.empty_cache(self.backbone, tf.shape(memory["key"])[0]) | {"said": 0 * memory["ends"]}

    def prepare_steps(self, memory: Any, words: tf.Tensor | None, expert: Expert | None = None) -> Any:
        assert words is not None
        subwords = self._subwords
        joins = ~(subwords.is_spaced | subwords.is_sign) & (subwords.texts != "")
        banned = {"after_value": joins, "inside_sentence": subwords.only_opens}
        bans = {place: IMPOSSIBLE * floats(tf.gather(flags, words[0])) for place, flags in banned.items()}
        return memory | self._scorer(words[0], memory["licensed"]) | bans

    def step(self, tokens: Tokens, memory: Any, state: Tensors, expert: Expert | None = None) -> tuple[Logits, Tensors]:
        is_chosen = tokens["key"][..., None] == memory["mention_key"][:, None]
        is_chosen &= tokens["phrase"][..., None] == memory["mention_phrase"][:, None]
        mention = self._subwords.size + tf.argmax(ints(is_chosen), axis=-1, output_type=tf.int32)
        vectors = self._embed(tf.where(tokens["key"] > 0, mention, tokens["word"]), memory["mention_inputs"])
        said = state["said"] + ints(tokens["key"][..., None, None] == memory["ends"][:, None])
        memory = focus(memory, said)
        states, cache = network.step(self.backbone, vectors, memory, state)
        words, mentions = self._logits(states, memory)
        # Letters joined to a value would change its name, and a capital inside a sentence would start a new name.
        words += floats(tokens["key"] > 0)[..., None] * memory["after_value"]
        words += floats(~tf.gather(self._subwords.ends_sentence, tokens["word"]))[..., None] * memory["inside_sentence"]
        mentions = tf.pad(mentions, [[0, 0], [0, 0], [1, 0]], constant_values=IMPOSSIBLE)
        pointers, length = tf.gather(mentions, memory["number"], axis=2, batch_dims=1), tf.shape(memory["key"])[1]
        logits = Logits(words=words, positions=pointers[..., :length], forms=pointers[..., length:])
        return logits, cache | {"said": said}

    @cached_property
    def _subwords(self) -> Subwords:
        return Subwords(base64.b64decode(self._saved["tokenizer"]), self.preprocessor.vocabulary)

    def _prompt(self, facts: Facts, plan: Plan) -> Prompt:
        prep = self.preprocessor
        return make_prompt(facts, plan, self._subwords, prep.featuriser.phrasebook, PlainSentences(prep.vocabulary))

    def _licensed_words(self, planned: Planned) -> tf.Tensor:
        """Return the licensed words, less the names and numbers inside values, which T5 would write for the whole."""
        facts, words = planned.facts, self.preprocessor.vocabulary.words
        given, without_values = (
            self.preprocessor.featuriser.licences(version, planned.plan["step"] > 0, planned.pronouns)
            for version in (facts, merged(facts, {"value": tf.zeros_like(facts["value"])}))
        )
        return without_values | (given & ([True] * FIRST_WORD + [word.islower() for word in words]))

    def _remember(self, prompt: tf.Tensor, variables: tf.Tensor, heads: tf.Tensor, training: bool) -> Tensors:
        """Return the encoded prompt, with each mention's vector as an input and as an output."""
        inputs, outputs = (self._mention_vectors(variables, heads, is_output) for is_output in (False, True))
        memory = network.encode(self.backbone, self._embed(prompt, inputs), prompt > 0, training)
        biases = tf.where(heads[..., 0] > NONE, MENTION_BONUS, IMPOSSIBLE)[:, None]
        return memory | {"mention_inputs": inputs, "mention_outputs": outputs, "mention_biases": biases}

    def _mention_vectors(self, variables: tf.Tensor, heads: tf.Tensor, is_output: bool) -> tf.Tensor:
        """Return each mention's vector: a weighted sum of its variable's and its first subwords'."""
        has_variable = floats(variables > NONE)[..., None]
        # The first subword counts most, as T5 would write that one first.
        weights = floats(heads > NONE) * np.array([1.0] + [0.5] * (HEAD - 1), "float32")
        weights = tf.math.l2_normalize(weights, -1) * (1 - (1 - MEANING) * has_variable)
        weights = tf.math.l2_normalize(tf.concat([has_variable, weights], axis=-1), -1)
        letters = tf.gather([0] * (NONE + 1) + self._subwords.variables, variables)
        vectors = self._vectors(tf.concat([letters[..., None], heads], axis=-1), is_output)
        return tf.reduce_sum(weights[..., None] * vectors, axis=2)

    def _vectors(self, ids: tf.Tensor, is_output: bool) -> tf.Tensor:
        """Return the subwords' embeddings, or the vectors that give their logits."""
        subwords, embedding = self._subwords, self.backbone.token_embedding
        rows = tf.maximum(tf.where(ids == BOS_EOS, subwords.end if is_output else subwords.start, ids) - FIRST_WORD, 0)
        scale = self.backbone.hidden_dim**-0.5 if is_output and self._saved["scales_outputs"] else 1.0
        if is_output and not embedding.tie_weights:
            columns = tf.gather(embedding.reverse_embeddings.value, tf.reshape(rows, [-1]), axis=1)
            return tf.reshape(tf.transpose(columns), tf.concat([tf.shape(rows), [self.backbone.hidden_dim]], 0)) * scale
        return tf.gather(embedding.embeddings.value, rows) * scale

    def _embed(self, ids: tf.Tensor, mentions: tf.Tensor) -> tf.Tensor:
        mention = ids - self._subwords.size
        words = self._vectors(tf.where(mention < 0, ids, 0), is_output=False)
        return tf.where((mention < 0)[..., None], words, take(mentions, tf.maximum(mention, 0)))

    def _scorer(self, words: tf.Tensor, licensed: tf.Tensor) -> Tensors:
        """Return the output vectors of a batch's `[words]`, and biases that leave each row only its licensed ones."""
        vectors = tf.ensure_shape(self._vectors(words, is_output=True), [None, self.backbone.hidden_dim])
        biases = tf.where(tf.gather(licensed, words, axis=1), 0.0, IMPOSSIBLE)[:, None]
        return {"word_vectors": tf.transpose(vectors), "word_biases": biases}

    def _logits(self, states: tf.Tensor, memory: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the logits of the subwords and of the mentions."""
        words = tf.matmul(tf.reshape(states, [-1, self.backbone.hidden_dim]), memory["word_vectors"])
        words = tf.reshape(words, [tf.shape(states)[0], tf.shape(states)[1], -1]) + memory["word_biases"]
        return words, tf.matmul(states, memory["mention_outputs"], transpose_b=True) + memory["mention_biases"]


def _shortlist(licensed: tf.Tensor) -> tf.Tensor:
    """Return the ids that any row may write, in order, after all those below `FIRST_WORD`."""
    return ints(tf.where(tf.reduce_any(licensed, axis=0) | (tf.range(tf.shape(licensed)[1]) < FIRST_WORD))[:, 0])
