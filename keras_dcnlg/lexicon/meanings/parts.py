"""Cells such as "3 BHK Apartment", whose number and words a text may say apart."""

from keras_dcnlg.alignment.words import text_key
from keras_dcnlg.lexicon.meanings.evidence import FEW_ROWS, Evidence, Finding, dealt_to_others
from keras_dcnlg.lexicon.meanings.formats import is_beyond_chance
from keras_dcnlg.rules.cells import Column
from keras_dcnlg.rules.derived import Derived
from keras_dcnlg.values.expressions import can_be_slot, number_of, parse_value, text_of

WITH_NUMBERS = 0.9  # The share of a column's cells that must hold a number.
LONGEST = 5  # In words.


def columns_with_parts(evidence: Evidence) -> list[str]:
    """Return the columns whose short cells hold a number, and which most texts do not say whole."""
    found = []
    for name in filter(can_be_slot, (name for kind in ("category", "name", "code") for name in evidence.names(kind))):
        rows = [(row, text) for row, text in zip(evidence.rows, evidence.alignments, strict=True) if row.text(name)]
        if len(rows) >= FEW_ROWS and name not in evidence.table.derived:
            tree = parse_value(f"number({{{name}}})")
            numbered = sum(number_of(tree, row) is not None and row.text(name).count(" ") < LONGEST for row, _ in rows)
            whole = sum(any(one.value == row.text(name) for one in text.mentions) for row, text in rows)
            found += [name] * (numbered >= WITH_NUMBERS * len(rows) > 2 * whole)
    return found


def learn_word_parts(evidence: Evidence) -> None:
    """Add the words after a cell's number, or else its last word, where texts say those of their own row."""
    added = {}
    for name in columns_with_parts(evidence):
        for part in ("words", "last_word"):
            tree = parse_value(expression := f"{part}({{{name}}})")
            words = {at: text_key(text) for at, row in enumerate(evidence.rows) if (text := text_of(tree, row))}
            said = [row for row, key in words.items() if key in text_key(evidence.texts[row])]
            by_chance = sum(key in text_key(evidence.texts[row]) for row, key in dealt_to_others(words).items())
            distinct = len(set(words.values()))
            if (
                distinct > 1
                and 2 * len(said) > len(words)
                and is_beyond_chance(len(said), by_chance, len(words), distinct)
            ):
                relation, cell = f"{part.replace('_', ' ')} in {name}", evidence.rows[said[0]].text(name)
                added[relation] = Derived(expression=expression), Column(kind="name")
                description = f'the {relation}, such as "{text_of(tree, evidence.rows[said[0]])}" in "{cell}"'
                evidence.findings.append(Finding(description, len(said), len(words), evidence.around(said[0], 0, 30)))
                break
    if added:
        evidence.add(added)
        evidence.align()
