"""Write a table's texts from patterns: see which fit each row, choose among them, and fill them in."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.decoding.choosing import Chooser
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.patterns.pattern import EMPTY, SENTENCE_CELL, SUBJECT, Part, Patterns, shape_patterns
from keras_dcnlg.realisation.pieces import as_running_text
from keras_dcnlg.rules.cells import NO_SUBJECT
from keras_dcnlg.rules.phrases import phrase_key
from keras_dcnlg.rules.tokens import GLUE
from keras_dcnlg.tensors.ops import floats, ints, numbered, string_table
from keras_dcnlg.tensors.ragged import into_rows
from keras_dcnlg.tensors.types import Facts, Pieces, Written
from keras_dcnlg.text.phrasebook import EXACTLY


class PatternWriter:
    """Holds a run's patterns, less those that have a banned phrase."""

    def __init__(self, patterns: Patterns, vocabulary: Vocabulary, ban: Sequence[str]) -> None:
        own = [one for one in patterns.patterns if not _is_banned(one.parts, ban)]
        has_subject = bool(vocabulary.table and vocabulary.table.has_subject)
        self._vocabulary, self._chooser = vocabulary, Chooser(own, has_subject)
        relations = numbered(self._chooser.relations, 1)
        joints = [patterns.joints.get(name, (f"{GLUE},",) * 3) for name in ("", *relations)]
        texts = [*(part.text for one in own for part in one.parts), *(joint for row in joints for joint in row)]
        words = numbered(dict.fromkeys(["", *texts]), 0)
        self._entries, self._joints = list(words), [[words[joint] for joint in row] for row in joints]
        relations |= {"": 0, SUBJECT: -1}
        parts = [(words[part.text], relations[part.relation], part.format) for one in own for part in one.parts]
        self._parts = np.array([*parts, (0, 0, 0)], "int32")
        self._lengths = np.array([0, *(len(one.parts) for one in own)], "int32")
        self._starts = (np.cumsum(self._lengths) - self._lengths).astype("int32")
        self._thin = ["", *(str(one) * one.is_thin for one in own)]
        # A column is empty if no fact has its bare name as a key.
        keys = [name if value == EMPTY else f"{name}\n{value}" for name, value in self._chooser.tests]
        self._test_ids = np.arange(1, len(keys) + 1, dtype="int32")
        self._is_negated = np.array([value == EMPTY for _, value in self._chooser.tests], bool)
        with tf.init_scope():
            self._relations = string_table(numbered(self._chooser.relations, 1), 0)
            self._tests = string_table(numbered(dict.fromkeys(keys), 1), 0)
        self.tables = [self._relations, self._tests]

    def __call__(
        self, facts: Facts, node: tf.Tensor, texts: tf.Tensor, seeds: tf.Tensor, noise: tf.Tensor
    ) -> tuple[Written, tf.Tensor]:
        """Return so many texts for each row, and `[batch, texts, sentences]`: each thin pattern in them, or ""."""
        relation = self._relations.lookup(facts["relation_name"])
        is_own = relation[..., None] == tf.range(len(self._chooser.relations)) + 1

        def of_relations(marks: tf.Tensor) -> tf.Tensor:
            return tf.reduce_any(is_own & marks[..., None], axis=1)

        is_allowed = of_relations(facts["allowed"] > 0)
        names, cells = facts["relation_name"], facts["value"][..., 1]
        shapes = shape_patterns(self._vocabulary.language).items()
        keys = [tf.where(tf.strings.regex_full_match(cells, pattern), shape, cells) for shape, pattern in shapes]
        filled = tf.where(facts["allowed"] > 0, names, "")  # One that is left out or said plainly counts as empty.
        tests = self._tests.lookup(tf.concat([filled, *(names + "\n" + key for key in (cells, *keys))], axis=1))
        offers = [
            is_allowed & ~of_relations(facts["uncopied"][..., 1] > 0),
            is_allowed & ~of_relations(facts["verbatim"][..., 1] == EXACTLY),
            tf.reduce_any(tests[..., None] == self._test_ids, axis=1) != self._is_negated,
        ]
        has_name = (facts["value"][:, :1, 0] != NO_SUBJECT) | (not self._chooser.needs_opener)
        required = of_relations(facts["required"] > 0)
        chosen, merit = self._chooser(tf.concat(offers, axis=1), has_name, required, node, texts, seeds, noise)
        chosen, merit = chosen[:, :texts], merit[:, :texts]
        pieces = self._filled(facts, relation * facts["allowed"], chosen)
        length = tf.reduce_sum(floats(pieces["text"] != ""), axis=-1)
        score = -tf.math.log(1 + tf.exp(-merit / tf.maximum(length, 1)))
        return Written(pieces, score, tf.zeros_like(score, tf.bool)), tf.gather(self._thin, chosen)

    def _filled(self, facts: Facts, relation: tf.Tensor, chosen: tf.Tensor) -> Pieces:
        """Return `[batch, texts, pieces]`. The work is done on flat lists, first of parts and then of pieces."""
        batch, texts, sentences = tf.unstack(tf.shape(chosen), 3)
        chosen = tf.reshape(chosen, [-1])
        sentence, place = _spread(tf.gather(self._lengths, chosen))
        word, slot, format = tf.unstack(
            tf.gather(self._parts, tf.gather(self._starts, tf.gather(chosen, sentence)) + place), 3, axis=1
        )
        text_of = sentence // sentences
        is_item = (tf.gather(relation, text_of // texts) == slot[:, None]) & (slot > 0)[:, None]
        items = tf.reduce_sum(ints(is_item), axis=1)

        # A list's slot becomes its items, with a joint between each two.
        part, place = _spread(tf.maximum(2 * items - 1, 1))
        word, slot, format, text_of, items, is_item = (
            tf.gather(one, part) for one in (word, slot, format, text_of, items, is_item)
        )
        kind = tf.where(items == 2, 2, ints(place == 2 * items - 3))
        is_joint = place % 2 == 1
        word = tf.where(is_joint, tf.gather_nd(self._joints, tf.stack([tf.maximum(slot, 0), kind], 1)), word)
        number = tf.argmax(ints(tf.cumsum(ints(is_item), axis=1) > (place // 2)[:, None]), axis=1, output_type=tf.int32)
        fact = tf.stack([text_of // texts, number], axis=1)
        side = tf.concat([fact, ints(slot > 0)[:, None]], axis=1)
        is_value = (slot != 0) & ~is_joint
        formatted = tf.gather_nd(facts["other_formats"], tf.concat([fact, tf.maximum(format - 1, 0)[:, None]], axis=1))
        verbatim = tf.gather_nd(facts["verbatim"], side)
        is_other = (format > 0) & (formatted != "") & (verbatim < EXACTLY)
        cell = tf.where(is_other, formatted, tf.gather_nd(facts["value_text"], side))
        # A cell that is a sentence loses its stop inside another.
        goes_on = tf.gather(sentence, part) == tf.concat([tf.gather(sentence, part)[1:], [-1]], 0)[: tf.size(part)]
        is_sentence = goes_on & (verbatim < EXACTLY) & tf.strings.regex_full_match(cell, SENTENCE_CELL)
        cell = tf.strings.substr(cell, 0 * word, tf.strings.length(cell) - ints(is_sentence))
        flat = {
            "text": tf.where(is_value & (word == 0), cell, tf.gather([one.strip(GLUE) for one in self._entries], word)),
            **{name: tf.where(is_value, tf.gather_nd(facts[name], side), "") for name in ("name", "value")},
        }
        rows = {name: into_rows(strings, text_of, batch * texts, "") for name, strings in flat.items()}
        word, is_exact = (
            into_rows(ids, text_of, batch * texts, 0) for ids in (word, verbatim * ints(is_value & (word == 0)))
        )
        is_value = rows["value"] != ""
        rows["text"], rows["space"] = as_running_text(
            rows["text"], word, self._entries, is_value, is_value, is_exact > 0, self._vocabulary
        )
        return cast(Pieces, {name: tf.reshape(strings, [batch, texts, -1]) for name, strings in rows.items()})


def _spread(counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Repeat each index so many times. Return those, and each one's place among its copies."""
    ends = tf.cumsum(counts)
    places = tf.range(tf.reduce_sum(counts))
    owners = tf.searchsorted(ends, places, side="right")
    return owners, places - tf.gather(ends - counts, owners)


def _is_banned(parts: Sequence[Part], ban: Sequence[str]) -> bool:
    words = phrase_key(" ".join(part.text.strip(GLUE) or "0slot0" for part in parts))
    return any(phrase_key(phrase) in words for phrase in ban)
