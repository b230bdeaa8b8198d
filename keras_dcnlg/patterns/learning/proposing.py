"""Propose sentences that no reference has, by cutting and changing the references' own."""

from collections.abc import Container, Iterator

from keras_dcnlg.analysis.alignment.markup import tag_balance
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.patterns.learning.evidence import (
    LEAST_SUPPORT,
    ORDER,
    SEAM,
    Evidence,
    Gram,
    grams_of,
    is_content,
    keys_of,
)
from keras_dcnlg.patterns.learning.judging import Proposal
from keras_dcnlg.patterns.pattern import EMPTY, SUBJECT, Part, Parts, relations_of
from keras_dcnlg.values.cells import Table

LONGEST_CUT = 24  # In parts.
LONGEST_SUBJECT = 3  # The words before a sentence's first verb, if two sentences are to be made of it.
_BRACKETS = ("()", "[]", "“”")


class Cutter:
    """Cuts words out of a sentence where references have the words on both sides together. It needs no grammar.

    It cuts none of the `negations`. In a sentence with a flag any word may be what says no, so that loses no slot, and
    is cut only down to a sentence that a reference has.
    """

    def __init__(self, evidence: Evidence, table: Table, negations: Container[str]) -> None:
        self._evidence, self._negations = evidence, negations
        self._flags = {name for name, column in table.columns.items() if column.kind == "flag"}

    def without_extras(self, parts: Parts) -> Parts:
        """Return the sentence without the words that most references do without, as in "at [maximum] 21 knots"."""
        shortest = parts
        while True:
            if not self._has_flag(parts) or self._evidence.sentences[keys_of(parts)]:
                shortest = parts
            keys, cuts = self._evidence.frame_of(parts), []
            for start, end, support in self._cuts(parts, keys, takes_slots=False):
                # The n-grams reach as far on each side as those of the seam, so that their supports compare.
                gone = grams_of(keys[max(start + 2 - SEAM, 0) : end + SEAM], [min(SEAM, len(keys))])
                if (gain := support / max(min(map(self._evidence.support, gone)), 1)) > 1:
                    cuts.append((gain, end - start, start))
            if not cuts:
                return shortest
            _, length, start = max(cuts)
            parts = parts[:start] + parts[start + length :]

    def with_fewer_slots(self, parts: Parts) -> Iterator[Parts]:
        """Yield the sentence without each of its slots in turn, and the words that go with it."""
        best: dict[tuple[str, ...], tuple[int, int, int]] = {}
        cuts = () if self._has_flag(parts) else self._cuts(parts, self._evidence.frame_of(parts), takes_slots=True)
        for start, end, support in cuts:
            gone = tuple(relations_of(parts[start:end]))
            rest = parts[:start] + parts[end:]
            if gone and relations_of(rest) and self._evidence.needs(rest).isdisjoint(gone):
                best[gone] = max(best.get(gone, (0, 0, 0)), (support, end - start, start))
        return (parts[:start] + parts[start + length :] for _, length, start in best.values())

    def _has_flag(self, parts: Parts) -> bool:
        return any(part.relation in self._flags for part in parts)

    def _cuts(self, parts: Parts, keys: Gram, takes_slots: bool) -> Iterator[tuple[int, int, int]]:
        """Yield the start and end of each span that can go, and how many rows have the words around it together."""
        for start in range(len(parts)):
            for end in range(start + 1, min(start + LONGEST_CUT, len(parts) - (start == 0)) + 1):
                last = parts[end - 1]
                if last.relation == SUBJECT or last.key in self._negations or (last.relation and not takes_slots):
                    break
                if self._evidence.support((keys[start], keys[end + 1])) >= LEAST_SUPPORT:
                    # One slot is the safest cut. After another it may be the noun, as in "is a {colour} {kind}."
                    follows_slot = start > 0 and parts[start - 1].says_fact
                    size = ORDER + follows_slot if last.relation and end == start + 1 else SEAM
                    seam = (*keys[: start + 1][1 - size :], *keys[end + 1 :][: size - 1])
                    support = min(map(self._evidence.support, grams_of(seam, [min(size, len(seam))])))
                    if support >= LEAST_SUPPORT and _is_balanced(parts[start:end]):
                        yield start, end, support


def _is_balanced(parts: Parts) -> bool:
    keys = [part.key for part in parts]
    has_whole_tags = tag_balance(part.text for part in parts) == tag_balance(())
    return has_whole_tags and all(keys.count(pair[0]) == keys.count(pair[1]) for pair in _BRACKETS)


def shorter_by_rule(proposal: Proposal, words: ClauseWords) -> Iterator[Proposal]:
    """Yield a sentence without a slot that stands in brackets or beside another, or with one of two predicates."""
    parts, keys = proposal.parts, [part.key for part in proposal.parts]
    is_slot = [part.says_fact for part in parts]
    for at in range(1, len(parts) - 2):
        if (keys[at], is_slot[at + 1], keys[at + 2]) == ("(", True, ")"):
            yield proposal._replace(parts=parts[:at] + parts[at + 3 :])
        if is_slot[at] and is_slot[at + 1] and is_content(keys[at + 2]):  # As in "a {size} {colour} kettle".
            for gone in (place for place in (at, at + 1) if not parts[place].value):
                when = proposal.when | {(parts[gone].relation, EMPTY)}
                yield Proposal(parts[:gone] + parts[gone + 1 :], when, proposal.opens)
    # "It is red and has a lid." gives "It is red." and "It has a lid."
    verbs = [at for at, key in enumerate(keys) if key in words.auxiliaries]
    if len(verbs) == 2 and 0 < verbs[0] <= LONGEST_SUBJECT and keys[verbs[1] - 1] in words.conjunctions[:1]:
        subject, end = parts[: verbs[0]], verbs[1] - 1 - (keys[verbs[1] - 2] == ",")
        if not relations_of(subject) and relations_of(parts[:end]) and relations_of(parts[end:]):
            yield proposal._replace(parts=parts[:end] + parts[-1:] * (not keys[-1][-1].isalnum() and not is_slot[-1]))
            yield proposal._replace(parts=subject + parts[verbs[1] :])


def with_other_subject(proposal: Proposal, pronoun: str) -> Iterator[Proposal]:
    """Yield an opening sentence as a later one, with a pronoun for the name; or a later one as an opening."""
    first, *rest = proposal.parts
    if relations_of(rest) and rest[0].text.isalpha() and all(part.relation != SUBJECT for part in rest):
        if proposal.opens and first.relation == SUBJECT:
            yield Proposal((Part(pronoun), *rest), proposal.when, False)
        elif first.key == pronoun:
            yield Proposal((Part(relation=SUBJECT), *rest), proposal.when, True)
