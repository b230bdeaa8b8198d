"""The experiment of Dethlefs, Schoene and Cuayáhuitl: flat and hierarchical Seq2Seq and Mem2Seq.

Usage: python benchmarks/divide_and_conquer.py {webnlg2017,wikibio} CORPUS --out DIR [--models NAME ...] [--exact]

For WebNLG, CORPUS holds train/, dev/ and test/. For WikiBio it is a CSV file with the texts in `article`, or the
release's folder with train/, valid/ and test/. Any architecture may be named, with `h-` before it for a hierarchy.
"""

from pathlib import Path

from corpora import biographies, official_splits
from rows import Bench, config_for, parser_for, report, scores
from tables import fill_in_nearest

SMALL = {
    "webnlg2017": ["training.epochs=5", "hierarchy.epochs=1"],
    "wikibio": ["training.epochs=10", "hierarchy.epochs=2", "data.shortened_rows=0"],
}


def main() -> None:
    parser = parser_for(__doc__, ["seq2seq", "h-seq2seq", "mem2seq", "h-mem2seq", "template"])
    parser.add_argument("name", choices=list(SMALL))
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    recipe = None if options.name == "wikibio" else options.name
    splits = official_splits(recipe, options.corpus) if recipe else biographies(options.corpus)
    bench, examples = Bench(splits, options.out), splits[options.split]
    first_references = scores(examples, [example.references[0] for example in examples], recipe)
    report({"model": "references"} | {name: first_references[name] for name in ("err", "length")})
    if options.name == "wikibio" and options.corpus.is_file():  # Its search is too slow for the full corpus.
        report({"model": "nearest text"} | scores(examples, fill_in_nearest(splits["train"], examples), recipe))
    for model in options.models:
        ensemble = bench.run(model, config_for(model, options, SMALL[options.name]))
        report({"model": model} | scores(examples, ensemble.generate(examples), recipe) | bench.cost(model, ensemble))


if __name__ == "__main__":
    main()
