"""Choose each triple's pattern: the best that its relation has."""

import difflib
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.config.wording import Wording, WordingError, WrittenPattern
from keras_dcnlg.data.columns import MISSPELT
from keras_dcnlg.facts.policy import with_plain
from keras_dcnlg.facts.values import phrases_of, relation_words
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.patterns.in_force import Entry, patterns_in_force
from keras_dcnlg.patterns.notation import Notation
from keras_dcnlg.patterns.pattern import (
    EMPTY,
    NEW_RELATION,
    NEW_VALUE,
    NUMBER,
    NUMBER_VALUE,
    SUBJECT,
    Part,
    Pattern,
    Patterns,
)
from keras_dcnlg.patterns.writing.joining_triples import FIXED, OTHER, PLAIN, SUBJECT_FIRST, RelationFiller
from keras_dcnlg.tensors.ops import ints, merged, string_table, take
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NEW_COLUMN, NO, NO_SUBJECT, YES, Table
from keras_dcnlg.values.expressions import SLOT
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys

UNLISTED = -1
USERS = 4  # The least standing of a sentence that the user wrote.


class RelationWriter:
    """Holds the patterns of triples under a run's settings. The arguments are like those of `PatternWriter`.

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
        own: OwnWording | None,
        relations: Sequence[str],
    ) -> None:
        self._vocabulary = vocabulary
        written = config.wording.patterns if config.wording else ()
        relations = list(dict.fromkeys([*vocabulary.said, *relations]))
        subject = "the subject" if "subject" in map(column_key, relations) else "subject"
        self.relations = relations + _new_names(written, [*relations, subject, NEW_RELATION, NEW_VALUE])
        columns = dict.fromkeys([*self.relations, NEW_RELATION, NEW_VALUE], NEW_COLUMN)
        self.notation = Notation(Table(columns=columns), subject, vocabulary.capitalise)
        phrases = phrases_of(relation_words(tf.constant(relations, tf.string))).numpy()
        words = {name: phrase.decode().split() for name, phrase in zip(relations, phrases, strict=True)}
        general = self._general_patterns()
        self.entries = patterns_in_force([*learnt.patterns, *general], written, rules, words, self.notation, vocabulary)

        # Number 0 is no pattern. A relation that has none left must not get those for new relations.
        self._keys = [self.notation.printed(one).text for one in general]
        self._predicates = dict(zip(self._keys, vocabulary.language.predicates, strict=False))
        best, approved = (dict.fromkeys(map(column_key, relations), 0) for _ in range(2))
        usable = [(number, one) for number, one in enumerate(self.entries, 1) if one.patterns]
        for number, entry in sorted(usable, key=lambda one: (_standing(one[1], rules), -one[0])):
            key = self._key_of(entry)
            best[key] = number
            approved[key] = number if entry.written.status == "approved" else approved.get(key, 0)
        self.preferred = [self.entries[number - 1].written for number in best.values() if number]
        best |= {key: 0 for key in self._keys if key not in best}
        with tf.init_scope():
            self._best = string_table(best, UNLISTED)
            self._approved = (
                string_table({key: one for key, one in approved.items() if one}, UNLISTED) if config.approved else None
            )
        self.tables = [one for one in (self._best, self._approved) if one is not None]

        patterns = [one.patterns[0] if one.patterns else Pattern(parts=()) for one in self.entries]
        # An approved sentence stands as it is, and a ban could take one clause out of a joined one.
        shapes = [FIXED if config.approved or rules.ban else _shape(one, rules) for one in self.entries]
        self._filler = RelationFiller(patterns, shapes, general[-1], vocabulary, own)
        self._is_users = np.array(
            [False, *(bool(one.patterns) and _standing(one, rules) >= USERS for one in self.entries)]
        )
        self._is_written = np.array([False, *(one.origin == "written" and bool(one.parts) for one in patterns)])
        self._is_approved = np.array([True, *(one.written.status == "approved" for one in self.entries)])
        self._numbers = ["", *(f"{number} " for number in range(len(patterns)))]

    def marked(self, facts: Facts) -> Facts:
        """Return the facts with those kept from the network for which the user has written a pattern."""
        if not self._is_written.any():
            return facts
        is_written = tf.gather(self._is_written, self._choose(facts, self._best)) & (facts["relation"] > 0)
        changed = {"owed": tf.maximum(facts["owed"], ints(is_written)), "is_new": facts["is_new"] * ints(~is_written)}
        return with_plain(merged(facts, changed), is_written)

    def __call__(self, facts: Facts, is_owed: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        """Return `[batch, facts, pieces]` for the marked facts that have a pattern, and the order of those facts."""
        chosen, phrases = self._chosen(facts) * ints(is_owed), facts["relation_phrase"]
        for key, predicate in self._predicates.items():
            if predicate.value:
                words = tf.strings.regex_replace(phrases, f"^(?:{predicate.relation})$", r"\1")
                phrases = tf.where(chosen == self._best.lookup(tf.constant(key)), words, phrases)
        return self._filler(merged(facts, {"relation_phrase": phrases}), chosen)

    def describe(
        self, facts: Facts, order: tf.Tensor, is_owed: tf.Tensor, is_added: tf.Tensor, starts: tf.Tensor
    ) -> Tensors:
        """Return the outputs `patterns`, `unapproved` and `approved`. The sentences' `starts` are in that `order`."""
        chosen, usual = (
            take(self._chosen(facts) * ints(is_added), order),
            self._choose(facts, self._best) * ints(is_owed),
        )
        lines = tf.where(chosen > 0, tf.gather(self._numbers, chosen) + tf.as_string(starts) + "\n", "")
        unapproved = tf.gather(self._numbers, tf.where(tf.gather(self._is_approved, usual), 0, usual))
        return {
            "patterns": tf.strings.reduce_join(lines, axis=1),
            "unapproved": tf.strings.reduce_join(unapproved, axis=1),
            "approved": tf.reduce_all(tf.gather(self._is_approved, chosen), axis=1) & tf.reduce_any(is_added, axis=1),
        }

    def _chosen(self, facts: Facts) -> tf.Tensor:
        return self._choose(facts, self._best if self._approved is None else self._approved)

    def _choose(self, facts: Facts, table: tf.lookup.StaticHashTable) -> tf.Tensor:
        """Return each fact's pattern in the table: that for its value, its kind of value, its relation, or any."""
        relations, (subjects, objects) = column_keys(facts["relation_name"]), tf.unstack(facts["value"], 2, axis=-1)
        general = tf.fill(tf.shape(relations), self._keys[-2])
        for key, one in reversed(self._predicates.items()):
            suits = tf.strings.regex_full_match(facts["relation_phrase"], one.relation)
            suits &= tf.strings.regex_full_match(facts["value_text"][..., 1], one.value or "(?s).*")
            general = tf.where(suits, key, general)
        lowered = tf.strings.lower(objects, encoding="utf-8")
        keys = [
            relations + "\n" + tf.where(lowered == "true", YES, tf.where(lowered == "false", NO, lowered)),
            relations + tf.where(tf.strings.regex_full_match(objects, NUMBER_VALUE), "\n" + NUMBER, ""),
            relations,
            tf.where(self._best.lookup(relations) == UNLISTED, general, ""),
        ]
        found = table.lookup(tf.where((subjects == NO_SUBJECT)[..., None], self._keys[-1], tf.stack(keys, axis=-1)))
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

        named = (*(one.sentence for one in language.predicates), language.fallback_sentence)
        return [*map(pattern, named), pattern(language.fallback_without_subject, (SUBJECT, EMPTY))]

    def _key_of(self, entry: Entry) -> str:
        """Return what `_choose` finds a pattern by. Raises `WordingError` if it is not about one triple."""
        pattern, text = entry.patterns[0], entry.written.replaces or entry.written.text
        if NEW_VALUE in pattern.says and text in self._keys:
            return text
        relations = {name.partition("\n")[0] for name in (*pattern.says, *(name for name, _ in pattern.when))}
        values = [value for _, value in pattern.when]
        is_simple = all(value == NUMBER or not value.startswith("\n") for value in values) and len(values) <= 1
        if len(relations) != 1 or relations & {"", NEW_RELATION, NEW_VALUE} or not is_simple:
            raise WordingError(
                entry.written.text,
                'must say one triple, with no condition but `= "value"` or `is a number`. Write a pattern for each.',
            )
        return "\n".join([column_key(relations.pop()), *map(str.lower, values)])


