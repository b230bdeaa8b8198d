"""Give an ensemble the patterns of its references, and those that its networks propose."""

import dataclasses
from collections.abc import Sequence

from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.recombining import recombined_inputs
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.ensemble.patterns import TRIED_ROWS, Trial, patterns_of
from keras_dcnlg.models import Generator

TRIED_FACTS, MOST_PROPOSED = 4000, 300
FEW_GAPS = 0.02  # With a smaller share of the mixes unserved, the networks are not worth tracing.


def with_patterns(ensemble: Ensemble, root: Generator, examples: Sequence[Example], dev: Sequence[Example]) -> Ensemble:
    """Return an ensemble with its patterns. `root` is its own, with the preprocessor that has aligned the data.

    A table's networks write for new mixes of facts that need a thin or a plain pattern, and so propose more.
    """
    patterns = patterns_of(root, ensemble.hierarchy, examples, dev)
    if root.trainable_weights and root.preprocessor.table:
        mixes = list(recombined_inputs(evenly_spaced(examples, TRIED_ROWS), TRIED_FACTS, ensemble.config.seed))
        used = Trial(root, ensemble.hierarchy, mixes)(patterns)[1] if mixes else []
        gaps = [row for row, own in zip(mixes, used, strict=True) if any(p.is_thin or p.origin == "plain" for p in own)]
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
