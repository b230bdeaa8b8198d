"""Plain sentences for the facts that a text must say and lacks."""

import re
from collections.abc import Sequence
from typing import cast

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.facts.values import phrases_of, relation_words, words_of_relations
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.tensors.ops import flat, ints, is_among, is_first, is_one_of, merged
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES
from keras_dcnlg.values.formats_tf import capitalised
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys

_ANSWERS = {YES: "(?i)yes|true", NO: "(?i)no|false"}
_FLAG_SENTENCE = r"(?s)(?:(.*?) ?(\{subject\})(,?) )?(.*)\."


class PlainSentences:
    """Writes a fact by a template of the language. A flag has a sentence of its own, with no "yes" or "no" in it.

    Args:
        vocabulary: The run's vocabulary.
        required: Columns that every text must say. One that training lacked may hold flags too.
        own: The user's own sentences, which come before the language's.
    """

    def __init__(self, vocabulary: Vocabulary, required: Sequence[str] = (), own: OwnWording | None = None) -> None:
        self._own, table = own, vocabulary.table
        self._has_roles = bool(table and table.groups)
        language, self._capitalise = vocabulary.language, vocabulary.capitalise
        has_subject, self._space = vocabulary.table is None or vocabulary.table.has_subject, language.space
        self._template = self._cased(language.fallback_sentence if has_subject else language.fallback_without_subject)
        # A row of a table may lack the subject that the others have.
        self._nameless = self._cased(language.fallback_without_subject) if has_subject and vocabulary.table else None
        new = [name for name in required if name not in vocabulary.said]
        words = words_of_relations(new) if new else {}
        sentences = {name: language.flag_sentences(named, "", has_subject) for name, named in words.items()}
        self._of_flags = {
            f"{column_key(name)}\n{answer}": self._cased(sentence)
            for name, both in (sentences | vocabulary.flag_sentences).items()
            for answer, sentence in zip(_ANSWERS, both or (), strict=False)
        }

    def template_of(self, relation: str, value: str) -> str:
        """Return a fact's sentence, in which `{subject}`, `{relation}` and `{value}` may stand."""
        return self._of_flags.get(f"{column_key(relation)}\n{value}", self._template)

    def __call__(self, facts: Facts, plain: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        """Return what `write` does, with the facts as readers know them; and the facts' indices in the plan's order."""
        order = tf.argsort(tf.where(facts["step"] > 0, facts["step"], tf.int32.max), stable=True)
        return self.write(self._for_readers(facts), plain), order

    def write(self, facts: Facts, plain: tf.Tensor) -> Pieces:
        """Return `[batch, facts, pieces]`: the sentences for the facts that `[batch, facts]` marks."""
        parts = [(plain, piece) for piece in self._sentence(facts, self._template)]
        if self._of_flags:
            is_flag, of_flag = self._flag_sentence(facts)
            parts = [(plain & ~is_flag, piece) for _, piece in parts] + [(plain & is_flag, one) for one in of_flag]
        if self._nameless:
            is_nameless = facts["value"][..., 0] == NO_SUBJECT
            parts = [(is_used & ~is_nameless, piece) for is_used, piece in parts]
            parts += [(plain & is_nameless, piece) for piece in self._sentence(facts, self._nameless)]
        if self._own:
            is_own = facts["sentence"] > 0
            parts = [(is_used & ~is_own, piece) for is_used, piece in parts]
            parts += [(plain & is_own, piece) for piece in self._own.sentences(facts)]
        blank = {"text": "", "name": "", "value": ""}
        pieces = {
            key: tf.stack([tf.where(is_used, (blank | piece)[key], "") for is_used, piece in parts], -1)
            for key in Pieces.__annotations__
        }
        return cast(Pieces, pieces)

    def _for_readers(self, facts: Facts) -> Facts:
        """Return the facts under the names of their columns, with numbers that need no other words."""
        subjects, objects = tf.unstack(facts["value_text"], 2, axis=-1)
        objects = tf.where(facts["plain_text"] == "", objects, facts["plain_text"])
        objects = tf.where(facts["worded"] == "", objects, facts["worded"]) if self._own else objects
        changed = {"value_text": tf.stack([subjects, objects], axis=-1)}
        if self._has_roles:
            phrases = phrases_of(relation_words(tf.reshape(facts["column"], [-1])))
            changed["relation_phrase"] = tf.reshape(phrases, tf.shape(objects))
        return merged(facts, changed)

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
        matches = (column_keys(facts["column"]) + "\n" + answer)[..., None] == list(self._of_flags)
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


def owed_sentences(facts: Facts, said: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """Return which `owed` facts need a sentence: those that are not `said`, and one for each subject that is not."""
    conditions = vocabulary.table.conditions if vocabulary.table else ()
    owed = (facts["owed"] > 0) & ~is_one_of(facts["column"], conditions)
    unsaid = owed & ~said[..., 1]
    lacking = tf.where(owed & ~with_said(facts, said, unsaid)[..., 0], facts["name"][..., 0], "")
    return unsaid | ((lacking != "") & is_first(lacking))


def with_said(facts: Facts, said: tf.Tensor, has_sentence: tf.Tensor) -> tf.Tensor:
    """Return `said` with the subjects and objects of the facts that have a sentence."""
    names = flat(tf.where(has_sentence[..., None], facts["name"], ""))
    return said | tf.reshape(is_among(flat(facts["name"]), names), tf.shape(said))


def _side(facts: Facts, side: int) -> Tensors:
    """Return the piece for each fact's subject, which is side 0, or its object."""
    return {
        "text": facts["value_text"][..., side],
        "name": facts["name"][..., side],
        "value": facts["value"][..., side],
    }
