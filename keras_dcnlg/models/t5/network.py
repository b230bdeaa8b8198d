"""T5's forward pass on KerasHub's `T5Backbone`, and Hugging Face's weights for that, which KerasHub cannot convert.

The backbone's own `call` takes only ids, and here a value is a vector. Its cache also needs an XLA op, which the stock
server cannot run, and would hold a copy of the encoder's keys for each hypothesis.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.compat import import_keras_hub
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub import Pretrained, require_extra
from keras_dcnlg.layers.base import project, softmax
from keras_dcnlg.tensors.types import IMPOSSIBLE, Tensors

_TABLES = ("shared.weight", "relative_attention_bias.weight")  # PyTorch stores all other matrices transposed.
# Takes the number of a layer, its attention and its normalised input.
Attend = Callable[[int, keras.layers.Layer, tf.Tensor], tf.Tensor]


def make_backbone(arguments: Mapping[str, Any], dropout: float) -> keras.Model:
    """Return a `T5Backbone` with random weights and frozen embeddings."""
    require_extra()
    if arguments["activation"] == "gelu_approximate":
        arguments = {**arguments, "activation": _gelu_approximate}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*mask attached")  # KerasHub's attention takes its mask as an argument.
        backbone = import_keras_hub().models.T5Backbone(**arguments, dropout=dropout, dtype="float32", name="backbone")
    backbone.token_embedding.trainable = False
    return backbone


def load_weights(backbone: keras.Model, model: Pretrained) -> None:
    """Fill every weight of the backbone from the model's safetensors file."""
    from safetensors import SafetensorError, safe_open

    unfilled = dict(_weights_by_name(backbone))
    try:
        with safe_open(model.weights, "numpy") as file:
            for name in unfilled.keys() & set(file.keys()):
                array = file.get_tensor(name).astype("float32")
                unfilled.pop(name).assign(array if name.endswith(_TABLES) else array.T)
    except (SafetensorError, ValueError) as error:
        raise InputError(f"--pretrained {model.name}: its weights are damaged ({error}). Fetch them again.") from None
    if unfilled:
        raise InputError(f"--pretrained {model.name}: its weights lack {min(unfilled)}. Name a whole T5.")


def _weights_by_name(backbone: keras.Model) -> Iterator[tuple[str, keras.Variable]]:
    """Yield each weight with its name in a Hugging Face file."""
    yield "shared.weight", backbone.token_embedding.embeddings
    if not backbone.tie_embedding_weights:
        yield "lm_head.weight", backbone.token_embedding.reverse_embeddings
    for stack in ("encoder", "decoder"):
        yield f"{stack}.final_layer_norm.weight", getattr(backbone, f"{stack}_layer_norm").weight
        layers = getattr(backbone, f"{stack}_transformer_layers")
        bias = layers[0].self_attention.relative_attention_bias
        yield f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight", bias
        for number, layer in enumerate(layers):
            for name, weight in _of_layer(layer):
                yield f"{stack}.block.{number}.layer.{name}.weight", weight


def _of_layer(layer: keras.layers.Layer) -> Iterator[tuple[str, keras.Variable]]:
    kinds = {"SelfAttention": "self_attention"} | ({"EncDecAttention": "cross_attention"} if layer.is_decoder else {})
    for place, (theirs, ours) in enumerate(kinds.items()):
        yield f"{place}.layer_norm", getattr(layer, f"{ours}_layer_norm").weight
        for part in ("query", "key", "value", "output"):
            yield f"{place}.{theirs}.{part[0]}", getattr(getattr(layer, ours), f"{part}_projector").kernel
    yield f"{len(kinds)}.layer_norm", layer.layer_norm.weight
    inputs = {"wi_0": "input", "wi_1": "gate"} if layer.use_gated_activation else {"wi": "input"}
    for theirs, ours in (inputs | {"wo": "output"}).items():
        yield f"{len(kinds)}.DenseReluDense.{theirs}", getattr(layer, f"{ours}_projector").kernel


def _gelu_approximate(inputs: Any) -> Any:
    return keras.activations.gelu(inputs, approximate=True)


def encode(backbone: keras.Model, vectors: tf.Tensor, mask: tf.Tensor, training: bool = False) -> Tensors:
    """Return what the decoder reads of `[batch, tokens, units]` vectors: each layer's keys and values, and a bias."""
    padding, length = tf.where(mask, 0.0, IMPOSSIBLE)[:, None, None], tf.shape(mask)[1]
    bias = backbone.encoder_transformer_layers[0].self_attention.compute_bias(length, length) + padding
    states = _run_stack(backbone, "encoder", vectors, partial(_attend_within, bias), {}, training)
    memory = {"bias": padding}
    for number, layer in enumerate(backbone.decoder_transformer_layers):
        memory |= {f"{part}{number}": _heads(layer.cross_attention, part, states) for part in ("key", "value")}
    return memory


