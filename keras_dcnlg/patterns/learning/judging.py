"""Keep only the sentences that say what a row determines, each with the conditions under which it is true."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.learning.evidence import (
    COMMON_PLACE,
    LEAST_SUPPORT,
    ORDER,
    SOUND,
    STOCK,
    USUAL,
    Evidence,
    grams_of,
    keys_of,
)
from keras_dcnlg.patterns.pattern import EMPTY, NOT, SENTENCE, STARTS, SUBJECT, Fact, Part, Parts, Pattern, relations_of
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.tokens import allowed_pronouns

WORDING_SHARE = 0.15  # A phrase in a smaller share of a value's rows more likely goes with the value than says it.


class Proposal(NamedTuple):
    """A sentence that may become a pattern. The fields are as in `Pattern`."""

    parts: Parts
    when: frozenset[Fact]
    opens: bool


class Judge:
    """Gives a proposal its conditions, or turns it down. `openings` is the result of `odd_openings`."""

    def __init__(
        self, evidence: Evidence, vocabulary: Vocabulary, table: Table, openings: Mapping[str, Sequence[str]]
    ) -> None:
        self._evidence, self._vocabulary, self._table = evidence, vocabulary, table
        self._guarded, self._unsaid, self._gendered = (
            set(vocabulary.guarded),
            vocabulary.unsaid,
            vocabulary.language.gendered,
        )
        self._categories = [name for name, column in table.columns.items() if column.kind == "category"]
        self._usual_opening = {
            name: NOT + STARTS + "|".join(shape.removeprefix(STARTS) for shape in shapes)
            for name, shapes in openings.items()
        }
        self._optional_conditions = {name for name, test in table.conditions.items() if not test.is_required}
        self._dependents = {
            name: {name, *test.dependents}
            for name, test in table.conditions.items()
            if test.wordings and test.is_required
        }

    def inherited(self, parts: Parts, facts: Iterable[Fact]) -> frozenset[Fact]:
        """Return the facts of a sentence's own row that it is true only with.

        They are the gender behind a pronoun, and the row's case of each required condition on its slots. A sentence
        says such a case even by lacking a word, such as "minus".
        """
        said, pronouns = set(relations_of(parts)), self._gendered.intersection(part.key for part in parts)
        return frozenset(
            fact
            for fact in facts
            if said & self._dependents.get(fact[0], set()) or (pronouns and pronouns & self._pronouns_for([fact]))
        )

    def __call__(self, proposal: Proposal, is_by_rule: bool = False) -> Pattern | None:
        """Return a proposal's pattern, if any. One that `is_by_rule` may have one seam that no reference has."""
        (parts, inherited, opens), evidence = proposal, self._evidence
        keys, said, mentions = keys_of(parts), relations_of(parts), Counter(part.relation for part in parts)
        if evidence.lacks_a_half(keys) or any(name in self._unsaid or mentions[name] > 1 for name in said):
            return None
        supports = sorted(map(evidence.support, grams_of(evidence.frame_of(parts), [ORDER])))
        support = min([*supports[ORDER - 1 if is_by_rule else 0 :], *map(evidence.support, grams_of(keys, [1]))])
        # What a rule has made, with so little support, may be no sentence at all.
        if support < (SOUND if is_by_rule else LEAST_SUPPORT):
            return None
        if not self._gendered.intersection(keys) <= self._pronouns_for(inherited):
            return None
        if (when := self._conditions(proposal, is_by_rule)) is None:
            return None
        if not any(letter.isalpha() for part in parts for letter in part.text):
            if len(said) == 1 and SUBJECT not in mentions:
                when.add((said[0], SENTENCE))  # It is nothing but its cell.
            elif supports[0] < COMMON_PLACE * evidence.everything.bit_count():
                return None  # What is left when a cut takes the verb.
        fitting = evidence.fitting(said, when)
        judged_by = fitting or evidence.fitting(said)
        if (
            not (fitting or is_by_rule)
            or self._states_more(parts, judged_by)
            or evidence.has_claim(parts, judged_by)
            or self._stands_for_a_category(parts, {name for name, value in when if value != EMPTY})
            or not (said or self._is_stock(parts, fitting))
        ):
            return None
        may_open = SUBJECT in mentions or not self._table.has_subject or bool(said and not evidence.opens_with_subject)
        return Pattern(
            parts=parts,
            when=tuple(sorted(when | evidence.exceptions(parts, fitting))),
            opens=opens and may_open,
            is_thin=support < SOUND or self._has_outvoted_word(parts),
            rivals=tuple(pair for pair in evidence.rivals(keys).items() if evidence.share(pair[0], fitting) < STOCK),
        )

    def _pronouns_for(self, facts: Iterable[Fact]) -> set[str]:
        return set(allowed_pronouns([("", *fact) for fact in facts], self._vocabulary.language))

    def _conditions(self, proposal: Proposal, is_by_rule: bool) -> set[Fact] | None:
        """Return what a row must have for the words and the slots, or `None` if no row can have that."""
        parts, evidence = proposal.parts, self._evidence
        when = {*proposal.when, *evidence.conditions(parts, grams_of(keys_of(parts), [1, 2]))}
        when |= {(part.relation, value) for part in parts for value in (part.value, part.shape) if value}
        unshaped = (part.relation for part in parts[1:] if not (part.text or part.shape))
        when |= {(name, self._usual_opening[name]) for name in unshaped if name in self._usual_opening}
        # Words that go with a slot may stand without it only where its cell is empty. Elsewhere it was just not found.
        for name in () if is_by_rule else evidence.needs(parts).difference(relations_of(parts)):
            if not evidence.stand_without(parts, name):
                return None
            when.add((name, EMPTY))
        return None if any((name, EMPTY) in when for name, value in when if value != EMPTY) else when

    def _states_more(self, parts: Parts, fitting: int) -> bool:
        """Return whether it has a name, a number, a weekday or a wording that the `fitting` rows do not call for.

        That a word goes only with some fact is not enough: a wind chill of 20 is always on a cold day.
        """
        licensed = {word for name in relations_of(parts) for word in self._vocabulary.licences.get(name, ())}

        def least_share(part: Part) -> float:
            if part.value:
                return STOCK if part.relation in self._optional_conditions else WORDING_SHARE
            if part.relation or part.text not in self._guarded or part.key in self._gendered:
                return 0.0
            if part.text.lower() not in licensed:
                return STOCK
            return 0.0 if part.text.islower() else USUAL

        return any(self._evidence.share(part.key, fitting) < least_share(part) for part in parts)

    def _stands_for_a_category(self, parts: Parts, tested: set[str]) -> bool:
        """Return whether a word stands where references mostly have a category, and so may say one of its values."""
        support, said = self._evidence.support, relations_of(parts)
        slots = [Part(relation=name).key for name in self._categories if name not in {*said, *tested}]
        return any(
            support((before.key, slot)) > support((before.key, word.key)) > support((slot, word.key))
            for before, word in pairwise(parts)
            if before.relation and not word.relation and word.text.isalpha()
            for slot in slots
        )

    def _has_outvoted_word(self, parts: Parts) -> bool:
        """Return whether it has a word such as the "east" of "faces east", with no condition to tell when it holds."""
        return any(
            self._evidence.is_outvoted(gram) and not self._evidence.conditions(parts, [gram[1:2]])
            for gram in grams_of(keys_of(parts), [3])
        )

    def _is_stock(self, parts: Parts, fitting: int) -> bool:
        counts = ((self._evidence.texts_with[(part.key,)] & fitting).bit_count() for part in parts)
        return min(counts) >= STOCK * fitting.bit_count()
