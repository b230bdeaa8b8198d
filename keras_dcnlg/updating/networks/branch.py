"""Grow the expert that takes every input with a corrected fact."""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import regex

from keras_dcnlg.analysis.amending import amend, seen_by, unlearnable_parts
from keras_dcnlg.analysis.vocabulary import Correction
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display import Progress
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.training.checker import updated_checker
from keras_dcnlg.updating.changes import Change, fact_keys, merged_examples
from keras_dcnlg.updating.networks.corrector import Corrector, draw_update_pairs
from keras_dcnlg.values.keys import relation_of
from keras_dcnlg.values.tokens import phrase_key
from keras_dcnlg.wording import in_learnt_words, rules_in_force

EARLIER_INPUTS, REFERENCES = 1500, 2  # The expert rehearses from so many training inputs, and references of each.


def with_branch(
    ensemble: Ensemble,
    changes: Sequence[Change],
    wording: Wording | None,
    examples: Sequence[Example],
    standing: Sequence[Example],
    earlier: Sequence[Example],
    verbose: bool,
) -> tuple[dict[str, Any], str, list[Example]]:
    """Train a new expert, and return the parts of the ensemble to replace, its path, and the examples that it took.

    It learns the `changes` from the `examples`. It also learns the `standing` corrections of earlier updates, since
    an input may have those facts too, and rehearses the `earlier` training examples.
    """
    config, prep, before = ensemble.config, ensemble.root.preprocessor, ensemble.as_hierarchy()
    examples, standing = (_without_wording_rules(group, prep, wording) for group in (examples, standing))
    if not earlier:
        warnings.warn(
            "this run holds no training examples, so the new expert may forget other wordings. "
            "Runs from `train` and `HierarchyBuilder` hold theirs.",
            DataWarning,
            stacklevel=3,
        )
    new = {change.key: Correction(phrase=change.wording, edits=list(change.edits)) for change in changes}
    widened = {change.relation for change in changes if change.value is None}
    corrected = {key: old for key, old in prep.vocabulary.corrections.items() if relation_of(key) not in widened}
    router = before.router.with_branch(list(new))
    path, taken = router.nodes[-1].path, _having(examples, new, prep)
    corrections = [*_up_to_date(_having(standing, corrected, prep), new, prep), *taken]
    alignments = [alignment for group in prep.align(corrections) for alignment in group]
    relations = list(dict.fromkeys(triple.relation for alignment in alignments for triple in alignment.triples))
    vocabulary = amend(prep.vocabulary, {path: alignments}, words_of_relations(relations))
    amended = prep.with_vocabulary(vocabulary.model_copy(update={"corrections": corrected | new}))
    for example, group in zip(taken, prep.align(taken), strict=True):
        for loss in dict.fromkeys(
            loss for text in group for loss in unlearnable_parts(text, amended.vocabulary, path, new)
        ):
            warnings.warn(f"{example.place(examples.index(example))}: {loss}", DataWarning, stacklevel=3)

    family_of = dict(zip(before.paths, before.family_of, strict=True))
    correctors = [Corrector(root, amended, config) for root in ensemble.roots]
    weights = {node: correctors[family].grown(before.weights_of(node)) for node, family in family_of.items()}
    # It starts as the expert that had most of these inputs so far.
    ((start, _),) = Counter(before.router.paths_of(prep.parse(taken))).most_common(1)
    if not weights[start]:
        raise InputError(
            f"{taken[0].place(examples.index(taken[0]))}: reaches node {start}, a template, which has no weights to "
            "correct. Add the example to the training data, and train again."
        )
    root, corrector = correctors[0].root, correctors[family_of[start]]
    sample = evenly_spaced(earlier, EARLIER_INPUTS)
    earlier = [dataclasses.replace(example, references=example.references[:REFERENCES]) for example in sample]
    rehearsed = _up_to_date(earlier, corrected | new, prep)
    groups = _having(rehearsed, new, prep), [row for row in rehearsed if fact_keys(row, prep.table).isdisjoint(new)]
    with Progress("Training an expert", 1, verbose) as progress:
        pairs = draw_update_pairs(root, path, corrections, groups, config, corrector.root.pair_ids)
        weights[path] = corrector.correct(weights[start], pairs, [ShowProgress(progress, 1)])
    families, others = [*before.family_of, family_of[start]], [other.root for other in correctors[1:]]
    parts: dict[str, Any] = {
        "root": root,
        "hierarchy": Hierarchy(router, before.kind, list(weights.values()), families, others),
        "metrics": ensemble.metrics | {path: {"corrections": len(taken)}},
    }
    if reviewer := ensemble.reviewer:
        licensed = amended.with_vocabulary(seen_by(amended.vocabulary, path))
        checker = updated_checker(reviewer.checkers[-1], licensed, corrections, rehearsed or earlier, config.seed)
        parts["reviewer"] = reviewer.with_checker(checker, [path])
    return parts, path, taken


def _having(examples: Sequence[Example], keys: Iterable[str], prep: Preprocessor) -> list[Example]:
    return [example for example in examples if not fact_keys(example, prep.table).isdisjoint(keys)]


def _without_wording_rules(examples: Sequence[Example], prep: Preprocessor, wording: Wording | None) -> list[Example]:
    """Return the examples as a network would write them, before the wording rules change or add anything."""
    columns = rules_in_force(wording, prep.vocabulary, prep.config.columns).columns
    # A sentence that is not used `always` is only a fallback, so the network must learn those words.
    fallbacks = {
        name: rules.model_copy(update={"sentence": None}) for name, rules in columns.items() if not rules.always
    }
    applied, found = Wording(columns=columns | fallbacks), []
    for example, triples in zip(examples, prep.parsed_triples(examples), strict=True):
        for reference in example.references:
            left, text = in_learnt_words(triples, reference, applied, prep.vocabulary)
            if left and text:
                given = example.triples if len(left) == len(triples) else tuple(left)
                found.append(dataclasses.replace(example, triples=given, references=(text,)))
    return merged_examples(found)


def _up_to_date(
    examples: Sequence[Example], corrections: Mapping[str, Correction], prep: Preprocessor
) -> list[Example]:
    """Return the examples with the references that have the corrected wordings, or can be edited to have them."""
    kept = []
    for example in examples:
        texts = list(example.references)
        for key in sorted(fact_keys(example, prep.table) & corrections.keys()):
            texts = list(filter(None, (_edited(text, corrections[key]) for text in texts)))
        kept += [dataclasses.replace(example, references=tuple(texts))] if texts else []
    return kept


def _edited(text: str, correction: Correction) -> str:
    """Return the text if it has the correction's phrase, or gains it by one edit, and else an empty string."""
    edited = (
        regex.subn(rf"(?<!\w){regex.escape(old)}(?!\w)", new.replace("\\", r"\\"), text)
        for old, new in correction.edits
    )
    options = [text, *(result for result, count in edited if count == 1)] if correction.phrase else []
    return next((option for option in options if phrase_key(correction.phrase) in phrase_key(option)), "")
