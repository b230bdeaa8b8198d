"""Learn how texts word the values of flags and categories, in any language.

A cue is a word, a stem or a pair of those that turns up when a value is in the row but not in the text, and seldom
otherwise. Cues are taken greedily, the most significant first, while they explain texts that no earlier cue does.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.slots import MAX_WORDS, is_joined, stretched
from keras_dcnlg.analysis.alignment.words import Word, find_words, text_key
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.values.cells import NEW_COLUMN, NO, YES, Column
from keras_dcnlg.values.keys import OWN, fact_key, relation_of, value_of

STEM = 4  # In letters.
MIN_COUNT = 3
PRECISION = 0.8  # The share of a cue's uses that its values must explain.
NOVEL = 0.3  # The share of a cue's uses that no earlier cue may explain.
MIN_SHARE = 0.01  # Of the texts whose row has the value.
SYNONYM_SHARE = 0.1  # A cue that has another value of the column is a slip, unless it is this common.
# Words can go with a value and not say it, as "collar" goes with menswear. It then takes many to cover few rows.
MAIN_CUES, COVERED = 3, 0.6
FUNCTION_WORDS = 20  # A pair that ends in one of so many commonest words is cut off in mid-phrase.
MAX_WORDINGS = 24
FLAG_REACH = 4  # In words.

Cue = tuple[str, ...]  # Word keys. A stem ends in "*".


class _Text(NamedTuple):
    alignment: Alignment
    words: list[Word]
    free: list[bool]  # Whether no mention has each word.
    cues: dict[Cue, int]  # Where each first starts, among the free words.
    unsaid: set[str]  # The keys of the facts, in closed columns, whose values it does not have.


def learn_wordings(
    alignments: Sequence[Alignment], relation_words: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Return, for each fact of a closed column, the phrases that say it, the commonest first."""
    texts = [_read(alignment) for alignment in alignments]
    uses: defaultdict[Cue, set[int]] = defaultdict(set)
    rows: defaultdict[str, set[int]] = defaultdict(set)
    for number, text in enumerate(texts):
        for cue in text.cues:
            uses[cue].add(number)
        for fact in text.unsaid:
            rows[fact].add(number)
    present = Counter(fact for one in alignments for fact in closed_facts(one).values())
    named = _flag_names(relation_words, uses, rows, alignments[0])
    names = {word for cue in named.values() for word in (*cue, *map(_stem, cue))}
    words = sorted((cue for cue in uses if len(cue) == 1 and cue[0].isalpha()), key=lambda cue: -len(uses[cue]))
    grammar = {word for (word,) in words[:FUNCTION_WORDS] if len(word) < STEM}
    frequent = {
        cue: own
        for cue, own in uses.items()
        if len(own) >= MIN_COUNT and not names.intersection(cue) and (len(cue) == 1 or cue[-1] not in grammar)
    }
    meanings = _meanings(frequent, texts, rows)
    # A flag is anchored at the word for what it is about, such as "children", and not at its "not".
    ranked = sorted(
        meanings, key=lambda cue: (not _is_shared_by_flag(meanings[cue][1], alignments[0]), -meanings[cue][0], len(cue))
    )

    wordings: dict[str, list[str]] = {}
    for relation in dict.fromkeys(map(relation_of, rows)):
        facts = [fact for fact in present if relation_of(fact) == relation]
        values = {key for fact in facts for key in (text_key(value_of(fact)), *map(_stem, _keys(value_of(fact))))}
        found, uncovered = {}, 0
        for fact in facts:
            others = (text_key(value_of(other)) for other in facts if other != fact)
            rivals = {key for one in others for key in (one, _stem(one))} - {YES, NO}
            cues = [
                cue
                for cue in ranked
                if fact in meanings[cue][1] and _is_common(cue, uses[cue] & rows[fact], present[fact], values, rivals)
            ]
            anchors = _anchors([named[relation], *cues] if relation in named else cues, uses, rows[fact])
            covered = sum(count for _, count in Counter(anchors.values()).most_common(MAIN_CUES))
            # A value that has its word only by chance is most often the one that goes without saying.
            if value_of(fact) in _column_of(fact, alignments[0]).unspelt and covered < PRECISION * len(rows[fact]):
                continue
            found[fact] = _phrases(anchors, set(cues), names, texts)
            if anchors or _kind_of(fact, alignments[0]) != "flag":  # A "no" may need no words.
                uncovered += len(rows[fact]) - covered
        _drop_ambiguous(found, f"{relation}\n{YES}", f"{relation}\n{NO}")
        if uncovered <= (1 - COVERED) * sum(present[fact] for fact in facts):
            wordings |= {
                fact: [phrase for phrase, _ in counts.most_common(MAX_WORDINGS)]
                for fact, counts in found.items()
                if counts
            }
    return wordings


