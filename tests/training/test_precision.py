import numpy as np
import pytest
import tensorflow as tf

import keras_dcnlg as dcnlg


@pytest.mark.slow
def test_a_root_learns_as_well_in_mixed_precision_and_exports_in_float32(train, dev, tmp_path):
    config = dcnlg.Config().with_assignments(["training.epochs=3", "hierarchy.branches=[]", "checker.enabled=false"])
    full, mixed = (
        dcnlg.train(train, dev, config=config.updated({"training": {"mixed_precision": flag}}), verbose=False)
        for flag in (False, True)
    )
    losses = [ensemble.metrics["root"]["dev_loss"] for ensemble in (full, mixed)]
    assert losses[0] != losses[1]
    np.testing.assert_allclose(*losses, rtol=0.05)
    version = mixed.export(tmp_path)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(version)).graph_def
    assert "DT_BFLOAT16" not in str(
        [node for one in graph.library.function for node in one.node_def if node.op == "Cast"]
    )
