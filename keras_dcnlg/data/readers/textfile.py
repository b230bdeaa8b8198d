"""The whole text of a small file, such as settings or a system's outputs."""

from pathlib import Path

from keras_dcnlg.data.readers.input_file import STDIN, InputFile

__all__ = ["STDIN", "display_name", "read_text"]


def display_name(path: str | Path) -> str:
    return InputFile(path).name


def read_text(path: str | Path) -> str:
    """Return the text of a file, or of standard input for `-`, with every line end as a line feed."""
    return InputFile(path).text()
