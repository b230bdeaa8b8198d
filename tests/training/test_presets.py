import numpy as np
import pytest
from helpers import texts
from model_helpers import serve

import keras_dcnlg as dcnlg
from keras_dcnlg.routing import InputVectors
from keras_dcnlg.training.root import start_from_vectors

PAPERS = ["h-seq2seq", "h-mem2seq", "seq2seq", "mem2seq", "maxenc", "rnnenc", "selfatt", "resatt"]


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_preset_has_its_settings(name):
    config = dcnlg.Config.preset(name)
    model, training, hierarchy = config.model, config.training, config.hierarchy
    assert (model.architecture, training.optimizer) == (name.removeprefix("h-"), "adam")
    assert not any([config.data.plan, config.data.sort_triples, model.checklist, model.label_smoothing])
    assert hierarchy.branches == ((3, 100) if name.startswith("h-") else ())
    if name.endswith("2seq"):
        assert (model.units, model.dropout, training.learning_rate, training.epochs) == (256, 0.2, 1e-4, 2000)
        assert (training.word2vec, hierarchy.features, hierarchy.experts) == (True, "concat", "full")
    else:
        assert (model.units, model.dropout, training.learning_rate, config.decoding.beam) == (600, 0.1, 2e-4, 5)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*PAPERS, "transformer", "template"])
def test_a_preset_trains_a_step_and_exports(name, train, tmp_path):
    config = dcnlg.Config.preset(name).with_assignments(["training.epochs=1", "decoding.max_tokens=6"])
    examples = [dcnlg.Example(one.triples, one.references[:1]) for one in train[:5]]
    ensemble = dcnlg.train(examples, examples, config=config, verbose=False)
    assert len(ensemble.leaves) == (5 if name.startswith("h-") else 1)
    (row,) = serve(ensemble.export(tmp_path), examples[:1])
    assert [row["text"]] == texts(ensemble.generate(examples[:1]))
    assert row["text"]


@pytest.mark.parametrize("architecture", ["seq2seq", "mem2seq"])
def test_input_embeddings_can_start_from_word2vec(architecture, prep, train):
    model = dcnlg.models.create(prep, architecture=architecture, units=8)
    planner = model.planner.get_weights()
    vectors = InputVectors.learn(prep.parsed_triples(train), 8, False, 0)
    start_from_vectors(model, vectors)
    embedding = model.embedding if architecture == "seq2seq" else model.decoder.network.matrices
    for feature, token in (
        ("relation", f"r{prep.vocabulary.relations[1]}"),
        ("identity", f"v{prep.vocabulary.values[1]}"),
    ):
        found = embedding.sum_of({feature: np.array([[3]])})[0, 0, -8:] / embedding.GAIN
        np.testing.assert_allclose(found, vectors.vectors[vectors.tokens.index(token)], atol=1e-6)
    np.testing.assert_equal(model.planner.get_weights(), planner)
