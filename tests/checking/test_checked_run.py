"""A table's run with a checker, from training to reviews, updates and the export."""

import itertools
import json
import random

import keras
import pandas as pd
import pytest
from helpers import texts
from inns import SHOWN_MIXES, TOWNS, flags_said, inn, inns, text_of
from model_helpers import serve, unchecked_ops

import keras_dcnlg as dcnlg
from keras_dcnlg import Doubt
from keras_dcnlg.checking import Checker

pytestmark = pytest.mark.slow
SETTINGS = ["model.units=32", "training.epochs=3", "training.logged_inputs=0", "checker.units=24", "decoding.free=true"]
ROW = inn(900, "ynn")
TRUE = text_of(ROW, SHOWN_MIXES["ynn"])
MIXES = list(map("".join, itertools.product("yn", repeat=3)))


@pytest.fixture(scope="module")
def examples():
    return dcnlg.read(list(inns(300)), subject="name", text="text")


@pytest.fixture(scope="module")
def checked(examples):
    config = dcnlg.Config().with_assignments([*SETTINGS, "hierarchy.branches=[]"])
    return dcnlg.train(examples, config=config, verbose=False)


@pytest.fixture(scope="module")
def saved(checked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checked") / "run"
    checked.save(folder)
    return folder


def test_each_kind_of_fault_gets_its_reason(checked):
    cases = [
        (ROW, TRUE, None),
        (ROW | {"has_garden": "yes"}, TRUE, ("contradicted", "has_garden", "yes")),
        (ROW | {"has_sauna": "no"}, TRUE, ("contradicted", "has_sauna", "no")),
        (ROW, text_of(ROW, "It has a sauna."), ("missing", "has_library", "no")),
        (ROW, TRUE.replace(" It opened in 1960.", ""), ("missing", "opened", "1960")),
        (ROW | {"town": "Owner900", "owner": "Kelvik900"}, TRUE, ("wrong relation", "owner", "Kelvik900")),
        (ROW | {"owner": ""}, TRUE.replace("Owner900", "1960"), ("wrong relation", "opened", "1960")),
        (inn(900, "y--"), TRUE, ("unsupported",)),
        (ROW, TRUE + " It is run by Owner900.", ("repeated",)),
        (ROW, TRUE.replace("It is run by", "It it by in run by"), ("broken sentence",)),
        (ROW, "", ("missing", "", "Inn900")),
    ]
    reviews = checked.check([row for row, _, _ in cases], [text for _, text, _ in cases])
    for (_, text, wanted), review in zip(cases, reviews, strict=True):
        assert wanted in [doubt[: len(wanted)] for doubt in review] if wanted else review == (), (text, review)


def test_every_mix_of_flags_is_said_truly_though_the_texts_show_half_of_them(checked):
    results = checked.generate([inn(900, mix) for mix in MIXES])
    assert [(flags_said(result.text), result.review) for result in results] == [(mix, ()) for mix in MIXES]


def test_the_verdict_knows_how_much_of_the_texts_the_data_explains():
    rng = random.Random(0)
    chatty = [row | {"text": f"{row['text']} Its {' '.join(rng.choices(TOWNS, k=25)).lower()}."} for row in inns(40)]
    examples = dcnlg.read(chatty, subject="name", text="text")
    quick = ["model.units=8", "training.epochs=1", "checker.texts=64", "hierarchy.branches=[]"]
    ensemble = dcnlg.train(
        examples, examples[:4], config=dcnlg.Config().with_assignments(SETTINGS + quick), verbose=False
    )
    assert ensemble.verdict.explained == pytest.approx(dcnlg.inspect(examples).explained, abs=0.05)
    assert ensemble.verdict.explained < 0.7


def test_the_verdict_is_kept_in_the_run(checked, saved):
    verdict, loaded = checked.verdict, dcnlg.load(saved)
    assert (verdict.texts, verdict.passed, verdict.warning) == (30, 30, None)
    assert loaded.verdict == verdict
    rows = [ROW | {"has_sauna": "no"}]
    assert loaded.check(rows, [TRUE]) == checked.check(rows, [TRUE]) != [()]


def test_the_command_reviews_references_or_a_file_of_texts(cli, saved, tmp_path):
    rows = [
        ROW | {"text": TRUE, "notes": "x"},
        inn(901, "nnn") | {"text": text_of(inn(901, "nnn"), SHOWN_MIXES["ynn"])},
    ]
    pd.DataFrame(rows).to_csv(data := tmp_path / "inns.csv", index=False)
    result = cli("check", saved, data)
    assert (result.returncode, result.stdout.count("inns.csv")) == (0, 1)
    assert result.stdout.endswith('\n  the text says otherwise than has_sauna = "no"\n')
    assert "1 of 2 texts pass" in result.stderr

    (outputs := tmp_path / "texts.txt").write_text(
        f"{TRUE.replace('1960', '')}\n{text_of(rows[1], SHOWN_MIXES['nnn'])}\n"
    )
    first, second = map(json.loads, cli("check", saved, data, "--outputs", outputs, "--json").stdout.splitlines())
    assert {"reason": "missing", "relation": "opened", "value": "1960"} in first["review"]
    assert second["review"] == []


def test_check_needs_a_text_and_a_checker(cli, checked, run, tmp_path):
    with pytest.raises(dcnlg.InputError, match="has no text to check"):
        checked.check([ROW])
    result = cli("check", run, tmp_path / "any.csv")
    assert (result.returncode, "has no checker" in result.stderr) == (2, True)


def test_a_checker_is_a_keras_model_that_keeps_its_weights_as_it_grows(checked, tmp_path):
    (checker,) = checked.reviewer.checkers
    checker.save(tmp_path / "checker.keras")
    loaded = keras.saving.load_model(tmp_path / "checker.keras", compile=False)
    assert isinstance(loaded, Checker)
    grown = loaded.grown(words=["spa"], relations=["stars"])
    assert grown.count_params() > checker.count_params()
    other = dcnlg.Ensemble(checked.root, None, checked.config, reviewer=type(checked.reviewer)([grown]))
    rows = [inn(900, mix) for mix in MIXES]
    assert other.check(rows, [TRUE] * 8) == checked.check(rows, [TRUE] * 8)


def test_plain_sentences_take_the_place_of_a_weak_writers_false_texts(checked, examples):
    """It has seen no other mixes of flags, and no empty cell."""
    settings = [*SETTINGS, "hierarchy.branches=[]", "data.shortened_rows=0", "checker.enabled=false"]
    weak = dcnlg.train(examples, config=dcnlg.Config().with_assignments(settings), verbose=False)
    mixes = [*MIXES, "--y", "n--", "-y-", "y--", "yn-", "-ny", "y-y"]
    rows = [inn(900, mix) for mix in mixes]
    mended = dcnlg.Ensemble(weak.root, None, weak.config, reviewer=checked.reviewer)

    def silently_wrong(results):
        return [
            one.text for one, mix in zip(results, mixes, strict=True) if flags_said(one.text) != mix and not one.review
        ]

    before, after = silently_wrong(weak.generate(rows)), silently_wrong(mended.generate(rows))
    results = mended.generate(rows, strict=True)
    assert len(before) >= 3
    assert (after, silently_wrong(results)) == ([], [])
    assert not any(result.review for result in results)
    assert texts(mended.generate(rows[3:4], strict=True)) == texts(results[3:4])


def test_an_update_teaches_the_checker_and_leaves_other_experts_alone(checked):
    rows = [inn(number, mix) for number, mix in enumerate(list(SHOWN_MIXES) * 3, 500)]
    starred = [row | {"stars": str(2 + number % 4)} for number, row in enumerate(rows)]
    corrections = [
        row | {"text": f"{text_of(row, sentence)} Guests award it {row['stars']} stars."}
        for row, sentence in zip(starred, itertools.cycle(SHOWN_MIXES.values()))
    ]
    updated = dcnlg.update(
        checked, dcnlg.read(corrections, columns=checked.config.data.columns), verbose=False
    ).ensemble
    before, after = ([(one.expert, one.text, one.review) for one in run.generate(rows)] for run in (checked, updated))
    assert (after, len(updated.reviewer.checkers)) == (before, 2)
    row = ROW | {"stars": "3"}
    true, swapped = updated.check(
        [row, row | {"stars": "1960", "opened": "3"}], [f"{TRUE} Guests award it 3 stars."] * 2
    )
    assert true == ()
    assert Doubt("wrong relation", "stars", "1960") in swapped


def test_the_export_gives_the_same_reviews_and_its_card_has_the_verdict(checked, tmp_path):
    terse = checked.with_decoding(max_tokens=6, rewrites=False)
    version = terse.export(tmp_path, signatures=["records", "n_best_records"])
    request = "\n".join(f"{name} | {cell}" for name, cell in ROW.items())
    (result,), (row, bad) = terse.generate([ROW]), serve(version, [request, "nonsense"], "records")
    assert Doubt("truncated", "", "") in result.review
    assert (row["text"], row["review"]) == (result.text, "\n".join(map(" | ".join, result.review)))
    assert (bad["review"], bool(bad["error"])) == ("", True)
    assert len(serve(version, [request], "n_best_records")[0]["review"]) == 5
    assert "30 of 30 dev texts (100%) pass" in (version / "assets.extra" / "model_card.md").read_text(encoding="utf-8")
    assert unchecked_ops(version) == set()
