"""The last stage of a network's text: check it, take out faulty sentences, and add patterns for what it lacks."""

from collections.abc import Callable

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.checking.findings import Findings, find_by_rule, has_faults, write_reviews
from keras_dcnlg.checking.reasons import EMPTY, MISSING, SAID
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.finishing.echoes import without_echoes
from keras_dcnlg.finishing.joining import finish_texts, joined_texts, said_values, sentence_ends
from keras_dcnlg.finishing.wording import OwnWording, in_banned_part, in_banned_sentence
from keras_dcnlg.patterns.writing.triples import RelationWriter
from keras_dcnlg.tensors.ops import (
    Nest,
    each_repeated,
    flat,
    floats,
    gather_rows,
    ints,
    is_among,
    is_first,
    is_one_of,
    merged,
    sizes_of,
    take,
)
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors, Written
from keras_dcnlg.values.keys import join_key
from keras_dcnlg.values.tokens import phrase_key
from keras_dcnlg.values.tokens_tf import count_matches, count_words, phrase_keys, phrase_pattern

MAX_DOUBT_IF_NEW = 0.3  # In place of `decoding.max_doubt`, for a sentence of an input that has a new relation.
NO_TEXT = -10_000  # A lower score fills a beam that found too few texts.
Find = Callable[[Facts, Pieces, tf.Tensor, tf.Tensor], Findings]


