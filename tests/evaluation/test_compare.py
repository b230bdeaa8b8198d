import json
import random

import pytest
from helpers import write_jsonl

from keras_dcnlg import Example, InputError, evaluate
from keras_dcnlg.evaluation import compare

COUNT = 400
EXAMPLES = [Example([("Osvik", "region", "Norland")], ["Osvik is a town in Norland"])] * COUNT


def system(wrong):
    """Leaves one of two slots out of the texts at these rows."""
    return ["Osvik is a town" if row in wrong else "Osvik is a town in Norland" for row in range(COUNT)]


def test_intervals_match_the_binomial_and_lower_err_wins():
    a, b = system(range(200)), system(range(100))
    result = compare(EXAMPLES, a, b, metrics="err")
    # 50 times a share of one half, whose standard error is 0.025.
    assert result["err"]["a"] == pytest.approx({"score": 25, "low": 22.55, "high": 27.45}, abs=0.3)
    assert result["err"]["difference"] == pytest.approx({"score": 12.5, "low": 10.38, "high": 14.62}, abs=0.3)
    assert (result["err"]["better"], result["bleu"]["better"], result["err"]["p_value"]) == ("b", "b", 2 / 1001)
    assert result["bleu"]["a"]["score"] == evaluate(EXAMPLES, a, metrics=[])["bleu"]


def test_pairing_finds_a_small_steady_gain_that_overlapping_intervals_hide():
    bleu = compare(EXAMPLES, system(range(190)), system(range(200)), metrics=[])["bleu"]
    assert bleu["a"]["low"] < bleu["b"]["score"] < bleu["a"]["score"] < bleu["b"]["high"]
    assert bleu["better"] == "a"


def test_equally_good_systems_are_seldom_told_apart():
    chance = random.Random(0)
    pairs = [[system({row for row in range(60) if chance.random() < 0.5})[:60] for _ in "ab"] for _ in range(60)]
    results = [compare(EXAMPLES[:60], *pair, metrics=[], resamples=200)["bleu"] for pair in pairs]
    assert sum(result["better"] is not None for result in results) <= 7
    assert 0.4 < sum(result["p_value"] for result in results) / len(results) < 0.65


def test_a_system_ties_with_itself_and_a_few_inputs_give_no_verdict():
    tie = compare(EXAMPLES, system(range(9)), system(range(9)), metrics=[])["bleu"]
    assert (tie["difference"], tie["p_value"], tie["better"]) == ({"score": 0, "low": 0, "high": 0}, 1, None)
    assert compare(EXAMPLES[:1], system([])[:1], system([0])[:1])["bleu"]["better"] is None
    with pytest.raises(InputError, match="resamples must be at least 100"):
        compare(EXAMPLES, system([]), system([]), resamples=5)


def test_the_command_repeats_with_one_seed_and_checks_both_files(cli, tmp_path):
    data, a, b = write_jsonl(tmp_path / "data.jsonl", EXAMPLES), tmp_path / "a.txt", tmp_path / "b.txt"
    a.write_text("\n".join(system([])))
    b.write_text("\n".join(system(range(200))))
    first, again, other = (
        json.loads(cli("compare", data, a, b, "--json", "--metrics", "bleu", "--seed", seed).stdout)
        for seed in (1, 1, 2)
    )
    assert first == again
    assert first["bleu"]["b"]["score"] == other["bleu"]["b"]["score"]
    assert first["bleu"]["b"] != other["bleu"]["b"]
    row = next(line for line in cli("compare", data, a, b).stdout.splitlines() if line.startswith("ERR")).split()
    assert (row[1], row[4], row[7], row[-2:]) == ("0.00", "25.00", "-25.00", ["0.002", "A"])

    b.write_text("One line.")
    refused = cli("compare", data, a, b)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "b.txt: has 1 lines, but the data has 400 inputs" in refused.stderr
