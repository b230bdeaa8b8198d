import csv

import pytest
from helpers import write_jsonl
from tensorboard.plugins.hparams import metadata
from tensorflow import make_ndarray
from tensorflow.python.summary.summary_iterator import summary_iterator

import keras_dcnlg as dcnlg


@pytest.mark.slow
def test_a_sweep_shares_one_root_and_trains_only_what_is_missing(cli, train, dev, tmp_path):
    data, held, out = write_jsonl(tmp_path / "a.jsonl", train), write_jsonl(tmp_path / "b.jsonl", dev), tmp_path / "out"
    command = ["sweep", data, "--dev", held, "--out", out, "--children", "2,9", "--set", "model.units=16"]
    command += ["--set", "training.epochs=2", "--set", "decoding.max_tokens=30", "--set", "checker.texts=100"]
    first = cli(*command, "--leaves", "3")
    assert first.returncode == 0, first.stderr
    saved = (out / "2x3" / "run.json").stat().st_mtime_ns
    second = cli(*command, "--leaves", "3,4")
    assert (second.stderr.count("Tuning experts: done"), "Training the root" in second.stderr) == (1, False)
    assert (out / "2x3" / "run.json").stat().st_mtime_ns == saved

    rows = list(csv.DictReader((out / "sweep.csv").read_text().splitlines()))
    assert [(row["run"], row["leaves"]) for row in rows] == [("root", "1"), ("2x3", "3"), ("2x4", "4")]
    assert max(float(row["relative_bleu"]) for row in rows) == 1
    assert float(rows[2]["dev_loss"]) < float(rows[0]["dev_loss"])
    assert (out / "sweep.png").read_bytes().startswith(b"\x89PNG")
    (events,) = (out / "trials" / "2x3").iterdir()
    (start, *figures) = (value for event in summary_iterator(str(events)) for value in event.summary.value)
    assert (
        metadata.parse_session_start_info_plugin_data(start.metadata.plugin_data.content).hparams["leaves"].number_value
        == 3
    )
    assert (figures[0].tag, make_ndarray(figures[0].tensor)) == ("sweep/bleu", pytest.approx(float(rows[1]["bleu"])))
    root, tree = dcnlg.load(out / "root"), dcnlg.load(out / "2x4")
    assert all(
        (one == other).all() for one, other in zip(root.root.get_weights(), tree.root.get_weights(), strict=True)
    )
    assert tree.patterns == root.patterns
    assert tree.metrics["root"]["dev_inputs"] == len(dev) // 2
    assert "was begun with seed=0, not 1" in cli(*command, "--seed", "1").stderr
