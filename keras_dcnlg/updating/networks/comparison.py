"""Compare one correction with the text that a network wrote: which words are new, and which facts they are near."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import ColumnWording, Wording
from keras_dcnlg.data import Triple
from keras_dcnlg.patterns.pattern import as_text, word_key
from keras_dcnlg.updating.changes import differences
from keras_dcnlg.values.keys import SHARED, fact_key
from keras_dcnlg.values.tokens import SENTENCE_ENDS
from keras_dcnlg.wording import is_flag

EDITED = 0.3  # A correction that changes at most this share of the words is an edit, and not a rewrite.
ACROSS_CLAUSES = 3  # A comma or a conjunction between new words and a mention counts as so many more words.
# How close new words are to a fact that the correction does not mention, where 1 is next to a mention: if they replace
# the network's mention, if that stood elsewhere, and if there was none.
REPLACED, LOST, UNSAID = 2.0, 0.5, 0.1


class Owner(NamedTuple):
    """The fact that some new words say. With no `value`, it is any of the relation's."""

    relation: str
    value: str | None
    is_replaced: bool  # Whether the words stand in place of its mention, and not beside it.

    def matches(self, *triples: Triple) -> bool:
        return any(triple.relation == self.relation and self.value in (None, triple.object) for triple in triples)


