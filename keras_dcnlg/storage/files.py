"""Writing files so that a reader never meets half of one."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_dcnlg.errors import InputError

SCRATCH_PREFIX = ".writing-"


def make_folder(folder: Path) -> None:
    """Create `folder` if need be, and make sure that it can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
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
    with scratch_in(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)
        move_into_place(scratch / path.name, path)


def move_into_place(finished: Path, path: Path) -> None:
    """Rename a file once it is on the disk: after a power cut, a name could otherwise stand for an empty file."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(path)
