"""What can be decided exactly about anyone's text: its signs, units, numbers, comparisons and weekdays."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain

import regex
from babel.numbers import get_currency_symbol

from keras_dcnlg.analysis.alignment.dates import find_dates
from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber, context_of, find_numbers, measure_after
from keras_dcnlg.analysis.alignment.slots import with_paraphrases, with_slots
from keras_dcnlg.analysis.alignment.typed import SURE, sureness
from keras_dcnlg.analysis.alignment.words import find_words, text_key
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.checking.literals import bare_literal
from keras_dcnlg.checking.reasons import CONTRADICTED, FACT_REASONS, UNSUPPORTED, WORD_REASONS, Doubt
from keras_dcnlg.data import Triple
from keras_dcnlg.values.cells import NEW_COLUMN, Column, Table
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.derived import UNDEFINED, role_names
from keras_dcnlg.values.keys import SHARED, join_key
from keras_dcnlg.values.numerals import weekdays
from keras_dcnlg.values.quantities import read_quantity

NEGATION_REACH = 3  # In words before a value.


def doubts_by_rule(
    alignment: Alignment, vocabulary: Vocabulary, relation_words: Mapping[str, Sequence[str]]
) -> list[Doubt]:
    """Return what a text says against its input, and the numbers and weekdays in it that no value gives."""
    table = vocabulary.table or _table_of(alignment.triples, vocabulary, relation_words)
    alignment = with_paraphrases(with_slots(alignment, vocabulary.cues), vocabulary.phrases)
    text = _Text(alignment, vocabulary, table, relation_words)
    misstated, unsupported = text.stray_numbers()
    false = [
        *text.wrong_measures(),
        *misstated,
        *text.wrong_cases(),
        *text.wrong_order(),
        *text.denied(),
    ]
    columns = table.columns_in(alignment.triples)
    doubts = [Doubt(FACT_REASONS[CONTRADICTED], columns.get(name, name), value) for _, name, value in false]
    doubts += [Doubt(WORD_REASONS[UNSUPPORTED], "", words) for words in (*unsupported, *text.stray_weekdays())]
    return list(dict.fromkeys(doubts))


def _table_of(triples: Sequence[Triple], vocabulary: Vocabulary, relation_words: Mapping[str, Sequence[str]]) -> Table:
    """Return a column for each relation with a number. Its unit is the one that its name ends in, or the texts' own."""
    columns = {}
    for _, relation, value in triples:
        if read_quantity(bare_literal(value), "."):
            words = relation_words[relation]
            names = (" ".join(words[at:]) for at in range(1, len(words))), [vocabulary.units.get(relation, "")]
            units = (measure_after(name, 0, vocabulary.language) for name in chain(*names))
            columns[relation] = Column(kind="number", measure=next(filter(None, units), ""))
    return Table(columns=columns)


