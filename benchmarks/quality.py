"""Train on WebNLG 2017 or E2E, time it, and score the hierarchy, its root alone, and strict mode.

Usage: python benchmarks/quality.py {webnlg2017,e2e} CORPUS_DIR --out RUN [--split dev] [--seed N]

CORPUS_DIR holds WebNLG's train/, dev/ and test/, or E2E's CSV files. Choose settings with `--split dev`. Any further
flags go to `dcnlg train`. A finished run in RUN is scored without training again.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from corpora import FILES

import keras_dcnlg as dcnlg
from keras_dcnlg.startup import load_tensorflow


def summary(examples: list[dcnlg.Example], results: list["dcnlg.Generation"], recipe: str) -> dict[str, float]:
    scores = dcnlg.evaluate(examples, results, recipe, metrics="err")
    figures = {name: scores[name] for name in ("bleu", "err", "err_missing", "err_added")}
    figures |= {group: scores[group]["bleu"] for group in ("seen", "unseen") if group in scores}
    figures["texts_with_missing"] = sum(bool(result.missing) for result in results)
    figures["texts_with_fallback"] = sum(result.fallback for result in results)
    return {name: round(figure, 2) for name, figure in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipe", choices=list(FILES))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options, train_flags = parser.parse_known_args()
    paths = {split: options.corpus / name for split, name in FILES[options.recipe].items()}

    report: dict[str, object] = {"split": options.split}
    if not (options.out / "run.json").exists():
        started = time.monotonic()
        arguments = ["train", paths["train"], "--dev", paths["dev"], "--out", options.out, *train_flags]
        subprocess.run([sys.executable, "-m", "keras_dcnlg", *map(str, arguments)], check=True)
        report["train_seconds"] = round(time.monotonic() - started)

    load_tensorflow()
    ensemble, examples = dcnlg.load(options.out), dcnlg.read(paths[options.split])
    report |= {"parameters": ensemble.root.parameter_count, "leaves": len(ensemble.leaves)}
    for name, mode in (("default", {}), ("flat", {"flat": True}), ("strict", {"strict": True})):
        report[name] = summary(examples, ensemble.generate(examples, **mode), options.recipe)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
