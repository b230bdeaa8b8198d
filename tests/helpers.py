import keras
import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from keras_dcnlg import Config, Example
from keras_dcnlg.data.jsonl import to_json
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.ensemble.hierarchy import owned_weights
from keras_dcnlg.text.parsing import parse_requests
from keras_dcnlg.text.policy import Policy
from keras_dcnlg.text.source import lay_out

NO_NOISE = {"dropout": 0, "name_dropout": 0, "relation_dropout": 0}
AWKWARD = st.sampled_from(["|", "\\", "\n", "\\n", "\\|", " ", "n", "b", '"', "_"])
PARTS = (
    st.lists(AWKWARD | st.characters(codec="utf-8"), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)
)
TRIPLES = st.lists(st.tuples(PARTS, PARTS, PARTS), min_size=1, max_size=4, unique=True)


def write_jsonl(path, examples):
    path.write_text("".join(f"{to_json(example)}\n" for example in examples), encoding="utf-8")
    return path


def planned_source(model, inputs):
    """What search is given for these lists of triples."""
    prep = model.preprocessor
    triples = prep.featuriser(parse_requests(tf.constant([to_request(one) for one in inputs]), prep.config).parts)
    triples = Policy(prep.vocabulary, Config())(triples, tf.constant(False))
    source, strings = lay_out(triples, model.plan(triples))
    forms = prep.featuriser.phrasebook(source, strings)
    return source | {name: forms[name] for name in ("form_key", "form_phrase")}


def as_node(ensemble, path):
    """A plain model with a node's weights."""
    hierarchy = ensemble.hierarchy
    model = ensemble.roots[hierarchy.family_of[hierarchy.paths.index(path)]].clone()
    for key, value in hierarchy.weights_of(path).items():
        owned_weights(model, hierarchy.kind)[key].assign(value)
    return model


def trained(model, examples, epochs, learning_rate=1e-2, batch_size=32):
    model.compile(optimizer=keras.optimizers.Adam(learning_rate))
    model.fit(model.preprocessor.dataset(examples, batch_size), epochs=epochs, shuffle=False, verbose=0)
    return model


def texts(results):
    return [result.text for result in results]


def serve(version, inputs, name="serving_default", **feeds):
    """Ask an export through a session, as TF Serving does. An input is an example or a raw request."""
    requests = [to_request(one.triples) if isinstance(one, Example) else one for one in inputs]
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(version)).signature_def[name]
        fetches = {name: output.name for name, output in signature.outputs.items()}
        feeds["record" if "records" in name else "triples"] = np.array(requests, object)
        columns = session.run(fetches, {signature.inputs[key].name: cells for key, cells in feeds.items()})
    cells = {
        name: [cell.decode() if isinstance(cell, bytes) else cell for cell in column.tolist()]
        for name, column in columns.items()
    }
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
