"""Parts of a corpus that are small enough to work on in memory."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from keras_dcnlg.data.example import Example

Item = TypeVar("Item")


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
    """Return a small sample.

    Corpora are often sorted by kind or size, so their first items would not stand for them.
    """
    count = min(len(items), most)
    return [items[turn * len(items) // count] for turn in range(count)]
