"""Correct a table's run with no training: turn the edits of some rows into patterns, formats and values' wordings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

import regex

from keras_dcnlg.analysis.alignment.dates import WrittenDate
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber
from keras_dcnlg.analysis.columns.dates import date_formats
from keras_dcnlg.analysis.columns.formats import Use, number_formats
from keras_dcnlg.config.wording import ColumnWording, Wording, WrittenPattern
from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble, Generation
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.patterns.notation import Notation, escaped, value_test
from keras_dcnlg.patterns.pattern import Pattern, as_text, relations_of
from keras_dcnlg.patterns.writing.rows import PatternWriter
from keras_dcnlg.updating.changes import Change, NamedFact
from keras_dcnlg.updating.patterns.conditions import condition_of_added, told_apart
from keras_dcnlg.updating.patterns.reading import FIELD, CorrectedRow, Edit, Respelling, changed_spans
from keras_dcnlg.updating.patterns.refusing import check_edit, is_same_text
from keras_dcnlg.values.cells import NEW_COLUMN, Format
from keras_dcnlg.values.keys import relation_of
from keras_dcnlg.values.quantities import Quantity

Edited = list[tuple[CorrectedRow, Edit]]


class PatternEditor:
    """Learns corrections of the texts that a run's `writer` wrote. If any facts are `named`, only theirs count."""

    def __init__(
        self, ensemble: Ensemble, writer: PatternWriter, examples: Sequence[Example], named: Sequence[NamedFact]
    ) -> None:
        self._examples, self._named, self._entries = examples, named, writer.entries
        self._vocabulary, self._original = ensemble.root.preprocessor.vocabulary, ensemble.config.decoding.wording
        new = {triple.relation: NEW_COLUMN for example in examples for triple in example.triples}
        self._table = writer.table.model_copy(update={"columns": new | writer.table.columns})
        self._notation = Notation(self._table, writer.notation.subject, self._vocabulary.capitalise)
        self._wording, self._changes = self._original or Wording(), list[Change]()
        self._replaced, self._added = dict[WrittenPattern, WrittenPattern](), list[WrittenPattern]()

    def learn(self, results: Sequence[Generation]) -> tuple[Wording | None, list[Change]]:
        """Return the rules that give each example its last reference in place of its result, and what has changed.

        Raises:
            InputError: A correction contradicts its row or another correction, or nothing explains it.
        """
        rows = [
            CorrectedRow(example.place(index), example, result, self._entries, self._notation)
            for index, (example, result) in enumerate(zip(self._examples, results, strict=True))
            if not is_same_text(example.references[-1], result.text)
        ]
        if not rows:
            return self._original, []
        edited = [(row, edit) for row in rows for edit in row.edits() if self._is_named(row, edit)]
        repeats = Counter(edit.text for _, edit in edited)
        respelt = defaultdict[str, list[tuple[CorrectedRow, Respelling]]](list)
        by_pattern = defaultdict[object, Edited](list)
        for row, edit in edited:
            check_edit(row, edit, repeats[edit.text] > 1, self._entries, self._table, self._vocabulary)
            by_pattern[tuple(old.entry.written for old in edit.old) or edit.text].append((row, edit))
            for respelling in edit.respelt:
                respelt[respelling.mention.relation].append((row, respelling))
        for name, uses in respelt.items():
            self._learn_format(name, uses)
        for mention, words in (reworded for _, edit in edited for reworded in edit.reworded):
            self._set(mention.relation, ColumnWording(values={mention.value: (words,)}))
            self._changes.append(Change(mention.relation, mention.value, "value", words))
        for group in by_pattern.values():
            self._learn_sentence(group, rows)
        for row in () if self._named else rows:
            self._learn_order(row)
        kept = [written for written in self._wording.patterns if written not in self._replaced]
        edits = [new for new in self._replaced.values() if new.text != new.replaces or new.place not in (None, "first")]
        patterns = tuple(dict.fromkeys([*kept, *edits, *self._added]))
        return self._wording.model_copy(update={"patterns": patterns}), list(dict.fromkeys(self._changes))

    def _is_named(self, row: CorrectedRow, edit: Edit) -> bool:
        facts = (fact for fact in row.facts if edit.concerns(fact[0]))
        return not self._named or any(fact in self._named or (fact[0], None) in self._named for fact in facts)

    def _set(self, relation: str, rules: ColumnWording) -> None:
        self._wording = self._wording.updated(Wording(columns=dict.fromkeys(self._table.columns_of(relation), rules)))

    def _learn_format(self, name: str, uses: Sequence[tuple[CorrectedRow, Respelling]]) -> None:
        """Give a column the first format that writes its cells as all the rows do."""
        column, language = self._table.columns[name], self._table.language
        dates = [use.found for _, use in uses if isinstance(use.found, WrittenDate)]
        numbers = [
            Use(at, column.quantity(mention.value) or Quantity(found.size), found, words)
            for at, (_, (mention, found, words)) in enumerate(uses)
            if isinstance(found, WrittenNumber)
        ]
        formats: list[Format] = [
            *(date_formats(dates, language) if dates else number_formats(numbers, Decimal(1), language))
        ]

        def misfits(format: Format) -> list[tuple[CorrectedRow, Respelling]]:
            return [(row, use) for row, use in uses if column.write(use.mention.value, format, language) != use.words]

        best = min(formats, key=lambda format: len(misfits(format)))
        for row, use in misfits(best):
            raise row.contradiction(name, use.mention.value, use.words)
        self._set(name, ColumnWording(format=str(best)))
        self._changes.append(Change(name, None, "format", str(best)))

    def _learn_sentence(self, group: Edited, rows: Sequence[CorrectedRow]) -> None:
        """Learn what some rows make of the same old sentences, or the sentence that they all add."""
        variants = defaultdict[str, list[CorrectedRow]](list)
        for row, edit in group:
            variants[_as_pattern(edit)].append(row)
        slots = {name for text in filter(None, variants) for name in relations_of(self._notation.parts_of(text))}
        for name in sorted(slots - {*self._vocabulary.said, *self._table.derived, *self._wording.columns}):
            # A new column is known to the run once it has a plain sentence.
            sentence = self._table.language.fallback_without_subject.replace("{relation}", name)
            self._set(name, ColumnWording(sentence=sentence))
        (row, edit), text = group[0], next(iter(variants))
        old = [sentence.entry for sentence in edit.old]
        if len(variants) > 1:
            for variant, test in told_apart(variants, self._table):
                self._add(variant, edit, [test])
        elif not text:
            self._remove(old[0], row)
        elif not old:
            self._add(text, edit, [] if slots else [condition_of_added(text, variants[text], rows, self._named)])
        elif len(old) > 1 or set(FIELD.findall(text)) - {
            f"{{{self._notation.subject}}}",
            *FIELD.findall(old[0].written.text),
        }:
            self._add(text, edit, [])
        elif text != old[0].written.text:
            if narrowing := [fact for fact in row.facts if fact in self._named and fact not in old[0].pattern.when]:
                self._add(text, edit, [value_test(*fact) for fact in narrowing])
            else:
                self._replace(old[0], text)

    def _add(self, text: str, edit: Edit, when: Sequence[str]) -> None:
        """Add a pattern that is preferred to the edit's old ones, wherever it fits and `when` holds."""
        old = [sentence.entry for sentence in edit.old]
        says = tuple(dict.fromkeys(name for entry in old for name in entry.written.says or ()))
        tests = tuple(dict.fromkeys([*(test for entry in old for test in entry.written.when), *when]))
        place: str | float = "first"
        if (neighbour := old[0] if old else edit.before) and not (old and neighbour.pattern.opens):
            share = neighbour.pattern.places[0] + (0 if old else 0.01)  # An added sentence follows the one before it.
            place = "last" if share > 1 else round(max(share, 0), 3)
        added = WrittenPattern.model_validate({"text": text, "when": tests, "says": says, "place": place})
        self._added.append(added)
        pattern, said = self._notation.read(added)[0], {name for entry in old for name in entry.pattern.says}
        if tested := [fact for fact in pattern.when if value_test(*fact) in when]:
            self._changes += [Change(*fact, "sentence", text) for fact in tested]
        else:
            names = [name for name in pattern.says if name not in said] or pattern.says[:1]
            self._changes += [Change(name, None, "sentence", str(added) if when else text) for name in names]

    def _remove(self, entry: Entry, row: CorrectedRow) -> None:
        """Reject a deleted sentence that says no fact, or silence the flag or the category that it says."""
        facts = [fact for fact in row.facts if fact[0] in map(relation_of, entry.pattern.says)]
        if not entry.pattern.says:
            self._replaced[entry.written] = entry.written.model_copy(update={"status": "rejected"})
            self._changes.append(Change("", None, "silence", entry.written.text))
        elif len(facts) == 1 and self._table.columns.get(facts[0][0], NEW_COLUMN).is_closed:
            self._set(facts[0][0], ColumnWording(sentences={facts[0][1]: ""}))
            self._changes.append(Change(*facts[0], "silence"))
        else:
            mend = "To leave a column out of all texts, name the others with --only."
            raise row.refusal(f'the text lacks "{entry.written.text}"', mend)

    def _replace(self, entry: Entry, text: str) -> None:
        """Give a pattern a new text, and change the same words in the other patterns of that fact."""
        old, pattern = entry.written.text, entry.pattern
        self._rewrite(entry, text)
        phrases = list(_changed_phrases(old, text))
        for before, after in phrases or [(old, text)]:
            worded = _worded_in(before, old, pattern) if phrases else []
            name = relation_of(next(iter(worded or relations_of(self._notation.parts_of(before)) or pattern.says), ""))
            values = [value for tested, value in pattern.when if tested == name and not value.startswith("\n")]
            # Words that only some rows call for, such as "rose", stay with those rows.
            conditions = {fact for fact in pattern.when if fact[0] in self._table.conditions or fact[1] in values}
            for other in self._entries:
                now = self._current(other).text
                has_words = (before in now and after not in now.replace(before, "", 1)) if phrases else now == old
                if has_words and other.patterns and other is not entry and conditions <= set(other.pattern.when):
                    self._rewrite(other, now.replace(before, after, 1))
            value = values[0] if values and name not in self._table.conditions else None
            self._changes.append(Change(name, value, "words" if phrases else "sentence", after))

    def _learn_order(self, row: CorrectedRow) -> None:
        """Give the later sentences that the user has moved each other's places."""
        order = [sentence.entry for sentence in row.kept if sentence is not row.sentences[0]]
        before = [sentence.entry for sentence in row.sentences[1:] if sentence.entry in order]
        if order == before:
            return
        places = sorted(min(entry.pattern.places[0], 1.0) for entry in before)
        for at, (entry, place) in enumerate(zip(order, places, strict=True)):
            text = self._current(entry).text
            self._rewrite(entry, text, place=round(0.9 * place + 0.1 * at / len(order), 3))  # No two are then equal.
            if entry is not before[at]:
                self._changes.append(Change(next(iter(entry.pattern.says), ""), None, "place", text))

    def _current(self, entry: Entry) -> WrittenPattern:
        return self._replaced.get(entry.written, entry.written)

    def _rewrite(self, entry: Entry, text: str, **keys: float) -> None:
        is_users = entry.pattern.origin == "written" and entry.written.replaces is None
        replaces = None if is_users else entry.written.replaces or entry.written.text
        self._replaced[entry.written] = self._current(entry).model_copy(
            update={"text": text, "replaces": replaces, **keys}
        )


