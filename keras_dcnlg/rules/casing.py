"""The letter cases in which texts may write a column's values."""

from typing import Literal

import regex

Case = Literal["lower", "title"]
CASES: tuple[Case, ...] = ("lower", "title")
ONE_CASE = r"\P{Ll}*|\P{Lu}*"  # A value such as "McAllen" has its capitals where they belong.


def write_in_case(value: str, case: Case) -> str:
    """Return the value in lower case, or with a capital at the start of each word."""
    if case == "lower":
        return value.lower()
    words = value.lower().split(" ")
    return " ".join(word[:1].upper() + word[1:] for word in words) if regex.fullmatch(ONE_CASE, value) else value
