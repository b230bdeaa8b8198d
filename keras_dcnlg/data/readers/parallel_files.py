"""Corpora that keep inputs and texts in separate files, line for line: WikiBio and RotoWire."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.data.readers.formats import register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key, relation_name

NAME, TITLE, EMPTY = "name", "article_title", "<none>"
BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
BAR = "￨"


@register_format("wikibio", ".box", opening=r"(?![<{\[@])[^\s:]++:\S*+\t[^\s:]++:")
def read_wikibio(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    stem = _plain_name(source).removesuffix(".box")
    columns = Columns(subject=options.subject or NAME, ignore=options.ignore)
    id_file = _beside(source, f"{stem}.id")
    ids = (line.strip() for _, line in id_file.lines()) if id_file else iter(())
    for origin, line, text in _paired(source, *_wikibio_texts(source, stem)):
        id = next(ids, None) or None
        with options.skipping_bad_row():
            triples = _infobox_triples(line, columns, origin)
            yield Example.of(triples, [_untokenise(text.split())], id=id, origin=origin, columns=columns)


def _wikibio_texts(source: InputFile, stem: str) -> tuple[Iterator[str] | None, str]:
    """Return the texts beside a `.box` file, and the name of the file that has a line for each."""
    if summaries := _beside(source, f"{stem}.summary"):
        return (line for _, line in summaries.lines()), summaries.name
    if not (sentences := _beside(source, f"{stem}.sent")):
        return None, ""
    if not (counts := _beside(source, f"{stem}.nb")):
        raise InputError(f"{sentences.name}: {stem}.nb, which counts each article's sentences, is missing. Add it.")
    return _paragraphs(sentences, counts), counts.name


def _paragraphs(sentences: InputFile, counts: InputFile) -> Iterator[str]:
    """Yield each article's sentences as one text. Each line of `counts` says how many the next article has."""
    lines = (line for _, line in sentences.lines())
    for number, count in counts.lines():
        if not re.fullmatch(r"[0-9]{0,9}", count := count.strip()):
            raise InputError(f"{counts.name}, line {number}: not a number of sentences. Write one number a line.")
        paragraph = list(islice(lines, int(count or 0)))
        if len(paragraph) < int(count or 0):
            raise InputError(
                f"{sentences.name}: ends before the sentences of {counts.name}, line {number}. Restore it."
            )
        yield " ".join(paragraph)
    if any(line.strip() for line in lines):
        raise InputError(f"{sentences.name}: has more sentences than {counts.name} counts. Restore them as a pair.")


def _infobox_triples(line: str, columns: Columns, origin: Origin) -> list[tuple[str, str, str]]:
    words: dict[str, list[str]] = {}
    for cell in filter(None, map(str.strip, line.split("\t"))):
        field, colon, word = cell.partition(":")
        if not colon:
            raise BadRowError(origin, f"'{cell[:40]}' is not a field. Write field_1:word, with tabs between fields.")
        if field and word and word != EMPTY:
            words.setdefault(re.sub(r"(?<=.)_[0-9]+$", "", field), []).append(word)
    fields = {relation_name(field): _untokenise(value) for field, value in words.items()}
    keys = {column_key(field): field for field in fields}
    if not (about := keys.get(column_key(columns.subject or NAME)) or keys.get(column_key(TITLE))):
        raise BadRowError(origin, f"has neither '{columns.subject}' nor '{TITLE}'. Add one, or use --subject.")
    subject, ignored = fields.pop(about), set(map(column_key, columns.ignore))
    triples = [(subject, field, value) for field, value in fields.items() if column_key(field) not in ignored]
    # A title that only repeats the name adds nothing, unless it is all there is.
    return [triple for triple in triples if triple[1:] != (TITLE, subject)] or [(subject, TITLE, subject)]


def _untokenise(words: list[str]) -> str:
    """Put the brackets back. The spacing stays, as published scores count on it."""
    return " ".join(BRACKETS.get(word, word) for word in words)


@register_format("rotowire", "src_*.txt", opening=rf"(?![<{{\[@]).*{BAR}")
def read_rotowire(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    name = _plain_name(source)
    summaries = _beside(source, name.replace("src", "tgt", 1)) if "src" in name else None
    texts = (line for _, line in summaries.lines()) if summaries else None
    for origin, line, text in _paired(source, texts, summaries.name if summaries else ""):
        with options.skipping_bad_row():
            yield Example.of([_rotowire_triple(record, origin) for record in line.split()], [text], origin=origin)


def _rotowire_triple(record: str, origin: Origin) -> tuple[str, str, str]:
    parts = record.split(BAR)
    if len(parts) != 4:
        raise BadRowError(origin, f"'{record[:40]}' is not a record. Write value{BAR}entity{BAR}field{BAR}side.")
    value, entity, field, side = parts
    return entity, f"{side} {field}", value


def _beside(source: InputFile, name: str) -> InputFile | None:
    """Return the file of that name next to `source`, gzipped or not, if there is one."""
    paths = [source.path.with_name(name + ending) for ending in ("", ".gz")] if source.path else []
    return next((InputFile(path, source.limits, source.named_encoding) for path in paths if path.is_file()), None)


def _plain_name(source: InputFile) -> str:
    return source.path.name.removesuffix(".gz") if source.path else ""


def _paired(inputs: InputFile, texts: Iterable[str] | None, texts_name: str) -> Iterator[tuple[Origin, str, str]]:
    """Yield each input's origin, line and text. Blank lines count, except at the end of either file."""
    for entry, text in zip_longest(inputs.lines(), texts or ()):
        number, line = entry or (0, "")
        if line.strip() and text is None and texts is not None:
            raise InputError(f"{texts_name}: ends before line {number} of {inputs.name}. Give one text for each input.")
        if not line.strip() and text and text.strip():
            where = f"line {number}" if entry else "the end"
            raise InputError(f"{inputs.name}: has no input at {where}, where {texts_name} has a text. Line them up.")
        if line.strip():
            yield Origin(inputs.name, "line", number), line, text or ""
