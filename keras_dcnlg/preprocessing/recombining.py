"""Copies of rows with mixes of flags that the references seldom show, and texts put together to match.

References say "on Steam, Linux and Mac" or "not on Steam, Linux or Mac". A model that has seen little else says one of
the two for any mix.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.analysis.vocabulary import NEVER, Vocabulary
from keras_dcnlg.data import Triple
from keras_dcnlg.preprocessing.shortening import copy_with, naming
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES
from keras_dcnlg.values.keys import SHARED

RARE = 0.005  # A mix is rare if a lower share of the rows with flags has it.
LEFT_OUT, FLAGS_ONLY = 0.15, 0.25  # The chances that a copy loses a flag, and that it keeps nothing but flags.
TRIES, TRADES = 4, 12
_SUBJECT = "subject"

Mix = frozenset[tuple[str, str]]  # Flags, each as its relation and its value.


class _Row(NamedTuple):
    """A text, parted into the sentences that say only flags and the rest. A flag's slot is its relation there."""

    rest: list[Token]
    sentences: list[tuple[Mix, list[Token]]]


def said_flags(vocabulary: Vocabulary) -> list[str]:
    """Return the columns of flags that texts say."""
    columns = vocabulary.table.columns if vocabulary.table else {}
    return [name for name, one in columns.items() if one.kind == "flag" and vocabulary.said.get(name, NEVER) != NEVER]


def recombined_pairs(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], vocabulary: Vocabulary, share: float
) -> Iterator[tuple[int, Alignment, list[Token]]]:
    """Yield up to `share` copies for each pair that has a sentence of flags, each with the number of its original."""
    rng, flags = random.Random(0), said_flags(vocabulary)
    rows = {at: row for at, pair in enumerate(zip(alignments, texts, strict=True)) if (row := _parted(*pair, flags))}
    if len(flags) < 2 or not rows:
        return
    sentences: dict[Mix, list[list[Token]]] = {}
    given = [one for row in (*rows.values(), *_plain_rows(vocabulary, flags)) for one in row.sentences]
    for mix, sentence in (*given, *_with_other_flags(given, vocabulary, rng)):
        sentences.setdefault(mix, []).append(sentence)
    mixes = [Mix(triple[1:] for triple in alignment.triples if triple.relation in flags) for alignment in alignments]
    counts = Counter(filter(None, mixes))
    for at in rng.choices(list(rows), k=round(share * len(rows))):
        names, is_bare = {name for mix, _ in rows[at].sentences for name, _ in mix}, rng.random() < FLAGS_ONLY
        fixed = {flag for flag in mixes[at] if flag[0] not in names}
        for _ in range(TRIES):
            chosen = rng.sample(sorted(names), 1) if is_bare else [n for n in sorted(names) if rng.random() > LEFT_OUT]
            mix = frozenset((name, rng.choice((YES, NO))) for name in chosen)
            if (is_bare or counts[mix | fixed] < RARE * counts.total()) and (added := _covering(mix, sentences, rng)):
                if pair := _copy(alignments[at], [] if is_bare else rows[at].rest, added, names, mix):
                    yield at, *pair
                break


def _parted(alignment: Alignment, text: Sequence[Token], flags: Sequence[str]) -> _Row | None:
    """Return a text's parts, unless it has no sentence of flags, or a flag that was not found and may be anywhere."""
    own = {slot: one[1:] for slot, one in zip(alignment.slots, alignment.triples, strict=True) if one.relation in flags}
    if not own.keys() <= {token.slot for token in text}:
        return None
    subject, row = SHARED + alignment.triples[0].subject, _Row([], [])
    for _, group in groupby(text, lambda token: token.sentence):
        tokens = list(group)
        slots = {token.slot for token in tokens if token.slot} - {subject}
        if slots and slots <= own.keys():
            names = {slot: own[slot][0] for slot in slots} | {subject: _SUBJECT}
            renamed = [token._replace(slot=names[token.slot]) if token.slot else token for token in tokens]
            row.sentences.append((frozenset(own[slot] for slot in slots), renamed))
        else:
            row.rest.extend(tokens)
    elsewhere = {own[token.slot] for token in row.rest if token.slot in own}
    return row if row.sentences and not any(mix & elsewhere for mix, _ in row.sentences) else None


