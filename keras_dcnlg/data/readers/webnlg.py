"""WebNLG's XML, from the 2017 challenge to release 3.0."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.data.readers.corpus_records import Entry, read_entries, split_triple, tidy
from keras_dcnlg.data.readers.formats import format_by_opening, register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.readers.jsonfile import has_triple_sets, read_document
from keras_dcnlg.errors import InputError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


@register_format("webnlg", ".xml", opening="<", also_reads=has_triple_sets)
def read_webnlg(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    if options.format and format_by_opening(source) == "json":
        return read_document(source, options)
    elements = enumerate(_entry_elements(source), 1)
    records = ((Origin(source.name, "entry", element.get("eid", number)), element) for number, element in elements)
    return read_entries(records, _entry, options, source.name)


def _entry_elements(source: InputFile) -> Iterator[Element]:
    """Yield each <entry>, which is emptied once it has been used."""
    # Editors leave a stale declaration of the encoding, so the bytes tell.
    text = re.sub(r"^(\s*+)<\?xml[^>]*>", r"\1", source.text())
    depth, has_entries = 0, False
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > source.limits.nesting:
                raise source.limits.exceeded("nesting", source.name)
            if event == "end":
                element.tag = element.tag.rpartition("}")[2]
                if element.tag == "entry":
                    has_entries = True
                    yield element
                    element.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{source.name}: not well-formed XML: {error}. Mend the file there.") from None
    except DefusedXmlException:
        problem = "declares XML entities, which are never expanded. Remove the DOCTYPE."
        raise InputError(f"{source.name}: {problem}") from None
    if not has_entries:
        raise InputError(f"{source.name}: no <entry>, so this is not WebNLG's XML. Save other data as CSV or JSON.")


def _entry(origin: Origin, entry: Element) -> Entry:
    triples = []
    # The enriched release has some of its modified triples under the other tag.
    for element in (*entry.iter("mtriple"), *entry.iterfind("modifiedtripleset/otriple")):
        if len(parts := split_triple(line := tidy(element.text or ""))) != 3:
            raise BadRowError(origin, f"'{line[:80]}' is not a triple. Write it as subject | relation | object.")
        triples.append(parts)
    if not triples:
        raise BadRowError(origin, "no <mtriple>. Add one inside <modifiedtripleset>, or remove the entry.")
    texts = [
        (lex.get("lang") or lex.get(XML_LANG, ""), lex.findtext("text") or lex.text or "") for lex in entry.iter("lex")
    ]
    return Entry(triples, texts, entry.get("eid"), entry.get("category"))
