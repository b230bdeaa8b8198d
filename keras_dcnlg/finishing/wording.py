"""The user's wordings and bans, in the graph."""

from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.analysis.columns.declared import with_declared_values
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.facts.cells import NOT_DEFINED
from keras_dcnlg.finishing.joining import sentence_ends
from keras_dcnlg.finishing.pieces import previous, with_agreement, with_capitals
from keras_dcnlg.tensors.ops import ints, merged, segment_ids, string_table, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.formats_tf import write_cells
from keras_dcnlg.values.keys import column_key, join_key
from keras_dcnlg.values.keys_tf import column_keys
from keras_dcnlg.values.tokens_tf import count_matches, phrase_keys, phrase_pattern
from keras_dcnlg.wording import has_unit, set_format


class OwnWording:
    """Holds the result of `rules_in_force` as lookup tables."""

    def __init__(self, rules: Wording, vocabulary: Vocabulary, declared: Wording | None = None) -> None:
        self._rules, self._vocabulary = rules.columns, vocabulary
        self._columns = with_declared_values(vocabulary.table, declared).columns if vocabulary.table else {}
        formats = {name: set_format(column, name, self._columns, vocabulary) for name, column in rules.columns.items()}
        self._formats = {column_key(name): [format] for name, format in formats.items() if format}
        values, allowed, templates, self._is_always = dict[str, str](), dict[str, int](), dict[str, str](), [False]
        for name, column_rules in rules.columns.items():
            column = column_key(name)
            values |= {join_key(column, value): texts[0] for value, texts in column_rules.values.items()}
            allowed |= {
                join_key(join_key(column, value), text.lower()): 1
                for value, texts in column_rules.values.items()
                for text in texts[1:]
            }
            sentences = column_rules.sentences | ({"": column_rules.sentence} if column_rules.sentence else {})
            templates |= {join_key(column, value): sentence for value, sentence in sentences.items()}
            self._is_always += [bool(value or column_rules.always) for value in sentences]
        self._is_silent = [False, *(not sentence for sentence in templates.values())]
        with tf.init_scope():
            self._values, self._allowed = string_table(values, ""), string_table(allowed, 0)
            self._sentences = string_table({key: number for number, key in enumerate(templates, 1)}, 0)
        self.tables = [self._values, self._allowed, self._sentences]

    def marked(self, facts: Facts) -> Facts:
        """Return the facts with `worded` and `sentence`. A worded fact must be said, and one with a sentence of its own
        is kept from the model.
        """
        column, key = _keys(facts)
        worded, of_value = self._values.lookup(key), self._sentences.lookup(key)
        sentence = tf.where(of_value > 0, of_value, self._sentences.lookup(join_key(column, "")))
        is_defined = facts["value"][..., 1] != UNDEFINED
        plain, must = ints(tf.gather(self._is_always, sentence) & is_defined), ints(worded != "")
        is_said = 1 - ints(tf.gather(self._is_silent, sentence))
        changed = {
            "worded": tf.where(worded == "", self._formatted(facts, column), worded),
            "sentence": sentence,
            "withheld": tf.where(is_defined, facts["withheld"] * ints(worded == "") * ints(of_value == 0), NOT_DEFINED),
            "plain": plain,
            "is_new": facts["is_new"] * ints(sentence == 0),
            "owed": tf.sign(facts["owed"] + plain + must) * is_said,
            "required": tf.maximum(facts["required"], must * facts["allowed"]) * (1 - plain),
        }
        return merged(facts, changed, {name: facts[name] * (1 - plain) for name in ("allowed", "shown")})

    def reworded(self, facts: Facts, pieces: Pieces) -> Pieces:
        """Return the model's `[batch, pieces]` with each mention in its set wording, and without the learnt unit."""
        is_named = (pieces["name"][..., None] == facts["name"][:, None, :, 1]) & (facts["worded"] != "")[:, None]
        fact, text = tf.argmax(ints(is_named), axis=-1, output_type=tf.int32), pieces["text"]
        lowered, vocabulary = tf.strings.lower(text, encoding="utf-8"), self._vocabulary
        column, key = (take(keys, fact) for keys in _keys(facts))
        changes = tf.reduce_any(is_named, axis=-1) & (self._allowed.lookup(join_key(key, lowered)) == 0) & (text != "")
        is_subject = pieces["name"] == facts["name"][:, :1, 0]  # A cell may have the subject's own name.
        changes &= ~(is_subject & (tf.cumsum(ints(is_subject), axis=1) == 1) & (vocabulary.table is not None))
        text = tf.where(changes, take(facts["worded"], fact), text)
        for name, column_rules in self._rules.items():
            if (unit := vocabulary.units.get(name)) and has_unit(
                column_rules, self._formats.get(column_key(name), [None])[0]
            ):
                is_unit = (lowered == unit.lower()) | (lowered == vocabulary.singulars.get(unit.lower(), unit.lower()))
                text = tf.where(is_unit & previous(changes & (column == column_key(name)), False), "", text)
        text = with_agreement(text, changes, pieces["value"] != "", vocabulary.language.agreements)
        opens = changes & previous(sentence_ends(pieces), True) & vocabulary.capitalise
        return merged(pieces, {"text": with_capitals(text, opens)})

    def _formatted(self, facts: Facts, column: tf.Tensor) -> tf.Tensor:
        """Return each number or date with its column's set format and unit; "" where neither is set."""
        if not self._formats:
            return tf.fill(tf.shape(column), "")
        columns = {column_key(name): kind for name, kind in self._columns.items()}
        return write_cells(facts["value"][..., 1], column, self._formats, columns, self._vocabulary.language)[..., 0]


def _keys(facts: Facts) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the key of each fact's column, and that of the fact."""
    column = column_keys(facts["column"])
    return column, join_key(column, tf.strings.lower(facts["value"][..., 1], encoding="utf-8"))


def in_banned_part(pieces: Pieces, parts: tf.Tensor, ban: Sequence[str]) -> tf.Tensor:
    """Return, for each of `[batch, pieces]`, whether its part has a banned phrase that is not inside one value.

    `parts` numbers the stretches of each text, such as its sentences.
    """
    ids, size = segment_ids(parts, tf.shape(parts)[1]), tf.size(parts)
    spaced = tf.where(pieces["text"] == "", "", pieces["space"] + pieces["text"])
    whole = phrase_keys(tf.strings.unsorted_segment_join(spaced, ids, size))
    written, given = phrase_keys(pieces["text"]), phrase_keys(pieces["value"])
    found = tf.zeros([size], tf.bool)
    for pattern in map(phrase_pattern, ban):
        inside = tf.minimum(count_matches(written, pattern), count_matches(given, pattern))
        found |= count_matches(whole, pattern) > tf.math.unsorted_segment_sum(inside, ids, size)
    return tf.gather(found, ids)


def in_banned_sentence(pieces: Pieces, ban: Sequence[str]) -> tf.Tensor:
    return in_banned_part(pieces, tf.cumsum(ints(sentence_ends(pieces)), axis=1, exclusive=True), ban)
