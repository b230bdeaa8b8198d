import numpy as np
import pytest
import tensorflow as tf
from helpers import TRIPLES
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg.alignment import dates
from keras_dcnlg.alignment.pairs import align
from keras_dcnlg.alignment.slots import facts_of
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.text.featuriser import Featuriser
from keras_dcnlg.text.parsing import pad_triples, parse_requests
from keras_dcnlg.text.realiser import join_pieces, write_pieces
from keras_dcnlg.text.source import lay_out
from keras_dcnlg.text.values import write_by_rule
from keras_dcnlg.text.words import relation_words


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
    (one, other), _ = parse([to_request(triples), to_request(triples[::-1] + triples)])
    assert one == other
    assert sorted(one) == sorted(triples)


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
        ("_", "_"),
    ],
)
def test_new_values_are_written_by_rule(value, written):
    assert write_by_rule(tf.constant([value]), "{day} {month} {year}", True)[0].numpy().decode() == written


@pytest.mark.parametrize("style", dates.STYLES)
def test_the_graph_writes_dates_as_alignment_reads_them(style):
    values = ["1931-05-02", "2001-12-23", "1999-01-11"]
    written = write_by_rule(tf.constant(values), style, False).numpy()
    assert [text.decode() for text in written] == [dates.spellings(value)[style] for value in values]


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


@pytest.mark.parametrize(
    ("relation", "value", "taught", "text"),
    [
        ("exit", "oven", "a exit, a oven, an the", "an exit, an oven, an the"),
        ("unit", "8 m wall", "an unit, a 8 m wall, the", "a unit, an 8 m wall, the"),
        ("hour", "The Pit", "a hour, the The Pit, an the", "an hour, The Pit, an the"),
    ],
)
def test_articles_are_mended_before_what_is_copied(relation, value, taught, text):
    assert realised([("Kiln", relation, value)], f"Kiln has {taught}") == f"Kiln has {text}"


@pytest.mark.parametrize(
    ("triples", "text"),
    [
        ([("Osvik_F.C.", "owner", "iBoat")], "The team's owner (for now) is iBoat. iBoat runs Osvik F.C."),
        ([("plum cake", "price", "£5")], 'Plum cake is a "well-known" dish; it costs £5! Élan, too.'),
        ([("Kiln", "is", "oven"), ("Kiln", "has", "unit")], "Kiln is an oven in the yard, with a unit."),
        ([("橋", "場所", "東京")], "橋は東京にある。"),
    ],
)
def test_a_reference_is_realised_as_it_was_written(triples, text):
    assert realised(triples, text) == text


def realised(triples, text):
    examples = [dcnlg.Example(triples, [text])]
    prep = dcnlg.Preprocessor().adapt(examples)
    batch, _, _ = next(iter(prep.dataset(examples)))
    source, strings = lay_out(prep.featuriser(next(prep.parse(examples))), batch["triples"])
    tokens = batch["target"] | {"form": tf.zeros_like(batch["target"]["key"])}
    pieces = write_pieces(tokens, source, strings | {"form_text": tf.constant([[""]])}, prep.vocabulary)
    return join_pieces(pieces)["text"][0].numpy().decode()


def test_long_references_give_one_counted_warning():
    examples = [dcnlg.Example([("Kiln", "n", str(n))], [f"Kiln is {n}. It is very hot indeed."]) for n in range(3)]
    with pytest.warns(dcnlg.DataWarning, match="3 references longer than 5 words") as caught:
        prep = dcnlg.Preprocessor(max_words=5).adapt(examples)
        prep.dataset(examples)
    assert len([warning for warning in caught if warning.category is dcnlg.DataWarning]) == 1
    assert "hot" not in prep.vocabulary.words


def test_an_epoch_holds_each_pair_once_in_a_new_order(prep, dev):
    def lengths(dataset):
        return [int(length) for _, words, _ in dataset for length in np.count_nonzero(words, axis=1)]

    dataset = prep.dataset(dev, batch_size=16)
    first, second = lengths(dataset), lengths(dataset)
    assert first != second
    assert sorted(first) == sorted(second) == sorted(prep.pairs(dev).lengths("target"))
    assert first == lengths(prep.dataset(dev, batch_size=16))


def test_references_that_agree_are_drawn_more_often():
    references = [
        "Kiln burns wood.",
        "Kiln burns wood daily.",
        "Kiln burns wood too.",
        "For fuel, wood is what goes in Kiln.",
    ]
    examples = [dcnlg.Example([("Kiln", "fuel", "wood")], references)]
    data = dcnlg.Preprocessor().adapt(examples).dataset(examples, weighted=True)
    drawn = [length for _ in range(20) for _, words, _ in data for length in np.count_nonzero(words, axis=1)]
    assert len(drawn) == 80
    assert sum(length > 8 for length in drawn) < 5


@given(TRIPLES, st.booleans())
def test_the_graph_names_slots_as_alignment_does(prep, triples, is_table):
    triples = [*triples, (triples[0][2], "is", "Yes"), (triples[0][0], "in", '"Osvik"'), ("Kiln", "at", "東京")]
    alignment = align([Triple(*triple) for triple in triples], "", is_table)
    described = Featuriser(prep.vocabulary, is_table)(tf.constant([triples]))
    assert [name.decode() for name in described["name"][0, :, 1].numpy()] == alignment.slots
    assert [fact.decode() for fact in described["fact"][0, :, 1].numpy()] == [
        facts_of(alignment)[slot] for slot in alignment.slots
    ]


def test_a_preprocessor_must_be_adapted_once(prep, dev):
    with pytest.raises(dcnlg.InputError, match="adapt"):
        dcnlg.Preprocessor().dataset(dev)
    with pytest.raises(dcnlg.InputError, match="adapted already"):
        prep.adapt(dev)
