"""Training that is killed, or loses a worker, goes on to the model of an unbroken run."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import texts, write_jsonl

import keras_dcnlg as dcnlg
from keras_dcnlg import runs
from keras_dcnlg.config.workers import place_in_cluster
from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot, request_of
from keras_dcnlg.training.resuming import training_in
from keras_dcnlg.training.workers import WorkerGroup

SETTINGS = [
    "model.units=16",
    "training.epochs=6",
    "hierarchy.branches=[2,4]",
    "decoding.max_tokens=20",
    "checker.texts=100",
]
# Names still drop out, so the seeds matter. More noise would drown a comparison of two such short runs.
SETTINGS += ["model.dropout=0", "model.relation_dropout=0", "hierarchy.epochs=1", "training.logged_inputs=0"]
# Runs the command, but fails as the file named first is about to move into place for the nth time.
FAILING = """
import errno, os, pathlib, signal, sys
from keras_dcnlg.cli import main

name, nth, how = sys.argv.pop(1).split()
moves, replace = [], pathlib.Path.replace

def failing(source, target):
    moves.append(target.name)
    if moves.count(name) == int(nth) and target.name == name:
        if how == "ENOSPC":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        signal.raise_signal(getattr(signal, how))
    return replace(source, target)

signal.signal(signal.SIGINT, signal.default_int_handler)
pathlib.Path.replace = failing
main()
"""


@pytest.fixture
def attempt(train, dev, tmp_path, one_device):
    """Open the folder as `train` does, and stop with one node saved. Returns the records that were found."""

    def call(examples=train, assignments=(), resume=False, overwrite=False):
        request = request_of(examples, dev, dcnlg.Config().with_assignments(assignments))
        opened = training_in(tmp_path, request, WorkerGroup.of_one(one_device), resume, overwrite)
        with pytest.raises(KeyboardInterrupt), opened as checkpoint:
            found = dict(checkpoint.snapshots)
            checkpoint.save("node-1", Snapshot({"epochs": 2}, {"bias": np.arange(3.0)}))
            raise KeyboardInterrupt
        return found

    return call


def test_an_unfinished_run_goes_on_only_when_asked_and_only_unchanged(attempt, train, tmp_path):
    assert attempt(resume=True) == {}
    reworded = [dcnlg.Example(train[0].triples, ["Other words."]), *train[1:]]
    for arguments, message in [
        ({}, "unfinished run. Pass --resume"),
        ({"resume": True, "assignments": ["model.units=8"]}, "begun with model.units=64, not 8"),
        ({"resume": True, "examples": train[1:]}, r"other training data \(400 inputs then, 399 now\)"),
        ({"resume": True, "examples": reworded}, "not the same content"),
        ({"resume": True, "overwrite": True}, "only one"),
    ]:
        with pytest.raises(dcnlg.InputError, match=message):
            attempt(**arguments)
    with pytest.raises(dcnlg.InputError, match="has not finished"):
        dcnlg.load(tmp_path)
    record = attempt(resume=True)["node-1"]
    assert (record.facts, list(record.arrays["bias"])) == ({"epochs": 2}, [0, 1, 2])
    assert attempt(overwrite=True) == {}


def test_a_damaged_checkpoint_names_its_file(attempt, tmp_path):
    attempt()
    path = tmp_path / runs.CHECKPOINT / "node-1.npz"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(dcnlg.InputError, match=r"node-1\.npz: damaged"):
        Checkpoint(path.parent)


def test_two_processes_cannot_write_one_run(python, tmp_path):
    script = "import pathlib, keras_dcnlg.runs as runs\nwith runs.locked(pathlib.Path('run')): print('mine')"
    with runs.locked(tmp_path / "run"):
        assert "another process is writing this run" in python("-c", script).stderr
    assert python("-c", script).stdout == "mine\n"


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", (0, 1)),
        ('{"cluster": {"chief": ["a"], "worker": ["b", "c"]}, "task": {"type": "worker", "index": 1}}', (2, 3)),
        ('{"cluster": {"worker": ["a"]}, "task": {"type": "worker", "index": 1}}', "has no worker 1"),
        ('{"cluster": {"worker": ["a"], "ps": ["b"]}, "task": {"type": "ps", "index": 0}}', "no use for 'ps'"),
        ("{cluster}", "cannot be read"),
    ],
)
def test_tf_config_is_read_or_explained(monkeypatch, config, expected):
    monkeypatch.setenv("TF_CONFIG", config)
    if isinstance(expected, str):
        with pytest.raises(dcnlg.InputError, match=expected):
            place_in_cluster()
    else:
        assert place_in_cluster() == expected


@pytest.fixture(scope="module")
def command(train, dev, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    data, held = write_jsonl(folder / "train.jsonl", train), write_jsonl(folder / "dev.jsonl", dev)
    return ["train", str(data), "--dev", str(held), *(word for setting in SETTINGS for word in ("--set", setting))]


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    subprocess.run([sys.executable, "-m", "keras_dcnlg", *command, "--out", folder], check=True)
    return dcnlg.load(folder)


FAILURES = [
    ("root.npz 2 SIGKILL", -9, "Training on"),
    ("root.npz 2 ENOSPC", 1, "the disk is full"),
    ("node-2.npz 1 SIGINT", 130, "--resume to go on"),
    ("metrics.json 1 SIGKILL", -9, "after epoch 6"),
]


@pytest.mark.slow
def test_a_run_that_fails_again_and_again_ends_as_an_unbroken_one(python, command, unbroken, dev, tmp_path):
    for failure, status, message in FAILURES:
        result = python("-c", FAILING, failure, *command, "--out", "run", "--resume")
        assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (status, True, False)
    assert python("-m", "keras_dcnlg", *command, "--out", "run", "--resume").returncode == 0

    resumed = dcnlg.load(tmp_path / "run")
    assert resumed.metrics == unbroken.metrics
    np.testing.assert_equal(resumed.root.get_weights(), unbroken.root.get_weights())
    assert texts(resumed.generate(dev)) == texts(unbroken.generate(dev))
    assert {path.name for path in (tmp_path / "run").iterdir()} <= {*runs.PARTS, runs.MANIFEST, runs.LOGS, runs.LOCK}

    saved = (tmp_path / "run" / runs.MANIFEST).stat().st_mtime_ns
    result = python("-m", "keras_dcnlg", *command, "--out", "run", "--resume")
    assert (result.returncode, result.stderr) == (0, "run is finished already.\n")
    assert (tmp_path / "run" / runs.MANIFEST).stat().st_mtime_ns == saved


@pytest.fixture
def start_workers(command, tmp_path):
    started = []

    def start():
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (one, other)]}
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            arguments = [sys.executable, "-m", "keras_dcnlg", *command, "--out", tmp_path / f"run{index}", "--resume"]
            environment = os.environ | {"TF_CONFIG": config, "no_proxy": "127.0.0.1"}
            started.append(subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, encoding="utf-8"))
        return started[-2:]

    yield start
    for worker in started:
        worker.kill()
        worker.communicate()


@pytest.mark.slow
def test_two_workers_match_one_process_though_one_is_lost_on_the_way(start_workers, unbroken, tmp_path):
    chief, other = start_workers()
    while not (tmp_path / "run0" / runs.CHECKPOINT / "root.npz").exists():
        assert (chief.poll(), other.poll()) == (None, None)
        time.sleep(0.05)
    other.kill()
    message = chief.communicate(timeout=180)[1]
    assert (chief.returncode, "a worker was lost" in message, "Traceback" in message) == (1, True, False), message

    for worker in start_workers():
        message = worker.communicate(timeout=600)[1]
        assert (worker.returncode, "Training the root after epoch" in message) == (0, True), message
    assert not (tmp_path / "run1").exists()
    shared = dcnlg.load(tmp_path / "run0")
    assert shared.leaves == unbroken.leaves
    assert leaf_loss(shared) == pytest.approx(leaf_loss(unbroken), rel=0.02)


def leaf_loss(ensemble):
    reports = [ensemble.metrics[leaf] for leaf in ensemble.leaves]
    return np.average([one["dev_loss"] for one in reports], weights=[one["dev_inputs"] for one in reports])
