"""The private names that `compat.py` uses still mean what it takes them to."""

import inspect
import io
from concurrent.futures import ThreadPoolExecutor

import babel
import keras
import numpy as np
import openpyxl
import pytest
import tensorflow as tf
import tensorflow_text
import xlsxwriter
from sacrebleu.metrics import BLEU, lib_ter
from tensorflow.python.eager import context

from keras_dcnlg import compat


def test_all_layers_has_parents_first():
    inner = keras.Sequential([dense := keras.layers.Dense(1)])
    outer = keras.Sequential([inner])
    assert compat.all_layers(outer)[:3] == [outer, inner, dense]


def test_a_wrapped_metric_is_minimised_and_keeps_its_name():
    class Model:
        metrics = (compat.as_minimised(keras.metrics.Mean(name="cost")),)

    stopping = keras.callbacks.EarlyStopping("val_cost")
    stopping.set_model(Model())
    for epoch, cost in enumerate([2.0, 1.0]):
        stopping.on_epoch_end(epoch, {"val_cost": cost})
    assert (stopping.best, list(Model.metrics[0].result())) == (1.0, ["cost"])


def test_keras_still_has_the_build_that_is_overridden():
    ours, theirs = (inspect.signature(kind._maybe_symbolic_build) for kind in (compat.BuildsWithoutData, keras.Model))
    assert list(ours.parameters) == list(theirs.parameters)


def test_a_strategy_keeps_its_input_devices(one_device):
    before = one_device.extended._input_workers_devices
    with compat.keeping_input_devices(one_device):
        one_device.extended._input_workers_devices = ()
    assert one_device.extended._input_workers_devices == before


@pytest.mark.slow
def test_a_cluster_can_be_set_up_until_an_op_has_run(python):
    program = """
import tensorflow as tf
from tensorflow.python.eager import context
from keras_dcnlg import compat
before = compat.tensorflow_has_run()
tf.constant(1) + 1
compat.set_cluster_timeouts("/job:worker/task:0", 7, 3)
print(before, compat.tensorflow_has_run(), context.context().coordination_service.heartbeat_timeout_in_ms)
"""
    assert python("-c", program).stdout.split() == ["False", "True", "3000"]


def test_statistics_add_up_to_sacrebleus_score():
    texts, references = ["a b c d e", "f g h i"], [["a b c d x", "f g h i"]]
    totals = np.sum(compat.segment_statistics(BLEU(), texts, references), axis=0).tolist()
    assert compat.score_from_totals(BLEU(), totals) == BLEU().corpus_score(texts, references).score


def test_the_constants_of_ter_are_sacrebleus():
    ours = compat.TerInternals
    assert (ours.BEAM_WIDTH, ours.MAX_SHIFT_CANDIDATES) == (lib_ter._BEAM_WIDTH, lib_ter._MAX_SHIFT_CANDIDATES)
    letters = (lib_ter._OP_NOP, lib_ter._OP_SUB, lib_ter._OP_DEL, lib_ter._OP_INS)
    assert letters == (ours.KEEP, ours.SUBSTITUTE, ours.DELETE, ours.INSERT)


def test_a_sheets_xml_has_its_merged_cells():
    book = openpyxl.Workbook()
    book.active.merge_cells("A1:A2")
    book.save(file := io.BytesIO())
    assert b"A1:A2" in compat.sheet_xml(openpyxl.load_workbook(file, read_only=True).active)


def test_a_sheet_reads_the_strings_that_it_is_given():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write("A1", "old")
    compat.set_shared_strings(sheet := openpyxl.load_workbook(file, read_only=True).active, ["new"])
    assert list(sheet.values) == [("new",)]


def test_keras_hub_can_be_imported():
    assert issubclass(compat.import_keras_hub().models.T5Backbone, keras.Model)


def test_the_bare_split_equals_the_librarys():
    texts = tf.constant(["a, b", "", "é.c d"])
    tokens, splits = compat.regex_split(texts, r"[ ,.]", r"[,.]")
    expected = tensorflow_text.regex_split(texts, r"[ ,.]", r"[,.]")
    assert tf.RaggedTensor.from_row_splits(tokens, splits).to_list() == expected.to_list()


def test_an_optimizer_knows_each_variables_place():
    variables, optimizer = [keras.Variable([1.0]), keras.Variable([2.0])], keras.optimizers.SGD()
    optimizer.build(variables)
    assert [compat.variable_index(optimizer, variable.value) for variable in variables] == [0, 1]


def test_grappler_keeps_only_what_the_outputs_need():
    with tf.Graph().as_default():
        tf.compat.v1.add_to_collection("train_op", tf.add(tf.add(1, 2), 3, name="sum"))
        graph = tf.compat.v1.train.export_meta_graph()
    assert [(node.name, node.op) for node in compat.optimised_graph(graph, ["constfold"]).node] == [("sum", "Const")]


def test_babel_lists_the_names_of_units():
    assert {("length-foot", "feet"), ("length-foot", "ft")} <= set(compat.unit_names(babel.Locale("en")))


def test_passes_are_set_for_one_thread_and_one_block():
    def passes():
        config = tf.compat.v1.ConfigProto.FromString(context.context().function_call_options.config_proto_serialized)
        return list(config.graph_options.rewrite_options.optimizers)

    with compat.grappler_passes(["function"]), ThreadPoolExecutor(1) as other:
        assert (passes(), other.submit(passes).result()) == (["function"], [])
    assert passes() == []


@pytest.mark.parametrize("shares", [True, False])
def test_equal_constants_are_one_node_only_in_a_graph_that_asks(shares):
    made = []

    @tf.function(autograph=False)
    def function(flag):
        if shares:
            compat.share_constants()

        def branch():
            made.extend([tf.constant(1), tf.constant(1)])
            return made[-1]

        made.extend([tf.constant(1), tf.constant(1)])
        others = (
            tf.constant(1.0),
            tf.constant(True),
            tf.constant([1]),
            tf.constant(1, tf.int64),
            tf.constant(1, shape=[2]),
        )
        return tf.cond(flag, branch, lambda: made[0] + 1), others

    first, others = function(tf.constant(True))
    assert [made[0] is made[1], made[2] is made[3], made[0] is made[2]] == [shares, shares, False]
    assert [(tensor.dtype.name, tensor.numpy().tolist()) for tensor in (first, *others)] == [
        *(("int32", 1), ("float32", 1.0), ("bool", True)),
        *(("int32", [1]), ("int64", 1), ("int32", [1, 1])),
    ]
