"""The encoders, the memory network and the small layers against their equations. Only the layers see padding."""

import numpy as np
import plain
import pytest
import tensorflow as tf
from plain import barred, linear, norm, randomised, softmax, w

from keras_dcnlg import layers
from keras_dcnlg.layers.encoders.base import max_pool

rng = np.random.default_rng(0)
INPUTS = rng.normal(size=(2, 17, 8)).astype("float32")
MASK = np.array([[True] * 17, [False, *[True] * 5, False, *[True] * 7, False, False, False]])
LINKS = rng.integers(4, size=(2, 17, 2))


def check(layer, equations, *more):
    layer(INPUTS, *more)
    states = randomised(layer)(INPUTS, *more, mask=tf.constant(MASK)).numpy()
    for row, real in enumerate(MASK):
        expected = equations(w(INPUTS[row][real]), *(extra[row][real] for extra in more))
        np.testing.assert_allclose(states[row][real], expected, atol=1e-4)
    assert not states[~MASK].any()
    return states


def both_ways(layer, index, x):
    return np.hstack([plain.lstm(layer.forwards[index], x), plain.lstm(layer.backwards[index], x[::-1])[::-1]])


def attention_stack(layer, x, allowed):
    for attention, dense in zip(layer.attentions, layer.feed_forwards, strict=True):
        normed = norm(attention.norm, x)
        x = plain.feed_forward(dense, x + plain.heads(attention, normed, normed, list(map(barred, allowed))))
    return norm(layer.norm, x)


def test_maxenc():
    layer = layers.MaxEncoder()
    states = check(layer, lambda x: np.tanh(linear(layer.hidden[0], x)))
    np.testing.assert_array_equal(max_pool(states, MASK)[1], states[1][MASK[1]].max(0))


def test_rnnenc():
    layer = layers.RnnEncoder(depth=2)
    states = check(layer, lambda x: both_ways(layer, 1, both_ways(layer, 0, x)))
    real = states[1][MASK[1]]
    np.testing.assert_array_equal(layer.summarise(states, MASK)[1], [*real[-1, :4], *real[0, 4:]])


def test_the_residual_bilstm():
    layer = layers.BiLSTMEncoder(3, depth=2)

    def equations(x):
        for index in range(2):
            x = norm(layer.norms[index], x + linear(layer.merges[index], both_ways(layer, index, x)))
        return x

    check(layer, equations)


def test_selfatt():
    layer = layers.SelfAttentionEncoder()
    check(layer, lambda x: attention_stack(layer, x, [True] * 4))
    assert len(layer.attentions) == 3


def test_the_transformers_encoder():
    layer = layers.TransformerEncoder(depth=1, heads=2)
    check(layer, lambda x: attention_stack(layer, x + plain.sinusoids(*x.shape), [True] * 2))


@pytest.mark.parametrize("window", [2, 10, 40])
def test_resatt(window):
    layer = layers.RestrictedAttentionEncoder(window, depth=2)

    def equations(x):
        places = np.arange(len(x))
        return attention_stack(layer, x, [abs(places - places[:, None]) <= window / 2] * 4)

    check(layer, equations)


@pytest.mark.parametrize("links", [LINKS, 0 * LINKS, np.arange(68).reshape(2, 17, 2)], ids=["some", "all", "none"])
def test_linkatt(links):
    layer = layers.LinkedAttentionEncoder(depth=2)

    def equations(x, links):
        entity, field = (ids == ids[:, None] for ids in links.T)
        return attention_stack(layer, x, [entity, entity, field, field])

    check(layer, equations, links)


@pytest.mark.parametrize("hops", [1, 3, 5])
def test_the_memory_network(hops):
    layer = layers.MemoryNetwork({"word": 9, "age": 4}, 8, hops)
    memory = {"word": np.array([[[3, 5, 0], [0, 0, 0], [8, 8, 1], [0, 0, 0]]]), "age": np.array([[1, 0, 2, 3]])}
    query = tf.constant(INPUTS[:1, :2])
    layer(query, memory)
    answer, reads, energies = (tensor[0].numpy() for tensor in randomised(layer)(query, memory))

    slots = plain.embedding(layer.matrices, "word", memory["word"][0]).sum(1)
    slots += plain.embedding(layer.matrices, "age", memory["age"][0])
    matrices = np.split(slots[[0, 2, 3]] / 8**0.25, hops + 1, -1)
    outs, attention = plain.hops(w(query[0]), matrices, [0] * hops)
    np.testing.assert_allclose(reads, np.stack(outs, 1), atol=1e-4)
    np.testing.assert_allclose(answer, query[0] + sum(outs), atol=1e-4)
    np.testing.assert_allclose(softmax(energies)[..., [0, 2, 3]], softmax(np.stack(attention, 1)), atol=1e-4)
    assert layer.count_params() == (hops + 1) * 13 * 8  # Adjacent tying; untied hops would need 2 * hops matrices.


