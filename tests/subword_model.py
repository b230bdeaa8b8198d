"""A generator with a subword vocabulary of its own, written as a user would: nothing outside this file knows of it."""

import re

import keras
import tensorflow as tf
import tensorflow_text

from keras_dcnlg.config import ModelConfig
from keras_dcnlg.models import Generator, TextLosses, Written

END, FIRST_VALUE, FIRST_SUBWORD = 1, 2, 18


class SubwordSettings(ModelConfig):
    subword_length: int = 3


@keras.saving.register_keras_serializable("tests")
class SubwordModel(Generator):
    """A GRU that reads the plan's relations, and writes subwords and numbered values."""

    architecture = "subwords"
    settings_class = SubwordSettings
    mixes_experts = False

    def __init__(self, preprocessor, subwords=None, **settings):
        super().__init__(preprocessor, **settings)
        self.pattern = f" ?[^ ]{{1,{self.settings.subword_length}}}"
        words = (word.strip("￭") for word in preprocessor.vocabulary.words)
        spellings = (space + cased for word in words for space in ("", " ") for cased in (word, word.title()))
        self.subwords = subwords or sorted({one for word in spellings for one in re.findall(self.pattern, word)})
        ids = tf.range(len(self.subwords)) + FIRST_SUBWORD
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(self.subwords), ids), END)
        size, units = FIRST_SUBWORD + len(self.subwords), self.settings.units
        self.relations = keras.layers.Embedding(self.relation_count, units)
        self.tokens, self.gru = keras.layers.Embedding(size, units), keras.layers.GRU(units, return_sequences=True)
        self.head = keras.layers.Dense(size)
        self.build(None)

    def build(self, input_shape=None):
        if not self.built:
            super().build(input_shape)
            for layer in (self.relations, self.tokens, self.gru, self.head):
                layer.build((None, None, self.settings.units))

    def arguments(self):
        return super().arguments() | {"subwords": list(self.subwords)}

    @property
    def expert_weights(self):
        return {"kernel": self.head.kernel, "bias": self.head.bias}

    def pair_ids(self, facts, plan, pieces):
        slots = in_order(facts["name"], plan)
        value = tf.argmax(pieces["name"][..., None] == slots[:, None], axis=-1, output_type=tf.int32)
        text = tf.where(pieces["name"] == "", pieces["space"] + pieces["text"], "#")
        ids = tf.ragged.map_flat_values(self.table.lookup, tensorflow_text.regex_split(text, self.pattern, ".*"))
        ids = tf.where(
            ids * 0 + tf.cast(pieces["name"] != "", tf.int32)[..., None] > 0,
            ids * 0 + value[..., None] + FIRST_VALUE,
            ids,
        )
        target = tf.concat([ids.merge_dims(1, 2), tf.fill([len(slots), 1], END)], axis=1)
        return {"relations": planned_relations(facts, plan), "subwords": target.to_tensor()}

    def text_logits(self, inputs, training=False):
        previous = tf.pad(inputs["own"]["subwords"][:, :-1], [[0, 0], [1, 0]])
        return {"subwords": self.logits(inputs["own"]["relations"], previous)}

    def text_losses(self, inputs, outputs):
        target = inputs["own"]["subwords"]
        nll = tf.nn.sparse_softmax_cross_entropy_with_logits(target, outputs["subwords"]) * tf.cast(
            target > 0, "float32"
        )
        return TextLosses(nll, nll, target > 0)

    def logits(self, relations, previous):
        summary = tf.reduce_sum(self.relations(relations) * tf.cast(relations > 0, "float32")[..., None], axis=1)
        return self.head(self.gru(self.tokens(previous) + summary[:, None]))

    def write(self, planned, options, expert=None):
        relations = planned_relations(planned.facts, planned.plan)

        def is_open(ids):
            return tf.reduce_all(ids != END, axis=1)

        def extend(ids):
            best = tf.argmax(self.logits(relations, ids)[:, -1], axis=-1, output_type=tf.int32)
            return [tf.concat([ids, tf.where(is_open(ids), best, END)[:, None]], axis=1)]

        (ids,) = tf.while_loop(
            lambda ids: tf.reduce_any(is_open(ids)) & (tf.shape(ids)[1] <= options.max_tokens),
            extend,
            [tf.zeros_like(relations[:, :1])],
            [tf.TensorShape([None, None])],
        )
        subword, is_value = (
            tf.gather([""] * FIRST_SUBWORD + list(self.subwords), ids),
            (ids > END) & (ids < FIRST_SUBWORD),
        )

        def of_value(name):
            cells = tf.pad(
                in_order(planned.facts[name], planned.plan), [[0, 0], [0, FIRST_SUBWORD]], constant_values=""
            )
            return tf.gather(cells, tf.where(is_value, ids - FIRST_VALUE, tf.shape(cells)[1] - 1), batch_dims=1)

        pieces = {
            "space": tf.where(is_value | (tf.strings.substr(subword, 0, 1) == " "), " ", ""),
            "text": tf.strings.regex_replace(subword, "^ ", "") + of_value("value_text"),
            "name": of_value("name"),
            "value": of_value("value"),
        }
        written = Written(pieces, tf.zeros_like(ids[:, 0], "float32"), is_open(ids))
        return tf.nest.map_structure(lambda cells: tf.repeat(cells[:, None], options.texts, axis=1), written)


def in_order(cells, plan):
    """`[batch, facts, ...]` as `[batch, any]`, with the planned facts first."""
    order = tf.argsort(tf.where(plan["step"] > 0, plan["step"], 1000), stable=True)
    return tf.reshape(tf.gather(cells, order, batch_dims=1), [tf.shape(cells)[0], -1])


def planned_relations(facts, plan):
    return in_order(facts["relation"] * tf.sign(plan["step"]), plan)
