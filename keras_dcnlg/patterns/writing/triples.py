"""Write facts one by one, each with the best pattern that its relation has. A network's text falls back on this."""

import difflib
from collections.abc import Sequence
from itertools import chain

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.config.wording import Wording, WordingError, WrittenPattern
from keras_dcnlg.data.columns import MISSPELT
from keras_dcnlg.facts.policy import with_plain
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.patterns.in_force import Entry, patterns_in_force
from keras_dcnlg.patterns.notation import Notation
from keras_dcnlg.patterns.pattern import (
    EMPTY,
    NEW_RELATION,
    NEW_VALUE,
    NUMBER,
    NUMBER_VALUE,
    SENTENCE,
    SUBJECT,
    Part,
    Pattern,
    Patterns,
)
from keras_dcnlg.patterns.writing.joining_triples import FIXED, OTHER, PLAIN, SUBJECT_FIRST, ClauseWriter
from keras_dcnlg.tensors.ops import ints, is_one_of, merged, string_table, take
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NEW_COLUMN, NO, NO_SUBJECT, YES, Table
from keras_dcnlg.values.expressions import SLOT
from keras_dcnlg.values.keys import column_key, join_key, split_key
from keras_dcnlg.values.keys_tf import column_keys

UNLISTED = -1
NAMELESS = "\t"  # Ends the key of a pattern for the facts that have no subject.
USERS, WRITTEN = 4, 8  # The least standings of the user's sentence for a column, and of the user's own pattern.


