"""Settings that suit the size of the data."""

from collections.abc import Sequence

import numpy as np

from keras_dcnlg.checking.batches import MAX_FACTS
from keras_dcnlg.checking.samples import Sample
from keras_dcnlg.preprocessing.pairs import Pairs

WORK = 1.9e10  # In the units of `epoch_work`: what keeps a whole run within ten minutes on two slow cores.
OTHER_EPOCHS = 2  # Preparing the pairs costs about as much as this many epochs.
LEVEL_SHARE = 1 / 36  # Of the work, for each level of experts.
MIN_EPOCHS, MAX_EPOCHS = 3, 15
MAX_EXPERT_EPOCHS = 4
MIN_ROOT_STEPS, AMPLE_ROOT_STEPS = 400, 1000
INPUTS_PER_LEAF = 400
MIN_INPUTS_TO_SPLIT = 100
CHECKER_WORK = 6e6  # In tokens read, once for each fact and once more.
CHECKER_TEXTS_PER_REFERENCE, MIN_CHECKER_TEXTS = 20, 8000
EXPERT_LEARNING_RATES = {"subset": 2e-3, "full": 5e-4}


def batch_size(pairs: int) -> int:
    return 64 if pairs >= 8000 else 32 if pairs >= 2000 else 16 if pairs >= 500 else 8


def shards(pairs_seen: int, batch_size: int) -> int:
    """Return in how many parts a CPU takes each batch. A short training would not repay the tracing of a second."""
    return 2 if pairs_seen >= 30_000 and batch_size >= 32 else 1


def epoch_work(pairs: Pairs, vocabulary_size: int) -> float:
    """Return a rough cost, in word logits: the decoder, its attention and the planner."""
    tokens, positions = pairs.lengths("target"), pairs.lengths("source")
    steps = pairs.lengths("plan") + 1
    return float(np.sum(tokens * (vocabulary_size + 2500 + 30 * positions) + 400 * steps * pairs.lengths("triples")))


def root_epochs(work: float, steps_per_epoch: int, copies: float, effort: float = 1.0) -> int:
    """Return the root's epochs. With shortened `copies` of each pair, one epoch already repeats every text."""
    affordable = round(WORK / work) - OTHER_EPOCHS
    enough = min(MAX_EPOCHS, max(round(MAX_EPOCHS / (1 + copies)), AMPLE_ROOT_STEPS // steps_per_epoch))
    usual = max(MIN_EPOCHS, min(affordable, max(enough, min(MIN_ROOT_STEPS // steps_per_epoch, 100))))
    return max(1, round(effort * usual))


def expert_epochs(work: float) -> float:
    """Return an expert's epochs. Below one, it is the share of a cluster's inputs that its one epoch sees."""
    affordable = LEVEL_SHARE * WORK / work
    return min(round(affordable), MAX_EXPERT_EPOCHS) if affordable > 0.8 else affordable


def branches(inputs: int) -> tuple[int, ...]:
    if inputs < MIN_INPUTS_TO_SPLIT:
        return ()
    return 3, min(max(round(inputs / INPUTS_PER_LEAF), 6), 100)


def checker_texts(samples: Sequence[Sample]) -> int:
    """Return how many texts a checker is to train on, given the true ones."""
    work = np.mean([len(one.words) * (1 + min(len(one.facts), MAX_FACTS)) for one in samples])
    return min(max(CHECKER_TEXTS_PER_REFERENCE * len(samples), MIN_CHECKER_TEXTS), round(CHECKER_WORK / float(work)))
