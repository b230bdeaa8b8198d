"""The pretrained generator, the cascade and teaching."""

import hashlib
import json
import re
import shutil
from itertools import pairwise

import huggingface_hub
import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import texts, write_jsonl
from model_helpers import serve, unchecked_ops
from tiny_t5 import resave_as_transformers_5, write_tiny_t5

import keras_dcnlg as dcnlg
from keras_dcnlg import hub
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.ensemble.patterns import patterns_of
from keras_dcnlg.facts.policy import Policy
from keras_dcnlg.facts.source import as_given
from keras_dcnlg.models import Planned, WriteOptions
from keras_dcnlg.models.t5 import network
from keras_dcnlg.models.t5.network import load_weights, make_backbone
from keras_dcnlg.models.t5.planning import with_lists_together
from keras_dcnlg.models.t5.prompts import focus
from keras_dcnlg.models.t5.subwords import Subwords

STRANGE = dcnlg.Example([("東京橋", "paintedBy", "Łukasz Żółć"), ("東京橋", "material", "granite")])
QUICK = ["hierarchy.branches=[]", "checker.enabled=false", "training.epochs=2", "training.logged_inputs=0"]


@pytest.fixture(scope="module")
def folder(train, tmp_path_factory):
    return write_tiny_t5(tmp_path_factory.mktemp("t5"), train)


@pytest.fixture(scope="module")
def t5(prep, train, folder):
    keras.utils.set_random_seed(0)
    model = dcnlg.models.T5(prep, pretrained=str(folder), dropout=0)
    model.compile(keras.optimizers.Adam(1e-2))
    losses = model.fit(train, batch_size=16, epochs=8, verbose=0).history["nll"]
    assert losses[-1] < losses[0] / 2
    return model


@pytest.fixture(scope="module")
def cascade(ensemble, t5):
    return ensemble.replace(pretrained=t5)


def backbone_of(name):
    found = hub.fetch(str(name))
    load_weights(backbone := make_backbone(found.backbone, 0.0), found)
    return backbone


def outputs_of(backbone, source, target):
    source, target = (backbone.token_embedding(np.array(ids)) for ids in (source, target))
    memory = network.encode(backbone, source, tf.ones(source.shape[:2], tf.bool))
    return network.decode(backbone, target, memory), target, memory


