"""The prompt that T5 reads for some planned facts, and the biases that lead it through them in order.

The prompt is their plain sentences, in which a value is a variable: "The leader of B is C." T5 writes
"C leads B.", so no value has to pass through its subwords.
"""

from typing import NamedTuple, TypedDict

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS
from keras_dcnlg.facts.source import LAST_WORD, RELATION, Phrasebook, lay_out
from keras_dcnlg.finishing.plain_sentences import PlainSentences
from keras_dcnlg.models.t5.subwords import VARIABLES, Subwords
from keras_dcnlg.tensors.ops import compact, flat, floats, into_rows, ints, merged, take
from keras_dcnlg.tensors.types import Facts, Pieces, Plan, Source, SourceStrings, Tensors

HEAD = 6  # So many of a mention's first subwords make its vector.
LONGEST_PIECE = 32  # The most subwords that are read of a cell that has no variable.
NONE = 1  # Stands for "none" in `variable` and `heads`, where 0 is padding.
ALWAYS = 1  # In `turns`, marks a token of no planned fact. The plan's first fact has 2, and padding has 0.
NEAR, FAR = 3.0, 8.0  # What attention pays, in nats, for the facts beside the current one, and for the others.
UNSAID, DUE = 2.0, 2.0  # The bonus for a value that is not yet said, and the further one if it is the current fact's.


class Mentions(TypedDict):
    """The ways to say an input's values, as `[batch, mentions]`: each one's own text, and its other forms."""

    key: tf.Tensor  # As in `Source`.
    phrase: tf.Tensor
    name: tf.Tensor
    text: tf.Tensor
    variable: tf.Tensor  # From `NONE + 1`. A value that is only said in learnt wordings, such as a flag, has none.


class Prompt(NamedTuple):
    """An input as T5 reads it. Ids from `Subwords.size` on stand for its mentions."""

    ids: tf.Tensor  # [batch, tokens]
    word_ids: tf.Tensor  # [batch, tokens]: the ids that are no part of a value.
    turns: tf.Tensor  # [batch, tokens]: `ALWAYS` plus the step of each token's fact in the plan.
    ends: tf.Tensor  # [batch, facts, 2]: the keys of the planned facts' values, in order; 0 for one with no mention.
    mentions: Mentions
    heads: tf.Tensor  # [batch, mentions, HEAD]: each mention's first subwords.
    number: tf.Tensor  # [batch, positions + forms]: the mention, from 1, that each pointer writes, or 0.
    source: Source
    strings: SourceStrings


