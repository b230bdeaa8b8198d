"""Augment the training pairs with copies of rows that have some cells empty, and texts that are cut to match.

"Osvik is a ferry that sails from Kelmere." gives "Osvik is a ferry." and "Osvik sails from Kelmere." A network that has
only seen a column filled learns the cells by their order, so without a home port the boat sails from its builder.
Patterns for rows with empty cells come from these copies too.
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

WordPairs = Container[tuple[str, str]]  # Words that stand side by side in some reference.
FIXED, SAMPLED_ROWS = 0.95, 2000  # A column is fixed if this share of so many rows has it.
TRIES = 4  # The draws for one copy, after which it is given up.
LEAST_KEPT, MOST_KEPT = 0.1, 0.9  # Each copy draws its share of clauses from this range.


class Copy(NamedTuple):
    """A changed copy of a training pair."""

    original: int  # The pair's index.
    alignment: Alignment
    text: list[Token]


def have_fixed_column(examples: Sequence[Example], unsaid: Container[str]) -> bool:
    """Return whether some relation that texts say is hardly ever absent."""
    sample = evenly_spaced(examples, SAMPLED_ROWS)
    counts = Counter(name for example in sample for name in {triple.relation for triple in example.triples})
    return any(count >= FIXED * len(sample) for name, count in counts.items() if name not in unsaid)


def shortened_pairs(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], unsaid: Container[str], share: float
) -> Iterator[Copy]:
    """Yield up to `share` copies for each pair, the same each time. `unsaid` has the columns that texts never say."""
    rng = random.Random(0)
    usual = {pair for text in texts for pair in pairwise(map(_word_of, text)) if all(pair)}
    for turn in range(count := round(share * len(texts))):
        row = turn * len(texts) // count
        attempts = (shortened(alignments[row], texts[row], unsaid, usual, rng) for _ in range(TRIES))
        if pair := next(filter(None, attempts), None):
            yield Copy(row, *pair)


def shortened(
    alignment: Alignment, text: Sequence[Token], unsaid: Container[str], usual: WordPairs, rng: random.Random
) -> tuple[Alignment, list[Token]] | None:
    """Draw one copy of a pair. There is none if the draw keeps all or none of the facts, or loses the subject."""
    if len({triple.subject for triple in alignment.triples}) > 1:
        return None
    subject, chance = SHARED + alignment.triples[0].subject, rng.uniform(LEAST_KEPT, MOST_KEPT)
    words = alignment.language.clause_words
    name = next((token for token in text if token.slot == subject), None)
    tokens: list[Token] = []
    last_kept: list[Token] = []
    for _, group in groupby(text, lambda token: token.sentence):
        sentence = Sentence(whole := list(group), subject, words)
        if any(map(sentence.is_value, whole)):
            last_kept = sentence.with_only([rng.random() < chance for _ in sentence.clauses], usual)
            tokens += _with_fewer_modifiers(last_kept, sentence, chance, rng)
        elif last_kept or not whole[0].sentence:  # A sentence with no value may refer to the one before it.
            tokens += whole
    if name and not (tokens := with_subject_named(tokens, name, words)):
        return None
    if tag_balance(token.text for token in tokens) != tag_balance(token.text for token in text):
        return None

    before, after = {token.slot for token in text}, {token.slot for token in tokens}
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


def _with_fewer_modifiers(tokens: list[Token], sentence: "Sentence", chance: float, rng: random.Random) -> list[Token]:
    """Drop, at random, values that stand between an article and another value, as "red" does in "a red kettle"."""
    return [
        token
        for at, token in enumerate(tokens)
        if not (
            sentence.is_value(token)
            and 0 < at < len(tokens) - 1
            and _word_of(tokens[at - 1]) in sentence.words.articles
            and tokens[at + 1].slot
            and rng.random() > chance
        )
    ]


def with_subject_named(tokens: list[Token], name: Token, words: ClauseWords) -> list[Token]:
    """Return the text with the subject's name in its first sentence, in place of a pronoun if need be; or nothing."""
    first = [token for token in tokens if token.sentence == tokens[0].sentence]
    if any(token.slot == name.slot for token in first):
        return tokens
    for at, token in enumerate(first):
        if _word_of(token) in words.subject_pronouns:
            return [*tokens[:at], token._replace(text=name.text, slot=name.slot), *tokens[at + 1 :]]
    return []


def _word_of(token: Token) -> str:
    """Return a token's word in lower case, or "" for a mention."""
    return "" if token.slot else token.text.strip(GLUE).lower()


