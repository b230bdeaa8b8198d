"""Score and place patterns, for the root and for each expert, by how much of them that node's references have."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from keras_dcnlg.patterns.learning.evidence import ORDER, STOCK, Evidence, Texts, grams_of, keys_of
from keras_dcnlg.patterns.learning.openings import Pair
from keras_dcnlg.patterns.pattern import Pattern, relations_of
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.keys import join_key

# What a pattern's merit is made of.
BAR = 0.8  # An n-gram gains merit if its share of the texts is above this part of the usual share for its length.
SENTENCE_COST = 3.0  # Offsets what any sentence gains by the words that all texts have.
SEEN, OFTEN = 0.5, 10  # A sentence that references have whole gains this times the log of its uses, up to so many.
SAID = 1.5  # Gained for a slot that all references have, so that an optional fact is said if most of them say it.
HEADLESS = 4.0  # Lost for a slot without the word that usually follows it, as "game" does a genre.
RIVAL_COST = 2.0  # Lost for each word that has rivals, so that a sentence without it is preferred.
REACH = 3  # A word that stands further from every slot loses merit, as it is more often a claim of its own.

PRIOR_TEXTS = 3  # A share is taken as if so many more texts lacked the words.
PARENT_TEXTS = 5  # A node's estimate is taken as if it had so many more texts with its parent's.
SELDOM = 0.3  # A fact that a smaller share of texts say is optional. Below a half, as some wordings are never found.
SAMPLE = 300  # So many texts give the usual share of an n-gram.
KEPT = 3  # So many patterns are kept for each set of facts, beside each node's best.


class Node(NamedTuple):
    """A node of the hierarchy, after its parent, with the numbers of the references that reach it."""

    parent: int
    texts: Sequence[int]


def with_preferences(
    patterns: Sequence[Pattern], texts: Texts, evidence: Evidence, nodes: Sequence[Node]
) -> list[Pattern]:
    """Return the best patterns for each set of facts, with their merits and places."""
    placed = [
        [(topic, at / max(len(text) - 1, 1)) for at, parts in enumerate(text) for topic in Pattern(parts=parts).topics]
        for text in texts
    ]
    merits, places = _Merits(texts, evidence, nodes), _means_by_node(placed, nodes)
    groups = defaultdict[tuple[object, ...], list[Pattern]](list)
    # Of the patterns that differ only in case or spacing, the first is kept.
    firsts = {(keys_of(pattern.parts), pattern.when, pattern.opens): pattern for pattern in reversed(patterns)}
    for pattern in reversed(firsts.values()):
        topics = Pattern(parts=pattern.parts).topics
        where = tuple(round(fmean(of_node.get(topic, 1.0) for topic in topics), 3) for of_node in places)
        scored = pattern.model_copy(update={"merits": tuple(merits(pattern).round(3).tolist()), "places": where})
        groups[frozenset(pattern.topics), pattern.when, pattern.opens].append(scored)
    kept = list[Pattern]()
    for group in groups.values():
        sound = [pattern for pattern in group if not pattern.is_thin] or group
        best_of_nodes = (sound[at] for at in np.argmax([pattern.merits for pattern in sound], axis=0))
        kept += dict.fromkeys([*sorted(sound, key=lambda pattern: -pattern.merits[0])[:KEPT], *best_of_nodes])
    return kept


def optional_facts(
    pairs: Sequence[Pair], table: Table, hidden: set[str], nodes: Sequence[Node]
) -> dict[str, list[int]]:
    """Return, for each column, flag and category, the nodes whose references mostly leave it out."""
    rows = []
    for alignment, text in pairs:
        mentioned, is_said = {token.slot for token in text}, defaultdict[str, bool](bool)
        for slot, (_, name, value) in zip(alignment.slots, alignment.triples, strict=True):
            is_by_value = table.columns.get(name, NEW_COLUMN).kind in ("flag", "category") or name in table.conditions
            is_said[join_key(name, value) if is_by_value and name not in hidden else name] |= slot in mentioned
        rows.append(list(is_said.items()))
    found = defaultdict[str, list[int]](list)
    for index, shares in enumerate(_means_by_node(rows, nodes, prior=1.0)):
        for key in (key for key, share in shares.items() if share < SELDOM):
            found[key].append(index)
    return dict(found)


def _means_by_node(
    texts: Sequence[Sequence[tuple[str, float]]], nodes: Sequence[Node], prior: float | None = None
) -> list[dict[str, float]]:
    """Return each node's mean of the texts' numbers for each key. The root's is drawn towards any `prior`."""
    means = list[dict[str, float]]()
    for node in nodes:
        seen = defaultdict[str, list[float]](list)
        for key, number in (pair for at in node.texts for pair in texts[at]):
            seen[key].append(number)
        parent = means[node.parent] if means else {key: prior or fmean(numbers) for key, numbers in seen.items()}
        means.append({key: _towards(mean, sum(seen[key]), len(seen[key])) for key, mean in parent.items()})
    return means


