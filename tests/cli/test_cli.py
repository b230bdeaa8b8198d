import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import texts, write_jsonl

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.demo import next_steps

TINY = ["model.units=8", "training.epochs=1", "hierarchy.branches=[2]", "decoding.max_tokens=12", "checker.texts=200"]
STOP_AT_TENSORFLOW = """
import os, sys
from keras_dcnlg.cli import main

def stop(event, arguments):
    if event == "import" and arguments[0] in ("tensorflow", "keras"):
        print(os.environ.get("TF_CPU_ALLOCATOR_USE_BFC"), flush=True)
        os._exit(0)

sys.addaudithook(stop)
main()
"""


@pytest.fixture
def data(dev, tmp_path):
    return write_jsonl(tmp_path / "dev.jsonl", dev)


@pytest.mark.slow
def test_training_is_quiet_logs_each_node_and_repeats_with_one_seed(python, data, dev, tmp_path):
    settings = [argument for assignment in TINY for argument in ("--set", assignment)]
    for name in ("a", "b"):
        result = python("-m", "keras_dcnlg", "train", data, "--out", name, "--seed", 5, *settings)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        *progress, last = re.sub(r"(?s)\d+ of 12 dev texts.*not fit to ship[^\n]*\n", "", result.stderr).splitlines()
        assert all(
            line.startswith(("Device", "Language", "Training", "Clustering", "Tuning", "warning: there"))
            for line in progress
        )
        assert last.startswith("Saved")
    assert {path.name for path in (tmp_path / "a" / "logs").iterdir()} == {"root", "1", "2", "inputs"}

    first, second = dcnlg.load(tmp_path / "a"), dcnlg.load(tmp_path / "b")
    assert (first.metrics["root"]["dev_inputs"], first.metrics["1"]["epochs"]) == (12, 1)
    assert first.metrics == second.metrics
    np.testing.assert_equal(first.root.get_weights(), second.root.get_weights())
    np.testing.assert_equal(first.hierarchy.weights_of("2"), second.hierarchy.weights_of("2"))

    other = dcnlg.train(dev, config=first.config.updated({"seed": 6, "hierarchy": {"branches": []}}), verbose=False)
    assert other.leaves == ["root"]
    assert not np.allclose(first.root.get_weights()[0], other.root.get_weights()[0], atol=0.01)


@pytest.mark.slow
def test_generate_and_evaluate_agree(cli, run, ensemble, dev, tmp_path):
    examples = [dcnlg.Example([("Osvik_Bridge", "location", "One\nTwo")], ["Osvik Bridge is in One Two."]), *dev[:9]]
    data = write_jsonl(tmp_path / "data.jsonl", examples)
    rows = [json.loads(line) for line in cli("generate", run, data, "--json").stdout.splitlines()]
    assert [row["text"] for row in rows] == texts(ensemble.generate(examples))
    assert [row["id"] for row in rows[:2]] == ["1", "dev-1"]
    assert " ".join(rows[0]) == "id text expert score missing truncated fallback spans review approved patterns"
    assert rows[0]["spans"][0] == {"start": 0, "end": 12, "value": "Osvik_Bridge"}

    plain = cli("generate", run, data).stdout
    assert len(plain.splitlines()) == len(examples)
    (tmp_path / "out.txt").write_text(plain, encoding="utf-8")
    scores = json.loads(cli("evaluate", data, "--outputs", tmp_path / "out.txt", "--json").stdout)
    assert scores == json.loads(cli("evaluate", data, "--model", run, "--json").stdout)
    assert scores["count"] == 10


@pytest.mark.slow
def test_generate_decodes_in_other_ways_with_one_line_for_each_input(cli, run, ensemble, dev, data):
    lines = cli("generate", run, data, "--strict", "--sample", "--seed", 3, "--n-best", 2).stdout.splitlines()
    results = ensemble.generate(dev, strict=True, sample=True, seed=3, n_best=2)
    assert [line.split("\t") for line in lines] == [texts([one, *one.alternatives]) for one in results]


def test_convert_reads_standard_input(python):
    line = '{"triples": [["Kiln|4", "fuel", "Öl"]]}\n'
    assert python("-m", "keras_dcnlg", "convert", "-", input=line).stdout == line
    body = python("-m", "keras_dcnlg", "convert", "-", "--requests", input=line).stdout
    assert json.loads(body) == {"instances": ["Kiln\\|4 | fuel | Öl"]}


@pytest.mark.parametrize(
    "arguments", [["--help"], ["convert", "dev.jsonl"], ["evaluate", "dev.jsonl", "--outputs", "dev.jsonl"]]
)
def test_light_commands_never_import_tensorflow(python, data, arguments):
    result = python("-X", "importtime", "-m", "keras_dcnlg", *arguments)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "keras_dcnlg.cli" in imported
    assert not imported & {"tensorflow", "keras"}
    assert "--help" not in arguments or not imported & {"matplotlib", "pydantic"}  # Each would slow it severalfold.


