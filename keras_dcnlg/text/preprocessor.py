"""From examples to a vocabulary, and to batches for `fit`."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.alignment.agreement import reference_weights
from keras_dcnlg.alignment.learning import as_learnt, learn_vocabulary
from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.pairs import align
from keras_dcnlg.alignment.tokens import cut_to_words
from keras_dcnlg.alignment.vocabulary import Vocabulary
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example, Triple, values_of
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.requests import checked_requests, previous_turns
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.progress import Progress
from keras_dcnlg.text.batches import Pairs, chunks
from keras_dcnlg.text.context import ragged_contexts
from keras_dcnlg.text.featuriser import Featuriser
from keras_dcnlg.text.parsing import parse_requests
from keras_dcnlg.text.targets import TRIPLES_PER_CHUNK, featurise_pairs
from keras_dcnlg.text.words import last_two_words, words_of_relations, words_of_values

KEPT_PAIRS = 2  # Training and dev: the root and the hierarchy each ask for both.
LONG_JOB = 2000  # Fewer examples than this are prepared before a progress line is worth reading.


class Preprocessor:
    """Learns a vocabulary from examples, and turns examples into batches.

    Args:
        verbose: Whether long work shows its progress.
        **settings: The `data` settings, such as `max_words=120` or `plan=False`.

    Example:
        >>> prep = Preprocessor().adapt(train)
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev))
    """

    def __init__(self, verbose: bool = True, **settings: Any) -> None:
        self.config = DataConfig.checked(settings, "Preprocessor")
        self.verbose = verbose
        self.examples: tuple[Example, ...] = ()  # Those it was adapted to, for models that look them up. Never saved.
        self._vocabulary: Vocabulary | None = None
        self._aligned: dict[Example, list[Alignment]] = {}
        self._pairs: dict[tuple[Example, ...], Pairs] = {}

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            raise InputError("the Preprocessor has no vocabulary yet. Call `adapt(examples)` on it first.")
        return self._vocabulary

    @cached_property
    def featuriser(self) -> Featuriser:
        return Featuriser(self.vocabulary, self.config.columns is not None)

    def adapt(self, examples: Sequence[Example]) -> Self:
        """Learn the vocabulary from training examples. Returns the preprocessor itself."""
        if self._vocabulary is not None:
            raise InputError("this Preprocessor is adapted already, and models may rely on its ids. Make a new one.")
        examples = with_references(examples, "train on")
        if self.config.columns is None and (columns := shared_columns(examples)):
            self.config, self._aligned = self.config.model_copy(update={"columns": columns}), {}
        alignments = [alignment for group in self.align(examples) for alignment in group]
        values = [value for example in examples for value in values_of(example.triples)]
        distinct = list(dict.fromkeys(values))
        endings = last_two_words(tf.constant(distinct)).numpy().ravel()
        words = dict(zip(distinct, words_of_values(tf.constant(distinct)).numpy(), strict=True))
        relations = list(dict.fromkeys(triple.relation for example in examples for triple in example.triples))
        self._vocabulary = learn_vocabulary(
            alignments,
            self.config,
            values,
            (word.decode() for word in endings if word),
            (word.decode() for value in values for word in words[value] if word),
            words_of_relations(relations),
        )
        self.examples = tuple(examples)
        return self

    def with_vocabulary(self, vocabulary: Vocabulary) -> Self:
        """A preprocessor with another vocabulary. Relations that updates added to it join a table's columns."""
        settings = self.config.model_dump()
        if columns := self.config.columns:
            added = vocabulary.relations[len(vocabulary.relations) - vocabulary.added_relations :]
            settings["columns"]["relations"] = tuple(dict.fromkeys([*columns.relations, *added]))
        other = type(self)(self.verbose, **settings)
        other._vocabulary, other._aligned = vocabulary, dict(self._aligned)
        return other

    def dataset(
        self,
        examples: Sequence[Example],
        batch_size: int = 64,
        shuffle: bool = True,
        seed: int = 0,
        weighted: bool = False,
    ) -> tf.data.Dataset:
        """Batches for `fit` and `evaluate`, with a row for each reference.

        `weighted`, for training data only, draws more often the references that agree with an input's others.
        """
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        return self.pairs(examples).dataset(batch_size, shuffle, seed, replicas, weighted)

    def pairs(self, examples: Sequence[Example]) -> Pairs:
        """Featurise every (input, reference) pair, with the ops that inference uses."""
        key = tuple(examples)
        if key not in self._pairs:
            self._pairs = dict(list(self._pairs.items())[1 - KEPT_PAIRS :]) | {key: self._featurise(examples)}
        return self._pairs[key]

    def _featurise(self, examples: Sequence[Example]) -> Pairs:
        with_references(examples, "learn from")
        groups = self.align(examples)
        alignments = [alignment for group in groups for alignment in group]
        texts = [as_learnt(alignment, self.vocabulary) for alignment in alignments]
        features = featurise_pairs(alignments, texts, self.featuriser, self.config.plan)
        inputs = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        if self.config.context == "previous":
            features["context"] = ragged_contexts(self._previous(examples, inputs), self.featuriser, self.config)
        return Pairs(features, inputs, reference_weights(alignments, texts, inputs, self.config.agreement))

    def _previous(self, examples: Sequence[Example], inputs: np.ndarray) -> list[str]:
        """Each pair's context. In training, a first reference stands in for the text that was generated."""
        turns: list[tuple[Example, str]] = []
        contexts = []
        for example in examples:
            contexts.append(previous_turns(turns, example, self.config.context_size))
            turns += [(example, text) for text in example.references[:1]]
        return [contexts[index] for index in inputs]

    def parse(self, examples: Sequence[Example]) -> Iterator[tf.Tensor]:
        """The examples as the graph sees them, in chunks of `[examples, triples, 3]` strings."""
        requests = checked_requests(examples, self.config)
        for span in chunks([len(example.triples) for example in examples], TRIPLES_PER_CHUNK):
            yield parse_requests(tf.constant(requests[span]), self.config).parts

    def parsed_triples(self, examples: Sequence[Example]) -> list[list[Triple]]:
        """Each example's distinct triples, in the order in which the graph holds them."""
        return [
            [Triple(*(part.decode() for part in triple)) for triple in row if triple[0]]
            for chunk in self.parse(examples)
            for row in chunk.numpy()
        ]

    def align(self, examples: Sequence[Example]) -> list[list[Alignment]]:
        """Each example's alignments. They are kept, so each is computed, and warned about, once."""
        new = [example for example in dict.fromkeys(examples) if example not in self._aligned]
        cut = []
        with Progress("Aligning", len(new), self.verbose and len(new) >= LONG_JOB) as progress:
            for example, triples in zip(new, self.parsed_triples(new), strict=True):
                texts = [cut_to_words(text, self.config.max_words) for text in example.references]
                cut += [example for text, whole in zip(texts, example.references, strict=True) if text != whole]
                self._aligned[example] = [align(triples, text, self.config.columns is not None) for text in texts]
                progress.advance()
        if cut:
            warnings.warn(
                f"{len(cut):,} reference{'s' * (len(cut) > 1)} longer than {self.config.max_words} words "
                f"{'were' if len(cut) > 1 else 'was'} cut at a sentence end "
                f"(first: {cut[0].place(examples.index(cut[0]))}). Raise data.max_words to keep more.",
                DataWarning,
                stacklevel=3,
            )
        return [self._aligned[example] for example in examples]

    def get_config(self) -> dict[str, Any]:
        return {"settings": self.config.model_dump(), "vocabulary": self.vocabulary.model_dump_json()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config["settings"]).with_vocabulary(Vocabulary.model_validate_json(config["vocabulary"]))
