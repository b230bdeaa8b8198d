"""Find the words of the references that their inputs do not account for."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import count_words
from keras_dcnlg.analysis.columns.evidence import LEAST_USES, needed_significance
from keras_dcnlg.analysis.significance import significance
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.values.tokens import GLUE

REACH = 3  # So many words on either side of a value count as its wording.
USUAL = 0.1  # A sentence, or a pair of neighbours, that this share of the texts has is a habit of the writers.
PHRASE_LENGTHS = (4, 3, 2)
FUNCTION_WORDS = 12  # A phrase of only the so many commonest words, such as "of the", tells nothing.
RIVAL_SHARE, RIVALS_SHARE = 0.05, 0.8  # Of the words between two neighbours: one rival's least share, and all rivals'.
SHOWN_PHRASES, SHOWN_RIVALS = 8, 5


def unexplained_runs(
    texts: Sequence[Sequence[Token]], lent: Sequence[Container[str]]
) -> tuple[float, list[list[list[str]]]]:
    """Return the share of the words that are explained, and each text's runs of the other words.

    A word is explained if it says a value, stands near one, belongs to a stock sentence, or is in `lent`, which has
    for each text the words of its input's long cells.
    """
    split = [
        [list(group) for _, group in groupby(filter(_is_word, text), lambda token: token.sentence)] for text in texts
    ]
    counts = Counter(words for sentences in split for words in set(map(_words, sentences)))
    total, runs = 0, []
    for sentences, cell_words in zip(split, lent, strict=True):
        total += sum(count_words(token.text) for sentence in sentences for token in sentence)
        unusual = [sentence for sentence in sentences if counts[_words(sentence)] < max(2, USUAL * len(texts))]
        runs.append([run for sentence in unusual for run in _runs(sentence, cell_words)])
    return 1 - sum(len(run) for of_text in runs for run in of_text) / max(total, 1), runs


def _runs(sentence: Sequence[Token], lent: Container[str]) -> list[list[str]]:
    near = {at + step for at, token in enumerate(sentence) if token.slot for step in range(-REACH, REACH + 1)}
    groups = groupby(enumerate(_words(sentence)), lambda entry: entry[0] in near or entry[1] in lent)
    return [[word for _, word in group] for is_explained, group in groups if not is_explained]


def _is_word(token: Token) -> bool:
    return token.slot is not None or token.text.strip(GLUE)[:1].isalnum()


def _words(sentence: Sequence[Token]) -> tuple[str, ...]:
    """Return a sentence's words in lower case, with "" for each value."""
    return tuple("" if token.slot else token.text.strip(GLUE).lower() for token in sentence)


def commonest_phrases(runs: Sequence[Sequence[list[str]]], space: str) -> dict[str, float]:
    """Return the phrases that most texts have among their runs, with the share of the texts. None overlaps another."""
    counts = Counter(phrase for of_text in runs for phrase in dict.fromkeys(_phrases(of_text)))
    words = Counter(word for of_text in runs for run in of_text for word in run)
    function_words = {word for word, _ in words.most_common(FUNCTION_WORDS)}
    chosen: list[tuple[str, ...]] = []
    for phrase in sorted(counts, key=lambda phrase: -counts[phrase] * len(phrase)):
        is_informative = counts[phrase] > 2 and not function_words.issuperset(phrase)
        if is_informative and not any(set(pairwise(phrase)) & set(pairwise(other)) for other in chosen):
            chosen.append(phrase)
        if len(chosen) == SHOWN_PHRASES:
            break
    chosen.sort(key=lambda phrase: -counts[phrase])
    return {space.join(phrase): counts[phrase] / len(runs) for phrase in chosen}


def _phrases(runs: Sequence[list[str]]) -> Iterator[tuple[str, ...]]:
    return (tuple(run[at : at + size]) for run in runs for size in PHRASE_LENGTHS for at in range(len(run) - size + 1))


def rival_words(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], vocabulary: Vocabulary) -> list[str]:
    """Return a warning for each common place where words take turns and no column decides which.

    "Monday" and "Friday" in "won on _ ." are such rivals if the table has no date.
    """
    cells = [{key for _, name, value in row.triples for key in ((name, ""), (name, value))} for row in alignments]
    guarded, found = set(map(str.lower, vocabulary.guarded)), dict[str, set[str]]()
    places = _words_by_place(alignments, texts, vocabulary.singulars)
    for place, words in sorted(places.items(), key=lambda entry: -len(entry[1])):
        least = max(LEAST_USES, RIVAL_SHARE * len(words))
        rivals = {word: count for word, count in Counter(words.values()).most_common() if count >= least}
        is_usual = len(words) >= USUAL * len(texts) and sum(rivals.values()) >= RIVALS_SHARE * len(words)
        is_new = all(len(earlier.intersection(rivals)) < 2 for earlier in found.values())
        if is_usual and is_new and len(rivals) > 1 and not _is_decided(words, rivals, cells):
            listed = ", ".join(f"'{word}' ({count:,})" for word, count in rivals.items())
            if guarded.issuperset(map(str.lower, rivals)):
                mend = "They state a fact that the table lacks. Add a column for it."
            else:
                mend = "Unless they mean the same, add a column that does."
            found[f'{listed} take turns in "{place}", and no column explains which. {mend}'] = set(rivals)
    return list(found)[:SHOWN_RIVALS]


def _words_by_place(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], singulars: Mapping[str, str]
) -> dict[str, dict[int, str]]:
    """Return, for each place such as "{team} _ the", the word that each text has there, by the text's index."""
    places = defaultdict[str, dict[int, str]](dict)
    grammar = alignments[0].language.clause_words.words
    plurals = {singular: plural for plural, singular in singulars.items()}
    for row, (alignment, text) in enumerate(zip(alignments, texts, strict=True)):
        names = {
            slot: f"{{{triple.relation}}}" for slot, triple in zip(alignment.slots, alignment.triples, strict=True)
        }
        shown = [names.get(token.slot, "…") if token.slot else token.text.strip(GLUE) for token in text]
        for before, token, after in zip(["", *shown], text, [*shown[1:], ""], strict=False):
            is_content = token.slot is None and token.text.isalpha() and token.text.lower() not in grammar
            if is_content and "-" not in (before, after):
                places[f"{before} _ {after}".strip()].setdefault(row, plurals.get(token.text, token.text))
    return places


def _is_decided(words: dict[int, str], rivals: dict[str, int], cells: Sequence[set[tuple[str, str]]]) -> bool:
    """Return whether some value, or the presence of some cell, goes significantly with one of the rivals."""
    rows = Counter(cell for row in words for cell in cells[row])
    together = Counter((word, cell) for row, word in words.items() if word in rivals for cell in cells[row])
    needed = needed_significance(len(rivals) * sum(count >= LEAST_USES for count in rows.values()))
    return any(
        significance(count, rivals[word], rows[cell], len(words)) >= needed
        for (word, cell), count in together.items()
        if count >= LEAST_USES
    )
