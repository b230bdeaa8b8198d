"""A script's own arguments, and the `dcnlg` commands that it runs."""

import argparse
import subprocess
import sys
from pathlib import Path

from measuring import seconds

from keras_dcnlg import runs

DCNLG = (sys.executable, "-m", "keras_dcnlg")


def parser_for(description: str | None, *paths: str) -> argparse.ArgumentParser:
    """A parser that requires these paths. One that starts with `--` is a flag."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in paths:
        parser.add_argument(name, type=Path, **({"required": True} if name.startswith("--") else {}))
    return parser


def timed(*command: object) -> float:
    """Run a command, and return its seconds. What it prints goes to standard error."""
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr))


def trained(run: Path, *arguments: object) -> int | None:
    """Train a run unless it is finished. Return the seconds that that took, if it was done here in one go."""
    record = run.with_name(f"{run.name}.seconds")
    if not runs.is_finished(run):
        is_resumed, spent = run.exists(), timed(*DCNLG, "train", *arguments, "--out", run, "--resume")
        record.write_text("" if is_resumed else str(round(spent)), encoding="utf-8")
    text = record.read_text(encoding="utf-8") if record.exists() else ""
    return int(text) if text else None
