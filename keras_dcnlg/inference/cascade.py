"""Which inputs the pretrained root writes, in place of the small experts."""

import tensorflow as tf

from keras_dcnlg.decoding.policy import with_plain
from keras_dcnlg.lexicon.vocabulary import UNKNOWN
from keras_dcnlg.rules.cells import NO, YES
from keras_dcnlg.tensors.types import Facts

PRETRAINED = "pretrained"  # Its name as an `expert`.


def for_pretrained(facts: Facts, is_unfamiliar: tf.Tensor) -> tuple[tf.Tensor, Facts]:
    """Return which inputs it writes: those that are unfamiliar or have a new relation. Also return the facts.

    It leaves flags to plain sentences, as it may turn them round.
    """
    is_own = is_unfamiliar | tf.reduce_any((facts["relation"] == UNKNOWN) & (facts["shown"] > 0), axis=1)
    is_flag = (facts["category"] > 0) & ((facts["value"][..., 1] == YES) | (facts["value"][..., 1] == NO))
    return is_own, with_plain(facts, is_own[:, None] & is_flag)
