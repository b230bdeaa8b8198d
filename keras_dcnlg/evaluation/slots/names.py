"""Values that a text says by writing them out: names, phrases, numbers and dates."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from keras_dcnlg.evaluation.slots.passage import ENGLISH, FUNCTION_WORDS, Passage, content, is_number, keys_of, stem
from keras_dcnlg.values.dates import date_spellings

# Like the other rules, these were developed on WebNLG's dev references and E2E's training and dev references.
COVERAGE = 0.6  # The share of a value's letters that a loose mention must hold.
NEAR_RATIO = 80  # How alike, in percent, a misspelt word must be.
SHORTEST_ALIKE = 4  # In letters. Shorter words match only if they are equal.


def core(value: str) -> str:
    """Return the value without its qualifier: "Ares (band)" is Ares, "Abilene, Texas" is Abilene."""
    bare = re.sub(r"(?<=\S)\s*\([^()]*\)$", "", value.strip('"').replace("_", " "))
    is_place = ",_" in value or (bare.istitle() and bare.count(",") == 1 and not re.search(r"\d", bare))
    return re.sub(r"(?i)^the (?=\w)", "", bare.partition(", ")[0] if is_place else bare)


@lru_cache(maxsize=100_000)
def spellings(value: str) -> frozenset[str]:
    """Return the keys of the spellings that mean `value` wherever they stand."""
    texts = list(date_spellings(value, ENGLISH).values()) or [core(value)]
    if share := re.fullmatch(r"(\d+) out of (\d+)", value):
        texts += [f"{share[1]} {rest}" for rest in (f"of {share[2]}", f"out {share[2]}", share[2])]
    return frozenset(key for text in texts for key in keys_of(text))


@lru_cache(maxsize=100_000)
def _short_spellings(value: str) -> frozenset[str]:
    """Return the keys of short forms, such as initials, which mean `value` only if the input has it."""
    words, texts = core(value).split(), []
    if len(words) > 1 and "_" in value and words[0][0].isupper() and words[-1].islower():
        texts.append(" ".join(words[:-1]))  # A title's class word, as in "Greek_language".
    if len(initials := [word[0] for word in words if word[0].isupper()]) > 1:
        texts += [" ".join(initials), "".join(initials)]
    return frozenset(key for text in texts for key in keys_of(text) if stem(key) not in FUNCTION_WORDS)


def take_exact(values: Iterable[str], passage: Passage) -> set[str]:
    """Return the values that are spelt out, other than inside a longer one: "Abilene Airport" does not say Abilene."""
    said: set[str] = set()
    mentions: dict[range, set[str]] = {}
    for value in values:
        if not spellings(value) and re.search(rf"(?<!\S){re.escape(value)}[.,;]?(?!\S)", passage.text):
            said.add(value)  # Signs alone, such as "£££".
        for key in spellings(value) | _short_spellings(value):
            for span in passage.find(key):
                if len(key) > 1 or not key.isascii() or passage.written[span.start] in value:  # "a" is not grade A.
                    mentions.setdefault(span, set()).add(value)
    for span in sorted(mentions, key=lambda span: (-len(span), span.start)):
        if not passage.taken.issuperset(span):
            said |= mentions[span]
            passage.taken.update(span)
    return said


def take_loose(value: str, passage: Passage, context: frozenset[str]) -> bool:
    """Return whether words that stand together hold all the value's numbers and most of its letters, in any order.

    Words in `context` are no evidence, since the text would have them anyway.
    """
    spelt = date_spellings(value, ENGLISH)
    words = content(spelt["{day} {month} {year}"] if spelt else core(value))
    wanted = [word for word in words if word not in context or is_number(word)] or list(words)
    letters = sum(map(len, wanted))
    if letters < 2:  # A lone letter must be matched exactly.
        return False
    width, everything = 2 * len(words) + 2, range(len(passage.words))
    used = _gather(wanted, passage, passage.free(), width, letters * (1 if spelt else COVERAGE))
    if not used and not any(map(is_number, wanted)):
        # "Osvik Bridgge" says Osvik Bridge, though its first word went to the value Osvik.
        used = _gather(wanted, passage, everything, len(words) + 1, letters)
    passage.taken.update(used)
    return bool(used)


def _gather(wanted: list[str], passage: Passage, among: Sequence[int], width: int, letters: float) -> list[int]:
    """Return the indices of the first loose mention of `wanted`, or none.

    It spans at most `width` words, matches every number and at least so many `letters`, and has a free word.
    """
    places = [[index for index in among if _alike(word, passage.words[index])] for word in wanted]
    for start in sorted({index for indices in places for index in indices}):
        used: dict[int, str] = {}
        for word, indices in zip(wanted, places, strict=True):
            if near := [index for index in indices if start <= index < start + width and index not in used]:
                used[near[0]] = word
        has_numbers = sum(map(is_number, used.values())) == sum(map(is_number, wanted))
        if has_numbers and sum(map(len, used.values())) >= letters and not passage.taken.issuperset(used):
            return list(used)
    return []


@lru_cache(maxsize=500_000)
def _alike(word: str, other: str) -> bool:
    """Return whether two words are the same but for a slip or an ending, as "Italian" and "Italy" are."""
    shorter = min(len(word), len(other))
    if word == other or shorter < SHORTEST_ALIKE or is_number(word) or is_number(other):
        return word == other
    is_derived = Prefix.similarity(word, other) >= max(SHORTEST_ALIKE, shorter - 1)
    return is_derived or (shorter > SHORTEST_ALIKE and fuzz.ratio(word, other) >= NEAR_RATIO)
