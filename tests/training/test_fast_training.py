"""What makes training cheap must not change what it learns."""

import threading

import keras
import numpy as np
import pytest
import tensorflow as tf
from ferries import ferries

import keras_dcnlg as dcnlg
from keras_dcnlg.checking.batches import as_dataset
from keras_dcnlg.training.checker import checker_in_training, train_checker
from keras_dcnlg.training.fitting import Muon, warm_cosine


def test_muon_makes_the_updates_of_kerass():
    shapes = {"wide": (4, 12), "tall": (9, 3), "bias": (5,), "table": (6, 4)}
    rate, clip = warm_cosine(0.05, 6, 2), {"global_clipnorm": 1.0}
    decays = {"weight_decay": 0.1, "adam_weight_decay": 0.1}
    theirs = keras.optimizers.Muon(rate, momentum=0.9, adam_beta_2=0.98, exclude_layers=["table"], **decays, **clip)
    ours = Muon.from_config(Muon(rate, 0.1, ["table"], **clip).get_config())
    results = []
    for optimizer in (theirs, ours):
        rng = np.random.default_rng(0)
        variables = [
            keras.Variable(rng.normal(size=shape), dtype="float32", name=name) for name, shape in shapes.items()
        ]
        for _ in range(5):
            optimizer.apply([tf.constant(rng.normal(size=one.shape), tf.float32) for one in variables], variables)
        results.append(np.concatenate([one.numpy().ravel() for one in variables]))
    np.testing.assert_allclose(*results, atol=1e-5)


@pytest.mark.slow
def test_a_batch_in_shards_gives_the_same_step(prep, train):
    whole = dcnlg.models.Seq2Seq(prep, units=8, dropout=0.0, name_dropout=0.0, relation_dropout=0.0)
    split, start = whole.clone(), whole.get_weights()
    split.shards = 2
    pairs = prep.pairs(train).of_rows(np.arange(8))  # An odd batch, and then one of a single row.
    logs = []
    for model in (whole, split):
        model.compile(keras.optimizers.SGD(0.1))
        logs.append(model.fit(pairs.dataset(7, shuffle=False), shuffle=False, verbose=0).history)
    assert logs[1] == {name: pytest.approx(values, rel=1e-4) for name, values in logs[0].items()}
    assert not np.allclose(whole.get_weights()[0], start[0])
    for ours, theirs in zip(split.get_weights(), whole.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.slow
def test_a_checker_is_the_same_whatever_runs_beside_it(prep, train):
    config = dcnlg.Config().updated({"checker": {"texts": 200, "units": 8}})
    with checker_in_training(prep, train, config, False) as finished:
        keras.utils.set_random_seed(7)
        model = dcnlg.models.Seq2Seq(prep, units=8)
        model.compile("adam")
        model.fit(train[:64], verbose=0)
        beside = finished()
    np.testing.assert_equal(beside.get_weights(), train_checker(prep, train, config, False).get_weights())


def test_an_error_beside_a_checker_ends_its_training(prep, train):
    endless, before = dcnlg.Config().updated({"checker": {"texts": 10**9}}), set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), checker_in_training(prep, train[:20], endless, False):
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= before


def test_no_dataset_has_the_tuning_thread_that_can_stall_the_end_of_a_fit(prep, dev):
    of_checker = as_dataset([dict.fromkeys(("facts", "words"), np.ones((1, 1), "float32"))])
    assert [dataset.options().autotune.enabled for dataset in (of_checker, prep.dataset(dev))] == [False, False]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "is_tuned"), [("seed=0", False), ("decoding.free=true", True), ("hierarchy.epochs=1", True)]
)
def test_a_tables_experts_are_tuned_only_if_the_networks_write_or_a_setting_asks(setting, is_tuned, tmp_path):
    small = ["model.units=16", "training.epochs=1", "training.logged_inputs=0", "checker.enabled=false"]
    config = dcnlg.Config().with_assignments([*small, "hierarchy.branches=[2]", setting])
    dcnlg.train(dcnlg.read(ferries(0, 200), subject="name", text="text"), config=config, out=tmp_path, verbose=False)
    run = dcnlg.load(tmp_path)
    assert (run.leaves, run.tuned_leaves[0] > 0) == (["1", "2"], is_tuned)
    if not is_tuned:
        routed, flat = (run.generate(ferries(900, 9), free=True, flat=flat) for flat in (False, True))
        assert [result.text for result in routed] == [result.text for result in flat]
        assert {result.expert for result in routed} & {"1", "2"}
