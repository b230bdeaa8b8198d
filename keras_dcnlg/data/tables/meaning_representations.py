"""Tables with a whole input in each cell: a meaning representation (MR), as in E2E and ViGGO, or triples."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.data.requests import unescape
from keras_dcnlg.data.tables.cells import Cells, NamedRow, labels_of
from keras_dcnlg.data.tables.guessing import is_text_name
from keras_dcnlg.data.tables.layout import Layout
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import column_key, relation_name

ACT, ASKED = "act", "asked about"  # The relations of an act, and of a slot that it leaves open.
_BRACKETED = re.compile(r"([^\[\],]++)\[([^\[\]]*+)\][\s,]*+")
_ACT = re.compile(r"\s*+(\??\w++)\s*+\(\s*+")
_END = re.compile(r"\)[\s&|,;]*+")
_SLOT = re.compile(
    r"""([^\[\]=,;()]++)(?:\[([^\[\]]*+)\]|=\s*+(?:'(.{0,500}?)'|"([^"]*+)"|([^,;()]*+)))?\s*+(?:[,;]\s*+|(?=\)))"""
)
MR_NAMES = frozenset({"mr", "meaningrepresentation", "da", "dialogact", "dialogueact"})
TRIPLES = "triples"
_PART = r"((?:\\.|[^|\\])*+)\|"
_LINE = re.compile(f"{_PART * 2}(.*)")


def parse_mr(mr: str) -> Cells:
    """Return the slots of `name[A], food[B]` or of a dialogue act; none if the MR is malformed."""
    if cells := parse_acts(mr):
        return cells
    slots, position = [], 0
    while match := _BRACKETED.match(mr, position):
        slots.append((" ".join(match[1].split()), match[2].strip()))
        position = match.end()
    return tuple(slot for slot in slots if slot[1]) if position == len(mr) else ()


def parse_acts(mr: str) -> Cells:
    """Return the cells of `inform(name[A], food[B])`, `inform(name='A';food=B)` or `?request(area)`; or none."""
    cells, position = [], 0
    while act := _ACT.match(mr, position):
        cells.append((ACT, act[1]))
        position = act.end()
        while slot := _SLOT.match(mr, position):
            name, value = " ".join(slot[1].split()), "".join(slot.groups("")[1:]).strip()
            cells += [(name, value) if value not in ("", "?") else (ASKED, name)] if name else []
            position = slot.end()
        if not (end := _END.match(mr, position)):
            return ()
        position = end.end()
    return tuple(cells) if position == len(mr) else ()


def has_mrs(names: Sequence[str], sample: Sequence[Cells]) -> bool:
    column = _mr_column(names)
    return any(name == column and ("[" in value or parse_mr(value)) for cells in sample for name, value in cells)


def read_mrs(names: Sequence[str], rows: Iterable[NamedRow], options: ReadOptions, place: str) -> Iterator[Example]:
    """Yield one example for each distinct MR, in order of first appearance, with the texts of all its rows."""
    column, texts = _mr_column(names), _text_columns(names, options, place)
    inputs: dict[tuple[Cells, str], tuple[Origin, list[str]]] = {}
    is_gem = "gemid" in map(column_key, names)  # Each of GEM's rows is an input, whose target repeats a reference.
    for row in rows:
        with options.skipping_bad_row():
            cells = row.usable([column, *texts])
            mr = next((value for name, value in cells if name == column), "")
            if not (slots := parse_mr(mr)):
                raise BadRowError(row.origin, f"{mr[:60]!r} is not an MR. Write it as name[The Kiln], food[Greek].")
            first_row, references = inputs.setdefault((slots, row.origin if is_gem else ""), (row.origin, []))
            options.trace.merged[row.origin] = first_row
            listed = [value for name, value in cells if name in texts and name == "references"]
            references += listed + [value for name, value in cells if name in texts and value not in listed]
    if not inputs:
        return
    slot_names = dict.fromkeys(name for slots, _ in inputs for name, _ in slots)
    layout = _layout_of_slots(list(slot_names), names, texts, options, place)
    for (slots, _), (origin, references) in inputs.items():
        with options.skipping_bad_row():
            triples = _mr_triples(layout, NamedRow(origin, slots))
            yield Example.of(triples, references, **labels_of(slots), origin=origin, columns=layout.columns)


