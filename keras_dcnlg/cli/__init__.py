"""The `dcnlg` command: thin commands over the Python API.

Each command imports what it needs when it runs, which keeps `--help` quick. It checks its input before
TensorFlow loads.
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
    """Run a command. A failure that is not a bug gets one line on stderr, in place of a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            app(prog_name="dcnlg")
        finally:
            sys.stdout.flush()  # If this failed at exit, it would print a traceback.
    except InputError as error:
        _fail(error, status=2)
    except TrainingStoppedError as error:
        _fail(error)
    except BrokenPipeError:  # The reader has had enough, as in `dcnlg generate ... | head`.
        sys.exit(1)
    except Exception as error:
        if is_full_disk(error):
            # Files that are left open would each report it again as they are freed.
            sys.unraisablehook, sys.stdout = lambda _: None, io.StringIO()
            _fail("the disk is full, so the result was not written. Make room, or write elsewhere.")
        if isinstance(error, OSError):
            _fail(error)
        raise


def _fail(cause: object, status: int = 1) -> None:
    say(f"error: {cause}")
    sys.exit(status)
