import keras
import pytest
import tensorflow as tf

import keras_dcnlg as dcnlg
from keras_dcnlg.finishing.echoes import without_echoes


@pytest.mark.parametrize(
    ("value", "word", "is_kept"),
    [
        ("board game", "game", False),
        ("Harbour Party", "Party", False),
        ("board game", "shop", True),
        ("endgame", "game", True),
        ("Check In", "in", True),
        ("185 centimetres", "metres", False),
        ("185cm", "meters", False),
        ("185", "metres", True),
        ("3 spans", "metres", True),
        ("5 km", "second", True),
    ],
)
def test_a_word_goes_if_the_value_has_said_it(prep, value, word, is_kept):
    vocabulary = prep.vocabulary.model_copy(update={"units": {"height": "metres", "delay": "seconds"}})
    text = without_echoes(tf.constant([[word, value, word]]), tf.constant([[False, True, False]]), vocabulary)
    assert [piece.decode() for piece in text[0].numpy()] == [word, value, word * is_kept]


def test_a_networks_text_has_no_echo():
    examples = [
        dcnlg.Example([(f"Car{n}", "motor", f"Fast Mark{n}")], [f"Car{n} has a Fast Mark{n} engine."])
        for n in range(64)
    ]
    model = dcnlg.models.Seq2Seq(dcnlg.Preprocessor(language="en").adapt(examples), units=16)
    model.compile(keras.optimizers.Adam(2e-2))
    model.fit(examples, epochs=30, verbose=0)
    results = dcnlg.Ensemble(model).generate([[("Wyn", "motor", value)] for value in ("Fast Kel", "Fast Engine")])
    assert [result.text for result in results] == ["Wyn has a Fast Kel engine.", "Wyn has a Fast Engine."]
