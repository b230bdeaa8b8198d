"""Train the default model on WebNLG 2017, time it, and score it.

Usage: python benchmarks/webnlg.py WEBNLG_DIR --out RUN [--split dev] [--seed N]

WEBNLG_DIR holds train/, dev/ and test/. Choose settings with `--split dev`; any further flags go to `dcnlg train`.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path


def dcnlg(*arguments: object) -> str:
    command = [sys.executable, "-m", "keras_dcnlg", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options, train_flags = parser.parse_known_args()

    started = time.monotonic()
    dcnlg("train", options.corpus / "train", "--dev", options.corpus / "dev", "--out", options.out, *train_flags)
    report: dict[str, object] = {"train_seconds": round(time.monotonic() - started), "split": options.split}
    for name, flags in (("hierarchy", []), ("root", ["--flat"])):
        data = options.corpus / options.split
        scores = json.loads(dcnlg("evaluate", data, "--model", options.out, "--recipe", "webnlg2017", "--json", *flags))
        groups = {"all": scores} | {group: scores[group] for group in ("seen", "unseen") if group in scores}
        report[name] = {group: round(values["bleu"], 2) for group, values in groups.items()}
        report["signature"] = scores["signature"]
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
