"""What 100 experts cost: grow them from a WebNLG run's root, and set their export beside the root's.

Usage: python benchmarks/many_experts.py WEBNLG_DIR RUN --out DIR

The exports generate the dev inputs in turn, several times, in batches that mix all kinds of input.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from corpora import official_splits, shuffled

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.startup import load_tensorflow

BRANCHES = (3, 100)
BATCH_SIZE = 64
ROUNDS = 5


def texts_a_second(serve: Callable, batches: list) -> float:
    started = time.perf_counter()
    return sum(len(serve(triples=batch)["text"]) for batch in batches) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    splits = official_splits("webnlg2017", options.corpus)

    load_tensorflow()
    import tensorflow as tf

    root, started = dcnlg.load(options.run).root, time.monotonic()
    experts = dcnlg.HierarchyBuilder(BRANCHES).fit(root, splits["train"], splits["dev"])
    report = {"seconds": round(time.monotonic() - started), "leaves": len(experts.leaves)}
    print(json.dumps(report | dict(zip(("tuned_leaves", "tuned_share"), experts.tuned_leaves, strict=True))))

    folders = {
        "flat": dcnlg.Ensemble(root).export(options.out / "flat"),
        "experts": experts.export(options.out / "all"),
    }
    exports = {name: tf.saved_model.load(str(folder)) for name, folder in folders.items()}
    requests = [to_request(example.triples) for example in shuffled(splits["dev"])]
    batches = [tf.constant(requests[start : start + BATCH_SIZE]) for start in range(0, len(requests), BATCH_SIZE)]
    rates = {name: [] for name in exports}
    for _ in range(1 + ROUNDS):
        for name, export in exports.items():
            rates[name].append(round(texts_a_second(export.signatures["serving_default"], batches)))
    for name, folder in folders.items():
        size, warm = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()), rates[name][1:]
        report = {"export": name, "megabytes": round(size / 1e6, 1), "texts_a_second": statistics.median(warm)}
        print(json.dumps(report | {"range": [min(warm), max(warm)]}))


if __name__ == "__main__":
    main()
