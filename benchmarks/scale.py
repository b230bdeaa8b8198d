"""The time and the peak memory of each stage of training, on a synthetic corpus of infoboxes.

Usage: python benchmarks/scale.py EXAMPLES --out DIR

The stages are those of `dcnlg train`, with its default settings, but the root trains for a fixed number of steps.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from commands import parser_for
from infoboxes import write_infoboxes
from measuring import Peak
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.startup import load_tensorflow

STEPS = 100


def main() -> None:
    parser = parser_for(__doc__, "--out")
    parser.add_argument("examples", type=int)
    options = parser.parse_args()
    corpus, peak = write_infoboxes(options.out, options.examples), Peak()

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        spent = {f"Seconds for {options.examples:,} inputs": round(time.perf_counter() - started)}
        report("scale", {"Stage": name} | spent | {"Peak memory, MB": peak.take()})

    load_tensorflow()
    from keras_dcnlg.training.fitting import muon

    with stage("Reading"):
        train, dev = training_split(dcnlg.read_large(corpus), None, dcnlg.Config())
    with stage("Learning the vocabulary, from one shard"):
        prep = dcnlg.Preprocessor().adapt(train)
    with stage("Aligning and preparing the pairs"):
        pairs = prep.pairs(train)
    with stage("Clustering, and routing every input"):
        router = dcnlg.HierarchyBuilder().cluster(prep, train, dev)
        router.route(prep.parse(train))
    with stage(f"{STEPS} training steps, with tracing"):
        root = dcnlg.models.Seq2Seq(prep)
        root.compile(optimizer=muon(1e-2), jit_compile=False)
        root.fit(pairs.dataset(64, weighted=True).take(STEPS), shuffle=False, verbose=0)
    sizes = {name: len(getattr(prep.vocabulary, name)) for name in ("words", "values", "relations")}
    means = {name: round(pairs.lengths(name).mean(), 1) for name in ("triples", "target")}
    print(json.dumps(sizes | {"leaves": len(router.leaves), "mean_lengths": means}))


if __name__ == "__main__":
    main()
