"""What a run keeps of its training: checkpoints while it is unfinished, and then its examples and its request."""

import gzip
import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import without_ignored_labels
from keras_dcnlg.data.requests import to_json
from keras_dcnlg.errors import InputError
from keras_dcnlg.runs.migration import current_request
from keras_dcnlg.storage import scratch_in, write_whole

SUFFIX = ".npz"
_FACTS = "facts.json"
TAUGHT = "taught"  # The category of the examples that a pretrained root wrote.
_MEND = "Give the same data and settings as before, or pass --overwrite in place of --resume to start again."


class Snapshot(NamedTuple):
    """The state of one piece of training: `facts` such as its epoch, which must suit JSON, and arrays."""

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
    """Snapshots by name. With a `folder`, each is also written there, and those that it has are read back."""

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


def pack(examples: Iterable[Example]) -> bytes:
    """Return the examples as compressed canonical JSON Lines."""
    lines = (f"{to_json(without_ignored_labels(example))}\n" for example in examples)
    return gzip.compress("".join(lines).encode(), 6, mtime=0)


def unpack(packed: bytes | None) -> list[Example]:
    """Return the examples that `pack` was given, or none for a part that the run lacks."""
    return [Example.of(**json.loads(line)) for line in gzip.decompress(packed).splitlines()] if packed else []


def request_of(
    train: Sequence[Example], dev: Sequence[Example], config: Config, unlabelled: Sequence[Example] = ()
) -> bytes:
    """Return the training request as JSON: the settings and digests of the data, which together decide the result."""
    request = {"settings": config.model_dump(mode="json"), "training data": _digest(train), "dev data": _digest(dev)}
    request |= {"unlabelled data": _digest(unlabelled)}
    return json.dumps(request, indent=2).encode()


def refuse_changes(before: bytes, now: bytes, folder: Path | str, mend: str = _MEND) -> None:
    """Raise `InputError`, naming the first difference, unless two requests are the same."""
    old, new = current_request(json.loads(before)), json.loads(now)
    old_settings, new_settings = _dotted(old.pop("settings")), _dotted(new.pop("settings"))
    for key, value in new_settings.items():
        if (earlier := old_settings.get(key)) != value:
            raise InputError(f"{folder}: was begun with {key}={json.dumps(earlier)}, not {json.dumps(value)}. {mend}")
    for name, data in new.items():
        if old[name] != data:
            cause = f"{old[name]['inputs']:,} inputs then, {data['inputs']:,} now"
            if old[name]["inputs"] == data["inputs"]:
                cause = "the same number of inputs, but not the same content or order"
            raise InputError(f"{folder}: was begun with other {name} ({cause}). {mend}")


def _digest(examples: Sequence[Example]) -> dict[str, Any]:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(json.dumps([example.triples, example.references]).encode())
    return {"inputs": len(examples), "sha256": digest.hexdigest()}


def _dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings under keys such as `model.units`."""
    flat: dict[str, Any] = {}
    for name, section in settings.items():
        flat |= {f"{name}.{key}": section[key] for key in section} if isinstance(section, dict) else {name: section}
    return flat
