"""Commands that judge texts: `evaluate`, `compare`, `ratings`, `report` and `check`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import SavedRun
from keras_dcnlg.cli.options import (
    Beam,
    Data,
    DecodingFlags,
    DecodingSettings,
    Flat,
    Free,
    Json,
    Reader,
    Run,
    Strict,
    WordingFile,
    one_line,
    reads_data,
    say,
)
from keras_dcnlg.errors import InputError
from keras_dcnlg.storage import make_folder

if TYPE_CHECKING:
    from keras_dcnlg import Example

System = SavedRun | str  # What gives the texts to judge: a run, or the path of a file of texts.
Recipe = Annotated[str | None, Option(help="Score as a benchmark does: webnlg2017 or e2e.")]
Metrics = Annotated[
    list[str] | None, Option(metavar="LIST", help="From bleu,chrf,ter,err; BLEU is always given. By default, all.")
]
Key = Annotated[Path | None, Option(metavar="FILE", help="Says whose each text is; by default, <sheet>.key.json.")]
ratings = Typer(help="Have people rate texts, blind.", no_args_is_help=True, rich_markup_mode=None)


@reads_data
def evaluate(
    data: Data,
    model: Annotated[Path | None, Option(metavar="RUN", help="Score this run's texts.")] = None,
    outputs: Annotated[
        str | None, Option(metavar="FILE", help="Score these texts: one a line, from `generate --json`, or E2E's TSV.")
    ] = None,
    recipe: Recipe = None,
    metrics: Metrics = None,
    by: Annotated[list[str] | None, Option(metavar="LIST", help="Break scores down by category,size,expert.")] = None,
    as_json: Json = False,
    beam: Beam = None,
    flat: Flat = False,
    strict: Strict = False,
    free: Free = False,
    *,
    reader: Reader,
) -> None:
    """Score a run, or a file of texts, against the references in DATA."""
    from keras_dcnlg.evaluation.scores import choose_breakdowns

    if (model is None) == (outputs is None):
        raise InputError("evaluate scores one system. Give either --model RUN or --outputs FILE.")
    breakdowns = choose_breakdowns(by or [])
    system = SavedRun(model, reader, DecodingFlags(free=free)) if model else str(outputs)
    examples = _read(data, [system], reader)
    chosen = _checked_metrics(examples, recipe, metrics)
    (texts,) = _texts_of([system], examples, beam=beam, flat=flat, strict=strict)
    scores = dcnlg.evaluate(examples, texts, recipe, metrics=chosen, by=breakdowns)
    print(json.dumps(scores) if as_json else scores.as_text())


@reads_data
def compare(
    data: Data,
    a: Annotated[str, Argument(metavar="A", help="A run, or a file of texts.")],
    b: Annotated[str, Argument(metavar="B", help="The run or file to compare it with.")],
    recipe: Recipe = None,
    metrics: Metrics = None,
    resamples: Annotated[int, Option(min=100, help="How often to resample the inputs.")] = 1000,
    seed: Annotated[int, Option(min=0, help="The random seed.")] = 0,
    as_json: Json = False,
    beam: Beam = None,
    *,
    reader: Reader,
) -> None:
    """Tell whether system A is better than B, by a paired bootstrap."""
    systems = _systems([a, b], reader)
    examples = _read(data, systems, reader)
    chosen = _checked_metrics(examples, recipe, metrics)
    first, second = _texts_of(systems, examples, beam=beam)
    result = dcnlg.compare(examples, first, second, recipe, metrics=chosen, resamples=resamples, seed=seed)
    print(json.dumps({"systems": {"a": a, "b": b}} | result) if as_json else f"A: {a}\nB: {b}\n\n{result.as_text()}")


@ratings.command("write")
@reads_data
def write_sheet(
    data: Data,
    names: Annotated[list[str], Argument(metavar="SYSTEM...", help="Runs, or files of texts.")],
    out: Annotated[Path, Option(metavar="SHEET", help="The .xlsx or .csv file to write.")],
    key: Key = None,
    references: Annotated[bool, Option("--references", help="Add references, as the upper bound.")] = False,
    inputs: Annotated[int | None, Option(min=1, help="Rate a random sample of this many inputs.")] = None,
    seed: Annotated[int, Option(help="The random seed.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing sheet and key.")] = False,
    beam: Beam = None,
    *,
    reader: Reader,
) -> None:
    """Write a shuffled sheet of texts to rate, and its key."""
    from keras_dcnlg.evaluation.metrics import require_references
    from keras_dcnlg.evaluation.ratings import checked_key_path

    key = checked_key_path(out, key, overwrite)
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]}: is named twice. Name each system once.")
    systems = _systems(names, reader)
    examples = _read(data, systems, reader)
    if references:
        require_references(examples)
    texts = dict(zip(names, _texts_of(systems, examples, beam=beam), strict=True))
    dcnlg.write_rating_sheet(
        examples, texts, out, key=key, references=references, inputs=inputs, seed=seed, overwrite=overwrite
    )
    say(f"Wrote {out}. Give each rater a copy, to fill in from 1 (worst) to 5 (best), and keep {key} from them.")


@ratings.command("read")
def read_sheets(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="Filled sheets, one for each rater.")],
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Print the mean, median and standard deviation of each system's ratings."""
    result = dcnlg.read_ratings(sheets, key)
    print(json.dumps(result) if as_json else result.as_text())


