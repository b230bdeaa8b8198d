import json

import pytest

from keras_dcnlg import Example, InputError, evaluate
from keras_dcnlg.evaluation.outputs import read_outputs

TRIPLES = [("a", "b", "c")]


def test_a_missing_reference_does_not_switch_off_the_brevity_penalty():
    examples = [Example(TRIPLES, ["a b c d e f g h i j k l"]), Example(TRIPLES, ["m n o p", "q r s t"])]
    assert evaluate(examples, ["a b c d", "m n o p"])["bleu"] == pytest.approx(36.79, abs=0.01)  # e^(1 - 16/8)


def test_the_webnlg_recipe_ignores_case_accents_spacing_and_a_fourth_reference():
    seen = Example(TRIPLES, ["Café Osvik's runway is 18L/36R."], category="Airport")
    unseen = Example(TRIPLES, ["x", "y", "z", "one two three four"], category="Bridge")
    scores = evaluate([seen, unseen], ["cafe osvik ' s runway is 18l / 36r .", "one two three four"], "webnlg2017")
    assert (scores["seen"]["bleu"], scores["unseen"]["bleu"], scores["count"]) == (pytest.approx(100), 0, 2)


def test_outputs_keep_empty_texts_and_must_match_the_inputs(tmp_path):
    (tmp_path / "out.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\nthree\r\n\r\n")
    assert read_outputs(tmp_path / "out.txt", 3) == ["one", "", "three"]
    with pytest.raises(InputError, match=r"out\.txt: has 3 lines, but the data has 2 inputs"):
        read_outputs(tmp_path / "out.txt", 2)


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("melbourne", (44.97, 54.37, 33.13)),
        ("adapt", (31.06, 60.59, 10.53)),
        ("upf-forge", (38.65, 40.88, 35.70)),
        ("baseline", (32.39, 52.17, 5.76)),
        ("t5-small", (56.57, 65.24, 45.58)),
    ],
)
def test_known_webnlg_systems_get_their_scores(cli, corpora, system, expected):
    outputs = corpora / "outputs" / "webnlg2017" / f"{system}.txt"
    result = cli("evaluate", corpora / "webnlg2017" / "test", "--outputs", outputs, "--recipe", "webnlg2017", "--json")
    scores = json.loads(result.stdout)
    assert (scores["bleu"], scores["seen"]["bleu"], scores["unseen"]["bleu"]) == pytest.approx(expected, abs=0.01)
