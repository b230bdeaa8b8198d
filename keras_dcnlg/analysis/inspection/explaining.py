"""Which words of the references their inputs account for, and which take turns with nothing to decide between them."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import count_words
from keras_dcnlg.analysis.columns.evidence import LEAST_USES, needed_significance
from keras_dcnlg.analysis.significance import significance
from keras_dcnlg.values.tokens import GLUE

REACH = 3  # So many words on either side of a value are its wording.
STOCK = 0.1  # A sentence that this share of the texts has is a stock phrase.
PHRASE_LENGTHS = (4, 3, 2)
SHOWN_PHRASES = 8
FUNCTION_WORDS = 12  # A phrase of only so many commonest words, such as "of the", tells nothing.
LEAST_TEXTS = 0.1  # The share of the texts that must have the place.
LEAST_SHARE, COVERED = 0.05, 0.8  # Of the uses of a place: those of one word, and those of all such words together.
SHOWN = 5
_VALUE = "…"


def unexplained_runs(
    texts: Sequence[Sequence[Token]], lent: Sequence[Container[str]]
) -> tuple[float, list[list[list[str]]]]:
    """Return the share of the words that are explained, and each text's runs of those that are not.

    `lent` has, for each text, the words of its input's long cells. Each explains only itself.
    """
    split = [
        [list(group) for _, group in groupby(filter(_is_word, text), lambda token: token.sentence)] for text in texts
    ]
    counts = Counter(key for sentences in split for key in set(map(_key, sentences)))
    total, runs = 0, []
    for sentences, own in zip(split, lent, strict=True):
        found = []
        for sentence in sentences:
            total += sum(count_words(token.text) for token in sentence)
            if counts[_key(sentence)] < max(2, STOCK * len(texts)):
                found += _runs(sentence, own)
        runs.append(found)
    return 1 - sum(len(run) for found in runs for run in found) / max(total, 1), runs


def commonest_phrases(runs: Sequence[Sequence[list[str]]], space: str) -> dict[str, float]:
    """Return the phrases that most texts have among their runs, with those shares. None overlaps another."""
    counts = Counter(
        phrase
        for own in runs
        for phrase in dict.fromkeys(
            tuple(run[at : at + size]) for run in own for size in PHRASE_LENGTHS for at in range(len(run) - size + 1)
        )
    )
    commonest = {
        word for word, _ in Counter(word for own in runs for run in own for word in run).most_common(FUNCTION_WORDS)
    }
    chosen: list[tuple[str, ...]] = []
    for phrase in sorted(counts, key=lambda phrase: -counts[phrase] * len(phrase)):
        is_informative = counts[phrase] > 2 and not commonest.issuperset(phrase)
        if is_informative and not any(set(pairwise(phrase)) & set(pairwise(other)) for other in chosen):
            chosen.append(phrase)
        if len(chosen) == SHOWN_PHRASES:
            break
    return {
        space.join(phrase): counts[phrase] / len(runs) for phrase in sorted(chosen, key=lambda phrase: -counts[phrase])
    }


def _runs(sentence: Sequence[Token], lent: Container[str]) -> list[list[str]]:
    words = _key(sentence)
    near = {at + step for at, token in enumerate(sentence) if token.slot for step in range(-REACH, REACH + 1)}
    groups = groupby(enumerate(words), lambda entry: entry[0] in near or entry[1] in lent)
    return [[word for _, word in group] for is_explained, group in groups if not is_explained]


def _is_word(token: Token) -> bool:
    return token.slot is not None or token.text.strip(GLUE)[:1].isalnum()


def _key(sentence: Sequence[Token]) -> tuple[str, ...]:
    return tuple("" if token.slot else token.text.strip(GLUE).lower() for token in sentence)


class Rivals(NamedTuple):
    """Words that stand between the same neighbours, with the number of texts that have each."""

    before: str
    after: str
    counts: dict[str, int]

    def __str__(self) -> str:
        words = ", ".join(f"'{word}' ({count:,})" for word, count in self.counts.items())
        return f'{words} take turns in "{" ".join(filter(None, (self.before, "_", self.after)))}"'


def find_rivals(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], singulars: Mapping[str, str]
) -> list[Rivals]:
    """Return the commonest places at which words take turns, whatever the columns hold."""
    places = defaultdict[tuple[str, str], dict[int, str]](dict)
    grammar = set().union(*alignments[0].language.clause_words)
    plurals = {singular: plural for plural, singular in singulars.items()}
    for row, (alignment, text) in enumerate(zip(alignments, texts, strict=True)):
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        keys = [
            f"{{{relations[one.slot]}}}" if one.slot in relations else _VALUE if one.slot else one.text.strip(GLUE)
            for one in text
        ]
        for before, token, after in zip(["", *keys], text, [*keys[1:], ""], strict=False):
            if (
                token.slot is None
                and token.text.isalpha()
                and token.text.lower() not in grammar
                and "-" not in (before, after)
            ):
                places[before, after].setdefault(row, plurals.get(token.text, token.text))
    features = [{key for _, name, value in one.triples for key in ((name, ""), (name, value))} for one in alignments]
    found = list[Rivals]()
    for (before, after), words in sorted(places.items(), key=lambda entry: -len(entry[1])):
        least = max(LEAST_USES, LEAST_SHARE * len(words))
        counts = {word: count for word, count in Counter(words.values()).most_common() if count >= least}
        is_usual = len(words) >= LEAST_TEXTS * len(texts) and sum(counts.values()) >= COVERED * len(words)
        is_new = all(len(counts.keys() & one.counts.keys()) < 2 for one in found)
        if (
            is_usual
            and is_new
            and len(counts) > 1
            and len(found) < SHOWN
            and not _is_explained(words, counts, features)
        ):
            found.append(Rivals(before, after, counts))
    return found


def _is_explained(words: dict[int, str], counts: dict[str, int], features: Sequence[set[tuple[str, str]]]) -> bool:
    """Return whether a value, or the presence of a cell, goes with one of the words."""
    rows = Counter(key for row in words for key in features[row])
    together = Counter((word, key) for row, word in words.items() if word in counts for key in features[row])
    needed = needed_significance(len(counts) * sum(count >= LEAST_USES for count in rows.values()))
    return any(
        significance(count, counts[word], rows[key], len(words)) >= needed
        for (word, key), count in together.items()
        if count >= LEAST_USES
    )
