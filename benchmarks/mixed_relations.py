"""Print texts for inputs that mix known relations, new ones and several subjects, with their reviews, to be read.

Usage: python benchmarks/mixed_relations.py RUN DEV_DATA [--count N] [--seed N]

Each input has up to two triples from each of two dev inputs, and two synthetic triples with new relations.
"""

import random

from commands import parser_for

import keras_dcnlg as dcnlg

NAMES = ("writer", "sponsor", "curator", "homePort", "recordLabel", "chiefEngineer", "sisterShip", "patronSaint")
NUMBERS = ("hullNumber", "topSpeed", "seatingCapacity", "ticketPrice", "shelfMark", "firingTemperature")


def new_triple(subject: str, relation: str, rng: random.Random) -> tuple[str, str, str]:
    name = "_".join("".join(rng.choices(["ka", "lo", "mir", "sen", "tu", "vek"], k=2)).title() for _ in range(2))
    return subject, relation, name if relation in NAMES else str(rng.randint(12, 990))


def main() -> None:
    parser = parser_for(__doc__, "run", "data")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dev, rng, inputs = dcnlg.read(options.data), random.Random(options.seed), []
    for _ in range(options.count):
        known = [triple for one in rng.sample(dev, 2) for triple in one.triples[: rng.randint(1, 2)]]
        relations = rng.sample(NAMES + NUMBERS, 2)
        inputs.append(known + [new_triple(rng.choice(known).subject, relation, rng) for relation in relations])
    dcnlg.load_tensorflow()
    results = dcnlg.load(options.run).generate(inputs)
    for number, (triples, result) in enumerate(zip(inputs, results, strict=True), 1):
        print(f"{number}. {'; '.join(map(' | '.join, triples))}", result.text, *result.faults, sep="\n    ")
    print(f"{sum(bool(result.faults) for result in results)} of {len(results)} have a fault.")


if __name__ == "__main__":
    main()