@pytest.mark.slow
@pytest.mark.parametrize("command", ["generate RUN dev.jsonl", "update RUN dev.jsonl --out new"])
def test_a_command_makes_tensorflows_settings_before_anything_imports_it(python, run, data, monkeypatch, command):
    monkeypatch.delenv("TF_CPU_ALLOCATOR_USE_BFC")
    result = python("-c", STOP_AT_TENSORFLOW, *(run if word == "RUN" else word for word in command.split()))
    assert result.stdout == "true\n", result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nowhere --out new", "nowhere: no such file"),
        ("train bare.jsonl --out new", "bare.jsonl, line 1: no reference text to train on"),
        ("train dev.jsonl --dev bare.jsonl --out new", "bare.jsonl, line 1: no reference text to validate on"),
        ("train dev.jsonl --out new --set model.unit=3", "Did you mean 'model.units'?"),
        ("train dev.jsonl --out new --set data.max_triples=1", "dev.jsonl, line 1"),
        ("train dev.jsonl --out new --config nowhere.toml", "nowhere.toml: no such file"),
        ("train dev.jsonl --out dev.jsonl", "dev.jsonl: cannot be used as a folder"),
        ("train dev.jsonl --out RUN", "holds a run already"),
        ("generate new dev.jsonl", "new: no such run folder"),
        ("report RUN dev.jsonl --out dev.jsonl", "Give --out a name such as report.html"),
        ("export RUN new --score bare.jsonl", "bare.jsonl, line 1: no reference to score against"),
        ("export . new", "not a finished run"),
        ("evaluate dev.jsonl", "either --model RUN or --outputs FILE"),
        ("evaluate bare.jsonl --outputs bare.jsonl", "bare.jsonl, line 1: no reference to score against"),
        ("evaluate dev.jsonl --model RUN --recipe webnlg", "Did you mean 'webnlg2017'?"),
        ("train dev.jsonl --out new --preset bets", "Did you mean 'best'?"),
        ("update RUN bare.jsonl --out new", "no reference text to learn from"),
        ("update RUN dev.jsonl --out RUN", "holds a run already"),
        ("sweep dev.jsonl --dev dev.jsonl --out new --leaves 5,many", "--leaves: 'many' is no whole number"),
        ("convert dev.jsonl --format jsonlines", "Did you mean 'jsonl'?"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, run, data, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "bare.jsonl", [dcnlg.Example([("a", "b", "c")])])
    result = cli(*(run if word == "RUN" else word for word in arguments.split()))
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1
    assert message in result.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "bleu", "answer"),
    [
        (
            [],
            70,
            "MV Example is an ice breaker that sails from Port Sample. A ticket costs €1250.00. Pets are not allowed.",
        ),
        (["--triples"], 80, "Example Bridge crosses the River Sample"),
    ],
)
def test_the_demo_shows_texts_a_score_and_a_working_export(python, tmp_path, flags, bleu, answer):
    result = python("-m", "keras_dcnlg", "demo", *flags)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split("BLEU")[1].split()[0]) > bleu
    assert answer in result.stdout
    assert (
        python("-m", "keras_dcnlg", "export", "dcnlg-demo/run", "dcnlg-demo/serving").stdout == "dcnlg-demo/serving/2\n"
    )


def test_the_demos_next_steps_work_in_a_shell_that_is_outside_the_environment(tmp_path, monkeypatch):
    scripts = tmp_path / "my env" / "bin"
    scripts.mkdir(parents=True)
    for name in ("activate", "dcnlg"):
        (scripts / name).touch(0o755)
    monkeypatch.setattr(sys, "prefix", str(scripts.parent))

    def first_step(path):
        monkeypatch.setenv("PATH", str(path))
        return shlex.split(next_steps(Path("my $demo"), Path("my $demo/data/test.jsonl")).splitlines()[0])

    assert first_step(tmp_path) == ["source", str(scripts / "activate")]
    assert first_step(scripts) == ["dcnlg", "generate", "my $demo/run", "my $demo/data/test.jsonl"]


@pytest.mark.slow
def test_a_single_example_trains_and_cut_references_give_one_warning():
    kiln, mill = (
        dcnlg.Example([(name, "fuel", "wood")], [f"{name} burns wood. It is very old."]) for name in ("Kiln", "Mill")
    )
    config = dcnlg.Config().with_assignments(
        ["model.units=8", "data.max_words=4", "training.epochs=2", "checker.texts=50"]
    )
    for dev, count in ((None, "1 reference"), ([mill], "2 references")):
        with pytest.warns(dcnlg.DataWarning) as caught:
            assert dcnlg.train([kiln], dev, config=config, verbose=False).leaves == ["root"]
        assert [str(one.message).split(" longer")[0] for one in caught if one.category is dcnlg.DataWarning] == [count]
