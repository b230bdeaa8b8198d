import re

import pytest

from keras_dcnlg import Config, InputError


def test_assignments_win_over_a_file_and_keep_the_rest():
    config = Config().with_toml("[model]\nunits = 32\ndropout = 0.3", "a.toml")
    config = config.with_assignments(["model.units=16", "hierarchy.branches=[3,100]", "hierarchy.experts=full"])
    assert (config.model.units, config.model.dropout) == (16, 0.3)
    assert (config.hierarchy.branches, config.hierarchy.experts) == ((3, 100), "full")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("training.epoch=3", "unknown setting 'training.epoch'. Did you mean 'training.epochs'"),
        ("trainin.epochs=3", "Did you mean 'training.epochs'"),
        ("units=3", "Did you mean 'model.units'"),
        ("training.epochs=0", "'training.epochs' should be greater than or equal to 1. Received: 0"),
        ("training.epochs=many", "Received: 'many'"),
        ("training.learning_rate=nan", "finite"),
        ("hierarchy.branches=[5,2]", "cannot shrink"),
        ("model.architecture=lstm", "should be 'seq2seq', 'mem2seq'"),
        ("hierarchy.nodes.1.2=lstm", "hierarchy.nodes.1.2: setting 'architecture' should be 'seq2seq'"),
        ("hierarchy.candidates=[{unit=8}]", "hierarchy.candidates: unknown setting 'unit'. Did you mean 'units'"),
        ("hierarchy.nodes.1={architecture='selfatt',heads=5}", "model.units (64) should be a multiple of model.heads"),
        ("training=3", "setting 'training'"),
        ("training.epochs", "Write KEY=VALUE"),
    ],
)
def test_a_bad_assignment_is_explained(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Config().with_assignments([assignment])


def test_a_preset_is_a_start_that_assignments_change():
    config = Config.preset("best").with_assignments(["model.dropout=0"])
    assert (config.model.units > Config().model.units, config.model.dropout) == (True, 0)
    with pytest.raises(InputError, match=r"--preset bets: no such preset\. Did you mean 'best'"):
        Config.preset("bets")


def test_nodes_are_given_their_models_one_by_one():
    config = Config().with_assignments(["hierarchy.nodes.1=mem2seq", "hierarchy.nodes.2.10={units=8}"])
    assert config.hierarchy.nodes == {"1": {"architecture": "mem2seq"}, "2.10": {"units": 8}}


def test_broken_toml_names_the_file_and_line():
    with pytest.raises(InputError, match=r"a\.toml.*line 2"):
        Config().with_toml("[model]\nunits = = 3", "a.toml")
