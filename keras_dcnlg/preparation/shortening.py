"""Copies of rows with cells left empty, and their texts cut to match.

A model that has only seen a column filled learns to count and not to read: without a home port, the boat sails from
its builder.
"""

import random
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, pairwise

from keras_dcnlg.alignment.markup import tag_balance
from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.preparation.clauses import Sentence, WordPairs, word_of
from keras_dcnlg.rules.slots import SHARED, object_slots

SAMPLE, FIXED = 2000, 0.95
TRIES = 4
LEAST_KEPT, MOST_KEPT = 0.1, 0.9  # Each copy draws its share of clauses from this range.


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
