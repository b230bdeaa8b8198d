"""Learn all that a table's cells mean, one step after another."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.tokens import cut_to_words
from keras_dcnlg.analysis.alignment.words import count_words, find_words, text_key
from keras_dcnlg.analysis.columns.candidates import learn_word_parts
from keras_dcnlg.analysis.columns.conditions import learn_conditions, learn_dependents
from keras_dcnlg.analysis.columns.dates import learn_dates
from keras_dcnlg.analysis.columns.declared import declared_format, with_declared_values
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, LEAST_USES, Evidence, Finding
from keras_dcnlg.analysis.columns.groups import learn_groups
from keras_dcnlg.analysis.columns.numbers import learn_numbers, type_numbers
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.config import DataConfig, Wording
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.values.cells import Row, Table
from keras_dcnlg.values.keys import column_key, relation_name

MOST_TEXTS, LEAST_TEXTS, MOST_SIZE = 1000, 200, 100_000  # The size is in cells and words.


class Meanings(NamedTuple):
    """A table that knows what its cells mean, with what was found and what was put down to chance."""

    table: Table
    findings: list[Finding]
    chances: list[str]


def learn_meanings(examples: Sequence[Example], table: Table, config: DataConfig, wording: Wording | None) -> Meanings:
    """Return the table with its formats, derived values, conditions and groups: those declared, and those found."""
    sample = evenly_spaced(examples, MOST_TEXTS)
    pairs = [
        (example.triples, cut_to_words(example.references[number % len(example.references)], config.max_words))
        for number, example in enumerate(sample)
    ]
    size = fmean(len(triples) + count_words(text) for triples, text in pairs)
    evidence = Evidence(evenly_spaced(pairs, max(LEAST_TEXTS, int(MOST_SIZE / size))), table.model_copy(deep=True))
    _find_unspelt(evidence)
    type_numbers(evidence)
    evidence.change(**dict(with_declared_values(evidence.table, wording)))
    typed = [name for kind in ("number", "date") for name in evidence.names(kind)]
    for name in typed:  # Until a column's formats are known, none of its cells is found.
        evidence.change_column(name, formats=[])
    evidence.align()
    subject = (
        relation_name(config.columns.subject)
        if table.has_subject and config.columns and config.columns.subject
        else None
    )
    learn_groups(evidence, subject, wording.order if wording else None)
    learn_word_parts(evidence)
    learn_numbers(evidence, learn_dates(evidence))
    _take_declared_formats(evidence, wording)
    if evidence.names("number"):
        evidence.align()
        learn_conditions(evidence)
    learn_dependents(evidence)
    return Meanings(evidence.table, evidence.findings, evidence.chances)


def _take_declared_formats(evidence: Evidence, wording: Wording | None) -> None:
    """Give a column the wording file's format, if the texts were not found to write it in any."""
    relations = {column_key(name): name for kind in ("number", "date") for name in evidence.names(kind)}
    for given, own in wording.columns.items() if wording else ():
        name = relations.get(column_key(given))
        if name and own.format and not (column := evidence.table.columns[name]).formats:
            declared_format(own.format, column, evidence.language)
            evidence.change_column(name, formats=[own.format])


def _find_unspelt(evidence: Evidence) -> None:
    """Note each category whose word a few of its texts have, but not significantly more than other rows' texts do."""
    texts = [{word.key for word in find_words(text)} for text in evidence.texts]
    for name in evidence.names("category"):
        unspelt, values = [], [row.text(name) for row in evidence.rows]
        for value, count in Counter(filter(None, values)).items():
            having = [row for row, words in enumerate(texts) if text_key(value) in words]
            own, others = sum(values[row] == value for row in having), len(values) - count
            if not own or 2 * own >= count or count < FEW_ROWS or others < LEAST_USES:
                continue
            # The "New" of "New York" says another cell.
            alone = [row for row in having if not _in_other_cell(text_key(value), evidence.rows[row], name)]
            both = sum(values[row] == value for row in alone)
            is_elsewhere = len(having) - both >= LEAST_USES
            if is_elsewhere and significance(both, count, len(alone), len(values)) < SIGNIFICANT:
                unspelt.append(value)
                evidence.chances.append(
                    f"{own:,} of the {count:,} texts for {name} = {value} have that word, but so do "
                    f"{len(having) - own:,} of the other {others:,}. That may be chance, so it is not copied."
                )
        evidence.change_column(name, unspelt=unspelt)


def _in_other_cell(key: str, row: Row, name: str) -> bool:
    return any(word.key == key for other, cell in row.cells.items() if other != name for word in find_words(cell))