class Comparison:
    """A user's text beside the network's, as tokens. Each mention of a fact is one token."""

    def __init__(self, new: Alignment, old: Alignment, vocabulary: Vocabulary, rules: Wording) -> None:
        self.facts: dict[str | None, Triple] = dict(zip(new.slots, new.triples, strict=True))
        self._vocabulary, self._words = vocabulary, vocabulary.language.clause_words
        self._phrases = dict(vocabulary.phrases)
        for slot, (_, relation, value) in zip(new.slots, new.triples, strict=True):
            # The words that a rule sets for a value are found as its learnt paraphrases are.
            column, key = rules.columns.get(relation, ColumnWording()), fact_key(slot, relation, value)
            set_words = [*column.values.get(value.lower(), ()), column.sentences.get(value.lower())]
            self._phrases[key] = [*self._phrases.get(key, ()), *filter(None, set_words)]
        worded = vocabulary.model_copy(update={"phrases": self._phrases})
        self.tokens, self._old = corrected_text(new, worded), corrected_text(old, worded)
        self._differences = differences(self._keys(self._old), self._keys(self.tokens))
        changed = sum(len(before) + len(after) for before, after in self._differences)
        self.is_edit = changed <= EDITED * (len(self._old) + len(self.tokens))

    def new_runs(self) -> Iterator[tuple[list[int], dict[Owner, float]]]:
        """Yield the indices of each run of new words, and how close it is to each fact that it may say."""
        had = {(token.slot, word_key(token.text)) for token in self._old}
        unmentioned = [slot for slot in self.facts if all(token.slot != slot for token in self.tokens)]
        for before, after in self._differences:
            replaced = {self._old[at].slot for at in before}
            for (slot, is_joint), group in groupby(after, lambda at: (self.tokens[at].slot, self._is_joint(at))):
                run = list(group)
                if slot in self.facts and slot in dict(had) and (slot, self.word(run[0])) not in had:
                    yield run, {self._owner(slot, True): REPLACED}  # The mention is spelt in another way.
                elif not slot and not is_joint:
                    closeness = self._mentions_near(run)
                    unsaid = 0 if closeness else UNSAID
                    for gone in unmentioned:
                        weight = REPLACED if gone in replaced else LOST if gone in dict(had) else unsaid
                        closeness[self._owner(gone, True)] = weight
                        closeness.setdefault(self._owner(gone, False), 0)
                    yield run, closeness

    def changed_relations(self) -> set[str]:
        """Return the relations of the sentences that differ, or all of them if those sentences say none."""
        edited = [at for _, after in self._differences for at in after or [max(after.start - 1, 0)]]
        slots = {self.tokens[place].slot for at in edited for place in self.sentence_at(at)} & self.facts.keys()
        return {self.facts[slot].relation for slot in slots or (self.facts if edited else ())}

    def phrase_at(self, places: Sequence[int], owner: Owner) -> range:
        """Return the longest stretch from one of the places to another, in one sentence and with no other mention."""

        def stretch(at: int) -> tuple[int, int]:
            return self.tokens[at].sentence, sum(bool(self.tokens[i].slot) and i not in places for i in range(at))

        longest = max((list(group) for _, group in groupby(places, stretch)), key=len)
        # The article before a value's words is the network's to choose.
        has_article = owner.is_replaced and len(longest) > 1 and self.word(longest[0]) in self._words.articles
        return range(longest[0] + has_article, longest[-1] + 1)

    def as_sentence(self, places: Sequence[int], owner: Owner) -> str:
        """Return the tokens with `{subject}` and `{value}` in them, or "" if they say more than the owner's fact."""
        subjects = {SHARED + fact.subject for fact in self.facts.values() if fact.relation == owner.relation}
        texts, said = [], set()
        for text, slot, *_ in (self.tokens[at] for at in places):
            if slot in self.facts and owner.matches(self.facts[slot]):
                said.add(slot)
                texts.append(text if owner.value or self._is_paraphrase(text, slot or "") else "{value}")
            elif slot in subjects:
                texts.append("{subject}")
            elif slot or "{" in text:
                return ""
            else:
                texts.append(text)
        return as_text(texts) if len(said) <= 1 else ""

    def clause_as_sentence(self, phrase: range, owner: Owner) -> str:
        """Return the clause around a phrase as a sentence, or "" if it cannot stand alone."""
        sentence, words = self.sentence_at(phrase.start), self._words
        start = max((at + 1 for at in sentence if at < phrase.start and self._is_joint(at)), default=sentence[0])
        end = min((at for at in sentence if at >= phrase.stop and self._is_joint(at)), default=sentence[-1] + 1)
        if not (clause := self.as_sentence(range(start, end), owner)):
            return ""
        clause += last if (last := self.word(sentence[-1])) in tuple(SENTENCE_ENDS) else "."
        first, subjects = self.word(start), {SHARED + fact.subject for fact in self.facts.values()}
        openers = (*words.subject_pronouns, *words.other_openers)
        if start == sentence[0] or self.tokens[start].slot in subjects or first in openers:
            return clause[0].upper() + clause[1:]
        # The "docks at X" of "... and docks at X" lacks only the subject.
        no_verbs = (*words.articles, *words.prepositions, *words.relative_pronouns)
        is_predicate = self.word(start - 1) in words.conjunctions and not (self.tokens[start].slot or first in no_verbs)
        return f"{{subject}} {clause}" if is_predicate and any(token.slot in subjects for token in self.tokens) else ""

    def replaces_only_mention(self, phrase: range, owner: Owner) -> bool:
        """Return whether a phrase stands where the network had the fact's mention, and no more than an article."""
        old = (self._old[at] for before, after in self._differences if phrase.start in after for at in before)
        slots = [token.slot for token in old if token.slot or word_key(token.text) not in self._words.articles]
        return len(slots) == 1 and slots[0] in self.facts and owner.matches(self.facts[slots[0]])

    def edit_at(self, phrase: range) -> tuple[str, str] | None:
        """Return the old and the new words at a phrase. Words that are only added come with one beside them."""
        for before, after in self._differences:
            if self.is_edit and phrase.start in after and before.start:
                for left, right in [(0, 0)] if before else [(1, 0), (0, 1)]:
                    old = self._old[before.start - left : before.stop + right]
                    new = self.tokens[after.start - left : after.stop + right]
                    if old and not any(token.slot for token in (*old, *new)):
                        return as_text(token.text for token in old), as_text(token.text for token in new)
        return None

    def sentence_at(self, at: int) -> list[int]:
        return [place for place, token in enumerate(self.tokens) if token.sentence == self.tokens[at].sentence]

    def word(self, at: int) -> str:
        return word_key(self.tokens[at].text)

    def _keys(self, tokens: Sequence[Token]) -> list[str]:
        """Return what tokens are compared by. Any two mentions of a subject are equal."""
        return [token.slot if token.slot and token.slot not in self.facts else word_key(token.text) for token in tokens]

    def _mentions_near(self, run: Sequence[int]) -> dict[Owner, float]:
        """Return the closeness of each fact in a run's sentence: 1 if its mention is next to it, then 1/2, 1/3..."""
        closeness = dict[Owner, float]()
        for at in reversed(self.sentence_at(run[0])):  # On a tie, words belong to the mention after them.
            if (slot := self.tokens[at].slot) in self.facts:
                between = range(at + 1, run[0]) if at < run[0] else range(run[-1] + 1, at)
                distance = len(between) + ACROSS_CLAUSES * sum(map(self._is_joint, between))
                owner = self._owner(slot, False)
                closeness[owner] = max(closeness.get(owner, 0), 1 / (1 + distance))
        return closeness

    def _owner(self, slot: str | None, is_replaced: bool) -> Owner:
        """Return a fact as an owner. Words beside a mention hold for all the relation's values, unless it is a flag."""
        _, relation, value = self.facts[slot]
        return Owner(relation, value if is_replaced or is_flag(self._vocabulary, relation) else None, is_replaced)

    def _is_joint(self, at: int) -> bool:
        return self.word(at) in (*self._words.conjunctions, *",;", *SENTENCE_ENDS)

    def _is_paraphrase(self, text: str, slot: str) -> bool:
        """Return whether a mention has words that suit only its own value."""
        _, relation, value = self.facts[slot]
        phrases = self._phrases.get(fact_key(slot, relation, value), ())
        return word_key(text) != value.lower() and word_key(text) in map(str.lower, phrases)
