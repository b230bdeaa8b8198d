"""Values that a text says through their relation: "not waterproof" for a no, "highly rated" for a high."""

import re
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

from keras_dcnlg.evaluation.slots.passage import Passage, is_number, stem, stems, stems_of

REACH = 5  # In words: how far a negation or a grade stands from what it applies to.
BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
NEGATIONS = stems("no not non never neither nor without cannot t")  # The t of "isn't".
LOW, MIDDLE, HIGH = range(3)
# These adjectives name their relation too: "cheap" is a low price. docs/evaluation.md has what is lost without them.
PRICE_GRADES = dict.fromkeys(stems("cheap cheaper inexpensive"), LOW) | dict.fromkeys(stems("expensive pricey"), HIGH)
GRADES = PRICE_GRADES | {
    word: grade
    for grade, words in enumerate(("low lower lowest", "average moderate medium mid middle", "high higher highest"))
    for word in stems(words)
}
# These move a middle grade, as in "above average" and "lower than average".
SHIFTS = dict.fromkeys(stems("below less lower"), LOW) | dict.fromkeys(stems("above more higher"), HIGH)


def answers(words: tuple[str, ...], passage: Passage, whole: bool) -> set[bool]:
    """Return the answers that the text gives to a yes-or-no relation, whose name has these `words`.

    With `whole`, a clause must have all the words to count. Otherwise the clauses with the most of them count, so
    that "friendly staff" gives no answer to `petFriendly` beside "not pet friendly".
    """
    by_clause: dict[int, dict[str, int]] = {}
    for index in passage.free():
        word = passage.words[index]
        if (meant := word if word in words else word.removeprefix("un")) in words:
            mention = by_clause.setdefault(passage.clauses[index], {})
            if word == meant or meant not in mention:
                mention[meant] = index
    needed = len(set(words)) if whole else max(map(len, by_clause.values()), default=0)
    return {_affirms(mention, passage) for mention in by_clause.values() if len(mention) >= needed}


def _affirms(mention: dict[str, int], passage: Passage) -> bool:
    """Return whether the relation's words, at these indices, mean yes. A "not" and an "un-" cancel out."""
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

    If it also has numbers, the lowest third of them are low, and so on.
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
    """Return the number by which a value is ranked: 3 for "3 out of 5", and 60 for "$40-80"."""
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
        is_shift = word in SHIFTS and after == "than"  # As in "lower than average".
        is_adverb = passage.written[index].endswith("ly") and after in PRICE_GRADES  # As in "moderately expensive".
        if is_shift or is_adverb or NEGATIONS.intersection(before):
            continue
        grade = SHIFTS.get(before[0], MIDDLE) if before and GRADES[word] == MIDDLE else GRADES[word]
        yield _graded(index, scales, passage), grade, passage.written[index]


def _graded(index: int, scales: Mapping[str, tuple[str, ...]], passage: Passage) -> str | None:
    """Return the relation that a grade is of: the nearest, in its own clause if possible, and on a tie the later."""
    if passage.words[index] in PRICE_GRADES:
        return next((relation for relation, words in scales.items() if stem("price") in words), None)
    candidates = [
        (abs(passage.clauses[other] - passage.clauses[index]), abs(other - index), other < index, relation)
        for other in passage.around(index, REACH)
        for relation, words in scales.items()
        if passage.words[other] in words
    ]
    return min(candidates)[-1] if candidates else None
