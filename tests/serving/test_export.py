import pytest
import tensorflow as tf
from helpers import texts
from model_helpers import serve, unchecked_ops, warmed_up
from tensorflow.core.protobuf import saved_model_pb2

from keras_dcnlg import Example, InputError, evaluate
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.serving.export import op_names

AWKWARD_VALUES = ["Left|Right", "Up\\Down", "One\nTwo", "Not\\nBroken", "東京 🌉"]


@pytest.fixture(scope="module")
def scores(ensemble, dev):
    return evaluate(dev, ensemble.generate(dev), metrics="err")


@pytest.fixture(scope="module")
def exported(ensemble, scores, tmp_path_factory):
    base = tmp_path_factory.mktemp("serving")
    for name in ("2", "10", "notes"):
        (base / name).mkdir()
    return ensemble.export(base, scores=scores)


def test_an_export_is_the_next_version_and_leaves_nothing_else(exported):
    assert {path.name for path in exported.parent.iterdir()} == {"2", "10", "notes", "11"}
    assert (exported / "saved_model.pb").is_file()


def test_the_export_answers_as_generate_does_and_bad_rows_spoil_nothing(exported, ensemble, dev):
    awkward = [Example([("Osvik_Bridge", "location", value)]) for value in AWKWARD_VALUES]
    bad = ["", "no bars", b"a | b | \xff", "a | b | c\n" * 1001]
    rows = serve(exported, [*bad, *awkward, *dev])
    assert all(row["error"] and not row["text"] for row in rows[: len(bad)])
    for row, result in zip(rows[len(bad) :], ensemble.generate([*awkward, *dev]), strict=True):
        assert row == {
            "text": result.text,
            "expert": result.expert,
            "score": pytest.approx(result.score, abs=1e-4),
            "truncated": False,
            "missing": len(result.missing),
            "fallback": False,
            "approved": False,
            "spans": to_request((str(start), str(end), value) for start, end, value in result.spans),
            "review": to_request(result.review),
            "error": "",
        }
    for value, row in zip(AWKWARD_VALUES, rows[len(bad) :], strict=False):
        assert value in row["text"]


@pytest.mark.slow
@pytest.mark.promise
def test_the_other_ways_to_decode_answer_as_generate_does(exported, ensemble, dev):
    inputs = [*dev[:8], Example([("Kiln_4", "firingTemperature", "1260")])]
    strict = serve(exported, ["no bars", *inputs], "strict")[1:]
    assert [(row["text"], row["fallback"], row["missing"]) for row in strict] == [
        (result.text, result.fallback, 0) for result in ensemble.generate(inputs, strict=True)
    ]
    drawn = serve(exported, inputs, "sample", seed=[7] * len(inputs))
    assert [row["text"] for row in drawn] == texts(ensemble.generate(inputs, sample=True, seed=7))
    for row, result in zip(serve(exported, inputs, "n_best"), ensemble.generate(inputs, n_best=5), strict=True):
        assert [text.decode() for text in dict.fromkeys(row["text"])] == texts([result, *result.alternatives])


@pytest.mark.slow
def test_an_empty_batch_gets_no_rows(exported):
    assert serve(exported, []) == []


def test_the_graph_holds_only_what_a_stock_cpu_server_runs(exported):
    graph = saved_model_pb2.SavedModel.FromString((exported / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    assert {"BlockLSTM", "RegexSplitWithOffsets"} <= op_names(graph)
    assert unchecked_ops(exported) == set()
    assert not [node.name for node in nodes if "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b]


def test_the_warm_up_file_has_a_sound_request_for_each_signature(exported):
    assert warmed_up(exported, "serving_default") == {
        "serving_default",
        "strict",
        "n_best",
        "sample",
        "strict_n_best",
        "strict_sample",
    }


def test_a_signature_that_the_model_cannot_have_is_refused(ensemble, tmp_path):
    with pytest.raises(InputError, match=r"no signature 'records'.*need a model of a table"):
        ensemble.export(tmp_path, signatures="records")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_export_fixes_settings_and_holds_only_the_chosen_signatures(cli, run, ensemble, dev, tmp_path):
    assert "Only decoding.*" in cli("export", run, tmp_path, "--set", "model.units=8").stderr
    names = {"flat_strict_n_best", "strict_sample"}
    assert cli("export", run, tmp_path, "--set", "decoding.beam=2", "--signatures", ",".join(names)).returncode == 0
    assert warmed_up(tmp_path / "1", "flat_strict_n_best") == names
    results = ensemble.generate(dev[:5], flat=True, strict=True, beam=2, n_best=2)
    for row, result in zip(serve(tmp_path / "1", dev[:5], "flat_strict_n_best"), results, strict=True):
        assert (row["expert"], len(row["text"]), row["text"][0].decode()) == ("root", 2, result.text)
    drawn = serve(tmp_path / "1", dev[:5], "strict_sample", seed=[3] * 5)
    assert [row["text"] for row in drawn] == texts(ensemble.generate(dev[:5], strict=True, sample=True, seed=3))


def test_the_model_card_gives_data_scores_and_versions(exported, scores, train):
    card = (exported / "assets.extra" / "model_card.md").read_text(encoding="utf-8")
    facts = [f"Trained on {len(train)} inputs", '"homePort"', f"{scores['bleu']:.2f}", f"tensorflow {tf.__version__}"]
    assert [fact for fact in facts if fact not in card] == []
