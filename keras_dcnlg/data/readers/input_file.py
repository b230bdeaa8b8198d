"""One file, or standard input, as bytes, lines or text."""

import codecs
import gzip
import io
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from keras_dcnlg.data.limits import Limits
from keras_dcnlg.errors import InputError

STDIN = "-"
BLOCK = 1 << 20
HEAD = 1 << 16
GZIP = b"\x1f\x8b"
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
NATIONAL_ENCODINGS = ("cp", "iso8859", "koi8", "mac", "shift_jis", "euc", "gb", "big5")


class InputFile:
    """A file that may be gzipped, and may be read more than once.

    Args:
        path: The file; `-` or `None` for standard input.
        limits: The limits to enforce.
    """

    def __init__(self, path: str | Path | None, limits: Limits | None = None) -> None:
        self.path = None if path is None or str(path) == STDIN else Path(path)
        self.name = "standard input" if self.path is None else str(path)
        self.limits = limits or Limits()
        self.is_guessed = False  # Whether the text, once read, was taken for Windows-1252 with nothing to say so.
        self._declared: str | None = None

    @cached_property
    def head(self) -> bytes:
        """The first bytes, unpacked."""
        with self.open() as stream:
            return stream.read(HEAD)

    def preview(self) -> str:
        """Return the first characters, decoded loosely: enough to tell the format."""
        return self.head.decode(self._marked_encoding() or "utf-8", "replace").lstrip("\ufeff")

    def declare_encoding(self, encoding: str) -> None:
        """Name the encoding to use in place of Windows-1252, if the bytes turn out not to be UTF-8."""
        with suppress(LookupError):
            # Editors leave a stale declaration, and write Windows-1252 under the name of Latin-1.
            name = codecs.lookup(encoding).name
            if name.startswith(NATIONAL_ENCODINGS) and name != "iso8859-1":
                self._declared = name

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line without its end, numbered from 1."""
        limit = self.limits.line_length
        with self._open_text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > limit:
                    raise self.limits.exceeded("line_length", f"{self.name}, line {number}")
                yield number, line.lstrip("\ufeff")  # Files joined with `cat` keep their marks.

    def text(self) -> str:
        """Return the whole text, with every line end as a line feed."""
        with self._open_text() as stream:
            return stream.read().lstrip("\ufeff")

    def blocks(self) -> Iterator[bytes]:
        """Yield the unpacked bytes, a block at a time."""
        with self.open() as stream:
            yield from self._bounded(stream)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield the unpacked bytes, from the start. Their size is not checked."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self._file.open("rb"))
                if stream.peek(len(GZIP)).startswith(GZIP):
                    stream = stack.enter_context(gzip.open(stream))
                yield stream
        except FileNotFoundError:
            raise InputError(f"{self.name}: no such file or folder. Check the path.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: damaged gzip data: {error}. Fetch or pack the file again.") from None
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read: {error.strerror}. Name a readable file.") from None

    @cached_property
    def _file(self) -> Path:
        """The file itself; or a copy of a pipe, which could be read only once."""
        if self.path is not None and self.path.is_file():
            return self.path
        with ExitStack() as stack:
            pipe = sys.stdin.buffer if self.path is None else stack.enter_context(self.path.open("rb"))
            copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="dcnlg-", delete=False))
            weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
            copy.writelines(self._bounded(pipe))
        return Path(copy.name)

    def _bounded(self, stream: IO[bytes]) -> Iterator[bytes]:
        size = 0
        while block := stream.read(BLOCK):
            size += len(block)
            if size > self.limits.unpacked_size:
                raise self.limits.exceeded("unpacked_size", self.name)
            yield block

    @contextmanager
    def _open_text(self) -> Iterator[IO[str]]:
        encoding = self._encoding
        try:
            with self.open() as stream, io.TextIOWrapper(stream, encoding) as text:
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def _marked_encoding(self) -> str | None:
        return next((name for mark, name in BYTE_ORDER_MARKS.items() if self.head.startswith(mark)), None)

    @cached_property
    def _encoding(self) -> str:
        """The encoding, from one pass over the bytes. That pass also refuses an oversized file before it is parsed."""
        marked = self._marked_encoding()
        if not marked and b"\0" in self.head:
            raise InputError(
                f"{self.name}: holds NUL bytes, so it is not text, or is UTF-16 with no byte order mark. "
                "Save it as UTF-8, without them."
            )
        decoder = codecs.getincrementaldecoder("utf-8")()
        has_utf8, valid, line = False, True, 1
        for block in self.blocks():
            if valid and marked in (None, "utf-8-sig"):
                try:
                    has_utf8 |= not decoder.decode(block, final=len(block) < BLOCK).isascii()
                    line += block.count(b"\n")
                except UnicodeDecodeError as error:
                    before = error.object[: error.start]
                    valid, line = False, line + before.count(b"\n")
                    has_utf8 |= not before.isascii()
        if not valid and has_utf8 and not self._declared:
            # Read as Windows-1252, the rest of such a file would turn to nonsense.
            raise InputError(f"{self.name}, line {line}: not UTF-8, though earlier text is. Save all of it as UTF-8.")
        self.is_guessed = not valid and not self._declared
        return marked or ("utf-8" if valid else self._declared or "cp1252")

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.name}: not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark. Save it as UTF-8."
        )
