"""Learn a run's patterns, then try them out to weigh the experts' merits and to count how often each is used."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.config import Config, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced, representative
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.models import Generator
from keras_dcnlg.patterns.learning.openings import Pair
from keras_dcnlg.patterns.learning.preferences import Node
from keras_dcnlg.patterns.learning.rows import learn_patterns
from keras_dcnlg.patterns.learning.triples import learn_relation_patterns
from keras_dcnlg.patterns.pattern import Pattern, Patterns
from keras_dcnlg.patterns.writing.rows import PatternWriter
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.shortening import shortened_pairs
from keras_dcnlg.runs.checkpoints import TAUGHT

MOST_TEXTS, MOST_TOKENS = 4000, 200_000  # Patterns are learnt from no more references than this.
SHORTENED_COPIES = 2.0  # For each reference.
TRIED_ROWS = 600  # So many rows are written to try the patterns out.
OF_A_RELATION, OF_A_SUBJECT = 200, 3  # So many inputs are read for a relation of triples, and with one subject.
BLENDS = (0.0, 0.5, 1.0)  # The weights that are tried for an expert's merits, beside the root's.
ROUNDS = 5  # Of choosing and counting. Each makes the patterns that were seldom chosen dearer.


def patterns_of(
    root: Generator,
    hierarchy: Hierarchy | None,
    examples: Sequence[Example],
    dev: Sequence[Example] = (),
    proposed: Sequence[Example] = (),
) -> Patterns:
    """Return the examples' patterns. A table's have the preferences of each of the hierarchy's nodes.

    Texts that a network has `proposed`, or that a pretrained root has taught, may add patterns but are no evidence.
    """
    prep, most = root.preprocessor, min(MOST_TEXTS, int(MOST_TOKENS / root.preprocessor.vocabulary.mean_length))
    if prep.table is None:
        return relation_patterns_of(prep, examples)
    given = [example for example in dict.fromkeys(evenly_spaced(examples, 2 * most)) if example.references]
    taught = [example for example in given if example.category == TAUGHT]
    sample = evenly_spaced([example for example in given if example.category != TAUGHT], most)
    rows, pairs = _aligned(prep, sample, most // max(len(sample), 1))
    alignments, texts = [alignment for alignment, _ in pairs], [text for _, text in pairs]
    shortened = [pair[1:] for pair in shortened_pairs(alignments, texts, prep.vocabulary.unsaid, SHORTENED_COPIES)]
    nodes = [Node(-1, range(len(pairs)))]
    if hierarchy:
        router, reached = hierarchy.router, hierarchy.router.route(prep.parse(sample))
        for index, node in enumerate(router.nodes[1:], 1):
            below = set(router.subtree(index))
            nodes.append(Node(node.parent, [at for at, row in enumerate(rows) if reached[row] in below]))
    _, of_networks = _aligned(prep, [*taught, *proposed], 1)
    learnt = learn_patterns(pairs, shortened, of_networks, prep.vocabulary, prep.table, nodes)
    if len(nodes) > 1 and (dev := [row for row in evenly_spaced(dev, TRIED_ROWS) if row.category != TAUGHT]):
        learnt = _best_blend(learnt, Trial(root, hierarchy, dev))
    return _with_shares(learnt, Trial(root, hierarchy, evenly_spaced(sample, TRIED_ROWS)))


class Trial:
    """Writes for some rows from one set of patterns after another, with the default settings and no tracing."""

    def __init__(self, root: Generator, hierarchy: Hierarchy | None, examples: Sequence[Example]) -> None:
        self.examples, self._config = examples, Config(data=root.preprocessor.config)
        self._inference, options = Inference(root, hierarchy, self._config), Options(beam=1)
        self._chunks = [
            (self._inference.describe(parts, options), self._inference.route(parts, options))
            for parts in root.preprocessor.parse(examples)
        ]

    def __call__(self, patterns: Patterns) -> tuple[list[str], list[list[Pattern]]]:
        """Return each row's text, and its patterns."""
        vocabulary, sayable = self._inference.vocabulary, self._inference.policy.sayable
        write, texts, used = PatternWriter(patterns, vocabulary, self._config, Wording(), None, sayable), [], []
        for facts, node in self._chunks:
            outputs = write(write.marked(facts), node, tf.constant(1), tf.as_string(node), tf.constant(False))
            texts += [text.decode() for text in outputs["text"][:, 0].numpy()]
            for lines in outputs["patterns"][:, 0].numpy():
                entries = (write.entries[int(number)] for number in lines.split()[::2])
                used.append([pattern for entry in entries for pattern in entry.patterns])
        return texts, used


def _aligned(prep: Preprocessor, examples: Sequence[Example], most: int) -> tuple[list[int], list[Pair]]:
    """Align up to `most` references of each example. Return the number of each one's example, and the pairs."""
    groups = prep.align(examples) if examples else []
    numbered = [(row, alignment) for row, group in enumerate(groups) for alignment in evenly_spaced(group, most)]
    return [row for row, _ in numbered], [(text, corrected_text(text, prep.vocabulary)) for _, text in numbered]


def relation_patterns_of(prep: Preprocessor, examples: Sequence[Example], least_uses: int = 2) -> Patterns:
    """Return the patterns of triples. They come from each relation's smallest inputs, whose sentences say the least."""
    inputs = dict.fromkeys(row for row in representative(examples, prep.config.shard_size) if row.references)
    taken, sample = Counter[tuple[str, ...]](), []
    for example in sorted(inputs, key=lambda row: (len(row.triples), zlib.crc32(str(row.triples).encode()))):
        keys = (triple[:2] for triple in example.triples)
        new = {key for key in keys if taken[key] < OF_A_SUBJECT and taken[key[1:]] < OF_A_RELATION}
        if new:
            taken.update([*new, *{key[1:] for key in new}])
            sample.append(example)
    _, pairs = _aligned(prep, sample, MOST_TEXTS)
    words = words_of_relations(list({triple.relation for alignment, _ in pairs for triple in alignment.triples}))
    return learn_relation_patterns(pairs, prep.vocabulary, words, least_uses)


def _best_blend(learnt: Patterns, dev: Trial) -> Patterns:
    """Return the patterns with the mix of the root's merits and the experts' that has the best BLEU."""
    from keras_dcnlg.evaluation import evaluate  # Slow to import, and not needed to generate.

    def blended(weight: float) -> Patterns:
        def mixed(values: tuple[float, ...]) -> tuple[float, ...]:
            return tuple((values[0] + weight * (np.array(values) - values[0])).round(3).tolist())

        patterns = [
            old.model_copy(update={"merits": mixed(old.merits), "places": mixed(old.places)}) for old in learnt.patterns
        ]
        return learnt.model_copy(update={"patterns": patterns})

    return max(map(blended, BLENDS), key=lambda blend: evaluate(dev.examples, dev(blend)[0], metrics="bleu")["bleu"])


def _with_shares(learnt: Patterns, train: Trial) -> Patterns:
    """Return the patterns with the share of the rows that each serves, once the rare ones have given way."""
    for _ in range(ROUNDS):
        uses = Counter(id(pattern) for used in train(learnt)[1] for pattern in used)
        patterns = [
            old.model_copy(update={"share": round(uses[id(old)] / len(train.examples), 4)}) for old in learnt.patterns
        ]
        learnt = learnt.model_copy(update={"patterns": patterns})
    return learnt
