"""Time `dcnlg train --preset patterns` on the synthetic catalogue, and the learning of its patterns alone.

Usage: python benchmarks/learning_patterns.py ROWS --out DIR
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from catalogue import catalogue
from measuring import Peak, seconds

import keras_dcnlg as dcnlg
from keras_dcnlg.data.writing import write_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", type=int)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    rows, table, run = catalogue(options.rows), options.out / "catalogue.csv", options.out / "run"
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_table(table, [columns, *([str(row.get(name, "")) for name in columns] for row in rows)])
    del rows
    command = [sys.executable, "-m", "keras_dcnlg", "train", table, "--preset", "patterns", "--out", run, "--overwrite"]
    peak = Peak()
    report = {"command seconds": round(seconds(lambda: subprocess.run(command, check=True))), "MB": peak.take()}
    dcnlg.load_tensorflow()
    from keras_dcnlg.ensemble.patterns import patterns_of

    ensemble = dcnlg.load(run)
    examples = ensemble.examples
    report["aligning and learning"] = round(
        seconds(patterns_of, ensemble.root, ensemble.hierarchy, examples, examples[:100]), 1
    )
    print(json.dumps(report))


if __name__ == "__main__":
    main()
