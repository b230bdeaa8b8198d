"""A model trained on a spreadsheet reads new rows the same way, from a file and in the export."""

import csv
import json
from pathlib import Path

import pandas
import pytest
import tensorflow as tf
from helpers import PARTS
from hypothesis import given
from hypothesis import strategies as st
from model_helpers import serve, warmed_up

import keras_dcnlg as dcnlg
from keras_dcnlg.config import Columns, DataConfig
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.facts.parsing import RowParser

COLUMNS = Columns(subject="Boat Name", text=("blurb",), ignore=("stock",), relations=("homePort", "top speed"))
PARSER = RowParser(COLUMNS, DataConfig())
HEADERS = st.sampled_from(["HOME_PORT", "Top  Speed", "Blurb", "stock", "Hull Colour", "keelType", "ÉTÉ", "a|b"])


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@given(PARTS, st.dictionaries(HEADERS, PARTS | st.sampled_from(["", "\xa0", " 007 "])))
def test_the_graph_reads_a_row_as_the_reader_does(name, cells):
    row = cells | {"boat_name": name, "year": "1990"}
    (example,) = dcnlg.read([row], columns=COLUMNS)
    parts, error = PARSER(tf.constant([to_request(row.items())]))
    assert error[0] == b""
    assert {tuple(part.decode() for part in triple) for triple in parts[0].numpy() if triple[0]} == set(example.triples)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("year | 1990", "one value for 'Boat Name'"),
        ("boat name | \nyear | 1990", "one value for 'Boat Name'"),
        ("boat name | A\nboat name | B\nyear | 1", "one value for 'Boat Name'"),
        ("boat name | A\nstock | 3", "nothing to say"),
        ("boat name | A\n1990", "line 2 has too few parts"),
        ("boat name | A\n | 1990", "line 2 names no column"),
    ],
)
def test_a_bad_record_spoils_no_other(record, message):
    parts, error = PARSER(tf.constant([record, "boat name | B\nyear | 1"]))
    assert message in error[0].numpy().decode()
    assert (error[1], parts[1, 0].numpy().tolist()) == (b"", [b"B", b"year", b"1"])


@pytest.mark.slow
def test_a_row_gives_the_same_text_from_generate_and_from_the_records_signature(cli, tmp_path):
    rows = []
    for number in range(120):
        port, speed = f"Port{number}", "" if number % 3 else str(number + 200)
        blurb = f"Boat{number} sails from {port}" + (f" at {speed} knots." if speed else ".")
        rows.append({"Vessel": f"Boat{number}", "homePort": port, "Top Speed": speed, "stock": "9", "Blurb": blurb})
    flags = [
        "--subject",
        "vessel",
        "--text",
        "blurb",
        "--ignore",
        "stock",
        "--set",
        "model.units=16",
        "--set",
        "training.epochs=10",
    ]
    flags += ["--set", "hierarchy.branches=[]", "--set", "checker.enabled=false"]
    trained = cli("train", write_csv(tmp_path / "boats.csv", rows), "--out", tmp_path / "run", *flags)
    assert trained.returncode == 0, trained.stderr

    new = [
        {"HOME PORT": "Os|vik", "top_speed": "007", "VESSEL": "Sélmere", "stock": "1"},
        {"HOME PORT": " Kelvik ", "top_speed": "", "VESSEL": "Wyn", "stock": ""},
    ]
    generated = cli("generate", tmp_path / "run", write_csv(tmp_path / "new.csv", new), "--json").stdout
    texts = [json.loads(line)["text"] for line in generated.splitlines()]
    assert texts == ["Sélmere sails from Os|vik at 007 knots.", "Wyn sails from Kelvik."]
    loaded = dcnlg.load(tmp_path / "run")
    assert [result.text for rows in (new, pandas.DataFrame(new)) for result in loaded.generate(rows)] == texts * 2
    version = cli("export", tmp_path / "run", tmp_path / "serving").stdout.strip()
    assert [row["text"] for row in serve(version, [to_request(row.items()) for row in new], "records")] == texts
    body = cli("convert", tmp_path / "new.csv", "--requests", "--model", tmp_path / "run").stdout
    assert json.loads(body)["instances"][1] == "Wyn | homePort | Kelvik"
    assert [row["text"] for row in serve(version, json.loads(body)["instances"])] == texts
    assert warmed_up(Path(version), "records") >= {"records", "strict_records", "n_best_records", "sample_records"}
    records = [to_request(row.items()) for row in new]
    assert [row["text"][0].decode() for row in serve(version, records, "strict_n_best_records")] == texts
    drawn = [result.text for result in loaded.generate(new, strict=True, sample=True, seed=4)]
    assert [row["text"] for row in serve(version, records, "strict_sample_records", seed=[4, 4])] == drawn
