"""Keep only the sentences that say what a row determines, each with the conditions under which it is true."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.language.base import Gender
from keras_dcnlg.patterns.learning.evidence import (
    COMMON_PLACE,
    LEAST_SUPPORT,
    ORDER,
    USUAL,
    Evidence,
    grams_of,
    keys_of,
)
from keras_dcnlg.patterns.learning.preferences import STOCK
from keras_dcnlg.patterns.pattern import EMPTY, NOT, SENTENCE, STARTS, SUBJECT, Fact, Part, Parts, Pattern, relations_of
from keras_dcnlg.values.cells import Table

A_WORDING = 0.15  # A phrase in a smaller share of a value's rows more likely goes with it than says it.
SOUND = 3  # So many rows must have each run of words in a pattern. With fewer it is thin.


class Proposal(NamedTuple):
    """A sentence that may become a pattern. The fields are as in `Pattern`."""

    parts: Parts
    when: frozenset[Fact]
    opens: bool


class Judge:
    """Gives a proposal its conditions, or turns it down."""

    def __init__(
        self, evidence: Evidence, vocabulary: Vocabulary, table: Table, openings: Mapping[str, Sequence[str]]
    ) -> None:
        self._evidence, self._vocabulary, self._table = evidence, vocabulary, table
        self._usual = {
            name: NOT + STARTS + "|".join(shape.removeprefix(STARTS) for shape in shapes)
            for name, shapes in openings.items()
        }
        self._guarded, self._unsaid = set(vocabulary.guarded), vocabulary.unsaid
        self._categories = [name for name, column in table.columns.items() if column.kind == "category"]
        self._hints = {name for name, one in table.conditions.items() if not one.is_required}
        required = {name: one for name, one in table.conditions.items() if one.wordings and one.is_required}
        self._dependents = {name: {name, *one.dependents} for name, one in required.items()}

    def inherited(self, parts: Parts, facts: Iterable[Fact]) -> frozenset[Fact]:
        """Return the row's gender for a pronoun, and its case of each condition that goes with these slots.

        The lack of a "minus" says a case too.
        """
        said, keys, language = set(relations_of(parts)), {part.key for part in parts}, self._vocabulary.language
        genders = [gender for gender in language.genders if not keys.isdisjoint(gender.pronouns)]
        return frozenset(
            fact
            for fact in facts
            if said & self._dependents.get(fact[0], set()) or any(self._gives(gender, fact) for gender in genders)
        )

    def _gives(self, gender: Gender, fact: Fact) -> bool:
        is_its_column = regex.fullmatch(self._vocabulary.language.gender_relation, fact[0])
        return bool(
            regex.fullmatch(gender.value, fact[1]) or (is_its_column and regex.fullmatch(gender.short_value, fact[1]))
        )

    def __call__(self, proposal: Proposal, is_by_rule: bool = False) -> Pattern | None:
        """Return the pattern, if any. One that was cut by a rule may have a seam that no reference has."""
        (parts, inherited, opens), evidence = proposal, self._evidence
        keys, said, mentions = keys_of(parts), relations_of(parts), Counter(part.relation for part in parts)
        if evidence.lacks_a_half(keys) or not self._unsaid.isdisjoint(said) or any(mentions[name] > 1 for name in said):
            return None
        opens &= SUBJECT in mentions or not self._table.has_subject
        supports = sorted(map(evidence.support, grams_of(evidence.frame_of(parts), [ORDER])))
        if (
            support := min([*supports[is_by_rule * (ORDER - 1) :][:1], *map(evidence.support, grams_of(keys, [1]))])
        ) < LEAST_SUPPORT:
            return None
        for gender in (one for one in self._vocabulary.language.genders if not set(keys).isdisjoint(one.pronouns)):
            if not any(self._gives(gender, fact) for fact in inherited):
                return None
        when = {*inherited, *((part.relation, part.value) for part in parts if part.value)}
        when |= {(part.relation, part.shape) for part in parts if part.shape}
        unshaped = (part.relation for part in parts[1:] if not (part.text or part.shape))
        when |= {(name, self._usual[name]) for name in unshaped if name in self._usual}
        when |= evidence.conditions(parts, grams_of(keys, [1, 2]))
        # Words that go with a slot may stand without it only where its cell is empty. Elsewhere it was just not found.
        for name in () if is_by_rule else evidence.needs(parts).difference(said):
            if not evidence.stand_without(parts, name):
                return None
            when.add((name, EMPTY))
        if any((name, EMPTY) in when for name, value in when if value != EMPTY):
            return None
        is_wordless = not any(map(str.isalpha, "".join(part.text for part in parts)))
        if is_wordless and len(said) == 1 and SUBJECT not in mentions:
            when.add((said[0], SENTENCE))  # It is nothing but its cell.
        elif is_wordless and supports[0] < COMMON_PLACE * evidence.everything.bit_count():
            return None  # What is left when a cut takes the verb.
        fitting = evidence.fitting(said, when)
        if (
            not (fitting or is_by_rule)
            or self._states_more(parts, fitting or evidence.fitting(said))
            or evidence.claims(parts, fitting or evidence.fitting(said))
            or self._fills_a_slot(parts, {name for name, value in when if value != EMPTY})
            or not (said or self._is_stock(parts, fitting))
        ):
            return None
        if support < SOUND and is_by_rule:
            return None  # With so little behind it, it may be no sentence.
        when |= evidence.exceptions(parts, fitting)
        is_thin = support < SOUND or self._has_rivals(parts)
        turns = {word: rival for word, rival in evidence.turns(keys).items() if evidence.share(word, fitting) < STOCK}
        return Pattern(parts=parts, when=tuple(sorted(when)), opens=opens, is_thin=is_thin, rivals=tuple(turns.items()))

    def _states_more(self, parts: Parts, fitting: int) -> bool:
        """Return whether it has a name, a number, a weekday or a wording that the `fitting` rows do not call for.

        That a word goes only with some fact is not enough: a wind chill of 20 is always on a cold day.
        """
        licensed = {word for name in relations_of(parts) for word in self._vocabulary.wording.get(name, ())}

        def least_share(part: Part) -> float:
            if part.value:
                return STOCK if part.relation in self._hints else A_WORDING
            if part.relation or part.text not in self._guarded or part.key in self._vocabulary.language.gendered:
                return 0.0
            return STOCK if part.text.lower() not in licensed else 0.0 if part.text.islower() else USUAL

        return any(self._evidence.share(part.key, fitting) < least_share(part) for part in parts)

    def _fills_a_slot(self, parts: Parts, tested: set[str]) -> bool:
        """Return whether a word stands where references mostly have a category, and so may say one of its values."""
        support, said = self._evidence.support, relations_of(parts)
        slots = [Part(relation=name).key for name in self._categories if name not in {*said, *tested}]
        return any(
            support((before.key, slot)) > support((before.key, word.key)) > support((slot, word.key))
            for before, word in pairwise(parts)
            if before.relation and not word.relation and word.text.isalpha()
            for slot in slots
        )

    def _has_rivals(self, parts: Parts) -> bool:
        """Return whether it has a word that mostly gives way to others, as "east" may, with no condition to decide."""
        return any(
            self._evidence.is_outvoted(gram) and not self._evidence.conditions(parts, [gram[1:2]])
            for gram in grams_of(keys_of(parts), [3])
        )

    def _is_stock(self, parts: Parts, fitting: int) -> bool:
        counts = ((self._evidence.texts_with[(part.key,)] & fitting).bit_count() for part in parts)
        return min(counts) >= STOCK * fitting.bit_count()
