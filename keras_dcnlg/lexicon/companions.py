"""Which words the texts use beside each relation. Search scores only those, and the commonest."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token

ALWAYS_LISTED = 48  # So many of the commonest words are on every shortlist.
MAX_COMPANIONS = 200


def find_companions(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], words: Sequence[str], limit: int | None = None
) -> dict[str, list[int]]:
    """Return, for each relation, places in `words`, the most used first.

    A text's vote is shared among its relations.
    """
    places = {word.lower(): place for place, word in enumerate(words) if place >= ALWAYS_LISTED}
    votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for alignment, text in zip(alignments, texts, strict=True):
        used = sorted({places.get(token.text.lower(), 0) for token in text if token.slot is None} - {0})
        relations = dict.fromkeys(triple.relation for triple in alignment.triples)
        for relation in relations if used else ():
            votes[relation].update(dict.fromkeys(used, 1 + 100 // len(relations)))
    return {relation: [place for place, _ in counts.most_common(limit)] for relation, counts in votes.items()}
