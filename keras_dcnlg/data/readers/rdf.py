"""Turtle and N-Triples through rdflib: one example for each subject. Nothing is fetched."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import rdflib
from rdflib import BNode, Literal, URIRef
from rdflib.compat import decodeUnicodeEscape
from rdflib.namespace import RDF, RDFS, SKOS
from rdflib.plugins.parsers.notation3 import RDFSink, SinkParser
from rdflib.term import Node

from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key

LABELS = (RDFS.label, SKOS.prefLabel)
TEXT_PREDICATES = ("abstract", "comment", "description", "text")
BASE = "http://example.invalid/"  # Relative IRIs need one; only their last part is ever used.
_IRI, _BLANK = r'<[^<>"\s]*+>', r'_:[^\s<>".#]++(?:\.++[^\s<>".#]++)*+'
_LITERAL = rf'"(?:[^"\\]|\\.)*+"(?:\s*+(?:@[A-Za-z]++(?:-[A-Za-z0-9]++)*+|\^\^\s*+{_IRI}))?'
_STATEMENT = re.compile(rf"\s*+({_IRI}|{_BLANK})\s*+({_IRI})\s*+({_IRI}|{_BLANK}|{_LITERAL})\s*+\.\s*+(?:#.*)?")
_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)[eE][-+]?\d++|\d*+\.\d++|\d++)")


class _TurtleParser(SinkParser):
    """Keeps a number with no quotes as it is typed, where rdflib would make 7 of 007."""

    def nodeOrLiteral(self, argstr: str, i: int, res: Any) -> int:
        start = self.skipSpace(argstr, i)
        if start >= 0 and (number := _NUMBER.match(argstr, start)):
            res.append(Literal(number[0]))
            return number.end()
        return super().nodeOrLiteral(argstr, max(start, i), res)


class _Statements(rdflib.Graph):
    """Keeps statements in the file's order, which rdflib's own stores forget."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.about: dict[Node, dict[tuple[Node, Node], None]] = {}

    def add(self, triple: Any) -> "_Statements":
        self.about.setdefault(triple[0], {})[triple[1:]] = None
        return self


