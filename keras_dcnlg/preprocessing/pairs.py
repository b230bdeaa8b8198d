"""Featurised training pairs, kept on disk, and the `tf.data` pipeline that batches them."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.compat import keeping_input_devices
from keras_dcnlg.storage import BlobList
from keras_dcnlg.tensors.types import Batch, Tensors

MODEL_GROUP = "own."  # The prefix of a group of ids that a model's `pair_ids` adds.
Groups = dict[str, dict[str, tf.RaggedTensor]]  # Each is `[pairs, length, ...]`. A group's features share lengths.
LENGTH_JITTER = 0.1  # Lets rows of about the same length meet in different batches each epoch.
POSITIONS_PER_CHUNK = 32_768  # Bounds the memory of a padded batch from `in_order`.
CELLS_PER_ROW = 8192  # Tokens times positions. Rows far above this come in smaller batches, to bound memory.


class PairStore:
    """Holds the ids of featurised pairs in a temporary file, with one record for each pair.

    A group, such as `"source"` or `"target"`, has features of one length. They are stored side by side, as a block of
    `[length, width]` ids. A record is a pair's blocks, end to end.

    Attributes:
        lengths: For each group, every pair's length; and under `"plan"`, its number of planned triples.
    """

    def __init__(self, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self.lengths: dict[str, np.ndarray] = {}
        self._blobs = BlobList()
        self._shapes: dict[str, dict[str, tuple[int, ...]]] = {}

    def add(self, groups: Groups) -> None:
        """Append a record for each row of the groups."""
        count, blocks = int(groups["target"]["word"].nrows()), []
        lengths = {"plan": tf.reduce_max(groups["triples"]["step"], axis=1).numpy()}
        for group, features in groups.items():
            cells = {name: ids.flat_values.numpy() for name, ids in features.items()}
            self._shapes[group] = {name: ids.shape[1:] for name, ids in cells.items()}
            block = np.concatenate([ids.reshape(len(ids), -1) for ids in cells.values()], axis=1, dtype="int32")
            splits = next(iter(features.values())).row_splits.numpy()
            blocks.append([block[start:end] for start, end in pairwise(splits)])
            lengths[group] = np.diff(splits)
        for row in range(count):
            self._blobs.append(b"".join(block[row].tobytes() for block in blocks))
        self.lengths = {name: np.append(self.lengths.get(name, new[:0]), new) for name, new in lengths.items()}

    @property
    def signature(self) -> dict[str, tf.TensorSpec]:
        """The tensor specs of what `blocks` returns."""
        return {group: tf.TensorSpec([None, None, width], tf.int32) for group, width in self._widths().items()}

    def blocks(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return, for each group `[rows, length, width]` ids, padded with 0."""
        cells, widths = np.frombuffer(b"".join(self._blobs.read(rows.tolist())), "int32"), self._widths()
        sizes = np.stack([self.lengths[group][rows] * width for group, width in widths.items()], axis=1)
        owners = np.repeat(np.tile(np.arange(len(widths), dtype="int8"), len(rows)), sizes.ravel())
        blocks = {}
        for number, (group, width) in enumerate(widths.items()):
            lengths = self.lengths[group][rows]
            blocks[group] = np.zeros((len(rows), lengths.max(), width), "int32")
            blocks[group][np.arange(lengths.max()) < lengths[:, None]] = cells[owners == number].reshape(-1, width)
        return blocks

    def as_batch(self, blocks: dict[str, tf.Tensor]) -> Batch:
        """Split padded blocks into their named features."""
        batch: dict[str, Tensors] = {}
        for group, shapes in self._shapes.items():
            parts = tf.split(blocks[group], [math.prod(shape) for shape in shapes.values()], axis=-1)
            key = "own" if group.startswith(MODEL_GROUP) else group
            batch[key] = batch.get(key, {}) | {
                name: part if shape else part[..., 0] for (name, shape), part in zip(shapes.items(), parts, strict=True)
            }
        # The fingerprint is a key, so a model can check it while tracing, at no cost for each step.
        return cast(Batch, batch | {"preprocessor": {self.fingerprint: batch["target"]["word"][:, :1]}})

    def _widths(self) -> dict[str, int]:
        return {group: sum(map(math.prod, shapes.values())) for group, shapes in self._shapes.items()}


