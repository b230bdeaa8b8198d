"""Read one corrected text against the sentences that the run wrote for its row."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.dates import WrittenDate, find_dates
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber, find_numbers
from keras_dcnlg.analysis.alignment.tokens import tokenise
from keras_dcnlg.errors import InputError
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.patterns.pattern import SUBJECT
from keras_dcnlg.values.cells import NEW_COLUMN, NO_SUBJECT, Table
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.tokens import GLUE, TOKEN, UNSPACED

FIELD = regex.compile(r"\{\{(*SKIP)(*F)|\{[^{}]*\}")
_PIECE = regex.compile(rf"\{{\{{|\}}\}}|\{{[^{{}}]*\}}|[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.", regex.S)
_EDGE = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


class Mention(NamedTuple):
    field: str  # The slot as a pattern's text has it, with its braces.
    relation: str
    value: str
    words: str


class Sentence(NamedTuple):
    """What one pattern wrote. Its `mentions` are those of its slots."""

    entry: Entry
    text: str
    mentions: list[Mention]


class Edit(NamedTuple):
    """A sentence that the user has changed, added, removed, or made of several.

    Attributes:
        old: What the run wrote in its place.
        text: The new sentence with slots for the row's values; "" if there is none.
        before: The pattern of the unchanged sentence before it, if any.
        respelt: Each number or date that is now written in another way.
        reworded: Each category that now has other words.
    """

    old: tuple[Sentence, ...]
    text: str
    before: Entry | None = None
    respelt: tuple[tuple[Mention, WrittenNumber | WrittenDate, str], ...] = ()
    reworded: tuple[tuple[Mention, str], ...] = ()


class CorrectedRow:
    """A row, the run's sentences for it, and the user's text.

    Args:
        place: How a message names the row.
        facts: Its facts, as the table gives them.
        table: The run's table.
        subject: The name of the subject's slot.
        written: Each of the run's sentences with its pattern, and the spans in it as (words, value).
        text: The user's text.
    """

    def __init__(
        self,
        place: str,
        facts: Sequence[tuple[str, str, str]],
        table: Table,
        subject: str,
        written: Sequence[tuple[Entry, str, Sequence[tuple[int, int, str]]]],
        text: str,
    ) -> None:
        self.place, self.facts, self.text, self._table = place, [fact[1:] for fact in facts], text, table
        self.sentences = [
            Sentence(entry, own, list(self._mentions(entry, own, spans))) for entry, own, spans in written
        ]
        self._others = [mention for sentence in self.sentences for mention in sentence.mentions]
        said, given = {one.relation for one in self._others}, table.columns_in(facts)
        if facts[0][0] != NO_SUBJECT:
            self._others.append(Mention(f"{{{subject}}}", SUBJECT, facts[0][0], facts[0][0]))
        for name, value in self.facts:
            if name not in said and name not in table.conditions and table.columns.get(name, NEW_COLUMN).kind != "flag":
                self._others.append(Mention(f"{{{given.get(name, name)}}}", name, value, value))

    def refusal(self, cause: str, mend: str) -> InputError:
        return InputError(f"{self.place}: {cause}. {mend}")

    @property
    def order(self) -> list[Sentence]:
        """The sentences that are still there, in the user's order."""
        return sorted((one for one in self.sentences if self._span(one)), key=lambda one: self._span(one) or (0, 0))

    def edits(self) -> list[Edit]:
        """Return what differs, sentence by sentence."""
        gone, start = [one for one in self.sentences if not self._span(one)], 0
        new: list[tuple[str, Entry | None]] = []
        before: Entry | None = None
        for kept in (*self.order, None):
            end, next_start = (kept and self._span(kept)) or (len(self.text), 0)
            new += [(sentence, before) for sentence in self._split(self.text[start:end])]
            start, before = next_start, kept.entry if kept else None
        sources = [self._sources(sentence, gone) for sentence, _ in new]
        for at, (sentence, _) in enumerate(new):  # One with no value in common takes the place of the likest.
            if not sources[at] and (free := [one for one in gone if not any(one in own for own in sources)]):
                sources[at] = (max(free, key=lambda one: difflib.SequenceMatcher(None, one.text, sentence).ratio()),)
        edits = [Edit((one,), "") for one in gone if not any(one in own for own in sources)]
        for old, group in groupby(zip(sources, new, strict=True), lambda pair: pair[0]):
            texts, befores = zip(*(pair[1] for pair in group), strict=True)
            for text in [self._table.language.space.join(texts)] if old else texts:
                edits.append(self._edit(old, text)._replace(before=befores[0]))
        return edits

    def _mentions(self, entry: Entry, text: str, spans: Sequence[tuple[int, int, str]]) -> Iterator[Mention]:
        fields, left = iter(FIELD.findall(entry.written.text)), list(spans)
        for part in (part for part in entry.patterns[0].parts if part.relation and left):
            count = max(sum(name == part.relation for name, _ in self.facts), 1)
            own, left = left[:count], left[count:]
            if own and not part.text:
                yield Mention(next(fields), part.relation, own[0][2], text[own[0][0] : own[-1][1]])

    def _span(self, sentence: Sentence) -> tuple[int, int] | None:
        """Return where the user's text has a sentence as it was, and not as the end of a longer one."""
        found = regex.search(rf"(?<=^\s*|[^\w\s,;:]\s*|\n\s*){regex.escape(sentence.text)}(?!{_EDGE})", self.text)
        return found.span() if found else None

    def _split(self, text: str) -> Iterator[str]:
        """Yield the sentences of a stretch of the user's text. A value's own full stop ends none."""
        hidden = text
        for mention in self._others:
            hidden = _pattern_of(mention.words).sub(lambda found: "X" * len(found[0]), hidden)
        starts = [found.start() for found in TOKEN.finditer(hidden)]
        numbers = [token.sentence for token in tokenise(hidden) if token.text.strip(GLUE)]
        cuts = [start for at, start in enumerate(starts) if at == 0 or numbers[at : at + 1] != numbers[at - 1 : at]]
        yield from (text[start:end].strip() for start, end in zip(cuts, [*cuts[1:], len(text)], strict=False))

    def _sources(self, text: str, gone: Sequence[Sentence]) -> tuple[Sentence, ...]:
        def is_in(mention: Mention) -> bool:
            return mention.relation != SUBJECT and bool(_pattern_of(mention.words).search(text))

        return tuple(one for one in gone if any(map(is_in, one.mentions)))

    def _edit(self, old: tuple[Sentence, ...], text: str) -> Edit:
        """Put slots in place of the values in a new sentence."""
        text, lost = text.replace("{", "{{").replace("}", "}}"), list[Mention]()
        own, printed = (
            [one for sentence in old for one in sentence.mentions],
            " ".join(one.entry.written.text for one in old),
        )
        for mention in sorted(own, key=lambda one: -len(one.words)):
            text, count = _outside_fields(mention.words).subn(lambda _, field=mention.field: field, text, 1)
            lost += [mention] * (not count and mention.relation != SUBJECT)
        respelt, reworded = [], []
        for mention in list(lost):
            if found := self._in_another_format(mention, FIELD.sub(lambda field: " " * len(field[0]), text)):
                respelt.append((mention, found, text[found.start : found.end]))
                text = text[: found.start] + mention.field + text[found.end :]
                lost.remove(mention)
        for mention in sorted(self._others, key=lambda one: -len(one.words)):
            if mention.field not in text and not _outside_fields(mention.words).search(printed):
                text = _outside_fields(mention.words).sub(lambda _, field=mention.field: field, text, 1)
        for mention in lost:
            start, words = next(
                ((at, new) for gone, at, new in changed_runs(printed, text) if mention.field in gone), (0, "")
            )
            article = regex.match(rf"(?i)(?:{'|'.join(self._table.language.clause_words.articles) or '(?!)'}) ", words)
            start, words = (start + article.end(), words[article.end() :]) if article else (start, words)
            if regex.search(r"\w", FIELD.sub("", words)):
                if self._table.columns.get(mention.relation, NEW_COLUMN).kind != "category" or FIELD.search(words):
                    raise self.contradiction(mention.relation, mention.value, words)
                reworded.append((mention, words))
                text = text[:start] + mention.field + text[start + len(words) :]
        return Edit(old, text, None, tuple(respelt), tuple(reworded))

    def contradiction(self, relation: str, value: str, words: str) -> InputError:
        cause = f'the text has "{words.strip()}", but the cell \'{relation}\' is "{value}"'
        return self.refusal(cause, "A correction changes the wording of all rows. Mend the cell, or the text.")

    def _in_another_format(self, mention: Mention, text: str) -> WrittenNumber | WrittenDate | None:
        column, language = self._table.columns.get(mention.relation, NEW_COLUMN), self._table.language
        if column.kind == "date" and (date := read_date(mention.value, column.date_order, language)):
            found = find_dates(text, language)
            # "March 2001" is no other format if it stands inside "5 March 2001".
            whole = (
                a for a in found if not any(b.start <= a.start and a.end <= b.end and a[:2] != b[:2] for b in found)
            )
            return next((one for one in whole if one.says(date) and one.date.year), None)
        if quantity := column.quantity(mention.value):
            size = abs(quantity.number)
            return next((one for one in find_numbers(text, language) if 2 * abs(one.size - size) <= one.step), None)
        return None


