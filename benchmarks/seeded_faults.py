"""Seed faults into true references, and print the share of each kind that `Ensemble.check` flags.

Usage: python benchmarks/seeded_faults.py RUN DEV_DATA [--show N]

The faults are made here, on the plain strings, and share no code with those that the checker trains on. A reference is
used if each of its values, but for flags, stands in it as the input spells it.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from commands import parser_for
from corpora import title_of
from results import report

import keras_dcnlg as dcnlg

FLIPPED = {"yes": "no", "no": "yes"}
HEADINGS = {
    name: name.capitalize() for name in ("untouched", "swapped values", "flipped flag", "dropped fact", "dropped flag")
}
Triples = list[tuple[str, str, str]]


def pattern(value: str) -> str:
    return rf"(?i)(?<!\w){re.escape(value.strip(chr(34)).replace('_', ' '))}(?!\w)"


def faults(triples: Triples, text: str, flags: list[str], rng: random.Random) -> Iterator[tuple[str, Triples, str]]:
    """Yield one of each kind of fault that the pair allows, as its name, the input and the text."""
    subjects = {subject for subject, _, _ in triples}
    once = [one for one in triples if one[2] not in FLIPPED and len(re.findall(pattern(one[2]), text)) == 1]
    spans = {one: re.search(pattern(one[2]), text).span() for one in once}
    pairs = [(one, other) for one in once for other in once if spans[one][1] <= spans[other][0] and one[1] != other[1]]
    if pairs:
        (a, b), (c, d) = map(spans.get, rng.choice(pairs))
        yield "swapped values", triples, text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]
    if own := [one for one in triples if one[2] in FLIPPED]:
        flag = rng.choice(own)
        yield "flipped flag", [(*one[:2], FLIPPED[one[2]]) if one is flag else one for one in triples], text
    if leaves := [one for one in once if one[2] not in subjects]:
        sentences, value = re.split(r"(?<=[.!?]) (?=[A-Z])", text), pattern(rng.choice(leaves)[2])
        rest = " ".join(sentence for sentence in sentences if not re.search(value, sentence))
        yield "dropped fact", triples, re.sub(value, "", rest or text)
    if absent := [name for name in flags if all(relation != name for _, relation, _ in triples)]:
        yield "dropped flag", [*triples, (triples[0][0], rng.choice(absent), rng.choice(list(FLIPPED)))], text


def main() -> None:
    parser = parser_for(__doc__, "run", "data")
    parser.add_argument("--show", type=int, default=0, help="Print so many of the mistakes of each kind.")
    options = parser.parse_args()
    dcnlg.load_tensorflow()
    ensemble, rng = dcnlg.load(options.run), random.Random(0)
    table = ensemble.root.preprocessor.table
    flags = [name for name, column in table.columns.items() if column.kind == "flag"] if table else []
    cases = defaultdict(list)
    for example in dcnlg.read(options.data, columns=ensemble.config.data.columns):
        triples = table.facts(example.triples) if table else list(example.triples)
        values = {value for triple in triples for value in triple[::2]} - set(FLIPPED)
        for text in example.references:
            if all(re.search(pattern(value), text) for value in values):
                for name, *pair in [("untouched", triples, text), *faults(triples, text, flags, rng)]:
                    cases[name].append(pair)
    row = {"Flagged by `check`": title_of(options.data), "References": len(cases["untouched"])} | dict.fromkeys(
        HEADINGS.values()
    )
    for name, pairs in cases.items():
        reviews = ensemble.check(*zip(*pairs, strict=True))
        row[HEADINGS[name]] = f"{sum(map(bool, reviews)) / len(pairs):.1%}"
        mistakes = [one for one in zip(pairs, reviews, strict=True) if bool(one[1]) == (name == "untouched")]
        for (triples, text), review in rng.sample(mistakes, min(options.show, len(mistakes))):
            print("  ", "; ".join(map(" | ".join, triples)), text, *review, sep="\n      ")
    report("seeded-faults", row)


if __name__ == "__main__":
    main()
