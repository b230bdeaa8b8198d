"""What training learns from the references about paraphrases, names and pronouns."""

import random

import pytest
from helpers import align

from keras_dcnlg.analysis.alignment.plans import find_plan
from keras_dcnlg.analysis.alignment.slots import facts_of, learn_cues, with_slots
from keras_dcnlg.analysis.learning import as_learnt, learn_vocabulary
from keras_dcnlg.analysis.phrases import learn_phrases
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple

FRIENDLY = {"yes": ["is kid friendly", "welcomes children"], "no": ["is not kid friendly"]}


def inn(rng, number):
    name, land, pets = f"Inn{number}", rng.choice(["Norland", "Selmere", "Ulvik"]), rng.choice(["yes", "no"])
    facts = {"land": land, "familyFriendly": pets, "wifi": str(rng.randint(100, 900)), "shelf": f"K{number}"}
    facts = {relation: value for relation, value in facts.items() if relation == "land" or rng.random() < 0.5}
    text = f"{name} is a Norlandish inn." if land == "Norland" and number % 2 else f"{name} is a small inn in {land}."
    text += f" It {rng.choice(FRIENDLY[pets])}." * ("familyFriendly" in facts)
    text += f" It offers {facts.get('wifi')} MB." * ("wifi" in facts)
    text += f" It was praised once or twice by {rng.choice(['Osvik', 'Kelvik'])}." * (number % 10 == 0)
    return align([Triple(name, relation, value) for relation, value in facts.items()], text)


@pytest.fixture(scope="module")
def vocabulary():
    rng = random.Random(0)
    words = {"land": ["land"], "familyFriendly": ["family", "friendly"], "wifi": ["wifi"], "shelf": ["shelf"]}
    return learn_vocabulary([inn(rng, number) for number in range(400)], DataConfig(), words)


def test_paraphrases_are_learnt_whole_and_for_the_right_value(vocabulary):
    assert {fact: set(phrases) for fact, phrases in vocabulary.phrases.items()} == {
        "\nNorland": {"Norlandish"},
        "familyFriendly\nyes": {"kid friendly", "welcomes children"},
        "familyFriendly\nno": {"not kid friendly"},
    }
    assert (vocabulary.said["familyFriendly"], vocabulary.said["shelf"]) == (USUALLY, NEVER)


def paraphrases_of(value, said, subjects=99, other="Selmere"):
    """Return what is learnt for a value from texts that have `said` in its place, among texts about other values."""
    pairs = [(f"Inn{number % subjects}", value, phrase) for number, phrase in enumerate(said)]
    pairs += [(f"Inn{number}", "Selmere", other) for number in range(60)]
    alignments = [
        with_slots(align([Triple(name, "has", given)], f"{name} is in the list of {phrase}."), {})
        for name, given, phrase in pairs
    ]
    return [phrase for phrases in learn_phrases(alignments, {"has": ["has"]}).values() for phrase in phrases]


@pytest.mark.parametrize(
    ("value", "said", "learnt"),
    [
        pytest.param("Royal_Osvik_Rowing_Club", ["Osvik Rowing"] * 4, ["osvik rowing"], id="most of a name"),
        pytest.param("Royal_Osvik_Rowing_Club", ["Royal"] * 4, [], id="a scrap of a name"),
        pytest.param("Leeks, barley, oil", ["barley leeks"] * 4, [], id="most of a list"),
        pytest.param("12 berths", ["twelve bunks"] * 4, ["twelve bunks"], id="the same number"),
        pytest.param("12 berths", ["14 bunks"] * 4, [], id="another number"),
        pytest.param("Clerk", ["public servant"] * 6 + ["servant"] * 3, ["public servant"], id="a fragment"),
        pytest.param("no", ["not"] * 9, [], id="a negation that names nothing"),
        pytest.param("Norland", ["Selmere"] * 4, [], id="a slip for another value"),
        pytest.param("Norland", ["Selmere"] * 9, ["selmere"], id="a common synonym"),
        pytest.param("Norland", ["fjords"] * 9 + list(map(str, range(30))), [], id="a value that is left out"),
        pytest.param("Norland", ["fjords"] * 4 + ["Norland fjords"] * 2, ["fjords"], id="also beside its value"),
        pytest.param("Norland", ["fjords"] * 4 + ["Norland fjords"] * 4, [], id="as often beside its value"),
    ],
)
def test_a_paraphrase_must_say_the_whole_value_and_no_other(value, said, learnt):
    assert paraphrases_of(value, said) == learnt


