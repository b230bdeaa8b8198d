"""Train with the defaults on real tables and corpora, and print the figures of `docs/benchmarks/quality.md`.

Usage: python benchmarks/real_tables.py DATA_DIR --out DIR [--corpora NAME ...] [--split dev]

DATA_DIR holds viggo/, cs_restaurants/, myntra/, advertisegen/, e2e/ and webnlg2017/. Choose settings with
`--split dev`. Any further flags go to `dcnlg train`. A finished run in DIR is scored without training again, and its
texts are written beside it, to be read.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

from corpora import FILES

import keras_dcnlg as dcnlg

SPLITS = ("train", "dev", "test")
CORPORA = {
    "viggo": ({split: f"{split}.csv" for split in SPLITS}, "e2e"),
    "cs_restaurants": ({split: f"{split}.csv" for split in SPLITS}, None),
    "myntra": ({split: f"{split}.csv" for split in SPLITS}, None),
    "advertisegen": ({split: f"{split}.jsonl" for split in SPLITS}, None),
    "e2e": (FILES["e2e"], "e2e"),
    "webnlg2017": (FILES["webnlg2017"], "webnlg2017"),
}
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


def by_cells(check):
    return lambda example, text: check({relation: value for _, relation, value in example.triples}, text)


CHECKS = {
    "cs_restaurants": {"price range said": by_cells(says_price), "children's flag right": by_cells(has_right_flag)},
    "myntra": {"own kind named": names_kind},
}


def share(check, examples: list[dcnlg.Example], texts: list[str]) -> str:
    found = [result for result in map(check, examples, texts) if result is not None]
    return f"{sum(found)} of {len(found)}"


def measure(name: str, folder: Path, run: Path, split: str, train_flags: list[str]) -> dict[str, object]:
    (files, recipe), report = CORPORA[name], dict[str, object](corpus=name, split=split)
    if not (run / "run.json").exists():
        started = time.monotonic()
        arguments = ["train", folder / files["train"], "--dev", folder / files["dev"], "--out", run, *train_flags]
        subprocess.run([sys.executable, "-m", "keras_dcnlg", *map(str, arguments)], check=True)
        report["train seconds"] = round(time.monotonic() - started)
    dcnlg.load_tensorflow()
    ensemble = dcnlg.load(run)
    examples = dcnlg.read(folder / files[split], columns=ensemble.config.data.columns)
    results = ensemble.generate(examples)
    texts, references = [result.text for result in results], [example.references[0] for example in examples]
    run.with_name(f"{run.name}.{split}.txt").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    scores = dcnlg.evaluate(examples, results, recipe, metrics="err" if name in FILES else "bleu")
    report |= {key: round(scores[key], 2) for key in ("bleu", "err", "length") if key in scores}
    report |= {group: round(scores[group]["bleu"], 2) for group in ("seen", "unseen") if group in scores}
    report |= {"references' length": round(scores["references"]["length"], 2), "inputs": len(examples)}
    report |= {
        key: sum(bool(getattr(result, key)) for result in results) for key in ("truncated", "fallback", "review")
    }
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
