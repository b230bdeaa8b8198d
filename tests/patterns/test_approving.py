"""Reading a run's patterns, approving them, and writing one's own."""

import csv
import random
import re
import tomllib

import openpyxl
import pytest
from helpers import texts
from model_helpers import serve, unchecked_ops
from tables import by_patterns, examples_of, game, games, harbour, name

import keras_dcnlg as dcnlg
from keras_dcnlg.ensemble.results import Approvals

NEW = examples_of(harbour, 60, seed=1)
ROW = {"name": "Os", "berths": 12, "opened": "2001-03-04", "fee": "12.50", "fuel": "no", "keeper": "Wyn"}
# Each sentence that the rules of `approved` allow, and what must hold in its row.
APPROVED = {
    r"{name} is a harbour with {berths} berths\.": lambda row: True,
    r"It opened on \d+ \w+ \d+\.": lambda row: "opened" in row,
    r"Fuel is not sold\.": lambda row: row["fuel"] == "no",
    r"A night is cheap at {fee} euros\.": lambda row: float(row["fee"]) < 20,
}


def cells(example):
    return {"name": example.triples[0].subject} | {one.relation: one.object for one in example.triples}


@pytest.fixture(scope="module")
def harbours():
    return by_patterns(examples_of(harbour, 150))


@pytest.fixture(scope="module")
def approved(harbours):
    status = {
        "is a harbour": "approved",
        "It opened": "approved",
        "is not sold": "approved",
        "Fuel is sold": "rejected",
    }
    patterns = [
        one.pattern.model_copy(update={"status": status[words]})
        for one in harbours.list_patterns(NEW)
        for words in status
        if words in one.pattern.text
    ]
    patterns += [{"text": "A night is cheap at {fee} euros.", "when": ["{fee} < 20"], "status": "approved"}]
    return harbours.with_wording(dcnlg.Wording(patterns=patterns, ban=["kept by"])).with_decoding(approved=True)


def assert_only_approved_sentences(example, text):
    row = cells(example)
    expected = [
        one.format_map(row) for one, holds in APPROVED.items() if "{fee}" not in one or "fee" in row if holds(row)
    ]
    found = re.split(r"(?<=\.) ", text)
    assert sorted(sum(bool(re.fullmatch(one, sentence)) for sentence in found) for one in expected) == [1] * len(found)


def test_the_list_has_the_most_used_first_with_conditions_in_plain_words(harbours):
    listed = harbours.list_patterns(NEW)
    assert [one.share for one in listed] == sorted((one.share for one in listed), reverse=True)
    (fuel,) = (one for one in listed if one.pattern.text == "Fuel is not sold.")
    share = sum(cells(one)["fuel"] == "no" for one in NEW) / len(NEW)
    assert (fuel.meaning, fuel.share, fuel.example, fuel.doubt) == ('when fuel is "no"', share, "Fuel is not sold.", "")
    assert len(tomllib.loads(harbours.wording_file(NEW))["patterns"]) == len(listed) == 6


@pytest.mark.parametrize("suffix", [".toml", ".xlsx", pytest.param(".csv", marks=pytest.mark.slow)])
def test_approving_all_that_is_listed_changes_no_text(harbours, tmp_path, suffix):
    path = harbours.write_wording(tmp_path / f"patterns{suffix}", NEW)
    if suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        for (status,) in book.active.iter_rows(min_row=2, max_col=1):
            status.value = "Yes"
        book.save(path)
    else:  # Some editors put in no-break spaces.
        path.write_bytes(path.read_bytes().replace(b"learnt", b"approved").replace(b" is ", "\xa0is ".encode()))
    before, after = harbours.generate(NEW), harbours.with_wording(path).with_decoding(approved=True).generate(NEW)
    assert texts(after) == texts(before)
    assert ({one.approved for one in before}, {(one.approved, one.review) for one in after}) == ({False}, {(True, ())})


@pytest.mark.parametrize("sample", [False, True])
def test_each_sentence_is_approved_and_true_and_the_review_names_the_other_facts(approved, sample):
    for example, result in zip(NEW, approved.generate(NEW, sample=sample), strict=True):
        assert_only_approved_sentences(example, result.text)
        row = cells(example)
        unsaid = {"keeper": "keeper" in row, "fuel": row["fuel"] == "yes", "fee": float(row.get("fee", 0)) >= 20}
        assert {one.relation for one in result.review} == {column for column in unsaid if unsaid[column]}
        assert result.approved


def test_the_export_writes_only_approved_sentences(approved, tmp_path):
    rows = serve(version := approved.export(tmp_path, signatures="serving_default"), NEW)
    for example, row in zip(NEW, rows, strict=True):
        assert_only_approved_sentences(example, row["text"])
    assert ({row["approved"] for row in rows}, unchecked_ops(version)) == ({True}, set())


def test_the_summary_names_the_patterns_that_would_serve_the_most_rows(approved):
    approvals, results = Approvals(), approved.generate(NEW)
    for result in results:
        approvals.count(result)
    first, *others = str(approvals).splitlines()
    assert first.startswith(f"{sum(not one.review for one in results)} of 60 rows")
    assert ("A night costs {fee} euros." in str(approvals), others[-1].startswith("  100%")) == (True, True)


