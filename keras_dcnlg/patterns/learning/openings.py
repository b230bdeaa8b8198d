"""Learn what the first word of a long cell means for a sentence: which word may precede it, and its case."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.significance import significance
from keras_dcnlg.patterns.learning.evidence import LEAST_SUPPORT, LIKELY
from keras_dcnlg.patterns.pattern import PHRASE, STARTS, has_shape
from keras_dcnlg.values.cells import NEW_COLUMN, Table

Pair = tuple[Alignment, Sequence[Token]]  # A reference's alignment, and its tokens.
SELDOM = 0.25  # A first word is odd if its cells follow the column's usual word only this often, relative to all.
_FIRST_WORD = regex.compile(r"(\pL+) ")
_INNER_WORD = regex.compile(r"(?<=[\p{Ll},] )\pL+")
_CAPITALISED = regex.compile(r"(\p{Lu}\p{Ll}*) \P{Lu}")


def first_words(alignment: Alignment) -> dict[str, str]:
    """Return the first word, in lower case, of each of a row's names and free texts that has several words."""
    columns = alignment.table.columns if alignment.table else {}
    free = (fact for fact in alignment.triples if columns.get(fact.relation, NEW_COLUMN).kind in ("name", "text"))
    conditions = alignment.table.conditions if alignment.table else {}
    firsts = ((relation, _FIRST_WORD.match(cell)) for _, relation, cell in free if relation not in conditions)
    return {relation: first[1].lower() for relation, first in firsts if first}


def odd_openings(pairs: Sequence[Pair], table: Table) -> dict[str, list[str]]:
    """Return, for each column, the shapes of the cells that seldom follow the word that its other cells follow.

    "Repair of a dock" can follow "for", but "Provides spares" cannot, so "starts with provides" is such a shape.
    """
    by_column = defaultdict[str, list[tuple[str, str]]](list)  # Each cell's first word, and the word before it.
    for relation, cell, before, _ in _long_cells(pairs):
        if not has_shape(cell, PHRASE, table.language):
            by_column[relation].append((cell.partition(" ")[0].lower(), before.text.lower() if before else ""))
    found = dict[str, list[str]]()
    for relation, uses in by_column.items():
        for usual, hits in Counter(before for _, before in uses if before.isalpha()).most_common(1):
            for word, count in Counter(first for first, _ in uses).items():
                misses = count - uses.count((word, usual))
                is_odd = significance(misses, count, len(uses) - hits, len(uses)) >= LIKELY
                if is_odd and count - misses <= SELDOM * count * hits / len(uses):
                    found.setdefault(relation, []).append(STARTS + word)
    return found


def lowered_words(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """Return the words that lose their capital, for each column whose cells references mostly start in lower case."""
    inner = Counter(word for alignment, _ in pairs for word in _INNER_WORD.findall(alignment.text))
    common = {word for word, count in inner.items() if count >= max(LEAST_SUPPORT, inner[word.title()] + 1)}
    votes = defaultdict[str, list[bool]](list)
    for relation, cell, before, mention in _long_cells(pairs):
        first = _CAPITALISED.match(cell)
        if first and first[1].lower() in common and before and mention and not mention.opens_sentence:
            votes[relation].append(mention.text[0].islower())
    words = sorted(word for word in common if word.islower())
    return {name: words for name, lowers in votes.items() if sum(lowers) >= max(LEAST_SUPPORT, len(lowers) / 2)}


def _long_cells(pairs: Sequence[Pair]) -> Iterator[tuple[str, str, Token | None, Token | None]]:
    """Yield each long cell as its relation, its text, the token before its mention, and that mention, if any."""
    for alignment, text in pairs:
        free = first_words(alignment)
        mentions = {token.slot: (before, token) for before, token in pairwise(text)}
        for slot, (_, relation, cell) in zip(alignment.slots, alignment.triples, strict=True):
            if relation in free:
                before, mention = mentions.get(slot, (None, None))
                yield relation, cell, before, mention
