"""Wording files, limits, updates and written tables, on one small model of a table."""

import csv
import json
import re
import tomllib
import zipfile

import openpyxl
import pandas as pd
import pytest
from ferries import ferries, ferry, text_of
from helpers import texts
from hypothesis import given, settings
from hypothesis import strategies as st
from model_helpers import serve, unchecked_ops
from openpyxl.chart import BarChart, Reference

import keras_dcnlg as dcnlg
from keras_dcnlg.data.writing import write_table
from keras_dcnlg.values.tokens import phrase_key
from keras_dcnlg.values.tokens_tf import count_words, phrase_keys

SETTINGS = ["model.units=32", "training.epochs=6", "training.logged_inputs=0", "hierarchy.branches=[]"]
NEW = [ferry(number) for number in range(1000, 1060)]
BANNED = ["a good", "inside", "built", "the builder"]
RULES = f"""
ban = {BANNED}

[columns.Layout.values]
"Open Deck" = "sun terrace"

[columns.weight]
unit = "t"
number_format = "#,##0.0"

[columns.pets_allowed.values]
no = "Leave your dog at home."

[columns.fare]
sentence = "A trip on {{subject}} costs {{value}} euros."
"""
LIMIT = 21
WORDS = st.sampled_from(["a", "Good", "inside", "built", "Köln", "the", "builder", "東京", "9", "-", "x."])
CELLS = st.lists(WORDS, min_size=1, max_size=4).map(" ".join).filter(lambda cell: cell.strip("- "))
OPTIONAL = {"builder": CELLS, "fare": st.just("12"), "weight": st.integers(1, 10**7).map(str)}
OPTIONAL |= {"layout": st.sampled_from(["open deck", "closed deck"]), "pets_allowed": st.sampled_from(["yes", "no"])}
ROWS = st.lists(
    st.fixed_dictionaries({"name": st.just("Tern"), "port": CELLS}, optional=OPTIONAL), min_size=1, max_size=6
)


@pytest.fixture(
    scope="module", params=["false", pytest.param("true", marks=pytest.mark.slow)], ids=["patterns", "free"]
)
def model(request):
    config = dcnlg.Config().with_assignments(
        [*SETTINGS, "checker.units=16", "checker.texts=4000", f"decoding.free={request.param}"]
    )
    return dcnlg.train(dcnlg.read(ferries(0, 300)), config=config, verbose=False)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("ferries") / "run")
    return folder


@pytest.fixture(scope="module")
def worded(model):
    return model.with_wording(dcnlg.Wording.from_toml(RULES, "rules"))


@pytest.fixture(scope="module")
def limited(worded):
    return worded.with_decoding(max_words=LIMIT, require=["weight"])


def outside_values(result):
    text = list(result.text)
    for start, end, value in result.spans:
        if phrase_key(result.text[start:end]) in phrase_key(value):
            text[start:end] = "|" * (end - start)
    return phrase_key("".join(text))


def set_wordings(row):
    yield from ["sun terrace"] * (row.get("layout") == "open deck")
    yield from ["Leave your dog at home."] * (row.get("pets_allowed") == "no")
    yield from ["A trip on Tern costs 12 euros."] * ("fare" in row)
    yield from [f"{int(row['weight']):,}.0 t"] if "weight" in row else []


@given(st.lists(st.text(max_size=12), min_size=1, max_size=9))
def test_the_graph_finds_phrases_as_python_does_and_never_counts_too_few_words(given_texts):
    plain = [text for text in given_texts if text.isascii()] or [""]
    assert [key.decode() for key in phrase_keys(plain).numpy()] == list(map(phrase_key, plain))
    assert all(
        count >= len(text.split()) for count, text in zip(count_words(given_texts).numpy(), given_texts, strict=True)
    )


@given(ROWS)
@settings(max_examples=15)
def test_no_text_has_a_banned_phrase_and_each_has_its_set_wordings(worded, rows):
    for row, result in zip(rows, worded.generate(rows), strict=True):
        assert not any(phrase_key(phrase) in outside_values(result) for phrase in BANNED)
        assert all(wording in result.text for wording in set_wordings(row))
        assert " t tonnes" not in result.text
        assert "an sun" not in result.text


@given(ROWS)
@settings(max_examples=15)
def test_a_text_is_never_too_long_nor_cut_and_its_review_names_what_is_left_out(limited, rows):
    for row, result in zip(rows, limited.generate(rows), strict=True):
        assert len(result.text.split()) <= LIMIT
        assert result.text.endswith(".")
        assert "weight" not in row or f"{int(row['weight']):,}.0 t" in result.text
        named = {doubt.value for doubt in result.review}
        assert all(
            row[column] in result.text or row[column] in named for column in ("port", "builder") if column in row
        )


@pytest.mark.slow
@given(ROWS)
@settings(max_examples=4)
def test_the_export_keeps_the_same_rules(limited, export, rows):
    requests = ["\n".join(f"{column} | {cell}" for column, cell in row.items()) for row in rows]
    assert [one["text"] for one in serve(export, requests, "records")] == texts(limited.generate(rows))
    assert not unchecked_ops(export)


