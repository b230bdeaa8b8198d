"""How the training texts write values."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import regex
from anyascii import anyascii

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.slots import facts_of, mentioned_objects
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import Match, find_words, text_key
from keras_dcnlg.analysis.wordings import closed_facts
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import CASES, Case, write_in_case
from keras_dcnlg.values.dates import date_spellings
from keras_dcnlg.values.number_formats import PLAIN_NUMBER, NumberStyle, number_styles
from keras_dcnlg.values.numerals import count_pattern, one_pattern
from keras_dcnlg.values.quantities import read_quantity
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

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
        facts, closed = facts_of(alignment), closed_facts(alignment)
        for mention in alignment.mentions:
            fact, form = facts[mention.slot], alignment.text[mention.start : mention.end]
            totals[fact] += 1
            main = usual.get(mention.value, mention.value)
            is_paraphrase = mention.match == Match.PARAPHRASE
            # A last word says nothing until the whole name has been written. Other loose matches are mostly slips.
            is_spelling = mention.match != Match.LAST_WORD and _keeps_measure(mention.value, form)
            if mention.slot in closed:
                is_spelling &= mention.match != Match.FUZZY or _is_inflected(mention.value, form)
            else:
                is_spelling &= mention.match != Match.FUZZY and not is_table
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
    return without_markup(alignment.text)[: mention.start].rstrip()[-1:] in SENTENCE_ENDS


def _with_accents(form: str, value: str) -> str:
    """Put back the accents that the writers did not type."""
    accented = {anyascii(word): word for word in regex.findall(r"\p{Latin}+", value)}
    return regex.sub(r"\p{Latin}+", lambda word: accented.get(word[0], word[0]), form)


def _is_inflected(value: str, form: str) -> bool:
    """Return whether the form differs from the value only in the endings of its words."""
    own, said = ([word.key for word in find_words(text)] for text in (value, form))
    return len(own) == len(said) and all(
        other.startswith(one[: max(len(one) - 2, 3)]) for one, other in zip(own, said, strict=True)
    )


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
    language, table = alignments[0].language, alignments[0].table
    typed = {name for name, column in table.columns.items() if column.formats} if table else set()
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            if relation not in typed and regex.fullmatch(PLAIN_NUMBER, mention.value):
                spellings[relation][mention.value, alignment.text[mention.start : mention.end]] += 1

    def best(counts: Counter[tuple[str, str]]) -> NumberStyle:
        def fits(style: NumberStyle) -> int:
            quantities = ((read_quantity(value), said, count) for (value, said), count in counts.items())
            return sum(
                count for one, said, count in quantities if one and style.as_format().write(one, language) == said
            )

        return max(number_styles(language), key=fits)

    return {relation: style for relation, counts in spellings.items() if (style := best(counts)) != NumberStyle()}


def usual_cases(alignments: Sequence[Alignment]) -> dict[str, Case]:
    """Return the letter case of each column whose values the texts write in one case, whatever their cells' is."""
    columns = alignments[0].table.columns if alignments[0].table else {}
    spellings: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            said = alignment.text[mention.start : mention.end]
            if said.lower() == mention.value.lower() != said.upper() and not _opens_sentence(alignment, mention):
                spellings[relation].append((mention.value, said))
    cases = {}
    for relation, pairs in spellings.items():
        fits = {case: sum(write_in_case(value, case) == said for value, said in pairs) for case in CASES}
        best, as_given = max(CASES, key=fits.__getitem__), sum(value == said for value, said in pairs)
        is_category = relation in columns and columns[relation].kind == "category"
        if relation in columns and (
            fits[best] > as_given or (is_category and best == "lower" and fits[best] == len(pairs))
        ):
            cases[relation] = best
    return cases


def singular_forms(texts: Sequence[Sequence[Token]], language: Language) -> dict[str, str]:
    """Return the singular of each word that mostly counts something: as texts have it after 1, or else by rule."""
    uses = Counter(token.text.lower() for text in texts for token in text if token.slot is None)
    after_one, after_more = Counter[str](), Counter[str]()
    for number, noun in (pair for text in texts for pair in pairwise(text)):
        if (
            number.slot
            and noun.slot is None
            and noun.text.isalpha()
            and regex.fullmatch(count_pattern(language), number.text)
        ):
            (after_one if regex.fullmatch(one_pattern(language), number.text) else after_more)[noun.text.lower()] += 1
    singulars = {}
    for word, count in after_more.items():
        if count >= max(LOOSE_FORM_COUNT, uses[word] / 2) and after_one[word] * LOOSE_FORM_COUNT < count:
            seen = [
                one
                for one, _ in after_one.most_common()
                if one != word and _is_inflected(word, one) and after_more[one] < after_one[one]
            ]
            singulars[word] = seen[0] if seen else language.singular(word)
    # In "a 3 bedroom flat" the singular follows any number, and then neither form may be changed for the other.
    return {word: one for word, one in singulars.items() if one != word and after_more[one] < LOOSE_FORM_COUNT}


def usual_units(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]) -> dict[str, str]:
    """Return, for each relation, the word that mostly follows its numbers and seldom stands anywhere else."""
    uses = Counter(token.text for text in texts for token in text if token.slot is None)
    counted, following = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for alignment, text in zip(alignments, texts, strict=True):
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        for number, after in pairwise(text):
            if number.slot in relations and regex.fullmatch(count_pattern(alignment.language), number.text):
                following[relations[number.slot]][after.text] += 1
                counted[after.text] += 1
    grammar, units = set().union(*alignments[0].language.clause_words), {}
    for relation, words in following.items():
        ((word, count),) = words.most_common(1)
        is_usual = 2 * count > words.total() and 2 * counted[word] > uses[word]
        if is_usual and regex.fullmatch(r"[\pL\p{Sc}%°]+", word.strip(GLUE)) and word not in grammar:
            units[relation] = word.strip(GLUE)
    return units
