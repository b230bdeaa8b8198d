"""Guess which column of a table holds the texts, and which the subjects."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from keras_dcnlg.values.keys import column_key

SAMPLE_ROWS = 200  # Guesses are made from the first so many rows.
MENTIONED = 0.8  # The texts mention a column if this share of them has its cell.
SUBJECT_NAMES = ("name", "fullname", "title", "subject", "entity", "label")  # The surest first.
TEXT_NAMES = frozenset(
    "text reference ref humanreference description summary sentence article abstract caption headline blurb "  # noqa: SIM905
    "bio biography target output lex".split()
)
PARTS_OF_NAMES = ("firstname", "lastname", "middlename", "surname", "nickname", "filename", "username")
SENTENCE_END = re.compile(r"[.!?。！？।][\"'”’)]?$")
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{1,2}|\S+")  # Some scripts put no space between words.

Sample = Sequence[Mapping[str, str]]


def is_role_name(name: str) -> bool:
    """Return whether this is a usual name for a subject or text column."""
    return column_key(name) in SUBJECT_NAMES or is_text_name(name)


def is_text_name(name: str) -> bool:
    return stem_of(name) in TEXT_NAMES


def text_candidates(names: Sequence[str], sample: Sample) -> list[list[str]]:
    """Return the columns that may hold the texts. `ref1` and `ref2` are one candidate."""
    cells = {name: [row[name] for row in sample if name in row] for name in names}
    called = [name for name in names if is_text_name(name)]
    found = (
        [name for name in called if _is_prose(cells[name], words=2, unpunctuated=3)]
        or [name for name in called if stem_of(name) == "text"]
        or [name for name in names if _is_prose(cells[name], words=5, unpunctuated=12)]
        or [name for name in called if not cells[name]][:1]  # Its texts may start after the sample.
    )
    groups: dict[str, list[str]] = {stem_of(name): [] for name in found}
    for name in names:
        if stem_of(name) in groups and (is_text_name(name) or name in found):
            groups[stem_of(name)].append(name)
    return list(groups.values())


def named_subject(names: Sequence[str]) -> str | None:
    """Return the column whose name says that it holds the subjects."""
    keys = {column_key(name): name for name in reversed(names)}
    return next((keys[key] for key in SUBJECT_NAMES if key in keys), None)


def likely_subject(names: Sequence[str], texts: Sequence[str], sample: Sample) -> str | None:
    """Return the column that the texts are about; failing that, the only one called something like `product name`."""
    mentioned = [name for name in names if _is_mentioned(name, texts, sample)]
    called_name = [name for name in names if (key := column_key(name)).endswith("name") and key not in PARTS_OF_NAMES]
    opening = [name for name in mentioned if _opens_texts(name, texts, sample)]
    first = [name for name in mentioned if name == names[0]]
    return next((found[0] for found in (opening, first, called_name, mentioned) if len(found) == 1), None)


def stem_of(name: str) -> str:
    """Return a key that is the same for `ref1`, `ref2` and `refs`."""
    return column_key(name).rstrip("0123456789").removesuffix("s")


def _is_prose(cells: Sequence[str], words: int, unpunctuated: int) -> bool:
    """Return whether the cells average `words` words and mostly end as sentences do, or average `unpunctuated`."""
    if not cells:
        return False
    length = fmean(len(WORD.findall(cell)) for cell in cells)
    return length >= unpunctuated or (length >= words and fmean(bool(SENTENCE_END.search(c)) for c in cells) >= 0.5)


def _pairs(name: str, texts: Sequence[str], sample: Sample) -> list[tuple[str, str]]:
    """Return the column's cell and the text, for each row that has a text."""
    pairs = ((row.get(name, ""), next((row[text] for text in texts if text in row), "")) for row in sample)
    return [(cell.replace("_", " ").casefold(), text.casefold()) for cell, text in pairs if text]


def _is_mentioned(name: str, texts: Sequence[str], sample: Sample) -> bool:
    pairs = _pairs(name, texts, sample)
    return bool(pairs) and fmean(_is_name(cell) and cell in text for cell, text in pairs) >= MENTIONED


def _opens_texts(name: str, texts: Sequence[str], sample: Sample) -> bool:
    return fmean(text.startswith((cell, f"the {cell}")) for cell, text in _pairs(name, texts, sample)) >= 0.5


def _is_name(cell: str) -> bool:
    return len(cell) > 1 and any(character.isalpha() for character in cell)