def make_prompt(
    facts: Facts, plan: Plan, subwords: Subwords, phrasebook: Phrasebook, plain_sentences: PlainSentences
) -> Prompt:
    """Return the prompt for the planned facts, in their order. An unplanned cell that lends words comes after them."""
    source, strings = phrasebook.with_forms(*lay_out(facts, plan))

    # A value's first position gets a variable. Its own text and each of its forms are mentions.
    is_value = (source["role"] != RELATION) & (source["key"] == tf.range(tf.shape(source["key"])[1]) + 1)
    source = merged(source, {"copyable": source["copyable"] * ints(source["role"] != RELATION)})
    is_open = is_value & (source["copyable"] > 0)
    is_copied = is_open & (source["uncopied"] == 0)
    variable = NONE + ints(is_copied) * (1 + tf.cumsum(ints(is_copied), axis=1, exclusive=True) % len(VARIABLES))
    owner = tf.maximum(source["form_key"] - 1, 0)
    is_form = (source["form_key"] > 0) & (source["form_phrase"] != LAST_WORD)  # T5 would use that at once.
    kept = tf.concat([is_copied, is_form & take(is_open, owner)], axis=1)
    pointers = Mentions(
        key=tf.concat([source["key"], source["form_key"]], axis=1),
        phrase=tf.concat([0 * source["key"], source["form_phrase"]], axis=1),
        name=tf.concat([strings["name"], take(strings["name"], owner)], axis=1),
        text=tf.concat([strings["text"], strings["form_text"]], axis=1),
        variable=tf.concat([variable, take(variable, owner)], axis=1),
    )
    mentions = compact(pointers, kept)
    heads = subwords.of(tf.reshape(" " + mentions["text"], [-1])).to_tensor(NONE, shape=[None, HEAD])
    heads = tf.reshape(heads, [tf.shape(kept)[0], -1, HEAD]) * ints(mentions["key"] > 0)[..., None]

    # The facts in the plan's order, and the keys of their values.
    length = tf.shape(plan["step"])[1]
    order = tf.argsort(tf.where(plan["step"] > 0, plan["step"], length + 1), stable=True)
    facts, step = tf.nest.map_structure(lambda cells: take(cells, order), (facts, plan["step"]))
    is_named = (facts["name"][..., None] == mentions["name"][:, None, None]) & (step > 0)[..., None, None]
    ends = tf.reduce_max(ints(is_named) * mentions["key"][:, None, None], axis=-1)

    # Their plain sentences, with a mention's id in place of each value.
    pieces = plain_sentences.write(facts, (step > 0) | tf.reduce_any(facts["cell_text"] != "", axis=-1))
    pieces = tf.nest.map_structure(flat, pieces)
    turns = tf.repeat(ALWAYS + step, tf.shape(pieces["text"])[1] // length, axis=1)
    is_filled = pieces["text"] != ""
    pieces, turns = compact(pieces, is_filled), compact({"turn": turns}, is_filled)["turn"]
    exact, by_value = _mention_ids(pieces, mentions, subwords)
    spelt = _spelt(tf.where(exact == by_value, by_value, 0), pieces, subwords)
    last_turn = ALWAYS + 1 + tf.reduce_max(step, axis=1)
    return Prompt(
        _packed(spelt, tf.fill(tf.shape(last_turn), subwords.end)),
        _packed(spelt * ints(pieces["name"] == "")[..., None], 0 * last_turn),
        _packed(tf.sign(spelt) * turns[..., None], last_turn),
        ends[:, : tf.maximum(tf.reduce_max(step), 1)],
        mentions,
        heads,
        tf.cumsum(ints(kept), axis=1) * ints(kept),
        source,
        strings,
    )


def text_ids(pieces: Pieces, mentions: Mentions, subwords: Subwords) -> tf.Tensor:
    """Return the `[batch, tokens]` ids of references. A form that is not on offer counts as the value's own text."""
    exact, by_value = _mention_ids(pieces, mentions, subwords)
    spelt = _spelt(tf.where(exact > 0, exact, by_value), pieces, subwords)
    return _packed(spelt, tf.fill(tf.shape(exact)[:1], BOS_EOS))


def focus(memory: Tensors, said: tf.Tensor) -> Tensors:
    """Return the memory, with its attention and its mentions biased towards the first fact that is not yet said.

    From a few examples T5 does not learn to keep its place. The same biases hold in training and in search.

    Args:
        memory: Has the `Prompt`'s `ends` and `turns`, the mentions' keys as `mention_key`, and the biases to add to.
        said: `[batch, steps, facts, 2]`: how often each planned fact's subject and object have been written.
    """
    ends, turns, keys = memory["ends"], memory["turns"], memory["mention_key"]
    lacking = ends[:, None] * ints(said == 0)
    is_left, last = tf.reduce_any(lacking > 0, axis=-1), tf.reduce_max(turns, axis=1)[:, None, None]
    places = ALWAYS + 1 + tf.range(tf.shape(ends)[1])
    current = tf.reduce_min(tf.where(is_left, places, last), axis=-1, keepdims=True)  # At last, the prompt's end.
    distance = tf.minimum(tf.abs(turns[:, None] - current), 2)
    cost = tf.gather([0.0, NEAR, FAR], distance) * floats(turns > ALWAYS)[:, None]
    owed = floats(tf.reduce_any(lacking[..., None] == tf.where(keys > 0, keys, -1)[:, None, None, None], axis=3))
    is_due = tf.reduce_max(owed * floats(places == current)[..., None], axis=2)
    bonus = UNSAID * tf.reduce_max(owed, axis=2) + DUE * is_due
    return memory | {"bias": memory["bias"] - cost[:, None], "mention_biases": memory["mention_biases"] + bonus}


def _mention_ids(pieces: Pieces, mentions: Mentions, subwords: Subwords) -> tuple[tf.Tensor, tf.Tensor]:
    """Return, for each piece, the id of the mention with its text and that of its value's own text; or 0."""
    is_named = (pieces["name"][..., None] == mentions["name"][:, None]) & (pieces["name"] != "")[..., None]
    of_piece, of_mention = (tf.strings.lower(bundle["text"], encoding="utf-8") for bundle in (pieces, mentions))
    has_text = of_piece[..., None] == of_mention[:, None]

    def first(found: tf.Tensor) -> tf.Tensor:
        return ints(tf.reduce_any(found, -1)) * (subwords.size + tf.argmax(ints(found), -1, output_type=tf.int32))

    return first(is_named & has_text), first(is_named & (mentions["phrase"] == 0)[:, None])


def _spelt(ids: tf.Tensor, pieces: Pieces, subwords: Subwords) -> tf.Tensor:
    """Return `[batch, pieces, any]`: each piece's id, or where that is 0 its subwords."""
    texts = tf.where((ids > 0) | (pieces["text"] == ""), "", pieces["space"] + pieces["text"])
    spelt = subwords.of(tf.reshape(texts, [-1]))[:, :LONGEST_PIECE].to_tensor()
    return tf.concat([ids[..., None], tf.reshape(spelt, [tf.shape(ids)[0], tf.shape(ids)[1], tf.shape(spelt)[1]])], -1)


def _packed(ids: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
    """Return `[batch, tokens]`: each row's ids that are not 0, and then its `last`."""
    every = tf.concat([flat(ids), last[:, None]], axis=1)
    cells = ints(tf.where(every > 0))
    return into_rows(tf.gather_nd(every, cells), cells[:, 0], tf.shape(every)[0], 0)
