"""Search for the patterns that say each of a row's facts once, in the graph."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.patterns.pattern import Pattern
from keras_dcnlg.tensors.ops import flat, floats, growing_loop, ints, take, uniforms_from

THIN, PLAIN = 30.0, 100.0  # What a thin pattern costs, and a required fact that none says. Merits are far smaller.
NEVER = -1e6
LEAST_WIDTH, SPARE = 12, 4  # So many times the width are drawn, of which those that say the same count as one.


class Choice(NamedTuple):
    patterns: tf.Tensor  # [batch, texts, sentences]: indices from 1, in the text's order; 0 pads.
    merit: tf.Tensor  # [batch, texts]


class Chooser:
    """Holds what each pattern says and needs. A topic is a relation, or a sentence that says none.

    Attributes:
        relations: Those that patterns say. They are the first topics.
        tests: The facts that patterns need.
        needs_opener: Whether a text must start with an opening pattern, which names the subject.
    """

    def __init__(self, patterns: Sequence[Pattern], has_subject: bool) -> None:
        self.needs_opener = has_subject
        # Those with the fewest patterns take their turns first, as they leave the least choice.
        self.relations = [
            name for name, _ in Counter(name for one in patterns for name in one.says).most_common()[::-1]
        ]
        self.tests = list(dict.fromkeys(fact for one in patterns for fact in one.when))
        said = [one.topics for one in patterns]
        topics = list(dict.fromkeys([*self.relations, *(name for names in said for name in names), ""]))
        # Pattern 0 says nothing. To choose it leaves out the topic whose turn it is.
        self._says = _table([[], *said], topics)
        copied = [[part.relation for part in one.parts if not part.text] for one in patterns]
        worded = [[part.relation for part in one.parts if part.value] for one in patterns]
        self._needs = np.concatenate(
            [
                *(_table([[], *rows], self.relations) for rows in (copied, worded)),
                _table([[], *(one.when for one in patterns)], self.tests),
            ],
            axis=1,
        )
        self._opens = np.array([False, *(one.opens for one in patterns)])
        blank = [0.0] * max((len(one.merits) for one in patterns), default=1)
        merits = np.array([blank, *(one.merits for one in patterns)], "float32").T
        self._merits = merits - THIN * np.array([False, *(one.is_thin for one in patterns)], "float32")
        self._places = np.array([[2.0] * len(blank), *(one.places for one in patterns)], "float32").T - 2 * self._opens
        self._places = self._places.astype("float32")
        # What a topic is likely to gain, so that a text which has said more does not look better for that alone.
        shares = (merits[0] / np.maximum(self._says.sum(axis=1), 1))[:, None]
        self._worth = np.where(self._says > 0, shares, 0).max(axis=0).astype("float32")

    def __call__(
        self,
        offers: tf.Tensor,
        has_name: tf.Tensor,
        required: tf.Tensor,
        node: tf.Tensor,
        beam: tf.Tensor,
        seeds: tf.Tensor,
        noise: tf.Tensor,
    ) -> Choice:
        """Return each row's best texts, at least `beam` of them.

        Args:
            offers: `[batch, any]` bool: whether each relation may be copied, may be worded, and each test holds.
            has_name: `[batch, 1]` bool. No pattern fits a row that lacks its subject.
            required: `[batch, relations]` bool.
            node: `[batch]`: whose preferences count.
            beam: The width of the search.
            seeds: `[batch]` strings that decide the noise.
            noise: How much Gumbel noise each merit gets.
        """
        batch, (count, topics), width = tf.size(node), self._says.shape, tf.maximum(beam, LEAST_WIDTH)
        node = tf.where(node < len(self._merits), node, 0)
        fits = has_name & (tf.matmul(floats(~offers), self._needs, transpose_b=True) == 0)
        gumbel = tf.cond(
            noise > 0,
            lambda: -noise * tf.math.log(-tf.math.log(uniforms_from(seeds, tf.range(count)))),
            lambda: tf.zeros([batch, count]),
        )
        gains = tf.where(fits, tf.gather(self._merits - self._says @ self._worth, node) + gumbel, NEVER)
        lost = -tf.pad(PLAIN * floats(required), [[0, 0], [0, topics - len(self.relations)]], constant_values=0)
        lost -= np.r_[self._worth[: len(self.relations)], [THIN] * (topics - len(self.relations))].astype("float32")
        is_open = tf.matmul(floats(fits), self._says) > 0
        is_none = tf.range(count) == 0

        first = tf.where(is_none, -PLAIN * topics, tf.where(self._opens, gains, NEVER))
        first = tf.pad(first, [[0, 0], [0, SPARE * width]], constant_values=NEVER)
        scores, chosen = tf.math.top_k(first, SPARE * width)
        chosen = tf.where(chosen < count, chosen, 0)
        # With no opening sentence, no other has a subject to refer back to.
        done = (tf.gather(self._says, chosen) > 0) | ~is_open[:, None] | ((chosen == 0) & self.needs_opener)[..., None]
        gains, columns = tf.where(self._opens, NEVER, gains), tf.constant(self._says.T > 0)

        def step(scores: tf.Tensor, done: tf.Tensor, chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            topic, is_over = tf.argmin(ints(done), axis=-1, output_type=tf.int32), tf.reduce_all(done, axis=-1)
            clashes = tf.tensordot(floats(done), self._says.T, 1) > 0
            options = tf.where(tf.gather(columns, topic) & ~clashes, gains[:, None], NEVER)
            options = tf.where(is_none, (take(lost, topic) * floats(~is_over))[..., None], options)
            scores, best = tf.math.top_k(
                tf.pad(flat(scores[..., None] + options), [[0, 0], [0, SPARE * width]], constant_values=2 * NEVER),
                SPARE * width,
            )
            origin, pattern = tf.minimum(best // count, width - 1), best % count
            done = take(done, origin) | (tf.gather(self._says, pattern) > 0)
            done |= take(topic, origin)[..., None] == tf.range(topics)
            return _distinct(scores, done, tf.concat([take(chosen, origin), pattern[..., None]], axis=-1), width)

        start = _distinct(scores, done, chosen[..., None], width)
        scores, _, chosen = growing_loop(lambda _, done, __: ~tf.reduce_all(done), step, *start)
        places = take(tf.gather(self._places, node), chosen)
        chosen = tf.gather(chosen, tf.argsort(places, stable=True), batch_dims=2)
        merit = tf.reduce_sum(take(tf.gather(self._merits, node), chosen), axis=-1)
        # A text with more faults than the best is no alternative to it, and gives way to a copy.
        is_fit = scores > scores[:, :1] - THIN / 2
        return Choice(tf.where(is_fit[..., None], chosen, chosen[:, :1]), tf.where(is_fit, merit, merit[:, :1]))


def _distinct(
    scores: tf.Tensor, done: tf.Tensor, chosen: tf.Tensor, width: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Keep the best of the ranked texts. Of unfinished ones that have said the same, only the first can win."""
    marks, place = 2 * floats(done) - 1, tf.range(tf.shape(done)[1])
    is_same = tf.matmul(marks, marks, transpose_b=True) == floats(tf.shape(done)[2])
    is_needless = tf.reduce_any(is_same & (place < place[:, None]), axis=-1) & ~tf.reduce_all(done, axis=-1)
    scores, kept = tf.math.top_k(tf.where(is_needless, NEVER, scores), width)
    return scores, take(done, kept) | (scores < NEVER / 2)[..., None], take(chosen, kept)


def _table(rows: list, columns: list) -> np.ndarray:
    """Return 1 where a row has a column."""
    places, table = {one: at for at, one in enumerate(columns)}, np.zeros((len(rows), len(columns)), "float32")
    for row, own in zip(table, rows, strict=True):
        row[[places[one] for one in own if one in places]] = 1
    return table
