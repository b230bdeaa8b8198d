"""What the updates of patterns and of networks share: a `Change`, the naming of facts, and the diff of words."""

import dataclasses
import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from keras_dcnlg.data import Example
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.patterns.pattern import Fact
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import column_key, join_key

NamedFact = tuple[str, str | None]  # A relation, and one of its values or `None` for all.
_VERBS = {
    "sentence": "gets the sentence",
    "value": "is written",
    "expert": "is said with",
    "words": "is said with",
    "format": "has the format",
    "place": "has another place for",
    "silence": "loses",
}


class Change(NamedTuple):
    """A fact whose wording was corrected. `str` says so in words.

    Attributes:
        relation: Its column or relation.
        value: The one value that it holds for, or `None` for all.
        how: `sentence` if the fact gets a sentence of its own, `value` if other words stand for its value, and
            `expert` if a new expert learns it. In a table's patterns it may also be `words` around the value, a
            `format`, another `place` in the text, or `silence`.
        wording: That sentence, those words, that format, or what the expert's texts must have, if anything.
        sentence: For an expert, the sentence to fall back on, if there is one.
        edits: Old and new words, by which earlier references can be corrected too.
    """

    relation: str
    value: str | None
    how: str
    wording: str = ""
    sentence: str = ""
    edits: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        return self.relation if self.value is None else join_key(self.relation, self.value)

    @property
    def fact(self) -> str:
        """The fact, as `facts` and `--facts` name it."""
        return self.key.replace("\n", "=", 1)

    def __str__(self) -> str:
        if not self.wording:
            return f"{self.fact} {'is left unsaid' if self.how == 'silence' else 'is worded anew'}"
        return f'{self.fact or "Every text"} {_VERBS[self.how]} "{self.wording}"'


def merged_examples(examples: Iterable[Example]) -> list[Example]:
    """Return one example for each input, with all its references."""
    merged: dict[frozenset[object], Example] = {}
    for example in examples:
        first = merged.setdefault(key := frozenset(example.triples), example)
        merged[key] = dataclasses.replace(first, references=tuple(dict.fromkeys(first.references + example.references)))
    return list(merged.values())


def facts_of(example: Example, table: Table | None) -> list[Fact]:
    """Return an input's relations and values as the run sees them, with a table's derived values."""
    return [triple[1:] for triple in (table.facts(example.triples) if table else example.triples)]


def fact_keys(example: Example, table: Table | None) -> set[str]:
    """Return the `Change.key` of each change that would apply to an input."""
    return {key for relation, value in facts_of(example, table) for key in (relation, join_key(relation, value))}


def named_fact(argument: str, facts: Iterable[Fact]) -> NamedFact:
    """Return the one of the corrections' facts that `column` or `column=value` means, or raise `InputError`."""
    name, _, value = (part.strip() for part in argument.partition("="))
    values = dict[str, dict[str, str]]()
    for relation, cell in facts:
        values.setdefault(relation, {})[cell.lower()] = cell
    named = next((relation for relation in values if column_key(relation) == column_key(name)), None)
    if named is None:
        raise InputError(f"--facts {argument}: no correction has '{name}'. {suggest(name, values)}")
    if value and value.lower() not in values[named]:
        raise InputError(f"--facts {argument}: no correction has that value. {suggest(value, values[named].values())}")
    return named, values[named][value.lower()] if value else None


def differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """Return each run of words that differs, as its indices in `old` and in `new`. Either range may be empty."""
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(range(*bounds[:2]), range(*bounds[2:])) for tag, *bounds in opcodes if tag != "equal"]
