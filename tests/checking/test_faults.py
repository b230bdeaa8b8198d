"""The faults that the checker trains on, and the verdict's words."""

import random

import numpy as np
import pytest
from helpers import align

from keras_dcnlg import Doubt, Verdict
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.checking import Checker, faults
from keras_dcnlg.checking.batches import make_batches
from keras_dcnlg.checking.reasons import CONTRADICTED, FINE, NO_LABEL, SAID, WRONG_RELATION, WRONG_SUBJECT, read_review
from keras_dcnlg.checking.samples import Pool, true_sample, with_new_relations
from keras_dcnlg.checking.verdict import commonest_reasons
from keras_dcnlg.data import Triple


@pytest.fixture(scope="module")
def pool(prep, train):
    alignments = [one for own in prep.align(train) for one in own]
    vocabulary = prep.vocabulary
    return Pool((true_sample(one, as_learnt(one, vocabulary), vocabulary) for one in alignments), vocabulary)


def test_a_spoilt_sample_has_a_new_label_of_fault_and_leaves_its_original_alone(pool):
    rng, spoilt = random.Random(0), 0
    for sample in (one.without_unsaid_facts() for one in pool.samples):
        before = repr(sample)
        if other := faults.with_fault(sample, pool, rng):
            labels = {one.label for one in (*other.facts, *other.words)}
            assert labels - {SAID, FINE, NO_LABEL}, other
            spoilt += 1
        assert repr(sample) == before
    assert spoilt > 0.8 * len(pool.samples)


def test_two_things_that_trade_places_spoil_only_their_own_facts(prep, pool):
    triples = [Triple("Osvik", "country", "Norland"), Triple("Norland", "capital", "Kelm"), Triple("Osvik", "age", "9")]
    alignment = align(triples, "Osvik, aged 9, is in Norland, whose capital is Kelm.")
    sample = true_sample(alignment, as_learnt(alignment, prep.vocabulary), prep.vocabulary)
    swaps = (faults.swap_things(sample, pool, random.Random(seed)) for seed in range(20))
    found = {tuple(word.text for word in one.words if word.slot): [fact.label for fact in one.facts] for one in swaps}
    assert found["Osvik", "9", "Kelm", "Norland"] == [WRONG_RELATION, WRONG_SUBJECT, SAID]
    assert found["Norland", "9", "Osvik", "Kelm"] == [WRONG_SUBJECT] * 3


def test_a_review_is_read_with_the_escapes_of_a_request():
    first, second = read_review("missing | a \\| b | one\\ntwo\ntruncated |  | ")
    assert (first, str(second)) == (Doubt("missing", "a | b", "one\ntwo"), "the text hit the length limit")


@pytest.mark.parametrize(
    ("texts", "passed", "found", "cause"),
    [(50, 48, 0.9, None), (50, 30, 0.9, "fewer than 80%"), (50, 50, 0.4, "cannot tell"), (0, 0, 0.0, "no dev inputs")],
)
def test_a_verdict_warns_of_failing_texts_and_of_a_checker_that_finds_little(texts, passed, found, cause):
    verdict = Verdict(texts=texts, passed=passed, reasons=[], faults_found=found, false_alarms=0.1)
    assert (cause in verdict.warning and "not fit to ship" in str(verdict)) if cause else "warning" not in str(verdict)


@pytest.mark.parametrize(
    ("explained", "by_patterns", "is_fit"), [(0.4, False, False), (0.4, True, True), (0.9, False, True)]
)
def test_networks_whose_training_texts_go_beyond_their_data_are_not_fit(explained, by_patterns, is_fit):
    verdict = Verdict(texts=50, passed=50, reasons=[], faults_found=0.9, explained=explained, by_patterns=by_patterns)
    assert verdict.warning is None if is_fit else "explains only 40%" in verdict.warning


def test_each_common_reason_is_shown_with_its_shortest_text():
    missing, repeated = Doubt("missing", "age", "9"), Doubt("repeated", "", "is in")
    reasons = commonest_reasons(["A long text.", "Short.", "Fine."], [[missing, missing, repeated], [missing], []])
    assert [(one.reason, one.texts, one.example) for one in reasons] == [
        ("missing", 2, "Short."),
        ("repeated", 1, "A long text."),
    ]


def test_a_negation_contradicts_the_fact_after_its_verb(prep, pool):
    alignment = align([Triple("Osvik", "location", "Alm")], "Osvik is located in Alm.")
    sample = true_sample(alignment, as_learnt(alignment, prep.vocabulary), prep.vocabulary)
    spoilt = faults.negate(sample, pool, random.Random(2))
    assert ([word.text for word in spoilt.words[:3]], spoilt.facts[0].label) == (["Osvik", "is", "not"], CONTRADICTED)


def test_what_the_checker_makes_of_a_text_does_not_depend_on_its_labels(prep, pool):
    """A spoilt text's facts have no label. If the checker could see that, it would need to learn no grammar."""
    checker, labelled = Checker([], [], [], units=4), pool.samples[0]
    bare = labelled._replace(facts=[fact._replace(label=NO_LABEL) for fact in labelled.facts])
    batches = (make_batches([one], checker, prep.featuriser, 1)[0] for one in (labelled, bare))
    first, second = (checker({name: ids.astype("int32") for name, ids in one.items()})["words"] for one in batches)
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_new_relation_loses_the_words_that_only_it_had_unless_they_are_another_ones(prep):
    def sample(relation, text):
        alignment = align([Triple("Osvik", relation, "Alm")], text)
        return true_sample(alignment, as_learnt(alignment, prep.vocabulary), prep.vocabulary)

    built, rng = sample("maker", "Osvik was welded by Alm."), random.Random(0)
    pool = Pool([built, sample("owner", "Osvik was bought by Alm.")] * 500, prep.vocabulary)
    misworded = built.with_fact(built.facts[0], built.facts[0]._replace(relation="owner", label=WRONG_RELATION))
    true, false = (with_new_relations(one, pool, rng) for one in (built, misworded))
    assert (true.facts[0].relation, true.own_words()) == ("maker_", ["was", "weldqed", "by", "."])
    assert (false.facts[0].relation, false.words) == ("owner_", built.words)
