"""What must be said, what may be, and what must be written exactly."""

import tensorflow as tf

from keras_dcnlg.config import Config
from keras_dcnlg.data.columns import named_in_decoding
from keras_dcnlg.lexicon.vocabulary import NEVER, SOMETIMES, UNKNOWN, USUALLY, Vocabulary
from keras_dcnlg.tensors.ops import flat, ints, is_among, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.text.phrasebook import AS_A_CELL, EXACTLY


class Policy:
    """Joins what training showed of each relation with the `decoding.require` and `decoding.verbatim` settings."""

    def __init__(self, vocabulary: Vocabulary, config: Config) -> None:
        columns = config.data.columns
        # A column that only held-out inputs had may be named too.
        relations = list(dict.fromkeys([*vocabulary.said, *(columns.relations if columns else ())]))
        self._is_table, self._has_plan = columns is not None, config.data.plan
        self._words_new_relations = vocabulary.words_new_relations
        required, exact = named_in_decoding(config.decoding, relations, columns)
        cell = AS_A_CELL if columns else 0

        # Row 0 of each list is for a relation that is new.
        self.table = string_table(numbered(relations, 1), 0)
        if_new = USUALLY if vocabulary.new_relations_said else SOMETIMES
        self._said = [if_new, *(vocabulary.said.get(name, if_new) for name in relations)]
        self._demanded = [0, *(int(name in required) for name in relations)]
        self._verbatim = [cell] + [
            EXACTLY if name in exact else 0 if name in vocabulary.reworded else cell for name in relations
        ]
        self._subject_verbatim = EXACTLY if columns and columns.subject in exact else cell

    def __call__(self, triples: Facts, strict: tf.Tensor) -> Facts:
        """Return the triples with these marks, each `[batch, triples]`.

        `required` ones are always planned and only `allowed` ones ever are. The model does not see those that are not
        `shown`. An `owed` one gets a plain sentence if the text lacks it.
        """
        row, present = self.table.lookup(triples["relation_name"]), triples["relation"] > 0
        said, demanded = tf.gather(self._said, row), tf.gather(self._demanded, row) > 0
        wanted = present & ((said == USUALLY) | demanded | (strict & (not self._is_table)))
        # A model that has not learnt to word new relations would pass one off as a relation that it knows.
        shown = present & ((triples["relation"] != UNKNOWN) | self._words_new_relations | (not self._has_plan))
        allowed = shown & ((said != NEVER) | (not self._has_plan))
        grades = tf.gather(self._verbatim, row)
        verbatim = tf.stack([tf.fill(tf.shape(row), self._subject_verbatim), grades], axis=-1)
        # A named thing is one slot, so it is exact wherever it stands if it is so anywhere.
        is_exact = is_among(flat(triples["name"]), flat(tf.where(verbatim == EXACTLY, triples["name"], "")))
        verbatim = tf.where(tf.reshape(is_exact, tf.shape(verbatim)), EXACTLY, verbatim)
        return triples | {
            "required": ints(wanted & allowed),
            "allowed": ints(allowed),
            "shown": ints(shown),
            "owed": ints(wanted & (strict | demanded | ~shown)),
            "verbatim": verbatim,
            "value_text": tf.where(verbatim == EXACTLY, triples["value"], triples["value_text"]),
        }