def _towards(parents: float, total: float, count: int) -> float:
    """Return a node's mean, which keeps near its parent's if it has few texts."""
    return (total + PARENT_TEXTS * parents) / (count + PARENT_TEXTS)


class _Merits:
    """Gives a pattern its merit at each node: mainly the share of texts with each of its n-grams, less a bar."""

    def __init__(self, texts: Texts, evidence: Evidence, nodes: Sequence[Node]) -> None:
        self._evidence, self._nodes, self._shares = evidence, nodes, cache(self._shares_by_node)
        self._members = [sum(1 << number for number in node.texts) for node in nodes]
        usual = defaultdict[int, list[float]](list)
        for parts in (parts for sentences in texts[:: 1 + len(texts) // SAMPLE] for parts in sentences):
            fitting = evidence.fitting(relations_of(parts))
            for gram in grams_of(keys_of(parts)):
                usual[len(gram)].append(_share(evidence.texts_with[gram] & fitting, fitting))
        self._bars = {size: BAR * fmean(shares) for size, shares in usual.items()}

    def __call__(self, pattern: Pattern) -> np.ndarray:
        evidence, parts, keys = self._evidence, pattern.parts, keys_of(pattern.parts)
        fitting = evidence.fitting(pattern.says, pattern.when) or evidence.fitting(pattern.says)

        def shares(*gram: str) -> np.ndarray:
            return self._shares(evidence.texts_with[gram] & fitting, fitting)

        merits = np.full(len(self._nodes), pattern.merits[0] - SENTENCE_COST - RIVAL_COST * len(pattern.rivals))
        merits += SEEN * math.log1p(min(evidence.sentences[keys], OFTEN))
        for gram, count in Counter(grams_of(keys)).items():
            merits += (shares(*gram) - self._bars[len(gram)] * count) / ORDER
        slots = [at for at, part in enumerate(parts) if part.relation]
        for at, part in enumerate(parts):
            if part.says_fact and not part.value:
                merits += SAID * shares(part.key)
            elif part.text.isalpha() and all(abs(at - slot) > REACH for slot in slots):
                merits -= max(STOCK - shares(part.key)[0], 0)
        for part, after in pairwise(parts):
            if part.relation and not after.relation and evidence.usual_word_after(part.key) not in (None, after.key):
                merits -= HEADLESS
        return merits

    def _shares_by_node(self, having: int, fitting: int) -> np.ndarray:
        shares = [_share(having, fitting)]
        for node, members in zip(self._nodes[1:], self._members[1:], strict=True):
            hits, count = (max((texts & members).bit_count() - 1, 0) for texts in (having, fitting))
            shares.append(_towards(shares[node.parent], hits, count))
        return np.array(shares)


def _share(having: int, fitting: int) -> float:
    """Return the share of the references that have some words, without the reference that those came from."""
    return max(having.bit_count() - 1, 0) / (fitting.bit_count() - 1 + PRIOR_TEXTS)
