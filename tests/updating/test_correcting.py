"""Updates of a table's run, which edit its patterns."""

import csv
import re

import pytest
from helpers import texts
from tables import by_patterns, examples_of, harbour, name

import keras_dcnlg as dcnlg
from keras_dcnlg.data.writing import write_table

NEW = examples_of(harbour, 60, seed=1)
ROW = {"name": "Os", "berths": "12", "opened": "2001-03-04", "fee": "12.50", "fuel": "no", "keeper": "Wyn"}
TEXT = "Os is a harbour with 12 berths. It opened on 4 March 2001. A night costs 12.50 euros. Fuel is not sold. "
TEXT += "It is kept by Wyn."


@pytest.fixture(scope="module")
def harbours():
    return by_patterns(examples_of(harbour, 150))


def updated(ensemble, *rows, **options):
    return dcnlg.update(ensemble, dcnlg.read(list(rows), subject="name", text="text"), **options).ensemble


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("old", "new", "elsewhere"),
    [
        ("4 March 2001", "March 4, 2001", (r"on (\d+) (\w+) ", r"on \2 \1, ")),
        ("is kept by", "is in the care of", None),
        slow("Fuel is not sold.", "Bring your own fuel.", None),
        slow(" Fuel is not sold.", "", None),
        slow("12.50 euros", "€12.50", (r"([\d.]+) euros", r"€\1")),
    ],
)
def test_one_corrected_row_changes_each_text_with_its_fact_and_no_other(harbours, old, new, elsewhere):
    before = texts(harbours.generate(NEW))
    expected = [re.sub(*elsewhere, text) if elsewhere else text.replace(old, new) for text in before]
    assert 0 < sum(one != other for one, other in zip(before, expected, strict=True)) < len(NEW)
    assert texts(updated(harbours, ROW | {"text": TEXT.replace(old, new)}).generate(NEW)) == expected


@pytest.mark.slow
def test_rows_that_are_corrected_in_two_ways_give_a_condition(harbours):
    def corrected(berths, size):
        text = TEXT.replace("a harbour with 12", f"a {size} harbour with {berths}")
        return ROW | {
            "name": f"Os{size}{berths}",
            "berths": str(berths),
            "text": text.replace("Os", f"Os{size}{berths}"),
        }

    ensemble = updated(harbours, *map(corrected, (20, 40, 100, 300), ("small", "small", "large", "large")))
    written = texts(ensemble.generate([{"name": "Os", "berths": berths} for berths in (5, 500)]))
    assert written == ["Os is a small harbour with 5 berths.", "Os is a large harbour with 500 berths."]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("12 berths", "13 berths", "13"),
        ("4 March", "5 March", "2001-03-04"),
        ("Fuel is not sold.", "Fuel is sold.", "fuel"),
        ("kept by Wyn", "kept by Taros", "Taros"),
        ("by Wyn.", "by Wyn. The view is grand.", "would change texts without its fact"),
    ],
)
def test_a_correction_that_the_row_does_not_bear_out_is_refused(harbours, tmp_path, old, new, cause):
    write_table(path := tmp_path / "fix.csv", [[*ROW, "text"], [*ROW.values(), TEXT.replace(old, new)]])
    with pytest.raises(dcnlg.InputError, match=rf"fix\.csv, \w+ 2\b.*{cause}"):
        dcnlg.update(harbours, dcnlg.read(path, subject="name", text="text"))


def test_the_table_that_generate_wrote_is_corrected_in_place(cli, harbours, tmp_path):
    harbours.save(run := tmp_path / "run")
    write_table(data := tmp_path / "new.csv", [list(ROW), list(ROW.values()), list((ROW | {"fuel": "yes"}).values())])
    out = harbours.generate_table(data, tmp_path / "texts.csv")
    out.write_bytes(out.read_bytes().replace(b"Fuel is not sold.", b"Bring your own fuel."))
    assert list(next(csv.DictReader(out.read_text("utf-8-sig").splitlines())))[-2:] == ["text", "review"]
    result = cli("update", run, out, "--out", tmp_path / "run2")
    assert (result.returncode, 'fuel=no gets the sentence "Bring your own fuel."' in result.stdout) == (0, True)
    (pattern,) = (wording := dcnlg.load(tmp_path / "run2").config.decoding.wording).patterns
    assert (pattern.text, pattern.replaces, wording.columns) == ("Bring your own fuel.", "Fuel is not sold.", {})


def test_a_correction_that_changes_no_pattern_is_refused(harbours):
    first, rest = TEXT.split(". ", 1)
    with pytest.raises(dcnlg.InputError, match="no change to the patterns explains this text"):
        updated(harbours, ROW | {"text": f"{rest} {first}."})
    with pytest.warns(dcnlg.DataWarning, match="writes these texts already"):
        updated(harbours, ROW | {"text": TEXT})


def test_one_value_in_the_place_of_two_rows_own_is_no_wording(harbours):
    rows = [ROW | {"berths": berths, "text": TEXT.replace("12 berths", "99 berths")} for berths in ("12", "14")]
    with pytest.raises(dcnlg.InputError, match=r"99.*berths|berths.*99"):
        updated(harbours, *rows)


def test_a_flags_words_beside_a_slot_change_only_for_that_value():
    def mooring(rng):
        fuel, keeper = rng.choice(["yes", "no"]), name(rng)
        text = f"{{name}} is a harbour. It has {'no ' * (fuel == 'no')}fuel and is kept by {keeper}."
        return {"fuel": fuel, "keeper": keeper, "text": text}

    rows = [{"name": "Os", "fuel": fuel, "keeper": "Wyn"} for fuel in ("yes", "no")]
    text = "Os is a harbour. It has pumps and is kept by Wyn."
    corrections = dcnlg.read([rows[0] | {"text": text}], subject="name", text="text")
    result = dcnlg.update(by_patterns(examples_of(mooring, 100)), corrections)
    assert [change.fact for change in result.facts] == ["fuel=yes"]
    assert texts(result.ensemble.generate(rows)) == [text, "Os is a harbour. It has no fuel and is kept by Wyn."]
