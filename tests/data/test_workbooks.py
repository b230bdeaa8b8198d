"""Excel workbooks. All the data is synthetic."""

import contextlib
import datetime
import gzip
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import Example, InputError
from keras_dcnlg.data.excel.showing import UnshownError, as_shown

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
        (0.5, "# ?/?", "1/2"),
        (True, "General", "true"),
        (2.25, '# ?/8" in"', "2 2/8 in"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.00099999, "##0.0E-0", "1.0E-3"),
        (1234567, '#,##0.0,,"M"', "1.2M"),
        (-0.001, "0.0", "0.0"),
        (0.5, "#.00", ".50"),
        (750, '[>=1000]0.0," km";0" m"', "750 m"),
        (7500, '[>=1000]0.0," km";0" m"', "7.5 km"),
        (-12, '0" ahead";0" behind";"level"', "12 behind"),
        (0, '0" ahead";0" behind";"level"', "level"),
        (-7, "#,##0_);(#,##0)", "(7)"),
        (-1250, "#,##0.00;[Red]#,##0.00", "-1,250.00"),
        (-1250, '"$"#,##0_);[Color 3]"$"#,##0', "-$1,250"),
        (-0.25, "[Red][<0]0%;[Green]0%", "-25%"),
        (-3, '0" kg";[Red]0', "-3"),
        (-3, '"▲"0;[Red]"▼"0', "▼3"),
        (-3, "0;[Red]-0", "-3"),
        (2, '[=1]0" day";0" days"', "2 days"),
        (-2, '[=1]0" day";0" days"', "-2 days"),
        (4, 'General" oz"', "4 oz"),
        (1234567, "000\\-00\\-0000", "001-23-4567"),
        (5550104477, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(555) 010-4477"),
        ("B7", '"Gate "@', "Gate B7"),
        (datetime.date(2004, 3, 9), "mmmm yyyy", "March 2004"),
        (datetime.date(2004, 3, 9), "[$-407]mmmm yyyy", "März 2004"),
        (datetime.date(2004, 3, 9), "d-mmm", "9-Mar"),
        (datetime.date(2004, 3, 9), 'yyyy"年"m"月"', "2004年3月"),
        (datetime.datetime(2004, 3, 9, 8, 5), "dd.mm.yyyy", "2004-03-09"),
        (datetime.time(0, 7, 5, 260000), "mm:ss.0", "07:05.3"),
        (datetime.time(15, 4), "h:mm AM/PM", "3:04 PM"),
        (datetime.timedelta(minutes=95, seconds=3), "[mm]:ss", "95:03"),
        (datetime.timedelta(hours=30, minutes=1), '[h]" h "mm" min"', "30 h 01 min"),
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
    with pytest.raises(InputError, match="not a readable workbook"):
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
    with pytest.raises(InputError, match=r"a\.xlsx: not a readable workbook"):
        dcnlg.read(path)


def test_a_format_that_cannot_be_shown_is_named_and_east_asian_dates_are_dates(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "opened", "closed", "seats"])
        sheet.write(1, 0, "Kiln")
        for column, (value, format) in enumerate([(38055, 31), (38055, 57), (12, "[DBNum1]General")], 1):
            sheet.write(1, column, value, book.add_format({"num_format": format}))
    with pytest.warns(dcnlg.DataWarning, match="the format of C2, D2 cannot be shown"):
        assert [triple.object for triple in dcnlg.read(path)[0].triples] == ["2004-03-09", "2004-03-09", "12"]


def test_a_writers_placeholder_is_no_result(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["name", "seats"], ["Kiln", 0], ["Oven", "=4*5"], ["Inn"]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula(3, 1, "=2*3", None, 6)
    with pytest.warns(dcnlg.DataWarning, match="the formula in B3 has no saved result"):
        assert [one.triples[0].object for one in dcnlg.read(path, skip_bad=True)] == ["0", "6"]


@pytest.mark.parametrize(("top", "second", "more"), [("name", None, ["A1:A2"]), (None, "name", []), ("name", None, [])])
def test_two_header_rows_and_cells_merged_across_columns(tmp_path, top, second, more):
    book = openpyxl.Workbook()
    for row in ([top, "price", None], [second, "low", "high"], ["Kiln", 4, 9], ["Oven", "free"]):
        book.active.append(row)
    for cells in ("B1:C1", "B4:C4", *more):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert dcnlg.read(tmp_path / "a.xlsx") == [
        Example([("Kiln", "price low", "4"), ("Kiln", "price high", "9")]),
        Example([("Oven", "price low", "free"), ("Oven", "price high", "free")]),
    ]


def test_a_guide_to_the_columns_is_not_the_data(tmp_path):
    guide = [["Name", "Description"], ["name", "What it is called."], ["food", "What it serves."]]
    assert dcnlg.read(save(tmp_path / "a.xlsx", Guide=guide, Cafes=[["name", "food"], ["Kiln", "Greek"]])) == KILN


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%E+-/;"[]<>=1 ymdhs@\\', max_size=12))
def test_any_format_gives_text_or_is_refused(number, format):
    with contextlib.suppress(UnshownError):
        assert isinstance(as_shown(number, format), str)


def test_a_bad_cell_in_an_ignored_column_does_no_harm_and_a_failed_lookup_is_unknown(tmp_path):
    rows = [["name", "food", "margin", "cost", "seats"], ["Kiln", "Greek", "#DIV/0!", "=1+1", "#N/A"]]
    assert dcnlg.read(save(tmp_path / "a.xlsx", Cafes=rows), ignore=["margin", "cost"]) == KILN


@pytest.mark.parametrize(("value", "built_in", "shown"), [(86.4 / 86400, 47, "01:26.4"), (-1234.5, 44, "$(1,234.50)")])
def test_the_built_in_formats_that_openpyxl_misspells(tmp_path, value, built_in, shown):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["name", "Kiln"])
        sheet.write(0, 1, "fact")
        sheet.write(1, 1, value, book.add_format({"num_format": built_in}))
    assert dcnlg.read(path)[0].triples[0].object == shown


def test_a_strict_workbook_is_named_as_such(tmp_path):
    usual, strict = b"schemas.openxmlformats.org/spreadsheetml/2006/main", b"purl.oclc.org/ooxml/spreadsheetml/main"
    with (
        zipfile.ZipFile(save(tmp_path / "a.xlsx", Cafes=[["name"]])) as old,
        zipfile.ZipFile(tmp_path / "b", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(usual, strict))
    with pytest.raises(InputError, match="a Strict Open XML workbook"):
        dcnlg.read(tmp_path / "b")
