"""Copies of rows with cells left empty, and their texts cut to match at the words that the language supplies.

A model that has only seen a column filled learns to count and not to read: without a home port, the boat sails from
its builder.
"""

import random
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.markup import tag_balance
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.values.keys import SHARED, object_slots
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

WordPairs = Container[tuple[str, str]]
SAMPLE, FIXED = 2000, 0.95
TRIES = 4
LEAST_KEPT, MOST_KEPT = 0.1, 0.9  # Each copy draws its share of clauses from this range.


class Clause(NamedTuple):
    joint: list[Token]  # Such as ", and". The first clause has none.
    body: list[Token]


def word_of(token: Token) -> str:
    """Return a token's word in lower case, or "" for a mention."""
    return "" if token.slot else token.text.strip(GLUE).lower()


class Sentence:
    """The `clauses` of a sentence about one subject. If there are several, each says a value."""

    def __init__(self, tokens: Sequence[Token], subject: str, words: ClauseWords) -> None:
        self.subject, self.words = subject, words
        is_closed = len(tokens) > 1 and word_of(tokens[-1]) in tuple(SENTENCE_ENDS)
        body, self._end = list(tokens[: len(tokens) - is_closed]), list(tokens[len(tokens) - is_closed :])
        # The subject, if no more than "The red" stands before it.
        place = next(
            (at for at, one in enumerate(body) if not self.is_value(one) and word_of(one) not in words.articles), 0
        )
        self._lead = body[place:] if self._is_subject(body[place]) else []
        self.clauses, start, joint = list[Clause](), 0, list[Token]()
        # Before the subject, a clause cannot stand alone. Brackets and stray numbers have commas of their own.
        named = next((at for at, one in enumerate(body) if self._is_subject(one)), len(body))
        is_plain = not any(regex.search(r"[\d\p{Ps};:]", word_of(token)) for token in body)
        for at in range(named + 1, len(body)) if is_plain else ():
            width = self._joint_at(body, at) if any(map(self.is_value, body[start:at])) else 0
            if width and any(map(self.is_value, body[at + width :])):
                self.clauses.append(Clause(joint, body[start:at]))
                start, joint = at + width, body[at : at + width]
        self.clauses.append(Clause(joint, body[start:]))

    def is_value(self, token: Token) -> bool:
        return token.slot not in (None, self.subject)

    def with_only(self, kept: Sequence[bool], usual: WordPairs) -> list[Token]:
        """Return the sentence with the `kept` clauses, less any that cannot stand without one that goes."""
        tokens: list[Token] = []
        follows, last = False, max((at for at, keep in enumerate(kept) if keep), default=0)
        for at, (joint, body) in enumerate(self.clauses):
            kind = word_of(joint[-1]) if joint else ""
            if not kept[at]:
                added = []
            elif not tokens:
                added = self._opening(at, usual)
            elif follows or kind in (*self.words.conjunctions, ","):
                final = self.clauses[-1].joint
                ends_list = kind == "," and at == last and word_of(final[-1]) in self.words.conjunctions
                added = [*(final if ends_list else joint), *body]
            else:
                added = []
            tokens, follows = tokens + added, bool(added)
        return tokens + self._end if tokens else []

    def _is_subject(self, token: Token) -> bool:
        return token.slot == self.subject or word_of(token) in self.words.subject_pronouns

    def _joint_at(self, body: Sequence[Token], at: int) -> int:
        """Return how many tokens join two clauses here. "A and B", of two values, is no such place."""
        has_comma = word_of(body[at]) == ","
        first, second = (*map(word_of, body[at + has_comma :][:2]), "", "")[:2]
        if first in (*self.words.conjunctions, *self.words.relative_pronouns):
            return has_comma + 1 if second else 0
        if has_comma:  # Only in a list of what the subject is or does.
            return int(
                bool(self._lead and first) and any(word_of(one) in self.words.conjunctions[:1] for one in body[at:])
            )
        return int(first in self.words.prepositions and self.is_value(body[at - 1]))

    def _opening(self, at: int, usual: WordPairs) -> list[Token]:
        """Return a clause as the first of its sentence, with the subject before it."""
        joint, body = self.clauses[at]
        if not joint:
            return body
        kind, first = word_of(joint[-1]), word_of(body[0])
        if len(self._lead) < 3 or kind in self.words.prepositions:
            return []
        subject, verb, after = self._lead[:3]
        if kind in self.words.relative_pronouns and (
            at > 1 or word_of(after) not in self.words.indefinite_articles
        ):  # Only "X is a boat that" speaks of X.
            return []
        if (word_of(verb), first) in usual:  # "was built and launched" shares its "was".
            return [subject, verb, *body]
        words = self.words
        no_verbs = (*words.articles, *words.subject_pronouns, *words.prepositions, *words.other_openers)
        return [] if first in no_verbs else [subject, *body]


