"""Learn a table's formats, derived values, conditions and groups, one learner after another."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.tokens import cut_to_words
from keras_dcnlg.analysis.alignment.words import count_words
from keras_dcnlg.analysis.columns.conditions import learn_conditions
from keras_dcnlg.analysis.columns.dates import learn_dates
from keras_dcnlg.analysis.columns.declared import declared_format, with_declared_values
from keras_dcnlg.analysis.columns.dependents import guard_signs, learn_dependents
from keras_dcnlg.analysis.columns.evidence import Evidence, Finding
from keras_dcnlg.analysis.columns.groups import learn_groups
from keras_dcnlg.analysis.columns.numbers import learn_number_spellings, learn_numbers
from keras_dcnlg.analysis.columns.words import learn_unspelt_categories, learn_word_parts
from keras_dcnlg.config import DataConfig, Wording
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import column_key, relation_name

# The sample has as many texts as make up `MOST_SIZE` cells and words, within these bounds.
LEAST_TEXTS, MOST_TEXTS, MOST_SIZE = 200, 1000, 100_000


class Meanings(NamedTuple):
    """A table that knows what its cells mean, with what was found and what was put down to chance."""

    table: Table
    findings: list[Finding]
    chances: list[str]


def learn_meanings(examples: Sequence[Example], table: Table, config: DataConfig, wording: Wording | None) -> Meanings:
    """Return the table with its formats, derived values, conditions and groups: those declared, and those found."""
    evidence = _sample(examples, table, config)
    learn_unspelt_categories(evidence)
    learn_number_spellings(evidence)
    evidence.change(**dict(with_declared_values(evidence.table, wording)))
    for name in evidence.names("number", "date"):  # With no formats, alignment leaves a column to the learners below.
        evidence.change_column(name, formats=[])
    evidence.align()
    subject = config.columns.subject if config.columns and table.has_subject else None
    learn_groups(evidence, subject and relation_name(subject), wording.order if wording else None)
    learn_word_parts(evidence)
    learn_numbers(evidence, taken=learn_dates(evidence))
    if wording:
        _take_declared_formats(evidence, wording)
    if evidence.names("number"):
        evidence.align()
        numbers = evidence.compared_numbers()
        learn_conditions(evidence, numbers)
        guard_signs(evidence, numbers)
    learn_dependents(evidence)
    return Meanings(evidence.table, evidence.findings, evidence.chances)


def _sample(examples: Sequence[Example], table: Table, config: DataConfig) -> Evidence:
    pairs = [
        (example.triples, cut_to_words(example.references[number % len(example.references)], config.max_words))
        for number, example in enumerate(evenly_spaced(examples, MOST_TEXTS))
    ]
    size = fmean(len(triples) + count_words(text) for triples, text in pairs)
    return Evidence(evenly_spaced(pairs, max(LEAST_TEXTS, int(MOST_SIZE / size))), table.model_copy(deep=True))


def _take_declared_formats(evidence: Evidence, wording: Wording) -> None:
    """Give a column the wording file's format, if the texts were not found to write it in any."""
    relations = {column_key(name): name for name in evidence.names("number", "date")}
    for given, rules in wording.columns.items():
        name = relations.get(column_key(given))
        if name and rules.format and not (column := evidence.table.columns[name]).formats:
            declared_format(rules.format, column, evidence.language)  # Raises if it cannot be honoured.
            evidence.change_column(name, formats=[rules.format])
