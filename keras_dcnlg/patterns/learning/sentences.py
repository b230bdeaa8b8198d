"""A reference as sentences with slots."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import compress, groupby, pairwise

import regex

from keras_dcnlg.analysis.alignment.markup import tag_balance
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.references import tokens_to_learn
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.pattern import PHRASE, SENTENCE_CELL, SUBJECT, Part, Parts, joined, shape_regex
from keras_dcnlg.values.cells import NEW_COLUMN, NO, Format, Table
from keras_dcnlg.values.keys import SHARED, fact_key
from keras_dcnlg.values.tokens import GLUE

LONGEST_JOINT = 4  # In tokens, between two items of a list.
BROKEN = Part("\0")  # Stands for a mention that no slot could fill again, such as one item of a list.


class SentenceReader:
    """Reads references, and meanwhile counts how they join the items of lists.

    Args:
        vocabulary: The run's vocabulary.
        table: Its table.
        openings: For each column, the shapes of the cells that need words of their own around them.
        stop: What ends a sentence that lacks an end, if anything does.
    """

    def __init__(self, vocabulary: Vocabulary, table: Table, openings: Mapping[str, Sequence[str]], stop: str) -> None:
        self._openings, self._stop = openings, stop
        self._vocabulary, self._table, self._language = vocabulary, table, vocabulary.language
        self._guarded = set(map(str.lower, vocabulary.guarded))
        self._spellings = {word.lower(): word for word in vocabulary.words}
        self._phrases = {(fact, text_key(one)): one for fact, own in vocabulary.phrases.items() for one in own}
        self._respelt = defaultdict[str, list[bool]](list)
        self._joints = defaultdict[tuple[str, int], Counter[str]](Counter)

    def __call__(self, alignment: Alignment, text: Sequence[Token]) -> list[Parts]:
        facts = {slot: fact[1:] for slot, fact in zip(alignment.slots, alignment.triples, strict=True)}
        sizes, subject = Counter(fact.relation for fact in alignment.triples), SHARED + alignment.triples[0].subject

        def part(token: Token) -> Part:
            if token.slot is None:
                return Part(self._spellings.get(token.text.lower(), token.text))
            if token.slot == subject:
                return Part(relation=SUBJECT)
            return self._slot(token, *facts[token.slot]) if token.slot in facts else BROKEN

        text = self.supported(alignment, text)
        if self._stop and text and (text[-1].slot or text[-1].text[-1].isalnum()):
            text = [*text, Token(self._stop, None, text[-1].sentence)]
        return [self._with_lists(own, list(map(part, own)), sizes) for own in _balanced_sentences(_with_stops(text))]

    def supported(self, alignment: Alignment, text: Sequence[Token]) -> list[Token]:
        """Return a reference without the phrases that have a name or a number which the row lacks."""
        banned = self._guarded.difference(
            *(self._vocabulary.wording.get(one.relation, ()) for one in alignment.triples)
        )
        banned -= self._language.gendered  # Alignment has left only those that the row's gender calls for.
        facts, words = dict(zip(alignment.slots, alignment.triples, strict=True)), self._language.clause_words
        joints = (*words.prepositions, *words.other_prepositions)

        def is_mention(token: Token, after: Token) -> bool:
            """A category before a stray number is a part of something else, as in "gate B 12". Nor does "to" say no."""
            fact = facts.get(token.slot or "")
            if fact is None or not self._table.columns.get(fact.relation, NEW_COLUMN).is_closed:
                return True
            is_stray = after.slot is None and after.text.isdigit() and self._is_unsupported(after.text, banned)
            return not is_stray and not (fact.object == NO and token.text.lower() in joints)

        kept = [
            one if is_mention(one, after) else one._replace(slot=None) for one, after in pairwise([*text, Token("")])
        ]
        for own in (words, words._replace(prepositions=joints)):
            unsupported = [one.slot is None and self._is_unsupported(one.text.lower(), banned) for one in kept]
            kept = list(compress(kept, tokens_to_learn(kept, unsupported, own)))
        return kept

    def _is_unsupported(self, word: str, banned: Container[str]) -> bool:
        return word in banned or (word.isdigit() and word not in self._spellings)

    @property
    def by_rule(self) -> list[str]:
        """The columns with no format that texts mostly respell, as they do `Port_Osvik` or `1987-05-14`."""
        return [name for name, own in self._respelt.items() if 2 * sum(own) > len(own)]

    @property
    def joints(self) -> dict[str, tuple[str, str, str]]:
        """The commonest of each kind. One that the texts lack is taken from the others, or is a comma."""
        found = {}
        for name in (name for name, column in self._table.columns.items() if column.kind == "list"):
            middle, last, pair = ([one for one, _ in self._joints[name, kind].most_common(1)] for kind in range(3))
            if middle or last or pair:
                found[name] = (middle or [f"{GLUE},"])[0], (last or pair or middle)[0], (pair or last or middle)[0]
        return found

    def _slot(self, token: Token, relation: str, value: str) -> Part:
        column, fact = self._table.columns.get(relation, NEW_COLUMN), fact_key(token.slot or "", relation, value)
        if column.kind != "list" and (phrase := self._phrases.get((fact, text_key(token.text)))):
            return Part(phrase, relation, value)
        if fact in self._vocabulary.uncopied and column.kind != "list":
            return BROKEN
        formats: list[Format] = [*column.number_formats(self._language), *column.date_formats()]
        spellings = [(column.write(value, one, self._language) or "").lower() for one in formats]
        said = token.text.lower()
        if column.formats is None:
            self._respelt[relation].append(said != value.lower())
        number = spellings.index(said) if said in spellings else 0
        shapes = () if column.kind == "list" else (PHRASE, *self._openings.get(relation, ()))
        shape = next((one for one in shapes if regex.fullmatch(shape_regex(one, self._language) or "", value)), "")
        return Part("", relation, "", (column.formats or ())[number] if number else "", shape)

    def _with_lists(self, tokens: Sequence[Token], parts: list[Part], sizes: Counter[str]) -> Parts:
        """Make one slot of each run of all of a list's items."""
        places = defaultdict[str, list[int]](list)
        for at, part in enumerate(parts):
            if sizes[part.relation] > 1:
                places[part.relation].append(at)
        kept: list[Part | None] = list(parts)
        for relation, own in places.items():
            gaps = [parts[start + 1 : end] for start, end in pairwise(own)]
            is_whole = len({tokens[at].slot for at in own}) == len(own) == sizes[relation]
            if is_whole and all(len(gap) <= LONGEST_JOINT and not any(one.relation for one in gap) for gap in gaps):
                kept[own[0] + 1 : own[-1] + 1] = [None] * (own[-1] - own[0])
                for number, gap in enumerate(gaps, 1):
                    kind = 2 if len(gaps) == 1 else int(number == len(gaps))
                    self._joints[relation, kind][joined([one.text for one in gap])] += 1
            else:
                for at in own:
                    kept[at] = BROKEN
        return tuple(filter(None, kept))


def _with_stops(text: Sequence[Token]) -> Iterator[Token]:
    """End a sentence at each mention that has taken in its full stop."""
    added = 0
    for token, after in pairwise([*text, Token("")]):
        yield token._replace(sentence=token.sentence + added)
        if token.slot and after.text != f"{GLUE}." and regex.fullmatch(SENTENCE_CELL, token.text):
            yield Token(f"{GLUE}.", None, token.sentence + added)
            added += 1


def _balanced_sentences(text: Iterable[Token]) -> Iterator[list[Token]]:
    """Yield the sentences, with those that an HTML tag spans as one."""
    held: list[Token] = []
    for _, sentence in groupby(text, lambda token: token.sentence):
        held += sentence
        if tag_balance(token.text for token in held) == tag_balance(()):
            yield held
            held = []
    yield from [held] * bool(held)
