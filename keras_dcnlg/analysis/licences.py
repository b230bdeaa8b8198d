"""Learn which words state a fact by themselves, and what in an input licenses each of them.

A guarded word may be written only if the input has it, or has a licensor for it. A licensor is a relation, a subject,
or a word of a long cell: `birthDate` licenses "born", and the "shirt" of a product's name licenses "sleeves".
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token, plain_words
from keras_dcnlg.analysis.significance import SIGNIFICANT, rows_by_item, significance
from keras_dcnlg.analysis.vocabulary import BY_CELL_WORD, BY_SUBJECT
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.numerals import weekdays
from keras_dcnlg.values.tokens import ENTITY, GLUE, TAG, words_of_cell

INSIDE_VALUES = 0.75  # A word with more of its uses inside values or long cells, such as a colour, is a value itself.
STOCK_SHARE = 0.9  # A capitalised word in over this share of the texts is not a name.
# A name or a number belongs to a relation's wording if it stands within so many tokens of the relation's value, in
# this share of the mentions that have any such word near, and for so many different facts.
REACH, WORDING_SHARE, WORDING_FACTS = 3, 0.3, 4
SHORTEST_TOPICAL = 4  # In letters. Shorter words, such as "on", are grammar.
EXPLAINED = 0.8  # The share of a word's uses that its typical licensors, or its kind of subject, must account for.
# How many times commoner a relation must make a word, to be typical of it and to license it.
TYPICAL_LIFT, LICENSING_LIFT = 4, 1.5
# The share of a licensor's texts that must have the word. Cells have so many words that a low share arises by chance.
WITH_RELATION, WITH_CELL_WORD = 0.01, 0.5
NARROW, MIN_USES = 0.3, 20  # The largest share of the texts that a kind of subject may have, and its word's least uses.
# A relation's other subjects avoid a word if they should have so many uses of it, and have at most this share of those.
MIN_EXPECTED, MOST_FOUND = 5, 0.1
ALWAYS_LISTED = 48  # So many of the commonest words are on every shortlist.

Licence = tuple[str, str]  # A licensor, and a word in lower case.


def learn_licences(
    words: Sequence[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], is_table: bool
) -> tuple[list[str], dict[str, list[str]]]:
    """Return those of the `words` that are guarded, and the words that each licensor allows, as in `Vocabulary`."""
    uses = rows_by_item(map(plain_words, texts))
    licensors = [
        {triple.relation for triple in alignment.triples} | {BY_CELL_WORD + word for word in lent_words(alignment)}
        for alignment in alignments
    ]
    given = rows_by_item(licensors)
    names = _names(words, texts, uses, alignments[0].language)
    keys = {word.lower() for word in words} - names
    borrowed = {key for key in keys if len(uses[key] & given[BY_CELL_WORD + key]) > INSIDE_VALUES * len(uses[key])}
    ordinary = {key: uses[key] for key in sorted(keys - borrowed) if key.isalpha() and len(key) >= SHORTEST_TOPICAL}
    topical = set(_topical(ordinary, licensors, given))
    if not is_table:  # A table's subject has one row, so its kind tells nothing that the row does not.
        topical = _with_kinds(topical, ordinary, alignments, given)
    guarded = names | borrowed | {word for _, word in topical}
    licences: dict[str, list[str]] = {}
    for licensor, word in sorted(topical.union(_beside_values(names, alignments, texts))):
        licences.setdefault(licensor, []).append(word)
    return [word for word in words if word.lower() in guarded], licences


def states_a_fact(word: str, language: Language) -> bool:
    """Return whether a word, spelt as inside a sentence, is a name, a number, a weekday or a gendered pronoun."""
    is_listed = word in language.gendered or word in language.fact_words or word in map(str.lower, weekdays(language))
    return is_listed or word != word.lower() or any(map(str.isdigit, word))


def lent_words(alignment: Alignment) -> set[str]:
    """Return the words that a text may take from inside its input's long cells."""
    cells = (cell for _, relation, cell in alignment.triples if alignment.column(relation).lends_words)
    return {word for cell in cells for word in words_of_cell(cell)}


def _names(
    words: Sequence[str], texts: Sequence[Sequence[Token]], uses: Mapping[str, set[int]], language: Language
) -> set[str]:
    """Return, in lower case, the `words` that state a fact or that mostly stand inside values."""
    tokens = [token for text in texts for token in text]
    plain = Counter(plain_words(tokens))
    inside = Counter(word for token in tokens if token.slot is not None for word in token.text.lower().split())
    running = [
        token.text for token in tokens if token.slot is None and token.text.isalpha() and not token.opens_sentence
    ]
    capitals_mark_names = sum(not word.islower() for word in running) <= language.most_capitals * len(running)

    def is_name(word: str) -> bool:
        key = word.lower()
        if word.isalpha() and inside[key] > INSIDE_VALUES * (inside[key] + plain[key]):
            return True
        is_markup = regex.fullmatch(f"{TAG}|{ENTITY}", word.strip(GLUE))
        is_stock = len(uses[key]) > STOCK_SHARE * len(texts) >= WORDING_FACTS
        return not is_markup and states_a_fact(word if capitals_mark_names and not is_stock else key, language)

    return {word.lower() for word in words if is_name(word)}