class Pairs:
    """(input, reference) pairs, as ids that are read from disk a batch at a time.

    Args:
        store: The ids.
        example: For each pair, the index of the example that it came from.
        weights: How often each pair is drawn in a weighted epoch, on average.
        places: Each pair's place in the store, if they are not all that it has.
    """

    def __init__(
        self, store: PairStore, example: np.ndarray, weights: np.ndarray, places: np.ndarray | None = None
    ) -> None:
        self.store, self.example, self.weights = store, example, weights
        self.places = np.arange(len(example)) if places is None else places

    def __len__(self) -> int:
        return len(self.example)

    def lengths(self, group: str) -> np.ndarray:
        """Return each pair's number of tokens (`"target"`), positions (`"source"`), `"triples"` or `"plan"` steps."""
        return self.store.lengths[group][self.places]

    def of_examples(self, indices: Sequence[int] | np.ndarray) -> "Pairs":
        """Return the pairs that came from these examples."""
        return self.of_rows(np.flatnonzero(np.isin(self.example, indices)))

    def of_rows(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.store, self.example[rows], self.weights[rows], self.places[rows])

    def batch(self, rows: np.ndarray | slice) -> Batch:
        return self.store.as_batch(self.store.blocks(self.places[rows]))

    def in_order(self) -> Iterator[Batch]:
        """Return all the pairs as they stand, in padded batches."""
        return map(self.batch, chunks(self.lengths("source").tolist(), POSITIONS_PER_CHUNK))

    def dataset(
        self,
        batch_size: int,
        shuffle: bool = True,
        seed: int = 0,
        replicas: int = 1,
        weighted: bool = False,
        first_epoch: int = 0,
        shares: Sequence[slice] = (slice(None),),
    ) -> tf.data.Dataset:
        """Return batches of `(inputs, target words, row weights)`, each of rows with similar lengths.

        A batch is filled with weightless rows up to a multiple of `replicas`, as Keras cannot split it unevenly.
        It comes as one element for each of the `shares` of its rows.
        """
        tokens, positions = self.lengths("target"), self.lengths("source")
        lengths = tokens + positions / 4
        edges = _batch_edges((tokens * positions)[np.argsort(lengths, kind="stable")], batch_size)

        # TensorFlow's own reshuffling keeps its state in a resource, which replicas do not reliably advance in step.
        # Only a finished pass moves on to the next order: Keras also opens iterators that it hardly reads.
        passes = first_epoch

        def epoch() -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
            nonlocal passes
            rng = np.random.default_rng([seed, passes])
            rows = np.arange(len(self))
            if weighted:
                # Evenly spaced draws: a pair of weight 1 comes exactly once.
                rows = np.searchsorted(np.cumsum(self.weights), rows + rng.uniform(0.01, 0.99)).clip(max=len(self) - 1)
            jitter = 1 + LENGTH_JITTER * rng.random(len(self)) * shuffle
            batches = np.split(rows[np.argsort(lengths[rows] * jitter, kind="stable")], edges[1:-1])
            if shuffle:
                batches = [batches[turn] for turn in rng.permutation(len(batches))]
            yield from chain.from_iterable(map(read, batches[:-1]))
            passes += 1
            yield from read(batches[-1])

        def read(rows: np.ndarray) -> list[tuple[dict[str, np.ndarray], np.ndarray]]:
            size = len(rows) + -len(rows) % replicas
            weights = ((np.arange(size) < len(rows)) * size / len(rows)).astype("float32")
            blocks = self.store.blocks(self.places[np.resize(rows, size)])
            return [({group: ids[share] for group, ids in blocks.items()}, weights[share]) for share in shares]

        def assemble(blocks: dict[str, tf.Tensor], weights: tf.Tensor) -> tuple[Batch, tf.Tensor, tf.Tensor]:
            batch = self.store.as_batch(blocks)
            return batch, batch["target"]["word"], weights

        signature = self.store.signature, tf.TensorSpec([None])
        return generated_dataset(epoch, signature, len(shares) * (len(edges) - 1)).map(assemble)

    def distributed(
        self,
        strategy: tf.distribute.Strategy,
        batch_size: int,
        shuffle: bool = True,
        seed: int = 0,
        weighted: bool = False,
        first_epoch: int = 0,
    ) -> tf.distribute.DistributedDataset:
        """Return the same batches, with each replica of a strategy reading its own rows.

        Keras's way to distribute a dataset traces functions and starts threads for each iterator, four times an
        epoch. That outweighs a small expert's training, and those threads may still run as their iterator is freed.
        """
        replicas = strategy.num_replicas_in_sync

        def batches_of_pipeline(context: tf.distribute.InputContext) -> tf.data.Dataset:
            # A pipeline that feeds several replicas deals its elements to them in turn.
            fed = replicas // context.num_input_pipelines
            shares = [slice(fed * context.input_pipeline_id + turn, None, replicas) for turn in range(fed)]
            return self.dataset(batch_size, shuffle, seed, replicas, weighted, first_epoch, shares)

        modes = tf.distribute.InputReplicationMode
        mode = modes.PER_REPLICA if isinstance(strategy, tf.distribute.MirroredStrategy) else modes.PER_WORKER
        options = tf.distribute.InputOptions(experimental_fetch_to_device=False, experimental_replication_mode=mode)
        with keeping_input_devices(strategy):
            return strategy.distribute_datasets_from_function(batches_of_pipeline, options)


def generated_dataset(generate: Callable[[], Iterator[Any]], signature: Any, count: int) -> tf.data.Dataset:
    """Return a dataset of a generator's `count` elements, which TensorFlow neither tunes nor rewrites."""
    # That would gain nothing here, and freeing an iterator can wait up to a minute for the tuning thread to wake.
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
    return dataset.apply(tf.data.experimental.assert_cardinality(count)).with_options(options)


def chunks(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Yield runs of rows that stay within `budget` once they are padded to their longest."""
    start, longest = 0, 0
    for index, size in enumerate(sizes):
        longest = max(longest, size)
        if index > start and (index + 1 - start) * longest > budget:
            yield slice(start, index)
            start, longest = index, size
    if sizes:
        yield slice(start, len(sizes))


def _batch_edges(cells: np.ndarray, batch_size: int) -> list[int]:
    """Return where the batches start and end among sorted rows. Those of very large rows are smaller."""
    edges = [0]
    while (start := edges[-1]) < len(cells):
        fitting = batch_size * CELLS_PER_ROW // cells[start : start + batch_size].max()
        edges.append(min(start + int(np.clip(fitting, 1, batch_size)), len(cells)))
    return edges
