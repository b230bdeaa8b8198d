"""Search for the patterns that say each of a row's facts once, in the graph."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.patterns.pattern import Pattern
from keras_dcnlg.tensors.ops import flat, floats, growing_loop, into_rows, ints, masked, take, uniforms_from

# What each flaw of a text costs, in the order in which flaws are accepted. Merits differ by a few units.
OUT_OF_PLACE = 12.0  # An opening sentence that follows, or another that opens.
THIN, REPEATED, PLAIN = 30.0, 50.0, 100.0  # Only the user's patterns may repeat a fact.
UNSAID, NAMELESS = 200.0, 400.0  # A required fact, and a text that does not start by naming its subject.
WRITTEN = 1000.0  # Gained for each topic of a user's pattern.
# A pattern costs this for each factor e by which fewer rows use it than is common. So a short list serves most rows.
COMMON, UNUSED, RARITY = 0.02, 0.001, 2.0
OPENING = 2.0  # So much is taken off the place of a sentence that is to stand first.
NEVER = -1e6
LEAST_WIDTH, SPARE = 5, 3  # So many times the width are drawn, of which those that say the same count as one.


class Choice(NamedTuple):
    patterns: tf.Tensor  # [batch, texts, sentences]: indices from 1, in the text's order; 0 pads.
    merit: tf.Tensor  # [batch, texts]


class Chooser:
    """Holds what each pattern says. A topic is a relation, or a sentence that says none.

    Pattern 0 says nothing. To choose it leaves out the topic whose turn it is.

    Attributes:
        relations: Those that patterns say. They are the first topics.
        says: `[1 + patterns, topics]`.
    """

    def __init__(self, patterns: Sequence[Pattern], has_subject: bool) -> None:
        # Those with the fewest patterns take their turns first, as they leave the least choice.
        counts = Counter(name for pattern in patterns if pattern.origin == "learnt" for name in pattern.says)
        self.relations = sorted(
            {name for pattern in patterns for name in pattern.says}, key=lambda name: (counts[name], name)
        )
        said = [pattern.topics for pattern in patterns]
        self.says = incidence(
            [[], *said], [*dict.fromkeys([*self.relations, *(n for topics in said for n in topics), ""])]
        )
        nodes = max((len(pattern.merits) for pattern in patterns), default=1)

        def by_node(rows: list[tuple[float, ...]]) -> np.ndarray:
            return np.array([np.broadcast_to(row, nodes) for row in [(0.0,), *rows]], "float32").T

        shares = np.array([1.0, *(pattern.share for pattern in patterns)])
        self._merits = by_node([pattern.merits for pattern in patterns])
        self._rarities = (RARITY * np.log(COMMON / np.clip(shares, UNUSED, COMMON))).astype("float32")
        self._places = by_node([pattern.places for pattern in patterns])
        # An opening with no name stands beside the sentence that has it, in the references' order.
        self._places[:, [False, *(_is_unnamed_opening(pattern, has_subject) for pattern in patterns)]] -= OPENING
        none = [0.0, NAMELESS if has_subject else OUT_OF_PLACE, 0.0, 0.0]
        costs = [none, *(_costs(pattern, has_subject, number) for number, pattern in enumerate(patterns))]
        self._cost, self._to_open, self._to_follow, self._to_repeat = np.array(costs, "float32").T
        # Patterns of one kind can stand in for each other in any text.
        self._kinds = (
            np.unique(np.c_[self.says, np.array(costs)[:, 1:]], axis=0, return_inverse=True)[1].astype("int32").ravel()
        )

    def __call__(
        self,
        fits: tf.Tensor,
        required: tf.Tensor,
        node: tf.Tensor,
        beam: tf.Tensor,
        sampling: tuple[tf.Tensor, tf.Tensor],
    ) -> Choice:
        """Return each row's best texts, at least `beam` of them.

        Args:
            fits: `[batch, 1 + patterns]` bool.
            required: `[batch, relations]` bool.
            node: `[batch]`: whose preferences count.
            beam: The width of the search.
            sampling: `[batch]` strings that decide the noise, and how much Gumbel noise each merit gets.
        """
        node, width = tf.where(node < len(self._places), node, 0), tf.maximum(beam, LEAST_WIDTH)
        # Only the few that fit are searched. Pattern 0 stays the first.
        rows, fitting = tf.unstack(ints(tf.where(fits)), 2, axis=1)
        merits, rarity = tf.gather(self._merits, node), tf.gather(self._rarities, fitting)
        seeds, noise = sampling  # A sample is meant to vary, so a rare pattern costs nothing there.

        def drawn() -> tf.Tensor:
            return -noise * tf.math.log(-tf.math.log(uniforms_from(tf.gather(seeds, rows), fitting[:, None])[:, 0]))

        gains = tf.cond(noise > 0, drawn, lambda: -rarity)
        gains += tf.gather_nd(merits, tf.stack([rows, fitting], axis=1)) - tf.gather(self._cost, fitting)
        kinds = rows * len(self._kinds) + tf.gather(self._kinds, fitting)
        is_best = gains == tf.gather(tf.math.unsorted_segment_max(gains, kinds, tf.size(fits)), kinds)
        rows, fitting, gains = masked((rows, fitting, gains), is_best | (beam > 1))  # Alternatives need the others.
        candidates, gains = (
            tf.pad(into_rows(cells, rows, tf.size(node), blank), [[0, 0], [0, SPARE * width]], constant_values=blank)
            for cells, blank in ((fitting, 0), (gains, 4 * NEVER))
        )
        stock = self.says.shape[1] - len(self.relations)
        lost = tf.pad(UNSAID * floats(required), [[0, 0], [0, stock]], constant_values=THIN)
        scores, chosen = self._search(candidates, gains, lost, width)

        chosen = take(candidates, chosen)
        places = take(tf.gather(self._places, node), chosen)
        places = tf.where(tf.range(tf.shape(chosen)[2]) == 0, tf.minimum(places - OPENING, -1), places)
        chosen = tf.gather(chosen, tf.argsort(places, stable=True), batch_dims=2)
        # A text with more flaws than the best is no alternative to it, and gives way to a copy.
        chosen = tf.where((scores > scores[:, :1] - 0.9 * THIN)[..., None], chosen, chosen[:, :1])
        return Choice(chosen, tf.reduce_sum(take(merits, chosen), axis=-1))

    def _search(
        self, candidates: tf.Tensor, gains: tf.Tensor, lost: tf.Tensor, width: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `[batch, width]` scores of the best texts, and their places among the `[batch, any]` candidates.

        A text starts with its opening sentence. Each step then says the first topic that is left, or leaves it out
        at the cost in `lost`.
        """
        says, count, topics = tf.gather(self.says, candidates), tf.shape(candidates)[1], tf.range(self.says.shape[1])
        to_open, to_follow, to_repeat = (
            tf.gather(costs, candidates) for costs in (self._to_open, self._to_follow, self._to_repeat)
        )
        # What each topic is likely to gain. Without it, a text would look better just for having said more.
        shares = (gains / tf.maximum(tf.reduce_sum(says, axis=2), 1) - to_follow)[..., None]
        worth = tf.reduce_max(tf.minimum(shares, NEVER - 2 * NEVER * says), axis=1)
        is_closed = worth < NEVER / len(self.says[0]) / 2
        worth = tf.where(is_closed, 0.0, tf.maximum(worth, -lost))
        gains, lost = gains - tf.linalg.matvec(says, worth), -lost - worth
        following, by_topic, is_none = (gains - to_follow)[:, None], tf.transpose(says, [0, 2, 1]), tf.range(count) == 0

        def best(options: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return tf.math.top_k(options, SPARE * width)

        def step(scores: tf.Tensor, done: tf.Tensor, chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            topic, is_over = tf.argmin(ints(done), axis=-1, output_type=tf.int32), tf.reduce_all(done, axis=-1)
            options = following - tf.matmul(floats(done), by_topic) * to_repeat[:, None]
            options = tf.where((take(by_topic, topic) > 0) & ~is_over[..., None], options, NEVER)
            options = tf.where(is_none, (take(lost, topic) * floats(~is_over))[..., None], options)
            scores, places = best(flat(scores[..., None] + options))
            origin, pattern = places // count, places % count
            done = take(done, origin) | (take(says, pattern) > 0) | (take(topic, origin)[..., None] == topics)
            return _distinct(scores, done, tf.concat([take(chosen, origin), pattern[..., None]], axis=-1), width)

        scores, chosen = best(gains - to_open)
        start = _distinct(scores, (take(says, chosen) > 0) | is_closed[:, None], chosen[..., None], width)
        scores, _, chosen = growing_loop(lambda _, done, __: ~tf.reduce_all(done), step, *start)
        return scores, chosen


def incidence(rows: Sequence[Sequence[object]], columns: Sequence[object]) -> np.ndarray:
    """Return 1 where a row has a column."""
    places, table = {column: at for at, column in enumerate(columns)}, np.zeros((len(rows), len(columns)), "float32")
    for row, entries in zip(table, rows, strict=True):
        row[[places[entry] for entry in entries if entry in places]] = 1
    return table


def _costs(pattern: Pattern, has_subject: bool, number: int) -> list[float]:
    """Return what a pattern costs anywhere, as the first sentence, as a later one, and for each fact said again."""
    can_open = pattern.names_subject if has_subject else pattern.opens
    if pattern.origin == "written":  # The more conditions it has, the better it suits. Among equals, the first wins.
        cost = 1 - WRITTEN * len(pattern.topics) - 2 * len(pattern.when)
        return [cost, (not pattern.opens) + number * 1e-3 if can_open else -NEVER, 0, REPEATED]
    cost = PLAIN - len(pattern.when) if pattern.origin == "plain" else THIN * pattern.is_thin
    to_follow = OUT_OF_PLACE * (pattern.opens and can_open)
    return [cost, OUT_OF_PLACE * (not pattern.opens) if can_open else -NEVER, to_follow, -NEVER]


def _is_unnamed_opening(pattern: Pattern, has_subject: bool) -> bool:
    return has_subject and pattern.opens and not pattern.names_subject and pattern.origin == "learnt"


def _distinct(
    scores: tf.Tensor, done: tf.Tensor, chosen: tf.Tensor, width: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Keep the best of the ranked texts. Of unfinished ones that have said the same, only the first can win."""
    marks, place = 2 * floats(done) - 1, tf.range(tf.shape(done)[1])
    is_same = tf.matmul(marks, marks, transpose_b=True) == floats(tf.shape(done)[2])
    is_needless = tf.reduce_any(is_same & (place < place[:, None]), axis=-1) & ~tf.reduce_all(done, axis=-1)
    scores, kept = tf.math.top_k(tf.where(is_needless, NEVER, scores), width)
    return scores, take(done, kept) | (scores < NEVER / 2)[..., None], take(chosen, kept)
