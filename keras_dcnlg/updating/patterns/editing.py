"""Work out, from the edits of some rows, the patterns, formats and conditions that make them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

import regex

from keras_dcnlg.analysis.alignment.dates import WrittenDate
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber
from keras_dcnlg.analysis.columns.dates import date_formats
from keras_dcnlg.analysis.columns.formats import Use, number_formats
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import ColumnWording, Wording, WrittenPattern
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.patterns.notation import Notation
from keras_dcnlg.patterns.pattern import relations_of
from keras_dcnlg.updating.networks.finding import Change
from keras_dcnlg.updating.patterns.reading import FIELD, CorrectedRow, Edit, Mention, changed_spans
from keras_dcnlg.updating.patterns.refusing import check_edit
from keras_dcnlg.values.cells import NEW_COLUMN, Format, Table
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.quantities import Quantity

LEAST_ROWS = 2  # On each side of a limit that is to tell two wordings apart.
Edited = list[tuple[CorrectedRow, Edit]]
_WRITE_IT = "Correct fewer things at once, or write the pattern in a wording file."


class PatternEditor:
    """Turns corrected rows into a wording.

    Args:
        entries: The patterns in force.
        wording: The run's own rules.
        table: Its table, with any new columns of the rows.
        notation: That of the table.
        vocabulary: Its vocabulary.

    Attributes:
        changes: What `learn` has changed.
    """

    def __init__(
        self, entries: Sequence[Entry], wording: Wording, table: Table, notation: Notation, vocabulary: Vocabulary
    ) -> None:
        self._entries, self._table, self._notation, self._vocabulary = entries, table, notation, vocabulary
        self._wording, self._named = wording, list[tuple[str, str]]()
        self._replaced, self._added = dict[WrittenPattern, WrittenPattern](), list[WrittenPattern]()
        self.changes = list[Change]()

    def learn(self, rows: Sequence[CorrectedRow], facts: Sequence[str]) -> Wording:
        """Return the run's rules with the corrections. If any `facts` are named, only theirs count.

        Raises:
            InputError: A correction contradicts its row or another correction, or nothing explains it.
        """
        self._named = [_named(fact, rows) for fact in facts]
        edited = [(row, edit) for row in rows for edit in row.edits() if self._is_named(row, edit)]
        repeats = Counter(edit.text for _, edit in edited)
        for row, edit in edited:
            check_edit(row, edit, repeats[edit.text] > 1, self._entries, self._table, self._vocabulary)
        self._learn_formats(edited)
        self._learn_values(edited)
        groups = defaultdict[object, Edited](list)
        for row, edit in edited:
            groups[tuple(one.entry.written for one in edit.old) or edit.text].append((row, edit))
        for group in groups.values():
            self._learn_sentence(group, rows)
        for row in rows if not facts else ():
            self._learn_order(row)
        kept = [one for one in self._wording.patterns if one not in self._replaced]
        edits = [one for one in self._replaced.values() if one.text != one.replaces or one.place not in (None, "first")]
        self.changes = list({(one.key, one.how, one.wording): one for one in self.changes}.values())
        return self._wording.model_copy(update={"patterns": tuple(dict.fromkeys([*kept, *edits, *self._added]))})

    def _is_named(self, row: CorrectedRow, edit: Edit) -> bool:
        said = {name.partition("\n")[0] for one in edit.old for name in one.entry.patterns[0].says}
        facts = (fact for fact in row.facts if fact[0] in said or not edit.old)
        return not self._named or any(fact in self._named or (fact[0], "") in self._named for fact in facts)

    def _set(self, relation: str, rules: ColumnWording) -> None:
        self._wording = self._wording.updated(Wording(columns=dict.fromkeys(self._table.columns_of(relation), rules)))

    def _learn_formats(self, edited: Edited) -> None:
        by_column = defaultdict[str, list[tuple[CorrectedRow, Mention, WrittenNumber | WrittenDate, str]]](list)
        for row, edit in edited:
            for found in edit.respelt:
                by_column[found[0].relation].append((row, *found))
        language = self._table.language
        for name, own in by_column.items():
            column = self._table.columns[name]
            dates = [found for _, _, found, _ in own if isinstance(found, WrittenDate)]
            uses = [
                Use(at, column.quantity(mention.value) or Quantity(found.size), found, words)
                for at, (_, mention, found, words) in enumerate(own)
                if isinstance(found, WrittenNumber)
            ]
            formats: list[Format] = (
                [*date_formats(dates, language)] if dates else [*number_formats(uses, Decimal(1), language)]
            )
            misfits = [
                [one for one in own if column.write(one[1].value, format, language) != one[3]] for format in formats
            ]
            if all(misfits):
                row, mention, _, words = min(misfits, key=len)[0]
                raise row.contradiction(name, mention.value, words)
            self._set(name, ColumnWording(format=(format := str(formats[misfits.index([])]))))
            self.changes.append(Change(name, None, "format", format))

    def _learn_values(self, edited: Edited) -> None:
        for mention, words in (found for _, edit in edited for found in edit.reworded):
            self._set(mention.relation, ColumnWording(values={mention.value: (words,)}))
            self.changes.append(Change(mention.relation, mention.value, "value", words))

    def _learn_sentence(self, group: Edited, rows: Sequence[CorrectedRow]) -> None:
        """Learn what the rows make of one pattern, or of several; or a sentence that they add."""
        (row, edit), variants = group[0], defaultdict[str, list[CorrectedRow]](list)
        for one, own in group:
            variants[self._as_pattern(own)].append(one)
        old = [one.entry for one in edit.old]
        self._add_new_columns(list(variants))
        if len(variants) > 1:
            for text, when in self._told_apart(variants, group):
                self._add(text, old, when, edit)
        elif not (text := next(iter(variants))):
            self._remove(old[0], row)
        elif not old:
            has_slot = relations_of(self._notation.parts_of(text))
            self._add(text, old, [] if has_slot else [self._reason_for(text, variants[text], rows)], edit)
        elif len(old) > 1 or not set(FIELD.findall(text)) - {f"{{{self._notation.subject}}}"} <= set(
            FIELD.findall(old[0].written.text)
        ):
            self._add(text, old, [], edit)
        elif text != old[0].written.text:
            values = [(name, value) for name, value in self._named if value and (name, value) in row.facts]
            if narrowed := [
                f'{{{name}}} = "{value}"' for name, value in values if (name, value) not in old[0].patterns[0].when
            ]:
                self._add(text, old, narrowed, edit)
            else:
                self._replace(old[0], text)

    def _as_pattern(self, edit: Edit) -> str:
        """Return an edit's text, without the changes that filling in the old pattern made, as from "a" to "an"."""
        if len(edit.old) != 1 or not edit.text:
            return edit.text
        (sentence,) = edit.old
        filled = sentence.text.replace("{", "{{").replace("}", "}}")
        for mention in sentence.mentions:
            filled = filled.replace(mention.words, mention.field, 1)
        printed = sentence.entry.written.text
        if filled == edit.text:
            return printed
        text = edit.text
        for start, end, new_start, new_end in changed_spans(printed, filled):
            after, before = filled[new_end:].partition("}"), filled[:new_start].rpartition("{")
            for context in (after[0] + after[1], before[1] + before[2]):
                is_before_slot = context.lstrip().startswith("{") and context == after[0] + after[1]
                form = "{0}{1}" if is_before_slot else "{1}{0}"
                used, meant = (form.format(words, context) for words in (filled[new_start:new_end], printed[start:end]))
                if new_end > new_start and end > start and FIELD.fullmatch(context.strip()):
                    text = text.replace(used, meant, 1)
        return text

    def _add_new_columns(self, texts: Sequence[str]) -> None:
        for name in (name for text in filter(None, texts) for name in relations_of(self._notation.parts_of(text))):
            if name not in {*self._vocabulary.said, *self._table.derived, *self._wording.columns}:
                sentence = self._table.language.fallback_without_subject.replace("{relation}", name)
                self._set(name, ColumnWording(sentence=sentence))

    def _add(self, text: str, old: Sequence[Entry], when: Sequence[str], edit: Edit) -> None:
        """Add a pattern that is preferred to the `old` ones wherever it fits."""
        says = tuple(dict.fromkeys(name for one in old for name in one.written.says or ()))
        place: str | float = "first"
        if (before := old[0] if old else edit.before) and not (old and before.patterns[0].opens):
            share = before.patterns[0].places[0] + 0.01 * (not old)
            place = "last" if share > 1 else round(max(share, 0), 3)
        tests = tuple(dict.fromkeys([*(test for one in old for test in one.written.when), *when]))
        added = WrittenPattern.model_validate({"text": text, "when": tests, "says": says, "place": place})
        self._added.append(added)
        pattern = self._notation.read(added)[0]
        tested = [
            (name, value) for name, value in pattern.when if any(f'{{{name}}} = "{value}"' == test for test in when)
        ]
        said = {name for one in old for name in one.patterns[0].says}
        names = [name for name in pattern.says if name not in said] or pattern.says[:1]
        facts: Sequence[tuple[str, str | None]] = tested or [(name, None) for name in names]
        self.changes += [
            Change(name, value, "sentence", str(added) if when and not tested else text) for name, value in facts
        ]

    def _remove(self, entry: Entry, row: CorrectedRow) -> None:
        says = entry.patterns[0].says
        facts = [fact for fact in row.facts if fact[0] in [name.partition("\n")[0] for name in says]]
        if not says:
            self._replaced[entry.written] = entry.written.model_copy(update={"status": "rejected"})
            self.changes.append(Change("", None, "silence", entry.written.text))
        elif len(facts) == 1 and self._table.columns.get(facts[0][0], NEW_COLUMN).is_closed:
            self._set(facts[0][0], ColumnWording(sentences={facts[0][1]: ""}))
            self.changes.append(Change(*facts[0], "silence"))
        else:
            mend = "To leave a column out of all texts, name the others with --only."
            raise row.refusal(f'the text lacks "{entry.written.text}"', mend)

    def _replace(self, entry: Entry, text: str) -> None:
        """Give a pattern a new text, and change the same words in the other patterns of that fact."""
        old, pattern = entry.written.text, entry.patterns[0]
        self._rewrite(entry, text)
        phrases = list(_changed_phrases(old, text))
        is_whole = not phrases or not FIELD.search(old)
        for before, after in [(old, text)] if is_whole else phrases:
            name = next(iter(relations_of(self._notation.parts_of(before)) or pattern.says), "")
            values = [value for other, value in pattern.when if other == name.partition("\n")[0] and value[:1] != "\n"]
            # Words that only some rows call for, such as "rose", stay with those rows.
            conditions = {fact for fact in pattern.when if fact[0] in self._table.conditions or fact[1] in values}
            for other in self._entries:
                is_alike = other.patterns and other is not entry and conditions <= set(other.patterns[0].when)
                now = self._replaced.get(other.written, other.written).text
                if is_alike and (now == old if is_whole else before in now and after not in now.replace(before, "", 1)):
                    self._rewrite(other, now.replace(before, after, 1))
            value = values[0] if values and name not in self._table.conditions else None
            self.changes.append(Change(name.partition("\n")[0], value, "sentence" if is_whole else "words", after))

    def _rewrite(self, entry: Entry, text: str, place: float | None = None) -> None:
        written = self._replaced.get(entry.written, entry.written)
        is_own = entry.patterns[0].origin == "written" and entry.written.replaces is None
        changed = {"text": text, "replaces": None if is_own else entry.written.replaces or entry.written.text}
        self._replaced[entry.written] = written.model_copy(update=changed | ({} if place is None else {"place": place}))

    def _learn_order(self, row: CorrectedRow) -> None:
        """Give the later sentences that the user has moved each other's places."""
        order = [one.entry for one in row.order if one is not row.sentences[0]]
        before = [one.entry for one in row.sentences[1:] if one.entry in order]
        places = sorted(min(one.patterns[0].places[0], 1.0) for one in before)
        for at, (entry, place) in enumerate(zip(order, places, strict=True)) if order != before else ():
            text = self._replaced.get(entry.written, entry.written).text
            self._rewrite(entry, text, round(0.9 * place + 0.1 * at / len(order), 3))
            if entry is not before[at]:
                self.changes.append(Change(next(iter(entry.patterns[0].says), ""), None, "place", text))

    def _reason_for(self, text: str, having: Sequence[CorrectedRow], rows: Sequence[CorrectedRow]) -> str:
        """Return the condition for an added sentence that has no value: one that only the rows with it fulfil."""
        shared = [fact for fact in self._closed(having[0]) if all(fact in row.facts for row in having)]
        if named := [fact for fact in shared if fact in self._named]:
            shared = named
        else:
            others = [row for row in rows if row not in having]
            shared = [fact for fact in shared if others and not any(fact in row.facts for row in others)]
        if len(shared) != 1:
            mend = "Name the fact that it says with --facts COLUMN=VALUE. For all texts, add it to a wording file."
            raise having[0].refusal(
                f'"{text}" has none of the row\'s values, so it would change texts without its fact', mend
            )
        return '{%s} = "%s"' % shared[0]  # noqa: UP031

    def _told_apart(self, variants: dict[str, list[CorrectedRow]], group: Edited) -> Iterator[tuple[str, list[str]]]:
        """Yield each of the wordings that rows give one pattern, with a condition that holds only in its own rows."""
        if "" not in variants:
            columns = dict.fromkeys(name for name, _ in self._closed(group[0][0]))
            for name in sorted(columns, key=lambda one: len({dict(row.facts).get(one) for row, _ in group})):
                values = [{dict(row.facts).get(name, "") for row in own} for own in variants.values()]
                if sum(map(len, values)) == len(set().union(*values) - {""}) < len(group):
                    for text, own_values in zip(variants, values, strict=True):
                        yield from ((text, [f'{{{name}}} = "{value}"']) for value in sorted(own_values))
                    return
            if len(variants) == 2 and (limit := self._limit(*variants.values())):
                name, low_first, least = limit
                signs = ("<", ">=") if low_first else (">=", "<")
                yield from (
                    (text, [f"{{{name}}} {sign} {least:f}"]) for text, sign in zip(variants, signs, strict=True)
                )
                return
        first, second = (own[0] for own in list(variants.values())[:2])
        cause = f"its correction differs from that of {first.place}, and no column tells the two rows apart"
        raise second.refusal(cause, _WRITE_IT)

    def _limit(self, first: Sequence[CorrectedRow], second: Sequence[CorrectedRow]) -> tuple[str, bool, Decimal] | None:
        """Return the only column whose numbers part two sets of rows, whether the first are lower, and the limit."""
        found = []
        for name, column in self._table.columns.items() if min(len(first), len(second)) >= LEAST_ROWS else ():
            sides = [[column.quantity(dict(row.facts).get(name, "")) for row in own] for own in (first, second)]
            if column.kind == "number" and all(map(all, sides)):
                low, high = sorted(([one.number for one in side if one] for side in sides), key=min)
                found += [(name, sides[0][0] is not None and sides[0][0].number in low, min(high))] * (
                    max(low) < min(high)
                )
        return found[0] if len(found) == 1 else None

    def _closed(self, row: CorrectedRow) -> list[tuple[str, str]]:
        return [fact for fact in row.facts if self._table.columns.get(fact[0], NEW_COLUMN).kind in ("flag", "category")]


