"""Learn which words of cells the texts say: part of a cell, and a category's own word."""

from collections import Counter

from keras_dcnlg.analysis.alignment.words import find_words, text_key
from keras_dcnlg.analysis.columns.candidates import columns_with_parts, functions_of_cells, proposal
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, LEAST_USES, Evidence, Finding, are_said
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.values.cells import Column, Row
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import evaluate, parse_value


def learn_word_parts(evidence: Evidence) -> None:
    """Add the first part of each cell that most texts say, such as the "Apartment" of "3 BHK Apartment"."""

    def says(row: int, key: str) -> bool:
        return key in text_key(evidence.texts[row])

    added = {}
    for column in columns_with_parts(evidence):
        for name, expression in (proposal(function, [column]) for function in functions_of_cells("text")):
            parts = [evaluate(parse_value(expression), row) for row in evidence.rows]
            keys = {row: text_key(part) for row, part in enumerate(parts) if part}
            said = [row for row, key in keys.items() if says(row, key)]
            if len(set(keys.values())) > 1 and 2 * len(said) > len(keys) and are_said(keys, says):
                added[name] = Derived(expression=expression)
                description = f'the {name}, such as "{parts[said[0]]}" in "{evidence.rows[said[0]].text(column)}"'
                evidence.findings.append(Finding(description, len(said), len(keys), evidence.example(said[0], 0, 30)))
                break
    if added:
        evidence.add(added, Column(kind="name"))
        evidence.align()


def learn_unspelt_categories(evidence: Evidence) -> None:
    """Note each category whose word a few of its texts have, but not significantly more than other rows' texts do."""
    texts = [{word.key for word in find_words(text)} for text in evidence.texts]
    for name in evidence.names("category"):
        unspelt, cells = [], evidence.cells(name)
        for value, count in Counter(cells.values()).items():
            having = [row for row, words in enumerate(texts) if text_key(value) in words]
            said, others = sum(cells.get(row) == value for row in having), len(texts) - count
            if not said or 2 * said >= count or count < FEW_ROWS or others < LEAST_USES:
                continue
            # The "New" of "New York" says another cell, and so does not count for the category "new".
            alone = [row for row in having if not _is_in_other_cell(text_key(value), evidence.rows[row], name)]
            both = sum(cells.get(row) == value for row in alone)
            if len(having) - both >= LEAST_USES and significance(both, count, len(alone), len(texts)) < SIGNIFICANT:
                unspelt.append(value)
                evidence.chances.append(
                    f"{said:,} of the {count:,} texts for {name} = {value} have that word, but so do "
                    f"{len(having) - said:,} of the other {others:,}. That may be chance, so it is not copied."
                )
        evidence.change_column(name, unspelt=unspelt)


def _is_in_other_cell(key: str, row: Row, name: str) -> bool:
    return any(word.key == key for other, cell in row.cells.items() if other != name for word in find_words(cell))
