import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import texts
from model_helpers import NO_NOISE

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.training.workers import mirrored_strategy


@pytest.fixture(scope="module")
def batch(prep, dev):
    return next(iter(prep.dataset(dev[:4])))[0]


@pytest.mark.slow
def test_stock_fit_learns_with_keras_callbacks_and_resumes_from_a_checkpoint(prep, dev, tmp_path):
    model, data = dcnlg.models.Seq2Seq(prep, units=16), prep.dataset(dev)
    model.compile(optimizer="adam")
    callbacks = [
        keras.callbacks.TensorBoard(tmp_path / "logs"),
        keras.callbacks.ModelCheckpoint(tmp_path / "last.keras"),
    ]
    history = model.fit(data, validation_data=data, epochs=3, callbacks=callbacks, shuffle=False, verbose=0).history
    assert history["val_nll"] == sorted(history["val_nll"], reverse=True)
    assert list((tmp_path / "logs" / "validation").glob("events.*"))
    loaded = keras.saving.load_model(tmp_path / "last.keras")
    assert int(loaded.optimizer.iterations) == 3 * len(data)
    assert loaded.evaluate(data, return_dict=True, verbose=0)["nll"] == pytest.approx(history["val_nll"][-1], rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports",
    ["import keras_dcnlg, keras", "import keras, keras_dcnlg", "import keras_dcnlg, tensorflow, keras"],
)
def test_a_keras_file_opens_after_a_bare_import(root, python, tmp_path, imports):
    root.save(tmp_path / "root.keras")
    result = python("-c", f"{imports}; print(keras.saving.load_model('root.keras').count_params())")
    assert result.stdout.strip() == str(root.count_params()), result.stderr


def test_the_loss_and_its_gradient_equal_the_plain_formula(root, batch):
    target, source = batch["target"], batch["source"] | batch["forms"]
    logits = {name: root(batch)[name] for name in ("words", "positions", "forms")}

    def plain(logits, target, source):
        size = logits["words"].shape[-1]
        log_p = tf.nn.log_softmax(tf.concat(list(logits.values()), -1))
        by_word = (tf.range(size) == target["word"][..., None]) & (
            (target["word"] >= FIRST_WORD) | (target["key"] == 0)
        )[..., None]
        by_position = (source["key"][:, None] == target["key"][..., None]) & (target["key"] > 0)[..., None]
        by_position &= (target["phrase"] == 0)[..., None]
        by_form = (source["form_key"][:, None] == target["key"][..., None]) & (target["phrase"] > 0)[..., None]
        by_form &= source["form_phrase"][:, None] == target["phrase"][..., None]
        right = tf.reduce_logsumexp(tf.where(tf.concat([by_word, by_position, by_form], -1), log_p, -1e9), -1)
        present = tf.cast(target["word"] > 0, tf.float32)
        return -right * present, -tf.reduce_mean(log_p[..., :size], -1) * present

    def values_and_gradients(losses):
        with tf.GradientTape() as tape:
            tape.watch(logits)
            nll, uniform = losses(logits, target, source)
            total = nll + 0.3 * uniform
        return [nll, uniform, *tape.gradient(total, logits).values()]

    for ours, theirs in zip(values_and_gradients(token_losses), values_and_gradients(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.slow
def test_two_logical_devices_train_like_one(prep, dev, one_device):
    first = dcnlg.models.Seq2Seq(prep, units=8, **NO_NOISE)
    results = []
    assert mirrored_strategy().num_replicas_in_sync == 2
    for strategy, as_the_builder in ((one_device, False), (mirrored_strategy(), True), (mirrored_strategy(), False)):
        with strategy.scope():
            model = first.clone()
            model.compile(optimizer=keras.optimizers.SGD(0.1))
            # No batch of 7 splits evenly.
            data = prep.pairs(dev[:15]).distributed(strategy, 7) if as_the_builder else prep.dataset(dev[:15], 7)
        history = model.fit(data, epochs=2, shuffle=False, verbose=0).history
        results.append((history["nll"], model.get_weights()))
    (one_loss, one_weights), *others = results
    assert one_loss[1] < one_loss[0]
    for two_loss, two_weights in others:
        assert two_loss == pytest.approx(one_loss, rel=1e-4)
        for alone, shared in zip(one_weights, two_weights, strict=True):
            np.testing.assert_allclose(shared, alone, atol=1e-4)


def test_distributing_pairs_leaves_the_strategy_as_it_was(prep, dev):
    strategy, pairs = mirrored_strategy(), prep.pairs(dev[:2])
    pairs.distributed(strategy, 7)
    data = pairs.dataset(len(pairs), shuffle=False, replicas=2).map(lambda inputs, words, weights: words)
    steps = [strategy.experimental_local_results(words) for words in strategy.experimental_distribute_dataset(data)]
    assert [tf.concat(shares, 0).numpy().tolist() for shares in steps] == [words.numpy().tolist() for words in data]


def test_fit_under_a_strategy_abandons_no_iterator(prep, dev, one_device):
    """TensorFlow can crash when it frees an iterator whose threads still read ahead."""
    reads = []

    def counted(*batch):
        tf.py_function(lambda: reads.append(None), [], [])
        return batch

    with one_device.scope():
        model = dcnlg.models.Seq2Seq(prep, units=8)
        model.compile(optimizer="sgd")
    data = prep.dataset(dev[:15], 7)
    model.fit(data.map(counted), shuffle=False, verbose=0)
    assert len(reads) == len(data)


@pytest.mark.slow
def test_a_model_with_every_switch_off_learns_a_few_examples():
    examples = [
        dcnlg.Example([("Kiln", "fuel", "wood"), ("Kiln", "heat", "900")], ["Kiln burns wood at 900 degrees."]),
        dcnlg.Example([("Mill", "river", "Os")], ["The Os drives Mill."]),
    ]
    prep = dcnlg.Preprocessor(plan=False, sort_triples=False).adapt(examples)
    model = dcnlg.models.Seq2Seq(prep, units=16, checklist=False, **NO_NOISE)
    model.compile(optimizer=keras.optimizers.Adam(2e-2))
    model.fit(prep.dataset(examples * 40, batch_size=2), epochs=2, shuffle=False, verbose=0)
    assert texts(dcnlg.Ensemble(model).generate(examples)) == [example.references[0] for example in examples]


def test_an_unknown_argument_is_refused_with_a_suggestion(prep):
    with pytest.raises(dcnlg.InputError, match="Did you mean 'units'"):
        dcnlg.models.Seq2Seq(prep, unit=8)
