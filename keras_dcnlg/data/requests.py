"""The one-string form of an input that the SavedModel takes."""

import re
from collections.abc import Iterable, Sequence

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.errors import InputError

ESCAPED = {"\\": r"\\", "|": r"\|", "\n": r"\n"}
ESCAPES = str.maketrans(ESCAPED)


def to_request(triples: Iterable[Triple]) -> str:
    """One triple a line, as `subject | relation | object`."""
    return "\n".join(" | ".join(part.translate(ESCAPES) for part in triple) for triple in triples)


def to_context(turns: Iterable[tuple[Iterable[Triple], str]]) -> str:
    """Earlier inputs with their texts, the latest last: each one's triples, and then the line `| | text`."""
    return to_request(line for triples, text in turns for line in (*triples, Triple("", "", text)))


def previous_turns(turns: Sequence[tuple[Example, str]], example: Example, count: int) -> str:
    """The context of `example`: the last `count` of the earlier turns, less any that have its own input."""
    recent = turns[max(len(turns) - count, 0) :]
    return to_context((other.triples, text) for other, text in recent if set(other.triples) != set(example.triples))


def unescape(part: str) -> str:
    return re.sub(r"\\([\\|n])", lambda escape: escape[1].replace("n", "\n"), part)


def checked_requests(examples: Sequence[Example], limits: DataConfig) -> list[str]:
    """Each example's request. Raises `InputError` for one that a model with these limits would refuse."""
    requests = [to_request(example.triples) for example in examples]
    for index, (example, request) in enumerate(zip(examples, requests, strict=True)):
        for size, unit, key in (
            (len(example.triples), "triples", "max_triples"),
            (len(request.encode()), "bytes", "max_request_bytes"),
        ):
            if size > (limit := getattr(limits, key)):
                raise InputError(
                    f"{example.place(index)}: {size:,} {unit} are over the limit of {limit:,}. "
                    f"Split the input, or train with --set data.{key}={size}."
                )
    return requests
