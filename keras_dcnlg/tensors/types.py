"""The bundles of tensors that pass between the stages. Each is a plain dict at run time.

Rows are padded with 0 or "". Where a bundle is filled in over several stages, its fields say which adds them.
"""

from typing import NamedTuple, TypedDict

import tensorflow as tf

Tensors = dict[str, tf.Tensor]  # A bundle whose keys are a model's own, such as a decoder's state.
# For a batch that mixes experts: each row's own value of some weights, by `weight_key`. Shapes are `[batch, ...]`.
Expert = Tensors

IMPOSSIBLE = -1e9  # A logit for what cannot be chosen. Unlike infinity, it keeps gradients finite.


class Plan(TypedDict):
    """Which facts to say, in which order. Both are int32 `[batch, facts]`."""

    step: tf.Tensor  # From 1; 0 for a fact that is left out.
    opens: tf.Tensor  # 1 where the fact starts a sentence.


class Facts(TypedDict, total=False):
    """An input's triples, as `[batch, facts]` tensors. A last axis of 2 runs over the subject and the object."""

    # Strings, from the featuriser.
    value: tf.Tensor  # [..., 2]: as the input gave it.
    value_text: tf.Tensor  # [..., 2]: as a text writes it.
    by_rule: tf.Tensor  # [..., 2]: a table's cell with its date or title rewritten; otherwise "".
    plain_text: tf.Tensor  # A formatted object as a plain sentence has it, with its sign; otherwise "".
    other_formats: tf.Tensor  # [..., formats]: the object in its column's rarer formats, or "".
    name: tf.Tensor  # [..., 2]: the slot. One mention says all the values that share it.
    fact: tf.Tensor  # [..., 2]: the key of the value's paraphrases.
    relation_name: tf.Tensor
    column: tf.Tensor  # The relation as the user knows it. It differs where grouped columns have roles.
    relation_phrase: tf.Tensor  # The relation as a sentence says it.
    relation_text: tf.Tensor  # [..., words]: the first of its words, with no signs.
    cell_text: tf.Tensor  # [..., words]: the words that a text may take from inside a long cell.

    # Ids, from the featuriser.
    cell_word: tf.Tensor  # [..., words]
    category: tf.Tensor  # The `identity` of a flag or a category; otherwise 0.
    follows: tf.Tensor  # 1 for a list's item that comes after the fact before it.
    uncopied: tf.Tensor  # [..., 2]: 1 for a value that is only ever said in learnt wordings.
    relation: tf.Tensor
    relation_word: tf.Tensor  # [..., words]
    identity: tf.Tensor  # [..., 2]: the id of a value that training often had.
    shape: tf.Tensor  # [..., 2]: a date, a year, a number, a name, and so on.
    last_word: tf.Tensor  # [..., 2]
    word_before: tf.Tensor  # [..., 2]: the last word but one.
    record_words: tf.Tensor  # [..., 2, words]
    entity: tf.Tensor  # [..., 2]: equal within a row wherever the values are.
    same_relation: tf.Tensor  # Equal within a row wherever the relations are.
    digest: tf.Tensor  # A hash of the whole input.
    withheld: tf.Tensor  # Why a model must not be given it, or 0. See `facts.cells`.

    # Marks of 0 or 1, from the policy.
    required: tf.Tensor  # The plan must have it.
    allowed: tf.Tensor  # The plan may have it.
    shown: tf.Tensor  # The model sees it.
    owed: tf.Tensor  # It gets a fallback sentence if the text lacks it.
    verbatim: tf.Tensor  # [..., 2]: 0, `AS_A_CELL` or `EXACTLY`.
    demanded: tf.Tensor  # 1 if `only` names it, and 2 if `require` does.
    plain: tf.Tensor  # It is kept from the model, and gets a sentence of its own.
    is_new: tf.Tensor  # Its relation, of triples, is one that neither training nor the user has worded.
    has_room: tf.Tensor  # The limit of `max_words` leaves room for it.
    no_room: tf.Tensor  # It was required, but a text of `max_words` cannot have it.

    # Where the user has set wordings.
    worded: tf.Tensor  # The string that is to say the object, or "".
    sentence: tf.Tensor  # The number of its own plain sentence, or 0.

    # Where search returns a whole beam for the sake of some inputs, which have a corrected fact.
    only_best: tf.Tensor  # 1 for the facts of any other input, if one text is wanted.

    # In a training batch, the reference's `Plan`, and more.
    step: tf.Tensor
    opens: tf.Tensor
    general: tf.Tensor  # 1 where the reference says the relation in a frame that would suit a new one.


class Context(TypedDict, total=False):
    """Earlier inputs and their texts, as `[batch, slots]` ids. A slot is a triple or a word."""

    context_age: tf.Tensor  # 1 in the latest turn.
    context_subject: tf.Tensor
    context_relation: tf.Tensor
    context_object: tf.Tensor
    context_word: tf.Tensor