def test_a_paraphrase_takes_in_no_grammar():
    said = ["old Norlish", "the Norlish", "for Norlish", "for Norlish", "for Norlish", "for Norlish"]
    assert paraphrases_of("Norland", said, other="for Selmere") == ["norlish"]


def test_a_paraphrase_needs_several_subjects_unless_it_looks_like_the_value():
    assert paraphrases_of("Norland", ["fjords"] * 4, subjects=2) == []
    assert paraphrases_of("Norland", ["Norlish"] * 4, subjects=2) == ["norlish"]


def test_in_triples_a_phrase_for_both_a_yes_and_a_no_says_neither():
    pairs = [("sauna", "yes", "Steam? Sure."), ("sauna", "no", "Steam? Never.")]
    alignments = [
        with_slots(align([Triple(f"Inn{number}", relation, value)], text), {})
        for number in range(20)
        for relation, value, text in [*pairs, ("beds", "2", "It has 2.")]
    ]
    learnt = learn_phrases(alignments, {"sauna": ["sauna"], "beds": ["beds"]})
    assert not any("steam" in phrases for phrases in learnt.values())


def test_a_name_beside_one_fact_stays_unlicensed_and_one_in_every_text_is_free():
    texts = [f"Inn{number} has {number + 10} beds, says the Guide." for number in range(20)]
    alignments = [align([Triple(f"Inn{n}", "beds", str(n + 10))], text) for n, text in enumerate(texts)]
    alignments += [align([Triple("Kiln", "age", "90")], "Kiln is 90 in Osvik, says the Guide.")] * 5
    vocabulary = learn_vocabulary(alignments, DataConfig(), {"beds": ["beds"], "age": ["age"]})
    assert (vocabulary.guarded, vocabulary.licences) == (["Osvik"], {})


def test_a_paraphrase_puts_its_triple_in_the_plan(vocabulary):
    triples = [Triple("Kiln", "familyFriendly", "no"), Triple("Kiln", "land", "Norland")]
    alignment = align(triples, "The Norlandish Kiln is not kid-friendly.")
    assert [step.triple for step in find_plan(alignment, as_learnt(alignment, vocabulary))] == [1, 0]


def test_names_are_guarded_and_a_unit_is_licensed_by_its_relation(vocabulary):
    assert {"Osvik", "Kelvik", "MB"} <= set(vocabulary.guarded)
    assert not {"inn", "is", "it"} & set(vocabulary.guarded)
    assert [relation for relation, words in vocabulary.licences.items() if {"mb", "osvik"} & set(words)] == ["wifi"]
    assert "osvik" not in vocabulary.licences["wifi"]


def test_nearby_words_tell_which_of_two_equal_values_is_meant():
    def row(width, height, text):
        return align([Triple("Kiln", "width", width), Triple("Kiln", "height", height)], text)

    cues = learn_cues(
        [row("3", "4", f"Kiln is {sizes}.") for sizes in ("3 m wide and 4 m tall", "4 m tall and 3 m wide")]
    )
    mentions = with_slots(row("5", "5", "Kiln is 5 m tall and 5 m wide."), cues).mentions
    assert [mention.slot for mention in mentions] == ["vKiln", "o1", "o0"]


@pytest.mark.parametrize(
    ("extra", "words"),
    [([], "Ada Osvik sails . Osvik 's home is Kelmere ."), ([("sex", "F")], "Ada Osvik sails . Her home is Kelmere .")],
)
def test_a_pronoun_is_learnt_only_where_the_input_gives_a_gender(vocabulary, extra, words):
    triples = [Triple("Ada_Osvik", relation, value) for relation, value in [("home", "Kelmere"), *extra]]
    tokens = as_learnt(align(triples, "Ada Osvik sails. Her home is Kelmere."), vocabulary)
    assert " ".join(token.text.strip("￭") for token in tokens) == words


def test_a_line_break_in_a_relation_is_no_part_of_the_value():
    facts = facts_of(align([Triple("Kiln", "pets\nallowed", "yes")], ""))
    assert facts["o0"].split("\n") == ["pets allowed", "yes"]
