"""Fill a row's values into the patterns that were chosen for it."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.columns.declared import declared_format
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.facts.source import EXACTLY
from keras_dcnlg.finishing.echoes import without_echoes
from keras_dcnlg.finishing.pieces import as_running_text
from keras_dcnlg.patterns.pattern import NEW_RELATION, SENTENCE_CELL, SUBJECT, Part, Pattern, Patterns
from keras_dcnlg.tensors.ops import into_rows, ints, is_one_of, numbered, string_table
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.formats_tf import write_cells
from keras_dcnlg.values.keys import join_key
from keras_dcnlg.values.tokens import GLUE, phrase_key

# The fields of `Facts` that a slot is filled from.
FILLED_FROM = ("value", "value_text", "plain_text", "by_rule", "verbatim", "name", "relation_name", "relation_phrase")
COMMA = f"{GLUE},"
USUAL, PLAINLY, FIRST_FORMAT = range(3)  # How a slot writes its cell.
OF_SUBJECT, OF_RELATION = -1, -2  # The slots that are no topic's. The second writes a new relation's words.


class Filler:
    """Holds the patterns' parts.

    Args:
        patterns: Those in force.
        topics: The relations that slots stand for.
        learnt: How the run joins lists, and which words lose their capital.
        table: The run's table, with the user's values.
        vocabulary: The run's vocabulary.
        ban: Phrases that no list may be joined with.
    """

    def __init__(
        self,
        patterns: Sequence[Pattern],
        topics: Sequence[str],
        learnt: Patterns,
        table: Table,
        vocabulary: Vocabulary,
        ban: Sequence[str],
    ) -> None:
        self._table, self._vocabulary, self._by_rule = table, vocabulary, learnt.by_rule
        standard = [GLUE * (joint[0] != " ") + joint.strip() for joint in vocabulary.language.list_joints]
        joints = [
            [COMMA if any(phrase_key(phrase) in phrase_key(joint) for phrase in ban) else joint for joint in of_list]
            for of_list in (learnt.joints.get(name, standard) for name in ("", *topics))
        ]
        # A sentence with no end gets one where another follows.
        stop = Part(GLUE + vocabulary.language.fallback_sentence[-1])
        self._lacks_end = np.array(
            [0, *(not pattern.parts[-1].text or pattern.parts[-1].text[-1].isalnum() for pattern in patterns)], "int32"
        )
        parts = [(pattern, part) for pattern in patterns for part in (*pattern.parts, stop)]
        words = numbered(dict.fromkeys(["", *(part.text for _, part in parts), *(j for row in joints for j in row)]), 0)
        self._entries, self._joints = list(words), [[words[joint] for joint in row] for row in joints]
        self._formats = dict[str, list[str]]()
        for _, part in parts:
            if part.format and part.format not in (known := self._formats.setdefault(part.relation, [])):
                known.append(part.format)
        slots = {NEW_RELATION: OF_RELATION} | numbered(topics, 1) | {"": 0, SUBJECT: OF_SUBJECT}

        def style(pattern: Pattern, part: Part) -> int:
            if part.format:
                return FIRST_FORMAT + self._formats[part.relation].index(part.format)
            return PLAINLY if pattern.origin == "plain" and slots[part.relation] > 0 else USUAL

        # The user's wording of a column or a value applies to a mention, unless the user has set its format there.
        rows = [
            (
                words[part.text],
                slots[part.relation],
                style(pattern, part),
                pattern.origin == "learnt" or not part.format,
            )
            for pattern, part in parts
        ]
        self._parts = np.array([*rows, (0, 0, 0, 0)], "int32")
        self._lengths = np.array([0, *(len(pattern.parts) for pattern in patterns)], "int32")
        self._starts = np.r_[0, np.cumsum(self._lengths[1:] + 1) - self._lengths[1:] - 1].astype("int32")
        self._lowered = None
        if learnt.lowered:
            with tf.init_scope():
                self._lowered = string_table(
                    {join_key(name, word): 1 for name, firsts in learnt.lowered.items() for word in firsts}, 0
                )
        self.tables = [self._lowered] if self._lowered else []

    def __call__(
        self, facts: Facts, topic: tf.Tensor, chosen: tf.Tensor, continues: tf.Tensor | bool = False
    ) -> tuple[Pieces, tf.Tensor]:
        """Return the `[batch * texts, pieces]` of `[batch, texts, sentences]` patterns, and the one that each starts.

        `topic` is 0 for a fact that is not to be said. A text that `continues` a sentence starts with no capital.
        The work is done on flat lists, of parts and then of pieces.
        """
        batch, texts, sentences = tf.unstack(tf.shape(chosen), 3)
        is_followed = tf.cumsum(chosen, axis=2, exclusive=True, reverse=True) > 0
        lengths = tf.reshape(
            tf.gather(self._lengths, chosen) + tf.gather(self._lacks_end, chosen) * ints(is_followed), [-1]
        )
        chosen = tf.reshape(chosen, [-1])
        sentence, place = _spread(lengths)
        parts = tf.gather(self._parts, tf.gather(self._starts, tf.gather(chosen, sentence)) + place)
        is_inside, started = place > 0, tf.gather(chosen, sentence) * ints(place == 0)
        goes_on = place + 1 < tf.gather(lengths, sentence)
        is_item = (tf.gather(topic, sentence // sentences // texts) == parts[:, 1:2]) & (parts[:, 1:2] > 0)
        items = tf.reduce_sum(ints(is_item), axis=1)

        # A list's slot becomes its items, with a joint between each two.
        part, place = _spread(tf.maximum(2 * items - 1, 1))
        parts, text_of, items, is_item, is_inside, goes_on = (
            tf.gather(of_parts, part) for of_parts in (parts, sentence // sentences, items, is_item, is_inside, goes_on)
        )
        started = tf.gather(started, part) * ints(place == 0)
        word, slot, style, takes_wording = tf.unstack(parts, 4, axis=1)
        kind, is_joint = tf.where(items == 2, 2, ints(place == 2 * items - 3)), place % 2 == 1
        joints = tf.where(style == PLAINLY, 0, tf.maximum(slot, 0))
        word = tf.where(is_joint, tf.gather_nd(self._joints, tf.stack([joints, kind], 1)), word)
        number = tf.argmax(ints(tf.cumsum(ints(is_item), axis=1) > (place // 2)[:, None]), axis=1, output_type=tf.int32)

        # The mentions are few beside the words, so their strings are worked on apart.
        at = tf.where((slot != 0) & ~is_joint)
        side = tf.gather_nd(tf.stack([text_of // texts, number, ints(slot > 0)], axis=1), at)
        cells = self._cells(facts, side, *(tf.gather_nd(of_pieces, at) for of_pieces in (style, is_inside, goes_on)))
        is_relation = tf.gather_nd(slot, at) == OF_RELATION
        cells = tf.where(is_relation, tf.gather_nd(facts["relation_phrase"], side[:, :2]), cells)

        def spread_out(values: tf.Tensor) -> tf.Tensor:
            blank = tf.zeros_like(word, values.dtype)
            return into_rows(
                tf.tensor_scatter_nd_update(blank, at, values),
                text_of,
                batch * texts,
                0 if blank.dtype.is_integer else "",
            )

        words = into_rows(word, text_of, batch * texts, 0)
        text = tf.where(words > 0, tf.gather([entry.strip(GLUE) for entry in self._entries], words), spread_out(cells))
        value = spread_out(tf.where(is_relation, "", tf.gather_nd(facts["value"], side)))
        is_named = (tf.gather_nd(takes_wording, at) > 0) & ~is_relation
        name = spread_out(tf.where(is_named, tf.gather_nd(facts["name"], side), ""))
        is_value, is_copied = value != "", (value != "") | ((words == 0) & (text != ""))
        keeps_case = (is_value & (spread_out(tf.gather_nd(facts["verbatim"], side)) > 0) & (words == 0)) | continues
        text = without_echoes(text, is_value, self._vocabulary)
        text, space = as_running_text(text, words, self._entries, is_copied, is_value, keeps_case, self._vocabulary)
        pieces: Pieces = {"text": text, "space": space, "name": name, "value": value}
        return pieces, into_rows(started, text_of, batch * texts, 0)

    def _cells(
        self, facts: Facts, side: tf.Tensor, style: tf.Tensor, is_inside: tf.Tensor, goes_on: tf.Tensor
    ) -> tf.Tensor:
        """Return the text of each mention, given as its row, its fact and its side."""
        cells, is_free = tf.gather_nd(facts["value_text"], side), tf.gather_nd(facts["verbatim"], side) < EXACTLY
        relations, other = (tf.gather_nd(facts[name], side[:, :2]) for name in ("relation_name", "plain_text"))
        other = tf.where(style == PLAINLY, other, "")
        if self._by_rule:
            is_respelt = is_one_of(relations, self._by_rule) & (side[:, 2] > 0) & (style == USUAL)
            other = tf.where(is_respelt, tf.gather_nd(facts["by_rule"], side), other)
        if self._formats:
            width, language = max(map(len, self._formats.values())), self._vocabulary.language
            formats = {
                name: [declared_format(text, self._table.columns.get(name, NEW_COLUMN), language) for text in declared]
                + [None] * (width - len(declared))
                for name, declared in self._formats.items()
            }
            values = tf.where(style >= FIRST_FORMAT, tf.gather_nd(facts["value"], side), "")
            written = write_cells(values, relations, formats, self._table.columns, language)
            other += tf.gather(written, tf.maximum(style - FIRST_FORMAT, 0), batch_dims=1)
        cells = tf.where(is_free & (other != ""), other, cells)
        if self._lowered:
            first = tf.strings.regex_replace(cells, r"(?s)^(\p{Lu}\p{Ll}*) [^\p{Lu}].*|.*", r"\1")
            lowered = tf.strings.lower(first, encoding="utf-8")
            loses = is_free & is_inside & (side[:, 2] > 0) & (self._lowered.lookup(join_key(relations, lowered)) > 0)
            rest = tf.strings.substr(cells, tf.strings.length(first), tf.strings.length(cells))
            cells = tf.where(loses, lowered + rest, cells)
        # A cell that is a sentence loses its stop inside another.
        has_stop = is_free & goes_on & tf.strings.regex_full_match(cells, SENTENCE_CELL)
        return tf.strings.substr(cells, 0 * style, tf.strings.length(cells) - ints(has_stop))


def _spread(counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Repeat each index so many times. Return those, and each one's place among its copies."""
    ends = tf.cumsum(counts)
    places = tf.range(tf.reduce_sum(counts))
    owners = tf.searchsorted(ends, places, side="right")
    return owners, places - tf.gather(ends - counts, owners)
