"""How much a model learns from each reference: how often it is drawn, and which of its parts are left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

TEXT_ORDER, WORDING_ORDER = 3, 4  # The longest n-grams that are compared, in whole texts and without their values.
FORMULA_LENGTH = 14  # In tokens. Writers who work apart seldom agree on so many.
_TOKEN = regex.compile(r"\w+|[^\w\s]")
# Texts digress if over this share of their idle sentences have a rare word, and there are over so many such for each
# text. With fewer, those sentences more likely hold values that were not found.
DIGRESSING, FEW_DIGRESSIONS = 0.5, 0.25
LONGEST_PHRASE = 7  # In tokens. A longer prepositional phrase is more often a clause.
_OPENING, _CLOSING = ("(", "[", "（"), (")", "]", "）")


def reference_weights(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], inputs: np.ndarray, sharpness: float
) -> np.ndarray:
    """Return weights, with a mean of 1 for each input, that favour wording that several writers share.

    A reference is compared with the others of its input. With its values masked, it is also compared with all the
    references that have the same relations.

    A long wording that recurs exactly is one writer's formula, and its copies count as one: a formula in one text of
    thirty is likelier than any free wording, so search would settle on it.

    Args:
        alignments: The references.
        texts: Their learnt tokens.
        inputs: The number of the input that each belongs to.
        sharpness: How much agreement counts; 0 weighs all references alike.
    """
    sizes = np.bincount(inputs)[inputs]
    if not sharpness or sizes.max() == 1:
        return np.ones(len(inputs))
    words = [_TOKEN.findall(alignment.text.lower()) for alignment in alignments]
    wordings = [_masked(alignment, text) for alignment, text in zip(alignments, texts, strict=True)]
    relations = [tuple(sorted(triple.relation for triple in alignment.triples)) for alignment in alignments]
    shared = _agreement(words, inputs.tolist(), TEXT_ORDER) + _agreement(wordings, relations, WORDING_ORDER)
    formulas = [tuple("" if token.slot else token.text.lower() for token in text) for text in texts]
    counts = Counter(formula for formula in formulas if len(formula) >= FORMULA_LENGTH)
    best = np.zeros(inputs.max() + 1)
    np.maximum.at(best, inputs, shared)
    weights = np.exp(sharpness * (shared - best[inputs])) / [counts.get(formula, 1) for formula in formulas]
    return weights * sizes / np.bincount(inputs, weights)[inputs]


def _masked(alignment: Alignment, text: Sequence[Token]) -> list[str]:
    """Return the text's words, with each value replaced by its relation."""
    relations = {slot: triple.relation for slot, triple in alignment.triples_by_slot().items()}
    return [f"<{relations.get(token.slot, '')}>" if token.slot else token.text.lower() for token in text]


def _agreement(texts: Sequence[Sequence[str]], groups: Sequence[object], order: int) -> np.ndarray:
    """Return each text's mean n-gram F-score with the others of its group. Very short and very long texts score low."""
    members: defaultdict[object, list[int]] = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    scores = np.zeros(len(texts))
    for rows in (rows for rows in members.values() if len(rows) > 2):  # Two agree with each other equally.
        grams = [_grams(texts[row], order) for row in rows]
        counts = Counter(gram for text_grams in grams for gram in text_grams)
        mean_size = counts.total() / len(rows)
        for row, text_grams in zip(rows, grams, strict=True):
            mean_shared = sum(counts[gram] - 1 for gram in text_grams) / (len(rows) - 1)
            scores[row] = 2 * mean_shared / max(len(text_grams) + mean_size, 1)
    return scores


def _grams(text: Sequence[str], order: int) -> set[tuple[str, ...]]:
    return {tuple(text[start : start + size]) for size in range(1, order + 1) for start in range(len(text) - size + 1)}


def _idle_sentences(text: Sequence[Token]) -> set[int]:
    """Return the numbers of the idle sentences: those after the first that mention no new value."""
    firsts = {token.slot: token.sentence for token in reversed(text) if token.slot is not None}
    return {token.sentence for token in text} - {0, *firsts.values()}


def digresses(texts: Sequence[Sequence[Token]], words: Sequence[str]) -> bool:
    """Return whether the texts' idle sentences say things beyond the input, and are not just stock phrases."""
    known = {word.lower() for word in words}
    idle = rare = 0
    for text in texts:
        sentences = _idle_sentences(text)
        idle += len(sentences)
        unknown = (token for token in text if token.slot is None and token.text.lower() not in known)
        rare += len(sentences & {token.sentence for token in unknown})
    return rare > max(DIGRESSING * idle, FEW_DIGRESSIONS * len(texts))


def on_topic(text: Sequence[Token]) -> list[Token]:
    """Return the first sentence, and those that say a new value."""
    idle = _idle_sentences(text)
    return [token for token in text if token.sentence not in idle]


def tokens_to_learn(text: Sequence[Token], unsupported: Sequence[bool], words: ClauseWords) -> list[bool]:
    """Return, for each token, whether training keeps it. Three things go if they have an `unsupported` token:

    - a sentence that says no new value;
    - a bracket, but for a single value in it. From "(1901 - 4 May 1970)" a model would learn to fill the second place
      with whatever is at hand;
    - a phrase such as "on Monday", which starts with one of the prepositions in `words` and says no value.
    """
    dropped = _idle_sentences(text) & {token.sentence for token, flag in zip(text, unsupported, strict=True) if flag}
    kept = [token.sentence not in dropped for token in text]
    start = None
    for place, token in enumerate(text):
        sign = token.text.strip(GLUE) if token.slot is None else ""
        if sign in _OPENING:
            start = place
        elif sign in _CLOSING and start is not None:
            if any(unsupported[start + 1 : place]):
                values = [at for at in range(start + 1, place) if text[at].slot is not None]
                # Several values would run together without the words between them.
                if len(values) < 2:
                    for at in range(start, place + 1):
                        kept[at] &= bool(values) and at in (start, *values, place)
            start = None
    end = None
    for span in _phrases_without_values(text, words):
        if any(unsupported[span]) or span.start == end:  # The next phrase may speak of the one that goes.
            kept[span], end = [False] * (span.stop - span.start), span.stop
    return _without_stray_commas(text, kept) if words.prepositions else kept


def _phrases_without_values(text: Sequence[Token], words: ClauseWords) -> Iterator[slice]:
    """Yield each span from a preposition to the next sign or joining word, unless it ends at a value."""
    joints, start = {*words.prepositions, *words.conjunctions, *words.relative_pronouns}, None
    for place, token in enumerate(text):
        word = token.text.strip(GLUE).lower()
        if token.slot is not None:
            start = None
        elif word in joints or word in (",", ";", *SENTENCE_ENDS):
            if start is not None and place - start <= LONGEST_PHRASE:
                yield slice(start, place)
            start = place if word in words.prepositions else None


def _without_stray_commas(text: Sequence[Token], kept: list[bool]) -> list[bool]:
    """Also drop each comma that a cut has left at the edge of its sentence, or before another comma."""
    left = [place for place, keep in enumerate(kept) if keep]
    for before, place, after in zip([-1, *left], left, left[1:], strict=False):
        is_first = before < 0 or text[before].sentence != text[place].sentence
        is_last = after > place + 1 and text[after].text.strip(GLUE) in (",", *SENTENCE_ENDS)
        kept[place] = not (text[place].text.strip(GLUE) == "," and (is_first or is_last))
    return kept
