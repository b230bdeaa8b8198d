"""Bytes to text, for every file that users hand in."""

import codecs
import sys
from pathlib import Path

from keras_dcnlg.errors import InputError

STDIN = "-"


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def read_text(path: str | Path) -> str:
    """The text of a file, or of standard input for `-`, with every line end as a line feed."""
    try:
        raw = sys.stdin.buffer.read() if str(path) == STDIN else Path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Name a readable file.") from None
    encodings = ["utf-16"] if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            return raw.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{display_name(path)}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
