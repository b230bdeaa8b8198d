"""Numbers and dates from the cells to the text, in `generate` and in the export."""

import random
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext

import pytest
from helpers import texts
from model_helpers import serve, unchecked_ops
from tables import DAYS, day, examples_of, game, games, name, shop

import keras_dcnlg as dcnlg

ROW = {"name": "Os", "price": "3400.6", "low": "-1", "opened": "1987-05-14 00:00:00", "before": "900", "after": "300"}
TEXT = (
    "Os is a shop. A kit costs $3,400.60. Its store cools to -1 degree Celsius. "
    "It opened on May 14, 1987. Orders fell 67% to 300."
)


def fixed(number, decimals):
    return number.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP) + 0


def scaled(number):
    for power, word in ((9, " billion"), (6, " million")):
        if abs(fixed(number.scaleb(-6 * (power == 9)), 1)) >= (1000 if power == 9 else 10**6):
            return f"{fixed(number.scaleb(-power), 1):,}{word}"
    return f"{fixed(number, 1).normalize():,f}"


def ordinal(number):
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def indian(number):
    *others, last = re.findall(r"\d{1,2}?(?=(?:\d\d)*\d{3}$)|\d{1,3}$", str(abs(number)))
    return "-" * (number < 0) + ",".join([*others, last])


# An expression and its format, with what they must give for the numbers a and b, the count n, and the dates s and e.
VALUES = [
    ("{a} + {b}", "#,##0.00", lambda a, b, **_: f"{fixed(a + b, 2):,}"),
    ("{a} - {b}", "0.*", lambda a, b, **_: f"{(a - b).normalize():f}"),
    ("{a} * {n}", "0.0", lambda a, n, **_: f"{fixed(a * n, 1)}"),
    ("{n} / {b}", "0.000", lambda n, b, **_: f"{fixed(n / b, 3)}"),
    ("change({a}, {n})", "[unsigned]0.0%", lambda a, n, **_: f"{fixed(abs((n - a) / a) * 100, 1)}%"),
    ("abs({a})", "$#,##0", lambda a, **_: f"${fixed(abs(a), 0):,}"),
    ("{a}", "#,##0.0[ million| billion]", lambda a, **_: scaled(a)),
    ("{a}", "#,##,##0", lambda a, **_: indian(fixed(a, 0))),
    ("{a}", "[2 digits]0.*", lambda a, **_: f"{fixed(a, 1 - a.adjusted()).normalize():f}"),
    ("{b}", '[x2.54]0.00" cm"', lambda b, **_: f"{fixed(b * Decimal('2.54'), 2)} cm"),
    ("{n}", "[ordinal]0", lambda n, **_: ordinal(n)),
    ("{n}", "[words<3]0", lambda n, **_: {0: "zero", 1: "one", 2: "two"}.get(n, str(n))),
    ("days({s}, {e})", "0", lambda s, e, **_: str((e - s).days)),
]


def by_template(examples, **settings):
    """An ensemble that needs no training."""
    return dcnlg.Ensemble(dcnlg.models.Template(dcnlg.Preprocessor(False, plan=False, **settings).adapt(examples)))


def record(row):
    return "\n".join(f"{column} | {cell}" for column, cell in row.items())


def reasons(result):
    return [(one.reason, one.relation) for one in result.review]


@pytest.fixture(scope="module")
def shops():
    return by_template(examples_of(shop))