def decode(backbone: keras.Model, vectors: tf.Tensor, memory: Tensors, training: bool = False) -> tf.Tensor:
    """Return the decoder's output after each of the `[batch, steps, units]` vectors."""
    length = tf.shape(vectors)[1]
    ahead = tf.where(tf.range(length)[:, None] < tf.range(length), IMPOSSIBLE, 0.0)
    bias = backbone.decoder_transformer_layers[0].self_attention.compute_bias(length, length) + ahead
    return _run_stack(backbone, "decoder", vectors, partial(_attend_within, bias), memory, training)


def empty_cache(backbone: keras.Model, batch: tf.Tensor) -> Tensors:
    """Return the decoder's keys and values before the first step, each `[batch, heads, 0, size]`."""
    attention = backbone.decoder_transformer_layers[0].self_attention
    empty = tf.zeros([batch, attention.num_heads, 0, attention.key_value_dim])
    return {f"{part}{number}": empty for number in range(backbone.num_layers) for part in ("key", "value")}


def step(backbone: keras.Model, vectors: tf.Tensor, memory: Tensors, cache: Tensors) -> tuple[tf.Tensor, Tensors]:
    """Return the output for `[batch, hypotheses, units]` vectors, and the cache that has them too."""
    done, extended = tf.shape(cache["key0"])[3], {}
    bias = backbone.decoder_transformer_layers[0].self_attention.compute_bias(1, done + 1, done)

    def attend(number: int, attention: keras.layers.Layer, inputs: tf.Tensor) -> tf.Tensor:
        shape = [tf.shape(inputs)[0], tf.shape(inputs)[1], attention.num_heads, 1, attention.key_value_dim]
        query, *new = (tf.reshape(_projected(attention, part, inputs), shape) for part in ("query", "key", "value"))
        for name, cells in zip((f"key{number}", f"value{number}"), new, strict=True):
            extended[name] = tf.concat([cache[name], cells], axis=3)
        weights = softmax(tf.matmul(query, extended[f"key{number}"], transpose_b=True) + bias)
        return _merged(attention, tf.matmul(weights, extended[f"value{number}"]))

    return _run_stack(backbone, "decoder", vectors, attend, memory, False), extended


def _run_stack(
    backbone: keras.Model, stack: str, vectors: tf.Tensor, attend: Attend, memory: Tensors, training: bool
) -> tf.Tensor:
    """Run the "encoder" or the "decoder" stack, with `attend` as its self-attention."""

    def dropped(layer: keras.layers.Dropout, inputs: tf.Tensor) -> tf.Tensor:
        return layer(inputs, training=True) if training else inputs

    states = tf.ensure_shape(vectors, [None, None, backbone.hidden_dim])
    states = dropped(getattr(backbone, f"{stack}_embedding_dropout"), states)
    for number, layer in enumerate(getattr(backbone, f"{stack}_transformer_layers")):
        attended = attend(number, layer.self_attention, layer.self_attention_layer_norm(states))
        states += dropped(layer.self_attention_dropout, attended)
        if memory:
            read = memory[f"key{number}"], memory[f"value{number}"], memory["bias"]
            attended = _attend(layer.cross_attention, layer.cross_attention_layer_norm(states), *read)
            states += dropped(layer.cross_attention_dropout, attended)
        inputs = layer.layer_norm(states)
        hidden = layer.input_projector.activation(_projected(layer, "input", inputs))
        if layer.use_gated_activation:
            hidden *= _projected(layer, "gate", inputs)
        states += dropped(layer.dropout_layer, _projected(layer, "output", hidden))
    return getattr(backbone, f"{stack}_layer_norm")(states)


def _attend_within(bias: tf.Tensor, _: int, attention: keras.layers.Layer, inputs: tf.Tensor) -> tf.Tensor:
    return _attend(attention, inputs, _heads(attention, "key", inputs), _heads(attention, "value", inputs), bias)


def _attend(
    attention: keras.layers.Layer, inputs: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor
) -> tf.Tensor:
    weights = softmax(tf.matmul(_heads(attention, "query", inputs), keys, transpose_b=True) + bias)
    return _merged(attention, tf.transpose(tf.matmul(weights, values), [0, 2, 1, 3]))


def _heads(attention: keras.layers.Layer, part: str, inputs: tf.Tensor) -> tf.Tensor:
    """Return a projection as `[batch, heads, tokens, size]`."""
    shape = [tf.shape(inputs)[0], tf.shape(inputs)[1], attention.num_heads, attention.key_value_dim]
    return tf.transpose(tf.reshape(_projected(attention, part, inputs), shape), [0, 2, 1, 3])


def _merged(attention: keras.layers.Layer, heads: tf.Tensor) -> tf.Tensor:
    """Return the output projection of `[batch, any, heads, ...]`."""
    shape = [tf.shape(heads)[0], tf.shape(heads)[1], attention.inner_dim]
    return _projected(attention, "output", tf.reshape(heads, shape))


def _projected(layer: keras.layers.Layer, part: str, inputs: tf.Tensor) -> tf.Tensor:
    return project(inputs, getattr(layer, f"{part}_projector").kernel)
