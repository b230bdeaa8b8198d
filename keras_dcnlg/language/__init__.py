"""What the toolkit knows of languages. `Language` is neutral, and each module here adds to it for one language."""

from keras_dcnlg.language.base import (
    UNDETERMINED,
    Agreement,
    ClauseWords,
    Contraction,
    Gender,
    Language,
    Predicate,
    get_language,
)
from keras_dcnlg.language.detection import detect_language

__all__ = [
    "UNDETERMINED",
    "Agreement",
    "ClauseWords",
    "Contraction",
    "Gender",
    "Language",
    "Predicate",
    "detect_language",
    "get_language",
]