def _is_shared_by_flag(facts: Sequence[str], sample: Alignment) -> bool:
    return len(facts) > 1 and _kind_of(facts[0], sample) == "flag"


def _drop_ambiguous(found: dict[str, Counter[str]], yes: str, no: str) -> None:
    """Keep only the phrases for a no that cannot be a yes, if they are most. Its negation then cannot go missing."""
    shared = {text_key(phrase) for phrase in found.get(yes, ())}
    own = Counter({phrase: count for phrase, count in found.get(no, {}).items() if text_key(phrase) not in shared})
    if own and own.total() >= PRECISION * found[no].total():
        found[no] = own


def _keys(text: str) -> list[str]:
    return [word.key for word in find_words(text)]


def _is_common(cue: Cue, hits: set[int], rows: int, values: set[str], rivals: set[str]) -> bool:
    """Return whether enough of a value's rows have the cue. More are needed if it looks like one of the column's
    `values`, or has the whole of one of the others, which are `rivals`.
    """
    is_like_a_value = "".join(cue) in values or values.issuperset(cue) or not rivals.isdisjoint(cue)
    return len(hits) >= rows * (SYNONYM_SHARE if is_like_a_value else MIN_SHARE)


def _flag_names(
    relation_words: Mapping[str, Sequence[str]],
    uses: Mapping[Cue, set[int]],
    rows: Mapping[str, set[int]],
    sample: Alignment,
) -> dict[str, Cue]:
    """Return, for each flag that texts say by a word of its own name, that word.

    Counts alone cannot tell apart flags that are always filled together, such as those for Linux and for Mac.
    """
    owners = Counter(text_key(word) for words in relation_words.values() for word in words)
    named: dict[str, Cue] = {}
    for relation, words in relation_words.items():
        own = [rows[fact] for fact in rows if relation_of(fact) == relation and _kind_of(fact, sample) == "flag"]
        filled, cues = set().union(*own), [(key,) for key in map(text_key, words) if owners[key] == 1]
        for cue in sorted(cues, key=lambda cue: len(uses.get(cue, set()) ^ filled))[:1]:
            used = uses.get(cue, set())
            if any(len(used & one) >= COVERED * len(one) for one in own) and len(used & filled) >= PRECISION * len(
                used
            ):
                named[relation] = cue
    return named


def closed_facts(alignment: Alignment) -> dict[str, str]:
    """Return the key of each fact that stands in a closed column, by its slot."""
    columns = alignment.table.columns if alignment.table else {}
    return {
        slot: fact_key(slot, relation, value)
        for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True)
        if slot[0] == OWN and relation in columns and columns[relation].is_closed
    }


def _column_of(fact: str, sample: Alignment) -> Column:
    return sample.table.columns[relation_of(fact)] if sample.table else NEW_COLUMN


def _kind_of(fact: str, sample: Alignment) -> str:
    return _column_of(fact, sample).kind


def _read(alignment: Alignment) -> _Text:
    plain, said = without_markup(alignment.text), {mention.slot for mention in alignment.mentions}
    words = find_words(plain)
    taken = {place for mention in alignment.mentions for place in range(mention.start, mention.end)}
    free = [word.start not in taken and word.key not in alignment.language.gendered for word in words]
    cues: dict[Cue, int] = {}
    for at in range(len(words)):
        is_pair = free[at] and free[at + 1 : at + 2] == [True] and is_joined(plain, words, at + 1)
        for run in [words[at : at + 1]] * free[at] + [words[at : at + 2]] * is_pair:
            cues.setdefault(tuple(one.key for one in run), at)
            cues.setdefault(tuple(_stem(one.key) for one in run), at)
    return _Text(
        alignment, words, free, cues, {fact for slot, fact in closed_facts(alignment).items() if slot not in said}
    )


def _stem(key: str) -> str:
    return f"{key[:STEM]}*" if len(key) >= STEM and key.isalpha() else key


