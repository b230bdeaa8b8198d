"""The user's own rules of wording, as a wording file has them."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Annotated, Any, Literal, Self, TypeVar

import regex
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from keras_dcnlg.config.base import Settings, either
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.values.expressions import parse_test, parse_value
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.number_formats import parse_number_style
from keras_dcnlg.values.tokens import phrase_key

FIELD = regex.compile(r"\{(\w*)\}")
FIELDS = ("subject", "value")
NOTES = ("meaning", "share", "example", "doubt")  # What is printed beside a pattern, and is not read back.
Parsed = TypeVar("Parsed")


class WordingError(InputError):
    """A string in a wording file cannot be honoured. `located_in` adds the file and the line."""

    def __init__(self, quoted: str, cause: str) -> None:
        super().__init__(quoted, cause)
        self.quoted, self.cause = quoted, cause

    def __str__(self) -> str:
        return f"wording: '{self.quoted}' {self.cause}"


@contextmanager
def located_in(origin: str, text: str) -> Iterator[None]:
    """Make a `WordingError` name the file with this text, and the line that has what it quotes."""
    try:
        yield
    except WordingError as error:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if not line.lstrip().startswith("#")]
        spellings = [f'"{error.quoted}"', f"'{error.quoted}'", error.quoted.replace('"', '\\"'), error.quoted]
        place = next((f", line {number}" for spelling in spellings for number, line in lines if spelling in line), "")
        raise InputError(f"{origin}{place}: '{error.quoted}' {error.cause}") from None
    except InputError as error:
        if not str(error).startswith("wording:"):
            raise
        raise InputError(str(error).replace("wording", origin, 1)) from None


def parsed(parse: Callable[[str], Parsed], text: str) -> Parsed:
    """Return what a parser makes of a format or an expression, or raise `WordingError` with its cause."""
    try:
        return parse(text)
    except ValueError as error:
        raise WordingError(text, f"{error}.") from None


def _checked_sentence(sentence: str) -> str:
    for name in FIELD.findall(sentence):
        if name not in FIELDS:
            raise ValueError(f"has {{{name}}}, but only {{subject}} and {{value}} can be filled in")
    return sentence


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Sentence = Annotated[Text, AfterValidator(_checked_sentence)]
SentenceOrNone = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_checked_sentence)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Place = Annotated[
    Literal["first", "last"] | Annotated[float, Field(ge=0, le=1)], either("first, last, or a number from 0 to 1")
]
Definition = Annotated[
    Text | dict[Text, Annotated[Texts, Field(min_length=1)]],
    either("an expression in quotes, or a table that gives each word its tests in quotes"),
]


class ColumnWording(Settings):
    """How one column is said. `docs/wording.md` explains each key."""

    values: dict[str, Annotated[Texts, Field(min_length=1)]] = Field(default={})
    sentences: dict[str, SentenceOrNone] = Field(default={})
    sentence: Sentence | None = None
    always: bool | None = None
    unit: str | None = None
    number_format: str | None = None
    format: Text | None = None

    def texts(self) -> Iterator[str]:
        """Yield all that it puts into texts."""
        yield from (text for wordings in self.values.values() for text in wordings)
        for sentence in (*self.sentences.values(), self.sentence or "", self.unit or ""):
            yield from FIELD.split(sentence)[::2]

    def updated(self, other: "ColumnWording") -> "ColumnWording":
        """Return these rules with another's on top. A value's new rule replaces its old one, of either kind."""
        named = {value.lower() for value in (*other.values, *other.sentences)}
        tables = {
            name: {key: rule for key, rule in getattr(self, name).items() if key.lower() not in named}
            | getattr(other, name)
            for name in ("values", "sentences")
        }
        formats = {"format": None} if other.number_format and other.number_format != self.number_format else {}
        return self.model_copy(update=formats | other.model_dump(exclude_none=True) | tables)


class WrittenPattern(Settings):
    """A sentence pattern, as a wording file has it. `docs/wording.md` explains each key."""

    text: Text
    when: Texts = ()
    status: Literal["learnt", "approved", "rejected"] = "learnt"
    says: Texts | None = None
    place: Place | None = None
    replaces: Text | None = None

    def __str__(self) -> str:
        return f"{self.text} (when {' and '.join(self.when)})" if self.when else self.text


class Wording(Settings):
    """Banned phrases, derived values, how columns and values are said, and sentence patterns.

    Example:
        >>> ensemble.with_wording(Wording(ban=["cheap"], columns={"view": {"values": {"bird view": "top-down"}}}))
    """

    ban: Texts = ()
    order: Text | None = None
    values: dict[str, Definition] = Field(default={})
    columns: dict[str, ColumnWording] = Field(default={})
    patterns: tuple[WrittenPattern, ...] = ()

    def check_syntax(self) -> Self:
        """Raise `WordingError` for an expression or a `number_format` that cannot be read."""
        for definition in self.values.values():
            if isinstance(definition, str):
                parsed(parse_value, definition)
            for test in () if isinstance(definition, str) else chain.from_iterable(definition.values()):
                parsed(parse_test, test)
        for test in filter(None, [self.order]):
            parsed(parse_test, test)
        for style in filter(None, (column.number_format for column in self.columns.values())):
            parsed(parse_number_style, style)
        return self

    @model_validator(mode="after")
    def _bans_have_words(self) -> Self:
        for phrase in self.ban:
            if not phrase_key(phrase):
                raise ValueError(f"ban: '{phrase}' has no word to ban. Remove it.")
        return self

    @classmethod
    def from_toml(cls, text: str, origin: str) -> "Wording":
        """Return the rules of a wording file. An error starts with `origin`."""
        try:
            rules = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{origin}: not valid TOML: {error}. Mend that line.") from None
        _refuse_unknown(rules, cls.model_fields, origin)
        for name, column in rules["columns"].items() if isinstance(rules.get("columns"), dict) else ():
            _refuse_unknown(column, ColumnWording.model_fields, f"{origin}, [columns.{name}]")
        for number, column in enumerate(rules["patterns"] if isinstance(rules.get("patterns"), list) else (), 1):
            place = origin + _line_of_pattern(text, number)
            _refuse_unknown(column, [*WrittenPattern.model_fields, *NOTES], place)
            if isinstance(column, dict):
                rules["patterns"][number - 1] = WrittenPattern.checked(
                    {key: column[key] for key in column if key not in NOTES}, place
                )
        with located_in(origin, text):
            return cls.checked(rules, origin).check_syntax()

    def updated(self, other: "Wording") -> "Wording":
        """Return these rules with another's on top."""
        columns, names = dict(self.columns), {column_key(name): name for name in self.columns}
        for given, column in other.columns.items():
            name = names.setdefault(column_key(given), given)
            columns[name] = columns.get(name, ColumnWording()).updated(column)
        ban, values = tuple(dict.fromkeys(self.ban + other.ban)), self.values | other.values
        patterns = {
            (pattern.text, frozenset(pattern.when)): pattern for pattern in (*self.patterns, *other.patterns)
        }.values()
        return Wording(
            ban=ban, order=other.order or self.order, values=values, columns=columns, patterns=tuple(patterns)
        )


def _line_of_pattern(text: str, number: int) -> str:
    lines = [at for at, line in enumerate(text.split("\n"), 1) if regex.match(r"\s*\[\[\s*patterns\s*\]\]", line)]
    return f", line {lines[number - 1]}" if number <= len(lines) else f", pattern {number}"


def _refuse_unknown(table: Any, known: Iterable[str], place: str) -> None:
    for key in table if isinstance(table, Mapping) else ():
        if key not in known:
            raise InputError(f"{place}: unknown key '{key}'. {suggest(key, known)}")