def test_each_format_and_operation_agrees_with_decimal_in_generate_and_in_the_export(tmp_path):
    def cells(rng):
        def number():
            digits = rng.choice([rng.randrange(1, 10 ** rng.randint(1, 11)), 5, 25, 995, 999_950, 999_949_999, 2675])
            return Decimal(rng.choice([digits, -digits])).scaleb(-rng.randint(0, 3))

        return {
            "a": number(),
            "b": number(),
            "n": rng.choice([rng.randrange(4), rng.randrange(300)]),
            "s": day(rng),
            "e": day(rng),
        }

    def row(rng):
        return {key: str(cell) for key, cell in cells(rng).items()} | {"kind": "shop", "text": "{name} is a shop."}

    keys = [f"value {letter * 6}" for letter in "abcdefghijklm"]
    wording = dcnlg.Wording(
        values={key: one[0] for key, one in zip(keys, VALUES, strict=True)},
        columns={key: {"format": VALUES[at][1], "sentence": f"<{at}={{value}}>"} for at, key in enumerate(keys)},
    )
    ensemble, rng = by_template(examples_of(row, 60), language="en").with_wording(wording), random.Random(1)
    given = [cells(rng) for _ in range(300)]
    rows = [{"name": "Os", "kind": "shop"} | {key: str(cell) for key, cell in one.items()} for one in given]
    written = texts(ensemble.generate(rows))
    with localcontext(prec=60):
        for own, text in zip(given, written, strict=True):
            said = {int(at): value for at, value in re.findall(r"<(\d+)=([^>]*)>", text)}
            assert said == {at: expected(**own) for at, (_, _, expected) in enumerate(VALUES)}, own
    version = ensemble.export(tmp_path, signatures="records")
    assert [one["text"] for one in serve(version, map(record, rows), "records")] == written
    assert unchecked_ops(version) == set()


@pytest.mark.parametrize(
    ("cells", "old", "new"),
    [
        ({}, "", ""),
        ({"price": "300.00000000000006"}, "3,400.60", "300.00"),
        ({"price": "$99"}, "3,400.60", "99.00"),
        ({"price": "€99.00"}, "$3,400.60", "€99.00"),
        ({"price": "-250"}, "$3,400.60", "-$250.00"),
        ({"low": "3.0"}, "-1 degree", "3 degrees"),
        ({"opened": "1987-05"}, "on May 14,", "in May"),
        ({"before": "100"}, "fell 67%", "rose 200%"),
    ],
)
def test_a_new_row_is_written_as_the_texts_write_theirs(shops, cells, old, new):
    (result,) = shops.generate([ROW | cells])
    assert (result.text, result.review) == (TEXT.replace(old, new), ())


@pytest.mark.parametrize(
    ("cells", "plain", "never", "reason"),
    [
        ({"price": "Free"}, "The price of Os is Free.", "costs", ("unformatted", "price")),
        ({"low": "20 °F"}, "The low of Os is 20 °F.", "Celsius", ("unformatted", "low")),
        ({"opened": "547948800000"}, "The opened of Os is 547948800000.", "opened on", ("unformatted", "opened")),
        ({"before": "0"}, "The after of Os is 300.", "%", ("undefined", "change from before to after")),
        (
            {"before": "300"},
            "The change from before to after of Os is 0%.",
            "Orders",
            ("undefined", "before against after"),
        ),
    ],
)
def test_what_no_format_or_wording_can_take_is_said_plainly_and_reviewed(shops, cells, plain, never, reason):
    (result,) = shops.generate([ROW | cells])
    assert (plain in result.text, never in result.text, reasons(result)) == (True, False, [reason]), result.text


def test_a_plain_sentence_keeps_the_sign_that_a_word_would_have_said(shops):
    wording = dcnlg.Wording(columns={"change from before to after": {"sentence": "That is {value}.", "always": True}})
    only = shops.with_wording(wording).with_decoding(only=["price", "change from before to after"])
    (text,) = texts(only.generate([ROW]))
    assert (text.endswith("That is -67%."), "300" in text) == (True, False)


