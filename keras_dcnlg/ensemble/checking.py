"""Review texts that the model did not write, as `dcnlg check` does."""

from collections.abc import Iterator, Sequence

import regex
import tensorflow as tf

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.words import find_words
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.checking.by_rule import doubts_by_rule
from keras_dcnlg.checking.findings import write_reviews
from keras_dcnlg.checking.literals import with_respelt_literals
from keras_dcnlg.checking.reasons import FACT_REASONS, MISSING, Doubt, read_review
from keras_dcnlg.data import Example
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.preprocessing.pairs import chunks
from keras_dcnlg.preprocessing.targets import padded_strings, pieces_of
from keras_dcnlg.tensors.ops import merged
from keras_dcnlg.values.keys import NAME, column_key
from keras_dcnlg.wording import in_learnt_words

CELLS_PER_BATCH = 200_000  # Facts times characters.


def review_texts(inference: Inference, examples: Sequence[Example], texts: Sequence[str]) -> list[tuple[Doubt, ...]]:
    """Return the review of each example's text."""
    prep = inference.root.preprocessor
    inputs = zip(prep.parsed_triples(examples), texts, strict=True)
    learnt = (in_learnt_words(*pair, inference.rules, inference.vocabulary) for pair in inputs)
    alignments = [with_respelt_literals(prep.aligner(*pair)) for pair in learnt]
    # A text that is all the user's own sentences has nothing left to doubt.
    left = [alignment for alignment in alignments if alignment.triples]
    sizes = [(1 + len(alignment.triples)) * (100 + len(alignment.text)) for alignment in left]
    reviews = (review for rows in chunks(sizes, CELLS_PER_BATCH) for review in _reviews(inference, left[rows]))
    words = (
        words_of_relations(list({triple.relation for alignment in left for triple in alignment.triples}))
        if left
        else {}
    )
    return [
        _joined(doubts_by_rule(alignment, inference.vocabulary, words), _unless_scattered(next(reviews), alignment))
        if alignment.triples
        else ()
        for alignment in alignments
    ]


def _unless_scattered(review: Sequence[Doubt], alignment: Alignment) -> list[Doubt]:
    """Return the review without a `missing` name that has no mention of its own, though all its words are there.

    They may be in another order, or inside another value, as "Osvik" is in "12 Quay Street, Osvik".
    """
    words, mentioned = (
        {word.key for word in find_words(alignment.text)},
        {mention.value for mention in alignment.mentions},
    )

    def is_scattered(value: str) -> bool:
        of_name = find_words(regex.sub(r"[ _]\([^()]*\)$", "", value))
        is_name = alignment.table is None and bool(regex.fullmatch(NAME, value))
        return is_name and value not in mentioned and all(word.key in words for word in of_name)

    return [doubt for doubt in review if doubt.reason != FACT_REASONS[MISSING] or not is_scattered(doubt.value)]


def _joined(certain: Sequence[Doubt], others: Sequence[Doubt]) -> tuple[Doubt, ...]:
    """Return the rules' doubts, and those of the checker that are about something else."""

    def is_same(doubt: Doubt, other: Doubt) -> bool:
        return doubt[1:] == other[1:] if doubt.relation else doubt.reason == other.reason and doubt.value in other.value

    return (*certain, *(other for other in others if not any(is_same(doubt, other) for doubt in certain)))


def _reviews(inference: Inference, alignments: Sequence[Alignment]) -> Iterator[tuple[Doubt, ...]]:
    parts = padded_strings([alignment.triples for alignment in alignments], 3)
    facts = inference.describe(parts, Options(beam=1))
    if cells := inference.policy.cells:  # A text may say a column that training lacked, but need not.
        rows = [
            [int(column_key(triple.relation) in cells.sayable) for triple in alignment.triples]
            for alignment in alignments
        ]
        is_sayable = tf.ragged.constant(rows).to_tensor()
        facts = merged(facts, {name: facts[name] * is_sayable for name in ("required", "owed", "shown")})
    facts = merged(facts, {"withheld": 0 * facts["withheld"]})  # That concerns the model's own texts.
    pieces = pieces_of(alignments, [corrected_text(alignment, inference.vocabulary) for alignment in alignments])
    experts = tf.gather(inference.paths, inference.route(parts, Options(beam=1)))
    findings = inference.find_faults(facts, pieces, experts, tf.constant([[inference.config.decoding.max_doubt]]))
    reviews = write_reviews(facts, findings, tf.zeros(len(alignments), tf.bool))
    return (read_review(review.decode()) for review in reviews.numpy())
