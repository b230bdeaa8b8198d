"""Find columns that come in two groups, such as a home and an away team, of which texts name the winner first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.mentions import Mention
from keras_dcnlg.analysis.alignment.words import find_words
from keras_dcnlg.analysis.columns.declared import relation_named
from keras_dcnlg.analysis.columns.evidence import MOST_COMPARED, PURE, Evidence, Finding, needed_significance
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.config.wording import WordingError
from keras_dcnlg.values.cells import NO_SUBJECT, Column
from keras_dcnlg.values.derived import Derived, Groups, comparison_cases, role_names
from keras_dcnlg.values.expressions import can_be_slot, parse_test

AGREEING = 0.75  # The share of the texts that must follow the order. The rest say "lost to".
Pair = tuple[str, str]  # A column of the first group, and its partner in the second.


class _Agreement(NamedTuple):
    """How well the order in which texts name two groups follows a comparison."""

    score: float
    first: str  # Which side most texts name first: "higher" or "lower".
    rows: list[int]  # Those whose texts do so.
    total: int


def learn_groups(evidence: Evidence, subject: str | None, declared: str | None) -> None:
    """Put two groups in order, as `declared` or as the texts do. `subject` is the relation of the subject's column."""
    table, kinds = evidence.table, {subject: "name"} if subject else {}
    kinds |= {name: column.kind for name, column in table.columns.items() if name not in table.derived}
    wanted = declared and {relation_named(slot, kinds, declared) for slot in parse_test(declared).slots}
    options = [
        (_agreement(evidence, pairs[by], pairs[named_by], subject), Groups(pairs=pairs, by=by, named_by=named_by))
        for pairs in _groupings(list(filter(can_be_slot, kinds))[: 4 * MOST_COMPARED])
        for by in pairs
        for named_by in pairs
        if {kinds[name] for name in pairs[by]} == {"number"} and (not wanted or wanted == set(pairs[by]))
        if {kinds[name] for name in pairs[named_by]} <= {"name", "category", "code"}
        if not kinds.keys() & {role for key in pairs for role in role_names(key)}
    ]
    if declared and not options:
        raise WordingError(
            declared, "should compare two columns of numbers whose names differ in one word, as another pair's do."
        )
    if options:
        (score, side, rows, total), groups = max(options, key=lambda option: option[0].score)
        if declared or (score >= needed_significance(len(options)) and len(rows) >= AGREEING * total):
            _put_in_order(evidence, groups, subject)
            description = f"the side with the {side} of {' and '.join(groups.pairs[groups.by])} is named first"
            example = evidence.example(min(rows, default=0), 0, 50)
            evidence.findings.append(Finding(description, len(rows), total, example))


def _groupings(names: list[str]) -> Iterator[dict[str, Pair]]:
    """Yield the sets of column pairs whose names differ in the same word, as "home wins" and "away wins" do."""
    alike = defaultdict[str, dict[str, str]](dict)
    for name in names:
        words = [word.lower() for word in regex.findall(r"\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+", name)]
        for place, word in enumerate([*words, ""]):
            alike[" ".join(words[:place] + words[place + 1 :])].setdefault(word, name)
    groupings = defaultdict[tuple[str, str], dict[str, Pair]](dict)
    for rest, columns in alike.items():
        for first, second in combinations(columns, 2):
            sides = (second, first) if (second, first) in groupings else (first, second)
            groupings[sides][rest] = columns[sides[0]], columns[sides[1]]
    for pairs in groupings.values():
        if len(pairs) > 1 and len(set().union(*pairs.values())) == 2 * len(pairs):  # No column is in two pairs.
            yield pairs


def _first_mentions(evidence: Evidence, pair: Pair, subject: str | None) -> dict[int, list[Mention]]:
    """Return, by row, where its text first names each of a pair of columns, if it names both."""
    found = {}
    for at, (row, alignment) in enumerate(zip(evidence.rows, evidence.alignments, strict=True)):
        values = [alignment.triples[0].subject if name == subject else row.text(name) for name in pair]
        mentions = [next((said for said in alignment.mentions if said.value == value), None) for value in values]
        if all(mentions) and values[0] != values[1] and NO_SUBJECT not in values:
            found[at] = list(filter(None, mentions))
    return found


def _agreement(evidence: Evidence, compared: Pair, names: Pair, subject: str | None) -> _Agreement:
    signs = np.sign(evidence.numbers(compared[0]) - evidence.numbers(compared[1]))
    mentions = _first_mentions(evidence, names, subject)
    leads = {row: first < second for row, (first, second) in mentions.items() if abs(signs[row]) == 1}
    is_higher_first = 2 * sum(leads[row] == (signs[row] > 0) for row in leads) >= len(leads)
    should_lead = signs > 0 if is_higher_first else signs < 0
    rows = [row for row in leads if leads[row] == should_lead[row]]
    counts = sum(leads[row] for row in rows), sum(leads.values()), sum(should_lead[row] for row in leads)
    return _Agreement(significance(*counts, len(leads)), "higher" if is_higher_first else "lower", rows, len(leads))


def _put_in_order(evidence: Evidence, groups: Groups, subject: str | None) -> None:
    """Give the table the groups, a column for each role, and a condition that tells which side is the higher."""
    columns, (first, second) = dict(evidence.table.columns), groups.pairs[groups.by]
    if subject in groups.roles(False):  # It must be able to change places with its partner, so it becomes a cell.
        (partner,) = {name for pair in groups.pairs.values() if subject in pair for name in pair} - {subject}
        columns[str(subject)] = columns[partner]
        evidence.change(columns=columns, has_subject=False, subject_relation=subject)
    columns |= {role: columns[column] for column, role in groups.roles(False).items()}
    signs = set(np.sign(evidence.numbers(first) - evidence.numbers(second)).tolist())
    seen = [sign for sign, number in ((">", 1), ("<", -1), ("=", 0)) if number in signs]
    cases = comparison_cases(first, second, seen)
    condition = Derived(cases=cases, wordings={}, dependents=list(groups.roles(False).values()), is_optional=False)
    name, swapped = groups.swapped_fact
    if swapped not in cases:
        raise WordingError(groups.test, "holds in no training row, so no text shows how to say such a row.")
    evidence.change(columns=columns, groups=groups)
    evidence.add({name: condition}, Column(kind="name"))
    evidence.align()
    evidence.change(groups=_with_words(evidence, groups))


def _with_words(evidence: Evidence, groups: Groups) -> Groups:
    """Return the groups with the words that show which side is named first, such as "defeated"."""
    between, texts = {True: Counter[str](), False: Counter[str]()}, Counter[bool]()
    for row, (higher, lower) in _first_mentions(evidence, role_names(groups.named_by), None).items():
        words = find_words(evidence.texts[row][min(higher, lower).end : max(higher, lower).start])
        between[higher < lower].update({word.key for word in words if word.key.isalpha()})
        texts[higher < lower] += 1
    uses = between[True] + between[False]
    higher_first, lower_first = (
        sorted(
            word
            for word, count in between[order].items()
            # One order is far commoner, so even a word that always has it is seldom very significant.
            if count >= PURE * uses[word]
            and significance(count, uses[word], texts[order], texts.total()) >= SIGNIFICANT / 3
        )
        for order in (True, False)
    )
    return groups.model_copy(update={"higher_first": higher_first, "lower_first": lower_first})
