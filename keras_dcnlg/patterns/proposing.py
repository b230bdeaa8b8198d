"""Sentences that no reference has, made from those that they do have, for the mixes of facts that they lack."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.patterns.evidence import is_content
from keras_dcnlg.patterns.judging import Proposal
from keras_dcnlg.patterns.pattern import EMPTY, SUBJECT, Part, Parts, relations_of

LONGEST_SUBJECT = 3  # In words.


def shorter_by_rule(proposal: Proposal, words: ClauseWords) -> Iterator[Proposal]:
    """Yield a sentence without a slot that stands in brackets or beside another, or with one of two predicates."""
    parts, keys = proposal.parts, [part.key for part in proposal.parts]
    is_slot = [part.relation not in ("", SUBJECT) for part in parts]
    for at in range(1, len(parts) - 2):
        if (keys[at], is_slot[at + 1], keys[at + 2]) == ("(", True, ")"):
            yield proposal._replace(parts=parts[:at] + parts[at + 3 :])
        if is_slot[at] and is_slot[at + 1] and is_content(keys[at + 2]):  # As in "a {size} {colour} kettle".
            for gone in (place for place in (at, at + 1) if not parts[place].value):
                when = proposal.when | {(parts[gone].relation, EMPTY)}
                yield Proposal(parts[:gone] + parts[gone + 1 :], when, proposal.opens)
    verbs = [at for at, key in enumerate(keys) if key in words.auxiliaries]
    if len(verbs) == 2 and 0 < verbs[0] <= LONGEST_SUBJECT and keys[verbs[1] - 1] in words.conjunctions[:1]:
        subject, end = parts[: verbs[0]], verbs[1] - 1 - (keys[verbs[1] - 2] == ",")
        if not relations_of(subject) and relations_of(parts[:end]) and relations_of(parts[end:]):
            yield proposal._replace(parts=parts[:end] + parts[-1:] * (not keys[-1][-1].isalnum() and not is_slot[-1]))
            yield proposal._replace(parts=subject + parts[verbs[1] :])


def spliced(proposals: Sequence[Proposal]) -> Iterator[Proposal]:
    """Yield the start of one sentence with the end of another, joined at a slot that both have."""
    ends = defaultdict[Part, list[tuple[Parts, Proposal]]](list)
    for one in proposals:
        for at, part in enumerate(one.parts):
            if part.relation not in ("", SUBJECT):
                ends[part].append((one.parts[at:], one))
    for one in proposals:
        for at, part in enumerate(one.parts):
            for end, other in ends.get(part, ()):
                if other.opens == one.opens:
                    yield Proposal(one.parts[:at] + end, one.when | other.when, one.opens)


def with_other_reference(proposal: Proposal, pronoun: str) -> Iterator[Proposal]:
    """Yield an opening sentence as a later one, with a pronoun for the name; or a later one as an opening."""
    first, *rest = proposal.parts
    if relations_of(rest) and rest[0].text.isalpha() and all(part.relation != SUBJECT for part in rest):
        if proposal.opens and first.relation == SUBJECT:
            yield Proposal((Part(pronoun), *rest), proposal.when, False)
        elif first.key == pronoun:
            yield Proposal((Part(relation=SUBJECT), *rest), proposal.when, True)
