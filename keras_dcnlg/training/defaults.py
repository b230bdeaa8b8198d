"""Settings that suit the size of the data."""

from collections.abc import Sequence

import numpy as np

from keras_dcnlg.checking.batches import MAX_FACTS
from keras_dcnlg.checking.samples import Sample
from keras_dcnlg.preprocessing.pairs import Pairs

WORK = 1.9e10  # The root's budget, in the units of `epoch_work`. It keeps a run within ten minutes on two slow cores.
PREPARING_EPOCHS = 2  # Preparing the pairs costs about as much as this many epochs.
LEVEL_SHARE = 1 / 36  # The share of `WORK` that each level of experts gets.
MIN_EPOCHS, MAX_EPOCHS, MAX_TINY_EPOCHS = 3, 15, 100  # For the root. Tiny data needs more, to reach `MIN_ROOT_STEPS`.
MIN_ROOT_STEPS, AMPLE_PAIRS = 400, 16_000  # Copies cut the epochs only so far that the root still sees ample pairs.
MAX_EXPERT_EPOCHS = 4
EXPERT_LEARNING_RATES = {"subset": 2e-3, "full": 5e-4}
MIN_INPUTS_TO_SPLIT, INPUTS_PER_LEAF = 100, 400
CHECKER_WORK = 6e6  # The checker's budget in tokens. It reads a text once, and once more for each fact.
CHECKER_TEXTS_PER_REFERENCE, MIN_CHECKER_TEXTS = 20, 8000


def batch_size(pairs: int) -> int:
    return 64 if pairs >= 4000 else 32 if pairs >= 2000 else 16 if pairs >= 500 else 8


def shards(pairs_seen: int, batch_size: int) -> int:
    """Return in how many parts a CPU takes each batch. A short training would not repay the tracing of a second."""
    return 2 if pairs_seen >= 30_000 and batch_size >= 32 else 1


def epoch_work(pairs: Pairs, vocabulary_size: int) -> float:
    """Return the rough cost of an epoch, in word logits: that of the decoder, its attention and the planner."""
    tokens, positions = pairs.lengths("target"), pairs.lengths("source")
    steps = pairs.lengths("plan") + 1
    return float(np.sum(tokens * (vocabulary_size + 2500 + 30 * positions) + 400 * steps * pairs.lengths("triples")))


def root_epochs(work: float, pairs: int, steps_per_epoch: int, copies: float, effort: float = 1.0) -> int:
    """Return the root's epochs. With shortened `copies` of each pair, one epoch already repeats every text."""
    affordable = round(WORK / work) - PREPARING_EPOCHS
    enough = min(MAX_EPOCHS, max(round(MAX_EPOCHS / (1 + copies)), AMPLE_PAIRS // pairs))
    wanted = max(enough, min(MIN_ROOT_STEPS // steps_per_epoch, MAX_TINY_EPOCHS))
    return max(1, round(effort * max(MIN_EPOCHS, min(affordable, wanted))))


def expert_epochs(work: float) -> float:
    """Return an expert's epochs. Below one, it is the share of a cluster's inputs that its one epoch sees."""
    affordable = LEVEL_SHARE * WORK / work
    return min(round(affordable), MAX_EXPERT_EPOCHS) if affordable > 0.8 else affordable


def branches(inputs: int) -> tuple[int, ...]:
    """Return the number of nodes on each level of the tree."""
    if inputs < MIN_INPUTS_TO_SPLIT:
        return ()
    return 3, min(max(round(inputs / INPUTS_PER_LEAF), 6), 100)


def checker_texts(samples: Sequence[Sample]) -> int:
    """Return how many texts a checker is to train on, given the true ones."""
    work = np.mean([len(sample.words) * (1 + min(len(sample.facts), MAX_FACTS)) for sample in samples])
    return min(max(CHECKER_TEXTS_PER_REFERENCE * len(samples), MIN_CHECKER_TEXTS), round(CHECKER_WORK / float(work)))
