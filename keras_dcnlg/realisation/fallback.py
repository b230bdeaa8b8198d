"""Plain sentences for the facts that a text must say and lacks."""

import re
from typing import cast

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.rules.casing_tf import capitalised
from keras_dcnlg.tensors.ops import flat, is_among, is_first
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors


def fallback_sentences(triples: Facts, said: tf.Tensor, vocabulary: Vocabulary) -> tuple[Pieces, tf.Tensor]:
    """Return the pieces of a plain sentence for each `owed` triple that needs one, and `said` once those are added."""
    owed, subjects = triples["owed"] > 0, triples["name"][..., 0]

    def named_by(chosen: tf.Tensor) -> tf.Tensor:
        names = flat(tf.where(chosen[..., None], triples["name"], ""))
        return said | tf.reshape(is_among(flat(triples["name"]), names), tf.shape(said))

    plain = owed & ~said[..., 1]
    lacking = tf.where(owed & ~named_by(plain)[..., 0], subjects, "")
    plain |= (lacking != "") & is_first(lacking)

    sentence = _sentence(triples, vocabulary)
    blank = {"text": "", "name": "", "value": ""}
    pieces = {
        key: flat(tf.stack([tf.where(plain, (blank | part)[key], "") for part in sentence], -1))
        for key in Pieces.__annotations__
    }
    return cast(Pieces, pieces), named_by(plain)


def _sentence(facts: Facts, vocabulary: Vocabulary) -> list[Tensors]:
    """Return the pieces of each fact's sentence, in order. Each piece's strings are scalars or `[batch, facts]`."""
    language = vocabulary.language
    fields = {"relation": {"text": facts["relation_phrase"]}}
    for side, name in enumerate(("subject", "value")):
        fields[name] = {
            "text": facts["value_text"][..., side],
            **{key: facts[key][..., side] for key in ("name", "value")},
        }
    has_subject = vocabulary.table is None or vocabulary.table.has_subject
    template = language.fallback_sentence if has_subject else language.fallback_without_subject
    template = template if vocabulary.capitalise else template[0].lower() + template[1:]
    pieces: list[Tensors] = []
    for space, field, words in re.findall(r"( ?)(?:\{(\w+)\}|([^ {]+))", template):
        piece = fields[field] if field else {"text": words}
        if words == ".":  # The stop of "F.C." ends the sentence too.
            piece = {"text": tf.where(tf.strings.regex_full_match(pieces[-1]["text"], r"(?s).*\pL\."), "", ".")}
        if field == "relation" and not pieces and vocabulary.capitalise:
            piece = {"text": capitalised(piece["text"])}
        pieces.append(piece | {"space": space if pieces else language.space})
    return pieces
