"""Words that go with a kind of subject, and only seem to go with a relation.

Texts that have `country` often have "dish", but only those about a subject that elsewhere has an `ingredient`. A
politician's `country` must not license it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.lexicon.guarding import SHORTEST_TOPICAL

COVERED = 0.8  # The share of a word's uses whose subjects must have the relation that marks their kind.
NARROW, MIN_USES = 0.3, 20  # The most that a kind's share of the texts may be, and the fewest uses of its word.
MIN_EXPECTED, MOST_FOUND = 5, 0.1  # The uses that other subjects would have at the same rate, and the share they have.


def words_of_kinds(
    topical: Mapping[str, Sequence[str]],
    words: Sequence[str],
    alignments: Sequence[Alignment],
    texts: Sequence[Sequence[Token]],
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Find such `words`. Returns the `topical` words of each relation, mended for them, and those of each subject."""
    relations_of: defaultdict[str, set[str]] = defaultdict(set)
    for subject, relation, _ in (triple for alignment in alignments for triple in alignment.triples):
        relations_of[subject].add(relation)
    kinds = [set().union(*(relations_of[triple.subject] for triple in one.triples)) for one in alignments]
    uses = _rows_of([{token.text.lower() for token in text if token.slot is None} for text in texts])
    given, of_kind = _rows_of([{triple.relation for triple in one.triples} for one in alignments]), _rows_of(kinds)

    marker = {}
    for word in sorted({word.lower() for word in words if word.isalpha() and len(word) >= SHORTEST_TOPICAL}):
        counts = Counter(relation for row in uses[word] for relation in kinds[row])
        if covering := [relation for relation, count in counts.items() if count >= COVERED * len(uses[word])]:
            marker[word] = min(covering, key=lambda relation: (len(of_kind[relation]), relation))

    # Such a word need not look topical, as the relation that marks its kind is often not in the input.
    owned = {word for own in topical.values() for word in own}
    narrow = [
        word
        for word, relation in marker.items()
        if word not in owned and len(uses[word]) >= MIN_USES and len(of_kind[relation]) <= NARROW * len(texts)
    ]
    topical = {
        relation: [*topical.get(relation, ()), *(word for word in narrow if not uses[word].isdisjoint(rows))]
        for relation, rows in sorted(given.items())
    }

    def goes_with_kind(word: str, relation: str) -> bool:
        inside = given[relation] & of_kind[marker[word]]
        others, found = len(given[relation]) - len(inside), len(uses[word] & inside)
        expected = others * found / max(len(inside), 1)
        return expected >= MIN_EXPECTED and len(uses[word] & given[relation]) - found <= MOST_FOUND * expected

    kept, moved = {}, defaultdict[str, set[str]](set)
    for relation, own in topical.items():
        bound = {word for word in own if word in marker and goes_with_kind(word, relation)}
        kept[relation] = [word for word in own if word not in bound]
        for word in bound:
            moved[marker[word]].add(word)
    of_subjects = {name: sorted(set().union(*map(moved.__getitem__, its))) for name, its in relations_of.items()}
    return {name: one for name, one in kept.items() if one}, {name: one for name, one in of_subjects.items() if one}


def _rows_of(rows: Sequence[set[str]]) -> defaultdict[str, set[int]]:
    """Return the rows that have each string."""
    found = defaultdict[str, set[int]](set)
    for row, strings in enumerate(rows):
        for string in strings:
            found[string].add(row)
    return found
