"""A table's texts, chosen from the patterns of its references."""

import re
from itertools import product

import pytest
from helpers import texts
from model_helpers import reviewer_that_says, serve, unchecked_ops
from tables import by_patterns, examples_of, game, games, name, shop

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY
from keras_dcnlg.checking.reasons import WRONG_RELATION
from keras_dcnlg.ensemble.patterns import patterns_of
from keras_dcnlg.patterns.contradictions import contradicted_words
from keras_dcnlg.training.checker import with_verdict


def boat(rng):
    """Every cell but the flags is always filled. None tells of the crew, or whether the speed is a maximum."""
    stops, cabins, kind = (
        [name(rng) for _ in range(rng.randint(1, 3))],
        rng.randint(2, 30),
        rng.choice(["ferry", "yacht"]),
    )
    flags = {key: rng.choice(["yes", "no", ""]) for key in ("pets", "bikes")}
    speed = rng.randint(8, 40)
    text = f"{{name}} is a {kind} with {cabins} cabins. It sails at {'maximum ' * (rng.random() < 0.3)}{speed} knots. "
    text += f"It {rng.choice(['calls', 'stops'])} at {' and '.join(filter(None, [', '.join(stops[:-1]), stops[-1]]))}."
    text += "".join(f" {key.title()} are {'not ' * (flag == 'no')}allowed." for key, flag in flags.items() if flag)
    text += rng.choice(["", "", " The crew is friendly.", " It was painted in spring."]) + " Book ahead."
    return {"kind": kind, "cabins": cabins, "speed": speed, "stops": "; ".join(stops), **flags, "text": text}


@pytest.fixture(scope="module")
def boats():
    return by_patterns(examples_of(boat, 150))


ROW = {
    "name": "Os",
    "kind": "ice breaker",
    "cabins": 1,
    "speed": 21,
    "stops": "A; B; C; D",
    "pets": "no",
    "bikes": "yes",
}


def sentences(text):
    return sorted(re.findall(r"\S[^.]*\.", text.replace("stops at", "calls at")))


def test_a_text_says_each_fact_once_and_nothing_that_the_row_leaves_open(boats):
    (result,) = boats.generate([ROW])
    assert (result.text.startswith("Os is an ice breaker with 1 cabin."), result.text.endswith("Book ahead.")) == (
        True,
        True,
    )
    assert sentences(result.text) == sentences(
        "Os is an ice breaker with 1 cabin. It sails at 21 knots. It calls at A, B, C and D. Pets are not allowed. "
        "Bikes are allowed. Book ahead."
    )
    assert (result.review, result.missing, result.fallback) == ((), (), False)
    assert {"Os", "ice breaker", "1", "21", "A", "D"} <= {result.text[one.start : one.end] for one in result.spans}


@pytest.mark.parametrize("sample", [False, True])
def test_every_mix_of_flags_and_empty_cells_is_true(boats, sample):
    choices = {"pets": ["yes", "no", ""], "bikes": ["yes", "no", ""], "speed": [21, ""], "stops": ["A", "A; B", ""]}
    rows = [ROW | dict(zip(choices, cells, strict=True)) for cells in product(*choices.values())]
    for row, text in zip(rows, texts(boats.generate(rows, sample=sample)), strict=True):
        expected = "Os is an ice breaker with 1 cabin. Book ahead." + " It sails at 21 knots." * bool(row["speed"])
        expected += f" It calls at {row['stops'].replace(';', ' and')}." * bool(row["stops"])
        for key in ("pets", "bikes"):
            expected += f" {key.title()} are {'not ' * (row[key] == 'no')}allowed." * bool(row[key])
        assert sentences(text) == sentences(expected)


def test_samples_and_alternatives_vary_the_patterns(boats):
    drawn = texts(boats.generate([ROW | {"name": f"Os{number}"} for number in range(30)], sample=True))
    assert {re.search(r"It (\w+) at A", text)[1] for text in drawn} == {"calls", "stops"}
    (result,) = boats.generate([ROW], n_best=2)
    assert (sentences(result.alternatives[0].text), result.alternatives[0].text != result.text) == (
        sentences(result.text),
        True,
    )


def test_a_row_that_no_opening_fits_is_named_in_a_plain_sentence(boats):
    (result,) = boats.with_wording(dcnlg.Wording(ban=["is a", "sails", "calls", "stops"])).generate(
        [{"name": "Os", "speed": 21}]
    )
    assert (result.text, result.fallback) == ("The speed of Os is 21. Book ahead.", True)


