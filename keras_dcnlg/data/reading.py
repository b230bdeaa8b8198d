"""Find the files behind a DATA argument, and read them."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from keras_dcnlg.config import Columns
from keras_dcnlg.data.columns import without_ignored
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import Limits, ReadOptions
from keras_dcnlg.data.readers import formats, records
from keras_dcnlg.data.readers.input_file import HEAD, STDIN, InputFile
from keras_dcnlg.data.shards import held
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import DataWarning, InputError, suggest

SHOWN = 3
Names = str | Iterable[str] | None


def read(
    source: Any,
    *,
    format: str | None = None,
    text: Names = None,
    subject: str | None = None,
    ignore: Names = (),
    language: str | None = None,
    sheet: str | None = None,
    skip_bad: bool = False,
    columns: Columns | None = None,
    limits: Limits | Mapping[str, int] | None = None,
    encoding: str | None = None,
) -> list[Example]:
    """Read examples. Whatever had to be guessed is printed on standard error.

    Args:
        source: A file, a folder (read in sorted path order), `-` for standard input, a pandas DataFrame, or a list
            of dicts.
        format: One of those in `docs/data.md`. By default, each file's name or content tells.
        text: The column or columns that hold reference texts.
        subject: The column that names what each row is about.
        ignore: Columns or relations to leave out.
        language: Which texts to take from a file that has several languages, as in `"en"`.
        sheet: Which sheet of a workbook to read.
        skip_bad: Go past bad rows, and count them in a `DataWarning`.
        columns: How a run read its table (`config.data.columns`). `text` and `subject` override it, and `ignore` adds
            to it.
        limits: Limits to change, as in `{"triples": 5000}`.
        encoding: The encoding of text files, such as `"cp1251"`. By default it is detected.

    Raises:
        InputError: The data is missing, malformed or empty.
    """
    options = read_options(text, subject, ignore, language, sheet, columns, encoding)
    return Listing(stream(source, options, format, skip_bad, limits))


def read_large(
    source: Any,
    *,
    format: str | None = None,
    skip_bad: bool = False,
    limits: Limits | Mapping[str, int] | None = None,
    **choices: Any,
) -> Sequence[Example]:
    """Read a corpus that may not fit in memory: if the examples are many, they wait in a temporary file."""
    return held(stream(source, read_options(**choices), format, skip_bad, limits))


def read_options(
    text: Names = None,
    subject: str | None = None,
    ignore: Names = (),
    language: str | None = None,
    sheet: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    keeps_totals: bool = False,
) -> ReadOptions:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {encoding}: no such encoding. Name one such as utf-8, cp1252 or shift_jis."
        ) from None
    texts, ignored = _names(text), _names(ignore)
    if columns is not None:
        # The run's own texts must not turn into facts when another column is named in their place.
        ignored = tuple(dict.fromkeys([*columns.ignore, *ignored, *(columns.text if texts else ())]))
        texts, subject = texts or columns.text, subject or columns.subject
    return ReadOptions(texts, subject, ignored, language, sheet, columns, encoding, keeps_totals)


def stream(
    source: Any,
    options: ReadOptions,
    format: str | None = None,
    skip_bad: bool = False,
    limits: Limits | Mapping[str, int] | None = None,
) -> Iterator[Example]:
    """Yield what `read` returns, an example at a time."""
    if format is not None and format not in formats.READERS:
        raise InputError(f"unknown format '{format}'. {suggest(format, formats.READERS)}")
    limits = limits if isinstance(limits, Limits) else Limits.checked(limits or {}, "limits")
    if isinstance(source, str | os.PathLike):
        name, items = InputFile(os.fspath(source)).name, _read_files(os.fspath(source), format, options, limits)
    else:
        name, items = records.describe(source), records.read_objects(source, options, limits)

    count = 0
    for item in items:
        if isinstance(item, Example) and item.is_total:
            options.note(item.origin, "taking this as a totals row, which gets no text.")
            yield from [item] * options.keeps_totals
            continue
        if isinstance(item, Example) and options.ignore:
            item = without_ignored(item, options.ignore)
        if isinstance(item, Example) and len(item.triples) > limits.triples:
            item = limits.exceeded("triples", f"{item.place(count)}, with {len(item.triples):,} triples")
        if isinstance(item, Example):
            count += 1
            yield item
        elif not skip_bad:
            raise item
        else:
            options.trace.skipped.append(str(item))
    skipped, shown = len(options.trace.skipped), options.trace.skipped[:SHOWN]
    if skipped and not count:
        raise InputError(f"{name}: every row is bad ({skipped:,} in all). The first: {shown[0]}")
    if not count:
        raise InputError(f"{name}: holds no examples. Give a table with rows under a header, records, or a corpus.")
    for message, place in options.notes.items():
        print(f"{place}: {message}", file=sys.stderr)
    if skipped:
        summary = f"{name}: skipped {skipped:,} bad {'row' if skipped == 1 else 'rows'}, and read {count:,} inputs."
        more = [f"and {skipped - SHOWN:,} more."] if skipped > SHOWN else []
        warnings.warn("\n  ".join([summary, *shown, *more]), DataWarning, stacklevel=3)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, () if names is None else names))


def _read_files(data: str, format: str | None, options: ReadOptions, limits: Limits) -> Iterator[Example | InputError]:
    for path in _files(data, format):
        source = InputFile(path, limits, options.encoding)
        if source.preview().strip() or len(source.head) == HEAD:
            yield from formats.get_reader(formats.detect(source, format))(source, options)
        if note := source.encoding_note():
            options.note(source.name, note)


def _files(data: str, format: str | None) -> list[Path]:
    folder = Path(data)
    if data == STDIN or not os.path.isdir(folder):  # noqa: PTH112  Path.is_dir raises for an overlong name.
        return [folder]
    # Excel keeps a `~$` file beside an open workbook.
    visible = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    )
    known = [path for path in visible if formats.format_by_name(path)]
    if format is None:
        return known
    return [path for path in known if formats.belongs_to(path, format)] or visible
