"""Which words of the references their inputs account for."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby, pairwise

from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.alignment.words import count_words
from keras_dcnlg.rules.tokens import GLUE

REACH = 3  # So many words on either side of a value are its wording.
STOCK = 0.1  # A sentence that this share of the texts has is a stock phrase.
PHRASE_LENGTHS = (4, 3, 2)
SHOWN_PHRASES = 8
FUNCTION_WORDS = 12  # A phrase of only so many commonest words, such as "of the", tells nothing.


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
