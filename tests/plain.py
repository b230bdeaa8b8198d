"""The layers' building blocks in plain NumPy, for one row at a time."""

import numpy as np


def randomised(layer):
    """No weight keeps a starting value of 0 or 1, behind which a term could hide."""
    rng = np.random.default_rng(1)
    layer.set_weights([rng.normal(scale=0.4, size=weight.shape) for weight in layer.weights])
    return layer


def w(weight):
    return np.array(weight, "float64")


def softmax(energies):
    exponentials = np.exp(energies - energies.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def linear(layer, x):
    return x @ w(layer.kernel) + (w(layer.bias) if layer.use_bias else 0)


def norm(layer, x):
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return standard * w(layer.gamma) + w(layer.beta)


def adapter(layer, x):
    return x * w(layer.gain) + w(layer.bias) + np.tanh(x @ w(layer.down)) @ w(layer.up)


def embedding(layer, feature, ids):
    first = sum(layer.sizes[name] for name in sorted(layer.sizes)[: sorted(layer.sizes).index(feature)])
    return 3 * w(layer.table)[first + np.array(ids)] * (np.array(ids) > 0)[..., None]


def lstm_step(cell, x, h, c):
    i, f, g, o = np.split(x @ w(cell.kernel) + h @ w(cell.recurrent_kernel) + w(cell.bias), 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def lstm(layer, xs, h=None):
    h, c, states = np.zeros(layer.units) if h is None else h, np.zeros(layer.units), []
    for x in xs:
        h, c = lstm_step(layer.cell, x, h, c)
        states.append(h)
    return np.array(states)


def bahdanau(layer, query, values):
    joint = linear(layer.of_query, query)[..., None, :] + linear(layer.project, values)
    return np.tanh(joint) @ w(layer.scale)[:, 0]


def heads(layer, queries, keys, biases):
    """A Transformer's attention sub-layer, less its residual. `biases` has a matrix for each head."""
    q, k, v = (
        np.split(linear(layer.of[name], x), len(biases), -1)
        for name, x in (("query", queries), ("key", keys), ("value", keys))
    )
    mixed = [softmax(q[h] @ k[h].T / np.sqrt(q[h].shape[1]) + bias) @ v[h] for h, bias in enumerate(biases)]
    return linear(layer.merge, np.hstack(mixed))


def feed_forward(layer, x):
    return x + linear(layer.merge, np.maximum(linear(layer.of["hidden"], norm(layer.norm, x)), 0))


def sinusoids(length, size):
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(0, size, 2) / size)
    return np.hstack([np.sin(angles), np.cos(angles)])


def hops(query, matrices, biases):
    """An end-to-end memory network on a memory that each of `matrices` has embedded: read-outs and energies."""
    reads, energies = [], []
    for k, bias in enumerate(biases):
        energies.append(query @ matrices[k].T + bias)
        reads.append(softmax(energies[k]) @ matrices[k + 1])
        query = query + reads[k]
    return reads, energies


def barred(allowed):
    return np.where(allowed, 0, -np.inf)
