"""How each benchmark prepares texts before scoring, so that figures compare with published ones."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from anyascii import anyascii

from keras_dcnlg.errors import InputError, suggest


@dataclass(frozen=True)
class Recipe:
    name: str
    prepare: Callable[[str], str] = str
    tokenize: str = "13a"
    lowercase: bool = False
    max_references: int | None = None
    seen_categories: frozenset[str] = frozenset()


def _ascii_words(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", anyascii(text.lower())))


WEBNLG_SEEN = "Airport Astronaut Building City ComicsCharacter Food Monument SportsTeam University WrittenWork"
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("default"),
        Recipe("webnlg2017", _ascii_words, "none", True, 3, frozenset(WEBNLG_SEEN.split())),
        Recipe("e2e", lowercase=True),
    )
}


def get_recipe(name: str | None) -> Recipe:
    if name is not None and name not in RECIPES:
        raise InputError(f"unknown recipe '{name}'. {suggest(name, RECIPES)}")
    return RECIPES[name or "default"]
