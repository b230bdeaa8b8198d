"""Find which facts' wording some corrections change, in a run whose networks write.

Each run of new words goes to the fact that it is closest to, over all the corrections. It counts if it has a word that
most corrections with that fact share, or that the earlier references lack. The change becomes a wording rule if one
can hold it, and is left to a new expert if not.
"""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.config.wording import ColumnWording, Wording
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.patterns.pattern import as_text, word_key
from keras_dcnlg.updating.changes import Change, NamedFact
from keras_dcnlg.updating.networks.comparison import Comparison, Owner
from keras_dcnlg.values.cells import YES
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.wording import is_flag, rules_in_force

EARLIER_INPUTS = 300  # So many training references show which words are usual.
MOST, ENOUGH = 0.75, 3  # The corrections share a word if this share of those with its fact have it, and so many.
RARE = 0.05  # The earlier references lack a word if a smaller share of those with its fact have it.
LONGEST_VALUE = 4  # In words. A longer phrase stands for a value only if it is exactly where the value was.
Runs = list[tuple[Comparison, list[int]]]  # Runs of new words: each one's text, and its indices there.


def changes_in(
    ensemble: Ensemble, examples: Sequence[Example], earlier: Sequence[Example], named: Sequence[NamedFact]
) -> list[Change]:
    """Return what the examples change: their new relations, and the `named` facts or else those that are found."""
    prep = ensemble.root.preprocessor
    vocabulary, groups = prep.vocabulary, prep.align(examples)
    relations = [[fact.relation for fact in group[0].triples] for group in groups]
    added = dict.fromkeys(name for names in relations for name in names if name not in vocabulary.said)
    # The network has no wording to compare a new relation's with.
    known = [at for at, names in enumerate(relations) if added.keys().isdisjoint(names)]
    results = ensemble.generate([examples[at] for at in known]) if known else []
    new = [text for at in known for text in groups[at]]
    old = [
        prep.aligner(text.triples, done.text) for at, done in zip(known, results, strict=True) for text in groups[at]
    ]
    sample = [dataclasses.replace(row, references=row.references[:1]) for row in evenly_spaced(earlier, EARLIER_INPUTS)]
    references = [group[0] for group in prep.align(sample)] if sample else []
    rules = rules_in_force(ensemble.config.decoding.wording, vocabulary, prep.config.columns)
    found = find_changes(new, old, references, vocabulary, rules)
    return [*(Change(name, None, "expert") for name in added), *(_as_named(found, named) if named else found)]


def wording_after(wording: Wording | None, changes: Sequence[Change]) -> Wording | None:
    """Return the run's rules with those of the changes, and without the earlier ones for the same facts."""
    columns = dict(wording.columns) if wording else {}
    for relation, value, how, words, sentence, _ in changes:
        name = next((name for name in columns if column_key(name) == column_key(relation)), relation)
        rules = columns.get(name, ColumnWording()).model_dump()
        if value is None:
            is_always = how == "sentence"
            rules |= {
                "sentences": {},
                "always": is_always or None,
                "sentence": words if is_always else sentence or None,
            }
        else:
            for table in ("values", "sentences"):
                rules[table] = {key: texts for key, texts in rules[table].items() if key.lower() != value.lower()}
            if how != "expert":
                rules["values" if how == "value" else "sentences"][value] = words
        columns[name] = ColumnWording.model_validate(rules)
    columns = {name: column for name, column in columns.items() if column != ColumnWording()}
    return (wording or Wording()).model_copy(update={"columns": columns}) if wording or columns else None


def find_changes(
    corrections: Sequence[Alignment],
    before: Sequence[Alignment],
    earlier: Sequence[Alignment],
    vocabulary: Vocabulary,
    rules: Wording,
) -> list[Change]:
    """Return what the corrections change, given the network's text for each and some `earlier` references."""
    texts = [Comparison(new, old, vocabulary, rules) for new, old in zip(corrections, before, strict=True)]
    references = [(known, {word_key(token.text) for token in corrected_text(known, vocabulary)}) for known in earlier]
    changes = dict[str, Change]()
    for owner, runs in _runs_by_owner(texts).items():
        usual = [words for reference, words in references if owner.matches(*reference.triples)]
        meant = _meant_words(runs, sum(owner.matches(*text.facts.values()) for text in texts), usual, len(texts))
        places = defaultdict[Comparison, list[int]](list)
        for text, run in runs:
            if kept := [at for at in run if text.word(at) in meant]:
                places[text] += run if text.is_edit else kept
        if places and (change := _change(owner, places, vocabulary)):
            changes[change.key] = change
    if changes:
        return list(changes.values())
    # Words were only moved or dropped. An expert learns the relations that all the changed sentences share, if any.
    changed = list(filter(None, (text.changed_relations() for text in texts))) or [set()]
    return [Change(relation, None, "expert") for relation in sorted(set.intersection(*changed) or set.union(*changed))]


