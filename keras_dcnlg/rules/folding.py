"""The Python half of case folding: the keys of a vocabulary's words."""

import unicodedata


def fold_key(word: str) -> str:
    """Return the key under which `fold` finds a word of a vocabulary, which may be stored composed."""
    return unicodedata.normalize("NFD", word)
