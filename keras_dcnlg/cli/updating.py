"""Commands about a run's wording: `update` and `wording`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import SavedRun
from keras_dcnlg.cli.options import (
    Data,
    DecodingFlags,
    Overwrite,
    Reader,
    Run,
    WordingFile,
    one_line,
    reads_data,
    say,
    split_names,
)
from keras_dcnlg.storage import make_folder

SHOWN_CHANGES = 3


@reads_data
def update(
    run: Run,
    data: Data,
    out: Annotated[Path, Option(metavar="RUN2", help="The new run folder to write.")],
    overwrite: Overwrite = False,
    facts: Annotated[
        list[str] | None,
        Option(metavar="COLUMN[=VALUE],...", help="The facts to change. By default the corrections tell."),
    ] = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Learn corrected texts for the facts whose wording they change, and for no others."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.corrections import check_corrections

    saved = SavedRun(run, reader, DecodingFlags(wording=wording))
    if reader.decoding(saved.config):
        raise dcnlg.InputError(
            "update: --require and --verbatim would change the texts of every expert. Pass them to `generate`."
        )
    if not overwrite:
        runs.refuse_existing(out)
    examples = saved.read(data)
    check_corrections(examples, saved.config.data.columns)
    make_folder(out)
    ensemble = saved.load()  # Before `dcnlg.update` is imported, as that would load TensorFlow with its banners.
    result = dcnlg.update(ensemble, examples, facts=split_names(facts))
    result.ensemble.save(out, overwrite=overwrite)
    _show_changes(result)
    say(f"Saved {out}. Inputs without these facts keep their texts. --facts narrows or widens the change.")


def _show_changes(result: "dcnlg.Update") -> None:
    for change in result.facts:
        print(one_line(str(change)))
    if result.branch:
        print(f"New expert {result.branch}: {len(result.changed[result.branch])} examples")
    changed = [(old, new) for _, old, new in result.dev_texts if old != new]
    print(f"{len(changed):,} of {len(result.dev_texts):,} dev texts change.")
    for old, new in changed[:SHOWN_CHANGES]:
        print(f"\n  before: {one_line(old)}\n  after:  {one_line(new)}")


@reads_data
def wording(
    run: Run,
    data: Annotated[str | None, Option("--for", metavar="DATA", help="List only these rows' patterns.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write .toml, or the patterns as .xlsx or .csv.")] = None,
    overwrite: Overwrite = False,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Print the run's wordings, values and sentence patterns, as a file to edit and pass to --wording."""
    from keras_dcnlg.data.writing import check_destination
    from keras_dcnlg.patterns.listing import SUFFIXES

    saved = SavedRun(run, reader, DecodingFlags(wording=wording))
    if out:
        check_destination(out, overwrite, (".toml", *SUFFIXES))
    examples = None if data is None else reader.hold(data, saved.config.data)
    ensemble = saved.load(examples or (), generates=bool(saved.config.data.columns))
    if out:
        say(f"Wrote {ensemble.write_wording(out, examples, overwrite=overwrite)}.")
    else:
        print(ensemble.wording_file(examples), end="")
