"""Compare one corrected text with the sentences that patterns wrote for its row, and turn its changes into edits."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.dates import WrittenDate, find_dates
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber, find_numbers
from keras_dcnlg.analysis.alignment.tokens import tokenise
from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Generation
from keras_dcnlg.errors import InputError
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.patterns.notation import Notation, escaped
from keras_dcnlg.patterns.pattern import SUBJECT
from keras_dcnlg.updating.changes import differences
from keras_dcnlg.values.cells import NEW_COLUMN, NO_SUBJECT
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.keys import relation_of
from keras_dcnlg.values.tokens import GLUE, TOKEN, UNSPACED

FIELD = regex.compile(r"\{\{(*SKIP)(*F)|\{[^{}]*\}")  # A slot in a pattern's text.
_PIECE = regex.compile(rf"\{{\{{|\}}\}}|\{{[^{{}}]*\}}|[{UNSPACED}]|[^\W{UNSPACED}]+|\S")  # A slot, a word or a sign.
_IN_WORD = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


class Mention(NamedTuple):
    """A slot, and the `words` that it was filled with."""

    field: str  # The slot as a pattern's text has it, with its braces.
    relation: str
    value: str
    words: str


class Respelling(NamedTuple):
    """A number or a date that the user writes in another format."""

    mention: Mention
    found: WrittenNumber | WrittenDate
    words: str


class Sentence(NamedTuple):
    """What one pattern wrote."""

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
        reworded: Each category that now has other words, with those.
    """

    old: tuple[Sentence, ...]
    text: str
    before: Entry | None = None
    respelt: Sequence[Respelling] = ()
    reworded: Sequence[tuple[Mention, str]] = ()

    def concerns(self, relation: str) -> bool:
        """Return whether the old sentences said a relation. An added sentence may be about any."""
        return not self.old or any(relation in map(relation_of, old.entry.pattern.says) for old in self.old)