class Source(Context, total=False):
    """What a pointer model reads, as `[batch, positions]` ids. A position is a value, or a word to copy."""

    role: tf.Tensor  # `SUBJECT` or `OBJECT`; or `RELATION` for a word of the relation or of a long cell.
    status: tf.Tensor  # Whether its fact is `UNPLANNED`, `CONTINUES` a sentence or `OPENS` one.
    triple: tf.Tensor  # The index of its fact.
    key: tf.Tensor  # 1 + the first position that writes the same.
    word: tf.Tensor  # The word id that pointing here feeds back to the decoder.
    due: tf.Tensor  # 1 for a value that the plan wants written.
    wished: tf.Tensor  # 1 for a word of a new relation, which the text should use.
    copyable: tf.Tensor  # 1 where the decoder may point.
    repeated: tf.Tensor  # For a value: 1 at its first position, and 2 after that.
    slot: tf.Tensor  # For a value: its number among the distinct ones. For a cell's word: from the end.
    unsupported: tf.Tensor  # How much the text says beyond the input; at inference, always `SUPPORTED`.

    # As in `Facts`.
    relation: tf.Tensor
    identity: tf.Tensor
    shape: tf.Tensor
    last_word: tf.Tensor
    word_before: tf.Tensor
    record_words: tf.Tensor  # [batch, positions, words]
    verbatim: tf.Tensor
    uncopied: tf.Tensor
    digest: tf.Tensor

    # `[batch, forms]`, from the phrasebook. A form is another way to write a position's value.
    form_key: tf.Tensor  # That position's `key`.
    form_phrase: tf.Tensor  # The phrase id.

    # Only in search.
    shortlist: tf.Tensor  # [batch, any]: the word ids to score.
    licensed: tf.Tensor  # bool [batch, vocabulary]: the words that may be written.
    uniforms: tf.Tensor  # float [batch, steps]: the numbers to sample by.
    only_best: tf.Tensor  # bool [batch]: the row is searched as for one text, however many are returned.


class SourceStrings(TypedDict, total=False):
    """The strings behind a `Source`, as `[batch, positions]`. The fields that `Facts` has mean the same."""

    text: tf.Tensor  # What pointing at the position writes.
    name: tf.Tensor
    value: tf.Tensor
    fact: tf.Tensor
    by_rule: tf.Tensor
    other_formats: tf.Tensor  # [batch, positions, formats]
    form_text: tf.Tensor  # [batch, forms]


class Tokens(TypedDict, total=False):
    """What a pointer model writes, as `[batch, steps]` ids; in a search step, `[batch, hypotheses]`."""

    word: tf.Tensor
    key: tf.Tensor  # The position that is pointed at, or 0.
    phrase: tf.Tensor  # The phrase id of the form that is written, or 0 for the position's own text.
    form: tf.Tensor  # After search: that form's index, from 1.
    licensors: tf.Tensor  # In training: a bit for each fact whose relation licenses the word.


class Memory(TypedDict, total=False):
    """An encoded `Source`. A decoder may add keys of its own, for whatever stays the same at every step."""

    states: tf.Tensor  # [batch, positions, units]
    summary: tf.Tensor  # [batch, units]: the vector that some decoders start from.
    keys: tf.Tensor  # [batch, positions, any]: the states as attention projects them.
    form_vectors: tf.Tensor  # [batch, forms, units]
    form_after: tf.Tensor  # [batch, 1, forms]: how often the value must have been written before the form may be.
    form_owners: tf.Tensor  # [batch, positions, forms]: 1 where the form writes the position's value.
    word_vectors: tf.Tensor  # [batch, units, shortlist]
    word_biases: tf.Tensor  # [batch, 1, shortlist]

    # As in `Source`.
    key: tf.Tensor
    due: tf.Tensor
    copyable: tf.Tensor
    form_key: tf.Tensor
    form_phrase: tf.Tensor
    context_age: tf.Tensor
    context_word: tf.Tensor

    # A memory network's.
    slots: tf.Tensor  # [batch, slots, (hops + 1) * units]
    mask: tf.Tensor  # [batch, slots]

    # A record encoder's, whose `states` run over records.
    origin: tf.Tensor  # [batch, records]: each record's position.
    has_record: tf.Tensor  # [batch, positions]


class Logits(TypedDict):
    """The three parts of one softmax, in float32. Axis 1 runs over steps, or in search over hypotheses."""

    words: tf.Tensor  # [batch, steps, vocabulary or shortlist]
    positions: tf.Tensor  # [batch, steps, positions]
    forms: tf.Tensor  # [batch, steps, forms]


class Pieces(TypedDict):
    """A text as `[..., pieces]` strings. A value is always one whole piece. A piece with no text is padding."""

    space: tf.Tensor  # What stands before it.
    text: tf.Tensor
    name: tf.Tensor  # For a value, its slot, as in `Facts`; otherwise "".
    value: tf.Tensor  # For a value, as the input gave it; otherwise "".


class Batch(TypedDict, total=False):
    """Training pairs, as ids."""

    triples: Facts  # What the planner reads, with the reference's plan.
    source: Source
    forms: Source  # Its `form_key` and `form_phrase`.
    context: Context  # Only with `data.context="previous"`.
    target: Tokens
    own: Tensors  # What the model's `pair_ids` gave.
    preprocessor: Tensors  # Its one key is the fingerprint of the preprocessor that made the batch.


class Planned(NamedTuple):
    """What `Generator.write` takes: a row for each text to write."""

    facts: Facts
    plan: Plan
    context: Context  # Empty unless some model reads a context.
    expert: tf.Tensor  # [batch]: the path of the node that writes.
    pronouns: tf.Tensor  # [batch]: the gendered pronouns that the input allows, parted by spaces.
    seed: tf.Tensor  # [batch] strings that decide a sampled text.


class Written(NamedTuple):
    """What `Generator.write` returns: each row's texts, best first."""

    pieces: Pieces  # [batch, texts, pieces]
    score: tf.Tensor  # [batch, texts]: the mean log-probability of a token.
    truncated: tf.Tensor  # bool [batch, texts]: whether it hit the length limit.
