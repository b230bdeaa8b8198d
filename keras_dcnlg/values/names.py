"""How a sentence says the name of a column or a relation.

What joins the words of an identifier becomes a space. Every other sign stays, as it may be a unit or a comparison.
"""

import regex

URI = r"^<?https?://\S*[/#]([^/#>]+)>?$"
KEBAB_CASE, HYPHEN = r"[^ ]*\pL{2}-\pL{3}[^ ]*", r"(\pL)-"  # Not "Wi-Fi", "e-mail" or "full-time staff".
# Each pattern with its replacement. One that is applied twice can overlap with itself.
SPACING = (
    (r"^[\[<]([^\[\]<>]+)[\]>]$", r"\1"),  # Brackets around the whole name are markup.
    *[(r"(\pL\p{Ll})(\p{Lu})", r"\1 \2")] * 2,  # Not "kWh".
    (r"([0-9]|\p{Lu}{2})(\p{Lu}\p{Ll}{2})", r"\1 \2"),
    *[(r"(\pL{2})[.:](\pL)", r"\1 \2")] * 2,
    (r'[\t\n\f\r\p{Z}_{}"]+', " "),
    (r"^ |[ .:?!*]+$", ""),
)
CAPITALISED = r"\p{Lu}[^\p{Lu}0-9]*"  # Only such a word loses its capital: "GDP", "Q1" and "(Hz)" keep theirs.


def name_phrase(name: str) -> str:
    """Return a name as running text: "birth place" for `birthPlace`, and "top speed (km/h)" for `Top_Speed (km/h)`."""
    spaced = regex.sub(URI, r"\1", name)
    if regex.fullmatch(KEBAB_CASE, spaced):
        spaced = regex.sub(HYPHEN, r"\1 ", spaced)
    for pattern, rewrite in SPACING:
        spaced = regex.sub(pattern, rewrite, spaced)
    return " ".join(word.lower() if regex.fullmatch(CAPITALISED, word) else word for word in spaced.split(" ")) or name
