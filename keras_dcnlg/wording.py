"""A run's wording file: what it has learnt, which rules differ from that, and how to undo those in a text."""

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
from keras_dcnlg.values.keys import column_key, fact_key, relation_name, relation_of, value_of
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
    table, values = vocabulary.table, dict[str, dict[str, tuple[str, ...]]]()
    for name, column in table.columns.items() if table else ():
        if column.is_closed and column.kind != "flag":
            values[name] = {value: (value,) for value in column.spellings.values() if value}
    for fact, phrases in vocabulary.phrases.items():
        name, value = relation_of(fact), value_of(fact)
        if not (is_flag(vocabulary, name) and value == NO):  # Those words are a no only with the words around them.
            own = () if fact in vocabulary.uncopied else (value,)
            values.setdefault(name, {})[value] = tuple(dict.fromkeys([*own, *phrases]))
    columns = dict[str, ColumnWording]()
    for name in (name for name in vocabulary.relations if vocabulary.said.get(name) != NEVER):
        is_number = name in vocabulary.units or bool(
            table and name in table.columns and table.columns[name].kind == "number"
        )
        formats = table.columns[name].formats if table and name in table.columns else None
        style = vocabulary.number_styles.get(name, NumberStyle() if is_number and not formats else None)
        own_rules = ColumnWording(
            values=values.get(name, {}),
            sentences=dict(zip((YES, NO), vocabulary.flag_sentences.get(name, ()), strict=False)),
            unit=vocabulary.units.get(name),
            number_format=style and number_format_of(style),
            format=formats[0] if formats else None,
        )
        for own_name in table.columns_of(name) if table else [name]:
            columns.setdefault(own_name, own_rules)
    derived = {name: one.expression or one.cases for name, one in table.derived.items()} if table else {}
    order = table.groups.test if table and table.groups else None
    return Wording.model_validate({"order": order, "values": derived, "columns": columns})


def as_toml(vocabulary: Vocabulary, own: Wording | None) -> str:
    """Return the wording file of a run that has its `own` rules, up to its patterns."""
    wording = learnt_wording(vocabulary).updated(own or Wording())
    return HEADER + tomli_w.dumps({"ban": []} | wording.model_dump(exclude_defaults=True, exclude={"patterns"}))


def rules_in_force(wording: Wording | None, vocabulary: Vocabulary, columns: Columns | None) -> Wording:
    """Return the rules that differ from what was learnt, by relation and by each value in lower case.

    A flag's wording becomes its sentence, unless it is a few words for a yes. `always` is set where the model cannot
    say the column.

    Raises:
        InputError: A column is unknown, a format or a value cannot be honoured, or a wording has a banned phrase.
    """
    if wording is None:
        return Wording()
    table, learnt, rules = _declared_table(wording, vocabulary), learnt_wording(vocabulary).columns, {}
    relations = [*vocabulary.said, *(columns.relations if columns else ()), *table.derived]
    known = list(dict.fromkeys(one for name in relations for one in table.columns_of(name)))
    for given, own in wording.columns.items():
        name = _relation(given, own, known)
        rules[name] = _changed(own, learnt.get(name, ColumnWording()), name, vocabulary, wording.ban)
        set_format(rules[name], name, table.columns, vocabulary)
        for text in rules[name].texts():
            if phrase := _banned_in(text, wording.ban):
                raise InputError(f"wording: '{text}', for '{given}', has the banned '{phrase}'. Change one of them.")
    return Wording(ban=wording.ban, columns={name: own for name, own in rules.items() if own != ColumnWording()})


def _declared_table(wording: Wording, vocabulary: Vocabulary) -> Table:
    """Return the run's table with the file's values. Raises `WordingError` for what only training can honour."""
    table = vocabulary.table
    names = [*wording.check_syntax().values, *filter(None, [wording.order])]
    if table is None and names:
        raise WordingError(names[0], "needs a run that was trained on a table. Remove it.")
    compared = {column_key(name) for name in table.groups.pairs[table.groups.by]} if table and table.groups else None
    if wording.order and set(map(column_key, parsed(parse_test, wording.order).slots)) != compared:
        raise WordingError(wording.order, "is an order that the run has not learnt. Train with this file.")
    return with_declared_values(table or Table(columns={}), wording)


