"""Print the share of rated texts in which `Ensemble.check` finds a fault, and the reasons.

Usage: python benchmarks/ratings.py RUN RATINGS

RATINGS has one JSON object a line, with `triples`, one text in `references`, and the `label` good or bad.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import keras_dcnlg as dcnlg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("ratings", type=Path)
    options = parser.parse_args()
    rated = [json.loads(line) for line in options.ratings.read_text(encoding="utf-8").splitlines()]
    dcnlg.load_tensorflow()
    ensemble, groups = dcnlg.load(options.run), defaultdict(list)
    prep, examples = ensemble.root.preprocessor, [dcnlg.Example(one["triples"], one["references"]) for one in rated]
    for one, triples, review in zip(rated, prep.parsed_triples(examples), ensemble.check(examples), strict=True):
        is_new = any(triple.relation not in prep.vocabulary.said for triple in triples)
        kind = "bad" if one["label"] == "bad" else f"good, {'a new relation' if is_new else 'known relations'}"
        groups[kind].append({doubt.reason for doubt in review if doubt.is_fault})
    for kind, reasons in sorted(groups.items()):
        counts = Counter(reason for own in reasons for reason in own)
        share = round(sum(map(bool, reasons)) / len(reasons), 3)
        print(json.dumps({"rated": kind, "texts": len(reasons), "with a fault": share, "reasons": counts}))


if __name__ == "__main__":
    main()
