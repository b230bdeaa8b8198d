"""What is learnt of numbers and dates from the texts, and what is put down to chance."""

import random

import pytest
from tables import day, examples_of, games, meanings_of, name, shop

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.learning import language_of
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.keys import join_key

WORDS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
MONTHS = "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec.".split()  # noqa: SIM905


def written(table, relation, cell):
    column = table.columns[relation]
    return [
        column.write(cell, format, table.language)
        for format in (*column.number_formats(table.language), *column.date_formats())
    ]


def facts(table, **cells):
    return {
        relation: value for _, relation, value in table.facts(("Os", key, str(cell)) for key, cell in cells.items())
    }


@pytest.mark.parametrize(
    ("draw", "write", "cell", "expected"),
    [
        (lambda rng: rng.randrange(10**6) / 100, lambda n: f"${n:,.2f}", "3400.6", "$3,400.60"),
        (lambda rng: rng.randrange(10**9, 10**11), lambda n: f"${n / 1e9:.1f} billion", "2798741484", "$2.8 billion"),
        (lambda rng: rng.randrange(10**5, 10**7), lambda n: f"{n / 1e5:.1f} lakh", "4550001", "45.5 lakh"),
        (lambda rng: rng.randrange(100) / 100, lambda n: f"{n:.0%}", "0.68", "68%"),
        (lambda rng: rng.randrange(20, 90), lambda n: f"{n * 2.54:.2f}", "10", "25.40"),
        (lambda rng: rng.randrange(1, 30), lambda n: WORDS[n] if n < 10 else n, "4.0", "four"),
        (lambda rng: rng.randrange(4, 21), lambda n: f"{n}th", "23", "23rd"),
        (lambda rng: rng.randrange(10**4, 10**5), lambda n: f"{round(n, -3):,}", "28649", "29,000"),
        (day, lambda d: f"{MONTHS[d.month - 1]} {d.day}, {d.year}", "2028-09-30 00:00:00", "Sept. 30, 2028"),
        (day, lambda d: f"{MONTHS[d.month - 1]} {d.day}, {d.year}", "2027-03", "March 2027"),
        (day, lambda d: f"{d:%B %Y}", "2030-07-14", "July 2030"),
    ],
)
def test_a_format_is_learnt_from_the_texts(draw, write, cell, expected):
    def row(rng):
        return {"x": str(value := draw(rng)), "text": f"The figure for {{name}} is {write(value)}, as they say."}

    assert written(meanings_of(examples_of(row), language="en").table, "x", cell) == [expected]


def test_each_use_of_a_column_has_a_format():
    def row(rng):
        due = day(rng)
        text = rng.choice([f"It is due in {due:%B %Y}.", f"The deadline is {due.day} {due:%B %Y}."])
        return {"due": str(due), "text": f"{{name}} is building the bridge. {text}"}

    assert set(written(meanings_of(examples_of(row)).table, "due", "2030-07-14")) == {"July 2030", "14 July 2030"}


@pytest.mark.parametrize(
    ("tag", "in_cell", "in_text", "cell"),
    [("en", ",", ",", "12,500"), ("de", ".", ".", "12.500"), ("en", ".", ",", "12.500"), ("de", ",", "", "12,500")],
)
@pytest.mark.parametrize("top", [10**5, 10**7])
def test_a_sign_between_groups_of_digits_is_no_decimal_sign(tag, in_cell, in_text, cell, top):
    def row(rng):
        digits = f"{rng.choice([rng.randrange(1000, 10**5), rng.randrange(1000, top)]):_}"
        return {"x": digits.replace("_", in_cell), "text": f"{{name}}: {digits.replace('_', in_text)} in all."}

    assert meanings_of(examples_of(row, 50), language=tag).table.columns["x"].quantity(cell).number == 12_500


def test_words_for_zero_are_not_used_for_a_small_number():
    def row(rng):
        rain = rng.choice([0, 0, 10, 20, 50, 90])
        return {"rain": rain, "text": f"{{name}} has a {rain}% chance of rain." if rain else "{name} will stay dry."}

    table = meanings_of(examples_of(row), language="en").table
    said = [table.wordings.get(join_key("sign of rain", facts(table, rain=rain)["sign of rain"])) for rain in (0, 5)]
    assert (len(said[0]), said[0][0] in "will stay dry", said[0] == said[1]) == (1, True, False)


def test_the_texts_tell_days_from_months():
    def row(rng):
        date = day(rng).replace(day=rng.randint(1, 12))
        return {"due": f"{date:%m/%d/%Y}", "text": f"{{name}} is due on {date.day} {date:%B %Y}."}

    assert written(meanings_of(examples_of(row), language="en").table, "due", "03/04/2025") == ["4 March 2025"]


@pytest.mark.parametrize(
    ("work_out", "expected"),
    [
        (lambda a, b: a - b, "600"),
        (lambda a, b: a + b, "1000"),
        (lambda a, b: f"{a / b:.2f}", "4.00"),
        (lambda a, b: f"{(a - b) / b:.0%}", "300%"),
    ],
)
def test_a_derived_value_is_found(work_out, expected):
    def row(rng):
        a, b = rng.randrange(500, 999), rng.randrange(100, 499)
        return {"a": a, "b": b, "c": rng.randrange(999), "text": f"The figure for {{name}} is {work_out(a, b)} today."}

    table = meanings_of(examples_of(row), language="en").table
    (relation,) = [key for key, derived in table.derived.items() if derived.expression]
    assert written(table, relation, facts(table, a=800, b=200)[relation]) == [expected]
    assert table.columns["c"].formats == []


