"""Claim a run folder for training, and find what an earlier attempt left there."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from keras_dcnlg import runs
from keras_dcnlg.ensemble import Ensemble, load
from keras_dcnlg.errors import InputError, TrainingStoppedError
from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot, discard, refuse_changes
from keras_dcnlg.storage import is_full_disk, write_whole
from keras_dcnlg.training.workers import WorkerGroup


@contextmanager
def training_in(
    folder: Path | None, request: bytes, group: WorkerGroup, resume: bool, overwrite: bool
) -> Iterator[Checkpoint | None]:
    """Yield the checkpoint to go on from, or `None` if the run is finished. Only the chief touches `folder`.

    The checkpoint is removed when the block ends well, by which time the run must be saved.
    """
    with ExitStack() as held:
        checkpoint: Checkpoint | None = Checkpoint()
        refusal, requests = "", group.exchange(request)
        try:
            for number, other in enumerate(requests[1:], 1):
                refuse_changes(other, requests[0], f"worker {number}", "Give every worker the same data and settings.")
            if folder and group.is_chief:
                held.enter_context(_explaining_a_full_disk(folder))
                held.enter_context(runs.locked(folder))
                checkpoint = _open(folder, request, resume, overwrite)
        except InputError as error:
            refusal = str(error)
        # Every worker raises the chief's error, or the others would wait for it.
        if refusal := group.exchange(refusal.encode())[0].decode():
            raise InputError(refusal)
        try:
            yield _shared(checkpoint, group)
        except InputError:
            # Nothing was learnt yet, so the mended command should not be told that the folder is taken.
            if checkpoint and checkpoint.folder and not checkpoint.snapshots:
                discard(checkpoint.folder)
            raise
        if checkpoint and checkpoint.folder:
            discard(checkpoint.folder)


def finished_run(folder: Path | None, group: WorkerGroup) -> Ensemble:
    """Return the run in the chief's `folder`, on every worker. The others may not see its disk."""
    if group.workers == 1 and folder:
        return load(folder)
    with tempfile.TemporaryDirectory() as copy:
        for name in (runs.MANIFEST, *runs.PARTS):
            content = path.read_bytes() if folder and (path := runs.path_of(folder, name)).exists() else b""
            (Path(copy) / name).write_bytes(group.exchange(content)[0])
        return load(copy)


def _open(folder: Path, request: bytes, resume: bool, overwrite: bool) -> Checkpoint | None:
    """Return the folder's checkpoint to resume, a new one, or `None` if the run that is asked for is finished."""
    state = folder / runs.CHECKPOINT
    if resume and overwrite:
        raise InputError(f"{folder}: --resume goes on with a run, and --overwrite starts it again. Pass only one.")
    if resume and (state / runs.REQUEST).exists():
        refuse_changes((state / runs.REQUEST).read_bytes(), request, folder)
        return Checkpoint(state)
    if resume and runs.is_finished(folder):
        if runs.REQUEST not in runs.verify(folder)[1]:
            raise InputError(f"{folder}: holds a run that `train` did not make. Choose another folder.")
        refuse_changes(runs.path_of(folder, runs.REQUEST).read_bytes(), request, folder)
        return None
    if not overwrite:
        runs.refuse_existing(folder, with_logs=not resume)
    discard(state)
    runs.clear_logs(folder / runs.LOGS)
    write_whole(state / runs.REQUEST, request)
    return Checkpoint(state)


def _shared(checkpoint: Checkpoint | None, group: WorkerGroup) -> Checkpoint | None:
    """Return the chief's checkpoint, on every worker."""
    if group.workers == 1:
        return checkpoint
    snapshots = checkpoint.snapshots if checkpoint else {}
    encoded = {name: np.frombuffer(snapshot.encode(), "uint8") for name, snapshot in snapshots.items()}
    bundle = Snapshot.decode(group.exchange(Snapshot({"finished": checkpoint is None}, encoded).encode())[0])
    if bundle.facts["finished"] or checkpoint is None:
        return None
    checkpoint.snapshots = {name: Snapshot.decode(content.tobytes()) for name, content in bundle.arrays.items()}
    return checkpoint


@contextmanager
def _explaining_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_full_disk(error):
            raise
        raise TrainingStoppedError(f"{folder}: the disk is full. Make room, and run again with --resume.") from None
