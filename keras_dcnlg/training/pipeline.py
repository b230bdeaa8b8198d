"""From examples to a saved run, as `dcnlg train` does it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.models import Generator, Seq2Seq
from keras_dcnlg.progress import Progress
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.training import defaults
from keras_dcnlg.training.builder import HierarchyBuilder
from keras_dcnlg.training.fitting import fit_with_early_stopping, mirrored_strategy, muon, node_logs

WARM_UP_STEPS = 100


def train(
    examples: Sequence[Example],
    dev: Sequence[Example] | None = None,
    *,
    out: str | Path | None = None,
    config: Config | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Ensemble:
    """Train a root and its hierarchy, with settings that suit the data.

    Args:
        examples: The training examples.
        dev: Examples for early stopping. By default, some training inputs are held out.
        out: A run folder for the logs and the result.
        config: The settings.
        overwrite: Whether a run in `out` may be replaced. It stays usable until the new one is whole.
        verbose: Whether to show progress.
    """
    config = config or Config()
    examples, dev = training_split(examples, dev, config)
    if out is not None and not overwrite:
        runs.refuse_existing(Path(out), with_logs=True)
    log_dir = None if out is None else runs.start_logs(Path(out))

    keras.utils.set_random_seed(config.seed)
    strategy = mirrored_strategy()
    prep = Preprocessor(
        verbose, **config.data.model_dump() | {"columns": config.data.columns or shared_columns(examples)}
    )
    prep.align([*examples, *dev])  # Together, so that one warning counts every reference that is cut.
    prep.adapt(examples)
    root, report = _train_root(prep, examples, dev, config, strategy, log_dir)

    settings = config.hierarchy.model_dump()
    if cap := config.training.epochs:
        settings["epochs"] = min(settings["epochs"] or defaults.MAX_EXPERT_EPOCHS, cap)
    builder = HierarchyBuilder(strategy=strategy, log_dir=log_dir, seed=config.seed, verbose=verbose, **settings)
    built = builder.fit(root, examples, dev)
    config = config.updated({"hierarchy": built.config.hierarchy.model_dump()})
    ensemble = Ensemble(root, built.hierarchy, config, built.metrics | {ROOT: report})
    if out is not None:
        ensemble.save(out, overwrite=overwrite)
    return ensemble


def _train_root(
    prep: Preprocessor,
    examples: Sequence[Example],
    dev: Sequence[Example],
    config: Config,
    strategy: tf.distribute.Strategy,
    log_dir: Path | None,
) -> tuple[Generator, dict[str, Any]]:
    settings = config.training
    pairs = prep.pairs(examples)
    batch_size = settings.batch_size or defaults.batch_size(len(pairs))
    batches = pairs.distributed(strategy, batch_size, seed=config.seed, weighted=True)
    dev_batches = prep.pairs(dev).distributed(strategy, 2 * batch_size, shuffle=False) if dev else None
    steps_per_epoch = int(batches.cardinality)
    epochs = settings.epochs or defaults.root_epochs(
        defaults.epoch_work(pairs, len(prep.vocabulary.words)), steps_per_epoch, settings.effort
    )
    steps = epochs * steps_per_epoch
    warm_up = min(WARM_UP_STEPS, steps // 10)
    schedule = keras.optimizers.schedules.CosineDecay(
        settings.learning_rate / 100, steps - warm_up, warmup_target=settings.learning_rate, warmup_steps=warm_up
    )
    with strategy.scope():
        root = Seq2Seq(prep, **config.model.model_dump())
        root.compile(optimizer=muon(schedule), jit_compile=False)
    # An epoch of a tiny corpus is a few noisy steps, and a dev set of a few inputs says little.
    patience = max(settings.patience, defaults.MIN_ROOT_STEPS // 2 // steps_per_epoch)
    with Progress("Training the root", 1, prep.verbose) as progress:
        callbacks = [ShowProgress(progress, 1), *node_logs(log_dir, ROOT)]
        epochs, loss = fit_with_early_stopping(root, batches, dev_batches, epochs, patience, callbacks)
    return root, {"inputs": len(examples), "dev_inputs": len(dev), "epochs": epochs, "dev_loss": loss}
