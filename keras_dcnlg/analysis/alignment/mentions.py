"""Find where a reference mentions each value of its input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz import fuzz, process

from keras_dcnlg.analysis.alignment.words import Match, Word, find_words, variants
from keras_dcnlg.data import Triple
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import NEW_COLUMN, Column, Table

FUZZY_RATIO = 84  # How alike a value and its misspelling must be, from 0 to 100.
SHORTEST_FUZZY_KEY = 5  # In letters. A shorter value must match exactly.
_NUMBER_KEY = regex.compile(r"<[^>]*>")
_INITIALS = regex.compile(r"\b\p{L}\.\p{L}$")
_LATIN = regex.compile("[A-Za-z]")
_EDGES = regex.compile(r"(?s)([^\p{L}\p{M}\d]*).*?([^\p{L}\p{M}\d]*)")


class Mention(NamedTuple):
    """`text[start:end]` says `value`."""

    start: int
    end: int
    value: str
    match: Match
    slot: str = ""  # Set by `slots.with_slots`.

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


class Alignment(NamedTuple):
    """An input, and where one of its references mentions its values."""

    triples: Sequence[Triple]
    slots: Sequence[str]  # Of each triple's object; see `values.keys.object_slots`.
    text: str
    mentions: Sequence[Mention]
    language: Language
    table: Table | None = None

    def written(self, mention: Mention) -> str:
        """Return a mention as the text spells it."""
        return self.text[mention.start : mention.end]

    def column(self, relation: str) -> Column:
        """Return how a relation's values are read. Outside a table's columns, they are read as names."""
        return self.table.columns.get(relation, NEW_COLUMN) if self.table else NEW_COLUMN

    def triples_by_slot(self) -> dict[str, Triple]:
        """Return the triple whose object fills each slot; the last, if several share it."""
        return dict(zip(self.slots, self.triples, strict=True))


def align_mentions(values: Iterable[str], text: str, language: Language) -> list[Mention]:
    """Return the mentions of `values` in `text`, in order and never overlapping. Numbers and dates are never fuzzy."""
    values = list(dict.fromkeys(values))
    longest = max((len(key) for value in values for key in variants(value, language)), default=0)
    windows = _windows(text, find_words(text, language.separators), round(longest * 1.2) + 1)
    candidates = [candidate for value in values for candidate in _candidates(value, text, windows, language)]
    ranked = [mention for _, mention in sorted(candidates, key=lambda pair: (-pair[0], pair[1].match, pair[1].start))]

    chosen: list[Mention] = []
    for mention in ranked:
        if mention.match != Match.LAST_WORD and not any(mention.overlaps(other) for other in chosen):
            chosen.append(mention)
    for value in values:
        if all(mention.value != value for mention in chosen):
            _make_room(value, chosen, ranked)
    for mention in ranked:
        # A last word, such as a surname, counts only after a mention of the whole value.
        if (
            mention.match == Match.LAST_WORD
            and any(other.value == mention.value and other.end <= mention.start for other in chosen)
            and not any(mention.overlaps(other) for other in chosen)
        ):
            chosen.append(mention)
    return _with_punctuation(sorted(chosen + _symbols(values, text, language)), text)


def _windows(text: str, words: Sequence[Word], longest: int) -> dict[str, list[tuple[int, int]]]:
    """Return the spans of all runs of words whose key has at most `longest` characters, by that key."""
    windows: dict[str, list[tuple[int, int]]] = {}
    for index, first in enumerate(words):
        if first.key[0] == "<" and _LATIN.match(text[first.start - 1 : first.start]):
            continue  # The 7 of "A7" is no mention of 7.
        key = ""
        for last in words[index:]:
            key += last.key
            if len(key) > longest:
                break
            windows.setdefault(key, []).append((first.start, last.end))
    return windows


def _candidates(
    value: str, text: str, windows: dict[str, list[tuple[int, int]]], language: Language
) -> Iterator[tuple[float, Mention]]:
    """Yield each span that may mention the value, after its weight. A longer and closer match weighs more."""
    spellings = variants(value, language)
    for key, match in spellings.items():
        for start, end in windows.get(key, ()):
            said = text[start:end]
            if (match == Match.INITIALS and not said.isupper()) or (match == Match.LAST_WORD and said.islower()):
                continue
            if len(key) == 1 and said.isascii() and said not in value:
                continue  # The article "a" is no mention of grade A.
            yield len(key), Mention(start, end, value, match)
    for key, match in spellings.items():
        if match > Match.SHORTENED or len(_NUMBER_KEY.sub("", key)) < SHORTEST_FUZZY_KEY or key in windows:
            continue
        numbers = _NUMBER_KEY.findall(key)
        for near, ratio, _ in process.extract(key, list(windows), scorer=fuzz.ratio, score_cutoff=FUZZY_RATIO, limit=8):
            if _NUMBER_KEY.findall(near) == numbers:
                # The steep power lets an exact short form beat a loose long one.
                weight = len(key) * (ratio / 100) ** 4
                yield from ((weight, Mention(*span, value, Match.FUZZY)) for span in windows[near])


def _make_room(value: str, chosen: list[Mention], ranked: Sequence[Mention]) -> None:
    """Give an unmentioned value a span that another can spare, by changing `chosen`.

    If "Abilene, Texas" was taken whole for the city, it is split into a mention of the city and one of the state.
    """
    for wanted in (mention for mention in ranked if mention.value == value and mention.match <= Match.SHORTENED):
        holders = [other for other in chosen if other.overlaps(wanted)]
        if len(holders) != 1:
            continue
        holder = holders[0]
        shorter = [
            other
            for other in ranked
            if other.value == holder.value
            and other.match <= Match.SHORTENED
            and holder.start <= other.start < other.end <= holder.end
            and not other.overlaps(wanted)
        ]
        repeated = sum(other.value == holder.value for other in chosen) > 1
        if shorter or (repeated and holder[:2] == wanted[:2]):
            chosen.remove(holder)
            chosen += [wanted, *shorter[:1]]
            return


def _symbols(values: Sequence[str], text: str, language: Language) -> list[Mention]:
    """Return mentions of values that have no letter or digit, such as "£££" or "★★"."""
    return [
        Mention(found.start(1), found.end(1), value, Match.WHOLE)
        for value in values
        if not variants(value, language)
        for found in regex.finditer(rf"(?<!\S)({regex.escape(value)})[.,;]?(?!\S)", text)
    ]


def _with_punctuation(mentions: Sequence[Mention], text: str) -> list[Mention]:
    """Stretch each mention over the signs that belong to its value, as in "$5", "F.C." and "Ares (band)"."""
    stretched: list[Mention] = []
    for index, mention in enumerate(mentions):
        floor = stretched[-1].end if stretched else 0
        if mention.start < floor:
            continue
        ceiling = max(mention.end, mentions[index + 1].start) if index + 1 < len(mentions) else len(text)
        edges = _EDGES.fullmatch(mention.value.strip('"'))
        before, after = edges.groups() if edges else ("", "")
        start, end = mention.start, mention.end
        said = text[start:end]
        if said.count("(") > said.count(")"):
            after = after if ")" in after else ")"
        elif ")" in after:
            after = ""
        if said.count('"') % 2:  # The other half of a quotation that the value opens or closes with.
            before, after = ('"', after) if text[floor:start].endswith('"') else (before, '"')
        if _INITIALS.search(said):
            after = "."
        if text[floor:start].endswith(before):
            start -= len(before)
        if text[end:ceiling].startswith(after):
            end += len(after)
        stretched.append(mention._replace(start=start, end=end))
    return stretched
