"""Writing files so that a reader never meets half of one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_dcnlg.errors import InputError


def make_folder(folder: Path) -> None:
    """Create `folder` if need be, and make sure that it can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder: {error.strerror}. Choose another path.") from None


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `folder`, from which finished files can be renamed into place."""
    make_folder(folder)
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
