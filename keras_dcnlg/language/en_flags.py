"""English sentences for a flag, made from its name: `has_pool` gives "… has a pool." and "… has no pool."."""

import re
from collections import Counter
from collections.abc import Sequence

_MODALS = {"can": "cannot", "will": "will not", "must": "need not"}
_VERBS = "accept allow contain deliver include need offer provide require run sell serve ship support take use work"
_PREPOSITIONS = ("at", "by", "for", "from", "in", "near", "on", "to", "under")
_PARTICIPLE = r".{2,}[^e]ed|.*(available|possible|welcome)"
_ADJECTIVE = rf"{_PARTICIPLE}|.{{3,}}([ai]ble|ful|less|ive|ous|ic|ant)|.*(proof|free|friendly|ready|safe|only)"
_UNCOUNTED = r".*(ing|ion|ness|ance|ware|[^s]s|access|support|fi)"


def flag_sentences(words: Sequence[str], texts: str, has_subject: bool) -> tuple[str, str]:
    """Return what `Language.flag_sentences` does."""
    words = [_usual_spelling(word, texts) for word in words]
    first, last, whole, rest = words[0].lower(), words[-1].lower(), " ".join(words), " ".join(words[1:])
    stem, after_first = first.removesuffix("s"), words[1].lower() if rest else ""
    if rest and first in ("is", "was"):
        yes, no = f"{first} {_as_a_kind(rest, texts)}", f"{first} not {_as_a_kind(rest, texts)}"
    elif rest and first in _MODALS:
        yes, no = f"{first} {rest}", f"{_MODALS[first]} {rest}"
    elif rest and first == "has" and (after_first == "been" or re.fullmatch(_PARTICIPLE, rest)):
        yes, no = f"has {rest}", f"has not {rest}"
    elif rest and first in ("has", "have", "with"):
        yes, no = _having(rest, texts)
    elif rest and first != stem and stem in _VERBS.split():
        yes, no = f"{first} {rest}", f"does not {stem} {rest}"
    elif rest and re.fullmatch(_PARTICIPLE, last) and not _follows("is|are|not", whole, texts):
        thing = " ".join(words[:-1])
        lead = f"For {{subject}}, {thing}" if has_subject else thing[0].upper() + thing[1:]
        verb = "are" if re.fullmatch(r".*([^su]s|children|people)", thing) else "is"
        return f"{lead} {verb} {last}.", f"{lead} {verb} not {last}."
    elif (
        first in _PREPOSITIONS
        or after_first in _PREPOSITIONS
        or re.fullmatch(_ADJECTIVE, last)
        or _follows("is|are", whole, texts) > _follows("has|have|with|an?", whole, texts)
    ):
        yes, no = f"is {whole}", f"is not {whole}"
    else:
        yes, no = _having(whole, texts)
    subject = "{subject}" if has_subject else "It"
    return f"{subject} {yes}.", f"{subject} {no}."


def _having(thing: str, texts: str) -> tuple[str, str]:
    bare, counted = (_follows(words, thing, texts, r"(?=[.,]| and\b)") for words in ("has|have|with", "an?"))
    is_bare = bare > counted if bare + counted else re.fullmatch(_UNCOUNTED, thing.lower())
    return f"has {thing if is_bare else _with_article(thing)}", f"has no {thing}"


def _as_a_kind(kind: str, texts: str) -> str:
    """Return what follows "is": "a sequel" where the texts have the article, but "vegan"."""
    is_noun = _follows("an?", kind, texts, r"(?=[.,]| (and|of|to)\b)") > _follows("is|are|not", kind, texts)
    return _with_article(kind) if is_noun else kind


def _with_article(noun: str) -> str:
    return f"{'an' if re.match('(?i)[aeio]|u[^ns]', noun) else 'a'} {noun}"


def _follows(before: str, phrase: str, texts: str, then: str = r"\b") -> int:
    """Return how often the texts have the phrase after one of the words `before`."""
    spelt = "[ -]".join(map(re.escape, phrase.split()))
    return len(re.findall(rf"(?i)\b(?:{before}) {spelt}{then}", texts))


def _usual_spelling(word: str, texts: str) -> str:
    """Return the word in the case that it has inside the texts' sentences."""
    spellings = Counter(re.findall(rf"(?i)(?<=[\w,] ){re.escape(word)}\b", texts))
    return spellings.most_common(1)[0][0] if spellings else word
