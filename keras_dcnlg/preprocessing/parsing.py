"""Examples as the graph parses them: their alignments, and which of their values a model may know."""

import dataclasses
import warnings
from collections.abc import Iterable, Iterator, Sequence

import tensorflow as tf

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner, align_all
from keras_dcnlg.analysis.alignment.tokens import cut_to_words
from keras_dcnlg.analysis.vocabulary import Vocabulary, frequent
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example, Triple, values_of
from keras_dcnlg.data.columns import without_ignored_labels
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.data.shards import shards
from keras_dcnlg.errors import DataWarning
from keras_dcnlg.facts.parsing import Respeller, pad_triples
from keras_dcnlg.facts.values import last_two_words, words_of_values
from keras_dcnlg.preprocessing.pairs import chunks
from keras_dcnlg.preprocessing.targets import TRIPLES_PER_CHUNK
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.tokens_tf import fold

HIDDEN = "(hidden)"  # Stands for such a value. It has no id and no vector, so a model reads it as any unknown one.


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


def with_values(vocabulary: Vocabulary, inputs: Sequence[Sequence[Triple]], config: DataConfig) -> Vocabulary:
    """Return the vocabulary with the inputs' frequent values and their words, less those of its `hidden` relations."""
    hidden, table = vocabulary.hidden, vocabulary.table
    values = [value for triples in inputs for value in values_of(masked(triples, hidden)) if value != HIDDEN]
    distinct = list(dict.fromkeys(values))
    folded = fold(tf.constant(distinct))
    words = dict(zip(distinct, words_of_values(folded).numpy(), strict=True))
    entries = {
        "values": values,
        "value_words": [word.decode() for word in last_two_words(folded).numpy().ravel() if word],
        "record_words": [word.decode() for value in values for word in words[value] if word],
    }
    lists = {name: frequent(found, config.min_count, config.max_vocabulary) for name, found in entries.items()}
    if table:
        # A category's spellings are its values. Those of a flag are fixed words.
        columns = {
            name: column.model_copy(update={"spellings": {}}) if name in hidden and column.kind != "flag" else column
            for name, column in table.columns.items()
        }
        table = table.model_copy(update={"columns": columns})
    return vocabulary.model_copy(update={**lists, "table": table})


def masked(triples: Sequence[Triple], hidden: set[str]) -> list[Triple]:
    """Return the triples with `HIDDEN` for each object of the hidden relations."""
    return [triple._replace(object=HIDDEN) if triple.relation in hidden else triple for triple in triples]


def for_logs(example: Example, vocabulary: Vocabulary) -> Example:
    """Return an example without the values that no text says. Its category may be one, and so may its subject."""
    hidden, table = vocabulary.hidden, vocabulary.table
    # A column that only dev has is not said either.
    hidden |= {triple.relation for triple in example.triples if table} - vocabulary.said.keys()
    triples = masked(example.triples, hidden)
    if table and table.subject_relation in hidden:
        triples = [triple._replace(subject=HIDDEN) for triple in triples]
    secrets = set(values_of(example.triples)) - set(values_of(triples))
    category = None if example.category in secrets else example.category
    return without_ignored_labels(dataclasses.replace(example, triples=tuple(triples), category=category))
