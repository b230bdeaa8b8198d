"""Which words state a fact by themselves, and which relations, subjects and cells license each of them.

Texts that have `country` often have "dish", but only those about a subject that elsewhere has an `ingredient`. A
politician's `country` must not license it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.numerals import weekdays
from keras_dcnlg.values.tokens import ENTITY, GLUE, TAG, words_of_cell

INSIDE_VALUES = 0.75  # A word that mostly stands inside values, such as a colour, is one of them.
STOCK_SHARE = 0.9  # Nor does it in a word that more of the texts have than this.
REACH = 3
WORDING_SHARE = 0.3
WORDING_FACTS = 4
TOPICAL_LIFT, TOPICAL_SHARE = 4, 0.8  # Most uses of a topical word are with relations that make it far commoner.
TOPICAL_RATE, LICENSING_LIFT = 0.01, 1.5
WITH_CELL_WORD = 0.5  # The share of the texts for a cell's word that must have a word that it licenses.
SHORTEST_TOPICAL = 4  # In letters. Shorter words, such as "on", are grammar.
COVERED = 0.8  # The share of a word's uses whose subjects must have the relation that marks their kind.
NARROW, MIN_USES = 0.3, 20  # The most that a kind's share of the texts may be, and the fewest uses of its word.
MIN_EXPECTED, MOST_FOUND = 5, 0.1  # The uses that other subjects would have at the same rate, and the share they have.
ALWAYS_LISTED = 48  # So many of the commonest words are on every shortlist.
MAX_COMPANIONS = 200


def states_a_fact(word: str, language: Language) -> bool:
    """Return whether a word, spelt as inside a sentence, is a name, a number, a weekday or a gendered pronoun."""
    is_listed = word in language.gendered or word in language.fact_words or word in map(str.lower, weekdays(language))
    return is_listed or word != word.lower() or any(map(str.isdigit, word))


def guarded_words(words: Sequence[str], texts: Sequence[Sequence[Token]], language: Language) -> list[str]:
    """Return the names, numbers, gendered pronouns and words of values among `words`."""
    tokens = [token for text in texts for token in text]
    plain = Counter(token.text.lower() for token in tokens if token.slot is None)
    inside = Counter(word for token in tokens if token.slot is not None for word in token.text.lower().split())
    texts_with = Counter(word for text in texts for word in {one.text.lower() for one in text if one.slot is None})
    running = [
        token.text for token in tokens if token.slot is None and token.text.isalpha() and not token.opens_sentence
    ]
    capitals_tell = sum(not word.islower() for word in running) <= language.most_capitals * len(running)

    def is_guarded(word: str) -> bool:
        key = word.lower()
        is_value = word.isalpha() and inside[key] > INSIDE_VALUES * (inside[key] + plain[key])
        is_markup = regex.fullmatch(f"{TAG}|{ENTITY}", word.strip(GLUE))
        is_stock = texts_with[key] > STOCK_SHARE * len(texts) >= WORDING_FACTS
        return is_value or (not is_markup and states_a_fact(word if capitals_tell and not is_stock else key, language))

    return [word for word in words if is_guarded(word)]


def relation_wording(
    guarded: Sequence[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]
) -> dict[str, list[str]]:
    """Return the guarded words that belong to the way a relation is said, as "GB" does in "holds 64 GB".

    Such a word stands beside many different values of the relation, and is not one of many that take turns there,
    as the months do beside a year.
    """
    keys = {word.lower() for word in guarded} - alignments[0].language.gendered
    days = keys.intersection(map(str.lower, weekdays(alignments[0].language)))
    keys -= days if len(days) > 1 else set()
    beside: defaultdict[str, Counter[str]] = defaultdict(Counter)
    facts: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    occasions: Counter[str] = Counter()
    mentions: Counter[str] = Counter()
    for alignment, tokens in zip(alignments, texts, strict=True):
        triples = dict(zip(alignment.slots, alignment.triples, strict=True))
        for place, token in enumerate(tokens):
            if token.slot not in triples:
                continue
            subject, relation, value = triples[token.slot]
            near = tokens[max(0, place - REACH) : place + REACH + 1]
            found = sorted(
                {one.text.lower() for one in near if one.slot is None and one.sentence == token.sentence} & keys
            )
            beside[relation].update(found)
            mentions[relation] += 1
            occasions[relation] += bool(found)
            for word in found:
                facts[relation, word].add((subject, value))
    wording = {
        relation: [
            word
            for word, count in counts.most_common()
            if count >= WORDING_SHARE * max(occasions[relation], WORDING_SHARE * mentions[relation])
            and len(facts[relation, word]) >= WORDING_FACTS
        ]
        for relation, counts in beside.items()
    }
    return {relation: words for relation, words in wording.items() if words}


def topical_words(
    words: Sequence[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]
) -> dict[str, list[str]]:
    """Return, for each relation, the `words` that texts use only when it or one like it is in the input.

    "Born" and "dish" are no names, but a text about a football club that has them states something.
    """
    keys = {word.lower() for word in words if word.isalpha() and len(word) >= SHORTEST_TOPICAL}
    used = [keys.intersection(token.text.lower() for token in text if token.slot is None) for text in texts]
    relations = [{triple.relation for triple in alignment.triples} for alignment in alignments]
    uses = Counter(word for found in used for word in found)
    inputs = Counter(relation for present in relations for relation in present)
    together: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for found, present in zip(used, relations, strict=True):
        for relation in present:
            together[relation].update(found)

    def owners(lift: float) -> defaultdict[str, set[str]]:
        found = defaultdict(set)
        for relation, counts in together.items():
            for word, count in counts.items():
                if count / inputs[relation] >= max(TOPICAL_RATE, lift * uses[word] / len(texts)):
                    found[word].add(relation)
        return found

    close, loose = owners(TOPICAL_LIFT), owners(LICENSING_LIFT)
    explained = Counter(
        word for found, present in zip(used, relations, strict=True) for word in found if present & close[word]
    )
    topical: dict[str, list[str]] = {}
    for word in sorted(word for word, count in explained.items() if count >= TOPICAL_SHARE * uses[word]):
        for relation in loose[word]:
            topical.setdefault(relation, []).append(word)
    return dict(sorted(topical.items()))


def lent_words(alignment: Alignment) -> set[str]:
    """Return the words that a text may take from inside its input's long cells."""
    columns = alignment.table.columns if alignment.table else {}
    cells = (cell for _, name, cell in alignment.triples if name in columns and columns[name].lends_words)
    return {word for cell in cells for word in words_of_cell(cell)}


