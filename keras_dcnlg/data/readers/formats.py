"""The formats, and how a file's is told."""

import importlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError

Reader = Callable[[InputFile, ReadOptions], Iterator[Example | InputError]]

# Named, not imported: some readers need libraries that are slow to load.
READERS = {
    "csv": "delimited.read_csv",
    "tsv": "delimited.read_tsv",
    "xlsx": "workbook.read_xlsx",
    "json": "jsonfile.read_json",
    "jsonl": "jsonfile.read_jsonl",
    "turtle": "rdf.read_turtle",
    "ntriples": "rdf.read_ntriples",
    "webnlg": "webnlg.read_webnlg_xml",
    "e2e": "delimited.read_csv",
    "dart": "jsonfile.read_json",
    "wikibio": "parallel_files.read_wikibio",
    "rotowire": "parallel_files.read_rotowire",
}
SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".ttl": "turtle",
    ".nt": "ntriples",
    ".xml": "webnlg",
    ".box": "wikibio",
}
OPENINGS = {
    "ntriples": re.compile(r"(<[^<>\s]++>|_:\S++)\s*+<\w++:[^<>\s]*+>\s*+[<\"_].*\.\s*$"),
    "turtle": re.compile(r"(?i:@prefix|@base|prefix\s++\S*:|base\s++<)|<\w++://"),
    "webnlg": re.compile("<"),
    "json": re.compile(r"\{|\[\s*+([\[{\]\"]|$)"),
    "rotowire": re.compile(".*￨"),
    "wikibio": re.compile(r"[^\s:]++:\S*+\t[^\s:]++:"),
}
WEB_PAGE = re.compile(r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|meta)[\s>]")
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def get_reader(format: str) -> Reader:
    module, function = READERS[format].split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def format_by_name(path: Path | None) -> str | None:
    name = path.name.lower().removesuffix(".gz") if path else ""
    return "rotowire" if name.startswith("src_") and name.endswith(".txt") else SUFFIXES.get(Path(name).suffix)


def belongs_to(path: Path, format: str) -> bool:
    """Return whether a file in a folder is in this format. A corpus may keep other JSON beside its own."""
    own = format_by_name(path)
    if format in ("webnlg", "dart") and own in ("json", "jsonl"):
        return any(key in InputFile(path).preview() for key in ("tripleset", '"input"', "triple_set"))
    return own == format or (format == "e2e" and own in ("csv", "tsv"))


def detect(source: InputFile, format: str | None = None) -> str:
    """Return the reader for a file: by `format` if given, then by its name, then by its first characters."""
    if source.head.startswith(OLD_OFFICE):
        raise InputError(
            f"{source.name}: an old Excel file, or one with a password. Save it as .xlsx or CSV, with no password."
        )
    if source.head.startswith(ZIP) and format in (None, "e2e"):
        return "xlsx"
    if WEB_PAGE.match(source.preview()):
        raise InputError(
            f"{source.name}: is a web page, whatever its name says. Download the data itself, or open the page in a "
            "spreadsheet program and save its table as CSV."
        )
    lines = [line.strip() for line in re.split("[\r\n]", source.preview()) if line.strip()]
    first = next((line for line in lines if not line.startswith("#")), "")
    opening = next((name for name, pattern in OPENINGS.items() if pattern.match(first)), None)
    if format == "webnlg" and opening == "json":
        return "json"
    found = format or format_by_name(source.path) or opening
    if found in ("json", "jsonl", "dart") and format not in ("json", "jsonl"):
        return _json_kind([line for line in lines if not line.startswith("#")], found)
    if found:
        return found
    if not lines or any(separator in line for line in lines[:20] for separator in ",;\t|"):
        return "csv"
    raise InputError(f"{source.name}: cannot tell the format. Name it with --format: {', '.join(READERS)}.")


def _json_kind(lines: list[str], named: str) -> str:
    """Tell JSON from JSON Lines by the content, since people give either suffix to either kind."""
    first, second = [*lines, "", ""][:2]
    if first == "{" or (first.startswith("[") and not second.startswith("{")) or first == "[":
        return "json"
    is_lines = first.startswith("{") and bool(second) and (first.endswith("}") or second.startswith("{"))
    return "jsonl" if is_lines or named == "jsonl" else "json"
