"""Give a run its patterns: those of its references and its networks, or only those of a wording file."""

import dataclasses
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from keras_dcnlg import runs
from keras_dcnlg.config import Config
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.recombining import recombined_inputs
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.ensemble.patterns import TRIED_ROWS, Trial, patterns_of
from keras_dcnlg.models import Generator, NoNetwork
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT
from keras_dcnlg.runs.checkpoints import pack
from keras_dcnlg.values.expressions import SLOT
from keras_dcnlg.values.keys import column_key

TRIED_FACTS = 4000  # Rows with new mixes of facts are made up to so many facts, to find what no pattern says.
MOST_PROPOSED = 300  # The networks write for at most so many of those rows.
FEW_GAPS = 0.02  # With a smaller share of the mixes unserved, the networks are not worth tracing.
KEPT_ROWS = 2000  # A run that is made from a wording file learns its columns from so many rows.


def with_patterns(ensemble: Ensemble, root: Generator, examples: Sequence[Example], dev: Sequence[Example]) -> Ensemble:
    """Return an ensemble with its patterns. `root` is its own, with the preprocessor that has aligned the data.

    Where a new mix of a table's facts would need a thin or a plain pattern, the networks write a text for it. Its
    sentences are proposed as patterns too.
    """
    patterns = patterns_of(root, ensemble.hierarchy, examples, dev)
    if root.trainable_weights and root.preprocessor.table:
        mixes = list(recombined_inputs(evenly_spaced(examples, TRIED_ROWS), TRIED_FACTS, ensemble.config.seed))
        used = Trial(root, ensemble.hierarchy, mixes)(patterns)[1] if mixes else []
        is_poor = [any(pattern.is_thin or pattern.origin == "plain" for pattern in chosen) for chosen in used]
        gaps = list(compress(mixes, is_poor))
        if len(gaps) > FEW_GAPS * len(mixes):
            gaps = gaps[:MOST_PROPOSED]
            writer = ensemble.replace(config=ensemble.config.model_copy(update={"decoding": DecodingConfig(beam=3)}))
            proposed = [
                dataclasses.replace(row, references=(result.text,))
                for row, result in zip(gaps, writer.generate(gaps), strict=True)
                if result.text and not result.fallback
            ]
            patterns = patterns_of(root, ensemble.hierarchy, examples, dev, proposed)
    return ensemble.replace(patterns=patterns)


def run_of_wording(
    examples: Sequence[Example], config: Config, folder: Path | None, overwrite: bool, verbose: bool
) -> Ensemble:
    """Return a run that writes from the wording's patterns. The rows show what kinds of cell its columns have."""
    wording, rows = config.decoding.wording, evenly_spaced(examples, KEPT_ROWS)
    texts = [pattern.text for pattern in (wording.patterns if wording else ()) if pattern.status != "rejected"]
    settings = config.data.model_copy(update={"columns": config.data.columns or shared_columns(rows)})
    prep = Preprocessor(verbose, **settings.model_dump()).adapt([_with_rough_text(row, texts) for row in rows], wording)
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
    names = ["subject", (example.columns and example.columns.subject) or "subject"]
    cells = {column_key(name): example.triples[0].subject for name in names}
    cells |= {column_key(relation): cell for _, relation, cell in example.triples}
    filled = SLOT.sub(lambda slot: cells.get(column_key(slot[1].partition(":")[0].strip()), ""), " ".join(patterns))
    return dataclasses.replace(example, references=(filled,))
