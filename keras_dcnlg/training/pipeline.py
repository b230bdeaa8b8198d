"""From examples to a saved run, as `dcnlg train` does it."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.checkpoints import Checkpoint
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.ensemble import Ensemble, load
from keras_dcnlg.errors import InputError
from keras_dcnlg.models import Generator, Seq2Seq
from keras_dcnlg.progress import Progress
from keras_dcnlg.provenance import request_of
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.training import defaults
from keras_dcnlg.training.builder import HierarchyBuilder
from keras_dcnlg.training.cluster import Cluster, explaining_lost_workers, join_cluster
from keras_dcnlg.training.epochs import ResumableStopping
from keras_dcnlg.training.fitting import fit_with_early_stopping, muon, node_logs
from keras_dcnlg.training.resuming import training_in

WARM_UP_STEPS = 100


def train(
    examples: Sequence[Example],
    dev: Sequence[Example] | None = None,
    *,
    out: str | Path | None = None,
    config: Config | None = None,
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
) -> Ensemble:
    """Train a root and its hierarchy, with settings that suit the data.

    With `TF_CONFIG` set, every worker makes the same call, before any other use of TensorFlow.

    Args:
        examples: The training examples.
        dev: Examples for early stopping. By default, some training inputs are held out.
        out: A run folder for the logs, the checkpoints and the result.
        config: The settings.
        resume: Go on from the last epoch or node that was finished in `out`, if any. A finished run is only opened.
        overwrite: Whether a run in `out` may be replaced. It stays usable until the new one is whole.
        verbose: Whether to show progress.

    Raises:
        InputError: The data is bad; or `out` is in use, or was begun with other data or settings.
        TrainingStoppedError: The disk is full, or a worker was lost.
    """
    config, folder = config or Config(), None if out is None else Path(out)
    if resume and folder is None:
        raise InputError("train: resume=True needs the run folder. Name it with out=.")
    examples, dev = training_split(examples, dev, config)
    request, cluster = request_of(examples, dev, config), join_cluster()
    with explaining_lost_workers(cluster):
        with training_in(folder, request, cluster, resume, overwrite) as checkpoint:
            own_folder = folder if cluster.is_chief else None
            if checkpoint is None:
                ensemble = _finished(own_folder, cluster)
            else:
                built, report = _train_all(examples, dev, config, cluster, checkpoint, own_folder, verbose)
                ensemble = as_run(built, config, report, request)
                if own_folder:
                    ensemble.save(own_folder, overwrite=True)
        cluster.exchange(b"")  # A worker that left before the chief had saved would count as lost.
    return ensemble


def _finished(folder: Path | None, cluster: Cluster) -> Ensemble:
    """The chief's run, on every worker: the others may not see its disk."""
    if cluster.workers == 1 and folder:
        return load(folder)
    with tempfile.TemporaryDirectory() as copy:
        for name in (runs.MANIFEST, *runs.PARTS):
            content = (folder / name).read_bytes() if folder and (folder / name).exists() else b""
            (Path(copy) / name).write_bytes(cluster.exchange(content)[0])
        return load(copy)


def _train_all(
    examples: Sequence[Example],
    dev: Sequence[Example],
    config: Config,
    cluster: Cluster,
    checkpoint: Checkpoint,
    folder: Path | None,
    verbose: bool,
) -> tuple[Ensemble, dict[str, Any]]:
    keras.utils.set_random_seed(config.seed)
    log_dir = folder and folder / runs.LOGS
    prep = Preprocessor(
        verbose, **config.data.model_dump() | {"columns": config.data.columns or shared_columns(examples)}
    )
    prep.align([*examples, *dev])  # Together, so that one warning counts every reference that is cut.
    prep.adapt(examples)
    root, report = _train_root(prep, examples, dev, config, cluster.together, checkpoint, log_dir)
    return HierarchyBuilder.of_run(config, log_dir, verbose).grow(root, examples, dev, cluster, checkpoint), report


def as_run(built: Ensemble, config: Config, root_report: Mapping[str, Any], request: bytes) -> Ensemble:
    """A builder's ensemble, with the record of all its training."""
    config = config.updated({"hierarchy": built.config.hierarchy.model_dump()})
    metrics, provenance = built.metrics | {ROOT: root_report}, built.provenance | {runs.REQUEST: request}
    return Ensemble(built.root, built.hierarchy, config, metrics, provenance)


def _train_root(
    prep: Preprocessor,
    examples: Sequence[Example],
    dev: Sequence[Example],
    config: Config,
    strategy: tf.distribute.Strategy,
    checkpoint: Checkpoint,
    log_dir: Path | None,
) -> tuple[Generator, dict[str, Any]]:
    settings = config.training
    pairs = prep.pairs(examples)
    batch_size = settings.batch_size or defaults.batch_size(len(pairs))
    dev_batches = prep.pairs(dev).distributed(strategy, 2 * batch_size, shuffle=False) if dev else None
    steps_per_epoch = int(pairs.dataset(batch_size).cardinality())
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
        root.optimizer.build(root.trainable_variables)
    # An epoch of a tiny corpus is a few noisy steps, and a dev set of a few inputs says little.
    patience = max(settings.patience, defaults.MIN_ROOT_STEPS // 2 // steps_per_epoch)
    stopping = ResumableStopping(patience, checkpoint)
    batches = pairs.distributed(strategy, batch_size, seed=config.seed, weighted=True, first_epoch=stopping.epochs)
    title = f"Training the root after epoch {stopping.epochs}" if stopping.epochs else "Training the root"
    with Progress(title, 1, prep.verbose) as progress:
        callbacks = [ShowProgress(progress, 1), *node_logs(log_dir, ROOT)]
        epochs, loss = fit_with_early_stopping(root, batches, dev_batches, epochs, stopping, callbacks)
    return root, {"inputs": len(examples), "dev_inputs": len(dev), "epochs": epochs, "dev_loss": loss}
