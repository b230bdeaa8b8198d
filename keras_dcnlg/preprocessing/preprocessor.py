"""From examples to a vocabulary, and to batches for `fit`."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.columns.learning import learn_meanings
from keras_dcnlg.analysis.learning import as_learnt, language_of, learn_vocabulary
from keras_dcnlg.analysis.references import reference_weights
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config import DataConfig, Wording
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.requests import training_contexts
from keras_dcnlg.data.shards import frozen, representative, shards
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.display import Progress
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.context import ragged_contexts
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.parsing import Respeller, usual_spellings
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.language.base import UNDETERMINED, get_language
from keras_dcnlg.preprocessing import parsing
from keras_dcnlg.preprocessing.pairs import Pairs, PairStore
from keras_dcnlg.preprocessing.parsing import masked, with_values
from keras_dcnlg.preprocessing.recombining import recombined_pairs, said_flags
from keras_dcnlg.preprocessing.shortening import have_fixed_column, shortened_pairs
from keras_dcnlg.preprocessing.targets import PairIds, featurise_pairs
from keras_dcnlg.runs.migration import FORMAT, current_preprocessor
from keras_dcnlg.values.cells import Table

KEPT_PAIRS = 2  # Training and dev: the root and the hierarchy each ask for both.
LONG_JOB = 2000  # Fewer examples than this are prepared before a progress line is worth reading.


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
        self._vocabulary: Vocabulary | None = None
        self._aligned: dict[Example, list[Alignment]] = {}
        self._pairs: dict[tuple[Sequence[Example], float], Pairs] = {}
        self._cut: set[int] = set()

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
        """What gives a relation of triples its usual spelling. A table's reader does that for its columns."""
        if self.config.columns or self._vocabulary is None:
            return None
        return Respeller(self.vocabulary.relations, self.vocabulary.shared_words)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what the ids in a batch mean. An update, which only appends ids, keeps it."""
        own = self.vocabulary
        relations = own.relations[: len(own.relations) - own.added_relations]
        tables = [own.shared_words, relations, own.values, own.value_words, own.record_words, own.phrases]
        return hashlib.sha256(json.dumps([tables, self.config.plan, self.config.plans_order]).encode()).hexdigest()[:16]

    def adapt(self, examples: Sequence[Example], wording: Wording | None = None) -> Self:
        """Learn the vocabulary from training examples, or from one shard's worth. Returns the preprocessor itself.

        `wording` may declare a table's derived values, formats and order, beside those that are found.
        """
        if self._vocabulary is not None:
            raise InputError("this Preprocessor is adapted already, and models may rely on its ids. Make a new one.")
        examples = with_references(examples, "train on")
        self.config = self.config.model_copy(update={"columns": self.config.columns or shared_columns(examples)})
        self.language, self._aligned = language_of(examples, self.config.language), {}
        if self.verbose and self.config.language is None:
            found = "too little text to tell" if self.language.tag == UNDETERMINED else self.language.name
            print(f"Language: {found} ({self.language.tag}). --language chooses otherwise.", file=sys.stderr)
        if columns := self.config.columns:
            self.config = self.config.model_copy(update={"order": self.config.order or "decoder"})
            kinds = infer_table(examples, columns, self.language, self.config.kinds)
            self.table = learn_meanings(examples, kinds, self.config, wording).table
            if self.table.subject_relation:  # New rows are then read with no subject.
                columns = columns.model_copy(
                    update={"subject": None, "relations": (*columns.relations, self.table.subject_relation)}
                )
                self.config = self.config.model_copy(update={"columns": columns})
        sample = representative(examples, self.config.shard_size)
        self.warn_of_cuts(examples)
        spellings = usual_spellings(triple.relation for example in sample for triple in example.triples)
        self.respeller = None if columns else Respeller(spellings)
        groups = self.align(sample)
        alignments = [alignment for group in groups for alignment in group]
        inputs = [group[0].triples for group in groups]
        relations = list(dict.fromkeys(triple.relation for triples in inputs for triple in triples))
        vocabulary = learn_vocabulary(alignments, self.config, words_of_relations(relations))
        self._vocabulary = with_values(vocabulary, inputs, self.config)
        self.table = self._vocabulary.table
        self.examples = frozen(examples)
        del self.respeller  # The vocabulary's takes its place.
        return self

    def with_vocabulary(self, vocabulary: Vocabulary) -> Self:
        """Return a preprocessor with another vocabulary. Relations that updates added to it join a table's columns."""
        settings = self.config.model_dump()
        if columns := self.config.columns:
            added = vocabulary.relations[len(vocabulary.relations) - vocabulary.added_relations :]
            settings["columns"]["relations"] = tuple(dict.fromkeys([*columns.relations, *added]))
        other = type(self)(self.verbose, **settings)
        other.language, other.table = vocabulary.language, vocabulary.table
        other._vocabulary, other._aligned, other._cut = vocabulary, dict(self._aligned), set(self._cut)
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

        `own_ids` is a model's `pair_ids`. Without it the pairs suit every pointer model, so the latest are kept.
        """
        if own_ids:
            return self.featurise(examples, copies, own_ids)
        key = frozen(examples), copies
        if key not in self._pairs:
            self._pairs = dict(list(self._pairs.items())[1 - KEPT_PAIRS :]) | {key: self.featurise(examples, copies)}
        return self._pairs[key]

    def parse(self, examples: Sequence[Example]) -> Iterator[tf.Tensor]:
        """Return the examples as the graph sees them, in chunks of `[examples, triples, 3]` strings."""
        return parsing.parse(examples, self.config, self.table, self.respeller)

    def parsed_triples(self, examples: Sequence[Example]) -> list[list[Triple]]:
        """Return each example's distinct triples, in the order in which the graph holds them."""
        return parsing.parsed_triples(examples, self.config, self.table, self.respeller)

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
        """Give one warning for all the references over `max_words` that have had none."""
        parsing.warn_of_cuts(examples, self.config.max_words, self._cut)

    def copies_for(self, train: Sequence[Example]) -> float:
        """Return the shortened copies that each pair needs, in training and in dev.

        Dev of full rows alone would choose an early epoch, which has not yet learnt the short ones. There are no
        copies if a text's words cannot be told by its cells, or follow on from another text.
        """
        if self.vocabulary.digresses or self.config.context == "previous":
            return 0.0
        needs_copies = have_fixed_column(train, self.vocabulary.unsaid) or len(said_flags(self.vocabulary)) > 1
        return self.config.shortened_rows if needs_copies else 0.0

    def copies_of(
        self, alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], copies: float
    ) -> list[tuple[int, Alignment, list[Token]]]:
        """Return the pairs' shortened and recombined copies, each with the number of its original."""
        if not copies:
            return []
        shortened = shortened_pairs(alignments, texts, self.vocabulary.unsaid, copies)
        return [*shortened, *recombined_pairs(alignments, texts, self.vocabulary, copies)]

    def _align_new(self, examples: Sequence[Example], progress: Progress) -> dict[Example, list[Alignment]]:
        new, found = [example for example in dict.fromkeys(examples) if example not in self._aligned], {}
        for example, alignments in zip(
            new, parsing.aligned(new, self.config, self.aligner, self.respeller), strict=True
        ):
            found[example] = alignments
            progress.advance()
        progress.advance(len(examples) - len(new))
        return found

    def featurise(self, examples: Sequence[Example], copies: float = 0.0, own_ids: PairIds | None = None) -> Pairs:
        """Return what `pairs` does, without keeping it."""
        with_references(examples, "learn from")
        self.warn_of_cuts(examples)
        store, owners, weights = PairStore(self.fingerprint), [], []
        contexts = training_contexts(examples, self.config.context_size)
        with Progress("Preparing pairs", 2 * len(examples), self.verbose and len(examples) >= LONG_JOB) as progress:
            for start, shard in shards(examples, self.config.shard_size):
                if any(example.references for example in shard):
                    inputs, own = self._store_shard(shard, copies, contexts, own_ids, store, progress)
                    owners.append(start + inputs)
                    weights.append(own)
        return Pairs(store, np.concatenate(owners), np.concatenate(weights))

    def _store_shard(
        self,
        shard: list[Example],
        copies: float,
        contexts: Iterator[str],
        own_ids: PairIds | None,
        store: PairStore,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add a shard's pairs to the store, and return each one's example in the shard, and its weight."""
        known = self._aligned | self._align_new(shard, progress)
        alignments = [alignment for example in shard for alignment in known[example]]
        texts = [as_learnt(alignment, self.vocabulary) for alignment in alignments]
        inputs = np.repeat(np.arange(len(shard)), [len(example.references) for example in shard])
        weights = reference_weights(alignments, texts, inputs, self.config.agreement)
        first_copy = len(texts) if copies else None
        if more := self.copies_of(alignments, texts, copies):
            originals, short_alignments, short_texts = map(list, zip(*more, strict=True))
            alignments, texts = alignments + short_alignments, texts + short_texts
            inputs, weights = np.r_[inputs, inputs[originals]], np.r_[weights, np.ones(len(more))]
        for rows, groups in featurise_pairs(
            alignments, texts, self.featuriser, self.config, first_copy=first_copy, own_ids=own_ids
        ):
            count = rows.stop - rows.start
            if self.config.context == "previous":
                groups["context"] = ragged_contexts(list(islice(contexts, count)), self.featuriser, self.config)
            store.add(groups)
            progress.advance(len(shard) * count / len(inputs))
        return inputs, weights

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
