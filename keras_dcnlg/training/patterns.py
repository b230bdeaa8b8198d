"""Give a table's ensemble the patterns of its training examples."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.lexicon.amending import corrected_text
from keras_dcnlg.patterns.learning import learn_patterns
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.patterns.preferences import Node
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.preparation.shortening import shortened_pairs
from keras_dcnlg.training.checker import JUDGED_INPUTS

MOST_TEXTS, MOST_TOKENS = 4000, 200_000
COPIES = 2.0  # Shortened ones, for each text.


def with_patterns(
    ensemble: Ensemble, prep: Preprocessor, examples: Sequence[Example], dev: Sequence[Example], verbose: bool
) -> Ensemble:
    """Return the ensemble with its table's patterns. They write its texts, unless those vary too much."""
    if (patterns := patterns_of(prep, ensemble.hierarchy, examples)) is None:
        return ensemble
    by_patterns = ensemble.replace(patterns=patterns)
    if ensemble.config.decoding.free:
        return by_patterns
    if _mostly(len(one.references) > 1 for one in evenly_spaced(examples, JUDGED_INPUTS)):
        cause = "Most rows have several texts"
    elif _mostly(one.fallback for one in by_patterns.generate(evenly_spaced(dev, JUDGED_INPUTS))):
        cause = "Patterns leave facts of most dev rows to plain sentences"
    else:
        return by_patterns
    if verbose:
        print(f"{cause}, so the networks will write. --set decoding.free=false uses the patterns.", file=sys.stderr)
    return by_patterns.with_decoding(free=True)


def _mostly(truths: Iterable[bool]) -> bool:
    counts = Counter(truths)
    return counts[True] > counts[False]


def patterns_of(prep: Preprocessor, hierarchy: Hierarchy | None, examples: Sequence[Example]) -> Patterns | None:
    """Return the patterns of a table, with the preferences of each of the hierarchy's nodes.

    Triples get none. Nor does a table whose texts pick single words from long cells, which only a network can.
    """
    if prep.table is None or any(column.lends_words for column in prep.table.columns.values()):
        return None
    most = min(MOST_TEXTS, int(MOST_TOKENS / prep.vocabulary.mean_length))
    sample = [one for one in evenly_spaced(examples, most) if one.references]
    groups = prep.align(sample)
    numbered = [(row, one) for row, own in enumerate(groups) for one in evenly_spaced(own, most // len(sample))]
    alignments = [alignment for _, alignment in numbered]
    texts = [corrected_text(alignment, prep.vocabulary) for alignment in alignments]
    shortened = [pair[1:] for pair in shortened_pairs(alignments, texts, prep.vocabulary.unsaid, COPIES)]
    nodes = [Node(-1, range(len(texts)))]
    if hierarchy:
        router, reached = hierarchy.router, hierarchy.router.route(prep.parse(sample))
        for index, node in enumerate(router.nodes[1:], 1):
            below = set(router.subtree(index))
            nodes.append(Node(node.parent, [at for at, (row, _) in enumerate(numbered) if reached[row] in below]))
    return learn_patterns(list(zip(alignments, texts, strict=True)), shortened, prep.vocabulary, prep.table, nodes)
