"""Train a generator from random weights on all the data."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.compat import all_layers
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import frozen, representative
from keras_dcnlg.display import Progress
from keras_dcnlg.errors import InputError
from keras_dcnlg.layers import SummedEmbedding
from keras_dcnlg.models import T5, Generator, create
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import PREFIXES, ROOT, InputVectors
from keras_dcnlg.runs.checkpoints import Checkpoint
from keras_dcnlg.training import defaults
from keras_dcnlg.training.fitting import ResumableStopping, adam, fit_with_early_stopping, muon, warm_cosine
from keras_dcnlg.training.logs import Logs

WARM_UP_STEPS = 100


def train_root(
    prep: Preprocessor,
    examples: Sequence[Example],
    dev: Sequence[Example],
    config: Config,
    strategy: tf.distribute.Strategy,
    checkpoint: Checkpoint | None = None,
    logs: Logs | None = None,
    name: str = ROOT,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> tuple[Generator, dict[str, Any]]:
    """Train the model that `config.model` describes, and return it with a report. `name` tells a run's roots apart."""
    if config.model.architecture == T5.architecture:
        raise InputError("model.architecture: 't5' cannot start from nothing. Use --pretrained (pretrained.name).")
    settings, copies = config.training, prep.copies_for(examples)
    prep.examples = prep.examples or frozen(examples)  # A loaded preprocessor has none.
    with strategy.scope():
        root = create(prep, dtype="mixed_bfloat16" if settings.mixed_precision else None, **config.model.model_dump())
    report = {"architecture": config.model.architecture, "inputs": len(examples), "dev_inputs": len(dev)}
    if not root.trainable_weights:
        return root, report | {"epochs": 0, "dev_loss": None}

    pairs = root.pairs(examples, copies)
    batch_size = settings.batch_size or defaults.batch_size(len(pairs))
    steps_per_epoch = int(pairs.dataset(batch_size).cardinality())
    epochs = settings.epochs or defaults.root_epochs(
        defaults.epoch_work(pairs, len(prep.vocabulary.words)), len(pairs), steps_per_epoch, copies, settings.effort
    )
    with strategy.scope():
        steps = epochs * steps_per_epoch
        schedule = warm_cosine(settings.learning_rate, steps, min(WARM_UP_STEPS, steps // 10))
        root.compile(optimizer=muon(schedule) if settings.optimizer == "muon" else adam(settings.learning_rate))
        root.optimizer.build(root.trainable_variables)
    if strategy.num_replicas_in_sync == 1 and not tf.config.list_logical_devices("GPU"):
        root.shards = defaults.shards(epochs * len(pairs), batch_size)
    if settings.word2vec:
        inputs = prep.routed_triples(representative(examples, prep.config.shard_size))
        start_from_vectors(root, InputVectors.learn(inputs, config.hierarchy.vector_size, False, config.seed))

    # A tiny corpus needs more patience: an epoch is a few noisy steps, and its dev set says little.
    patience = max(settings.patience, defaults.MIN_ROOT_STEPS // 2 // steps_per_epoch)
    stopping = ResumableStopping(patience, checkpoint, name)
    batches = pairs.distributed(strategy, batch_size, seed=config.seed, weighted=True, first_epoch=stopping.epochs)
    dev_batches = root.pairs(dev, copies).distributed(strategy, 2 * batch_size, shuffle=False) if dev else None
    resumed = f" after epoch {stopping.epochs}" if stopping.epochs else ""
    with Progress(f"Training {'the root' if name == ROOT else name}{resumed}", 1, prep.verbose) as progress:
        logging = [*logs.losses(name), *logs.texts(name, dev, epochs)] if logs else []
        callbacks = [ShowProgress(progress, 1), *logging, *callbacks]
        epochs, loss = fit_with_early_stopping(root, batches, dev_batches, epochs, stopping, callbacks)
    return root, report | {"epochs": epochs, "dev_loss": loss}


def start_from_vectors(model: Generator, vectors: InputVectors) -> None:
    """Set the embeddings of values and relations to their Word2Vec vectors, repeated or cut to fit the width."""
    vocabulary, learnt = model.preprocessor.vocabulary, dict(zip(vectors.tokens, vectors.vectors, strict=True))
    values, relations = (PREFIXES[0], vocabulary.values), (PREFIXES[1], vocabulary.relations)
    planning = model.planner.weights if model.planner else []
    for layer in all_layers(model):
        if not isinstance(layer, SummedEmbedding) or any(weight is layer.table for weight in planning):
            continue
        table = layer.table.numpy()
        for feature, (prefix, names) in {"identity": values, "relation": relations, "field": relations}.items():
            for row, name in enumerate(names if feature in layer.sizes else (), layer.offset_of(feature) + FIRST_ENTRY):
                if prefix + name in learnt:
                    table[row] = np.resize(learnt[prefix + name], layer.units)
        layer.table.assign(table)
