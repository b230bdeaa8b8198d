"""The `dcnlg` command: thin commands over the Python API.

Each command imports what it needs when it runs, and checks its input before TensorFlow loads.
"""

import io
import sys
import warnings

import typer

from keras_dcnlg.cli import data, demo, model, scoring, training, updating
from keras_dcnlg.cli.options import say
from keras_dcnlg.errors import InputError, TrainingStoppedError
from keras_dcnlg.storage import is_full_disk

app = typer.Typer(
    help="Learn to turn structured data into text.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    data.convert,
    data.inspect,
    data.draft,
    training.train,
    model.generate,
    scoring.check,
    scoring.evaluate,
    scoring.compare,
    model.export,
    updating.update,
    updating.wording,
    training.sweep,
    scoring.report,
    data.download,
):
    app.command()(command)
app.add_typer(scoring.ratings, name="ratings")


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            app(prog_name="dcnlg")
        finally:
            sys.stdout.flush()  # Here, a failure still gets its one line.
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except Exception as error:
        is_full = is_full_disk(error) and not isinstance(error, TrainingStoppedError)
        if not is_full and not isinstance(error, OSError | TrainingStoppedError):
            raise
        if is_full:  # Files that are left open would each report it again as they are freed.
            sys.unraisablehook, sys.stdout = lambda _: None, io.StringIO()
        if not isinstance(error, BrokenPipeError):
            say(
                "error: the disk is full, so the result was not written. Make room, or write elsewhere."
                if is_full
                else f"error: {error}"
            )
        sys.exit(1)
