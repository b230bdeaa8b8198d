"""Tables with a whole input in each cell: a meaning representation (MR), as in E2E and ViGGO, or triples."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example, attempt
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.requests import unescape
from keras_dcnlg.data.tables.cells import Cells, usable_cells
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
    """Return the filled slots, with any act as one more; none if the MR is malformed."""
    if _ACT.match(mr) and (cells := parse_acts(mr)):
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


def read_mrs(
    names: Sequence[str], rows: Iterable[tuple[str, Cells] | InputError], options: ReadOptions, place: str
) -> Iterator[Example | InputError]:
    """Yield one example for each distinct MR, in order of first appearance."""
    column, texts = _mr_column(names), text_columns(names, options, place)
    inputs: dict[tuple[Cells, str], tuple[str, list[str]]] = {}
    is_gem = "gemid" in map(column_key, names)  # Each of its rows is an input, with all its references.
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        origin, cells = row[0], usable_cells((cell for cell in row[1] if cell[0] in (column, *texts)), row[0])
        if isinstance(cells, InputError):
            yield cells
            continue
        mr = next((value for name, value in cells if name == column), "")
        if slots := parse_mr(mr):
            options.trace.merged[origin], references = inputs.setdefault((slots, origin * is_gem), (origin, []))
            listed = [value for name, value in cells if name in texts and name == "references"]
            references += listed + [value for name, value in cells if name in texts and value not in listed]
        else:
            yield InputError(f"{origin}: {mr[:60]!r} is not an MR. Write it as name[The Kiln], food[Greek].")
    if inputs:
        slot_names = dict.fromkeys(name for slots, _ in inputs for name, _ in slots)
        unread = {column_key(name) for name in names}  # Only slots become facts, so these are ignored anyway.
        ignore = tuple(name for name in options.ignore if column_key(name) not in unread)
        has_names = options.columns is None and "name" in map(column_key, slot_names)
        subject = options.subject or ("name" if has_names else None)
        known = options.columns or Columns(subject=None)
        settled = dataclasses.replace(options, subject=subject, text=texts, ignore=ignore, columns=known)
        # A file may lack the subject of the run that it is read for.
        layout = Layout([*slot_names, *texts, *filter(None, [known.subject])], [], settled, place, guess_text=False)
        yield from (_example(layout, slots, *rest) for (slots, _), rest in inputs.items())


def _mr_column(names: Sequence[str]) -> str | None:
    return next((name for name in names if column_key(name) in MR_NAMES), None)


def text_columns(names: Sequence[str], options: ReadOptions, place: str) -> tuple[str, ...]:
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


def _example(layout: Layout, slots: Cells, origin: str, references: list[str]) -> Example | InputError:
    """Return the example for an MR. Unlike a row, it may have no name, nothing but a name, or several."""
    subject = layout.columns.subject
    if subject is None:
        return layout.example(slots, origin, references)
    groups = _by_name(slots, column_key(subject))
    triples, first = list[tuple[str, str, str]](), groups[0][0]
    for name, facts in groups:
        if not facts:
            triples.append((first, relation_name(subject), name))
        elif isinstance(example := layout.example([(subject, name), *facts], origin), InputError):
            return example
        else:
            triples += example.triples
    labels = {key: value for name, value in slots if (key := column_key(name)) in ("id", "category")}
    return attempt(triples, references, **labels, origin=origin, columns=layout.columns)


def _by_name(slots: Cells, subject_key: str) -> list[tuple[str, Cells]]:
    """Return each name with its slots, which follow it. Names that stand side by side leave them to the first."""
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


def read_triples(
    names: Sequence[str], rows: Iterable[tuple[str, Cells] | InputError], options: ReadOptions, place: str
) -> Iterator[Example | InputError]:
    """Yield an example for each row."""
    texts = text_columns([name for name in names if column_key(name) != TRIPLES], options, place)
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        origin, cells = row[0], {column_key(name): value for name, value in row[1]}
        read = usable_cells((cell for cell in row[1] if cell[0] in texts or column_key(cell[0]) == TRIPLES), origin)
        if isinstance(read, InputError):
            yield read
            continue
        lines = [line for line in cells.get(TRIPLES, "").split("\n") if line.strip()]
        triples = [[*map(unescape, found.groups())] if (found := _LINE.fullmatch(line)) else line for line in lines]
        references = [value for name, value in read if name in texts]
        yield attempt(triples, references, id=cells.get("id"), category=cells.get("category"), origin=origin)
