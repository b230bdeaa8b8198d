"""Turn a reference into sentences with slots."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, groupby, pairwise

import regex

from keras_dcnlg.analysis.alignment.markup import tag_balance
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.references import tokens_to_learn
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.learning.openings import Pair
from keras_dcnlg.patterns.pattern import PHRASE, SENTENCE_CELL, SUBJECT, Part, Parts, has_shape, joined
from keras_dcnlg.values.cells import NEW_COLUMN, NO, Format, Table
from keras_dcnlg.values.keys import SHARED, fact_key
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

LONGEST_JOINT = 4  # In tokens, between two items of a list.
BROKEN = Part("\0")  # Stands for a mention that no slot could fill again, such as one item of a list.
MIDDLE, LAST, PAIR = range(3)  # The kinds of joint: "A, B and C" has the first two, and "A and B" the third.


class SentenceReader:
    """Reads references, and meanwhile counts how they join the items of lists and respell cells.

    Args:
        vocabulary: The run's vocabulary.
        table: Its table.
        openings: For each column, the shapes of the cells that need words of their own around them.
        pairs: The references. If most end with the same stop, a text that lacks one gets that.
    """

    def __init__(
        self, vocabulary: Vocabulary, table: Table, openings: Mapping[str, Sequence[str]], pairs: Sequence[Pair]
    ) -> None:
        ((end, count),) = Counter(text[-1].text for _, text in pairs if text).most_common(1) or [("", 0)]
        self._stop = end if end.strip(GLUE) in tuple(SENTENCE_ENDS) and 2 * count >= len(pairs) else ""
        self._openings = openings
        self._vocabulary, self._table, self._language = vocabulary, table, vocabulary.language
        self._guarded = set(map(str.lower, vocabulary.guarded))
        self._spellings = {word.lower(): word for word in vocabulary.words}
        self._phrases = {(fact, text_key(text)): text for fact, texts in vocabulary.phrases.items() for text in texts}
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
        sentences = _balanced_sentences(_with_stops(text))
        return [self._with_lists(tokens, list(map(part, tokens)), sizes) for tokens in sentences]

    def supported(self, alignment: Alignment, text: Sequence[Token]) -> list[Token]:
        """Return a reference without the phrases that have a name or a number which the row lacks."""
        licensed = (self._vocabulary.licences.get(fact.relation, ()) for fact in alignment.triples)
        # Alignment has left only the gendered words that the row calls for.
        banned = self._guarded.difference(self._language.gendered, *licensed)
        facts, words = dict(zip(alignment.slots, alignment.triples, strict=True)), self._language.clause_words
        prepositions = (*words.prepositions, *words.other_prepositions)

        def is_unsupported(token: Token) -> bool:
            word = token.text.lower()
            return token.slot is None and (word in banned or (word.isdigit() and word not in self._spellings))

        def is_mistaken(token: Token, after: Token) -> bool:
            """Whether a closed value was found by mistake: the "B" of "gate B 12", or a preposition taken for a no."""
            fact = facts.get(token.slot or "")
            if fact is None or not self._table.columns.get(fact.relation, NEW_COLUMN).is_closed:
                return False
            is_preposition = fact.object == NO and token.text.lower() in prepositions
            return is_preposition or (after.text.isdigit() and is_unsupported(after))

        pairs = pairwise([*text, Token("")])
        kept = [token._replace(slot=None) if is_mistaken(token, after) else token for token, after in pairs]
        for boundaries in (words, words._replace(prepositions=prepositions)):
            kept = list(compress(kept, tokens_to_learn(kept, list(map(is_unsupported, kept)), boundaries)))
        return kept

    @property
    def by_rule(self) -> list[str]:
        """The columns with no format that texts mostly respell, as they do `Port_Osvik` or `1987-05-14`."""
        return [name for name, respelt in self._respelt.items() if 2 * sum(respelt) > len(respelt)]

    @property
    def joints(self) -> dict[str, tuple[str, str, str]]:
        """Each list's commonest joint of each kind. One that the texts lack is taken from the others, or is a comma."""
        found = {}
        for name in (name for name, column in self._table.columns.items() if column.kind == "list"):
            middle, last, pair = (
                [joint for joint, _ in self._joints[name, kind].most_common(1)] for kind in (MIDDLE, LAST, PAIR)
            )
            if middle or last or pair:
                found[name] = (middle or [f"{GLUE},"])[0], (last or pair or middle)[0], (pair or last or middle)[0]
        return found

    def _slot(self, token: Token, relation: str, value: str) -> Part:
        """Return a mention as a value's own wording, or as a slot with the format and the shape that it has."""
        column, fact = self._table.columns.get(relation, NEW_COLUMN), fact_key(token.slot or "", relation, value)
        if column.kind != "list" and (phrase := self._phrases.get((fact, text_key(token.text)))):
            return Part(phrase, relation, value)
        if fact in self._vocabulary.uncopied and column.kind != "list":
            return BROKEN
        formats: list[Format] = [*column.number_formats(self._language), *column.date_formats()]
        spellings = [(column.write(value, format, self._language) or "").lower() for format in formats]
        said = token.text.lower()
        if column.formats is None:
            self._respelt[relation].append(said != value.lower())
        number = spellings.index(said) if said in spellings else 0
        shapes = () if column.kind == "list" else (PHRASE, *self._openings.get(relation, ()))
        shape = next((shape for shape in shapes if has_shape(value, shape, self._language)), "")
        return Part("", relation, "", (column.formats or ())[number] if number else "", shape)

    def _with_lists(self, tokens: Sequence[Token], parts: list[Part], sizes: Counter[str]) -> Parts:
        """Return the parts with one slot for all of a list's items. If some are missing or apart, all are `BROKEN`."""
        places = defaultdict[str, list[int]](list)
        for at, part in enumerate(parts):
            if sizes[part.relation] > 1:
                places[part.relation].append(at)
        kept: list[Part | None] = list(parts)
        for relation, items in places.items():
            gaps = [parts[start + 1 : end] for start, end in pairwise(items)]
            is_whole = len({tokens[at].slot for at in items}) == len(items) == sizes[relation]
            if is_whole and all(len(gap) <= LONGEST_JOINT and not any(part.relation for part in gap) for gap in gaps):
                kept[items[0] + 1 : items[-1] + 1] = [None] * (items[-1] - items[0])
                for number, gap in enumerate(gaps, 1):
                    kind = PAIR if len(gaps) == 1 else LAST if number == len(gaps) else MIDDLE
                    self._joints[relation, kind][joined(part.text for part in gap)] += 1
            else:
                for at in items:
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
    if held:
        yield held
