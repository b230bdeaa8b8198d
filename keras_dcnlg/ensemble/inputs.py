"""What `generate` accepts as inputs and as contexts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.limits import Limits
from keras_dcnlg.data.reading import read_options, stream
from keras_dcnlg.data.requests import to_context
from keras_dcnlg.errors import InputError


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
