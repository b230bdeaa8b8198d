"""Learn corrections for the facts whose wording they change, and leave every other input's text as it is."""

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import keras

from keras_dcnlg import runs
from keras_dcnlg.config import Columns, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import without_ignored
from keras_dcnlg.data.corrections import check_corrections, split_off_ours
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display import html_table
from keras_dcnlg.ensemble import Ensemble, Generation
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.models import Generator
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.runs.checkpoints import pack, unpack
from keras_dcnlg.updating.networks.branch import with_branch
from keras_dcnlg.updating.networks.changes import changes_in, wording_after
from keras_dcnlg.updating.networks.finding import Change
from keras_dcnlg.updating.patterns.correcting import check_corrected, check_others, edited_wording, is_same_text
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.wording import in_learnt_words, rules_in_force

COMPARED_INPUTS = 200


@dataclasses.dataclass(frozen=True)
class Update:
    """The result of `update`.

    Attributes:
        ensemble: The corrected ensemble.
        facts: A `Change` for each fact whose wording changed.
        branch: The path of the new expert, if one was needed.
        changed: By that path, the examples that it took.
    """

    ensemble: Ensemble
    changed: dict[str, list[Example]]
    branch: str | None
    facts: list[Change]
    _before: Ensemble = dataclasses.field(repr=False)

    @cached_property
    def dev_texts(self) -> list[tuple[Example, str, str]]:
        """Up to 200 of the run's dev inputs, each with its text before and after."""
        kept = unpack(self._before.provenance.get(runs.DEV)) or self._before.examples
        dev = evenly_spaced(kept, COMPARED_INPUTS)
        old, new = ([one.text for one in ensemble.generate(dev)] for ensemble in (self._before, self.ensemble))
        return list(zip(dev, old, new, strict=True))

    def _repr_html_(self) -> str:
        return html_table(
            [["changed fact", "how", "wording"], *([one.fact, one.how, one.wording] for one in self.facts)]
        )


def update(
    ensemble: Ensemble, examples: Iterable[Example], *, facts: str | Iterable[str] = (), verbose: bool = True
) -> Update:
    """Work out which facts' wording the examples correct, and give it to every input with those facts.

    Every other input keeps its text. New relations count as corrected. A later correction of a fact replaces an
    earlier one. A table's patterns are edited, with no training. `ensemble` is left as it is.

    Args:
        ensemble: The model.
        examples: Inputs with the texts that you want, or a table from `generate_table` in which some are edited.
        facts: The facts to change in place of those that are found, each as `"column"` or `"column=value"`.
        verbose: Whether to show progress.

    Raises:
        InputError: No example has a reference, one is over a limit, or none has one of the `facts`. For a table,
            also if a correction contradicts its row, cannot be explained, or would change texts without its fact.
    """
    examples, facts = list(examples), [facts] if isinstance(facts, str) else list(facts)
    check_corrections(examples, ensemble.config.data.columns)
    if columns := ensemble.config.data.columns:
        examples = _corrected_rows(ensemble, examples)
        columns = columns.model_copy(update={"ignore": _ignored_columns(columns, examples)})
        examples = [_without(example, columns) for example in examples]
    examples = _merged([example for example in examples if example.references])
    checked_requests(examples, ensemble.config.data)
    keras.utils.set_random_seed(ensemble.config.seed)
    replaced = {frozenset(example.triples) for example in examples}
    earlier, standing = (
        [one for one in unpack(ensemble.provenance.get(part)) if frozenset(one.triples) not in replaced]
        for part in (runs.EXAMPLES, runs.CORRECTIONS)
    )
    writer = None if ensemble.config.decoding.free else ensemble.pattern_writer
    results = _quietly(ensemble, examples) if writer else []
    if edits_patterns := writer and all(result.patterns or not result.text for result in results):
        wording, changes = edited_wording(ensemble, writer, examples, results, facts)
    else:
        changes = changes_in(ensemble, examples, earlier, facts) if examples else []
        wording = wording_after(ensemble.config.decoding.wording, changes)
    provenance = ensemble.provenance | {runs.EXAMPLES: pack(earlier), runs.CORRECTIONS: pack([*standing, *examples])}
    provenance.pop(runs.REQUEST, None)  # It is no longer the run that `train` was asked for.
    parts: dict[str, Any] = {
        "config": ensemble.config.updated({"decoding": {"wording": wording}}),
        "provenance": provenance,
    }
    branch, taken = None, list[Example]()
    if learnt := [change for change in changes if change.how == "expert"]:
        new, old = (_as_the_model_writes(group, ensemble.root.preprocessor, wording) for group in (examples, standing))
        more, branch, taken = with_branch(ensemble, learnt, new, old, earlier, verbose)
        parts |= more
    if columns:
        parts["root"] = _ignoring(parts.get("root", ensemble.root), columns.ignore)
    result = Update(ensemble.replace(**parts), {branch: taken} if branch else {}, branch, changes, ensemble)
    if edits_patterns and changes:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            check_corrected(result.ensemble, () if facts else examples)
        check_others(ensemble, changes, result.dev_texts, examples[0].place(0))
    return result


