"""The user's data comes back as it was given, with each text beside its row. All the data is synthetic."""

import csv
import io
import json
import re
import shutil
import subprocess
import warnings
import zipfile
from itertools import product
from xml.dom import minidom

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg.config import Columns
from keras_dcnlg.data.annotating import Annotator
from keras_dcnlg.data.reading import read_options, stream

FORMATS = [".csv", ".tsv", ".xlsx", ".jsonl"]
ROWS = [["name", "port", "seats"], ["Kiln", "Hull", 40], ["Oven", "Kel", 55]]
PIECES = st.sampled_from([*' ,;|"\t\n\r<&', "\r\n", "007", "1.10", "_x0041_", "_x000D_", "\x07", "\uffff", "é東"])
CELLS = st.lists(PIECES | st.characters(categories=["L", "N"]), max_size=5).map("".join)


def written_back(source, name, **choices):
    """Write a file back with "About <subject>." as each text."""
    options = read_options(columns=Columns(subject="name"), keeps_totals=True, **choices)
    with warnings.catch_warnings(action="ignore"):
        examples = list(stream(source, options, skip_bad=True))
    added = [["" if one.is_total else f"About {one.triples[0].subject}.", ""] for one in examples]
    return Annotator(examples, options.trace).write(source.with_name(name), added)


def file_of(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, change=lambda book, sheet: None, rows=ROWS):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet("Our boats")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        change(book, sheet)
    return path


def save(path, rows):
    """Write a table with other means than ours."""
    if path.suffix == ".xlsx":
        return workbook(path, rows=rows)
    if path.suffix == ".jsonl":
        return file_of(path, "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]))
    csv.writer(text := io.StringIO(), delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    return file_of(path, text.getvalue())


def rows_of(path):
    """Read a table with other means than ours."""
    if path.suffix == ".xlsx":
        rows = [[cell or "" for cell in row] for row in openpyxl.load_workbook(path).active.values]
        return [
            [cell if isinstance(cell, int) else re.sub("_x([0-9A-F]{4})_", unescape, cell) for cell in row]
            for row in rows
        ]
    text = path.read_bytes().decode("utf-8-sig")
    if path.suffix == ".jsonl":
        records = [json.loads(line) for line in text.split("\n") if line]
        return [list(records[0]), *(list(record.values()) for record in records)]
    return list(csv.reader(io.StringIO(text, newline=""), delimiter="," if path.suffix == ".csv" else "\t"))


def unescape(found):
    return chr(int(found[1], 16))


def part(path, name):
    return zipfile.ZipFile(path).read(name).decode()


@pytest.mark.parametrize(("source", "target"), list(product(FORMATS, repeat=2)))
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(["Note", " my  note ", "a,b", "é"]))
@settings(max_examples=20)
def test_random_tables_come_back_in_every_pair_of_formats(tmp_path_factory, source, target, cells, title):
    rows = [["name", "port", title, "last"], *([f"Boat{n}", "Hull", *pair] for n, pair in enumerate(cells))]
    data = save(tmp_path_factory.getbasetemp() / f"in{source}", rows)
    found = rows_of(out := written_back(data, f"out{target}"))
    assert [row[4:] for row in found] == [["text", "review"], *([f"About {row[0]}.", ""] for row in rows[1:])]
    # openpyxl drops escapes from a table of strings, so a workbook's own cells are compared as it reads both.
    assert [row[:4] for row in found] == (rows_of(data) if source == target == ".xlsx" else rows)
    before, after = (dcnlg.read(path, columns=Columns(subject="name", text=("text",))) for path in (data, out))
    assert [re.sub(r"\\[rn]", "", str(one.triples)) for one in after] == [
        re.sub(r"\\[rn]", "", str(one.triples)) for one in before
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_csv_keeps_its_encoding_separator_titles_and_gaps(tmp_path, encoding, end):
    lines = ["sep=;", "Flota", "", "name;port{}", "Płock; Łódź{}", "", "Gdańsk;Świnoujście{}", ""]
    source = file_of(tmp_path / "a.csv", end.join(lines).format("", "", "").encode(encoding))
    expected = end.join(lines).format(";text;review", ";About Płock.;", ";About Gdańsk.;")
    assert written_back(source, "b.csv").read_bytes() == expected.encode(encoding)


def test_texts_that_the_encoding_lacks_give_utf_8_as_excel_reads_it(tmp_path, capsys):
    options = read_options(encoding="cp1252")
    examples = list(stream(file_of(tmp_path / "a.csv", b"name,port\nCaf\xe9,Hull\n"), options))
    out = Annotator(examples, options.trace).write(tmp_path / "b.csv", [["Łódź", ""]])
    assert out.read_bytes() == "name,port,text,review\nCafé,Hull,Łódź,\n".encode("utf-8-sig")
    assert "cp1252 lacks 'Ł'" in capsys.readouterr().err


def test_only_a_cell_that_would_compute_gets_an_apostrophe_and_no_other_format_shows_it(tmp_path):
    cells = ["+44 20 7946 0958", "-5 °C", '="007"', "=1+1", "@SUM(A1)", "-2+cmd|x"]
    out = written_back(save(tmp_path / "a.csv", [["name", *"abcdef"], ["Kiln", *cells]]), "b.csv")
    assert rows_of(out)[1][1:7] == [*cells[:3], *(f"'{cell}" for cell in cells[3:])]
    assert rows_of(written_back(out, "c.xlsx"))[1][1:7] == [*cells[:2], "007", *cells[3:]]


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("name,port,year\nOs,Kel,1960\nname,year,port\nTern,1971,Alm\n", {"year": "1971", "port": "Alm"}),
        (
            "name,home,,year\n,port,town,\nTern,Alm,Hull,1971\n",
            {"home port": "Alm", "home town": "Hull", "year": "1971"},
        ),
    ],
)
def test_each_cell_stays_under_its_own_name(tmp_path, content, last):
    source, record = file_of(tmp_path / "a.csv", content), {"name": "Tern", **last, "text": "About Tern.", "review": ""}
    assert json.loads(written_back(source, "b.jsonl").read_text().splitlines()[-1]) == record
    again = dcnlg.read(written_back(source, "b.csv"), text="text")[-1]
    assert ({one.relation: one.object for one in again.triples}, again.references) == (last, ("About Tern.",))