def _as_pattern(edit: Edit) -> str:
    """Return an edit's text without the changes that filling the old pattern made beside a slot, as "a" to "an"."""
    if len(edit.old) != 1 or not edit.text:
        return edit.text
    (sentence,), text = edit.old, edit.text
    printed, filled = sentence.entry.written.text, escaped(sentence.text)
    for mention in sentence.mentions:
        filled = filled.replace(mention.words, mention.field, 1)
    if filled == text:
        return printed
    for meant, used in changed_spans(printed, filled):
        if printed[meant] and filled[used]:
            if slot := regex.match(r"\s*\{[^{}]*\}", filled[used.stop :]):
                text = text.replace(filled[used] + slot[0], printed[meant] + slot[0], 1)
            if slot := regex.search(r"\{[^{}]*\}\s*$", filled[: used.start]):
                text = text.replace(slot[0] + filled[used], slot[0] + printed[meant], 1)
    return text


def _worded_in(phrase: str, text: str, pattern: Pattern) -> list[str]:
    """Return the flags and categories whose words a phrase of a pattern's `text` has, even in part."""
    start = text.index(phrase)
    return [
        part.relation
        for part in pattern.parts
        if part.says_fact and part.text
        for words in regex.finditer(rf"(?i)(?<![\w{{]){regex.escape(as_text([part.text]))}", text)
        if words.start() < start + len(phrase) and start < words.end()
    ]


