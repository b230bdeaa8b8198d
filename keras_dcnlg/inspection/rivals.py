"""Words that take turns at one place in the texts, with nothing in the rows to decide between them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.lexicon.meanings.evidence import LEAST_USES, needed_significance
from keras_dcnlg.lexicon.significance import significance
from keras_dcnlg.rules.tokens import GLUE

LEAST_TEXTS = 0.1  # The share of the texts that must have the place.
LEAST_SHARE, COVERED = 0.05, 0.8  # Of the uses of a place: those of one word, and those of all such words together.
SHOWN = 5
_VALUE = "…"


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
