"""The generators that read an input as a set of records, one for each word of each value."""

import tensorflow as tf

from keras_dcnlg import layers
from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY, UNKNOWN
from keras_dcnlg.facts.source import MAX_STEP, OBJECT, RELATION, is_cell_word, of_triples
from keras_dcnlg.facts.values import MAX_VALUE_WORDS
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.layers.encoders.base import max_pool
from keras_dcnlg.models.encoder_decoder import POINTING, EncoderDecoder
from keras_dcnlg.tensors.ops import compact, flat, floats, ints, is_first, merged, picked, sum_at, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Source, Tensors, Tokens


def records_of(source: Source, has_plan: bool) -> Tensors:
    """Split the source's positions into records, one for each word of a value, as `[batch, records]` ids.

    A record has its position's ids, and also its `value_word`, its `place` in the value, its triple's `field`, `entity`
    and `step`, and that position's index as its `origin`. "Old Mill | river | Os" gives "Old", "Mill" and "Os".

    A relation has records only for words that the decoder could not otherwise write. Outside a plan, a subject or such
    a word has its records once and in no field, so that nothing reveals the order of the triples.
    """
    role, key = source["role"], source["key"]
    positions = {name: source[name] for name in ("role", "status", "shape", "unsupported", "word", "key", "copyable")}
    positions |= of_triples(source) | {"due": source["due"], "origin": tf.range(tf.shape(key)[1]) + 0 * key}
    positions["step"] *= int(has_plan)
    is_in_triple = (role == OBJECT) | (positions["step"] > 0)
    is_wanted = (key > 0) & (
        (role != RELATION) | (source["relation"] == UNKNOWN) | (source["word"] == UNKNOWN) | is_cell_word(source)
    )
    is_once = is_first(tf.as_string(key * ints(is_wanted & (role != OBJECT))))
    positions["field"] *= ints(is_in_triple)
    positions["entity"] = tf.where(is_in_triple, positions["entity"], key)
    positions = compact(positions, is_wanted & (is_in_triple | is_once))

    words, place = take(source["record_words"], positions["origin"]), tf.range(MAX_VALUE_WORDS)
    cells = {"value_word": words, "place": place + 1 + 0 * words}
    cells["position"] = tf.range(tf.shape(words)[1])[:, None] + 0 * words
    exists = (positions["key"] > 0)[..., None] & ((words > 0) | (place == 0))
    records = compact({name: flat(ids) for name, ids in cells.items()}, flat(exists))
    position, present = records.pop("position"), ints(records["place"] > 0)
    records |= {name: take(ids, position) * present for name, ids in positions.items()}
    return records | {"due": records["due"] * ints(records["place"] == 1)}


class RecordGenerator(EncoderDecoder):
    """An encoder of records, and an `InputFeedingDecoder`. It takes the arguments of `Seq2Seq`.

    A record is one word of a value, embedded with its field and its place in the field, and with the planner on, its
    step in the plan. Pointing at any record of a value writes the whole value. The decoder starts from the
    encoder's `summarise(states, mask)`, or else from a max-pool.
    """

    decoder_class = layers.InputFeedingDecoder

    def feature_sizes(self) -> dict[str, int]:
        sizes = super().feature_sizes()
        return {name: sizes[name] for name in ("role", "status", "shape", "unsupported")} | {
            "value_word": FIRST_ENTRY + len(self.preprocessor.vocabulary.record_words),
            "field": self.relation_count,
            "place": MAX_VALUE_WORDS + 1,
            "step": MAX_STEP + 1,
        }

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        records = records_of(source, self.preprocessor.config.plans_order)
        states = self.states_of(records, training)
        summary = getattr(self.encoder, "summarise", max_pool)(states, records["key"] > 0)
        copyable = sum_at(floats(records["copyable"])[:, None], records["origin"], tf.shape(source["key"])[1]) > 0
        memory = Memory(states=self.source_adapter(states, expert=expert), summary=summary)
        memory |= {"origin": records["origin"], "has_record": copyable[:, 0]}
        return self.decoder.remember(merged(memory, picked(merged(source, records), POINTING)))

    def decode(self, tokens: Tokens, memory: Memory, training: bool = False) -> Logits:
        return _by_position(super().decode(tokens, memory, training), memory)

    def attention_over(self, tokens: Tokens, memory: Memory) -> Tensors:
        maps, length = super().attention_over(tokens, memory), tf.shape(memory["has_record"])[1]
        return {name: sum_at(shares, memory["origin"], length) for name, shares in maps.items()}

    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]:
        logits, state = super().step(tokens, memory, state, expert)
        return _by_position(logits, memory), state


def _by_position(logits: Logits, memory: Memory) -> Logits:
    """Give each position the summed probability of its records."""
    top = tf.stop_gradient(tf.reduce_max(logits["positions"], axis=-1, keepdims=True))
    sums = sum_at(tf.exp(logits["positions"] - top), memory["origin"], tf.shape(memory["has_record"])[1])
    return logits | {"positions": tf.where(memory["has_record"][:, None], tf.math.log(sums + 1e-30) + top, IMPOSSIBLE)}


@saveable
class MaxEnc(RecordGenerator):
    """A `RecordGenerator` that encodes each record alone."""

    architecture = "maxenc"
    encoder_class = layers.MaxEncoder


@saveable
class RnnEnc(RecordGenerator):
    """A `RecordGenerator` with a BiLSTM, which depends on the records' order."""

    architecture = "rnnenc"
    encoder_class = layers.RnnEncoder


@saveable
class SelfAtt(RecordGenerator):
    """A `RecordGenerator` with self-attention among all records."""

    architecture = "selfatt"
    encoder_class = layers.SelfAttentionEncoder


@saveable
class ReSAtt(RecordGenerator):
    """A `RecordGenerator` with self-attention inside a `window`, which depends on the records' order."""

    architecture = "resatt"
    encoder_class = layers.RestrictedAttentionEncoder


@saveable
class LinkAtt(RecordGenerator):
    """A `RecordGenerator` with self-attention among the records that share an entity or a field."""

    architecture = "linkatt"
    encoder_class = layers.LinkedAttentionEncoder
