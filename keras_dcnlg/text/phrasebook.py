"""The other forms in which a position's value can be written: learnt paraphrases, and a few made by rule."""

import numpy as np
import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.tensors.ops import compact, flat, is_among, is_first, merged, numbered, string_table
from keras_dcnlg.tensors.types import Source, SourceStrings
from keras_dcnlg.text.source import RELATION
from keras_dcnlg.text.words import after_last_comma

# The phrase ids of the forms by rule. 0 is a position's own text.
HEAD, LAST_WORD, BY_RULE, FIRST_PHRASE = range(1, 5)
AS_A_CELL, EXACTLY = 1, 2  # The grades of `verbatim`. The first lets a later mention be a last word.
_PLAIN_NAME = r"(\p{Lu}[\pL.'’-]* ){1,2}\p{Lu}\p{Ll}[\pL'’-]+"


class Phrasebook:
    """Holds a vocabulary's paraphrases as a lookup table."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        ids = numbered(dict.fromkeys(phrase for group in vocabulary.phrases.values() for phrase in group), FIRST_PHRASE)
        self.texts = [""] * FIRST_PHRASE + list(ids)
        # The ids after those stand for a column's second format, and its third.
        columns = vocabulary.table.columns.values() if vocabulary.table else ()
        self.size = len(self.texts) + max([0, *(len(one.formats) - 1 for one in columns if one.formats)])
        self._ids = np.zeros(
            (len(vocabulary.phrases) + 1, max(map(len, vocabulary.phrases.values()), default=1)), "int32"
        )
        for row, group in enumerate(vocabulary.phrases.values(), 1):
            self._ids[row, : len(group)] = [ids[phrase] for phrase in group]
        with tf.init_scope():
            self.table = string_table(numbered(vocabulary.phrases, 1), 0)

    def with_forms(self, source: Source, strings: SourceStrings) -> tuple[Source, SourceStrings]:
        """Return the source and its strings, with the other forms of each position's value added."""
        text, key = strings["text"], source["key"]
        is_value = (key == tf.range(tf.shape(key)[1]) + 1) & (source["role"] != RELATION)
        names = tf.where(is_value, text, "")

        # "Osvik, Norland" may be "Osvik" where Norland is a value too, and so loses nothing.
        has_head = is_among(after_last_comma(names), names)
        head = tf.where(has_head, tf.strings.regex_replace(names, r"(?s)^(.*), .*$", r"\1"), "")
        last = tf.where(tf.strings.regex_full_match(names, _PLAIN_NAME), tf.strings.regex_replace(names, ".* ", ""), "")
        learnt = tf.gather(self._ids, self.table.lookup(strings["fact"]))
        formats = range(len(self.texts), self.size)
        phrase = tf.concat([tf.zeros_like(key)[..., None] + [0, HEAD, LAST_WORD, BY_RULE, *formats], learnt], axis=-1)
        by_rule = [tf.stack([text, head, last, strings["by_rule"]], -1), strings["other_formats"][..., : len(formats)]]
        texts = tf.concat([*by_rule, tf.gather(self.texts, learnt)], -1)

        is_as_a_cell = (phrase == LAST_WORD) | (phrase >= len(self.texts))
        allowed = source["verbatim"][..., None] < tf.where(is_as_a_cell, EXACTLY, AS_A_CELL)
        offered = is_value[..., None] & (texts != "") & (allowed | (phrase == 0))
        cells = {"form_key": key[..., None] + 0 * phrase, "form_phrase": phrase, "form_text": texts}
        forms = compact({name: flat(cell) for name, cell in cells.items()}, flat(offered))
        spelling = tf.as_string(forms["form_key"]) + ":" + tf.strings.lower(forms["form_text"], encoding="utf-8")
        forms = compact(forms, is_first(spelling) & (forms["form_phrase"] > 0))
        strings = merged(strings, {"form_text": forms.pop("form_text")})
        return merged(source, forms), strings
