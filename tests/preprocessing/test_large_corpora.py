"""A corpus that is kept on disk, cut into shards or aligned on several cores gives what a small one does."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from helpers import ENGLISH, TRIPLES, texts, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import routing, runs, storage
from keras_dcnlg.analysis.alignment import plans
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.config import Columns
from keras_dcnlg.data import splitting
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.shards import Spool, held, representative, shards, size_of
from keras_dcnlg.routing import grow_tree
from keras_dcnlg.runs.checkpoints import unpack


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("keras_dcnlg.data.shards.TRIPLES_IN_MEMORY", 10)
    monkeypatch.setattr(storage, "HELD_IN_MEMORY", 100)


@given(st.lists(TRIPLES, max_size=5), st.data())
def test_a_spool_reads_like_a_list(inputs, data):
    examples = [dcnlg.Example(triples, [triples[0][0]], str(row)) for row, triples in enumerate(inputs)]
    kept, part = Spool(examples), data.draw(st.slices(len(examples)))
    assert (list(kept), len(kept)) == (examples, len(examples))
    assert list(kept[part][::-1]) == examples[part][::-1]
    assert [kept[-row] for row in range(len(kept))] == [examples[-row] for row in range(len(kept))]


def test_a_spool_keeps_origins_and_columns(train, little_memory):
    columns = Columns(subject="name")
    kept = held(dataclasses.replace(one, origin=one.id, columns=columns) for one in train)
    assert isinstance(kept, Spool)
    assert (kept[7].origin, shared_columns(kept)) == (train[7].id, columns)


def test_a_split_of_a_spool_stays_on_disk_and_equals_that_of_a_list(train, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_HELD_OUT", 7)
    parts = splitting.training_split(Spool(train), None, dcnlg.Config())
    assert all(isinstance(part, Spool) for part in parts)
    assert tuple(map(list, parts)) == splitting.training_split(train, None, dcnlg.Config())
    assert len(parts[1]) == 7


def test_a_full_disk_names_the_folder_and_the_mend(monkeypatch):
    records = storage.BlobList()
    with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
        monkeypatch.setattr(records, "_file", full)
        with pytest.raises(OSError, match=r"cannot hold the prepared data \(No space.*TMPDIR"):
            records.append(b"x")


def test_shards_cover_the_corpus_in_order(train):
    found = list(shards(train, 1000))
    assert [one for _, shard in found for one in shard] == train
    assert all(train[start] is shard[0] and sum(map(size_of, shard[:-1])) < 1000 for start, shard in found)


def test_the_representative_shard_is_bounded_and_has_every_relation(train):
    rare = dcnlg.Example([("Kiln", "fuel", "wood")], ["Kiln burns wood."])
    sample = representative([*train, rare], 5000)
    assert 5000 <= sum(map(size_of, sample)) < 5000 + max(map(size_of, train))
    assert {triple.relation for one in sample for triple in one.triples} == {
        triple.relation for one in (*train, rare) for triple in one.triples
    }
    assert representative(train, 10**6) == train


@pytest.mark.parametrize("context", ["nearest", "previous"])
def test_pairs_do_not_depend_on_the_shards(prep, dev, context, little_memory):
    examples = [*dev[:20], dataclasses.replace(dev[20], references=()), *dev[21:40]]
    whole, sharded = (
        dcnlg.Preprocessor(context=context, shard_size=size).with_vocabulary(prep.vocabulary).pairs(given)
        for size, given in ((10**6, examples), (500, Spool(examples)))
    )
    np.testing.assert_array_equal(whole.example, sharded.example)
    tf.nest.map_structure(np.testing.assert_array_equal, whole.batch(slice(None)), sharded.batch(slice(None)))


def test_several_cores_align_as_one_does(train, monkeypatch):
    jobs = [(one.triples, one.references) for one in train]
    alone = list(plans.align_all(jobs, Aligner(ENGLISH)))
    monkeypatch.setattr(plans, "TEXTS_PER_WORKER", 100)
    monkeypatch.setattr(plans.loky, "cpu_count", lambda: 2)
    assert list(plans.align_all(jobs, Aligner(ENGLISH))) == alone


def test_mini_batches_find_the_same_clear_clusters(monkeypatch):
    rng = np.random.default_rng(0)
    points = np.repeat(10 * np.eye(4), 200, axis=0) + rng.normal(size=(800, 4))
    exact = grow_tree(points, [4], 0)
    monkeypatch.setattr(routing, "MANY_POINTS", 100)
    quick = grow_tree(points, [4], 0)
    centres = [sorted((node.centre for node in nodes[1:]), key=np.argmax) for nodes in (exact, quick)]
    np.testing.assert_allclose(*centres, atol=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["seq2seq", "mem2seq"])
def test_a_run_trains_from_disk_and_keeps_one_shard(train, dev, tmp_path, architecture, little_memory):
    examples = dcnlg.read_large(write_jsonl(tmp_path / "train.jsonl", train))
    settings = ["data.shard_size=10000", "training.epochs=3", "hierarchy.branches=[2]"]
    config = dcnlg.Config().with_assignments([*settings, "checker.texts=100", f"model.architecture={architecture}"])
    ensemble = dcnlg.train(examples, config=config, verbose=False)
    assert len(unpack(ensemble.provenance[runs.EXAMPLES])) < ensemble.metrics["root"]["inputs"] / 2
    assert dcnlg.evaluate(dev, texts(ensemble.generate(dev)))["bleu"] > 40
