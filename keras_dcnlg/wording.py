"""A run's wording rules: print those that it has learnt, find the user's that differ, and undo them in a text."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

import regex
import tomli_w

from keras_dcnlg.analysis.columns.declared import declared_format, with_declared_values
from keras_dcnlg.analysis.vocabulary import NEVER, Vocabulary
from keras_dcnlg.config.sections import Columns
from keras_dcnlg.config.wording import FIELD, ColumnWording, Wording, WordingError, parsed
from keras_dcnlg.data import Triple
from keras_dcnlg.data.columns import MISSPELT
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.values.cells import NEW_COLUMN, NO, YES, Column, Format, Table
from keras_dcnlg.values.expressions import parse_test
from keras_dcnlg.values.keys import OWN, column_key, fact_key, relation_name, relation_of, value_of
from keras_dcnlg.values.number_formats import NumberFormat, NumberStyle, number_format_of, parse_number_style
from keras_dcnlg.values.tokens import SENTENCE_ENDS, phrase_key

HEADER = """\
# Edit this, and pass it to train, generate or export with --wording. A line that you leave as it is changes nothing.
#   ban = ["cheap"]       Words and phrases that no text may have outside a value.
#   values                A value's wordings. The first replaces any that is not listed.
#   sentences             A sentence of its own for one value.
#   sentence              The column's plain sentence, with {subject} and {value}. `always = true` always uses it.
#   unit                  For numbers, as in "kg".
#   format                For numbers and dates, as in "$#,##0.00", "0.0[ million| billion]", "0%" or "MMMM d, y".
#   [values]              Values that are worked out, as in margin = "{home goals} - {away goals}".
#   [[patterns]]          Sentences. Set `status` to "approved" or "rejected", or add your own.

"""


def learnt_wording(vocabulary: Vocabulary) -> Wording:
    """Return how the run says each column that its texts say."""
    table, values = _table(vocabulary), dict[str, dict[str, tuple[str, ...]]]()
    for name, column in table.columns.items():
        if column.is_closed and column.kind != "flag":
            values[name] = {value: (value,) for value in column.spellings.values() if value}
    for fact, phrases in vocabulary.phrases.items():
        name, value = relation_of(fact), value_of(fact)
        # A flag's no is said by a "not" anywhere near its phrase, so the phrase alone would mislead.
        if not (is_flag(vocabulary, name) and value == NO):
            copied = () if fact in vocabulary.uncopied else (value,)
            values.setdefault(name, {})[value] = tuple(dict.fromkeys([*copied, *phrases]))
    columns = dict[str, ColumnWording]()
    for name in (name for name in vocabulary.relations if vocabulary.said.get(name) != NEVER):
        column = table.columns.get(name, NEW_COLUMN)
        is_number = name in vocabulary.units or column.kind == "number"
        style = vocabulary.number_styles.get(name, NumberStyle() if is_number and not column.formats else None)
        rules = ColumnWording(
            values=values.get(name, {}),
            sentences=dict(zip((YES, NO), vocabulary.flag_sentences.get(name, ()), strict=False)),
            unit=vocabulary.units.get(name),
            number_format=style and number_format_of(style),
            format=column.formats[0] if column.formats else None,
        )
        for column_name in table.columns_of(name):
            columns.setdefault(column_name, rules)
    derived = {name: definition.expression or definition.cases for name, definition in table.derived.items()}
    order = table.groups.test if table.groups else None
    return Wording.model_validate({"order": order, "values": derived, "columns": columns})


def as_toml(vocabulary: Vocabulary, rules: Wording | None) -> str:
    """Return the wording file of a run with these rules on top of the learnt ones, but without its patterns."""
    wording = learnt_wording(vocabulary).updated(rules or Wording())
    return HEADER + tomli_w.dumps({"ban": []} | wording.model_dump(exclude_defaults=True, exclude={"patterns"}))


def rules_in_force(wording: Wording | None, vocabulary: Vocabulary, columns: Columns | None) -> Wording:
    """Return the user's rules that differ from what was learnt, keyed by relation and by each value in lower case.

    A flag's wording becomes its sentence, unless it is a few words for a yes. `always` is set for the sentence of a
    column that the model cannot say.

    Raises:
        InputError: A column is unknown, a format or a value cannot be honoured, or a wording has a banned phrase.
    """
    if wording is None:
        return Wording()
    table, learnt, rules = _declared_table(wording, vocabulary), learnt_wording(vocabulary).columns, {}
    relations = [*vocabulary.said, *(columns.relations if columns else ()), *table.derived]
    known = list(dict.fromkeys(column for name in relations for column in table.columns_of(name)))
    for given, column in wording.columns.items():
        name = _relation(given, column, known)
        rules[name] = _changed(column, learnt.get(name, ColumnWording()), name, vocabulary, wording.ban)
        set_format(rules[name], name, table.columns, vocabulary)  # Raises if the format does not suit the column.
        for text in rules[name].texts():
            if phrase := banned_phrase(text, wording.ban):
                raise InputError(f"wording: '{text}', for '{given}', has the banned '{phrase}'. Change one of them.")
    return Wording(ban=wording.ban, columns={name: rules[name] for name in rules if rules[name] != ColumnWording()})


def set_format(rules: ColumnWording, name: str, columns: Mapping[str, Column], vocabulary: Vocabulary) -> Format | None:
    """Return the format that a column's rules set, with their unit; `None` if they set neither."""
    language, column = vocabulary.language, columns.get(name, NEW_COLUMN)
    if rules.format:
        format = declared_format(rules.format, column, language)
    elif rules.number_format:
        format = parse_number_style(rules.number_format)
    elif rules.unit is None:
        return None
    else:  # The unit takes the place of any that the learnt format has.
        style = vocabulary.number_styles.get(name, NumberStyle())
        format = next(iter(column.number_formats(language)), style.as_format())._replace(prefix="", suffix="")
    if isinstance(format, NumberFormat) and rules.unit:
        return format._replace(suffix=format.suffix + language.space * rules.unit[0].isalpha() + rules.unit)
    return format


