"""Commands that change a run's wording."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import Changes, load_for
from keras_dcnlg.cli.options import Data, Overwrite, Reader, Run, WordingFile, one_line, reads_data, say, split_names

if TYPE_CHECKING:
    from keras_dcnlg import Update

SHOWN_CHANGES = 3


@reads_data
def update(
    run: Run,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="RUN2", help="The new run folder to write.")],
    overwrite: Overwrite = False,
    facts: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN[=VALUE],...", help="The facts to change. By default the corrections tell."),
    ] = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Learn corrected texts for the facts whose wording they change, and for no others."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.corrections import check_corrections
    from keras_dcnlg.storage import make_folder

    config, _ = runs.verify(run)
    if reader.decoding(config):
        raise dcnlg.InputError(
            "update: --require and --verbatim would change the texts of every expert. Pass them to `generate`."
        )
    if not overwrite:
        runs.refuse_existing(out)
    examples = reader.read(data, config.data)
    check_corrections(examples, config.data.columns)
    make_folder(out)
    result = dcnlg.update(load_for(run, (), reader, Changes(wording=wording)), examples, facts=split_names(facts))
    result.ensemble.save(out, overwrite=overwrite)
    _show_changes(result)
    say(f"Saved {out}. Inputs without these facts keep their texts. --facts narrows or widens the change.")


@reads_data
def wording(
    run: Run,
    data: Annotated[
        str | None, typer.Option("--for", metavar="DATA", help="List only the patterns that these rows' texts use.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write .toml, or a sheet of the patterns as .xlsx or .csv.")
    ] = None,
    overwrite: Overwrite = False,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Print the run's wordings, values and sentence patterns, as a file to edit and pass to --wording."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.writing import check_destination
    from keras_dcnlg.patterns.listing import SUFFIXES

    config, _ = runs.verify(run)
    if out:
        check_destination(out, overwrite, (".toml", *SUFFIXES))
    examples = None if data is None else reader.hold(data, config.data)
    ensemble = load_for(run, examples or (), reader, Changes(wording=wording), generates=bool(config.data.columns))
    if out:
        say(f"Wrote {ensemble.write_wording(out, examples, overwrite=overwrite)}.")
    else:
        print(ensemble.wording_file(examples), end="")


def _show_changes(result: "Update") -> None:
    for change in result.facts:
        print(one_line(str(change)))
    if result.branch:
        print(f"New expert {result.branch}: {len(result.changed[result.branch])} examples")
    changed = [(old, new) for _, old, new in result.dev_texts if old != new]
    print(f"{len(changed):,} of {len(result.dev_texts):,} dev texts change.")
    for old, new in changed[:SHOWN_CHANGES]:
        print(f"\n  before: {one_line(old)}\n  after:  {one_line(new)}")
