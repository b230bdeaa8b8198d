import numpy as np
import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.inspection.inspecting import describe


def test_long_references_give_one_counted_warning():
    examples = [dcnlg.Example([("Kiln", "n", str(n))], [f"Kiln is {n}. It is very hot indeed."]) for n in range(3)]
    with pytest.warns(dcnlg.DataWarning, match="3 references longer than 5 words") as caught:
        prep = dcnlg.Preprocessor(max_words=5).adapt(examples)
        prep.dataset(examples)
    assert len([warning for warning in caught if warning.category is dcnlg.DataWarning]) == 1
    assert "hot" not in prep.vocabulary.words


def test_an_epoch_holds_each_pair_once_in_a_new_order(prep, dev):
    def lengths(dataset):
        return [int(length) for _, words, _ in dataset for length in np.count_nonzero(words, axis=1)]

    dataset = prep.dataset(dev, batch_size=16)
    first, second = lengths(dataset), lengths(dataset)
    assert first != second
    assert sorted(first) == sorted(second) == sorted(prep.pairs(dev).lengths("target"))
    assert first == lengths(prep.dataset(dev, batch_size=16))


def test_references_that_agree_are_drawn_more_often():
    references = [
        "Kiln burns wood.",
        "Kiln burns wood daily.",
        "Kiln burns wood too.",
        "For fuel, wood is what goes in Kiln.",
    ]
    examples = [dcnlg.Example([("Kiln", "fuel", "wood")], references)]
    data = dcnlg.Preprocessor().adapt(examples).dataset(examples, weighted=True)
    drawn = [length for _ in range(20) for _, words, _ in data for length in np.count_nonzero(words, axis=1)]
    assert len(drawn) == 80
    assert sum(length > 8 for length in drawn) < 5


def test_a_preprocessor_must_be_adapted_once(prep, dev):
    with pytest.raises(dcnlg.InputError, match="adapt"):
        dcnlg.Preprocessor().dataset(dev)
    with pytest.raises(dcnlg.InputError, match="adapted already"):
        prep.adapt(dev)


def test_inspect_shows_the_analysis_that_a_preprocessor_trains_on(prep, train):
    assert describe(prep.analysis, dcnlg.Config()) == dcnlg.inspect(train)
