"""Which names, numbers and pronouns an input allows its text to have."""

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BY_CELL_WORD, BY_SUBJECT, FIRST_WORD, Vocabulary
from keras_dcnlg.tensors.ops import ints, on_distinct, row_ids, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.tokens_tf import spaced_words


class Licences:
    """Applies `Vocabulary.licences` in the graph.

    A planned triple licenses the words of its values and of its relation's name, and those that the table has for its
    relation and its subject. A long cell licenses those that the table has for its words.
    """

    def __init__(self, vocabulary: Vocabulary, words: tf.lookup.StaticHashTable) -> None:
        guarded = set(vocabulary.guarded)
        self._words, self._gendered = words, sorted(vocabulary.language.gendered)
        self._free = [True] * FIRST_WORD + [word not in guarded for word in vocabulary.words]
        # A key is an expert's path, a colon and a licensor. The empty path is for what all experts share.
        tables = {"": vocabulary.licences} | {path: added.licences for path, added in vocabulary.amendments.items()}
        entries = {f"{path}:{key}": " ".join(words) for path, table in tables.items() for key, words in table.items()}
        self._reads_cell_words = any(key.startswith(BY_CELL_WORD) for key in vocabulary.licences)
        with tf.init_scope():
            self.table = string_table(entries, "")

    def __call__(
        self, triples: Facts, planned: tf.Tensor, pronouns: tf.Tensor, experts: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Return `[batch, words]`: whether each word of the vocabulary may be written.

        `pronouns` has those that each row allows, from `pronouns_of`. `experts` has the path of each row's expert,
        whose corrections then license words too.
        """
        cells = tf.where(planned)
        values, relations, phrases = (
            tf.gather_nd(triples[name], cells) for name in ("value", "relation_name", "relation_phrase")
        )
        given = on_distinct(spaced_words, tf.concat([values, phrases[:, None]], axis=1))
        given = tf.strings.reduce_join(given, axis=1, separator=" ")
        if self._gendered:  # The "he" of a title gives no gender.
            given = tf.strings.regex_replace(given, f"(^| )({'|'.join(self._gendered)}) ", " ")
        licensed = [given, self.table.lookup(":" + relations), tf.gather(pronouns, cells[:, 0])]
        licensed.append(self.table.lookup(":" + BY_SUBJECT + values[:, 0]))
        if experts is not None:
            licensed.append(self.table.lookup(tf.gather(experts, cells[:, 0]) + ":" + relations))
        rows, lists = cells[:, 0], tf.strings.join(licensed, " ")
        if self._reads_cell_words:  # A long cell lends its words whether or not it is planned.
            cells = tf.where(triples["cell_text"] != "")
            words = tf.strings.lower(tf.gather_nd(triples["cell_text"], cells), encoding="utf-8")
            rows = tf.concat([rows, cells[:, 0]], 0)
            lists = tf.concat([lists, self.table.lookup(":" + BY_CELL_WORD + words)], 0)
        split = tf.strings.split(lists)
        found = tf.stack([ints(tf.gather(rows, row_ids(split))), self._words.lookup(split.flat_values)], 1)
        counts = tf.scatter_nd(found, tf.ones_like(found[:, 0]), [tf.shape(planned)[0], len(self._free)])
        return (counts > 0) | self._free
