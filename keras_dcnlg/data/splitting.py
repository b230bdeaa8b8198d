"""Choosing the examples to train on and to validate on."""

import random
import warnings
from collections.abc import Iterable, Sequence

from keras_dcnlg.config import Config
from keras_dcnlg.data.columns import named_in_decoding, shared_columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.errors import DataWarning, InputError


def with_references(examples: Iterable[Example], purpose: str) -> list[Example]:
    """The examples that have a reference. Raises `InputError` if none has."""
    examples = list(examples)
    if kept := [example for example in examples if example.references]:
        return kept
    place = f"{examples[0].origin}: " if examples and examples[0].origin else ""
    raise InputError(
        f"{place}no reference text to {purpose}, here or in any other input. Name a table's text column "
        'with --text, or add "references" in JSON Lines.'
    )


def training_split(
    examples: Sequence[Example], dev: Sequence[Example] | None, config: Config
) -> tuple[list[Example], list[Example]]:
    """Check the data for a run, and hold out dev inputs if none are given."""
    kept = with_references(examples, "train on")
    dev = dev and with_references(dev, "validate on")
    checked_requests([*kept, *(dev or ())], config.data)
    if len(kept) < len(examples):
        first = next(index for index, example in enumerate(examples) if not example.references)
        warnings.warn(
            f"inputs with no reference are left out of training: {len(examples) - len(kept):,} "
            f"(first: {examples[first].place(first)}).",
            DataWarning,
            stacklevel=3,
        )
    kept, dev = hold_out(kept, config.data.dev_share, config.seed) if dev is None else (kept, list(dev))
    relations = list(dict.fromkeys(triple.relation for example in kept for triple in example.triples))
    named_in_decoding(config.decoding, relations, config.data.columns or shared_columns(kept))
    return kept, dev


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Split into training and dev examples. Equal inputs stay on one side; a lone input stays in training."""
    inputs = list(dict.fromkeys(frozenset(example.triples) for example in examples))
    count = min(max(1, round(share * len(inputs))), len(inputs) - 1)
    held = set(random.Random(seed).sample(inputs, count))
    return (
        [example for example in examples if frozenset(example.triples) not in held],
        [example for example in examples if frozenset(example.triples) in held],
    )
