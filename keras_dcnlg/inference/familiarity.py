"""Which inputs are so unlike those of training that patterns or a pretrained root write them, and no small network."""

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN, Vocabulary
from keras_dcnlg.facts.policy import with_plain
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.tensors.ops import ints, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.cells import NO, YES
from keras_dcnlg.values.keys import join_key, split_key

PRETRAINED = "pretrained"  # Its name as an `expert`.


class Familiarity:
    """Tells whether an input is about the kinds of subject that training had.

    A network's words for a relation may suit only those: if every `region` was a dish's, it calls a politician a dish.
    """

    def __init__(self, learnt: Patterns, vocabulary: Vocabulary) -> None:
        corrected = {split_key(key)[0] for key in vocabulary.corrections}
        pairs = (
            [
                join_key(name, entry)
                for name, entries in lists.items()
                if name not in corrected
                for entry in ("", *entries)
            ]
            for lists in (learnt.subjects, learnt.neighbours)
        )
        with tf.init_scope():
            self.tables = self._subjects, self._neighbours = [string_table(dict.fromkeys(keys, 1), 0) for keys in pairs]

    def is_strange(self, facts: Facts) -> tf.Tensor:
        """Return `[batch, facts]`: those that the network is not trusted with."""
        is_required = facts["required"] > 0
        has_new_kind = tf.reduce_any(is_required & self._has_other_neighbours(facts), axis=1, keepdims=True)
        return is_required & (has_new_kind | self._has_other_subject(facts))

    def _has_other_subject(self, facts: Facts) -> tf.Tensor:
        """Return whether training had each relation with only a few subjects, and not with this one."""
        of_any, of_this = (join_key(facts["relation_name"], subject) for subject in ("", facts["value"][..., 0]))
        return self._subjects.lookup(of_any) > self._subjects.lookup(of_this)

    def _has_other_neighbours(self, facts: Facts) -> tf.Tensor:
        """Return, for each fact, whether half or more of its subject's facts have a relation that is new beside it."""
        names, subject, relation = facts["relation_name"], facts["entity"][..., 0], facts["same_relation"]
        is_learnt = self._neighbours.lookup(join_key(names, "")) > 0
        counts = (is_learnt & (facts["required"] > 0)) | (facts["is_new"] > 0)  # Not what an update taught.
        is_beside = (subject[..., None] == subject[:, None]) & counts[:, None]
        is_usual = self._neighbours.lookup(join_key(names[..., None], names[:, None])) > 0
        is_usual |= relation[..., None] == relation[:, None]
        return is_learnt & (tf.reduce_sum(ints(is_beside) * (2 * ints(is_usual) - 1), axis=2) <= 0)


def for_pretrained(facts: Facts, is_unfamiliar: tf.Tensor) -> tuple[tf.Tensor, Facts]:
    """Return which inputs it writes: those that are unfamiliar or have a new relation. Also return the facts.

    It leaves flags to plain sentences, as it may turn them round.
    """
    is_own = is_unfamiliar | tf.reduce_any((facts["relation"] == UNKNOWN) & (facts["shown"] > 0), axis=1)
    is_flag = (facts["category"] > 0) & ((facts["value"][..., 1] == YES) | (facts["value"][..., 1] == NO))
    return is_own, with_plain(facts, is_own[:, None] & is_flag)
