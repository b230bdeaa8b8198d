"""Refuse a correction that states something else than its row does."""

from collections.abc import Iterator, Sequence

import regex

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.updating.patterns.reading import FIELD, CorrectedRow, Edit, changed_runs
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.keys import relation_of, value_of
from keras_dcnlg.values.tokens import phrase_key

_NAME_OR_NUMBER = regex.compile(r"\d[\d.,]*\d|\d|(?<=[\w,}] )\p{Lu}\w+")
_ALL_ROWS = "A correction changes the wording of all rows, so it must be true of them all."


def check_edit(
    row: CorrectedRow, edit: Edit, is_repeated: bool, entries: Sequence[Entry], table: Table, vocabulary: Vocabulary
) -> None:
    """Raise `InputError` if an edit contradicts its row, or has a name or a number that no cell explains.

    One that `is_repeated` in another row may have such words, as they are then no fact of one row; but
    never in the place of a value.
    """
    old = " ".join(one.entry.written.text for one in edit.old)
    new_words = phrase_key(FIELD.sub(" 0 ", edit.text)) + "".join(phrase_key(words) for _, words in edit.reworded)
    old_words = phrase_key(" ".join(one.text for one in edit.old))
    said = {name.partition("\n")[0] for one in edit.old for name in one.entry.patterns[0].says}
    for name, value in (fact for fact in row.facts if fact[0] in said or not edit.old):
        for words in _other_wordings(
            name, [one for other, one in row.facts if other == name], entries, table, vocabulary
        ):
            if (key := phrase_key(words)) in new_words and key not in old_words:
                raise row.contradiction(name, value, words)
    runs = changed_runs(old, edit.text)
    changed = {word for gone, _, new in runs for word in phrase_key(f"{gone} {new}").split()}
    if edit.old and changed & {*vocabulary.language.negations, "no"} and _is_only_a_negation(changed, vocabulary):
        raise row.refusal(f'"{edit.text}" says the opposite of the row\'s cells', "Mend the cell, or the text.")
    if edit.old and FIELD.findall(old) != FIELD.findall(edit.text) and FIELD.sub("", old) == FIELD.sub("", edit.text):
        raise row.refusal(f'"{edit.text}" has values in each other\'s places', "Mend the cells, or the text.")
    has_nouns_in_capitals = sum(
        word[:1].isupper() for word in vocabulary.words
    ) > vocabulary.language.most_capitals * len(vocabulary.words)
    lost = [one for sentence in edit.old for one in sentence.mentions if one.field not in edit.text]
    for word in _NAME_OR_NUMBER.findall(FIELD.sub("{}", edit.text)):
        if phrase_key(word) in phrase_key(old) or (has_nouns_in_capitals and not word[0].isdigit()):
            continue
        if lost:
            raise row.contradiction(lost[0].relation, lost[0].value, word)
        if not is_repeated:
            mend = f"{_ALL_ROWS} If it is, make the same change in a second row. If not, add a column for it."
            raise row.refusal(f'no cell of the row gives "{word}"', mend)


def _other_wordings(
    name: str, values: Sequence[str], entries: Sequence[Entry], table: Table, vocabulary: Vocabulary
) -> Iterator[str]:
    """Yield the words and the whole sentences that say another value of a column, and never one of these."""
    column = table.columns.get(name, NEW_COLUMN)
    by_value = {value_of(fact): list(own) for fact, own in vocabulary.phrases.items() if relation_of(fact) == name}
    for value in set(column.spellings.values()) - {""} if column.kind == "category" else ():
        by_value.setdefault(value, []).append(value)
    for entry in (one for one in entries if one.patterns and one.patterns[0].says == [name]):
        for value in (
            value for other, value in entry.patterns[0].when if other == name and "{" not in entry.written.text
        ):
            by_value.setdefault(value, []).append(entry.written.text)
    own = [phrase_key(words) for value in values for words in (value, *by_value.get(value, ()))]
    for value, wordings in by_value.items():
        yield from (one for one in wordings if value not in values and not any(phrase_key(one) in key for key in own))


def _is_only_a_negation(changed: set[str], vocabulary: Vocabulary) -> bool:
    words = vocabulary.language.clause_words
    return changed <= {*vocabulary.language.negations, "no", *words.articles, *words.auxiliaries, "'", "’"}
