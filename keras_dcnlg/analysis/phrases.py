"""Learn the phrases that texts use in place of a value, in any language.

Examples are "Norlandish" for Norland, and "not for children" for `familyFriendly = no`. There are four steps:

1. A cue is a word, a stem, or a pair of those. It says a fact if it turns up when the input has the fact but the text
   does not write its value, and seldom otherwise.
2. Each fact takes its cues, the most significant first, while they explain texts that no earlier cue does.
3. In each such text the cue grows into a phrase, by taking in the fact's other cues beside it.
4. Phrases that explain too few texts are dropped.

A closed column, such as a flag or a category, has a few values that recur, so counts can tell their phrases apart. Any
other value is "open". It may have only a handful of texts, so its phrases keep to `_tied_words`, and are dropped if
they `_could_mislead`.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import regex
from anyascii import anyascii

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.slots import MAX_WORDS, facts_of, is_joined, stretched
from keras_dcnlg.analysis.alignment.words import STEM, Word, find_words, text_key, word_keys
from keras_dcnlg.analysis.significance import SIGNIFICANT, rows_by_item, significance
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES
from keras_dcnlg.values.keys import FLAG, join_key, relation_of, value_of

MIN_COUNT = 3  # Of the texts for a cue or a phrase, and of the subjects that vouch for one.
# The share of a cue's uses that its fact must explain. It is lower for open values, as "Mexican" is also used in texts
# that write "Mexico". At 0.8, WebNLG loses that, "Britain" and "USA".
PRECISION, OPEN_PRECISION = 0.8, 0.6
# A word is tied to an open value if its relation explains this share of its uses, and makes it so many times commoner.
TIED_PRECISION, TIED_LIFT = 0.35, 5
NOVEL = 0.3  # The share of a cue's texts that no earlier cue may explain.
MIN_SHARE = 0.01  # The share of a fact's texts that must have a cue, or a phrase for an open value.
SYNONYM_SHARE = 0.1  # The same for a cue that is another value of the relation. If rarer, it is a writer's slip.
# Words can go with a value and not say it, as "collar" goes with menswear. It then takes many to cover few texts.
MAIN_CUES, COVERED = 3, 0.6  # Copies and so many cues for each value must cover this share of a closed column.
LEAST_COVERED = 0.25  # If so many cover less of the texts that lack an open value or a flag, those just leave it out.
RUNNER_UP = 0.25  # A cue also goes with a second value whose texts have it at least this share as often.
MANY_VALUES = 5  # Among so many values, two may share a phrase, as "cheap" and "less than £20" share "inexpensive".
ENOUGH_OF_VALUE, ENOUGH_OF_LIST = 0.5, 0.9  # The share of a value's letters that a shortened form must keep.
FUNCTION_WORDS = 20  # The short ones among so many of the commonest words count as grammar.
FLAG_REACH = 4  # In words. Two flags that are named so close together share the words between them.
TWO_NAMES = r"\p{Lu}\pL+[ -]\p{Lu}\pL+"
MAX_PHRASES = 24  # For one fact.

Cue = tuple[str, ...]  # Word keys. A stem ends in "*".


class _Text(NamedTuple):
    alignment: Alignment
    words: list[Word]
    free: list[bool]  # For each word, whether it is outside every mention.
    cues: dict[Cue, int]  # The place of each cue's first use, among the words.
    unwritten: list[str]  # The input's facts whose values the text does not write.


def learn_phrases(alignments: Sequence[Alignment], relation_words: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return the phrases that say each fact, in lower case and by the fact's key."""
    learner = _Learner(alignments, relation_words)
    return {
        fact: [phrase for phrase, _ in counts.most_common(MAX_PHRASES)]
        for relation in learner.facts
        for fact, counts in learner.phrases_of(relation).items()
        if counts
    }


