"""What the first word of a long cell means for the sentence around it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.significance import significance
from keras_dcnlg.patterns.learning.evidence import LEAST_SUPPORT, LIKELY
from keras_dcnlg.patterns.pattern import PHRASE, STARTS, shape_regex
from keras_dcnlg.values.cells import NEW_COLUMN, Table

Pair = tuple[Alignment, Sequence[Token]]
SELDOM = 0.25  # Relative to how often the column's other cells follow its usual word.
_FIRST_WORD = regex.compile(r"(\pL+) ")
_INNER_WORD = regex.compile(r"(?<=[\p{Ll},] )\pL+")
_CAPITALISED = regex.compile(r"(\p{Lu}\p{Ll}*) \P{Lu}")


def first_words(alignment: Alignment) -> dict[str, str]:
    """Return the first word, in lower case, of each of a row's free cells that has several."""
    columns = alignment.table.columns if alignment.table else {}
    free = (one for one in alignment.triples if columns.get(one.relation, NEW_COLUMN).kind in ("name", "text"))
    return {relation: first[1].lower() for _, relation, cell in free if (first := _FIRST_WORD.match(cell))}


def odd_openings(pairs: Sequence[Pair], table: Table) -> dict[str, list[str]]:
    """Return, for each column, a shape for each first word with which a cell seldom follows the column's usual word.

    "Repair of a dock" can follow "for", but "Provides spares" cannot.
    """
    uses, phrase = defaultdict[str, list[tuple[str, str]]](list), shape_regex(PHRASE, table.language) or ""
    for relation, cell, before, _ in _long_cells(pairs):
        if not regex.fullmatch(phrase, cell):
            uses[relation].append((cell.partition(" ")[0].lower(), before.text.lower() if before else ""))
    found = dict[str, list[str]]()
    for relation, own in uses.items():
        for usual, hits in Counter(before for _, before in own if before.isalpha()).most_common(1):
            for word, count in Counter(first for first, _ in own).items():
                misses = count - own.count((word, usual))
                is_odd = significance(misses, count, len(own) - hits, len(own)) >= LIKELY
                if is_odd and count - misses <= SELDOM * count * hits / len(own):
                    found.setdefault(relation, []).append(STARTS + word)
    return found


def lowered_words(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """Return the words that are no names, for each column whose cells the references start in lower case."""
    inner = Counter(word for alignment, _ in pairs for word in _INNER_WORD.findall(alignment.text))
    common = {word for word, count in inner.items() if count >= max(LEAST_SUPPORT, inner[word.title()] + 1)}
    votes = defaultdict[str, list[bool]](list)
    for relation, cell, before, mention in _long_cells(pairs):
        first = _CAPITALISED.match(cell)
        if first and first[1].lower() in common and before and mention and not mention.opens_sentence:
            votes[relation].append(mention.text[0].islower())
    words = sorted(word for word in common if word.islower())
    return {name: words for name, own in votes.items() if sum(own) >= max(LEAST_SUPPORT, len(own) / 2)}


def _long_cells(pairs: Sequence[Pair]) -> Iterator[tuple[str, str, Token | None, Token | None]]:
    """Yield each free cell of several words, with its relation, and the token before its mention and that, if any."""
    for alignment, text in pairs:
        free = first_words(alignment)
        mentions = {token.slot: (before, token) for before, token in pairwise(text)}
        for slot, (_, relation, cell) in zip(alignment.slots, alignment.triples, strict=True):
            if relation in free:
                before, mention = mentions.get(slot, (None, None))
                yield relation, cell, before, mention
