"""How texts word a table's flags and categories."""

import random

from helpers import ENGLISH

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.learning import learn_vocabulary
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY
from keras_dcnlg.config.sections import DataConfig
from keras_dcnlg.data.example import Triple
from keras_dcnlg.language.base import get_language
from keras_dcnlg.values.keys import relation_of


def learnt(row, language=ENGLISH, count=300):
    rng = random.Random(0)
    examples = dcnlg.read([{"name": f"Inn{number}"} | row(rng, f"Inn{number}") for number in range(count)], text="text")
    columns = examples[0].columns
    table = infer_table(examples, columns, language, {})
    align = Aligner(language, True, table)
    alignments = [align([Triple(*fact) for fact in table.facts(one.triples)], one.references[0]) for one in examples]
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
