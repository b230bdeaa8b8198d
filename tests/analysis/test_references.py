"""Which references, and which parts of them, training learns from."""

import random

import numpy as np
import pytest
from helpers import ENGLISH, align

from keras_dcnlg.analysis.alignment.plans import delexicalise
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.forms import other_forms, usual_forms
from keras_dcnlg.analysis.learning import as_learnt, learn_vocabulary
from keras_dcnlg.analysis.references import reference_weights, tokens_to_learn
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple
from keras_dcnlg.language import ClauseWords


def kiln(text, name="Kiln", relation="fuel", value="wood"):
    return with_slots(align([Triple(name, relation, value)], text), {})


def weights_of(groups, sharpness=18.0):
    alignments = [alignment for group in groups for alignment in group]
    inputs = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return reference_weights(alignments, [delexicalise(alignment, {}) for alignment in alignments], inputs, sharpness)


def test_of_two_references_the_one_that_other_inputs_share_weighs_more():
    groups = [[kiln("Kiln burns wood."), kiln("Into Kiln goes wood.")]]
    groups += [[kiln(f"Oven{number} burns peat.", f"Oven{number}", value="peat")] for number in range(5)]
    common, rare, *single = weights_of(groups)
    assert common > 10 * rare
    assert (common + rare, single) == (pytest.approx(2), pytest.approx([1] * 5))
    assert list(weights_of(groups, 0.0)) == [1] * 7


def test_the_copies_of_a_long_formula_count_as_one():
    def group(number):
        texts = (f"Oven{number} provides heat . It is fired with wood . Its fuel is stored in a shed .", "It is wood.")
        return [kiln(text, f"Oven{number}") for text in texts]

    formula, short = weights_of([group(number) for number in range(9)], 1e-9)[:2]
    assert short / formula == pytest.approx(9)


@pytest.mark.parametrize(("has_own_story", "last_word"), [(True, "wood"), (False, "today")])
def test_sentences_without_a_value_are_learnt_only_if_they_are_stock_phrases(has_own_story, last_word):
    rng = random.Random(0)
    endings = ["".join(rng.choices("abcdefg", k=9)) if has_own_story and turn % 4 else "today" for turn in range(200)]
    alignments = [kiln(f"Kiln burns wood. See it {ending}.") for ending in endings]
    vocabulary = learn_vocabulary(alignments, DataConfig(), {"fuel": ["fuel"]})
    assert as_learnt(alignments[0], vocabulary)[-2].text == last_word
    assert ("see" in vocabulary.words) != has_own_story


@pytest.mark.parametrize(
    ("text", "learnt"),
    [
        ("Kiln ( 1901 - 4 May 1970 ) is old.", "Kiln ( 1901 ) is old ."),
        ("Kiln (shut in May) dates from 1901.", "Kiln dates from 1901 ."),
        ("Kiln (built in 1901) shut in May.", "Kiln ( built in 1901 ) shut in May ."),
        ("Kiln dates from 1901. It shut in May. It is old.", "Kiln dates from 1901 . It is old ."),
    ],
)
def test_unsupported_brackets_and_sentences_are_left_out(text, learnt):
    tokens = delexicalise(kiln(text, relation="built", value="1901"), {})
    kept = tokens_to_learn(tokens, [token.text == "May" for token in tokens], ClauseWords())
    assert " ".join(token.text.strip("￭") for token, keep in zip(tokens, kept, strict=True) if keep) == learnt


@pytest.mark.parametrize(
    ("text", "learnt"),
    [
        ("Kiln opened in 1901, on Monday night.", "Kiln opened in 1901 ."),
        ("On Monday, Kiln opened in 1901.", "Kiln opened in 1901 ."),
        ("Kiln opened on Monday in 1901 at last.", "Kiln opened in 1901 at last ."),
        ("Kiln opened on a Monday of 1901.", "Kiln opened on a Monday of 1901 ."),
    ],
)
def test_a_table_loses_an_unsupported_phrase_that_says_no_value(text, learnt):
    tokens = delexicalise(kiln(text, relation="built", value="1901"), {})
    kept = tokens_to_learn(tokens, [token.text == "Monday" for token in tokens], ENGLISH.clause_words)
    assert " ".join(token.text.strip("￭") for token, keep in zip(tokens, kept, strict=True) if keep) == learnt


@pytest.mark.parametrize("value", ["12.5 (metres)", '"12.5"(metres)'])
def test_no_learnt_form_of_a_quantity_loses_its_unit(value):
    texts = ["Kiln has a height of 12.5."] * 6 + ["Kiln is 12.5 metres high."]
    alignments = [kiln(text, relation="height", value=value) for text in texts]
    forms = usual_forms(alignments, 10)
    assert forms[value] == "12.5 metres"
    assert other_forms(alignments, forms, False, 10) == {}


def test_a_common_misspelling_is_no_form_of_a_name():
    texts = ["Kiln is run by Osvik Kelmire."] * 6 + ["Kiln is run by Osvik Kelmere."]
    alignments = [kiln(text, relation="owner", value="Osvik_Kelmere") for text in texts]
    assert all(len(alignment.mentions) == 2 for alignment in alignments)
    forms = usual_forms(alignments, 10)
    assert (forms["Osvik_Kelmere"], other_forms(alignments, forms, False, 10)) == ("Osvik Kelmere", {})
