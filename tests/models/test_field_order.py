"""Which encoders depend on the order of the records."""

import dataclasses
import functools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain import randomised

import keras_dcnlg as dcnlg
from keras_dcnlg import layers
from keras_dcnlg.facts.source import RELATION
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.models.records import records_of

rng = np.random.default_rng(0)
RECORDS, LINKS = rng.normal(size=(1, 14, 8)).astype("float32"), rng.integers(4, size=(1, 14, 2))
INVARIANT = {"maxenc": "MaxEncoder", "selfatt": "SelfAttentionEncoder", "linkatt": "LinkedAttentionEncoder"}
DEPENDENT = {"rnnenc": "RnnEncoder", "resatt": "RestrictedAttentionEncoder"}


@functools.cache
def encoder(name):
    layer = getattr(layers, name)(depth=2)
    layer.build(RECORDS.shape)
    return randomised(layer)


def check_permutations(name):
    def states(order):
        links = [LINKS[:, order]] if name == INVARIANT["linkatt"] else []
        return encoder(name)(RECORDS[:, order], *links).numpy()[0]

    in_order = states(list(range(14)))

    @settings(max_examples=12, phases=["generate"])
    @given(st.permutations(range(14)))
    def permuting_the_records_only_permutes_their_states(order):
        np.testing.assert_allclose(states(order), in_order[order], atol=1e-4)

    permuting_the_records_only_permutes_their_states()


@pytest.mark.parametrize("name", INVARIANT.values())
def test_an_order_invariant_encoder_passes_the_permutation_test(name):
    check_permutations(name)


@pytest.mark.parametrize("name", DEPENDENT.values())
def test_an_order_dependent_encoder_fails_it(name):
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        check_permutations(name)


@pytest.fixture(scope="module")
def unplanned(train):
    return dcnlg.Preprocessor(plan=False, sort_triples=False).adapt(train[:100])


@pytest.mark.parametrize("architecture", INVARIANT | DEPENDENT)
def test_with_no_planner_and_no_sorting_only_the_encoder_can_see_a_shuffle(architecture, unplanned, dev):
    chain = [("Pump", "newOwner", "Osvik_Iron"), ("Osvik_Iron", "newCity", "Kel"), ("Pump", "material", "steel")]
    examples = [*dev[:10], dcnlg.Example(chain, ["Osvik Iron, of Kel, is the new owner of Pump, which is steel."])]
    shuffle = random.Random(0).sample
    shuffled = [
        dataclasses.replace(example, triples=shuffle(example.triples, len(example.triples)))
        for example in examples[:-1]
    ]
    shuffled.append(dataclasses.replace(examples[-1], triples=chain[1:] + chain[:1]))
    model = randomised(dcnlg.models.create(unplanned, architecture=architecture, units=8, encoder_layers=1))
    losses = []
    for version in (examples, shuffled):
        batch = next(unplanned.pairs(version).in_order())
        losses.append(token_losses(model(batch), batch["target"], batch["source"] | batch["forms"])[0])
    assert np.allclose(*losses, atol=1e-4) == (architecture in INVARIANT)


def test_a_record_is_a_word_with_its_field_and_its_place_in_it(unplanned):
    example = dcnlg.Example([("Old_Bridge", "material", "wrought iron"), ("Old_Bridge", "location", "Os")], ["Old."])
    records = records_of(next(unplanned.pairs([example]).in_order())["source"], has_plan=False)
    of_values = records["role"][0] != RELATION  # A relation has records too, if no training text has its words.
    vocabulary, row = unplanned.vocabulary, {name: ids[0][of_values].numpy().tolist() for name, ids in records.items()}
    assert [[None, None, *vocabulary.relations][field] for field in row["field"]] == [
        *(None, None, "material", "material", "location")
    ]
    assert row["place"] == [1, 2, 1, 2, 1]
    assert [None, None, *vocabulary.record_words][row["value_word"][1]] == "bridge"
