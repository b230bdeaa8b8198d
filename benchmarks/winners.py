"""How often a record encoder names the right winner, from a game's eight cells, with derived values and without.

Usage: python benchmarks/winners.py GAMES_DIR --out DIR [--models NAME ...]

A table's columns are compared and grouped. The same cells as plain triples are not.
"""

import dataclasses

from corpora import official_splits
from results import report
from rows import NAMES, Bench, config_for, experiment_parser, scores
from winning import right_winners

SMALL = ["data.plan=false", "data.sort_triples=false", "model.relation_dropout=0", "data.shortened_rows=0"]


def main() -> None:
    options = experiment_parser(__doc__, ["maxenc", "rnnenc", "resatt"], "corpus").parse_args()
    table = official_splits("games", options.corpus)
    triples = {split: [dataclasses.replace(row, columns=None) for row in rows] for split, rows in table.items()}
    benches = {"without": Bench(triples, options.out / "triples"), "with": Bench(table, options.out / "table")}
    for model in options.models:
        row: dict[str, object] = {"Encoder": NAMES.get(model, model)}
        for kind, bench in benches.items():
            examples = bench.splits[options.split]
            texts = [result.text for result in bench.run(model, config_for(model, options, SMALL)).generate(examples)]
            row[f"BLEU {kind} derived values"] = scores(examples, texts, None)["bleu"]
            row[f"Right winners {kind}"] = right_winners(table[options.split], texts)
        report("winners", row)


if __name__ == "__main__":
    main()
