import gzip
import re
import tracemalloc

import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg import DataWarning, InputError
from keras_dcnlg.cli.options import Reader
from keras_dcnlg.config import DataConfig

ROW = "name,food\nKiln,Greek\n"
WIDE = {"name": "Kiln", "food": list(range(1001))}


@pytest.mark.parametrize(
    ("name", "content", "limit", "low"),
    [
        ("a.csv", f"name,food\nKiln,{'x' * 200}\n", "line_length", 100),
        ("a.csv", 'name,food\nKiln,"x' + "\n" * 200 + '"\n', "line_length", 100),
        ("a.jsonl", f'{{"name": "Kiln", "food": "{"x" * 200}"}}\n' * 2, "line_length", 100),
        ("a.json", '{"name": "Kiln", "food": [[["x"]]]}', "nesting", 3),
        ("a.xml", "<a><b><entry><mtriple>a|b|c</mtriple></entry></b></a>", "nesting", 3),
        ("a.csv", "name,a,b,c\nKiln,1,2,3\n", "triples", 2),
        ("a.csv", ROW + "\n" * 200, "unpacked_size", 100),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_limit_and_the_flag_that_raises_it(cli, tmp_path, name, content, limit, low):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(content.encode()))
    refused = cli("convert", path, "--limit", f"{limit}={low}")
    assert refused.returncode == 2
    assert re.search(rf"{name}.*over the limit of {low} .*--limit {limit}=N", refused.stderr)
    assert cli("convert", path, "--limit", f"{limit}={low * 3}").returncode == 0


@pytest.mark.parametrize("content", ["[" * 100_000, '{"a":' * 100_000, "<a>" * 100_000], ids=["list", "object", "XML"])
def test_endless_nesting_is_refused(tmp_path, content):
    (tmp_path / "a").write_text(content)
    with pytest.raises(InputError, match="100 levels of nesting"):
        dcnlg.read(tmp_path / "a")


def test_a_record_that_holds_itself_is_refused():
    record = {"name": "Kiln"}
    record["self"] = record
    with pytest.raises(InputError, match="400 levels of nesting"):
        dcnlg.read([record], limits={"nesting": 400})


def test_an_input_with_too_many_triples_can_be_skipped_or_let_in():
    with pytest.warns(DataWarning, match="record 1, with 1,001 triples: over the limit of 1,000"):
        assert len(dcnlg.read([WIDE, {"name": "Osvik", "food": "Thai"}], skip_bad=True)) == 1
    assert len(dcnlg.read([WIDE], limits={"triples": 1001})[0].triples) == 1001


def test_a_run_sets_the_limit_on_triples(tmp_path):
    (tmp_path / "a.csv").write_text("name,a,b\nKiln,1,2\n")
    with pytest.raises(InputError, match=r"limit of 1 .*data\.max_triples"):
        Reader().read(tmp_path / "a.csv", DataConfig(max_triples=1))


@pytest.mark.parametrize(
    ("assignment", "message"), [("nestng=5", "Did you mean 'nesting'?"), ("nesting=0", "Received"), ("5", "NAME=VALUE")]
)
def test_a_bad_limit_is_explained(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Reader(limit=[assignment]).read("a.csv")


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.csv", "name,code\n", "Kiln,{}\n"), ("a.jsonl", "", '{{"name": "a", "b": "{}"}}\n')]
)
def test_line_formats_stream(tmp_path, name, header, row):
    (tmp_path / name).write_text(header + row.format("7" * 2000) * 8000)
    tracemalloc.start()
    try:
        count = sum(1 for _ in Reader(subject="name").stream(tmp_path / name))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 8000
    assert peak < (tmp_path / name).stat().st_size / 2
