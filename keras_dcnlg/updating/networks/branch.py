"""Grow the expert that takes every input with a corrected fact."""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from keras_dcnlg.analysis.amending import amend, losses, seen_by
from keras_dcnlg.analysis.vocabulary import Correction
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display import Progress
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.training.checker import updated_checker
from keras_dcnlg.updating.networks.corrector import Corrector, draw_update_pairs, update_pair_count
from keras_dcnlg.updating.networks.finding import Change
from keras_dcnlg.values.tokens import phrase_key

EARLIER_INPUTS, REFERENCES = 1500, 2


def with_branch(
    ensemble: Ensemble,
    changes: Sequence[Change],
    examples: Sequence[Example],
    standing: Sequence[Example],
    earlier: Sequence[Example],
    verbose: bool,
) -> tuple[dict[str, Any], str, list[Example]]:
    """Return the ensemble's new parts, the new expert's path, and the examples that it took.

    It also learns the `standing` corrections of other facts, since an input may have those too.
    """
    config, prep, before = ensemble.config, ensemble.root.preprocessor, ensemble.as_hierarchy()
    if not earlier:
        warnings.warn(
            "this run holds no training examples, so the new expert may forget other wordings. "
            "Runs from `train` and `HierarchyBuilder` hold theirs.",
            DataWarning,
            stacklevel=3,
        )
    new = {change.key: Correction(phrase=change.wording, edits=list(change.edits)) for change in changes}
    widened = {change.relation for change in changes if change.value is None}
    corrected = {key: one for key, one in prep.vocabulary.corrections.items() if key.partition("\n")[0] not in widened}
    router = before.router.with_branch(list(new))
    path, taken = router.nodes[-1].path, [one for one in examples if _keys(one, prep) & new.keys()]
    corrections = [*_up_to_date([one for one in standing if _keys(one, prep) & corrected.keys()], new, prep), *taken]
    alignments = [one for own in prep.align(corrections) for one in own]
    relations = list(dict.fromkeys(triple.relation for one in alignments for triple in one.triples))
    vocabulary = amend(prep.vocabulary, {path: alignments}, words_of_relations(relations))
    amended = prep.with_vocabulary(vocabulary.model_copy(update={"corrections": corrected | new}))
    for example, own in zip(taken, prep.align(taken), strict=True):
        for loss in dict.fromkeys(loss for one in own for loss in losses(one, amended.vocabulary, path, new)):
            warnings.warn(f"{example.place(examples.index(example))}: {loss}", DataWarning, stacklevel=3)

    family_of = dict(zip(before.paths, before.family_of, strict=True))
    correctors = [Corrector(root, amended, config) for root in ensemble.roots]
    weights = {one: correctors[family].grown(before.weights_of(one)) for one, family in family_of.items()}
    # It starts as the expert that had most of these inputs so far.
    ((start, _),) = Counter(before.router.paths_of(prep.parse(taken))).most_common(1)
    if not weights[start]:
        raise InputError(
            f"{taken[0].place(examples.index(taken[0]))}: reaches node {start}, a template, which has no weights to "
            "correct. Add the example to the training data, and train again."
        )
    root, corrector = correctors[0].root, correctors[family_of[start]]
    earlier = [
        dataclasses.replace(one, references=one.references[:REFERENCES])
        for one in evenly_spaced(earlier, EARLIER_INPUTS)
    ]
    rehearsed = _up_to_date(earlier, corrected | new, prep)
    groups = [[one for one in rehearsed if bool(_keys(one, prep) & new.keys()) == has] for has in (True, False)]
    count = update_pair_count(len(alignments))
    with Progress("Training an expert", 1, verbose) as progress:
        pairs = draw_update_pairs(root, path, corrections, groups, count, config, corrector.root.pair_ids)
        weights[path] = corrector.correct(weights[start], pairs, [ShowProgress(progress, 1)])
    families, others = [*before.family_of, family_of[start]], [one.root for one in correctors[1:]]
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


def _keys(example: Example, prep: Preprocessor) -> set[str]:
    """Return the keys by which an expert may claim an input."""
    facts = prep.table.facts(example.triples) if prep.table else example.triples
    return {key for _, relation, value in facts for key in (relation, f"{relation}\n{value}")}


def _up_to_date(
    examples: Sequence[Example], corrections: Mapping[str, Correction], prep: Preprocessor
) -> list[Example]:
    """Return the examples with the references that have the corrected wordings, or can be edited to have them."""
    kept = []
    for example in examples:
        texts = list(example.references)
        for key in sorted(_keys(example, prep) & corrections.keys()):
            texts = list(filter(None, (_edited(text, corrections[key]) for text in texts)))
        kept += [dataclasses.replace(example, references=tuple(texts))] if texts else []
    return kept


def _edited(text: str, correction: Correction) -> str:
    edited = (
        regex.subn(rf"(?<!\w){regex.escape(old)}(?!\w)", new.replace("\\", r"\\"), text)
        for old, new in correction.edits
    )
    options = [text, *(one for one, count in edited if count == 1)] if correction.phrase else []
    return next((one for one in options if phrase_key(correction.phrase) in phrase_key(one)), "")
