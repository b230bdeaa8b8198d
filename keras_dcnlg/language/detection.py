"""Which language the references are in."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from keras_dcnlg.errors import InputError
from keras_dcnlg.language.base import Language, get_language

LEAST_PROBABILITY = 0.2  # If py3langid is less sure than this, the neutral rules are safer.


def detect_language(texts: Iterable[str]) -> Language:
    """Return the language of the texts, or the neutral one if they are too few to tell."""
    tag, probability = _identifier().classify(" ".join(texts))
    with suppress(InputError):  # The identifier knows a few languages that Babel does not.
        if probability >= LEAST_PROBABILITY:
            return get_language(tag)
    return Language()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # Not needed to generate.

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