class Clause(NamedTuple):
    joint: list[Token]  # Such as ", and". The first clause has none.
    body: list[Token]


class Sentence:
    """A sentence about one subject, cut into `clauses`. If there are several, each says a value.

    "Osvik is a ferry that sails from Kelmere" has two: "Osvik is a ferry", and "sails from Kelmere" after "that".
    """

    def __init__(self, tokens: Sequence[Token], subject: str, words: ClauseWords) -> None:
        self.subject, self.words = subject, words
        end = len(tokens) - (len(tokens) > 1 and _word_of(tokens[-1]) in tuple(SENTENCE_ENDS))
        body, self._stop = list(tokens[:end]), list(tokens[end:])
        # The sentence from its subject on, unless more than articles and values ("The red") stand before that.
        skipped = [self.is_value(token) or _word_of(token) in words.articles for token in body]
        place = skipped.index(False) if not all(skipped) else 0
        self._from_subject = body[place:] if self._is_subject(body[place]) else []
        self.clauses, start, joint = list[Clause](), 0, list[Token]()
        # No cut is made before the subject, or in a sentence with brackets or stray numbers, whose commas mislead.
        named = next((at for at, token in enumerate(body) if self._is_subject(token)), len(body))
        is_plain = not any(regex.search(r"[\d\p{Ps};:]", _word_of(token)) for token in body)
        for at in range(named + 1, len(body)) if is_plain else ():
            width = self._joint_at(body, at) if any(map(self.is_value, body[start:at])) else 0
            if width and any(map(self.is_value, body[at + width :])):
                self.clauses.append(Clause(joint, body[start:at]))
                start, joint = at + width, body[at : at + width]
        self.clauses.append(Clause(joint, body[start:]))

    def is_value(self, token: Token) -> bool:
        return token.slot not in (None, self.subject)

    def with_only(self, kept: Sequence[bool], usual: WordPairs) -> list[Token]:
        """Return the sentence with the `kept` clauses, less any that depends on a dropped clause just before it."""
        tokens: list[Token] = []
        follows, last = False, max((at for at, keep in enumerate(kept) if keep), default=0)
        for at, (joint, body) in enumerate(self.clauses):
            kind, added = _word_of(joint[-1]) if joint else "", []
            if kept[at] and not tokens:
                added = self._opening(at, usual)
            elif kept[at] and (follows or kind in (*self.words.conjunctions, ",")):
                final = self.clauses[-1].joint  # "A, B and C" without C is "A and B".
                ends_list = kind == "," and at == last and _word_of(final[-1]) in self.words.conjunctions
                added = [*(final if ends_list else joint), *body]
            tokens, follows = tokens + added, bool(added)
        return tokens + self._stop if tokens else []

    def _is_subject(self, token: Token) -> bool:
        return token.slot == self.subject or _word_of(token) in self.words.subject_pronouns

    def _joint_at(self, body: Sequence[Token], at: int) -> int:
        """Return how many tokens join two clauses here. It is 0 at the "and" between two values."""
        has_comma = _word_of(body[at]) == ","
        first, second = (*map(_word_of, body[at + has_comma :][:2]), "", "")[:2]
        if first in (*self.words.conjunctions, *self.words.relative_pronouns):
            return has_comma + 1 if second else 0
        if has_comma:  # A bare comma joins clauses only in a list of what the subject is or does.
            is_list = any(_word_of(token) in self.words.conjunctions[:1] for token in body[at:])
            return int(bool(self._from_subject and first) and is_list)
        return int(first in self.words.prepositions and self.is_value(body[at - 1]))

    def _opening(self, at: int, usual: WordPairs) -> list[Token]:
        """Return a clause as the first of its sentence, with the subject before it; or nothing, if it cannot be."""
        (joint, body), words = self.clauses[at], self.words
        if not joint:
            return body
        kind, first = _word_of(joint[-1]), _word_of(body[0])
        if len(self._from_subject) < 3 or kind in words.prepositions:
            return []
        subject, verb, after = self._from_subject[:3]
        # A relative clause is sure to be about the subject only after "X is a boat".
        if kind in words.relative_pronouns and (at > 1 or _word_of(after) not in words.indefinite_articles):
            return []
        if (_word_of(verb), first) in usual:  # "was built and launched" shares its "was".
            return [subject, verb, *body]
        no_verbs = (*words.articles, *words.subject_pronouns, *words.prepositions, *words.other_openers)
        return [] if first in no_verbs else [subject, *body]
