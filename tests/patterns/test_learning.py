"""What patterns take from the references, and what they leave out."""

import re

import pytest
from helpers import texts
from tables import by_patterns, day, examples_of, name

import keras_dcnlg as dcnlg


def said_in_samples(run, rows):
    return " ".join(text for seed in range(4) for text in texts(run.generate(rows, sample=True, seed=seed)))


def test_a_sentence_with_a_flag_loses_the_words_that_most_references_do_without():
    def jacket(rng):
        weight, is_proof = rng.randint(200, 900), rng.random() < 0.4
        text = f"{{name}} weighs {weight} grams{' packed' * (rng.random() < 0.2)} and is {'not ' * (not is_proof)}"
        text += f"waterproof{', guaranteed' * (rng.random() < 0.15)}."
        return {"weight": weight, "waterproof": "yes" if is_proof else "no", "text": text}

    rows = [
        {"name": "Os", "weight": weight, "waterproof": flag} for weight in range(300, 310) for flag in ("yes", "no")
    ]
    said = said_in_samples(by_patterns(examples_of(jacket, 400)), rows)
    assert said == " ".join(
        f"Os weighs {row['weight']} grams and is {'not ' * (row['waterproof'] == 'no')}waterproof." for row in rows * 4
    )


def test_a_rare_flag_is_said_though_a_few_texts_have_its_word_for_a_no():
    def shot(rng):
        metres, is_goal = rng.randint(5, 40), rng.random() < 0.1
        ending = ", goal" if is_goal else ", goal disallowed" * (rng.random() < 0.015)
        return {"metres": metres, "goal": int(is_goal), "text": f"{{name}} shoots from {metres} metres{ending}."}

    rows = [{"name": "Os", "metres": 9, "goal": flag} for flag in (1, 0)]
    results = by_patterns(examples_of(shot, 400)).generate(rows)
    assert texts(results) == ["Os shoots from 9 metres, goal.", "Os shoots from 9 metres."]


def test_no_pattern_has_a_name_from_texts_that_are_mostly_names():
    def play(rng):
        metres, others = rng.randint(5, 40), rng.sample(["Alm Wyn", "Kel Tarn", "Dun Brae", "Lor Osk"], 2)
        return {"metres": metres, "text": f"{{name}} ran {metres} metres past {others[0]}, {others[1]}."}

    rows = [{"name": "Os", "metres": metres} for metres in range(5, 15)]
    assert not re.search("Wyn|Tarn|Brae|Osk", said_in_samples(by_patterns(examples_of(play)), rows))


def test_no_cut_leaves_a_modifier_in_the_place_of_its_noun():
    def product(rng):
        finish, kind = name(rng).lower(), name(rng).lower()
        text = rng.choice([f"{{name}} is a {finish} {kind}.", f"{{name}} is a {kind} with a {finish}."])
        year = rng.randint(1990, 2020)
        return {"finish": finish, "kind": kind, "year": year, "text": f"{text} It is a {year} model."}

    run = by_patterns(examples_of(product))
    assert "Os is a gloss." not in said_in_samples(run, [{"name": "Os", "finish": "gloss"}])
    assert texts(run.generate([{"name": "Os", "kind": "lamp"}])) == ["Os is a lamp."]


def test_a_text_names_its_subject_as_late_as_the_references_do_and_spells_a_constant_as_they_do():
    def home(rng):
        kind, beds, town = rng.choice(["SINGLE_FAMILY", "MULTI_FAMILY"]), rng.randint(2, 6), name(rng)
        text = f"This {kind.lower().replace('_', ' ')} home has {beds} beds. {{name}} stands in {town}."
        return {"kind": kind, "beds": beds, "town": town, "text": text}

    rows = [{"name": "Os", "kind": kind, "beds": 3, "town": "Kel"} for kind in ("MULTI_FAMILY", "LOG_CABIN")]
    assert texts(by_patterns(examples_of(home)).generate(rows)) == [
        f"This {kind} home has 3 beds. Os stands in Kel." for kind in ("multi family", "log cabin")
    ]


