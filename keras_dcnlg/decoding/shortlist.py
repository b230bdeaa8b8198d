"""The few words that are worth scoring for an input. Scoring them all would take most of the time of a search."""

from itertools import accumulate

import numpy as np
import tensorflow as tf

from keras_dcnlg.lexicon.companions import ALWAYS_LISTED
from keras_dcnlg.lexicon.vocabulary import FIRST_WORD, Vocabulary
from keras_dcnlg.tensors.ops import numbered, string_table
from keras_dcnlg.tensors.ragged import row_ids
from keras_dcnlg.tensors.types import Facts

FIRST, LAST = -1.0, 1e9


class Shortlist:
    """Ranks the vocabulary for each input, and lists the best words.

    First come the commonest words, pronouns and the input's own words; then those of the expert's corrections; and
    then, one from each in turn, the companions of the input's relations and the rest of the vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary_size = FIRST_WORD + len(vocabulary.words)
        gendered = vocabulary.language.gendered
        ranks = [
            FIRST if place < ALWAYS_LISTED or word.lower() in gendered else 1 + place - ALWAYS_LISTED
            for place, word in enumerate(vocabulary.shared_words)
        ]
        self._usual_ranks = np.array([2 * FIRST] * FIRST_WORD + ranks + [LAST] * vocabulary.added_words, "float32")

        lists = {f":{name}": (places, [*range(1, 1 + len(places))]) for name, places in vocabulary.companions.items()}
        for path, own in vocabulary.amendments.items():
            for name, places in own.companions.items():
                lists[f"{path}:{name}"] = (places, np.linspace(0, 1, len(places), endpoint=False).tolist())
        # List 0 is empty, for a relation that has none.
        self._bounds = np.array([0, 0, *accumulate(len(places) for places, _ in lists.values())], "int32")
        self._words = FIRST_WORD + np.array([place for places, _ in lists.values() for place in places], "int32")
        self._ranks = np.array([turn for _, ranks in lists.values() for turn in ranks], "float32")
        with tf.init_scope():
            self.table = string_table(numbered(lists, 1), 0)

    def __call__(self, triples: Facts, size: int, experts: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch, size]` word ids in ascending order.

        With `experts`, each row's path, their corrections count too.
        """
        batch, names = tf.shape(triples["relation"])[0], ":" + triples["relation_name"]
        lists = self.table.lookup(names if experts is None else tf.concat([names, experts[:, None] + names], axis=1))
        each, bounds = tf.reshape(lists, [-1]), tf.constant(self._bounds)
        entries = tf.ragged.range(tf.gather(bounds, each), tf.gather(bounds, each + 1))
        rows = row_ids(entries) // tf.shape(lists)[1]
        listed = rows * self.vocabulary_size + tf.gather(self._words, entries.flat_values)
        own_words = tf.concat([triples["relation_word"], triples["cell_word"]], axis=-1)
        own = tf.reshape(tf.range(batch)[:, None, None] * self.vocabulary_size + own_words, [-1])
        ranks = tf.math.unsorted_segment_min(
            tf.concat([tf.gather(self._ranks, entries.flat_values), tf.fill(tf.shape(own), FIRST)], axis=0),
            tf.concat([listed, own], axis=0),
            batch * self.vocabulary_size,
        )
        ranks = tf.minimum(tf.reshape(ranks, [batch, self.vocabulary_size]), self._usual_ranks)
        return tf.sort(tf.math.top_k(-ranks, size, sorted=False).indices)
