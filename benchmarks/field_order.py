"""The experiment of Nie et al. on E2E: record encoders with the fields in order or shuffled, in training and in test.

Usage: python benchmarks/field_order.py E2E_DIR --out DIR [--models NAME ...] [--training ordered] [--exact]
"""

import dataclasses
import random
from pathlib import Path

from corpora import Splits, official_splits
from rows import Bench, config_for, parser_for, report, scores

# With the planner or the sorting on, the encoder would never see the shuffle.
SMALL = ["data.plan=false", "data.sort_triples=false", "model.relation_dropout=0", "training.epochs=3"]
ORDERS = ["ordered", "shuffled"]


def with_fields_shuffled(splits: Splits) -> Splits:
    rng = random.Random(0)
    return {
        split: [dataclasses.replace(one, triples=tuple(rng.sample(one.triples, len(one.triples)))) for one in examples]
        for split, examples in splits.items()
    }


def main() -> None:
    parser = parser_for(__doc__, ["maxenc", "rnnenc", "selfatt"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--training", nargs="+", choices=ORDERS, default=ORDERS)
    options = parser.parse_args()
    data = {"ordered": official_splits("e2e", options.corpus)}
    data["shuffled"] = with_fields_shuffled(data["ordered"])
    for training in options.training:
        bench = Bench(data[training], options.out / training)
        for model in options.models:
            ensemble = bench.run(model, config_for(model, options, SMALL))
            tests = {order: data[order][options.split] for order in ORDERS}
            found = {order: scores(examples, ensemble.generate(examples), "e2e") for order, examples in tests.items()}
            report({"model": model, "training": training, "parameters": ensemble.root.parameter_count} | found)


if __name__ == "__main__":
    main()
