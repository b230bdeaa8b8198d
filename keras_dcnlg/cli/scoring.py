"""Commands that score and review texts: `evaluate`, `compare`, `ratings`, `report` and `check`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import Changes, generate_from, load_for
from keras_dcnlg.cli.options import (
    Beam,
    Data,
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
from keras_dcnlg.display import text_table
from keras_dcnlg.errors import InputError

if TYPE_CHECKING:
    from keras_dcnlg import Example
Recipe = Annotated[str | None, typer.Option(help="Score as a benchmark does: webnlg2017 or e2e.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option(metavar="LIST", help="From bleu,chrf,ter,err; BLEU is always given. By default, all."),
]
ratings = typer.Typer(help="Have people rate texts, blind.", no_args_is_help=True, rich_markup_mode=None)
Key = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The file that says whose each text is; by default, <sheet>.key.json."),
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
    from keras_dcnlg.evaluation.metrics import choose_metrics, get_recipe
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


@reads_data
def compare(
    data: Data,
    a: Annotated[str, typer.Argument(metavar="A", help="A run, or a file of texts.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The run or file to compare it with.")],
    recipe: Recipe = None,
    metrics: Metrics = None,
    resamples: Annotated[int, typer.Option(min=100, help="How often to resample the inputs.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    as_json: Json = False,
    beam: Beam = None,
    *,
    reader: Reader,
) -> None:
    """Tell whether system A is better than B, by a paired bootstrap."""
    from keras_dcnlg.evaluation import bootstrap

    examples = read_for(runs_among([a, b]), data, reader)
    chosen = check_scoring(examples, recipe, metrics)
    first, second = results_of([a, b], examples, reader, beam)
    result = bootstrap.compare(examples, first, second, recipe, metrics=chosen, resamples=resamples, seed=seed)
    result = {"systems": {"a": a, "b": b}} | result
    print(json.dumps(result) if as_json else _describe(result))


def _describe(result: dict[str, Any]) -> str:
    from keras_dcnlg.evaluation.metrics import LABELS
    from keras_dcnlg.evaluation.scores import signature_lines

    metrics = {name: result[name] for name in LABELS if name in result}
    rows = [["", "A", "B", "A - B", "p", "better"]]
    for name, one in metrics.items():
        cells = ("{score:.2f} [{low:.2f}, {high:.2f}]".format(**one[side]) for side in ("a", "b", "difference"))
        rows.append([LABELS[name], *cells, f"{one['p_value']:.3f}", (one["better"] or "").upper() or "unclear"])
    return "\n\n".join(
        [
            "A: {a}\nB: {b}".format(**result["systems"]),
            text_table(rows),
            "95% intervals from {resamples:,} resamples of {count:,} inputs, seed {seed}.".format(**result),
            signature_lines({name: one["signature"] for name, one in metrics.items()}),
        ]
    )


@ratings.command("write")
@reads_data
def write_sheet(
    data: Data,
    systems: Annotated[list[str], typer.Argument(metavar="SYSTEM...", help="Runs, or files of texts.")],
    out: Annotated[Path, typer.Option(metavar="SHEET", help="The .xlsx or .csv file to write.")],
    key: Key = None,
    references: Annotated[bool, typer.Option("--references", help="Add references, as the upper bound.")] = False,
    inputs: Annotated[int | None, typer.Option(min=1, help="Rate a random sample of this many inputs.")] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing sheet and key.")] = False,
    beam: Beam = None,
    *,
    reader: Reader,
) -> None:
    """Write a shuffled sheet of texts to rate, and its key."""
    from keras_dcnlg.evaluation.ratings import check_targets, key_beside, write_rating_sheet
    from keras_dcnlg.evaluation.scores import require_references

    key = key or key_beside(out)
    check_targets(out, key, overwrite)
    if twice := [system for system in systems if systems.count(system) > 1]:
        raise InputError(f"{twice[0]}: is named twice. Name each system once.")
    examples = read_for(runs_among(systems), data, reader)
    if references:
        require_references(examples)
    texts = dict(zip(systems, results_of(systems, examples, reader, beam), strict=True))
    write_rating_sheet(
        examples, texts, out, key=key, references=references, inputs=inputs, seed=seed, overwrite=overwrite
    )
    say(f"Wrote {out}. Give each rater a copy, to fill in from 1 (worst) to 5 (best), and keep {key} from them.")


@ratings.command("read")
def read_sheets(
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="Filled sheets, one for each rater.")],
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Print the mean, median and standard deviation of each system's ratings."""
    from keras_dcnlg.evaluation.ratings import key_beside, read_ratings

    key = key or next((key_beside(sheet) for sheet in sheets if key_beside(sheet).is_file()), None)
    if key is None:
        raise InputError(f"{sheets[0]}: no {key_beside(sheets[0]).name} is beside it. Name the sheet's key with --key.")
    ratings = read_ratings(sheets, key)
    if as_json:
        print(json.dumps(ratings))
        return
    rows = [["system", "criterion", "mean", "median", "std", "ratings"]]
    for system, criteria in ratings.items():
        for criterion, one in criteria.items():
            figures = ("-" if one[name] is None else f"{one[name]:.2f}" for name in ("mean", "median", "std"))
            rows.append([system, criterion, *figures, f"{one['count']:,}"])
    print(text_table(rows))


