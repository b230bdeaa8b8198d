"""A function of the user's own is declared, learnt and exported from its one definition."""

from dataclasses import replace

import pytest
import tensorflow as tf
from tables import by_patterns, examples_of, meanings_of

import keras_dcnlg as dcnlg
from keras_dcnlg.values import Function, register_function
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.derived import UNDEFINED, Derived
from keras_dcnlg.values.derived_tf import with_derived
from keras_dcnlg.values.functions import FUNCTIONS

MEAN = Function("mean", lambda a, b: (a + b) / 2, proposed_as="mean of {} and {}", symmetry="symmetric")


@pytest.fixture(autouse=True)
def forget_new_functions():
    built_in = set(FUNCTIONS)
    yield
    for name in FUNCTIONS.keys() - built_in:
        del FUNCTIONS[name]


def weather(rng):
    low, high = rng.randrange(10, 40), rng.randrange(50, 90)
    return {"low": low, "high": high, "text": f"{{name}} averages {(low + high) / 2:.1f} degrees."}


def larger_in_graph(a, b):
    is_first = (a - b).mantissa > 0
    return replace(
        a, mantissa=tf.where(is_first, a.mantissa, b.mantissa), exponent=tf.where(is_first, a.exponent, b.exponent)
    )


def test_a_new_function_is_proposed_from_the_texts():
    register_function(MEAN)
    table = meanings_of(examples_of(weather, 60), language="en").table
    assert table.derived["mean of low and high"].expression == "mean({low}, {high})"
    assert table.columns["mean of low and high"].formats == ["0.0*"]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (MEAN, ["3.5", "2", UNDEFINED]),
        (Function("odds", lambda a, b: 1 - 2 * a / (1 / b)), ["-23", UNDEFINED, UNDEFINED]),
        (Function("larger", max, in_graph=larger_in_graph), ["4", "4", UNDEFINED]),
    ],
    ids=["mean", "odds", "larger"],
)
def test_a_new_function_gives_the_same_in_python_and_in_the_graph(function, expected):
    register_function(function)
    table = Table(columns={}, derived={"new": Derived(expression=f"{function.name}({{a}}, {{b}})")})
    rows = [[("s", "a", a), ("s", "b", b)] for a, b in [("3", "4"), ("4", "0"), ("4", "Free")]]
    facts, _ = with_derived(table, tf.reshape(rows, [-1, 3]), tf.repeat(tf.range(3), 2), 3)
    assert [table.facts(row)[-1][2] for row in rows] == [value.decode() for value in facts[2::3, 2].numpy()] == expected


def test_a_function_that_is_not_registered_is_named():
    table = Table(columns={}, derived={"new": Derived(expression="median({a}, {b})")})
    with pytest.raises(dcnlg.InputError, match=r"median\(\{a\}, \{b\}\).*Register"):
        table.facts([("s", "a", "1")])


@pytest.mark.parametrize("changes", [{"name": "abs"}, {"name": "a b"}, {"takes": ("date",)}, {"gives": "text"}])
def test_a_function_that_cannot_work_is_refused(changes):
    with pytest.raises(ValueError, match="must"):
        register_function(replace(MEAN, **changes))


@pytest.mark.slow
def test_a_saved_run_writes_a_new_function(tmp_path):
    register_function(MEAN)
    by_patterns(examples_of(weather, 100)).save(tmp_path / "run")
    (result,) = dcnlg.load(tmp_path / "run").generate([[("Osvik", "low", "21"), ("Osvik", "high", "60")]])
    assert result.text == "Osvik averages 40.5 degrees."
