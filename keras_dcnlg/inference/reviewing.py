"""The last stage of inference: check each input's texts, rank them, and finish the best."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.checking.findings import Findings, count_faults, write_reviews
from keras_dcnlg.checking.reasons import MISSING, SAID
from keras_dcnlg.realisation.fallback import PlainSentences
from keras_dcnlg.realisation.finishing import finish_texts
from keras_dcnlg.tensors.ops import gather_rows, ints
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors, Written

NO_TEXT = 10_000  # Counts as so many faults. A score below its negative fills a beam that found too few texts.

Find = Callable[[Facts, Pieces, tf.Tensor], Findings]


class Checked(NamedTuple):
    """Texts with what is wrong with them. Every tensor starts with `[batch, texts]`."""

    written: Written
    findings: Findings
    faults: tf.Tensor

    def best(self, count: tf.Tensor | int) -> "Checked":
        """Return so many texts for each input: those with the fewest faults, and otherwise in their order."""
        order = tf.argsort(self.faults, axis=1, stable=True)[:, :count]
        return tf.nest.map_structure(lambda cells: tf.gather(cells, order, batch_dims=1), self)


def check_texts(facts: Facts, written: Written, experts: tf.Tensor, find: Find) -> Checked:
    """Read each input's texts back, with `find`."""
    facts, experts = gather_rows((facts, experts), _inputs_of(written))
    pieces, score, truncated = tf.nest.map_structure(_text_by_text, written)
    findings = find(facts, pieces, experts)
    faults = count_faults(facts, findings, truncated) + NO_TEXT * ints(score < -NO_TEXT)
    return Checked(written, *tf.nest.map_structure(lambda cells: _by_input(cells, written), (findings, faults)))


def outputs_of(facts: Facts, checked: Checked, plain_sentences: PlainSentences, is_html: bool) -> Tensors:
    """Return the `[batch, texts]` outputs, with plain sentences added. Those are true, and need no check."""
    facts = gather_rows(facts, _inputs_of(checked.written))
    (pieces, score, truncated), findings = tf.nest.map_structure(_text_by_text, checked[:2])
    # A fact that is to be plain gets its sentence, even if its value stands in the text for another fact.
    added, is_plain, said = plain_sentences(facts, findings.said & ~((facts["plain"] > 0)[..., None] & [False, True]))
    said |= findings.said
    findings = findings._replace(
        said=said, facts=tf.where(is_plain & (findings.facts == MISSING), SAID, findings.facts)
    )
    outputs = finish_texts(facts, pieces, added, said, is_html)
    outputs |= {"score": score, "truncated": truncated, "review": write_reviews(facts, findings, truncated)}
    return {name: _by_input(cells, checked.written) for name, cells in outputs.items()}


def _inputs_of(written: Written) -> tf.Tensor:
    return tf.repeat(tf.range(tf.shape(written.score)[0]), tf.shape(written.score)[1])


def _text_by_text(cells: tf.Tensor) -> tf.Tensor:
    """Merge the axes of inputs and of texts."""
    rows = tf.reshape(cells, tf.concat([[-1], tf.shape(cells)[2:]], 0))
    return tf.ensure_shape(rows, [None, *cells.shape[2:]])


def _by_input(cells: tf.Tensor, written: Written) -> tf.Tensor:
    rows = tf.reshape(cells, tf.concat([tf.shape(written.score), tf.shape(cells)[1:]], 0))
    return tf.ensure_shape(rows, [None, None, *cells.shape[1:]])
