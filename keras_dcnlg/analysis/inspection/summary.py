"""The result of `inspect`, and how it is shown."""

import dataclasses
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from markupsafe import Markup

from keras_dcnlg.analysis.columns.evidence import Finding
from keras_dcnlg.display import html_table

SHOWN_COLUMNS = 40


class ColumnSummary(NamedTuple):
    """How the texts treat one column, or one relation of triples."""

    kind: str  # `relation` for triples, which have no kinds.
    filled: float  # The share of the rows that have it.
    said: float  # The share of those whose texts say it.
    how: str  # Such as "copied" or "in learnt wordings".
    wordings: list[str]  # Its commonest learnt wordings.


@dataclasses.dataclass(frozen=True)
class Inspection:
    """What a data set can teach.

    Attributes:
        inputs: The number of inputs that have a reference.
        texts: The number of references.
        language: The tag of their language.
        explained: The share of their words that say a value, stand near one, or belong to a stock sentence.
        columns: Each column's summary, by name. The subject's is among them.
        unexplained: The commonest phrases among the other words, with the share of the texts that have each.
        warnings: What stands in the way of a good model, and what to do about it.
        meanings: The formats, derived values, conditions and order that were found, each with a count and an example.
        doubts: Matches that may be chance, and words that take turns with no column to explain them.
    """

    inputs: int
    texts: int
    language: str
    explained: float
    columns: dict[str, ColumnSummary]
    unexplained: dict[str, float]
    warnings: list[str]
    meanings: list[Finding]
    doubts: list[str]

    def as_dict(self) -> dict[str, Any]:
        """Return what `dcnlg inspect --json` prints."""
        columns = {name: column._asdict() for name, column in self.columns.items()}
        return vars(self) | {"columns": columns, "meanings": [finding._asdict() for finding in self.meanings]}

    def __str__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n\n".join(filter(None, [self._heading(), table, "\n  ".join(self._meanings()), *self._notes()]))

    def _repr_html_(self) -> str:
        paragraph = Markup("<p>{}</p>").format
        notes = [*self._meanings(), *self._notes()]
        return paragraph(self._heading()) + html_table(self._rows()) + Markup("").join(map(paragraph, notes))

    def _heading(self) -> str:
        return f"{self.inputs:,} inputs with {self.texts:,} texts. Language: {self.language}."

    def _rows(self) -> list[list[str]]:
        rows = [["column", "kind", "filled", "said", "how"]]
        for name, (kind, filled, said, how, wordings) in islice(self.columns.items(), SHOWN_COLUMNS):
            cells = [name, kind, f"{filled:.0%}", f"{said:.0%}", f"{how}: {'; '.join(wordings)}" if wordings else how]
            rows.append([" ".join(cell.split()) for cell in cells])
        return rows

    def _meanings(self) -> list[str]:
        return ["What the texts make of numbers and dates:", *map(str, self.meanings)] if self.meanings else []

    def _notes(self) -> Iterator[str]:
        if len(self.columns) > SHOWN_COLUMNS:
            yield f"There are {len(self.columns) - SHOWN_COLUMNS:,} more, which --json lists."
        yield f"The data explains {self.explained:.0%} of the texts' words."
        if phrases := ", ".join(f'"{phrase}" ({share:.0%})' for phrase, share in self.unexplained.items()):
            yield f"The commonest phrases that it does not explain, by the share of the texts: {phrases}."
        yield from (f"Warning: {warning}" for warning in (*self.warnings, *self.doubts))
