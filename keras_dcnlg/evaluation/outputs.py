"""A system's texts, from a file."""

from pathlib import Path

from keras_dcnlg.data.textfile import display_name, read_text
from keras_dcnlg.errors import InputError


def read_outputs(path: str | Path, count: int) -> list[str]:
    """One text a line, for `count` inputs. An empty line is an empty text; spare ones at the end are ignored."""
    lines = read_text(path).removesuffix("\n").split("\n")
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise InputError(
            f"{display_name(path)}: has {len(lines):,} lines, but the data has {count:,} inputs. "
            "Give one text a line, in the order of the inputs."
        )
    return lines