class Editor:
    """Checks and finishes texts.

    Args:
        vocabulary: The run's vocabulary.
        config: Its `decoding` settings.
        rules: The result of `rules_in_force`.
        wording: Those rules in the graph, if there are any for columns.
        find: What reads a text back with the checker, if the run has one.
        by_relation: What writes the facts that a text then lacks.

    Attributes:
        mends: Whether patterns take the place of the sentences that the checker rejects.
        ranks: Whether it needs all the texts in the beam, to choose one that has the words that an update taught.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        config: DecodingConfig,
        rules: Wording,
        wording: OwnWording | None,
        find: Find | None,
        by_relation: RelationWriter,
    ) -> None:
        self._vocabulary, self._config, self._ban, self._wording, self._find = (
            vocabulary,
            config,
            rules.ban,
            wording,
            find,
        )
        self._phrases = {
            key: correction.phrase
            for key, correction in vocabulary.corrections.items()
            if phrase_key(correction.phrase)
        }
        self._by_relation = by_relation
        self.mends, self.ranks = bool(find and config.rewrites), bool(self._phrases)

    def __call__(
        self, facts: Facts, written: Written, experts: tf.Tensor, texts: tf.Tensor, is_flat: tf.Tensor | bool
    ) -> Tensors:
        """Return the `[batch, texts]` outputs, and whether each of the network's texts was `rejected`.

        The facts have the plan's `step`. The checker has no say in which text is chosen: among enough texts, one
        would pass only because it has a fault that the checker cannot see.
        """
        written = self._most_corrected(facts, written, texts, is_flat) if self.ranks else written
        facts, experts = gather_rows((facts, experts), _inputs_of(written))
        pieces, score, truncated = tf.nest.map_structure(_text_by_text, written)
        # The checker reads the model's own words, as those are what it knows.
        findings = self._findings(facts, pieces, experts)
        pieces, is_rejected = self._reworded(facts, pieces), has_faults(facts, findings) | truncated
        is_rejected &= self._config.rewrites
        if self.mends or self.ranks or self._ban:
            is_banned = in_banned_sentence(pieces, self._ban) if self._ban else tf.zeros_like(findings.doubted)
            is_rejected |= tf.reduce_any(is_banned, axis=1)
            facts, pieces, findings = self._mended(facts, pieces, findings, is_banned, is_flat)
        outputs = self._finish(facts, pieces, findings, truncated) | {"score": score, "rejected": is_rejected}
        return {name: _by_input(cells, written) for name, cells in outputs.items()}

    def without_network(self, facts: Facts, texts: tf.Tensor) -> Tensors:
        """Return the `[batch, texts]` outputs for texts that are only patterns, as `approved` asks."""
        facts = merged(facts, {"owed": tf.sign(facts["owed"] + facts["step"])})
        pieces: Pieces = dict.fromkeys(Pieces.__annotations__, tf.zeros_like(facts["column"][:, :1]))  # type: ignore[assignment]
        no = tf.zeros_like(facts["step"][:, 0], tf.bool)
        outputs = self._finish(facts, pieces, find_by_rule(facts, pieces), no)
        outputs |= {"score": tf.zeros_like(no, tf.float32), "rejected": no}
        return {name: tf.tile(cells[:, None], [1, texts]) for name, cells in outputs.items()}

    def is_ranked(self, facts: Facts, is_flat: tf.Tensor | bool) -> tf.Tensor:
        """Return `[batch]`: whether an input has a corrected fact, so that its text is picked from a whole beam."""
        return tf.reduce_any([_is_corrected(facts, key, is_flat) for key in self._phrases], axis=[0, 2])

    def _most_corrected(self, facts: Facts, written: Written, texts: tf.Tensor, is_flat: tf.Tensor | bool) -> Written:
        """Return each input's likeliest texts. With a corrected fact, those that lack the least come first."""
        facts = gather_rows(facts, _inputs_of(written))
        pieces, score, _ = tf.nest.map_structure(_text_by_text, written)
        unsaid = ~said_values(facts, pieces)[..., 1] & (facts["required"] > 0)
        is_lacking = unsaid | self._uncorrected(facts, self._reworded(facts, pieces), is_flat)
        slips = tf.reduce_sum(ints(is_lacking), axis=1) * ints(self.is_ranked(facts, is_flat))
        order = tf.argsort(_by_input(tf.where(score < NO_TEXT, tf.int32.max, slips), written), axis=1, stable=True)
        return tf.nest.map_structure(lambda cells: take(cells, order[:, :texts]), written)

    def _findings(self, facts: Facts, pieces: Pieces, experts: tf.Tensor) -> Findings:
        config = self._config
        # A new relation marks a new domain. A network errs far more often there, and a pattern costs only fluency.
        is_new = tf.reduce_any(facts["is_new"] > 0, axis=1, keepdims=True) & self.mends
        limits = tf.where(is_new, min(config.max_doubt, MAX_DOUBT_IF_NEW), config.max_doubt)
        findings = self._find(facts, pieces, experts, limits) if self._find else find_by_rule(facts, pieces)
        if self._wording:  # Only a mention takes the wording.
            return _lacking(findings, (facts["worded"] != "") & ~is_among(facts["name"][..., 1], pieces["name"]))
        return findings

    def _mended(
        self, facts: Facts, pieces: Pieces, findings: Findings, is_banned: tf.Tensor, is_flat: tf.Tensor | bool
    ) -> tuple[Facts, Pieces, Findings]:
        """Take out the sentences that are at fault. Each fact that is then unsaid is owed one of its own."""
        is_required = facts["required"] > 0
        is_wrong = (findings.facts > MISSING) | (is_required & findings.said[..., 1] & ~findings.said[..., 0])
        is_wrong &= (facts["relation"] > 0) & self.mends
        if self._wording:  # An update gave these facts a sentence, for when their expert forgets its wording.
            is_wrong |= self._uncorrected(facts, pieces, is_flat) & (facts["sentence"] > 0)
        is_gone, is_lost = faulty_sentences(facts, pieces, is_wrong, is_banned | (findings.doubted & self.mends))
        if self._vocabulary.is_html:  # A tag may close in a later sentence.
            is_void = tf.reduce_any(is_gone, axis=1, keepdims=True)
            is_gone, is_lost = is_gone | is_void, is_lost | is_void
        is_lost |= (findings.facts == MISSING) & self.mends
        pieces, owed = _without(pieces, is_gone), ints(is_lost & (is_required | (facts["step"] > 0)))
        facts = merged(facts, {name: tf.maximum(facts[name], owed) for name in ("owed", "plain")})
        is_kept = (said_values(facts, pieces) | [False, True]) & ~(is_lost[..., None] & [False, True])
        has_words = ~tf.reduce_any(findings.doubted & ~is_gone, axis=1, keepdims=True)
        reasons, words = tf.where(is_lost, MISSING, findings.facts), tf.where(has_words, "", findings.words)
        return facts, pieces, findings._replace(said=findings.said & is_kept, facts=reasons, words=words)

    def _finish(self, facts: Facts, pieces: Pieces, findings: Findings, truncated: tf.Tensor) -> Tensors:
        """Return the outputs for one text in each row, with the sentences that are owed. Those need no check."""
        config = self._config
        pieces = merged(pieces, {"text": without_echoes(pieces["text"], pieces["value"] != "", self._vocabulary)})
        if not self._vocabulary.table:  # Given only placeholders, a network makes something up.
            pieces = _without(pieces, tf.reduce_all(facts["shown"] == 0, axis=1, keepdims=True))
        # A fact that is to be plain gets its sentence, even if its value stands in the text for another fact.
        said = findings.said & ~((facts["plain"] > 0)[..., None] & [False, True])
        is_owed = _owed_sentences(facts, said, self._vocabulary)
        added, order = self._by_relation(facts, is_owed)
        if self._ban:
            each = tf.nest.map_structure(_text_by_text, added)
            is_banned = in_banned_part(each, tf.zeros_like(each["text"], tf.int32), self._ban)[:, :1]
            added = _without(added, tf.reshape(is_banned, [*sizes_of(is_owed), 1]))
        is_added = tf.reduce_any(added["text"] != "", axis=2)
        added = tf.nest.map_structure(lambda cells: tf.reshape(take(cells, order), [tf.shape(order)[0], -1]), added)
        reasons = tf.where(is_added & (findings.facts == MISSING), SAID, findings.facts)
        findings = findings._replace(said=_with_said(facts, said, is_added) | findings.said, facts=reasons)
        words = tf.zeros_like(truncated, tf.int32)
        if self._ban or config.max_words:  # The last resort, which makes both rules hold whatever was written.
            whole = tf.nest.map_structure(lambda *both: tf.concat(both, axis=1), pieces, added)
            words = count_words(joined_texts(whole))
            is_void = (words > (config.max_words or tf.int32.max))[:, None]
            is_void |= in_banned_part(whole, tf.zeros_like(whole["text"], tf.int32), self._ban)[:, :1]
            pieces, added, is_added = _without(pieces, is_void), _without(added, is_void), is_added & ~is_void
            findings = _lacking(findings, is_void)
        outputs = finish_texts(facts, pieces, added, findings.said, self._vocabulary)
        starts, review = outputs.pop("start"), write_reviews(facts, findings, truncated)
        outputs |= {"approved": tf.zeros_like(truncated)} | dict.fromkeys(
            ("patterns", "unapproved"), tf.zeros_like(review)
        )
        if not self._vocabulary.table:
            starts = tf.reshape(starts[:, tf.shape(pieces["text"])[1] :], [*sizes_of(order), -1])[..., 0]
            outputs |= self._by_relation.describe(facts, order, is_owed, is_added, starts)
            outputs["approved"] &= tf.reduce_all(pieces["text"] == "", axis=1)
        return outputs | {
            "review": tf.where((review == "") & (outputs["text"] == ""), f"{EMPTY} |  | ", review),
            "fallback": tf.reduce_any(is_added, axis=1),
            "truncated": truncated,
            "words": words,
        }

    def _reworded(self, facts: Facts, pieces: Pieces) -> Pieces:
        return self._wording.reworded(facts, pieces) if self._wording else pieces

    def _uncorrected(self, facts: Facts, pieces: Pieces, is_flat: tf.Tensor | bool) -> tf.Tensor:
        """Return `[batch, facts]`: whether the text lacks the wording that an update taught for each fact."""
        lacking = tf.zeros_like(facts["relation"], tf.bool)
        if self._phrases:
            text = phrase_keys(joined_texts(pieces))[:, None]
            for key, phrase in self._phrases.items():
                lacking |= _is_corrected(facts, key, is_flat) & (count_matches(text, phrase_pattern(phrase)) == 0)
        return lacking


