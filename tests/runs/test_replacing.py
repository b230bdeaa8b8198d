"""A save that is killed, or finds the disk full, leaves the old run or the new one."""

import itertools
import os

import pytest
from helpers import write_jsonl

import keras_dcnlg as dcnlg
from keras_dcnlg import runs
from keras_dcnlg.storage import write_whole

OLD = {runs.ROOT_MODEL: b"old", runs.METRICS: b"old", runs.TREE: b"old"}
NEW = {runs.ROOT_MODEL: b"new", runs.METRICS: b"new", runs.CHECKER: b"new"}
LIMITED = (
    "import resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)); import keras_dcnlg.cli as c; c.main()"
)


class Killed(BaseException):
    pass


def save(folder, parts):
    with runs.writing(folder, dcnlg.Config(), overwrite=True) as scratch:
        for name, content in parts.items():
            (scratch / name).write_bytes(content)


def opened(folder):
    return {name: runs.path_of(folder, name).read_bytes() for name in runs.verify(folder)[1]}


def killed_at(step, work):
    """Do the work until its nth change to the disk. As after a kill, none succeeds from there on."""
    steps = itertools.count()

    def fatal(original):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return original(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir", "fsync"):
            patch.setattr(os, name, fatal(getattr(os, name)))
        try:
            work()
        except Killed:
            return True
    return False


def test_a_kill_at_any_step_of_a_save_leaves_one_whole_run(tmp_path):
    seen = []
    for step in itertools.count():
        save(folder := tmp_path / str(step), OLD)
        if not killed_at(step, lambda: save(folder, NEW)):
            break
        seen.append(opened(folder))
        assert runs.is_finished(folder)
        save(folder, OLD)
        assert {path.name for path in folder.iterdir()} - {runs.LOCK} == {runs.MANIFEST, *OLD}
    assert [parts for parts, _ in itertools.groupby(seen)] == [OLD, NEW]


def test_a_kill_at_any_step_leaves_a_file_whole(tmp_path):
    seen = set()
    for step in range(5):
        (path := tmp_path / str(step)).write_bytes(b"old")
        killed_at(step, lambda: write_whole(path, b"new"))
        seen.add(path.read_bytes())
    assert seen == {b"old", b"new"}


def test_a_model_that_is_half_moved_into_place_opens(ensemble, tmp_path):
    ensemble.save(tmp_path)
    (tmp_path / ".pending").mkdir()
    for name in (runs.MANIFEST, runs.TREE, runs.TREE_ARRAYS):
        (tmp_path / name).rename(tmp_path / ".pending" / name)
        (tmp_path / name).write_text("old")
    assert dcnlg.load(tmp_path).leaves == ensemble.leaves


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "export RUN serving --signatures serving_default",
        "ratings write data.jsonl texts.txt --out sheet.xlsx",
        "generate RUN data.jsonl --out texts.csv",
        "update RUN data.jsonl --facts material --out run2",
        "draft data.jsonl --rows 9 --out sheet.csv",
    ],
)
def test_a_full_disk_gives_one_line(python, run, dev, tmp_path, command):
    write_jsonl(tmp_path / "data.jsonl", dev[:30])
    (tmp_path / "texts.txt").write_text("A text.\n" * 30)
    result = python("-c", LIMITED, *(run if word == "RUN" else word for word in command.split()))
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert result.stderr.splitlines()[-1].startswith("error: the disk is full")
