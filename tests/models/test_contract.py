"""What holds for every generator."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import texts
from model_helpers import NO_NOISE, serve, trained, unchecked_ops
from plain import softmax

import keras_dcnlg as dcnlg
from keras_dcnlg import startup
from keras_dcnlg.analysis.vocabulary import BOS_EOS
from keras_dcnlg.config.model import BUILT_IN
from keras_dcnlg.models import ARCHITECTURES, create
from keras_dcnlg.models.loss import token_losses

LOGITS = ("words", "positions", "forms")
TINY = {"units": 16, "adapter_rank": 2, "encoder_layers": 1}
FEW = [
    dcnlg.Example([("Kiln", "fuel", "wood"), ("Kiln", "heat", "900")], ["Kiln burns wood at 900 degrees."]),
    dcnlg.Example([("Old_Mill", "river", "Os")], ["The Os drives Old Mill."]),
    dcnlg.Example(
        [("Forge", "owner", "Osvik_Iron"), ("Osvik_Iron", "city", "Kel")], ["Osvik Iron, of Kel, has Forge."]
    ),
]
# The root never sees these, so they leave an expert something to learn.
SHORTER = [
    dcnlg.Example(FEW[0].triples[:1], ["Kiln burns wood."]),
    dcnlg.Example(FEW[2].triples[:1], ["Osvik Iron has Forge."]),
]


QUICK = ("seq2seq", "maxenc")


@pytest.fixture(
    scope="module", params=[name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in BUILT_IN]
)
def model(request, prep):
    """Untrained, but with no weight at a starting value that hides a path."""
    keras.utils.set_random_seed(0)
    model, rng = create(prep, architecture=request.param, **TINY), np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign_add(rng.normal(scale=0.1, size=weight.shape))
    return model


def batch_of(prep, examples):
    return next(prep.pairs(examples).in_order())


def distribution(logits):
    return softmax(np.concatenate([logits[name] for name in LOGITS], axis=-1))


def test_every_architecture_is_covered_and_registered():
    assert {ARCHITECTURES[name].__name__ for name in (*BUILT_IN, "t5", "none")} == set(startup.SAVEABLE["models"])


def test_padding_and_batch_mates_change_nothing(model, prep, dev):
    def losses(batch):
        return token_losses(model(batch), batch["target"], batch["source"] | batch["forms"])[0].numpy()

    pairs = prep.pairs(dev[:8])
    together, row = losses(next(pairs.in_order())), pairs.lengths("source").argmin()
    (alone,) = losses(next(pairs.of_rows(np.array([row])).in_order()))
    assert len(alone) < together.shape[1]
    np.testing.assert_allclose(together[row, : len(alone)], alone, atol=1e-4)


def test_stepping_equals_teacher_forcing(model, prep, dev):
    batch = batch_of(prep, dev[:8])
    forced, target = distribution(model(batch)), batch["target"]
    memory = model.encode(batch["source"] | batch["forms"])
    # The first hypothesis reads only edges, and must not disturb the second.
    state = {name: tf.stack([tensor] * 2, 1) for name, tensor in model.initial_state(memory).items()}
    token = edge = {name: tf.zeros_like(ids[:, 0]) + BOS_EOS * (name == "word") for name, ids in target.items()}
    for place in range(7):
        logits, state = model.step({name: tf.stack([edge[name], token[name]], 1) for name in token}, memory, state)
        np.testing.assert_allclose(distribution(logits)[:, 1], forced[:, place], atol=1e-5)
        token = {name: ids[:, place] for name, ids in target.items()}


def test_it_round_trips_through_a_keras_file(model, prep, dev, tmp_path):
    model.save(tmp_path / "model.keras")
    loaded, batch = keras.saving.load_model(tmp_path / "model.keras"), batch_of(prep, dev[:8])
    assert (type(loaded), loaded.settings) == (type(model), model.settings)
    np.testing.assert_array_equal(distribution(loaded(batch)), distribution(model(batch)))


def test_a_row_under_an_expert_equals_a_model_with_its_weights(model, prep, dev):
    batch, changed = batch_of(prep, dev[:8]), model.clone()
    source = batch["source"] | batch["forms"]
    for weight in changed.expert_weights.values():
        weight.assign(weight * 1.5)
    expert = {key: tf.stack([weight.value] * len(source["key"])) for key, weight in changed.expert_weights.items()}
    memory = model.encode(source, expert)
    state = {name: tensor[:, None] for name, tensor in model.initial_state(memory).items()}
    edge = {name: tf.zeros_like(ids[:, :1]) + BOS_EOS * (name == "word") for name, ids in batch["target"].items()}
    logits, _ = model.step(edge, memory, state, expert)
    np.testing.assert_allclose(distribution(logits), distribution(changed(batch))[:, :1], atol=1e-5)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", pytest.param("mixed_float16", marks=pytest.mark.slow)])
def test_it_learns_under_a_mixed_policy_and_its_ensemble_is_float32(model, prep, dev, policy, global_policy):
    global_policy(policy)
    mixed, batch = create(prep, architecture=model.architecture, **TINY), batch_of(prep, dev[:4])
    mixed.set_weights(model.get_weights())
    with tf.GradientTape() as tape:
        loss = mixed.compute_loss(batch, y_pred=mixed(batch))
    full = model.compute_loss(batch, y_pred=model(batch))
    if model.architecture == "template":  # Only its planner has weights, and their rounding is lost in the whole loss.
        plan_losses = [each.planner.plan_loss(batch["triples"], each(batch)["plan"]) for each in (mixed, model)]
        assert not np.array_equal(*plan_losses)
    else:
        assert loss != full
    np.testing.assert_allclose(loss, full, rtol=0.02)
    assert all(np.isfinite(tf.convert_to_tensor(grad)).all() for grad in tape.gradient(loss, mixed.trainable_weights))
    np.testing.assert_array_equal(distribution(dcnlg.Ensemble(mixed).root(batch)), distribution(model(batch)))


def test_freezing_holds_for_the_whole_or_a_part_and_survives_saving(model, prep, tmp_path):
    frozen = create(prep, architecture=model.architecture, trainable=False, **TINY)
    assert not any(weight.trainable for weight in frozen.weights)
    frozen.trainable, frozen.planner.of_triple.trainable = True, False
    frozen.save(tmp_path / "model.keras")
    for twin in (frozen.clone(), keras.saving.load_model(tmp_path / "model.keras")):
        assert not twin.planner.of_triple.table.trainable
        assert len(twin.trainable_weights) == len(model.trainable_weights) - 1


def test_a_plain_compile_leaves_xla_off_on_a_gpu(model, monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda: [tf.config.PhysicalDevice("/GPU:0", "GPU")])
    twin, plain = model.clone(), keras.Sequential([keras.layers.Dense(1)])
    for each in (twin, plain):
        each.compile("adam")
    assert (twin.jit_compile, plain.jit_compile) == (False, True)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", BUILT_IN)
def test_it_overfits_and_grows_a_hierarchy_on_two_devices_whose_export_gives_the_same_texts(architecture, tmp_path):
    prep = dcnlg.Preprocessor().adapt(FEW)
    root = trained(create(prep, architecture=architecture, **TINY, **NO_NOISE), FEW * 50, 3, 1e-2, 3)
    replicas = []

    class CountReplicas(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            replicas.append(self.model.distribute_strategy.num_replicas_in_sync)

    builder = dcnlg.HierarchyBuilder((2,), min_inputs=1, epochs=3, callbacks=lambda _: [CountReplicas()], verbose=False)
    builder.fit(root, FEW + SHORTER, FEW + SHORTER).save(tmp_path / "run")
    ensemble = dcnlg.load(tmp_path / "run")
    if architecture != "template":  # It has no weights to tune.
        assert replicas == [2, 2]
        assert ensemble.tuned_leaves[0]
    inputs = [*FEW, dcnlg.Example([("Pump", "fuel", "peat"), ("Pump", "newRelation", "x")])]
    results = ensemble.generate(inputs)
    assert texts(results[:3]) == [example.references[0] for example in FEW]
    assert {result.expert for result in results} == {"1", "2", "root"}
    assert texts(results) == [ensemble.generate([example])[0].text for example in inputs]
    version = ensemble.export(tmp_path / "serving")
    assert texts(results) == [row["text"] for row in serve(version, inputs)]
    assert unchecked_ops(version) == set()


def test_a_class_refuses_another_architecture(prep):
    with pytest.raises(dcnlg.InputError, match="Seq2Seq: cannot have architecture='maxenc'"):
        dcnlg.models.Seq2Seq(prep, architecture="maxenc")
