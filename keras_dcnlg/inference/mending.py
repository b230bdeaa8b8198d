"""Find the sentences that must go from a text that has faults, and the facts that go with them."""

import tensorflow as tf

from keras_dcnlg.realisation.joining import sentence_ends
from keras_dcnlg.tensors.ops import floats, ints, take
from keras_dcnlg.tensors.types import Facts, Pieces


def faulty_sentences(
    facts: Facts, pieces: Pieces, is_wrong: tf.Tensor, is_doubted: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return which `[batch, pieces]` must go, and which `[batch, facts]` the rest does not say.

    A sentence goes if it has a piece that `is_doubted`, or the value of a fact that `is_wrong`. A later one goes with
    it unless it names the subjects of all its facts in full, since its "it" would then mean something else.
    """
    sentence = tf.cumsum(ints(sentence_ends(pieces)), axis=1, exclusive=True)
    members = tf.one_hot(sentence, tf.reduce_max(sentence) + 1)

    def by_sentence(marks: tf.Tensor) -> tf.Tensor:
        return tf.matmul(floats(marks), members) > 0

    names = tf.where(pieces["name"] == "", "?", pieces["name"])[:, None]
    is_subject, is_object = (facts["name"][..., side, None] == names for side in (0, 1))
    has_subject, has_object = by_sentence(is_subject), by_sentence(is_object)  # [batch, facts, sentences]
    is_named = by_sentence(is_subject & (facts["value_text"][..., :1] == pieces["text"][:, None]))
    # A value may stand in several sentences. The fact's own is the first that has its subject too, or follows that.
    fit = ints(has_object) * (1 + ints(has_subject) + tf.sign(tf.cumsum(ints(has_subject), axis=2)))
    says = has_object & (tf.range(tf.shape(fit)[2]) == tf.argmax(fit, axis=2, output_type=tf.int32)[..., None])

    is_nowhere = ~tf.reduce_any(has_object, axis=2, keepdims=True)  # Then any sentence may be at fault.
    is_faulty = tf.reduce_any(is_wrong[..., None] & (has_object | is_nowhere), axis=1)
    is_faulty |= by_sentence(is_doubted[:, None])[:, 0]
    stands_alone = tf.reduce_any(says, axis=1) & ~tf.reduce_any(says & ~is_named, axis=1)
    is_gone = is_faulty | (~stands_alone & (tf.cumsum(ints(is_faulty), axis=1) > 0))
    return take(is_gone, sentence), is_wrong | tf.reduce_any((says | is_nowhere) & is_gone[:, None], axis=2)
