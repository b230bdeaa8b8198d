"""The splits of the public corpora that several benchmarks use."""

import dataclasses
import random
import re
from pathlib import Path

import keras_dcnlg as dcnlg

Splits = dict[str, list[dcnlg.Example]]

FILES = {
    "webnlg2017": {"train": "train", "dev": "dev", "test": "test"},
    "e2e": {"train": "trainset.csv", "dev": "devset.csv", "test": "testset_w_refs.csv"},
}


def official_splits(name: str, folder: Path) -> Splits:
    return {split: dcnlg.read(folder / file) for split, file in FILES[name].items()}


def table_splits(rows: list[dcnlg.Example]) -> Splits:
    """A tenth each for test and dev."""
    rows, tenth = shuffled(rows), len(rows) // 10
    return {"test": rows[:tenth], "dev": rows[tenth : 2 * tenth], "train": rows[2 * tenth :]}


def first_sentences(examples: list[dcnlg.Example]) -> list[dcnlg.Example]:
    cut = (re.split(r"(?<=\w\w\.)\s|(?<=\)\.)\s", example.references[0])[0] for example in examples)
    return [dataclasses.replace(one, references=(text,)) for one, text in zip(examples, cut, strict=True)]


def shuffled(examples: list[dcnlg.Example]) -> list[dcnlg.Example]:
    examples = list(examples)
    random.Random(0).shuffle(examples)
    return examples