@pytest.mark.parametrize("gated", [False, True])
def test_the_forward_pass_is_keras_hubs_whole_and_step_by_step(train, tmp_path, gated):
    backbone = backbone_of(write_tiny_t5(tmp_path, train[:50], gated, layers=2))
    source, target = np.random.default_rng(0).integers(3, 40, (2, 2, 20))
    ones = np.ones_like(source)
    names = [f"{stack}_{part}" for stack in ("encoder", "decoder") for part in ("token_ids", "padding_mask")]
    theirs = backbone(dict(zip(names, (source, ones, target, ones), strict=True)))["decoder_sequence_output"]
    ours, vectors, memory = outputs_of(backbone, source, target)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    cache = {name: cells[:, None] for name, cells in network.empty_cache(backbone, 2).items()}
    for step in range(3):
        states, cache = network.step(backbone, vectors[:, step : step + 1], memory, cache)
        np.testing.assert_allclose(states[:, 0], theirs[:, step], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "logits"),
    [
        ("google-t5/t5-small", [-10.8216, -8.0915, -5.7526, -0.8141]),
        ("google/flan-t5-small", [0.3444, 2.6472, 5.2363, 4.2865]),
    ],
)
def test_real_weights_give_the_logits_of_the_transformers_library(name, logits):
    backbone = backbone_of(name)
    assert re.fullmatch("[0-9a-f]{40}", hub.fetch(name).revision)
    states, *_ = outputs_of(backbone, [[37, 629, 19, 1627, 5, 1]], [[0, 644, 4598]])
    scale = backbone.hidden_dim**-0.5 if backbone.tie_embedding_weights else 1.0
    found = backbone.token_embedding(states * scale, reverse=True)[0, -1].numpy()
    assert found[[1, 5, 19, 229]] == pytest.approx(logits, abs=2e-3)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"model_type": "bart"}, "is a model of the type 'bart'"),
        ("config.json", {"num_decoder_layers": 9}, "has num_decoder_layers=9"),
        ("config.json", b"[", "config.json cannot be read"),
        ("spiece.model", b"no model", "spiece.model is damaged"),
        ("config.json", {"dense_act_fn": "silu"}, "has the activation silu"),
        ("config.json", {"eos_token_id": 7}, "ends a text with the ids (0, 1), but its model with (0, 7)"),
        ("config.json", {"vocab_size": 9}, "but its weights are for 9"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"no weights", "its weights are damaged"),
        ("model.safetensors", "model.safetensors.index.json", "its weights are sharded"),
        ("model.safetensors", "pytorch_model.bin", "its weights are a pickle"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_training(cli, folder, train, tmp_path, file, change, message):
    path = shutil.copytree(folder, tmp_path / "t5") / file
    if change is None:
        path.unlink()
    elif isinstance(change, str):
        path.rename(path.with_name(change))
    else:
        path.write_bytes(
            change if isinstance(change, bytes) else json.dumps(json.loads(path.read_text()) | change).encode()
        )
    data = write_jsonl(tmp_path / "data.jsonl", train[:20])
    result = cli("train", data, "--pretrained", path.parent, "--out", tmp_path / "run")
    assert (result.returncode, message in result.stderr, (tmp_path / "run").exists()) == (2, True, False)


@pytest.mark.parametrize("gated", [False, True])
def test_a_model_that_transformers_5_saved_scores_as_the_original(prep, train, tmp_path, gated):
    def loss():
        model = dcnlg.models.T5(prep, pretrained=str(tmp_path))
        model.compile(run_eagerly=True)
        return model.evaluate(train[:8], verbose=0, return_dict=True)["nll"]

    write_tiny_t5(tmp_path, train[:50], gated)
    original = loss()
    resave_as_transformers_5(tmp_path)
    assert loss() == original


@pytest.mark.parametrize("settings", [{}, {"byte_fallback": True}, {"add_dummy_prefix": False}], ids=str)
def test_a_text_has_its_own_subwords_under_any_tokenizer(prep, train, tmp_path, settings):
    subwords = Subwords(hub.fetch(str(write_tiny_t5(tmp_path, train[:50], **settings))).tokenizer, prep.vocabulary)
    (ids,) = subwords.of(tf.constant([" crosses the river"])).numpy()
    assert (
        "".join(" " * bool(subwords.is_spaced[subword]) + subwords.texts[subword] for subword in ids)
        == " crosses the river"
    )
    assert "".join(subwords.texts[subwords.variables[:3]]) == "BCD"


def test_the_focus_moves_to_the_first_fact_that_is_not_yet_said():
    memory = {"ends": [[[1, 2], [1, 3]]], "turns": [[2, 3, 4]], "mention_key": [[1, 2, 3]]}  # Two facts, and the end.
    memory = {name: tf.constant(ids) for name, ids in memory.items()} | {"bias": 0.0, "mention_biases": 0.0}
    focused = focus(memory, tf.constant([[[[0, 0], [0, 0]], [[1, 1], [1, 0]], [[1, 1], [1, 1]]]]))
    assert focused["bias"][0, 0].numpy().argmax(-1).tolist() == [0, 1, 2]
    assert focused["mention_biases"][0].numpy().tolist() == [[4, 4, 2], [0, 0, 4], [0, 0, 0]]


def test_a_lists_items_are_planned_together():
    plan = {"step": tf.constant([[1, 2, 3, 0]]), "opens": tf.constant([[1, 1, 1, 0]])}
    together = with_lists_together(plan, {"same_relation": tf.constant([[0, 1, 0, 0]])})
    assert [together[name][0].numpy().tolist() for name in plan] == [[1, 3, 2, 0], [1, 1, 0, 0]]


def test_bans_keep_letters_off_a_value_and_capitals_out_of_a_sentence(prep, folder, monkeypatch):
    model = dcnlg.models.T5(prep, pretrained=str(folder))
    facts = prep.featuriser(next(prep.parse([dcnlg.Example([("Kiln", "material", "granite")])])))
    facts, blank = Policy(prep.vocabulary, dcnlg.Config())(facts, tf.constant(False)), tf.constant([""])
    planned, prepare_steps = Planned(facts, as_given(facts), {}, blank, blank, blank), model.prepare_steps

    def write(favourites, bans):
        """The text of a T5 that wants both values, and then one of its favourite subwords, under only these bans."""

        def biased(memory, words, expert):
            memory = prepare_steps(memory, words, expert)
            memory["word_biases"] += 100 * np.float32(favourites[words[0]])
            memory["mention_biases"] += 200
            return memory | {ban: 0.0 for ban in ("after_value", "inside_sentence") if ban not in bans}

        monkeypatch.setattr(model, "prepare_steps", biased)
        options = WriteOptions(1, 1, tf.constant(False), 2, DecodingConfig(repeat_penalty=900))
        pieces = model.write(planned, options).pieces
        return tf.strings.reduce_join(pieces["space"] + pieces["text"]).numpy().decode()

    subwords = model._subwords
    plural = (subwords.texts == "s") & ~subwords.is_spaced
    for favourites, ban, ending in (
        (plural, "after_value", "s"),
        (subwords.only_opens, "inside_sentence", " ?[A-Z].*"),
    ):
        spoilt = f" (Kiln granite|Granite Kiln){ending}"
        assert re.fullmatch(spoilt, write(favourites, []))
        assert not re.fullmatch(spoilt, write(favourites, [ban]))


def test_a_gated_model_is_named_as_such(monkeypatch):
    class Gated(huggingface_hub.errors.GatedRepoError):
        def __init__(self):
            Exception.__init__(self, "401 Client Error")

    def refuse(*_, **__):
        raise Gated

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(dcnlg.InputError, match=r"is a gated model.*hf auth login"):
        hub.fetch("someone/t5")


def test_a_name_that_cannot_be_fetched_and_texts_that_cannot_be_spelt_are_refused(folder, train):
    with pytest.raises(dcnlg.InputError, match=r"is no folder, and its config\.json could not be downloaded"):
        dcnlg.train(train, pretrained="no/such/folder")
    russian = [dcnlg.Example([(f"Мост{n}", "city", "Омск")], [f"Мост{n} находится в городе Омск."]) for n in range(9)]
    with pytest.raises(dcnlg.InputError, match=r"cannot spell .* 'находится'"):
        dcnlg.train(russian, pretrained=folder)
    hub.check_spelling(hub.fetch(str(folder)), [dcnlg.Example(STRANGE.triples, ["東京橋 is of granite Łukasz Żółć."])])
    with pytest.raises(dcnlg.InputError, match="--unlabelled: only a pretrained root"):
        dcnlg.train(train, unlabelled=train)


def test_patterns_alone_are_refused_for_triples_before_any_tuning(folder, train, capsys):
    with pytest.raises(dcnlg.InputError, match="--preset patterns"):
        dcnlg.train(train[:40], pretrained=folder, config=dcnlg.Config.preset("patterns"))
    assert "Tuning" not in capsys.readouterr().err


@pytest.mark.slow
def test_the_pretrained_root_writes_only_what_the_small_experts_cannot(cascade, ensemble, dev):
    inputs = [*dev[:40], STRANGE]
    *known, strange = cascade.generate(inputs)
    small = ensemble.generate(inputs)
    handed_on = [old for old, new in zip(small, known, strict=False) if new.expert == "pretrained"]
    assert all(old.review or old.expert == "root" for old in handed_on)
    assert all(old.text == new.text for old, new in zip(small, known, strict=False) if new.expert != "pretrained")
    assert len(handed_on) < 10
    assert strange.expert == "pretrained"
    assert {strange.text[start:end] for start, end, _ in strange.spans} >= {"東京橋", "Łukasz Żółć"}
    assert cascade.small().generate([STRANGE])[0].text == small[-1].text


@pytest.mark.slow
def test_the_pretrained_root_says_every_value_and_no_other_name_or_number(cascade, dev):
    results = cascade.generate(dev[:30], flat=True, strict=True)
    assert {(result.expert, result.missing) for result in results} == {("pretrained", ())}
    assert texts(results[:3]) == [cascade.generate([example], flat=True, strict=True)[0].text for example in dev[:3]]
    for result in results:
        rest = list(result.text)
        for start, end, _ in result.spans:
            rest[start:end] = "_" * (end - start)
        words = "".join(rest).replace(".", ". ").split()
        assert not any(map(str.isdigit, rest))
        capitals = {word for before, word in pairwise(words) if word != word.lower() and before[-1] not in "._"}
        assert capitals <= ({"The"} if result.fallback else set())  # A plain sentence may follow an unfinished one.


@pytest.mark.slow
def test_it_is_saved_and_served_whole_or_small(cli, cascade, t5, dev, tmp_path):
    inputs = [*dev[:8], STRANGE]
    t5.save(tmp_path / "t5.keras")
    assert keras.saving.load_model(tmp_path / "t5.keras").evaluate(dev, verbose=0) == pytest.approx(
        t5.evaluate(dev, verbose=0)
    )
    cascade.save(tmp_path / "run")
    data = write_jsonl(tmp_path / "dev.jsonl", dev[:8])
    for version, (flags, model) in enumerate([((), cascade), (("--small",), cascade.small())], 1):
        arguments = "--signatures", "serving_default", "--score", data, *flags
        assert cli("export", tmp_path / "run", tmp_path / "serving", *arguments).returncode == 0
        folder = tmp_path / "serving" / str(version)
        served = [(row["text"], row["expert"]) for row in serve(folder, inputs)]
        assert served == [(result.text, result.expert) for result in model.generate(inputs)]
        assert not unchecked_ops(folder)
        assert (folder / "assets.extra" / "model_card.md").read_text().count("BLEU") >= 2


@pytest.mark.slow
def test_two_devices_train_it_as_one_does(prep, train, folder):
    losses = []
    for devices in (["CPU:0"], ["CPU:0", "CPU:1"]):
        with tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice()).scope():
            model = dcnlg.models.T5(prep, pretrained=str(folder), dropout=0)
            model.planner.trainable = False
            model.compile(keras.optimizers.SGD(0.1))
        losses.append(model.fit(train[:64], batch_size=16, epochs=2, verbose=0).history["nll"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


@pytest.mark.slow
def test_teaching_goes_on_after_a_stop_and_leaves_a_cascade(train, dev, folder, tmp_path, monkeypatch):
    settings = [*QUICK, "pretrained.learning_rate=0.01", "pretrained.facts=500"]
    options = {"config": dcnlg.Config().with_assignments(settings), "pretrained": folder, "verbose": False}
    options |= {"unlabelled": [dcnlg.Example(example.triples) for example in train[100:160]]}
    whole = dcnlg.train(train[:100], dev[:10], **options)
    report = whole.metrics["pretrained"]
    assert report["written"] > 60
    assert report["revision"] == f"sha256:{hashlib.sha256((folder / 'model.safetensors').read_bytes()).hexdigest()}"
    assert 0 < sum(example.category == "taught" for example in whole.examples) <= report["taught"]

    save = dcnlg.runs.checkpoints.Checkpoint.save

    def stop_halfway(checkpoint, name, snapshot):
        save(checkpoint, name, snapshot)
        if snapshot.facts.get("epochs") == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dcnlg.runs.checkpoints.Checkpoint, "save", stop_halfway)
        dcnlg.train(train[:100], dev[:10], out=tmp_path, **options)
    dcnlg.train(train[:100], dev[:10], out=tmp_path, resume=True, **options)
    assert dcnlg.load(tmp_path).metrics["pretrained"] == pytest.approx(report)
    assert list((tmp_path / "logs" / "pretrained").rglob("events.*"))
    assert dcnlg.load(tmp_path, small=True).pretrained is None


@pytest.fixture(scope="module")
def t5_small(train):
    keras.utils.set_random_seed(0)
    model = dcnlg.models.T5(dcnlg.Preprocessor().adapt(train[::13]))
    model.compile(keras.optimizers.Adam(5e-4))
    model.fit(train[::13], batch_size=4, epochs=6, verbose=0)
    return model


@pytest.mark.slow
def test_t5_small_learns_from_thirty_examples(t5_small, dev):
    results = dcnlg.Ensemble(t5_small).generate([*dev[::4], STRANGE], beam=3)
    assert dcnlg.evaluate(dev[::4], results[:-1])["bleu"] > 40
    assert "Łukasz Żółć" in results[-1].text


@pytest.mark.slow
def test_it_proposes_a_pattern_that_the_small_models_then_serve(t5_small, train, dev, tmp_path):
    """T5 has learnt a relation that the small model's examples lack."""
    others = [example for example in train if all(triple.relation != "openingDate" for triple in example.triples)]
    root = dcnlg.models.Seq2Seq(dcnlg.Preprocessor().adapt(others), units=4)
    cascade = dcnlg.Ensemble(root, pretrained=t5_small, patterns=patterns_of(root, None, others))
    inputs = [[triple] for example in dev for triple in example.triples if triple.relation == "openingDate"]
    (listed,) = cascade.list_patterns(inputs)
    assert re.fullmatch(r"{subject} (was )?opened on {openingDate}\.", listed.pattern.text)
    assert "pretrained root proposed" in listed.doubt
    small = cascade.small().with_wording(cascade.write_wording(tmp_path / "patterns.csv", inputs))
    bridge = dcnlg.Example([("Osvik", "openingDate", "1931-05-02")])
    (row,) = serve(small.export(tmp_path, signatures="serving_default"), [bridge])
    assert row["text"] == listed.pattern.text.format(subject="Osvik", openingDate="2 May 1931")
