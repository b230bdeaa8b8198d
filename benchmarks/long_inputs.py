"""Record encoders on long inputs: the first sentence of a RotoWire summary, from some 600 records.

Usage: python benchmarks/long_inputs.py ROTOWIRE_DIR --out DIR [--models NAME ...] [--exact]

ROTOWIRE_DIR holds src_SPLIT.txt and tgt_SPLIT.txt, gzipped or not. Without a `train` split, nine tenths of `valid`
stand in for it. Each row has BLEU with a 95% interval, and its difference from the first row's.
"""

from corpora import box_scores
from results import report
from rows import NAMES, Bench, config_for, experiment_parser, thousands
from winning import right_winners

import keras_dcnlg as dcnlg

# With no planner every record is due, so nothing may hold the text to them. The batch shrinks to fit such long rows.
SMALL = [
    *("data.plan=false", "data.sort_triples=false", "model.checklist=false", "decoding.missing_penalty=0"),
    *("model.relation_dropout=0", "training.epochs=8", "training.batch_size=128", "training.learning_rate=0.005"),
]
INTERVAL = "{score:.2f} ({low:.2f} to {high:.2f})"
REPORTED = {"maxenc": 14.01, "rnnenc": 16.32, "selfatt": 13.93, "resatt": 16.43}  # The paper's BLEU, on ESPN.


def main() -> None:
    options = experiment_parser(__doc__, ["maxenc", "rnnenc", "selfatt", "resatt", "linkatt"], "corpus").parse_args()
    splits = box_scores(options.corpus)
    bench, examples, first = Bench(splits, options.out), splits[options.split], None
    for model in options.models:
        ensemble = bench.run(model, config_for(model, options, SMALL))
        texts = [result.text for result in ensemble.generate(examples)]
        (options.out / f"{model}.{options.split}.txt").write_text("\n".join(texts) + "\n", encoding="utf-8")
        first = first or texts
        found = dcnlg.compare(examples, texts, first, metrics="bleu")["bleu"]
        row = {"Encoder": NAMES.get(model, model), "Parameters": thousands(ensemble.root.parameter_count)}
        row |= {"Dev loss": f"{ensemble.metrics['root']['dev_loss']:.3f}", "BLEU": INTERVAL.format(**found["a"])}
        row["Less the first row's"] = None if texts is first else INTERVAL.format(**found["difference"])
        report(
            "long-inputs",
            row | {"Right winners": right_winners(examples, texts), "Reported, on ESPN": REPORTED.get(model)},
        )


if __name__ == "__main__":
    main()
