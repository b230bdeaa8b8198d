"""A synthetic table of inns, whose texts show only some mixes of its three flags."""

import random

AMENITIES = {"has_sauna": "sauna", "has_garden": "garden", "has_library": "library"}
TOWNS = [start + end for start in ("Kel", "Tar", "Dun", "Al", "Bren", "Lor") for end in ("mere", "vik", "holm", "sun")]
SHOWN_MIXES = {
    "yyy": "It has a sauna, a garden and a library.",
    "nnn": "It has no sauna, no garden and no library.",
    "ynn": "It has a sauna, but no garden and no library.",
    "nny": "It has a library, but no sauna and no garden.",
    "y--": "It has a sauna.",
    "-n-": "It has no garden.",
}


def inn(number, mix, town="Kelvik"):
    """A row with no text. A mix has y, n or - for each flag."""
    flags = {name: {"y": "yes", "n": "no", "-": ""}[mark] for name, mark in zip(AMENITIES, mix, strict=True)}
    cells = {"town": f"{town}{number}", "owner": f"Owner{number}", "opened": str(1900 + number % 120)}
    return {"name": f"Inn{number}", **cells, **flags}


def text_of(row, flags):
    return f"{row['name']} stands in {row['town']}. It is run by {row['owner']}. It opened in {row['opened']}. {flags}"


def inns(count):
    rng = random.Random(0)
    for number in range(count):
        mix, sentence = rng.choice(list(SHOWN_MIXES.items()))
        row = inn(number, mix, rng.choice(TOWNS))
        yield row | {"text": text_of(row, sentence)}


def flags_said(text):
    """The mix that a text says."""
    return "".join("n" if f"no {word}" in text else "y" if f"a {word}" in text else "-" for word in AMENITIES.values())
