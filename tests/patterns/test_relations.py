"""The patterns of triples: what is learnt, and what is written from them."""

from itertools import permutations

import pytest
from helpers import texts
from model_helpers import reviewer_that_says, serve, unchecked_ops

import keras_dcnlg as dcnlg
from keras_dcnlg import Doubt, Wording
from keras_dcnlg.checking.reasons import SAID, WRONG_SUBJECT
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.ensemble.patterns import patterns_of

BRIDGE = [("Osvik", "crosses", "Kel"), ("Osvik", "openingDate", "1931-05-02")]
OPENED = "{subject} was opened on {openingDate}."


@pytest.fixture(scope="module")
def learnt(root, train):
    return dcnlg.Ensemble(root, patterns=patterns_of(root, None, train))


def test_a_pattern_has_no_word_that_suits_only_some_subjects_or_values():
    def example(number):
        kind, article = "dish" if number % 4 else "drink", "the " * (number % 3 == 0)
        return dcnlg.Example(
            [(f"Thing{number}", "maker", f"Firm{number}")],
            [f"Thing{number} is a {kind} made by {article}Firm{number}."] * 2
            + [f"Thing{number} is made by {article}Firm{number}."],
        )

    stock = [
        dcnlg.Example(
            [(f"Lot{n}", "note", f"Word{n}")],
            [f"Lot{n} " + " ".join(f"w{a}" for a in "abcdefghijklmnopqrstuvwxyz") + f" Word{n}."],
        )
        for n in range(99)
    ]
    examples = [*map(example, range(24)), *stock]
    root = dcnlg.models.Seq2Seq(dcnlg.Preprocessor(language="en").adapt(examples), units=4)
    found = [str(one) for one in patterns_of(root, None, examples).patterns if one.says == ["maker"]]
    assert found == ["{subject} is made by {maker}."]


def test_patterns_take_the_place_of_what_the_checker_rejects_and_share_their_subject(learnt):
    new = [
        ("Kiln", "firingHeat", "1260"),
        ("Kiln", "glaze", "Ash"),
        ("Kiln", "glaze", "Salt"),
        ("Kiln", "ownedBy", "Wyn"),
    ]
    bridge, kiln = learnt.replace(reviewer=reviewer_that_says(WRONG_SUBJECT)).generate([BRIDGE, new])
    assert bridge.text == "Osvik crosses the Kel and was opened on 2 May 1931."
    assert (bridge.review, bridge.fallback, bridge.sentences[1]) == ((), True, "and was opened on 2 May 1931.")
    assert kiln.text == "Kiln is owned by Wyn and has a firing heat of 1260. The glaze of Kiln is Ash and Salt."
    assert (set(kiln.review), kiln.faults) == ({Doubt("new relation", *fact[1:]) for fact in new}, ())


def test_a_new_relation_keeps_the_signs_in_its_name(learnt):
    facts = [("Kiln", "heatLoss_%", "12"), ("Kiln", "formerBand/formerDuo", "Wyn"), ("Kiln", "use_(kWh)", "40")]
    assert texts(learnt.replace(reviewer=reviewer_that_says(SAID)).generate([[fact] for fact in facts])) == [
        "The heat loss % of Kiln is 12.",
        "The former band/former duo of Kiln is Wyn.",
        "The use (kWh) of Kiln is 40.",
    ]


def test_patterns_write_an_input_whose_subject_is_of_a_new_kind(learnt):
    port = ("Kel", "glaze", "Ash")
    inputs = [[*BRIDGE, port], [port, *BRIDGE, ("Osvik", "hue", "red"), ("Osvik", "mood", "calm")]]
    usual, strange = learnt.replace(reviewer=reviewer_that_says(SAID)).generate(inputs)
    assert len(usual.patterns) == 1
    assert strange.text == (
        "Osvik crosses the Kel and was opened on 2 May 1931. The hue of Osvik is red and the mood is calm. "
        "The glaze of Kel is Ash."
    )


def test_a_new_relation_that_is_turned_round_is_a_fault(learnt):
    cases = [
        ("successor", "Wyn was the successor of Kel.", ["wrong subject"]),
        ("doctoralStudent", "Wyn is a doctoral student for Kel.", ["wrong subject"]),
        ("successor", "Kel was the successor of Wyn.", []),
        ("memberOf", "Wyn is a member of Kel.", []),
        ("hamlet", "Wyn is in the hamlet of Kel.", []),
    ]
    inputs, written = [[("Wyn", relation, "Kel")] for relation, _, _ in cases], [text for _, text, _ in cases]
    reviews = learnt.replace(reviewer=reviewer_that_says(SAID)).check(inputs, written)
    assert [[one.reason for one in review if one.is_fault] for review in reviews] == [one for *_, one in cases]


def test_check_finds_a_number_or_a_date_that_is_written_in_another_way(learnt):
    cases = [
        ("3", "three", []),
        ("3", "four", ["unsupported", "missing"]),
        ("-3", "three", ["contradicted"]),
        ("1", "one of many", ["missing"]),
        ("4.4e8", "440 million", []),
        ("4.4e8", "400 million", ["unsupported", "missing"]),
        ("4.4e8 (kilometres)", "440,000,000 km", []),
        ("12 km", "twelve miles", ["missing"]),
        ("3 Quay Street", "three Mill Lane", ["missing"]),
        ("15 March 1932", "March 15, 1932", []),
        ("15 March 1932", "March 1932", ["missing"]),
        ("15 March 1932", "May 15, 1932", ["missing"]),
    ]
    inputs = [[("Wyn", "mark", value)] for value, _, _ in cases]
    written = [f"The mark of Wyn is {words}." for _, words, _ in cases]
    reviews = learnt.replace(reviewer=reviewer_that_says(SAID)).check(inputs, written)
    assert [[one.reason for one in review if one.is_fault] for review in reviews] == [one for *_, one in cases]


