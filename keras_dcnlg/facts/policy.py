"""What must be said, what may be, and what must be written exactly."""

from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.analysis.columns.declared import with_declared_values
from keras_dcnlg.analysis.vocabulary import NEVER, SOMETIMES, UNKNOWN, USUALLY, Vocabulary
from keras_dcnlg.config import Config
from keras_dcnlg.data.columns import named_in_decoding, named_relations
from keras_dcnlg.facts.cells import NOT_DEFINED, UNFORMATTED
from keras_dcnlg.facts.parsing import CellFilter
from keras_dcnlg.facts.source import AS_A_CELL, EXACTLY
from keras_dcnlg.tensors.ops import flat, ints, is_among, is_one_of, merged, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys


class Policy:
    """Joins what training showed of each relation with the `decoding.require` and `decoding.verbatim` settings.

    Args:
        words_new_relations: Whether the model can say a new relation, whatever the training texts show.
        worded: Relations that have a wording of the user's, and so are read even if they are new.

    Attributes:
        sayable: The relations that texts say, or that the user requires.
    """

    def __init__(
        self, vocabulary: Vocabulary, config: Config, words_new_relations: bool = False, worded: Sequence[str] = ()
    ) -> None:
        columns = config.data.columns
        # A column that only held-out inputs had may be named too.
        table = vocabulary.table and with_declared_values(vocabulary.table, config.decoding.wording)
        others = [*(columns.relations if columns else ()), *(table.derived if table else ())]
        relations = list(dict.fromkeys([*vocabulary.said, *others]))
        self._is_table, self._has_plan = columns is not None, config.data.plan
        self._words_new_relations = vocabulary.words_new_relations or words_new_relations
        self._words_nameless = self._is_table or NO_SUBJECT in vocabulary.values
        subject = [columns.subject] if columns and columns.subject else []
        required, exact = named_in_decoding(config.decoding, relations, columns, allows_new=table is not None)
        self.only = named_relations(config.decoding.only, [*relations, *required, *worded, *subject], "--only")
        foremost, required = required, required | (self.only - set(subject))
        relations += sorted(required - {*relations, columns and columns.subject})
        in_patterns = others if config.decoding.wording and config.decoding.wording.patterns else ()
        # A table's run says no column that it was not trained on, unless the user asks for it.
        self.cells = (
            CellFilter(table, [*vocabulary.said, *required, *worded, *in_patterns], exact, self.only) if table else None
        )
        self.sayable = [name for name in relations if name in required or vocabulary.said.get(name, NEVER) != NEVER]
        self._conditions = list(table.conditions) if table else []
        self._key = column_keys if table else tf.identity
        cell = AS_A_CELL if columns else 0

        # Row 0 of each list is for a relation that is new.
        self.table = string_table(
            {column_key(name) if table else name: row for row, name in enumerate(relations, 1)}, 0
        )
        if_new = USUALLY if vocabulary.new_relations_said else SOMETIMES
        # What is read only for the user's patterns is owed no sentence where none of them fits.
        said = dict.fromkeys(set(in_patterns) - {*required, *worded}, NEVER) | vocabulary.said
        self._said = [if_new, *(said.get(name, if_new) for name in relations)]
        self._demanded = [0, *((name in required) + (name in foremost) for name in relations)]
        self._verbatim = [cell] + [
            EXACTLY if name in exact else 0 if name in vocabulary.reworded else cell for name in relations
        ]
        self._is_uncopied = [False, *(name in vocabulary.uncopied_columns for name in relations)]
        self._left_out = string_table(dict.fromkeys(vocabulary.left_out, 1), 0)
        self.tables = [self.table, self._left_out, *(self.cells.tables if self.cells else ())]
        self._subject_verbatim = EXACTLY if columns and columns.subject in exact else cell

    def __call__(self, triples: Facts, strict: tf.Tensor) -> Facts:
        """Return the triples with these marks, each `[batch, triples]`.

        `required` ones are always planned and only `allowed` ones ever are. The model does not see those that are not
        `shown`. An `owed` one gets a plain sentence if the text lacks it.
        """
        row, column = (self.table.lookup(self._key(triples[name])) for name in ("relation_name", "column"))
        said, demanded, present = (
            tf.gather(self._said, row),
            tf.gather(self._demanded, column) > 0,
            (triples["relation"] > 0) & (triples["value"][..., 1] != NO_SUBJECT),
        )
        said = tf.where(self._left_out.lookup(triples["fact"][..., 1]) > 0, NEVER, said)
        grades = tf.where(tf.gather(self._verbatim, column) == EXACTLY, EXACTLY, tf.gather(self._verbatim, row))
        withheld = triples["withheld"] * ints((triples["withheld"] != UNFORMATTED) | (grades < EXACTLY))
        is_condition = is_one_of(triples["relation_name"], self._conditions)
        # A condition with no words of its own is there for the sake of the facts that go with it.
        withheld *= ints((said != NEVER) | demanded | is_condition)
        wanted = present & ((said == USUALLY) | demanded | (strict & (not self._is_table)))
        # A model that has not learnt to word new relations would pass one off as a relation that it knows.
        shown = present & ((triples["relation"] != UNKNOWN) | self._words_new_relations | (not self._has_plan))
        # Nor can it word a new value of a column whose values it has only learnt to say in other words.
        has_no_wording = tf.gather(self._is_uncopied, row) & (triples["uncopied"][..., 1] == 0) & (said != NEVER)
        shown &= ~has_no_wording | (grades == EXACTLY)
        shown &= (withheld == 0) & ((triples["value"][..., 0] != NO_SUBJECT) | self._words_nameless)
        allowed = shown & ((said != NEVER) | (~is_condition & (not self._has_plan)))
        verbatim = tf.stack([tf.fill(tf.shape(row), self._subject_verbatim), grades], axis=-1)
        # A named thing is one slot, so it is exact wherever it stands if it is so anywhere.
        is_exact = is_among(flat(triples["name"]), flat(tf.where(verbatim == EXACTLY, triples["name"], "")))
        verbatim = tf.where(tf.reshape(is_exact, tf.shape(verbatim)), EXACTLY, verbatim)
        return triples | {
            "required": ints(wanted & allowed),
            "allowed": ints(allowed),
            "shown": ints(shown),
            "owed": ints(wanted & (strict | demanded | ~shown) & ~is_condition & (withheld != NOT_DEFINED)),
            "withheld": withheld,
            "verbatim": verbatim,
            "demanded": tf.gather(self._demanded, column),
            "plain": ints(wanted & ~shown & (not self._is_table)),
            "is_new": ints(present & (triples["relation"] == UNKNOWN) & (not self._is_table)),
            "has_room": ints(present),
            "no_room": tf.zeros_like(row),
            "uncopied": triples["uncopied"] * ints(verbatim < EXACTLY),
            "value_text": tf.where(verbatim == EXACTLY, triples["value"], triples["value_text"]),
            "plain_text": tf.where(grades == EXACTLY, "", triples["plain_text"]),
        }


def with_plain(facts: Facts, is_plain: tf.Tensor) -> Facts:
    """Return the facts with these kept from the model, and owed a sentence if it could have said them."""
    plain = tf.maximum(ints(is_plain), facts["plain"])
    kept = {name: facts[name] * (1 - plain) for name in ("required", "allowed", "shown")}
    return merged(facts, kept, {"owed": tf.maximum(facts["owed"], plain * facts["allowed"]), "plain": plain})
