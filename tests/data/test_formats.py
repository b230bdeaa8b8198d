"""A user's module adds a format."""

import json
import tomllib
import zipfile

import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg import DataWarning, Example
from keras_dcnlg.data import read_objects, register_format
from keras_dcnlg.data.annotating import Annotator
from keras_dcnlg.data.readers import formats
from keras_dcnlg.data.reading import read_options, stream

BOATS = '[[rows]]\nname = "Tern"\nport = "Hull"\ntext = "Tern sails from Hull."\n'
TERN = [Example([("Tern", "port", "Hull")], ["Tern sails from Hull."])]


@pytest.fixture(autouse=True)
def toml(monkeypatch):
    monkeypatch.setattr(formats, "FORMATS", dict(formats.FORMATS))

    @register_format("toml", ".toml", opening=r"\[\[rows\]\]")
    def read_toml(source, options):
        return read_objects(tomllib.loads(source.text())["rows"], options, source.name)


def test_it_is_found_by_its_name_its_suffix_or_its_opening(tmp_path):
    for name in ("boats.toml", "boats.csv", "boats"):
        (tmp_path / name).write_text(BOATS, encoding="utf-16")
    assert dcnlg.read(tmp_path / "boats.toml") == dcnlg.read(tmp_path / "boats") == TERN
    assert dcnlg.read(tmp_path / "boats.csv", format="toml") == dcnlg.read(tmp_path, format="toml") == TERN


def test_its_bad_rows_are_skipped_and_written_back(tmp_path):
    (path := tmp_path / "a, record 1: b.toml").write_text(f'{BOATS}[[rows]]\nport = "Kel"\n')
    with pytest.warns(DataWarning, match=r"b\.toml, record 2: the subject"):
        examples = list(stream(path, options := read_options(), skip_bad=True))
    assert (examples, examples[0].origin, type(examples[0].origin)) == (TERN, f"{path}, record 1", str)
    out = Annotator(examples, options.trace).write(tmp_path / "out.jsonl", [["New.", ""]])
    good, bad = map(json.loads, out.read_text().splitlines())
    assert (good["generated text"], bad["port"]) == ("New.", "Kel")
    assert bad["review"].startswith("not read: the subject, 'name', is empty.")


def test_a_zip_archive_need_not_be_a_workbook(tmp_path):
    @register_format("boats", ".boats", sniff=False)
    def read_boats(source, options):
        with source.open() as file:
            return [Example([(name, "port", "Hull")]) for name in zipfile.ZipFile(file).namelist()]

    with zipfile.ZipFile(tmp_path / "a.boats", "w") as archive:
        archive.writestr("Tern", "")
    assert dcnlg.read(tmp_path) == [Example([("Tern", "port", "Hull")])]
