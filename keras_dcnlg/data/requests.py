"""An example as one string: the request that the SavedModel takes, and a line of canonical JSON."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.errors import InputError

ESCAPED = {"\\": r"\\", "|": r"\|", "\n": r"\n"}
ESCAPES = str.maketrans(ESCAPED)
_NEEDS_ESCAPE = re.compile(f"[{re.escape(''.join(ESCAPED))}]")


def to_request(lines: Iterable[Sequence[str]]) -> str:
    """Return one triple a line, as `subject | relation | object`; or one cell a line, as `column | value`."""
    lines = list(lines)
    if _NEEDS_ESCAPE.search("".join(chain.from_iterable(lines))):  # Seldom, and `translate` is slow.
        lines = [[part.translate(ESCAPES) for part in line] for line in lines]
    return "\n".join(map(" | ".join, lines))


def unescape(part: str) -> str:
    """Undo the escapes that `to_request` puts in a subject, a relation or an object."""
    return re.sub(r"\\([\\|n])", lambda escape: escape[1].replace("n", "\n"), part)


def to_context(turns: Iterable[tuple[Iterable[Triple], str]]) -> str:
    """Return the context for earlier turns, the latest last: each one's triples, then the line `| | text`."""
    return to_request(line for triples, text in turns for line in (*triples, Triple("", "", text)))


def previous_turns(turns: Sequence[tuple[Example, str]], example: Example, count: int) -> str:
    """Return the context of `example`: the last `count` of the earlier turns, less any that have its own input."""
    recent = turns[max(len(turns) - count, 0) :]
    return to_context((other.triples, text) for other, text in recent if set(other.triples) != set(example.triples))


def training_contexts(examples: Iterable[Example], count: int) -> Iterator[str]:
    """Yield the context for each reference. An earlier input's first reference stands in for its generated text."""
    turns: deque[tuple[Example, str]] = deque(maxlen=count)
    for example in examples:
        yield from [previous_turns(list(turns), example, count)] * len(example.references)
        turns.extend((example, text) for text in example.references[:1])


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


def to_json(example: Example) -> str:
    """Return the example as one line of canonical JSON Lines."""
    record = {key: value for key in ("id", "triples", "references", "category") if (value := getattr(example, key))}
    return json.dumps(record, ensure_ascii=False)
