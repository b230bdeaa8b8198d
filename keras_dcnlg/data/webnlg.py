"""WebNLG's XML."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from keras_dcnlg.data.example import Example
from keras_dcnlg.errors import InputError


def read_webnlg_xml(text: str, name: str) -> Iterator[Example]:
    try:
        root = ElementTree.fromstring(re.sub(r"^(\s*)<\?xml[^>]*>", r"\1", text))
    except ElementTree.ParseError as error:
        raise InputError(f"{name}: not well-formed XML: {error}. Mend the file there.") from None
    except DefusedXmlException:
        raise InputError(f"{name}: declares XML entities, which are never expanded. Remove the DOCTYPE.") from None
    for number, entry in enumerate(root.iter("entry"), 1):
        yield _example(entry, f"{name}, entry {entry.get('eid', number)}")


def _example(entry: Element, origin: str) -> Example:
    triples = []
    for element in entry.iter("mtriple"):
        line = " ".join((element.text or "").split())
        parts = line.split(" | " if line.count(" | ") >= 2 else "|", 2)
        if len(parts) != 3:
            raise InputError(f"{origin}: '{line}' is not a triple. Write it as subject | relation | object.")
        triples.append(parts)
    if not triples:
        raise InputError(f"{origin}: no <mtriple>. Add one inside <modifiedtripleset>, or remove the entry.")
    references = [" ".join((lex.findtext("text") or lex.text or "").split()) for lex in entry.iter("lex")]
    return Example.of(triples, references, id=entry.get("eid"), category=entry.get("category"), origin=origin)
