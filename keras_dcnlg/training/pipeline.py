"""From examples to a saved run, as `dcnlg train` does it."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import keras

from keras_dcnlg import runs
from keras_dcnlg.analysis.inspection.inspecting import print_warnings
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.splitting import has_only_patterns, training_split
from keras_dcnlg.ensemble import Ensemble, load
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub import check_teaching
from keras_dcnlg.inference.familiarity import PRETRAINED
from keras_dcnlg.models import NoNetwork
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT
from keras_dcnlg.runs.checkpoints import Checkpoint, request_of
from keras_dcnlg.training.checker import checker_in_training, with_verdict
from keras_dcnlg.training.hierarchy.builder import HierarchyBuilder
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.patterns import run_of_wording, with_patterns
from keras_dcnlg.training.resuming import training_in
from keras_dcnlg.training.root import train_root
from keras_dcnlg.training.teaching import teach
from keras_dcnlg.training.workers import WorkerGroup, explaining_lost_workers, join_workers
from keras_dcnlg.wording import rules_in_force


def train(
    examples: Sequence[Example],
    dev: Sequence[Example] | None = None,
    *,
    out: str | Path | None = None,
    config: Config | None = None,
    pretrained: str | Path | None = None,
    unlabelled: Sequence[Example] = (),
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
) -> Ensemble:
    """Train a root, its hierarchy and a checker, with settings that suit the data.

    With `TF_CONFIG` set, every worker makes the same call, before any other use of TensorFlow.

    Args:
        examples: The training examples. A table needs no texts if the settings have a wording with patterns.
        dev: Examples for early stopping. By default, some training inputs are held out.
        out: A run folder for the logs, the checkpoints and the result.
        config: The settings.
        pretrained: A T5's Hugging Face name or folder. It is tuned, teaches the small models, and writes what they
            cannot. This sets `config.pretrained.name`.
        unlabelled: Inputs for the pretrained root to write texts for. Their own references are not used.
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
    config = config.updated({"pretrained": {"name": str(pretrained)}}) if pretrained else config
    if has_only_patterns(examples, config):
        return run_of_wording(examples, config, folder, overwrite, verbose)
    examples, dev = training_split(examples, dev, config)
    check_teaching(config, examples, unlabelled)
    if verbose:
        print_warnings(examples, config)
    return train_on_split(examples, dev, folder, config, resume, overwrite, verbose, unlabelled)


def train_on_split(
    examples: Sequence[Example],
    dev: Sequence[Example],
    folder: Path | None,
    config: Config,
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
    unlabelled: Sequence[Example] = (),
) -> Ensemble:
    """Do what `train` does, with the result of `training_split`."""
    request, group = request_of(examples, dev, config, unlabelled), join_workers()
    with explaining_lost_workers(group):
        with training_in(folder, request, group, resume, overwrite) as checkpoint:
            own_folder = folder if group.is_chief else None
            if checkpoint is None:
                ensemble = _finished(own_folder, group)
            else:
                if verbose:
                    print(group.describe_devices(), file=sys.stderr)
                lessons = None
                if config.pretrained.name:
                    logs = Logs(own_folder and own_folder / runs.LOGS, config)
                    lessons = teach(examples, dev, unlabelled, config, group, checkpoint, logs, verbose)
                    examples, dev, config = lessons.train, lessons.dev, lessons.config
                ensemble = _train_all(examples, dev, config, request, group, checkpoint, own_folder, verbose)
                if lessons:
                    metrics = ensemble.metrics | {PRETRAINED: lessons.report}
                    ensemble = ensemble.replace(pretrained=lessons.teacher, metrics=metrics)
                if own_folder:
                    ensemble.save(own_folder, overwrite=True)
        group.exchange(b"")  # A worker that left before the chief had saved would count as lost.
    if verbose and group.is_chief and checkpoint and ensemble.verdict:
        print(ensemble.verdict, file=sys.stderr)
    return ensemble


def _finished(folder: Path | None, group: WorkerGroup) -> Ensemble:
    """Return the chief's run, on every worker: the others may not see its disk."""
    if group.workers == 1 and folder:
        return load(folder)
    with tempfile.TemporaryDirectory() as copy:
        for name in (runs.MANIFEST, *runs.PARTS):
            content = path.read_bytes() if folder and (path := runs.path_of(folder, name)).exists() else b""
            (Path(copy) / name).write_bytes(group.exchange(content)[0])
        return load(copy)


def _train_all(
    examples: Sequence[Example],
    dev: Sequence[Example],
    config: Config,
    request: bytes,
    group: WorkerGroup,
    checkpoint: Checkpoint,
    folder: Path | None,
    verbose: bool,
) -> Ensemble:
    keras.utils.set_random_seed(config.seed)
    prep = Preprocessor(verbose, **config.data.model_dump())
    prep.warn_of_cuts(chain(examples, dev))  # Together, so that one warning counts every reference that is cut.
    prep.adapt(examples, config.decoding.wording)
    rules_in_force(config.decoding.wording, prep.vocabulary, prep.config.columns)  # A slip must not cost the training.
    if config.decoding.wording and (prep.table or config.decoding.wording.patterns):
        Ensemble(NoNetwork(prep), config=config.updated({"decoding": {"free": False}}))
    builder = HierarchyBuilder.of_run(config, folder and folder / runs.LOGS, verbose)
    router = builder.cluster(prep, examples, dev)  # First, so that a wrong path does not cost the root's training.
    with checker_in_training(prep, examples, config, verbose) if config.checker.enabled else nullcontext() as checker:
        keras.utils.set_random_seed(config.seed)  # The root is the same with a checker and without.
        root, report = train_root(prep, examples, dev, config, group.together, checkpoint, builder.logs)
        ensemble = as_run(builder.grow(root, examples, dev, group, checkpoint, router), config, report, request)
        ensemble = with_patterns(ensemble, root, examples, dev)
        has_verdict = checker or (prep.table and not config.decoding.free)
        return with_verdict(ensemble, checker() if checker else None, dev) if has_verdict else ensemble


def as_run(built: Ensemble, config: Config, root_report: Mapping[str, Any], request: bytes) -> Ensemble:
    """Return a builder's ensemble, with the record of all its training."""
    config = config.updated({"hierarchy": built.config.hierarchy.model_dump()})
    metrics, provenance = built.metrics | {ROOT: root_report}, built.provenance | {runs.REQUEST: request}
    return Ensemble(built.root, built.hierarchy, config, metrics, provenance)