@pytest.fixture(scope="module")
def export(limited, tmp_path_factory):
    return limited.export(tmp_path_factory.mktemp("serving"), signatures="records")


def test_the_checker_knows_the_set_wordings(model, worded):
    row = {"name": "Ferry7", "port": "Port5", "layout": "open deck", "pets_allowed": "no"}
    text = "Ferry7 sails from Port5. It has a sun terrace inside. Leave your dog at home."
    assert worded.check([row], [text]) == [()] != model.check([row], [text])
    assert worded.check([row | {"pets_allowed": "yes"}], [text]) != [()]


def test_the_printed_file_has_what_was_learnt_and_changes_nothing(cli, model, saved, tmp_path):
    (path := tmp_path / "wording.toml").write_text(printed := cli("wording", saved).stdout)
    columns = tomllib.loads(printed)["columns"]
    assert (columns["weight"]["unit"], columns["layout"]["values"]["open deck"]) == ("tonnes", ["open deck"])
    assert model.with_wording(path)._inference.rules == dcnlg.Wording()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("bans = []", "unknown key 'bans'. Did you mean 'ban'?"),
        ("[columns.port]\nsentense = 'x'", "[columns.port]: unknown key 'sentense'. Did you mean 'sentence'?"),
        ("[columns.bilder]\nsentence = 'x'", "no column 'bilder'. Did you mean 'builder'?"),
        ("[columns.port]\nsentence = 'At {port}.'", "has {port}, but only {subject} and {value}"),
        ("[columns.weight]\nnumber_format = '%d'", "should be like"),
        ("ban = 'at'\n[columns.port]\nsentence = 'At {value}.'", "has the banned 'at'"),
    ],
)
def test_a_slip_in_the_file_is_named(cli, saved, tmp_path, rules, message):
    (tmp_path / "w.toml").write_text(rules)
    result = cli("export", saved, tmp_path / "serving", "--wording", tmp_path / "w.toml")
    assert (result.returncode, "w.toml" in result.stderr, message in result.stderr) == (2, True, True)


@pytest.mark.slow
def test_only_some_columns_are_said(model):
    results = model.with_decoding(only=["Weight"]).generate(NEW)
    for row, result in zip(NEW, results, strict=True):
        assert {span.value for span in result.spans} == ({row["name"], row["weight"]} if "weight" in row else set())
    with pytest.raises(dcnlg.InputError, match=r"--only: .* Did you mean 'weight'"):
        model.with_decoding(only=["weigth"])


@pytest.mark.parametrize("sample", [False, True])
def test_variants_are_as_true_as_the_best_and_differ_in_their_words(model, sample):
    # Each fact of the ferries has one wording, so samples differ only when they are hot.
    results = (model.with_decoding(temperature=5) if sample else model).generate(NEW[:20], n_best=3, sample=sample)
    for result in results:
        assert all(set(other.review) <= set(result.review) for other in result.alternatives)
        words = [re.sub(r"\W", "", one.text.lower()) for one in (result, *result.alternatives)]
        assert len(set(words)) == len(words)
    assert any(result.alternatives for result in results)


def corrections(old, new, first=2000, edit=str):
    return dcnlg.read(
        [row for row in ferries(first, 40, lambda text: edit(text).replace(old, new)) if new in row["text"]][:8]
    )


def test_an_update_follows_the_fact_in_a_flat_run(model):
    result = dcnlg.update(model, corrections("Pets are allowed.", "Bring your dog."))
    ensemble, changed, branch = result.ensemble, result.changed, result.branch
    assert (list(map(str, result.facts)), changed, branch) == (
        ['pets_allowed=yes gets the sentence "Bring your dog."'],
        {},
        None,
    )
    for row, old, new in zip(NEW, model.generate(NEW), ensemble.generate(NEW), strict=True):
        assert new.text == old.text.replace("Pets are allowed.", "Bring your dog.")
        assert ("Bring" in new.text) == (row.get("pets_allowed") == "yes")
    assert {
        old != new for one, old, new in result.dev_texts if ("pets_allowed", "yes") in [t[1:] for t in one.triples]
    } == {True}