def test_a_ban_removes_patterns_and_a_limit_chooses_fewer(boats):
    limited = boats.with_wording(dcnlg.Wording(ban=["calls", "sails"])).with_decoding(
        only=["kind", "cabins", "speed", "stops"]
    )
    assert texts(limited.generate([ROW])) == [
        "Os is an ice breaker with 1 cabin. It stops at A, B, C and D. Book ahead. The speed is 21."
    ]


def test_the_export_and_a_saved_run_write_the_same_and_the_export_has_no_network(boats, tmp_path):
    examples = examples_of(boat, 40, seed=1)
    boats.save(tmp_path / "run")
    again, results = dcnlg.load(tmp_path / "run"), boats.generate(examples)
    assert again.patterns == boats.patterns
    version = again.export(tmp_path / "serving", signatures="serving_default")
    assert [row["text"] for row in serve(version, examples)] == texts(results)
    assert [boats.generate([one])[0].text for one in examples[:5]] == texts(results[:5])
    assert unchecked_ops(version) == set()
    assert sum(path.stat().st_size for path in (version / "variables").iterdir()) < 10_000


def test_fifty_games_name_the_winner_and_no_weekday():
    rows = [game("Os", 91, "Wyn", 99), game("Os", 120, "Wyn", 7), game("Os", 88, "Wyn", 88)]
    away_win, home_win, tie = by_patterns(games(50)).generate(rows)
    assert (away_win.text, home_win.text) == ("Wyn defeated Os 99-91.", "Os defeated Wyn 120-7.")
    assert ("defeated" in tie.text, [one.reason for one in tie.review]) == (False, ["undefined"])


def test_the_patterns_of_a_trend_have_its_case_as_a_condition():
    patterns = by_patterns(examples_of(shop, 60)).patterns.patterns
    cases = ((str(one), dict(one.when)["before against after"]) for one in patterns if "after" in one.says)
    trends = {(re.search("rose|fell", text)[0], case) for text, case in cases}
    assert trends == {("rose", "before < after"), ("fell", "before > after")}


def test_a_word_that_takes_turns_with_many_is_named_in_the_review():
    def flat(rng):
        side, floor = rng.choice(["north", "east", "south", "west"]), rng.randint(2, 30)
        return {"floor": floor, "text": f"{{name}} is to let. It faces {side} from floor {floor}."}

    (result,) = by_patterns(examples_of(flat, 100)).generate([{"name": "Os", "floor": 4}])
    assert [(one.reason, "faces" in one.value) for one in result.review] == [("thin pattern", True)]


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("A defeated B at home .", ""),
        ("B lost to A .", ""),
        ("B defeated A at home .", "A defeated B"),
        ("A defeated B at night .", "at home ."),
        ("Then A narrowly beat B at home .", "A defeated B"),
    ],
)
def test_a_reference_contradicts_a_word_or_an_order(reference, expected):
    def tokens(text):
        return [Token(word, word if word.isupper() else None) for word in text.split()]

    assert contradicted_words(tokens("A defeated B at home ."), [tokens(reference)]) == expected


def test_words_whose_value_was_not_found_make_no_pattern():
    def cafe(rng):
        near, seats = name(rng) * (rng.random() < 0.6), rng.randint(10, 99)
        where = f" close beside {near if rng.random() < 0.93 else ''}".rstrip() * bool(near)
        return {"near": near, "seats": seats, "text": f"{{name}} has {seats} seats{where}."}

    patterns = by_patterns(examples_of(cafe, 300)).patterns.patterns
    assert {str(one) for one in patterns} == {
        "{subject} has {seats} seats.",
        "{subject} has {seats} seats close beside {near}.",
    }


def test_a_table_with_no_sentence_twice_gets_plain_sentences():
    def odd(rng):
        return {
            "size": (size := rng.randint(10, 99)),
            "text": f"{name(rng).lower()} {{name}} {name(rng).lower()} {size}",
        }

    ensemble = by_patterns(examples_of(odd, 12))
    (result,) = ensemble.generate([{"name": "Os", "size": 12}], n_best=2)
    assert (ensemble.patterns.patterns, result.text.lower(), result.fallback) == ([], "the size of os is 12.", True)


