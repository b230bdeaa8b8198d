"""Correct the wording of one fact in eight rows, and measure which texts of other rows change.

Usage: python benchmarks/updates.py RUN TRAIN_DATA NEW_DATA --fact COLUMN[=VALUE] --old PATTERN --new TEXT --out RUN2

The corrections are the model's own texts for rows of TRAIN_DATA, with the pattern replaced.
"""

import re
import sys

from commands import DCNLG, parser_for, timed
from corpora import title_of
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_json

CORRECTED_ROWS, TRIED_ROWS = 8, 300


def has_fact(ensemble: dcnlg.Ensemble, example: dcnlg.Example, fact: str) -> bool:
    relation, _, value = fact.partition("=")
    (facts,) = ensemble.root.preprocessor.parsed_triples([example])
    return any(one.relation == relation and value in ("", one.object) for one in facts)


def main() -> None:
    parser = parser_for(__doc__, "run", "train", "new_data", "--out")
    for name in ("--fact", "--old", "--new"):
        parser.add_argument(name, required=True)
    options = parser.parse_args()
    dcnlg.load_tensorflow()
    before = dcnlg.load(options.run)
    rows, new = (dcnlg.read(data, columns=before.config.data.columns) for data in (options.train, options.new_data))
    rows, new = [one for one in rows[:TRIED_ROWS] if has_fact(before, one, options.fact)], new[:TRIED_ROWS]
    corrections = [
        dcnlg.Example(row.triples, (re.sub(options.old, options.new, result.text, count=1),))
        for row, result in zip(rows, before.generate(rows), strict=True)
        if re.search(options.old, result.text)
    ][:CORRECTED_ROWS]
    data = options.out.with_suffix(".jsonl")
    data.write_text("".join(f"{to_json(one)}\n" for one in corrections), encoding="utf-8")
    old_texts = [result.text for result in before.generate(new)]

    seconds = timed(*DCNLG, "update", options.run, data, "--out", options.out, "--overwrite")

    results = dcnlg.load(options.out).generate(new)
    wording = max(re.split(r"\\\d|[.,]", options.new), key=len).strip()
    has = [has_fact(before, one, options.fact) for one in new]
    with_fact = [result for result, own in zip(results, has, strict=True) if own]
    print(*(result.text for result in with_fact[:12]), sep="\n", file=sys.stderr)
    changed = sum(old != now.text for old, now, own in zip(old_texts, results, has, strict=True) if not own)
    row = {
        "Table, and the new wording": f'{title_of(options.train)}: "{wording}" for `{options.fact}`',
        "Corrections": len(corrections),
        "Seconds": round(seconds),
        "Rows with the fact that take it": f"{sum(wording in result.text for result in with_fact)} of {len(with_fact)}",
        "Other rows whose text changes": f"{changed} of {has.count(False)}",
    }
    report("updates", row)


if __name__ == "__main__":
    main()