def _changed_phrases(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each change of words, with all that lies between it and the nearest slot; or none if slots have changed."""
    spans, slots = changed_spans(old, new), [found.span() for found in FIELD.finditer(old)]
    if FIELD.findall(old) != FIELD.findall(new) or any("{" in old[a:b] + new[c:d] for a, b, c, d in spans):
        return
    new_slots, reached = [found.span() for found in FIELD.finditer(new)], dict[int, list[tuple[int, ...]]]()
    for span in spans if slots else ():
        # The subject is in every text, so words beside it belong to the next slot.
        distances = [max(first - span[1], span[0] - last) + len(old) * (first == 0) for first, last in slots]
        reached.setdefault(min(range(len(slots)), key=lambda at: (distances[at], -at)), []).append(span)
    for at, own in reached.items():
        start, end = min(slots[at][0], own[0][0]), max(slots[at][1], own[-1][1])
        new_start, new_end = min(new_slots[at][0], own[0][2]), max(new_slots[at][1], own[-1][3])
        # Added words need the word before them too, or they would be added wherever the slot is.
        lead = regex.search(r"[^\s{}]* ?$", old[:start])[0] * (own[0][0] == own[0][1])
        yield lead + old[start:end], lead + new[new_start:new_end]


def _named(fact: str, rows: Sequence[CorrectedRow]) -> tuple[str, str]:
    """Return the relation and any value that `column` or `column=value` means."""
    name, _, value = (part.strip() for part in fact.partition("="))
    facts = [one for row in rows for one in row.facts]
    if not (own := [one for one in facts if column_key(one[0]) == column_key(name)]):
        raise InputError(f"--facts {fact}: no correction has '{name}'. {suggest(name, dict(facts))}")
    values = {"": ""} | {other.lower(): other for _, other in own}
    if value.lower() not in values:
        raise InputError(
            f"--facts {fact}: no correction has that value. {suggest(value, filter(None, values.values()))}"
        )
    return own[0][0], values[value.lower()]
