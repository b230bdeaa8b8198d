"""A system's texts, from a file: plain lines, `generate --json`, or the E2E challenge's table."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keras_dcnlg.data import Example
from keras_dcnlg.data.readers.input_file import display_name, read_text
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key

_E2E_HEADER = re.compile(r'(?i)"?mr"? *\t *"?output"?\s*')
_Facts = frozenset[tuple[str, str]]  # The slots and values of an MR, which is E2E's name for an input.


class Output(NamedTuple):
    """One text, and the expert that wrote it if the file tells."""

    text: str
    expert: str | None = None


def checked_texts(results: Sequence[Any], count: int) -> list[str]:
    """Return the texts of strings, `Output`s or `Generation`s, each on one line, as `generate` prints them."""
    if isinstance(results, str):
        raise InputError("the texts are one string. Give a list, with one text for each input.")
    if len(results) != count:
        raise InputError(f"there are {len(results):,} texts for {count:,} inputs. Give one text for each input.")
    texts = [getattr(result, "text", result) for result in results]
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f'text {number} is {text!r}. Give a string; "" for no text.')
    return [" ".join(text.splitlines()) for text in texts]


def read_outputs(path: str | Path, examples: Sequence[Example]) -> list[Output]:
    """Return one output for each example. An empty line is an empty text; spare ones at the end are ignored."""
    name, text = display_name(path), read_text(path)
    lines = text.removesuffix("\n").split("\n") if text else []
    if lines and _E2E_HEADER.fullmatch(lines[0]):
        return _from_table(text, name, examples)
    if lines and _json_record(lines[0]):
        return _from_json(lines, name, examples)
    while len(lines) > len(examples) and not lines[-1].strip():
        lines.pop()
    _require_count(name, len(lines), "lines", examples)
    return [Output(line) for line in lines]


def _require_count(name: str, count: int, unit: str, examples: Sequence[Example]) -> None:
    if count != len(examples):
        raise InputError(
            f"{name}: has {count:,} {unit}, but the data has {len(examples):,} inputs. "
            "Give one text for each input, in the order of the inputs."
        )


def _json_record(line: str) -> dict[str, Any] | None:
    """Return the line as JSON, if it is an object with a text."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) and isinstance(row.get("text"), str) else None


def _from_json(lines: list[str], name: str, examples: Sequence[Example]) -> list[Output]:
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    _require_count(name, len(numbered), "lines", examples)
    outputs = []
    for (number, line), example in zip(numbered, examples, strict=True):
        if (row := _json_record(line)) is None:
            raise InputError(f'{name}, line {number}: not a JSON object with a "text", as line 1 is. Mend the line.')
        if example.id and row.get("id") is not None and str(row["id"]) != example.id:
            raise InputError(
                f"{name}, line {number}: is the text for '{row['id']}', but the input at that place is "
                f"'{example.id}'. Give the texts for this data, in the order of the inputs."
            )
        outputs.append(Output(row["text"], None if row.get("expert") is None else str(row["expert"])))
    return outputs


def _from_table(text: str, name: str, examples: Sequence[Example]) -> list[Output]:
    """Return each example's output, from the row that has its MR, wherever that stands."""
    reader = csv.reader(io.StringIO(text), delimiter="\t")
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()][1:]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. Check the quotes before that line.") from None
    _require_count(name, len(rows), "rows", examples)
    offered = [_facts_of_mr(row[0]) for _, row in rows]
    outputs = [Output(" ".join(row[1:]).strip()) for _, row in rows]
    wanted = [_facts_of_input(example) for example in examples]
    # The rows may be in order already. An input has fewer slots than its MR if some were ignored.
    if all(facts <= row for facts, row in zip(wanted, offered, strict=True)):
        return outputs

    waiting: dict[_Facts, list[int]] = {}
    for index, facts in enumerate(wanted):
        waiting.setdefault(facts, []).append(index)
    placed = {}
    for (line, _), facts, output in zip(rows, offered, outputs, strict=True):
        if not waiting.get(facts):
            cause = "an earlier row has this MR too" if facts in waiting else "no input of the data has this MR"
            raise InputError(f"{name}, line {line}: {cause}. Give one row for each input of the data.")
        placed[waiting[facts].pop(0)] = output
    return [placed[index] for index in range(len(examples))]


def _facts_of_mr(mr: str) -> _Facts:
    return frozenset((column_key(slot), value.strip()) for slot, value in re.findall(r"([^,\[\]]+)\[([^\]]*)\]", mr))


def _facts_of_input(example: Example) -> _Facts:
    facts = {(column_key(triple.relation), triple.object) for triple in example.triples}
    return frozenset(facts | {("name", example.triples[0].subject)})
