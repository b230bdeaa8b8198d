"""Correct the wording of one fact in eight rows, and measure which texts of other rows change.

Usage: python benchmarks/updates.py RUN TRAIN_DATA NEW_DATA --fact COLUMN[=VALUE] --old PATTERN --new TEXT --out RUN2

The corrections are the model's own texts for rows of TRAIN_DATA, with the pattern replaced.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_json

CORRECTED_ROWS, TRIED_ROWS = 8, 300


def has_fact(ensemble: dcnlg.Ensemble, example: dcnlg.Example, fact: str) -> bool:
    relation, _, value = fact.partition("=")
    (facts,) = ensemble.root.preprocessor.parsed_triples([example])
    return any(one.relation == relation and value in ("", one.object) for one in facts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("run", "train", "new_data"):
        parser.add_argument(name)
    for name in ("--fact", "--old", "--new", "--out"):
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
    data = Path(options.out).with_suffix(".jsonl")
    data.write_text("".join(f"{to_json(one)}\n" for one in corrections), encoding="utf-8")
    old_texts = [result.text for result in before.generate(new)]

    started = time.monotonic()
    arguments = ["update", options.run, str(data), "--out", options.out, "--overwrite"]
    subprocess.run([sys.executable, "-m", "keras_dcnlg", *arguments], check=True, stdout=sys.stderr)
    seconds = round(time.monotonic() - started)

    results = dcnlg.load(options.out).generate(new)
    wording = max(re.split(r"\\\d|[.,]", options.new), key=len).strip()
    has = [has_fact(before, one, options.fact) for one in new]
    with_fact = [result for result, own in zip(results, has, strict=True) if own]
    print(*(result.text for result in with_fact[:12]), sep="\n", file=sys.stderr)
    report = {
        "corrections": len(corrections),
        "seconds": seconds,
        "rows_with_the_fact": len(with_fact),
        "with_the_wording": sum(wording in result.text for result in with_fact),
        "flagged": sum(bool(result.review) for result in with_fact),
        "other_rows": has.count(False),
        "others_changed": sum(
            old != now.text for old, now, own in zip(old_texts, results, has, strict=True) if not own
        ),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
