"""Notice columns that come in two groups, of which a comparison decides which one the texts name first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.mentions import Mention
from keras_dcnlg.analysis.alignment.words import find_words
from keras_dcnlg.analysis.columns.declared import relation_named
from keras_dcnlg.analysis.columns.evidence import MOST_COMPARED, Evidence, Finding, needed_significance
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.config.wording import WordingError
from keras_dcnlg.values.cells import NO_SUBJECT, Column
from keras_dcnlg.values.derived import Derived, Groups, role_names
from keras_dcnlg.values.expressions import can_be_slot, parse_test

AGREEING = 0.75  # The share of the texts that must follow the order. The rest say "lost to".
ONE_WAY = 0.98  # The share of a word's uses that must have one order.
Pairs = dict[str, tuple[str, str]]


def learn_groups(evidence: Evidence, subject: str | None, declared: str | None) -> None:
    """Put two groups in order, as `declared` or as the texts do. `subject` is the relation of the subject's column."""
    kinds: dict[str, str] = {subject: "name"} if subject else {}
    kinds |= {
        name: column.kind for name, column in evidence.table.columns.items() if name not in evidence.table.derived
    }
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
        (score, agreeing, total, row), groups = max(options, key=lambda option: option[0][0])
        if declared or (score >= needed_significance(len(options)) and abs(agreeing) >= AGREEING * total):
            _put_in_order(evidence, groups, subject)
            first, second = groups.pairs[groups.by]
            description = (
                f"the side with the {'higher' if agreeing > 0 else 'lower'} of {first} and {second} is named first"
            )
            evidence.findings.append(Finding(description, abs(agreeing), total, evidence.around(row, 0, 50)))


def _groupings(names: list[str]) -> Iterator[Pairs]:
    """Yield the sets of column pairs whose names differ in the same word, as "home wins" and "away wins" do."""
    alike = defaultdict[str, dict[str, str]](dict)
    for name in names:
        words = [word.lower() for word in regex.findall(r"\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+", name)]
        for at, word in enumerate([*words, ""]):
            alike[" ".join(words[:at] + words[at + 1 :])].setdefault(word, name)
    groupings = defaultdict[tuple[str, str], Pairs](dict)
    for rest, columns in alike.items():
        for first, second in combinations(columns, 2):
            sides = (second, first) if (second, first) in groupings else (first, second)
            groupings[sides][rest] = columns[sides[0]], columns[sides[1]]
    return (
        pairs
        for pairs in groupings.values()
        if 2 < len({name for pair in pairs.values() for name in pair}) == 2 * len(pairs)
    )


def _first_mentions(evidence: Evidence, pair: tuple[str, str], subject: str | None) -> dict[int, list[Mention]]:
    """Return, by row, where its text first names each of a pair of columns, if it names both."""
    found = {}
    for at, (row, alignment) in enumerate(zip(evidence.rows, evidence.alignments, strict=True)):
        values = [alignment.triples[0].subject if name == subject else row.text(name) for name in pair]
        mentions = [next((one for one in alignment.mentions if one.value == value), None) for value in values]
        if all(mentions) and values[0] != values[1] and NO_SUBJECT not in values:
            found[at] = list(filter(None, mentions))
    return found


def _agreement(
    evidence: Evidence, compared: tuple[str, str], names: tuple[str, str], subject: str | None
) -> tuple[float, int, int, int]:
    """Return how significantly the order of two names follows a comparison, how many texts agree, of how many, and
    the row of one that does. The count is negative if the lower comes first.
    """
    signs = np.sign(evidence.numbers(compared[0]) - evidence.numbers(compared[1]))
    rows = {
        row: one < other
        for row, (one, other) in _first_mentions(evidence, names, subject).items()
        if abs(signs[row]) == 1
    }
    higher_first = [row for row, leads in rows.items() if leads == (signs[row] > 0)]
    way = 1 if 2 * len(higher_first) >= len(rows) else -1
    agreeing = [row for row, leads in rows.items() if leads == (way * signs[row] > 0)]
    counts = sum(rows[row] for row in agreeing), sum(rows.values()), sum(way * signs[row] > 0 for row in rows)
    return significance(*counts, len(rows)), way * len(agreeing), len(rows), min(agreeing, default=0)


def _put_in_order(evidence: Evidence, groups: Groups, subject: str | None) -> None:
    table, (first, second) = evidence.table, groups.pairs[groups.by]
    columns = dict(table.columns)
    if subject in groups.roles(False):  # It must be able to change places with its partner, so it becomes a cell.
        (partner,) = {name for pair in groups.pairs.values() if subject in pair for name in pair} - {subject}
        columns[str(subject)] = columns[partner]
        evidence.change(columns=columns, has_subject=False, subject_relation=subject)
    columns |= {role: columns[column] for column, role in groups.roles(False).items()}
    signs = set(np.sign(evidence.numbers(first) - evidence.numbers(second)).tolist())
    seen = [sign for sign, number in ((">", 1), ("<", -1), ("=", 0)) if number in signs]
    cases = {f"{first} {sign} {second}": [f"{{{first}}} {sign} {{{second}}}"] for sign in seen}
    which = Derived(cases=cases, wordings={}, dependents=list(groups.roles(False).values()), is_optional=False)
    name, swapped = groups.swapped_fact
    if swapped not in cases:
        raise WordingError(groups.test, "holds in no training row, so no text shows how to say such a row.")
    evidence.change(columns=columns | {name: Column(kind="name")}, groups=groups, derived=table.derived | {name: which})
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
            if count >= ONE_WAY * uses[word]
            and significance(count, uses[word], texts[order], texts.total()) >= SIGNIFICANT / 3
        )
        for order in (True, False)
    )
    return groups.model_copy(update={"higher_first": higher_first, "lower_first": lower_first})
