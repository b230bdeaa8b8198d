"""Align references with their inputs, and turn each into what a model learns: delexicalised tokens and a plan."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import loky
import regex

from keras_dcnlg.analysis.alignment.markup import end_of_entity, without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention, align_mentions
from keras_dcnlg.analysis.alignment.tokens import Token, tokenise
from keras_dcnlg.analysis.alignment.typed import is_typed, with_typed_mentions
from keras_dcnlg.data import Triple, values_of
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import NEW_COLUMN, NO_SUBJECT, Table
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.keys import SHARED, object_slots
from keras_dcnlg.values.tokens import GLUE, allowed_pronouns

TEXTS_PER_WORKER = 4000  # Fewer would not repay the start of a process.
JOBS_PER_MESSAGE = 200
SHARING_A_MENTION = 3  # So many more triples may share one mention, as in "A, B and C are in Norland".

Job = tuple[Sequence[Triple], Sequence[str]]  # An input and its references.


class Aligner(NamedTuple):
    """Finds where references mention the values of their inputs."""

    language: Language
    is_table: bool = False
    table: Table | None = None

    def __call__(self, triples: Sequence[Triple], text: str) -> Alignment:
        columns, plain = self.table.columns if self.table else {}, without_markup(text)
        conditions = self.table.conditions if self.table else {}

        def is_spelt(relation: str, value: str) -> bool:
            """Return whether the value is looked for by its spelling."""
            column = columns.get(relation, NEW_COLUMN)
            # "No" in a text is seldom the flag's own, so flags are found by their learnt wordings alone.
            is_worded = column.kind == "flag" or relation in conditions or value in (*column.unspelt, UNDEFINED)
            return not is_worded and not is_typed(column, value, self.language)

        spelt = {triple.subject for triple in triples} | {value for _, name, value in triples if is_spelt(name, value)}
        spelt.discard(NO_SUBJECT)
        mentions = align_mentions([value for value in values_of(triples) if value in spelt], plain, self.language)
        mentions = [mention._replace(end=end_of_entity(text, mention.end)) for mention in mentions]
        alignment = Alignment(triples, object_slots(triples, self.is_table), text, mentions, self.language, self.table)
        return with_typed_mentions(alignment, plain) if self.table else alignment


def align_all(jobs: Sequence[Job], aligner: Aligner) -> Iterator[list[Alignment]]:
    """Yield each job's alignments, in order."""
    work = partial(_align, aligner=aligner)
    workers = min(loky.cpu_count(), sum(len(texts) for _, texts in jobs) // TEXTS_PER_WORKER)
    if workers < 2:
        yield from map(work, jobs)
        return
    # A fork is unsafe once TensorFlow runs, and Python's own pool would run the user's script again in each worker.
    pool = loky.ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        for (triples, _), found in zip(jobs, pool.map(work, jobs, chunksize=JOBS_PER_MESSAGE), strict=True):
            yield [
                alignment._replace(triples=triples, language=aligner.language, table=aligner.table)
                for alignment in found
            ]
    finally:
        pool.shutdown(kill_workers=True)


def _align(job: Job, aligner: Aligner) -> list[Alignment]:
    return [aligner(job[0], text) for text in job[1]]


def delexicalise(alignment: Alignment, forms: Mapping[str, str]) -> list[Token]:
    """Return the reference's tokens, with each mention as one token.

    A mention that holds its value's usual form shrinks to it. If Greek_language is written "Greek", then
    "the Greek language" must teach the model to add "language" itself.
    """
    mentions = []
    for mention in alignment.mentions:
        form, said = forms.get(mention.value), alignment.written(mention)
        if form and said.startswith(f"{form} ") and said[len(form) + 1 :].islower():
            mention = mention._replace(end=mention.start + len(form))
        mentions.append(mention)
    tokens = tokenise(alignment.text, mentions, bool(alignment.language.space))
    return without_guessed_gender(uncontracted(tokens, mentions, alignment.language), alignment)


def uncontracted(tokens: list[Token], mentions: Sequence[Mention], language: Language) -> list[Token]:
    """Return the tokens with "à" for the "au" of "au Havre", and "de" for the "d'" of "d'Avignon"."""
    rules, values, kept = [rule for rule in language.contractions if rule.written], iter(mentions), list[Token]()
    for token in tokens if rules else ():
        value = next(values).value if token.slot is not None else ""
        for rule in (rule for rule in rules if value and regex.fullmatch(rule.pattern, value)):
            size = 1 + rule.written.endswith("'")
            before = "".join(word.text.strip(GLUE) for word in kept[-size:] if word.slot is None)
            if before.lower().replace("’", "'") == rule.written:
                kept[-size:] = [kept[-size]._replace(text=rule.words[0])]
                break
        kept.append(token)
    return kept if rules else tokens


def without_guessed_gender(tokens: Sequence[Token], alignment: Alignment) -> list[Token]:
    """If the input gives no gender, turn each "he" or "she" into the last name of the subject that it stands for."""
    language = alignment.language
    places = [at for at, token in enumerate(tokens) if token.slot is None and token.text.lower() in language.gendered]
    if not places or allowed_pronouns(alignment.triples, language):
        return list(tokens)
    subjects = {SHARED + triple.subject: triple.subject for triple in alignment.triples}
    owners = {slot: SHARED + triple.subject for slot, triple in alignment.triples_by_slot().items()}
    result = list(tokens)
    for place in reversed(places):
        earlier = [token.slot for token in tokens[:place] if token.slot in subjects]
        # What the text goes on to say shows whom it speaks of.
        owner = next((owners[token.slot] for token in tokens[place:] if token.slot in owners), None)
        slot = owner if owner in earlier else next(iter(earlier), None)
        pronoun, following = tokens[place], tokens[place + 1].text if place + 1 < len(tokens) else ""
        suffix = language.name_suffix(pronoun.text.lower(), following)
        if slot is None or suffix is None:
            continue
        name = regex.sub(r"[_ ]\(.*\)$", "", subjects[slot]).replace("_", " ").rpartition(" ")[2]
        result[place] = pronoun._replace(text=name, slot=slot)
        if suffix:
            result.insert(place + 1, Token(GLUE + suffix, None, pronoun.sentence))
    return result


class Step(NamedTuple):
    """One entry of a plan: the index of a triple, and whether it starts a sentence."""

    triple: int
    opens_sentence: bool


def find_plan(alignment: Alignment, tokens: Sequence[Token]) -> list[Step]:
    """Return the triples whose object is mentioned, in the order in which the text has named both their ends."""
    triples = [  # With slots for their subjects and objects.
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