def read_turtle(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    graph, text = _Statements(), source.text()
    try:
        with _as_typed():
            _TurtleParser(RDFSink(graph), baseURI=BASE, turtle=True).loadBuf(f"{text}\n")
    except (
        Exception
    ) as error:  # rdflib reports bad syntax through many types, IndexError and AssertionError among them.
        place = f", line {error.lines + 1}" if hasattr(error, "lines") else ""
        cause = found[1] if (found := re.search(r"Bad syntax \((.*)\) at", str(error))) else "it cannot be parsed"
        raise InputError(f"{source.name}{place}: not valid Turtle: {cause}. Mend the statement there.") from None
    yield from _Describer(graph, source, options).examples()


def read_ntriples(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    graph = _Statements()
    for number, line in source.lines():
        try:
            if statement := _STATEMENT.fullmatch(line):
                graph.add(tuple(map(_term, statement.groups())))
            elif line.strip()[:1] not in ("", "#"):
                raise ValueError
        except ValueError:  # Also for an escape that is no character.
            yield InputError(f"{source.name}, line {number}: not an N-Triples statement. Write <s> <p> <o> and a dot.")
    yield from _Describer(graph, source, options).examples()


def _term(text: str) -> Node:
    """Return one term of N-Triples. rdflib's own parser refuses valid lines, such as those with no spaces."""
    if text.startswith("_:"):
        return BNode(text[2:])
    if text.startswith("<"):
        with _as_typed():
            return URIRef(decodeUnicodeEscape(text[1:-1]))
    value, _, suffix = text[1:].rpartition('"')
    return Literal(decodeUnicodeEscape(value), lang=suffix.strip()[1:] if suffix.strip().startswith("@") else None)


@contextmanager
def _as_typed() -> Iterator[None]:
    """Keep literals as typed.

    rdflib would rewrite "007" as 7, and log a traceback for each that does not fit its type.
    """
    normalise, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False
    log = logging.getLogger("rdflib.term")
    disabled, log.disabled = log.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        rdflib.NORMALIZE_LITERALS, log.disabled = normalise, disabled


def _local_name(term: Node) -> str:
    return unquote(re.split(r"[#/]", str(term).rstrip("#/"))[-1]) or str(term)


class _Describer:
    def __init__(self, graph: _Statements, source: InputFile, options: ReadOptions) -> None:
        self.about, self.source, self.options = graph.about, source, options
        # What is said of a predicate or a class describes the schema, not a thing to write about.
        self.predicates = {predicate: None for pairs in self.about.values() for predicate, _ in pairs}
        self.text, self.ignored = self._text_predicates(), self._named(options.ignore, "--ignore")

    def examples(self) -> Iterator[Example | InputError]:
        objects = {value for pairs in self.about.values() for _, value in pairs}
        for subject in self.about:
            if subject in self.predicates or (isinstance(subject, BNode) and subject in objects):
                continue
            name = self._name(subject)
            origin = f"{self.source.name}, subject {name}"
            try:
                triples = [Triple(name, relation, value) for relation, value in self._facts(subject, {subject})]
                if triples:
                    references = [str(text) for predicate in self.text for text in self._values(subject, predicate)]
                    id = None if isinstance(subject, BNode) else str(subject).removeprefix(BASE)
                    yield Example.of(triples, references, id=id, origin=origin)
            except InputError as error:
                yield error

    def _facts(self, subject: Node, visited: set[Node]) -> Iterator[tuple[str, str]]:
        """Yield a node's facts. A blank node has no name, so its facts join its parent's, as in "address city"."""
        pending = [("", subject)]
        while pending:
            prefix, node = pending.pop(0)
            for predicate in dict.fromkeys(predicate for predicate, _ in self.about.get(node, ())):
                if predicate in self.ignored or (node == subject and predicate in (*LABELS, *self.text)):
                    continue
                relation = prefix if predicate in (RDF.first, RDF.rest) else f"{prefix} {self._name(predicate)}".strip()
                for value in self._values(node, predicate):
                    if isinstance(value, BNode):
                        if value not in visited:
                            visited.add(value)
                            pending.append((relation, value))
                    elif value != RDF.nil and (name := self._name(value).strip()):
                        yield relation, name

    def _values(self, subject: Node, predicate: Node) -> list[Node]:
        """Return the values to keep: of literals in several languages, those in the chosen one, else English, else the
        first.
        """
        values = [value for other, value in self.about.get(subject, ()) if other == predicate]
        tags = [value.language.lower() if isinstance(value, Literal) and value.language else "" for value in values]
        wanted = (self.options.language or "en").lower()
        fitting = {tag for tag in tags if tag == wanted or tag.startswith(f"{wanted}-")}
        if not fitting and not (self.options.language and predicate in self.text):
            fitting = {next(filter(None, tags), "")}
        return [value for value, tag in zip(values, tags, strict=True) if not tag or tag in fitting]

    def _name(self, term: Node) -> str:
        if isinstance(term, Literal):
            return str(term)
        labels = [str(label) for predicate in LABELS for label in self._values(term, predicate) if str(label).strip()]
        return labels[0] if labels else "it" if isinstance(term, BNode) else _local_name(term)

    def _named(self, names: tuple[str, ...], flag: str) -> list[Node]:
        found = []
        for name in names:
            key = column_key(name.rpartition(":")[2])
            matches = [one for one in self.predicates if str(one) == name or column_key(_local_name(one)) == key]
            if not matches:
                known = ", ".join(map(_local_name, self.predicates))
                raise InputError(f"{self.source.name}: no predicate '{name}'. Give {flag} one of: {known}.")
            found += matches
        return found

    def _text_predicates(self) -> list[Node]:
        if self.options.text:
            return self._named(self.options.text, "--text")
        used = {
            one: None for subject, pairs in self.about.items() if subject not in self.predicates for one, _ in pairs
        }
        guesses = [predicate for predicate in used if _local_name(predicate).lower() in TEXT_PREDICATES]
        names = ", ".join(map(_local_name, guesses))
        if len(guesses) > 1:
            raise InputError(f"{self.source.name}: the texts could be any of {names}. Name the predicate with --text.")
        if guesses:
            self.options.note(self.source.name, f"taking '{names}' as the text; --text names another.")
        return guesses
