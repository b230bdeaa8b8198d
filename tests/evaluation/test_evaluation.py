import dataclasses
import json
from itertools import zip_longest

import pytest
import sacrebleu
from helpers import write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from keras_dcnlg import Example, InputError, evaluate
from keras_dcnlg.evaluation.outputs import Output, read_outputs
from keras_dcnlg.evaluation.ter import QuickTER

TRIPLES = [("a", "b", "c")]


def test_a_missing_reference_does_not_switch_off_the_brevity_penalty():
    examples = [Example(TRIPLES, ["a b c d e f g h i j k l"]), Example(TRIPLES, ["m n o p", "q r s t"])]
    assert evaluate(examples, ["a b c d", "m n o p"])["bleu"] == pytest.approx(36.79, abs=0.01)  # e^(1 - 16/8)


def test_the_webnlg_recipe_ignores_case_accents_spacing_and_a_fourth_reference():
    seen = Example(TRIPLES, ["Café Osvik's runway is 18L/36R."], category="Airport")
    unseen = Example(TRIPLES, ["x", "y", "z", "one two three four"], category="Bridge")
    scores = evaluate([seen, unseen], ["cafe osvik ' s runway is 18l / 36r .", "one two three four"], "webnlg2017")
    assert (scores["seen"]["bleu"], scores["unseen"]["bleu"], scores["count"]) == (pytest.approx(100), 0, 2)


def test_scores_are_sacrebleus_own_for_any_number_of_references(dev):
    examples = [dataclasses.replace(one, references=one.references[: 1 + row % 3]) for row, one in enumerate(dev[:30])]
    texts = [" ".join(one.references[-1].split()[2:] + one.references[0].split()[:1]) for one in dev[:29]] + [""]
    references = list(zip_longest(*(one.references for one in examples)))
    scores = evaluate(examples, texts)
    for name, metric in {"bleu": BLEU(), "chrf": CHRF(word_order=2), "ter": TER()}.items():
        assert scores[name] == pytest.approx(metric.corpus_score(texts, references).score)
        assert scores["signatures"][name] == f"{metric.get_signature()}|recipe:default"
    assert "nrefs:var" in scores["signature"]
    assert scores["length"] == pytest.approx(len(" ".join(texts).split()) / 30)


WORDS = st.lists(st.sampled_from("abcdef"), max_size=14).map(" ".join)


@given(WORDS, st.lists(WORDS, min_size=1, max_size=3))
def test_quick_ter_is_ter(text, references):
    assert QuickTER().sentence_score(text, references).score == TER().sentence_score(text, references).score


@pytest.mark.parametrize("moved", [10, 30])
def test_quick_ter_is_ter_where_the_best_path_leaves_the_beam(moved):
    words = [f"w{number}" for number in range(64)]
    text, references = " ".join(words[moved:] + words[:3] + ["x"] * moved), [" ".join(words)]
    assert QuickTER().sentence_score(text, references).score == TER().sentence_score(text, references).score


def test_metrics_can_be_chosen_and_long_texts_go_without_ter():
    short, long = [Example(TRIPLES, ["a c"])], [Example(TRIPLES, ["a c " * 50])]
    assert list(evaluate(short, ["a"])["signatures"]) == ["bleu", "chrf", "ter", "err"]
    assert list(evaluate(short, ["a"], metrics="ERR, chrF++")["signatures"]) == ["bleu", "chrf", "err"]
    assert list(evaluate(long, ["a"])["signatures"]) == ["bleu", "chrf", "err"]
    assert evaluate(long, ["a"], metrics=["ter"])["ter"] == 99


def test_a_group_scores_as_it_would_alone(dev):
    results = [Output(one.references[0][:-9], f"1.{2 + 8 * (row % 2)}") for row, one in enumerate(dev)]
    scores = evaluate(dev, results, metrics="chrf", by="category,size,expert")
    assert list(scores["by_expert"]) == ["1.2", "1.10"]
    for breakdown, label, rows in [
        ("by_expert", "1.10", range(1, len(dev), 2)),
        ("by_size", "3", [row for row, one in enumerate(dev) if len(one.triples) == 3]),
        ("by_category", dev[0].category, [row for row, one in enumerate(dev) if one.category == dev[0].category]),
    ]:
        alone = evaluate([dev[row] for row in rows], [results[row] for row in rows], metrics="chrf")
        assert scores[breakdown][label].items() <= alone.items()
        assert sum(group["count"] for group in scores[breakdown].values()) == len(dev)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a", "b"], {}, "2 texts for 1 inputs"),
        ("a", {}, "one string"),
        ([None], {}, "text 1 is None"),
        (["a"], {"metrics": "blue"}, "Did you mean 'bleu'"),
        (["a"], {"by": "sizes"}, "Did you mean 'size'"),
        (["a"], {"by": "expert"}, "do not say which expert"),
    ],
)
def test_what_cannot_be_scored_is_refused(texts, options, message):
    with pytest.raises(InputError, match=message):
        evaluate([Example(TRIPLES, ["a c"])], texts, **options)


@pytest.fixture
def outputs(tmp_path):
    def read(content, examples):
        (tmp_path / "out.txt").write_bytes(content.encode())
        return read_outputs(tmp_path / "out.txt", examples)

    return read


def test_outputs_keep_empty_texts_and_must_match_the_inputs(outputs):
    content, example = "\ufeffone\r\n\r\nthree\r\n\r\n", Example(TRIPLES)
    assert outputs(content, [example] * 3) == [Output("one"), Output(""), Output("three")]
    assert outputs(content, [example] * 4)[3] == Output("")
    with pytest.raises(InputError, match=r"out\.txt: has 3 lines, but the data has 2 inputs"):
        outputs(content, [example] * 2)
    with pytest.raises(InputError, match="has 0 lines"):
        outputs("", [example])


