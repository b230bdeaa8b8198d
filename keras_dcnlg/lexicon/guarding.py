"""Which words state a fact by themselves, and so may be written only when the input has them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.language.base import Language
from keras_dcnlg.lexicon.significance import SIGNIFICANT, significance
from keras_dcnlg.rules.tokens import ENTITY, GLUE, TAG, words_of_cell
from keras_dcnlg.values.numerals import weekdays

INSIDE_VALUES = 0.75  # A word that mostly stands inside values, such as a colour, is one of them.
STOCK_SHARE = 0.9  # Nor does it in a word that more of the texts have than this.
REACH = 3
WORDING_SHARE = 0.3
WORDING_FACTS = 4
TOPICAL_LIFT, TOPICAL_SHARE = 4, 0.8  # Most uses of a topical word are with relations that make it far commoner.
TOPICAL_RATE, LICENSING_LIFT = 0.01, 1.5
WITH_CELL_WORD = 0.5  # The share of the texts for a cell's word that must have a word that it licenses.
SHORTEST_TOPICAL = 4  # In letters. Shorter words, such as "on", are grammar.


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
