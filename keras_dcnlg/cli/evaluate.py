"""The command that scores one system, and what `compare` and `ratings` share with it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import say
from keras_dcnlg.cli.loading import Changes, generate_from
from keras_dcnlg.cli.options import Beam, Data, Flat, Free, Json, Reader, Strict, reads_data
from keras_dcnlg.errors import InputError

if TYPE_CHECKING:
    from keras_dcnlg import Example

Recipe = Annotated[str | None, typer.Option(help="Score as a benchmark does: webnlg2017 or e2e.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option(metavar="LIST", help="From bleu,chrf,ter,err; BLEU is always given. By default, all."),
]


@reads_data
def evaluate(
    data: Data,
    model: Annotated[Path | None, typer.Option(metavar="RUN", help="Score this run's texts.")] = None,
    outputs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Score these texts: one a line, from `generate --json`, or E2E's TSV."),
    ] = None,
    recipe: Recipe = None,
    metrics: Metrics = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="Break the scores down by category,size,expert.")
    ] = None,
    as_json: Json = False,
    beam: Beam = None,
    flat: Flat = False,
    strict: Strict = False,
    free: Free = False,
    *,
    reader: Reader,
) -> None:
    """Score a run, or a file of texts, against the references in DATA."""
    from keras_dcnlg.evaluation.metrics import listed
    from keras_dcnlg.evaluation.outputs import read_outputs
    from keras_dcnlg.evaluation.scores import BREAKDOWNS

    if (model is None) == (outputs is None):
        raise InputError("evaluate scores one system. Give either --model RUN or --outputs FILE.")
    breakdowns = listed(by or [], BREAKDOWNS, "breakdown")
    examples = read_for([model] if model else [], data, reader)
    chosen = check_scoring(examples, recipe, metrics)
    options: dict[str, Any] = {"beam": beam, "flat": flat, "strict": strict, "changes": Changes(free=free)}
    results = [*generate_from(model, examples, reader, **options)] if model else read_outputs(str(outputs), examples)
    scores = dcnlg.evaluate(examples, results, recipe, metrics=chosen, by=breakdowns)
    print(json.dumps(scores) if as_json else scores.as_text())


def runs_among(systems: Sequence[str]) -> list[Path]:
    return [Path(system) for system in systems if Path(system).is_dir()]


def read_for(folders: Sequence[Path], data: str, reader: Reader) -> "list[Example]":
    """Check each run, and read DATA as the first of them read its own."""
    from keras_dcnlg import runs

    configs = [runs.verify(folder)[0].data for folder in folders]
    return reader.read(data, configs[0] if configs else None)


def check_scoring(examples: "list[Example]", recipe: str | None, metrics: list[str] | None) -> list[str]:
    """Refuse what cannot be scored before any text is generated. Returns the metrics to give."""
    from keras_dcnlg.evaluation.metrics import choose_metrics
    from keras_dcnlg.evaluation.recipes import get_recipe
    from keras_dcnlg.evaluation.scores import require_references

    get_recipe(recipe)
    require_references(examples)
    chosen = choose_metrics(metrics or None, examples)
    if not metrics and "ter" not in chosen:
        say("TER is left out, as it is slow on texts this long; --metrics chrf,ter,err adds it.")
    return chosen


def results_of(
    systems: Sequence[str], examples: "list[Example]", reader: Reader, beam: int | None
) -> list[Sequence[Any]]:
    """Return the texts of each system, a run or a file. Files come first, so that a bad one costs no wait."""
    from keras_dcnlg.evaluation.outputs import read_outputs

    files = {system: read_outputs(system, examples) for system in systems if not Path(system).is_dir()}
    return [files[one] if one in files else [*generate_from(Path(one), examples, reader, beam=beam)] for one in systems]
