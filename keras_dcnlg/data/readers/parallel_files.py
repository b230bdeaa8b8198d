"""Corpora that keep inputs and texts in separate files, line for line."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError


def beside(source: InputFile, name: str) -> InputFile | None:
    """Return the file of that name next to `source`, gzipped or not, if there is one."""
    paths = [source.path.with_name(name + ending) for ending in ("", ".gz")] if source.path else []
    return next((InputFile(path, source.limits, source.named_encoding) for path in paths if path.is_file()), None)


def plain_name(source: InputFile) -> str:
    return source.path.name.removesuffix(".gz") if source.path else ""


def paired(inputs: InputFile, texts: Iterable[str] | None, texts_name: str) -> Iterator[tuple[int, str, str]]:
    """Yield each input's line number, line and text. Blank lines count, except at the end of either file."""
    for entry, text in zip_longest(inputs.lines(), texts or ()):
        number, line = entry or (0, "")
        if line.strip() and text is None and texts is not None:
            raise InputError(f"{texts_name}: ends before line {number} of {inputs.name}. Give one text for each input.")
        if not line.strip() and text and text.strip():
            where = f"line {number}" if entry else "the end"
            raise InputError(f"{inputs.name}: has no input at {where}, where {texts_name} has a text. Line them up.")
        if line.strip():
            yield number, line, text or ""
