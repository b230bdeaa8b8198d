"""How the training texts write values, and which relations they nearly always say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex
from anyascii import anyascii

from keras_dcnlg.alignment import dates
from keras_dcnlg.alignment.pairs import Alignment
from keras_dcnlg.alignment.tokens import SENTENCE_ENDS
from keras_dcnlg.alignment.variants import Match
from keras_dcnlg.alignment.words import text_key

LOOSE_FORM_COUNT = 3  # Rarer near-matches are more often slips than spellings.
USUALLY = 0.75
COMPLETE = 0.9  # Texts that mention this share of all objects set out to say everything.
USUALLY_IF_COMPLETE = 0.4  # There, an object that was not found is more often reworded than left out.
PRIOR_TRIPLES = 3


def usual_forms(alignments: Sequence[Alignment], limit: int) -> dict[str, str]:
    """The commonest written form of the `limit` most mentioned values."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    exact = set()
    for alignment in alignments:
        for mention in alignment.mentions:
            if mention.match >= Match.INITIALS:
                continue
            form = alignment.text[mention.start : mention.end]
            # A capital at the start of a sentence says little about the value.
            opens = alignment.text[: mention.start].rstrip()[-1:] in SENTENCE_ENDS
            if opens and mention.value.lstrip('"')[:1].islower():
                form = form[0].lower() + form[1:]
            votes[mention.value][form] += 1 if opens else 2
            if mention.match != Match.FUZZY:
                exact.add((mention.value, form))
    forms = {}
    for value in sorted(votes, key=lambda value: -votes[value].total())[:limit]:
        for form, weight in votes[value].most_common():
            if ((value, form) in exact or weight >= 2 * LOOSE_FORM_COUNT) and _same_signs(value, form):
                forms[value] = _with_accents(form, value)
                break
    return forms


def _with_accents(form: str, value: str) -> str:
    """Put back the accents that the writers did not type."""
    accented = {anyascii(word): word for word in regex.findall(r"\p{Latin}+", value)}
    return regex.sub(r"\p{Latin}+", lambda word: accented.get(word[0], word[0]), form)


def _same_signs(value: str, form: str) -> bool:
    """Matching ignores signs, but "5" is no way to write -5 or $5."""
    signs = r"\p{Sc}|%|^[-−](?=\d)"
    return regex.findall(signs, value.strip('"')) == regex.findall(signs, form)


def usual_date_style(alignments: Sequence[Alignment]) -> str:
    """The entry of `dates.STYLES` that the texts use most."""
    votes = Counter(dict.fromkeys(dates.STYLES, 0.0))
    for alignment in alignments:
        for mention in alignment.mentions:
            said = alignment.text[mention.start : mention.end]
            for style, spelling in dates.spellings(mention.value).items():
                if style in votes and text_key(spelling) == text_key(said):
                    votes[style] += 2 if spelling == said else 1
    return votes.most_common(1)[0][0]


def drops_point_zero(alignments: Sequence[Alignment]) -> bool:
    """Whether the texts mostly write 2900.0 as 2900."""
    kept = [
        ".0" in alignment.text[mention.start : mention.end]
        for alignment in alignments
        for mention in alignment.mentions
        if regex.fullmatch(r"-?\d+\.0", mention.value)
    ]
    return kept.count(False) > kept.count(True)


def usually_said(alignments: Sequence[Alignment]) -> tuple[dict[str, bool], bool]:
    """Whether texts nearly always mention the object: for each relation, and for a relation never seen."""
    seen: Counter[str] = Counter()
    said: Counter[str] = Counter()
    for alignment in alignments:
        mentioned = {mention.value for mention in alignment.mentions}
        for triple in alignment.triples:
            seen[triple.relation] += 1
            said[triple.relation] += triple.object in mentioned
    overall = said.total() / seen.total()
    rates = {name: (said[name] + PRIOR_TRIPLES * overall) / (count + PRIOR_TRIPLES) for name, count in seen.items()}
    enough = USUALLY_IF_COMPLETE if overall >= COMPLETE else USUALLY
    return {name: rate >= enough for name, rate in rates.items()}, overall >= USUALLY
