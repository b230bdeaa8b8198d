"""`update`: corrections are learnt where they belong, and nowhere else."""

import json
import random
import re

import numpy as np
import pytest
from helpers import align, texts, write_jsonl
from model_helpers import serve

import keras_dcnlg as dcnlg
from keras_dcnlg import runs
from keras_dcnlg.analysis.amending import amend, unlearnable_parts
from keras_dcnlg.analysis.vocabulary import Correction
from keras_dcnlg.data import Triple
from keras_dcnlg.runs.checkpoints import unpack
from keras_dcnlg.search import beams


def names(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices("bdklmrstv", k=1) + rng.choices("aeilnor", k=5)).title() for _ in range(count)]


def bridges(count, seed):
    stuffs = random.Random(seed).choices(["steel", "granite", "timber", "iron"], k=count)
    return [
        dcnlg.Example([(f"{name}_Bridge", "material", stuff)], [f"Sturdy {stuff} holds up {name} Bridge."])
        for name, stuff in zip(names(count, seed), stuffs, strict=True)
    ]


def kilns(count, seed):
    rng = random.Random(seed)
    rows = [(name, rng.randint(900, 1400), rng.choice(["wood", "gas", "coal"])) for name in names(count, seed)]
    return [
        dcnlg.Example(
            [(name, "peakHeat", heat), (name, "fuelKind", fuel)],
            [f"Stoked with {fuel}, {name} glows at {heat} Celsius."],
        )
        for name, heat, fuel in rows
    ]


def share_right(ensemble, examples):
    results = ensemble.generate(examples)
    return np.mean([result.text == one.references[0] for one, result in zip(examples, results, strict=True)])


@pytest.fixture(scope="module")
def replaced(train):
    old = next(one for one in train if [triple.relation for triple in one.triples] == ["material"])
    ((name, _, stuff),) = old.triples
    return dcnlg.Example(old.triples, [f"Sturdy {stuff} holds up {name.replace('_', ' ')}."])


@pytest.fixture(scope="module")
def updated(ensemble, replaced):
    return dcnlg.update(ensemble, [*bridges(9, 0), replaced, *kilns(10, 0)], verbose=False)


@pytest.mark.slow
def test_corrected_wording_and_a_new_domain_carry_over_to_new_inputs(updated):
    assert share_right(updated.ensemble, bridges(50, 1)) >= 0.9
    assert share_right(updated.ensemble, kilns(50, 1)) >= 0.9


@pytest.mark.slow
def test_inputs_of_other_facts_keep_their_texts(ensemble, updated, dev):
    strangers = [[("Sturdy_Mill", "stokedGlows", "holds")], [("Celsius_Bridge", "location", "Sturdy")]]
    pairs = list(zip(ensemble.generate(dev + strangers), updated.ensemble.generate(dev + strangers), strict=True))
    assert {one.fact for one in updated.facts} == {"material", "peakHeat", "fuelKind"}
    has_material = [any(one.relation == "material" for one in example.triples) for example in dev] + [False] * 2
    untouched = [pair for pair, has in zip(pairs, has_material, strict=True) if not has]
    assert len(untouched) > len(dev) / 2
    assert all(old.text == new.text for old, new in untouched)
    assert [old.score for old, _ in untouched] == pytest.approx([new.score for _, new in untouched], abs=1e-5)
    assert all(set(new.missing) <= set(old.missing) for old, new in pairs)


@pytest.mark.slow
def test_the_root_alone_writes_what_it_wrote(ensemble, updated, dev):
    inputs = [*(one for one in dev if "material" not in [fact.relation for fact in one.triples]), *kilns(5, 2)]
    assert texts(updated.ensemble.generate(inputs, flat=True)) == texts(ensemble.generate(inputs, flat=True))


@pytest.mark.slow
def test_a_branch_claims_only_inputs_with_its_relations(updated):
    inputs = [[("Oven", relation, "9")] for relation in ("peakHeat", "lowHeat", "material")]
    claimed, unknown, known = (result.expert for result in updated.ensemble.generate(inputs))
    assert (claimed, unknown) == (updated.branch, "root") == ("3", "root")
    assert known not in (claimed, unknown)


@pytest.mark.slow
def test_a_correction_replaces_the_references_that_training_had(ensemble, updated, replaced):
    def references(one, *parts):
        kept = [example for part in parts for example in unpack(one.provenance[part])]
        return [text for example in kept if example.triples == replaced.triples for text in example.references]

    assert references(ensemble, runs.EXAMPLES)
    assert references(updated.ensemble, runs.EXAMPLES, runs.CORRECTIONS) == list(replaced.references)


