"""A run from a table with no texts, and a wording file with patterns."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from keras_dcnlg import runs
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.models import NoNetwork
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.routing import ROOT
from keras_dcnlg.rules.columns import column_key
from keras_dcnlg.runs.provenance import pack
from keras_dcnlg.values.expressions import SLOT

KEPT_ROWS = 2000


def run_of_wording(
    examples: Sequence[Example], config: Config, folder: Path | None, overwrite: bool, verbose: bool
) -> Ensemble:
    """Return a run that writes from the wording's patterns. The rows show what kinds of cell its columns have."""
    wording, rows = config.decoding.wording, evenly_spaced(examples, KEPT_ROWS)
    texts = [one.text for one in (wording.patterns if wording else ()) if one.status != "rejected"]
    settings = config.data.model_copy(update={"columns": config.data.columns or shared_columns(rows)})
    prep = Preprocessor(verbose, **settings.model_dump()).adapt([_with_rough_text(one, texts) for one in rows], wording)
    config = config.updated({"checker": {"enabled": False}, "hierarchy": {"branches": []}})
    ensemble = Ensemble(
        NoNetwork(prep), None, config, {ROOT: {"inputs": len(rows)}}, {runs.EXAMPLES: pack(rows)}, patterns=Patterns()
    )
    if folder:
        ensemble.save(folder, overwrite=overwrite)
    return ensemble


def _with_rough_text(example: Example, patterns: Sequence[str]) -> Example:
    """Return a row with a text of all the patterns, whatever their conditions, and with its cells as they stand.

    That tells the language, and which columns are said and with what around them.
    """
    subject = dict.fromkeys(
        ["subject", column_key((example.columns and example.columns.subject) or "subject")], example.triples[0].subject
    )
    cells = subject | {column_key(one.relation): one.object for one in example.triples}
    filled = (
        SLOT.sub(lambda slot: cells.get(column_key(slot[1].partition(":")[0].strip()), ""), one) for one in patterns
    )
    return dataclasses.replace(example, references=(" ".join(filled),))
