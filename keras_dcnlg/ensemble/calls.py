"""One call of `generate` or `stream`: from examples to requests, through the inference function, to results."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import regex
import tensorflow as tf

from keras_dcnlg.checking.reasons import TOTAL, Doubt
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.options import Limits
from keras_dcnlg.data.reading import read_options, stream
from keras_dcnlg.data.requests import checked_requests, previous_turns, to_context
from keras_dcnlg.display import Listing, Progress
from keras_dcnlg.ensemble.results import Generation, best_of, read_results
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.preprocessing.pairs import chunks
from keras_dcnlg.values.keys import column_key

TRIPLES_PER_BATCH = 2048
DRAWS_PER_TEXT = 3
NO_TEXT_FOR_TOTALS = Generation(None, "", "", 0.0, (), False, review=(Doubt(TOTAL, "", ""),))


class Call:
    """Its arguments are those of `Ensemble.generate`. It remembers the turns that a `previous` context needs."""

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
        # Different tokens can spell the same text, so a list is drawn from a beam with room to spare.
        width = 2 * n_best - 1 if n_best > beam else beam
        self._options = (
            Options(1, 1, flat, strict, True) if sample else Options(width, width if n_best > 1 else 1, flat, strict)
        )
        self._inference, self._data, self._n_best = inference, config.data, n_best
        self._seed, self._drawing = seed, Options(1, 1, flat, strict, True)
        self._turns: deque[tuple[Example, str]] = deque(maxlen=config.data.context_size)
        self._patterns = [entry.written for entry in inference.entries]
        self._new_columns: set[str] = set()
        self.reads_own_texts = inference.reads_context and config.data.context == "previous"

    def answer(
        self, examples: Sequence[Example], contexts: Sequence[str] | None = None, verbose: bool = False
    ) -> list[Generation]:
        requests = checked_requests(examples, self._data)
        self._warn_of_new_columns(examples)
        results = {row: NO_TEXT_FOR_TOTALS for row, example in enumerate(examples) if example.is_total}
        sizes = {row: len(example.triples) for row, example in enumerate(examples) if row not in results}
        follows_on = contexts is None and self.reads_own_texts
        # Inputs of one size finish at about the same step, so they are batched together.
        order = list(sizes) if follows_on else sorted(sizes, key=sizes.__getitem__)
        with Progress("Generating", sum(sizes.values()), verbose) as progress:
            for span in chunks([sizes[row] for row in order], 0 if follows_on else TRIPLES_PER_BATCH):
                rows = order[span]
                batch = [examples[row] for row in rows]
                earlier = [contexts[row] if contexts else "" for row in rows]
                if follows_on:
                    earlier = [previous_turns(list(self._turns), batch[0], self._data.context_size)]
                results.update(zip(rows, self._best(batch, [requests[row] for row in rows], earlier), strict=True))
                if follows_on:
                    self._turns.append((batch[0], results[rows[0]].text))
                progress.advance(sum(sizes[row] for row in rows))
        return Listing(results[row] for row in range(len(examples)))

    def _warn_of_new_columns(self, examples: Sequence[Example]) -> None:
        if (cells := self._inference.policy.cells) is None:
            return
        relations = dict.fromkeys(triple.relation for one in examples if not one.is_total for triple in one.triples)
        if new := [name for name in relations if column_key(name) not in cells.sayable | self._new_columns]:
            self._new_columns.update(map(column_key, new))
            warnings.warn(
                f"no text says {', '.join(map(repr, new))}: training had no such column. --require adds a plain "
                "sentence for one, and `update` teaches its wording.",
                DataWarning,
                stacklevel=4,
            )

    def _best(self, examples: Sequence[Example], requests: list[str], contexts: list[str]) -> list[Generation]:
        """Return each example's best text, with others that are as true. Those that search lacks are drawn."""

        def answers(rows: Sequence[int], seed: int, options: Options) -> Iterator[list[Generation]]:
            columns = [requests[row] for row in rows], [str(seed)] * len(rows), [contexts[row] for row in rows]
            outputs = self._inference.answer(*map(tf.constant, columns), options)
            arrays = {name: one.numpy() for name, one in outputs.items()}
            return read_results([examples[row] for row in rows], arrays, self._patterns)

        found = [_variants(own) for own in answers(range(len(examples)), self._seed, self._options)]
        for turn in range(1, 1 + DRAWS_PER_TEXT * (self._n_best - 1)):
            if rows := [row for row, own in enumerate(found) if len(own) < self._n_best and own[0].text]:
                for row, more in zip(rows, answers(rows, self._seed + turn, self._drawing), strict=True):
                    found[row] = _variants(found[row] + more)
        return [best_of(own[: self._n_best]) for own in found]


def _variants(results: Sequence[Generation]) -> list[Generation]:
    """Return the first text, and each later one that has other words and no doubt that the first has not."""
    kept: dict[str, Generation] = {}
    for result in results:
        if not kept or (result.text and set(result.review) <= set(results[0].review)):
            kept.setdefault(regex.sub(r"[\pP\s]+", "", result.text.lower()), result)
    return list(kept.values())


def examples_of(inputs: Any, config: DataConfig, name: str = "input") -> list[Example]:
    """Return `Example`s for examples, lists of triples, or rows. An error calls each one a `name`."""
    is_frame = hasattr(inputs, "columns")
    inputs = inputs if is_frame else list(inputs)
    if len(inputs) and (is_frame or isinstance(inputs[0], Mapping)):
        options = read_options(columns=config.columns, keeps_totals=True)
        return list(stream(inputs, options, limits=Limits(triples=config.max_triples)))
    return [
        given if isinstance(given, Example) else Example.of(given, origin=f"{name} {number}")
        for number, given in enumerate(inputs, 1)
    ]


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
        contexts.append(to_context((one.triples, turn[1]) for one, turn in zip(examples, turns, strict=True)))
    return contexts
