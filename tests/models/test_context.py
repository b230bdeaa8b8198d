"""Mem2Seq's three kinds of context."""

import itertools
import random

import numpy as np
import pytest
import tensorflow as tf
from helpers import texts
from model_helpers import NO_NOISE, serve, trained

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_context
from keras_dcnlg.facts.context import read_contexts

KILN, MILL = [("Kiln", "fuel", "wood")], [("Mill", "river", "Os")]


def words_by_age(prep, slots, row=0):
    """Each turn's known words, the latest or nearest first."""
    entries = ["", "?", "", "", *prep.vocabulary.words]
    ages, words = slots["context_age"][row].numpy(), slots["context_word"][row].numpy()
    turns = (words[(ages == age) & (words > 0)] for age in range(1, ages.max() + 1))
    return [" ".join(entries[word].lower() for word in turn) for turn in turns]


@pytest.fixture(scope="module")
def few():
    fuels = [
        dcnlg.Example([(name, "fuel", fuel)], [f"{name} {verb} {fuel}." for verb in verbs])
        for name, fuel, verbs in (("Kiln", "wood", ["burns", "eats"]), ("Oven", "gas", ["uses"]))
    ]
    both = dcnlg.Example([("Forge", "fuel", "coal"), ("Forge", "river", "Os")], ["Forge takes coal by the Os."])
    return [dcnlg.Example(MILL, ["The Os drives Mill."]), *fuels, both]


def test_the_nearest_pairs_are_never_an_inputs_own(few):
    prep = dcnlg.Preprocessor().adapt(few)
    model = dcnlg.models.Mem2Seq(prep, units=8)
    slots = model.context_of(next(prep.pairs(few).in_order())["source"])
    of_kiln, of_kiln_again, of_oven = (words_by_age(prep, slots, row) for row in (1, 2, 3))
    assert of_kiln == of_kiln_again == ["? uses ? ￭.", "? takes ? by the ? ￭."]
    assert sorted(of_oven) == ["? burns ? ￭.", "? eats ? ￭."]


def test_a_model_with_no_other_input_to_look_up_has_no_context(few):
    prep = dcnlg.Preprocessor().adapt(few[1:2])
    source = next(prep.pairs(few[1:2]).in_order())["source"]
    assert not dcnlg.models.Mem2Seq(prep, units=8).context_of(source)["context_age"].numpy().any()


def test_a_given_context_replaces_the_nearest_pairs_in_its_own_row_only(few):
    prep = dcnlg.Preprocessor().adapt(few)
    given, _ = read_contexts(tf.constant(["| | The river drives", ""]), prep.featuriser, prep.config)
    slots = dcnlg.models.Mem2Seq(prep, units=8).context_of(next(prep.pairs(few[1:2]).in_order())["source"] | given)
    assert words_by_age(prep, slots, 0) == ["the ? drives"]
    assert words_by_age(prep, slots, 1)[0] == "? uses ? ￭."


def test_in_training_the_previous_inputs_bring_their_references_but_never_the_rows_own(few):
    prep = dcnlg.Preprocessor(context="previous").adapt(few)
    slots = next(prep.pairs([*few, few[-1]]).in_order())["context"]
    found = [words_by_age(prep, slots, row) for row in range(6)]
    mill, kiln, oven = "the ? drives ? ￭.", "? burns ? ￭.", "? uses ? ￭."
    assert found == [[], [mill], [mill], [kiln, mill], [oven, kiln], [oven]]
    assert dcnlg.models.Mem2Seq(prep, units=8).store is None


def test_a_bad_context_gets_an_error_and_spoils_no_other(few):
    prep = dcnlg.Preprocessor().adapt(few)
    good = to_context([(MILL, "eats"), (KILN, "burns | \n"), (MILL, "drives")])
    contexts = [b"\xff", "a | b | c", good, "no bars", "a | | c\n| | text", " \n"]
    slots, errors = read_contexts(tf.constant(contexts), prep.featuriser, prep.config)
    causes = [
        "not valid UTF-8",
        "line 1 has a triple with no text",
        "",
        "too few parts",
        "line 1 has an empty part",
        "",
    ]
    for error, cause in zip(errors.numpy(), causes, strict=True):
        assert cause in error.decode() if cause else not error
    assert [words_by_age(prep, slots, row) for row in range(6)] == [[], [], ["drives", "burns ?"], [], [], []]


def test_a_saved_preprocessor_cannot_start_a_model_that_looks_examples_up(prep):
    with pytest.raises(dcnlg.InputError, match="Mem2Seq: needs the training examples"):
        dcnlg.models.Mem2Seq(dcnlg.Preprocessor.from_config(prep.get_config()))


def test_only_a_memory_network_takes_a_context(root):
    with pytest.raises(dcnlg.InputError, match="only a memory network reads a context"):
        dcnlg.Ensemble(root).generate([KILN], context=[[]])


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ([], "0 entries for 1 inputs"),
        (["Some text."], "context 1: should be a list of"),
        ([(MILL, "Text.")], "context 1: should be a list of"),
        ([[([("a", "b")], "Text.")]], "context 1, turn 1"),
    ],
)
def test_a_context_of_the_wrong_shape_is_explained(few, context, message):
    model = dcnlg.models.Mem2Seq(dcnlg.Preprocessor(context="previous").adapt(few), units=8)
    with pytest.raises(dcnlg.InputError, match=message):
        dcnlg.Ensemble(model).generate([KILN], context=context)


@pytest.mark.slow
def test_a_running_text_follows_its_own_last_sentence_in_python_and_in_the_export(tmp_path):
    """Only the text before can tell "Then" from "Also", as they take turns whatever the input."""
    rng = random.Random(0)
    inputs = [[(f"Kiln{number}", "fuel", rng.choice(["wood", "gas"]))] for number in range(200)]
    wanted = [f"{('Then', 'Also')[n % 2]} {triples[0][0]} burns {triples[0][2]}." for n, triples in enumerate(inputs)]
    examples = [dcnlg.Example(triples, [text]) for triples, text in zip(inputs, wanted, strict=True)]
    prep = dcnlg.Preprocessor(context="previous", context_size=1).adapt(examples)
    ensemble = dcnlg.Ensemble(trained(dcnlg.models.Mem2Seq(prep, units=16, **NO_NOISE), examples, 10, 1e-2, 8))

    openers = [text.split()[0] for text in texts(ensemble.generate(inputs[:1] + inputs[2:9:2]))]
    assert all(opener != other for opener, other in itertools.pairwise(openers))

    turns = [[(MILL, "Ignored."), (inputs[5], wanted[number])] for number in (0, 1)]
    results = ensemble.generate([inputs[9]] * 2, context=turns)
    assert [text.split()[0] for text in texts(results)] == ["Also", "Then"]
    version, request = ensemble.export(tmp_path), dcnlg.Example(inputs[9])
    rows = serve(version, [request] * 3, "context", context=np.array([*map(to_context, turns), "a | b | c"], object))
    assert [row["text"] for row in rows] == [*texts(results), ""]
    assert rows[2]["error"].startswith("in the context, line 1")
    # A server mixes the rows of different clients, so none may be another's context.
    assert len({row["text"] for row in serve(version, [request, examples[3], request, request])}) == 2
