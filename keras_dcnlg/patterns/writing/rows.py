"""Write a table's texts from patterns: see which fit each row, choose among them, fill them in and review them."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.columns.declared import with_declared_values
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.checking.findings import Findings, write_reviews
from keras_dcnlg.checking.reasons import EMPTY, MISSING, SAID, THIN, WORD_REASONS
from keras_dcnlg.config.config import Config
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.data.requests import ESCAPES
from keras_dcnlg.finishing.joining import finish_texts, joined_texts
from keras_dcnlg.finishing.wording import OwnWording, in_banned_part
from keras_dcnlg.patterns.in_force import patterns_in_force, topic_of_value
from keras_dcnlg.patterns.notation import Notation
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.patterns.writing.choosing import Choice, Chooser, incidence
from keras_dcnlg.patterns.writing.filling import Filler
from keras_dcnlg.patterns.writing.fitting import PLAIN, WRITTEN, Fitter
from keras_dcnlg.tensors.ops import (
    each_repeated,
    floats,
    gather_rows,
    ints,
    is_one_of,
    masked,
    merged,
    sizes_of,
    string_table,
    take,
)
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NEW_COLUMN, NO_SUBJECT, Table
from keras_dcnlg.values.keys import join_key
from keras_dcnlg.values.tokens_tf import count_words


class PatternWriter:
    """Holds a run's patterns under its settings.

    Args:
        learnt: The run's patterns.
        vocabulary: The run's vocabulary.
        config: Its settings.
        rules: The result of `rules_in_force`.
        own_wording: Those rules in the graph, if there are any for columns.
        columns: The relations that a text may have to say.

    Attributes:
        entries: All the patterns in force, as the user sees them. They are numbered from 0 in the output
            `unapproved`, and in `patterns`, which has a line for each sentence with its number and its start.
        table: The run's table, with the user's values and columns.
        notation: How they are printed and read.
    """

    def __init__(
        self,
        learnt: Patterns,
        vocabulary: Vocabulary,
        config: Config,
        rules: Wording,
        own_wording: OwnWording | None,
        columns: Sequence[str],
    ) -> None:
        wording = config.decoding.wording or Wording()
        subject = config.data.columns.subject if config.data.columns else None
        table = with_declared_values(vocabulary.table or Table(columns={}), wording)
        self._vocabulary, self._config, self._ban, self._wording = vocabulary, config.decoding, rules.ban, own_wording
        new = {name: NEW_COLUMN for name in rules.columns if name not in table.columns}
        self.table = table = table.model_copy(update={"columns": table.columns | new})
        self.notation = Notation(table, subject, vocabulary.capitalise)
        self._lending = [name for name, column in table.columns.items() if column.lends_words]
        columns = [*columns, *self._lending]
        names = dict.fromkeys(
            column for name in columns if name not in table.conditions for column in table.columns_of(name)
        )
        self.entries = patterns_in_force(learnt.patterns, wording.patterns, rules, names, self.notation, vocabulary)
        numbered = [(number, pattern) for number, entry in enumerate(self.entries) for pattern in entry.patterns]
        patterns, listed = (
            [pattern for _, pattern in numbered],
            [self.entries[number].written for number, _ in numbered],
        )

        self._chooser = Chooser(patterns, table.has_subject)
        # A value that the user has silenced has a topic with no pattern.
        silenced = [
            topic_of_value(name, value)
            for name, column in rules.columns.items()
            for value, sentence in column.sentences.items()
            if not sentence
        ]
        excused = [name for pattern in patterns for name in pattern.excuses]
        self._topics = topics = list(dict.fromkeys([*self._chooser.relations, *silenced, *excused]))
        self._fitter = Fitter(patterns, topics, table, subject)
        self._filler = Filler(patterns, topics, learnt, table, vocabulary, rules.ban)
        with tf.init_scope():
            self._optional = string_table(
                {join_key(str(node), key): 1 for key, nodes in learnt.optional.items() for node in nodes}, 0
            )
        self.tables = [*self._fitter.tables, *self._filler.tables, self._optional]

        self._says = incidence([[], *(pattern.says for pattern in patterns)], topics)
        self._excuses = incidence([[], *(pattern.excuses for pattern in patterns)], topics)
        self._is_silenced = np.array([False, *(name in silenced for name in topics)])
        self._is_approved = np.array([True, *(written.status == "approved" for written in listed)])
        self._is_stock = np.array([False, *(bool(pattern.topics and not pattern.says) for pattern in patterns)])
        self._is_plain = np.array([False, *(pattern.origin == "plain" for pattern in patterns)])
        self._names_subject = np.array([False, *(pattern.names_subject for pattern in patterns)])
        self._numbers = ["", *(f"{number} " for number, _ in numbered)]
        self._doubts = [""] + [
            f"\n{THIN} |  | {written.text.translate(ESCAPES)}" * (pattern.is_thin and written.status != "approved")
            for pattern, written in zip(patterns, listed, strict=True)
        ]
        places = {name: pattern.places[0] - 2 * pattern.opens for pattern in patterns[::-1] for name in pattern.says}
        ranked = sorted(topics, key=lambda name: places.get(name, 0.0))
        self._steps = np.array([0, *(1 + ranked.index(name) for name in topics)], "int32")
        self._is_written = np.array(
            [
                False,
                *(any(name in pattern.says for pattern in patterns if pattern.origin == "written") for name in topics),
            ]
        )

    def marked(self, facts: Facts) -> Facts:
        """Return the facts with each long cell that texts pick words from owed. A pattern can only say it whole."""
        lends = is_one_of(facts["relation_name"], self._lending) & (facts["plain"] == 0)
        return merged(facts, {"owed": tf.maximum(facts["owed"], ints(lends))})

    def steps(self, facts: Facts) -> tf.Tensor:
        """Return `[batch, facts]`: the order in which texts say the facts, from 1; 0 for one that none says."""
        topic = self._fitter.topics_of(facts)
        is_said = (facts["allowed"] > 0) | tf.gather(self._is_written, topic)
        step = tf.argsort(tf.argsort(tf.gather(self._steps, topic), stable=True)) + 1
        return step * ints(is_said & (topic > 0))

    def __call__(self, facts: Facts, node: tf.Tensor, texts: tf.Tensor, seeds: tf.Tensor, sample: tf.Tensor) -> Tensors:
        """Return the `[batch, texts]` outputs of the patterns that each row's `node` prefers."""
        topic = self._fitter.topics_of(facts)
        fits = self._fitter(facts, topic)
        if self._config.max_words:  # A stock sentence gives way to any fact.
            fits &= ~(self._is_stock & tf.reduce_any(facts["has_room"] == 0, axis=1, keepdims=True))
        keys = join_key(tf.as_string(node)[:, None], facts["relation_name"])
        is_optional = self._optional.lookup(keys) + self._optional.lookup(join_key(keys, facts["value"][..., 1])) > 0
        is_wanted = (facts["required"] * ints(~is_optional) + facts["owed"] > 0) & ~tf.gather(self._is_silenced, topic)
        sampling = seeds, floats(sample) * self._config.temperature
        (chosen, merit), usual = self._choose(fits, topic, is_wanted, node, texts, sampling)

        usable = self._fitter.usable(facts)
        is_listed = take(_with_blank(self._fitter.marked(topic, usable[PLAIN])), topic)
        topic *= ints(usable[PLAIN] | (usable[WRITTEN] & ~is_listed) | (facts["withheld"] > 0))
        pieces, started = self._filler(facts, topic * ints(usable[PLAIN] | usable[WRITTEN]), chosen)
        facts, topic, is_wanted = gather_rows((facts, topic, is_wanted), each_repeated(tf.size(node), texts))
        chosen, usual = (tf.reshape(choice, [-1, tf.shape(choice)[2]]) for choice in (chosen, usual))
        is_wanted |= _of_facts(self._says, usual, topic)  # So a fact that only lacks an approval is named.
        pieces = self._wording.reworded(facts, pieces) if self._wording else pieces
        words = tf.zeros_like(topic[:, 0])
        if self._ban or self._config.max_words:  # The last resort, which makes both rules hold whatever was chosen.
            words = count_words(joined_texts(pieces))
            is_void = (words > (self._config.max_words or tf.int32.max))[:, None]
            is_void |= in_banned_part(pieces, tf.zeros_like(pieces["text"], tf.int32), self._ban)[:, :1]
            pieces = tf.nest.map_structure(lambda cells: tf.where(is_void, "", cells), pieces)
            chosen, started = chosen * ints(~is_void), started * ints(~is_void)
        outputs = self._finish(facts, topic, is_wanted, chosen, pieces) | {"words": words}
        pattern, start = masked((started, outputs.pop("start")), started > 0)
        numbers = tf.gather(self._numbers, pattern) + tf.as_string(start) + "\n"
        outputs["patterns"] = tf.strings.unsorted_segment_join(numbers, tf.where(started > 0)[:, 0], tf.size(words))
        unapproved = tf.where(tf.gather(self._is_approved, usual), 0, usual)
        outputs["unapproved"] = tf.strings.reduce_join(tf.gather(self._numbers, unapproved), axis=1)
        length = tf.reduce_sum(floats(pieces["text"] != ""), axis=-1)
        outputs["score"] = -tf.math.log(1 + tf.exp(-tf.reshape(merit, [-1]) / tf.maximum(length, 1)))
        return {name: tf.reshape(cells, sizes_of(merit)) for name, cells in outputs.items()}

    def _choose(
        self,
        fits: tf.Tensor,
        topic: tf.Tensor,
        is_wanted: tf.Tensor,
        node: tf.Tensor,
        texts: tf.Tensor,
        sampling: tuple[tf.Tensor, tf.Tensor],
    ) -> tuple[Choice, tf.Tensor]:
        """Return the choice, and the patterns that it would have if all were approved."""

        def among(fits: tf.Tensor) -> Choice:
            required = self._fitter.marked(topic, is_wanted) & (tf.matmul(floats(fits), self._excuses) == 0)
            found = self._chooser(fits, required[:, : len(self._chooser.relations)], node, texts, sampling)
            return Choice(found.patterns[:, :texts], found.merit[:, :texts])

        usual = among(fits)
        if not self._config.approved:
            return usual, usual.patterns
        # A text that is approved as it stands must not change, as it could in a search among fewer patterns.
        stays = tf.reduce_all(tf.gather(self._is_approved, usual.patterns), axis=[1, 2])

        def again() -> Choice:
            other = among(fits & self._is_approved)
            width = tf.maximum(*(tf.shape(choice.patterns)[2] for choice in (usual, other)))
            padded = (
                tf.pad(choice.patterns, [[0, 0], [0, 0], [0, width - tf.shape(choice.patterns)[2]]])
                for choice in (usual, other)
            )
            return Choice(tf.where(stays[:, None, None], *padded), tf.where(stays[:, None], usual.merit, other.merit))

        return tf.cond(tf.reduce_all(stays), lambda: usual, again), usual.patterns

    def _finish(
        self, facts: Facts, topic: tf.Tensor, is_wanted: tf.Tensor, chosen: tf.Tensor, pieces: Pieces
    ) -> Tensors:
        """Return the outputs for one text in each row."""

        def any_is(marks: np.ndarray) -> tf.Tensor:
            return tf.reduce_any(tf.gather(marks, chosen), axis=1)

        is_said, is_excused = _of_facts(self._says, chosen, topic), _of_facts(self._excuses, chosen, topic)
        is_named = any_is(self._names_subject)[:, None] | (facts["value"][..., 0] == NO_SUBJECT)
        said, wanted = tf.stack([is_named, is_said], axis=-1), ints(is_wanted & ~is_excused)
        marks = {"required": wanted, "owed": wanted, "withheld": facts["withheld"] * ints(~is_excused)}
        facts = merged(facts, marks, {"no_room": facts["no_room"] * ints(~is_excused)})
        outputs = finish_texts(facts, pieces, None, said, self._vocabulary)

        none = tf.zeros_like(outputs["missing"], tf.bool)
        no_words = tf.fill([tf.size(none), len(WORD_REASONS) - 1], "")
        findings = Findings(said, tf.where(is_said, SAID, MISSING), no_words, none[:, None])
        is_doubted = ((wanted > 0) & ~(is_named & is_said)) | (facts["withheld"] + facts["no_room"] > 0)
        review = tf.cond(
            tf.reduce_any(is_doubted), lambda: write_reviews(facts, findings, none), lambda: no_words[:, 0]
        )
        review += tf.strings.reduce_join(tf.gather(self._doubts, chosen), axis=1)
        review = tf.where((review == "") & (outputs["text"] == ""), f"{EMPTY} |  | ", review)
        return outputs | {
            "review": tf.strings.regex_replace(review, "^\n", ""),
            "truncated": none,
            "fallback": any_is(self._is_plain),
            "approved": ~any_is(~self._is_approved) & (outputs["text"] != ""),
        }


def _of_facts(of_patterns: np.ndarray, chosen: tf.Tensor, topic: tf.Tensor) -> tf.Tensor:
    """Return `[batch, facts]`: whether a `[patterns, topics]` table gives a chosen pattern each fact's topic."""
    return take(_with_blank(tf.reduce_sum(tf.gather(of_patterns, chosen), axis=1) > 0), topic)


def _with_blank(of_topics: tf.Tensor) -> tf.Tensor:
    """Return `[batch, topics]` marks with one more in front, for the facts that have no topic."""
    return tf.pad(of_topics, [[0, 0], [1, 0]])
