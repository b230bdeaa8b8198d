"""How a column's name is compared, and which relation it stands for. `text/records.py` does the same in the graph."""

import regex

from keras_dcnlg.config import Columns

# Patterns that both `regex` and TensorFlow's RE2 read alike.
SPACES = r"[\t\n\f\r\p{Z}]+"
SEPARATORS = r"[\t\n\f\r\p{Z}_.\-]+"
CAMEL_CASE = r"\p{Ll}\p{Lu}"


def column_key(name: str) -> str:
    """Equal for "Birth Year", "birth_year" and "birthYear"."""
    return regex.sub(SEPARATORS, "", name).lower() or name


def relation_name(column: str, columns: Columns | None = None) -> str:
    """The relation that `columns` has for a column; otherwise its name, in lower case unless case parts its words."""
    for known in columns.relations if columns else ():
        if column_key(known) == column_key(column):
            return known
    name = regex.sub(SPACES, " ", column).strip(" ")
    return name if regex.search(CAMEL_CASE, name) else name.lower()