def test_json_outputs_bring_their_experts_and_must_be_for_these_inputs(outputs):
    examples = [Example(TRIPLES, id="x"), Example(TRIPLES, id="y")]
    first, second = '{"id": "x", "text": "One.", "expert": "1.2"}\n', '{"id": "y", "text": ""}\n'
    assert outputs(first + second, examples) == [Output("One.", "1.2"), Output("")]
    with pytest.raises(InputError, match="line 1: is the text for 'y', but the input at that place is 'x'"):
        outputs(second + first, examples)
    with pytest.raises(InputError, match="line 2: not a JSON object"):
        outputs(first + second[:9], examples)


def test_e2e_rows_go_to_the_inputs_with_their_mrs(outputs):
    examples = [Example([("Kiln", "eatType", kind), ("Kiln", "guest rating", "low")]) for kind in ("inn", "bar")]
    header = "MR\toutput\r\n"
    inn = '"name[Kiln], eatType[inn], guest rating[low]"\t"The ""Kiln"" inn."\r\n'
    bar = "guest rating[low], name[Kiln], eatType[bar]\t\r\n"
    for rows in (inn + bar, bar + inn):
        assert outputs(header + rows, examples) == [Output('The "Kiln" inn.'), Output("")]
    for rows, message in [
        (inn, "has 1 rows, but the data has 2 inputs"),
        (inn + inn, "line 3: an earlier row has this MR too"),
        (inn + bar.replace("low", "high"), "line 3: no input of the data has this MR"),
    ]:
        with pytest.raises(InputError, match=message):
            outputs(header + rows, examples)


def test_the_command_prints_scores_breakdowns_and_signatures(cli, tmp_path):
    example = Example([("Osvik", "region", "Norland")], ["Osvik is a town in Norland"], category="Town")
    (tmp_path / "out.txt").write_text("Osvik is a town in\n")
    data = write_jsonl(tmp_path / "data.jsonl", [example])
    printed = cli("evaluate", data, "--outputs", tmp_path / "out.txt", "--metrics", "ter,err", "--by", "category")
    lines = [" ".join(line.split()) for line in printed.stdout.splitlines()]
    assert lines[1:5] == ["inputs 1", "BLEU 81.87", "TER 16.67", "ERR % 50.00"]  # e^(1 - 6/5), 1/6 and 1/2
    assert "Town 1 81.87 16.67 50.00 50.00 0.00 0.00 5.00" in lines
    assert lines[-1].startswith("ERR matcher:dcnlg")


@pytest.mark.slow
def test_a_run_and_its_json_outputs_score_and_compare_alike(cli, run, dev, tmp_path):
    data, saved = write_jsonl(tmp_path / "data.jsonl", dev[:12]), tmp_path / "out.jsonl"
    saved.write_text(cli("generate", run, data, "--json").stdout, encoding="utf-8")
    of_run, of_file = (
        json.loads(cli("evaluate", data, *system, "--by", "expert", "--json").stdout)
        for system in (("--model", run), ("--outputs", saved))
    )
    assert of_run == of_file
    assert len(of_run["by_expert"]) > 1
    compared = json.loads(cli("compare", data, run, saved, "--json").stdout)["bleu"]
    assert (compared["a"]["score"], compared["p_value"]) == (of_run["bleu"], 1)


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
    flags = ["--recipe", "webnlg2017", "--metrics", "bleu", "--json"]
    result = cli("evaluate", corpora / "webnlg2017" / "test", "--outputs", outputs, *flags)
    scores = json.loads(result.stdout)
    assert (scores["bleu"], scores["seen"]["bleu"], scores["unseen"]["bleu"]) == pytest.approx(expected, abs=0.01)


@pytest.mark.corpus
@pytest.mark.parametrize(("system", "expected"), [("tgen", 65.93), ("slug", 66.19), ("tuda", 56.57)])
def test_known_e2e_systems_get_their_scores(cli, corpora, system, expected):
    outputs = corpora / "outputs" / "e2e" / f"{system}.tsv"
    flags = ["--recipe", "e2e", "--metrics", "bleu", "--json"]
    scores = json.loads(cli("evaluate", corpora / "e2e" / "testset_w_refs.csv", "--outputs", outputs, *flags).stdout)
    assert (scores["bleu"], scores["count"]) == (pytest.approx(expected, abs=0.01), 630)


def test_a_script_without_spaces_is_scored_by_its_characters():
    scores = evaluate([Example(TRIPLES, ["这条裙子很好看。"])], ["这条裙子很复古。"])
    assert 40 < scores["bleu"] < 70
    assert (scores["length"], "tok:zh" in scores["signature"], scores["ter"]) == (8, True, 25)


@pytest.mark.parametrize(
    ("reference", "text", "edits"),
    [("เรือลำนี้สร้างที่ท่าเรือ", "เรือลำนี้ซ่อมที่ท่าเรือ", 5), ("さくら丸はよこはまからでます。", "さくら丸はよこはまへでます。", 2)],
    ids=["Thai", "Japanese"],
)
def test_a_script_that_the_chinese_tokenizer_leaves_whole_is_scored_by_character(reference, text, edits):
    examples = [Example([("a", "b", "c")], [reference])]
    perfect, scores = (evaluate(examples, [one]) for one in (reference, text))
    assert [perfect[name] for name in ("bleu", "chrf", "ter")] == pytest.approx([100, 100, 0])
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu([text], [[reference]], tokenize="char").score)
    assert scores["ter"] == pytest.approx(100 * edits / len(reference))
