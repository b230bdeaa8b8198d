"""Find the condition under which a corrected sentence holds, from the rows that have it and those that do not."""

from collections.abc import Mapping, Sequence

from keras_dcnlg.patterns.notation import value_test
from keras_dcnlg.patterns.pattern import Fact
from keras_dcnlg.updating.changes import NamedFact
from keras_dcnlg.updating.patterns.reading import CorrectedRow
from keras_dcnlg.updating.patterns.refusing import WRITE_IT
from keras_dcnlg.values.cells import Table

LEAST_ROWS = 2  # On each side of a limit that is to tell two wordings apart.
Rows = Sequence[CorrectedRow]


def condition_of_added(text: str, having: Rows, rows: Rows, named: Sequence[NamedFact]) -> str:
    """Return the condition for an added sentence with no slot: a `named` fact, or one that only its rows have."""
    shared = [fact for fact in _closed_facts(having[0]) if all(fact in row.facts for row in having)]
    others = [row for row in rows if row not in having]
    found = [fact for fact in shared if fact in named]
    found = found or [fact for fact in shared if others and not any(fact in row.facts for row in others)]
    if len(found) != 1:
        raise having[0].refusal(
            f'"{text}" has none of the row\'s values, so it would change texts without its fact',
            "Name the fact that it says with --facts COLUMN=VALUE. For all texts, add it to a wording file.",
        )
    return value_test(*found[0])


def told_apart(variants: Mapping[str, Rows], table: Table) -> list[tuple[str, str]]:
    """Return each of the texts that rows give one pattern, with a condition that holds only in its own rows."""
    if "" not in variants and (found := _by_category(variants) or _by_limit(variants, table)):
        return found
    first, second, *_ = (rows[0] for rows in variants.values())
    cause = f"its correction differs from that of {first.place}, and no column tells the two rows apart"
    raise second.refusal(cause, WRITE_IT)


def _by_category(variants: Mapping[str, Rows]) -> list[tuple[str, str]]:
    """Part the rows by a flag or a category. If each row has a value of its own, that shows nothing."""
    rows = [row for group in variants.values() for row in group]
    for name in sorted(dict(_closed_facts(rows[0])), key=lambda name: len({_cell(row, name) for row in rows})):
        pairs = [(text, value) for text in variants for value in sorted({_cell(row, name) for row in variants[text]})]
        if len(pairs) == len({value for _, value in pairs if value}) < len(rows):
            return [(text, value_test(name, value)) for text, value in pairs]
    return []


def _by_limit(variants: Mapping[str, Rows], table: Table) -> list[tuple[str, str]]:
    """Part two texts' rows by a limit on a number, if just one column does that."""
    if len(variants) != 2 or min(map(len, variants.values())) < LEAST_ROWS:
        return []
    found = []
    for name, column in table.columns.items():
        sides = {text: [column.quantity(_cell(row, name)) for row in rows] for text, rows in variants.items()}
        if column.kind == "number" and all(map(all, sides.values())):
            numbers = {text: [quantity.number for quantity in side if quantity] for text, side in sides.items()}
            low, high = sorted(numbers, key=lambda text: min(numbers[text]))
            if max(numbers[low]) < (limit := min(numbers[high])):
                found.append([(text, f"{{{name}}} {'<' if text == low else '>='} {limit:f}") for text in variants])
    return found[0] if len(found) == 1 else []


def _closed_facts(row: CorrectedRow) -> list[Fact]:
    return [fact for fact in row.facts if row.kind_of(fact[0]) in ("flag", "category")]


def _cell(row: CorrectedRow, name: str) -> str:
    return dict(row.facts).get(name, "")
