"""Excel workbooks. All the data is synthetic."""

import datetime
import gzip
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import Example, InputError

CHARACTERS = st.sampled_from(' \n"<&') | st.characters(categories=["L", "N", "P"])
CELLS = st.text(CHARACTERS, min_size=1, max_size=8).map(str.strip).filter(lambda cell: cell and cell[0] != "#")
KILN = [Example([("Kiln", "food", "Greek")])]


def save(path, formats=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, format in formats:
            sheet[cell].number_format = format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        ("007", "@", "007"),
        ("NA", "General", "NA"),
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (2.5, "0", "3"),
        (1931.0, "General", "1931"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"£"#,##0.00', "-£1,234.50"),
        (1234.5, "#,##0.00\\ [$€-407];[Red]0", "1,234.50 €"),
        (12.5, '0.## "knots"', "12.5 knots"),
        (12, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$12.00"),
        (0.5, "# ?/?", "0.5"),
        (True, "General", "TRUE"),
        (datetime.date(1998, 7, 21), "mm-dd-yy", "1998-07-21"),
        (datetime.datetime(1998, 7, 21, 9, 30), "m/d/yy h:mm", "1998-07-21 09:30"),
        (datetime.time(9, 30), "h:mm", "09:30"),
        (datetime.timedelta(hours=26, seconds=5), "[h]:mm:ss", "26:00:05"),
    ],
)
def test_cells_read_as_the_sheet_shows_them(tmp_path, value, format, shown):
    path = save(tmp_path / "a.xlsx", [("B2", format)], Cafes=[["name", "fact"], ["Kiln", value]])
    assert dcnlg.read(path) == [Example([("Kiln", "fact", shown)])]


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=3))
def test_workbooks_round_trip(tmp_path_factory, rows):
    path = save(tmp_path_factory.getbasetemp() / "round.xlsx", Cafes=[("venue", "food", "said"), *rows])
    expected = [Example([(name, "food", food)], [text]) for name, food, text in rows]
    assert dcnlg.read(path, subject="venue", text="said") == expected


def test_the_sheet_with_a_table_is_found_and_another_can_be_chosen(tmp_path, capsys):
    cafes = [["Our cafés"], [], [None, "Name", "Food"], [None, "Kiln", "Greek"]]
    path = save(tmp_path / "a.xlsx", Notes=[["Read me"]], Cafes=cafes, Inns=[["name", "beds"], ["Osvik", 4]])
    assert dcnlg.read(path) == KILN
    assert "taking the sheet 'Cafes', not 'Notes', 'Inns'" in capsys.readouterr().err
    assert dcnlg.read(path, sheet="inns") == [Example([("Osvik", "beds", "4")])]
    with pytest.raises(InputError, match="Did you mean 'Inns'"):
        dcnlg.read(path, sheet="Inn")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Our cafés"], ["name", "town"], ["Kiln", "Osvik"], ["Oven"], ["Inn", "Kelvik"]):
        book.active.append(row)
    for cells in ("A1:B1", "B3:B4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert [example.triples[0].object for example in dcnlg.read(tmp_path / "a.xlsx")] == ["Osvik", "Osvik", "Kelvik"]


def test_entities_in_a_workbook_do_not_expand(tmp_path):
    sound = save(tmp_path / "a.xlsx", Cafes=[["name", "food"], ["Kiln", "Greek"]])
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name)
            doctype = b'<!DOCTYPE a [<!ENTITY e "Thai">]>' if b"Greek" in part else b""
            new.writestr(name, doctype + part.replace(b"Greek", b"&e;"))
    with pytest.raises(InputError, match="not a sound"):
        dcnlg.read(tmp_path / "b.xlsx")


def test_a_workbook_is_known_by_its_content_even_when_gzipped(tmp_path):
    path = save(tmp_path / "a", Cafes=[["name", "food"], ["Kiln", "Greek"]])
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert dcnlg.read(path) == KILN


@pytest.mark.parametrize(
    ("value", "message"),
    [("=1+1", "row 2: the formula in B2 has no saved result"), ("#DIV/0!", "row 2: B2 shows the error #DIV/0!")],
)
def test_a_cell_with_no_value_to_show_is_named(tmp_path, value, message):
    with pytest.raises(InputError, match=re.escape(f"a.xlsx, sheet 'Cafes', {message}")):
        dcnlg.read(save(tmp_path / "a.xlsx", Cafes=[["name", "price"], ["Kiln", value]]))


def test_damaged_and_swollen_workbooks_are_refused(tmp_path):
    path = save(tmp_path / "a.xlsx", Cafes=[["name", "food"], *([f"{row}", f"{row:030000}"] for row in range(9))])
    assert path.stat().st_size < 100_000
    with pytest.raises(InputError, match="--limit unpacked_size=N"):
        dcnlg.read(path, limits={"unpacked_size": 100_000})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"not a sound \.xlsx workbook"):
        dcnlg.read(path)
