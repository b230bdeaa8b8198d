"""Earlier inputs with their texts, as the slots of a memory.

A context is one string. Each turn in it is its triples, one a line, and then the line `| | text`.
"""

from collections.abc import Sequence
from typing import cast

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.parsing import split_lines
from keras_dcnlg.tensors.ops import compact, into_rows, ints, masked, row_ids
from keras_dcnlg.tensors.types import Context
from keras_dcnlg.values.tokens import GLUE
from keras_dcnlg.values.tokens_tf import split_tokens

SLOT_IDS = ("context_subject", "context_relation", "context_object", "context_word")
MAX_TRIPLES, MAX_WORDS = 32, 64  # How much of each turn is read.
CONTEXTS_PER_CHUNK = 4096  # A corpus is read in chunks, which bounds the memory for padding.


def read_contexts(contexts: tf.Tensor, featuriser: Featuriser, config: DataConfig) -> tuple[Context, tf.Tensor]:
    """Return `[batch, slots]` ids for the last `context_size` turns, and each row's error.

    A slot is a triple or a word. Its `context_age` is 1 in the latest turn, and 0 on padding.
    """
    batch = tf.size(contexts)
    lines = split_lines(contexts, Triple._fields, config.max_request_bytes, may_be_empty=True)
    is_text = tf.reduce_all(lines.parts[:, :2] == "", axis=1)
    turn = tf.cumsum(ints(is_text), exclusive=True)
    age = tf.gather(tf.cumsum(lines.count(is_text)), lines.rows) - turn
    mend = "End each turn with the line: | | text"
    lines = lines.failing_at(~is_text & tf.reduce_any(lines.parts == "", axis=1), f"has an empty part. {mend}")
    lines = lines.failing_at(age == 0, f"has a triple with no text after it. {mend}")
    place = tf.range(tf.size(turn)) - tf.searchsorted(turn, turn)
    kept = (age <= config.context_size) & tf.gather(lines.error == "", lines.rows) & (is_text | (place < MAX_TRIPLES))
    lines, (is_text, age) = lines.only(kept), masked((is_text, age), kept)

    # A triple is treated as a text of one word, so that it gets one slot.
    texts = tf.where(is_text, tf.strings.lower(lines.parts[:, 2], encoding="utf-8"), "triple")
    tokens = split_tokens(texts)[:, :MAX_WORDS]
    line, tokens = row_ids(tokens), tokens.flat_values
    word, glued = featuriser.words.lookup(tokens), featuriser.words.lookup(GLUE + tokens)
    is_sign = tf.strings.regex_full_match(tokens, r"[^\pL\pM\pN]")
    word = featuriser.as_in_a_source(tf.where(is_sign & (glued != UNKNOWN), glued, word))
    parts, is_word = tf.gather(lines.parts, line), ints(tf.gather(is_text, line))
    relation = featuriser.relations.lookup(parts[:, 1])
    slots = {
        "context_age": tf.gather(age, line),
        "context_subject": featuriser.values.lookup(parts[:, 0]) * (1 - is_word),
        "context_relation": tf.where(relation < featuriser.first_added_relation, relation, UNKNOWN) * (1 - is_word),
        "context_object": featuriser.values.lookup(parts[:, 2]) * (1 - is_word),
        "context_word": word * is_word,
    }
    slots = {name: into_rows(ids, tf.gather(lines.rows, line), batch, 0) for name, ids in slots.items()}
    # A run of unknown words is most often one name, so it gets one slot.
    runs_on = (slots["context_word"] == UNKNOWN) & (words_before(slots["context_word"]) == UNKNOWN)
    error = tf.where(lines.error == "", "", "in the context, " + lines.error)
    return cast(Context, compact(slots, (slots["context_age"] > 0) & ~runs_on)), error


def words_before(words: tf.Tensor) -> tf.Tensor:
    """Return the id of the word before each word, or 0."""
    return tf.pad(words[:, :-1], [[0, 0], [1, 0]]) * ints(words > 0)


def ragged_contexts(contexts: Sequence[str], featuriser: Featuriser, config: DataConfig) -> dict[str, tf.RaggedTensor]:
    """Run `read_contexts` on a whole corpus. A row with no slots keeps one blank."""
    # The limit is for requests; these were checked as examples, one by one.
    config, chunks = config.model_copy(update={"max_request_bytes": tf.int32.max}), []
    for start in range(0, len(contexts), CONTEXTS_PER_CHUNK):
        slots, _ = read_contexts(tf.constant(contexts[start : start + CONTEXTS_PER_CHUNK]), featuriser, config)
        lengths = tf.maximum(tf.math.count_nonzero(slots["context_age"], axis=1), 1)
        chunks.append({name: tf.RaggedTensor.from_tensor(ids, lengths) for name, ids in slots.items()})
    return tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), *chunks)
