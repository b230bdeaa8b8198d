import json
import random
import re

import pandas
import pytest

import keras_dcnlg as dcnlg


def rows(count, extra=""):
    rng = random.Random(0)
    for number in range(count):
        pets, port = rng.choice(["yes", "no"]), rng.choice(["Kelmere", "Tarvik"])
        text = f"Boat{number} sails from {port}. Pets are {'welcome' if pets == 'yes' else 'not allowed'}."
        words = " ".join(rng.choices(["old", "teak", "deck", "sunny", "lounge", "mast", "calm", "fast"], k=14))
        yield {
            "name": f"Boat{number}",
            "port": port,
            "pets": pets,
            "stock": f"K{number}",
            "text": text + extra.format(words),
        }


def test_it_shows_kinds_and_shares_and_has_no_warning_for_a_sound_table(cli, tmp_path):
    pandas.DataFrame(rows(220)).to_csv(tmp_path / "boats.csv", index=False)
    found = json.loads(cli("inspect", tmp_path / "boats.csv", "--json").stdout)
    assert {name: (column["kind"], column["said"]) for name, column in found["columns"].items()} == {
        "name": ("name", 1),
        "port": ("category", 1),
        "pets": ("flag", 1),
        "stock": ("code", 0),
    }
    assert (found["explained"], found["warnings"], found["language"]) == (1, [], "en")
    shown = cli("inspect", tmp_path / "boats.csv", "--kind", "port=name").stdout
    assert re.search(r"port +name", shown)
    assert "no → Pets are not allowed" in shown
    assert cli("inspect", tmp_path / "boats.csv", "--kind", "port=colour").returncode == 2


def test_it_warns_of_too_few_rows_and_of_texts_that_say_more_than_their_rows():
    assert "too few rows: 30 texts" in dcnlg.inspect(dcnlg.read(rows(30))).warnings[0]
    found = dcnlg.inspect(dcnlg.read(rows(220, " With walnut panelling throughout and {}.")))
    (warning,) = found.warnings
    assert found.explained < 0.5
    assert "leave the rest out" in warning
    assert any("walnut" in phrase for phrase in found.unexplained)


def test_a_notebook_shows_a_columns_name_as_text():
    shown = dcnlg.inspect(dcnlg.read([{"name": "Wyn", "<b>": "1", "text": "Wyn is number 1."}]))._repr_html_()
    assert "&lt;b&gt;" in shown


def test_it_loads_no_tensorflow(python):
    program = "import sys, keras_dcnlg as d; d.inspect(d.sample('dev')); print('tensorflow' in sys.modules)"
    assert python("-c", program).stdout == "False\n"


@pytest.mark.slow
@pytest.mark.corpus
@pytest.mark.parametrize(
    ("path", "warns"),
    [
        ("myntra/train.csv", True),
        ("advertisegen/train.jsonl", True),
        ("wikibio/table", True),
        ("viggo/train.csv", False),
        ("e2e/trainset.csv", False),
        ("webnlg2017/train", False),
    ],
)
def test_it_warns_of_the_corpora_whose_texts_say_much_more_than_their_data(corpora, path, warns):
    assert bool(dcnlg.inspect(dcnlg.read(corpora / path)).warnings) == warns