@pytest.mark.parametrize(
    ("text", "subjects", "warning"),
    [
        ("{} is built of steel from Zorland.", 1, "'Zorland' is a name or a number that the input lacks"),
        ("{} is built of steel from Zorland.", 3, None),
        ("{} is built of metal.", 1, "lacks the value 'steel'"),
    ],
)
def test_what_an_expert_cannot_learn_of_a_correction_is_named(prep, text, subjects, warning):
    alignments = [align([Triple(name, "material", "steel")], text.format(name)) for name in names(subjects, 0)]
    vocabulary = amend(prep.vocabulary, {"1": alignments}, {"material": ["material"]})
    found = list(unlearnable_parts(alignments[0], vocabulary, "1"))
    assert [warning in loss for loss in found] == ([True] if warning else [])
    assert ("Zorland" in vocabulary.words) == (subjects == 3)


def test_a_column_that_an_update_adds_is_known_in_any_spelling():
    rows = [{"name": name, "fuel": "wood", "text": f"{name} burns wood."} for name in names(4, 0)]
    prep = dcnlg.Preprocessor().adapt(dcnlg.read(rows))
    alignment = align([Triple("Kiln", "glazeColour", "red")], "Kiln is glazed red.")
    amended = prep.with_vocabulary(amend(prep.vocabulary, {"1": [alignment]}, {"glazeColour": ["glaze", "colour"]}))
    (row,) = dcnlg.read([{"name": "Oven", "Glaze_Colour": "blue"}], columns=amended.config.columns)
    assert row.triples == (("Oven", "glazeColour", "blue"),)


@pytest.mark.slow
def test_the_command_adds_to_an_updated_run_whose_export_agrees(cli, updated, dev, tmp_path):
    updated.ensemble.save(tmp_path / "first")
    again = [dcnlg.Example(one.triples, [one.references[0].replace("Sturdy", "Solid")]) for one in bridges(6, 3)]
    result = cli("update", tmp_path / "first", write_jsonl(tmp_path / "new.jsonl", again), "--out", tmp_path / "second")
    assert result.returncode == 0, result.stderr
    assert re.search(r'material gets the sentence "Solid .*\n\d+ of 120 dev texts change', result.stdout)
    assert re.search(r"before: .*Sturdy .*\n  after: .* Solid ", result.stdout)

    second, inputs = dcnlg.load(tmp_path / "second"), [*bridges(5, 4), *kilns(5, 4), *dev[:10]]
    written = texts(second.generate(inputs))
    assert all(text.startswith("Solid") for text in written[:5])
    assert written[5:10] == texts(updated.ensemble.generate(inputs[5:10]))
    assert written == [row["text"] for row in serve(second.export(tmp_path / "serving"), inputs)]
    assert (
        "Sturdy"
        in json.loads(cli("generate", tmp_path / "first", tmp_path / "new.jsonl", "--json").stdout.split("\n")[0])[
            "text"
        ]
    )


@pytest.mark.slow
def test_a_flat_model_of_full_clones_without_its_examples_is_updated_too(root):
    flat = dcnlg.Ensemble(root, config=dcnlg.Config().with_assignments(["hierarchy.experts=full"]))
    with pytest.warns(dcnlg.DataWarning, match="holds no training examples"):
        result = dcnlg.update(flat, [*bridges(10, 0), *kilns(10, 0)], verbose=False)
    assert list(result.changed) == ["1"]
    assert share_right(result.ensemble, bridges(20, 1) + kilns(20, 1)) >= 0.9


@pytest.mark.slow
def test_a_corrected_fact_changes_the_search_of_no_other_input(root, dev, monkeypatch):
    monkeypatch.setattr(beams, "SPARE_TOKENS", 0.0)  # A small model's whole beam seldom has a better text otherwise.
    others = [one for one in dev if "material" not in [fact.relation for fact in one.triples]]
    prep, corrected = root.preprocessor, root.clone()
    corrections = {"material": Correction(phrase="is built of", edits=[])}
    corrected.preprocessor = prep.with_vocabulary(prep.vocabulary.model_copy(update={"corrections": corrections}))
    before = dcnlg.Ensemble(root)
    assert texts(before.generate(others, n_best=2)) != texts(before.generate(others))
    assert texts(dcnlg.Ensemble(corrected).generate(others)) == texts(before.generate(others))
