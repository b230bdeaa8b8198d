"""From examples to a vocabulary, and to batches for `fit`."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.analyse import LONG_JOB, Aligned, Analysis, align_examples, analyse, facts_of_rows
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.analysis.references import reference_weights
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config import DataConfig, Wording
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.requests import checked_requests, training_contexts
from keras_dcnlg.data.shards import frozen, shards
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.display import Progress
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.facts.context import ragged_contexts
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.parsing import Respeller, pad_triples, usual_spellings
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.language.base import UNDETERMINED, get_language
from keras_dcnlg.preprocessing.known_values import masked, with_values
from keras_dcnlg.preprocessing.pairs import Pairs, PairStore, chunks
from keras_dcnlg.preprocessing.recombining import recombined_pairs, said_flags
from keras_dcnlg.preprocessing.shortening import Copy, have_fixed_column, shortened_pairs
from keras_dcnlg.preprocessing.targets import TRIPLES_PER_CHUNK, PairIds, featurise_pairs
from keras_dcnlg.runs.migration import FORMAT, current_preprocessor
from keras_dcnlg.values.cells import Table

KEPT_PAIRS = 2  # The sets of pairs that are cached: the root and the hierarchy each ask for training's and dev's.


class Preprocessor:
    """Learns a vocabulary from examples, and turns examples into batches.

    Args:
        verbose: Whether long work shows its progress.
        **settings: The `data` settings, such as `max_words=120` or `plan=False`.

    Attributes:
        language: The `Language` of the texts, which `adapt` detects unless the `language` setting names it.
        table: For a table, its columns' kinds and how their cells are read, which `adapt` infers.

    Example:
        >>> prep = Preprocessor().adapt(train)
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev))
    """

    def __init__(self, verbose: bool = True, **settings: Any) -> None:
        self.config = DataConfig.checked(settings, "Preprocessor")
        self.verbose = verbose
        self.examples: Sequence[Example] = ()  # Those it was adapted to, for models that look them up. Never saved.
        self.language = get_language(self.config.language or UNDETERMINED)
        self.table: Table | None = None
        self.analysis: Analysis | None = None  # What `adapt` found. Never saved.
        self._vocabulary: Vocabulary | None = None
        self._aligned: Aligned = {}
        self._pairs: dict[tuple[Sequence[Example], float], Pairs] = {}
        self._warned_of: set[int] = set()  # The hashes of the examples whose cut references have had a warning.

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            raise InputError("the Preprocessor has no vocabulary yet. Call `adapt(examples)` on it first.")
        return self._vocabulary

    @property
    def aligner(self) -> Aligner:
        return Aligner(self.language, self.config.columns is not None, self.table)

    @cached_property
    def featuriser(self) -> Featuriser:
        return Featuriser(self.vocabulary, self.config.columns is not None)

    @cached_property
    def respeller(self) -> Respeller | None:
        """Gives each relation of triples its usual spelling. A table needs none, as its reader does that."""
        if self.config.columns or self._vocabulary is None:
            return None
        return Respeller(self.vocabulary.relations, self.vocabulary.shared_words)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what the ids in a batch mean. An update, which only appends ids, keeps it."""
        known = self.vocabulary
        relations = known.relations[: len(known.relations) - known.added_relations]
        tables = [known.shared_words, relations, known.values, known.value_words, known.record_words, known.phrases]
        return hashlib.sha256(json.dumps([tables, self.config.plan, self.config.plans_order]).encode()).hexdigest()[:16]

    def adapt(self, examples: Sequence[Example], wording: Wording | None = None) -> Self:
        """Learn the vocabulary from training examples, or from one shard's worth. Returns the preprocessor itself.

        `wording` may declare a table's derived values, formats and order, beside those that are found.
        """
        if self._vocabulary is not None:
            raise InputError("this Preprocessor is adapted already, and models may rely on its ids. Make a new one.")
        examples = frozen(with_references(examples, "train on"))
        self.warn_of_cuts(examples)
        found = self.analysis = analyse(examples, self.config, wording, _first_parse, words_of_relations, self.verbose)
        self.config, self.examples, self._aligned = found.config, examples, dict(found.aligned)
        inputs = [found.aligned[example][0].triples for example in found.sample]
        self._vocabulary = with_values(found.vocabulary, inputs, self.config)
        self.language, self.table = self._vocabulary.language, self._vocabulary.table
        return self

    def with_vocabulary(self, vocabulary: Vocabulary) -> Self:
        """Return a preprocessor with another vocabulary. Relations that updates added to it join a table's columns."""
        settings = self.config.model_dump()
        if columns := self.config.columns:
            added = vocabulary.relations[len(vocabulary.relations) - vocabulary.added_relations :]
            settings["columns"]["relations"] = tuple(dict.fromkeys([*columns.relations, *added]))
        other = type(self)(self.verbose, **settings)
        other.language, other.table = vocabulary.language, vocabulary.table
        other._vocabulary, other._aligned, other._warned_of = vocabulary, dict(self._aligned), set(self._warned_of)
        return other

    def dataset(
        self,
        examples: Sequence[Example],
        batch_size: int = 64,
        shuffle: bool = True,
        seed: int = 0,
        weighted: bool = False,
    ) -> tf.data.Dataset:
        """Return batches for `fit` and `evaluate`, with a row for each reference.

        `weighted`, for training data only, draws more often the references that agree with an input's others,
        and adds a table's shortened and recombined rows.
        """
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        pairs = self.pairs(examples, self.copies_for(examples) if weighted else 0.0)
        return pairs.dataset(batch_size, shuffle, seed, replicas, weighted)

    def pairs(self, examples: Sequence[Example], copies: float = 0.0, own_ids: PairIds | None = None) -> Pairs:
        """Return every (input, reference) pair as ids, with up to so many shortened `copies` of each.

        `own_ids` is the `pair_ids` of a model that needs more ids. Without it, the pairs suit every pointer model and
        are cached.
        """
        if own_ids:
            return self.featurise(examples, copies, own_ids)
        key = frozen(examples), copies
        if key not in self._pairs:
            self._pairs = dict(list(self._pairs.items())[1 - KEPT_PAIRS :]) | {key: self.featurise(examples, copies)}
        return self._pairs[key]

    def parse(self, examples: Sequence[Example]) -> Iterator[tf.Tensor]:
        """Return the examples as the graph sees them, in chunks of `[examples, triples, 3]` strings."""
        return _parse(examples, self.config, self.table, self.respeller)

    def parsed_triples(self, examples: Sequence[Example]) -> list[list[Triple]]:
        """Return each example's distinct triples, in the order in which the graph holds them."""
        return _as_triples(self.parse(examples))

    def routed_triples(self, examples: Sequence[Example]) -> list[list[Triple]]:
        """Return the `parsed_triples` from which a router may learn: a value that no text says is masked."""
        hidden = self.vocabulary.hidden
        return [masked(triples, hidden) for triples in self.parsed_triples(examples)]

    def align(self, examples: Sequence[Example]) -> list[list[Alignment]]:
        """Return each example's alignments. They are kept, so each is computed once."""
        self.warn_of_cuts(examples)
        with Progress("Aligning", len(examples), self.verbose and len(examples) >= LONG_JOB) as progress:
            self._aligned |= self._align_new(examples, progress)
        return [self._aligned[example] for example in examples]

    def warn_of_cuts(self, examples: Iterable[Example]) -> None:
        """Give one warning that counts the references over `max_words`, less those that have had a warning."""
        count, first, max_words = 0, "", self.config.max_words
        for index, example in enumerate(examples):
            cuts = sum(len(text.split()) > max_words for text in example.references)
            if cuts and hash(example) not in self._warned_of:
                self._warned_of.add(hash(example))
                count, first = count + cuts, first or example.place(index)
        if count:
            warnings.warn(
                f"{count:,} reference{'s' * (count > 1)} longer than {max_words} words "
                f"{'were' if count > 1 else 'was'} cut at a sentence end (first: {first}). "
                "Raise data.max_words to keep more.",
                DataWarning,
                stacklevel=3,
            )

    def copies_for(self, train: Sequence[Example]) -> float:
        """Return how many changed copies each pair needs, in training and in dev.

        Dev needs them too: full rows alone would choose an early epoch, which has not yet learnt the short ones.
        There are none if the texts say much more than their cells, or follow on from the text before.
        """
        if self.vocabulary.digresses or self.config.context == "previous":
            return 0.0
        needs_copies = have_fixed_column(train, self.vocabulary.unsaid) or len(said_flags(self.vocabulary)) > 1
        return self.config.shortened_rows if needs_copies else 0.0

    def copies_of(self, alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], copies: float) -> list[Copy]:
        """Return the pairs' shortened and recombined copies, each with the index of its original."""
        if not copies:
            return []
        shortened = shortened_pairs(alignments, texts, self.vocabulary.unsaid, copies)
        return [*shortened, *recombined_pairs(alignments, texts, self.vocabulary, copies)]

    def featurise(self, examples: Sequence[Example], copies: float = 0.0, own_ids: PairIds | None = None) -> Pairs:
        """Return what `pairs` does, without caching it. Only one shard is in memory at a time."""
        with_references(examples, "learn from")
        self.warn_of_cuts(examples)
        store, owners, weights = PairStore(self.fingerprint), [], []
        contexts = training_contexts(examples, self.config.context_size)
        # Half of the progress is for aligning, and half for making the ids.
        with Progress("Preparing pairs", 2 * len(examples), self.verbose and len(examples) >= LONG_JOB) as progress:
            for start, shard in shards(examples, self.config.shard_size):
                aligned = self._aligned | self._align_new(shard, progress)
                if not (alignments := [alignment for example in shard for alignment in aligned[example]]):
                    continue
                texts = [as_learnt(alignment, self.vocabulary) for alignment in alignments]
                inputs = np.repeat(np.arange(len(shard)), [len(example.references) for example in shard])
                added, first_copy = self.copies_of(alignments, texts, copies), len(texts) if copies else None
                owners += [start + inputs, start + inputs[[copy.original for copy in added]]]
                weights += [reference_weights(alignments, texts, inputs, self.config.agreement), np.ones(len(added))]
                alignments += [copy.alignment for copy in added]
                texts += [copy.text for copy in added]
                for rows, groups in featurise_pairs(
                    alignments, texts, self.featuriser, self.config, first_copy=first_copy, own_ids=own_ids
                ):
                    count = rows.stop - rows.start
                    if self.config.context == "previous":
                        groups["context"] = ragged_contexts(list(islice(contexts, count)), self.featuriser, self.config)
                    store.add(groups)
                    progress.advance(len(shard) * count / len(texts))
        return Pairs(store, np.concatenate(owners), np.concatenate(weights))

    def _align_new(self, examples: Sequence[Example], progress: Progress) -> Aligned:
        new, aligned = [example for example in dict.fromkeys(examples) if example not in self._aligned], Aligned()
        for example, alignments in align_examples(new, self.parsed_triples(new), self.aligner, self.config.max_words):
            aligned[example] = alignments
            progress.advance()
        progress.advance(len(examples) - len(new))
        return aligned

    def __getstate__(self) -> dict[str, Any]:
        """Return what is pickled: all but the lookup tables and the prepared pairs, which are made again on use."""
        kept = {name: value for name, value in vars(self).items() if name not in ("featuriser", "respeller")}
        return kept | {"_pairs": {}}

    def get_config(self) -> dict[str, Any]:
        return {"format": FORMAT, "settings": self.config.model_dump(), "vocabulary": self.vocabulary.model_dump_json()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = current_preprocessor(config)
        return cls(**config["settings"]).with_vocabulary(Vocabulary.model_validate_json(config["vocabulary"]))


def _parse(
    examples: Sequence[Example], config: DataConfig, table: Table | None, respell: Respeller | None
) -> Iterator[tf.Tensor]:
    for start, shard in shards(examples, config.shard_size):
        checked_requests(shard, config, start)
        inputs = facts_of_rows(shard, config, table)
        for rows in chunks(list(map(len, inputs)), TRIPLES_PER_CHUNK):
            yield pad_triples(inputs[rows], config, table is not None, respell)


def _as_triples(parsed: Iterable[tf.Tensor]) -> list[list[Triple]]:
    return [
        [Triple(subject.decode(), relation.decode(), value.decode()) for subject, relation, value in row if subject]
        for chunk in parsed
        for row in chunk.numpy().tolist()
    ]


def _first_parse(examples: Sequence[Example], config: DataConfig, table: Table | None) -> list[list[Triple]]:
    """Parse examples before there is a vocabulary. Each relation gets the spelling that is commonest among them."""
    relations = (triple.relation for example in examples for triple in example.triples)
    return _as_triples(_parse(examples, config, table, None if table else Respeller(usual_spellings(relations))))
