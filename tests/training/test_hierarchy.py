import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import texts
from model_helpers import serve

import keras_dcnlg as dcnlg
from keras_dcnlg.training.losses import dev_loss, input_losses


def same(one, other):
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


class Snapshot(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.weights, self.steps = self.model.get_weights(), int(self.model.optimizer.iterations.numpy())
        self.strategy = self.model.distribute_strategy


@pytest.fixture(scope="module", params=["subset", pytest.param("full", marks=pytest.mark.slow)])
def built(request, root, train, dev):
    snapshots = {}
    builder = dcnlg.HierarchyBuilder(
        (2, 4),
        experts=request.param,
        epochs=1,
        verbose=False,
        callbacks=lambda path: [snapshots.setdefault(path, Snapshot())],
    )
    before = root.get_weights()
    ensemble = builder.fit(root, train, dev)
    assert same(before, root.get_weights())
    return ensemble, snapshots


def test_a_child_starts_from_its_parents_exact_weights(built):
    ensemble, snapshots = built
    assert any(ensemble.metrics[path]["tuned"] and f"{path}.2" in snapshots for path in ("1", "2"))
    for path, snapshot in snapshots.items():
        assert same(snapshot.weights, ensemble.model_of(path.rpartition(".")[0] or "root").get_weights())
        assert snapshot.steps == 0
        assert isinstance(snapshot.strategy, tf.distribute.MirroredStrategy)
        assert snapshot.strategy.num_replicas_in_sync == 2


@pytest.mark.slow
def test_a_mixed_batch_equals_each_expert_alone_after_saving_and_export(built, dev, tmp_path):
    ensemble, _ = built
    ensemble.save(tmp_path / "run")
    loaded = dcnlg.load(tmp_path / "run")
    results, flat = loaded.generate(dev), loaded.generate(dev, flat=True)
    assert len({result.expert for result in results}) > 2
    assert {result.expert for result in flat} == {"root"}

    path = next(leaf for leaf in reversed(ensemble.leaves) if ensemble.metrics[leaf]["tuned"])
    rows = [row for row, result in enumerate(results) if result.expert == path]
    alone = dcnlg.Ensemble(ensemble.model_of(path)).generate([dev[row] for row in rows])
    assert texts(alone) == [results[row].text for row in rows]
    assert [result.score for result in alone] == pytest.approx([results[row].score for row in rows], abs=1e-4)
    assert [result.score for result in alone] != pytest.approx([flat[row].score for row in rows], abs=1e-4)

    if ensemble.hierarchy.kind == "full":
        assert texts(results) == [row["text"] for row in serve(loaded.export(tmp_path / "serving"), dev)]


@pytest.mark.slow
def test_a_child_that_does_not_beat_its_parent_keeps_its_weights(root, train, dev, one_device):
    builder = dcnlg.HierarchyBuilder((2,), strategy=one_device, learning_rate=5.0, epochs=1, verbose=False)
    ensemble = builder.fit(root, train, dev)
    for path in ("1", "2"):
        assert ensemble.metrics[path]["epochs"] == 1
        assert not ensemble.metrics[path]["tuned"]
        assert same(ensemble.model_of(path).get_weights(), root.get_weights())


@pytest.mark.slow
def test_a_child_is_the_blend_with_its_parent_that_does_best_on_dev(root, train, dev, one_device):
    class Tuned(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            self.weights = {key: weight.numpy() for key, weight in self.model.expert_weights.items()}

    tuned = {path: Tuned() for path in ("1", "2")}
    settings = {"learning_rate": 0.03, "epochs": 1, "blends": (0.05, 0.25, 0.5), "verbose": False}
    builder = dcnlg.HierarchyBuilder((2,), strategy=one_device, callbacks=lambda path: [tuned[path]], **settings)
    ensemble = builder.fit(root, train, dev)
    path = next(path for path in tuned if ensemble.metrics[path]["blend"])
    report, parent = ensemble.metrics[path], ensemble.hierarchy.weights_of("root")
    assert report["dev_loss"] < report["parent_dev_loss"]
    for key, weight in ensemble.hierarchy.weights_of(path).items():
        assert np.allclose(weight - parent[key], report["blend"] * (tuned[path].weights[key] - parent[key]), atol=1e-6)


@pytest.mark.slow
def test_each_inputs_loss_is_that_of_the_expert_that_it_reaches(ensemble, dev):
    losses, reached = input_losses(ensemble, dev), np.array([result.expert for result in ensemble.generate(dev)])
    tuned = [path for path in ensemble.leaves if ensemble.metrics[path]["tuned"]]
    assert tuned
    for path in tuned:
        loss, tokens = losses[reached == path].sum(axis=0)
        assert loss / tokens == pytest.approx(ensemble.metrics[path]["dev_loss"], rel=1e-4)
    assert dev_loss(ensemble, dev) < ensemble.metrics["root"]["dev_loss"]


def test_tiny_clusters_and_few_distinct_inputs_are_handled(root, train, dev, one_device):
    builder = dcnlg.HierarchyBuilder((3, 100), strategy=one_device, verbose=False)
    ensemble = builder.fit(root, train[:4], dev[:3])
    assert len(ensemble.leaves) == 4
    assert all(same(ensemble.model_of(leaf).get_weights(), root.get_weights()) for leaf in ensemble.leaves)
    assert builder.fit(root, train[:1] * 5, dev[:3]).leaves == ["root"]
