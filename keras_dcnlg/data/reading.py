"""Find the files behind a DATA argument, and read them."""

import dataclasses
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
from keras_dcnlg.data.readers import formats
from keras_dcnlg.data.readers.input_file import STDIN, InputFile, display_name
from keras_dcnlg.data.readers.records import is_frame, read_objects
from keras_dcnlg.data.shards import held
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import DataWarning, InputError, suggest

SHOWN_BAD_ROWS = 3
HIDDEN = (".", "~$", "__MACOSX")  # Excel keeps a `~$` file beside an open workbook.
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
    """Check the arguments of `read`, and merge them with a run's `columns`."""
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
    if format is not None and format not in formats.FORMATS:
        raise InputError(f"unknown format '{format}'. {suggest(format, formats.FORMATS)}")
    limits = limits if isinstance(limits, Limits) else Limits.checked(limits or {}, "limits")
    options = dataclasses.replace(options, format=format, skip_bad=skip_bad, limits=limits)
    if isinstance(source, str | os.PathLike):
        name, examples = display_name(os.fspath(source)), _read_files(Path(source), options)
    else:
        name = "the DataFrame" if is_frame(source) else "the list"
        examples = read_objects(source, options, name)

    count = 0
    for example in examples:
        if example.is_total:
            options.note(example.origin, "taking this as a totals row, which gets no text.")
            if options.keeps_totals:
                yield example
            continue
        with options.skipping_bad_row():
            yield _admitted(example, count, options)
            count += 1
    _report(name, count, options)


def _admitted(example: Example, index: int, options: ReadOptions) -> Example:
    """Return the example without its ignored facts. Raises `BadRowError` if none are left, or too many."""
    kept = without_ignored(example, options.ignore) if options.ignore else example
    if isinstance(kept, InputError):
        raise kept
    if len(kept.triples) > options.limits.triples:
        raise options.limits.exceeded("triples", kept.place(index), f"with {len(kept.triples):,} triples")
    return kept


def _report(name: str, count: int, options: ReadOptions) -> None:
    """Print what was guessed and warn of skipped rows. Raises `InputError` if nothing could be read."""
    skipped, shown = len(options.trace.skipped), list(map(str, options.trace.skipped[:SHOWN_BAD_ROWS]))
    if skipped and not count:
        raise InputError(f"{name}: every row is bad ({skipped:,} in all). The first: {shown[0]}")
    if not count:
        raise InputError(f"{name}: holds no examples. Give a table with rows under a header, records, or a corpus.")
    for message, place in options.notes.items():
        print(f"{place}: {message}", file=sys.stderr)
    if skipped:
        summary = f"{name}: skipped {skipped:,} bad {'row' if skipped == 1 else 'rows'}, and read {count:,} inputs."
        more = [f"and {skipped - len(shown):,} more."] if skipped > len(shown) else []
        warnings.warn("\n  ".join([summary, *shown, *more]), DataWarning, stacklevel=4)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, () if names is None else names))


def _read_files(data: Path, options: ReadOptions) -> Iterator[Example]:
    is_folder = str(data) != STDIN and os.path.isdir(data)  # noqa: PTH112  Path.is_dir raises for an overlong name.
    for path in _files_in(data, options.format) if is_folder else [data]:
        source = InputFile(path, options.limits, options.encoding)
        if not source.is_blank():
            yield from formats.detect(source, options.format).read(source, options)
        if note := source.encoding_note():
            options.note(source.name, note)


def _files_in(folder: Path, format: str | None) -> list[Path]:
    """Return the files whose names tell a format. With `format`, those that it claims, or all if it claims none."""
    visible = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
    )
    if format is None:
        return list(filter(formats.format_by_name, visible))
    return list(filter(formats.FORMATS[format].claims, visible)) or visible
