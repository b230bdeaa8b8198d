import numpy as np
import pytest
import tensorflow as tf
from helpers import ENGLISH, TRIPLES
from hypothesis import given
from hypothesis import strategies as st

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.facts.parsing import pad_triples, parse_requests
from keras_dcnlg.facts.values import relation_words, write_by_rule


def parse(requests, **settings):
    parts, errors = parse_requests(tf.constant(requests), DataConfig(**settings))
    rows = [[tuple(part.decode() for part in triple) for triple in row if triple[0]] for row in parts.numpy()]
    return rows, [error.decode() for error in errors.numpy()]


@given(TRIPLES)
def test_any_triples_survive_a_request(triples):
    assert parse([to_request(triples)], sort_triples=False) == ([triples], [""])


@given(st.lists(TRIPLES, min_size=1, max_size=3), st.booleans())
def test_training_reads_triples_as_the_graph_reads_requests(inputs, sort):
    inputs, config = [triples + triples[:1] for triples in inputs], DataConfig(sort_triples=sort)
    parsed = parse_requests(tf.constant([to_request(triples) for triples in inputs]), config)
    np.testing.assert_array_equal(pad_triples(inputs, config), parsed.parts)


@given(TRIPLES)
def test_sorting_forgets_order_and_repeats(triples):
    (first, second), _ = parse([to_request(triples), to_request(triples[::-1] + triples)])
    assert first == second
    assert sorted(first) == sorted(triples)


@pytest.mark.parametrize(
    ("request_", "triple"),
    [
        ("a|b|c", ("a", "b", "c")),
        ("\ufeff a | b | c \r\n\r\n", ("a", "b", "c")),
        ("a | b | c | d", ("a", "b", "c | d")),
        (r"a\|z | b | C:\temp\\new", ("a|z", "b", "C:\\temp\\new")),
        ("a | b | ends with \\", ("a", "b", "ends with \\")),
    ],
)
def test_requests_as_people_type_them(request_, triple):
    assert parse([request_]) == ([[triple]], [""])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("", "empty"),
        ("a | b | c\n\nno bars", "line 3 has too few parts"),
        ("a |  | c", "line 1 has an empty part"),
        (b"a | b | \xff", "UTF-8"),
        ("a | b | c\n" * 4, "data.max_triples"),
        ("a | b | " + "c" * 99, "data.max_request_bytes"),
    ],
)
def test_a_bad_row_gets_an_error_and_spoils_no_other(bad, message):
    rows, errors = parse([b"x | y | z", bad, b"p | q | r"], max_triples=3, max_request_bytes=100)
    assert message in errors[1]
    assert (rows[::2], errors[::2]) == ([[("x", "y", "z")], [("p", "q", "r")]], ["", ""])


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("Kiln_4", "Kiln 4"),
        ("Kelvik_(board_game)", "Kelvik"),
        ("Osvik_(town),_Norland", "Osvik, Norland"),
        ("Old_Kelvik_(board game)", "Old Kelvik"),
        ("Shirt (large)", "Shirt (large)"),
        ('"Hot glaze"', "Hot glaze"),
        ('"52.0"(minutes)', "52 minutes"),
        ("3.5 (kilometrePerSeconds)", "3.5 kilometre per seconds"),
        ("40 (kWh)", "40 kWh"),
        ("1.10", "1.10"),
        ("007", "007"),
        ('"1931-05-02"', "2 May 1931"),
        ("1931-13-02", "1931-13-02"),
        ("first_last@example.org", "first_last@example.org"),
        ("www.example.org/my_page", "www.example.org/my_page"),
        ("example.org/my_page", "example.org/my_page"),
        ("_", "_"),
    ],
)
def test_new_values_are_written_by_rule(value, written):
    assert write_by_rule(tf.constant([value]), "{day} {month} {year}", True, ENGLISH)[0].numpy().decode() == written


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        ("firingTemperature", "firing temperature"),
        ("ICAO_locationId", "ICAO location id"),
        ("ISBNNumber", "ISBN number"),
        ("http://example.org/onto#homePort", "home port"),
        ("Größe", "größe"),
        ("<", "<"),
    ],
)
def test_relations_split_into_words(relation, words):
    assert b" ".join(relation_words(tf.constant([relation]))[0].numpy()).decode().strip() == words