def has_unit(rules: ColumnWording, format: Format | None) -> bool:
    """Return whether a column's rules replace the learnt word after its numbers, as a unit or `€0.00` does."""
    return rules.unit is not None or (isinstance(format, NumberFormat) and bool(format.prefix + format.suffix))


def is_flag(vocabulary: Vocabulary, relation: str) -> bool:
    column = _table(vocabulary).columns.get(relation)
    return column.kind == "flag" if column else relation in vocabulary.flag_sentences


def banned_phrase(text: str, ban: Iterable[str]) -> str | None:
    """Return the first banned phrase that a text has, if any."""
    return next((phrase for phrase in ban if phrase_key(phrase) in phrase_key(text)), None)


def in_learnt_words(
    triples: Sequence[Triple], text: str, rules: Wording, vocabulary: Vocabulary
) -> tuple[list[Triple], str]:
    """Undo the rules in a text, so that a network or the checker can read it.

    Each sentence that a rule sets is removed, and each set wording or format gives way to the learnt words. Returns
    the triples whose sentences were not removed, and the text.
    """
    left, table = [], _table(vocabulary)
    columns = table.columns_in(triples)
    for triple in triples:
        subject, relation, value = triple
        column = rules.columns.get(name := columns.get(relation, relation), ColumnWording())
        format = set_format(column, name, table.columns, vocabulary)
        formatted = format and table.columns.get(name, NEW_COLUMN).write(value, format, vocabulary.language)
        wordings = [*column.values.get(value.lower(), ()), *filter(None, [formatted])]
        if sentence := column.sentences.get(value.lower(), column.sentence):
            fields = {"subject": [subject, vocabulary.forms.get(subject, subject)]}
            fields["value"] = [*wordings, value, vocabulary.forms.get(value, value)]
            parts = [_any_of(fields[part] if at % 2 else [part]) for at, part in enumerate(FIELD.split(sentence))]
            text, count = regex.subn("".join(parts) + r"\s*", "", text, count=1)
            if count:
                continue
        if wordings:
            fact = fact_key(OWN, relation, value)
            learnt = vocabulary.phrases[fact][0] if fact in vocabulary.uncopied else value
            if has_unit(column, format) and (unit := vocabulary.units.get(relation)):
                learnt += f" {unit}"
            text = regex.sub(rf"(?<!\w){_any_of(wordings)}(?!\w)", learnt.replace("\\", r"\\"), text)
        left.append(triple)
    return left, text.strip()