def test_the_time_between_two_dates_is_found():
    def row(rng):
        start, end = sorted([day(rng), day(rng)])
        return {"start": str(start), "end": str(end), "text": f"The work on {{name}} took {(end - start).days} days."}

    table = meanings_of(examples_of(row)).table
    assert facts(table, start="2024-02-01", end="2024-03-01")["days from start to end"] == "29"
    # No text has shown how to say a time that runs backwards.
    assert UNDEFINED in facts(table, start="2024-03-01", end="2024-02-01").values()


def test_words_are_tied_to_a_comparison_and_a_division_by_zero_is_undefined():
    table = meanings_of(examples_of(shop)).table
    assert table.wordings == {
        "before against after\nbefore < after": ["rose"],
        "before against after\nbefore > after": ["fell"],
    }
    assert facts(table, before=0, after=5)["change from before to after"] == UNDEFINED
    assert facts(table, before=5, after=5)["before against after"] == UNDEFINED


def test_words_are_tied_to_ranges():
    def row(rng):
        high = rng.randint(0, 35)
        return {"high": high, "text": f"It is {'cold' if high < 10 else 'mild' if high < 25 else 'hot'} in {{name}}."}

    table = meanings_of(examples_of(row, 300), language="en").table
    said = [
        table.wordings[join_key("range of high", facts(table, high=high)["range of high"])]
        for high in (-5, 9, 10, 24, 25)
    ]
    assert said == [["cold"], ["cold"], ["mild"], ["mild"], ["hot"]]


def test_groups_are_put_in_the_order_that_the_texts_have():
    table = meanings_of(games()).table
    row = [("Os", "home points", "91"), ("Os", "away team", "Wyn"), ("Os", "away points", "99")]
    assert {("higher team", "Wyn"), ("lower team", "Os"), ("higher points", "99")} <= {
        fact[1:] for fact in table.facts(row)
    }
    assert ("defeated" in table.groups.higher_first, "fell" in table.groups.lower_first) == (True, True)


def test_a_column_that_only_goes_along_with_another_is_not_said():
    def row(rng):
        beds = rng.randint(1, 5)
        kind, baths = rng.choice(["Flat", "House"]), beds - (rng.random() < 0.2)
        return {
            "type": f"{beds} BHK {kind}",
            "baths": baths,
            "text": f"A {beds}-bedroom {kind.lower()} is to let in {{name}}.",
        }

    table, _, chances = meanings_of(examples_of(row, 300))
    assert table.columns["baths"].formats == []
    assert {"4", "House"} <= set(facts(table, type="4 BHK House", baths=2).values())
    assert "the number in baths" in chances[0]


def test_a_category_is_not_copied_because_some_texts_have_its_word():
    def row(rng):
        text = f"{{name}} will supply {rng.choice(['new', 'spare', 'used', 'light'])} pumps."
        return {"action": rng.choice(["new", "renewal"]), "text": text}

    assert meanings_of(examples_of(row)).table.columns["action"].unspelt == ["new"]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_found_in_random_numbers(seed):
    tops = random.Random(seed).choices([3, 10, 100, 10**4], k=12)

    def row(rng):
        cells = {f"c{at}": rng.randint(-top * (at % 2), top) for at, top in enumerate(tops)}
        verb, numbers = rng.choice(["rose", "fell", "held"]), [rng.randint(0, top) for top in (5, 100, 9999)]
        text = "{{name}} {} for {} days, at {}% of ${:,} in all.".format(verb, *numbers)
        return cells | {"seen": str(day(rng)), "text": f"{text} It is due in {day(rng):%B %Y}."}

    table, findings, _ = meanings_of(examples_of(row, (40, 150, 600)[seed % 3], seed))
    assert (findings, table.derived, table.groups) == ([], {}, None)
    assert not any(column.formats for column in table.columns.values())


def test_a_declared_value_is_learnt_like_a_column():
    def row(rng):
        a, b, c = (rng.randrange(10, 99) for _ in range(3))
        return {"a": a, "b": b, "c": c, "text": f"The crate for {{name}} holds {a * b * c:,} litres."}

    table = meanings_of(examples_of(row), dcnlg.Wording(values={"volume": "{a} * {B} * {c}"})).table
    assert written(table, "volume", facts(table, a=10, b=20, c=30)["volume"]) == ["6,000"]


@pytest.mark.parametrize(
    ("text", "tag"),
    [("{} beat {} {}-1 in front of {:,} fans.", "en"), ("{} schlug {} mit {}:1 vor {} Zuschauern.", "de")],
)
def test_names_and_numbers_do_not_decide_the_language(text, tag):
    def row(rng):
        away = f"{name(rng)} {name(rng)}"
        return {"away": away, "text": text.format("{name}", away, rng.randrange(9), rng.randrange(30_000))}

    assert language_of(examples_of(row), None).tag == tag


def test_inspect_shows_what_was_found_and_words_that_take_turns():
    shown = str(dcnlg.inspect(examples_of(shop)))
    assert "'rose' when before < after (" in shown
    assert "in the format $#,##0.00*" in shown
    (doubt,) = dcnlg.inspect(games()).doubts
    assert "'Monday' (" in doubt
    assert "They state a fact that the table lacks." in doubt
