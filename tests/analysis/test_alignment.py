import pytest
from helpers import ENGLISH, PARTS, align
from hypothesis import given
from hypothesis import strategies as st

from keras_dcnlg.analysis import forms
from keras_dcnlg.analysis.alignment.mentions import align_mentions
from keras_dcnlg.analysis.alignment.plans import delexicalise, find_plan
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.alignment.tokens import cut_to_words, tokenise
from keras_dcnlg.analysis.vocabulary import frequent_words
from keras_dcnlg.data import Triple


def plan_of(triples, text):
    alignment = with_slots(align(triples, text), {})
    return find_plan(alignment, delexicalise(alignment, {}))


def found(values, text):
    return [(text[mention.start : mention.end], mention.value) for mention in align_mentions(values, text, ENGLISH)]


@pytest.mark.parametrize(
    ("value", "text", "said"),
    [
        ("Osvik_Bridge", "See the osvik bridge today.", "osvik bridge"),
        ("Kelvik_(board_game)", "Kelvik is fun.", "Kelvik"),
        ("Kelvik_(board_game)", "Kelvik (board game) is fun.", "Kelvik (board game)"),
        ("Osvik,_Norland", "It is in Osvik.", "Osvik"),
        ("Sélmere", "It is in Selmere.", "Selmere"),
        ("Brenholm_Viaduct", "The Brenholme Viaduct is old.", "Brenholme Viaduct"),
        ('"1998-07-21"', "It opened on the 21st of July, 1998.", "21st of July, 1998"),
        ("1998-07-21", "It opened on July 21 1998.", "July 21 1998"),
        ("1533.0", "It is 1,533 m long.", "1,533"),
        ("12.5 (knots)", "It makes 12.5 knots.", "12.5 knots"),
        ("$5", "It costs $5.", "$5"),
        ('"Smoked" or "dried" cod', 'It has "smoked" or "dried" cod.', '"smoked" or "dried" cod'),
        ('Cod, "dried"', 'It has cod, "dried".', 'cod, "dried"'),
        ('12" vinyl', 'It is on 12" vinyl.', '12" vinyl'),
        ("Osvik_F.C.", "Osvik F.C. won.", "Osvik F.C."),
        ("North_Sea_Ferries", "It is run by NSF.", "NSF"),
        ("£££", "It is priced £££.", "£££"),
        ("東京", "橋は東京にある。", "東京"),
    ],
)
def test_spellings_are_found(value, text, said):
    assert found([value], text) == [(said, value)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("1234567", "It has 1234568 seats."),
        ("1998-07-21", "It opened on 22 July 1998."),
        ("Osvik_Terminal_12", "Go to Osvik Terminal 13."),
        ("7", "Take the A7."),
        ("12", "Rooms 1 2 and 3."),
        ("A", "It has a grade."),
        ("Ulvik_Shipyard", "Come with us."),
        ("Tomatoes, cheese, oil", "It has Tomatoes."),
    ],
)
def test_near_misses_are_not_mentions(value, text):
    assert found([value], text) == []


def test_the_longest_value_wins_unless_another_would_go_unsaid():
    assert found(["Osvik", "Osvik_Bridge"], "Osvik Bridge is in Osvik.") == [
        ("Osvik Bridge", "Osvik_Bridge"),
        ("Osvik", "Osvik"),
    ]
    assert found(["Osvik,_Norland", "Norland"], "It is in Osvik, Norland.") == [
        ("Osvik", "Osvik,_Norland"),
        ("Norland", "Norland"),
    ]


@given(st.lists(PARTS, min_size=1, max_size=4), st.lists(PARTS, max_size=4))
def test_mentions_never_overlap_and_tokens_lose_nothing(values, others):
    text = " ".join(values + others).replace("￭", "")
    mentions = align_mentions(values, text, ENGLISH)
    assert all(left.end <= right.start for left, right in zip(mentions, mentions[1:], strict=False))  # noqa: RUF007
    written = "".join(token.text.replace("￭", "") for token in tokenise(text, mentions))
    assert "".join(written.split()).replace(".", "") == "".join(text.split()).replace(".", "")


def test_tokens_remember_their_spacing_and_sentences():
    tokens = tokenise("It's 3.5 km (well-known). J. Doe isn't.")
    assert [token.text for token in tokens[:10]] == ["It", "￭'s", "3.5", "km", "(￭", "well", "￭-￭", "known", "￭)", "￭."]
    assert [token.text for token in tokens if token.opens_sentence] == ["It", "J"]


def test_a_plan_follows_the_text_and_leaves_out_what_it_does():
    triples = [
        Triple("Kiln", "code", "X9"),
        Triple("Osvik", "in", "Norland"),
        Triple("Kiln", "year", "1990"),
        Triple("Kiln", "at", "Osvik"),
    ]
    assert plan_of(triples, "Kiln is at Osvik, Norland. It dates from 1990.") == [(3, True), (1, False), (2, True)]


@pytest.mark.parametrize(
    ("limit", "kept"),
    [(9, "One two. Three four five. Six seven."), (6, "One two. Three four five."), (4, "One two."), (1, "One")],
)
def test_long_references_are_cut_at_a_sentence_end(limit, kept):
    assert cut_to_words("One two. Three four five. Six seven.", limit) == kept


def test_forms_follow_the_texts_but_keep_accents_and_signs():
    triples = [Triple("Sélmere_Quay", "dish", "Plum_cake"), Triple("Sélmere_Quay", "low", "-5")]
    alignments = [
        align(triples, "Selmere Quay has plum cake at minus 5."),
        align(triples, "Selmere Quay has plum caek."),
    ]
    assert forms.usual_forms(alignments, 10) == {"Sélmere_Quay": "Sélmere Quay", "Plum_cake": "plum cake"}


@pytest.mark.parametrize(
    ("said", "style"),
    [
        ("May 2, 1931", "{month} {day}, {year}"),
        ("2nd of May 1931", "{ordinal} of {month} {year}"),
        ("then", "{year}-{mm}-{dd}"),
    ],
)
def test_the_date_style_is_learnt(said, style):
    assert forms.usual_date_style([align([Triple("Kiln", "lit", "1931-05-02")], f"Kiln was lit {said}.")]) == style


def test_words_take_the_case_they_have_inside_a_sentence():
    assert set(frequent_words([tokenise("The mill shuts on Monday. Monday is the end")], 2, 10)) == {"the", "Monday"}


def test_a_word_after_an_initial_keeps_its_capital_only_if_it_opens_no_sentence_elsewhere():
    text = tokenise("It draws 90 W. It burns by George W. Hall")
    assert {"it", "Hall"} <= set(frequent_words([text], 1, None))


@pytest.mark.parametrize("value", ["2", "Gold"])
def test_a_value_that_many_triples_share_says_only_the_nearest_subjects(value):
    teams = ["Owls", "Elks", "Hares", "Voles", "Pikes", "Wrens", "Larks"]
    triples = [Triple(team, "points", value) for team in teams]
    plan = plan_of(triples, f"The Owls rested. The Hares got {value}. So the Larks got {value} as well.")
    assert [teams[step.triple] for step in plan] == ["Hares", "Larks"]
