"""`Ensemble`: a trained run as one object. Each method checks its arguments and hands the work to another module."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.checking import Doubt, Reviewer, Verdict
from keras_dcnlg.config import Config, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.annotating import Annotator
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.data.splitting import first_references
from keras_dcnlg.data.writing import check_destination
from keras_dcnlg.ensemble.calls import Call, contexts_of, examples_of, read_rows
from keras_dcnlg.ensemble.checking import review_texts
from keras_dcnlg.ensemble.listing import patterns_for
from keras_dcnlg.ensemble.results import Generation
from keras_dcnlg.ensemble.saving import read_parts, write_parts
from keras_dcnlg.ensemble.tree import Tree, describe_tree
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.inference.graphs import restored_function, saved_graph
from keras_dcnlg.inference.hierarchy import Hierarchy, owned_weights
from keras_dcnlg.inference.inference import Inference
from keras_dcnlg.models import T5, Generator
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.patterns.listing import SUFFIXES, PatternList, naming_lines_of, read_wording, write_sheet
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.patterns.writing.rows import PatternWriter
from keras_dcnlg.routing import ROOT
from keras_dcnlg.runs.cache import cached
from keras_dcnlg.runs.checkpoints import unpack
from keras_dcnlg.serving.export import export_saved_model
from keras_dcnlg.storage import write_whole
from keras_dcnlg.wording import as_toml

LISTED_ROWS = 1000  # Training rows that give the patterns' shares and examples, when no inputs are given.
Inputs = Iterable[Example | Sequence[Sequence[str]] | Mapping[str, Any]]


class Ensemble:
    """Generates, saves and exports. `Ensemble(model)` wraps a single model; `HierarchyBuilder` makes the others.

    Args:
        root: A trained generator. It is copied, in float32, so training it further does not change the ensemble.
        hierarchy: The experts that were tuned from this root.
        config: The settings for decoding, and a record of those used in training.
        metrics: What training measured, by node path.
        provenance: The run's parts that record its training, by file name. No export holds them.
        reviewer: The checker that reads each text back. `train` and `add_checker` make one.
        pretrained: A `T5` that writes where the small models cannot. Its weights are shared, and not copied.
        patterns: The sentences that make a table's texts and mend those for triples. `train` learns them.
    """

    def __init__(
        self,
        root: Generator,
        hierarchy: Hierarchy | None = None,
        config: Config | None = None,
        metrics: Mapping[str, Mapping[str, Any]] | None = None,
        provenance: Mapping[str, bytes] | None = None,
        reviewer: Reviewer | None = None,
        pretrained: T5 | None = None,
        patterns: Patterns | None = None,
    ) -> None:
        self.root, self.hierarchy, self.reviewer = root.clone("float32"), hierarchy, reviewer
        of_root = {"data": root.preprocessor.config.model_dump(), "model": root.settings.model_dump()}
        self.config = (config or Config()).updated(of_root)
        self.metrics = {path: dict(values) for path, values in (metrics or {}).items()}
        self.provenance = dict(provenance or {})
        self.pretrained = pretrained and pretrained.beside(self.root)
        self.patterns = patterns
        self._inference = Inference(self.root, hierarchy, self.config, reviewer, self.pretrained, patterns)
        self._inference_by_flags = {frozenset[str](): self._inference}

    def replace(self, **parts: Any) -> "Ensemble":
        """Return an ensemble with some of the constructor's arguments changed, as in `replace(pretrained=None)`."""
        names = ("root", "hierarchy", "config", "metrics", "provenance", "reviewer", "pretrained", "patterns")
        return Ensemble(**{name: getattr(self, name) for name in names} | parts)

    @property
    def leaves(self) -> list[str]:
        """The paths of the nodes that have no children."""
        if self.hierarchy is None:
            return [ROOT]
        return [self.hierarchy.paths[leaf] for leaf in self.hierarchy.router.leaves]

    @property
    def roots(self) -> list[Generator]:
        """The root, and in a mixed hierarchy those of the other architectures or settings."""
        return list(self._inference.roots)

    @property
    def tuned_leaves(self) -> tuple[int, float]:
        """How many leaves differ from their parent, and the share of the training inputs that reach them."""
        tuned = [report["inputs"] for path in self.leaves if (report := self.metrics.get(path, {})).get("tuned")]
        return len(tuned), sum(tuned) / self.metrics[ROOT]["inputs"] if tuned else 0.0

    @property
    def examples(self) -> list[Example]:
        """The training examples and the corrections that the run keeps."""
        return unpack(self.provenance.get(runs.EXAMPLES)) + unpack(self.provenance.get(runs.CORRECTIONS))

    @property
    def verdict(self) -> Verdict | None:
        """Whether the model is fit to ship, as judged on dev when its checker was trained."""
        saved = self.metrics.get(ROOT, {}).get("verdict")
        return Verdict.model_validate(saved) if saved else None

    @property
    def pattern_writer(self) -> PatternWriter | None:
        """What writes a table's texts from its patterns."""
        return self._inference.patterns

    @property
    def pattern_entries(self) -> list[Entry]:
        """The patterns in force: the learnt ones, the plain ones and the user's."""
        return self._inference.entries

    @cached_property
    def tree(self) -> Tree:
        """Each node's size, typical relations and gain over its parent."""
        hierarchy = self.as_hierarchy()
        architectures = [self.roots[family].architecture for family in hierarchy.family_of]
        return describe_tree(hierarchy.router, architectures, self.metrics, self.root.preprocessor, self.examples)

    def model_of(self, path: str) -> Generator:
        """Return a plain model with the weights of the node at `path`."""
        hierarchy = self.as_hierarchy()
        if path not in hierarchy.paths:
            raise InputError(f"model_of: the tree has no node {path!r}. {suggest(str(path), hierarchy.paths)}")
        model = self.roots[hierarchy.family_of[hierarchy.paths.index(path)]].clone()
        for key, value in hierarchy.weights_of(path).items():
            owned_weights(model, hierarchy.kind)[key].assign(value)
        return model

    def as_hierarchy(self) -> Hierarchy:
        """Return the `hierarchy`, or for a flat ensemble a tree of one node."""
        return self.hierarchy or Hierarchy.of_root(self.root, self.config.hierarchy.experts)

    def generate(
        self,
        inputs: Inputs,
        *,
        beam: int | None = None,
        flat: bool = False,
        strict: bool = False,
        n_best: int = 1,
        sample: bool = False,
        seed: int = 0,
        free: bool = False,
        approved: bool = False,
        context: Sequence[Iterable[tuple[Any, str]]] | None = None,
        verbose: bool = False,
    ) -> list[Generation]:
        """Write a text for each input, and return the results in order.

        Args:
            inputs: `Example`s; lists of (subject, relation, object); or rows, as dicts or a DataFrame, which are read
                as the training table was.
            beam: The beam width; 1 is greedy search. By default, the run's `decoding.beam`.
            flat: Use the root alone: the pretrained one, if there is one.
            strict: Add a plain sentence for each required fact that the model's text lacks, or still says wrongly.
            n_best: Find up to so many texts; all but the first are the result's `alternatives`. The texts differ in
                their words, and an alternative's review has no doubt that the first text's review lacks.
            sample: Draw texts at random, in place of searching. Alternatives are drawn with the seeds after `seed`.
            seed: Fixes the sampling. One input and one seed always give the same text.
            free: Have a network write a table's texts word by word, and not from its patterns.
            approved: Use only the patterns that the wording approves. `review` names each fact that none of them says.
            context: For memory networks, each input's earlier turns as (input, text) pairs, the latest last.
                By default they read the nearest training pairs, or this call's earlier inputs: see `data.context`.
            verbose: Show progress.

        Raises:
            InputError: An input is malformed or over a limit.
        """
        call = Call(inference := self._inference_for(free, approved), beam, flat, strict, n_best, sample, seed)
        examples = examples_of(inputs, self.config.data)
        if context is None:
            return call.answer(examples, verbose=verbose)
        if not inference.reads_context:
            raise InputError("generate: only a memory network reads a context. Leave it out, or train a Mem2Seq.")
        return call.answer(examples, contexts_of(context, len(examples), self.config.data), verbose)

    def stream(
        self, examples: Iterable[Example], *, free: bool = False, approved: bool = False, **options: Any
    ) -> Iterator[Generation]:
        """Yield what `generate` returns, for any number of `Example`s, holding only a few hundred at a time.

        `options` are those of `generate`, but for `context` and `verbose`.
        """
        return Call(self._inference_for(free, approved), **options).stream(examples)

    def generate_table(
        self,
        data: Any,
        out: str | Path | None = None,
        *,
        overwrite: bool = False,
        skip_bad: bool = False,
        **options: Any,
    ) -> Any:
        """Return a copy of a DataFrame or a list of dicts, or write one of a file, with `text` and `review` added.

        Args:
            data: A DataFrame, a list of dicts, or a file's path.
            out: For a file, the `.csv`, `.tsv`, `.xlsx` or `.jsonl` file to write.
            overwrite: Whether `out` may be replaced.
            skip_bad: Go past bad rows. Each keeps its place, with the cause as its review.
            **options: Those of `stream`.
        """
        if isinstance(data, str | Path) != (out is not None):
            raise InputError("generate_table: give out= with a file, and only with a file.")
        if out:
            check_destination(Path(out), overwrite)
        examples, trace = read_rows(data, self.config.data, skip_bad)
        annotator = Annotator(examples, trace)
        added = [result.added_cells() for result in self.stream(examples, **options)]
        return annotator.copy_of(data, added) if out is None else annotator.write(Path(out), added)

    def check(self, inputs: Inputs, texts: Sequence[str] | None = None) -> list[tuple[Doubt, ...]]:
        """Review anyone's texts, and return the reasons to doubt each one.

        Args:
            inputs: As for `generate`.
            texts: One for each input. By default, each input's first reference.

        Raises:
            InputError: The run has no checker, or an input is malformed or has no text.
        """
        from keras_dcnlg.evaluation.outputs import checked_texts  # Slow to import, and not needed to generate.

        if self.reviewer is None:
            raise InputError(f"check: {runs.NO_CHECKER}")
        examples = examples_of(inputs, self.config.data)
        texts = first_references(examples) if texts is None else checked_texts(texts, len(examples))
        return review_texts(self._inference, examples, texts)

    def with_decoding(self, **settings: Any) -> "Ensemble":
        """Return the same models under other `decoding` settings, as in `with_decoding(require=["price"])`."""
        return self.replace(config=self.config.updated({"decoding": settings}, "with_decoding"))

    def with_wording(self, wording: Wording | str | Path) -> "Ensemble":
        """Return the same models with these rules, or those of a wording file or sheet, on top of their own."""
        if isinstance(wording, Wording):
            return self.with_decoding(wording=(self.config.decoding.wording or Wording()).updated(wording))
        with naming_lines_of(wording):
            return self.with_wording(read_wording(wording))

    def list_patterns(self, inputs: Inputs | None = None) -> PatternList:
        """Return the patterns that the texts for these inputs use, the doubtful and the most used first.

        With no `inputs` it returns every pattern, with shares and examples from the training rows that the run keeps.
        A pretrained root proposes patterns for the inputs' new relations.

        Raises:
            InputError: The run has no patterns.
        """
        if not self.pattern_entries:
            raise InputError("this run has no patterns to list. `train` learns them from a table.")
        rows = evenly_spaced(self.examples, LISTED_ROWS) if inputs is None else examples_of(inputs, self.config.data)
        return patterns_for(rows, inputs is not None, self._inference, self._changed_inference)

    def wording_file(self, inputs: Inputs | None = None) -> str:
        """Return the wordings, the values and `list_patterns`, as TOML that `with_wording` takes."""
        is_listed = self.patterns or self.pattern_writer or inputs is not None
        rules = as_toml(self.root.preprocessor.vocabulary, self.config.decoding.wording)
        return rules + (self.list_patterns(inputs).as_toml() if is_listed else "")

    def write_wording(self, path: str | Path, inputs: Inputs | None = None, *, overwrite: bool = False) -> Path:
        """Write `wording_file` to a `.toml` file, or `list_patterns` to an `.xlsx` or `.csv` sheet."""
        check_destination(path := Path(path), overwrite, (".toml", *SUFFIXES))
        if path.suffix.lower() in SUFFIXES:
            write_sheet(path, self.list_patterns(inputs))
        else:
            write_whole(path, self.wording_file(inputs).encode())
        return path

    def small(self) -> "Ensemble":
        """Return the ensemble without its pretrained root."""
        return self.replace(pretrained=None) if self.pretrained else self

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a self-contained run folder, which `load` opens. An existing run is replaced only if asked."""
        write_parts(self, Path(folder), overwrite)

    def export(
        self,
        folder: str | Path,
        *,
        scores: Mapping[str, Any] | None = None,
        signatures: str | Iterable[str] | None = None,
        free: bool = False,
        approved: bool = False,
        small: bool = False,
        small_scores: Mapping[str, Any] | None = None,
    ) -> Path:
        """Write one SavedModel to `folder/<next version>/`, and return that path.

        Args:
            folder: The model's base folder.
            scores: A result of `evaluate`, for the model card.
            signatures: The names of those to export, such as `["records"]`. The server warms each one up.
            free: Export the networks that write word by word, in place of a table's patterns.
            approved: Export what writes only from approved patterns.
            small: Leave the pretrained root out.
            small_scores: The result of `evaluate` for `small()`, which the card gives beside the cascade's `scores`.
        """
        titles = ("With the pretrained root:" if self.pretrained else "", "The small models alone:")
        given = {title: figures for title, figures in zip(titles, (scores, small_scores), strict=True) if figures}
        inference = self._inference_for(free, approved, small)
        return export_saved_model(inference, Path(folder), self.metrics, given, signatures)

    def use_cached_graph(self, manifest: bytes) -> None:
        """Generate with a traced graph from the user's cache, which is put there if need be.

        `manifest` is that of the run from which the ensemble came.
        """
        key = json.dumps([self.config.model_dump(), bool(self.pretrained), tf.__version__, keras.__version__])
        graph = cached(manifest + key.encode(), partial(saved_graph, self._inference))
        self._inference.answer = restored_function(graph, self._inference)

    def _inference_for(self, free: bool, approved: bool, small: bool = False) -> Inference:
        """Return the inference for a call's flags. It is kept, so that it is traced only once."""
        changes = {
            "free": free and self.pattern_writer and not self.config.decoding.free,
            "approved": approved and not self.config.decoding.approved,
            "small": small and self.pretrained,
        }
        flags = frozenset(name for name, is_change in changes.items() if is_change)
        if flags not in self._inference_by_flags:
            self._inference_by_flags[flags] = self._changed_inference(**dict.fromkeys(flags, True))
        return self._inference_by_flags[flags]

    def _changed_inference(self, small: bool = False, **decoding: Any) -> Inference:
        """Return an inference over the same models, which are not copied, under other decoding settings."""
        config, pretrained = self.config.updated({"decoding": decoding}), None if small else self.pretrained
        return Inference(self.root, self.hierarchy, config, self.reviewer, pretrained, self.patterns)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the ensemble as the files of its run folder."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            return _from_files, ({path.name: path.read_bytes() for path in Path(folder).iterdir()},)

    def _repr_html_(self) -> str:
        return self.tree._repr_html_()


def load(folder: str | Path, *, small: bool = False) -> Ensemble:
    """Open a run folder. With `small`, its pretrained root is left out, and the extra `pretrained` is not needed.

    Raises:
        InputError: It is missing, damaged, or from a newer version.
    """
    return Ensemble(**read_parts(Path(folder), small))


def _from_files(files: Mapping[str, bytes]) -> Ensemble:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            (Path(folder) / name).write_bytes(content)
        return load(folder)
