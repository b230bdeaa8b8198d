"""Choosing among the languages of a parallel corpus."""

from collections.abc import Iterable

from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.errors import InputError


def choose_language(tags: Iterable[str], options: ReadOptions, place: str) -> set[str]:
    """Return the tags whose texts are kept. An empty tag stands for texts that name no language."""
    tags = set(tags)
    languages = sorted({_language(tag) for tag in tags if tag})
    if not languages or (options.language is None and len(languages) == 1):
        return tags
    wanted = options.language
    if wanted is None:
        others = [language for language in languages if language != "en"]
        if len(others) > 1:
            raise InputError(f"{place}: has texts in {', '.join(languages)}. Choose one with --language.")
        wanted = others[0]
        options.note(place, f"taking the texts in '{wanted}', not their English originals. --language en takes those.")
    if kept := {tag for tag in tags if wanted.lower() in (tag.lower(), _language(tag))}:
        return kept
    raise InputError(f"{place}: has no texts in '{wanted}'. Choose a --language from: {', '.join(languages)}.")


def _language(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]
