"""Split a sentence where a fact can be cut out, and write what is left. The language supplies the words to split at."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import regex

from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.rules.tokens import GLUE, SENTENCE_ENDS

WordPairs = Container[tuple[str, str]]


class Clause(NamedTuple):
    joint: list[Token]  # Such as ", and". The first clause has none.
    body: list[Token]


def word_of(token: Token) -> str:
    """Return a token's word in lower case, or "" for a mention."""
    return "" if token.slot else token.text.strip(GLUE).lower()


class Sentence:
    """The `clauses` of a sentence about one subject. If there are several, each says a value."""

    def __init__(self, tokens: Sequence[Token], subject: str, words: ClauseWords) -> None:
        self.subject, self.words = subject, words
        is_closed = len(tokens) > 1 and word_of(tokens[-1]) in tuple(SENTENCE_ENDS)
        body, self._end = list(tokens[: len(tokens) - is_closed]), list(tokens[len(tokens) - is_closed :])
        # The subject, if no more than "The red" stands before it.
        place = next(
            (at for at, one in enumerate(body) if not self.is_value(one) and word_of(one) not in words.articles), 0
        )
        self._lead = body[place:] if self._is_subject(body[place]) else []
        self.clauses, start, joint = list[Clause](), 0, list[Token]()
        # Before the subject, a clause cannot stand alone. Brackets and stray numbers have commas of their own.
        named = next((at for at, one in enumerate(body) if self._is_subject(one)), len(body))
        is_plain = not any(regex.search(r"[\d\p{Ps};:]", word_of(token)) for token in body)
        for at in range(named + 1, len(body)) if is_plain else ():
            width = self._joint_at(body, at) if any(map(self.is_value, body[start:at])) else 0
            if width and any(map(self.is_value, body[at + width :])):
                self.clauses.append(Clause(joint, body[start:at]))
                start, joint = at + width, body[at : at + width]
        self.clauses.append(Clause(joint, body[start:]))

    def is_value(self, token: Token) -> bool:
        return token.slot not in (None, self.subject)

    def with_only(self, kept: Sequence[bool], usual: WordPairs) -> list[Token]:
        """Return the sentence with the `kept` clauses, less any that cannot stand without one that goes."""
        tokens: list[Token] = []
        follows, last = False, max((at for at, keep in enumerate(kept) if keep), default=0)
        for at, (joint, body) in enumerate(self.clauses):
            kind = word_of(joint[-1]) if joint else ""
            if not kept[at]:
                added = []
            elif not tokens:
                added = self._opening(at, usual)
            elif follows or kind in (*self.words.conjunctions, ","):
                final = self.clauses[-1].joint
                ends_list = kind == "," and at == last and word_of(final[-1]) in self.words.conjunctions
                added = [*(final if ends_list else joint), *body]
            else:
                added = []
            tokens, follows = tokens + added, bool(added)
        return tokens + self._end if tokens else []

    def _is_subject(self, token: Token) -> bool:
        return token.slot == self.subject or word_of(token) in self.words.subject_pronouns

    def _joint_at(self, body: Sequence[Token], at: int) -> int:
        """Return how many tokens join two clauses here. "A and B", of two values, is no such place."""
        has_comma = word_of(body[at]) == ","
        first, second = (*map(word_of, body[at + has_comma :][:2]), "", "")[:2]
        if first in (*self.words.conjunctions, *self.words.relative_pronouns):
            return has_comma + 1 if second else 0
        if has_comma:  # Only in a list of what the subject is or does.
            return int(
                bool(self._lead and first) and any(word_of(one) in self.words.conjunctions[:1] for one in body[at:])
            )
        return int(first in self.words.prepositions and self.is_value(body[at - 1]))

    def _opening(self, at: int, usual: WordPairs) -> list[Token]:
        """Return a clause as the first of its sentence, with the subject before it."""
        joint, body = self.clauses[at]
        if not joint:
            return body
        kind, first = word_of(joint[-1]), word_of(body[0])
        if len(self._lead) < 3 or kind in self.words.prepositions:
            return []
        subject, verb, after = self._lead[:3]
        if kind in self.words.relative_pronouns and (
            at > 1 or word_of(after) not in self.words.indefinite_articles
        ):  # Only "X is a boat that" speaks of X.
            return []
        if (word_of(verb), first) in usual:  # "was built and launched" shares its "was".
            return [subject, verb, *body]
        words = self.words
        no_verbs = (*words.articles, *words.subject_pronouns, *words.prepositions, *words.other_openers)
        return [] if first in no_verbs else [subject, *body]
