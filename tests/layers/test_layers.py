import doctest
import importlib

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_dcnlg import layers, startup
from keras_dcnlg.compat import all_layers

rng = np.random.default_rng(0)


def normal(*shape):
    return tf.constant(rng.normal(size=shape), tf.float32)


def ids(*rows):
    return tf.constant(rows, tf.int32)


TRIPLES = {
    "relation": ids([2, 3, 0], [1, 2, 4]),
    "same_relation": ids([0, 1, 0], [0, 1, 2]),
    "entity": ids([[0, 1], [1, 3], [0, 0]], [[0, 1], [0, 3], [0, 5]]),
    "shape": ids([[1, 2], [2, 1], [0, 0]], [[1, 1], [1, 2], [1, 2]]),
    "step": ids([2, 1, 0], [1, 0, 2]),
    "opens": ids([0, 1, 0], [1, 0, 1]),
    "allowed": ids([1, 1, 0], [1, 1, 1]),
}
SOURCE = {
    "states": normal(2, 3, 8),
    "key": ids([1, 2, 0], [1, 2, 1]),
    "due": ids([1, 1, 0], [1, 0, 1]),
    "copyable": ids([1, 1, 0], [1, 1, 1]),
    "form_key": ids([1, 0], [2, 2]),
    "form_phrase": ids([3, 0], [1, 3]),
}
TOKENS = {"word": ids([2, 3], [2, 7]), "key": ids([0, 1], [0, 0]), "phrase": ids([0, 3], [0, 0])}
MEMORY = {"slots": normal(2, 5, 24), "context_age": ids([1, 0], [2, 1]), "context_word": ids([5, 0], [0, 8])}
DECODER = {"vocabulary_size": 9, "units": 8, "depth": 2}
CASES = {
    "Adapter": ({"rank": 2}, [normal(2, 3, 8)]),
    "BahdanauAttention": ({"units": 4}, [normal(2, 3, 8), normal(2, 5, 6)]),
    "BiLSTMEncoder": ({"units": 4, "dropout": 0.1}, [normal(2, 3, 8)]),
    "Checklist": ({"units": 8}, [tf.zeros((2, 4, 3)), SOURCE["due"], SOURCE["states"]]),
    "CopyDecoder": (DECODER, [TOKENS, SOURCE]),
    "InputFeedingDecoder": (DECODER | {"planned": False}, [TOKENS, SOURCE | {"summary": normal(2, 8)}]),
    "MemoryDecoder": (DECODER | {"sizes": {"age": 3}, "hops": 2}, [TOKENS, SOURCE | MEMORY]),
    "TransformerDecoder": (DECODER | {"heads": 2}, [TOKENS, SOURCE]),
    "MemoryNetwork": ({"sizes": {"word": 9}, "units": 8, "hops": 2}, [normal(2, 1, 8), {"word": TOKENS["word"]}]),
    "MaxEncoder": ({"depth": 2}, [normal(2, 3, 8)]),
    "RnnEncoder": ({"depth": 2}, [normal(2, 3, 8)]),
    "SelfAttentionEncoder": ({"depth": 1, "heads": 2}, [normal(2, 3, 8)]),
    "TransformerEncoder": ({"depth": 1, "heads": 2}, [normal(2, 3, 8)]),
    "RestrictedAttentionEncoder": ({"depth": 1, "window": 2}, [normal(2, 3, 8)]),
    "LinkedAttentionEncoder": ({"depth": 1}, [normal(2, 3, 8), TRIPLES["entity"]]),
    "FusedLSTM": ({"units": 4}, [normal(2, 3, 8)]),
    "Paraphraser": ({"phrase_count": 4, "units": 8}, [normal(2, 4, 8), normal(2, 4, 3), tf.ones((2, 4, 3)), SOURCE]),
    "Planner": ({"relation_count": 5, "shape_count": 3, "units": 4}, [TRIPLES]),
    "SummedEmbedding": ({"sizes": {"b": 4, "a": 3}, "units": 8}, [{"a": ids([1, 0]), "b": ids([3, 0])}]),
    "TiedEmbedding": ({"vocabulary_size": 9, "units": 8}, [ids([1, 8])]),
}

NAMES = [
    pytest.param(name, marks=[pytest.mark.slow] * (name.endswith("Decoder") and name != "CopyDecoder"))
    for name in CASES
]


def test_a_config_has_the_bases_arguments_and_a_users_subclass_adds_its_own():
    class Wider(layers.RestrictedAttentionEncoder):
        def __init__(self, factor, **kwargs):
            super().__init__(**kwargs)
            self.stored_factor = factor

        def get_config(self):
            return super().get_config() | {"factor": self.stored_factor}

    config = Wider(3, window=4, heads=2).get_config()
    assert {"factor": 3, "window": 4, "heads": 2, "depth": 3, "dropout": 0.0}.items() <= config.items()
    assert Wider.from_config(config).get_config() == config


