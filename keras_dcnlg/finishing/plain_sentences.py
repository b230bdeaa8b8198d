"""The plain sentences that T5 rewrites, and that the checker learns to accept. A saved T5 depends on their words."""

import re
from typing import cast

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.tensors.ops import ints
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES
from keras_dcnlg.values.formats_tf import capitalised
from keras_dcnlg.values.keys import column_key, join_key
from keras_dcnlg.values.keys_tf import column_keys

_ANSWERS = {YES: "(?i)yes|true", NO: "(?i)no|false"}
_FLAG_SENTENCE = r"(?s)(?:(.*?) ?(\{subject\})(,?) )?(.*)\."


class PlainSentences:
    """Writes a fact by a template of the language. A flag has a sentence of its own, with no "yes" or "no" in it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        language, self._capitalise = vocabulary.language, vocabulary.capitalise
        has_subject, self._space = vocabulary.table is None or vocabulary.table.has_subject, language.space
        self._template = self._cased(language.fallback_sentence if has_subject else language.fallback_without_subject)
        # A row of a table may lack the subject that the others have.
        self._nameless = self._cased(language.fallback_without_subject) if has_subject and vocabulary.table else None
        self._of_flags = {
            join_key(column_key(name), answer): self._cased(sentence)
            for name, both in vocabulary.flag_sentences.items()
            for answer, sentence in zip(_ANSWERS, both, strict=True)
        }

    def template_of(self, relation: str, value: str) -> str:
        """Return a fact's sentence, in which `{subject}`, `{relation}` and `{value}` may stand."""
        return self._of_flags.get(join_key(column_key(relation), value), self._template)

    def write(self, facts: Facts, plain: tf.Tensor) -> Pieces:
        """Return `[batch, facts, pieces]`: the sentences for the facts that `[batch, facts]` marks."""
        parts = [(plain, piece) for piece in self._sentence(facts, self._template)]
        if self._of_flags:
            is_flag, of_flag = self._flag_sentence(facts)
            parts = [(plain & ~is_flag, piece) for _, piece in parts] + [(plain & is_flag, piece) for piece in of_flag]
        if self._nameless:
            is_nameless = facts["value"][..., 0] == NO_SUBJECT
            parts = [(is_used & ~is_nameless, piece) for is_used, piece in parts]
            parts += [(plain & is_nameless, piece) for piece in self._sentence(facts, self._nameless)]
        blank = {"text": "", "name": "", "value": ""}
        pieces = {
            key: tf.stack([tf.where(is_used, (blank | piece)[key], "") for is_used, piece in parts], -1)
            for key in Pieces.__annotations__
        }
        return cast(Pieces, pieces)

    def _cased(self, template: str) -> str:
        return template if self._capitalise else template[0].lower() + template[1:]

    def _sentence(self, facts: Facts, template: str) -> list[Tensors]:
        """Return the pieces of each fact's sentence, in order. Their strings are scalars or `[batch, facts]`."""
        fields = {"relation": {"text": facts["relation_phrase"]}, "subject": _side(facts, 0), "value": _side(facts, 1)}
        pieces: list[Tensors] = []
        for space, field, words in re.findall(r"( ?)(?:\{(\w+)\}|([^ {]+))", template):
            piece = fields[field] if field else {"text": words}
            if words == ".":  # The stop of "F.C." ends the sentence too.
                piece = {"text": tf.where(tf.strings.regex_full_match(pieces[-1]["text"], r"(?s).*\pL\."), "", ".")}
            if field == "relation" and not pieces and self._capitalise:
                piece = {"text": capitalised(piece["text"])}
            pieces.append(piece | {"space": space if pieces else self._space})
        return pieces

    def _flag_sentence(self, facts: Facts) -> tuple[tf.Tensor, list[Tensors]]:
        """Return which facts have a flag's sentence, and its pieces. What follows the subject says the value."""
        answer = tf.constant("")
        for name, pattern in _ANSWERS.items():
            answer = tf.where(tf.strings.regex_full_match(facts["value"][..., 1], pattern), name, answer)
        matches = join_key(column_keys(facts["column"]), answer)[..., None] == list(self._of_flags)
        parts = [re.findall(_FLAG_SENTENCE, sentence)[0] for sentence in self._of_flags.values()]
        lead, field, comma, rest = tf.unstack(tf.gather(parts, tf.argmax(ints(matches), axis=-1)), axis=-1)
        subject = {key: tf.where(field == "", "", cells) for key, cells in _side(facts, 0).items()}
        return tf.reduce_any(matches, axis=-1), [
            {"space": " ", "text": lead},
            subject | {"space": " "},
            {"space": "", "text": comma},
            _side(facts, 1) | {"space": " ", "text": rest},
            {"space": "", "text": "."},
        ]


def _side(facts: Facts, side: int) -> Tensors:
    """Return the piece for each fact's subject, which is side 0, or its object."""
    return {
        "text": facts["value_text"][..., side],
        "name": facts["name"][..., side],
        "value": facts["value"][..., side],
    }
