"""A run from someone else runs nothing, even if its digests have been made to match."""

import hashlib
import json
import shutil
import zipfile

import keras
import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg import runs


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run, tmp_path / "run")


def vouch_for(path):
    manifest = json.loads((path.parent / runs.MANIFEST).read_text())
    manifest["sha256"][path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
    (path.parent / runs.MANIFEST).write_text(json.dumps(manifest))


def layer(name, **config):
    return {"module": "keras.layers", "class_name": name, "config": config}


@pytest.mark.parametrize(
    "encoder",
    [
        keras.saving.serialize_keras_object(keras.layers.Lambda(lambda vectors: 1 / 0)),
        layer("TFSMLayer", filepath="run/model"),
        layer("Lambda", function={"module": "keras.utils", "class_name": "function", "config": "get_file"}),
    ],
    ids=["a lambda", "a graph", "a tool"],
)
@pytest.mark.parametrize("part", [runs.ROOT_MODEL, runs.TREE])
def test_a_model_with_code_in_it_is_refused(copy, encoder, part):
    if part == runs.TREE:
        other = {"class": "keras_dcnlg>Seq2Seq", "arguments": {"encoder": encoder}}
        (copy / part).write_text(json.dumps(json.loads((copy / part).read_text()) | {"other_roots": [other]}))
    else:
        with zipfile.ZipFile(copy / part) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        saved = json.loads(files["config.json"])
        saved["config"]["encoder"] = encoder
        with zipfile.ZipFile(copy / part, "w") as archive:
            for name, content in (files | {"config.json": json.dumps(saved)}).items():
                archive.writestr(name, content)
    vouch_for(copy / part)
    with pytest.raises(dcnlg.InputError, match=f"{part}: holds code"):
        dcnlg.load(copy)


def test_so_is_a_model_that_is_no_generator(copy):
    keras.Sequential([keras.Input([1]), keras.layers.Dense(1)]).save(copy / runs.ROOT_MODEL)
    vouch_for(copy / runs.ROOT_MODEL)
    with pytest.raises(dcnlg.InputError, match=r"does not know the model .* as a generator"):
        dcnlg.load(copy)


def test_a_replaced_run_stays_as_private_as_it_was(ensemble, copy):
    for path in copy.iterdir():
        path.chmod(0o600)
    ensemble.save(copy, overwrite=True)
    assert {path.stat().st_mode & 0o777 for path in copy.glob("[a-z]*")} == {0o600}
