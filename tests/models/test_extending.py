import re
from pathlib import Path

import keras
import pytest
from model_helpers import serve

import keras_dcnlg as dcnlg

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
PROGRAMS = re.findall(r"```python\n(.*?)```", PAGE, re.S)


@pytest.mark.slow
def test_the_docs_page_trains_and_exports_a_users_decoder(python, tmp_path):
    result = python("-c", f"{PROGRAMS[1]}\nprint(dcnlg.load('run').config.model.cells)")
    assert result.returncode == 0, result.stderr
    text, cells = result.stdout.splitlines()
    assert re.fullmatch(r".*Example Bridge .* granite.*\.", text)
    assert (serve(tmp_path / "serving" / "1", ["Example_Bridge | material | granite"])[0]["text"], cells) == (
        text,
        "48",
    )


def test_the_docs_page_adds_a_language(python):
    result = python("-c", PROGRAMS[2])
    assert result.stdout == "French\n", result.stderr


def test_the_docs_page_adds_a_format(python):
    result = python("-c", f"{PROGRAMS[3]}\nprint(*dcnlg.read('boats.toml')[0].triples[0])")
    assert result.stdout.endswith("Tern port Hull\n"), result.stderr


def test_the_docs_page_adds_a_derived_value(python):
    result = python("-c", PROGRAMS[4])
    assert "mean of low and high" in result.stdout, result.stderr


@pytest.mark.slow
def test_the_docs_page_trains_and_exports_a_users_encoder(python, tmp_path):
    program = PROGRAMS[0]
    assert len(program.splitlines()) <= 35
    result = python("-c", f"{program}\nprint(dcnlg.load('run').generate(dev[:1])[0].text)")
    assert result.returncode == 0, result.stderr
    *_, text, reopened = result.stdout.splitlines()
    assert "Example Bridge" in text
    assert "granite" in text
    inputs = ["Example_Bridge | material | granite", dcnlg.sample("dev")[0]]
    assert [row["text"] for row in serve(tmp_path / "serving" / "bridges" / "1", inputs)] == [text, reopened]
    with pytest.raises(dcnlg.InputError, match="run: the model has an encoder of its own, GatedConvolution"):
        dcnlg.load(tmp_path / "run")


def test_a_stock_keras_layer_is_an_encoder_and_a_clone_has_its_own_copy(prep, dev, tmp_path):
    model = dcnlg.models.MaxEnc(prep, encoder=keras.layers.Dense(8, activation="relu"), units=8)
    model.save(tmp_path / "model.keras")
    batch = next(prep.pairs(dev[:2]).in_order())
    for twin in (model.clone(), keras.saving.load_model(tmp_path / "model.keras")):
        assert twin.encoder.kernel is not model.encoder.kernel
        assert (twin(batch)["words"].numpy() == model(batch)["words"].numpy()).all()


def test_any_model_gives_its_encoder_the_links(prep, dev):
    model = dcnlg.models.Seq2Seq(prep, encoder=dcnlg.layers.LinkedAttentionEncoder(depth=1), units=8)
    batch = next(prep.pairs(dev[:2]).in_order())
    assert model(batch)["positions"].shape[-1] == batch["source"]["key"].shape[-1]


@pytest.mark.parametrize(
    ("encoder", "message"),
    [(keras.layers.Dense(5), r"\(2, 3, 8\) became \(2, 3, 5\)"), ("selfatt", "encoder should be a Keras layer")],
)
def test_a_wrong_encoder_is_explained(prep, encoder, message):
    with pytest.raises(dcnlg.InputError, match=message):
        dcnlg.models.Seq2Seq(prep, encoder=encoder, units=8)
