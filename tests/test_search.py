"""Search against plain Python statements of what it should find, which use teacher forcing alone."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import planned_source

import keras_dcnlg as dcnlg
from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD
from keras_dcnlg.decoding import search
from keras_dcnlg.models.loss import token_losses

END = (EDGE, 0)


def alphabet(model, source):
    """Every distinct (word, key) that the source's one row can write, without the end."""
    word, key, copyable = (source[name][0].numpy().tolist() for name in ("word", "key", "copyable"))
    copies = sorted({(w, k) for w, k, allowed in zip(word, key, copyable, strict=True) if allowed})
    size = FIRST_WORD + len(model.preprocessor.vocabulary.words)
    return copies + [(w, 0) for w in range(FIRST_WORD, size) if w not in word]


def log_probabilities(model, source, sequences):
    """`[sequences, tokens]`, for sequences of one length."""
    tokens = np.array([[END, *sequence] for sequence in sequences], "int32")
    source = {name: tf.repeat(ids, len(sequences), axis=0) for name, ids in source.items()}
    previous, target = (
        {"word": tf.constant(t[..., 0]), "key": tf.constant(t[..., 1])} for t in (tokens[:, :-1], tokens[:, 1:])
    )
    return -token_losses(model.decode(previous, model.encode(source)), target, source)[0].numpy()


def found(hypothesis):
    tokens = list(zip(hypothesis.word[0].numpy().tolist(), hypothesis.key[0].numpy().tolist(), strict=True))
    return tokens[: tokens.index(END) + 1]


@pytest.mark.parametrize("index", range(2))
def test_a_beam_of_one_is_greedy(root, dev, index):
    source = planned_source(root, [dev[index].triples])
    greedy = []
    while END not in greedy:
        options = [[*greedy, token] for token in alphabet(root, source) + [END] * bool(greedy)]
        greedy = options[log_probabilities(root, source, options)[:, -1].argmax()]
    assert len(greedy) > 4
    assert found(search(root, source, 1, 80)) == greedy


@pytest.mark.parametrize(("seed", "penalty"), [(0, 0.0), (1, 0.0), (2, 0.5), (3, 0.5)])
def test_a_wide_beam_equals_brute_force(seed, penalty):
    example = dcnlg.Example([("Kiln", "is", "hot")], ["Kiln is very hot"])
    keras.utils.set_random_seed(seed)
    model = dcnlg.models.Seq2Seq(dcnlg.Preprocessor().adapt([example]), units=8)
    source = planned_source(model, [example.triples])
    tokens = alphabet(model, source)
    due = {int(key) for key in source["key"][source["due"] > 0]}
    scored = []
    for length in (1, 2, 3):
        sequences = [[*sequence, END] for sequence in itertools.product(tokens, repeat=length)]
        for sequence, score in zip(sequences, log_probabilities(model, source, sequences).mean(axis=1), strict=True):
            scored.append((score - penalty * len(due - {key for _, key in sequence}), score, sequence))
    _, score, best = max(scored)
    result = search(model, source, (len(tokens) + 1) ** 4, 4, penalty)
    assert found(result) == best
    assert float(result.score[0]) == pytest.approx(score, abs=1e-5)
