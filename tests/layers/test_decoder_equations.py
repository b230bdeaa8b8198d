"""The decoders, with their checklist and paraphraser, against their equations."""

import numpy as np
import plain
import pytest
import tensorflow as tf
from plain import barred, linear, norm, randomised, softmax, w

from keras_dcnlg import layers
from keras_dcnlg.facts.source import LAST_WORD

rng = np.random.default_rng(0)
WORDS, UNITS = 9, 8
TOKENS = {"word": [2, 3, 7, 3, 3], "key": [0, 1, 0, 4, 1], "phrase": [0, 0, 0, 4, 0]}
SOURCE = {"key": [1, 2, 1, 4, 5], "due": [1, 0, 1, 1, 0], "copyable": [1, 1, 1, 1, 0]}
FORMS = {"form_key": [1, 4, 4], "form_phrase": [4, LAST_WORD, 4]}
KEYS, STATES = np.array(SOURCE["key"]), rng.normal(size=(5, UNITS))
COPIED = np.array(TOKENS["key"])[:, None] == KEYS
WRITTEN = COPIED.cumsum(0)


def probabilities(kind, extras, **arguments):
    """The layer, and its `[steps, words + positions + forms]` probabilities for a source with a padded position."""
    layer = kind(WORDS, UNITS, phrase_count=5, adapter_rank=2, **arguments)
    layer.build(None, None)
    source = {name: [*ids, 0] for name, ids in SOURCE.items()} | FORMS | {"states": [*STATES, np.ones(UNITS)]} | extras
    tokens, source = ({name: tensor(cells) for name, cells in group.items()} for group in (TOKENS, source))
    logits = randomised(layer)(tokens, source)
    found = softmax(np.hstack([w(logits[name][0]) for name in ("words", "positions", "forms")]))
    return layer, np.delete(found, WORDS + 5, axis=1)


def tensor(cells):
    array = np.array([cells])
    return tf.constant(array, tf.float32 if array.dtype.kind == "f" else tf.int32)


def read(layer, states=STATES, words=None):
    """The decoder's inputs, and the checklist's marks."""
    words = w(layer.words.table)[TOKENS["word"]] * UNITS**0.5 / 2 if words is None else words
    inputs = words + linear(layer.of_copied, COPIED / np.maximum(COPIED.sum(1, keepdims=True), 1) @ states)
    inputs += plain.embedding(layer.paraphraser.phrases, "phrase", TOKENS["phrase"])
    if not layer.checklist:
        return inputs, None
    waiting = (WRITTEN == 0) * np.array(SOURCE["due"])
    left = waiting.sum(1)
    is_next = waiting * (waiting.cumsum(1) == 1) if layer.planned else waiting / np.maximum(left, 1)[:, None]
    inputs += linear(layer.tracker.of_next, is_next @ states) + plain.embedding(
        layer.tracker.of_count, "left", left + 1
    )
    return inputs, np.stack([WRITTEN > 0, WRITTEN > 1, waiting, is_next], -1)


def bias(marker, query, marks):
    return np.zeros(5) if marks is None else (marks * linear(marker, query)[..., None, :]).sum(-1)


def finish(layer, hidden):
    return plain.adapter(layer.output_adapter, norm(layer.output_norm, hidden))


def logits_of(layer, output, pointed):
    """Those of the words, and those of the positions and forms."""
    positions = pointed + barred(np.array(SOURCE["copyable"]) > 0)
    phrases = plain.embedding(layer.paraphraser.phrases, "phrase", FORMS["form_phrase"])
    forms = linear(layer.paraphraser.query, output) @ phrases.T / UNITS**0.5
    for form, (key, phrase) in enumerate(zip(*FORMS.values(), strict=True)):
        forms[:, form] += np.log(np.exp(positions[:, key == KEYS]).sum(1))
        forms[:, form] += barred((phrase != LAST_WORD) | WRITTEN[:, key == KEYS].any(1))
    return output @ w(layer.words.table).T + w(layer.words.bias), np.hstack([positions, forms])


def dot_pointer(layer, output, marks):
    return linear(layer.pointer, output) @ STATES.T / UNITS**0.5 + bias(layer.pointer_marks, output, marks)


