"""Examples as the graph parses them, and their references aligned with that."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import tensorflow as tf

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.parallel import align_all
from keras_dcnlg.alignment.plans import Aligner
from keras_dcnlg.alignment.tokens import cut_to_words
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.data.shards import shards
from keras_dcnlg.errors import DataWarning
from keras_dcnlg.preparation.batches import chunks
from keras_dcnlg.preparation.targets import TRIPLES_PER_CHUNK
from keras_dcnlg.rules.cells import Table
from keras_dcnlg.text.parsing import pad_triples
from keras_dcnlg.text.relations import Respeller


def parse(
    examples: Iterable[Example], config: DataConfig, table: Table | None, respell: Respeller | None
) -> Iterator[tf.Tensor]:
    """Yield chunks of `[examples, triples, 3]` strings."""
    for start, shard in shards(examples, config.shard_size):
        checked_requests(shard, config, start)
        # A row whose cells all mean "unknown" keeps them, as no input may be empty.
        inputs = [(table and table.facts(example.triples)) or example.triples for example in shard]
        for span in chunks(list(map(len, inputs)), TRIPLES_PER_CHUNK):
            yield pad_triples(inputs[span], config, table is not None, respell)


def parsed_triples(
    examples: Iterable[Example], config: DataConfig, table: Table | None, respell: Respeller | None
) -> list[list[Triple]]:
    """Return each example's distinct triples, in the order in which the graph holds them."""
    return [
        [Triple(subject.decode(), relation.decode(), value.decode()) for subject, relation, value in row if subject]
        for chunk in parse(examples, config, table, respell)
        for row in chunk.numpy().tolist()
    ]


def aligned(
    examples: Sequence[Example], config: DataConfig, aligner: Aligner, respell: Respeller | None
) -> Iterator[list[Alignment]]:
    """Return each example's alignments."""
    texts = ([cut_to_words(text, config.max_words) for text in example.references] for example in examples)
    inputs = parsed_triples(examples, config, aligner.table, respell)
    return align_all(list(zip(inputs, texts, strict=True)), aligner)


def warn_of_cuts(examples: Iterable[Example], max_words: int, known: set[int]) -> None:
    """Count the references that are too long, in examples whose hashes are not yet `known`."""
    count, first = 0, ""
    for index, example in enumerate(examples):
        cuts = sum(len(text.split()) > max_words for text in example.references)
        if cuts and hash(example) not in known:
            known.add(hash(example))
            count, first = count + cuts, first or example.place(index)
    if count:
        warnings.warn(
            f"{count:,} reference{'s' * (count > 1)} longer than {max_words} words {'were' if count > 1 else 'was'} "
            f"cut at a sentence end (first: {first}). Raise data.max_words to keep more.",
            DataWarning,
            stacklevel=4,
        )
