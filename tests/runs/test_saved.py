"""What earlier releases saved still opens, and writes the same texts."""

import json
import shutil
from pathlib import Path

import keras
import pytest
from helpers import texts
from model_helpers import serve, unchecked_ops

import keras_dcnlg as dcnlg
from keras_dcnlg.runs.folder import FORMAT

FOLDER = Path(__file__).parents[1] / "saved"
FORMATS = [f"format-{number}" for number in range(1, FORMAT + 1)]
OTHERS = sorted(path.stem for path in FOLDER.glob("format-*-*.zip"))


@pytest.fixture
def saved(request, tmp_path):
    shutil.unpack_archive(FOLDER / f"{request.param}.zip", tmp_path)
    return tmp_path, json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("saved", FORMATS, indirect=True)
def test_a_run_opens_whole(saved):
    folder, expected = saved
    ensemble = dcnlg.load(folder / "run")
    assert [[result.expert, result.text] for result in ensemble.generate(expected["inputs"])] == expected["routed"]
    assert len(ensemble.examples) == ensemble.tree[0].inputs == 270
    if "reviews" in expected:  # Those of each input for the next one's text.
        others = [text for _, text in expected["routed"][1:] + expected["routed"][:1]]
        assert json.loads(json.dumps(ensemble.check(expected["inputs"], others))) == expected["reviews"]


@pytest.mark.slow
@pytest.mark.parametrize("saved", OTHERS, indirect=True)
def test_other_kinds_of_run_keep_their_texts_and_export_for_the_stock_server(saved):
    folder, expected = saved
    ensemble = dcnlg.load(folder / "run")
    results = ensemble.generate(expected["inputs"])
    assert [[result.expert, result.text] for result in results] == expected["routed"]
    assert [result.score for result in results] == pytest.approx(expected["scores"], abs=1e-4)
    assert texts(ensemble.generate(expected["inputs"], flat=True)) == expected["flat"]
    version = ensemble.export(folder / "serving", signatures="serving_default")
    assert [row["text"] for row in serve(version, map(dcnlg.Example, expected["inputs"]))] == texts(results)
    assert unchecked_ops(version) == set()


@pytest.mark.slow
@pytest.mark.parametrize("saved", FORMATS, indirect=True)
def test_a_keras_file_opens(saved):
    folder, expected = saved
    model = keras.saving.load_model(folder / "model.keras")
    assert texts(dcnlg.Ensemble(model).generate(expected["inputs"])) == expected["flat"]


@pytest.mark.slow
@pytest.mark.parametrize("saved", FORMATS, indirect=True)
def test_an_export_answers(saved):
    folder, expected = saved
    rows = serve(folder / "export" / "1", [dcnlg.Example(triples) for triples in expected["inputs"]])
    assert [[row["expert"], row["text"]] for row in rows] == expected["routed"]