@pytest.mark.parametrize(("depth", "checklist"), [(1, True), (2, True), (4, False)])
def test_the_copy_decoder(depth, checklist):
    layer, found = probabilities(layers.CopyDecoder, {}, depth=depth, checklist=checklist)
    inputs, marks = read(layer)
    hidden = inputs / 2 + plain.lstm(layer.lstms[0], inputs)
    for lstm in layer.lstms[1:-1]:
        hidden = hidden + plain.lstm(lstm, hidden)
    query = plain.adapter(layer.query_adapter, norm(layer.query_norm, hidden))
    energies = plain.bahdanau(layer.attention, query, STATES) + bias(layer.attention_marks, query, marks)
    context = softmax(energies) @ STATES
    upper = plain.lstm(layer.lstms[-1], np.hstack([query, context])) if depth > 1 else 0
    output = finish(layer, 2 * upper + query / 2 + linear(layer.of_context, context))
    expected = softmax(np.hstack(logits_of(layer, output, energies + dot_pointer(layer, output, marks))))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("checklist", [True, False])
def test_the_input_feeding_decoder_and_its_gate(checklist):
    summary = rng.normal(size=UNITS)
    layer, found = probabilities(layers.InputFeedingDecoder, {"summary": summary}, checklist=checklist, planned=False)
    inputs, marks = read(layer)
    fed, h, c, energies = [summary], np.zeros(UNITS), np.zeros(UNITS), []
    for step, x in enumerate(inputs):
        h, c = plain.lstm_step(layer.cells[0], np.hstack([x, fed[-1]]), h, c)
        marked = bias(layer.attention_marks, h, marks[step] if checklist else None)
        energies.append(plain.bahdanau(layer.attention, h, STATES) + marked)
        fed.append(np.tanh(linear(layer.blend, np.hstack([h, softmax(energies[-1]) @ STATES]))))
    fed = np.array(fed[1:])
    words, pointers = logits_of(layer, finish(layer, fed), np.array(energies))
    gate = plain.sigmoid(linear(layer.gate, np.hstack([fed, inputs])))
    np.testing.assert_allclose(found, np.hstack([(1 - gate) * softmax(words), gate * softmax(pointers)]), atol=1e-5)


def test_the_transformers_decoder():
    layer, found = probabilities(layers.TransformerDecoder, {}, heads=2)
    inputs, marks = read(layer)
    x = inputs + plain.sinusoids(5, UNITS)
    for to_prefix, cross, dense in zip(layer.to_prefix, layer.to_source, layer.feed_forwards, strict=True):
        x = x + plain.heads(to_prefix, norm(to_prefix.norm, x), norm(to_prefix.norm, x), [barred(np.tri(5))] * 2)
        query = norm(cross.norm, x)
        x = x + plain.heads(cross, query, STATES, [bias(layer.attention_marks, query, marks)] * 2)
        x = plain.feed_forward(dense, x)
    output = finish(layer, x)
    expected = softmax(np.hstack(logits_of(layer, output, dot_pointer(layer, output, marks))))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_memory_decoder_and_its_sentinel():
    # Five positions and a padded one; then a triple, a word twice, an unknown word, and padding.
    slots, context_words = rng.normal(size=(11, 4 * UNITS)) / 2, [0, 6, 6, 1, 0]
    extras = {"slots": slots, "context_age": [2, 2, 1, 1, 0], "context_word": context_words}
    layer, found = probabilities(layers.MemoryDecoder, extras, sizes={"age": 3})
    matrices, scale = np.split(np.vstack([slots[:5], slots[6:10], w(layer.sentinel)]), 4, -1), UNITS**0.25
    start = plain.hops(matrices[0][:5].mean(0), matrices, [0] * 3)[0][-1]
    previous = plain.embedding(layer.network.matrices, "word", TOKENS["word"])[:, :UNITS]
    inputs, marks = read(layer, matrices[0][:5] * scale, previous)
    hidden = inputs / 2 + 2 * plain.lstm(layer.lstms[0], inputs, start)
    query = plain.adapter(layer.query_adapter, norm(layer.query_norm, hidden))
    biases = [np.pad(bias(marker, query, marks), [(0, 0), (0, 5)]) for marker in layer.hop_marks]
    reads, energies = plain.hops(query / scale, matrices, biases)
    output = finish(layer, linear(layer.join, np.hstack([query, reads[0] * scale])))
    words, pointers = logits_of(layer, output, energies[-1][:, :5])
    pointer = softmax(np.hstack([pointers, energies[-1][:, [6, 7, 9]]]))
    written = pointer[:, -1:] * softmax(words)
    written[:, 6] += pointer[:, -3:-1].sum(1)
    np.testing.assert_allclose(found, np.hstack([written, pointer[:, :-3]]), atol=1e-5)
