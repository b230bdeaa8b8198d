"""How a column's name is compared, and which relation it stands for. `text/records.py` does the same in the graph."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from keras_dcnlg.config import Columns, DecodingConfig
from keras_dcnlg.data.example import Example
from keras_dcnlg.errors import InputError, suggest

# Patterns that both `regex` and TensorFlow's RE2 read alike.
SPACES = r"[\t\n\f\r\p{Z}]+"
SEPARATORS = r"[\t\n\f\r\p{Z}_.\-]+"
CAMEL_CASE = r"\p{Ll}\p{Lu}"
REMEMBERED_NAMES = 16_384  # Every row of a corpus repeats them.


@lru_cache(REMEMBERED_NAMES)
def column_key(name: str) -> str:
    """Equal for "Birth Year", "birth_year" and "birthYear"."""
    return regex.sub(SEPARATORS, "", name).lower() or name


def relation_name(column: str, columns: Columns | None = None) -> str:
    """The relation that `columns` has for a column; otherwise its name, in lower case unless case parts its words."""
    for known in columns.relations if columns else ():
        if column_key(known) == column_key(column):
            return known
    return _tidied(column)


@lru_cache(REMEMBERED_NAMES)
def _tidied(column: str) -> str:
    name = regex.sub(SPACES, " ", column).strip(" ")
    return name if regex.search(CAMEL_CASE, name) else name.lower()


def named_in_decoding(
    config: DecodingConfig, relations: Sequence[str], columns: Columns | None
) -> tuple[set[str], set[str]]:
    """The relations, or the subject column, that `require` and `verbatim` mean, however those spell them."""
    known = [*relations, *((columns.subject, *columns.relations) if columns else ())]
    return _named(config.require, known, "--require"), _named(config.verbatim, known, "--verbatim")


def _named(names: Iterable[str], known: Sequence[str], flag: str) -> set[str]:
    found: set[str] = set()
    for name in names:
        if not (matches := {relation for relation in known if column_key(relation) == column_key(name)}):
            raise InputError(f"{flag}: the training data has no column or relation '{name}'. {suggest(name, known)}")
        found |= matches
    return found


def shared_columns(examples: Iterable[Example]) -> Columns | None:
    """How the tables behind these examples were read, unless there are none or their subject columns differ."""
    layouts = list({id(example.columns): example.columns for example in examples if example.columns}.values())
    if len({column_key(layout.subject) for layout in layouts}) != 1:
        return None
    lists = {
        field: tuple(dict.fromkeys(name for layout in layouts for name in getattr(layout, field)))
        for field in ("text", "ignore", "relations")
    }
    return Columns(subject=layouts[0].subject, **lists)
