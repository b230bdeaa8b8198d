"""How texts word a table's flags and categories, and which words its cells license."""

import random

from helpers import ENGLISH

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.learning import learn_vocabulary
from keras_dcnlg.analysis.vocabulary import BY_CELL_WORD, NEVER, USUALLY
from keras_dcnlg.config.sections import DataConfig
from keras_dcnlg.data.example import Triple
from keras_dcnlg.language.base import get_language
from keras_dcnlg.values.keys import relation_of


def learnt(row, language=ENGLISH, count=300, unspelt=None):
    rng = random.Random(0)
    examples = dcnlg.read([{"name": f"Inn{number}"} | row(rng, f"Inn{number}") for number in range(count)], text="text")
    columns = examples[0].columns
    table = infer_table(examples, columns, language, {})
    for name, values in (unspelt or {}).items():
        table.columns[name] = table.columns[name].model_copy(update={"unspelt": values})
    align = Aligner(language, True, table)
    alignments = [
        align([Triple(*fact) for fact in table.facts(example.triples)], example.references[0]) for example in examples
    ]
    words = {name: name.split("_") for name in table.columns}
    return learn_vocabulary(alignments, DataConfig(columns=columns), words)


def test_a_category_that_is_never_copied_is_learnt_in_all_its_inflections():
    def row(rng, name):
        price, stem = rng.choice([("low", "levn"), ("high", "luxusn"), ("mid", "průměrn")])
        return {"price": price, "text": f"{name} je {stem}{rng.choice(['á', 'é', 'ou'])} hospoda."}

    vocabulary = learnt(row, get_language("cs"))
    assert set(vocabulary.phrases["price\nlow"]) == {"levná", "levné", "levnou"}
    assert (vocabulary.said["price"], vocabulary.uncopied_columns) == (USUALLY, ["price"])


def test_a_no_keeps_its_negation_and_is_never_the_word_no():
    def row(rng, name):
        pets = rng.choice(["TRUE", "FALSE"])
        return {"pets": pets, "text": f"{name} has no bar. Pets are {'welcome' if pets == 'TRUE' else 'not allowed'}."}

    vocabulary = learnt(row)
    assert vocabulary.phrases == {"pets\nyes": ["Pets are welcome"], "pets\nno": ["Pets are not allowed"]}
    assert set(vocabulary.uncopied) == set(vocabulary.phrases)


def test_flags_that_are_always_filled_together_are_told_apart_by_their_names():
    def row(rng, name):
        cells = {"has_sauna": rng.choice(["yes", "no"]), "has_pool": rng.choice(["yes", "no"])}
        clauses = [f"{'a' if cell == 'yes' else 'no'} {column[4:]}" for column, cell in cells.items()]
        if rng.random() < 0.5:
            return {"stars": "3", "text": f"{name} has 3 stars."}
        return cells | {"text": f"{name} has {', and '.join(clauses)}."}

    for fact, phrases in learnt(row).phrases.items():
        assert {phrase.split()[-1] for phrase in phrases} == {relation_of(fact)[4:]}


def test_a_value_that_needs_no_words_is_left_out_while_its_column_is_said():
    def row(rng, name):
        cells = {"heated": rng.choice(["yes", "no"]), "depth": rng.choice(["-999", *map(str, range(1, 4))])}
        text = f"{name} is a pool." + " It is heated." * (cells["heated"] == "yes")
        return cells | {"text": text + f" It is {cells['depth']} m deep." * (cells["depth"] != "-999")}

    vocabulary = learnt(row)
    assert set(vocabulary.left_out) == {"heated\nno", "depth\n-999"}
    assert vocabulary.said == {"heated": USUALLY, "depth": USUALLY}


def test_words_that_only_go_with_a_value_do_not_say_it():
    def row(rng, name):
        wing = rng.choice(["east", "west"])
        views = [f"{letter * 3}{'ford' if wing == 'east' else 'holm'}{letter}" for letter in "abcdefghij"]
        return {"wing": wing, "beds": "2", "text": f"{name} has 2 beds, and looks on {wing[0]}{rng.choice(views)}."}

    vocabulary = learnt(row)
    assert (vocabulary.phrases, vocabulary.said["wing"]) == ({}, NEVER)


