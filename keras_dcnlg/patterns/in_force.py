"""The patterns that a run writes from: the learnt ones, a plain one for each fact, and the user's."""

import html
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import ColumnWording, Wording, WordingError, WrittenPattern
from keras_dcnlg.patterns.notation import PLACES, Identity, Notation
from keras_dcnlg.patterns.pattern import EMPTY, SENTENCE, SUBJECT, Fact, Part, Pattern, joined
from keras_dcnlg.values.cells import NEW_COLUMN, NO, YES, Table
from keras_dcnlg.values.tokens import GLUE, TOKEN, phrase_key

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
    entries = dict[Identity, Entry]()
    plain = (one for name, words in names.items() for one in _plain(name, words, rules, notation, vocabulary))
    for pattern in (*learnt, *(twin for one in plain for twin in notation.by_role(one))):
        written = notation.printed(pattern)
        entries.setdefault(notation.identity(written), Entry(written, [])).patterns.append(pattern)
    places = _usual_places(learnt)
    for number, written in enumerate(own):
        key = notation.identity(written)
        known, replaced = entries.get(key), _with_text(entries, written.replaces, key, notation)
        if written.status == "rejected":  # It is kept even if the run lacks it, as a later training may learn it.
            for other in _with_text(entries, written.text, key, notation):
                entries[other] = Entry(entries[other].written.model_copy(update={"status": "rejected"}), [])
            entries.setdefault(key, Entry(written, []))
        elif known and known.patterns and not replaced and _is_unchanged(written, known.written):
            entries[key] = known._replace(written=known.written.model_copy(update={"status": written.status}))
        else:
            patterns = [_placed(one, written, places, number) for one in notation.read(written)]
            if phrase := _banned_in(patterns[0], rules.ban, vocabulary):
                raise WordingError(written.text, f"has the banned '{phrase}'. Change one of them.")
            if replaced and len(patterns) == 1:
                old = [one for other in replaced for one in entries[other].patterns]
                patterns = [_in_place_of(one, patterns[0], written, replaced[0][1] == key[1]) for one in old]
            entry = Entry(written, patterns + (known.patterns if known and replaced and key not in replaced else []))
            # It takes the old one's place in the list, which breaks ties.
            entries = {key if other in replaced else other: one for other, one in entries.items()} | {key: entry}
    return [
        Entry(one.written, []) if one.patterns and _banned_in(one.patterns[0], rules.ban, vocabulary) else one
        for one in entries.values()
    ]


def _with_text(
    entries: Mapping[Identity, Entry], text: str | None, key: Identity, notation: Notation
) -> list[Identity]:
    """Return the keys of the patterns with this text: the one with the conditions of `key`, or else all."""
    if text is None:
        return []
    spelt = notation.identity(WrittenPattern(text=text))[0]
    found = [(spelt, key[1])] if (spelt, key[1]) in entries else [other for other in entries if other[0] == spelt]
    return [other for other in found if entries[other].patterns]


def _is_unchanged(written: WrittenPattern, known: WrittenPattern) -> bool:
    return written.place in (None, known.place) and written.says in (None, known.says)


def _in_place_of(old: Pattern, new: Pattern, written: WrittenPattern, has_its_conditions: bool) -> Pattern:
    """Return the user's pattern with the standing of the one that it replaces, so that it serves the same rows."""
    parts = list(new.parts)
    for worded in (part for part in old.parts if part.value):  # A value's words that are still there keep their span.
        key, size = phrase_key(worded.text), len(TOKEN.findall(worded.text))
        spelt = (
            phrase_key(" ".join(one.text.strip(GLUE) or "0" for one in parts[at : at + size]))
            for at in range(len(parts))
        )
        if (at := next((at for at, words in enumerate(spelt) if words == key), None)) is not None:
            parts[at : at + size] = [worded._replace(text=joined([one.text for one in parts[at : at + size]]))]
    is_learnt = old.origin == "learnt" and set(new.says) <= set(old.says)
    changed = {
        "parts": tuple(parts),
        "when": old.when if has_its_conditions else new.when,
        "implies": tuple(dict.fromkeys([*old.says, *new.implies])),
        "is_thin": False,
        "rivals": (),
        "places": old.places if written.place in (None, "first") else new.places,
    }
    if is_learnt or (old.origin == "plain" and set(new.says) <= set(old.says)):
        return old.model_copy(update=changed)
    return new.model_copy(update=changed | {"opens": old.opens, "places": changed["places"][:1]})  # type: ignore[index]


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
        if vocabulary.table and "{subject}" in own.sentence:  # A row may lack the subject that the others have.
            yield pattern(nameless, name, (SUBJECT, EMPTY))
    elif vocabulary.table is None:
        suited = (
            one for one in language.predicates if not one.value and regex.fullmatch(one.relation, " ".join(words))
        )
        yield pattern(next((one.sentence for one in suited), language.fallback_sentence), name)
    else:
        yield pattern(nameless, name)
        if table.has_subject:  # For a text that has no other sentence to name it.
            yield pattern(named, name).model_copy(update={"merits": (-AGAIN,)})
        if table.columns.get(name, NEW_COLUMN).kind in ("name", "text"):
            yield pattern("{value}", name, (name, SENTENCE))
    if not own.sentence:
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
