"""From examples to a saved run. `train` checks the data and claims the folder, and `_train_stages` does the work."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, cast

import keras

from keras_dcnlg import runs
from keras_dcnlg.analysis.analyse import Analysis
from keras_dcnlg.analysis.inspection.inspecting import describe
from keras_dcnlg.config import Config, HierarchyConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.splitting import has_only_patterns, training_split
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub import check_teaching
from keras_dcnlg.inference.familiarity import PRETRAINED
from keras_dcnlg.models import NoNetwork, Seq2Seq
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT
from keras_dcnlg.runs.checkpoints import Checkpoint, request_of
from keras_dcnlg.training.checker import checker_in_training, with_verdict
from keras_dcnlg.training.hierarchy.builder import HierarchyBuilder
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.patterns import run_of_wording, with_patterns
from keras_dcnlg.training.resuming import finished_run, training_in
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
        if verbose:
            print("No row has a text, so the run writes from the wording's patterns alone.", file=sys.stderr)
        return run_of_wording(examples, config, folder, overwrite, verbose)
    examples, dev = training_split(examples, dev, config)
    check_teaching(config, examples, unlabelled)

    request, group = request_of(examples, dev, config, unlabelled), join_workers()
    chief_folder = folder if group.is_chief else None
    with explaining_lost_workers(group):
        with training_in(folder, request, group, resume, overwrite) as checkpoint:
            if checkpoint is None:
                ensemble = finished_run(chief_folder, group)
            else:
                log_dir = chief_folder and chief_folder / runs.LOGS
                ensemble = _train_stages(examples, dev, unlabelled, config, group, checkpoint, log_dir, verbose)
                ensemble.provenance[runs.REQUEST] = request
                if chief_folder:
                    ensemble.save(chief_folder, overwrite=True)
        group.exchange(b"")  # A worker that left before the chief had saved would count as lost.
    if verbose and group.is_chief and checkpoint and ensemble.verdict:
        print(ensemble.verdict, file=sys.stderr)
    return ensemble


def _train_stages(
    examples: Sequence[Example],
    dev: Sequence[Example],
    unlabelled: Sequence[Example],
    config: Config,
    group: WorkerGroup,
    checkpoint: Checkpoint,
    log_dir: Path | None,
    verbose: bool,
) -> Ensemble:
    """Train every part of a run. Stages that have their results in `checkpoint` go on from there."""
    if verbose:
        print(f"Training on {len(examples):,} inputs, with {len(dev):,} for early stopping.", file=sys.stderr)
        print(group.describe_devices(), file=sys.stderr)

    # 1. Analyse the data: its language and columns, where the texts say each value, and the vocabulary.
    prep = _analysed(examples, dev, config, verbose)
    inspection = describe(cast(Analysis, prep.analysis), config)
    for warning in inspection.warnings if verbose else ():
        print(f"warning: {warning} `dcnlg inspect` shows more.", file=sys.stderr)

    # 2. Tune any pretrained root. It writes more examples for the small models, which need their own analysis.
    lessons = None
    if config.pretrained.name:
        lessons = teach(prep, dev, unlabelled, config, group, checkpoint, Logs(log_dir, config))
        examples, dev, config = lessons.train, lessons.dev, lessons.config
        prep = _analysed(examples, dev, config, verbose)

    # 3. Cluster the inputs. This comes before the root, so that a wrong path in `hierarchy.nodes` is refused early.
    builder = HierarchyBuilder.of_run(config, log_dir, verbose)
    router = builder.cluster(prep, examples, dev)

    # 4. Train the root on all the examples.
    keras.utils.set_random_seed(config.seed)
    root, report = train_root(prep, examples, dev, config, group.together, checkpoint, builder.logs)

    # 5. Start the checker. It trains in a thread, on the core that the next two stages leave idle.
    with checker_in_training(prep, examples, config, verbose) if config.checker.enabled else nullcontext() as checker:
        # 6. Tune an expert for each cluster. Where patterns write, only a setting for the experts' weights asks for it.
        by_patterns = bool(prep.table) and not config.decoding.free
        tune = not by_patterns or config.hierarchy != HierarchyConfig(branches=config.hierarchy.branches)
        ensemble = as_run(builder.grow(root, examples, dev, group, checkpoint, router, tune), config, report)

        # 7. Learn the sentence patterns.
        ensemble = with_patterns(ensemble, root, examples, dev)

        # 8. Wait for the checker, and judge the texts for dev. A table's patterns can be judged without one.
        if checker or by_patterns:
            ensemble = with_verdict(ensemble, checker() if checker else None, dev, inspection.explained)
    if lessons:
        return ensemble.replace(pretrained=lessons.teacher, metrics=ensemble.metrics | {PRETRAINED: lessons.report})
    return ensemble


def _analysed(examples: Sequence[Example], dev: Sequence[Example], config: Config, verbose: bool) -> Preprocessor:
    """Return a preprocessor that is adapted to the examples. A wording or a preset that they do not suit is refused."""
    prep, wording = Preprocessor(verbose, **config.data.model_dump()), config.decoding.wording
    prep.warn_of_cuts(chain(examples, dev))  # Together, so that one warning counts every reference that is cut.
    prep.adapt(examples, wording)
    rules_in_force(wording, prep.vocabulary, prep.config.columns)
    # Building an ensemble checks the wording's patterns, whatever its model. `NoNetwork` refuses triples.
    has_no_network = config.model.architecture == NoNetwork.architecture
    if has_no_network or (wording and (prep.table or wording.patterns)):
        stand_in = NoNetwork(prep) if has_no_network or prep.table else Seq2Seq(prep)
        Ensemble(stand_in, config=config.updated({"decoding": {"free": False}}))
    return prep


def as_run(built: Ensemble, config: Config, root_report: Mapping[str, Any]) -> Ensemble:
    """Return a builder's ensemble with the settings of the whole run, and the report on its root."""
    config = config.updated({"hierarchy": built.config.hierarchy.model_dump()})
    return built.replace(config=config, metrics=built.metrics | {ROOT: root_report})