def test_letter_case_and_singulars_are_learnt():
    def row(rng, name):
        kind, baths = rng.choice(["TOWN HOUSE", "COTTAGE"]), rng.randint(2, 5)
        return {"kind": kind, "baths": str(baths), "text": f"{name} is a {kind.lower()} with {baths} bathrooms."}

    vocabulary = learnt(row, count=40)
    assert (vocabulary.cases, vocabulary.singulars) == ({"kind": "lower"}, {"bathrooms": "bathroom"})


def test_the_word_for_one_item_of_a_list_does_not_say_those_that_come_with_it():
    def row(rng, name):
        sports = rng.choice([["rowing", "sailing"], ["rowing", "sailing"], ["rowing"], ["sailing"], ["golf"]])
        gear = " and ".join({"rowing": "oars", "sailing": "yachts", "golf": "clubs"}[sport] for sport in sports)
        return {"sports": "; ".join(sports), "text": f"{name} lends {gear}."}

    assert learnt(row).phrases["sports\nrowing"] == ["oars"]


def test_a_long_cell_guards_its_own_words_and_licenses_those_that_go_with_them():
    def row(rng, name):
        kind, part = rng.choice([("shirt", "sleeves"), ("watch", "hands"), ("boot", "laces")])
        title = " ".join([*("".join(rng.choices("abcdefg", k=6)) for _ in range(3)), kind])
        return {"title": title, "text": f"{name} sells a {kind} with long {part}."}

    vocabulary = learnt(row, count=60)
    assert set(vocabulary.guarded) == {"shirt", "sleeves", "watch", "hands", "boot", "laces"}
    assert vocabulary.licences[f"{BY_CELL_WORD}shirt"] == ["sleeves"]


def test_a_no_loses_the_rare_phrase_that_a_yes_has_too():
    def row(rng, name):
        sauna = rng.choice(["yes", "no"])
        said = "has a sauna" if sauna == "yes" else "lacks sauna" if rng.random() < 0.9 else "has, sadly, a sauna, shut"
        return {"sauna": sauna, "text": f"{name} has a bar and {said}."}

    assert learnt(row).phrases["sauna\nno"] == ["lacks sauna"]


def test_the_words_between_two_flags_belong_to_neither():
    def row(rng, name):
        cells = {"garden": rng.choice(["yes", "no"]), "library": rng.choice(["yes", "no"])}
        said = [f"{'a' if cell == 'yes' else 'no'} {column}" for column, cell in cells.items()]
        return cells | {"text": f"{name} has {said[0]} {'nor' if cells['garden'] == 'no' else 'and'} {said[1]}."}

    assert learnt(row).phrases["garden\nno"] == ["garden"]


def test_a_flags_phrase_has_the_word_for_its_topic():
    def row(rng, name):
        if (kids := rng.choice(["yes", "no", "", ""])) == "no":
            return {"kids": kids, "text": f"{name} is {rng.choice(['not', 'not', 'not at all made'])} for children."}
        return {"kids": kids, "beds": "2", "text": f"{name} is for {'children' if kids else 'sale'}."}

    assert all("children" in phrase for phrase in learnt(row).phrases["kids\nno"])


def test_the_word_for_one_value_does_not_say_a_choice_of_two():
    def row(rng, name):
        words = {"Czech": "českou", "German": "německou", "Thai": "thajskou", "Greek": "řeckou", "Irish": "irskou"}
        food = rng.choice([*words, "Czech or German"])
        return {"food": food, "text": f"{name} vaří {', i '.join(words[part] for part in food.split(' or '))}."}

    phrases = learnt(row, get_language("cs")).phrases
    assert "českou" not in phrases.get("food\nCzech or German", ())


def test_a_value_that_texts_spell_only_by_chance_needs_a_phrase_in_nearly_all_of_them():
    def row(rng, name):
        state = rng.choice(["new", "used", "used", "used"])
        remark = " It is used." if state == "used" else " It is boxed." * (rng.random() < 0.5)
        return {"state": state, "text": f"{name} is for sale.{remark}"}

    assert "state\nnew" in learnt(row).phrases
    assert learnt(row, unspelt={"state": ["new"]}).phrases == {}


def test_a_phrase_does_not_end_in_a_function_word():
    def row(rng, name):
        view, side = rng.choice(["sea", "hill"]), "".join(rng.choices("abcdefg", k=6))
        said = f"looks on {side}" if view == "sea" else f"is on a hill, and looks {side}"
        return {"view": view, "text": f"{name} {said}."}

    assert not any(phrase.endswith(" on") for phrase in learnt(row).phrases.get("view\nsea", ()))
