"""Keep a model from saying a derived value, or the facts that go with it, in a way that training never showed."""

from collections import Counter, defaultdict

import numpy as np

from keras_dcnlg.analysis.alignment.slots import with_paraphrases
from keras_dcnlg.analysis.alignment.tokens import tokenise
from keras_dcnlg.analysis.columns.conditions import by_comparison
from keras_dcnlg.analysis.columns.evidence import LEAST_USES, MOSTLY, Evidence
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import Node


def guard_signs(evidence: Evidence, numbers: dict[str, np.ndarray]) -> None:
    """Make sure that no text loses a number's sign, where no learnt condition says it.

    A difference or a change that had only one sign in training may stand beside a word such as "rose". It gets a
    condition with no words, which is undefined for the other sign. Most other numbers must show their minus.
    """
    table, guards = evidence.table, {}
    comparisons = [condition for name, condition in table.conditions.items() if not name.startswith("range")]
    worded = [set(condition.slots) for condition in comparisons if condition.wordings]
    for name, values in numbers.items():
        tree = table.derived[name].trees[0] if name in table.derived else Node("slot", text=name)
        is_change = tree.kind == "change" or (tree.kind == "/" and tree.arguments[0].kind == "-")
        compares = tree.is_difference or is_change
        if not table.columns[name].formats or {name} in worded or (compares and set(tree.slots) in worded):
            continue
        if compares and not ((values < 0).any() and (values > 0).any()):
            division = by_comparison(name, None, values)
            guards[division.name] = Derived(cases=division.seen_cases, wordings={})
        elif not tree.is_difference:  # Texts may mean a difference as a distance, which has no sign.
            formats = table.columns[name].number_formats(evidence.language)
            signed = (str(format._replace(is_unsigned=False)) for format in formats)
            evidence.change_column(name, formats=list(dict.fromkeys(signed)))
    evidence.add(guards, Column(kind="name"))


def learn_dependents(evidence: Evidence) -> None:
    """Give each derived value and condition the relations that texts say only in one sentence with it."""
    table = evidence.table
    if not table.derived:
        return
    evidence.align()
    in_sentence, in_text = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for alignment in evidence.alignments:
        alignment = with_paraphrases(alignment, table.wordings)
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        tokens = tokenise(alignment.text, alignment.mentions)
        sentences = {relations[token.slot]: token.sentence for token in tokens if token.slot in relations}
        for name in sentences.keys() & table.derived.keys():
            in_text[name].update(sentences.keys())
            in_sentence[name].update(other for other, sentence in sentences.items() if sentence == sentences[name])
    changed = {}
    for name, derived in table.derived.items():
        mates = [other for other, count in in_sentence[name].items() if count >= MOSTLY * in_text[name][other]]
        if derived.wordings == {}:  # A condition with no words stands in for the values whose sign it guards.
            mates += [other for slot in derived.slots for other in (slot, *in_sentence[slot])]
        dependents = [other for other in dict.fromkeys([*derived.dependents, *mates]) if other != name]
        partial = sum(any(map(row.text, dependents)) and not all(map(row.text, derived.slots)) for row in evidence.rows)
        is_optional = derived.wordings is None or partial >= LEAST_USES
        changed[name] = derived.model_copy(update={"dependents": dependents, "is_optional": is_optional})
    evidence.change(derived=changed)
