"""Train with the defaults on real tables and corpora, and score the texts.

Usage: python benchmarks/real_tables.py DATA_DIR --out DIR [--corpora NAME ...] [--split dev]

DATA_DIR holds games/, contracts/, viggo/, cs_restaurants/, myntra/, advertisegen/, e2e/ and webnlg2017/. Choose
settings with `--split dev`. Any further flags go to `dcnlg train`. A finished run in DIR is scored without training
again. Its texts are written beside it, to be read, with those of the table's template and of ViGGO's mixes of flags.
"""

import calendar
import math
import re
from collections import Counter
from itertools import product
from pathlib import Path

from commands import parser_for, trained
from corpora import FILES, RECIPES, TITLES, cells_of
from results import report
from templates import TEMPLATES
from winning import names_winner

import keras_dcnlg as dcnlg

Examples, Results = list[dcnlg.Example], list["dcnlg.Generation"]
PUBLISHED = {  # Under DATA_DIR/outputs.
    "webnlg2017": {"melbourne.txt": "Melbourne, a challenge entry", "t5-small.txt": "T5-small, fine-tuned"},
    "e2e": {"tuda.tsv": "TUDA, a template system", "slug.tsv": "Slug, a challenge entry"},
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


def has_no_weekday(cells: dict[str, str], text: str) -> bool:
    return not any(day in text for day in calendar.day_name)


def by_cells(check):
    return lambda example, text: check(cells_of(example), text)


CHECKS = {
    "games": {"the winner is right": names_winner, "no weekday is named": by_cells(has_no_weekday)},
    "cs_restaurants": {
        "the price range is said": by_cells(says_price),
        "the children's flag is right": by_cells(has_right_flag),
    },
    "myntra": {"the product's own kind is named": names_kind},
}


def share(check, examples: list[dcnlg.Example], texts: list[str]) -> str:
    found = [result for result in map(check, examples, texts) if result is not None]
    return f"{sum(found)} of {len(found)}"


def patterns_for(results: Results, part: float) -> int:
    """How many of the most used patterns it takes to serve this part of the rows."""
    ranks = {
        pattern: rank
        for rank, (pattern, _) in enumerate(Counter(p for one in results for p in one.patterns).most_common(), 1)
    }
    needed = sorted(max(map(ranks.get, one.patterns), default=0) for one in results)
    return needed[math.ceil(part * len(needed)) - 1]


def write_beside(run: Path, name: str, texts: list[str]) -> None:
    run.with_name(f"{run.name}.{name}.txt").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def report_beside_published(name: str, data: Path, examples: Examples, results: Results, split: str) -> None:
    systems: dict[str, list] = {"Ours": results}
    for file, system in PUBLISHED[name].items() if split == "test" else ():
        if (path := data / "outputs" / name / file).exists():
            systems[system] = dcnlg.read_outputs(path, examples)
    for system, texts in systems.items():
        scores = dcnlg.evaluate(examples, texts, RECIPES[name], metrics="err")
        row = {"System": system, "BLEU": scores["bleu"]}
        row |= {f"{group.title()} categories": scores[group]["bleu"] for group in ("seen", "unseen") if group in scores}
        row |= {"ERR %": scores["err"], "Texts with a pattern": None, "Flagged": None}
        if texts is results:
            row |= {"Texts with a pattern": count(results, "patterns"), "Flagged": count(results, "faults")}
        report(name, row)


def report_patterns(name: str, ensemble: "dcnlg.Ensemble", examples: Examples, results: Results, run: Path) -> None:
    def bleu(texts: list) -> float:
        return dcnlg.evaluate(examples, texts, RECIPES.get(name), metrics="bleu")["bleu"]

    template = name in TEMPLATES and [TEMPLATES[name](cells_of(example)) for example in examples]
    if template:
        write_beside(run, "template", template)
    row = {
        "Table": TITLES[name],
        "BLEU": bleu(results),
        "With the root's preferences alone": bleu(ensemble.generate(examples, flat=True)),
        "`--free`": bleu(ensemble.generate(examples, free=True)) if ensemble.root.trainable_weights else None,
        "A template": bleu(template) if template else None,
        "Patterns for 95% of the rows, and for all": ", ".join(str(patterns_for(results, part)) for part in (0.95, 1)),
        "Texts with a plain sentence": count(results, "fallback"),
        "Flagged": count(results, "faults"),
    }
    report("patterns", row)


def report_free(name: str, ensemble: "dcnlg.Ensemble", examples: Examples, results: Results) -> None:
    scores = dcnlg.evaluate(examples, results, RECIPES.get(name), metrics="bleu")
    row = {
        "Table": TITLES[name],
        "BLEU": scores["bleu"],
        "Length, and the references'": f"{scores['length']:.0f}, {scores['references']['length']:.0f}",
        "Texts from patterns": count(results, "patterns"),
        "Flagged": count(results, "faults"),
        "Verdict": ensemble.verdict and ("Not fit" if ensemble.verdict.warning else "Fit"),
    }
    report("free", row)


def count(results: Results, field: str) -> str:
    return f"{sum(bool(getattr(result, field)) for result in results):,} of {len(results):,}"


def write_mixes_of_flags(ensemble: "dcnlg.Ensemble", examples: Examples, run: Path) -> None:
    mixes = [dict(zip(FLAGS, mix, strict=True)) for mix in product(("yes", "no"), repeat=len(FLAGS))]
    rows = [cells_of(example) | mix for example in examples[:2] for mix in mixes]
    pairs = zip(rows, ensemble.generate(rows), strict=True)
    write_beside(run, "flags", [f"{[row[flag] for flag in FLAGS]} {result.text}" for row, result in pairs])


def measure(name: str, data: Path, run: Path, split: str, train_flags: list[str]) -> None:
    files = {split: data / name / file for split, file in FILES[name].items()}
    if seconds := trained(run, files["train"], *(["--dev", files["dev"]] if "dev" in files else []), *train_flags):
        report("waiting", {"Command": f"`dcnlg train` on {TITLES[name]}", "Seconds": seconds})
    dcnlg.load_tensorflow()
    ensemble = dcnlg.load(run)
    examples = dcnlg.read(files[split], columns=ensemble.config.data.columns)
    results = ensemble.generate(examples)
    texts, references = [result.text for result in results], [example.references[0] for example in examples]
    write_beside(run, split, texts)
    if name in PUBLISHED:
        report_beside_published(name, data, examples, results, split)
    elif ensemble.config.decoding.free:
        report_free(name, ensemble, examples, results)
    else:
        report_patterns(name, ensemble, examples, results, run)
    if name == "viggo":
        write_mixes_of_flags(ensemble, examples, run)
    for title, check in CHECKS.get(name, {}).items():
        row = {"Check": f"{TITLES[name]}: {title}", "Our texts": share(check, examples, texts)}
        report("checks", row | {"The references": share(check, examples, references)})


def main() -> None:
    parser = parser_for(__doc__, "data", "--out")
    parser.add_argument("--corpora", nargs="+", choices=list(FILES), default=list(FILES))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options, train_flags = parser.parse_known_args()
    for name in options.corpora:
        measure(name, options.data, options.out / name, options.split, train_flags)


if __name__ == "__main__":
    main()
