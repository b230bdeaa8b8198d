"""Turtle and N-Triples. rdflib is slow to import, so `rdf_graph` is imported only once such a file is read."""

import re
from collections.abc import Iterator

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.data.readers.formats import register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError


@register_format("turtle", ".ttl", opening=r"(?i:@prefix|@base|prefix\s++\S*:|base\s++<)|<\w++://")
def read_turtle(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    from keras_dcnlg.data.rdf_graph import Describer, Statements

    statements, text = Statements(), source.text()
    try:
        statements.read(text)
    except Exception as error:  # rdflib has many types for bad syntax, IndexError and AssertionError among them.
        place = f", line {error.lines + 1}" if hasattr(error, "lines") else ""
        cause = found[1] if (found := re.search(r"Bad syntax \((.*)\) at", str(error))) else "it cannot be parsed"
        raise InputError(f"{source.name}{place}: not valid Turtle: {cause}. Mend the statement there.") from None
    return Describer(statements, options, source.name).examples()


@register_format("ntriples", ".nt", opening=r"(<[^<>\s]++>|_:\S++)\s*+<\w++:[^<>\s]*+>\s*+[<\"_].*\.\s*$")
def read_ntriples(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    """Read each line as Turtle, so that a bad one can be skipped. rdflib's N-Triples parser refuses valid lines."""
    from keras_dcnlg.data.rdf_graph import Describer, Statements

    statements = Statements()
    for number, line in source.lines():
        with options.skipping_bad_row():
            try:
                statements.read(line)
            except Exception:
                problem = "not an N-Triples statement. Write <s> <p> <o> and a dot."
                raise BadRowError(Origin(source.name, "line", number), problem) from None
    return Describer(statements, options, source.name).examples()
