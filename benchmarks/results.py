"""The rows that the scripts print, and the tables in the manual that they go into.

A table stands under the line `<!-- figures: NAME -->`. A row takes the place of the one with the same first cell.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

TABLE = "table"


def report(table: str, row: Mapping[str, object]) -> None:
    """Print one row, whose keys are its table's headings."""
    print(json.dumps({TABLE: table} | {heading: cell_of(figure) for heading, figure in row.items()}), flush=True)


def cell_of(figure: object) -> str:
    if figure is None:
        return ""
    return f"{figure:,.2f}" if isinstance(figure, float) else f"{figure:,}" if isinstance(figure, int) else str(figure)


def rows_in(output: str) -> list[dict[str, str]]:
    """The rows among a script's lines of output."""
    return [json.loads(line) for line in output.splitlines() if line.startswith(f'{{"{TABLE}"')]


def write_rows(rows: Iterable[Mapping[str, str]], pages: Sequence[Path]) -> None:
    """Put each row into its table. A row with other headings than its table's starts the table afresh."""
    for row in rows:
        pattern = re.compile(rf"(?m)^<!-- figures: {re.escape(row[TABLE])} -->\n((?:\|.*\n)*)")
        matches = [(page, found) for page in pages if (found := pattern.search(page.read_text(encoding="utf-8")))]
        if len(matches) != 1:
            raise SystemExit(f"{len(matches)} pages have the line <!-- figures: {row[TABLE]} -->. Put it in one.")
        ((page, found),), cells = matches, {heading: cell for heading, cell in row.items() if heading != TABLE}
        head, lines = [_line(cells), "|---" * len(cells) + "|"], found[1].splitlines()
        body = [*(lines[2:] if lines[:2] == head else ()), _line(cells.values())]
        table = "\n".join([*head, *{line.split(" | ")[0]: line for line in body}.values(), ""])
        page.write_text(found.string[: found.start(1)] + table + found.string[found.end(1) :], encoding="utf-8")


def _line(cells: Iterable[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
