"""Which patterns fit each row, in the graph."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import regex
import tensorflow as tf

from keras_dcnlg.facts.cells import DEPENDENT
from keras_dcnlg.facts.source import EXACTLY
from keras_dcnlg.patterns.pattern import EMPTY, EXPRESSION, NOT, ROLE, SUBJECT, Part, Pattern, shape_regex
from keras_dcnlg.patterns.writing.choosing import incidence
from keras_dcnlg.tensors.ops import flat, floats, is_one_of, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.cells import NO_SUBJECT, Column, Table
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.derived_tf import Rows
from keras_dcnlg.values.expressions import DATE_CONSTANT, parse_test
from keras_dcnlg.values.expressions_tf import holds
from keras_dcnlg.values.keys import column_key, join_key
from keras_dcnlg.values.keys_tf import column_keys

# What a pattern does with a fact: a learnt one copies or rewords it, and the others are the user's or plain.
USES = COPIES, REWORDS, WRITTEN, PLAIN = "copies", "rewords", "written", "plain"


class Fitter:
    """Holds what each pattern needs of a row.

    Args:
        patterns: Those in force.
        topics: The relations that they say, and the values that have a topic of their own.
        table: The run's table, with the user's values.
        subject: The name of its subject's column.
    """

    def __init__(self, patterns: Sequence[Pattern], topics: Sequence[str], table: Table, subject: str | None) -> None:
        self._table, self._subject, self._topics = table, subject or "subject", topics
        tests = list(dict.fromkeys(fact for pattern in patterns for fact in pattern.when))
        self._expressions = [value for name, value in tests if name == EXPRESSION]
        looked_up = [fact for fact in tests if fact[0] != EXPRESSION]
        keys = numbered(dict.fromkeys(_key(name, value.removeprefix(NOT)) for name, value in looked_up), 1)
        self._key_count = len(keys)
        self._key_of_test = np.array([keys[_key(name, value.removeprefix(NOT))] for name, value in looked_up], "int32")
        self._is_negated = np.array([value == EMPTY or value.startswith(NOT) for _, value in looked_up], bool)
        self._shapes = dict[str, list[str]]()
        for name, value in looked_up:
            if shape_regex(shape := value.removeprefix(NOT), table.language):
                self._shapes.setdefault(shape, []).append(column_key(name))
        offers = [*((use, name) for use in USES for name in topics), SUBJECT, *looked_up]
        offers += [(EXPRESSION, test) for test in self._expressions]
        self._needs = incidence([[], *(list(_needs(pattern)) for pattern in patterns)], offers).T
        with tf.init_scope():
            self._topic_ids = string_table(numbered((_key(*name.split("\n", 1)) for name in topics), 1), 0)
            self._keys = string_table(keys, 0)
        self.tables = [self._topic_ids, self._keys]

    def topics_of(self, facts: Facts) -> tf.Tensor:
        """Return `[batch, facts]`: each fact's place among the topics, from 1, or 0."""
        found = self._topic_ids.lookup(column_keys(facts["relation_name"]))
        if any("\n" in name for name in self._topics):
            of_value = self._topic_ids.lookup(_keys_of_values(facts, "column"))
            found = tf.where(of_value > 0, of_value, found)
        return found

    def marked(self, topic: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
        """Return `[batch, topics]`: whether any fact with that topic is marked."""
        return _has_id(tf.where(marks, topic, 0), len(self._topics))[:, 1:]

    def usable(self, facts: Facts) -> dict[str, tf.Tensor]:
        """Return `[batch, facts]` for each of the `USES`: whether it is open for each fact."""
        is_allowed, is_read = facts["allowed"] > 0, (facts["withheld"] == 0) | (facts["withheld"] == DEPENDENT)
        return {
            COPIES: is_allowed & (facts["uncopied"][..., 1] == 0),
            REWORDS: is_allowed & (facts["verbatim"][..., 1] < EXACTLY),
            WRITTEN: is_read & (facts["has_room"] > 0) & (facts["value"][..., 1] != UNDEFINED),
            PLAIN: facts["allowed"] + facts["owed"] > 0,
        }

    def __call__(self, facts: Facts, topic: tf.Tensor) -> tf.Tensor:
        """Return `[batch, 1 + patterns]`: whether each pattern's slots can be filled, and its conditions hold."""
        usable, has_name = self.usable(facts), facts["value"][:, :1, 0] != NO_SUBJECT
        # A list is said whole. Only an item that texts leave out need not be.
        barred = {use: ~usable[use] & usable[PLAIN] for use in USES}
        offers = [self.marked(topic, usable[use]) & ~self.marked(topic, barred[use]) for use in USES]
        offers += [has_name, self._tests(facts, has_name), *self._expression_tests(facts)]
        return tf.matmul(floats(~tf.concat(offers, axis=1)), self._needs) == 0

    def _tests(self, facts: Facts, has_name: tf.Tensor) -> tf.Tensor:
        names, cells = column_keys(facts["relation_name"]), facts["value"][..., 1]
        subjects = tf.strings.lower(facts["value"][:, :1, 0], encoding="utf-8")
        # To a learnt pattern, a cell that is left out or said plainly is empty.
        keys = [tf.where(facts["allowed"] > 0, names, ""), _keys_of_values(facts, "relation_name")]
        keys += [tf.where(has_name, _key(SUBJECT), ""), join_key(_key(SUBJECT), subjects)]
        for shape, relations in self._shapes.items():
            tested = tf.where(is_one_of(names, relations), cells, "")
            has_shape = tf.strings.regex_full_match(tested, shape_regex(shape, self._table.language))
            keys.append(tf.where(has_shape, join_key(names, shape.lower()), ""))
        if self._table.groups:
            roles = tf.strings.lower(facts["relation_name"], encoding="utf-8")
            keys += [_keys_of_values(facts, "column"), join_key(column_keys(facts["column"]), ROLE + roles)]
        found = _has_id(self._keys.lookup(tf.concat(keys, axis=1)), self._key_count)
        return tf.gather(found, self._key_of_test, axis=1) != self._is_negated

    def _expression_tests(self, facts: Facts) -> list[tf.Tensor]:
        if not self._expressions:
            return []
        trees = list(map(parse_test, self._expressions))
        dates = [name for tree in trees for name in tree.slots if regex.fullmatch(DATE_CONSTANT, name)]
        subjects, cells = tf.unstack(facts["value"], 2, axis=-1)
        blank = tf.zeros_like(cells[:, :1])
        names = tf.concat([facts["column"], blank + tf.constant([self._subject, *dates])], axis=1)
        cells = [tf.where(cells == UNDEFINED, "", cells), tf.where(subjects[:, :1] == NO_SUBJECT, "", subjects[:, :1])]
        cells = tf.concat([*cells, *(blank + date for date in dates)], axis=1)
        count, width = tf.unstack(tf.shape(names), 2)
        # The derived values are among the facts already.
        columns = self._table.columns | dict.fromkeys(dates, Column(kind="date"))
        table = self._table.model_copy(update={"derived": {}, "columns": columns})
        parts = tf.reshape(tf.stack([names, names, cells], axis=-1), [-1, 3])
        rows = Rows(table, parts, tf.range(count * width) // width, count)
        return [flat(holds(tree, rows)) for tree in trees]


def _needs(pattern: Pattern) -> Iterable[object]:
    copied = {part.relation for part in pattern.parts if not part.text}

    def use(part: Part) -> str:
        return (REWORDS if part.text else COPIES) if pattern.origin == "learnt" else pattern.origin

    yield from (SUBJECT if part.relation == SUBJECT else (use(part), part.relation) for part in pattern.parts)
    yield from (
        (REWORDS if pattern.origin == "learnt" else pattern.origin, name)
        for name in pattern.implies
        if name not in copied
    )
    yield from pattern.when


def _key(name: str, value: str = EMPTY) -> str:
    """Return what a row's facts must have, for a test to hold. A filled cell has its column's key alone."""
    return column_key(name) if value == EMPTY else join_key(column_key(name), value.lower())


def _keys_of_values(facts: Facts, names: Literal["column", "relation_name"]) -> tf.Tensor:
    lowered = tf.strings.lower(facts["value"][..., 1], encoding="utf-8")
    return join_key(column_keys(facts[names]), lowered)


def _has_id(ids: tf.Tensor, highest: int) -> tf.Tensor:
    """Return `[batch, 1 + highest]`: whether a row of `[batch, any]` ids has each."""
    return tf.reduce_any(ids[..., None] == tf.range(highest + 1), axis=1)
