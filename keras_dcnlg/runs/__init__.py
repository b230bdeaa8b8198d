"""The run folder: its parts, its manifest, and the checks that guard it. Nothing here imports TensorFlow."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from keras_dcnlg import __version__
from keras_dcnlg.config import Config
from keras_dcnlg.errors import InputError
from keras_dcnlg.runs.migration import FORMAT, current_settings, is_owed_patterns
from keras_dcnlg.storage import SCRATCH_PREFIX, copy_access, flush_to_disk, make_folder, scratch_in

MANIFEST = "run.json"
ROOT_MODEL = "root.keras"
PRETRAINED_MODEL = "pretrained.keras"
TREE = "hierarchy.json"
TREE_ARRAYS = "hierarchy.npz"
CHECKER = "checker.json"
CHECKER_ARRAYS = "checker.npz"
METRICS = "metrics.json"
PATTERNS = "patterns.json"
EXAMPLES = "examples.jsonl.gz"
DEV = "dev.jsonl.gz"
CORRECTIONS = "corrections.jsonl.gz"
REQUEST = "request.json"
PROVENANCE = (EXAMPLES, DEV, CORRECTIONS, REQUEST)
PARTS = (ROOT_MODEL, PRETRAINED_MODEL, TREE, TREE_ARRAYS, CHECKER, CHECKER_ARRAYS, PATTERNS, METRICS, *PROVENANCE)
LOGS = "logs"
CHECKPOINT = "checkpoint"
PENDING = ".pending"  # Holds a newly saved run while its parts replace the old ones. Readers look here first.
LOCK = ".lock"
NO_CHECKER = "this run has no checker. Train it again, or give it one in Python with `dcnlg.add_checker`."
_MEND = "Restore the run from a copy, or train again."


def path_of(folder: Path, name: str) -> Path:
    """Return where the run's manifest or one of its parts is."""
    return pending if (pending := folder / PENDING / name).exists() else folder / name


def is_finished(folder: Path) -> bool:
    return path_of(folder, MANIFEST).exists() and not (folder / CHECKPOINT / REQUEST).exists()


def refuse_existing(folder: Path, with_logs: bool = False) -> None:
    """Raise `InputError` if writing a run to `folder` would replace anything."""
    mend = "Choose another folder, or pass --overwrite (in Python, overwrite=True)."
    if (folder / CHECKPOINT / REQUEST).exists():
        raise InputError(f"{folder}: holds an unfinished run. Pass --resume to go on with it. {mend}")
    if any(path_of(folder, name).exists() for name in (MANIFEST, *PARTS)):
        raise InputError(f"{folder}: holds a run already. {mend}")
    if with_logs and _event_files(folder / LOGS):
        raise InputError(f"{folder}: holds the logs of another run already. {mend}")


def clear_logs(log_dir: Path) -> None:
    """Delete an earlier run's TensorBoard events, whose curves would mix with a new one's."""
    for events in _event_files(log_dir):
        events.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from writing this run. The system frees the lock however its holder ends."""
    make_folder(folder)
    lock = filelock.FileLock(folder.resolve() / LOCK, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is writing this run. Wait for it, or stop it.") from None
    try:
        if lock.lock_counter == 1:  # Not nested in this process's own lock, so tidy up after any killed writer.
            for abandoned in folder.glob(f"{SCRATCH_PREFIX}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            _finish_replacing(folder)
        yield
    finally:
        lock.release()


@contextmanager
def writing(folder: Path, config: Config, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder for the parts. Once all are whole, one rename makes them the run."""
    with locked(folder), scratch_in(folder) as scratch:
        if not overwrite:
            refuse_existing(folder)
        yield scratch
        parts = {name: _digest(scratch / name) for name in PARTS if (scratch / name).exists()}
        manifest = {"format": FORMAT, "version": __version__, "config": config.model_dump(), "sha256": parts}
        (scratch / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        for name in (*parts, MANIFEST):
            flush_to_disk(scratch / name)
            copy_access(folder / name if (folder / name).exists() else folder / MANIFEST, scratch / name)
        scratch.rename(folder / PENDING)
        _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    """Move a pending run into place, the manifest last. It can be stopped and done again at any point."""
    pending = folder / PENDING
    if (pending / MANIFEST).exists():
        new_parts = json.loads((pending / MANIFEST).read_bytes())["sha256"]
        for name in set(PARTS) - set(new_parts):
            (folder / name).unlink(missing_ok=True)
        for name in (name for name in (*PARTS, MANIFEST) if (pending / name).exists()):
            (pending / name).replace(folder / name)
    shutil.rmtree(pending, ignore_errors=True)


def verify(folder: Path) -> tuple[Config, set[str]]:
    """Check that `folder` is a whole run that this version can read. Returns its settings and its parts' names."""
    path = path_of(folder, MANIFEST)
    if not folder.exists():
        raise InputError(f"{folder}: no such run folder. Check the path.")
    if not path.is_file() and (folder / CHECKPOINT).exists():
        raise InputError(f"{folder}: training has not finished. Wait for it, or run `train` again with --resume.")
    if not path.is_file():
        raise InputError(f"{folder}: not a finished run, as it has no {MANIFEST}. Name a folder that `train` wrote.")
    try:
        manifest = json.loads(path.read_text(encoding="utf-8-sig"))
        is_newer = manifest["format"] > FORMAT
        if not is_newer:
            settings = current_settings(manifest["config"])
            digests = dict.fromkeys((ROOT_MODEL, METRICS)) | manifest["sha256"]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged ({type(error).__name__}: {error}). {_MEND}") from None
    if is_newer:
        raise InputError(
            f"{path}: has format {manifest['format']}, newer than this version's {FORMAT}. Upgrade keras-dcnlg."
        )
    for name in (name for name in PARTS if name in digests):
        if not path_of(folder, name).is_file():
            raise InputError(f"{folder / name}: missing, so the run is damaged. {_MEND}")
        if _digest(path_of(folder, name)) != digests[name]:
            raise InputError(f"{folder / name}: damaged, or changed since it was saved. {_MEND}")
    return Config.checked(settings, str(path)), set(digests)


def lacks_patterns(folder: Path) -> bool:
    """Return whether a verified run was saved before there were patterns, and should learn them as it opens."""
    manifest = json.loads(path_of(folder, MANIFEST).read_text(encoding="utf-8-sig"))
    return is_owed_patterns(manifest, EXAMPLES, (REQUEST, CORRECTIONS))


def _event_files(log_dir: Path) -> list[Path]:
    return list(log_dir.rglob("events.out.tfevents.*"))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