def _runs_by_owner(texts: Sequence[Comparison]) -> dict[Owner, Runs]:
    """Give each run of new words to the fact that those words are closest to, summed over all their uses."""
    runs = [(text, run, closeness) for text in texts for run, closeness in text.new_runs() if closeness]
    votes = defaultdict[tuple[str, Owner], float](float)
    for text, run, closeness in runs:
        for at, owner in product(run, closeness):
            votes[text.word(at), owner] += closeness[owner]
    found = defaultdict(list)
    for text, run, closeness in runs:
        best = max(closeness, key=lambda owner: sum(votes[text.word(at), owner] for at in run))
        if closeness[best]:  # Otherwise that fact's mention was not found in this text, so it shows nothing.
            found[best].append((text, run))
    return found


def _meant_words(runs: Runs, with_fact: int, references: Sequence[set[str]], total: int) -> set[str]:
    """Return those of a fact's new words that are meant as its wording, and are no chance difference.

    `with_fact` of the `total` corrections have the fact. `references` has the words of each earlier text with it.
    """
    having = defaultdict[str, set[Comparison]](set)
    for text, run in runs:
        for at in run:
            having[text.word(at)].add(text)

    def is_meant(word: str) -> bool:
        count, edits = len(having[word]), sum(text.is_edit for text in having[word])
        share, usual = count / with_fact, sum(word in words for words in references) / max(len(references), 1)
        is_shared = share >= MOST and count >= min(ENOUGH, total) and (share >= 2 * usual or edits == count)
        return is_shared or (usual < RARE and (edits > 0 or (count >= ENOUGH and share >= 1 - MOST)))

    return {word for word in having if any(map(str.isalnum, word)) and is_meant(word)}


def _change(owner: Owner, places: Mapping[Comparison, Sequence[int]], vocabulary: Vocabulary) -> Change | None:
    """Return the rule that gives a fact its new words, or else what an expert is to learn."""
    relation, value, is_replaced = owner
    spans = [(text, text.phrase_at(indices, owner)) for text, indices in places.items()]
    phrase = _commonest([as_text(text.tokens[at].text for at in span) for text, span in spans])
    whole = _commonest([text.as_sentence(text.sentence_at(span.start), owner) for text, span in spans], 0.5)
    alone = whole or _commonest([text.clause_as_sentence(span, owner) for text, span in spans])
    if value is None and alone and "{value}" not in alone:  # Its words say one value, and must not stand for another.
        values = {fact.object for text in places for fact in text.facts.values() if fact.relation == relation}
        value, whole, alone = (values.pop(), whole, alone) if len(values) == 1 else (None, "", "")
    if not is_replaced:
        # A fact's own sentence follows the network's text, so an opening sentence is left to an expert.
        openings = sum(text.tokens[span.start].sentence == 0 and len(text.facts) > 1 for text, span in spans)
        if whole and 2 * openings <= len(spans):
            return Change(relation, value, "sentence", whole)
        edits = dict.fromkeys(edit for text, span in spans if (edit := text.edit_at(span)))
        return Change(relation, value, "expert", phrase, alone, tuple(edits))
    is_in_place = 2 * sum(text.replaces_only_mention(span, owner) for text, span in spans) > len(spans)
    if is_flag(vocabulary, relation):  # Words for a no need a sentence, as a network may put its "not" anywhere.
        is_value = is_in_place and value == YES and not whole
    else:
        is_value = is_in_place or (not whole and len(phrase.split()) <= LONGEST_VALUE)
    if is_value:
        return Change(relation, value, "value", phrase)
    return Change(relation, value, "sentence", alone) if alone else None


def _commonest(texts: Sequence[str], share: float = 0) -> str:
    """Return the commonest text other than "", if at least this share of the texts are that one."""
    text, count = next(iter(Counter(filter(None, texts)).most_common()), ("", 0))
    return text if count >= share * len(texts) else ""


def _as_named(found: Sequence[Change], named: Sequence[NamedFact]) -> Iterator[Change]:
    """Yield the changes of the named facts, narrowed or widened to just those. An expert learns any that has none."""
    for relation, value in named:
        changes = [
            # A rule's words for one value cannot stand for the others, but an expert can learn all.
            change._replace(value=value) if value or change.how == "expert" else change
            for change in found
            if change.relation == relation and (value is None or change.value in (None, value))
        ]
        yield from changes or [Change(relation, value, "expert")]