class RelationWriter:
    """Holds a pattern for each relation, under a run's settings. For a table, those are its plain sentences.

    Args:
        learnt: The run's patterns of triples.
        vocabulary: The run's vocabulary.
        config: Its `decoding` settings.
        rules: The result of `rules_in_force`.
        wording: Those rules in the graph, if there are any for columns.
        relations: The relations that a text may have to say.

    Attributes:
        entries: All the patterns in force, as the user sees them.
        preferred: Those that are used, as each is the best for its relation.
        relations: The relations that training or the wording has.
    """

    def __init__(
        self,
        learnt: Patterns,
        vocabulary: Vocabulary,
        config: DecodingConfig,
        rules: Wording,
        wording: OwnWording | None,
        relations: Sequence[str],
    ) -> None:
        self._vocabulary, table = vocabulary, vocabulary.table
        written = config.wording.patterns if config.wording and not table else ()
        relations = [*vocabulary.said, *relations]
        relations = list(dict.fromkeys(chain.from_iterable(map(table.columns_of, relations)) if table else relations))
        subject = "the subject" if "subject" in map(column_key, relations) else "subject"
        self.relations = relations + _new_names(written, [*relations, subject, NEW_RELATION, NEW_VALUE])
        columns = dict.fromkeys([*self.relations, NEW_RELATION, NEW_VALUE], NEW_COLUMN)
        self.notation = Notation(Table(columns=columns), subject, vocabulary.capitalise)
        general = self._general_patterns()
        patterns = [*learnt.patterns, *general]
        self.entries = patterns_in_force(patterns, written, rules, relations, self.notation, vocabulary)
        self._general_keys = [self.notation.printed(pattern).text for pattern in general]
        self._predicates = dict(zip(self._general_keys[:-2], vocabulary.language.predicates, strict=False))

        # Entries are numbered from 1. A relation that has no pattern left gets 0, and not those for new relations.
        best, approved = dict.fromkeys([*map(column_key, relations), *self._general_keys], 0), dict[str, int]()
        usable = {number: entry for number, entry in enumerate(self.entries, 1) if entry.patterns}
        standings = {number: _standing(entry, rules) for number, entry in usable.items()}
        for number in sorted(usable, key=lambda number: (standings[number], -number)):
            keys = dict.fromkeys(self._keys_of(usable[number]), number)
            best |= keys
            approved |= keys if usable[number].written.status == "approved" else {}
        self.preferred = [usable[number].written for number in dict.fromkeys(best.values()) if number]
        with tf.init_scope():
            self._best = string_table(best, UNLISTED)
            self._allowed = string_table(approved, UNLISTED) if config.approved and not table else self._best
        self.tables = [self._best] if self._allowed is self._best else [self._best, self._allowed]

        # An approved sentence stands as it is, and a ban could take one clause out of a joined sentence.
        can_join = not (config.approved or rules.ban or table)
        used = {
            number: (usable[number].patterns[0], _shape(usable[number], rules) if can_join else FIXED)
            for number in sorted({*best.values(), *approved.values()} - {0})
        }
        self._write = ClauseWriter(used, general[-1], vocabulary, wording)
        standing = np.array([standings.get(number, 0) for number in range(1 + len(self.entries))])
        self._is_users, self._is_written = standing >= USERS, standing >= WRITTEN
        self._is_approved = np.array([True, *(entry.written.status == "approved" for entry in self.entries)])
        self._numbers = ["", *(f"{number} " for number in range(len(self.entries)))]

    def marked(self, facts: Facts) -> Facts:
        """Return the facts with those kept from the network for which the user has written a pattern."""
        if not self._is_written.any():
            return facts
        is_written = tf.gather(self._is_written, self._choose(facts, self._best)) & (facts["relation"] > 0)
        changed = {"owed": tf.maximum(facts["owed"], ints(is_written)), "is_new": facts["is_new"] * ints(~is_written)}
        return with_plain(merged(facts, changed), is_written)

    def __call__(self, facts: Facts, is_owed: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        """Return `[batch, facts, pieces]` for the marked facts that have a pattern, and the order of those facts."""
        chosen, phrases = self._choose(facts, self._allowed) * ints(is_owed), facts["relation_phrase"]
        for key, predicate in self._predicates.items():
            if predicate.value:
                words = tf.strings.regex_replace(phrases, f"^(?:{predicate.relation})$", r"\1")
                phrases = tf.where(chosen == self._best.lookup(tf.constant(key)), words, phrases)
        return self._write(merged(facts, {"relation_phrase": phrases}), chosen)

    def describe(
        self, facts: Facts, order: tf.Tensor, is_owed: tf.Tensor, is_added: tf.Tensor, starts: tf.Tensor
    ) -> Tensors:
        """Return the outputs `patterns`, `unapproved` and `approved`. The sentences' `starts` are in that `order`."""
        chosen, usual = (
            take(self._choose(facts, self._allowed) * ints(is_added), order),
            self._choose(facts, self._best) * ints(is_owed),
        )
        lines = tf.where(chosen > 0, tf.gather(self._numbers, chosen) + tf.as_string(starts) + "\n", "")
        unapproved = tf.gather(self._numbers, tf.where(tf.gather(self._is_approved, usual), 0, usual))
        return {
            "patterns": tf.strings.reduce_join(lines, axis=1),
            "unapproved": tf.strings.reduce_join(unapproved, axis=1),
            "approved": tf.reduce_all(tf.gather(self._is_approved, chosen), axis=1) & tf.reduce_any(is_added, axis=1),
        }

    def _choose(self, facts: Facts, table: tf.lookup.StaticHashTable) -> tf.Tensor:
        """Return each fact's pattern in the table: that for its value, its kind of value, its relation, or any."""
        relations, (subjects, objects) = column_keys(facts["column"]), tf.unstack(facts["value"], 2, axis=-1)
        if count := self._vocabulary.added_relations:  # To the root alone, what an update added is still new.
            is_added = is_one_of(facts["column"], self._vocabulary.relations[-count:])
            relations = tf.where(is_added & (facts["is_new"] > 0), "", relations)
        general = tf.fill(tf.shape(relations), self._general_keys[-2])
        for key, predicate in reversed(self._predicates.items()):
            suits = tf.strings.regex_full_match(facts["relation_phrase"], predicate.relation)
            suits &= tf.strings.regex_full_match(facts["value_text"][..., 1], predicate.value or "(?s).*")
            general = tf.where(suits, key, general)
        lowered, ending = tf.strings.lower(objects, encoding="utf-8"), tf.where(subjects == NO_SUBJECT, NAMELESS, "")
        general = tf.where(self._best.lookup(relations) == UNLISTED, general, "")
        keys = [
            join_key(relations, tf.where(lowered == "true", YES, tf.where(lowered == "false", NO, lowered))) + ending,
            tf.where(tf.strings.regex_full_match(objects, NUMBER_VALUE), join_key(relations, NUMBER), relations)
            + ending,
            relations + ending,
            tf.where(subjects == NO_SUBJECT, self._general_keys[-1], general),
        ]
        found = table.lookup(tf.stack(keys, axis=-1))
        if self._is_users.any():  # The user's sentence for all values comes before a learnt one for some.
            is_users = tf.gather(self._is_users, tf.maximum(found, 0))
            found = tf.where(is_users | ~tf.reduce_any(is_users, axis=-1, keepdims=True), found, UNLISTED)
        first = tf.argmax(ints(found > UNLISTED), axis=-1)
        return tf.maximum(tf.gather(found, first, batch_dims=2), 0)

    def _general_patterns(self) -> list[Pattern]:
        """Return the patterns for any relation: the predicates, the plain sentence, and that with no subject."""
        language = self._vocabulary.language
        fields = {"subject": SUBJECT, "relation": NEW_RELATION, "value": NEW_VALUE}
        slots = {field: Part(relation=name) for field, name in fields.items()}

        def pattern(sentence: str, *when: tuple[str, str]) -> Pattern:
            cased = sentence if self._vocabulary.capitalise else sentence[0].lower() + sentence[1:]
            return Pattern(parts=self.notation.parts_of(cased, slots), when=when, origin="plain")

        predicates = () if self._vocabulary.table else language.predicates
        named = (*(predicate.sentence for predicate in predicates), language.fallback_sentence)
        return [*map(pattern, named), pattern(language.fallback_without_subject, (SUBJECT, EMPTY))]

    def _keys_of(self, entry: Entry) -> list[str]:
        """Return what `_choose` finds a pattern by. Raises `WordingError` if it is not about one triple."""
        pattern, text = entry.patterns[0], entry.written.replaces or entry.written.text
        if NEW_VALUE in pattern.says and text in self._general_keys:
            return [text]
        if self._vocabulary.table and {value for _, value in pattern.when} & {EMPTY, SENTENCE}:
            return []  # Only a choice among a whole row's patterns has a use for those.
        relations = {split_key(name)[0] for name in (*pattern.says, *(name for name, _ in pattern.when))}
        values = [value for _, value in pattern.when]
        is_simple = all(value == NUMBER or not value.startswith("\n") for value in values) and len(values) <= 1
        if len(relations) != 1 or relations & {"", NEW_RELATION, NEW_VALUE} or not is_simple:
            raise WordingError(
                entry.written.text,
                'must say one triple, with no condition but `= "value"` or `is a number`. Write a pattern for each.',
            )
        key = "\n".join([column_key(relations.pop()), *map(str.lower, values)])
        return [key] if pattern.names_subject else [key, key + NAMELESS]


def _new_names(written: Sequence[WrittenPattern], known: Sequence[str]) -> list[str]:
    """Return the relations that the user's patterns add. One that is nearly a known one is a slip, unless in `says`."""
    keys, meant = list(map(column_key, known)), {name for pattern in written for name in pattern.says or ()}
    names = dict.fromkeys(name.strip() for pattern in written for name in SLOT.findall(pattern.text))
    return [
        name
        for name in names
        if not difflib.get_close_matches(column_key(name), keys, 1, 1.0 if name in meant else MISSPELT)
    ]


def _standing(entry: Entry, rules: Wording) -> float:
    """Return a higher number for a pattern that is preferred: the user's, then an approved one, then a learnt one."""
    pattern = entry.patterns[0]
    column = rules.columns.get(split_key(next(iter(pattern.says), ""))[0])
    is_for_value = any("\n" in topic for topic in pattern.says)
    if pattern.origin == "written":
        kind: float = WRITTEN
    elif pattern.origin == "plain" and column and (column.sentence or is_for_value):
        kind = USERS
    else:  # A table has each plain sentence with and without its subject.
        kind = pattern.origin == "learnt" or 0.5 * pattern.names_subject
    return kind + 2 * (entry.written.status == "approved")


def _shape(entry: Entry, rules: Wording) -> int:
    if not entry.patterns or entry.written.replaces or _standing(entry, rules) >= USERS:
        return FIXED
    pattern = entry.patterns[0]
    if not pattern.names_subject or not pattern.parts[-1].text:
        return FIXED
    if pattern.parts[0].relation == SUBJECT:  # Not so in "{subject}'s ground is", or without a verb.
        return SUBJECT_FIRST if pattern.parts[1].text.isalpha() or pattern.origin == "plain" else OTHER
    return PLAIN if any(twin.origin == "plain" and not twin.when for twin in entry.patterns) else OTHER
