"""An input and one reference, as a model learns them: a plan and delexicalised tokens."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from keras_dcnlg.alignment.contractions import uncontracted
from keras_dcnlg.alignment.markup import end_of_entity, without_markup
from keras_dcnlg.alignment.mentions import Alignment, align_mentions
from keras_dcnlg.alignment.pronouns import without_guessed_gender
from keras_dcnlg.alignment.tokens import Token, tokenise
from keras_dcnlg.alignment.typed import is_typed, with_typed_mentions
from keras_dcnlg.data import Triple, values_of
from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.cells import NEW_COLUMN, NO_SUBJECT, Table
from keras_dcnlg.rules.derived import UNDEFINED
from keras_dcnlg.rules.slots import SHARED, object_slots

SHARING_A_MENTION = 3  # "A, B and C are in Norland" says several triples with one mention.


class Step(NamedTuple):
    """One entry of a plan."""

    triple: int
    opens_sentence: bool


class Aligner(NamedTuple):
    """Finds where references mention the values of their inputs."""

    language: Language
    is_table: bool = False
    table: Table | None = None

    def __call__(self, triples: Sequence[Triple], text: str) -> Alignment:
        columns, plain = self.table.columns if self.table else {}, without_markup(text)
        conditions = self.table.conditions if self.table else {}

        def is_spelt(relation: str, value: str) -> bool:
            column = columns.get(relation, NEW_COLUMN)
            # "No" in a text is seldom the flag's own, so flags are found by their learnt wordings alone.
            is_worded = column.kind == "flag" or relation in conditions or value in (*column.unspelt, UNDEFINED)
            return not is_worded and not is_typed(column, value, self.language)

        spelt = {part for one in triples for part in (one.subject, *[one.object] * is_spelt(*one[1:]))} - {NO_SUBJECT}
        mentions = align_mentions([value for value in values_of(triples) if value in spelt], plain, self.language)
        mentions = [mention._replace(end=end_of_entity(text, mention.end)) for mention in mentions]
        alignment = Alignment(triples, object_slots(triples, self.is_table), text, mentions, self.language, self.table)
        return with_typed_mentions(alignment, plain) if self.table else alignment


def delexicalise(alignment: Alignment, forms: Mapping[str, str]) -> list[Token]:
    """Return the reference's tokens, with each mention as one.

    A mention that holds its value's usual form shrinks to it. If Greek_language is written "Greek", then
    "the Greek language" must teach the model to add "language" itself.
    """
    mentions = []
    for mention in alignment.mentions:
        form, said = forms.get(mention.value), alignment.text[mention.start : mention.end]
        if form and said.startswith(f"{form} ") and said[len(form) + 1 :].islower():
            mention = mention._replace(end=mention.start + len(form))
        mentions.append(mention)
    tokens = tokenise(alignment.text, mentions, bool(alignment.language.space))
    return without_guessed_gender(uncontracted(tokens, mentions, alignment.language), alignment)


def find_plan(alignment: Alignment, tokens: Sequence[Token]) -> list[Step]:
    """Return the triples whose object is mentioned, in the order in which the text completes them."""
    triples = [
        Triple(SHARED + triple.subject, triple.relation, slot)
        for triple, slot in zip(alignment.triples, alignment.slots, strict=True)
    ]
    places: dict[str, list[int]] = {}
    for place, token in enumerate(tokens):
        if token.slot is not None:
            places.setdefault(token.slot, []).append(place)
    first = [
        (places.get(triple.subject, [-1])[0], places[triple.object][0], index)
        for index, triple in _said(triples, tokens, places)
    ]
    completed, used = [], set()
    for subject_place, object_place, index in sorted(first, key=lambda entry: (max(entry[:2]), min(entry[:2]))):
        if object_place in used:  # Triples that share an object each take a mention of their own, while there is one.
            spare = [place for place in places[triples[index].object] if place not in used]
            object_place = spare[0] if spare else object_place
        used.add(object_place)
        completed.append((max(subject_place, object_place), min(subject_place, object_place), index))
    plan: list[Step] = []
    sentence = -1
    for place, _, index in sorted(completed):
        plan.append(Step(index, tokens[place].sentence != sentence))
        sentence = tokens[place].sentence
    return plan


def _said(
    triples: Sequence[Triple], tokens: Sequence[Token], places: Mapping[str, Sequence[int]]
) -> list[tuple[int, Triple]]:
    """Return the triples that the text says, with their indices.

    Where dozens share one object, as in a box score, a mention says only the one whose subject is nearest.
    """
    sharing: dict[str, list[int]] = {}
    for index, triple in enumerate(triples):
        if triple.object in places:
            sharing.setdefault(triple.object, []).append(index)
    said: list[int] = []
    for value, indices in sharing.items():
        if len(indices) <= len(places[value]) + SHARING_A_MENTION:
            said += indices
            continue
        for place in places[value]:
            distances = [
                (tokens[near].sentence != tokens[place].sentence, abs(place - near), index)
                for index in indices
                for near in places.get(triples[index].subject, ())
                if index not in said
            ]
            said.append(min(distances)[2] if distances else indices[0])
    return [(index, triples[index]) for index in sorted(set(said))]
