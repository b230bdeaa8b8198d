"""The time and the peak memory of each stage of training, on a synthetic corpus of infoboxes.

Usage: python benchmarks/scale.py EXAMPLES --out DIR, as with 58000 and then 580000.

The stages are those of `dcnlg train`, with its default settings, but the root trains for a fixed number of steps.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from infoboxes import write_infoboxes
from measuring import Peak

import keras_dcnlg as dcnlg
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.startup import load_tensorflow

STEPS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("examples", type=int)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    corpus, peak = write_infoboxes(options.out, options.examples), Peak()

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        report = {"stage": name, "seconds": round(time.perf_counter() - started, 1), "megabytes": peak.take()}
        print(json.dumps(report), flush=True)

    load_tensorflow()
    from keras_dcnlg.training.fitting import muon

    with stage("reading"):
        train, dev = training_split(dcnlg.read_large(corpus), None, dcnlg.Config())
    with stage("vocabulary"):
        prep = dcnlg.Preprocessor().adapt(train)
    with stage("aligning"):
        pairs = prep.pairs(train)
    with stage("clustering"):
        router = dcnlg.HierarchyBuilder().cluster(prep, train, dev)
        router.route(prep.parse(train))
    with stage("steps"):
        root = dcnlg.models.Seq2Seq(prep)
        root.compile(optimizer=muon(1e-2), jit_compile=False)
        root.fit(pairs.dataset(64, weighted=True).take(STEPS), shuffle=False, verbose=0)
    sizes = {name: len(getattr(prep.vocabulary, name)) for name in ("words", "values", "relations")}
    means = {name: round(pairs.lengths(name).mean(), 1) for name in ("triples", "target")}
    print(json.dumps(sizes | {"leaves": len(router.leaves), "mean_lengths": means}))


if __name__ == "__main__":
    main()
