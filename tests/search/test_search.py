"""Search against plain Python statements of what it should find, which use teacher forcing alone."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from model_helpers import planned_source

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, VALUE
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.search import beams
from keras_dcnlg.search.choices import choices_to_tokens

END = (BOS_EOS, 0, 0)
NAMES = ("word", "key", "phrase")


def search(model, source, beam, max_tokens, config, only_best=False, unroll=1):
    options = beams.WriteOptions(beam, 1 if only_best else beam, tf.constant(False), max_tokens, config)
    return beams.search(model, source, options, model.preprocessor.vocabulary.words, unroll=unroll)


def alphabet(model, source):
    """Every distinct (word, key, phrase) that the source's one row can write, without the end."""
    word, key, copyable = (source[name][0].numpy().tolist() for name in ("word", "key", "copyable"))
    copies = sorted({(w, k, 0) for w, k, allowed in zip(word, key, copyable, strict=True) if allowed})
    size = FIRST_WORD + len(model.preprocessor.vocabulary.words)
    keys, phrases = (source[name][0].numpy().tolist() for name in ("form_key", "form_phrase"))
    copies += [(VALUE, k, phrase) for k, phrase in zip(keys, phrases, strict=True) if k]
    return copies + [(w, 0, 0) for w in range(FIRST_WORD, size) if w not in word]


def log_probabilities(model, source, sequences):
    """`[sequences, tokens]`, for sequences of one length."""
    tokens = np.array([[END, *sequence] for sequence in sequences], "int32")
    source = {name: tf.repeat(ids, len(sequences), axis=0) for name, ids in source.items()}
    previous, target = (dict(zip(NAMES, tf.unstack(t, axis=-1), strict=True)) for t in (tokens[:, :-1], tokens[:, 1:]))
    return -token_losses(model.decode(previous, model.encode(source)), target, source)[0].numpy()


def found(model, source, hypotheses, rank=0):
    size = FIRST_WORD + len(model.preprocessor.vocabulary.words)
    tokens = choices_to_tokens(hypotheses.choices[:, rank], source, size)
    tokens = list(zip(*(tokens[name][0].numpy().tolist() for name in NAMES), strict=True))
    return tokens[: [*tokens, END].index(END) + 1]


@pytest.mark.parametrize("index", range(2))
def test_a_beam_of_one_is_greedy(root, dev, index):
    source = planned_source(root, [dev[index].triples])
    greedy = []
    while END not in greedy:
        options = [[*greedy, token] for token in alphabet(root, source) + [END] * bool(greedy)]
        greedy = options[log_probabilities(root, source, options)[:, -1].argmax()]
    assert len(greedy) > 4
    config = DecodingConfig(block_repeats=False, missing_penalty=0, repeat_penalty=0)
    assert found(root, source, search(root, source, 1, 80, config)) == greedy


@pytest.mark.parametrize(("seed", "penalty"), [(0, 0.0), (1, 0.0), (2, 2.0), (3, 2.0)])
def test_a_wide_beam_equals_brute_force(seed, penalty):
    example = dcnlg.Example([("Old Kiln", "is", "hot")], ["Old Kiln is very hot"])
    keras.utils.set_random_seed(seed)
    model = dcnlg.models.Seq2Seq(dcnlg.Preprocessor().adapt([example]), units=8)
    source = planned_source(model, [example.triples])
    tokens = alphabet(model, source)
    due = {int(key) for key in source["key"][source["due"] > 0]}
    scored = []
    for length in (1, 2, 3):
        sequences = [[*sequence, END] for sequence in itertools.product(tokens, repeat=length)]
        for sequence, score in zip(sequences, log_probabilities(model, source, sequences).mean(axis=1), strict=True):
            written = [key for _, key, _ in sequence if key in due]
            faults = len(due - set(written)) + len(written) - len(set(written))
            scored.append((score - penalty * faults / len(sequence), score, sequence))
    config = DecodingConfig(block_repeats=False, missing_penalty=penalty, repeat_penalty=penalty)
    result = search(model, source, (len(tokens) + 1) ** 4, 4, config)
    for rank, (_, score, sequence) in enumerate(sorted(scored, reverse=True)[:5]):
        assert found(model, source, result, rank) == sequence
        assert float(result.score[0, rank]) == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_a_model_that_would_never_stop_repeats_nothing_and_finishes(seed):
    example = dcnlg.Example([("Kiln", "is", "hot")], ["Kiln is very hot, and so very old and big."])
    keras.utils.set_random_seed(seed)
    model = dcnlg.models.Seq2Seq(dcnlg.Preprocessor().adapt([example]), units=8)
    model.decoder.words.bias.assign(np.where(np.arange(model.decoder.words.bias.shape[0]) == BOS_EOS, -9, 3))
    source = planned_source(model, [example.triples])
    assert search(model, source, 2, 70, DecodingConfig(block_repeats=False, missing_penalty=0)).truncated[0, 0]
    result = search(model, source, 2, 70, DecodingConfig(missing_penalty=0))
    tokens = found(model, source, result)
    news = [at for at, token in enumerate(tokens) if token[1] and token[1] not in [key for _, key, _ in tokens[:at]]]
    tail = tokens[max(news, default=-1) + 1 :]
    grams = [tuple(tail[at : at + 4]) for at in range(len(tail) - 3)]
    assert (bool(result.truncated[0, 0]), len(tokens) > 20, len(set(grams))) == (False, True, len(grams))


def padded(hypotheses):
    """The choices, with ends in place of the zeros that follow the last step."""
    return np.maximum(hypotheses.choices, BOS_EOS)


@pytest.mark.parametrize("max_tokens", [5, 6, 40])
def test_unrolling_changes_nothing(root, dev, max_tokens):
    source = planned_source(root, [example.triples for example in dev[:8]])
    plain, unrolled = (search(root, source, 3, max_tokens, DecodingConfig(), unroll=steps) for steps in (1, 2))
    np.testing.assert_array_equal(padded(unrolled), padded(plain))
    np.testing.assert_array_equal(unrolled.truncated, plain.truncated)


def test_giving_up_hopeless_texts_seldom_changes_the_best(root, dev):
    source = planned_source(root, [example.triples for example in dev[:40]])
    whole, short = (search(root, source, 5, 60, DecodingConfig(), only_best=flag) for flag in (False, True))
    assert np.mean(np.all(padded(whole)[:, 0] == padded(short)[:, 0], axis=1)) >= 0.9
    assert np.min(short.score[:, 0]) > -10
    assert np.count_nonzero(short.score < -1e3) > np.count_nonzero(whole.score < -1e3)