@pytest.mark.parametrize("target", [".csv", ".jsonl"])
def test_a_merged_cell_fills_its_rows(tmp_path, target):
    source = workbook(tmp_path / "a.xlsx", lambda _, sheet: sheet.merge_range("B2:B3", "Hull"))
    assert [row[1] for row in rows_of(written_back(source, f"b{target}"))] == ["port", "Hull", "Hull"]


def test_json_keeps_its_ids_numbers_and_broken_lines(tmp_path):
    source = file_of(
        tmp_path / "a.json", '{"a17": {"name": "Kiln", "id": 1.10}, "b2": {"name": "Oven", "tags": ["x"]}}'
    )
    assert rows_of(written_back(source, "b.csv")) == [
        ["key", "name", "id", "tags", "text", "review"],
        ["a17", "Kiln", "1.10", "", "About Kiln.", ""],
        ["b2", "Oven", "", '["x"]', "About Oven.", ""],
    ]
    source = file_of(tmp_path / "line 1, a.jsonl", '{"name": "Kiln", "n": 1}\n{broken\n{"name": "Oven", "n": 2}\n')
    _, _, broken, last = rows_of(written_back(source, "b.jsonl"))
    assert (broken[:2], broken[2][:24], last[2]) == (["{broken", ""], "not read: not valid JSON", "About Oven.")
    source = file_of(tmp_path / "c.json", '{"name": "Kiln", "n": 1} {"name": "Oven", "n": 2}')
    assert [row[2] for row in rows_of(written_back(source, "b.csv"))[1:]] == ["About Kiln.", "About Oven."]


def test_a_folder_gives_back_its_files_own_columns(tmp_path):
    (folder := tmp_path / "tables").mkdir()
    file_of(folder / "a.csv", "name,port,mail\nKiln,Hull,a@b.test\n")
    file_of(folder / "b.jsonl", '{"name": "Oven", "port": "Kel", "mail": null}\n')
    assert rows_of(written_back(folder, "out.csv", ignore="mail")) == [
        ["name", "port", "mail", "text", "review"],
        ["Kiln", "Hull", "a@b.test", "About Kiln.", ""],
        ["Oven", "Kel", "", "About Oven.", ""],
    ]


