"""Correct a table's run by editing its patterns, with no training."""

import warnings
from collections.abc import Sequence

from keras_dcnlg.config import Wording
from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble, Generation
from keras_dcnlg.errors import DataWarning, InputError
from keras_dcnlg.patterns.notation import Notation
from keras_dcnlg.patterns.writing.rows import PatternWriter
from keras_dcnlg.updating.networks.finding import Change
from keras_dcnlg.updating.patterns.editing import PatternEditor
from keras_dcnlg.updating.patterns.reading import CorrectedRow
from keras_dcnlg.values.cells import NEW_COLUMN


def edited_wording(
    ensemble: Ensemble,
    writer: PatternWriter,
    examples: Sequence[Example],
    results: Sequence[Generation],
    facts: Sequence[str],
) -> tuple[Wording | None, list[Change]]:
    """Return the rules under which the run writes the examples' last references, and what has changed.

    Raises:
        InputError: A correction contradicts its row or another, or no pattern explains it.
    """
    vocabulary, wording = ensemble.root.preprocessor.vocabulary, ensemble.config.decoding.wording
    new = {one.relation: NEW_COLUMN for example in examples for one in example.triples}
    table = writer.table.model_copy(update={"columns": new | writer.table.columns})
    notation, entries = (
        Notation(table, writer.notation.subject, vocabulary.capitalise),
        {one.written: one for one in writer.entries},
    )
    rows = []
    for index, (example, result) in enumerate(zip(examples, results, strict=True)):
        if not is_same_text(example.references[-1], result.text):
            written = []
            for pattern, text, first in zip(result.patterns, result.sentences, result.starts, strict=True):
                start = result.text.index(text, first)
                spans = [
                    (a - start, b - start, value) for a, b, value in result.spans if start <= a < start + len(text)
                ]
                written.append((entries[pattern], text, spans))
            own = table.facts(example.triples) or example.triples
            rows.append(
                CorrectedRow(example.place(index), own, table, notation.subject, written, example.references[-1])
            )
    if not rows:
        warnings.warn("the model writes these texts already, so nothing changes.", DataWarning, stacklevel=3)
        return wording, []
    editor = PatternEditor(writer.entries, wording or Wording(), table, notation, vocabulary)
    return editor.learn(rows, facts), editor.changes


def check_corrected(ensemble: Ensemble, examples: Sequence[Example]) -> None:
    """Raise `InputError` unless the corrected run writes each example's last reference."""
    for index, (example, result) in enumerate(zip(examples, ensemble.generate(examples), strict=True)):
        if not is_same_text(example.references[-1], result.text):
            raise InputError(
                f"{example.place(index)}: no change to the patterns explains this text; the nearest gives "
                f'"{result.text}". Correct fewer things at once, or write the pattern in a wording file.'
            )


def check_others(
    ensemble: Ensemble, changes: Sequence[Change], texts: Sequence[tuple[Example, str, str]], place: str
) -> None:
    """Raise `InputError` if one of the texts before and after differs, though its row has no changed fact."""
    table = ensemble.root.preprocessor.table
    for example, before, after in texts:
        facts = {fact[1:] for fact in (table.facts(example.triples) if table else example.triples)}
        keys = {"", *(name for name, _ in facts), *(f"{name}\n{value}".lower() for name, value in facts)}
        if before != after and not any(one.key in keys or one.key.lower() in keys for one in changes):
            raise InputError(
                f'{place}: the corrections would also change "{before}" to "{after}", which has none of their facts. '
                "Name the facts with --facts, or write the pattern in a wording file."
            )


def is_same_text(first: str, second: str) -> bool:
    return first.split() == second.split()
