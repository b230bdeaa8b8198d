"""Write files so that a reader never meets half of one, and keep byte strings on disk."""

import errno
import os
import shutil
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keras_dcnlg.errors import InputError

SCRATCH_PREFIX = ".writing-"
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# lxml spells them as IO_ENOSPC.
_FULL_IN_WORDS = (*map(os.strerror, _FULL), *(f"IO_{errno.errorcode[number]}" for number in _FULL))
HELD_IN_MEMORY = 1 << 24  # The bytes that a temporary file holds before it goes to disk.


def make_folder(folder: Path) -> None:
    """Create `folder` if need be, and make sure that it can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if is_full_disk(error):
            raise
        raise InputError(f"{folder}: cannot be used as a folder: {error.strerror}. Choose another path.") from None


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder on the same disk as `folder`, from which finished files can be renamed into place."""
    make_folder(folder)
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. A link is followed, as an ordinary write would follow it."""
    path = path.resolve() if path.is_symlink() else path
    with scratch_in(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)
        flush_to_disk(scratch / path.name)
        move_into_place(scratch / path.name, path)


def move_into_place(finished: Path, path: Path) -> None:
    """Rename a finished file to `path`. If it replaces a file, the same people may read it as could read that one."""
    copy_access(path, finished)
    finished.replace(path)


def copy_access(old: Path, new: Path) -> None:
    """Give a new file the mode of an old one, if there is one, and its group and owner as far as the user may."""
    with suppress(FileNotFoundError):
        status = old.stat()
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
        with suppress(PermissionError):  # Some disks, such as a memory stick's, have no modes.
            shutil.copymode(old, new)


def flush_to_disk(path: Path) -> None:
    """Sync a file. Do it before the file is renamed into place, or a power cut could leave it empty."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def is_full_disk(error: BaseException | None) -> bool:
    """Return whether an error, or one that led to it, tells of a full disk. Libraries have their own types for it."""
    while error is not None:
        if getattr(error, "errno", None) in _FULL or any(words in str(error) for words in _FULL_IN_WORDS):
            return True
        error = error.__cause__ or error.__context__
    return False


class BlobList:
    """An append-only list of byte strings in a temporary file, which goes when the list does. It is thread-safe."""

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
