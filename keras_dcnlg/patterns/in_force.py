"""The patterns that a run writes from: the learnt ones, a plain one for each fact, and the user's."""

import html
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from keras_dcnlg.config.wording import ColumnWording, Wording, WordingError, WrittenPattern
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.patterns.notation import PLACES, Notation
from keras_dcnlg.patterns.pattern import EMPTY, SENTENCE, SUBJECT, Fact, Part, Pattern, joined
from keras_dcnlg.rules.cells import NEW_COLUMN, NO, YES, Table
from keras_dcnlg.rules.phrases import phrase_key
from keras_dcnlg.rules.tokens import GLUE

PLAIN_PLACE = 2.0  # After all the learnt sentences.
AGAIN = 0.1  # What a plain sentence loses for naming the subject.
NUDGE = 1e-4  # Keeps the user's sentences in the file's order, where their places are equal.


class Entry(NamedTuple):
    """A pattern as the user sees it, with its status, and the one or more patterns that it stands for."""

    written: WrittenPattern
    patterns: list[Pattern]


def patterns_in_force(
    learnt: Sequence[Pattern],
    own: Sequence[WrittenPattern],
    rules: Wording,
    names: Mapping[str, Sequence[str]],
    notation: Notation,
    vocabulary: Vocabulary,
) -> list[Entry]:
    """Return all of a run's patterns. Those that are rejected, or have a banned phrase, stand for none.

    Args:
        learnt: The run's patterns.
        own: The user's.
        rules: The result of `rules_in_force`.
        names: The words in the name of each column that may need a plain sentence.
        notation: That of the run's table.
        vocabulary: The run's vocabulary.

    Raises:
        WordingError: One of the user's cannot be read, or has a banned phrase.
    """
    entries = dict[object, Entry]()
    plain = (one for name, words in names.items() for one in _plain(name, words, rules, notation, vocabulary))
    for pattern in (*learnt, *(twin for one in plain for twin in notation.by_role(one))):
        written = notation.printed(pattern)
        entries.setdefault(notation.identity(written), Entry(written, [])).patterns.append(pattern)
    places = _usual_places(learnt)
    for number, written in enumerate(own):
        known = entries.get(key := notation.identity(written))
        if known and written.place in (None, known.written.place) and written.says in (None, known.written.says):
            entries[key] = known._replace(written=known.written.model_copy(update={"status": written.status}))
        elif written.status != "rejected" or known:
            patterns = [_placed(one, written, places, number) for one in notation.read(written)]
            if written.status != "rejected" and (phrase := _banned_in(patterns[0], rules.ban, vocabulary)):
                raise WordingError(written.text, f"has the banned '{phrase}'. Change one of them.")
            entries[key] = Entry(written, patterns)
        else:  # It is kept, as a later training may learn it.
            entries[key] = Entry(written, [])
    return [
        Entry(one.written, [])
        if one.written.status == "rejected" or _banned_in(one.patterns[0], rules.ban, vocabulary)
        else one
        for one in entries.values()
    ]


def topic_of_value(column: str, value: str) -> str:
    """Return the relation under which a value with a sentence of its own is said."""
    return f"{column}\n{value.lower()}"


def _plain(
    name: str, words: Sequence[str], rules: Wording, notation: Notation, vocabulary: Vocabulary
) -> Iterator[Pattern]:
    """Yield a column's plain sentences: the user's, or else those of the language."""
    language, table = vocabulary.language, vocabulary.table or Table(columns={})
    own, (named, nameless) = rules.columns.get(name, ColumnWording()), language.plain_sentences(words)

    def pattern(sentence: str, topic: str, *when: Fact) -> Pattern:
        fields = {"subject": Part(relation=SUBJECT), "value": Part(relation=topic)}
        text = sentence.replace("{relation}", " ".join(words).replace("{", "{{").replace("}", "}}"))
        parts = notation.parts_of(text if vocabulary.capitalise or is_own(sentence) else _lowered(text), fields)
        if vocabulary.is_html:
            parts = tuple(part._replace(text=html.escape(html.unescape(part.text), quote=False)) for part in parts)
        return Pattern(parts=parts, when=when, origin="plain", places=(PLAIN_PLACE,), implies=(topic,))

    def is_own(sentence: str) -> bool:
        return sentence in (own.sentence, *own.sentences.values())

    for value, sentence in own.sentences.items():
        yield from [pattern(sentence, topic_of_value(name, value), (name, value))] if sentence else ()
    if own.sentence:
        yield pattern(own.sentence, name)
        if "{subject}" in own.sentence:  # A row may lack the subject that the others have.
            yield pattern(nameless, name, (SUBJECT, EMPTY))
    else:
        yield pattern(nameless, name)
        if table.has_subject:  # For a text that has no other sentence to name it.
            yield pattern(named, name).model_copy(update={"merits": (-AGAIN,)})
        if table.columns.get(name, NEW_COLUMN).kind in ("name", "text"):
            yield pattern("{value}", name, (name, SENTENCE))
        of_flags = vocabulary.flag_sentences.get(name)
        answers = {YES: 0, NO: 1}
        if name not in vocabulary.said:  # A column that training lacked may hold flags too.
            of_flags, answers = language.flag_sentences(words, "", table.has_subject), answers | {"true": 0, "false": 1}
        for answer, at in answers.items() if of_flags else ():
            yield pattern((of_flags or ())[at], name, (name, answer))


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:]


def _usual_places(learnt: Sequence[Pattern]) -> dict[str, float]:
    places = defaultdict[str, list[float]](list)
    for pattern in learnt:
        for name in pattern.says:
            places[name].append(pattern.places[0])
    return {name: fmean(own) for name, own in places.items()}


def _placed(pattern: Pattern, written: WrittenPattern, usual: Mapping[str, float], number: int) -> Pattern:
    """Return a user's pattern with its place: the one that is set, or else where texts first say one of its facts."""
    place = PLACES[written.place] if isinstance(written.place, str) else written.place
    if place is None:
        place = min((usual[name] for name in (*pattern.says, *pattern.excuses) if name in usual), default=1.0)
    return pattern.model_copy(update={"places": (place + NUDGE * number,)})


def _banned_in(pattern: Pattern, ban: Sequence[str], vocabulary: Vocabulary) -> str | None:
    """Return a banned phrase that the pattern has, or would have with another number before a counted word."""
    if not ban:
        return None
    words = [part.text or "0slot0" for part in pattern.parts]
    forms = vocabulary.singulars | {singular: plural for plural, singular in vocabulary.singulars.items()}
    counted = [
        forms.get(word.lower(), word) if before == "0slot0" else word
        for before, word in zip(["", *words], words, strict=False)
    ]
    keys = [phrase_key(joined(own).strip(GLUE)) for own in (words, counted)]
    return next((phrase for phrase in ban if any(phrase_key(phrase) in key for key in keys)), None)
