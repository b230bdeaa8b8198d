"""The errors and warnings that a user can act on, unlike those of a bug."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad data, settings or saved files. The message names the place and the cause, and says what to do."""


class TrainingStoppedError(RuntimeError):
    """A full disk or a lost worker ended training. What was finished is kept, and `resume` goes on from there."""


class DataWarning(UserWarning):
    """The data was used, but not exactly as given."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Say which of `known` a misspelt `name` probably meant, or list them all."""
    choices = list(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}."
