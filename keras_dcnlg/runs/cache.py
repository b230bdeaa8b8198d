"""A cache of traced graphs in the user's cache folder. If it is damaged or unwritable, the graph is traced again.

It is not in the run's folder: an entry is a graph that gets executed, and a run may come from anyone.
"""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

import keras_dcnlg
from keras_dcnlg.errors import InputError
from keras_dcnlg.storage import write_whole

KEPT = 30  # How many entries stay, of about half a megabyte each.


def cache_folder() -> Path:
    return platformdirs.user_cache_path("keras-dcnlg") / "graphs"


def cached(key: bytes, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gives, which may depend only on `key` and on this package's code."""
    digest = hashlib.sha256(key)
    for source in sorted(Path(keras_dcnlg.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    path = cache_folder() / f"{digest.hexdigest()}.gz"
    with suppress(OSError, EOFError, zlib.error):
        checksum, _, content = gzip.decompress(path.read_bytes()).partition(b"\n")
        if checksum == _checksum(path, content):
            return content
    content = make()
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # A graph holds words of the training texts.
        write_whole(path, gzip.compress(_checksum(path, content) + b"\n" + content, compresslevel=1))
        for old in sorted(path.parent.glob("*.gz"), key=lambda entry: entry.stat().st_mtime_ns)[:-KEPT]:
            old.unlink()
    return content


def _checksum(path: Path, content: bytes) -> bytes:
    """Return a digest that also covers the entry's name, so that it cannot stand in for another entry."""
    return hashlib.sha256(path.name.encode() + content).hexdigest().encode()
