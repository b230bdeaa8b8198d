"""How the training texts write values."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import regex
from anyascii import anyascii

from keras_dcnlg.alignment.mentions import Alignment, Mention
from keras_dcnlg.alignment.slots import facts_of
from keras_dcnlg.alignment.variants import Match
from keras_dcnlg.alignment.words import find_words, text_key
from keras_dcnlg.rules.dates import date_spellings
from keras_dcnlg.rules.numbers import PLAIN_NUMBER, NumberStyle, number_styles, write_number
from keras_dcnlg.rules.tokens import SENTENCE_ENDS

LOOSE_FORM_COUNT = 3  # Rarer near-matches are more often slips than spellings.
MAX_PHRASES = 12
PHRASE_SHARE = 0.05  # Of the mentions of its value; a paraphrase has passed a test of its own.
_QUANTITY = regex.compile(r'"?[-+]?\d[\d.,]*"? ?\(\pL[^()]*\)"?')


def usual_forms(alignments: Sequence[Alignment], limit: int) -> dict[str, str]:
    """Return the commonest written form of the `limit` most mentioned values."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    exact = set()
    for alignment in alignments:
        for mention in alignment.mentions:
            if mention.match >= Match.INITIALS:
                continue
            form = alignment.text[mention.start : mention.end]
            opens = _opens_sentence(alignment, mention)
            if opens and mention.value.lstrip('"')[:1].islower():
                form = form[0].lower() + form[1:]
            votes[mention.value][form] += 1 if opens else 2
            if mention.match != Match.FUZZY:
                exact.add((mention.value, form))
    forms = {}
    for value in sorted(votes, key=lambda value: -votes[value].total())[:limit]:
        for form, weight in votes[value].most_common():
            is_loose = weight >= 2 * LOOSE_FORM_COUNT and _has_no_other_name(value, form)
            if ((value, form) in exact or is_loose) and _keeps_measure(value, form):
                forms[value] = _with_accents(form, value)
                break
    return forms


def other_forms(
    alignments: Sequence[Alignment], usual: Mapping[str, str], is_table: bool, limit: int
) -> dict[str, list[str]]:
    """Return the paraphrases and spellings, beside the usual form, of the `limit` most mentioned facts."""
    totals: Counter[str] = Counter()
    counts: defaultdict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    spellings: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for alignment in alignments:
        facts = facts_of(alignment)
        for mention in alignment.mentions:
            fact, form = facts[mention.slot], alignment.text[mention.start : mention.end]
            totals[fact] += 1
            main = usual.get(mention.value, mention.value)
            is_paraphrase = mention.match == Match.PARAPHRASE
            # A table's cells are never respelt, and a last word says nothing until the whole name has been written.
            is_spelling = not is_table and mention.match != Match.LAST_WORD and _keeps_measure(mention.value, form)
            is_spelling &= mention.match != Match.FUZZY  # Mostly slips.
            is_other = (is_paraphrase or is_spelling) and form != main and not form.startswith(f"{main} ")
            if is_other and (key := text_key(form)) != text_key(main):
                counts[fact][key, is_paraphrase] += 1
                weight = 1 if _opens_sentence(alignment, mention) else 10
                spellings[fact, key][_with_accents(form, mention.value)] += weight
    forms = {
        fact: [
            spellings[fact, key].most_common(1)[0][0]
            for (key, is_paraphrase), count in counts[fact].most_common(MAX_PHRASES)
            if count >= LOOSE_FORM_COUNT and (is_paraphrase or count >= PHRASE_SHARE * total)
        ]
        for fact, total in totals.most_common(limit)
    }
    return {fact: list(dict.fromkeys(phrases)) for fact, phrases in forms.items() if phrases}


def _opens_sentence(alignment: Alignment, mention: Mention) -> bool:
    """Return whether a mention opens a sentence, where its capital says little about the value."""
    return alignment.text[: mention.start].rstrip()[-1:] in SENTENCE_ENDS


def _with_accents(form: str, value: str) -> str:
    """Put back the accents that the writers did not type."""
    accented = {anyascii(word): word for word in regex.findall(r"\p{Latin}+", value)}
    return regex.sub(r"\p{Latin}+", lambda word: accented.get(word[0], word[0]), form)


def _has_no_other_name(value: str, form: str) -> bool:
    """Return whether each capitalised word of the form is the value's, or its plural. A common misspelling is not."""
    own = {word.key.removesuffix("s") for word in find_words(value)}
    return all(word.key.removesuffix("s") in own for word in find_words(form) if form[word.start : word.end].istitle())


def _keeps_measure(value: str, form: str) -> bool:
    """Return whether the form keeps the value's sign and unit: "5" is no way to write -5, $5 or "5 (metres)"."""
    if _QUANTITY.fullmatch(value) and not any(map(str.isalpha, form)):
        return False
    signs = r"\p{Sc}|%|^[-−](?=\d)"
    return regex.findall(signs, value.strip('"')) == regex.findall(signs, form)


def usual_date_style(alignments: Sequence[Alignment]) -> str:
    """Return the one of the language's `date_styles` that the texts use most."""
    votes = Counter(dict.fromkeys(alignments[0].language.date_styles, 0.0))
    for alignment in alignments:
        for mention in alignment.mentions:
            said = alignment.text[mention.start : mention.end]
            for style, spelling in date_spellings(mention.value, alignment.language).items():
                if style in votes and text_key(spelling) == text_key(said):
                    votes[style] += 2 if spelling == said else 1
    return votes.most_common(1)[0][0]


def drops_point_zero(alignments: Sequence[Alignment]) -> bool:
    """Return whether the texts mostly write 2900.0 as 2900."""
    kept = [
        ".0" in alignment.text[mention.start : mention.end]
        for alignment in alignments
        for mention in alignment.mentions
        if regex.fullmatch(r"-?\d+\.0", mention.value)
    ]
    return kept.count(False) > kept.count(True)


def usual_number_styles(alignments: Sequence[Alignment]) -> dict[str, NumberStyle]:
    """Return, for each relation whose numbers the texts rewrite, the style that fits the most mentions.

    One style for all would put a separator into years.
    """
    spellings: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for alignment in alignments:
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        for mention in alignment.mentions:
            if mention.slot in relations and regex.fullmatch(PLAIN_NUMBER, mention.value):
                spellings[relations[mention.slot]][mention.value, alignment.text[mention.start : mention.end]] += 1

    def best(counts: Counter[tuple[str, str]]) -> NumberStyle:
        def fits(style: NumberStyle) -> int:
            return sum(count for (value, said), count in counts.items() if write_number(value, style) == said)

        return max(number_styles(alignments[0].language), key=fits)

    return {relation: style for relation, counts in spellings.items() if (style := best(counts)) != NumberStyle()}
