"""One input with its reference texts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keras_dcnlg.config import Columns
from keras_dcnlg.data.origins import BadRowError
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import InputError


class Triple(NamedTuple):
    """One fact."""

    subject: str
    relation: str
    object: str


def values_of(triples: Iterable[Triple]) -> list[str]:
    """Return the distinct subjects and objects, in order."""
    return list(dict.fromkeys(value for triple in triples for value in (triple.subject, triple.object)))


def as_lines(triples: Iterable[Triple]) -> str:
    """Return triples as lines for people to read. Unlike a request, they have no escapes."""
    return "\n".join(map(" | ".join, triples))


@dataclass(frozen=True)
class Example:
    """An input and the texts that say it.

    Args:
        triples: (subject, relation, object) triples; at least one. Numbers are taken as their text.
        references: Texts that express the triples. Blank ones are dropped.
        id: A name for the input, echoed by `generate --json`.
        category: A group for scores, such as WebNLG's `"Airport"`.
        origin: Where the example was read, for error messages.
        columns: If the example was a row or a record, how its table was read.
        is_total: Whether it stands for a table's totals row, which gets no text.
    """

    triples: tuple[Triple, ...]
    references: tuple[str, ...] = ()
    id: str | None = None
    category: str | None = None
    origin: str = field(default="", compare=False, repr=False)
    columns: Columns | None = field(default=None, compare=False, repr=False)
    is_total: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "origin", str(self.origin))  # Plain text, which can be pickled and spooled.
        try:
            object.__setattr__(self, "triples", _clean_triples(self.triples))
            object.__setattr__(self, "references", _clean_references(self.references))
            for name in ("id", "category"):
                if (label := getattr(self, name)) is not None:
                    object.__setattr__(self, name, _text(label, f'"{name}"'))
        except InputError as error:
            raise BadRowError(self.origin, str(error)) from None

    @classmethod
    def of(cls, triples: Any, references: Any = (), **labels: Any) -> "Example":
        """Make an example from values of any type, which the constructor checks."""
        return cls(triples, references, **labels)

    def place(self, index: int) -> str:
        """Return how an error message names this example, when it is at `index` in its list."""
        return self.origin or f"input {index + 1}"

    def cells(self) -> dict[str, str]:
        """Return the cells of its row in a table."""
        return {
            "id": self.id or "",
            "category": self.category or "",
            "triples": as_lines(self.triples),
            "references": "\n".join(self.references),
        }

    def _repr_html_(self) -> str:
        return Listing([self])._repr_html_()


def _clean_triples(triples: Any) -> tuple[Triple, ...]:
    if not isinstance(triples, list | tuple) or not triples:
        raise InputError("there are no triples. Give a list of one or more [subject, relation, object].")
    cleaned = []
    for number, triple in enumerate(triples, 1):
        if not isinstance(triple, list | tuple) or len(triple) != len(Triple._fields):
            raise InputError(f"triple {number} is {_brief(triple)}. Write it as [subject, relation, object].")
        parts = {
            name: _text(part, f"the {name} of triple {number}")
            for name, part in zip(Triple._fields, triple, strict=True)
        }
        for name, part in parts.items():
            if not part:
                raise InputError(f"the {name} of triple {number} is empty. Fill it in, or remove the triple.")
        cleaned.append(Triple(**parts))
    return tuple(cleaned)


def _clean_references(references: Any) -> tuple[str, ...]:
    if not isinstance(references, list | tuple):
        references = [references]
    texts = (_text(text, f"reference {number}") for number, text in enumerate(references, 1) if text is not None)
    return tuple(text for text in texts if text)


def _text(value: Any, what: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise InputError(f"{what} is {_brief(value)}. Give a string.")
    text = str(value).strip()
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} holds half of a surrogate pair. Write the whole character.") from None
    return text


def _brief(value: Any) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
