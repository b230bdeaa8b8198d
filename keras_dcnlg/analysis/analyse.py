"""Analyse training examples: their language, their columns, their alignments and their vocabulary.

`Preprocessor.adapt` trains on this analysis, and `inspect` prints it.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner, align_all
from keras_dcnlg.analysis.alignment.tokens import cut_to_words
from keras_dcnlg.analysis.columns.evidence import Finding
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.columns.learning import learn_meanings
from keras_dcnlg.analysis.learning import language_of, learn_vocabulary
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config import DataConfig, Wording
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.shards import representative
from keras_dcnlg.display import Progress
from keras_dcnlg.language.base import UNDETERMINED
from keras_dcnlg.values.cells import Table

LONG_JOB = 2000  # Fewer examples are done before a progress line is worth reading.
Aligned = dict[Example, list[Alignment]]  # An alignment for each of an example's references.


class Analysis(NamedTuple):
    """What was learnt from a set of training examples."""

    config: DataConfig  # With a table's `columns` and `order` filled in.
    examples: Sequence[Example]
    sample: list[Example]  # One representative shard of the examples, from which the vocabulary comes.
    aligned: Aligned  # Of the sample.
    vocabulary: Vocabulary
    findings: list[Finding]  # The formats, derived values, conditions and order that the texts show.
    chances: list[str]  # Matches between cells and texts that were put down to chance.


def facts_of_rows(examples: Sequence[Example], config: DataConfig, table: Table | None) -> list[list[Triple]]:
    """Return each example's facts. A row whose cells all mean "unknown" keeps them, as no input may be empty."""
    if table is None:
        return [[*example.triples] for example in examples]
    return [[Triple(*fact) for fact in table.facts(row.triples)] or [*row.triples] for row in examples]


def _split_names(relations: list[str]) -> dict[str, list[str]]:
    return {name: regex.findall(r"\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+", name) for name in relations}


def analyse(
    examples: Sequence[Example],
    config: DataConfig,
    wording: Wording | None,
    facts_of: Callable[[Sequence[Example], DataConfig, Table | None], list[list[Triple]]] = facts_of_rows,
    words_of: Callable[[list[str]], Mapping[str, Sequence[str]]] = _split_names,
    verbose: bool = False,
) -> Analysis:
    """Analyse examples that all have a reference.

    Training passes the graph's own `facts_of` and `words_of`, so that a model learns from just what it will be served.
    The defaults need no TensorFlow.

    Args:
        examples: The training examples.
        config: The `data` settings.
        wording: It may declare a table's derived values, formats and order, beside those that are found.
        facts_of: Turns examples into their facts.
        words_of: Splits the names of relations into words.
        verbose: Whether to print the language, and the progress of a long alignment.
    """
    language = language_of(examples, config.language)
    if verbose and config.language is None:
        found = "too little text to tell" if language.tag == UNDETERMINED else language.name
        print(f"Language: {found} ({language.tag}). --language chooses otherwise.", file=sys.stderr)

    table, findings, chances = None, list[Finding](), list[str]()
    if columns := config.columns or shared_columns(examples):
        config = config.model_copy(update={"columns": columns, "order": config.order or "decoder"})
        kinds = infer_table(examples, columns, language, config.kinds)
        table, findings, chances = learn_meanings(examples, kinds, config, wording)
        if table.subject_relation:  # The texts seldom name the subject, so new rows have it as an ordinary column.
            changed = {"subject": None, "relations": (*columns.relations, table.subject_relation)}
            config = config.model_copy(update={"columns": columns.model_copy(update=changed)})

    sample, aligned = representative(examples, config.shard_size), Aligned()
    inputs, aligner = facts_of(sample, config, table), Aligner(language, table is not None, table)
    with Progress("Aligning", len(sample), verbose and len(sample) >= LONG_JOB) as progress:
        for example, alignments in align_examples(sample, inputs, aligner, config.max_words):
            aligned[example] = alignments
            progress.advance()

    words = words_of(list(dict.fromkeys(triple.relation for triples in inputs for triple in triples)))
    vocabulary = learn_vocabulary([alignment for example in sample for alignment in aligned[example]], config, words)
    return Analysis(config, examples, sample, aligned, vocabulary, findings, chances)


def align_examples(
    examples: Sequence[Example], inputs: Sequence[Sequence[Triple]], aligner: Aligner, max_words: int
) -> Iterator[tuple[Example, list[Alignment]]]:
    """Yield each example with the alignments of its references. `inputs` has each example's facts."""
    texts = ([cut_to_words(text, max_words) for text in example.references] for example in examples)
    return zip(examples, align_all(list(zip(inputs, texts, strict=True)), aligner), strict=True)
