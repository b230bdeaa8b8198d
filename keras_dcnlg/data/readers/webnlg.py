"""WebNLG's XML and JSON, from the 2017 challenge to release 3.0."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from keras_dcnlg.data.example import Example, attempt
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.readers.language_tags import choose_language
from keras_dcnlg.errors import InputError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Entry(NamedTuple):
    triples: list[Any]
    texts: list[tuple[str, Any]]  # (language tag, text)
    labels: dict[str, Any]


def read_webnlg_xml(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    entries = [
        _xml_entry(entry, f"{source.name}, entry {entry.get('eid', number)}")
        for number, entry in enumerate(_elements(source), 1)
    ]
    if not entries:
        raise InputError(f"{source.name}: no <entry>, so this is not WebNLG's XML. Save other data as CSV or JSON.")
    return _examples(entries, options, source.name)


def read_webnlg_records(
    records: Iterable[tuple[str, Any] | InputError], options: ReadOptions, place: str
) -> Iterator[Example | InputError]:
    entries = [record if isinstance(record, InputError) else _json_entry(*record) for record in records]
    return _examples(entries, options, place)


def is_webnlg_record(record: dict[str, Any]) -> bool:
    return "modifiedtripleset" in _unnumbered(record)


def _examples(entries: list[Entry | InputError], options: ReadOptions, place: str) -> Iterator[Example | InputError]:
    tags = (tag for entry in entries if isinstance(entry, Entry) for tag, _ in entry.texts)
    kept = choose_language(tags, options, place)
    for entry in entries:
        if isinstance(entry, InputError):
            yield entry
        else:
            yield attempt(entry.triples, [_tidy(text) for tag, text in entry.texts if tag in kept], **entry.labels)


def _elements(source: InputFile) -> Iterator[Element]:
    """Yield each <entry>, which is emptied once it has been used."""
    # Editors leave a stale declaration of the encoding, so the bytes tell.
    text = re.sub(r"^(\s*+)<\?xml[^>]*>", r"\1", source.text())
    depth = 0
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > source.limits.nesting:
                raise source.limits.exceeded("nesting", source.name)
            if event == "end":
                element.tag = element.tag.rpartition("}")[2]
                if element.tag == "entry":
                    yield element
                    element.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{source.name}: not well-formed XML: {error}. Mend the file there.") from None
    except DefusedXmlException:
        raise InputError(
            f"{source.name}: declares XML entities, which are never expanded. Remove the DOCTYPE."
        ) from None


def split_triple(line: str) -> list[str]:
    return line.split(" | " if line.count(" | ") >= 2 else "|", 2)


def _xml_entry(entry: Element, origin: str) -> Entry | InputError:
    triples = []
    # The enriched release has some of its modified triples under the other tag.
    for element in (*entry.iter("mtriple"), *entry.iterfind("modifiedtripleset/otriple")):
        if len(parts := split_triple(line := _tidy(element.text or ""))) != 3:
            return InputError(f"{origin}: '{line[:80]}' is not a triple. Write it as subject | relation | object.")
        triples.append(parts)
    if not triples:
        return InputError(f"{origin}: no <mtriple>. Add one inside <modifiedtripleset>, or remove the entry.")
    texts = [
        (lex.get("lang") or lex.get(XML_LANG, ""), lex.findtext("text") or lex.text or "") for lex in entry.iter("lex")
    ]
    return Entry(triples, texts, {"id": entry.get("eid"), "category": entry.get("category"), "origin": origin})


def _json_entry(origin: str, record: Any) -> Entry | InputError:
    try:
        entry = _unnumbered(record)
        triples = [[_tidy(one[key]) for key in ("subject", "property", "object")] for one in entry["modifiedtripleset"]]
        texts = [(str(lex.get("lang") or ""), lex["lex"]) for lex in entry.get("lexicalisations") or ()]
    except (KeyError, TypeError, AttributeError):
        return InputError(
            f'{origin}: not a WebNLG entry. Give "modifiedtripleset", a list of {{"subject", "property", "object"}}, '
            'and "lexicalisations", a list of {"lex"}.'
        )
    return Entry(triples, texts, {"id": entry.get("xml_id"), "category": entry.get("category"), "origin": origin})


def _unnumbered(record: dict[str, Any]) -> dict[str, Any]:
    """Unwrap an entry that the release stores as {"17": {...}}."""
    values = list(record.values())
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else record


def _tidy(text: Any) -> Any:
    return " ".join(text.split()) if isinstance(text, str) else text


def is_corpus_record(record: Mapping[str, Any]) -> bool:
    lines = record.get("input")
    has_lines = (
        isinstance(lines, list) and bool(lines) and all(isinstance(one, str) and one.count(" | ") > 1 for one in lines)
    )
    return has_lines or "tripleset" in record or "modified_triple_sets" in record


def from_corpus_record(record: Any, origin: str) -> Example | InputError:
    try:
        if "modified_triple_sets" in record:
            triples = record["modified_triple_sets"]["mtriple_set"][0]
        else:
            triples = record["input"] if "input" in record else record["tripleset"]
        triples = [split_triple(one) if isinstance(one, str) else one for one in triples]
        texts = record.get("annotations") or record.get("lex") or []
        texts = texts["text"] if isinstance(texts, Mapping) else [annotation["text"] for annotation in texts]
    except (LookupError, TypeError, AttributeError):
        return InputError(
            f'{origin}: not a DART record. Give "tripleset", a list of triples, and "annotations", each a {{"text"}}.'
        )
    # GEM's target is one of its references, where it has those.
    texts = texts or record.get("references") or record.get("target") or []
    labels = {"id": record.get("gem_id", record.get("id", record.get("eid"))), "category": record.get("category")}
    return attempt(triples, texts, **labels, origin=origin)
