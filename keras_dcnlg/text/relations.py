"""Triples as a run knows them: each relation in one spelling, and no placeholder as a name."""

from collections import Counter
from collections.abc import Iterable

import tensorflow as tf

from keras_dcnlg.rules.cells import NO_SUBJECT
from keras_dcnlg.rules.columns import column_key
from keras_dcnlg.rules.columns_tf import column_keys
from keras_dcnlg.tensors.ops import on_distinct, string_table

PLACEHOLDER = r"\[[A-Z_]+\]"  # It stands for a thing that has no name.
LONGEST_ACRONYM = 4


class Respeller:
    """Rewrites `[triples, 3]` strings, so that `BIRTH_PLACE` is the run's `birthPlace`.

    Args:
        relations: The run's, the commonest first.
        words: Its words. A new relation in capitals loses them if it is one of these, or is too long for an acronym.
    """

    def __init__(self, relations: Iterable[str], words: Iterable[str] = ()) -> None:
        relations = list(relations)
        spellings = {word.upper(): word for word in words if word.islower() and len(word) <= LONGEST_ACRONYM}
        with tf.init_scope():
            self._by_key = string_table({column_key(name): name for name in reversed(relations)}, "")
            self._as_given = string_table(spellings | {name: name for name in relations}, "")
        self.tables = [self._by_key, self._as_given]

    def __call__(self, parts: tf.Tensor) -> tf.Tensor:
        subjects, relations, objects = tf.unstack(parts, 3, axis=-1)
        subjects, objects = (
            tf.where(tf.strings.regex_full_match(values, PLACEHOLDER), NO_SUBJECT, values)
            for values in (subjects, objects)
        )
        return tf.stack([subjects, on_distinct(self._respelt, relations), objects], axis=-1)

    def _respelt(self, names: tf.Tensor) -> tf.Tensor:
        is_shouted = tf.strings.regex_full_match(names, rf"\P{{Ll}}*\p{{Lu}}{{{LONGEST_ACRONYM + 1}}}\P{{Ll}}*")
        new = tf.where(is_shouted, tf.strings.lower(names, encoding="utf-8"), names)
        given, alike = self._as_given.lookup(names), self._by_key.lookup(column_keys(names))
        return tf.where((alike != "") & (given != names), alike, tf.where(given != "", given, new))


def usual_spellings(relations: Iterable[str]) -> list[str]:
    """Return the commonest spelling of each relation."""
    return list({column_key(name): name for name, _ in reversed(Counter(relations).most_common())}.values())
