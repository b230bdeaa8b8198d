"""Augment the training pairs with copies of rows that have rare mixes of flags, and texts that are built to match.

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
from keras_dcnlg.preprocessing.shortening import Copy, copy_with, with_subject_named
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES
from keras_dcnlg.values.keys import SHARED, join_key

RARE = 0.005  # A mix is rare if less than this share of the rows with flags has it.
LEFT_OUT, FLAGS_ONLY = 0.15, 0.25  # The chances that a copy loses a flag, and that it keeps nothing but flags.
TRIES, TRADES = 4, 12  # The draws of a mix for one copy, and of a swap of flags for one sentence.
_SUBJECT = "subject"  # The slot of the subject in a sentence of flags.

Mix = frozenset[tuple[str, str]]  # Flags, each as its relation and its value.


class _Row(NamedTuple):
    """A text, split into the `sentences` that say only flags and the `rest`. In the former, slots are relations."""

    rest: list[Token]
    sentences: list[tuple[Mix, list[Token]]]


def said_flags(vocabulary: Vocabulary) -> list[str]:
    """Return the columns of flags that texts say."""
    columns = vocabulary.table.columns if vocabulary.table else {}
    return [name for name in columns if columns[name].kind == "flag" and vocabulary.said.get(name, NEVER) != NEVER]


def recombined_pairs(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], vocabulary: Vocabulary, share: float
) -> Iterator[Copy]:
    """Yield up to `share` copies for each pair that has a sentence of flags.

    A copy keeps its text's other sentences. Its new flags are said by sentences from any of the references.
    """
    rng, flags = random.Random(0), said_flags(vocabulary)
    rows = {at: row for at, pair in enumerate(zip(alignments, texts, strict=True)) if (row := _split(*pair, flags))}
    if len(flags) < 2 or not rows:
        return
    sentences: dict[Mix, list[list[Token]]] = {}
    given = [entry for row in (*rows.values(), *_plain_rows(vocabulary, flags)) for entry in row.sentences]
    for mix, sentence in (*given, *_with_other_flags(given, vocabulary, rng)):
        sentences.setdefault(mix, []).append(sentence)
    mixes = [Mix(triple[1:] for triple in alignment.triples if triple.relation in flags) for alignment in alignments]
    counts = Counter(filter(None, mixes))
    for at in rng.choices(list(rows), k=round(share * len(rows))):
        names, only_flags = {name for mix, _ in rows[at].sentences for name, _ in mix}, rng.random() < FLAGS_ONLY
        fixed = {flag for flag in mixes[at] if flag[0] not in names}  # The other sentences say these.
        for _ in range(TRIES):
            chosen = sorted(names)
            chosen = rng.sample(chosen, 1) if only_flags else [name for name in chosen if rng.random() > LEFT_OUT]
            mix = frozenset((name, rng.choice((YES, NO))) for name in chosen)
            is_rare = only_flags or counts[mix | fixed] < RARE * counts.total()
            if is_rare and (added := _covering(mix, sentences, rng)):
                if pair := _copy(alignments[at], [] if only_flags else rows[at].rest, added, names, mix):
                    yield Copy(at, *pair)
                break


def _split(alignment: Alignment, text: Sequence[Token], flags: Sequence[str]) -> _Row | None:
    """Return a text's parts, unless it has no sentence of flags, or a flag that was not found and may be anywhere."""
    facts = zip(alignment.slots, alignment.triples, strict=True)
    flag_at = {slot: (relation, value) for slot, (_, relation, value) in facts if relation in flags}
    if not flag_at.keys() <= {token.slot for token in text}:
        return None
    subject, row = SHARED + alignment.triples[0].subject, _Row([], [])
    for _, group in groupby(text, lambda token: token.sentence):
        tokens = list(group)
        slots = {token.slot for token in tokens if token.slot} - {subject}
        if slots and slots <= flag_at.keys():
            names = {slot: flag_at[slot][0] for slot in slots} | {subject: _SUBJECT}
            renamed = [token._replace(slot=names[token.slot]) if token.slot else token for token in tokens]
            row.sentences.append((frozenset(flag_at[slot] for slot in slots), renamed))
        else:
            row.rest.extend(tokens)
    elsewhere = {flag_at[token.slot] for token in row.rest if token.slot in flag_at}
    return row if row.sentences and not any(mix & elsewhere for mix, _ in row.sentences) else None


def _plain_rows(vocabulary: Vocabulary, flags: Sequence[str]) -> Iterator[_Row]:
    """Yield the flags' plain sentences, where they have only words that the references have."""
    align, known = Aligner(vocabulary.language, True, vocabulary.table), {word.lower() for word in vocabulary.words}
    subject = "Subject" if vocabulary.table and vocabulary.table.has_subject else NO_SUBJECT
    for name in flags:
        for value, sentence in zip((YES, NO), vocabulary.flag_sentences.get(name, ()), strict=False):
            alignment = align([Triple(subject, name, value)], sentence.replace("{subject}", subject))
            text = as_learnt(alignment, vocabulary)
            is_known = all(token.slot or token.text.lower() in known for token in text)
            if is_known and (row := _split(alignment, text, flags)):
                yield row


def _with_other_flags(
    sentences: Sequence[tuple[Mix, list[Token]]], vocabulary: Vocabulary, rng: random.Random
) -> Iterator[tuple[Mix, list[Token]]]:
    """Yield the sentences with their flags swapped: "on Steam, but not on Mac" gives "on Mac, but not on Linux".

    A flag's word must be the same for a yes and a no, and some reference must have it beside its new neighbours.
    """
    neutral = {}
    for name in said_flags(vocabulary):
        yes, no = (vocabulary.phrases.get(join_key(name, value), ()) for value in (YES, NO))
        if both := [phrase for phrase in yes if phrase in no]:
            neutral[name] = both[0]

    def neighbours(sentence: Sequence[Token]) -> set[tuple[str, str]]:
        return set(pairwise(token.text.lower() if token.slot != _SUBJECT else "" for token in sentence))

    usual = set().union(*(neighbours(sentence) for _, sentence in sentences))
    for mix, sentence in sentences:
        mentions = [token for token in sentence if token.slot not in (None, _SUBJECT)]
        names = sorted(
            neutral.keys() - {token.slot for token in mentions if token.text != neutral.get(token.slot or "")}
        )
        found = {mix}
        for _ in range(TRADES):
            trade = dict(zip(names, rng.sample(names, len(names)), strict=True))
            traded = [
                token._replace(slot=trade[token.slot], text=neutral[trade[token.slot]])
                if token.slot in trade
                else token
                for token in sentence
            ]
            other = Mix((trade.get(name, name), value) for name, value in mix)
            if other not in found and neighbours(traded) <= usual:
                found.add(other)
                yield other, traded


def _covering(mix: Mix, sentences: Mapping[Mix, Sequence[list[Token]]], rng: random.Random) -> list[list[Token]]:
    """Draw sentences that together say each flag of the mix once, long ones by preference. None, if that fails."""
    if not (fitting := [said for said in sentences if said <= mix]):
        return []
    first = rng.choices(fitting, [len(said) ** 2 for said in fitting])[0]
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
    if subject != NO_SUBJECT and not (tokens := with_subject_named(tokens, name, alignment.language.clause_words)):
        return None
    values, facts = dict(mix), []
    for triple, slot in zip(alignment.triples, alignment.slots, strict=True):
        if triple.relation in values:
            facts.append((triple._replace(object=values[triple.relation]), triple.relation))
        elif rest and triple.relation not in replaced:
            facts.append((triple, slot))
    return copy_with(alignment, facts, tokens)
