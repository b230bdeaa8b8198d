"""Choosing the examples to train on and to validate on."""

import random
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain

from keras_dcnlg.config import Config
from keras_dcnlg.data.columns import named_in_decoding, shared_columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.requests import checked_request
from keras_dcnlg.data.shards import select
from keras_dcnlg.errors import DataWarning, InputError

MOST_HELD_OUT = 5000  # More dev inputs would slow every epoch, and be no better for early stopping.


def with_references(examples: Iterable[Example], purpose: str) -> Sequence[Example]:
    """Return the examples that have a reference. Raises `InputError` if none has."""
    examples = examples if isinstance(examples, Sequence) else list(examples)
    if kept := [index for index, example in enumerate(examples) if example.references]:
        return examples if len(kept) == len(examples) else select(examples, kept)
    place = f"{examples[0].origin}: " if examples and examples[0].origin else ""
    raise InputError(
        f"{place}no reference text to {purpose}, here or in any other input. Name a table's text column "
        'with --text, or add "references" in JSON Lines.'
    )


def has_only_patterns(examples: Sequence[Example], config: Config) -> bool:
    """Return whether a run is to come from the patterns of its wording, as no row of its table has a text."""
    wording = config.decoding.wording
    are_bare_rows = (example.columns and not example.references for example in examples)
    return bool(wording and wording.patterns and examples and all(are_bare_rows))


def training_split(
    examples: Sequence[Example], dev: Sequence[Example] | None, config: Config
) -> tuple[Sequence[Example], Sequence[Example]]:
    """Check the data for a run, and hold out dev inputs if none are given."""
    kept = with_references(examples, "train on")
    dev = dev and with_references(dev, "validate on")
    for index, example in enumerate(chain(kept, dev or ())):
        checked_request(example, config.data, index)
    if len(kept) < len(examples):
        first = next(index for index, example in enumerate(examples) if not example.references)
        warnings.warn(
            f"inputs with no reference are left out of training: {len(examples) - len(kept):,} "
            f"(first: {examples[first].place(first)}).",
            DataWarning,
            stacklevel=3,
        )
    kept, dev = hold_out(kept, config.data.dev_share, config.seed) if dev is None else (kept, dev)
    relations = list(dict.fromkeys(triple.relation for example in kept for triple in example.triples))
    named_in_decoding(config.decoding, relations, config.data.columns or shared_columns(kept))
    return kept, dev


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[Sequence[Example], Sequence[Example]]:
    """Split into training and dev examples. Equal inputs stay on one side; a lone input stays in training."""
    keys = [hash(frozenset(example.triples)) for example in examples]
    inputs = list(dict.fromkeys(keys))
    count = min(max(1, round(share * len(inputs))), len(inputs) - 1, MOST_HELD_OUT)
    held = set(random.Random(seed).sample(inputs, count))
    return (
        select(examples, (index for index, key in enumerate(keys) if key not in held)),
        select(examples, (index for index, key in enumerate(keys) if key in held)),
    )


def first_references(examples: Sequence[Example]) -> list[str]:
    """Return each example's first reference, to be checked. Raises `InputError` if one has none."""
    for index, example in enumerate(examples):
        if not example.references:
            raise InputError(
                f"{example.place(index)}: has no text to check. Name the column with --text, "
                "or give the texts with --outputs (in Python, texts=)."
            )
    return [example.references[0] for example in examples]