def test_every_layer_is_covered_and_registered():
    assert set(CASES) == set(layers.__all__) - {"PointerDecoder", "Decoded"} == set(startup.SAVEABLE["layers"])


@pytest.mark.parametrize("name", NAMES)
def test_a_layer_round_trips_inside_a_functional_model(name, tmp_path):
    arguments, inputs = CASES[name]
    layer = getattr(layers, name)(**arguments)
    assert arguments.items() <= layer.get_config().items()
    symbols = keras.tree.map_structure(lambda tensor: keras.Input(tensor.shape[1:], dtype=tensor.dtype.name), inputs)
    model = keras.Model(keras.tree.flatten(symbols), layer(*symbols))
    model.set_weights([rng.normal(size=weight.shape) for weight in model.weights])
    model.save(tmp_path / "layer.keras")
    flat = keras.tree.flatten(inputs)
    loaded = keras.saving.load_model(tmp_path / "layer.keras")
    np.testing.assert_equal(*([np.array(x) for x in keras.tree.flatten(version(flat))] for version in (loaded, model)))


@pytest.mark.parametrize(
    "module",
    [
        "adapter",
        "attention",
        "embeddings",
        "memory",
        "encoders.attentive",
        "encoders.base",
        "encoders.recurrent",
    ],
)
def test_docstring_examples_run(module):
    result = doctest.testmod(importlib.import_module(f"keras_dcnlg.layers.{module}"), extraglobs={"np": np})
    assert result.attempted and not result.failed


@pytest.mark.parametrize("mask", [None, tf.constant([[True, False, True], [True, True, False]])])
def test_the_fused_lstm_equals_keras_own_with_its_gradients(mask):
    inputs, state = normal(2, 3, 8), [normal(2, 4), normal(2, 4)]
    fused, plain = (kind(4, return_sequences=True, return_state=True) for kind in (layers.FusedLSTM, keras.layers.LSTM))
    for layer in (fused, plain):
        layer.build(inputs.shape)
    fused.set_weights(plain.get_weights())

    def outputs_and_gradients(layer):
        with tf.GradientTape() as tape:
            outputs = layer(inputs, initial_state=state, mask=mask)
            loss = tf.reduce_sum(outputs[0] ** 2)
        return [*outputs, *tape.gradient(loss, layer.trainable_weights)]

    for ours, theirs in zip(outputs_and_gradients(fused), outputs_and_gradients(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_encoder_skips_positions_that_an_embedding_masks():
    model = keras.Sequential([keras.layers.Embedding(9, 8, mask_zero=True), layers.BiLSTMEncoder(4)])
    padded = model(np.array([[0, 3, 0, 5, 7, 0]]))[0].numpy()
    np.testing.assert_allclose(padded[[1, 3, 4]], model(np.array([[3, 5, 7]]))[0], atol=1e-5)
    assert not padded[[0, 2, 5]].any()


def test_attention_follows_its_equation_and_ignores_masked_values():
    query, value, layer = normal(1, 2, 3), normal(1, 4, 5), layers.BahdanauAttention(6)
    context, _ = layer(query, value, value_mask=tf.constant([[True, True, True, False]]))
    seen = value[0, :3].numpy()
    joint = (query[0].numpy() @ layer.of_query.kernel.numpy())[:, None] + seen @ layer.project.kernel.numpy()
    weights = np.exp(np.tanh(joint) @ layer.scale.numpy()[:, 0])
    np.testing.assert_allclose(context[0], weights / weights.sum(1, keepdims=True) @ seen, atol=1e-5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layers.MemoryNetwork({"word": 9}, 8, hops=0), "hops=0"),
        (lambda: layers.MemoryNetwork({"word": 9}, 8)(normal(1, 1, 8), {"wrod": ids([1])}), "wrod"),
        (lambda: layers.RestrictedAttentionEncoder(window=3), "window=3"),
        (lambda: layers.SelfAttentionEncoder(heads=3)(normal(1, 2, 8)), "width 8, heads=3"),
        (lambda: layers.LinkedAttentionEncoder(heads=1)(normal(2, 3, 8), TRIPLES["entity"]), "heads=1"),
        (lambda: layers.RnnEncoder()(normal(1, 2, 7)), "even width"),
    ],
)
def test_a_wrong_argument_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_checklist_marks_the_first_unwritten_value_as_next():
    written = tf.constant([[[0.0, 0, 0], [1, 0, 0], [2, 0, 1]]])
    _, marks = layers.Checklist(8)(written, ids([1, 0, 1]), normal(1, 3, 8))
    assert marks[0, ..., 3].numpy().tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_the_planner_cannot_stop_before_the_required_triples():
    planner = layers.Planner(5, 3, 4)
    planner.build(None)
    planner.stop.bias.assign([100.0])
    assert not planner.plan(TRIPLES | {"required": tf.zeros((2, 3), tf.int32)})["step"].numpy().any()
    steps = planner.plan(TRIPLES | {"required": ids([1, 1, 0], [1, 1, 1])})["step"].numpy()
    assert np.sort(steps).tolist() == [[0, 1, 2], [1, 2, 3]]


