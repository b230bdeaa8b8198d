"""How the training texts write values, and which relations they nearly always say."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import regex
from anyascii import anyascii

from keras_dcnlg.alignment import dates
from keras_dcnlg.alignment.mentions import Alignment, Mention
from keras_dcnlg.alignment.slots import facts_of
from keras_dcnlg.alignment.tokens import SENTENCE_ENDS
from keras_dcnlg.alignment.variants import Match
from keras_dcnlg.alignment.vocabulary import NEVER, SOMETIMES, USUALLY
from keras_dcnlg.alignment.words import find_words, text_key

LOOSE_FORM_COUNT = 3  # Rarer near-matches are more often slips than spellings.
MAX_PHRASES = 12
PHRASE_SHARE = 0.05  # Of the mentions of its value; a paraphrase has passed a test of its own.
REWORDED = 0.1
SELF_WORDED_RELATIONS = 30
HARDLY_EVER = 0.05  # A number can match a text by chance.
NEARLY_ALWAYS = 0.75
COMPLETE = 0.9  # Texts that mention this share of all objects set out to say everything.
OFTEN = 0.4  # There, an object that was not found is more often reworded than left out.
PRIOR_TRIPLES = 3
STEM = 4
_QUANTITY = regex.compile(r'"?[-+]?\d[\d.,]*"? ?\(\pL[^()]*\)"?')


def usual_forms(alignments: Sequence[Alignment], limit: int) -> dict[str, str]:
    """The commonest written form of the `limit` most mentioned values."""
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
    """For the `limit` most mentioned facts, the paraphrases and spellings that texts use beside the usual form."""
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
    """A capital at the start of a sentence says little about the value."""
    return alignment.text[: mention.start].rstrip()[-1:] in SENTENCE_ENDS


def _with_accents(form: str, value: str) -> str:
    """Put back the accents that the writers did not type."""
    accented = {anyascii(word): word for word in regex.findall(r"\p{Latin}+", value)}
    return regex.sub(r"\p{Latin}+", lambda word: accented.get(word[0], word[0]), form)


def _has_no_other_name(value: str, form: str) -> bool:
    """However many writers copy a misspelling, it is not the name. A plural or an "and" is only grammar."""
    own = {word.key.removesuffix("s") for word in find_words(value)}
    return all(word.key.removesuffix("s") in own for word in find_words(form) if form[word.start : word.end].istitle())


def _keeps_measure(value: str, form: str) -> bool:
    """Matching ignores signs and units, but "5" is no way to write -5, $5 or "5 (metres)"."""
    if _QUANTITY.fullmatch(value) and not any(map(str.isalpha, form)):
        return False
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


def how_often_said(alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]]) -> tuple[dict[str, int], bool]:
    """How often texts say each relation, and whether a relation never seen should be said.

    Where a text lacks the object but has one of the relation's own `words`, it has most likely reworded the object.
    """
    seen: Counter[str] = Counter()
    said: Counter[str] = Counter()
    hinted: Counter[str] = Counter()
    stems = {relation: {word[:STEM].lower() for word in own if len(word) >= STEM} for relation, own in words.items()}
    for alignment in alignments:
        mentioned = {mention.slot for mention in alignment.mentions}
        uses = Counter(
            stem for relation in {triple.relation for triple in alignment.triples} for stem in stems[relation]
        )
        for slot, (_, relation, _) in zip(alignment.slots, alignment.triples, strict=True):
            seen[relation] += 1
            said[relation] += slot in mentioned
            if slot not in mentioned:
                hinted[relation] += any(uses[stem] == 1 and stem in alignment.text.lower() for stem in stems[relation])
    overall = said.total() / seen.total()

    def level(relation: str) -> int:
        rate = (said[relation] + PRIOR_TRIPLES * overall) / (seen[relation] + PRIOR_TRIPLES)
        if rate >= OFTEN and (overall >= COMPLETE or rate + hinted[relation] / seen[relation] >= NEARLY_ALWAYS):
            return USUALLY
        return NEVER if rate < min(HARDLY_EVER, overall / 2) else SOMETIMES

    return {relation: level(relation) for relation in seen}, overall >= NEARLY_ALWAYS


def reworded_relations(alignments: Sequence[Alignment]) -> list[str]:
    """The relations whose objects the texts often write in other words than the input's."""
    reworded: defaultdict[str, list[bool]] = defaultdict(list)
    for alignment in alignments:
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        for mention in alignment.mentions:
            if mention.slot in relations:
                said = alignment.text[mention.start : mention.end]
                reworded[relations[mention.slot]].append(said.casefold() != mention.value.casefold())
    return [relation for relation, flags in reworded.items() if sum(flags) >= REWORDED * len(flags)]


def uses_relation_words(alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]]) -> bool:
    """Whether so many relations are said in their own `words` that a model can learn to say new ones that way."""
    found: set[str] = set()
    for alignment in alignments:
        if relations := {triple.relation for triple in alignment.triples} - found:
            written = set(regex.findall(r"\w+", alignment.text.lower()))
            found.update(name for name in relations if written.issuperset(map(str.lower, words[name])))
        if len(found) >= SELF_WORDED_RELATIONS:
            return True
    return False