def _beside_values(
    names: set[str], alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]
) -> Iterator[Licence]:
    """Yield the `names` that belong to the way a relation is said, as "GB" does in "holds 64 GB".

    Such a word stands beside many different values of the relation, and is not one of many that take turns there,
    as the months do beside a year.
    """
    language = alignments[0].language
    days = names.intersection(map(str.lower, weekdays(language)))
    names = names - language.gendered - (days if len(days) > 1 else set())
    facts = defaultdict[Licence, list[tuple[str, str]]](list)
    mentions, with_names = Counter[str](), Counter[str]()
    for alignment, text in zip(alignments, texts, strict=True):
        triples = alignment.triples_by_slot()
        for place, token in enumerate(text):
            if token.slot in triples:
                subject, relation, value = triples[token.slot]
                near = text[max(0, place - REACH) : place + REACH + 1]
                found = names.intersection(plain_words(other for other in near if other.sentence == token.sentence))
                mentions[relation] += 1
                with_names[relation] += bool(found)
                for word in found:
                    facts[relation, word].append((subject, value))
    for (relation, word), seen in facts.items():
        occasions = max(with_names[relation], WORDING_SHARE * mentions[relation])
        if len(seen) >= WORDING_SHARE * occasions and len(set(seen)) >= WORDING_FACTS:
            yield relation, word


def _topical(
    uses: Mapping[str, set[int]], licensors: Sequence[set[str]], given: Mapping[str, set[int]]
) -> Iterator[Licence]:
    """Yield the licences for the words that texts use only when the input has one of a few licensors.

    "Born" is no name, but a text about a football club that has it states something.

    Args:
        uses: The numbers of the texts that have each word.
        licensors: Those of each text's input.
        given: The numbers of the texts whose input has each licensor.
    """
    total = len(licensors)
    for word, rows in uses.items():
        lifts = {}
        for licensor, count in Counter(licensor for row in rows for licensor in licensors[row]).items():
            rate = count / len(given[licensor])
            if not licensor.startswith(BY_CELL_WORD):
                lifts[licensor] = rate * total / len(rows) if rate >= WITH_RELATION else 0.0
            elif rate >= WITH_CELL_WORD and significance(count, len(rows), len(given[licensor]), total) >= SIGNIFICANT:
                lifts[licensor] = TYPICAL_LIFT
        typical = {licensor for licensor, lift in lifts.items() if lift >= TYPICAL_LIFT}
        if sum(not typical.isdisjoint(licensors[row]) for row in rows) >= EXPLAINED * len(rows):
            yield from ((licensor, word) for licensor, lift in lifts.items() if lift >= LICENSING_LIFT)


def _with_kinds(
    topical: set[Licence], uses: Mapping[str, set[int]], alignments: Sequence[Alignment], given: Mapping[str, set[int]]
) -> set[Licence]:
    """Return the licences, with each word that goes with one kind of subject licensed by those subjects.

    Texts that have `country` often have "dish", but only those about a subject that elsewhere has an `ingredient`. That
    relation marks the kind. A politician's `country` must not license the word, so the subjects of the kind do.
    """
    relations_of = defaultdict[str, set[str]](set)
    for subject, relation, _ in {triple for alignment in alignments for triple in alignment.triples}:
        relations_of[subject].add(relation)
    kinds = [set().union(*(relations_of[triple.subject] for triple in alignment.triples)) for alignment in alignments]
    of_kind, licences = rows_by_item(kinds), set(topical)
    owners = defaultdict[str, list[str]](list)
    for relation, word in topical:
        owners[word].append(relation)
    for word, rows in uses.items():
        counts = Counter(relation for row in rows for relation in kinds[row])
        markers = [relation for relation, count in counts.items() if count >= EXPLAINED * len(rows)]
        if not markers:
            continue
        marker = min(markers, key=lambda relation: (len(of_kind[relation]), relation))
        # The word need not be topical, as the relation that marks its kind is often not in the input.
        if word not in owners and len(rows) >= MIN_USES and len(of_kind[marker]) <= NARROW * len(alignments):
            owners[word] = [relation for relation in counts if not rows.isdisjoint(given[relation])]
        shared = {relation for relation in owners[word] if _others_avoid(rows, given[relation], of_kind[marker])}
        licences |= {(relation, word) for relation in owners[word]}
        if shared:
            licences -= {(relation, word) for relation in shared}
            licences |= {(BY_SUBJECT + name, word) for name, relations in relations_of.items() if marker in relations}
    return licences


def _others_avoid(with_word: set[int], with_relation: set[int], of_kind: set[int]) -> bool:
    """Return whether, of a relation's texts, those about other kinds of subject hardly ever have the word."""
    inside, outside = with_relation & of_kind, with_relation - of_kind
    expected = len(outside) * len(with_word & inside) / max(len(inside), 1)
    return expected >= MIN_EXPECTED and len(with_word & outside) <= MOST_FOUND * expected


def find_companions(
    alignments: Sequence[Alignment], texts: Iterable[Sequence[Token]], words: Sequence[str], limit: int | None = None
) -> dict[str, list[int]]:
    """Return, for each relation, the places in `words` of those that its texts use most. Search shortlists them.

    A text's vote is shared among its relations.
    """
    places = {word.lower(): place for place, word in enumerate(words) if place >= ALWAYS_LISTED}
    votes = defaultdict[str, Counter[int]](Counter)
    for alignment, text in zip(alignments, texts, strict=True):
        used = sorted({places[word] for word in plain_words(text) if word in places})
        relations = dict.fromkeys(triple.relation for triple in alignment.triples)
        for relation in relations if used else ():
            votes[relation].update(dict.fromkeys(used, 1 + 100 // len(relations)))
    return {relation: [place for place, _ in counts.most_common(limit)] for relation, counts in votes.items()}
