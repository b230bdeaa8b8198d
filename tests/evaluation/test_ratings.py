import csv
import io
import json
import statistics

import openpyxl
import pytest
from helpers import write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_dcnlg import Example, InputError
from keras_dcnlg.evaluation import read_ratings, write_rating_sheet

EXAMPLES = [Example([(f"Café {n}", "seats", "12"), (f"Café {n}", "town", "Ås")], [f"R{n}; é"]) for n in range(8)]
SYSTEMS = {"first": [f'A{n}, "so"' for n in range(8)], "second": [f"B{n}" for n in range(8)]}


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def save(path, rows, delimiter=",", encoding="utf-8", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    path.write_bytes((above + text.getvalue()).encode(encoding))
    return path


@pytest.fixture
def study(tmp_path):
    """The key, and the sheet's rows as a rater filled them: text A3 gets 4 and 2, B gets 2 and none, R gets 5 and 5."""
    key = write_rating_sheet(EXAMPLES, SYSTEMS, tmp_path / "sheet.csv", references=True)
    header, *rows = rows_of(tmp_path / "sheet.csv")
    for row in rows:
        row[3:] = {"A": [1 + int(row[2][1]) % 4, 2], "B": [2, ""], "R": [5, 5]}[row[2][0]]
    return key, [header, *rows]


def test_the_sheet_is_blind_shuffled_and_repeatable(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_rating_sheet(EXAMPLES, SYSTEMS, tmp_path / f"{name}.csv", references=True, inputs=5, seed=seed)
    raw, (header, *rows) = (tmp_path / "a.csv").read_bytes(), rows_of(tmp_path / "a.csv")
    assert raw == (tmp_path / "b.csv").read_bytes() != (tmp_path / "c.csv").read_bytes()
    assert raw.startswith(b"\xef\xbb\xbf")
    assert not any(name in raw for name in (b"first", b"second", b"references"))
    assert header == ["item", "data", "text", "naturalness", "informativeness"]
    assert all(row[1] == f"Café {row[2][1]} | seats | 12\nCafé {row[2][1]} | town | Ås" for row in rows)
    assert (len({row[2] for row in rows}), len({row[1] for row in rows})) == (15, 5)
    assert "".join(row[2][0] for row in rows) not in ("ABR" * 5, "AAAAABBBBBRRRRR")
    assert [row[0].split("-")[1] for row in rows] == [str(number) for number in range(1, 16)]


@pytest.mark.parametrize("text", ["=1+1", "+44 20", "-5 degrees", "@home", "\t=1+1"])
def test_a_cell_that_looks_like_a_formula_stays_text(tmp_path, text):
    for name in ("a.csv", "b.xlsx"):
        write_rating_sheet([Example([(text, "b", "c")])], {"one": [text]}, tmp_path / name)
    text = text.strip()
    assert rows_of(tmp_path / "a.csv")[1][1:3] == [f"'{text} | b | c", f"'{text}"]
    cells = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2][1:3]
    assert [(cell.value, cell.data_type) for cell in cells] == [(f"{text} | b | c", "s"), (text, "s")]


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"delimiter": ";", "encoding": "utf-8-sig", "above": "sep=;\r\nMy ratings\r\n\r\n"},
    ],
)
def test_sheets_read_back_however_they_were_saved(study, tmp_path, saved):
    key, (header, *rows) = study
    rearranged = [row[::-1] for row in [[f" {name.title()}" for name in header], *sorted(rows, key=lambda row: row[2])]]
    ratings = read_ratings(save(tmp_path / "filled.csv", [*rearranged, [""] * 5], **saved), key)
    assert ratings["first"]["naturalness"] == {"mean": 2.5, "median": 2.5, "std": (10 / 7) ** 0.5, "count": 8}
    assert ratings["second"]["informativeness"] == {"mean": None, "median": None, "std": None, "count": 0}
    assert ratings["references"]["informativeness"] == {"mean": 5, "median": 5, "std": 0, "count": 8}


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        *((3, cell, f"row 3: naturalness is '{cell}'") for cell in ("0", "6", "5.5", "good", "nan", "-1")),
        (0, "other-2", "row 3: item 'other-2' is not in"),
        (0, "", "row 3: item '' is not in"),
    ],
)
def test_a_bad_cell_is_named_by_file_and_row(study, tmp_path, column, cell, message):
    key, rows = study
    rows[2][column] = cell
    with pytest.raises(InputError, match=rf"filled\.csv, {message}"):
        read_ratings(save(tmp_path / "filled.csv", rows), key)


def test_wrong_sheets_and_keys_are_refused(study, tmp_path):
    key, rows = study
    filled, blank = save(tmp_path / "filled.csv", rows), tmp_path / "sheet.csv"
    other_key = write_rating_sheet(EXAMPLES, SYSTEMS, tmp_path / "other.csv", references=True, seed=1)
    for sheets, given_key, message in [
        ([filled], other_key, "is not in .*other.key.json"),
        ([filled], filled, "not the key of a rating sheet"),
        ([filled, filled], key, "is named twice"),
        ([blank], key, "no rating is filled in"),
        ([save(tmp_path / "double.csv", [*rows, rows[1]])], key, "row 26: item .* is in row 2 too"),
        ([save(tmp_path / "bare.csv", rows[1:])], key, "no header row"),
        ([save(tmp_path / "renamed.xlsx", rows)], key, "not a readable workbook"),
    ]:
        with pytest.raises(InputError, match=message):
            read_ratings(sheets, given_key)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.text(max_size=20), st.integers(1, 5)), min_size=8, max_size=8))
def test_any_texts_and_ratings_survive_a_workbook(tmp_path_factory, rated):
    sheet = tmp_path_factory.mktemp("study") / "sheet.xlsx"
    key = write_rating_sheet(EXAMPLES, {"one": [text for text, _ in rated]}, sheet)
    workbook = openpyxl.load_workbook(sheet)
    for row in workbook.active.iter_rows(min_row=2):
        row[3].value = rated[int(row[1].value.split()[1])][1]
    workbook.save(sheet)
    assert read_ratings(sheet, key)["one"]["naturalness"]["mean"] == statistics.fmean(rating for _, rating in rated)


def test_the_commands_pool_raters_and_never_overwrite_unasked(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "data.jsonl", EXAMPLES)
    (tmp_path / "out.txt").write_text("\n".join(SYSTEMS["second"]))
    write = ["ratings", "write", "data.jsonl", "out.txt", "--out", "sheet.csv", "--inputs", 2]
    assert cli(*write).returncode == 0
    header, *rows = rows_of(tmp_path / "sheet.csv")
    for name, rating in (("sheet.csv", "2"), ("copy.csv", "4,0")):
        save(tmp_path / name, [header, *([*row[:3], rating, "1"] for row in rows)], ";")

    assert "sheet.csv: exists already" in cli(*write).stderr
    assert "--key" in cli("ratings", "read", "copy.csv").stderr
    lines = cli("ratings", "read", "copy.csv", "sheet.csv").stdout.splitlines()
    assert lines[1].split() == ["out.txt", "naturalness", "3.00", "3.00", "1.15", "4"]
    ratings = json.loads(cli("ratings", "read", "copy.csv", "--key", "sheet.key.json", "--json").stdout)
    assert ratings["out.txt"]["naturalness"]["mean"] == 4
    assert cli(*write, "--overwrite").returncode == 0
    assert rows_of(tmp_path / "sheet.csv") == [header, *rows]
