"""The last stage of inference: check each input's texts, apply the user's rules, rank the texts and finish the best."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.checking.findings import Findings, count_faults, write_reviews
from keras_dcnlg.checking.reasons import MISSING, SAID
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.decoding.bans import in_banned_part, in_banned_sentence
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.realisation.fallback import PlainSentences
from keras_dcnlg.realisation.finishing import finish_texts
from keras_dcnlg.realisation.joining import joined_texts
from keras_dcnlg.realisation.wording import OwnWording
from keras_dcnlg.rules.phrases import phrase_key
from keras_dcnlg.rules.phrases_tf import count_matches, count_words, phrase_keys, phrase_pattern
from keras_dcnlg.tensors.ops import Nest, each_repeated, gather_rows, ints, is_among, is_first, merged, sizes_of, take
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors, Written

NO_TEXT = 10_000  # Counts as so many faults. A score below its negative fills a beam that found too few texts.

Find = Callable[[Facts, Pieces, tf.Tensor], Findings]


class Checked(NamedTuple):
    """Texts with what is wrong with them. Every tensor starts with `[batch, texts]`."""

    written: Written
    findings: Findings
    faults: tf.Tensor
    uncorrected: tf.Tensor  # bool [..., facts]: whether the text lacks the wording that an update taught for a fact.
    was_banned: tf.Tensor  # bool: whether a sentence was taken out for a banned phrase.

    def best(self, count: tf.Tensor | int) -> "Checked":
        """Return so many texts for each input, by their faults. One with the words of an earlier one comes last."""
        order = tf.argsort(self.faults, axis=1, stable=True)
        words = tf.strings.regex_replace(joined_texts(self.written.pieces), r"[\pP\s]+", "")
        is_new = is_first(take(tf.strings.lower(words, encoding="utf-8"), order))
        order = take(order, tf.argsort(ints(~is_new), axis=1, stable=True))[:, :count]
        return tf.nest.map_structure(lambda cells: take(cells, order), self)


class Editor:
    """Checks and finishes texts under a run's `decoding` settings and the result of `rules_in_force`."""

    def __init__(self, vocabulary: Vocabulary, config: DecodingConfig, rules: Wording, find: Find) -> None:
        self._vocabulary, self._ban, self._max_words, self._find = vocabulary, rules.ban, config.max_words, find
        self._phrases = {key: one.phrase for key, one in vocabulary.corrections.items() if phrase_key(one.phrase)}
        self.own = OwnWording(rules, vocabulary, config.wording) if rules.columns else None
        self._plain_sentences = PlainSentences(vocabulary, config.require, self.own)

    @property
    def objects(self) -> bool:
        """Whether it may have a text written again even if there is no checker."""
        return bool(self._ban or self._phrases)

    def check(self, facts: Facts, written: Written, experts: tf.Tensor, is_flat: tf.Tensor | bool) -> Checked:
        """Read each input's texts back, and put them in the user's wording."""
        facts, experts = gather_rows((facts, experts), _inputs_of(written))
        pieces, score, truncated = tf.nest.map_structure(_text_by_text, written)
        worded, was_banned = self.own.reworded(facts, pieces) if self.own else pieces, tf.zeros_like(truncated)
        if self._ban:
            is_banned = in_banned_sentence(worded, self._ban)
            (pieces, worded), was_banned = _without((pieces, worded), is_banned), tf.reduce_any(is_banned, axis=1)
        # The checker reads the model's own words, as those are what it knows.
        findings = self._find(facts, pieces, experts)
        if self.own:  # Only a mention takes the wording.
            findings = _lacking(findings, (facts["worded"] != "") & ~is_among(facts["name"][..., 1], pieces["name"]))
        uncorrected = self._uncorrected(facts, worded) & tf.logical_not(is_flat)
        faults = count_faults(facts, findings, truncated) + tf.reduce_sum(ints(uncorrected), axis=1)
        checked = Checked(
            Written(worded, score, truncated),
            findings,
            faults + ints(was_banned) + NO_TEXT * ints(score < -NO_TEXT),
            uncorrected,
            was_banned,
        )
        return tf.nest.map_structure(lambda cells: _by_input(cells, written), checked)

    def finish(self, facts: Facts, checked: Checked) -> Tensors:
        """Return the `[batch, texts]` outputs, with plain sentences added. Those are true, and need no check."""
        facts = gather_rows(facts, _inputs_of(checked.written))
        (pieces, score, truncated), findings, _, _, was_banned = tf.nest.map_structure(_text_by_text, checked)
        facts = merged(facts, {"owed": tf.maximum(facts["owed"], facts["required"] * ints(was_banned)[:, None])})
        # A fact that is to be plain gets its sentence, even if its value stands in the text for another fact.
        said = findings.said & ~((facts["plain"] > 0)[..., None] & [False, True])
        added, is_plain, said = self._plain_sentences(facts, said, self._banned_sentences if self._ban else None)
        reasons = tf.where(is_plain & (findings.facts == MISSING), SAID, findings.facts)
        findings, words = findings._replace(said=said | findings.said, facts=reasons), tf.zeros_like(score, tf.int32)
        if self._ban or self._max_words:  # The last resort, which makes both rules hold whatever was written.
            whole = tf.nest.map_structure(lambda *both: tf.concat(both, axis=1), pieces, added)
            words = count_words(joined_texts(whole))
            is_void = (words > (self._max_words or tf.int32.max))[:, None]
            is_void |= in_banned_part(whole, tf.zeros_like(whole["text"], tf.int32), self._ban)[:, :1]
            pieces, added = _without(pieces, is_void), _without(added, is_void)
            findings = _lacking(findings, is_void)
        outputs = finish_texts(facts, pieces, added, findings.said, self._vocabulary)
        outputs |= {"fallback": tf.reduce_any(added["text"] != "", axis=1), "approved": tf.zeros_like(truncated)}
        outputs |= dict.fromkeys(("patterns", "unapproved"), tf.zeros_like(outputs["text"]))
        del outputs["start"]
        outputs |= {"score": score, "truncated": truncated, "review": write_reviews(facts, findings, truncated)}
        return {name: _by_input(cells, checked.written) for name, cells in (outputs | {"words": words}).items()}

    def _banned_sentences(self, added: Pieces, parts: tf.Tensor) -> tf.Tensor:
        return in_banned_part(added, parts, self._ban)

    def _uncorrected(self, facts: Facts, pieces: Pieces) -> tf.Tensor:
        relations, lacking = facts["relation_name"], tf.zeros_like(facts["relation"], tf.bool)
        if self._phrases:
            text = phrase_keys(joined_texts(pieces))[:, None]
            for key, phrase in self._phrases.items():
                is_own = (relations == key) | (relations + "\n" + facts["value"][..., 1] == key)
                lacking |= is_own & (count_matches(text, phrase_pattern(phrase)) == 0)
        return lacking & (facts["required"] > 0)


def _without(pieces: Nest, is_gone: tf.Tensor) -> Nest:
    return tf.nest.map_structure(lambda cells: tf.where(is_gone, "", cells), pieces)


def _lacking(findings: Findings, is_unsaid: tf.Tensor) -> Findings:
    """Return the findings with these facts' objects counted as missing."""
    return findings._replace(
        said=findings.said & ~(is_unsaid[..., None] & [False, True]),
        facts=tf.where(is_unsaid & (findings.facts == SAID), MISSING, findings.facts),
    )


def _inputs_of(written: Written) -> tf.Tensor:
    return each_repeated(*sizes_of(written.score))


def _text_by_text(cells: tf.Tensor) -> tf.Tensor:
    """Merge the axes of inputs and of texts."""
    rows = tf.reshape(cells, [-1, *sizes_of(cells)[2:]])
    return tf.ensure_shape(rows, [None, *cells.shape[2:]])


def _by_input(cells: tf.Tensor, written: Written) -> tf.Tensor:
    rows = tf.reshape(cells, [*sizes_of(written.score), *sizes_of(cells)[1:]])
    return tf.ensure_shape(rows, [None, None, *cells.shape[1:]])
