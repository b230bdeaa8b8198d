"""Scores as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from keras_dcnlg.display.tables import html_table, text_table
from keras_dcnlg.evaluation.metrics import LABELS

_ROWS = {
    "bleu": "BLEU",
    "chrf": "chrF++",
    "ter": "TER",
    "err": "ERR %",
    "err_missing": "  missing",
    "err_added": "  added",
    "references.err": "  references' ERR",
    "length": "length",
    "references.length": "  references' length",
}


class Scores(dict[str, Any]):
    """What `evaluate` returns: a dict, which a notebook shows as tables."""

    def tables(self) -> list[Sequence[Sequence[str]]]:
        """Return the overall scores, and then each breakdown. A table's first row is its header."""
        groups = {"all": self} | {name: self[name] for name in ("seen", "unseen") if name in self}
        breakdowns = [_rows(key.removeprefix("by_"), self[key]) for key in self if key.startswith("by_")]
        return [list(zip(*_rows("", groups), strict=True)), *breakdowns]

    def as_text(self) -> str:
        return "\n\n".join([*map(text_table, self.tables()), signature_lines(self["signatures"])])

    def _repr_html_(self) -> str:
        return "".join(map(html_table, self.tables()))


def signature_lines(signatures: Mapping[str, str]) -> str:
    """Return how each metric was computed, from its name and signature."""
    return "\n".join(f"{LABELS[name]:<7} {signature}" for name, signature in signatures.items())


def _rows(title: str, groups: dict[str, Any]) -> list[list[str]]:
    """Return a header, then a row for each group. With a title, the header is for a wide table, and short."""
    flat = {
        label: group | {f"references.{key}": value for key, value in group["references"].items()}
        for label, group in groups.items()
    }
    keys = [key for key in _ROWS if key in next(iter(flat.values())) and not (title and key == "references.length")]
    header = [title, "inputs", *(_ROWS[key].strip() if title else _ROWS[key] for key in keys)]
    return [
        header,
        *([label, f"{one['count']:,}", *(f"{one[key]:.2f}" for key in keys)] for label, one in flat.items()),
    ]
