"""Save the traced and optimised inference function, and bring it back in far less time than that took."""

from collections.abc import Callable

import tensorflow as tf

from keras_dcnlg.compat import grappler_passes, optimised_graph
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.tensors.tracing import PASSES
from keras_dcnlg.tensors.types import Tensors


def saved_graph(inference: Inference) -> bytes:
    """Return `from_triples` as a `MetaGraphDef`. It holds no variable or table, only their places in `resources`."""
    function = inference.from_triples.get_concrete_function()
    saved = tf.compat.v1.MetaGraphDef(graph_def=function.graph.as_graph_def())
    places = {id(handle): place for place, handle in enumerate(inference.resources)}
    nodes, signature = {node.name: node for node in saved.graph_def.node}, saved.signature_def["generate"]
    arguments = len(function.inputs) - len(function.captured_inputs)
    for place, tensor in enumerate(function.inputs[:arguments]):
        signature.inputs[str(place)].name = tensor.name
    for tensor, captured in zip(function.inputs[arguments:], function.captured_inputs, strict=True):
        if captured.dtype == tf.resource:
            signature.inputs[str(arguments + places[id(captured)])].name = tensor.name
        else:
            node = nodes[tensor.op.name]
            node.ClearField("attr")
            node.op, node.attr["dtype"].type = "Const", captured.dtype.as_datatype_enum
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(captured.numpy(), captured.dtype))
    outputs = dict(zip(sorted(function.structured_outputs), function.outputs, strict=True))
    needed = tf.compat.v1.MetaGraphDef(graph_def=saved.graph_def)
    kept = [tensor.name for tensor in (*outputs.values(), *signature.inputs.values())]
    needed.collection_def["train_op"].node_list.value.extend(kept)
    saved.graph_def.CopyFrom(optimised_graph(needed, PASSES))
    for name, tensor in outputs.items():
        signature.outputs[name].name = tensor.name
    return saved.SerializeToString()


def restored_function(graph: bytes, inference: Inference) -> Callable[..., Tensors]:
    """Return what does the work of `from_triples`, given its `saved_graph`."""
    saved, resources = tf.compat.v1.MetaGraphDef.FromString(graph), inference.resources
    signature = saved.signature_def["generate"]
    specs = [*tf.nest.flatten(inference.from_triples.input_signature), *map(tf.TensorSpec.from_tensor, resources)]

    def imported(*inputs: tf.Tensor) -> Tensors:
        fed = {tensor.name: inputs[int(place)] for place, tensor in signature.inputs.items()}
        outputs = {name: tensor.name for name, tensor in signature.outputs.items()}
        return dict(zip(outputs, tf.import_graph_def(saved.graph_def, fed, [*outputs.values()], ""), strict=True))

    function = tf.compat.v1.wrap_function(imported, specs)

    def infer(requests: tf.Tensor, seeds: tf.Tensor, contexts: tf.Tensor, options: Options) -> Tensors:
        with grappler_passes(()):  # They would find nothing more.
            return function(requests, seeds, contexts, *map(tf.constant, options), *resources)

    return infer
