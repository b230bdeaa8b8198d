"""The ids of training pairs, kept on disk as one record a pair."""

import math
from itertools import pairwise
from typing import cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.storage.scratch import BlobList
from keras_dcnlg.tensors.types import Batch, Tensors

OWN_GROUP = "own."  # The prefix of a group that a model adds.
Groups = dict[str, dict[str, tf.RaggedTensor]]  # Each is `[pairs, length, ...]`. A group's features share lengths.


class PairStore:
    """A group's features stand side by side as a block of `[length, width]` ids, and a record joins a pair's blocks.

    Attributes:
        lengths: For each group, every pair's length; and under `"plan"`, its number of planned triples.
    """

    def __init__(self, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self.lengths: dict[str, np.ndarray] = {}
        self._blobs = BlobList()
        self._shapes: dict[str, dict[str, tuple[int, ...]]] = {}

    def add(self, groups: Groups) -> None:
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
        batch: dict[str, Tensors] = {}
        for group, shapes in self._shapes.items():
            parts = tf.split(blocks[group], [math.prod(shape) for shape in shapes.values()], axis=-1)
            key = "own" if group.startswith(OWN_GROUP) else group
            batch[key] = batch.get(key, {}) | {
                name: part if shape else part[..., 0] for (name, shape), part in zip(shapes.items(), parts, strict=True)
            }
        # As a key, the fingerprint can be checked while a step is traced, and costs nothing after that.
        return cast(Batch, batch | {"preprocessor": {self.fingerprint: batch["target"]["word"][:, :1]}})

    def _widths(self) -> dict[str, int]:
        return {group: sum(map(math.prod, shapes.values())) for group, shapes in self._shapes.items()}
