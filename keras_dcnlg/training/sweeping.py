"""Try tree shapes on one root."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from keras_dcnlg import runs
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.splitting import hold_out, training_split
from keras_dcnlg.ensemble import Ensemble, load
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation import evaluate
from keras_dcnlg.routing import ROOT
from keras_dcnlg.runs.checkpoints import refuse_changes, request_of
from keras_dcnlg.storage import make_folder, write_whole
from keras_dcnlg.training.checker import with_verdict
from keras_dcnlg.training.hierarchy.builder import HierarchyBuilder
from keras_dcnlg.training.logs import log_trial
from keras_dcnlg.training.losses import dev_loss
from keras_dcnlg.training.patterns import with_patterns
from keras_dcnlg.training.pipeline import as_run, train

CHILDREN = (3, 5, 10)
LEAVES = (10, 50, 100, 200, 300, 400, 500)
TABLE = "sweep.csv"
TRIALS = "trials"


class Trial(NamedTuple):
    """One shape's figures, on the half of dev that training did not use. The root has no `children`."""

    run: str  # Its folder's name.
    children: int
    leaves: int
    tuned_leaves: int  # The leaves that differ from their parent.
    tuned_share: float  # The share of the training inputs that reach those leaves.
    dev_loss: float
    bleu: float
    relative_bleu: float = 1.0


def sweep(
    examples: Sequence[Example],
    dev: Sequence[Example],
    *,
    out: str | Path,
    children: Sequence[int] | None = None,
    leaves: Sequence[int] | None = None,
    config: Config | None = None,
    verbose: bool = True,
) -> list[Trial]:
    """Train one root, and a hierarchy for each number of `children` with each number of `leaves`.

    One half of `dev` stops the training and chooses the blends; the other gives the figures. Each shape is saved as a
    run in `out`, beside `sweep.csv`. A second call with the same data and settings trains only what is missing.
    """
    if config and config.hierarchy.nodes:
        raise InputError("sweep: hierarchy.nodes names the paths of one tree. Use hierarchy.candidates instead.")
    config, out = (config or Config()).updated({"hierarchy": {"branches": []}}), Path(out)
    examples, dev = training_split(examples, dev, config)
    choosing, scoring = hold_out(dev, 0.5, config.seed)
    if not scoring:
        raise InputError("sweep: the dev data needs two different inputs, one to choose on and one to score. Add some.")
    shapes = _shapes(children or CHILDREN, leaves or LEAVES, len(examples))
    make_folder(out)
    request = request_of(examples, choosing, config)
    for earlier in (out / ROOT / runs.REQUEST, out / ROOT / runs.CHECKPOINT / runs.REQUEST):
        if earlier.exists():
            refuse_changes(earlier.read_bytes(), request, out, "Choose another --out.")
    flat = train(examples, choosing, out=out / ROOT, config=config, resume=True, verbose=verbose)
    trials = [_trial(ROOT, 0, flat, scoring)]
    for shape in shapes:
        folder, settings = out / "x".join(map(str, shape)), config.updated({"hierarchy": {"branches": shape}})
        wanted = request_of(examples, choosing, settings)
        if runs.is_finished(folder):
            ensemble = load(folder)
            refuse_changes(ensemble.provenance.get(runs.REQUEST, request), wanted, folder, "Remove that folder.")
        else:
            builder = HierarchyBuilder.of_run(settings, folder / runs.LOGS, verbose)
            ensemble = as_run(builder.fit(flat.root, examples, choosing), settings, flat.metrics[ROOT])
            ensemble = with_patterns(ensemble, flat.root, examples, choosing)
            if flat.reviewer and flat.verdict:
                ensemble = with_verdict(ensemble, flat.reviewer.checkers[0], choosing, flat.verdict.explained)
            ensemble.provenance[runs.REQUEST] = wanted
            ensemble.save(folder, overwrite=True)
        trials.append(_trial(folder.name, shape[0], ensemble, scoring))
    best = max(trial.bleu for trial in trials)
    trials = [trial._replace(relative_bleu=trial.bleu / best if best else 1.0) for trial in trials]
    _write_results(trials, out)
    return trials


def _write_results(trials: Sequence[Trial], out: Path) -> None:
    """Write the table, and a row of TensorBoard's HParams tab for each trial."""
    for trial in trials:
        figures = {name: getattr(trial, name) for name in ("bleu", "relative_bleu", "dev_loss", "tuned_share")}
        log_trial(out / TRIALS / trial.run, {"children": trial.children, "leaves": trial.leaves}, figures)
    table = io.StringIO()
    csv.writer(table).writerows([Trial._fields, *trials])
    write_whole(out / TABLE, table.getvalue().encode())


def _shapes(children: Sequence[int], leaves: Sequence[int], inputs: int) -> list[tuple[int, int]]:
    """Return the (children, leaves) pairs to try. Of the leaf counts above `inputs`, only the first is kept."""
    counts = sorted(set(leaves))
    counts = counts[: sum(count < inputs for count in counts) + 1]
    if shapes := [(first, count) for first in sorted(set(children)) for count in counts if count >= first]:
        return shapes
    raise InputError("sweep: every number of leaves is below every number of children. Leaves count the whole level.")


def _trial(name: str, children: int, ensemble: Ensemble, scoring: Sequence[Example]) -> Trial:
    bleu = evaluate(scoring, ensemble.generate(scoring), metrics="bleu")["bleu"]
    return Trial(name, children, len(ensemble.leaves), *ensemble.tuned_leaves, dev_loss(ensemble, scoring), bleu)