def _corrected_rows(ensemble: Ensemble, examples: Sequence[Example]) -> list[Example]:
    """Return a table's corrections. In one that `generate --out` wrote, they are the rows that were changed.

    If any of our own texts was edited, those are the corrections. Otherwise the references are that training lacked.
    """
    rows, texts = zip(*(split_off_ours(one, ensemble.config.data.columns) for one in examples), strict=True)
    if not any(texts):
        return list(rows)
    edited = [
        dataclasses.replace(row, references=(text,))
        for row, text, result in zip(rows, texts, _quietly(ensemble, rows), strict=True)
        if text and not is_same_text(text, result.text)
    ]
    known = {
        (frozenset(one.triples), one.references)
        for one in (*ensemble.examples, *unpack(ensemble.provenance.get(runs.DEV)))
    }
    return edited or [row for row in rows if (frozenset(row.triples), row.references) not in known]


def _quietly(ensemble: Ensemble, examples: Sequence[Example]) -> list[Generation]:
    """Generate with no warning of new columns, which the update may be about to teach."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return ensemble.generate(examples)


def _ignored_columns(columns: Columns, examples: Sequence[Example]) -> tuple[str, ...]:
    """Return the columns that a run ignores, with any more that the examples were read without and it does not use."""
    taken = set(map(column_key, (columns.subject or "", *columns.text, *columns.relations, *columns.ignore)))
    more = {column_key(name): name for one in examples if one.columns for name in one.columns.ignore}
    return (*columns.ignore, *(name for key, name in more.items() if key not in taken))


def _without(example: Example, columns: Columns) -> Example:
    """Return an example as the run would have read it, whatever columns its reader was told to ignore."""
    if isinstance(kept := without_ignored(example, columns.ignore), InputError):
        raise kept
    return dataclasses.replace(kept, columns=columns)


def _ignoring(root: Generator, ignore: tuple[str, ...]) -> Generator:
    """Return the root with a preprocessor that ignores these columns."""
    config = root.preprocessor.config
    if config.columns is None or config.columns.ignore == ignore:
        return root
    twin, columns = root.clone(), config.columns.model_copy(update={"ignore": ignore})
    twin.preprocessor = root.preprocessor.with_vocabulary(root.preprocessor.vocabulary)
    twin.preprocessor.config = config.model_copy(update={"columns": columns})
    return twin


def _as_the_model_writes(examples: Sequence[Example], prep: Preprocessor, wording: Wording | None) -> list[Example]:
    """Return the examples without what the wording rules do to a text after the model has written it."""
    rules = rules_in_force(wording, prep.vocabulary, prep.config.columns).columns
    after = Wording(
        columns={name: own if own.always else own.model_copy(update={"sentence": None}) for name, own in rules.items()}
    )
    found = []
    for example, triples in zip(examples, prep.parsed_triples(examples), strict=True):
        for reference in example.references:
            left, text = in_learnt_words(triples, reference, after, prep.vocabulary)
            if left and text:
                given = example.triples if len(left) == len(triples) else tuple(left)
                found.append(dataclasses.replace(example, triples=given, references=(text,)))
    return _merged(found)


def _merged(examples: Sequence[Example]) -> list[Example]:
    """Return one example for each input, with all its references."""
    merged: dict[frozenset[object], Example] = {}
    for example in examples:
        first = merged.setdefault(key := frozenset(example.triples), example)
        merged[key] = dataclasses.replace(first, references=tuple(dict.fromkeys(first.references + example.references)))
    return list(merged.values())
