"""A run's `cache` folder, which holds only what can be made again. A damaged or unwritable one is passed over."""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import keras_dcnlg
from keras_dcnlg.errors import InputError
from keras_dcnlg.runs.folder import CACHE
from keras_dcnlg.storage.files import write_whole

KEPT = 3  # The newest entries.


def cached(folder: Path, key: bytes, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gives, which may depend only on `key` and on this package's code."""
    digest = hashlib.sha256(key)
    for source in sorted(Path(keras_dcnlg.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    path = folder / CACHE / f"{digest.hexdigest()}.gz"
    with suppress(OSError, EOFError, zlib.error):
        if content := gzip.decompress(path.read_bytes()):
            return content
    content = make()
    with suppress(OSError, InputError):
        write_whole(path, gzip.compress(content, compresslevel=1))
        for old in sorted(path.parent.glob("*.gz"), key=lambda one: one.stat().st_mtime_ns)[:-KEPT]:
            old.unlink()
    return content
