"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.evaluate import Recipe
from keras_dcnlg.cli.loading import load_for
from keras_dcnlg.cli.options import Reader, Run, reads_data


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
    from keras_dcnlg.evaluation.recipes import get_recipe
    from keras_dcnlg.storage.files import make_folder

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
