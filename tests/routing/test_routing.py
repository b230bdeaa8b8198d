import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from keras_dcnlg.routing import InputVectors, Router, grow_tree, share_out


@pytest.mark.parametrize("concatenate", [False, True])
def test_the_router_agrees_with_scikit_learn(prep, train, concatenate):
    vectors = InputVectors.learn(prep.parsed_triples(train), 8, concatenate, seed=0)
    points = vectors(next(prep.parse(train))).numpy().astype("float64")
    nodes = grow_tree(points, (3, 9), seed=0)
    new = next(prep.parse(train[:100]))
    paths = [nodes[leaf].path for leaf in Router(vectors, nodes)(new).numpy()]

    new_points = vectors(new).numpy().astype("float64")
    children = KMeans(3, n_init=4, random_state=0).fit(points).predict(new_points) + 1
    assert len(set(paths)) > 5
    for path, child, point in zip(paths, children, new_points, strict=True):
        leaves = [node for node in nodes if node.path.startswith(f"{child}.")] or [nodes[child]]
        assert path == leaves[pairwise_distances_argmin([point], [leaf.centre for leaf in leaves])[0]].path


def test_an_input_stops_where_no_child_is_near_and_at_the_root_if_a_relation_is_new():
    vectors = InputVectors(["rr", "va", "vb", "vc", "vd", "ve"], np.array([[1], [0], [1], [20], [5], [99]], "float32"))
    inputs = tf.constant([[(name, "r", name)] for name in "abcde"] + [[("a", "new", "a")]])
    points = np.concatenate([vectors(inputs[:3]), [[1, 7.5], [1, 7.75]]])
    nodes = grow_tree(points, (2, 5), seed=0)
    paths = [nodes[node].path for node in Router(vectors, nodes)(inputs).numpy()]
    assert [path.count(".") for path in paths[:3]] == [1, 1, 1]
    assert paths[3:] == [paths[0].partition(".")[0], "root", "root"]


def test_means_have_no_order_and_concatenation_has():
    triples = [("a", "r", "b"), ("b", "s", "c")]
    for concatenate in (False, True):
        vectors = InputVectors.learn([triples, triples], 4, concatenate, seed=0)
        one, other, unknown = vectors(tf.constant([triples, triples[::-1], [("x", "y", "z")] * 2])).numpy()
        assert np.allclose(one, other, atol=1e-6) != concatenate
        assert one.any() and not unknown.any()


@pytest.mark.parametrize(("distinct", "leaves"), [(1, 1), (2, 2), (5, 5), (40, 12)])
def test_a_tree_has_no_more_leaves_than_distinct_inputs(distinct, leaves):
    nodes = grow_tree(np.repeat(np.random.default_rng(0).normal(size=(distinct, 4)), 3, axis=0), (3, 12), seed=0)
    assert len(set(range(len(nodes))) - {node.parent for node in nodes}) == leaves


def test_leaves_are_shared_by_size():
    assert share_out(10, [600, 300, 100], [99, 99, 99]) == [6, 3, 1]


@given(st.integers(5, 60), st.lists(st.tuples(st.integers(1, 500), st.integers(1, 30)), min_size=1, max_size=5))
def test_shares_add_up_within_their_caps(total, parents):
    sizes, caps = zip(*parents, strict=True)
    shares = share_out(total, sizes, caps)
    assert sum(shares) == min(total, sum(caps))
    assert all(1 <= share <= cap for share, cap in zip(shares, caps, strict=True))
