"""Each rule gives the same in Python and in the graph."""

from decimal import Decimal
from functools import partial

import pytest
import tensorflow as tf
from helpers import PARTS, TRIPLES, align
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_dcnlg.analysis.alignment.slots import facts_of
from keras_dcnlg.data.example import Triple
from keras_dcnlg.language.base import get_language
from keras_dcnlg.values.cells import CASES, NEW_COLUMN, NO_SUBJECT, Column, Table, write_in_case
from keras_dcnlg.values.cells_tf import CellReader
from keras_dcnlg.values.dates import date_spellings, parse_date_style
from keras_dcnlg.values.dates_tf import respell_iso_dates
from keras_dcnlg.values.derived import Derived, Groups
from keras_dcnlg.values.derived_tf import with_derived
from keras_dcnlg.values.formats_tf import write_all_in_case, write_cells
from keras_dcnlg.values.keys import column_key, object_slots, relation_name
from keras_dcnlg.values.keys_tf import column_keys, name_slots, new_relation_names
from keras_dcnlg.values.names import name_phrase
from keras_dcnlg.values.names_tf import name_phrases
from keras_dcnlg.values.number_formats import number_styles
from keras_dcnlg.values.tokens import TOKEN, allowed_pronouns, words_of_cell
from keras_dcnlg.values.tokens_tf import pronouns_of, spaced_words, split_tokens, words_of_cells

LANGUAGES = [get_language(tag) for tag in ("en", "de", "zh", "cs", "fr", "und")]
NUMBERS = st.from_regex(r"-?[0-9]{1,19}(\.[0-9]{1,4})?", fullmatch=True) | PARTS


def strings(tensor):
    return [text.decode() for text in tensor.numpy()]


@given(TRIPLES, st.booleans())
def test_slots(triples, is_table):
    triples = [*triples, (triples[0][2], "is", "Yes"), (triples[0][0], "in", '"Osvik"'), ("Kiln", "at", "東京")]
    alignment = align([Triple(*triple) for triple in triples], "", is_table)
    named = name_slots(tf.constant([triples]), is_table)
    assert strings(named["name"][0, :, 1]) == alignment.slots
    assert strings(named["fact"][0, :, 1]) == [facts_of(alignment)[slot] for slot in alignment.slots]


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.tag)
def test_dates(language):
    values = ["1931-05-02", "2001-12-23", "1999-01-11", "0931-02-31", "1931-13-02", "Kiln"]
    for style in language.date_styles:
        expected = [date_spellings(value, language).get(style, value) for value in values]
        assert strings(respell_iso_dates(tf.constant(values), parse_date_style(style), language)) == expected


@settings(max_examples=15)
@given(
    st.lists(NUMBERS, min_size=8, max_size=24),
    st.sampled_from([style for language in LANGUAGES for style in number_styles(language)]),
)
def test_a_style_rewrites_only_plain_numbers_and_keeps_their_value(values, style):
    written = write_cells(
        tf.constant(values), tf.fill([len(values)], "n"), {"n": [style.as_format()]}, {}, LANGUAGES[0]
    )
    for value, text in zip(values, strings(written[:, 0]), strict=True):
        assert text == (NEW_COLUMN.write(value, style.as_format(), LANGUAGES[0]) or "")
        assert not text or Decimal(text.replace(style.group or "_", "").replace(style.decimal, ".")) == Decimal(value)


