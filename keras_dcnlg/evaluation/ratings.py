"""A study in which people rate texts: write a sheet that hides whose each text is, and sum up the filled sheets."""

import hashlib
import json
import random
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.worksheet.datavalidation import DataValidation

from keras_dcnlg.data import Example
from keras_dcnlg.data.example import as_lines
from keras_dcnlg.data.readers.input_file import read_text
from keras_dcnlg.data.readers.sheets import named_rows
from keras_dcnlg.data.writing import delimited_bytes, new_workbook, workbook_bytes
from keras_dcnlg.display import text_table
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation.metrics import require_references
from keras_dcnlg.evaluation.outputs import checked_texts
from keras_dcnlg.storage import move_into_place, scratch_in

REFERENCES = "references"  # The name under which they are rated as a system.
_CONSONANTS = "bcdfghjkmnpqrstv"  # An item's code must not look like a number or a date to a spreadsheet.
CRITERIA = ("naturalness", "informativeness")
HEADER = ("item", "data", "text", *CRITERIA)
SUFFIXES = (".xlsx", ".csv")
LOWEST, HIGHEST = 1, 5
_PROMPTS = {  # By the workbook's column.
    "D": "Could a fluent writer have written this text? 1 is surely not, 5 is surely.",
    "E": "Does the text say all of the data, and nothing else? 1 is not at all, 5 is fully.",
}


class Ratings(dict[str, dict[str, dict[str, Any]]]):
    """What `read_ratings` returns: a dict, which `as_text` shows as a table."""

    def as_text(self) -> str:
        rows = [["system", "criterion", "mean", "median", "std", "ratings"]]
        for system, criteria in self.items():
            for criterion, summary in criteria.items():
                figures = ("-" if summary[name] is None else f"{summary[name]:.2f}" for name in rows[0][2:5])
                rows.append([system, criterion, *figures, f"{summary['count']:,}"])
        return text_table(rows)


def _key_beside(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}.key.json")


def checked_key_path(sheet: Path, key: str | Path | None, overwrite: bool) -> Path:
    """Return where the sheet's key goes. Raises `InputError` unless both files may be written."""
    key = _key_beside(sheet) if key is None else Path(key)
    if sheet.suffix.lower() not in SUFFIXES:
        raise InputError(f"{sheet}: a rating sheet is an Excel or CSV file. End its name with {' or '.join(SUFFIXES)}.")
    if sheet.resolve() == key.resolve():
        raise InputError(f"{sheet}: is named for both the sheet and its key. Choose another --key.")
    for path in (sheet, key):
        if path.is_dir():
            raise InputError(f"{path}: is a folder. Name a file.")
        if path.exists() and not overwrite:
            raise InputError(
                f"{path}: exists already. Choose another name, or pass --overwrite (in Python, overwrite=True)."
            )
    return key


