"""Rank patterns by how much of each the references bear out, in all the rows that it fits and in each expert's."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from keras_dcnlg.patterns.learning.evidence import ORDER, USUAL, Evidence, grams_of, keys_of
from keras_dcnlg.patterns.learning.openings import Pair
from keras_dcnlg.patterns.pattern import SUBJECT, Parts, Pattern, relations_of
from keras_dcnlg.values.cells import NEW_COLUMN, Table

STOCK = 0.9  # Words that this share of the texts has are no claim about one row.
BAR = 0.8  # A run of words gains merit if it is borne out so well, relative to the references' own runs.
SENTENCE_COST = 3.0  # Any sentence gains by the words that all texts have.
SEEN, OFTEN = 0.5, 10  # A sentence that references have whole is surely sound, and gains by it up to so many uses.
HEADLESS = 4.0  # What a slot loses without the word that usually follows it, as "game" does a genre.
RIVALLED = 2.0  # For each word that takes turns with others, so that a sentence without it is preferred.
SAID = 1.5  # For a slot that all the references have, so that an optional fact is said if most of them do.
REACH = 3  # A word that stands further from every slot is more often a claim of its own.
PRIOR_TEXTS, PARENT_TEXTS = 3, 5
SELDOM = 0.3  # Of the references that say a fact. It is well below a half, as some wordings are never found.
SAMPLE = 300
KEPT = 3  # For each set of facts, beside each node's best.


class Node(NamedTuple):
    """A node of the hierarchy, after its parent, with the numbers of the references that reach it."""

    parent: int
    texts: Sequence[int]


def with_preferences(
    patterns: Sequence[Pattern], texts: Sequence[Sequence[Parts]], evidence: Evidence, nodes: Sequence[Node]
) -> list[Pattern]:
    """Return the best patterns for each set of facts, with their merits and places."""
    merits, places = _Merits(texts, evidence, nodes), _places(texts, nodes)
    groups = defaultdict[tuple[object, ...], list[Pattern]](list)
    firsts = {(keys_of(one.parts), one.when, one.opens): one for one in reversed(patterns)}  # Of its spellings.
    for pattern in reversed(firsts.values()):
        where = tuple(round(fmean(own.get(topic, 1.0) for topic in _topics(pattern.parts)), 3) for own in places)
        scored = pattern.model_copy(update={"merits": tuple(merits(pattern).round(3).tolist()), "places": where})
        groups[frozenset(pattern.topics), pattern.when, pattern.opens].append(scored)
    kept = list[Pattern]()
    for group in groups.values():
        sound = [one for one in group if not one.is_thin] or group
        best = np.argmax([one.merits for one in sound], axis=0)
        kept += dict.fromkeys([*sorted(sound, key=lambda one: -one.merits[0])[:KEPT], *(sound[at] for at in best)])
    return kept


def optional_facts(
    pairs: Sequence[Pair], table: Table, hidden: set[str], nodes: Sequence[Node]
) -> dict[str, list[int]]:
    """Return, for each column, flag and category, the nodes whose references mostly leave it out."""
    rows = list[dict[str, bool]]()
    for alignment, text in pairs:
        mentioned, row = {token.slot for token in text}, dict[str, bool]()
        for slot, (_, name, value) in zip(alignment.slots, alignment.triples, strict=True):
            is_by_value = table.columns.get(name, NEW_COLUMN).kind in ("flag", "category") or name in table.conditions
            key = f"{name}\n{value}" if is_by_value and name not in hidden else name
            row[key] = row.get(key, False) or slot in mentioned
        rows.append(row)
    found, shares = defaultdict[str, list[int]](list), list[dict[str, float]]()
    for index, node in enumerate(nodes):
        said = Counter(key for number in node.texts for key, is_said in rows[number].items() if is_said)
        filled = Counter(key for number in node.texts for key in rows[number])
        prior = shares[node.parent] if shares else dict.fromkeys(filled, 1.0)
        shares.append(
            {key: (said[key] + PARENT_TEXTS * one) / (filled[key] + PARENT_TEXTS) for key, one in prior.items()}
        )
        for key, share in shares[-1].items():
            if share < SELDOM:
                found[key].append(index)
    return dict(found)


class _Merits:
    """Gives a pattern its merit at each node: for each of its runs of words, the share of texts with it, less a bar."""

    def __init__(self, texts: Sequence[Sequence[Parts]], evidence: Evidence, nodes: Sequence[Node]) -> None:
        self._evidence, self._nodes, self._shares = evidence, nodes, cache(self._borne_out)
        self._members = [sum(1 << number for number in node.texts) for node in nodes]
        usual = defaultdict[int, list[float]](list)
        for parts in (parts for sentences in texts[:: 1 + len(texts) // SAMPLE] for parts in sentences):
            fitting = evidence.fitting(relations_of(parts))
            for gram in grams_of(keys_of(parts)):
                usual[len(gram)].append(_share(evidence.texts_with[gram] & fitting, fitting))
        self._bars = {size: BAR * fmean(own) for size, own in usual.items()}

    def __call__(self, pattern: Pattern) -> np.ndarray:
        texts_with, merits = self._evidence.texts_with, np.full(len(self._nodes), pattern.merits[0] - SENTENCE_COST)
        fitting = self._evidence.fitting(pattern.says, pattern.when) or self._evidence.fitting(pattern.says)
        for gram, count in Counter(grams_of(keys_of(pattern.parts))).items():
            merits += (self._shares(texts_with[gram] & fitting, fitting) - self._bars[len(gram)] * count) / ORDER
        merits += SEEN * math.log1p(min(self._evidence.sentences[keys_of(pattern.parts)], OFTEN))
        for part in (part for part in pattern.parts if part.relation not in ("", SUBJECT) and not part.value):
            merits += SAID * self._shares(texts_with[(part.key,)] & fitting, fitting)
        merits -= RIVALLED * len(pattern.rivals)
        for part, after in pairwise(pattern.parts):
            word, share = self._evidence.usual_word_after(part.key)
            if part.relation and not after.relation and after.key != word and share >= USUAL:
                merits -= HEADLESS
        slots = [at for at, part in enumerate(pattern.parts) if part.relation]
        for at, part in enumerate(pattern.parts):
            if part.text.isalpha() and all(abs(at - slot) > REACH for slot in slots):
                merits -= max(STOCK - _share(texts_with[(part.key,)] & fitting, fitting), 0)
        return merits

    def _borne_out(self, having: int, fitting: int) -> np.ndarray:
        """Return each node's share. A node with few texts keeps near its parent's."""
        shares = [_share(having, fitting)]
        for node, own in zip(self._nodes[1:], self._members[1:], strict=True):
            hits, count = max((having & own).bit_count() - 1, 0), max((fitting & own).bit_count() - 1, 0)
            shares.append((hits + PARENT_TEXTS * shares[node.parent]) / (count + PARENT_TEXTS))
        return np.array(shares)


def _share(having: int, fitting: int) -> float:
    """Return the share of the references that have some words, less the one that those came from."""
    return max(having.bit_count() - 1, 0) / (fitting.bit_count() - 1 + PRIOR_TEXTS)


def _topics(parts: Parts) -> list[str]:
    return Pattern(parts=parts).topics


def _places(texts: Sequence[Sequence[Parts]], nodes: Sequence[Node]) -> list[dict[str, float]]:
    """Return, for each node, how far into a text each topic stands."""
    placed = [
        [(topic, at / max(len(sentences) - 1, 1)) for at, parts in enumerate(sentences) for topic in _topics(parts)]
        for sentences in texts
    ]
    found: list[dict[str, float]] = []
    for node in nodes:
        seen = defaultdict[str, list[float]](list)
        for topic, place in (pair for number in node.texts for pair in placed[number]):
            seen[topic].append(place)
        prior = found[node.parent] if found else {topic: fmean(own) for topic, own in seen.items()}
        found.append(
            {key: (sum(seen[key]) + PARENT_TEXTS * one) / (len(seen[key]) + PARENT_TEXTS) for key, one in prior.items()}
        )
    return found
