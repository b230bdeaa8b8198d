"""Split one of Excel's number formats into sections and codes, and pick the section for a value."""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

LONGEST_FORMAT = 255  # Excel's own.
_PART = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|(?P<blank>_.)|\*.|\[(?P<bracket>[^\]]*)\]?'
    r"|(?P<code>(?i:general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|g+|e+|b+|a{3,})|[0#?.,%@/;])|(?P<other>.)",
    re.S,
)
_CONDITION = re.compile(r"(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)")
_TESTS = {"<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_COLOUR = re.compile(r"(?i)black|blue|cyan|green|magenta|red|white|yellow|colou?r ?\d+")


class UnshownError(ValueError):
    """The format has something that cannot be shown here as Excel shows it."""


class Part(NamedTuple):
    code: str  # In lower case, such as "0", "mm" or "[h]"; or "" for literal text.
    text: str


class Section(NamedTuple):
    parts: list[Part]
    conditions: list[tuple[str, float]]
    options: list[str]  # What else stood in brackets, such as a locale's code.

    def has(self, *codes: str) -> bool:
        return any(part.code in codes for part in self.parts)

    def marks(self) -> set[str]:
        """Return the characters that it puts beside the digits."""
        return set("".join(part.text for part in self.parts if not part.code)) - {" "}


@lru_cache(1024)
def sections_of(format: str) -> list[Section]:
    sections = [Section([], [], [])]
    for found in _PART.finditer(format[:LONGEST_FORMAT]):
        parts, conditions, options = sections[-1]
        if found["code"] == ";":
            sections.append(Section([], [], []))
        elif found["code"]:
            parts.append(Part(found["code"].lower(), found["code"]))
        elif (inside := found["bracket"]) is None:
            parts.append(Part("", found["quoted"] or found["escaped"] or found["other"] or " " * bool(found["blank"])))
        elif condition := _CONDITION.fullmatch(inside):
            conditions.append((condition[1], float(condition[2])))
        elif re.fullmatch("(?i)h+|m+|s+", inside):
            parts.append(Part(f"[{inside[0].lower()}]", inside))
        elif inside.startswith("$"):
            currency, _, locale = inside[1:].partition("-")
            parts.append(Part("", currency))
            options += [f"-{locale}"] * bool(locale)
        elif not _COLOUR.fullmatch(inside):
            options.append(inside)
    return sections


def section_for(number: float, format: str) -> tuple[Section, bool]:
    """Return the section that shows a number, and whether a minus sign is still to be put before it."""
    sections = [one for one in sections_of(format)[:3] if not one.has("@")] or sections_of("General")
    usual = [[], [], [(">=", 0.0), ("<", 0.0)], [(">", 0.0), ("<", 0.0)]][len(sections)]
    is_conditional = any(one.conditions for one in sections)
    for place, section in enumerate(sections):
        is_last = place == len(sections) - 1
        own = section.conditions or ([] if is_last and is_conditional else usual[place : place + 1])
        if all(_TESTS[test](number, limit) for test, limit in own):
            is_negative = any(
                (test == "<" and limit <= 0) or (test in ("<=", "=") and limit < 0) for test, limit in own
            )
            if number >= 0 or not is_negative:
                return section, number < 0
            # A section for negative numbers may say so with brackets or words. A colour alone would be lost.
            return section, section.marks() <= section_for(-number, format)[0].marks()
    return sections_of("General")[0], number < 0