def _plain_rows(vocabulary: Vocabulary, flags: Sequence[str]) -> Iterator[_Row]:
    """Yield the flags' plain sentences, where they have only words that the references have."""
    align, known = Aligner(vocabulary.language, True, vocabulary.table), {word.lower() for word in vocabulary.words}
    subject = "Subject" if vocabulary.table and vocabulary.table.has_subject else NO_SUBJECT
    for name in flags:
        for value, sentence in zip((YES, NO), vocabulary.flag_sentences.get(name, ()), strict=False):
            alignment = align([Triple(subject, name, value)], sentence.replace("{subject}", subject))
            text = as_learnt(alignment, vocabulary)
            if all(one.slot or one.text.lower() in known for one in text) and (row := _parted(alignment, text, flags)):
                yield row


def _with_other_flags(
    sentences: Sequence[tuple[Mix, list[Token]]], vocabulary: Vocabulary, rng: random.Random
) -> Iterator[tuple[Mix, list[Token]]]:
    """Yield the sentences with their flags traded for others: "on Steam, but not on Mac" gives "on Mac, but not on
    Linux". A flag's word must say a yes and a no alike, and must have stood beside its new neighbours before.
    """
    neutral = {}
    for name in said_flags(vocabulary):
        yes, no = (vocabulary.phrases.get(f"{name}\n{value}", ()) for value in (YES, NO))
        if both := [phrase for phrase in yes if phrase in no]:
            neutral[name] = both[0]

    def neighbours(sentence: Sequence[Token]) -> set[tuple[str, str]]:
        return set(pairwise(token.text.lower() if token.slot != _SUBJECT else "" for token in sentence))

    usual = set().union(*(neighbours(sentence) for _, sentence in sentences))
    for mix, sentence in sentences:
        mentions = [token for token in sentence if token.slot not in (None, _SUBJECT)]
        names = sorted(neutral.keys() - {one.slot for one in mentions if one.text != neutral.get(one.slot or "")})
        found = {mix}
        for _ in range(TRADES):
            trade = dict(zip(names, rng.sample(names, len(names)), strict=True))
            traded = [
                one._replace(slot=trade[one.slot], text=neutral[trade[one.slot]]) if one.slot in trade else one
                for one in sentence
            ]
            other = Mix((trade.get(name, name), value) for name, value in mix)
            if other not in found and neighbours(traded) <= usual:
                found.add(other)
                yield other, traded


def _covering(mix: Mix, sentences: Mapping[Mix, Sequence[list[Token]]], rng: random.Random) -> list[list[Token]]:
    """Draw sentences that say each flag of the mix once, or none if there are no such."""
    if not (fitting := [one for one in sentences if one <= mix]):
        return []
    first = rng.choices(fitting, [len(one) ** 2 for one in fitting])[0]
    rest = _covering(mix - first, sentences, rng)
    return [rng.choice(sentences[first]), *rest] if rest or first == mix else []


def _copy(
    alignment: Alignment, rest: list[Token], added: Sequence[list[Token]], replaced: set[str], mix: Mix
) -> tuple[Alignment, list[Token]] | None:
    """Return the row with the `mix` in place of the `replaced` flags, and `rest` followed by the `added` sentences."""
    subject, start = alignment.triples[0].subject, rest[-1].sentence + 1 if rest else 0
    name = Token(subject, SHARED + subject)
    tokens = rest + [
        (name if token.slot == _SUBJECT else token)._replace(sentence=number)
        for number, sentence in enumerate(added, start)
        for token in sentence
    ]
    if subject != NO_SUBJECT and not (tokens := naming(tokens, name, alignment.language.clause_words)):
        return None
    values, facts = dict(mix), []
    for triple, slot in zip(alignment.triples, alignment.slots, strict=True):
        if triple.relation in values:
            facts.append((triple._replace(object=values[triple.relation]), triple.relation))
        elif rest and triple.relation not in replaced:
            facts.append((triple, slot))
    return copy_with(alignment, facts, tokens)
