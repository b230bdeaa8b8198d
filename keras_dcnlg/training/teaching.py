"""Tune a pretrained root, and have it write the texts that the small models learn from."""

import dataclasses
import json
import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.checking import Reviewer
from keras_dcnlg.config import Config
from keras_dcnlg.config.wording import ColumnWording, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.recombining import recombined_inputs
from keras_dcnlg.data.shards import evenly_spaced, representative
from keras_dcnlg.data.splitting import hold_out
from keras_dcnlg.display import Progress
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.inference.familiarity import PRETRAINED
from keras_dcnlg.models import T5
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.recombining import said_flags
from keras_dcnlg.runs.checkpoints import TAUGHT, Checkpoint, Snapshot
from keras_dcnlg.training.checker import train_checker
from keras_dcnlg.training.fitting import ResumableStopping, adam, fit_with_early_stopping, warm_cosine
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.workers import WorkerGroup
from keras_dcnlg.values.cells import NO, YES, said_name

BEAM = 3  # As the pretrained root writes for the small models.
EPOCHS, MOST_PAIRS = 8, 10_000  # The default tuning ends at whichever comes first.
CHECKPOINTS = 4  # They are few, as each is some four times the size of the model.
DEV_INPUTS = 64  # The dev loss is only reported, so a small sample will do.
# A checker that has learnt from a few texts doubts much that is true, and most of all a new relation.
MAX_DOUBT, MAX_DOUBT_IF_NEW = 0.75, 0.9
SAMPLED_TEXTS = 1000  # So many examples show how the texts spell a flag's words.
LEAST_LIKELY = 0.25  # This share of the pretrained root's texts, those with the lowest scores, is not taught.
REAL_SHARE = 0.2  # The real examples are repeated until they are at least this share of the training data.


class Lessons(NamedTuple):
    """A tuned root, and the data and settings for the small models."""

    teacher: T5
    train: Sequence[Example]
    dev: Sequence[Example]
    config: Config
    report: dict[str, Any]


def teach(
    prep: Preprocessor,
    dev: Sequence[Example],
    unlabelled: Sequence[Example],
    config: Config,
    group: WorkerGroup,
    checkpoint: Checkpoint,
    logs: Logs,
) -> Lessons:
    """Tune `config.pretrained` on the examples that `prep` is adapted to, and add its best texts for other inputs."""
    keras.utils.set_random_seed(config.seed)
    examples = prep.examples
    teacher, report = _tune(prep, dev, config, group.together, checkpoint, logs)
    inputs = _inputs_to_write(examples, dev, unlabelled, config)
    if TAUGHT not in checkpoint.snapshots:
        texts = _passing_texts(teacher, examples, inputs, config, prep.verbose) if inputs else []
        # Every worker must train on the same texts, whatever its rounding.
        checkpoint.save(TAUGHT, Snapshot({"texts": json.loads(group.exchange(json.dumps(texts).encode())[0])}, {}))
    written = zip(inputs, checkpoint.snapshots[TAUGHT].facts["texts"], strict=True)
    taught = [dataclasses.replace(example, references=(text,), category=TAUGHT) for example, text in written if text]
    if prep.verbose and inputs:
        print(
            f"{len(taught):,} of the pretrained root's {len(inputs):,} texts are kept to learn from.", file=sys.stderr
        )
    if taught:
        kept, held = hold_out(taught, config.data.dev_share, config.seed)
        examples, dev = [*examples] * math.ceil(REAL_SHARE * len(kept) / len(examples)) + [*kept], [*dev, *held]
    # Recombined rows repeat their cells, which would make any column look like a category.
    given = {triple.relation for example in examples for triple in example.triples}
    kinds = {name: column.kind for name, column in prep.table.columns.items() if name in given} if prep.table else {}
    config = config.updated({"data": {"language": prep.language.tag, "kinds": kinds}})
    return Lessons(teacher, examples, dev, config, report | {"written": len(inputs), "taught": len(taught)})


