"""The state of an unfinished run: one file for the root's last epoch, and one for each finished node."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from keras_dcnlg.errors import InputError
from keras_dcnlg.storage.files import scratch_in, write_whole

SUFFIX = ".npz"
_FACTS = "facts.json"


class Snapshot(NamedTuple):
    """Some JSON values and some arrays."""

    facts: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    def encode(self) -> bytes:
        buffer = io.BytesIO()
        arrays: dict[str, Any] = {_FACTS: np.frombuffer(json.dumps(self.facts).encode(), "uint8"), **self.arrays}
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as saved:
            arrays = {name: saved[name] for name in saved}
        return cls(json.loads(arrays.pop(_FACTS).tobytes()), arrays)


class Checkpoint:
    """Records by name. With a `folder`, each is also written there, whole or not at all."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.snapshots: dict[str, Snapshot] = {}
        for path in sorted(folder.glob(f"*{SUFFIX}")) if folder else ():
            try:
                self.snapshots[path.name.removesuffix(SUFFIX)] = Snapshot.decode(path.read_bytes())
            except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
                raise InputError(f"{path}: damaged ({error}). Delete it, and --resume redoes that part.") from None

    def save(self, name: str, snapshot: Snapshot) -> None:
        if self.folder:
            write_whole(self.folder / f"{name}{SUFFIX}", snapshot.encode())
        self.snapshots[name] = snapshot


def discard(folder: Path) -> None:
    """Remove a checkpoint in one step, so that no part of it can outlive the rest."""
    if folder.exists():
        with scratch_in(folder.parent) as scratch:
            folder.rename(scratch / folder.name)