def test_a_new_relations_sentence_suits_its_words_and_its_value(learnt):
    sentences = {
        ("numberOfShelves", "12"): "Kiln has 12 shelves.",
        ("numberOfShelves", "1"): "The number of shelves of Kiln is 1.",
        ("numberOfPermit", "12"): "The number of permit of Kiln is 12.",
        ("innerHeight", "2.5 (metres)"): "Kiln has an inner height of 2.5 metres.",
        ("innerHeight", "Unmeasured"): "The inner height of Kiln is Unmeasured.",
        ("relined", "1990"): "The relined of Kiln is 1990.",
    }
    checked = learnt.replace(reviewer=reviewer_that_says(SAID))
    assert texts(checked.generate([[("Kiln", *fact)] for fact in sentences])) == list(sentences.values())


@pytest.mark.slow
def test_spellings_placeholders_and_the_users_own_pattern(learnt):
    wording = Wording(
        patterns=[{"text": "{subject} is {hue} in colour."}],
        columns={"releaseYear": {"sentence": "{subject} dates from {value}.", "always": True}},
    )
    inputs = [
        BRIDGE,
        [(subject, relation.replace("D", "_D").upper(), value) for subject, relation, value in BRIDGE],
        [("[ROW]", "[TITLE]", "Night Harbour"), ("Wyn", "owner", "[UNKNOWN]")],
        [("Wyn", "hue", "red"), ("Wyn", "releaseYear", "1999")],
    ]
    usual, shouted, nameless, own = (
        learnt.replace(reviewer=reviewer_that_says(SAID)).with_wording(wording).generate(inputs)
    )
    assert (shouted.text, shouted.review, usual.fallback) == (usual.text, (), False)
    assert nameless.text == "The title is Night Harbour."
    assert own.text in map(" ".join, permutations(["Wyn is red in colour.", "Wyn dates from 1999."]))
    assert own.review == ()


@pytest.mark.parametrize("relation", ["openingDates", "dbo:opened", "http://example.org/terms#opened"])
def test_a_pattern_can_name_any_new_relation(learnt, relation):
    own = Wording(patterns=[{"text": f"{{subject}} opened in {{{relation}}}.", "says": [relation]}])
    (listed,) = learnt.with_wording(own).list_patterns([[("Osvik", relation, "spring")]])
    assert listed.example == "Osvik opened in spring."


def test_training_takes_two_spellings_for_one_relation():
    examples = [dcnlg.Example([("A", name, "B")], ["A is from B."]) for name in ("BIRTH_PLACE", *["birthPlace"] * 2)]
    examples[2] = dcnlg.Example([("C", "birthPlace", "B")], ["C is from B."])
    assert dcnlg.Preprocessor().adapt(examples).vocabulary.relations == ["birthPlace"]


def test_only_approved_patterns_are_written_in_python_and_in_the_export(learnt, tmp_path):
    assert {one.pattern.text for one in learnt.list_patterns([BRIDGE])} == {OPENED, "{subject} crosses the {crosses}."}
    approved = learnt.with_wording(Wording(patterns=[{"text": OPENED, "status": "approved"}]))
    (result,) = approved.generate([BRIDGE], approved=True)
    assert (result.text, result.approved) == ("Osvik was opened on 2 May 1931.", True)
    assert result.review == (Doubt("missing", "crosses", "Kel"),)
    version = approved.export(tmp_path, signatures="serving_default", approved=True)
    (row,) = serve(version, [to_request(BRIDGE)])
    assert (row["text"], row["approved"], unchecked_ops(version)) == (result.text, True, set())


@pytest.mark.slow
def test_a_ban_gives_its_facts_another_pattern(learnt):
    (text,) = texts(learnt.with_wording(Wording(ban=["opened"])).generate([BRIDGE[1:]]))
    assert text == "The opening date of Osvik is 2 May 1931."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{subject} crosses {crosses} in {location}.", "must say one triple"),
        ("It opened on {openingDat}.", "openingDate"),
    ],
)
def test_a_pattern_that_triples_cannot_take_is_refused(learnt, text, message):
    with pytest.raises(dcnlg.InputError, match=message):
        learnt.with_wording(Wording(patterns=[{"text": text}]))


def test_training_takes_a_wording_with_patterns_and_refuses_a_slip_in_it_at_once(train):
    def trained(text):
        settings = {"model": {"architecture": "template"}, "checker": {"enabled": False}, "hierarchy": {"branches": []}}
        config = dcnlg.Config().updated(settings | {"decoding": {"wording": {"patterns": [{"text": text}]}}})
        return dcnlg.train(train[:40], config=config, verbose=False)

    with pytest.raises(dcnlg.InputError, match="Did you mean 'material'"):
        trained("{subject} is all {materail}.")
    own = trained("{subject} is all {material}.")
    assert texts(own.generate([[("Example_Bridge", "material", "granite")]])) == ["Example Bridge is all granite."]