def borrowed_words(
    words: Sequence[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]
) -> list[str]:
    """Return the `words` that texts mostly take from inside a long cell. "Shirt" is no word for a watch."""
    used, lent = Counter[str](), Counter[str]()
    for alignment, text in zip(alignments, texts, strict=True):
        own = {token.text.lower() for token in text if token.slot is None}
        used.update(own)
        lent.update(own & lent_words(alignment))
    return [word for word in words if lent[word.lower()] > INSIDE_VALUES * used[word.lower()]]


def words_by_cell_word(
    words: Sequence[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]
) -> dict[str, list[str]]:
    """Return, for each word of a long cell, the `words` that texts use only when it or one like it is there.

    "Sleeves" goes with shirts and dresses, so a text about a watch that has it states something.
    """
    keys = {word.lower() for word in words if word.isalpha() and len(word) >= SHORTEST_TOPICAL}
    used = [keys.intersection(token.text.lower() for token in text if token.slot is None) for text in texts]
    lent = list(map(lent_words, alignments))
    uses, cells = (Counter(word for own in rows for word in own) for rows in (used, lent))
    together = Counter(pair for both in zip(used, lent, strict=True) for pair in product(*both))
    owners: defaultdict[str, set[str]] = defaultdict(set)
    for (word, cell), count in together.items():
        if (
            count >= WITH_CELL_WORD * cells[cell]
            and significance(count, uses[word], cells[cell], len(texts)) >= SIGNIFICANT
        ):
            owners[word].add(cell)
    explained = Counter(word for own, cell in zip(used, lent, strict=True) for word in own if cell & owners[word])
    licensed: dict[str, list[str]] = {}
    for word in sorted(word for word, count in explained.items() if count >= TOPICAL_SHARE * uses[word]):
        for cell in sorted(owners[word]):
            licensed.setdefault(cell, []).append(word)
    return licensed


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
