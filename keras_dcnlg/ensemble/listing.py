"""Find which patterns write some rows' texts, for the list that a person approves."""

from collections.abc import Callable, Iterable, Sequence

from keras_dcnlg.config.wording import Wording, WrittenPattern
from keras_dcnlg.data import Example
from keras_dcnlg.ensemble.calls import Call
from keras_dcnlg.ensemble.proposals import proposed_patterns
from keras_dcnlg.inference.inference import Inference
from keras_dcnlg.patterns.listing import PatternList, list_patterns


def patterns_for(
    rows: Sequence[Example], only_used: bool, inference: Inference, changed: Callable[..., Inference]
) -> PatternList:
    """Return the patterns in force, each with its share of the rows and a sentence that it wrote.

    Args:
        rows: The inputs to write for.
        only_used: List only the patterns that these rows use. A pretrained root proposes some for their new relations.
        inference: The run's inference.
        changed: Returns that inference under the decoding settings that it is given.
    """
    if proposed := proposed_patterns(inference, rows) if only_used else ():
        inference = changed(wording=_wording_with(inference, proposed))
    writer = inference
    if inference.by_relation:
        # A network writes most texts for triples. With each relation's pattern approved, the patterns write them all.
        approved = (pattern.model_copy(update={"status": "approved"}) for pattern in inference.by_relation.preferred)
        writer = changed(small=True, wording=_wording_with(inference, approved), free=False, approved=True)
    elif inference.config.decoding.free or inference.config.decoding.approved:
        writer = changed(free=False, approved=False)
    # The list shows the user's statuses, and not those that were set above.
    in_force = {(entry.written.text, entry.written.when): entry.written for entry in inference.entries}
    sentences = [
        list(zip((in_force[used.text, used.when] for used in result.patterns), result.sentences, strict=True))
        for result in Call(writer).stream(rows)
        if result.expert  # A totals row has none.
    ]
    return list_patterns(inference.entries, sentences, only_used, proposed)


def _wording_with(inference: Inference, patterns: Iterable[WrittenPattern]) -> Wording:
    return (inference.config.decoding.wording or Wording()).updated(Wording(patterns=tuple(patterns)))