@given(
    st.lists(
        st.tuples(
            st.just("Ada"),
            st.sampled_from(["sex", "Gender", "grade", "dbo/pronouns"]),
            st.sampled_from(["F", "m", '"male"', "Female", "she/her", "mail"]),
        ),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(LANGUAGES[:2]),
)
def test_gender(triples, language):
    parts = tf.constant([triples])
    (found,) = strings(pronouns_of({"value": parts[..., ::2], "relation_name": parts[..., 1]}, language))
    assert found.split() == allowed_pronouns(triples, language)


@given(st.text("aZÉé _-.|1\t\xa0", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_columns(name):
    assert strings(column_keys(tf.constant([name]))) == [column_key(name)]
    assert strings(new_relation_names(tf.constant([name]))) == [relation_name(name)]


@given(st.lists(st.sampled_from([*"aZÉΣ _-.:?/(%[]1\t\xa0", "ab", "abc", "Ab", "AB"]), min_size=1).map("".join))
def test_phrases_of_names(name):
    assert strings(name_phrases(tf.constant(["topSpeed", name]))) == ["top speed", name_phrase(name)]


@given(
    st.lists(st.sampled_from(["Kiln", "é", "A7", "Ωμέγα", "12", "(", ")", "-", "£", " ", "; "]), max_size=9).map(
        "".join
    )
)
def test_tokens(text):
    tokens = list(TOKEN.finditer(text))
    assert strings(split_tokens(tf.constant([text]))[0]) == [token[0] for token in tokens]
    (words,) = strings(spaced_words(tf.constant([f"{text} 1,533.5"])))
    assert words.split() == [token[0].lower() for token in TOKEN.finditer(f"{text} 1,533.5") if token["word"]]


TABLE = Table(
    columns={
        "pets": Column(kind="flag", spellings={"true": "yes", "nein": "no", "none": ""}),
        "stops": Column(kind="list", separators=",;|", spellings={"os": "Os", "?": "?"}),
        "tags": Column(kind="list", separators="、"),
    }
)
TABLES = [TABLE, TABLE.model_copy(update={"has_subject": False, "subject_relation": "tags"})]
CELLS = st.lists(
    st.sampled_from([*"[]'\", ;|、?-", "TRUE", "Nein", "None", "N/A", "os", "Kel É"]), min_size=1, max_size=6
)
READERS = [CellReader(table) for table in TABLES]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Wyn", "a、b", NO_SUBJECT]),
            st.sampled_from([*TABLE.columns, "new"]),
            CELLS.map("".join).map(str.strip).filter(bool),
        ),
        min_size=1,
        max_size=4,
    ),
    st.integers(0, 1),
)
def test_cells(triples, number):
    facts, _ = READERS[number](tf.constant(triples))
    assert list(dict.fromkeys(tuple(strings(fact)) for fact in facts)) == TABLES[number].facts(triples)


@given(st.lists(st.text("aAéÉ -_1", max_size=7), min_size=1, max_size=4), st.sampled_from(CASES))
def test_casing(values, case):
    assert strings(write_all_in_case(tf.constant(values), case)) == [write_in_case(value, case) for value in values]


@given(st.text("aAé 1.,-&裙子\n", max_size=12))
def test_words_of_cells(cell):
    assert [word.lower() for word in strings(words_of_cells(tf.constant([cell]))[0])] == words_of_cell(cell)


def test_a_name_that_one_subject_has_twice_is_two_slots():
    triples = [("Ida", "birthPlace", "Kelm"), ("Ida", "deathPlace", "Kelm"), ("Os", "city", "Kelm")]
    assert (
        strings(name_slots(tf.constant([triples]), False)["name"][0, :, 1])
        == object_slots(triples, False)
        == ["o0", "o1", "vKelm"]
    )


ROW_CELLS = st.sampled_from(["", "0", "7", "-2.5", "7.0", "$7", "3 km", "Free", "2024-02-29", "2023-05", "2 BHK Flat"])
GROUPED = Table(
    columns={"d": Column(kind="date"), "e": Column(kind="date"), "home x": Column(kind="number", units=["$"])},
    groups=Groups(pairs={"x": ("home x", "away x"), "y": ("d", "e")}, by="x", named_by="y"),
    derived={
        "ratio": Derived(expression="{higher x} / {lower x}"),
        "time": Derived(expression="months({d}, {e})", dependents=["lower x"], is_optional=False),
        "kind": Derived(expression="last_word({away x})"),
        "size": Derived(cases={"big": ["{ratio} > 1", "{d} is filled"], "late": ["{d} > {e}"]}, wordings={}),
        "free": Derived(
            cases={"yes": ['{home x} = "free"'], "part": ["number({away x}) <= 2"], "seven": ['number({away x}) = "7"']}
        ),
    },
)
STRINGS, INTS = tf.TensorSpec([None, 3], tf.string), tf.TensorSpec([None], tf.int32)
derived_in_graph = tf.function(
    partial(with_derived, GROUPED), input_signature=[STRINGS, INTS, tf.TensorSpec([], tf.int32)], autograph=False
)


@given(st.lists(st.tuples(*[ROW_CELLS] * 4), min_size=1, max_size=5))
def test_derived_facts(rows):
    inputs = [
        [("s", *cell) for cell in zip(("home x", "away x", "d", "e"), row, strict=True) if cell[1]] for row in rows
    ]
    parts = tf.reshape(tf.constant([triple for triples in inputs for triple in triples], tf.string), [-1, 3])
    owners = tf.constant([at for at, triples in enumerate(inputs) for _ in triples], tf.int32)
    facts, owners = derived_in_graph(parts, owners, len(rows))
    found = [(int(at), tuple(strings(fact))) for at, fact in zip(owners, facts, strict=True)]
    assert found == [(at, fact) for at, triples in enumerate(inputs) for fact in GROUPED.facts(triples)]
