from functools import lru_cache
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.tools.saved_model_utils import get_meta_graph_def
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from keras_dcnlg import Config, Example
from keras_dcnlg.checking import Checker, Reviewer
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.facts.parsing import parse_requests
from keras_dcnlg.facts.policy import Policy
from keras_dcnlg.facts.source import lay_out
from keras_dcnlg.serving.export import op_names

NO_NOISE = {"dropout": 0, "name_dropout": 0, "relation_dropout": 0}


def planned_source(model, inputs):
    """What search is given for these lists of triples."""
    prep = model.preprocessor
    triples = prep.featuriser(parse_requests(tf.constant([to_request(one) for one in inputs]), prep.config).parts)
    triples = Policy(prep.vocabulary, Config())(triples, tf.constant(False))
    return prep.featuriser.phrasebook.with_forms(*lay_out(triples, model.plan(triples)))[0]


def trained(model, examples, epochs, learning_rate=1e-2, batch_size=32):
    model.compile(optimizer=keras.optimizers.Adam(learning_rate))
    model.fit(model.preprocessor.dataset(examples, batch_size), epochs=epochs, shuffle=False, verbose=0)
    return model


def reviewer_that_says(reason):
    checker = Checker([], [], [], units=2)
    for head, best in ((checker.fact_head, reason), (checker.word_head, 0)):
        kernel, bias = head.get_weights()
        head.set_weights([0 * kernel, 9 * np.eye(len(bias))[best]])
    return Reviewer([checker])


@lru_cache(1)
def _loaded(version):
    """A version never changes, and a session takes seconds to optimise a signature."""
    session = tf.compat.v1.Session(graph=tf.Graph())
    return session, tf.compat.v1.saved_model.load(session, ["serve"], str(version)).signature_def


def serve(version, inputs, name="serving_default", **feeds):
    """Ask an export through a session, as TF Serving does. An input is an example or a raw request."""
    requests = [to_request(one.triples) if isinstance(one, Example) else one for one in inputs]
    session, signatures = _loaded(Path(version).resolve())
    signature = signatures[name]
    fetches = {name: output.name for name, output in signature.outputs.items()}
    feeds["record" if "records" in name else "triples"] = np.array(requests, object)
    columns = session.run(fetches, {signature.inputs[key].name: cells for key, cells in feeds.items()})
    cells = {
        name: [cell.decode() if isinstance(cell, bytes) else cell for cell in column.tolist()]
        for name, column in columns.items()
    }
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def warmed_up(version, replayed):
    """The signatures that have a warm-up request. Each must fit, and the one named is sent."""
    signatures, names = get_meta_graph_def(str(version), "serve").signature_def, set()
    for record in tf.data.TFRecordDataset(str(version / "assets.extra" / "tf_serving_warmup_requests")):
        request = PredictionLog.FromString(record.numpy()).predict_log.request
        names.add(name := request.model_spec.signature_name)
        given = {key: (one.dtype, tf.make_ndarray(one).shape) for key, one in request.inputs.items()}
        assert given == {key: (one.dtype, (1,)) for key, one in signatures[name].inputs.items()}
        if name == replayed:
            (rows,) = request.inputs.values()
            assert serve(version, rows.string_val, name)[0]["error"] == ""
    return names


def unchecked_ops(version):
    """The ops of an export that are not on the list of those that the stock server runs."""
    lines = (Path(__file__).parent / "serving" / "server_ops.txt").read_text(encoding="utf-8").splitlines()
    return op_names(get_meta_graph_def(str(version), "serve").graph_def) - set(lines)