class _Learner:
    """The counts that the steps share. A "row" is the number of a text."""

    def __init__(self, alignments: Sequence[Alignment], relation_words: Mapping[str, Sequence[str]]) -> None:
        self.column, self.language = alignments[0].column, alignments[0].language
        self.texts = [_read(alignment) for alignment in alignments]
        self.given = Counter(fact for alignment in alignments for fact in facts_of(alignment).values())
        self.rows_with = rows_by_item(facts_of(alignment).values() for alignment in alignments)
        # The rows that do not write each fact's value, and the rows that have each cue.
        self.unwritten = dict(rows_by_item(text.unwritten for text in self.texts))
        self.uses = rows_by_item(text.cues for text in self.texts)
        self.facts = defaultdict[str, list[str]](list)  # By relation. A named thing is in a group of its own.
        for fact in self.given:
            self.facts[relation_of(fact)].append(fact)
        self.unwritten_values = Counter(map(relation_of, self.unwritten))  # How many each relation has.
        # The keys of each relation's objects, and the relations under which each named thing stands.
        self.objects, self.relations = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for _, relation, value in {triple for alignment in alignments for triple in alignment.triples}:
            self.objects[relation].add(text_key(value))
            self.relations[join_key("", value)].add(relation)

        words = [cue for cue in self.uses if len(cue) == 1 and cue[0].isalpha()]
        words.sort(key=lambda cue: -len(self.uses[cue]))
        self.grammar = {word for (word,) in words[:FUNCTION_WORDS] if len(word) < STEM}
        self.flag_names = self._flag_names(relation_words)
        self.flag_words = _with_stems(word for (word,) in self.flag_names.values())
        self.cues = self._cues_by_fact()

    def phrases_of(self, relation: str) -> dict[str, Counter[str]]:
        """Count the phrases for each of a relation's facts."""
        return self._closed_phrases(relation) if self.column(relation).is_closed else self._open_phrases(relation)

    def _closed_phrases(self, relation: str) -> dict[str, Counter[str]]:
        column, facts = self.column(relation), self.facts[relation]
        name = [self.flag_names[relation]] if relation in self.flag_names else []
        phrases, uncovered = {}, 0
        for fact in (fact for fact in facts if fact in self.unwritten):
            rows, cues = self.unwritten[fact], self._common_cues(fact)
            anchors = self._anchors([*name, *cues], rows)
            covered = sum(count for _, count in Counter(anchors.values()).most_common(MAIN_CUES))
            # A "no" may go without saying. So does most often a value such as "new", whose word texts have by chance.
            least = PRECISION if value_of(fact) in column.unspelt else LEAST_COVERED * (column.kind == "flag")
            if covered >= least * len(rows):
                phrases[fact] = self._grown(anchors, [self._words_of_phrases(cues)])
                uncovered += len(rows) - covered
        _drop_ambiguous(phrases, join_key(relation, YES), join_key(relation, NO))
        return phrases if uncovered <= (1 - COVERED) * sum(self.given[fact] for fact in facts) else {}

    def _words_of_phrases(self, cues: Sequence[Cue]) -> set[str]:
        """Return the cues that are one word, and the rest of their names: the "New" of "New Jersey" is no cue."""
        words = _single_words(cues)
        names = (
            pair
            for pair in cues
            if any(word in words and len(self.uses[pair]) >= PRECISION * len(self.uses[(word,)]) for word in pair)
            if self.language.clause_words.words.isdisjoint(pair)
            if regex.fullmatch(TWO_NAMES, self._phrase(self.texts[min(self.uses[pair])], pair, ()))
        )
        return words.union(*names)

    def _open_phrases(self, relation: str) -> dict[str, Counter[str]]:
        found = {fact: self._open_candidates(fact) for fact in self.facts[relation] if fact in self.cues}
        phrases = {}
        for fact, counts in found.items():
            if _is_answer(fact):  # A phrase that the opposite answer often has too does not say this one.
                for other in found.keys() - {fact}:
                    limit = RUNNER_UP * self.given[other] / self.given[fact]
                    counts = Counter({key: count for key, count in counts.items() if found[other][key] < limit * count})
            if sum(count for _, count in counts.most_common(MAIN_CUES)) >= LEAST_COVERED * len(self.unwritten[fact]):
                phrases[fact] = counts
        return phrases

    def _open_candidates(self, fact: str) -> Counter[str]:
        """Count the phrases for an open value. They are often its own words, shortened or in another order."""
        words, value_words = self._tied_words(fact), set(word_keys(value_of(fact))) - self.grammar
        # A pair such as "in China" would take the sentence's grammar into the phrase.
        cues = filter((words | _with_stems(value_words)).issuperset, self._common_cues(fact))
        anchors = self._anchors(cues, self.unwritten[fact])
        counts = self._grown(anchors, [words | value_words, words])
        kept, needed = Counter[str](), max(MIN_COUNT, MIN_SHARE * self.given[fact])
        for phrase, count in counts.items():
            if count >= needed and not self._could_mislead(phrase, fact, counts, anchors):
                kept[phrase] = count
        return kept

    def _tied_words(self, fact: str) -> set[str]:
        """Return the words and stems that an open value's phrases may be made of.

        They are compared with texts that lack no value of its relation, or a yes and a no would hide what they share.
        """
        rows = self.unwritten[fact]
        near = set().union(*(self.unwritten.get(sibling, ()) for sibling in self.facts[relation_of(fact)]))
        if 10 * len(near) > 9 * len(self.texts):  # Too few such texts are left.
            near = rows
        counts = Counter(cue for row in rows for cue in self.texts[row].cues if len(cue) == 1)
        return {
            cue[0]
            for cue, count in counts.items()
            if count >= MIN_COUNT and len(self.uses[cue] & near) >= TIED_PRECISION * len(self.uses[cue])
            if count / len(rows) >= TIED_LIFT * (len(self.uses[cue] - near) + 1) / (len(self.texts) - len(near) + 1)
        }

    def _flag_names(self, relation_words: Mapping[str, Sequence[str]]) -> dict[str, Cue]:
        """Return, for each flag that texts say by a word of its own name, that word.

        Counts alone cannot tell apart flags that are always filled together, such as those for Linux and for Mac.
        """
        owners = Counter(text_key(word) for words in relation_words.values() for word in words)
        names: dict[str, Cue] = {}
        for relation, words in relation_words.items():
            cues = [(key,) for key in map(text_key, words) if owners[key] == 1]
            if cues and self.column(relation).kind == "flag":
                answers = [self.unwritten[fact] for fact in self.facts[relation] if fact in self.unwritten]
                filled = set().union(*answers)
                cue = min(cues, key=lambda cue: len(self.uses[cue] ^ filled))
                is_usual = any(len(self.uses[cue] & rows) >= COVERED * len(rows) for rows in answers)
                if is_usual and len(self.uses[cue] & filled) >= PRECISION * len(self.uses[cue]):
                    names[relation] = cue
        return names

    def _cues_by_fact(self) -> dict[str, list[Cue]]:
        """Return the cues that say each fact, the most significant first."""
        ranked = []
        for cue, rows in self.uses.items():
            is_cut_off = len(cue) > 1 and cue[-1] in self.grammar
            if len(rows) >= MIN_COUNT and not is_cut_off and self.flag_words.isdisjoint(cue):
                score, facts = self._meaning(rows)
                if score >= SIGNIFICANT:
                    # A flag's phrase must grow from the word for its topic, such as "children", and not from "not".
                    is_topic = len(facts) > 1 and all(map(_is_answer, facts))
                    ranked.append((not is_topic, -score, len(cue), cue, facts))
        cues: dict[str, list[Cue]] = {}
        for *_, cue, facts in sorted(ranked):
            for fact in facts:
                cues.setdefault(fact, []).append(cue)
        return cues

    def _meaning(self, rows: set[int]) -> tuple[float, list[str]]:
        """Return the significance of the cue in these rows, and the one or two facts of one relation that it says."""
        counts = Counter(chain.from_iterable(self.texts[row].unwritten for row in rows))
        by_relation = defaultdict[str, dict[str, float]](dict)
        for fact, count in counts.items():
            if count > 1:
                by_relation[relation_of(fact)][fact] = count / len(self.unwritten[fact])
        options: list[tuple[float, list[str]]] = [(0.0, [])]
        for relation, rates in by_relation.items():
            column, best = self.column(relation), max(rates.values())
            needed = max(MIN_COUNT, (PRECISION if column.is_closed else OPEN_PRECISION) * len(rows))
            facts = sorted(fact for fact, rate in rates.items() if rate >= RUNNER_UP * best)
            if sum(counts[fact] for fact in facts) < needed:
                continue
            if column.kind == "list":  # Its items stand together, so each also goes with the others' words.
                facts = [max(facts, key=lambda fact: counts[fact] * rates[fact])]
            # The word for "Czech" says only half of "Czech or German".
            keys = {fact: set(word_keys(value_of(fact))) for fact in facts}
            facts = [fact for fact in facts if not any(other < keys[fact] for other in keys.values())]
            # "Linux" says a yes and a no alike, and the words around it tell which. "Prices" says no one price.
            may_share = all(map(_is_answer, facts)) or self.unwritten_values[relation] >= MANY_VALUES
            lacking = set().union(*(self.unwritten[fact] for fact in facts)) if len(facts) <= 1 + may_share else set()
            if (hits := len(rows & lacking)) >= needed and not (column.is_closed and self._suits_others(rows, facts)):
                options.append((significance(hits, len(rows), len(lacking), len(self.texts)), facts))
        return max(options)

    def _suits_others(self, rows: set[int], facts: Sequence[str]) -> bool:
        """Return whether a column's other values have a cue nearly as often. A value in most rows has every word."""
        own, every = (
            set().union(*(self.rows_with[fact] for fact in group))
            for group in (facts, self.facts[relation_of(facts[0])])
        )
        others = every - own
        return len(rows & others) > 1 and len(rows & others) / len(others) >= RUNNER_UP * len(rows & own) / len(own)

    def _common_cues(self, fact: str) -> list[Cue]:
        """Return those of a fact's cues that enough of its texts have. One that looks like a value needs more."""
        relation = relation_of(fact)
        values = set().union(*(self.objects[name] for name in self.relations.get(fact, [relation])))
        rivals = _with_stems(values - {text_key(value_of(fact)), YES, NO})
        siblings = self.facts[relation] if self.column(relation).is_closed else ()
        stems = {_stem(key) for sibling in siblings for key in word_keys(value_of(sibling))}

        def needed(cue: Cue) -> float:
            is_rival = not rivals.isdisjoint([*cue, "".join(cue)])
            if not siblings and is_rival:  # For a rare value, a tenth of the texts is too few.
                return max(3 * MIN_COUNT, SYNONYM_SHARE * self.given[fact])
            is_like_a_value = is_rival or (bool(siblings) and (values | stems).issuperset(cue))
            return (SYNONYM_SHARE if is_like_a_value else MIN_SHARE) * self.given[fact]

        return [cue for cue in self.cues.get(fact, ()) if len(self.uses[cue] & self.unwritten[fact]) >= needed(cue)]

    def _anchors(self, cues: Iterable[Cue], rows: set[int]) -> dict[int, Cue]:
        """Return the first of the cues that each row has. A cue that adds few rows to earlier ones is skipped."""
        anchors: dict[int, Cue] = {}
        for cue in cues:
            hits = self.uses[cue] & rows
            if len(new := hits - anchors.keys()) >= max(2, NOVEL * len(hits)):
                anchors |= dict.fromkeys(sorted(new), cue)
        return anchors

    def _grown(self, anchors: Mapping[int, Cue], parts: Sequence[set[str]]) -> Counter[str]:
        """Count the phrases that the anchors grow into, if they stand in two texts or more.

        An anchor takes in the `parts` beside it. Of several sets of parts, it uses the first whose phrase recurs.
        """
        spellings: dict[str, str] = {}  # "Köln" and "Koln" count as one.
        options = []
        for row, cue in anchors.items():
            phrases = (self._phrase(self.texts[row], cue, words).lower() for words in (*parts, set()))
            options.append([spellings.setdefault(anyascii(phrase), phrase) for phrase in phrases])
        grown = Counter(phrase for phrases in options for phrase in set(phrases[:-1]))
        counts = Counter(
            next((phrase for phrase in phrases if grown[phrase] >= MIN_COUNT), phrases[-1]) for phrases in options
        )
        return Counter({phrase: count for phrase, count in counts.items() if count > 1})

    def _phrase(self, text: _Text, cue: Cue, parts: Container[str]) -> str:
        """Return the cue as the text spells it, with those of the `parts` that stand beside it."""
        start, end = text.cues[cue], text.cues[cue] + len(cue)
        first, last = self._reach(text, start, -1, parts), self._reach(text, end - 1, 1, parts)
        # In "no garden and no library", the words between two flags may belong to either.
        near = (*text.words[max(0, start - FLAG_REACH) : start], *text.words[end : end + FLAG_REACH])
        is_crowded = not self.flag_words.isdisjoint(cue) and any(word.key in self.flag_words for word in near)
        if is_crowded or last - first >= MAX_WORDS:
            first, last = start, end - 1
        whole = text.alignment.text
        if first and whole[text.words[first].start - 1] in "'’":  # The "t" of "isn't" is no word by itself.
            first -= 1
        return whole[slice(*stretched(whole, text.words[first].start, text.words[last].end))]

    def _reach(self, text: _Text, edge: int, step: int, parts: Container[str]) -> int:
        """Return the place of the farthest of the `parts` that can be reached from `edge`, in the direction of `step`.

        One other word may stand between two parts, as in "not for children". Punctuation, a value or a flag may not.
        """
        at = edge + step
        while 0 <= at < len(text.words) and abs(at - edge) <= 2 and text.free[at]:
            key = text.words[at].key
            if key in self.flag_words or not is_joined(text.alignment.text, text.words, max(at, at - step)):
                break
            if key in parts or _stem(key) in parts:
                edge = at
            at += step
        return edge

    def _could_mislead(self, phrase: str, fact: str, counts: Counter[str], rows: Iterable[int]) -> bool:
        """Return whether a phrase for an open value says less than the value, or something else.

        `counts` has all the fact's phrases, and `rows` the texts that they stand in.
        """
        keys, value_keys = word_keys(phrase), word_keys(value_of(fact))
        shared = [key for key in keys if key in value_keys]
        enough = (ENOUGH_OF_LIST if ", " in value_of(fact) else ENOUGH_OF_VALUE) * len("".join(value_keys))
        is_scrap = len(shared) >= min(2, len(keys)) and len("".join(shared)) < enough  # "Pie", for "plum pie".
        # "Servant", where most texts have "public servant".
        is_fragment = any(counts[other] > counts[phrase] and set(keys) < set(word_keys(other)) for other in counts)
        is_grammar = self.grammar.union(self.language.negations).issuperset(keys)  # A bare "not" names no flag.
        if is_scrap or is_fragment or is_grammar or self._numbers(keys) not in (set(), self._numbers(value_keys)):
            return True
        # A phrase that is unlike the value may be about the subject, unless the texts of several subjects have it.
        alignments = (self.texts[row].alignment for row in rows)
        triples = (triple for found in alignments if phrase in found.text.lower() for triple in found.triples)
        subjects = {triple.subject for triple in triples if triple.object == value_of(fact)}
        return _with_stems(keys).isdisjoint(_with_stems(value_keys)) and len(subjects) < MIN_COUNT

    def _numbers(self, keys: Iterable[str]) -> set[str]:
        """Return the keys of the numbers among these, whether they are in digits or in words."""
        words = self.language.number_words
        return {f"<{words[key]}>" if key in words else key for key in keys if key in words or key[0] == "<"}


