"""A correction beside the text that the model wrote, and the new words, sentence and edits that it has for a fact."""

import difflib
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.data import Triple
from keras_dcnlg.values.keys import SHARED
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS
from keras_dcnlg.wording import is_flag

CLOSE = 0.7  # The similarity from which a correction counts as an edit of the model's text.
ACROSS_CLAUSES = 3  # A comma or a conjunction counts as so many words of distance.


class Owner(NamedTuple):
    """The fact that a new word belongs to. With no `value`, it is any of the relation's."""

    relation: str
    value: str | None
    is_replaced: bool  # Whether new words stand in place of its mention.


class Comparison:
    """A correction beside the model's text for its input."""

    def __init__(self, new: Alignment, old: Alignment, vocabulary: Vocabulary, ruled: Container[str]) -> None:
        self.tokens, self.old = (corrected_text(one, vocabulary) for one in (new, old))
        self.facts: dict[str | None, Triple] = dict(zip(new.slots, new.triples, strict=True))
        self.subjects = {SHARED + triple.subject for triple in new.triples}
        self._vocabulary, self.words = vocabulary, vocabulary.language.clause_words
        keys = [
            [word_of(token) if token.slot in self.facts or not token.slot else token.slot for token in one]
            for one in (self.old, self.tokens)
        ]
        matcher = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=False)
        self.is_close, self.edits = (
            matcher.ratio() >= CLOSE,
            [one[1:] for one in matcher.get_opcodes() if one[0] != "equal"],
        )
        self.is_new = [any(start <= at < end for *_, start, end in self.edits) for at in range(len(self.tokens))]
        said, self._said_before = {token.slot for token in self.tokens}, {token.slot for token in self.old}
        self._said_before |= {slot for slot, one in self.facts.items() if f"{one[1]}\n{one[2].lower()}" in ruled}
        self._lost = [slot for slot in self.facts if slot not in said]

    def owners(self, at: int) -> Iterator[tuple[Owner, int]]:
        """Yield the facts that a new token may belong to, each with a rank for ties."""
        token = self.tokens[at]
        if token.slot in self.facts:
            if token.slot in self._said_before and all(
                word_of(one) != word_of(token) for one in self.old if one.slot == token.slot
            ):
                yield Owner(*self.facts[token.slot][1:], True), 3
            return
        yield from ((Owner(*self.facts[slot][1:], True), 2 * (slot in self._said_before)) for slot in self._lost)
        near = [place for place in self.sentence_of(at) if self.tokens[place].slot in self.facts]
        if near:
            _, relation, value = self.facts[
                self.tokens[min(near, key=lambda place: (self._distance(at, place), -place))].slot
            ]
            yield Owner(relation, value if is_flag(self._vocabulary, relation) else None, False), 1

    def sentence_of(self, at: int) -> list[int]:
        return [place for place, token in enumerate(self.tokens) if token.sentence == self.tokens[at].sentence]

    def is_paraphrase(self, token: Token) -> bool:
        """Return whether a mention has words that suit only its own value."""
        _, relation, value = self.facts[token.slot]
        phrases = self._vocabulary.phrases.get(f"{relation}\n{value}", ())
        return word_of(token) != value.lower() and word_of(token) in map(str.lower, phrases)

    def is_joint(self, at: int) -> bool:
        return word_of(self.tokens[at]) in (*self.words.conjunctions, *",;", *SENTENCE_ENDS)

    def is_other(self, at: int, owner: Owner) -> bool:
        """Return whether a token says another fact than the owner's."""
        fact = self.facts.get(self.tokens[at].slot)
        return fact is not None and not (fact.relation == owner.relation and owner.value in (None, fact.object))

    def _distance(self, at: int, place: int) -> int:
        """Return how far a new word is from a mention. In an edited text, the new words between them do not count."""
        between = range(min(at, place) + 1, max(at, place))
        return sum(ACROSS_CLAUSES * self.is_joint(one) + (not (self.is_close and self.is_new[one])) for one in between)


def word_of(token: Token) -> str:
    return token.text.strip(GLUE).lower()


