"""The splits of the public corpora that several benchmarks use."""

import dataclasses
import random
import re
from pathlib import Path

import keras_dcnlg as dcnlg

Splits = dict[str, list[dcnlg.Example]]

SPLITS = ("train", "dev", "test")
_CSV = {split: f"{split}.csv" for split in SPLITS}
FILES = {
    "games": _CSV,
    "contracts": {"train": "train.csv", "test": "test.csv"},
    "viggo": _CSV,
    "cs_restaurants": _CSV,
    "myntra": _CSV,
    "advertisegen": {split: f"{split}.jsonl" for split in SPLITS},
    "e2e": {"train": "trainset.csv", "dev": "devset.csv", "test": "testset_w_refs.csv"},
    "webnlg2017": {split: split for split in SPLITS},
}
RECIPES = {"viggo": "e2e", "e2e": "e2e", "webnlg2017": "webnlg2017"}
TITLES = {"games": "Games", "contracts": "Contracts", "viggo": "ViGGO", "cs_restaurants": "Czech restaurants"}
TITLES |= {"myntra": "Myntra", "advertisegen": "AdvertiseGen", "e2e": "E2E", "webnlg2017": "WebNLG"}


def official_splits(name: str, folder: Path) -> Splits:
    return {split: dcnlg.read(folder / file) for split, file in FILES[name].items()}


def title_of(path: Path) -> str:
    """The name of the corpus that a file or a folder belongs to."""
    return TITLES.get(path.parent.name, path.stem)


def cells_of(example: dcnlg.Example) -> dict[str, str]:
    """A row's cells by their columns."""
    subject = {example.columns.subject: example.triples[0].subject} if example.columns else {}
    return subject | {relation: value for _, relation, value in example.triples}


def table_splits(rows: list[dcnlg.Example]) -> Splits:
    """A tenth each for test and dev."""
    rows, tenth = shuffled(rows), len(rows) // 10
    return {"test": rows[:tenth], "dev": rows[tenth : 2 * tenth], "train": rows[2 * tenth :]}


def biographies(path: Path) -> Splits:
    """WikiBio's first sentences, from a table or from the release's folders."""
    if path.is_file():
        return table_splits(first_sentences(dcnlg.read(path, text="article")))
    folders = {"train": "train", "dev": "valid", "test": "test"}
    return {split: first_sentences(dcnlg.read(path / name)) for split, name in folders.items()}


def box_scores(folder: Path) -> Splits:
    """RotoWire's first sentences."""
    files = {split: sorted(folder.glob(f"src_{split}.txt*")) for split in ("train", "valid", "test")}
    games = {split: first_sentences(dcnlg.read(found[0])) for split, found in files.items() if found}
    if "train" in games:
        return {"train": games["train"], "dev": games["valid"], "test": games["test"]}
    rows, tenth = shuffled(games["valid"]), len(games["valid"]) // 10
    return {"train": rows[tenth:], "dev": rows[:tenth], "test": games["test"]}


def first_sentences(examples: list[dcnlg.Example]) -> list[dcnlg.Example]:
    cut = (re.split(r"(?<=\w\w\.)\s|(?<=[) ]\.)\s", example.references[0])[0] for example in examples)
    return [dataclasses.replace(one, references=(text,)) for one, text in zip(examples, cut, strict=True)]


def shuffled(examples: list[dcnlg.Example]) -> list[dcnlg.Example]:
    examples = list(examples)
    random.Random(0).shuffle(examples)
    return examples
