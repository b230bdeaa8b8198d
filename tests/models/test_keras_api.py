"""Generators in the hands of someone who knows Keras."""

import copy
import pickle

import keras
import numpy as np
import pytest
from helpers import texts

import keras_dcnlg as dcnlg
from keras_dcnlg.data.shards import Spool


@pytest.fixture
def model(prep):
    model = dcnlg.models.Seq2Seq(prep, units=8, adapter_rank=2)
    model.compile(keras.optimizers.SGD(0.01), run_eagerly=True)
    return model


def test_callbacks_know_that_a_lower_nll_is_better(model, dev, tmp_path):
    callbacks = [
        keras.callbacks.EarlyStopping("val_nll", patience=5),
        keras.callbacks.ModelCheckpoint(tmp_path / "best.weights.h5", "val_nll", 0, True, True),
        keras.callbacks.ReduceLROnPlateau("val_nll"),
    ]
    losses = model.fit(dev[:2], validation_data=dev[:2], epochs=2, callbacks=callbacks, verbose=0).history["val_nll"]
    assert losses[1] < losses[0]
    assert [float(callback.best) for callback in callbacks] == pytest.approx([min(losses)] * 3)


def test_fit_and_evaluate_take_examples_and_a_validation_split(model, prep, dev):
    history = model.fit(dev[:4], batch_size=16, validation_split=0.5, verbose=0).history
    assert set(history) == {"loss", "nll", "val_loss", "val_nll"}
    assert model.evaluate(dev[:2], verbose=0) == pytest.approx(model.evaluate(prep.dataset(dev[:2]), verbose=0))


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda model, dev: model.predict(dev), r"Ensemble\(model\).generate"),
        (lambda model, dev: model.export("folder"), r"Ensemble\(model\).export"),
        (lambda model, dev: model.fit([{"name": "Kiln"}]), "dcnlg.read"),
        (lambda model, dev: model.fit(model.preprocessor.dataset(dev), validation_split=0.1), "validation_data"),
        (lambda model, dev: model.compile("adam", "mse"), "takes no `loss`"),
        (lambda model, dev: model.compile("adam", metrics=["accuracy"]), "takes no `metrics`"),
        (lambda model, dev: model.compile("adam", weighted_metrics=["accuracy"]), "takes no `weighted_metrics`"),
        (lambda model, dev: model.compile("adam", loss_weights=[1]), "takes no `loss_weights`"),
    ],
)
def test_what_cannot_work_says_what_to_call(model, dev, call, advice):
    with pytest.raises(dcnlg.InputError, match=advice):
        call(model, dev)


def test_a_file_that_was_compiled_with_metrics_still_opens(model):
    model.compile_from_config(model.get_compile_config() | {"metrics": ["accuracy"], "loss": "mse"})
    assert isinstance(model.optimizer, keras.optimizers.SGD)


def test_batches_of_another_vocabulary_are_refused_and_those_of_a_saved_copy_are_not(model, prep, dev):
    model.compile("sgd")
    with pytest.raises(dcnlg.InputError, match="another Preprocessor"):
        model.fit(dcnlg.Preprocessor().adapt(dev[:4]).dataset(dev[:4]), shuffle=False, verbose=0)
    saved = dcnlg.Preprocessor.from_config(prep.get_config())
    ours, theirs = (model(next(version.pairs(dev[:2]).in_order()))["words"] for version in (prep, saved))
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("copier", [lambda thing: pickle.loads(pickle.dumps(thing)), copy.deepcopy])
def test_what_users_pickle_pickles(copier, model, prep, dev):
    batch = next(prep.pairs(dev[:2]).in_order())
    np.testing.assert_array_equal(copier(model)(batch)["words"], model(batch)["words"])
    twin = copier(prep)
    assert (twin.vocabulary, twin.examples) == (prep.vocabulary, prep.examples)
    np.testing.assert_array_equal(next(twin.pairs(dev[:2]).in_order())["source"]["word"], batch["source"]["word"])
    assert list(copier(Spool(dev)[1:3])) == dev[1:3]
    assert copier(dcnlg.HierarchyBuilder((2, 4))).config.hierarchy.branches == (2, 4)
    scores = dcnlg.evaluate(dev[:2], ["a text", "another"])
    for thing in (dev, dcnlg.Config(), scores):
        assert copier(thing) == thing
    assert str(copier(dcnlg.InputError("why"))) == "why"


@pytest.mark.slow
def test_an_ensemble_and_its_results_pickle(ensemble, dev):
    results = ensemble.generate(dev[:5])
    twin, saved = pickle.loads(pickle.dumps((ensemble, results)))
    assert saved == results
    assert (texts(twin.generate(dev[:5])), twin.examples) == (texts(results), ensemble.examples)


@pytest.mark.slow
def test_the_python_api_prints_no_warning_of_the_graph_optimiser(python, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    program = """
import keras_dcnlg as dcnlg
examples = dcnlg.sample("dev")[:9]
prep = dcnlg.Preprocessor().adapt(examples)
for name in ("seq2seq", "mem2seq", "transformer", "linkatt"):
    model = dcnlg.models.create(prep, architecture=name, units=8, encoder_layers=1, decoder_layers=1)
    print(len(dcnlg.Ensemble(model).generate(examples[:2])))
"""
    result = python("-c", program)
    assert result.stdout.split() == ["2"] * 4, result.stderr
    optimisers = ("grappler", "meta_optimizer", "loop_optimizer", "op_level_cost", "constant_folding", "remapper")
    assert [line for line in result.stderr.splitlines() if any(name in line for name in optimisers)] == []
