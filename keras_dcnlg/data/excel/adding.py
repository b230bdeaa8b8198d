"""Add columns to one sheet of a workbook, in its XML. openpyxl would lose charts, pictures and formulas' results."""

import re
import sys
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import Any

from openpyxl.utils import get_column_letter, range_boundaries

from keras_dcnlg.data.excel.package import (
    LAST_COLUMN,
    LAST_ROW,
    TEXT_WIDTH,
    Package,
    add_element,
    elements,
    escaped,
    unescaped,
)
from keras_dcnlg.data.excel.sheet_data import join_sheet, last_filled_column, split_sheet, with_texts
from keras_dcnlg.data.origins import GivenSheet
from keras_dcnlg.errors import InputError

Texts = dict[int, dict[int, str]]  # By the numbers of their row and column.


class _Range:
    """The `ref` of a table, a filter or a merged cell, such as A1:C31."""

    def __init__(self, element: Any) -> None:
        self._element = element
        left, top, right, bottom = range_boundaries(element.getAttribute("ref"))
        self.left, self.right, self.rows = left or 1, right or LAST_COLUMN, range(top or 1, (bottom or LAST_ROW) + 1)

    def meets(self, rows: range) -> bool:
        return self.rows.start < rows.stop and rows.start < self.rows.stop

    def extend_to(self, column: int) -> None:
        first, last = get_column_letter(self.left), get_column_letter(max(self.right, column))
        self._element.setAttribute("ref", f"{first}{self.rows[0]}:{last}{self.rows[-1]}")


def with_columns(
    sheet: GivenSheet, added: Mapping[int, Sequence[str]], shown: Sequence[Sequence[str]], place: str
) -> bytes:
    """Return the workbook with more columns next to its data, inside any table or filter that holds the data.

    Args:
        sheet: The workbook, and the sheet in it.
        added: By their row's number, the new cells. The first row is the header, and all are equally long.
        shown: The text of the sheet's own cells, row by row.
        place: The file to be written, for messages.
    """
    package, data_rows = Package(sheet.workbook), range(min(added), max(added) + 1)
    package.parts[sheet.part], rows = split_sheet(package.parts[sheet.part])
    tables = _tables_of(package, sheet.part, data_rows)
    with package.editing(sheet.part) as root:
        merges = [area for area in map(_Range, elements(root, "mergeCell")) if area.meets(data_rows)]
        edge = max([last_filled_column(rows, data_rows), *(area.right for area in (*tables.values(), *merges))])
        columns = range(edge + 1, edge + 1 + len(added[data_rows[0]]))
        if columns[-1] > LAST_COLUMN:
            raise InputError(f"{place}: the sheet has no room for {len(columns)} more columns. Write CSV.")
        _show_columns(root, columns)
        for dimension in elements(root, "dimension"):
            _Range(dimension).extend_to(columns[-1])
        if filters := [element for element in elements(root, "autoFilter") if _Range(element).meets(data_rows)]:
            for element in (*filters, *elements(root, "sortState")):
                _Range(element).extend_to(columns[-1])
            _extend_filter_name(package, sheet.part, columns[-1])
    texts = {number: dict(zip(columns, cells, strict=True)) for number, cells in added.items()}
    for name, area in tables.items():
        # Of tables that stand side by side, only the last can reach the new columns.
        if not any(other.left > area.right and other.meets(area.rows) for other in tables.values()):
            _extend_table(package, name, columns, texts, shown)
    package.parts[sheet.part] = join_sheet(package.parts[sheet.part], with_texts(rows, texts, data_rows[0], place))
    if package.drop_macros():
        print(f"{place}: an .xlsx cannot hold the workbook's macros, so it has none.", file=sys.stderr)
    return package.as_bytes()


def _tables_of(package: Package, sheet: str, rows: range) -> dict[str, _Range]:
    """Return the range of each of the sheet's tables that has some of these rows, by the name of its part."""
    areas = {}
    for name in package.related(sheet, "table").values():
        with package.editing(name) as table:
            areas[name] = _Range(table)
    return {name: area for name, area in areas.items() if area.meets(rows)}


