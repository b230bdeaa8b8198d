"""The experiment of Nie et al. on E2E: record encoders with the fields in order or shuffled, in training and in test.

Usage: python benchmarks/field_order.py E2E_DIR --out DIR [--models NAME ...] [--training ordered] [--exact]
"""

import dataclasses
import random

from corpora import Splits, official_splits
from results import report
from rows import NAMES, Bench, config_for, experiment_parser, scores, thousands

# With the planner or the sorting on, the encoder would never see the shuffle.
SMALL = ["data.plan=false", "data.sort_triples=false", "model.relation_dropout=0", "training.epochs=3"]
ORDERS = ["ordered", "shuffled"]
REPORTED = {  # The paper's BLEU on the test set, with its fields in order and shuffled.
    "ordered": {"maxenc": "66.05; 66.05", "rnnenc": "66.11; 42.74", "selfatt": "66.29; 66.29"},
    "shuffled": {"maxenc": "66.17; 66.17", "rnnenc": "64.08; 65.40", "selfatt": "66.29; 66.29"},
}


def with_fields_shuffled(splits: Splits) -> Splits:
    rng = random.Random(0)
    return {
        split: [dataclasses.replace(one, triples=tuple(rng.sample(one.triples, len(one.triples)))) for one in examples]
        for split, examples in splits.items()
    }


def main() -> None:
    parser = experiment_parser(__doc__, ["maxenc", "rnnenc", "selfatt"], "corpus")
    parser.add_argument("--training", nargs="+", choices=ORDERS, default=ORDERS)
    options = parser.parse_args()
    data = {"ordered": official_splits("e2e", options.corpus)}
    data["shuffled"] = with_fields_shuffled(data["ordered"])
    for training in options.training:
        bench = Bench(data[training], options.out / training)
        for model in options.models:
            ensemble = bench.run(model, config_for(model, options, SMALL))
            row: dict[str, object] = {"Encoder, and its fields in training": f"{NAMES.get(model, model)}, {training}"}
            row["Parameters"] = thousands(ensemble.root.parameter_count)
            for order in ORDERS:
                examples = data[order][options.split]
                row[f"BLEU, {order}"] = scores(examples, ensemble.generate(examples), "e2e")["bleu"]
            report("field-order", row | {"Reported": REPORTED[training].get(model)})


if __name__ == "__main__":
    main()