def _read(alignment: Alignment) -> _Text:
    plain = without_markup(alignment.text)
    words = find_words(plain)
    taken = {place for mention in alignment.mentions for place in range(mention.start, mention.end)}
    free = [word.start not in taken and word.key not in alignment.language.gendered for word in words]
    keys = tuple(word.key for word in words)
    stems, cues = tuple(map(_stem, keys)), dict[Cue, int]()
    for at in (at for at, is_free in enumerate(free) if is_free):
        is_pair = at + 1 < len(words) and free[at + 1] and is_joined(plain, words, at + 1)
        for end in (at + 1, at + 2) if is_pair else (at + 1,):
            cues.setdefault(keys[at:end], at)
            cues.setdefault(stems[at:end], at)
    facts = facts_of(alignment)
    written = {facts[mention.slot] for mention in alignment.mentions} | {join_key("", NO_SUBJECT)}
    conditions = alignment.table.conditions if alignment.table else {}  # They come with their wordings.
    unwritten = [
        fact for fact in dict.fromkeys(facts.values()) if fact not in written and relation_of(fact) not in conditions
    ]
    return _Text(alignment, words, free, cues, unwritten)


def _is_answer(fact: str) -> bool:
    """Return whether a fact's value is a yes or a no."""
    return bool(regex.fullmatch(FLAG, value_of(fact)))


def _drop_ambiguous(phrases: dict[str, Counter[str]], yes: str, no: str) -> None:
    """Drop a no's phrases that a yes has too, if the others cover most texts. Its "not" then cannot go missing."""
    shared = {text_key(phrase) for phrase in phrases.get(yes, ())}
    clear = Counter({phrase: count for phrase, count in phrases.get(no, {}).items() if text_key(phrase) not in shared})
    if clear and clear.total() >= PRECISION * phrases[no].total():
        phrases[no] = clear


def _stem(key: str) -> str:
    return f"{key[:STEM]}*" if len(key) >= STEM and key.isalpha() else key


def _with_stems(keys: Iterable[str]) -> set[str]:
    return {form for key in keys for form in (key, _stem(key))}


def _single_words(cues: Iterable[Cue]) -> set[str]:
    return {cue[0] for cue in cues if len(cue) == 1}
