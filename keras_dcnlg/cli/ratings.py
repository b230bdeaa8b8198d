"""Commands for a rating study."""

import json
from pathlib import Path
from typing import Annotated

import typer

from keras_dcnlg.cli.console import say
from keras_dcnlg.cli.evaluate import read_for, results_of, runs_among
from keras_dcnlg.cli.options import Beam, Data, Json, Reader, reads_data
from keras_dcnlg.display.tables import text_table
from keras_dcnlg.errors import InputError

app = typer.Typer(help="Have people rate texts, blind.", no_args_is_help=True, rich_markup_mode=None)
Key = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The file that says whose each text is; by default, <sheet>.key.json."),
]


@app.command()
@reads_data
def write(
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


@app.command()
def read(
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
