"""Which values a model may know. Those of a column that no text says stay out of vocabularies, routers and logs."""

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary, frequent
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example, Triple, values_of
from keras_dcnlg.data.columns import without_ignored_labels
from keras_dcnlg.facts.values import last_two_words, words_of_values
from keras_dcnlg.values.tokens_tf import fold

HIDDEN = "(hidden)"  # Stands for such a value. It has no id and no vector, so a model reads it as any unknown one.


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
        # A category's spellings would show its values. A flag's are only words for yes and no.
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
    # No training text says a column that only dev has.
    hidden |= {triple.relation for triple in example.triples if table} - vocabulary.said.keys()
    triples = masked(example.triples, hidden)
    if table and table.subject_relation in hidden:
        triples = [triple._replace(subject=HIDDEN) for triple in triples]
    secrets = set(values_of(example.triples)) - set(values_of(triples))
    category = None if example.category in secrets else example.category
    return without_ignored_labels(dataclasses.replace(example, triples=tuple(triples), category=category))
