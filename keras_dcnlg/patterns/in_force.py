"""The patterns that a run writes from: the learnt ones, a plain one for each fact, and the user's."""

import html
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, cycle, pairwise
from statistics import fmean
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import ColumnWording, Wording, WordingError, WrittenPattern
from keras_dcnlg.patterns.notation import Identity, Notation, escaped
from keras_dcnlg.patterns.pattern import EMPTY, SENTENCE, SUBJECT, Fact, Part, Pattern, as_text, joined
from keras_dcnlg.values.cells import NEW_COLUMN, NO, YES, said_name
from keras_dcnlg.values.keys import join_key
from keras_dcnlg.values.tokens import GLUE, TOKEN, phrase_key
from keras_dcnlg.wording import banned_phrase

# Learnt sentences have places from 0 to 1. Plain ones follow them, and the user's may stand outside both.
PLAIN_PLACE, NAMED_PLACES = 2.0, {"first": -2.0, "last": 3.0}
NAMING_COST = 0.1  # A plain sentence names the subject only if the text needs it to.
NUDGE = 1e-4  # Keeps the user's sentences in the file's order, where their places are equal.
_ANY_VALUE = "0slot0"  # Stands for a slot where words are compared, so that no phrase matches across it.


class Entry(NamedTuple):
    """A pattern as the user sees it, with its status, and the one or more patterns that it stands for."""

    written: WrittenPattern
    patterns: list[Pattern]  # One for each order of a table's groups. Empty if it is rejected or banned.

    @property
    def pattern(self) -> Pattern:
        return self.patterns[0]


def patterns_in_force(
    learnt: Sequence[Pattern],
    users: Sequence[WrittenPattern],
    rules: Wording,
    names: Iterable[str],
    notation: Notation,
    vocabulary: Vocabulary,
) -> list[Entry]:
    """Return all of a run's patterns. Those that are rejected, or have a banned phrase, stand for none.

    Args:
        learnt: The run's patterns.
        users: The user's.
        rules: The result of `rules_in_force`.
        names: The columns that may need a plain sentence.
        notation: That of the run's table.
        vocabulary: The run's vocabulary.

    Raises:
        WordingError: One of the user's cannot be read, or has a banned phrase.
    """
    entries = dict[Identity, Entry]()
    plain = (pattern for name in names for pattern in _plain(name, rules, notation, vocabulary))
    for pattern in (*learnt, *chain.from_iterable(map(notation.by_role, plain))):
        written = notation.printed(pattern)
        entries.setdefault(notation.identity(written), Entry(written, [])).patterns.append(pattern)
    places = _usual_places(learnt)
    for number, written in enumerate(users):
        key = notation.identity(written)
        known, replaced = entries.get(key), _with_text(entries, written.replaces, key, notation)
        if written.status == "rejected":  # It is kept even if the run lacks it, as a later training may learn it.
            for other in _with_text(entries, written.text, key, notation):
                entries[other] = Entry(entries[other].written.model_copy(update={"status": "rejected"}), [])
            entries.setdefault(key, Entry(written, []))
        elif known and known.patterns and not replaced and _is_unchanged(written, known.written):
            entries[key] = known._replace(written=known.written.model_copy(update={"status": written.status}))
        else:
            patterns = [_placed(pattern, written, places, number) for pattern in notation.read(written)]
            if phrase := _banned_in(patterns[0], rules.ban, vocabulary):
                raise WordingError(written.text, f"has the banned '{phrase}'. Change one of them.")
            if replaced and len(patterns) == 1:
                olds = [old for other in replaced for old in entries[other].patterns]
                patterns = [_in_place_of(old, patterns[0], written, replaced[0][1] == key[1]) for old in olds]
            if known and replaced and key not in replaced:  # The edit makes it the same as another pattern.
                patterns += known.patterns
            # It takes the old one's place in the list, which breaks ties.
            entries = {key if other in replaced else other: entry for other, entry in entries.items()}
            entries[key] = Entry(written, patterns)
    return [
        Entry(entry.written, []) if entry.patterns and _banned_in(entry.pattern, rules.ban, vocabulary) else entry
        for entry in entries.values()
    ]


