"""Which values a text leaves out, and which it adds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.evaluation.slots import names, qualities
from keras_dcnlg.evaluation.slots.passage import FUNCTION_WORDS, Passage, is_number, relation_words, stems_of
from keras_dcnlg.evaluation.slots.qualities import BOOLEANS

VERSION = 2  # Raise it with any change that can move a score, here or in `find_words` and `date_spellings`.
LONGEST_ADDED = 10  # In words: the longest value of another input that is looked for.


class SlotErrors(NamedTuple):
    """How many slots an input has, and those that its text leaves out and adds."""

    slots: int
    missing: list[str]
    added: list[str]


class Matcher:
    """Checks texts against their inputs. It reads the inputs of `examples`, and never their references."""

    def __init__(self, examples: Iterable[Example]) -> None:
        objects: dict[str, set[str]] = {}
        self._relations_of: dict[str, set[str]] = {}
        for example in examples:
            for subject, relation, value in example.triples:
                objects.setdefault(relation, set()).add(value)
                self._relations_of.setdefault(subject, set())
                self._relations_of.setdefault(value, set()).add(relation)
        self._words = {relation: relation_words(relation) for relation in sorted(objects)}
        self._scales = {relation: scale for relation in self._words if (scale := qualities.scale_of(objects[relation]))}
        self._yes_no_relations = [  # At least half of their values are a yes or a no.
            relation
            for relation, words in self._words.items()
            if words and 2 * sum(value.lower() in BOOLEANS for value in objects[relation]) >= len(objects[relation])
        ]
        ordinary = FUNCTION_WORDS.union(*self._words.values())
        telling = [value for value in sorted(self._relations_of, reverse=True) if _is_telling(value, ordinary)]
        self._value_by_spelling = {key: value for value in telling for key in names.spellings(value) if len(key) > 2}

    def check(self, triples: Sequence[Triple], text: str) -> SlotErrors:
        """Return the slots that a text lacks and adds.

        A slot is a distinct subject or object, and a yes, a no or a grade is one for each relation that has it.
        """
        asked = {
            (relation, value): None
            for _, relation, value in triples
            if relation in self._yes_no_relations and value.lower() in BOOLEANS
        }
        graded = {(relation, value): None for _, relation, value in triples if value in self._scales.get(relation, ())}
        plain = dict.fromkeys(
            value
            for subject, relation, item in triples
            for value in ((subject,) if (relation, item) in asked or (relation, item) in graded else (subject, item))
        )
        figures = [value for _, value in graded if qualities.grade_of(value) is None]
        context = frozenset(word for triple in triples for word in relation_words(triple.relation))
        # The stems that the input accounts for, which are never an addition.
        given = context.union(*(stems_of(value) for value in (*plain, *figures)))

        passage = Passage(text)
        said = names.take_exact([*plain, *figures], passage)
        added = list(dict.fromkeys(self._take_added(passage, given)))
        said |= {
            value for value in (*plain, *figures) if value not in said and names.take_loose(value, passage, context)
        }
        missing = [value for value in plain if value not in said]
        missing += self._check_grades(list(graded), passage, said, added)
        missing += self._check_answers(list(asked), passage, given, added)
        numbers = (index for index in passage.free() if passage.written[index][0].isdigit())
        added += dict.fromkeys(passage.written[index] for index in numbers if passage.words[index] not in given)
        return SlotErrors(len(plain) + len(graded) + len(asked), missing, added)

    def _take_added(self, passage: Passage, given: frozenset[str]) -> Iterator[str]:
        """Yield the values of other inputs that free words spell out."""
        for start in passage.free():
            if passage.is_denominator(start):
                continue
            stop = start
            while stop < min(len(passage.words), start + LONGEST_ADDED) and stop not in passage.taken:
                stop += 1
            for end in range(stop, start, -1):
                words = passage.words[start:end]
                value = self._value_by_spelling.get("".join(words))
                if value is None or all(word in given or word in FUNCTION_WORDS for word in words):
                    continue
                # A lower-case word is a value only beside its relation's name, as in "a hillside setting".
                if len(words) == 1 and value.islower() and value.isalpha():
                    near = {passage.words[index] for index in passage.around(start, 3)}
                    if not any(near.intersection(self._words[relation]) for relation in self._relations_of[value]):
                        continue
                passage.taken.update(range(start, end))
                yield value
                break

    def _check_grades(
        self, slots: list[tuple[str, str]], passage: Passage, said: set[str], added: list[str]
    ) -> list[str]:
        """Return the missing grades and update `added`. "Low" and the lowest figure count as each other."""
        heard = list(qualities.grades_given({relation: self._words[relation] for relation in self._scales}, passage))
        wanted = {(relation, self._scales[relation][value]) for relation, value in slots}
        found = {(relation, grade) for relation, grade, _ in heard}
        missing = []
        for relation, value in slots:
            scale = self._scales[relation]
            is_word = qualities.grade_of(value) is not None
            figures = [other for other in added if is_word and scale.get(other) == scale[value]]
            added[:] = [other for other in added if other not in figures]
            is_given = not is_word and (
                value in said or qualities.take_bare_score(value, self._words[relation], passage)
            )
            if is_given or figures or (relation, scale[value]) in found:
                continue
            if is_word and (None, scale[value]) in found:
                found.remove((None, scale[value]))
            else:
                missing.append(f"{relation}: {value}")
        unwanted = {(relation, grade): word for relation, grade, word in heard if (relation, grade) not in wanted}
        added += [f"{relation}: {word}" for (relation, _), word in unwanted.items() if relation]
        return missing

    def _check_answers(
        self, slots: list[tuple[str, str]], passage: Passage, given: frozenset[str], added: list[str]
    ) -> list[str]:
        """Return the missing answers and update `added`."""
        missing = []
        for relation in self._yes_no_relations:
            words = self._words[relation]
            wanted = {BOOLEANS[value.lower()]: value for other, value in slots if other == relation}
            if wanted or not given.issuperset(words):
                heard = qualities.answers(words, passage, whole=not wanted)
                missing += [f"{relation}: {value}" for answer, value in wanted.items() if answer not in heard]
                added += [f"{relation}: {'yes' if answer else 'no'}" for answer in sorted(heard - set(wanted))]
        return missing


def _is_telling(value: str, ordinary: frozenset[str]) -> bool:
    """Return whether a text that has the value's words must mean it. Not so for "Mayor", if that names a relation."""
    if value.lower() in BOOLEANS or qualities.grade_of(value) is not None:
        return False
    words = stems_of(names.core(value))
    return len(words) > 1 or not all(word in ordinary or is_number(word) for word in words)
