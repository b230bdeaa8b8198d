"""Learn corrections for the facts whose wording they change, and leave every other input's text as it is."""

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import keras

from keras_dcnlg import runs
from keras_dcnlg.config import Columns
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import without_ignored
from keras_dcnlg.data.corrections import check_corrections, split_off_ours
from keras_dcnlg.data.requests import checked_requests
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display import html_table
from keras_dcnlg.ensemble import Ensemble, Generation
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.models import Generator
from keras_dcnlg.runs.checkpoints import pack, unpack
from keras_dcnlg.updating.changes import Change, facts_of, merged_examples, named_fact
from keras_dcnlg.updating.networks.branch import with_branch
from keras_dcnlg.updating.networks.finding import changes_in, wording_after
from keras_dcnlg.updating.patterns.editing import PatternEditor
from keras_dcnlg.updating.patterns.refusing import check_others, check_reproduced, is_same_text
from keras_dcnlg.values.keys import column_key

COMPARED_INPUTS = 200  # So many dev inputs show what an update changes.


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
        old, new = ([result.text for result in ensemble.generate(dev)] for ensemble in (self._before, self.ensemble))
        return list(zip(dev, old, new, strict=True))

    def _repr_html_(self) -> str:
        rows = ([change.fact, change.how, change.wording] for change in self.facts)
        return html_table([["changed fact", "how", "wording"], *rows])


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
    examples = list(examples)
    check_corrections(examples, ensemble.config.data.columns)
    if columns := ensemble.config.data.columns:
        examples = _corrected_rows(ensemble, examples)
        columns = columns.model_copy(update={"ignore": _ignored_columns(columns, examples)})
        examples = [_as_read_with(example, columns) for example in examples]
    examples = merged_examples(example for example in examples if example.references)
    checked_requests(examples, ensemble.config.data)
    keras.utils.set_random_seed(ensemble.config.seed)
    writer = None if ensemble.config.decoding.free else ensemble.pattern_writer
    table = writer.table if writer else ensemble.root.preprocessor.table
    given = [fact for example in examples for fact in facts_of(example, table)]
    named = [named_fact(fact, given) for fact in ([facts] if isinstance(facts, str) else facts)]
    replaced = {frozenset(example.triples) for example in examples}
    earlier, standing = (
        [example for example in unpack(ensemble.provenance.get(part)) if frozenset(example.triples) not in replaced]
        for part in (runs.EXAMPLES, runs.CORRECTIONS)
    )

    results = _quietly(ensemble, examples) if writer else []
    if edits_patterns := writer and all(result.patterns or not result.text for result in results):
        wording, changes = PatternEditor(ensemble, writer, examples, named).learn(results)
    else:
        changes = changes_in(ensemble, examples, earlier, named) if examples else []
        wording = wording_after(ensemble.config.decoding.wording, changes)

    parts, branch, taken = dict[str, Any](), None, list[Example]()
    if for_expert := [change for change in changes if change.how == "expert"]:
        parts, branch, taken = with_branch(ensemble, for_expert, wording, examples, standing, earlier, verbose)
    if columns:
        parts["root"] = _ignoring(parts.get("root", ensemble.root), columns.ignore)
    provenance = ensemble.provenance | {runs.EXAMPLES: pack(earlier), runs.CORRECTIONS: pack([*standing, *examples])}
    provenance.pop(runs.REQUEST, None)  # It is no longer the run that `train` was asked for.
    config = ensemble.config.updated({"decoding": {"wording": wording}})
    corrected = ensemble.replace(config=config, provenance=provenance, **parts)
    result = Update(corrected, {branch: taken} if branch else {}, branch, changes, ensemble)
    if edits_patterns and not named:  # With named facts, the edits of others were left out on purpose.
        check_reproduced(examples, _quietly(corrected, examples) if changes else results)
    if not changes:
        same = "says the named facts in this way" if named else "writes these texts"
        warnings.warn(f"the model {same} already, so nothing changes.", DataWarning, stacklevel=2)
    elif edits_patterns:
        check_others(changes, result.dev_texts, table, examples[0].place(0))
    return result


def _corrected_rows(ensemble: Ensemble, examples: Sequence[Example]) -> list[Example]:
    """Return the rows of a table that are corrections.

    In a table that `generate --out` wrote, they are the rows whose generated text was edited. If none was, they are
    the rows whose reference is not among the run's training and dev data.
    """
    rows, texts = zip(*(split_off_ours(row, ensemble.config.data.columns) for row in examples), strict=True)
    if not any(texts):
        return list(rows)
    edited = [
        dataclasses.replace(row, references=(text,))
        for row, text, result in zip(rows, texts, _quietly(ensemble, rows), strict=True)
        if text and not is_same_text(text, result.text)
    ]
    seen = (*ensemble.examples, *unpack(ensemble.provenance.get(runs.DEV)))
    known = {(frozenset(example.triples), example.references) for example in seen}
    return edited or [row for row in rows if (frozenset(row.triples), row.references) not in known]


def _quietly(ensemble: Ensemble, examples: Sequence[Example]) -> list[Generation]:
    """Generate with no warning of new columns, which the update may be about to teach."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return ensemble.generate(examples)


def _ignored_columns(columns: Columns, examples: Sequence[Example]) -> tuple[str, ...]:
    """Return the columns that a run ignores, with any more that the examples were read without and it does not use."""
    taken = set(map(column_key, (columns.subject or "", *columns.text, *columns.relations, *columns.ignore)))
    more = {column_key(name): name for row in examples if row.columns for name in row.columns.ignore}
    return (*columns.ignore, *(name for key, name in more.items() if key not in taken))


def _as_read_with(example: Example, columns: Columns) -> Example:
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
