"""Records that hold whole triples: our canonical JSON, and that of WebNLG, DART, GEM and Hugging Face."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin, Record
from keras_dcnlg.errors import InputError


def is_canonical(record: dict[str, Any]) -> bool:
    """Return whether the record has triples, even under a misspelt key, which deserves an error."""
    lists = [key.lower() for key, value in record.items() if isinstance(value, list)]
    return "triples" in record or bool(difflib.get_close_matches("triples", lists, cutoff=0.85))


def canonical_example(origin: Origin, record: Any, options: ReadOptions) -> Example:
    fields = {str(key).strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    if "triples" not in fields:
        raise BadRowError(origin, 'no "triples". Write {"triples": [["subject", "relation", "object"]]}.')
    keys = (*(name.lower() for name in options.text), "references", "reference", "text")
    references = next((fields[key] for key in keys if key in fields), ())
    return Example(fields["triples"], references, fields.get("id"), fields.get("category"), origin)


def is_dart(record: dict[str, Any]) -> bool:
    """Return whether the record is DART's, or WebNLG's as GEM or Hugging Face has it."""
    lines = record["input"] if isinstance(record.get("input"), list) else []
    has_lines = bool(lines) and all(isinstance(line, str) and line.count(" | ") > 1 for line in lines)
    return has_lines or "tripleset" in record or "modified_triple_sets" in record


def dart_example(origin: Origin, record: Any) -> Example:
    try:
        if "modified_triple_sets" in record:
            triples = record["modified_triple_sets"]["mtriple_set"][0]
        else:
            triples = record["input"] if "input" in record else record["tripleset"]
        triples = [split_triple(triple) if isinstance(triple, str) else triple for triple in triples]
        texts = record.get("annotations") or record.get("lex") or []
        texts = texts["text"] if isinstance(texts, Mapping) else [annotation["text"] for annotation in texts]
    except (LookupError, TypeError, AttributeError):
        mend = 'Give "tripleset", a list of triples, and "annotations", each a {"text"}.'
        raise BadRowError(origin, f"not a DART record. {mend}") from None
    # GEM's target is one of its references, where it has those.
    texts = texts or record.get("references") or record.get("target") or []
    id = record.get("gem_id", record.get("id", record.get("eid")))
    return Example.of(triples, texts, id=id, category=record.get("category"), origin=origin)


def split_triple(line: str) -> list[str]:
    return line.split(" | " if line.count(" | ") >= 2 else "|", 2)


class Entry(NamedTuple):
    """An input of WebNLG, from its XML or its JSON, with its texts in every language."""

    triples: list[Any]
    texts: list[tuple[str, Any]]  # (language tag, text)
    id: Any
    category: Any


def is_webnlg(record: dict[str, Any]) -> bool:
    return "modifiedtripleset" in _unnumbered(record)


def webnlg_entry(origin: Origin, record: Any) -> Entry:
    try:
        entry = _unnumbered(record)
        triples = [
            [tidy(fact[key]) for key in ("subject", "property", "object")] for fact in entry["modifiedtripleset"]
        ]
        texts = [(str(lex.get("lang") or ""), lex["lex"]) for lex in entry.get("lexicalisations") or ()]
    except (KeyError, TypeError, AttributeError):
        raise BadRowError(
            origin,
            'not a WebNLG entry. Give "modifiedtripleset", a list of {"subject", "property", "object"}, '
            'and "lexicalisations", a list of {"lex"}.',
        ) from None
    return Entry(triples, texts, entry.get("xml_id"), entry.get("category"))


def read_entries(
    records: Iterable[Record], parse: Callable[[Origin, Any], Entry], options: ReadOptions, place: str
) -> Iterator[Example]:
    """Yield the examples of a WebNLG file, with the texts in one language. All are parsed first, to find its tags."""
    entries = []
    for origin, record in records:
        with options.skipping_bad_row():
            entries.append((origin, parse(origin, record)))
    kept = _chosen_tags({tag for _, entry in entries for tag, _ in entry.texts}, options, place)
    for origin, entry in entries:
        with options.skipping_bad_row():
            texts = [tidy(text) for tag, text in entry.texts if tag in kept]
            yield Example.of(entry.triples, texts, id=entry.id, category=entry.category, origin=origin)


def tidy(text: Any) -> Any:
    return " ".join(text.split()) if isinstance(text, str) else text


def _unnumbered(record: dict[str, Any]) -> dict[str, Any]:
    """Unwrap an entry that the release stores as {"17": {...}}."""
    values = list(record.values())
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else record


def _chosen_tags(tags: set[str], options: ReadOptions, place: str) -> set[str]:
    """Return the language tags whose texts are kept. An empty tag stands for texts that name no language."""
    language_of = {tag: tag.lower().replace("_", "-").partition("-")[0] for tag in tags if tag}
    languages, wanted = sorted(set(language_of.values())), options.language
    if not languages or (wanted is None and len(languages) == 1):
        return tags
    if wanted is None:
        wanted, *others = (language for language in languages if language != "en")
        if others:
            raise InputError(f"{place}: has texts in {', '.join(languages)}. Choose one with --language.")
        options.note(place, f"taking the texts in '{wanted}', not their English originals. --language en takes those.")
    if kept := {tag for tag, language in language_of.items() if wanted.lower() in (tag.lower(), language)}:
        return kept
    raise InputError(f"{place}: has no texts in '{wanted}'. Choose a --language from: {', '.join(languages)}.")