def changed_runs(old: str, new: str) -> list[tuple[str, int, str]]:
    """Return each run of whole words that differs: the old words, where the new ones start, and those."""
    return [(old[a:b], c, new[c:d]) for a, b, c, d in changed_spans(old, new)]


def changed_spans(old: str, new: str) -> list[tuple[int, int, int, int]]:
    """Return the start and the end of each such run, in the old text and in the new."""
    sides = [[found for found in _PIECE.finditer(text) if not found[0].isspace()] for text in (old, new)]
    matcher = difflib.SequenceMatcher(None, autojunk=False)
    matcher.set_seqs(*([found[0].lower() for found in side] for side in sides))

    def span(side: int, first: int, last: int) -> tuple[int, int]:
        pieces = sides[side]
        at = pieces[first].start() if first < len(pieces) else len((old, new)[side])
        return at, pieces[last - 1].end() if last > first else at

    changes = (one for one in matcher.get_opcodes() if one[0] != "equal")
    return [(*span(0, a, b), *span(1, c, d)) for _, a, b, c, d in changes]


def _pattern_of(words: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?i)(?<!{_EDGE}|\d[.,]){regex.escape(words)}(?!{_EDGE}|[.,]\d)")


def _outside_fields(words: str) -> regex.Pattern[str]:
    escaped = _pattern_of(words.replace("{", "{{").replace("}", "}}")).pattern.removeprefix("(?i)")
    return regex.compile(rf"(?i){escaped}|\{{\{{(*SKIP)(*F)|\{{[^{{}}]*\}}(*SKIP)(*F)")
