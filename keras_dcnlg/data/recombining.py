"""Make up new inputs from the facts of others, to teach the small models with or to try patterns on."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from keras_dcnlg.data.example import Example, Triple

DROPPED, ADDED, SWAPPED = 0.2, 0.3, 0.7  # The chances that a fact is dropped, is added, or takes another value.
TRIES = 20  # After so many failures in a row to make a new input, there are taken to be no more.


def recombined_inputs(examples: Sequence[Example], facts: int, seed: int) -> Iterator[Example]:
    """Yield new inputs with about so many facts in all, or fewer if the examples allow no more.

    Each starts as one of the examples. It loses some facts, gains some from a subject that has a relation in common
    with its own, and takes other values that its relations have had. Such an input need not be true.
    """
    rng, seen = random.Random(seed), {frozenset(example.triples) for example in examples}
    objects: defaultdict[str, list[str]] = defaultdict(list)
    alike: defaultdict[str, list[list[Triple]]] = defaultdict(list)  # By relation, all the facts of a subject.
    for example in examples:
        for triple in example.triples:
            objects[triple.relation].append(triple.object)
            alike[triple.relation].append([fact for fact in example.triples if fact.subject == triple.subject])
    longest, failures = max(len(example.triples) for example in examples), 0
    while facts > 0 and failures < TRIES:
        example = rng.choice(examples)
        subjects = {triple.subject for triple in example.triples}
        # A fact that leads to another subject holds the input together.
        triples = [fact for fact in example.triples if fact.object in subjects or rng.random() > DROPPED]
        subject, relation, _ = rng.choice(triples or example.triples)
        present = {fact.relation for fact in triples if fact.subject == subject}
        more = (fact for fact in rng.choice(alike[relation]) if fact.relation not in present and rng.random() < ADDED)
        triples = [*triples, *(fact._replace(subject=subject) for fact in more)][:longest]
        swapped = (
            fact._replace(object=rng.choice(objects[fact.relation]))
            if fact.object not in subjects and rng.random() < SWAPPED
            else fact
            for fact in triples
        )
        triples = [fact for fact in dict.fromkeys(swapped) if fact.subject != fact.object]
        if triples and frozenset(triples) not in seen:
            seen.add(frozenset(triples))
            facts, failures = facts - len(triples), 0
            yield dataclasses.replace(example, triples=tuple(triples), references=(), id=None, category=None)
        else:
            failures += 1