def test_a_replaced_file_keeps_its_mode_and_a_link_stays_one(tmp_path):
    (source := save(tmp_path / "a.csv", ROWS)).chmod(0o600)
    (tmp_path / "link.csv").symlink_to(source)
    assert written_back(source, "link.csv").is_symlink()
    assert (source.stat().st_mode & 0o777, rows_of(source)[1][3]) == (0o600, "About Kiln.")


def with_table(book, sheet):
    sheet.add_table("A1:C4", {"columns": [{"header": name} for name in ROWS[0]], "total_row": True})
    sheet.write_row("A4", ["Total", None, 95])
    sheet.write_column("D1", [2024, "x"])
    sheet.set_column("E:XFD", None, None, {"hidden": True})
    sheet.write_blank("XFD1", None, book.add_format({"bg_color": "yellow"}))
    sheet.write_blank("E2", None, book.add_format({"bg_color": "yellow"}))


def test_the_new_columns_are_visible_next_to_the_data_and_inside_its_table(tmp_path):
    sheet = openpyxl.load_workbook(written_back(workbook(tmp_path / "a.xlsx", with_table), "b.xlsx")).active
    table, header = sheet.tables["Table1"], [*ROWS[0], "2024", "text", "review"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:F4", "A1:F3", header)
    assert [cell.value for cell in sheet[1][:6]] == header
    assert [cell.value for cell in sheet["E"]] == ["text", "About Kiln.", "About Oven.", None]
    assert [(one.min, one.max, one.hidden) for one in sheet.column_dimensions.values()] == [
        (5, 6, False),
        (7, 16384, True),
    ]


def test_they_join_a_filter_whatever_stands_above_it(tmp_path):
    title = ["Fleet", None, None, None, None, None, None, "draft"]
    source = workbook(tmp_path / "a.xlsx", lambda _, sheet: sheet.autofilter("A3:C5"), [title, [], *ROWS])
    sheet = openpyxl.load_workbook(out := written_back(source, "b.xlsx")).active
    assert (sheet.auto_filter.ref, sheet["D4"].value, sheet["H1"].value) == ("A3:E5", "About Kiln.", "draft")
    assert "'Our boats'!$A$3:$E$5<" in part(out, "xl/workbook.xml")


def test_formatted_empty_rows_keep_their_bytes(tmp_path):
    def paint(book, sheet):
        for row in range(3, 500):
            sheet.write_row(row, 0, [None] * 5, book.add_format({"bg_color": "yellow"}))

    source = workbook(tmp_path / "a.xlsx", paint)
    old, new = (part(path, "xl/worksheets/sheet1.xml") for path in (source, written_back(source, "b.xlsx")))
    assert new[new.index('<row r="4"') :] == old[old.index('<row r="4"') :]
    assert re.findall(r'<c r="(\w+)"[^>]*inlineStr', new) == ["D1", "E1", "D2", "D3"]


def test_a_macro_workbook_becomes_a_plain_one(tmp_path, capsys):
    source = workbook(tmp_path / "a.xlsm", lambda book, _: book.add_vba_project(str(file_of(tmp_path / "m.bin", b"x"))))
    archive = zipfile.ZipFile(written_back(source, "b.xlsx"))
    whole = "".join(name + minidom.parseString(archive.read(name)).toxml() for name in archive.namelist())
    assert re.findall("macroEnabled|vbaProject", whole) == []
    assert "cannot hold the workbook's macros" in capsys.readouterr().err


def test_a_text_that_no_cell_can_hold_is_refused_and_not_cut(tmp_path):
    with pytest.raises(dcnlg.InputError, match=r"b\.xlsx, cell D2: a workbook cannot hold"):
        written_back(workbook(tmp_path / "a.xlsx", rows=[ROWS[0], ["K" * 32_767, "Hull", 4]]), "b.xlsx")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on the PATH")
def test_libreoffice_opens_the_workbook_with_its_table(tmp_path):
    out = written_back(workbook(tmp_path / "a.xlsx", with_table), "b.xlsx")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    subprocess.run([*command, "xlsx", "--outdir", tmp_path / "saved", out], check=True, capture_output=True)
    sheet = openpyxl.load_workbook(tmp_path / "saved" / "b.xlsx").active
    assert (sheet.tables["Table1"].ref, sheet["E3"].value) == ("A1:F4", "About Oven.")
