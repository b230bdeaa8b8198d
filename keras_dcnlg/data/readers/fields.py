"""Flatten nested records into rows: `{"address": {"city": "Osvik"}}` has the column `address city`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from keras_dcnlg.data.options import Limits
from keras_dcnlg.data.origins import BadRowError, Origin, Record
from keras_dcnlg.data.tables.cells import BadCell, NamedRow, Number, cell_text
from keras_dcnlg.values.keys import column_key

Path = tuple[str | int, ...]  # The keys, and the numbers of list items, that lead to a value.
# The usual keys of a pair such as {"name": "colour", "value": "red"}.
PAIR_NAMES = ("name", "key", "attribute", "attributename", "property", "propertyname", "field", "label", "traittype")
PAIR_VALUES = ("value", "values", "attributevalue", "propertyvalue")
_NOT_A_RECORD = 'not a record. Write it as {"name": "The Kiln", "food": "Greek"}.'
_NOT_UNICODE = "a field is not valid Unicode. Write whole characters, in UTF-8."


class _ListOfPairs(str):
    """In a path, the key of a list of names and values."""


class Fields:
    """Names the columns of some records. Any record may bring a new field, so it is given them all.

    A pair in a list, such as `{"name": "colour", "value": "red"}`, is the column `colour`. It keeps the list's key
    before its name only where another field would share that column.

    Attributes:
        aliases: For each column, the keys of the names by which a flag can mean it, such as its parent's.
    """

    def __init__(self, records: Iterable[Record], limits: Limits) -> None:
        self._limits, paths = limits, dict[Path, None]()
        for origin, record in records:
            if isinstance(record, Mapping):
                if len(record) > limits.columns:
                    raise limits.exceeded("columns", origin)
                with suppress(RecursionError):  # `row` reports it.
                    paths |= dict.fromkeys(path for path, _ in _leaves(record, (), limits.nesting))
        claims = defaultdict[str, set[str]](set)
        for path in paths:
            claims[column_key(_short_name(path))].add(column_key(_name(path)))
        self._names = {
            path: _short_name(path) if len(claims[column_key(_short_name(path))]) == 1 else _name(path)
            for path in paths
        }
        self.aliases: dict[str, set[str]] = {}
        for path, name in self._names.items():
            if name and _is_unicode(name):  # pandas' row labels come with no name.
                words = tuple(part for part in path if isinstance(part, str))
                parents = {column_key(_name(words[:end])) for end in range(1, len(words) + 1)}
                self.aliases.setdefault(name, set()).update(parents)

    def row(self, origin: Origin, record: Any) -> NamedRow:
        """Return the filled fields of one of the records, or what is wrong with it."""
        if isinstance(record, BadCell):
            return NamedRow(origin, error=record.error)
        if not isinstance(record, Mapping):
            return NamedRow(origin, error=BadRowError(origin, _NOT_A_RECORD))
        try:
            leaves = list(_leaves(record, (), self._limits.nesting))
        except RecursionError:
            return NamedRow(origin, error=self._limits.exceeded("nesting", origin))
        named = [(self._names[path], value) for path, value in leaves if self._names[path]]
        if any(name not in self.aliases for name, _ in named):
            return NamedRow(origin, error=BadRowError(origin, _NOT_UNICODE))
        return NamedRow(origin, [(name, text) for name, value in named if (text := _text(value, origin))])


def _text(value: Any, origin: Origin) -> str:
    try:
        return cell_text(value)
    except UnicodeError:
        return BadCell.of(repr(value), BadRowError(origin, _NOT_UNICODE))


def _is_unicode(name: str) -> bool:
    return name.encode(errors="ignore").decode() == name


def _name(path: Iterable[str | int]) -> str:
    return " ".join(" ".join(map(str, path)).split())


def _short_name(path: Path) -> str:
    return _name(part for part in path if not isinstance(part, _ListOfPairs))


def _leaves(value: Any, path: Path, levels: int) -> Iterator[tuple[Path, Any]]:
    """Yield each plain value inside this one with its path. Raises `RecursionError` below so many levels."""
    value = _plain(value)
    if not isinstance(value, Mapping | list | tuple | set | frozenset):
        yield path, value
    elif not levels:
        raise RecursionError
    elif not value:
        yield path, None
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, str(key)), levels - 1)
    elif isinstance(path[-1], str) and all(pairs := [_pair(_plain(item)) for item in value]):
        for name, inner in filter(None, pairs):
            yield from _leaves(inner, (*path[:-1], _ListOfPairs(path[-1]), name), levels - 1)
    else:
        for number, inner in enumerate(sorted(value, key=str) if isinstance(value, set | frozenset) else value, 1):
            # A number keeps the fields of one item together: `awards 2 year` goes with `awards 2 name`.
            is_group = isinstance(inner, Mapping | list | tuple)
            yield from _leaves(inner, (*path, number) if is_group else path, levels - 1)


def _plain(value: Any) -> Any:
    """Return an array, as a DataFrame read from Parquet has them, as a list."""
    return value.tolist() if hasattr(value, "tolist") and hasattr(value, "__len__") else value


def _pair(item: Any) -> tuple[str, Any] | None:
    """Return an item's name and value, if it is such a pair. Its other fields, such as a unit, go under its name."""
    name = value = None
    if isinstance(item, list | tuple) and len(item) == 2:
        name, value = item
    elif isinstance(item, Mapping):
        keys = {column_key(str(key)): key for key in item}
        name_key, value_key = (
            next((keys[key] for key in usual if key in keys), None) for usual in (PAIR_NAMES, PAIR_VALUES)
        )
        if name_key and value_key:
            others = {key: inner for key, inner in item.items() if key not in (name_key, value_key)}
            name, value = item[name_key], {"": item[value_key], **others}
    is_name = isinstance(name, str) and not isinstance(name, Number) and any(map(str.isalpha, name))
    return (str(name), value) if is_name else None