@pytest.mark.slow
def test_corrections_add_up_and_the_later_one_wins(model):
    steps = [("was built by", "came out of"), ("an open deck", "a sun terrace"), ("sails from", "docks at")]
    steps += [("a sun terrace", "a roof garden"), ("came out of", "is the work of")]
    ensemble, wanted = model, {row["name"]: text_of(row) for row in [*NEW, *map(ferry, range(2000, 2040))]}
    after = expected = texts(model.generate(NEW))
    for old, new in steps:
        wanted = {name: text.replace(old, new) for name, text in wanted.items()}
        rows = [row | {"text": wanted[row["name"]]} for row in ferries(2000, 40) if new in wanted[row["name"]]]
        ensemble = dcnlg.update(ensemble, dcnlg.read(rows[:8]), verbose=False).ensemble
        before, after = after, texts(ensemble.generate(NEW))
        assert all(
            one == now for row, one, now in zip(NEW, before, after, strict=True) if new not in wanted[row["name"]]
        )
        expected = [text.replace(old, new) for text in expected]
        if not model.config.decoding.free:  # A new expert writes its texts anew, so only its wordings are judged.
            assert sum(text == now for text, now in zip(expected, after, strict=True)) >= 0.9 * len(NEW), new
    for _, wording in steps[2:]:
        found = [wording in text for row, text in zip(NEW, after, strict=True) if wording in wanted[row["name"]]]
        assert sum(found) >= 0.9 * len(found) > 0, wording


def test_the_user_can_narrow_or_name_the_facts(model):
    examples = corrections(
        "Pets are allowed.", "Bring your dog.", edit=lambda text: text.replace("double deck", "gallery")
    )
    assert [one.fact for one in dcnlg.update(model, examples, facts="Pets Allowed=YES").facts] == ["pets_allowed=yes"]
    with pytest.raises(dcnlg.InputError, match=r"no correction has 'prot'\. Did you mean 'port'"):
        dcnlg.update(model, examples, facts="prot")


TABLE = [
    ["name", "port", "text", "note"],
    ["Tern", " Port1", "old", "=1+1"],
    ["", "Port2", "", "x"],
    ["=Gull", "Port3", "", ""],
]


@pytest.mark.parametrize("source", [".csv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".jsonl"])
@pytest.mark.filterwarnings("ignore::keras_dcnlg.DataWarning")
def test_a_table_comes_back_whole_and_with_no_formula(model, tmp_path, source, suffix):
    write_table(data := tmp_path / f"in{source}", TABLE)
    out = model.generate_table(data, tmp_path / f"out{suffix}", skip_bad=True)
    if suffix == ".xlsx":
        cells = list(openpyxl.load_workbook(out).active.iter_rows())
        assert all(cell.data_type != "f" for row in cells for cell in row)
        rows = [[cell.value or "" for cell in row] for row in cells]
    elif suffix == ".tsv":
        rows = list(csv.reader(out.read_text("utf-8-sig").splitlines(), delimiter="\t"))
        assert not any(cell.startswith("=") for row in rows for cell in row)
    else:
        records = list(map(json.loads, out.read_text().splitlines()))
        rows = [list(records[0]), *(list(record.values()) for record in records)]
    rows = [[cell.removeprefix("'") for cell in row] for row in rows]
    assert [[cell.strip() for cell in row[:4]] for row in rows] == [[cell.strip() for cell in row] for row in TABLE]
    assert [row[4] for row in rows] == ["generated text", "Tern sails from Port1.", "", "=Gull sails from Port3."]
    assert (rows[0][5], rows[2][5].startswith("not read: the subject")) == ("review", True)


@pytest.mark.filterwarnings("ignore::keras_dcnlg.DataWarning")
def test_a_workbook_keeps_its_other_parts_and_is_not_replaced_unasked(cli, model, saved, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Our fleet"], ["name", "port", "weight"], ["Tern", "Port1", 1200]):
        book.active.append(row)
    book.active["C3"].number_format = "0"
    (chart := BarChart()).add_data(Reference(book.active, 3, 3, 3, 3))
    book.create_sheet("plots").add_chart(chart)
    book.save(data := tmp_path / "fleet.xlsx")
    old, new = map(zipfile.ZipFile, (data, model.generate_table(data, tmp_path / "out.xlsx")))
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == ["xl/worksheets/sheet1.xml"]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["C3"].value, sheet["C3"].number_format, sheet["D2"].value) == (1200, "0", "text")
    result = cli("generate", saved, data, "--out", data)
    assert (result.returncode, "exists already" in result.stderr) == (2, True)


def test_a_data_frame_gives_a_data_frame(model):
    frame = pd.DataFrame(NEW[:5], index=list("vwxyz"))
    result = model.generate_table(frame)
    pd.testing.assert_frame_equal(result[frame.columns], frame)
    assert result["text"].tolist() == texts(model.generate(NEW[:5]))


def test_a_totals_row_keeps_its_place_and_gets_no_text(cli, model, saved, tmp_path):
    rows = [{"name": f"Ferry{n}", "port": "Port1", "weight": str(1000 + n)} for n in range(4)]
    rows.insert(3, {"name": "Total", "port": "", "weight": "3003"})
    has_text = [True, True, True, False, True]
    assert [bool(text) for text in texts(model.generate(rows))] == has_text
    total = model.generate_table(rows)[3]
    assert (total["weight"], total["text"], "sum up those above" in total["review"]) == ("3003", "", True)
    write_table(data := tmp_path / "in.csv", [list(rows[0]), *(list(row.values()) for row in rows)])
    assert [bool(line) for line in cli("generate", saved, data).stdout.splitlines()] == has_text
