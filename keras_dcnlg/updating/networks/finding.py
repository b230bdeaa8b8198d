"""Find which facts' wording some corrections change, by comparing each with what the model wrote.

A word is telling if it is new in most corrections that have a fact, or is one that the earlier references lack. It
belongs to the fact whose mention it replaces, or else to the nearest.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.updating.networks.comparison import (
    Comparison,
    Owner,
    clause_as_sentence,
    edits_at,
    new_words,
    replaces_mention,
    whole_sentence,
    word_of,
    written,
)
from keras_dcnlg.values.cells import YES
from keras_dcnlg.wording import is_flag

MOSTLY, RARE, ENOUGH = 0.75, 0.05, 3
LONGEST_VALUE = 4  # In words.


class Change(NamedTuple):
    """A fact whose wording was corrected. `str` says so in words.

    Attributes:
        relation: Its column or relation.
        value: The one value that it holds for, or `None` for all.
        how: `sentence` if the fact gets a sentence of its own, `value` if other words stand for its value, and
            `expert` if a new expert learns it. In a table's patterns it may also be `words` around the value, a
            `format`, another `place` in the text, or `silence`.
        wording: That sentence, those words, that format, or what the expert's texts must have, if anything.
        sentence: For an expert, the sentence to fall back on, if there is one.
        edits: Old and new words, by which earlier references can be corrected too.
    """

    relation: str
    value: str | None
    how: str
    wording: str = ""
    sentence: str = ""
    edits: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        return self.relation if self.value is None else f"{self.relation}\n{self.value}"

    @property
    def fact(self) -> str:
        """The fact, as `facts` and `--facts` name it."""
        return self.key.replace("\n", "=", 1)

    def __str__(self) -> str:
        ways = {"sentence": "gets the sentence", "value": "is written", "expert": "is said with"}
        ways |= {
            "words": "is said with",
            "format": "has the format",
            "place": "has another place for",
            "silence": "loses",
        }
        if not self.wording:
            return f"{self.fact} {'is left unsaid' if self.how == 'silence' else 'is worded anew'}"
        return f'{self.fact or "Every text"} {ways[self.how]} "{self.wording}"'


def find_changes(
    corrections: Sequence[Alignment],
    before: Sequence[Alignment],
    earlier: Sequence[Alignment],
    vocabulary: Vocabulary,
    ruled: Container[str],
) -> list[Change]:
    """Return the changes. `before` has the model's texts, and `ruled` the keys of facts that have a set wording."""
    pairs = [Comparison(*both, vocabulary, ruled) for both in zip(corrections, before, strict=True)]
    places: defaultdict[str, defaultdict[Owner, set[tuple[int, int]]]] = defaultdict(lambda: defaultdict(set))
    ranks = Counter[tuple[str, Owner]]()
    for number, pair in enumerate(pairs):
        for at, token in enumerate(pair.tokens):
            if (
                pair.is_new[at]
                and not pair.is_joint(at)
                and any(map(str.isalnum, token.text))
                and (not token.slot or token.slot in pair.facts)
            ):
                for owner, rank in pair.owners(at):
                    places[word_of(token)][owner].add((number, at))
                    ranks[word_of(token), owner] += rank
    used = [({word_of(token) for token in corrected_text(one, vocabulary)}, one) for one in earlier]

    def is_telling(word: str, owner: Owner, rows: set[int]) -> bool:
        texts = [word in words for words, one in used if _has(one, owner)]
        usual, share = sum(texts) / max(len(texts), 1), len(rows) / sum(_has(one, owner) for one in corrections)
        close = sum(pairs[row].is_close for row in rows)
        if share >= MOSTLY and len(rows) >= min(ENOUGH, len(pairs)) and (share >= 2 * usual or close == len(rows)):
            return True
        return usual < RARE and (close > 0 or (len(rows) >= ENOUGH and share >= 1 - MOSTLY))

    telling: defaultdict[Owner, defaultdict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for word, found in places.items():
        # A word may be new beside several facts, but each use of it goes to only one.
        for _ in range(len(found)):
            owner = max(found, key=lambda one: (len({row for row, _ in found[one]}), ranks[word, one]))
            own = found.pop(owner)
            if own and is_telling(word, owner, {row for row, _ in own}):
                for row, at in own:
                    telling[owner][row].add(at)
                # Where a text has this fact too, a use that stands nearer to another is still most likely this one's.
                strays = {row for row, one in enumerate(corrections) if _has(one, owner)} - {row for row, _ in own}
                for other in found.values():
                    other -= own | {use for use in other if use[0] in strays}
    changes = [
        _change(owner, [(pairs[row], sorted(own)) for row, own in rows.items()], vocabulary)
        for owner, rows in telling.items()
    ]
    return list({change.key: change for change in changes if change}.values())


def differing_relations(
    corrections: Sequence[Alignment], before: Sequence[Alignment], vocabulary: Vocabulary
) -> list[str]:
    """Return the relations of the sentences that differ: those that all the changed texts share, if there are any."""
    found = []
    for new, old in zip(corrections, before, strict=True):
        pair = Comparison(new, old, vocabulary, ())
        edited = {at for *_, start, end in pair.edits for at in range(max(start - (start == end), 0), max(end, 1))}
        slots = [pair.tokens[place].slot for at in sorted(edited) for place in pair.sentence_of(at)]
        if pair.edits:
            found.append(
                {pair.facts[slot].relation for slot in slots if slot in pair.facts}
                or {one.relation for one in new.triples}
            )
    return sorted(set.intersection(*found) or set.union(*found)) if found else []


def _change(owner: Owner, uses: Sequence[tuple[Comparison, list[int]]], vocabulary: Vocabulary) -> Change | None:
    spans = [(pair, new_words(pair, places, owner)) for pair, places in uses]
    phrase = _commonest([written(pair.tokens[span.start : span.stop]) for pair, span in spans], 0)
    whole = _commonest([whole_sentence(pair, span, owner) for pair, span in spans], 0.5)
    alone = whole or _commonest([clause_as_sentence(pair, span, owner) for pair, span in spans], 0)
    relation, value, is_replaced = owner
    if value is None and alone and "{value}" not in alone:  # Its words say one value, and must not stand for another.
        values = {fact.object for pair, _ in uses for fact in pair.facts.values() if fact.relation == relation}
        value, whole, alone = (values.pop(), whole, alone) if len(values) == 1 else (None, "", "")
    # A text's first sentence would go to its end, so an expert learns that one.
    leads = sum(pair.tokens[span.start].sentence == 0 and len(pair.facts) > 1 for pair, span in spans) > len(spans) / 2
    fits = is_replaced and sum(replaces_mention(pair, span, owner) for pair, span in spans) > len(spans) / 2
    if whole and (is_replaced or not leads) and (is_flag(vocabulary, relation) or not fits):
        return Change(relation, value, "sentence", whole)
    if is_replaced:
        if (fits and value == YES) if is_flag(vocabulary, relation) else (fits or len(phrase.split()) <= LONGEST_VALUE):
            return Change(relation, value, "value", phrase)
        return Change(relation, value, "sentence", alone) if alone else None
    edits = (edit for pair, span in spans if pair.is_close for edit in edits_at(pair, span))
    return Change(relation, value, "expert", phrase, alone, tuple(dict.fromkeys(edits)))


def _commonest(texts: Sequence[str], share: float) -> str:
    """Return the commonest text but "", if at least this share of all have it."""
    found = Counter(filter(None, texts)).most_common(1)
    return found[0][0] if found and found[0][1] >= share * len(texts) else ""


def _has(alignment: Alignment, owner: Owner) -> bool:
    return any(one.relation == owner.relation and owner.value in (None, one.object) for one in alignment.triples)