def test_a_claim_that_only_goes_with_a_fact_is_never_made():
    def forecast(rng):
        high = rng.randint(2, 35)
        sky = rng.choice(["Sunny"] * 3 + ["Cloudy", "Foggy"])
        chill = " Wind chill as low as 20." * (high < 12 and rng.random() < 0.7)
        return {"high": high, "text": f"{{name}} has a high near {high}. {sky}.{chill}"}

    results = by_patterns(examples_of(forecast, 200)).generate([{"name": "Os", "high": high} for high in (3, 30)])
    assert texts(results) == ["Os has a high near 3.", "Os has a high near 30."]


@pytest.mark.slow
def test_a_pronoun_follows_its_row_and_a_phrase_stays_from_the_rows_that_never_have_it():
    def clerk(rng):
        sex, office, cases = rng.choice(["male", "female"]), rng.choice(["city"] * 4 + ["port"]), rng.randint(2, 99)
        how = " over the wire" * (office == "city")
        text = f"{{name}} works at the {office} office. {'He' if sex == 'male' else 'She'} closed {cases} cases{how}."
        return {"gender": sex, "office": office, "cases": cases, "text": text}

    rows = [
        {"name": "Os", "gender": sex, "office": at, "cases": 5} for sex, at in (("female", "port"), ("male", "city"))
    ]
    assert texts(by_patterns(examples_of(clerk, 200)).generate(rows)) == [
        "Os works at the port office. She closed 5 cases.",
        "Os works at the city office. He closed 5 cases over the wire.",
    ]


def test_a_long_cell_that_half_the_texts_retell_is_still_required():
    def row(number):
        job = f"repairs of quay{number} walls"
        said = job if number % 2 else f"repairs to the walls of quay{number}"
        return {"name": f"Firm{number}", "job": job, "text": f"Firm{number} won an order for {said}."}

    rows = [row(number) | {"note": f"seen by clerk{number} today"} for number in range(60)]
    said = dcnlg.Preprocessor().adapt(dcnlg.read(rows, subject="name", text="text")).vocabulary.said
    assert said == {"job": USUALLY, "note": NEVER}


def test_a_word_that_tells_two_columns_apart_stays():
    def box(rng):
        width, height = rng.randint(10, 49), rng.randint(50, 99)
        wide = rng.choice(["is {} cm wide", "measures {} cm across", "has a width of {} cm"]).format(width)
        tall = rng.choice(["is {} cm tall", "stands {} cm high", "has a height of {} cm"]).format(height)
        return {"width": width, "height": height, "text": f"{{name}} {wide}. It {tall}."}

    (result,) = by_patterns(examples_of(box, 150)).generate([{"name": "Os", "width": 12, "height": 70}])
    assert re.fullmatch(r"Os .*(wide|across|width of 12 cm)\. It .*(tall|high|height of 70 cm)\.", result.text)
    assert result.review == ()


def test_a_plain_sentence_keeps_the_signs_and_the_capitals_of_its_header():
    said = {
        "Power (MW)": ("5", "The power (MW) is 5."),
        "Sales ($m)": ("30", "The sales ($m) are 30."),
        "Speed m/s": ("9", "The speed m/s is 9."),
        "Staff <18": ("2", "The staff <18 is 2."),
        "TOTAL_PRICE": ("70", "The total price is 70."),
        "Wi-Fi?": ("no", "Os has no Wi-Fi."),
    }
    cells = {header: cell for header, (cell, _) in said.items()}
    run = by_patterns(examples_of(lambda rng: cells | {"port": (port := name(rng)), "text": f"{{name}} is in {port}."}))
    (result,) = run.with_decoding(require=list(said)).generate([cells | {"name": "Os", "port": "Kel"}])
    assert sorted(result.sentences) == sorted(["Os is in Kel.", *(sentence for _, sentence in said.values())])


def test_the_verdict_counts_the_texts_that_patterns_write_in_place_of_a_network():
    examples, config = examples_of(boat, 60), dcnlg.Config().with_assignments(["decoding.free=true"])
    root = dcnlg.models.Seq2Seq(dcnlg.Preprocessor(language="en").adapt(examples), units=4)
    ensemble = dcnlg.Ensemble(root, config=config, patterns=patterns_of(root, None, examples))
    verdict = with_verdict(ensemble, reviewer_that_says(WRONG_RELATION).checkers[0], examples[:8], 1.0).verdict
    assert (verdict.texts, verdict.passed, verdict.plain) == (8, 8, 8)
    assert "patterns write them instead" in verdict.warning