def write_rating_sheet(
    examples: Sequence[Example],
    systems: Mapping[str, Sequence[Any]],
    sheet: str | Path,
    *,
    key: str | Path | None = None,
    references: bool = False,
    inputs: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Write the systems' texts in a shuffled order, with nothing to tell whose they are. Returns the key's path.

    Args:
        examples: The inputs.
        systems: For each system's name, its texts or results of `generate`.
        sheet: The `.xlsx` or `.csv` file for raters.
        key: The file that says whose each text is; `<sheet>.key.json` by default.
        references: Add one reference of each input, as the system `"references"`.
        inputs: Rate a random sample of this many inputs, the same for all systems.
        seed: Fixes the sample and the order.
        overwrite: Replace an existing sheet and key.
    """
    sheet = Path(sheet)
    key, chance = checked_key_path(sheet, key, overwrite), random.Random(seed)
    texts = {name: checked_texts(results, len(examples)) for name, results in systems.items()}
    if references:
        require_references(examples)
        if REFERENCES in texts:
            raise InputError(f"a system is called '{REFERENCES}', as the references are. Rename it.")
        texts[REFERENCES] = checked_texts([chance.choice(row.references) for row in examples], len(examples))
    count = len(examples) if inputs is None else min(inputs, len(examples))
    if not texts or count < 1:
        raise InputError("there is nothing to rate. Give at least one system and one input.")
    items = [(name, index) for index in chance.sample(range(len(examples)), count) for name in texts]
    chance.shuffle(items)

    # Every code starts with a digest of the study, so that another study's key is refused and not misread.
    digest = hashlib.sha256(json.dumps([(name, index, texts[name][index]) for name, index in items]).encode()).digest()
    study = "".join(_CONSONANTS[byte % len(_CONSONANTS)] for byte in digest[:5])
    coded = {f"{study}-{number}": item for number, item in enumerate(items, 1)}
    rows = [(code, as_lines(examples[index].triples), texts[name][index]) for code, (name, index) in coded.items()]
    owners = {code: {"system": name, "input": index + 1} for code, (name, index) in coded.items()}
    with scratch_in(sheet.parent) as for_sheet, scratch_in(key.parent) as for_key:
        (for_sheet / sheet.name).write_bytes(_sheet_bytes(rows, sheet.suffix.lower()))
        (for_key / key.name).write_text(json.dumps({"systems": list(texts), "items": owners}, indent=1) + "\n")
        move_into_place(for_key / key.name, key)
        move_into_place(for_sheet / sheet.name, sheet)
    return key


def _sheet_bytes(items: Sequence[tuple[str, str, str]], suffix: str) -> bytes:
    """Return a sheet of (code, data, text) rows under the header, with the ratings left blank."""
    rows = [HEADER, *([*(ILLEGAL_CHARACTERS_RE.sub(" ", cell).strip() for cell in item), "", ""] for item in items)]
    if suffix == ".csv":
        return delimited_bytes(rows)
    workbook = new_workbook(rows)
    workbook.active.title = "ratings"
    for column, prompt in _PROMPTS.items():
        rule = DataValidation("whole", LOWEST, HIGHEST, showErrorMessage=True, showInputMessage=True, prompt=prompt)
        rule.add(f"{column}2:{column}{len(rows)}")
        workbook.active.add_data_validation(rule)
    return workbook_bytes(workbook)


def read_ratings(sheets: str | Path | Iterable[str | Path], key: str | Path | None = None) -> Ratings:
    """Pool filled sheets, one for each rater. Blank ratings are left out.

    Args:
        sheets: The `.xlsx` or `.csv` files.
        key: The file that says whose each text is. By default, the first `<sheet>.key.json` that exists.

    Returns:
        For each system, and within it for `naturalness` and `informativeness`: `mean`, `median`, the sample
        standard deviation `std`, and `count`. A figure is `None` where there are too few ratings for it.
    """
    paths = [Path(sheets)] if isinstance(sheets, str | Path) else [Path(sheet) for sheet in sheets]
    if not paths:
        raise InputError("there are no sheets to read. Give the sheets that raters saved.")
    if (key := key or next(filter(Path.is_file, map(_key_beside, paths)), None)) is None:
        raise InputError(f"{paths[0]}: no {_key_beside(paths[0]).name} is beside it. Name the sheet's key with --key.")
    systems, owners = _read_key(key)
    ratings: dict[str, dict[str, list[float]]] = {name: {criterion: [] for criterion in CRITERIA} for name in systems}
    for index, path in enumerate(paths):
        if path.resolve() in (earlier.resolve() for earlier in paths[:index]):
            raise InputError(f"{path}: is named twice, and would count double. Name each sheet once.")
        rows: dict[str, int] = {}
        for number, row in named_rows(path, ("item", *CRITERIA)):
            if not any(row.values()):
                continue
            place, item = f"{path}, row {number}", row["item"].lower()
            if item not in owners:
                raise InputError(f"{place}: item '{item}' is not in {key}. Restore the cell, or give this sheet's key.")
            if rows.setdefault(item, number) != number:
                raise InputError(f"{place}: item '{item}' is in row {rows[item]} too. Give each rater their own file.")
            for criterion in filter(row.get, CRITERIA):
                ratings[owners[item]][criterion].append(_rating(row[criterion], criterion, place))
    if not any(values for system in ratings.values() for values in system.values()):
        raise InputError(f"{', '.join(map(str, paths))}: no rating is filled in. Give the sheets that raters saved.")
    return Ratings({system: {name: _summary(ratings[system][name]) for name in CRITERIA} for system in systems})


def _read_key(key: str | Path) -> tuple[list[str], dict[str, str]]:
    """Return the systems' names, and the system of each item's code."""
    text = read_text(key)
    try:
        content = json.loads(text)
        owners = {code: item["system"] for code, item in content["items"].items()}
        return list(dict.fromkeys([*content["systems"], *owners.values()])), owners
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{key}: not the key of a rating sheet. Give the .key.json written with the sheet.") from None


def _rating(cell: str, criterion: str, place: str) -> float:
    if re.fullmatch(r"\d+([.,]\d+)?", cell) and LOWEST <= (rating := float(cell.replace(",", "."))) <= HIGHEST:
        return rating
    raise InputError(f"{place}: {criterion} is {cell!r}. Give a number from {LOWEST} to {HIGHEST}, or leave it blank.")


def _summary(ratings: list[float]) -> dict[str, Any]:
    return {
        "mean": statistics.fmean(ratings) if ratings else None,
        "median": statistics.median(ratings) if ratings else None,
        "std": statistics.stdev(ratings) if len(ratings) > 1 else None,
        "count": len(ratings),
    }