class CorrectedRow:
    """A row whose last reference is the user's text, and the `result` that the run's `entries` gave for it.

    Attributes:
        place: How a message names the row.
        facts: Its relations and values, as the table gives them.
        sentences: The run's sentences.
        kept: Those that the user's text still has, in its order.
    """

    def __init__(
        self, place: str, example: Example, result: Generation, entries: Sequence[Entry], notation: Notation
    ) -> None:
        self.place, self._text, self._table = place, example.references[-1], notation.table
        triples = self._table.facts(example.triples) or example.triples
        self.facts = [triple[1:] for triple in triples]
        self.sentences = list(self._sentences(result, entries))
        self.kept = sorted(filter(self._span, self.sentences), key=self._span)
        # Any value of the row may stand in a new sentence.
        self._mentions = [mention for sentence in self.sentences for mention in sentence.mentions]
        said, columns = {mention.relation for mention in self._mentions}, self._table.columns_in(triples)
        if (subject := triples[0][0]) != NO_SUBJECT:
            self._mentions.append(Mention(f"{{{notation.subject}}}", SUBJECT, subject, subject))
        for name, value in self.facts:
            if name not in said and name not in self._table.conditions and self.kind_of(name) != "flag":
                self._mentions.append(Mention(f"{{{columns.get(name, name)}}}", name, value, value))

    def edits(self) -> list[Edit]:
        """Return what differs, sentence by sentence."""
        gone = [sentence for sentence in self.sentences if sentence not in self.kept]
        bounds = [0, *(at for sentence in self.kept for at in self._span(sentence)), len(self._text)]
        gaps = zip([None, *(sentence.entry for sentence in self.kept)], bounds[::2], bounds[1::2], strict=True)
        new = [(text, before) for before, start, end in gaps for text in self._split(self._text[start:end])]
        sources = [tuple(old for old in gone if _shares_a_value(old, text)) for text, _ in new]

        def unused() -> list[Sentence]:
            return [old for old in gone if not any(old in used for used in sources)]

        for at, (text, _) in enumerate(new):
            if not sources[at] and unused():  # With no value in common, it replaces the most similar sentence.
                sources[at] = (max(unused(), key=lambda old: difflib.SequenceMatcher(None, old.text, text).ratio()),)
        edits = [Edit((old,), "") for old in unused()]
        for old, group in groupby(zip(sources, new, strict=True), lambda pair: pair[0]):
            texts, befores = zip(*(pair[1] for pair in group), strict=True)
            for text in [self._table.language.space.join(texts)] if old else texts:
                edits.append(self._edit(old, text, befores[0]))
        return edits

    def kind_of(self, relation: str) -> str:
        return self._table.columns.get(relation, NEW_COLUMN).kind

    def refusal(self, cause: str, mend: str) -> InputError:
        return InputError(f"{self.place}: {cause}. {mend}")

    def contradiction(self, relation: str, value: str, words: str) -> InputError:
        cause = f'the text has "{words.strip()}", but the cell \'{relation}\' is "{value}"'
        return self.refusal(cause, "A correction changes the wording of all rows. Mend the cell, or the text.")

    def _sentences(self, result: Generation, entries: Sequence[Entry]) -> Iterator[Sentence]:
        by_written = {entry.written: entry for entry in entries}
        for written, text, first in zip(result.patterns, result.sentences, result.starts, strict=True):
            start, fields, mentions = result.text.index(text, first), iter(FIELD.findall(written.text)), []
            spans = [span for span in result.spans if start <= span.start < start + len(text)]
            for part in (part for part in by_written[written].pattern.parts if part.relation):
                count = max(sum(name == part.relation for name, _ in self.facts), 1)  # A list has a span for each item.
                items, spans = spans[:count], spans[count:]
                if items and not part.text:
                    words = result.text[items[0].start : items[-1].end]
                    mentions.append(Mention(next(fields), part.relation, items[0].value, words))
            yield Sentence(by_written[written], text, mentions)

    def _span(self, sentence: Sentence) -> tuple[int, ...]:
        """Return where the user's text has a sentence as it was, and not as the end of a longer one; or nothing."""
        found = regex.search(rf"(?<=^\s*|[^\w\s,;:]\s*|\n\s*){regex.escape(sentence.text)}(?!{_IN_WORD})", self._text)
        return found.span() if found else ()

    def _split(self, text: str) -> list[str]:
        """Return the sentences of a stretch of the user's text. A full stop inside a value ends none."""
        hidden = text
        for mention in self._mentions:
            hidden = regex.sub(_whole_words(mention.words), lambda found: "X" * len(found[0]), hidden)
        starts = [found.start() for found in TOKEN.finditer(hidden)]
        numbers = [token.sentence for token in tokenise(hidden) if token.text.strip(GLUE)]
        cuts = [start for at, start in enumerate(starts) if at == 0 or numbers[at : at + 1] != numbers[at - 1 : at]]
        return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]

    def _edit(self, old: tuple[Sentence, ...], text: str, before: Entry | None) -> Edit:
        """Return the edit that makes a new sentence of the `old` ones, with slots in place of its values."""
        text, printed = escaped(text), " ".join(sentence.entry.written.text for sentence in old)
        missing, lost, respelt, reworded = [], [], [], []
        for mention in _longest_first([mention for sentence in old for mention in sentence.mentions]):
            text, was = _with_slot(text, mention), text
            if text == was and mention.relation != SUBJECT:
                missing.append(mention)
        for mention in missing:
            if found := self._in_another_format(mention, FIELD.sub(lambda field: " " * len(field[0]), text)):
                respelt.append(Respelling(mention, found, text[found.start : found.end]))
                text = text[: found.start] + mention.field + text[found.end :]
            else:
                lost.append(mention)
        for mention in _longest_first(self._mentions):
            # Words that the old pattern had are not a value, even if a cell has them too.
            if mention.field not in text and _with_slot(printed, mention) == printed:
                text = _with_slot(text, mention)
        articles = "|".join(self._table.language.clause_words.articles) or "(?!)"
        for mention in lost:
            place = next(
                (new for gone, new in changed_spans(printed, text) if mention.field in printed[gone]), slice(0)
            )
            words = regex.sub(rf"(?i)^(?:{articles}) ", "", text[place])
            if regex.search(r"\w", FIELD.sub("", words)):
                if self.kind_of(mention.relation) != "category" or FIELD.search(words):
                    raise self.contradiction(mention.relation, mention.value, words)
                reworded.append((mention, words))
                text = text[: place.stop - len(words)] + mention.field + text[place.stop :]
        return Edit(old, text, before, respelt, reworded)

    def _in_another_format(self, mention: Mention, text: str) -> WrittenNumber | WrittenDate | None:
        """Return where the text has a mention's date or number, in any format."""
        column, language = self._table.columns.get(mention.relation, NEW_COLUMN), self._table.language
        if column.kind == "date" and (date := read_date(mention.value, column.date_order, language)):
            dates = find_dates(text, language)
            # "March 2001" is no other format if it stands inside "5 March 2001".
            whole = (
                a for a in dates if not any(b.start <= a.start <= a.end <= b.end and a[:2] != b[:2] for b in dates)
            )
            return next((found for found in whole if found.says(date) and found.date.year), None)
        if quantity := column.quantity(mention.value):
            size = abs(quantity.number)
            return next(
                (found for found in find_numbers(text, language) if 2 * abs(found.size - size) <= found.step), None
            )
        return None


def changed_spans(old: str, new: str) -> list[tuple[slice, slice]]:
    """Return each run of words and slots in which two patterns' texts differ, as a slice of each."""
    pieces = {text: list(_PIECE.finditer(text)) for text in (old, new)}

    def span(text: str, run: range) -> slice:
        start = pieces[text][run.start].start() if run.start < len(pieces[text]) else len(text)
        return slice(start, pieces[text][run[-1]].end() if run else start)

    runs = differences(*([piece[0].lower() for piece in pieces[text]] for text in (old, new)))
    return [(span(old, gone), span(new, added)) for gone, added in runs]


def _shares_a_value(old: Sentence, text: str) -> bool:
    return any(regex.search(_whole_words(said.words), text) for said in old.mentions if said.relation != SUBJECT)


def _longest_first(mentions: Sequence[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: -len(mention.words))


def _with_slot(text: str, mention: Mention) -> str:
    """Return a pattern's text with the first use of a mention's words, outside any slot, as its slot."""
    outside_slots = f"{_whole_words(escaped(mention.words))}|{FIELD.pattern}(*SKIP)(*F)"
    return regex.sub(outside_slots, lambda _: mention.field, text, count=1)


def _whole_words(words: str) -> str:
    """Return a regular expression for these words, where they are no part of a longer word or number."""
    return rf"(?i)(?<!{_IN_WORD}|\d[.,]){regex.escape(words)}(?!{_IN_WORD}|[.,]\d)"