@pytest.mark.parametrize(("bias", "sentences"), [(0.0, [1, 1]), (0.8, [2, 3])])
def test_a_break_bias_tips_a_close_call_and_leaves_the_stop_alone(bias, sentences):
    planner = layers.Planner(5, 3, 4)
    planner.build(None)
    planner.choose.set_weights([np.zeros((8, 2)), np.array([0.5, 0.0])])
    planner.stop.set_weights([np.zeros((8, 1)), np.array([2.1])])  # Just above three triples, either way.
    plan = planner.plan(TRIPLES | {"required": ids([1, 1, 0], [1, 1, 1])}, break_bias=bias)
    assert plan["opens"].numpy().sum(axis=1).tolist() == sentences
    assert not planner.plan(TRIPLES | {"required": tf.zeros((2, 3), tf.int32)}, break_bias=bias)["step"].numpy().any()


def called(name, **options):
    """A new layer, and its outputs."""
    arguments, inputs = CASES[name]
    layer = getattr(layers, name)(**arguments, **options)
    return layer, keras.tree.flatten(layer(*inputs))


@pytest.mark.parametrize("policy", ["mixed_bfloat16", pytest.param("mixed_float16", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_a_layer_follows_the_global_dtype_policy_or_its_own(name, policy, global_policy):
    full, expected = called(name)
    with_policy = called(name, dtype=policy)[0]
    global_policy(policy)
    gives_logits = name.endswith("Decoder") or name in ("Paraphraser", "Planner")
    for layer in (with_policy, called(name)[0]):
        assert {inner.dtype_policy.name for inner in all_layers(layer)} == {policy}
        assert {weight.dtype for weight in layer.weights} == {"float32"}
        layer.set_weights(full.get_weights())
        for found, wanted in zip(keras.tree.flatten(layer(*CASES[name][1])), expected, strict=True):
            assert found.dtype == ("float32" if gives_logits else layer.compute_dtype)
            np.testing.assert_allclose(
                *(np.maximum(tf.cast(tensor, "float32"), -99) for tensor in (found, wanted)), atol=0.2
            )


@pytest.mark.parametrize(
    "moment",
    [
        "in the constructor",
        *(pytest.param(moment, marks=pytest.mark.slow) for moment in ("before it is built", "later")),
    ],
)
@pytest.mark.parametrize("name", NAMES)
def test_a_frozen_layer_has_nothing_to_train_and_stays_frozen_in_its_config(name, moment):
    arguments, inputs = CASES[name]
    layer = getattr(layers, name)(**arguments, trainable=moment != "in the constructor")
    if moment == "before it is built":
        layer.trainable = False
    symbols = keras.tree.map_structure(lambda tensor: keras.Input(tensor.shape[1:], dtype=tensor.dtype.name), inputs)
    model = keras.Model(keras.tree.flatten(symbols), layer(*symbols))
    if moment == "later":
        layer.trainable = False
    assert model.weights
    assert model.trainable_weights == keras.Model.from_config(model.get_config()).trainable_weights == []
    layer.trainable = True
    assert len(model.trainable_weights) == len(model.weights)


@pytest.mark.parametrize("name", NAMES)
def test_a_wrong_rank_is_refused_or_handled(name):
    arguments, inputs = CASES[name]
    for place in range(len(inputs) - (name == "Paraphraser")):
        wrong = [
            *inputs[:place],
            keras.tree.map_structure(lambda tensor: tensor[:, 0], inputs[place]),
            *inputs[place + 1 :],
        ]
        layer = getattr(layers, name)(**arguments)
        if name in ("Adapter", "TiedEmbedding"):
            np.testing.assert_allclose(layer(*wrong), layer(*inputs)[:, 0], atol=1e-6)
        else:
            with pytest.raises(ValueError, match=r"ndim|dimensions|must be \[batch"):
                layer(*wrong)


@pytest.mark.parametrize("name", [name for name, (_, inputs) in CASES.items() if np.ndim(inputs[0]) == 3])
def test_a_mask_is_passed_on_and_what_it_hides_changes_nothing(name):
    arguments, (first, *others) = CASES[name]
    layer = getattr(layers, name)(**arguments, **({"return_sequences": True} if name == "FusedLSTM" else {}))
    shown = np.arange(first.shape[1]) < [[1], [2]]

    def outputs(filling):
        masked = tf.where(shown[..., None], first, filling)
        masked._keras_mask = tf.constant(shown)
        return keras.tree.flatten(layer(masked, *others))

    for output, other in zip(outputs(0.0), outputs(9.0), strict=True):
        np.testing.assert_allclose(output[shown], other[shown], atol=1e-5)
    np.testing.assert_array_equal(outputs(0.0)[0]._keras_mask, shown)
