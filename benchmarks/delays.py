"""How long a user waits: for `dcnlg --help`, for one text beside a bare `import tensorflow`, and for the demos.

Usage: python benchmarks/delays.py RUN DATA [--table RUN CSV]

The text is for DATA's first input. With `--table`, the CSV's rows are repeated up to 10,000, and written back with
their texts. The commands get an empty cache of their own.
"""

import csv
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from commands import DCNLG, parser_for, timed
from measuring import spread
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_json

ROUNDS, ROWS = 5, 10_000


def add_row(command: str, seconds: object) -> None:
    report("waiting", {"Command": command, "Seconds": seconds})


def write_back(run: Path, table: Path, folder: Path) -> None:
    with (
        table.open(encoding="utf-8", newline="") as given,
        (folder / "rows.csv").open("w", encoding="utf-8", newline="") as repeated,
    ):
        header, *rows = csv.reader(given)
        csv.writer(repeated).writerows([header, *islice(cycle(rows), ROWS)])
    before = os.times()
    spent = timed(*DCNLG, "generate", run, folder / "rows.csv", "--out", folder / "texts.csv")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    add_row(
        f"`dcnlg generate --out` on {ROWS:,} rows, with nothing in the cache", f"{spent:.0f}, and {cpu:.0f} of CPU time"
    )


def main() -> None:
    parser = parser_for(__doc__, "run", "data")
    parser.add_argument("--table", nargs=2, type=Path, metavar=("RUN", "CSV"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, os.environ["XDG_CACHE_HOME"] = Path(scratch), scratch
        (one := folder / "one.jsonl").write_text(to_json(dcnlg.read(options.data)[0]) + "\n", encoding="utf-8")
        importing, generating = [sys.executable, "-c", "import tensorflow"], [*DCNLG, "generate", options.run, one]
        commands = {
            "`dcnlg --help`": [*DCNLG, "--help"],
            '`python -c "import tensorflow"`': importing,
            "`dcnlg generate` for one input": generating,
        }
        timed(*importing)  # Brings the libraries into memory.
        uncached = timed(*generating)
        rounds = [{name: timed(*command) for name, command in commands.items()} for _ in range(ROUNDS)]
        for name in commands:
            add_row(name, spread([found[name] for found in rounds]))
        add_row("The same, with nothing in the cache", round(uncached))
        if options.table:
            write_back(*options.table, folder)
        for number, command in enumerate(["demo", "demo --triples"]):
            add_row(f"`dcnlg {command}`", round(timed(*DCNLG, *command.split(), "--out", folder / f"demo{number}")))


if __name__ == "__main__":
    main()