def _changed_phrases(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each change of words, from there to the nearest slot. Yield none if the slots have changed, or are none.

    "It is kept by {keeper}." and "It is run by {keeper}." give ("kept by {keeper}", "run by {keeper}").
    """
    spans, slots, new_slots = changed_spans(old, new), list(FIELD.finditer(old)), list(FIELD.finditer(new))
    if not slots or FIELD.findall(old) != FIELD.findall(new) or any("{" in old[a] + new[b] for a, b in spans):
        return
    by_slot = defaultdict[int, list[tuple[slice, slice]]](list)
    for gone, added in spans:
        # A slot that starts the sentence is mostly the subject, so the words beside it belong to the next one.
        gaps = [
            max(slot.start() - gone.stop, gone.start - slot.end()) + len(old) * (not slot.start()) for slot in slots
        ]
        by_slot[min(reversed(range(len(slots))), key=gaps.__getitem__)].append((gone, added))
    for at, changes in by_slot.items():
        (first, new_first), (last, new_last) = changes[0], changes[-1]
        start, end = min(slots[at].start(), first.start), max(slots[at].end(), last.stop)
        new_start, new_end = min(new_slots[at].start(), new_first.start), max(new_slots[at].end(), new_last.stop)
        # Added words need the word before them too, or they would be added wherever the slot is.
        lead = "" if old[first] else regex.findall(r"[^\s{}]* ?$", old[:start])[0]
        yield lead + old[start:end], lead + new[new_start:new_end]
