import csv
import html
import re

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import MARKUP
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html

import keras_dcnlg as dcnlg
from keras_dcnlg.callbacks import LogAttention, LogInputs, LogTexts
from keras_dcnlg.display import as_markdown
from keras_dcnlg.models import ARCHITECTURES, attention_maps, create

SIGNS = st.sampled_from([*"*_`#<>&[]()!|\\-+.~=:1a \n", "&amp;", "http://a.example", "    "])


def logged(folder, tag):
    """By step."""
    events = EventAccumulator(str(folder), tensor_size_guidance={"images": 0, "text": 0, "scalars": 0}).Reload()
    return {event.step: tf.make_ndarray(event.tensor_proto) for event in events.Tensors(tag)}


@given(st.lists(SIGNS, min_size=1).map("".join).map(str.strip).filter(bool))
def test_tensorboard_renders_users_text_as_it_is(text):
    page = markdown_to_safe_html(as_markdown(text))
    assert set(re.findall(r"</?(\w+)", page)) <= {"p", "br"}
    assert html.unescape(re.sub("</?p>", "", page.replace("<br>", "\n"))) == text


@pytest.mark.slow
def test_the_callbacks_work_in_a_users_own_fit(root, prep, train, dev, tmp_path):
    examples = [dcnlg.Example([("Osvik_Bridge", "location", MARKUP)], [f"**It** is in {MARKUP}."]), *dev[:15]]
    model = root.clone()
    model.compile(optimizer=keras.optimizers.Adam(1e-2))
    callbacks = [
        LogTexts(tmp_path, examples, samples=3),
        LogAttention(tmp_path, examples),
        LogInputs(tmp_path, examples),
    ]
    history = model.fit(prep.dataset(train).take(3), epochs=2, shuffle=False, verbose=0, callbacks=callbacks).history

    now = callbacks[0].understudies.of(model)
    np.testing.assert_equal(now.root.get_weights(), model.get_weights())
    results = now.generate(examples)
    scores = dcnlg.evaluate(examples, results)
    for name in ("bleu", "err"):
        assert history[f"val_{name}"][1] == pytest.approx(scores[name])
        assert list(logged(tmp_path, f"dev_{name}").values()) == pytest.approx(history[f"val_{name}"])
    samples = logged(tmp_path, "samples")[1]
    assert samples.shape == (3,)
    assert html.unescape(re.sub("<[^>]*>", "", markdown_to_safe_html(samples[0]))) == (
        f"Osvik_Bridge | location | {MARKUP}\nText: {results[0].text}Reference: {examples[0].references[0]}"
    )
    assert logged(tmp_path, "attention/2")[1][2].startswith(b"\x89PNG")
    assert np.loadtxt(tmp_path / "vectors.tsv").shape == (16, 64)


@pytest.mark.slow
def test_the_projector_labels_each_input_with_its_expert(ensemble, prep, dev, tmp_path):
    examples = [dcnlg.Example(dev[0].triples, ["One\ttab,\nand a line."]), *dev]
    LogInputs(tmp_path, examples, ensemble.hierarchy.router).write(prep)
    lines = (tmp_path / "labels.tsv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert [row["expert"] for row in rows] == [f"node {result.expert}" for result in ensemble.generate(examples)]
    assert rows[0]["text"] == "One tab, and a line."


@pytest.mark.parametrize("architecture", [name for name in ARCHITECTURES if name not in ("template", "t5", "none")])
def test_each_token_shares_its_attention_among_named_slots(architecture, prep):
    bridge = dcnlg.Example([("Osvik_Bridge", "totalLength", "40")], ["Osvik Bridge is 40 long."])
    found = attention_maps(create(prep, architecture=architecture, units=8, hops=2), bridge)
    assert found.tokens == ["Osvik_Bridge", "is", "40", "long", ".", "(end)"]
    assert found.slots[:4] == ["Osvik_Bridge", "total", "length", "40"]
    assert list(found.maps) == (["hop 1", "hop 2"] if architecture == "mem2seq" else ["attention"])
    for shares in found.maps.values():
        assert shares.shape == (6, len(found.slots))
        np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)


@pytest.mark.slow
def test_a_run_logs_the_weights_that_each_node_kept(train, dev, tmp_path):
    config = dcnlg.Config().with_assignments(
        ["model.units=16", "training.epochs=3", "hierarchy.branches=[2]", "checker.enabled=false"]
    )
    ensemble = dcnlg.train(train, dev, out=tmp_path, config=config, verbose=False)
    results = ensemble.generate(dev)
    for path, scores in dcnlg.evaluate(dev, results, by="expert")["by_expert"].items():
        if path != "root":
            assert list(logged(tmp_path / "logs" / path, "dev_bleu").values()) == pytest.approx([scores["bleu"]], abs=1)
    assert list(logged(tmp_path / "logs" / "root", "attention/1")) == [0, 1, 2]
    assert (tmp_path / "logs" / "inputs" / "projector_config.pbtxt").is_file()
    quiet = dcnlg.train(train, dev, config=config, verbose=False)
    np.testing.assert_equal(quiet.hierarchy.weights_of("2"), ensemble.hierarchy.weights_of("2"))


def test_a_logger_can_pass_over_epochs(prep, dev, tmp_path):
    logger = LogAttention(tmp_path, dev, inputs=1, every=3)
    logger.set_model(create(prep, units=8))
    for epoch in range(5):
        logger.on_epoch_end(epoch)
    assert list(logged(tmp_path, "attention/1")) == [0, 3]
