"""What the commands print."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """A value may bring a line break into a text, but each text must stay on its input's line."""
    return " ".join(text.splitlines())
