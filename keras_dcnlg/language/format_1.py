"""The rules of a run of format 1, which named no language."""

from collections.abc import Collection, Sequence

from keras_dcnlg.language.base import Language
from keras_dcnlg.language.en import ARTICLE_AGREEMENTS, English


class Format1Rules(English):
    """English rules for any text, but English words are written only if the vocabulary has them."""

    def __init__(self, tag: str = "en", words: Collection[str] = ()) -> None:
        super().__init__(tag)
        self.agreements = ARTICLE_AGREEMENTS if {"a", "an", "the"} <= set(words) else ()
        if not {"the", "of", "is"} <= set(words):
            self.fallback_sentence = Language.fallback_sentence

    def flag_sentences(self, words: Sequence[str], texts: str, has_subject: bool) -> None:
        return None
