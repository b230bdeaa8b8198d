"""Parse RDF with rdflib, and turn its graph into one example for each subject. Nothing is fetched."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import rdflib
from rdflib import BNode, Literal
from rdflib.namespace import RDF, RDFS, SKOS
from rdflib.plugins.parsers.notation3 import RDFSink, SinkParser
from rdflib.term import Node

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import Origin
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key

LABELS = (RDFS.label, SKOS.prefLabel)
TEXT_PREDICATES = ("abstract", "comment", "description", "text")
BASE = "http://example.invalid/"  # Relative IRIs need one; only their last part is ever used.
_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)[eE][-+]?\d++|\d*+\.\d++|\d++)")


class _TurtleParser(SinkParser):
    """Keeps a number with no quotes as it is typed, where rdflib would make 7 of 007."""

    def nodeOrLiteral(self, argstr: str, i: int, res: Any) -> int:
        start = self.skipSpace(argstr, i)
        if start >= 0 and (number := _NUMBER.match(argstr, start)):
            res.append(Literal(number[0]))
            return number.end()
        return super().nodeOrLiteral(argstr, max(start, i), res)


class Statements(rdflib.Graph):
    """Parses Turtle, and keeps the statements in the file's order, which rdflib's own stores forget.

    Attributes:
        about: For each subject, its distinct (predicate, value) pairs.
    """

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.about: dict[Node, dict[tuple[Node, Node], None]] = {}
        self._parser = _TurtleParser(RDFSink(self), baseURI=BASE, turtle=True)
        self._parser.startDoc()

    def read(self, text: str) -> None:
        """Add all of a text's statements, or none if it has an error."""
        self._parsed: list[Any] = []
        with _as_typed():
            self._parser.feed(f"{text}\n")
        for subject, predicate, value in self._parsed:
            self.about.setdefault(subject, {})[predicate, value] = None

    def add(self, triple: Any) -> "Statements":
        self._parsed.append(triple)
        return self


@contextmanager
def _as_typed() -> Iterator[None]:
    """Keep literals as typed. rdflib would rewrite "007" as 7, and log a traceback for one that misfits its type."""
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


class Describer:
    """Makes an example of each subject that has facts, with labels in place of IRIs."""

    def __init__(self, statements: Statements, options: ReadOptions, place: str) -> None:
        self.about, self.options, self.place = statements.about, options, place
        self.predicates = {predicate: None for pairs in self.about.values() for predicate, _ in pairs}
        self.text, self.ignored = self._text_predicates(), self._named(options.ignore, "--ignore")

    def examples(self) -> Iterator[Example]:
        objects = {value for pairs in self.about.values() for _, value in pairs}
        for subject in self.about:
            # What is said of a predicate describes the schema, and a blank node that is a value joins its parent.
            if subject in self.predicates or (isinstance(subject, BNode) and subject in objects):
                continue
            name = self._name(subject)
            if triples := [(name, relation, value) for relation, value in self._facts(subject)]:
                references = [str(text) for predicate in self.text for text in self._values(subject, predicate)]
                id = None if isinstance(subject, BNode) else str(subject).removeprefix(BASE)
                with self.options.skipping_bad_row():
                    yield Example.of(triples, references, id=id, origin=Origin(self.place, "subject", name))

    def _facts(self, subject: Node) -> Iterator[tuple[str, str]]:
        """Yield a node's facts. A blank node has no name, so its facts join its parent's, as in "address city"."""
        pending, visited = [("", subject)], {subject}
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
        """Return a predicate's values. Of several languages, the chosen one is kept, else English, else the first."""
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
        """Return the predicates that a flag names, by their IRIs or by the last parts of those."""
        found = []
        for name in names:
            key = column_key(name.rpartition(":")[2])
            matches = [iri for iri in self.predicates if str(iri) == name or column_key(_local_name(iri)) == key]
            if not matches:
                known = ", ".join(map(_local_name, self.predicates))
                raise InputError(f"{self.place}: no predicate '{name}'. Give {flag} one of: {known}.")
            found += matches
        return found

    def _text_predicates(self) -> list[Node]:
        if self.options.text:
            return self._named(self.options.text, "--text")
        facts = (pair for subject, pairs in self.about.items() if subject not in self.predicates for pair in pairs)
        used = dict.fromkeys(predicate for predicate, _ in facts)
        guesses = [predicate for predicate in used if _local_name(predicate).lower() in TEXT_PREDICATES]
        names = ", ".join(map(_local_name, guesses))
        if len(guesses) > 1:
            raise InputError(f"{self.place}: the texts could be any of {names}. Name the predicate with --text.")
        if guesses:
            self.options.note(self.place, f"taking '{names}' as the text; --text names another.")
        return guesses
