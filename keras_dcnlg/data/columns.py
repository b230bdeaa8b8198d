"""The columns that several tables share, and those that settings name."""

from collections.abc import Iterable, Sequence

from keras_dcnlg.config.sections import Columns, DecodingConfig
from keras_dcnlg.data.example import Example
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.rules.columns import column_key


def named_in_decoding(
    config: DecodingConfig, relations: Sequence[str], columns: Columns | None
) -> tuple[set[str], set[str]]:
    """Return the relations, or the subject column, that `require` and `verbatim` mean, however those spell them."""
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
    """Return how the tables behind these examples were read, unless there are none or their subject columns differ."""
    layouts = list({id(example.columns): example.columns for example in examples if example.columns}.values())
    if len({column_key(layout.subject) for layout in layouts}) != 1:
        return None
    lists = {
        field: tuple(dict.fromkeys(name for layout in layouts for name in getattr(layout, field)))
        for field in ("text", "ignore", "relations")
    }
    return Columns(subject=layouts[0].subject, **lists)
