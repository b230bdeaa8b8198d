"""The experiment of Dethlefs, Schoene and Cuayáhuitl: flat and hierarchical Seq2Seq and Mem2Seq.

Usage: python benchmarks/divide_and_conquer.py {webnlg2017,wikibio} CORPUS --out DIR [--models NAME ...] [--exact]

For WebNLG, CORPUS holds train/, dev/ and test/. For WikiBio it is a CSV file with the texts in `article`, or the
release's folder with train/, valid/ and test/. Any architecture may be named, with `h-` before it for a hierarchy.
"""

from pathlib import Path

from corpora import biographies, official_splits
from results import report
from rows import NAMES, Bench, config_for, experiment_parser, scores
from tables import fill_in_nearest

SMALL = {
    "webnlg2017": ["training.epochs=5", "hierarchy.epochs=1"],
    "wikibio": ["training.epochs=10", "hierarchy.epochs=2", "data.shortened_rows=0"],
}
HEADINGS = {"bleu": "BLEU", "seen": "Seen", "unseen": "Unseen", "err": "ERR %", "length": "Length"}
REPORTED = {  # The paper's BLEU, ERR and length.
    "webnlg2017": {
        "Seq2Seq": "6.12; 5.45; 6.90",
        "H-Seq2Seq": "48.71; 5.40; 10.38",
        "Mem2Seq": "4.79; 13.20; 7.48",
        "H-Mem2Seq": "10.23; 1.69; 5.87",
        "References": "ERR 3.39; length 10.50",
    },
    "wikibio": {
        "Seq2Seq": "7.24; 3.33; 14.78",
        "H-Seq2Seq": "51.78; 4.90; 24.78",
        "Mem2Seq": "6.50; 4.94; 12.05",
        "H-Mem2Seq": "65.59; 5.70; 23.25",
        "References": "ERR 0.44; length 24.96",
    },
}


def main() -> None:
    parser = experiment_parser(__doc__, ["seq2seq", "h-seq2seq", "mem2seq", "h-mem2seq", "template"])
    parser.add_argument("name", choices=list(SMALL))
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    recipe = None if options.name == "wikibio" else options.name
    splits = official_splits(recipe, options.corpus) if recipe else biographies(options.corpus)
    bench, examples = Bench(splits, options.out), splits[options.split]

    def add_row(name: str, texts: list, **cost: str) -> None:
        found = scores(examples, texts, recipe)
        if name == "References":  # Their BLEU would be against themselves.
            found = dict.fromkeys(found) | {key: found[key] for key in ("err", "length")}
        row = {"Model": name} | {heading: found[key] for key, heading in HEADINGS.items() if key in found}
        row |= {"Parameters": None, "Seconds an epoch": None} | cost
        report(f"paper-{options.name}", row | {"Reported BLEU; ERR; length": REPORTED[options.name].get(name)})

    for model in options.models:
        ensemble = bench.run(model, config_for(model, options, SMALL[options.name]))
        add_row(NAMES.get(model, model), ensemble.generate(examples), **bench.cost(model, ensemble))
    if options.name == "wikibio" and options.corpus.is_file():  # Its search is too slow for the full corpus.
        add_row("Nearest text, filled in", fill_in_nearest(splits["train"], examples))
    add_row("References", [example.references[0] for example in examples])


if __name__ == "__main__":
    main()
