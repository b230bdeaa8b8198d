"""Corpora that do not fit in memory: a sequence of examples on disk, and parts that are small enough to work on."""

import marshal
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Self, TypeVar, overload

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.storage import BlobList

Item = TypeVar("Item")
TRIPLES_IN_MEMORY = 200_000  # A larger corpus waits on disk.


def size_of(example: Example) -> int:
    """Return an example's triples and words, counted once for each reference."""
    return sum(len(example.triples) + len(text.split()) for text in example.references or [""])


def shards(examples: Iterable[Example], size: int) -> Iterator[tuple[int, list[Example]]]:
    """Yield runs of examples that each just reach `size`, with the index of their first."""
    start, shard, filled = 0, [], 0
    for example in examples:
        shard.append(example)
        if (filled := filled + size_of(example)) >= size:
            yield start, shard
            start, shard, filled = start + len(shard), [], 0
    if shard:
        yield start, shard


def representative(examples: Sequence[Example], size: int) -> list[Example]:
    """Return one shard that stands for them all, in their order: all of them, if they fit.

    It is drawn at random, but up to half of it goes to giving every relation an example, the commonest first.
    """
    sizes, counts, first_with = [], Counter[str](), dict[str, int]()
    for index, example in enumerate(examples):
        sizes.append(size_of(example))
        relations = [triple.relation for triple in example.triples]
        counts.update(relations)
        if len(counts) > len(first_with):
            first_with.update((name, index) for name in relations if name not in first_with)
    chosen, filled = set[int](), 0
    covering = [first_with[name] for name, _ in counts.most_common()]
    for candidates, limit in ((covering, size / 2), (random.Random(0).sample(range(len(sizes)), len(sizes)), size)):
        for index in candidates:
            if filled < limit and index not in chosen:
                chosen.add(index)
                filled += sizes[index]
    return [examples[index] for index in sorted(chosen)]


def evenly_spaced(items: Sequence[Item], most: int) -> list[Item]:
    """Return at most so many items, evenly spaced, as corpora are often sorted by kind or size."""
    count = min(len(items), most)
    return [items[turn * len(items) // count] for turn in range(count)]


class Spool(Sequence[Example]):
    """A sequence of examples that are kept in a temporary file. Memory holds only an offset for each."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._blobs = BlobList()
        self._layouts: dict[int, Columns | None] = {}
        for example in examples:
            self._layouts[id(example.columns)] = example.columns
            parts = tuple(chain.from_iterable(example.triples))
            self._blobs.append(marshal.dumps(vars(example) | {"triples": parts, "columns": id(example.columns)}))
        self._rows: Sequence[int] = range(len(self._blobs))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Example]:
        return map(self._example, self._rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Example | Self:
        return self.select(range(len(self))[index]) if isinstance(index, slice) else self._example(self._rows[index])

    def select(self, indices: Iterable[int]) -> Self:
        view = object.__new__(type(self))
        vars(view).update(vars(self), _rows=[self._rows[index] for index in indices])
        return view

    def __reduce__(self) -> tuple[type[Self], tuple[list[Example]]]:
        return type(self), (list(self),)

    def _example(self, row: int) -> Example:
        fields = marshal.loads(self._blobs.read([row])[0])
        parts = fields["triples"]
        triples = tuple(map(Triple, parts[::3], parts[1::3], parts[2::3]))
        example = object.__new__(Example)  # It was checked before it was written.
        vars(example).update(fields, triples=triples, columns=self._layouts[fields["columns"]])
        return example


def held(examples: Iterable[Example]) -> Sequence[Example]:
    """Return the examples as a list if they are few, and otherwise on disk."""
    rest, first, triples = iter(examples), [], 0
    for example in rest:
        first.append(example)
        if (triples := triples + len(example.triples)) > TRIPLES_IN_MEMORY:
            return Spool(chain(first, rest))
    return first


def select(examples: Sequence[Example], indices: Iterable[int]) -> Sequence[Example]:
    """Return some of the examples. Those on disk stay there."""
    return examples.select(indices) if isinstance(examples, Spool) else [examples[index] for index in indices]


def frozen(examples: Sequence[Example]) -> Spool | tuple[Example, ...]:
    """Return the examples in a form that cannot change, and can be a key."""
    return examples if isinstance(examples, Spool) else tuple(examples)
