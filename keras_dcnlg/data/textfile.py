"""The whole text of a small file, such as settings or a system's outputs."""

from pathlib import Path

from keras_dcnlg.data.source import STDIN, Source

__all__ = ["STDIN", "display_name", "read_text"]


def display_name(path: str | Path) -> str:
    return Source(path).name


def read_text(path: str | Path) -> str:
    """The text of a file, or of standard input for `-`, with every line end as a line feed."""
    return Source(path).text()
