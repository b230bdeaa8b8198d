"""What earlier releases saved still opens, and writes the same texts."""

import json
import shutil
from pathlib import Path

import keras
import pytest
from helpers import serve, texts

import keras_dcnlg as dcnlg
from keras_dcnlg.runs import FORMAT


@pytest.fixture(scope="module", params=range(1, FORMAT + 1))
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    shutil.unpack_archive(Path(__file__).parent / "saved" / f"format-{request.param}.zip", folder)
    return folder, json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def test_a_run_opens_whole(saved):
    folder, expected = saved
    ensemble = dcnlg.load(folder / "run")
    assert [[result.expert, result.text] for result in ensemble.generate(expected["inputs"])] == expected["routed"]
    assert len(ensemble.examples) == ensemble.tree[0].inputs == 270


@pytest.mark.slow
def test_a_keras_file_opens(saved):
    folder, expected = saved
    model = keras.saving.load_model(folder / "model.keras")
    assert texts(dcnlg.Ensemble(model).generate(expected["inputs"])) == expected["flat"]


def test_an_export_answers(saved):
    folder, expected = saved
    rows = serve(folder / "export" / "1", [dcnlg.Example(triples) for triples in expected["inputs"]])
    assert [[row["expert"], row["text"]] for row in rows] == expected["routed"]
