"""Commands that change a run's wording."""

import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import one_line, say
from keras_dcnlg.cli.options import Data, Overwrite, Reader, Run, reads_data, split_names
from keras_dcnlg.startup import load_tensorflow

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
    *,
    reader: Reader,
) -> None:
    """Learn corrected texts for the facts whose wording they change, and for no others."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.splitting import with_references
    from keras_dcnlg.storage.files import make_folder

    config, _ = runs.verify(run)
    if reader.decoding(config):
        raise dcnlg.InputError(
            "update: --require and --verbatim would change the texts of every expert. Pass them to `generate`."
        )
    if not overwrite:
        runs.refuse_existing(out)
    examples = with_references(reader.read(data, config.data), "learn from")
    make_folder(out)
    load_tensorflow()
    result = dcnlg.update(dcnlg.load(run), examples, facts=split_names(facts))
    result.ensemble.save(out, overwrite=overwrite)
    _show_changes(result)
    say(f"Saved {out}. Inputs without these facts keep their texts. --facts narrows or widens the change.")


def wording(run: Run) -> None:
    """Print how the run says each column and value, as a file to edit and pass to --wording."""
    from keras_dcnlg import runs
    from keras_dcnlg.lexicon.vocabulary import Vocabulary
    from keras_dcnlg.lexicon.wording_file import as_toml
    from keras_dcnlg.runs.migration import current_preprocessor

    config, _ = runs.verify(run)
    # Read by hand, so that TensorFlow need not load.
    with zipfile.ZipFile(runs.path_of(run, runs.ROOT_MODEL)) as model:
        saved = current_preprocessor(json.loads(model.read("config.json"))["config"]["preprocessor"])["vocabulary"]
    print(as_toml(Vocabulary.model_validate_json(saved), config.decoding.wording), end="")


def _show_changes(result: "Update") -> None:
    for change in result.facts:
        print(one_line(str(change)))
    if result.branch:
        print(f"New expert {result.branch}: {len(result.changed[result.branch])} examples")
    changed = [(old, new) for _, old, new in result.dev_texts if old != new]
    print(f"{len(changed):,} of {len(result.dev_texts):,} dev texts change.")
    for old, new in changed[:SHOWN_CHANGES]:
        print(f"\n  before: {one_line(old)}\n  after:  {one_line(new)}")