def _show_columns(sheet: Any, columns: range) -> None:
    """Take the columns out of any group that is hidden or narrow, and make them wide enough for texts."""
    settings = next(iter(elements(sheet, "cols")), None) or add_element(sheet, "cols", elements(sheet, "sheetData")[0])
    for old in elements(settings, "col"):
        first, last = int(old.getAttribute("min")), int(old.getAttribute("max"))
        for low, high in ((first, min(last, columns[0] - 1)), (max(first, columns[-1] + 1), last)):
            if low <= high:
                rest = settings.insertBefore(old.cloneNode(False), old)
                rest.setAttribute("min", str(low))
                rest.setAttribute("max", str(high))
        settings.removeChild(old)
    after = next((col for col in elements(settings, "col") if int(col.getAttribute("min")) > columns[-1]), None)
    add_element(settings, "col", after, min=columns[0], max=columns[-1], width=TEXT_WIDTH, customWidth=1)


def _extend_filter_name(package: Package, sheet: str, column: int) -> None:
    """Extend the hidden name under which the workbook repeats the range of a sheet's filter."""
    parts = package.related(package.main_part, "worksheet")
    with package.editing(package.main_part) as book:
        ids = [
            next(value for (space, key), value in entry.attributes.itemsNS() if space and key == "id")
            for entry in elements(book, "sheet")
        ]
        index = next(str(index) for index, link in enumerate(ids) if parts.get(link) == sheet)
        for name in elements(book, "definedName"):
            if name.getAttribute("name").endswith("_FilterDatabase") and name.getAttribute("localSheetId") == index:
                name.firstChild.data = re.sub(
                    r"(?<=:\$)[A-Z]+(?=(?:\$\d+)?$)",
                    lambda last: max(last[0], get_column_letter(column), key=lambda letters: (len(letters), letters)),
                    name.firstChild.data,
                )


def _extend_table(package: Package, part: str, columns: range, texts: Texts, shown: Sequence[Sequence[str]]) -> None:
    """Extend a table over the new columns and any before them, and put each one's name into `texts`.

    Excel takes a table for damaged unless its header row has exactly its columns' names, and those all differ.
    """
    with package.editing(part) as table:
        area, (listing,) = _Range(table), elements(table, "tableColumns")
        known = elements(listing, "tableColumn")
        taken = {unescaped(column.getAttribute("name")).lower() for column in known}
        header = area.rows[0] if table.getAttribute("headerRowCount") != "0" else None
        given = dict(enumerate(shown[header - 1], 1)) | texts.get(header, {}) if header else texts[min(texts)]
        ids, new = count(1 + max(int(column.getAttribute("id")) for column in known)), []
        for column in range(area.right + 1, columns.stop):
            wanted = given.get(column) or f"Column{column}"
            choices = chain([wanted], (f"{wanted}{number}" for number in count(2)))
            name = next(choice for choice in choices if choice.lower() not in taken)
            taken.add(name.lower())
            held = escaped(name, part).replace("\n", "_x000a_")
            new.append(add_element(listing, "tableColumn", id=next(ids), name=held))
            if header:
                texts.setdefault(header, {})[column] = name
        listing.setAttribute("count", str(len(known) + len(new)))
        for element in (table, *elements(table, "autoFilter"), *elements(table, "sortState")):
            _Range(element).extend_to(columns[-1])
        if table.getAttribute("totalsRowCount") not in ("", "0"):
            texts.pop(area.rows[-1], None)  # Excel refuses a totals row with cells that the table does not declare.
        for query in package.related(part, "queryTable").values():
            _add_unbound_fields(package, query, new)


def _add_unbound_fields(package: Package, part: str, columns: Sequence[Any]) -> None:
    """Declare the new columns to the query that fills a table, as ones that it does not fill."""
    with package.editing(part) as query:
        for refresh in elements(query, "queryTableRefresh"):
            (fields,), first = elements(refresh, "queryTableFields"), int(refresh.getAttribute("nextId") or 1)
            for number, column in enumerate(columns, first):
                add_element(fields, "queryTableField", id=number, dataBound=0, tableColumnId=column.getAttribute("id"))
                column.setAttribute("uniqueName", str(number))
                column.setAttribute("queryTableFieldId", str(number))
            fields.setAttribute("count", str(len(elements(fields, "queryTableField"))))
            refresh.setAttribute("nextId", str(first + len(columns)))
            unbound = int(refresh.getAttribute("unboundColumnsRight") or 0) + len(columns)
            refresh.setAttribute("unboundColumnsRight", str(unbound))