def test_a_rare_sentence_may_have_the_grammar_that_mostly_stands_in_another():
    def home(rng):
        area, beds, town = rng.randint(300, 900), rng.randint(2, 6) if rng.random() < 0.95 else "", name(rng)
        size = f"Its {beds} beds take {area} metres." if beds else f"Its plot is bare, at {area} metres."
        return {"area": area, "beds": beds, "town": town, "text": f"{{name}} is in {town}, up north. {size}"}

    (result,) = by_patterns(examples_of(home, 400)).generate([{"name": "Os", "area": 400, "town": "Kel"}])
    assert result.text == "Os is in Kel, up north. Its plot is bare, at 400 metres."


def test_a_code_is_said_by_its_whole_name_or_else_as_it_is():
    states = {"NJ": "New Jersey", "NY": "New York", "NC": "North Carolina", "ND": "North Dakota", "IN": "Indiana"}
    states |= {"NM": "New Mexico", "NH": "New Hampshire", "OH": "Ohio", "UT": "Utah", "TX": "Texas"}

    def firm(rng):
        code, town, year = rng.choice(list(states)), name(rng), rng.randint(1900, 2000)
        text = f"{{name}} is based in {town}, {states[code]}. It was set up by a few of us in {year}, for the sea air."
        return {"town": town, "state": code, "year": year, "text": text}

    rows = [{"name": "Os", "town": "Kel", "state": code} for code in ("NJ", "NC", "WY")]
    *known, new = texts(by_patterns(examples_of(firm, 300)).generate(rows))
    assert known == ["Os is based in Kel, New Jersey.", "Os is based in Kel, North Carolina."]
    assert "WY" in new


def test_a_word_that_other_values_have_as_often_does_not_say_the_commonest():
    def firm(rng):
        country, town = "Norland" if rng.random() < 0.9 else rng.choice(["Selmere", "Tarnia"]), name(rng)
        reach = rng.choice(["worldwide", f"in {country}"])
        place = town if country == "Norland" else f"{town}, {country}"
        return {"town": town, "country": country, "text": f"{{name}} sells {reach}. It is based in {place}."}

    assert dcnlg.Preprocessor(False, language="en").adapt(examples_of(firm, 400)).vocabulary.phrases == {}


OF_EACH_KIND = pytest.mark.parametrize(
    ("draw", "cells"),
    [(lambda rng: rng.randint(100, 900), (150, 270)), (name, ("Kel", "Tarn")), (day, ("2001-02-03", "2004-05-06"))],
    ids=["numbers", "names", "dates"],
)
IN_EITHER_ORDER = pytest.mark.parametrize("columns", [("listed", "sold"), ("sold", "listed")])


@OF_EACH_KIND
@IN_EITHER_ORDER
def test_a_column_that_stands_in_for_another_is_said_only_where_that_is_empty(draw, cells, columns):
    def lot(rng):
        backup, rooms = str(draw(rng)), rng.choice(["", rng.randint(2, 6)])
        usual = "" if rng.random() < 0.15 else rng.choice([backup, str(draw(rng))])
        text = f"{{name}} · {usual or backup} listed{f' · {rooms} rooms' * bool(rooms)}."
        return dict(zip(columns, (backup, usual), strict=True)) | {"rooms": rooms, "text": text}

    backup, usual = cells
    rows = [{"name": "Os", columns[0]: backup, columns[1]: cell, "rooms": 3} for cell in (usual, "")]
    assert said_in_samples(by_patterns(examples_of(lot, 400)), rows) == " ".join(
        f"Os · {cell} listed · 3 rooms." for cell in (usual, backup) * 4
    )


@OF_EACH_KIND
@IN_EITHER_ORDER
def test_two_columns_that_are_often_equal_keep_their_places(draw, cells, columns):
    def trip(rng):
        start = str(draw(rng))
        end = rng.choice([start, str(draw(rng))])
        return dict(zip(columns, (start, end), strict=True)) | {"text": f"{{name}} runs from {start} to {end}."}

    rows = [{"name": "Os", **dict(zip(columns, cells, strict=True))}] * 2
    said = said_in_samples(by_patterns(examples_of(trip)), rows)
    assert said == " ".join([f"Os runs from {cells[0]} to {cells[1]}."] * 8)
