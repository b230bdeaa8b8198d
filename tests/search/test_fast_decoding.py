"""What makes generation cheap must not change what it writes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, product

import numpy as np
import pytest
import tensorflow as tf
from helpers import texts, write_jsonl

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.inference.answering import Options, Requests, blank_outputs, in_groups
from keras_dcnlg.search.writing import Shortlist


def test_a_shortlist_has_the_words_that_an_inputs_texts_use():
    verbs = ["".join(letters) + "ns" for letters in product("bdgmz", "aeiou", "lr", "aeu")]
    examples = [
        dcnlg.Example([(f"Kiln {row}", f"link{place // 3}", f"Town {row}")], [f"Kiln {row} {verb} Town {row}."])
        for place, verb in enumerate(verbs)
        for row in range(4)
    ]
    prep, size = dcnlg.Preprocessor().adapt(examples), 64
    listed = Shortlist(prep.vocabulary)(prep.featuriser(next(prep.parse(examples))), size).numpy()
    assert (np.diff(listed) > 0).all()
    assert (listed[:, :FIRST_WORD] == np.arange(FIRST_WORD)).all()
    used = prep.pairs(examples).batch(slice(None))["target"]["word"].numpy()
    assert all(set(words) <= set(shortlist) for shortlist, words in zip(listed, used, strict=True))
    assert used.max() > 2 * size  # The commonest words alone would not do.


@pytest.mark.slow
def test_a_shortlist_writes_what_the_whole_vocabulary_does(ensemble, dev):
    whole, short = (ensemble.with_decoding(shortlist=size).generate(dev[:60]) for size in (10_000, 70))
    assert len(ensemble.root.preprocessor.vocabulary.words) > 70
    assert np.mean([result.text == other.text for result, other in zip(whole, short, strict=True)]) >= 0.9
    assert [result.score for result in whole] != [result.score for result in short]


def test_groups_keep_the_order_and_a_long_request_is_alone():
    limit = 256
    lines = np.random.default_rng(0).permutation([limit + 1, *[1, 2, 7] * limit])

    def answer(group, options):
        """Give back each row's `room`, which is its number here, and the lines of its group with their padding."""
        padded = tf.size(group.room) * tf.reduce_max(tf.gather(lines.astype("int32"), group.room))
        return blank_outputs(group, options) | {"facts": group.room, "words": padded + 0 * group.room}

    requests = tf.constant(["\n".join("x" * size) for size in lines])
    batch = Requests(requests, requests, requests, tf.range(len(lines)))
    found = tf.function(lambda: in_groups(answer, limit, batch, Options(1)), autograph=False)()
    np.testing.assert_array_equal(found["facts"], range(len(lines)))
    padded = found["words"].numpy()
    assert padded[lines.argmax()] == lines.max()
    assert np.delete(padded, lines.argmax()).max() <= limit


def test_a_stream_gives_the_same_texts_and_reads_only_a_little_ahead(ensemble, dev):
    numbers = count()
    endless = (dev[number % 10] for number in numbers)
    assert texts(islice(ensemble.stream(endless), 10)) == texts(ensemble.generate(dev[:10]))
    assert next(numbers) < 1000


def test_threads_get_the_answers_that_one_does(ensemble, dev):
    batches = [dev[start : start + 1 + start % 7] for start in range(32)]
    alone = [texts(ensemble.generate(batch)) for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        assert [texts(results) for results in pool.map(ensemble.generate, batches)] == alone


@pytest.mark.slow
def test_generate_ends_quietly_when_its_pipe_closes(run, dev, tmp_path):
    command = [sys.executable, "-m", "keras_dcnlg", "generate", run, write_jsonl(tmp_path / "many.jsonl", dev * 50)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        first = process.stdout.readline()
        process.stdout.close()
        # A slow machine has time for a line of progress.
        assert [line for line in process.stderr if not line.startswith("Generating: ")] == []
    assert first == dcnlg.load(run).generate(dev[:1])[0].text + "\n"
