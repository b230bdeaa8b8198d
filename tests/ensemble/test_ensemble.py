import json
import re
import shutil

import pytest
from helpers import TRIPLES, texts
from hypothesis import given, settings

import keras_dcnlg as dcnlg
from keras_dcnlg import InputError, runs


def test_texts_are_good_on_new_names(ensemble):
    test = dcnlg.sample("test")
    assert dcnlg.evaluate(test, texts(ensemble.generate(test)))["bleu"] > 70
    (result,) = ensemble.generate([[("Žatec_Bridge", "openingDate", "1931-05-02")]])
    assert result.text in ("Žatec Bridge opened on 2 May 1931.", "Žatec Bridge was opened on 2 May 1931.")
    assert (result.missing, result.truncated) == ((), False)


def test_a_rows_text_does_not_depend_on_its_batch(ensemble, dev):
    together = ensemble.generate(dev)[:20]
    alone = [ensemble.generate([example])[0] for example in dev[:20]]
    assert [(one.text, one.expert) for one in alone] == [(one.text, one.expert) for one in together]
    assert [one.score for one in alone] == pytest.approx([one.score for one in together], abs=1e-4)


def test_the_order_of_the_triples_changes_nothing(ensemble, dev):
    assert texts(ensemble.generate([example.triples[::-1] for example in dev])) == texts(ensemble.generate(dev))


def test_a_field_that_no_reference_mentions_is_left_out(ensemble, dev):
    codes = {example: triple.object for example in dev for triple in example.triples if triple.relation == "surveyCode"}
    assert len(codes) > 5
    for code, result in zip(codes.values(), ensemble.generate(list(codes)), strict=True):
        assert code not in result.text
        assert "survey" not in result.text
        assert code in result.missing


@settings(max_examples=25)
@given(TRIPLES)
def test_any_names_and_relations_are_ordinary_input(ensemble, triples):
    (result,) = ensemble.generate([triples])
    assert result.text
    assert result.expert in ensemble.hierarchy.paths  # An input that is far from every child stays at an inner node.
    assert set(result.missing) <= {part for triple in triples for part in triple}


@pytest.mark.slow
def test_an_output_at_the_length_limit_is_marked(root, dev):
    short = dcnlg.Ensemble(root, config=dcnlg.Config().updated({"decoding": {"max_tokens": 3}}))
    (result,) = short.generate([max(dev, key=lambda example: len(example.triples))])
    assert result.truncated and result.text and result.missing


def test_bad_inputs_are_named(ensemble):
    assert ensemble.generate([]) == []
    with pytest.raises(InputError, match="input 2: triple 1"):
        ensemble.generate([[("a", "b", "c")], ("a", "b", "c")])
    with pytest.raises(InputError, match=r"input 1: 1,001 triples .* data\.max_triples"):
        ensemble.generate([[("a", "b", str(number)) for number in range(1001)]])


@pytest.mark.slow
def test_a_moved_run_folder_still_loads(ensemble, dev, tmp_path):
    ensemble.save(tmp_path / "here")
    loaded = dcnlg.load(shutil.move(tmp_path / "here", tmp_path / "över there"))
    assert loaded.generate(dev) == ensemble.generate(dev)
    assert (loaded.config, loaded.metrics) == (ensemble.config, ensemble.metrics)


def test_a_run_is_replaced_only_when_asked(root, run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds a run already"):
        dcnlg.Ensemble(root).save(folder)
    dcnlg.Ensemble(root).save(folder, overwrite=True)
    assert dcnlg.load(folder).leaves == ["root"]
    left = {path.name for path in folder.iterdir()} - {runs.LOCK}
    assert left == {"run.json", "root.keras", "metrics.json", "notes.txt"}


@pytest.mark.parametrize("part", ["run.json", "root.keras", "hierarchy.json", "hierarchy.npz", "metrics.json"])
@pytest.mark.parametrize("damage", ["remove", "cut"])
def test_a_damaged_run_names_the_part(run, tmp_path, part, damage):
    path = shutil.copytree(run, tmp_path / "run") / part
    path.unlink() if damage == "remove" else path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=part):
        dcnlg.load(path.parent)


def test_a_run_from_a_newer_format_is_refused(run, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade keras-dcnlg"):
        dcnlg.load(tmp_path)


def test_values_beyond_what_the_encoder_sees_are_still_reported_missing(ensemble):
    codes = [("Osvik_Bridge", "surveyCode", f"SC-{number}") for number in range(60)]
    (result,) = ensemble.generate([[("Osvik_Bridge", "material", "steel"), *codes]])
    assert "steel" in result.text
    assert set(result.missing) == {code for _, _, code in codes if not re.search(rf"{code}\b", result.text)}
