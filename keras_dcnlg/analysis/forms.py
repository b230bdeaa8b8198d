"""How the training texts write values."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

import regex
from anyascii import anyascii

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.slots import facts_of, mentioned_objects
from keras_dcnlg.analysis.alignment.tokens import Token, plain_words
from keras_dcnlg.analysis.alignment.words import STEM, Match, find_words, text_key, word_keys
from keras_dcnlg.analysis.phrases import MAX_PHRASES
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import CASES, Case, write_in_case
from keras_dcnlg.values.dates import date_spellings
from keras_dcnlg.values.keys import relation_of
from keras_dcnlg.values.number_formats import PLAIN_NUMBER, NumberStyle, number_styles
from keras_dcnlg.values.numerals import count_pattern, one_pattern
from keras_dcnlg.values.quantities import read_quantity
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

MIN_COUNT = 3  # A form that fewer texts have is more often a slip than a habit.
SPELLING_SHARE = 0.05  # The share of a value's mentions that a second spelling must have.
_QUANTITY = regex.compile(r'"?[-+]?\d[\d.,]*"? ?\(\pL[^()]*\)"?')


def usual_forms(alignments: Sequence[Alignment], limit: int) -> dict[str, str]:
    """Return the commonest written form of the `limit` most mentioned values."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    exact = set()
    for alignment in alignments:
        for mention in alignment.mentions:
            if mention.match >= Match.INITIALS:
                continue
            form = alignment.written(mention)
            opens = _opens_sentence(alignment, mention)
            if opens and mention.value.lstrip('"')[:1].islower():
                form = form[0].lower() + form[1:]
            votes[mention.value][form] += 1 if opens else 2  # The case inside a sentence counts for more.
            if mention.match != Match.FUZZY:
                exact.add((mention.value, form))
    forms = {}
    for value in sorted(votes, key=lambda value: -votes[value].total())[:limit]:
        for form, weight in votes[value].most_common():
            is_loose = weight >= 2 * MIN_COUNT and _has_no_other_name(value, form)
            if ((value, form) in exact or is_loose) and _keeps_measure(value, form):
                forms[value] = _with_accents(form, value)
                break
    return forms


def other_forms(
    alignments: Sequence[Alignment], usual: Mapping[str, str], is_table: bool, limit: int
) -> dict[str, list[str]]:
    """Return how else the `limit` most mentioned facts are written: their paraphrases and other spellings."""
    totals = Counter[str]()
    counts = defaultdict[str, Counter[tuple[str, bool]]](Counter)
    spellings = defaultdict[tuple[str, str], Counter[str]](Counter)
    for alignment in alignments:
        facts = facts_of(alignment)
        for mention in alignment.mentions:
            fact, form = facts[mention.slot], alignment.written(mention)
            totals[fact] += 1
            main, is_paraphrase = usual.get(mention.value, mention.value), mention.match == Match.PARAPHRASE
            if (key := text_key(form)) == text_key(main):
                continue
            is_closed = alignment.column(relation_of(fact)).is_closed
            if is_paraphrase or ((is_closed or not is_table) and _is_spelling(mention, form, main, is_closed)):
                counts[fact][key, is_paraphrase] += 1
                weight = 1 if _opens_sentence(alignment, mention) else 10
                spellings[fact, key][_with_accents(form, mention.value)] += weight
    forms = {
        fact: [
            spellings[fact, key].most_common(1)[0][0]
            for (key, is_paraphrase), count in counts[fact].most_common(MAX_PHRASES)
            if is_paraphrase or count >= max(MIN_COUNT, SPELLING_SHARE * total)  # A paraphrase has passed its own test.
        ]
        for fact, total in totals.most_common(limit)
    }
    return {fact: list(dict.fromkeys(phrases)) for fact, phrases in forms.items() if phrases}


def _is_spelling(mention: Mention, form: str, main: str, may_inflect: bool) -> bool:
    """Return whether a mention's `form` could stand anywhere for the `main` form of its value."""
    # A last word says nothing until the whole name has been written. A fuzzy match is mostly a slip.
    is_slip = mention.match == Match.FUZZY and not (may_inflect and _is_inflected(mention.value, form))
    is_whole = mention.match != Match.LAST_WORD and _keeps_measure(mention.value, form)
    return is_whole and not is_slip and not form.startswith(f"{main} ")


def _opens_sentence(alignment: Alignment, mention: Mention) -> bool:
    """Return whether a mention opens a sentence, where its capital says little about the value."""
    return without_markup(alignment.text)[: mention.start].rstrip()[-1:] in SENTENCE_ENDS


def _with_accents(form: str, value: str) -> str:
    """Put back the accents that the writers did not type."""
    accented = {anyascii(word): word for word in regex.findall(r"\p{Latin}+", value)}
    return regex.sub(r"\p{Latin}+", lambda word: accented.get(word[0], word[0]), form)


def _is_inflected(value: str, form: str) -> bool:
    """Return whether the form differs from the value only in the endings of its words."""
    given, written = word_keys(value), word_keys(form)
    return len(given) == len(written) and all(
        inflected.startswith(word[: max(len(word) - 2, 3)]) for word, inflected in zip(given, written, strict=True)
    )