def test_an_empty_memory_leaves_the_query_as_it_is():
    answer, *_ = layers.MemoryNetwork({"word": 9}, 8)(tf.constant(INPUTS), {"word": np.zeros((2, 3), "int32")})
    np.testing.assert_array_equal(answer, INPUTS)


def test_the_adapter():
    layer = layers.Adapter(3)
    layer.build(INPUTS.shape)
    np.testing.assert_allclose(randomised(layer)(INPUTS), plain.adapter(layer, w(INPUTS)), atol=1e-5)


def test_the_fused_lstm():
    layer = layers.FusedLSTM(5, return_sequences=True)
    layer.build(INPUTS.shape)
    np.testing.assert_allclose(randomised(layer)(INPUTS)[0], plain.lstm(layer, w(INPUTS[0])), atol=1e-5)


def test_the_embeddings():
    ids = {"b": np.array([[3, 0, 1]]), "a": np.array([[2, 2, 0]])}
    summed, tied = layers.SummedEmbedding({"b": 4, "a": 3}, 8), layers.TiedEmbedding(4, 8)
    vectors = summed(ids)
    np.testing.assert_allclose(vectors, sum(plain.embedding(summed, name, ids[name]) for name in ids), atol=1e-6)
    tied.build(None)
    np.testing.assert_allclose(randomised(tied)(ids["b"]), w(tied.table)[ids["b"]] * 8**0.5 / 2, atol=1e-6)
    np.testing.assert_allclose(tied.logits(vectors), w(vectors) @ w(tied.table).T + w(tied.bias), atol=1e-5)


def test_the_planner():
    row = {"relation": [2, 3, 2, 4], "same_relation": [0, 1, 0, 3], "step": [2, 1, 3, 0], "opens": [0, 1, 1, 0]}
    row |= {"entity": [[0, 1], [1, 3], [0, 5], [5, 1]], "shape": [[1, 2], [2, 1], [1, 1], [1, 2]]}
    layer = layers.Planner(5, 3, 4)
    layer.build(None)
    logits = randomised(layer)({name: tf.constant([ids]) for name, ids in row.items()})[0].numpy()

    shapes = np.array(row["shape"])
    features = {"relation": row["relation"], "subject_shape": shapes[:, 0], "object_shape": shapes[:, 1]}
    vectors = sum(plain.embedding(layer.of_triple, name, ids) for name, ids in features.items())
    (subjects, objects), same = np.array(row["entity"]).T, np.array(row["same_relation"])
    pairs = [(subjects, subjects), (subjects, objects), (objects, subjects), (objects, objects), (same, same)]
    # After each step: the last triple, its sentence, all that are said, and all that are left.
    for said, groups in enumerate(
        [
            ([], [], [], [0, 1, 2, 3]),
            ([1], [1], [1], [0, 2, 3]),
            ([0], [0, 1], [0, 1], [2, 3]),
            ([2], [2], [0, 1, 2], [3]),
        ]
    ):
        means = [vectors[group].sum(0) / max(len(group), 1) for group in groups]
        sizes = zip(("sentence", "said", "left"), groups[1:], strict=True)
        counts = sum(plain.embedding(layer.of_sizes, name, 1 + len(group)) for name, group in sizes)
        wish, context = np.split(np.tanh(linear(layer.of_groups, np.hstack([*means, counts]))), 2)
        links = np.array([[(a[group] == b[n]).sum() for a, b in pairs for group in groups] for n in range(4)])
        hidden = np.hstack([vectors, np.tile(context, (4, 1)), vectors * wish, links > 0, np.log1p(links)])
        hidden = np.maximum(linear(layer.hidden, hidden), 0)
        ways = linear(layer.choose, hidden) + barred(np.isin(range(4), groups[-1]))[:, None]
        expected = np.hstack([linear(layer.stop, hidden[groups[-1]].max(0)), ways.ravel()])
        np.testing.assert_allclose(softmax(logits[said]), softmax(expected), atol=1e-5)
