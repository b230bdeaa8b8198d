"""Have a pretrained root propose a pattern for each new relation, so that the small models can serve it too."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.config.wording import Wording, WrittenPattern
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.ensemble.calls import Call
from keras_dcnlg.ensemble.patterns import relation_patterns_of
from keras_dcnlg.inference.inference import Inference
from keras_dcnlg.values.keys import column_key

TRIED_SUBJECTS = 5  # For each new relation.


def proposed_patterns(cascade: Inference, examples: Sequence[Example]) -> tuple[WrittenPattern, ...]:
    """Return patterns for the examples' relations that neither training nor the wording has.

    The pretrained root writes some of each relation's triples one by one. Its sentences are judged as references are.
    """
    prep, writer = cascade.root.preprocessor, cascade.by_relation
    if not cascade.pretrained or not writer:
        return ()
    known = set(map(column_key, [*writer.relations, *prep.vocabulary.hidden]))
    by_subject = defaultdict[str, dict[str, Triple]](dict)
    for triple in (triple for triples in prep.parsed_triples(examples) for triple in triples):
        if (key := column_key(triple.relation)) not in known:
            by_subject[key].setdefault(triple.subject, triple)
    inputs = [Example((triple,)) for found in by_subject.values() for triple in islice(found.values(), TRIED_SUBJECTS)]
    if not inputs:
        return ()
    decoding = DecodingConfig(rewrites=False, wording=Wording(ban=cascade.rules.ban))
    alone = Inference(cascade.pretrained, None, cascade.config.model_copy(update={"decoding": decoding}))
    written = [
        Example(example.triples, (result.text,))
        for example, result in zip(inputs, Call(alone).answer(inputs), strict=True)
        if result.text and not result.faults and not result.fallback
    ]
    learnt = relation_patterns_of(prep, written, least_uses=1).patterns
    best = {(*pattern.says, pattern.when): pattern for pattern in reversed(learnt)}.values()
    # A relation in `says` is not taken for a slip, however like a known one it is spelt.
    return tuple(writer.notation.printed(pattern).model_copy(update={"says": tuple(pattern.says)}) for pattern in best)