def _has_no_other_name(value: str, form: str) -> bool:
    """Return whether each capitalised word of the form is a word of the value, or its plural."""
    given = {key.removesuffix("s") for key in word_keys(value)}
    return given.issuperset(
        word.key.removesuffix("s") for word in find_words(form) if form[word.start : word.end].istitle()
    )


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
            said = alignment.written(mention)
            for style, spelling in date_spellings(mention.value, alignment.language).items():
                if style in votes and text_key(spelling) == text_key(said):
                    votes[style] += 2 if spelling == said else 1
    return votes.most_common(1)[0][0]


def drops_point_zero(alignments: Sequence[Alignment]) -> bool:
    """Return whether the texts mostly write 2900.0 as 2900."""
    kept = [
        ".0" in alignment.written(mention)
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
    language = alignments[0].language
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            if not alignment.column(relation).formats and regex.fullmatch(PLAIN_NUMBER, mention.value):
                spellings[relation][mention.value, alignment.written(mention)] += 1

    def fits(style: NumberStyle, counts: Counter[tuple[str, str]]) -> int:
        return sum(
            count
            for (value, said), count in counts.items()
            if (quantity := read_quantity(value)) and style.as_format().write(quantity, language) == said
        )

    best = {name: max(number_styles(language), key=partial(fits, counts=counts)) for name, counts in spellings.items()}
    return {relation: style for relation, style in best.items() if style != NumberStyle()}


def usual_cases(alignments: Sequence[Alignment]) -> dict[str, Case]:
    """Return the letter case of each column whose values the texts write in one case, whatever case the cells have."""
    columns = alignments[0].table.columns if alignments[0].table else {}
    spellings: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            said = alignment.written(mention)
            is_same = write_in_case(said, "spaced lower") == write_in_case(mention.value, "spaced lower")
            has_case = relation in columns and is_same and said.lower() != said.upper()
            # A short code meets a word by chance, as the state "IN" does "in".
            if has_case and len(said) >= STEM and not _opens_sentence(alignment, mention):
                spellings[relation].append((mention.value, said))
    cases = {}
    for relation, pairs in spellings.items():
        fits = {case: sum(write_in_case(value, case) == said for value, said in pairs) for case in CASES}
        best, as_given = max(CASES, key=fits.__getitem__), sum(value == said for value, said in pairs)
        is_always_lower = columns[relation].kind == "category" and best.endswith("lower") and fits[best] == len(pairs)
        if fits[best] > as_given or is_always_lower:
            cases[relation] = best
    return cases


def singular_forms(texts: Sequence[Sequence[Token]], language: Language) -> dict[str, str]:
    """Return the singular of each word that mostly counts something: as texts have it after 1, or else by rule."""
    uses = Counter(word for text in texts for word in plain_words(text))
    after_one, after_more = Counter[str](), Counter[str]()
    for number, noun in (pair for text in texts for pair in pairwise(text)):
        is_noun = noun.slot is None and noun.text.isalpha()
        if number.slot and is_noun and regex.fullmatch(count_pattern(language), number.text):
            (after_one if regex.fullmatch(one_pattern(language), number.text) else after_more)[noun.text.lower()] += 1
    singulars = {}
    for word, count in after_more.items():
        if count >= max(MIN_COUNT, uses[word] / 2) and after_one[word] * MIN_COUNT < count:
            forms = (form for form, _ in after_one.most_common() if form != word and _is_inflected(word, form))
            seen = next((form for form in forms if after_more[form] < after_one[form]), None)
            singulars[word] = seen or language.singular(word)
    # In "a 3 bedroom flat" the singular follows any number, and then neither form may be changed for the other.
    return {word: form for word, form in singulars.items() if form != word and after_more[form] < MIN_COUNT}


def usual_units(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]) -> dict[str, str]:
    """Return, for each relation, the word that mostly follows its numbers and seldom stands anywhere else."""
    uses = Counter(token.text for text in texts for token in text if token.slot is None)
    counted, following = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for alignment, text in zip(alignments, texts, strict=True):
        triples = alignment.triples_by_slot()
        for number, after in pairwise(text):
            if number.slot in triples and regex.fullmatch(count_pattern(alignment.language), number.text):
                following[triples[number.slot].relation][after.text] += 1
                counted[after.text] += 1
    grammar, units = alignments[0].language.clause_words.words, {}
    for relation, words in following.items():
        ((word, count),) = words.most_common(1)
        is_usual = 2 * count > words.total() and 2 * counted[word] > uses[word]
        if is_usual and regex.fullmatch(r"[\pL\p{Sc}%°]+", word.strip(GLUE)) and word not in grammar:
            units[relation] = word.strip(GLUE)
    return units


def capitalises(texts: Sequence[Sequence[Token]]) -> bool:
    """Return whether most sentences start with a capital."""
    openers = [token.text[0] for text in texts for token in text if token.opens_sentence]
    return sum(map(str.isupper, openers)) >= sum(map(str.islower, openers))
