"""How a column's name is compared, and which relation it stands for."""

from functools import lru_cache

import regex

from keras_dcnlg.config import Columns

# Patterns that both `regex` and TensorFlow's RE2 read alike.
SPACES = r"[\t\n\f\r\p{Z}]+"
SEPARATORS = r"[\t\n\f\r\p{Z}_.\-]+"
CAMEL_CASE = r"\p{Ll}\p{Lu}"
REMEMBERED_NAMES = 16_384  # Every row of a corpus repeats them.


@lru_cache(REMEMBERED_NAMES)
def column_key(name: str) -> str:
    """Return a key that is equal for "Birth Year", "birth_year" and "birthYear"."""
    return regex.sub(SEPARATORS, "", name).lower() or name


def relation_name(column: str, columns: Columns | None = None) -> str:
    """Return the relation that `columns` has for a column; otherwise its name, in lower case unless case parts its
    words.
    """
    for known in columns.relations if columns else ():
        if column_key(known) == column_key(column):
            return known
    return _tidied(column)


@lru_cache(REMEMBERED_NAMES)
def _tidied(column: str) -> str:
    name = regex.sub(SPACES, " ", column).strip(" ")
    return name if regex.search(CAMEL_CASE, name) else name.lower()