class _Text:
    """A text with its mentions. Most methods yield the facts that it contradicts."""

    def __init__(
        self, alignment: Alignment, vocabulary: Vocabulary, table: Table, relation_words: Mapping[str, Sequence[str]]
    ) -> None:
        self._relation_words = {
            name: [word.lower() for word in relation_words[name]] for _, name, _ in alignment.triples
        }
        self._alignment, self._vocabulary, self._table, self._language = (
            alignment,
            vocabulary,
            table,
            vocabulary.language,
        )
        self._text, self._facts = (
            without_markup(alignment.text),
            dict(zip(alignment.slots, alignment.triples, strict=True)),
        )
        self._said = [
            (mention, self._facts[mention.slot]) for mention in alignment.mentions if mention.slot in self._facts
        ]
        self._numbers = find_numbers(self._text, self._language)
        licensed = (vocabulary.licences.get(fact.relation, ()) for fact in alignment.triples)
        # The texts' own words, such as the 5 of "out of 5".
        self._stock = {word.lower() for word in set(vocabulary.words) - set(vocabulary.guarded)}.union(*licensed)

    def wrong_measures(self) -> Iterator[Triple]:
        """The right digits have the wrong sign, currency or unit."""
        for mention, fact in self._said:
            column = self._table.columns.get(fact.relation, NEW_COLUMN)
            quantity = (
                read_quantity(bare_literal(fact.object), column.decimal_sign) if column.kind == "number" else None
            )
            number = next(
                (found for found in self._numbers if found.start <= mention.end - 1 and mention.start < found.end), None
            )
            if quantity and number:
                is_unsigned = any(format.is_unsigned for format in column.number_formats(self._language))
                is_negative = number.is_negative != self._has_opposite(mention, fact)  # As in "4 below sea level".
                has_sign = is_negative == (quantity.number < 0) or (is_unsigned and not is_negative)
                if (number.size and not has_sign) or not self._has_unit(number, bare_literal(fact.object), column):
                    yield fact

    def _has_unit(self, number: WrittenNumber, cell: str, column: Column) -> bool:
        """Return whether any currency or unit beside a number is its cell's own, or else its column's."""
        language, is_own = self._language, column.quantity(cell) is None
        affixes = cell + "".join(
            format.prefix + format.suffix for format in column.number_formats(language) if not is_own
        )
        digits = max(at for at, sign in enumerate(cell) if sign.isdigit())
        measure = measure_after(cell, digits + 1, language) if is_own else column.measure
        given = measure_after(self._text, number.end, language)

        def signs(text: str, unit: str) -> set[str]:
            symbol = get_currency_symbol(unit, language.locale) if unit.isupper() else ""
            return set(regex.findall(r"\p{Sc}", text + symbol))

        due, written = signs(affixes, measure), signs(number.prefix + number.suffix, given)
        if written and (due or measure):
            return written <= due
        return not (given and measure) or given == measure or (is_own and given in cell)

    def stray_numbers(self) -> tuple[list[Triple], list[str]]:
        """Return the facts in whose place another number stands, and the other numbers that no cell gives."""
        cells = (find_numbers(part, self._language) for fact in self._alignment.triples for part in fact)
        given: set[Decimal] = {number.size for numbers in cells for number in numbers}
        given.update(map(Decimal, Counter(fact[:2] for fact in self._alignment.triples).values()))  # "Two leaders".
        unsaid = [fact for slot, fact in self._facts.items() if all(mention.slot != slot for mention, _ in self._said)]
        taken, misstated, unsupported = [mention[:2] for mention in self._alignment.mentions], [], []
        for number in self._numbers:
            words = self._text[number.start : number.end]
            if any(start < number.end and number.start < end for start, end in taken) or words.lower() in self._stock:
                continue
            taken.append(number[:2])
            context = context_of(self._text, number.start, number.end)
            places = {fact: sureness(self._table.columns.get(fact.relation, NEW_COLUMN), context) for fact in unsaid}
            if places and places[best := max(places, key=places.__getitem__)] >= SURE and best.object != UNDEFINED:
                misstated.append(best)
                unsaid.remove(best)
            elif number.size not in given and not number.has_other_uses:
                unsupported.append(words)
        return misstated, unsupported

    def wrong_cases(self) -> Iterator[Triple]:
        """The text has the words for another case of a condition, and none for the row's own."""
        said = {fact for _, fact in self._said}
        for slot, fact in self._facts.items():
            if fact not in said and fact.relation in self._table.conditions:
                others = [
                    phrase
                    for phrases in (self._table.conditions[fact.relation].wordings or {}).values()
                    for phrase in phrases
                ]
                found = with_paraphrases(self._alignment, {join_key(fact.relation, fact.object): others})
                if any(mention.slot == slot for mention in found.mentions):
                    yield fact

    def wrong_order(self) -> Iterator[Triple]:
        """A word such as "defeated" stands between the two sides' names, in the order that it never has."""
        if (groups := self._table.groups) is None:
            return
        names = [
            next((mention for mention, fact in self._said if fact.relation == role), None)
            for role in role_names(groups.named_by)
        ]
        if names[0] and names[1]:
            higher, lower = names[0], names[1]
            between = {word.key for word in find_words(self._text[min(higher, lower).end : max(higher, lower).start])}
            right, wrong = (groups.higher_first, groups.lower_first)[:: 1 if higher < lower else -1]
            if between.intersection(wrong) and not between.intersection(right):
                yield from (fact for fact in self._facts.values() if fact.relation == groups.swapped_fact[0])

    def denied(self) -> Iterator[Triple]:
        """A negation that training never had there stands just before a value."""
        for mention, fact in self._said:
            column, usual = (
                self._table.columns.get(fact.relation, NEW_COLUMN),
                self._vocabulary.cues.get(fact.relation, {}),
            )
            # A category may be said by denying another, which the checker has learnt to read.
            if not column.is_closed and not mention.slot.startswith(SHARED):
                negations = self._words_before(mention) & set(self._language.negations)
                if any(not any(cue.startswith("<") and cue.endswith(word) for cue in usual) for word in negations):
                    yield fact

    def _has_opposite(self, mention: Mention, fact: Triple) -> bool:
        """Return whether the words up to the next values have the opposite of a relation's word, and not that word."""
        start = max((other.end for other in self._alignment.mentions if other.end <= mention.start), default=0)
        end = min(
            (other.start for other in self._alignment.mentions if other.start >= mention.end), default=len(self._text)
        )
        before, after = (
            regex.split(r"[,;.!?]", part) for part in (self._text[start : mention.start], self._text[mention.end : end])
        )
        words = set(regex.findall(r"\pL+", f"{before[-1]} {after[0]}".lower()))
        given = {word for name in self._relation_words.values() for word in name}
        pairs = (pair[::step] for pair in self._language.opposites for step in (1, -1))
        named = self._relation_words[fact.relation]
        return any(word in named and word not in words and opposite in words - given for word, opposite in pairs)

    def _words_before(self, mention: Mention) -> set[str]:
        start = max((other.end for other in self._alignment.mentions if other.end <= mention.start), default=0)
        clause = regex.split(r"[,;:.!?]", self._text[start : mention.start])[-1]
        return set(regex.findall(r"\pL+", clause.lower())[-NEGATION_REACH:])

    def stray_weekdays(self) -> list[str]:
        """Return the weekdays that no cell names, and that are no cell's date."""
        facts, language = self._alignment.triples, self._language
        cells = " ".join(text_key(part) for fact in facts for part in fact)
        dates = [
            read_date(cell, self._table.columns.get(name, NEW_COLUMN).date_order, language) for _, name, cell in facts
        ]
        given = {weekdays(language)[date.whole().weekday()].lower() for date in dates if date and date.day}
        named = (self._text[day.start : day.end] for day in find_dates(self._text, language) if not any(day.date))
        return [day for day in named if day.lower() not in given | self._stock and text_key(day) not in cells]