@reads_data
def report(
    run: Run,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    data: Annotated[str | None, Argument(metavar="[DATA]", help="The inputs; by default, some from training.")] = None,
    recipe: Recipe = None,
    *,
    reader: Reader,
) -> None:
    """Write one HTML page with the tree, the scores, and the texts, worst first."""
    from keras_dcnlg.evaluation.metrics import get_recipe

    saved = SavedRun(run, reader)
    get_recipe(recipe)
    # The page replaces what is at --out, so a slip of the hand must not reach the data or the run.
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"{out}: the report is one HTML file. Give --out a name such as report.html.")
    examples = None if data is None else saved.read(data)
    make_folder(out.parent)
    ensemble = saved.load(examples or (), generates=bool(examples))
    title = run.resolve().name + (f" on {Path(data).name}" if data else "")
    print(dcnlg.reporting.write_report(ensemble, examples, out, recipe=recipe, title=title, verbose=True))


@reads_data
def check(
    run: Run,
    data: Data,
    outputs: Annotated[
        str | None, Option(metavar="FILE", help="The texts, one a line. By default, DATA's first references.")
    ] = None,
    as_json: Json = False,
    assignments: DecodingSettings = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Print each text that does not say its input's facts truly, with the reasons."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.splitting import first_references

    saved = SavedRun(run, reader, DecodingFlags(assignments, wording=wording))
    if runs.CHECKER not in saved.parts:
        raise InputError(f"{run}: {runs.NO_CHECKER}")
    examples = saved.read(data)
    texts = [output.text for output in dcnlg.read_outputs(outputs, examples)] if outputs else first_references(examples)
    reviews = saved.load(examples, small=True).check(examples, texts)
    for index, (example, text, review) in enumerate(zip(examples, texts, reviews, strict=True)):
        if as_json:
            line = {"id": example.id or str(index + 1), "text": text, "review": [doubt._asdict() for doubt in review]}
            print(json.dumps(line, ensure_ascii=False))
        elif any(doubt.is_fault for doubt in review):
            print(*map(one_line, [f"{example.place(index)}: {text}", *map(str, review)]), sep="\n  ")
    passed = [review for review in reviews if not any(doubt.is_fault for doubt in review)]
    say(f"{len(passed):,} of {len(reviews):,} texts pass the check.")
    if noticed := sum(map(bool, passed)):
        say(f"{noticed:,} of those have a relation that training lacked; --json names it.")


def _systems(names: Sequence[str], reader: Reader) -> list[System]:
    return [SavedRun(Path(name), reader) if Path(name).is_dir() else name for name in names]


def _read(data: str, systems: Sequence[System], reader: Reader) -> "list[Example]":
    """Return the examples in DATA. If a system is a run, the first such reads them as it read its training data."""
    return next((system for system in systems if isinstance(system, SavedRun)), reader).read(data)


def _checked_metrics(examples: "list[Example]", recipe: str | None, metrics: list[str] | None) -> list[str]:
    """Return the metrics to give. It refuses what cannot be scored, before any text is generated."""
    from keras_dcnlg.evaluation.metrics import plan_scoring

    _, chosen = plan_scoring(examples, recipe, metrics or None)
    if not metrics and "ter" not in chosen:
        say("TER is left out, as it is slow on texts this long; --metrics chrf,ter,err adds it.")
    return chosen


def _texts_of(systems: Sequence[System], examples: "list[Example]", **options: Any) -> list[Sequence[Any]]:
    """Return each system's texts. Files are read first, so that a bad one costs no wait."""
    files = {system: dcnlg.read_outputs(system, examples) for system in systems if isinstance(system, str)}
    return [files[system] if isinstance(system, str) else [*system.generate(examples, **options)] for system in systems]