def _new_names(written: Sequence[WrittenPattern], known: Sequence[str]) -> list[str]:
    """Return the relations that the user's patterns add. One that is nearly a known one is a slip, unless in `says`."""
    keys, meant = list(map(column_key, known)), {name for one in written for name in one.says or ()}
    names = dict.fromkeys(name.strip() for one in written for name in SLOT.findall(one.text))
    return [
        name
        for name in names
        if not difflib.get_close_matches(column_key(name), keys, 1, 1.0 if name in meant else MISSPELT)
    ]


def _standing(entry: Entry, rules: Wording) -> int:
    """Return a higher number for a pattern that is preferred: the user's, then an approved one, then a learnt one."""
    pattern = entry.patterns[0]
    own = rules.columns.get(next(iter(pattern.says), "").partition("\n")[0])
    is_own = pattern.origin == "plain" and bool(own and (own.sentence or (own.sentences and pattern.when)))
    return (
        2 * USERS * (pattern.origin == "written")
        + USERS * is_own
        + 2 * (entry.written.status == "approved")
        + (pattern.origin == "learnt")
    )


def _shape(entry: Entry, rules: Wording) -> int:
    if not entry.patterns or entry.written.replaces or _standing(entry, rules) >= USERS:
        return FIXED
    pattern = entry.patterns[0]
    if not pattern.names_subject or not pattern.parts[-1].text:
        return FIXED
    if pattern.parts[0].relation == SUBJECT:  # Not so in "{subject}'s ground is", or without a verb.
        return SUBJECT_FIRST if pattern.parts[1].text.isalpha() or pattern.origin == "plain" else OTHER
    return PLAIN if any(one.origin == "plain" and not one.when for one in entry.patterns) else OTHER
