"""One call of `generate` or `stream`: from examples to requests, through the inference function, to results."""

import dataclasses
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import tensorflow as tf

from keras_dcnlg.checking.reasons import TOTAL, Doubt
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.options import Limits, Trace
from keras_dcnlg.data.reading import read_options, stream
from keras_dcnlg.data.requests import checked_requests, previous_turns, to_context
from keras_dcnlg.display import Listing, Progress
from keras_dcnlg.ensemble.results import Generation, read_results
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.preprocessing.pairs import chunks
from keras_dcnlg.tensors.tracing import few_passes
from keras_dcnlg.values.keys import column_key

STREAMED_AT_ONCE = 512  # The examples that `stream` holds in memory.
TRIPLES_PER_BATCH = 2048  # In one call of the inference function.
NO_TEXT_FOR_TOTALS = Generation(None, "", "", 0.0, (), False, review=(Doubt(TOTAL, "", ""),))


class Call:
    """Answers examples under one call's options, which are those of `Ensemble.generate`.

    Under `data.context = "previous"`, each input's context is the inputs and texts before it in the call.
    """

    def __init__(
        self,
        inference: Inference,
        beam: int | None = None,
        flat: bool = False,
        strict: bool = False,
        n_best: int = 1,
        sample: bool = False,
        seed: int = 0,
    ) -> None:
        config = inference.config
        beam = (config if beam is None else config.updated({"decoding": {"beam": beam}}, "generate")).decoding.beam
        if not isinstance(n_best, int) or n_best < 1:
            raise InputError(f"generate: n_best should be a whole number of at least 1. Received: {n_best!r}.")
        self._options = Options(beam, n_best, flat, strict, sample)
        self._inference, self._data, self._seed = inference, config.data, seed
        self._patterns = [entry.written for entry in inference.entries]
        self._reads_previous = inference.reads_context and config.data.context == "previous"
        self._turns: deque[tuple[Example, str]] = deque(maxlen=config.data.context_size)
        self._warned_columns: set[str] = set()

    def stream(self, examples: Iterable[Example]) -> Iterator[Generation]:
        """Yield the results of `answer`, for a few hundred examples at a time."""
        rest, size = iter(examples), 1 if self._reads_previous else STREAMED_AT_ONCE
        return chain.from_iterable(map(self.answer, iter(lambda: list(islice(rest, size)), [])))

    def answer(
        self, examples: Sequence[Example], contexts: Sequence[str] | None = None, verbose: bool = False
    ) -> list[Generation]:
        """Return each example's result, in order."""
        requests = checked_requests(examples, self._data)
        self._warn_of_new_columns(examples)
        results = {row: NO_TEXT_FOR_TOTALS for row, example in enumerate(examples) if example.is_total}
        sizes = {row: len(example.triples) for row, example in enumerate(examples) if row not in results}
        one_by_one = contexts is None and self._reads_previous
        # Inputs of one size finish at about the same step, so they are batched together.
        order = list(sizes) if one_by_one else sorted(sizes, key=sizes.__getitem__)
        with Progress("Generating", sum(sizes.values()), verbose) as progress:
            for span in chunks([sizes[row] for row in order], 0 if one_by_one else TRIPLES_PER_BATCH):
                rows = order[span]
                batch = [examples[row] for row in rows]
                earlier = [contexts[row] if contexts else "" for row in rows]
                if one_by_one:
                    earlier = [previous_turns(list(self._turns), batch[0], self._data.context_size)]
                results.update(zip(rows, self._best(batch, [requests[row] for row in rows], earlier), strict=True))
                if one_by_one:
                    self._turns.append((batch[0], results[rows[0]].text))
                progress.advance(sum(sizes[row] for row in rows))
        return Listing(results[row] for row in range(len(examples)))

    def _warn_of_new_columns(self, examples: Sequence[Example]) -> None:
        if (cells := self._inference.policy.cells) is None:
            return
        relations = dict.fromkeys(triple.relation for row in examples if not row.is_total for triple in row.triples)
        if new := [name for name in relations if column_key(name) not in cells.sayable | self._warned_columns]:
            self._warned_columns.update(map(column_key, new))
            warnings.warn(
                f"no text says {', '.join(map(repr, new))}: training had no such column. --require adds a plain "
                "sentence for one, and `update` teaches its wording.",
                DataWarning,
                stacklevel=4,
            )

    def _best(self, examples: Sequence[Example], requests: list[str], contexts: list[str]) -> list[Generation]:
        """Return each example's best text with its alternatives."""
        columns = requests, [str(self._seed)] * len(requests), contexts
        with few_passes():
            outputs = self._inference.answer(*map(tf.constant, columns), self._options)
        arrays = {name: tensor.numpy() for name, tensor in outputs.items()}
        return [  # The graph fills a short list with copies of the best.
            dataclasses.replace(best, alternatives=tuple(other for other in others if other.text != best.text))
            for best, *others in read_results(examples, arrays, self._patterns)
        ]


def examples_of(inputs: Any, config: DataConfig, name: str = "input") -> list[Example]:
    """Return `Example`s for examples, lists of triples, or rows. An error names its place, as in "input 2"."""
    is_frame = hasattr(inputs, "columns")
    inputs = inputs if is_frame else list(inputs)
    if len(inputs) and (is_frame or isinstance(inputs[0], Mapping)):
        return read_rows(inputs, config)[0]
    return [
        given if isinstance(given, Example) else Example.of(given, origin=f"{name} {number}")
        for number, given in enumerate(inputs, 1)
    ]


def read_rows(table: Any, config: DataConfig, skip_bad: bool = False) -> tuple[list[Example], Trace]:
    """Read a file, a DataFrame or dicts as the training table was read. Totals rows keep their places."""
    options = read_options(columns=config.columns, keeps_totals=True)
    return list(stream(table, options, None, skip_bad, Limits(triples=config.max_triples))), options.trace


def contexts_of(given: Sequence[Iterable[tuple[Any, str]]], count: int, config: DataConfig) -> list[str]:
    """Return the context strings for `count` inputs, from each one's (input, text) pairs."""
    if len(given) != count:
        raise InputError(
            f"generate: context has {len(given)} entries for {count} inputs. Give each input a list, even an empty one."
        )
    contexts = []
    for number, entry in enumerate(given, 1):
        turns = list(entry) if isinstance(entry, Iterable) else [entry]
        if not all(isinstance(turn, tuple | list) and len(turn) == 2 and isinstance(turn[1], str) for turn in turns):
            raise InputError(f"context {number}: should be a list of (input, text) pairs. Received: {entry!r:.200}.")
        examples = examples_of([turn[0] for turn in turns], config, f"context {number}, turn")
        contexts.append(to_context((past.triples, text) for past, (_, text) in zip(examples, turns, strict=True)))
    return contexts