def _meanings(
    uses: Mapping[Cue, set[int]], texts: Sequence[_Text], rows: Mapping[str, set[int]]
) -> dict[Cue, tuple[float, list[str]]]:
    """Return, for each cue that tells something, its significance and the facts of one column that it says."""
    sizes = Counter(map(relation_of, rows))
    meanings = {}
    for cue, own in sorted(uses.items()):
        counts = Counter(fact for number in own for fact in texts[number].unsaid)
        options = []
        for relation in sorted(set(map(relation_of, counts))):
            rates = {
                fact: count / len(rows[fact])
                for fact, count in counts.items()
                if relation_of(fact) == relation and count >= 2
            }
            facts = sorted(fact for fact, rate in rates.items() if 4 * rate >= max(rates.values()))
            kind = _kind_of(f"{relation}\n", texts[0].alignment)
            if kind == "list":  # Its items stand together, so each also goes with the others' words.
                facts = sorted(facts, key=lambda fact: -counts[fact] * rates[fact])[:1]
            # The word for "Czech" says only half of "Czech or German".
            facts = [
                one
                for one in facts
                if not any(set(_keys(value_of(other))) < set(_keys(value_of(one))) for other in facts)
            ]
            # "Linux" says a yes and a no alike, and the words around it tell which. "Prices" says no one price.
            if facts and len(facts) <= (2 if kind == "flag" or sizes[relation] > 4 else 1):
                lacking = rows[facts[0]] if len(facts) == 1 else set().union(*(rows[fact] for fact in facts))
                if (hits := len(own & lacking)) >= max(MIN_COUNT, PRECISION * len(own)):
                    options.append((significance(hits, len(own), len(lacking), len(texts)), facts))
        if options and max(options)[0] >= SIGNIFICANT:
            meanings[cue] = max(options)
    return meanings


def _anchors(cues: Sequence[Cue], uses: Mapping[Cue, set[int]], rows: set[int]) -> dict[int, Cue]:
    """Return the first of the cues that says the fact, for each of these texts that has one."""
    anchors: dict[int, Cue] = {}
    for cue in cues:
        own = uses[cue] & rows
        if len(new := own - anchors.keys()) >= max(2, NOVEL * len(own)):
            anchors |= dict.fromkeys(sorted(new), cue)
    return anchors


def _phrases(anchors: Mapping[int, Cue], cues: set[Cue], names: set[str], texts: Sequence[_Text]) -> Counter[str]:
    """Count the anchors as texts spell them. One takes in the cues near it, if that phrase recurs."""
    found = []
    for number, cue in anchors.items():
        text = texts[number]
        start, end = text.cues[cue], text.cues[cue] + len(cue)
        first, last = (_reach(text, edge, step, cues, names) for edge, step in ((start, -1), (end - 1, 1)))
        # In "no garden and no library", the words between two flags may belong to either.
        near = (*text.words[max(0, start - FLAG_REACH) : start], *text.words[end : end + FLAG_REACH])
        is_crowded = not names.isdisjoint(cue) and any(word.key in names for word in near)
        first, last = (first, last + 1) if last - first < MAX_WORDS and not is_crowded else (start, end)
        found.append((_spelling(text, first, last), _spelling(text, start, end)))
    wide = Counter(phrase.lower() for phrase, _ in found)
    chosen = [phrase if wide[phrase.lower()] >= MIN_COUNT else anchor for phrase, anchor in found]
    # A capital that is not in every use belongs to the start of a sentence.
    spellings = {
        phrase.lower(): phrase
        for phrase, _ in sorted(Counter(chosen).items(), key=lambda one: (one[0][0].islower(), one[1]))
    }
    counts = Counter(spellings[phrase.lower()] for phrase in chosen)
    return Counter({phrase: count for phrase, count in counts.items() if count >= 2})


def _reach(text: _Text, edge: int, step: int, cues: set[Cue], names: set[str]) -> int:
    """Return the last cue in one direction that no punctuation, other value or second plain word parts from `edge`."""
    at = edge + step
    while (
        0 <= at < len(text.words) and abs(at - edge) <= 2 and text.free[at] and (key := text.words[at].key) not in names
    ):
        if not is_joined(text.alignment.text, text.words, max(at, at - step)):
            break
        if (key,) in cues or (_stem(key),) in cues:
            edge = at
        at += step
    return edge


def _spelling(text: _Text, first: int, last: int) -> str:
    whole = text.alignment.text
    start, end = text.words[first].start, text.words[last - 1].end
    if regex.match(r"['’]", whole[start - 1 : start]) and first:  # The "t" of "isn't" is no word by itself.
        start = text.words[first - 1].start
    return whole[slice(*stretched(whole, start, end))]
