"""A trained generator, with or without a hierarchy of experts."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.config import Config, DataConfig
from keras_dcnlg.data import Example, read
from keras_dcnlg.data.limits import Limits
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.ensemble.export import export_saved_model
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.ensemble.inference import Inference, Options
from keras_dcnlg.ensemble.results import Generation, best_of, read_results
from keras_dcnlg.errors import InputError
from keras_dcnlg.models import Generator
from keras_dcnlg.progress import Progress
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text.batches import chunks

TRIPLES_PER_BATCH = 256


class Ensemble:
    """Generates, saves and exports. `Ensemble(model)` wraps a single model; `HierarchyBuilder` makes the others.

    Args:
        root: A trained generator. It is copied, so training it further does not change the ensemble.
        hierarchy: The experts that were tuned from this root.
        config: The settings for decoding, and a record of those used in training.
        metrics: What training measured, by node path.
        provenance: The run's parts that record its training, by file name. No export holds them.
    """

    def __init__(
        self,
        root: Generator,
        hierarchy: Hierarchy | None = None,
        config: Config | None = None,
        metrics: Mapping[str, Mapping[str, Any]] | None = None,
        provenance: Mapping[str, bytes] | None = None,
    ) -> None:
        self.root, self.hierarchy = root.clone(), hierarchy
        own = {"data": root.preprocessor.config.model_dump(), "model": root.settings.model_dump()}
        self.config = (config or Config()).updated(own)
        self.metrics = {path: dict(values) for path, values in (metrics or {}).items()}
        self.provenance = dict(provenance or {})
        self._inference = Inference(self.root, hierarchy, self.config)

    @property
    def leaves(self) -> list[str]:
        """The paths of the nodes that have no children."""
        if self.hierarchy is None:
            return [ROOT]
        return [self.hierarchy.paths[leaf] for leaf in self.hierarchy.router.leaves]

    @property
    def tuned_leaves(self) -> tuple[int, float]:
        """How many leaves differ from their parent, and the share of the training inputs that reach them."""
        tuned = [report["inputs"] for path in self.leaves if (report := self.metrics.get(path, {})).get("tuned")]
        return len(tuned), sum(tuned) / self.metrics[ROOT]["inputs"] if tuned else 0.0

    def generate(
        self,
        inputs: Iterable[Example | Sequence[Sequence[str]] | Mapping[str, Any]],
        *,
        beam: int | None = None,
        flat: bool = False,
        strict: bool = False,
        n_best: int = 1,
        sample: bool = False,
        seed: int = 0,
        verbose: bool = False,
    ) -> list[Generation]:
        """One result for each input, in order.

        Args:
            inputs: `Example`s; lists of (subject, relation, object); or rows, as dicts or a DataFrame, which are read
                as the training table was.
            beam: The beam width; 1 is greedy search. By default, the run's `decoding.beam`.
            flat: Use the root alone.
            strict: Add a plain sentence for each required fact that the model's text lacks.
            n_best: Find so many texts; all but the first are the result's `alternatives`. The beam widens to fit.
            sample: Draw texts at random, in place of searching. The nth alternative is drawn with `seed + n`.
            seed: With the input, it alone decides a sampled text.
            verbose: Show progress.

        Raises:
            InputError: An input is malformed or over a limit.
        """
        config = self.config if beam is None else self.config.updated({"decoding": {"beam": beam}}, "generate")
        if not isinstance(n_best, int) or n_best < 1:
            raise InputError(f"generate: n_best should be a whole number of at least 1. Received: {n_best!r}.")
        examples = _examples(inputs, config.data)
        # Different tokens can spell the same text, so a list is drawn from a beam with room to spare.
        width = max(config.decoding.beam, 2 * n_best - 1) if n_best > config.decoding.beam else config.decoding.beam
        options = (
            Options(1, 1, flat, strict, True) if sample else Options(width, width if n_best > 1 else 1, flat, strict)
        )
        seeds = range(seed, seed + (n_best if sample else 1))
        with Progress("Generating", len(seeds) * sum(len(one.triples) for one in examples), verbose) as progress:
            passes = [self._answer(examples, options, one, progress) for one in seeds]
        found = ([result for results in row for result in results] for row in zip(*passes, strict=True))
        return [best_of(results if sample else _distinct(results)[:n_best]) for results in found]

    def _answer(
        self, examples: Sequence[Example], options: Options, seed: int, progress: Progress
    ) -> list[list[Generation]]:
        requests = checked_requests(examples, self.config.data)
        # Inputs of one size finish at about the same step, so they are batched together.
        order = sorted(range(len(examples)), key=lambda index: len(examples[index].triples))
        results: dict[int, list[Generation]] = {}
        for span in chunks([len(examples[index].triples) for index in order], TRIPLES_PER_BATCH):
            batch = [examples[index] for index in order[span]]
            rows, seeds = tf.constant([requests[index] for index in order[span]]), tf.constant([str(seed)] * len(batch))
            outputs = {
                name: cells.numpy() for name, cells in self._inference.from_triples(rows, seeds, options).items()
            }
            results.update(zip(order[span], read_results(batch, outputs), strict=True))
            progress.advance(sum(len(example.triples) for example in batch))
        return [results[index] for index in range(len(examples))]

    def with_decoding(self, **settings: Any) -> "Ensemble":
        """The same models under other `decoding` settings, as in `with_decoding(require=["price"])`."""
        config = self.config.updated({"decoding": settings}, "with_decoding")
        return Ensemble(self.root, self.hierarchy, config, self.metrics, self.provenance)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a self-contained run folder, which `load` opens. An existing run is replaced only if asked."""
        with runs.writing(Path(folder), self.config, overwrite) as scratch:
            for name, content in self.provenance.items():
                (scratch / name).write_bytes(content)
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
    metrics = json.loads((folder / runs.METRICS).read_text(encoding="utf-8"))
    provenance = {name: (folder / name).read_bytes() for name in runs.PROVENANCE if name in parts}
    return Ensemble(root, hierarchy, config, metrics, provenance)


def _examples(inputs: Any, config: DataConfig) -> list[Example]:
    is_frame = hasattr(inputs, "columns")
    inputs = inputs if is_frame else list(inputs)
    if len(inputs) and (is_frame or isinstance(inputs[0], Mapping)):
        return read(inputs, columns=config.columns, limits=Limits(triples=config.max_triples))
    return [
        given if isinstance(given, Example) else Example.of(given, origin=f"input {number}")
        for number, given in enumerate(inputs, 1)
    ]


def _distinct(results: Sequence[Generation]) -> list[Generation]:
    first: dict[str, Generation] = {}
    for result in results:
        first.setdefault(result.text, result)
    return list(first.values())
