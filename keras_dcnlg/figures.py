"""Figures that need no display, and leave a notebook's pyplot state alone. Matplotlib is slow to import."""

import io
import warnings
from typing import Any

from matplotlib.figure import Figure

LABEL_LENGTH = 28  # In characters.


class Picture(Figure):
    """A matplotlib figure that a notebook shows even if pyplot was never imported."""

    def __init__(self, width: float, height: float, **kwargs: Any) -> None:
        super().__init__(figsize=(width, height), layout="constrained", **kwargs)

    def _repr_png_(self) -> bytes:
        with io.BytesIO() as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            self.savefig(file, format="png", dpi=100)
            return file.getvalue()


def as_label(text: str, length: int = LABEL_LENGTH) -> str:
    """Return the text as a plot's label: short, on one line, and never read as a formula."""
    text = " ".join(text.split())
    return (text if len(text) <= length else f"{text[: length - 1]}…").replace("$", r"\$")
