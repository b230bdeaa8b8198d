"""Byte strings that wait in a temporary file, so that a corpus need not fit in memory."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable

HELD_IN_MEMORY = 1 << 24


class BlobList:
    """A list that only grows. Any thread may read it. The file, in `TMPDIR`, goes when the list does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(HELD_IN_MEMORY)  # noqa: SIM115  The finaliser closes it.
        self._bounds, self._lock = array("q", [0]), threading.Lock()
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def append(self, blob: bytes) -> None:
        with self._lock:
            if self._file.tell() != self._bounds[-1]:
                self._file.seek(self._bounds[-1])
            try:
                self._file.write(blob)
            except OSError as error:
                raise OSError(
                    f"{tempfile.gettempdir()}: cannot hold the prepared data ({error.strerror}). "
                    "Free some space there, or set TMPDIR to another folder."
                ) from None
            self._bounds.append(self._bounds[-1] + len(blob))

    def read(self, indices: Iterable[int]) -> list[bytes]:
        blobs = []
        with self._lock:
            for index in indices:
                self._file.seek(self._bounds[index])
                blobs.append(self._file.read(self._bounds[index + 1] - self._bounds[index]))
        return blobs
