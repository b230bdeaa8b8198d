"""Train on a table with no empty cell and texts in one order, and write texts for rows that have some.

Usage: python benchmarks/empty_cells.py [--copies 0 1] [--split dev]

The table is the synthetic catalogue, whose grammar tells whether a sentence is true. A text is right if all that
follows its opening is the row's own cells, each once and in a wording of its own column.
"""

import random
import re
import sys

from catalogue import FLAGS, WORDINGS, catalogue
from commands import parser_for
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.startup import load_tensorflow

TRAINING_ROWS, NEW_ROWS = 600, 200
SHOWN = 4  # Of the wrong texts.
FILLED = (1.0, 0.7, 0.3)
ODD_SHARE = 1 / 3
# Values in a form that their column never has in training.
ODD = {
    "width": "1200",
    "height": "12.5 (approx)",
    "power": "1,2k",
    "colour": "Racing Green",
    "material": "PET, recycled",
    "price": "45",
}
SEEDS = {"dev": 1, "test": 2}


def is_right(row: dict[str, str], text: str) -> bool:
    opening, _, rest = text.partition(". ")
    for column in (name for name in (*WORDINGS, *FLAGS) if row[name]):
        wordings = FLAGS[column][row[column]] if column in FLAGS else WORDINGS[column]
        pattern = "|".join(re.escape(wording.format(row[column])) for wording in wordings)
        rest, count = re.subn(pattern, "", rest, count=1)
        if not count:
            return False
    is_opened = all(row[column] in opening for column in ("name", "kind", "brand"))
    return is_opened and not re.sub(r"\b(It|and)\b|[ ,.]", "", rest)


def with_odd_values(rows: list[dict[str, str]], seed: int) -> list[dict[str, str]]:
    rng = random.Random(seed)
    return [row | {name: odd for name, odd in ODD.items() if row[name] and rng.random() < ODD_SHARE} for row in rows]


def count_right(ensemble: "dcnlg.Ensemble", rows: list[dict[str, str]]) -> int:
    wrong = [one.text for row, one in zip(rows, ensemble.generate(rows), strict=True) if not is_right(row, one.text)]
    print(*wrong[:SHOWN], sep="\n", file=sys.stderr)
    return len(rows) - len(wrong)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--copies", type=float, nargs="+", default=[0, dcnlg.Config().data.shortened_rows])
    parser.add_argument("--split", choices=list(SEEDS), default="test")
    options = parser.parse_args()
    load_tensorflow()
    examples = dcnlg.read(catalogue(TRAINING_ROWS, filled=1, shuffled=0), subject="name", text="description")
    for copies in options.copies:
        config = dcnlg.Config().updated({"data": {"shortened_rows": copies}, "decoding": {"free": True}})
        ensemble, row = dcnlg.train(examples, config=config), {"Shortened copies of each row": f"{copies:g}"}
        for filled in FILLED:
            rows = catalogue(NEW_ROWS, SEEDS[options.split], filled)
            assert all(is_right(cells, cells["description"]) for cells in rows)
            counts = (count_right(ensemble, given) for given in (rows, with_odd_values(rows, SEEDS[options.split])))
            row[f"{filled:.0%} filled; with odd values"] = "; ".join(map(str, counts))
        report("empty-cells", row)


if __name__ == "__main__":
    main()
