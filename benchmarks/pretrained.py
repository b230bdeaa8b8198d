"""Train with a pretrained root, and score the small models, the pretrained root alone and the cascade.

Usage: python benchmarks/pretrained.py TRAIN TEST --out RUN [--recipe NAME] [flags of `dcnlg train`]

A finished RUN is only scored. The texts are written beside it.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import keras_dcnlg as dcnlg
from keras_dcnlg import runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--recipe")
    parser.add_argument("--pretrained", default="google-t5/t5-small")
    parser.add_argument("--systems", nargs="+", default=["small", "pretrained", "cascade"])
    options, flags = parser.parse_known_args()
    if not runs.is_finished(options.out):
        started = time.monotonic()
        command = ["train", options.train, "--out", str(options.out), "--pretrained", options.pretrained, "--resume"]
        subprocess.run([sys.executable, "-m", "keras_dcnlg", *command, *flags], check=True)
        print(json.dumps({"training_seconds": round(time.monotonic() - started)}), flush=True)

    dcnlg.load_tensorflow(large_model=True)
    cascade = dcnlg.load(options.out)
    examples = dcnlg.read(options.test, columns=cascade.config.data.columns)
    for name in options.systems:
        ensemble, flat = cascade.small() if name == "small" else cascade, name == "pretrained"
        ensemble.generate(examples[:1], flat=flat)
        started = time.monotonic()
        results = ensemble.generate(examples, flat=flat)
        speed = len(results) / (time.monotonic() - started)
        scores = dcnlg.evaluate(examples, results, options.recipe, metrics="bleu", by="category")
        report = {"system": name, "bleu": round(scores["bleu"], 2)}
        report |= {part: round(scores[part]["bleu"], 2) for part in ("seen", "unseen") if part in scores}
        by_small = {}
        for example, result in zip(examples, results, strict=True):
            by_small.setdefault(example.category, []).append(result.expert != "pretrained")
        trained = {example.category for example in cascade.examples}
        seen = [one for category, own in by_small.items() if category in trained for one in own]
        report |= {
            "flagged": sum(bool(result.faults) for result in results),
            "with_a_pattern": sum(result.fallback for result in results),
            "of_trained_categories_by_small": round(sum(seen) / max(len(seen), 1), 3),
            "texts_a_second": round(speed, 1),
            "parameters": (cascade.pretrained if flat else cascade.root).parameter_count,
        }
        print(json.dumps(report), flush=True)
        lines = (json.dumps([one.expert, one.text, list(map(str, one.review))], ensure_ascii=False) for one in results)
        options.out.with_suffix(f".{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
