"""A workbook as a zip of XML parts, and Excel's escapes for what XML cannot hold."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from defusedxml import minidom

from keras_dcnlg.errors import InputError

PLAIN_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
LONGEST_CELL, LAST_ROW, LAST_COLUMN = 32_767, 1_048_576, 16_384  # Excel's limits.
TEXT_WIDTH = 60  # Of a column of texts, in characters.
# An underscore is escaped where it would be read as the start of an escape.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class Package:
    """The parts of a workbook, by name. One that is not edited keeps its bytes."""

    def __init__(self, workbook: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        self.main_part = next(iter(self.related("", "officeDocument").values()))

    def as_bytes(self) -> bytes:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.parts.items():
                archive.writestr(name, content)
        return packed.getvalue()

    @contextmanager
    def editing(self, name: str) -> Iterator[Any]:
        """Yield the root element of a part, and keep any change to it."""
        document = minidom.parseString(self.parts[name])
        before = document.toxml("utf-8")
        yield document.documentElement
        if (after := document.toxml("utf-8")) != before:
            self.parts[name] = after

    def related(self, name: str, kind: str) -> dict[str, str]:
        """Return the names of the parts of one kind, such as "table", that a part refers to, by the links' ids."""
        links = minidom.parseString(self.parts.get(_links_of(name), b"<none/>"))
        return {
            link.getAttribute("Id"): posixpath.normpath(
                posixpath.join("/", posixpath.dirname(name), link.getAttribute("Target"))
            ).lstrip("/")
            for link in elements(links, "Relationship")
            if link.getAttribute("Type").endswith(f"/{kind}")
        }

    def drop_macros(self) -> bool:
        """Make it a plain workbook, as Excel refuses an `.xlsx` of any other type. Returns whether it had macros."""
        macros = self.related(self.main_part, "vbaProject")
        with self.editing(_links_of(self.main_part)) as links:
            for link in elements(links, "Relationship"):
                if link.getAttribute("Id") in macros:
                    links.removeChild(link)
        self.parts = {name: content for name, content in self.parts.items() if "vbaProject" not in name}
        with self.editing("[Content_Types].xml") as types:
            for entry in (*elements(types, "Default"), *elements(types, "Override")):
                if entry.getAttribute("PartName") == f"/{self.main_part}":
                    entry.setAttribute("ContentType", PLAIN_WORKBOOK)
                elif "vbaProject" in entry.getAttribute("ContentType"):
                    types.removeChild(entry)
        return bool(macros)


def elements(parent: Any, tag: str) -> list[Any]:
    """Return the elements of a name under a parent, whatever their namespace."""
    return list(parent.getElementsByTagNameNS("*", tag))


def add_element(parent: Any, tag: str, before: Any = None, **attributes: object) -> Any:
    """Add an element in the parent's namespace, at the end or before one of its children, and return it."""
    name = f"{parent.prefix}:{tag}" if parent.prefix else tag
    element = parent.insertBefore(parent.ownerDocument.createElementNS(parent.namespaceURI, name), before)
    for key, value in attributes.items():
        element.setAttribute(key, str(value))
    return element


def _links_of(name: str) -> str:
    return posixpath.join(posixpath.dirname(name), "_rels", f"{posixpath.basename(name)}.rels")


def escaped(text: str, place: str) -> str:
    """Return text as a workbook holds it. Raises `InputError`, naming the `place`, if it is too long for a cell."""
    held = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(held) > LONGEST_CELL:
        raise InputError(f"{place}: a workbook cannot hold its {len(text):,} characters. Write CSV.")
    return held


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