def _tune(
    prep: Preprocessor,
    dev: Sequence[Example],
    config: Config,
    strategy: tf.distribute.Strategy,
    checkpoint: Checkpoint,
    logs: Logs,
) -> tuple[T5, dict[str, Any]]:
    """Return the tuned root, and a report. It never stops early: its texts go on improving as its dev loss rises."""
    examples, settings, rng = prep.examples, config.pretrained, np.random.default_rng(config.seed)
    with strategy.scope():
        teacher = T5(prep, pretrained=settings.name)
    pairs = teacher.pairs(examples, prep.copies_for(examples))
    count = round(settings.epochs * len(pairs)) if settings.epochs else min(EPOCHS * len(pairs), MOST_PAIRS)
    # Evenly spaced draws by weight. Each `fit` epoch is one part of them, after which there is a checkpoint.
    bounds, count = np.cumsum(pairs.weights), max(count, CHECKPOINTS)
    drawn = np.searchsorted(bounds, (np.arange(count) + 0.5) / count * bounds[-1])
    parts = [pairs.of_rows(rows) for rows in np.array_split(rng.permutation(drawn), CHECKPOINTS)]
    steps = sum(int(part.dataset(settings.batch_size).cardinality()) for part in parts)
    with strategy.scope():
        teacher.compile(optimizer=adam(warm_cosine(settings.learning_rate, steps, steps // 10)))
        teacher.optimizer.build(teacher.trainable_variables)
    dev_pairs = teacher.pairs(evenly_spaced(dev, DEV_INPUTS)) if dev else None
    dev_batches = dev_pairs.distributed(strategy, settings.batch_size, shuffle=False) if dev_pairs else None
    with Progress("Tuning the pretrained root", CHECKPOINTS, prep.verbose) as progress:
        stopping = ResumableStopping(None, checkpoint, PRETRAINED)
        for number in range(min(stopping.epochs, CHECKPOINTS - 1), CHECKPOINTS):
            batches = parts[number].distributed(strategy, settings.batch_size, seed=config.seed)
            callbacks = [ShowProgress(progress, 1), *logs.losses(PRETRAINED)]
            _, loss = fit_with_early_stopping(teacher, batches, dev_batches, number + 1, stopping, callbacks)
    report = {"inputs": len(examples), "pairs": len(drawn), "dev_loss": loss}
    return teacher.clone(), {"name": settings.name, "revision": teacher.revision, **report}


def _inputs_to_write(
    examples: Sequence[Example], dev: Sequence[Example], unlabelled: Sequence[Example], config: Config
) -> list[Example]:
    """Return the unlabelled inputs that are new, and then recombined ones. None of them is a dev input."""
    known = {frozenset(example.triples) for example in (*examples, *dev)}
    distinct = {frozenset(example.triples): example for example in unlabelled}
    new = [example for facts, example in distinct.items() if facts not in known]
    given = [*representative(examples, config.data.shard_size), *new]
    more = recombined_inputs(
        given, config.pretrained.facts - sum(len(example.triples) for example in given), config.seed
    )
    return new + [example for example in more if frozenset(example.triples) not in known]


def _passing_texts(
    teacher: T5, examples: Sequence[Example], inputs: Sequence[Example], config: Config, verbose: bool
) -> list[str]:
    """Return a text for each input, or "" where it has a fault or is among the least likely with as many values."""
    prep = teacher.preprocessor
    checker = train_checker(prep, examples, config, verbose) if config.checker.enabled else None
    # No rewrites: the small models should not learn plain sentences in place of the faulty ones.
    decoding: dict[str, Any] = {"beam": BEAM, "rewrites": False, "only": (), "max_words": None}
    decoding["wording"] = _flag_sentences(prep, examples)
    has_new = any(triple.relation not in prep.vocabulary.said for example in inputs for triple in example.triples)
    decoding["max_doubt"] = MAX_DOUBT_IF_NEW if has_new else MAX_DOUBT
    writer = Ensemble(teacher, config=config.updated({"decoding": decoding}), reviewer=checker and Reviewer([checker]))
    results, scores = writer.generate(inputs, verbose=verbose), defaultdict[int, list[float]](list)
    for result in results:
        scores[len(result.spans)].append(result.score)
    least = {size: np.quantile(of_size, LEAST_LIKELY, method="lower") for size, of_size in scores.items()}
    return ["" if result.faults or result.score < least[len(result.spans)] else result.text for result in results]


def _flag_sentences(prep: Preprocessor, examples: Sequence[Example]) -> Wording:
    """Return rules that give each flag a plain sentence. From a few texts, T5 may learn to say a no as a yes."""
    texts = "\n".join(text for example in evenly_spaced(examples, SAMPLED_TEXTS) for text in example.references)
    plain, columns = [prep.language.fallback_without_subject] * 2, {}
    for name in said_flags(prep.vocabulary):
        words = said_name(name, prep.table)
        both = prep.language.flag_sentences(words, texts, has_subject=False) or plain
        sentences = (sentence.replace("{relation}", " ".join(words)) for sentence in both)
        columns[name] = ColumnWording(sentences=dict(zip((YES, NO), sentences, strict=True)))
    return Wording(columns=columns)
