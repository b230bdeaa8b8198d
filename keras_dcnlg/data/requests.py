"""An example as one string: the request that the SavedModel takes, and a line of canonical JSON."""

import difflib
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.example import Example, Triple, attempt
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.errors import InputError

ESCAPED = {"\\": r"\\", "|": r"\|", "\n": r"\n"}
ESCAPES = str.maketrans(ESCAPED)
_NEEDS_ESCAPE = re.compile(f"[{re.escape(''.join(ESCAPED))}]")
KEYS = ("id", "triples", "references", "category")


def to_request(lines: Iterable[Sequence[str]]) -> str:
    """Return one triple a line, as `subject | relation | object`; or one cell a line, as `column | value`."""
    lines = list(lines)
    if _NEEDS_ESCAPE.search("".join(chain.from_iterable(lines))):  # Seldom, and `translate` is slow.
        lines = [[part.translate(ESCAPES) for part in line] for line in lines]
    return "\n".join(map(" | ".join, lines))


def to_context(turns: Iterable[tuple[Iterable[Triple], str]]) -> str:
    """Return the context for earlier turns, the latest last: each one's triples, then the line `| | text`."""
    return to_request(line for triples, text in turns for line in (*triples, Triple("", "", text)))


def previous_turns(turns: Sequence[tuple[Example, str]], example: Example, count: int) -> str:
    """Return the context of `example`: the last `count` of the earlier turns, less any that have its own input."""
    recent = turns[max(len(turns) - count, 0) :]
    return to_context((other.triples, text) for other, text in recent if set(other.triples) != set(example.triples))


def training_contexts(examples: Iterable[Example], count: int) -> Iterator[str]:
    """Yield the context for each reference.

    In training, a first reference stands in for the text that was generated.
    """
    turns: deque[tuple[Example, str]] = deque(maxlen=count)
    for example in examples:
        yield from [previous_turns(list(turns), example, count)] * len(example.references)
        turns.extend((example, text) for text in example.references[:1])


def unescape(part: str) -> str:
    return re.sub(r"\\([\\|n])", lambda escape: escape[1].replace("n", "\n"), part)


def checked_requests(examples: Iterable[Example], limits: DataConfig, start: int = 0) -> list[str]:
    """Return each example's request. `start` is the first one's index in its corpus."""
    return [checked_request(example, limits, index) for index, example in enumerate(examples, start)]


def checked_request(example: Example, limits: DataConfig, index: int) -> str:
    """Return an example's request, or raise `InputError` if a model with these limits would refuse it."""
    request = to_request(example.triples)
    for size, unit, key in (
        (len(example.triples), "triples", "max_triples"),
        (len(request.encode()), "bytes", "max_request_bytes"),
    ):
        if size > (limit := getattr(limits, key)):
            raise InputError(
                f"{example.place(index)}: {size:,} {unit} are over the limit of {limit:,}. "
                f"Split the input, or train with --set data.{key}={size}."
            )
    return request


def is_canonical(record: dict[str, Any]) -> bool:
    """Return whether the record has triples, even under a misspelt key, which deserves an error."""
    lists = [key.lower() for key, value in record.items() if isinstance(value, list)]
    return "triples" in record or bool(difflib.get_close_matches("triples", lists, cutoff=0.85))


def from_json(record: Any, origin: str, options: ReadOptions) -> Example | InputError:
    fields = {str(key).strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    if "triples" not in fields:
        return InputError(f'{origin}: no "triples". Write {{"triples": [["subject", "relation", "object"]]}}.')
    keys = (*(name.lower() for name in options.text), "references", "reference", "text")
    references = next((fields[key] for key in keys if key in fields), ())
    return attempt(fields["triples"], references, id=fields.get("id"), category=fields.get("category"), origin=origin)


def to_json(example: Example) -> str:
    """Return the example as one line of canonical JSON Lines."""
    record: dict[str, Any] = {key: value for key in KEYS if (value := getattr(example, key))}
    return json.dumps(record, ensure_ascii=False)
