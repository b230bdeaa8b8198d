"""An ensemble's checkers, and which of them reads each expert's texts."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.checking.checker import Checker
from keras_dcnlg.checking.reading import Reading
from keras_dcnlg.layers.base import softmax
from keras_dcnlg.models.loading import read_without_code
from keras_dcnlg.tensors.types import Tensors


class Reviewer:
    """A checker for all experts, and a later one for those that each update changed.

    The checker decides which sentences stay. If an update trained the only one, it would change other experts' texts.

    Args:
        checkers: The first is for every expert that `checker_of` lacks. Any other that it does not use is dropped.
        checker_of: By an expert's path, the index of its checker.
    """

    def __init__(self, checkers: Sequence[Checker], checker_of: Mapping[str, int] | None = None) -> None:
        used = sorted({0, *(checker_of or {}).values()})
        self.checkers = [checkers[index] for index in used]
        self.checker_of = {path: used.index(index) for path, index in (checker_of or {}).items()}

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        return [table for checker in self.checkers for table in checker.tables]

    def __call__(self, reading: Reading, experts: tf.Tensor) -> Tensors:
        """Return the outputs of each row's `Checker`, as probabilities. `experts` has each row's path."""

        def logits_of(checker: Checker) -> Tensors:
            return checker(checker.ids_of(reading))

        def replaced(logits: Tensors, rows: tf.Tensor, checker: Checker) -> Tensors:
            return tf.nest.map_structure(partial(tf.where, rows[:, None, None]), logits_of(checker), logits)

        logits = logits_of(self.checkers[0])
        for index, checker in enumerate(self.checkers[1:], 1):
            rows = tf.reduce_any(experts[:, None] == [one for one, own in self.checker_of.items() if own == index], 1)
            logits = tf.cond(tf.reduce_any(rows), partial(replaced, logits, rows, checker), logits.copy)
        return {name: softmax(cells) for name, cells in logits.items()}

    def with_checker(self, checker: Checker, paths: Sequence[str]) -> Self:
        """Return a reviewer in which these experts have another checker."""
        return type(self)([*self.checkers, checker], self.checker_of | dict.fromkeys(paths, len(self.checkers)))

    def save(self, description: Path, arrays: Path) -> None:
        content = {"checkers": [checker.get_config() for checker in self.checkers], "checker_of": self.checker_of}
        description.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        np.savez(arrays, *(weight for checker in self.checkers for weight in checker.get_weights()))

    @classmethod
    def load(cls, description: Path, arrays: Path) -> Self:
        content = read_without_code(description.read_bytes(), description)
        checkers = [Checker.from_config(config) for config in content["checkers"]]
        with np.load(arrays, allow_pickle=False) as file:
            for weight, saved in zip((one for own in checkers for one in own.weights), file.values(), strict=True):
                weight.assign(saved)
        return cls(checkers, content["checker_of"])
