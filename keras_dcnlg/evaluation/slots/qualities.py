"""Values that a text says through their relation: "not waterproof" for a no, "highly rated" for a high."""

import re
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

from keras_dcnlg.evaluation.slots.english import GRADED, GRADES, HIGH, LOW, MIDDLE, NEGATIONS, OPPOSITES, SHIFTS
from keras_dcnlg.evaluation.slots.passage import Passage, is_number, stems_of

REACH = 5  # In words: how far a negation or a grade stands from what it applies to.


def answers(words: tuple[str, ...], passage: Passage, whole: bool) -> set[bool]:
    """What the text answers to the yes-or-no relation made of `words`. Unless `whole`, any one of them raises it."""
    by_clause: dict[int, list[int]] = {}
    for index in passage.free():
        if passage.words[index] in words or passage.words[index].removeprefix("un") in words:
            by_clause.setdefault(passage.clauses[index], []).append(index)
    if not by_clause and not whole:  # "For adults" answers "for children".
        opposed = [index for index in passage.free() if OPPOSITES.get(passage.words[index]) in words]
        return {_negated([index], (passage.words[index],), passage) for index in opposed}
    heard = {
        clause: len({passage.words[index].removeprefix("un") for index in indices})
        for clause, indices in by_clause.items()
    }
    # The fullest mentions decide, so that "friendly staff" does not answer "family friendly".
    needed = len(set(words)) if whole else max(heard.values(), default=0)
    return {not _negated(indices, words, passage) for clause, indices in by_clause.items() if heard[clause] >= needed}


def _negated(indices: list[int], words: tuple[str, ...], passage: Passage) -> bool:
    first, last = indices[0], indices[-1]
    near = [*range(max(0, first - REACH), last), *range(last + 1, min(last + 3, len(passage.words)))]
    return any(passage.words[index] not in words for index in indices) or any(
        passage.words[index] in NEGATIONS and passage.clauses[index] == passage.clauses[first] for index in near
    )


def grade_of(value: str) -> int | None:
    words = stems_of(value)
    return GRADES.get(words[0]) if len(words) == 1 else None


def scale_of(values: Iterable[str]) -> dict[str, int]:
    """The grade of each of a relation's values, if the data itself grades it in words such as "low" and "high".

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
    """Each grade in the text: the relation that it grades (if the text tells), the grade, and the word."""
    for index in passage.free():
        word = passage.words[index]
        if word not in GRADES:
            continue
        before = [other for other in passage.words[max(0, index - 2) : index] if other != "than"][-1:]
        if set(before) & NEGATIONS or (word in SHIFTS and passage.words[index + 1 : index + 2] == ["than"]):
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