def _table(vocabulary: Vocabulary) -> Table:
    return vocabulary.table or Table(columns={})


def _declared_table(wording: Wording, vocabulary: Vocabulary) -> Table:
    """Return the run's table with the file's values. Raises `WordingError` for what only training can honour."""
    table = _table(vocabulary)
    names = [*wording.check_syntax().values, *filter(None, [wording.order])]
    if vocabulary.table is None and names:
        raise WordingError(names[0], "needs a run that was trained on a table. Remove it.")
    compared = {column_key(name) for name in table.groups.pairs[table.groups.by]} if table.groups else None
    if wording.order and set(map(column_key, parsed(parse_test, wording.order).slots)) != compared:
        raise WordingError(wording.order, "is an order that the run has not learnt. Train with this file.")
    return with_declared_values(table, wording)


def _relation(name: str, rules: ColumnWording, known: list[str]) -> str:
    """Return the relation that a column's name in the file means: a known one, or a new one that has a sentence."""
    by_key = {column_key(relation): relation for relation in known}
    if column_key(name) in by_key:
        return by_key[column_key(name)]
    if (rules.sentence or rules.sentences) and not difflib.get_close_matches(column_key(name), by_key, 1, MISSPELT):
        return relation_name(name)
    raise InputError(
        f"wording: the run has no column '{name}'. {suggest(name, known)} A new column needs a `sentence`, and a "
        "name that is not nearly another's."
    )


def _changed(
    rules: ColumnWording, learnt: ColumnWording, name: str, vocabulary: Vocabulary, ban: Iterable[str]
) -> ColumnWording:
    """Return those of a column's rules that differ from the learnt ones."""
    spellings = _table(vocabulary).columns.get(name, NEW_COLUMN).spellings

    def key(value: str) -> str:
        return (spellings.get(value.lower()) or value).lower()

    values = {key(value): texts for value, texts in rules.values.items() if texts != learnt.values.get(value)}
    sentences = {key(value): text for value, text in rules.sentences.items() if text != learnt.sentences.get(value)}
    for value, texts in list(values.items()):
        first, *others = [text for text in texts if not banned_phrase(text, ban)] or texts
        values[value], is_sentence = (first, *others), first[-1] in SENTENCE_ENDS and " " in first
        if FIELD.search(first) or (is_flag(vocabulary, name) and (is_sentence or value != YES)):
            del values[value]
            sentences[value] = first if first[-1] in SENTENCE_ENDS else f"{first[0].upper()}{first[1:]}."
    if rules.always and not rules.sentence:
        raise InputError(f"wording: '{name}' has always = true, but no `sentence`. Add one.")
    formats = {key: getattr(rules, key) for key in ("unit", "number_format", "format")}
    return ColumnWording(
        values=values,
        sentences=sentences,
        sentence=rules.sentence,
        always=bool(rules.sentence and (rules.always or vocabulary.said.get(name, NEVER) == NEVER)) or None,
        **{key: format for key, format in formats.items() if format != getattr(learnt, key)},
    )


def _any_of(texts: Sequence[str]) -> str:
    """Return a regular expression for any of the texts, in any case, and with spaces for underscores."""
    spellings = {spelt for text in texts for spelt in (text, text.replace("_", " "))}
    return f"(?i:{'|'.join(map(regex.escape, sorted(spellings, key=len, reverse=True)))})"
