"""Train with the defaults on real tables and corpora, and print the figures of `docs/benchmarks/quality.md`.

Usage: python benchmarks/real_tables.py DATA_DIR --out DIR [--corpora NAME ...] [--split dev]

DATA_DIR holds games/, contracts/, viggo/, cs_restaurants/, myntra/, advertisegen/, e2e/ and webnlg2017/. Choose
settings with `--split dev`. Any further flags go to `dcnlg train`. A finished run in DIR is scored without training
again. Its texts are written beside it, to be read, with those of the table's template and of ViGGO's mixes of flags.
"""

import argparse
import calendar
import json
import math
import re
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path

from corpora import FILES
from templates import TEMPLATES

import keras_dcnlg as dcnlg

SPLITS = ("train", "dev", "test")
CORPORA = {
    "games": ({split: f"{split}.csv" for split in SPLITS}, None),
    "contracts": ({split: f"{split}.csv" for split in ("train", "test")}, None),
    "viggo": ({split: f"{split}.csv" for split in SPLITS}, "e2e"),
    "cs_restaurants": ({split: f"{split}.csv" for split in SPLITS}, None),
    "myntra": ({split: f"{split}.csv" for split in SPLITS}, None),
    "advertisegen": ({split: f"{split}.jsonl" for split in SPLITS}, None),
    "e2e": (FILES["e2e"], "e2e"),
    "webnlg2017": (FILES["webnlg2017"], "webnlg2017"),
}
FLAGS = ("has_multiplayer", "available_on_steam", "has_linux_release", "has_mac_release")
# Only this script knows any Czech. Each check is also run on the references, to show how much it misses.
PRICES = {
    "cheap": r"\blevn|\bnízk|\bnižší",
    "moderate": r"\bstředn|\bprůměr|\bběžn|\bnormáln|\bpřiměřen|\brozumn",
    "expensive": r"(?<!středně )\bdra[hž]|\bvysok|\bvyšší|\bluxus",
}
CHILDREN = r"\bdět|\bdít"
NEGATION = (
    r"\bne(ní|jsou|hodí|vhodn|povol|dovol|přístup|smí|směj|mohou|můž|maj|má|umož|pouš|vít|doporu)|\bbez\b|\bzak[aá]z"
)


def says_price(cells: dict[str, str], text: str) -> bool | None:
    return bool(re.search(PRICES[cells["price_range"]], text, re.I)) if cells.get("price_range") in PRICES else None


def has_right_flag(cells: dict[str, str], text: str) -> bool | None:
    if "kids_allowed" not in cells:
        return None
    clauses = [one for one in re.split(r"[.,]| a ", text.lower()) if re.search(CHILDREN, one)]
    return bool(clauses) and all(bool(re.search(NEGATION, one)) == (cells["kids_allowed"] == "no") for one in clauses)