def set_format(rules: ColumnWording, name: str, columns: Mapping[str, Column], vocabulary: Vocabulary) -> Format | None:
    """Return the format that a column's rules set, with their unit; `None` if they set neither."""
    language, column = vocabulary.language, columns.get(name, NEW_COLUMN)
    if rules.format or rules.number_format:
        format = (
            declared_format(rules.format, column, language)
            if rules.format
            else parse_number_style(rules.number_format or "")
        )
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
    column = vocabulary.table.columns.get(relation) if vocabulary.table else None
    return column.kind == "flag" if column else relation in vocabulary.flag_sentences


def usual_mention(vocabulary: Vocabulary, relation: str, value: str) -> str:
    """Return words for a value that the checker knows."""
    fact = fact_key("o", relation, value)
    return vocabulary.phrases[fact][0] if fact in vocabulary.uncopied else value


def _relation(name: str, rules: ColumnWording, known: list[str]) -> str:
    by_key = {column_key(one): one for one in known}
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
    column = vocabulary.table.columns.get(name) if vocabulary.table else None

    def key(value: str) -> str:
        return ((column and column.spellings.get(value.lower())) or value).lower()

    values = {key(value): own for value, own in rules.values.items() if own != learnt.values.get(value)}
    sentences = {key(value): own for value, own in rules.sentences.items() if own != learnt.sentences.get(value)}
    for value, texts in list(values.items()):
        first, *others = [text for text in texts if not _banned_in(text, ban)] or texts
        values[value], is_sentence = (first, *others), first[-1] in SENTENCE_ENDS and " " in first
        if FIELD.search(first) or (is_flag(vocabulary, name) and (is_sentence or value != YES)):
            del values[value]
            sentences[value] = first if first[-1] in SENTENCE_ENDS else f"{first[0].upper()}{first[1:]}."
    if rules.always and not rules.sentence:
        raise InputError(f"wording: '{name}' has always = true, but no `sentence`. Add one.")
    is_changed = {
        key: getattr(rules, key) not in (None, getattr(learnt, key)) for key in ("unit", "number_format", "format")
    }
    return ColumnWording(
        values=values,
        sentences=sentences,
        sentence=rules.sentence,
        always=bool(rules.sentence and (rules.always or vocabulary.said.get(name, NEVER) == NEVER)) or None,
        **{key: getattr(rules, key) for key, differs in is_changed.items() if differs},
    )


def _banned_in(text: str, ban: Iterable[str]) -> str | None:
    return next((phrase for phrase in ban if phrase_key(phrase) in phrase_key(text)), None)


def in_learnt_words(
    triples: Sequence[Triple], text: str, rules: Wording, vocabulary: Vocabulary
) -> tuple[list[Triple], str]:
    """Return the facts that the text has no set sentence for, and the rest of the text with learnt words for values."""
    left, columns = [], vocabulary.table.columns if vocabulary.table else {}
    names = {one.relation: one.relation for one in triples} | (
        vocabulary.table.columns_in(triples) if vocabulary.table else {}
    )
    for triple in triples:
        own, value = rules.columns.get(name := names[triple.relation], ColumnWording()), triple.object.lower()
        format = set_format(own, name, columns, vocabulary)
        formatted = format and columns.get(name, NEW_COLUMN).write(triple.object, format, vocabulary.language)
        learnt = usual_mention(vocabulary, triple.relation, triple.object)
        wordings = [*own.values.get(value, ()), *filter(None, [formatted])]
        if sentence := own.sentences.get(value, own.sentence):
            fields = {"subject": [triple.subject, vocabulary.forms.get(triple.subject, triple.subject)]}
            fields["value"] = [*wordings, triple.object, vocabulary.forms.get(triple.object, triple.object)]
            parts = [_any_of(fields[one] if at % 2 else [one]) for at, one in enumerate(FIELD.split(sentence))]
            text, count = regex.subn("".join(parts) + r"\s*", "", text, count=1)
            if count:
                continue
        if wordings:
            unit = f" {vocabulary.units.get(triple.relation, '')}".rstrip() * has_unit(own, format)
            text = regex.sub(rf"(?<!\w){_any_of(wordings)}(?!\w)", (learnt + unit).replace("\\", r"\\"), text)
        left.append(triple)
    return left, text.strip()


def _any_of(texts: Sequence[str]) -> str:
    spellings = {spelt for text in texts for spelt in (text, text.replace("_", " "))}
    return f"(?i:{'|'.join(map(regex.escape, sorted(spellings, key=len, reverse=True)))})"
