"""Values that a text says through their relation: "not waterproof" for a no, "highly rated" for a high."""

import re
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

from keras_dcnlg.evaluation.slots.passage import (
    GRADED,
    GRADES,
    HIGH,
    LOW,
    MIDDLE,
    NEGATIONS,
    OPPOSITES,
    SHIFTS,
    Passage,
    is_number,
    stems_of,
)

REACH = 5  # In words: how far a negation or a grade stands from what it applies to.


def answers(words: tuple[str, ...], passage: Passage, whole: bool) -> set[bool]:
    """Return what the text answers to the yes-or-no relation made of `words`.

    Unless `whole`, any one of them raises it.
    """
    by_clause: dict[int, dict[str, int]] = {}
    for index in passage.free():
        word = passage.words[index]
        meant = word if word in words else OPPOSITES.get(word, word.removeprefix("un"))
        if meant in words:
            mention = by_clause.setdefault(passage.clauses[index], {})
            if word == meant or meant not in mention:
                mention[meant] = index
    mentions = list(by_clause.values())
    # The fullest mentions decide, so that "friendly staff" does not answer "family friendly".
    needed = len(set(words)) if whole else max(map(len, mentions), default=0)
    mentions = [mention for mention in mentions if len(mention) >= needed]
    # "For adults" is a no to children, unless the text speaks of children too.
    direct = [mention for mention in mentions if all(passage.words[at] not in OPPOSITES for at in mention.values())]
    return {_affirms(mention, passage) for mention in direct or mentions}


def _affirms(mention: dict[str, int], passage: Passage) -> bool:
    first, last = min(mention.values()), max(mention.values())
    near = set(range(max(0, first - REACH), min(last + 3, len(passage.words)))) - set(mention.values())
    negated = any(passage.words[at] in NEGATIONS and passage.clauses[at] == passage.clauses[first] for at in near)
    return negated == any(passage.words[index] != word for word, index in mention.items())


def take_bare_score(value: str, words: tuple[str, ...], passage: Passage) -> bool:
    """Return whether the text gives a value such as "3 out of 5" as "a rating of 3"."""
    if " out of " not in value:
        return False
    for index in passage.free():
        named = any(word in words for word in passage.words[max(0, index - 2) : index])
        if named and passage.words[index] == stems_of(value)[0] and passage.words[index + 1 : index + 2] != ["out"]:
            passage.taken.add(index)
            return True
    return False


def grade_of(value: str) -> int | None:
    words = stems_of(value)
    return GRADES.get(words[0]) if len(words) == 1 else None


def scale_of(values: Iterable[str]) -> dict[str, int]:
    """Return the grade of each of a relation's values, if the data itself grades it in words such as "low" and "high".

    Where such a relation also has numbers, their rank grades them.
    """
    values = set(values)
    grades = {value: grade for value in values if (grade := grade_of(value)) is not None}
    if len(set(grades.values())) < 2:
        return {}
    sizes = {value: size for value in values if (size := _size(value)) is not None}
    order = sorted(set(sizes.values()))
    if len(order) > 2:
        grades |= {value: (LOW, MIDDLE, HIGH)[3 * order.index(size) // len(order)] for value, size in sizes.items()}
    return grades


def _size(value: str) -> float | None:
    numbers = [float(word[1:-1]) for word in stems_of(re.split(r" out of |/", value)[0]) if is_number(word)]
    return fmean(numbers) if numbers else None


def grades_given(scales: Mapping[str, tuple[str, ...]], passage: Passage) -> Iterator[tuple[str | None, int, str]]:
    """Yield each grade in the text: the relation that it grades (if the text tells), the grade, and the word."""
    for index in passage.free():
        word = passage.words[index]
        if word not in GRADES:
            continue
        before = [other for other in passage.words[max(0, index - 2) : index] if other != "than"][-1:]
        after = "".join(passage.words[index + 1 : index + 2])
        # As in "lower than average" and "moderately expensive".
        modifies = (word in SHIFTS and after == "than") or (passage.written[index].endswith("ly") and after in GRADED)
        if modifies or NEGATIONS.intersection(before):
            continue
        grade = SHIFTS.get(before[0], MIDDLE) if before and GRADES[word] == MIDDLE else GRADES[word]
        yield _graded(index, scales, passage), grade, passage.written[index]


def _graded(index: int, scales: Mapping[str, tuple[str, ...]], passage: Passage) -> str | None:
    if implied := GRADED.get(passage.words[index]):
        return next((relation for relation, words in scales.items() if implied in words), None)
    # The nearest in its own clause; of two as near, the one that follows, as an adjective's noun does.
    candidates = [
        (abs(passage.clauses[other] - passage.clauses[index]), abs(other - index), other < index, relation)
        for other in passage.around(index, REACH)
        for relation, words in scales.items()
        if passage.words[other] in words
    ]
    return min(candidates)[-1] if candidates else None