def have_fixed_column(examples: Sequence[Example], unsaid: Container[str]) -> bool:
    """Return whether some relation that texts say is hardly ever absent."""
    sample = evenly_spaced(examples, SAMPLE)
    counts = Counter(name for example in sample for name in {triple.relation for triple in example.triples})
    return any(count >= FIXED * len(sample) for name, count in counts.items() if name not in unsaid)


def shortened_pairs(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], unsaid: Container[str], share: float
) -> Iterator[tuple[int, Alignment, list[Token]]]:
    """Yield up to `share` copies for each pair, each with the number of its original.

    The same pairs give the same copies.

    `unsaid` has the columns that texts never say.
    """
    rng = random.Random(0)
    usual = {pair for text in texts for pair in pairwise(map(word_of, text)) if all(pair)}
    for turn in range(count := round(share * len(texts))):
        row = turn * len(texts) // count
        attempts = (shortened(alignments[row], texts[row], unsaid, usual, rng) for _ in range(TRIES))
        if pair := next(filter(None, attempts), None):
            yield row, *pair


def shortened(
    alignment: Alignment, text: Sequence[Token], unsaid: Container[str], usual: WordPairs, rng: random.Random
) -> tuple[Alignment, list[Token]] | None:
    """Return one copy of a row, unless the draw leaves all or none of its facts, or a text that cannot name its
    subject.
    """
    if len({triple.subject for triple in alignment.triples}) > 1:
        return None
    subject, chance = SHARED + alignment.triples[0].subject, rng.uniform(LEAST_KEPT, MOST_KEPT)
    words = alignment.language.clause_words
    name = next((token for token in text if token.slot == subject), None)
    tokens: list[Token] = []
    own: list[Token] = []
    for _, group in groupby(text, lambda token: token.sentence):
        sentence = Sentence(whole := list(group), subject, words)
        if any(map(sentence.is_value, whole)):
            own = sentence.with_only([rng.random() < chance for _ in sentence.clauses], usual)
            tokens += _with_fewer_modifiers(own, sentence, chance, rng)
        elif own or not whole[0].sentence:  # A stock phrase may speak of the sentence before it.
            tokens += whole
    if name and not (tokens := naming(tokens, name, words)):
        return None

    if tag_balance(token.text for token in tokens) != tag_balance(token.text for token in text):
        return None

    before, after = ({token.slot for token in one} for one in (text, tokens))
    slots = alignment.slots
    # A cell that was not found may still be said in other words. To empty it would teach the model to make those up.
    kept = [
        at
        for at, (slot, triple) in enumerate(zip(slots, alignment.triples, strict=True))
        if slot in after or (slot not in before and (triple.relation not in unsaid or rng.random() < chance))
    ]
    if before == after or not after.intersection(slots):
        return None
    return copy_with(alignment, [(alignment.triples[at], slots[at]) for at in kept], tokens)


def copy_with(
    alignment: Alignment, facts: Sequence[tuple[Triple, str]], tokens: Sequence[Token]
) -> tuple[Alignment, list[Token]]:
    """Return a pair like `alignment` with these facts and tokens. Each fact comes with its slot in the tokens."""
    triples = [triple for triple, _ in facts]
    slots = object_slots(triples, alignment.slots == object_slots(alignment.triples, is_table=True))
    renamed = dict(zip((slot for _, slot in facts), slots, strict=True))
    tokens = [token._replace(slot=renamed.get(token.slot, token.slot)) if token.slot else token for token in tokens]
    return Alignment(triples, slots, "", (), alignment.language, alignment.table), tokens


def _with_fewer_modifiers(tokens: list[Token], sentence: Sentence, chance: float, rng: random.Random) -> list[Token]:
    """Drop, at random, values that stand between an article and another value, as "red" does in "a red kettle"."""
    return [
        token
        for at, token in enumerate(tokens)
        if not (
            sentence.is_value(token)
            and 0 < at < len(tokens) - 1
            and word_of(tokens[at - 1]) in sentence.words.articles
            and tokens[at + 1].slot
            and rng.random() > chance
        )
    ]


def naming(tokens: list[Token], name: Token, words: ClauseWords) -> list[Token]:
    """Return the text with the subject's name in its first sentence, if need be for a pronoun; or else nothing."""
    first = [token for token in tokens if token.sentence == tokens[0].sentence]
    if any(token.slot == name.slot for token in first):
        return tokens
    for at, token in enumerate(first):
        if word_of(token) in words.subject_pronouns:
            return [*tokens[:at], token._replace(text=name.text, slot=name.slot), *tokens[at + 1 :]]
    return []
