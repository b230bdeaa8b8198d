"""What 100 experts cost: grow them from a WebNLG run's root, and set their export beside the root's.

Usage: python benchmarks/many_experts.py WEBNLG_DIR RUN --out DIR

The exports generate the dev inputs in turn, several times, in batches that mix all kinds of input.
"""

import time

from commands import parser_for
from corpora import official_splits, shuffled
from measuring import seconds, spread
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request

BRANCHES = (3, 100)
BATCH_SIZE = 64
ROUNDS = 5


def main() -> None:
    options = parser_for(__doc__, "corpus", "run", "--out").parse_args()
    splits = official_splits("webnlg2017", options.corpus)
    dcnlg.load_tensorflow()
    from served import Served

    root, started = dcnlg.load(options.run).root, time.monotonic()
    experts = dcnlg.HierarchyBuilder(BRANCHES).fit(root, splits["train"], splits["dev"])
    tuned, share = experts.tuned_leaves
    growing = f"{time.monotonic() - started:.0f} s; {tuned} tuned leaves serve {share:.0%} of the inputs"
    ensembles = {"The root alone": dcnlg.Ensemble(root), f"{len(experts.leaves)} leaves": experts}
    versions = {name: ensemble.export(options.out / "serving") for name, ensemble in ensembles.items()}
    exports, rates = {name: Served(version) for name, version in versions.items()}, {name: [] for name in versions}
    requests = [to_request(example.triples) for example in shuffled(splits["dev"])]
    batches = [requests[start : start + BATCH_SIZE] for start in range(0, len(requests), BATCH_SIZE)]
    for _ in range(1 + ROUNDS):
        for name, served in exports.items():
            rates[name].append(len(requests) / seconds(list, map(served, batches)))
    for name, version in versions.items():
        size = sum(path.stat().st_size for path in version.rglob("*") if path.is_file())
        row = {"Export": name, "MB": f"{size / 1e6:.1f}", "Texts a second": spread(rates[name][1:], 0)}
        report("many-experts", row | {"Growing it": growing if ensembles[name] is experts else None})


if __name__ == "__main__":
    main()
