"""The language of a training set: as the settings name it, or else detected."""

from collections.abc import Sequence

import regex

from keras_dcnlg.data.example import Example, values_of
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import Language, get_language
from keras_dcnlg.language.detection import detect_language

SAMPLE = 200
_WORD = regex.compile(r"(?V1)[\p{Latin}\pM]+|[[\pL\pM]--\p{Latin}]+")  # In Chinese, no space stands after a Latin name.


def language_of(examples: Sequence[Example], tag: str | None) -> Language:
    """Return the language that `tag` names, or else that of the references' own words, since names would mislead."""
    if tag is not None:
        return get_language(tag)
    texts = []
    for example in evenly_spaced(examples, SAMPLE):
        given = set(_WORD.findall(" ".join(values_of(example.triples)).lower()))
        texts.append(" ".join(word for word in _WORD.findall(example.references[0]) if word.lower() not in given))
    return detect_language(dict.fromkeys(texts))
