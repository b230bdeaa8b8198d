"""Time `dcnlg train --preset patterns` on the synthetic catalogue, and the learning of its patterns alone.

Usage: python benchmarks/learning_patterns.py ROWS --out DIR
"""

from catalogue import catalogue
from commands import DCNLG, parser_for, timed
from measuring import Peak, seconds
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.writing import write_table


def main() -> None:
    parser = parser_for(__doc__, "--out")
    parser.add_argument("rows", type=int)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    rows, table, run = catalogue(options.rows), options.out / "catalogue.csv", options.out / "run"
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_table(table, [columns, *([str(row.get(name, "")) for name in columns] for row in rows)])
    del rows
    peak = Peak()
    spent = timed(*DCNLG, "train", table, "--preset", "patterns", "--out", run, "--overwrite")
    megabytes = peak.take()
    dcnlg.load_tensorflow()
    from keras_dcnlg.ensemble.patterns import patterns_of

    ensemble = dcnlg.load(run)
    examples = ensemble.examples
    learning = seconds(patterns_of, ensemble.root, ensemble.hierarchy, examples, examples[:100])
    row = {"Rows": options.rows, "Seconds to align and learn the patterns": round(learning)}
    report("learning", row | {"All of `train --preset patterns`": round(spent), "Peak memory, MB": megabytes})


if __name__ == "__main__":
    main()
