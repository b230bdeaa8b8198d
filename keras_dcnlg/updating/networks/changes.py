"""The facts that an update is to change, as they are found or as the user names them, and their wording rules."""

import dataclasses
import warnings
from collections.abc import Sequence

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.config.wording import ColumnWording, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import DataWarning, InputError, suggest
from keras_dcnlg.updating.networks.finding import Change, differing_relations, find_changes
from keras_dcnlg.values.keys import column_key

EARLIER_INPUTS = 300


def changes_in(
    ensemble: Ensemble, examples: Sequence[Example], earlier: Sequence[Example], named: Sequence[str]
) -> list[Change]:
    """Return what the examples change: only the `named` facts, if there are any."""
    prep = ensemble.root.preprocessor
    vocabulary, groups = prep.vocabulary, prep.align(examples)
    relations = [dict.fromkeys(triple.relation for triple in own[0].triples) for own in groups]
    added = [
        Change(name, None, "expert")
        for name in {n: None for own in relations for n in own}
        if name not in vocabulary.said
    ]
    # The model has no wording to compare a new relation's with.
    known = [at for at, own in enumerate(relations) if own.keys() <= vocabulary.said.keys()]
    texts = ensemble.generate([examples[at] for at in known]) if known else []
    new = [one for at in known for one in groups[at]]
    old = [prep.aligner(one.triples, text.text) for at, text in zip(known, texts, strict=True) for one in groups[at]]
    sample = [dataclasses.replace(one, references=one.references[:1]) for one in evenly_spaced(earlier, EARLIER_INPUTS)]
    references = [own[0] for own in prep.align(sample)] if earlier else []
    rules = ensemble.config.decoding.wording or Wording()
    ruled = {
        f"{name}\n{value.lower()}" for name, own in rules.columns.items() for value in (*own.values, *own.sentences)
    }
    found = find_changes(new, old, references, vocabulary, ruled)
    if named:
        return [*added, *(one for name in named for one in _as_named(name, found, [a for own in groups for a in own]))]
    found = found or [Change(name, None, "expert") for name in differing_relations(new, old, vocabulary)]
    if not found and not added:
        warnings.warn("the model writes these texts already, so nothing changes.", DataWarning, stacklevel=3)
    return [*added, *found]


def wording_after(wording: Wording | None, changes: Sequence[Change]) -> Wording | None:
    """Return the rules with the changes' own, and without those that the changes overrule."""
    columns = dict(wording.columns) if wording else {}
    for change in changes:
        name = next((name for name in columns if column_key(name) == column_key(change.relation)), change.relation)
        own = columns.get(name, ColumnWording()).model_dump()
        if change.value is None:
            own |= {"sentences": {}, "always": change.how == "sentence" or None}
            own["sentence"] = change.wording if change.how == "sentence" else change.sentence or None
        else:
            for table in ("values", "sentences"):
                own[table] = {value: one for value, one in own[table].items() if value.lower() != change.value.lower()}
            if change.how != "expert":
                own["values" if change.how == "value" else "sentences"][change.value] = change.wording
        columns[name] = ColumnWording.model_validate(own)
    columns = {name: own for name, own in columns.items() if own != ColumnWording()}
    return (wording or Wording()).model_copy(update={"columns": columns}) if wording or columns else None


def _as_named(fact: str, found: Sequence[Change], corrections: Sequence[Alignment]) -> list[Change]:
    """Return the changes for `column` or `column=value`, narrowed or widened to just that."""
    name, _, value = (part.strip() for part in fact.partition("="))
    triples = [triple for one in corrections for triple in one.triples]
    if not any(column_key(one.relation) == column_key(name) for one in triples):
        known = dict.fromkeys(one.relation for one in triples)
        raise InputError(f"--facts {fact}: no correction has '{name}'. {suggest(name, known)}")
    relation = next(one.relation for one in triples if column_key(one.relation) == column_key(name))
    own = [change for change in found if change.relation == relation]
    if not value:  # Words for one value cannot stand for the others.
        widened = [one._replace(value=None) if one.how == "expert" else one for one in own]
        return widened or [Change(relation, None, "expert")]
    values = {one.object.lower(): one.object for one in triples if one.relation == relation}
    if value.lower() not in values:
        raise InputError(f"--facts {fact}: no correction has that value. {suggest(value, values.values())}")
    value = values[value.lower()]
    return [one._replace(value=value) for one in own if one.value in (None, value)] or [
        Change(relation, value, "expert")
    ]