@reads_data
def report(
    run: Run,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="The inputs to show; by default, some from training.")
    ] = None,
    recipe: Recipe = None,
    *,
    reader: Reader,
) -> None:
    """Write one HTML page with the tree, the scores, and the texts, worst first."""
    from keras_dcnlg import runs
    from keras_dcnlg.evaluation.metrics import get_recipe
    from keras_dcnlg.storage import make_folder

    config, _ = runs.verify(run)
    get_recipe(recipe)
    # The page replaces an earlier one, so a slip of the hand must not reach the data or the run.
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise dcnlg.InputError(f"{out}: the report is one HTML file. Give --out a name such as report.html.")
    examples = None if data is None else reader.read(data, config.data)
    make_folder(out.parent)
    ensemble = load_for(run, examples or (), reader, generates=bool(examples))
    title = run.resolve().name + (f" on {Path(data).name}" if data else "")
    print(dcnlg.reporting.write_report(ensemble, examples, out, recipe=recipe, title=title, verbose=True))


@reads_data
def check(
    run: Run,
    data: Data,
    outputs: Annotated[
        str | None, typer.Option(metavar="FILE", help="The texts, one a line. By default, DATA's first references.")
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
    from keras_dcnlg.evaluation.outputs import read_outputs

    config, parts = runs.verify(run)
    if runs.CHECKER not in parts:
        raise dcnlg.InputError(f"{run}: {runs.NO_CHECKER}")
    examples = reader.read(data, config.data)
    texts = [one.text for one in read_outputs(outputs, examples)] if outputs else first_references(examples)
    reviews = load_for(run, examples, reader, Changes(assignments or (), wording=wording, small=True)).check(
        examples, texts
    )
    for index, (example, text, review) in enumerate(zip(examples, texts, reviews, strict=True)):
        if as_json:
            line = {"id": example.id or str(index + 1), "text": text, "review": [one._asdict() for one in review]}
            print(json.dumps(line, ensure_ascii=False))
        elif any(one.is_fault for one in review):
            print(f"{example.place(index)}: {one_line(text)}", *(one_line(str(one)) for one in review), sep="\n  ")
    passed = [review for review in reviews if not any(one.is_fault for one in review)]
    say(f"{len(passed):,} of {len(reviews):,} texts pass the check.")
    if noticed := sum(map(bool, passed)):
        say(f"{noticed:,} of those have a relation that training lacked; --json names it.")