@pytest.mark.slow
def test_approvals_hold_for_a_run_that_has_learnt_from_more_rows(approved):
    again = by_patterns(examples_of(harbour, 300)).with_wording(approved.config.decoding.wording)
    assert texts(again.with_decoding(approved=True).generate(NEW)) == texts(approved.generate(NEW))


def test_a_users_pattern_has_its_own_value_and_condition(tmp_path):
    (path := tmp_path / "w.toml").write_text(
        '[values]\nmargin = "{home points} - {away points}"\n\n[[patterns]]\n'
        'text = "{home team} beat {away team} by {margin} points."\nwhen = ["{margin} > 1"]\nstatus = "approved"\n'
    )
    rows = [game("Os", 99, "Wyn", 91), game("Os", 92, "Wyn", 91), game("Os", 91, "Wyn", 99)]
    assert [
        (one.text, one.approved, one.review) for one in by_patterns(games(50)).with_wording(path).generate(rows)
    ] == [
        ("Os beat Wyn by 8 points.", True, ()),
        ("Os defeated Wyn 92-91.", False, ()),
        ("Wyn defeated Os 99-91.", False, ()),
    ]


def test_a_user_places_a_sentence_silences_a_value_and_sets_a_unit(harbours):
    patterns = [
        {"text": "Call ahead.", "place": "last"},
        {"text": "Since {opened:yyyy}, {name} has had {berths} berths.", "place": "first"},
    ]
    columns = {"fuel": {"sentences": {"no": ""}}, "fee": {"unit": "dollars"}, "keeper": {"values": {"Os": "Mr Os"}}}
    rows = [ROW | {"keeper": "Os"}, ROW | {"fuel": "yes", "opened": "", "keeper": "", "fee": ""}]
    results = harbours.with_wording(dcnlg.Wording(patterns=patterns, columns=columns)).generate(rows)
    assert [(one.text, one.review) for one in results] == [
        ("Since 2001, Os has had 12 berths. A night costs 12.50 dollars. It is kept by Mr Os. Call ahead.", ()),
        ("Os is a harbour with 12 berths. Fuel is sold. Call ahead.", ()),
    ]


def test_a_required_column_stays_longer_than_the_others_of_only(harbours):
    limited = harbours.with_decoding(only=["fee", "opened", "berths"], require=["fee"], max_words=12)
    assert texts(limited.generate([ROW])) == ["Os is a harbour with 12 berths. A night costs 12.50 euros."]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('text = "It has {berts}."', r"line 3: .*'berts'.* Did you mean 'berths'"),
        ('text = "It is big."\nwhen = ["{berts} > 3"]', r"line 4: .* Did you mean 'berths'"),
        ('text = "It is big."\nwhen = ["__import__(\'os\').getcwd() > 3"]', r"line 4: "),
        ('text = "It has {berths."', r"line 3: .* lone '\{'"),
        ('text = "It is {keeper:0.0}."', r"line 3: .* no numbers or dates"),
        ('text = "It is big."\nstatsu = "approved"', r"line 2: unknown key 'statsu'\. Did you mean 'status'"),
        ('text = "It is big."\nplace = 1.5', r"line 2: setting 'place' should be first, last, or a number from 0 to 1"),
        ('place = "last"', r"line 2: 'text' is missing"),
    ],
)
def test_a_slip_in_a_pattern_is_named_with_its_line(harbours, tmp_path, lines, message):
    (path := tmp_path / "w.toml").write_text(f"\n[[patterns]]\n{lines}\n")
    with pytest.raises(dcnlg.InputError, match=rf"w\.toml, {message}"):
        harbours.with_wording(path)


def test_a_sheet_keeps_text_as_text_takes_an_edit_and_names_the_row_of_a_slip(harbours, tmp_path):
    path = harbours.write_wording(tmp_path / "patterns.xlsx", [ROW | {"name": "=1+1"}])
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for row in book.active for cell in row if str(cell.value).startswith("=1+1")} == {"s"}
    (cell,) = (row[1] for row in book.active if "kept by" in row[1].value)
    cell.value = "Its keeper is {keepr}."
    book.save(path)
    with pytest.raises(dcnlg.InputError, match=rf"patterns\.xlsx, row {cell.row}: .* Did you mean 'keeper'"):
        harbours.with_wording(path)
    cell.value = "Its keeper is {keeper}."
    book.save(path)
    expected = [text.replace("It is kept by", "Its keeper is") for text in texts(harbours.generate(NEW))]
    assert texts(harbours.with_wording(path).generate(NEW)) == expected


def test_a_wording_file_and_rows_with_no_texts_make_a_run(cli, tmp_path):
    rng, data, wording = random.Random(0), tmp_path / "rows.csv", tmp_path / "w.toml"
    rows = [["name", "berths", "fuel"], ["Os", "1200", "no"], *([name(rng), 3 + at, "yes"] for at in range(9))]
    with data.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    wording.write_text(
        '[[patterns]]\ntext = "{name} has {berths:#,##0} berths."\nstatus = "approved"\n'
        '[[patterns]]\ntext = "It sells fuel."\nwhen = ["{fuel} = yes"]\nstatus = "approved"\n'
    )
    trained = cli("train", data, "--wording", wording, "--out", tmp_path / "run")
    assert trained.returncode == 0, trained.stderr
    written = cli("generate", tmp_path / "run", data, "--approved")
    assert written.stdout.splitlines()[:2] == ["Os has 1,200 berths.", f"{rows[2][0]} has 3 berths. It sells fuel."]
