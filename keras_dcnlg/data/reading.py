"""Find the files behind a DATA argument, tell their format, and read them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.jsonl import read_jsonl
from keras_dcnlg.data.textfile import STDIN, display_name, read_text
from keras_dcnlg.data.webnlg import read_webnlg_xml
from keras_dcnlg.errors import InputError, suggest

READERS: dict[str, Callable[[str, str], Iterator[Example]]] = {"jsonl": read_jsonl, "webnlg": read_webnlg_xml}
SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".xml": "webnlg"}
FIRST_CHARACTERS = {"{": "jsonl", "<": "webnlg"}


def read(source: str | Path, *, format: str | None = None) -> list[Example]:
    """Read examples from a file, from a folder in sorted path order, or from standard input (`-`).

    Args:
        source: The path.
        format: `"jsonl"` or `"webnlg"`. By default, each file's name or content tells.

    Raises:
        InputError: The data is missing, malformed or empty.
    """
    if format is not None and format not in READERS:
        raise InputError(f"unknown format '{format}'. {suggest(format, READERS)}")
    examples: list[Example] = []
    for path in _files(source):
        text = read_text(path).rstrip()
        if text:
            examples += READERS[format or _detect(path, text)](text, display_name(path))
    if not examples:
        raise InputError(f"{display_name(source)}: holds no examples. Give WebNLG XML or JSON Lines with triples.")
    return examples


def _files(source: str | Path) -> list[Path]:
    folder = Path(source)
    if str(source) == STDIN or not folder.is_dir():
        return [folder]
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _detect(path: Path, text: str) -> str:
    if found := SUFFIXES.get(path.suffix.lower()) or FIRST_CHARACTERS.get(text.lstrip()[:1]):
        return found
    raise InputError(f"{display_name(path)}: cannot tell the format. Name it with --format: {', '.join(READERS)}.")