def topic_of_value(column: str, value: str) -> str:
    """Return the relation under which a value with a sentence of its own is said."""
    return join_key(column, value.lower())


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
        size = len(TOKEN.findall(worded.text))
        for at in range(len(parts)):
            texts = [part.text for part in parts[at : at + size]]
            if phrase_key(" ".join(text.strip(GLUE) or _ANY_VALUE for text in texts)) == phrase_key(worded.text):
                parts[at : at + size] = [worded._replace(text=joined(texts))]
                break
    places = old.places if written.place in (None, "first") else new.places
    changed = {
        "parts": tuple(parts),
        "when": old.when if has_its_conditions else new.when,
        "implies": tuple(dict.fromkeys([*old.says, *new.implies])),
        "is_thin": False,
        "rivals": (),
    }
    if old.origin != "written" and set(new.says) <= set(old.says):
        return old.model_copy(update=changed | {"places": places})
    return new.model_copy(update=changed | {"opens": old.opens, "places": places[:1]})


def _plain(name: str, rules: Wording, notation: Notation, vocabulary: Vocabulary) -> Iterator[Pattern]:
    """Yield a column's plain sentences: the user's, or else those of the language."""
    language, table, column = vocabulary.language, vocabulary.table, rules.columns.get(name, ColumnWording())
    words = said_name(name, table)
    named, nameless = language.plain_sentences(words)

    def pattern(sentence: str, *when: Fact, topic: str = name) -> Pattern:
        text = sentence.replace("{relation}", escaped(" ".join(words)))
        if not vocabulary.capitalise and sentence not in (column.sentence, *column.sentences.values()):
            text = text[0].lower() + text[1:]
        parts = notation.parts_of(text, {"subject": Part(relation=SUBJECT), "value": Part(relation=topic)})
        if vocabulary.is_html:
            parts = tuple(part._replace(text=html.escape(html.unescape(part.text), quote=False)) for part in parts)
        return Pattern(parts=parts, when=when, origin="plain", places=(PLAIN_PLACE,), implies=(topic,))

    for value, sentence in column.sentences.items():
        if sentence:
            yield pattern(sentence, (name, value), topic=topic_of_value(name, value))
    if column.sentence:
        yield pattern(column.sentence)
        if table and "{subject}" in column.sentence:  # A row may lack the subject that the others have.
            yield pattern(nameless, (SUBJECT, EMPTY))
        return
    if table is None:
        general = (predicate for predicate in language.predicates if not predicate.value)
        suited = (predicate.sentence for predicate in general if regex.fullmatch(predicate.relation, " ".join(words)))
        yield pattern(next(suited, language.fallback_sentence))
    else:
        yield pattern(nameless)
        if table.has_subject:
            yield pattern(named).model_copy(update={"merits": (-NAMING_COST,)})
        if table.columns.get(name, NEW_COLUMN).kind in ("name", "text"):
            yield pattern("{value}", (name, SENTENCE))
    of_flag, answers = vocabulary.flag_sentences.get(name), [YES, NO]
    if name not in vocabulary.said:  # A column that training lacked may hold flags too, in either spelling.
        of_flag, answers = (
            language.flag_sentences(words, "", not table or table.has_subject),
            [YES, NO, "true", "false"],
        )
    for answer, sentence in zip(answers, cycle(of_flag or ())):
        yield pattern(sentence, (name, answer))


def _usual_places(learnt: Sequence[Pattern]) -> dict[str, float]:
    places = defaultdict[str, list[float]](list)
    for pattern in learnt:
        for name in pattern.says:
            places[name].append(pattern.places[0])
    return {name: fmean(values) for name, values in places.items()}


def _placed(pattern: Pattern, written: WrittenPattern, usual: Mapping[str, float], number: int) -> Pattern:
    """Return a user's pattern with its place: the one that is set, or else where texts first say one of its facts."""
    place = NAMED_PLACES[written.place] if isinstance(written.place, str) else written.place
    if place is None:
        place = min((usual[name] for name in (*pattern.says, *pattern.excuses) if name in usual), default=1.0)
    return pattern.model_copy(update={"places": (place + NUDGE * number,)})


def _banned_in(pattern: Pattern, ban: Sequence[str], vocabulary: Vocabulary) -> str | None:
    """Return a banned phrase that the pattern has, or would have with another number before a counted word."""
    if not ban:
        return None
    words = [part.text or _ANY_VALUE for part in pattern.parts]
    forms = vocabulary.singulars | {singular: plural for plural, singular in vocabulary.singulars.items()}
    counted = [
        forms.get(word.lower(), word) if before == _ANY_VALUE else word for before, word in pairwise(["", *words])
    ]
    return banned_phrase(as_text(words), ban) or banned_phrase(as_text(counted), ban)
