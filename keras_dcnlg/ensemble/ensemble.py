"""A trained generator, with or without a hierarchy of experts."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.config import Config, DataConfig
from keras_dcnlg.data import Example, read, values_of
from keras_dcnlg.data.limits import Limits
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.ensemble.export import export_saved_model
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.ensemble.inference import Inference
from keras_dcnlg.errors import InputError
from keras_dcnlg.models import Generator
from keras_dcnlg.progress import Progress
from keras_dcnlg.text.batches import chunks

TRIPLES_PER_BATCH = 256


@dataclass(frozen=True)
class Generation:
    """The text for one input.

    Attributes:
        id: The input's id, if it had one.
        text: The text, cased and punctuated.
        expert: The path of the node that wrote it, such as `"1.17"` or `"root"`.
        score: The mean log-probability of its tokens.
        missing: The input's values that were not written into the text.
        truncated: Whether it hit the length limit.
    """

    id: str | None
    text: str
    expert: str
    score: float
    missing: tuple[str, ...]
    truncated: bool


class Ensemble:
    """Generates, saves and exports. `Ensemble(model)` wraps a single model; `HierarchyBuilder` makes the others.

    Args:
        root: A trained generator. It is copied, so training it further does not change the ensemble.
        hierarchy: The experts that were tuned from this root.
        config: The settings for decoding, and a record of those used in training.
        metrics: What training measured, by node path.
    """

    def __init__(
        self,
        root: Generator,
        hierarchy: Hierarchy | None = None,
        config: Config | None = None,
        metrics: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.root, self.hierarchy = root.clone(), hierarchy
        own = {"data": root.preprocessor.config.model_dump(), "model": root.settings.model_dump()}
        self.config = (config or Config()).updated(own)
        self.metrics = {path: dict(values) for path, values in (metrics or {}).items()}
        self._inference = Inference(self.root, hierarchy, self.config)

    @property
    def leaves(self) -> list[str]:
        """The paths of the nodes that generate."""
        if self.hierarchy is None:
            return ["root"]
        return [self.hierarchy.paths[leaf] for leaf in self.hierarchy.router.leaves_under(0)]

    def generate(
        self,
        inputs: Iterable[Example | Sequence[Sequence[str]] | Mapping[str, Any]],
        *,
        beam: int | None = None,
        flat: bool = False,
        verbose: bool = False,
    ) -> list[Generation]:
        """One result for each input, in order.

        Args:
            inputs: `Example`s; lists of (subject, relation, object); or rows, as dicts or a DataFrame, which are read
                as the training table was.
            beam: The beam width; 1 is greedy search. By default, the run's `decoding.beam`.
            flat: Use the root alone.
            verbose: Show progress.

        Raises:
            InputError: An input is malformed or over a limit.
        """
        config = self.config if beam is None else self.config.updated({"decoding": {"beam": beam}}, "generate")
        examples = _examples(inputs, config.data)
        requests = checked_requests(examples, config.data)
        # Inputs of one size finish at about the same step, so they are batched together.
        order = sorted(range(len(examples)), key=lambda index: len(examples[index].triples))
        results: dict[int, Generation] = {}
        with Progress("Generating", sum(len(example.triples) for example in examples), verbose) as progress:
            for span in chunks([len(examples[index].triples) for index in order], TRIPLES_PER_BATCH):
                batch = [examples[index] for index in order[span]]
                outputs = self._inference.from_triples(
                    tf.constant([requests[index] for index in order[span]]), config.decoding.beam, flat
                )
                results.update(zip(order[span], _generations(batch, outputs), strict=True))
                progress.advance(sum(len(example.triples) for example in batch))
        return [results[index] for index in range(len(examples))]

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a self-contained run folder, which `load` opens. An existing run is replaced only if asked."""
        if not overwrite:
            runs.refuse_existing(Path(folder))
        with runs.writing(Path(folder), self.config) as scratch:
            self.root.save(scratch / runs.ROOT_MODEL)
            (scratch / runs.METRICS).write_text(json.dumps(self.metrics, indent=2) + "\n", encoding="utf-8")
            if self.hierarchy:
                self.hierarchy.save(scratch / runs.TREE, scratch / runs.TREE_ARRAYS)

    def export(self, folder: str | Path) -> Path:
        """Write one SavedModel to `folder/<next version>/`, and return that path."""
        return export_saved_model(self._inference, Path(folder))


def load(folder: str | Path) -> Ensemble:
    """Open a run folder. Raises `InputError` if it is missing, damaged, or from a newer version."""
    folder = Path(folder)
    config, parts = runs.verify(folder)
    root = keras.saving.load_model(folder / runs.ROOT_MODEL, compile=False)
    hierarchy = Hierarchy.load(folder / runs.TREE, folder / runs.TREE_ARRAYS) if runs.TREE in parts else None
    return Ensemble(root, hierarchy, config, json.loads((folder / runs.METRICS).read_text(encoding="utf-8")))


def _examples(inputs: Any, config: DataConfig) -> list[Example]:
    is_frame = hasattr(inputs, "columns")
    inputs = inputs if is_frame else list(inputs)
    if len(inputs) and (is_frame or isinstance(inputs[0], Mapping)):
        return read(inputs, columns=config.columns, limits=Limits(triples=config.max_triples))
    return [
        given if isinstance(given, Example) else Example.of(given, origin=f"input {number}")
        for number, given in enumerate(inputs, 1)
    ]


def _generations(examples: Sequence[Example], outputs: Mapping[str, tf.Tensor]) -> Iterator[Generation]:
    columns = {name: tensor.numpy() for name, tensor in outputs.items()}
    for row, example in enumerate(examples):
        if error := columns["error"][row].decode():
            raise InputError(f"{example.place(row)}: {error}")
        missing = {value.decode() for value in columns["missing_values"][row]}
        yield Generation(
            example.id,
            columns["text"][row].decode(),
            columns["expert"][row].decode(),
            float(columns["score"][row]),
            tuple(value for value in values_of(example.triples) if value in missing),
            bool(columns["truncated"][row]),
        )
