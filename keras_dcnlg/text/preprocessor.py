"""From examples to a vocabulary, and to batches for `fit`."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.alignment import habits
from keras_dcnlg.alignment.pairs import Alignment, align, delexicalise, find_plan
from keras_dcnlg.alignment.tokens import Token, cut_to_words
from keras_dcnlg.alignment.vocabulary import EDGE, VALUE, Vocabulary, capitalises, frequent, frequent_words
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Example, Triple, values_of
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.progress import Progress
from keras_dcnlg.text.batches import Pairs, chunks
from keras_dcnlg.text.featuriser import PLANNER_FEATURES, Featuriser
from keras_dcnlg.text.ops import ints
from keras_dcnlg.text.parsing import parse_requests
from keras_dcnlg.text.source import VALUE_PREFIX, WORD_PREFIX, as_given, lay_out
from keras_dcnlg.text.words import last_two_words

TRIPLES_PER_CHUNK = 8192
FEW_PAIRS = 200  # With fewer references than this, even a word seen once is needed.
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
        self._vocabulary: Vocabulary | None = None
        self._aligned: dict[Example, list[Alignment]] = {}

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            raise InputError("the Preprocessor has no vocabulary yet. Call `adapt(examples)` on it first.")
        return self._vocabulary

    @cached_property
    def featuriser(self) -> Featuriser:
        return Featuriser(self.vocabulary)

    def adapt(self, examples: Sequence[Example]) -> Self:
        """Learn the vocabulary from training examples. Returns the preprocessor itself."""
        if self._vocabulary is not None:
            raise InputError("this Preprocessor is adapted already, and models may rely on its ids. Make a new one.")
        examples = with_references(examples, "train on")
        self.config = self.config.model_copy(update={"columns": self.config.columns or shared_columns(examples)})
        alignments = [alignment for group in self.align(examples) for alignment in group]
        limit, min_count = self.config.max_vocabulary, self.config.min_count
        forms = habits.usual_forms(alignments, limit)
        texts = [delexicalise(alignment, forms) for alignment in alignments]
        values = [value for example in examples for value in values_of(example.triples)]
        relations = [triple.relation for example in examples for triple in example.triples]
        endings = last_two_words(tf.constant(list(dict.fromkeys(values)))).numpy().ravel()
        said, new_relations_said = habits.usually_said(alignments)
        self._vocabulary = Vocabulary(
            words=frequent_words(texts, min_count if len(texts) >= FEW_PAIRS else 1, limit),
            values=frequent(values, min_count, limit),
            value_words=frequent((word.decode() for word in endings if word), min_count, limit),
            relations=frequent(relations, 1, limit),
            forms=forms,
            date_style=habits.usual_date_style(alignments),
            drop_point_zero=habits.drops_point_zero(alignments),
            usually_said=said,
            new_relations_said=new_relations_said,
            capitalise=capitalises(texts),
            mean_length=float(np.mean([len(text) + 1 for text in texts])),
        )
        return self

    def dataset(
        self, examples: Sequence[Example], batch_size: int = 64, shuffle: bool = True, seed: int = 0
    ) -> tf.data.Dataset:
        """Batches for `fit` and `evaluate`, with a row for each reference."""
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        return self.pairs(examples).dataset(batch_size, shuffle, seed, replicas)

    def pairs(self, examples: Sequence[Example]) -> Pairs:
        """Featurise every (input, reference) pair, with the ops that inference uses."""
        with_references(examples, "learn from")
        groups = self.align(examples)
        alignments = [alignment for group in groups for alignment in group]
        spans = chunks([len(alignment.triples) for alignment in alignments], TRIPLES_PER_CHUNK)
        pieces = [self._featurise(alignments[span]) for span in spans]
        features = tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), *pieces)
        return Pairs(features, np.repeat(np.arange(len(groups)), [len(group) for group in groups]))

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
                self._aligned[example] = [align(triples, text) for text in texts]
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
        preprocessor = cls(**config["settings"])
        preprocessor._vocabulary = Vocabulary.model_validate_json(config["vocabulary"])
        return preprocessor

    def _featurise(self, alignments: Sequence[Alignment]) -> dict[str, dict[str, tf.RaggedTensor]]:
        texts = [delexicalise(alignment, self.vocabulary.forms) for alignment in alignments]
        triples = self.featuriser(_padded([alignment.triples for alignment in alignments], (3,)))
        plan = _plans(alignments, texts) if self.config.plan else as_given(triples)
        source, strings = lay_out(triples, plan)

        tokens = _padded([[(token.value or "", token.text) for token in text] + [("", "")] for text in texts], (2,))
        value, lowered = tokens[..., 0], tf.strings.lower(tokens[..., 1], encoding="utf-8")
        name = tf.where(value != "", VALUE_PREFIX + value, WORD_PREFIX + lowered)
        word = tf.where(value != "", VALUE, tf.where(lowered == "", EDGE, self.featuriser.words.lookup(lowered)))
        key = tf.reduce_max(ints(name[..., None] == strings["name"][:, None]) * source["key"][:, None], axis=-1)

        triple_counts = [len(alignment.triples) for alignment in alignments]
        groups = {
            "triples": ({name: triples[name] for name in PLANNER_FEATURES} | plan, triple_counts),
            "source": (source, tf.math.count_nonzero(source["key"], axis=1)),
            "target": ({"word": word, "key": key}, [len(text) + 1 for text in texts]),
        }
        return {
            group: {
                name: tf.RaggedTensor.from_tensor(ids, tf.cast(lengths, tf.int64)) for name, ids in features.items()
            }
            for group, (features, lengths) in groups.items()
        }


def _padded(rows: Sequence[Sequence[tuple[str, ...]]], inner: tuple[int]) -> tf.Tensor:
    flat = tf.reshape(tf.constant([text for row in rows for entry in row for text in entry]), [-1, *inner])
    return tf.RaggedTensor.from_row_lengths(flat, [len(row) for row in rows]).to_tensor("")


def _plans(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]) -> dict[str, tf.Tensor]:
    step, opens = np.zeros((2, len(alignments), max(len(alignment.triples) for alignment in alignments)), "int32")
    for row, (alignment, text) in enumerate(zip(alignments, texts, strict=True)):
        for number, entry in enumerate(find_plan(alignment.triples, text), 1):
            step[row, entry.triple], opens[row, entry.triple] = number, entry.opens_sentence
    return {"step": tf.constant(step), "opens": tf.constant(opens)}
