"""Refuse a correction that contradicts its row, that patterns cannot reproduce, or that would change other rows."""

from collections.abc import Iterator, Sequence

import regex

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Generation
from keras_dcnlg.errors import InputError
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.updating.changes import Change, fact_keys
from keras_dcnlg.updating.patterns.reading import FIELD, CorrectedRow, Edit, changed_spans
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.keys import relation_of, value_of
from keras_dcnlg.values.tokens import phrase_key

WRITE_IT = "Correct fewer things at once, or write the pattern in a wording file."
_NAME_OR_NUMBER = regex.compile(r"\d[\d.,]*\d|\d|(?<=[\w,}] )\p{Lu}\w+")


def check_edit(
    row: CorrectedRow, edit: Edit, is_repeated: bool, entries: Sequence[Entry], table: Table, vocabulary: Vocabulary
) -> None:
    """Raise `InputError` if an edit contradicts its row, or has a name or a number that no cell explains.

    An edit that `is_repeated` in another row may have a name or a number, as that is then no fact of one row. It may
    never have one in the place of a value.
    """
    old, language = " ".join(sentence.entry.written.text for sentence in edit.old), vocabulary.language
    new_words = phrase_key(FIELD.sub(" 0 ", edit.text)) + "".join(phrase_key(words) for _, words in edit.reworded)
    old_words = phrase_key(" ".join(sentence.text for sentence in edit.old))
    for name, value in (fact for fact in row.facts if edit.concerns(fact[0])):
        values = [cell for relation, cell in row.facts if relation == name]
        for words in _words_of_other_values(name, values, entries, table, vocabulary):
            if (key := phrase_key(words)) in new_words and key not in old_words:
                raise row.contradiction(name, value, words)
    spans, negations = changed_spans(old, edit.text), {*language.negations, "no"}
    changed = {word for gone, new in spans for word in phrase_key(f"{old[gone]} {edit.text[new]}").split()}
    grammar = {*language.clause_words.articles, *language.clause_words.auxiliaries, "'", "’"}
    if edit.old and changed & negations and changed <= negations | grammar:
        raise row.refusal(f'"{edit.text}" says the opposite of the row\'s cells', "Mend the cell, or the text.")
    if edit.old and FIELD.findall(old) != FIELD.findall(edit.text) and FIELD.sub("", old) == FIELD.sub("", edit.text):
        raise row.refusal(f'"{edit.text}" has values in each other\'s places', "Mend the cells, or the text.")
    capitals = sum(word[:1].isupper() for word in vocabulary.words)
    capitalises_nouns = capitals > language.most_capitals * len(vocabulary.words)
    lost = [mention for sentence in edit.old for mention in sentence.mentions if mention.field not in edit.text]
    for word in _NAME_OR_NUMBER.findall(FIELD.sub("{}", edit.text)):
        if phrase_key(word) in phrase_key(old) or (capitalises_nouns and not word[0].isdigit()):
            continue
        if lost:
            raise row.contradiction(lost[0].relation, lost[0].value, word)
        if not is_repeated:
            raise row.refusal(
                f'no cell of the row gives "{word}"',
                "A correction changes the wording of all rows, so it must be true of them all. "
                "If it is, make the same change in a second row. If not, add a column for it.",
            )


def check_reproduced(examples: Sequence[Example], results: Sequence[Generation]) -> None:
    """Raise `InputError` unless the corrected run has written each example's last reference."""
    for index, (example, result) in enumerate(zip(examples, results, strict=True)):
        if not is_same_text(example.references[-1], result.text):
            cause = f'no change to the patterns explains this text; the nearest gives "{result.text}"'
            raise InputError(f"{example.place(index)}: {cause}. {WRITE_IT}")


def check_others(
    changes: Sequence[Change], texts: Sequence[tuple[Example, str, str]], table: Table | None, place: str
) -> None:
    """Raise `InputError` if a row's texts before and after the update differ, though it has no changed fact."""
    changed = {change.key.lower() for change in changes}
    for example, before, after in texts:
        # A change with the key "" removes a sentence that says no fact, from every text.
        if before != after and changed.isdisjoint(["", *map(str.lower, fact_keys(example, table))]):
            raise InputError(
                f'{place}: the corrections would also change "{before}" to "{after}", which has none of their facts. '
                "Name the facts with --facts, or write the pattern in a wording file."
            )


def is_same_text(first: str, second: str) -> bool:
    return first.split() == second.split()


def _words_of_other_values(
    name: str, values: Sequence[str], entries: Sequence[Entry], table: Table, vocabulary: Vocabulary
) -> Iterator[str]:
    """Yield the words and the whole sentences that say another value of a column, and never one of these `values`."""
    column = table.columns.get(name, NEW_COLUMN)
    by_value = {value_of(key): list(words) for key, words in vocabulary.phrases.items() if relation_of(key) == name}
    for value in set(column.spellings.values()) - {""} if column.kind == "category" else ():
        by_value.setdefault(value, []).append(value)
    for entry in entries:
        if entry.patterns and entry.pattern.says == [name] and "{" not in entry.written.text:
            for value in (value for tested, value in entry.pattern.when if tested == name):
                by_value.setdefault(value, []).append(entry.written.text)
    true = [phrase_key(words) for value in values for words in (value, *by_value.get(value, ()))]
    for value, wordings in by_value.items():
        if value not in values:
            yield from (words for words in wordings if not any(phrase_key(words) in key for key in true))
