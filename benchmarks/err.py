"""Measure the matcher behind ERR.

Usage: python benchmarks/err.py [--webnlg DATA] [--e2e DATA [OUTPUTS ...]] [--seed N]

With --webnlg, deletes or swaps one value in each reference, and counts how often ERR rises. With --e2e, gives the ERR
of each file of outputs. Both give the ERR of the references as they are.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from commands import parser_for
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.evaluation import read_outputs
from keras_dcnlg.evaluation.metrics import slot_errors
from keras_dcnlg.evaluation.slots import Matcher

E2E_SYSTEMS = {
    "tuda": ("TUDA", "0.0"),
    "slug": ("Slug", "1.3"),
    "tgen": ("TGen", "3.6"),
}  # With their published errors.


def plain(value: str) -> str:
    return value.strip('"').replace("_", " ")


def values_of(example: dcnlg.Example) -> list[str]:
    return sorted({value for subject, _, item in example.triples for value in (subject, item)})


def places(values: Sequence[str], text: str) -> dict[str, list[tuple[int, int]]]:
    """Where each value stands letter for letter, other than inside a longer one. Owes nothing to the matcher."""
    spans = {
        value: [found.span() for found in re.finditer(rf"(?i)(?<!\w){re.escape(plain(value))}(?!\w)", text)]
        for value in values
    }
    every = [span for found in spans.values() for span in found]
    inner = {one for one in every for other in every if one != other and other[0] <= one[0] and one[1] <= other[1]}
    return {value: outer for value, found in spans.items() if (outer := [span for span in found if span not in inner])}


def replaced(text: str, spans: Sequence[tuple[int, int]], new: str) -> str:
    for start, end in reversed(spans):
        text = text[:start] + new + text[end:]
    return text


def seeded_errors(examples: Sequence[dcnlg.Example], seed: int = 0) -> dict[str, float]:
    """The percentage of corruptions that raise the count of errors. A swap takes a value of the same role."""
    chance, matcher = random.Random(seed), Matcher(examples)
    by_role = defaultdict(set)
    for subject, relation, item in (triple for example in examples for triple in example.triples):
        by_role["subject", relation].add(subject)
        by_role["object", relation].add(item)

    tried, caught = Counter(), Counter()
    for example in examples:
        values = values_of(example)
        for text in example.references:
            if not (found := places(values, text)):
                continue
            value = chance.choice(sorted(found))
            subject, relation, _ = next(triple for triple in example.triples if value in (triple[0], triple[2]))
            peers = by_role["subject" if value == subject else "object", relation]
            others = sorted(set(map(plain, peers)) - set(map(plain, values)))
            before = matcher.check(example.triples, text)
            for kind, new in {"deletions": "", "swaps": chance.choice(others) if others else None}.items():
                if new is not None:
                    after = matcher.check(example.triples, replaced(text, found[value], new))
                    tried[kind] += 1
                    caught[kind] += len(after.missing + after.added) > len(before.missing + before.added)
    return {**tried, **{f"{kind}_caught": round(100 * caught[kind] / tried[kind], 2) for kind in tried}}


def err(examples: Sequence[dcnlg.Example], texts: Sequence[Sequence[str]]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in slot_errors(examples, texts).over(range(len(examples))).items()}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--webnlg", type=Path, metavar="DATA")
    parser.add_argument("--e2e", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not (options.webnlg or options.e2e):
        parser.error("give --webnlg, --e2e or both")

    if options.webnlg:
        examples, row = dcnlg.read(options.webnlg), {"WebNLG 2017": options.webnlg.name}
        found = seeded_errors(examples, options.seed)
        row |= {
            f"{kind.title()} caught": f"{found[f'{kind}_caught']:.1f}% of {found[kind]:,}"
            for kind in ("deletions", "swaps")
        }
        report(
            "err-webnlg", row | {"References' ERR": err(examples, [example.references for example in examples])["err"]}
        )
    if options.e2e:
        examples = dcnlg.read(options.e2e[0])
        systems = {path.stem: [[output.text] for output in read_outputs(path, examples)] for path in options.e2e[1:]}
        for name, texts in (systems | {"references": [example.references for example in examples]}).items():
            found, (title, published) = err(examples, texts), E2E_SYSTEMS.get(name, (name, None))
            row = {"E2E test": title, "ERR": found["err"], "Missing": found["err_missing"], "Added": found["err_added"]}
            report("err-e2e", row | {"Published slot error": published})


if __name__ == "__main__":
    main()
