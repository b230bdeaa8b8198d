"""One file, or standard input, as bytes, lines or text."""

import gzip
import io
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import chardet

from keras_dcnlg.data.options import Limits
from keras_dcnlg.errors import InputError

STDIN = "-"
BLOCK = 1 << 20  # The bytes that are read at a time.
HEAD = 1 << 16  # The bytes by which a format is detected.
FIRST_LINES = 20
GZIP = b"\x1f\x8b"
SAMPLE = 200_000  # As much as chardet reads.
_WORD_BEYOND_ASCII = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


class InputFile:
    """A file that may be gzipped, and may be read more than once.

    Args:
        path: The file; `-` or `None` for standard input.
        limits: The limits to enforce.
        encoding: The text's encoding. By default chardet tells.
    """

    def __init__(self, path: str | Path | None, limits: Limits | None = None, encoding: str | None = None) -> None:
        self.path = None if path is None or str(path) == STDIN else Path(path)
        self.name = "standard input" if self.path is None else str(path)
        self.limits, self.named_encoding = limits or Limits(), encoding

    @cached_property
    def encoding(self) -> str:
        """The name of the text's codec: as the caller named it, or else as chardet tells."""
        if self.named_encoding:
            return self.named_encoding
        found = chardet.detect(self._sample, prefer_superset=True, compat_names=False)
        return found["encoding"] or "utf-8"

    def encoding_note(self) -> str | None:
        """Return what to tell the user if the encoding was a guess, with a word by which to judge it."""
        if self.named_encoding or self.encoding.startswith("utf"):
            return None
        word = _WORD_BEYOND_ASCII.search(self._sample.decode(self.encoding, "ignore"))
        return word and (
            f"not UTF-8, so read as {self.encoding}, which gives {word[0]!r}. If that is wrong, name the --encoding."
        )

    @cached_property
    def _sample(self) -> bytes:
        """What chardet is given: a short file whole, and of a long one the lines that are not ASCII."""
        if len(self.head) < HEAD or b"\0" in self.head:  # UTF-16 cannot be cut at the bytes of a line end.
            return self.head
        telling = bytearray()
        for block in self.blocks():
            if len(telling) < SAMPLE and not block.isascii():
                telling += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        return bytes(telling)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, unpacked."""
        with self.open() as stream:
            return stream.read(HEAD)

    def preview(self) -> str:
        """Return the first characters, decoded loosely: enough to tell the format."""
        return self.head.decode(self.encoding, "replace").lstrip("\ufeff")

    def is_blank(self) -> bool:
        return len(self.head) < HEAD and not self.preview().strip()

    @cached_property
    def first_lines(self) -> list[str]:
        """The first few lines of the preview, stripped, but for blank ones and comments."""
        lines = map(str.strip, re.split("[\r\n]", self.preview()))
        return [line for line in lines if line and not line.startswith("#")][:FIRST_LINES]

    def lines(self, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
        """Yield each line, numbered from 1. With `keep_ends`, it ends as it does in the file."""
        limit = self.limits.line_length
        with self._open_text(newline="") as stream:
            for number, line in enumerate(iter(partial(stream.readline, limit + len("\r\n")), ""), 1):
                if len(bare := line.rstrip("\r\n")) > limit:
                    raise self.limits.exceeded("line_length", f"{self.name}, line {number}")
                # Files that were joined with `cat` have a byte order mark at the start of each.
                yield number, (line if keep_ends else bare).lstrip("\ufeff")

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
    def _open_text(self, newline: str | None = None) -> Iterator[IO[str]]:
        for _ in self.blocks():  # This enforces the limit on size.
            pass
        try:
            with self.open() as stream, io.TextIOWrapper(stream, self.encoding, newline=newline) as text:
                yield text
        except UnicodeError:
            raise InputError(
                f"{self.name}: not text in {self.encoding}. Name its encoding with --encoding, or save all of it as "
                "UTF-8."
            ) from None


def display_name(path: str | Path) -> str:
    """Return what messages call a file, or standard input for `-`."""
    return InputFile(path).name


def read_text(path: str | Path) -> str:
    """Return the text of a file, or of standard input for `-`, with every line end as a line feed."""
    return InputFile(path).text()