def names_kind(example: dcnlg.Example, text: str) -> bool | None:
    """Whether the text has the product's kind: the last word of its name that its reference has too."""

    def stems(words: str) -> list[str]:
        return [word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", words)]

    name = next(value for _, relation, value in example.triples if relation == "ProductName")
    kind = next((stem for stem in reversed(stems(name)) if stem in stems(example.references[0])), None)
    return kind and kind in stems(text)


def names_winner_first(cells: dict[str, str], text: str) -> bool | None:
    """Whether the team before "defeated" or "beat" has the most points."""
    winner = cells[f"{max(('home', 'away'), key=lambda side: int(cells[f'{side} points']))} team"]
    return (verb := re.search(" defeated | beat ", text)) and winner in text[: verb.start()]


def has_no_weekday(cells: dict[str, str], text: str) -> bool:
    return not any(day in text for day in calendar.day_name)


def cells_of(example: dcnlg.Example) -> dict[str, str]:
    subject = {example.columns.subject: example.triples[0].subject} if example.columns else {}
    return subject | {relation: value for _, relation, value in example.triples}


def by_cells(check):
    return lambda example, text: check(cells_of(example), text)


CHECKS = {
    "games": {"winner right": by_cells(names_winner_first), "no weekday": by_cells(has_no_weekday)},
    "cs_restaurants": {"price range said": by_cells(says_price), "children's flag right": by_cells(has_right_flag)},
    "myntra": {"own kind named": names_kind},
}


def share(check, examples: list[dcnlg.Example], texts: list[str]) -> str:
    found = [result for result in map(check, examples, texts) if result is not None]
    return f"{sum(found)} of {len(found)}"


def patterns_for(results: list[dcnlg.Generation], part: float) -> int:
    """How many of the most used patterns it takes to serve this part of the rows."""
    ranks = {
        pattern: rank
        for rank, (pattern, _) in enumerate(Counter(p for one in results for p in one.patterns).most_common(), 1)
    }
    needed = sorted(max(map(ranks.get, one.patterns), default=0) for one in results)
    return needed[math.ceil(part * len(needed)) - 1]


def write_beside(run: Path, name: str, texts: list[str]) -> None:
    run.with_name(f"{run.name}.{name}.txt").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def measure(name: str, folder: Path, run: Path, split: str, train_flags: list[str]) -> dict[str, object]:
    (files, recipe), report = CORPORA[name], dict[str, object](corpus=name, split=split)
    if not (run / "run.json").exists():
        started = time.monotonic()
        dev = ["--dev", folder / files["dev"]] if "dev" in files else []
        arguments = ["train", folder / files["train"], *dev, "--out", run, *train_flags]
        subprocess.run([sys.executable, "-m", "keras_dcnlg", *map(str, arguments)], check=True)
        report["train seconds"] = round(time.monotonic() - started)
    dcnlg.load_tensorflow()
    ensemble = dcnlg.load(run)
    examples = dcnlg.read(folder / files[split], columns=ensemble.config.data.columns)
    results = ensemble.generate(examples)
    texts, references = [result.text for result in results], [example.references[0] for example in examples]
    write_beside(run, split, texts)
    scores = dcnlg.evaluate(examples, results, recipe, metrics="err" if name in FILES else "bleu")
    report |= {key: round(scores[key], 2) for key in ("bleu", "err", "length") if key in scores}
    report |= {group: round(scores[group]["bleu"], 2) for group in ("seen", "unseen") if group in scores}
    report |= {"references' length": round(scores["references"]["length"], 2), "inputs": len(examples)}
    report |= {
        key: sum(bool(getattr(result, key)) for result in results) for key in ("truncated", "fallback", "review")
    }
    if ensemble.patterns:
        others = {"one preference": [result.text for result in ensemble.generate(examples, flat=True)]}
        if ensemble.root.trainable_weights:
            others["free"] = [result.text for result in ensemble.generate(examples, free=True)]
        if name in TEMPLATES:
            others["template"] = [TEMPLATES[name](cells_of(example)) for example in examples]
            write_beside(run, f"{split}.template", others["template"])
        report |= {
            key: round(dcnlg.evaluate(examples, own, recipe, metrics="bleu")["bleu"], 2) for key, own in others.items()
        }
        report |= {f"patterns for {part:.0%}": patterns_for(results, part) for part in (0.95, 1)}
    if name == "viggo":
        mixes = [dict(zip(FLAGS, mix, strict=True)) for mix in product(("yes", "no"), repeat=len(FLAGS))]
        rows = [cells_of(example) | mix for example in examples[:2] for mix in mixes]
        lines = (
            f"{[row[flag] for flag in FLAGS]} {one.text}"
            for row, one in zip(rows, ensemble.generate(rows), strict=True)
        )
        write_beside(run, "flags", list(lines))
    for title, check in CHECKS.get(name, {}).items():
        report[title] = f"{share(check, examples, texts)} (references: {share(check, examples, references)})"
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--corpora", nargs="+", choices=list(CORPORA), default=list(CORPORA))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options, train_flags = parser.parse_known_args()
    for name in options.corpora:
        report = measure(name, options.data / name, options.out / name, options.split, train_flags)
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
