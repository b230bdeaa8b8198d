"""Print the share of rated texts in which `Ensemble.check` finds a fault, and the reasons.

Usage: python benchmarks/ratings.py RUN RATINGS

RATINGS has one JSON object a line, with `triples`, one text in `references`, and the `label` good or bad.
"""

import json
from collections import Counter, defaultdict

from commands import parser_for
from results import report

import keras_dcnlg as dcnlg


def main() -> None:
    options = parser_for(__doc__, "run", "ratings").parse_args()
    rated = [json.loads(line) for line in options.ratings.read_text(encoding="utf-8").splitlines()]
    dcnlg.load_tensorflow()
    ensemble, groups = dcnlg.load(options.run), defaultdict(list)
    prep, examples = ensemble.root.preprocessor, [dcnlg.Example(one["triples"], one["references"]) for one in rated]
    for one, triples, review in zip(rated, prep.parsed_triples(examples), ensemble.check(examples), strict=True):
        is_new = any(triple.relation not in prep.vocabulary.said for triple in triples)
        kind = "Bad" if one["label"] == "bad" else f"Good, with {'a new relation' if is_new else 'known relations'}"
        groups[kind].append({doubt.reason for doubt in review if doubt.is_fault})
    for kind, reasons in sorted(groups.items()):
        share = f"{sum(map(bool, reasons)) / len(reasons):.0%}"
        report("ratings", {"Rated": kind, "Texts": len(reasons), "With a fault in the review": share})
        print(Counter(reason for own in reasons for reason in own))


if __name__ == "__main__":
    main()