def _is_corrected(facts: Facts, key: str, is_flat: tf.Tensor | bool) -> tf.Tensor:
    """Return `[batch, facts]`: whether each fact must have the wording of the correction with this key."""
    relations = facts["relation_name"]
    is_own = (relations == key) | (join_key(relations, facts["value"][..., 1]) == key)
    return is_own & (facts["required"] > 0) & tf.logical_not(is_flat)


def _owed_sentences(facts: Facts, said: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """Return which `owed` facts need a sentence: those that are not `said`, and one for each subject that is not."""
    conditions = vocabulary.table.conditions if vocabulary.table else ()
    owed = (facts["owed"] > 0) & ~is_one_of(facts["column"], conditions)
    unsaid = owed & ~said[..., 1]
    lacking = tf.where(owed & ~_with_said(facts, said, unsaid)[..., 0], facts["name"][..., 0], "")
    return unsaid | ((lacking != "") & is_first(lacking))


def _with_said(facts: Facts, said: tf.Tensor, has_sentence: tf.Tensor) -> tf.Tensor:
    """Return `said` with the subjects and objects of the facts that have a sentence."""
    names = flat(tf.where(has_sentence[..., None], facts["name"], ""))
    return said | tf.reshape(is_among(flat(facts["name"]), names), tf.shape(said))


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
    """Merge the first two axes."""
    rows = tf.reshape(cells, [-1, *sizes_of(cells)[2:]])
    return tf.ensure_shape(rows, [None, *cells.shape[2:]])


def _by_input(cells: tf.Tensor, written: Written) -> tf.Tensor:
    rows = tf.reshape(cells, [*sizes_of(written.score), *sizes_of(cells)[1:]])
    return tf.ensure_shape(rows, [None, None, *cells.shape[1:]])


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