def _layout_of_slots(
    slots: list[str], columns: Sequence[str], texts: tuple[str, ...], options: ReadOptions, place: str
) -> Layout:
    """Return a layout in which the MRs' slots are the columns. Nothing is guessed."""
    unread = set(map(column_key, columns))  # Only slots become facts, so the table's columns need no ignoring.
    ignore = tuple(name for name in options.ignore if column_key(name) not in unread)
    has_names = options.columns is None and "name" in map(column_key, slots)
    subject = options.subject or ("name" if has_names else None)
    known = options.columns or Columns(subject=None)
    settled = dataclasses.replace(options, subject=subject, text=texts, ignore=ignore, columns=known)
    # The run's subject is added, as this file's MRs may all lack it.
    return Layout([*slots, *texts, *filter(None, [known.subject])], [], settled, place)


def _mr_column(names: Sequence[str]) -> str:
    return next((name for name in names if column_key(name) in MR_NAMES), "")


def _mr_triples(layout: Layout, mr: NamedRow) -> list[tuple[str, str, str]]:
    """Return the facts of an MR. Unlike a row, it may have no name, nothing but a name, or several names."""
    if (subject := layout.columns.subject) is None:
        return layout.triples(mr)
    groups, triples = _by_name(mr.cells, column_key(subject)), []
    for name, facts in groups:
        if facts:
            triples += layout.triples(NamedRow(mr.origin, [(subject, name), *facts]))
        else:  # A name alone is a fact about the first.
            triples.append((groups[0][0], relation_name(subject), name))
    return triples


def _by_name(slots: Cells, subject_key: str) -> list[tuple[str, Cells]]:
    """Return each name with the slots that follow it. In `name[A], name[B], food[Thai]`, the food is A's."""
    groups: list[tuple[str, list[tuple[str, str]]]] = []
    facts: list[tuple[str, str]] = []
    follows_name = False
    for slot, value in slots:
        if column_key(slot) != subject_key:
            facts.append((slot, value))
        elif follows_name:
            groups.append((value, []))
        else:
            facts = [] if groups else facts
            groups.append((value, facts))
        follows_name = column_key(slot) == subject_key
    return list(groups) or [(NO_SUBJECT, facts)]


def has_triples(names: Sequence[str], sample: Sequence[Cells]) -> bool:
    return any(column_key(name) == TRIPLES and _LINE.match(value) for cells in sample for name, value in cells)


def read_triples(names: Sequence[str], rows: Iterable[NamedRow], options: ReadOptions, place: str) -> Iterator[Example]:
    """Yield an example for each row, whose cell under `triples` has a `subject | relation | object` on each line."""
    columns = [name for name in names if column_key(name) == TRIPLES]
    texts = _text_columns([name for name in names if name not in columns], options, place)
    for row in rows:
        with options.skipping_bad_row():
            lines = [line for _, cell in row.usable(columns)[-1:] for line in cell.split("\n") if line.strip()]
            triples = [[*map(unescape, found.groups())] if (found := _LINE.fullmatch(line)) else line for line in lines]
            references = [text for _, text in row.usable(texts)]
            yield Example.of(triples, references, **labels_of(row.cells), origin=row.origin)


def _text_columns(names: Sequence[str], options: ReadOptions, place: str) -> tuple[str, ...]:
    """Return the columns that `--text` names, or else those with a usual name for texts."""
    keys = {column_key(name) for name in names}
    for name in options.text:
        if column_key(name) not in keys and not options.is_remembered(name):
            raise InputError(f"{place}: no column '{name}' for --text. {suggest(name, names)}")
    wanted = {column_key(name) for name in options.text}
    others = [name for name in names if column_key(name) not in MR_NAMES]
    if found := [name for name in others if column_key(name) in wanted] or list(filter(is_text_name, others)):
        return tuple(found)
    if others:
        options.note(place, "taking no column as text. --text names one.")
    return ()
