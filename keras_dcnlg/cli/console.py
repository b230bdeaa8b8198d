"""What the commands print."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """Replace line breaks with spaces, so that each text stays on its input's line."""
    return " ".join(text.splitlines())