def test_the_printed_wording_changes_nothing_and_an_edited_format_holds(shops, tmp_path):
    printed = shops.wording_file()
    (path := tmp_path / "w.toml").write_text(printed, encoding="utf-8")
    assert shops.with_wording(path)._inference.rules == dcnlg.Wording()
    path.write_text(
        printed.replace('format = "MMMM d, y"', 'format = "dd/MM/y"').replace('"$#,##0.00*"', '"£0"'), encoding="utf-8"
    )
    (text,) = texts(shops.with_wording(path).generate([ROW]))
    assert ("on 14/05/1987." in text, "costs £3401." in text) == (True, True)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('[columns.price]\nformat = "0.0,, million"', "line 3: '0.0,, million' should be like"),
        ('[columns.price]\nnumber_format = "0.0,, million"', "line 3: '0.0,, million' should be like"),
        ('[columns.price]\nformat = "0[ zillion]"', "line 3: '0[ zillion]' has the scale 'zillion'"),
        ('[columns.opened]\nformat = "QQ y"', "line 3: 'QQ y' should be like"),
        ('[values]\nx = "{prize} * 2"', "line 3: '{prize} * 2' reads 'prize'"),
        ('[values]\nx = "{price}.__class__"', "line 3: '{price}.__class__' has"),
        ('order = "{before} < {after}"', "line 2: '{before} < {after}' is an order that the run has not learnt"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_line(shops, tmp_path, rules, message):
    (path := tmp_path / "w.toml").write_text(f"# Ours\n{rules}\n", encoding="utf-8")
    with pytest.raises(dcnlg.InputError, match=re.escape(f"w.toml, {message}")):
        shops.with_wording(path)


def test_french_words_merge_with_the_value():
    def row(rng):
        town, station = (rng.choice(["", "Le ", "Les ", "A"]) + name(rng) for _ in range(2))
        at, of = (
            re.sub(
                "^de A",
                "d'A",
                text.replace("à Les", "aux").replace("à Le", "au").replace("de Les", "des").replace("de Le", "du"),
            )
            for text in (f"à {town}", f"de {station}")
        )
        opened = day(rng).replace(day=rng.randint(1, 28), month=8)
        when = f"{opened.day}{'er' * (opened.day == 1)} août {opened.year}"
        return {
            "commune": town,
            "gare": station,
            "ouvert": str(opened),
            "text": f"{{name}} se trouve {at}, près {of}. Il a ouvert le {when}.",
        }

    rows = [("Le Tournac", "Avrillac", "2020-08-01"), ("Valmy", "Les Essards", "2020-03-11")]
    results = by_template(examples_of(row)).generate(
        [{"name": "Os", "commune": town, "gare": station, "ouvert": date} for town, station, date in rows]
    )
    assert texts(results) == [
        "Os se trouve au Tournac, près d'Avrillac. Il a ouvert le 1er août 2020.",
        "Os se trouve à Valmy, près des Essards. Il a ouvert le 11 mars 2020.",
    ]
    assert [results[0].text[one.start : one.end] for one in results[0].spans][1:3] == ["Tournac", "Avrillac"]


def test_english_doubles_no_preposition_and_no_possessive():
    def row(rng):
        return {"purpose": (purpose := name(rng).lower()), "text": f"{{name}}'s order is for {purpose}."}

    rows = [{"name": "Maggie's", "purpose": "for dredging"}, {"name": "Os", "purpose": "forage"}]
    written = texts(by_template(examples_of(row), language="en").generate(rows))
    assert written == ["Maggie's order is for dredging.", "Os's order is for forage."]


@pytest.mark.slow
def test_a_network_names_the_winner_first_and_no_weekday():
    config = dcnlg.Config().with_assignments(["hierarchy.branches=[]", "checker.enabled=false", "decoding.free=true"])
    ensemble = dcnlg.train(games(), config=config, verbose=False)
    rows = [game("Os", 91, "Wyn", 99), game("Os", 120, "Wyn", 7), game("Os", 88, "Wyn", 88)]
    away_win, home_win, tie = ensemble.generate(rows)
    assert (away_win.text, home_win.text) == ("Wyn defeated Os 99-91.", "Os defeated Wyn 120-7.")
    assert ("defeated" in tie.text, "The away points are 88." in tie.text) == (False, True)
    assert reasons(tie) == [("undefined", "home points against away points")]
    drawn = texts(ensemble.generate(games(50, seed=1), sample=True))
    assert not any(one in text for one in DAYS for text in drawn)
