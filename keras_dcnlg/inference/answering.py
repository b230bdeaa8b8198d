"""The loops around one attempt at a batch of requests: for groups of like size, a limit on words, and n-best lists."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from keras_dcnlg.tensors.ops import gather_rows, growing_loop, ints, is_among, is_first, take, true_first
from keras_dcnlg.tensors.types import Tensors

GROUPS_AT_ONCE = 4
ALL_FACTS = 2**20  # The `room` of a request that no limit has cut.
DRAWS_PER_TEXT = 3  # How often sampling may try for each alternative that search did not find.


class Options(NamedTuple):
    """How one call decodes."""

    beam: tf.Tensor | int
    texts: tf.Tensor | int = 1  # For each input.
    flat: tf.Tensor | bool = False
    strict: tf.Tensor | bool = False
    sample: tf.Tensor | bool = False


class Requests(NamedTuple):
    """A batch, as `[batch]` tensors."""

    lines: tf.Tensor
    seeds: tf.Tensor  # Strings that decide a sampled text.
    contexts: tf.Tensor
    room: tf.Tensor  # How many facts the text may say.


Answer = Callable[[Requests, Options], Tensors]

OF_EACH_TEXT = {
    **dict.fromkeys(("text", "spans", "missing_values", "review", "patterns", "unapproved"), tf.string),
    **dict.fromkeys(("truncated", "fallback", "approved"), tf.bool),
    "score": tf.float32,
    "missing": tf.int32,
}
OF_EACH_INPUT = {"expert": tf.string, "error": tf.string}
# For the loops: the first text's `words` before any cut, the `facts` in it, and whether the checker `rejected` it.
_OF_EACH_ATTEMPT = {"words": tf.int32, "facts": tf.int32, "rejected": tf.bool}
_SPECS = {name: tf.TensorSpec([None, None], dtype) for name, dtype in OF_EACH_TEXT.items()} | {
    name: tf.TensorSpec([None], dtype) for name, dtype in (OF_EACH_INPUT | _OF_EACH_ATTEMPT).items()
}


def in_groups(answer: Answer, size: int, requests: Requests, options: Options) -> Tensors:
    """Answer requests in groups of like size, so that no short one is padded to a long one.

    A group has `size` lines, with padding. A longer request is a group of its own.
    """
    without_breaks = tf.strings.regex_replace(requests.lines, "\n", "")
    lines = 1 + tf.strings.length(requests.lines) - tf.strings.length(without_breaks)
    order = tf.argsort(lines, direction="DESCENDING", stable=True)

    def answer_group(turn: tf.Tensor, start: tf.Tensor, arrays: dict[str, tf.TensorArray]) -> tuple[Any, ...]:
        end = start + tf.maximum(size // lines[order[start]], 1)
        outputs = answer(gather_rows(requests, order[start:end]), options)
        return turn + 1, end, {name: arrays[name].write(turn, outputs[name]) for name in arrays}

    empty = {
        name: tf.TensorArray(spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape)
        for name, spec in _SPECS.items()
    }
    *_, arrays = tf.while_loop(
        lambda _, start, __: start < tf.size(order), answer_group, (0, 0, empty), parallel_iterations=GROUPS_AT_ONCE
    )
    back = tf.math.invert_permutation(order)
    return {name: tf.gather(array.concat(), back) for name, array in arrays.items()}


def within_length(answer: Answer, max_words: int, requests: Requests, options: Options) -> Tensors:
    """Answer the requests whose texts are too long again, with room for fewer facts each time, until they fit."""

    def shorten(rows: tf.Tensor, room: tf.Tensor, outputs: Tensors) -> tuple[Any, ...]:
        attempt = answer(gather_rows(requests, rows)._replace(room=room), options)
        words, facts = attempt["words"], attempt["facts"]
        room = tf.minimum(facts - 1, 1 + facts * max_words // tf.maximum(words, 1))
        too_long = tf.where((words > max_words) & (room > 0))[:, 0]
        return *gather_rows((rows, room), too_long), with_rows(outputs, rows, attempt)

    start = tf.range(tf.size(requests.lines)), requests.room, blank_outputs(requests, options)
    return growing_loop(lambda rows, *_: tf.size(rows) > 0, shorten, *start)[-1]


def with_alternatives(answer: Answer, requests: Requests, options: Options) -> Tensors:
    """Return `options.texts` texts for each request: the best, then others that are as true, then copies of the best.

    The first turn searches, unless the options ask for samples. Later turns sample for the rows that lack texts.
    """
    wanted = options.texts

    def find_more(turn: tf.Tensor, rows: tf.Tensor, counts: tf.Tensor, outputs: Tensors) -> tuple[Any, ...]:
        samples, batch = options.sample | (turn > 0), gather_rows(requests, rows)
        # Different tokens can spell the same text, so a long list comes from a beam with room to spare.
        beam = tf.where(samples, 1, tf.where(wanted > options.beam, 2 * wanted - 1, options.beam))
        seeds = batch.seeds + tf.where(turn > 0, "/" + tf.as_string(turn), "")
        found = answer(
            batch._replace(seeds=seeds),
            options._replace(beam=beam, texts=tf.where(wanted > 1, beam, 1), sample=samples),
        )

        def extended() -> tuple[Any, ...]:
            kept, new_counts = _distinct_texts(gather_rows(outputs, rows), counts, found)
            lacking = tf.where((new_counts < wanted) & (kept["text"][:, 0] != ""))[:, 0]
            return *gather_rows((rows, new_counts), lacking), with_rows(outputs, rows, kept)

        return turn + 1, *tf.cond(wanted > 1, extended, lambda: (rows[:0], counts[:0], found))

    def goes_on(turn: tf.Tensor, rows: tf.Tensor, *_: Any) -> tf.Tensor:
        return (tf.size(rows) > 0) & (turn <= DRAWS_PER_TEXT * (wanted - 1))

    rows = tf.range(tf.size(requests.lines))
    return growing_loop(goes_on, find_more, tf.constant(0), rows, 0 * rows, blank_outputs(requests, options))[-1]


def with_rows(outputs: Tensors, rows: tf.Tensor, new: Tensors) -> Tensors:
    """Return the outputs with these rows replaced."""
    return {name: tf.tensor_scatter_nd_update(cells, rows[:, None], new[name]) for name, cells in outputs.items()}


def _distinct_texts(kept: Tensors, counts: tf.Tensor, found: Tensors) -> tuple[Tensors, tf.Tensor]:
    """Add to each row's `counts` kept texts those found that have other words, and no doubt that the best has not."""
    wanted = tf.shape(kept["text"])[1]
    is_real = tf.concat([tf.range(wanted) < counts[:, None], tf.ones_like(found["text"], tf.bool)], axis=1)
    order = true_first(is_real)
    both = {name: take(tf.concat([kept[name], found[name]], axis=1), order) for name in OF_EACH_TEXT}
    doubts = tf.strings.split(tf.reshape(both["review"], [-1]), "\n").to_tensor("")
    doubts = tf.reshape(doubts, [tf.size(counts), tf.shape(order)[1], -1])
    is_shared = tf.reshape(is_among(tf.reshape(doubts, [tf.size(counts), -1]), doubts[:, 0]), tf.shape(doubts))
    is_as_true = tf.reduce_all(is_shared | (doubts == ""), axis=2) & (both["text"] != "") & take(is_real, order)
    is_as_true |= tf.range(tf.shape(order)[1]) == 0
    words = tf.strings.regex_replace(tf.strings.lower(both["text"], encoding="utf-8"), r"[\pP\s]+", "")
    is_new = is_as_true & is_first(tf.where(is_as_true, words, " "))
    counts = tf.reduce_sum(ints(is_new), axis=1)
    chosen = true_first(is_new)[:, :wanted] * ints(tf.range(wanted) < counts[:, None])
    return found | {name: take(cells, chosen) for name, cells in both.items()}, counts


def blank_outputs(requests: Requests, options: Options) -> Tensors:
    """Return empty outputs for each request."""
    size = [tf.size(requests.lines), options.texts]
    return {name: tf.zeros(size[: spec.shape.rank], spec.dtype) for name, spec in _SPECS.items()}
