"""Folding in the graph, against the op that the stock server lacks."""

import sys
import unicodedata

import pytest
import tensorflow as tf
import tensorflow_text
from hypothesis import given
from hypothesis import strategies as st

from keras_dcnlg.facts.values import words_of_values
from keras_dcnlg.values.tokens import fold_key
from keras_dcnlg.values.tokens_tf import fold

AWKWARD = st.sampled_from([*"aZ ß-İΣςǅﬁＡ１½™≠한é\u0301\u0323\u0327\u05b4\u05bc\u00ad\u200d\U000e0101", "e\u0301"])


def words(folded):
    return [[fold_key(word.decode()) for word in row] for row in words_of_values(folded).numpy()]


@pytest.mark.parametrize(
    "spellings",
    [
        ["Straße", "STRASSE", "STRAẞE"],
        ["Café", "CAFE\u0301"],
        ["ﬁeld", "Field", "ＦＩＥＬＤ", "fi\u00adeld"],
        ["Việt", "Viê\u0323t", "Vie\u0323\u0302t"],
        ["서울", unicodedata.normalize("NFD", "서울")],
    ],
)
def test_spellings_of_one_word_fold_alike_and_others_do_not(spellings):
    *alike, other = fold(tf.constant([*spellings, spellings[0] + "\u0300"])).numpy()
    assert len(set(alike)) == 1
    assert other != alike[0]


@given(st.lists(st.lists(AWKWARD, max_size=8).map("".join), min_size=1, max_size=4))
def test_values_have_the_words_that_format_1_gave_them(values):
    found = [[word.decode() for word in row] for row in words_of_values(fold(tf.constant(values))).numpy()]
    assert found == words(tensorflow_text.case_fold_utf8(values))


def test_every_character_folds_as_icu_folds_it():
    known = [sign for sign in map(chr, range(1, sys.maxunicode + 1)) if unicodedata.category(sign) not in "Cn Cs Co"]
    ours, theirs = (
        [fold_key(folded.decode()) for folded in function(tf.constant(known)).numpy()]
        for function in (fold, tensorflow_text.case_fold_utf8)
    )
    assert [sign for sign, a, b in zip(known, ours, theirs, strict=True) if a != b] == []
