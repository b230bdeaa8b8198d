"""The registry of input formats, and how a file's format is detected."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError

Reader = Callable[[InputFile, ReadOptions], Iterable[Example]]
SEPARATORS = ",;\t|"
WEB_PAGE = re.compile(r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|meta)[\s>]")
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Format(NamedTuple):
    """A reader, with the arguments of `register_format`."""

    read: Reader
    suffixes: tuple[str, ...]
    opening: str | None
    also_reads: Callable[[Path], bool] | None
    sniff: bool

    def has_name(self, path: Path) -> bool:
        name = path.name.lower().removesuffix(".gz")
        return any(fnmatchcase(name, f"*{suffix}".lower() if suffix[0] == "." else suffix) for suffix in self.suffixes)

    def claims(self, path: Path) -> bool:
        """Return whether `--format` with this format reads this file of a folder."""
        return self.has_name(path) or bool(self.also_reads and self.also_reads(path))


FORMATS: dict[str, Format] = {}


def register_format(
    name: str,
    *suffixes: str,
    opening: str | None = None,
    also_reads: Callable[[Path], bool] | None = None,
    sniff: bool = True,
) -> Callable[[Reader], Reader]:
    """Return a decorator that registers a reader: a function from an `InputFile` and `ReadOptions` to examples.

    Of two formats with one name or one suffix, the later is used.

    Args:
        name: What `format=` calls it.
        *suffixes: How its files' names end, as in `".csv"`, or patterns for whole names, as in `"src_*.txt"`.
        opening: A regular expression for how its first line starts, for a file whose name tells nothing. Of several
            formats, the one with the longest match is taken.
        also_reads: Whether a folder's file with another format's suffix is in this one, once `format=` names it.
        sniff: Whether a file that is a workbook or a web page is taken as that, whatever its name. Turn it off for a
            format whose own files are zip archives, old Office files or HTML.
    """

    def register(reader: Reader) -> Reader:
        FORMATS[name] = Format(reader, suffixes, opening, also_reads, sniff)
        return reader

    return register


def format_by_name(path: Path | None) -> str | None:
    """Return the format that a file's name tells, if any."""
    return next((name for name in reversed(FORMATS) if path and FORMATS[name].has_name(path)), None)


def format_by_opening(source: InputFile) -> str | None:
    """Return the format that a file's first line tells, if any."""
    first = next(iter(source.first_lines), "")
    matches = {name: format.opening and re.match(format.opening, first) for name, format in FORMATS.items()}
    lengths = {name: match.end() for name, match in matches.items() if match}
    return max(lengths, key=lengths.__getitem__, default=None)


def detect(source: InputFile, given: str | None) -> Format:
    """Return a file's format: the one that is given, or else by the file's name, or else by how it starts."""
    named = given or format_by_name(source.path)
    if named and not FORMATS[named].sniff:
        return FORMATS[named]
    if source.head.startswith(OLD_OFFICE):
        raise InputError(
            f"{source.name}: an old Excel file, or one with a password. Save it as .xlsx or CSV, with no password."
        )
    if source.head.startswith(ZIP) and given in (None, "e2e"):
        return FORMATS["xlsx"]
    if WEB_PAGE.match(source.preview()):
        raise InputError(
            f"{source.name}: is a web page, whatever its name says. Download the data itself, or open the page in a "
            "spreadsheet program and save its table as CSV."
        )
    if found := named or format_by_opening(source):
        return FORMATS[found]
    if not source.first_lines or set(SEPARATORS) & set("".join(source.first_lines)):
        return FORMATS["csv"]
    raise InputError(f"{source.name}: cannot tell the format. Name it with --format: {', '.join(sorted(FORMATS))}.")