def new_words(pair: Comparison, places: Sequence[int], owner: Owner) -> range:
    """Return the longest run of new words that has a telling one."""

    def joins(at: int, first: int) -> bool:
        is_inside = 0 <= at < len(pair.tokens) and pair.tokens[at].sentence == pair.tokens[first].sentence
        is_word = is_inside and (
            not pair.tokens[at].slot
            or (owner.is_replaced and pair.tokens[at].slot in pair.facts and not pair.is_other(at, owner))
        )
        return is_word and (
            places[0] <= at <= places[-1] or (pair.is_new[at] and pair.is_close and not pair.is_joint(at))
        )

    runs = []
    for first in places:
        start, end = first, first + 1
        while joins(start - 1, first):
            start -= 1
        while joins(end, first):
            end += 1
        # An article before a value's words is the model's to choose.
        runs.append(
            range(
                start + (owner.is_replaced and end - start > 1 and word_of(pair.tokens[start]) in pair.words.articles),
                end,
            )
        )
    return max(runs, key=len)


def whole_sentence(pair: Comparison, span: range, owner: Owner) -> str:
    return _template(pair, pair.sentence_of(span.start), owner)


def clause_as_sentence(pair: Comparison, span: range, owner: Owner) -> str:
    """Return the clause with the new words as a sentence, or "" if it cannot stand alone."""
    places = pair.sentence_of(span.start)
    start = max((at + 1 for at in places if at < span.start and pair.is_joint(at)), default=places[0])
    end = min((at for at in places if at >= span.stop and pair.is_joint(at)), default=places[-1] + 1)
    first, words = pair.tokens[start], pair.words
    if not (body := _template(pair, range(start, end), owner)):
        return ""
    stop = word_of(pair.tokens[places[-1]]) if word_of(pair.tokens[places[-1]]) in tuple(SENTENCE_ENDS) else "."
    if (
        start == places[0]
        or first.slot in pair.subjects
        or word_of(first) in (*words.subject_pronouns, *words.other_openers)
    ):
        return body[0].upper() + body[1:] + stop
    is_verb = not first.slot and word_of(first) not in (*words.articles, *words.prepositions, *words.relative_pronouns)
    has_name = any(token.slot in pair.subjects for token in pair.tokens)
    return (
        f"{{subject}} {body}{stop}"
        if is_verb and has_name and word_of(pair.tokens[start - 1]) in words.conjunctions
        else ""
    )


def _template(pair: Comparison, places: Sequence[int], owner: Owner) -> str:
    """Return the tokens with `{subject}` and `{value}` in them, or "" if they say more than the owner's one fact."""
    own = [pair.facts[slot] for slot in {pair.tokens[at].slot for at in places} if slot in pair.facts]
    subjects = {SHARED + fact.subject for fact in pair.facts.values() if fact.relation == owner.relation}
    tokens = []
    for at in places:
        token = pair.tokens[at]
        if token.slot in subjects and (token.slot not in pair.facts or pair.is_other(at, owner)):
            token = token._replace(text="{subject}")
        elif (token.slot and token.slot not in pair.facts) or pair.is_other(at, owner) or "{" in token.text:
            return ""
        elif token.slot and owner.value is None and not pair.is_paraphrase(token):
            token = token._replace(text="{value}")
        tokens.append(token)
    return written(tokens) if sum(fact.relation == owner.relation for fact in own) <= 1 else ""


def replaces_mention(pair: Comparison, span: range, owner: Owner) -> bool:
    """Return whether the new words stand just where the model had the fact's mention, and nothing else."""
    old = [one for start, end, first, last in pair.edits if first <= span.start < last for one in pair.old[start:end]]
    words = [one for one in old if one.slot or word_of(one) not in pair.words.articles]
    return len(words) == 1 and pair.facts.get(words[0].slot, ("", "", ""))[1:] == owner[:2]


def edits_at(pair: Comparison, span: range) -> Iterator[tuple[str, str]]:
    for start, end, first, last in pair.edits:
        # Words that are only added need a word beside them, to say where.
        around = [(0, 0)] if start < end else [(1, 0), (0, 1)]
        for before, after in around if first <= span.start < last and start else ():
            old, new = pair.old[start - before : end + after], pair.tokens[first - before : last + after]
            if old and not any(token.slot for token in (*old, *new)):
                yield written(old), written(new)
                break


def written(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens).replace(f" {GLUE}", GLUE).replace(f"{GLUE} ", "").replace(GLUE, "")
