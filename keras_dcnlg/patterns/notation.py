"""Convert between a `Pattern` and its text in a wording file, with slots in braces and conditions as tests."""

from collections.abc import Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.columns.declared import declared_format
from keras_dcnlg.config.wording import WordingError, WrittenPattern, parsed
from keras_dcnlg.errors import suggest
from keras_dcnlg.patterns.pattern import (
    EMPTY,
    EXPRESSION,
    NOT,
    NUMBER,
    PHRASE,
    ROLE,
    SENTENCE,
    STARTS,
    SUBJECT,
    Fact,
    Part,
    Parts,
    Pattern,
    as_text,
    relations_of,
)
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.derived import role_names
from keras_dcnlg.values.expressions import DATE_CONSTANT, SLOT, parse_test
from keras_dcnlg.values.keys import column_key, relation_of
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS, TOKEN, phrase_key

Identity = tuple[str, frozenset[str]]  # A pattern's text and tests, whatever their spacing or the columns' spelling.
_SHAPES = {EMPTY: "is empty", PHRASE: "is a phrase", SENTENCE: "is a sentence", NUMBER: "is a number"}
_FIELD = regex.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_PRIVATE = 0xF0000  # The first of Unicode's private characters that no text is likely to have.
_QUOTED = r"""(?:"([^"]*)"|'([^']*)')"""
_IS_VALUE = regex.compile(r"""(?s)(!?)=\s*(?:"(.*)"|'(.*)'|(\pL[^{}]*))""")
_STARTS = regex.compile(rf"(starts|does not start) with((?:,?\s*{_QUOTED})+)")


class Notation:
    """Prints and reads the patterns of one table.

    Args:
        table: The run's table, with the values that the user has declared.
        subject: The name of the column that each text is about, if there is one.
        capitalise: Whether sentences start with a capital.
    """

    def __init__(self, table: Table, subject: str | None, capitalise: bool) -> None:
        self.table, self.subject, self._capitalise = table, subject or "subject", capitalise
        self._roles = table.groups.roles(False) if table.groups else {}
        self._relations = {column_key(self.subject): SUBJECT, "subject": SUBJECT} if table.has_subject else {}
        self._relations |= {column_key(name): name for name in (*table.columns, *self._roles)}

    def printed(self, pattern: Pattern) -> WrittenPattern:
        """Return a learnt or a plain pattern as the user sees it."""
        roles = {value.removeprefix(ROLE): name for name, value in pattern.when if value.startswith(ROLE)}

        def name_of(relation: str) -> str:
            return self._name(roles.get(relation, relation))

        def slot(part: Part) -> str:
            return f"{{{name_of(part.relation)}:{part.format}}}" if part.format else f"{{{name_of(part.relation)}}}"

        text = as_text(escaped(part.text) or slot(part) for part in pattern.parts)
        if self._capitalise:  # Also after a tag or a quotation mark.
            text = regex.sub(r"(^|[.!?] )(<[^<>]*>|[\s\"“(])*\K\p{Ll}(?=\p{Ll}*\b)", lambda at: at[0].upper(), text)
        slots = {part.relation for part in pattern.parts if not part.text}
        return WrittenPattern(
            text=text,
            when=tuple(test for name, value in pattern.when for test in self._printed_tests(name_of(name), value)),
            says=tuple(name_of(name) for name in pattern.says if name not in {*slots, *self.table.conditions}),
            place="first" if pattern.opens else None,
        )

    def read(self, written: WrittenPattern) -> list[Pattern]:
        """Return what a user's pattern stands for: two patterns if it names grouped columns, one for each order.

        Raises:
            WordingError: It names no column, or has a format or a condition that cannot be read.
        """
        parts = self.parts_of(written.text)
        when = [fact for test in written.when for fact in self._read_test(test)]
        if self.table.groups and set(relations_of(parts)) & set(self._roles.values()):
            higher, lower = role_names(self.table.groups.by)
            when.append((EXPRESSION, f"{{{higher}}} > {{{lower}}}"))  # In a tie, neither group is the higher.
        if written.says is None:
            implies = self._implied(written.text, when, bool(relations_of(parts)))
        else:
            implies = [self._relation(name, name) for name in written.says]
        pattern = Pattern(
            parts=parts, when=tuple(when), opens=written.place == "first", origin="written", implies=tuple(implies)
        )
        return list(self.by_role(pattern.model_copy(update={"excuses": self._excused(pattern)})))

    def parts_of(self, text: str, fields: Mapping[str, Part] | None = None) -> Parts:
        """Return a sentence's words and slots, with the spacing that it has. `fields` are the only slots, if given."""
        slots = dict[str, Part]()

        def hidden(found: regex.Match[str]) -> str:
            if found[0] in ("{{", "}}"):
                return found[0][0]
            if fields is None and found[1] is None:
                raise WordingError(text, f"has a lone '{found[0]}'. Close the slot, or write the brace twice.")
            if fields is not None and found[1] not in fields:
                return found[0]
            mark = chr(_PRIVATE + len(slots))  # One character, so that it is one token.
            slots[mark] = self._slot(found[1], text) if fields is None else fields[found[1]]
            return mark

        plain, parts = _FIELD.sub(hidden, text.strip()), list[Part]()
        for token in TOKEN.finditer(plain):
            is_glued = token.start() > 0 and not plain[token.start() - 1].isspace()
            is_inner_stop = regex.match(rf"[{SENTENCE_ENDS}] *\P{{Lu}}(?<! )", plain[token.start() :])
            if token[0] in slots:
                if is_glued:  # A slot has no text to hold the glue.
                    parts += [] if parts[-1].text else [Part(GLUE)]
                    parts[-1] = parts[-1]._replace(text=parts[-1].text + GLUE)
                parts.append(slots[token[0]])
            elif is_glued and parts[-1].text and is_inner_stop:  # The stop of "approx." ends nothing.
                parts[-1] = parts[-1]._replace(text=parts[-1].text + token[0])
            else:
                parts.append(Part(GLUE * is_glued + token[0]))
        if self._capitalise and regex.fullmatch(r"\p{Lu}\p{Ll}*", parts[0].text):  # So that "A" can become "An".
            parts[0] = parts[0]._replace(text=parts[0].text.lower())
        return tuple(parts)

    def by_role(self, pattern: Pattern) -> Iterator[Pattern]:
        """Yield a pattern that names grouped columns once for each order of the groups, with their roles."""
        groups = self.table.groups
        named = [name for name in pattern.says if name in self._roles]
        for roles in [groups.roles(False), groups.roles(True)] if groups and named else [{}]:
            changed = {
                "parts": tuple(p._replace(relation=roles.get(p.relation, p.relation)) for p in pattern.parts),
                "when": (*pattern.when, *((name, ROLE + roles[name]) for name in named)),
                "implies": tuple(roles.get(name, name) for name in pattern.implies),
                "excuses": tuple(roles.get(name, name) for name in pattern.excuses),
            }
            yield pattern.model_copy(update=changed)

    def identity(self, written: WrittenPattern) -> Identity:
        """Return what is equal for two spellings of one pattern."""

        def spelt(text: str) -> str:
            return SLOT.sub(lambda slot: f"{{{self._relations.get(key := column_key(slot[1]), key)}}}", text)

        text = regex.sub(" +", " ", spelt(written.text))
        return text, frozenset(regex.sub(r"[\s\"']", "", spelt(test)).lower() for test in written.when)

    def _name(self, relation: str) -> str:
        return self.subject if relation == SUBJECT else relation_of(relation)

    def _printed_tests(self, name: str, value: str) -> Sequence[str]:
        """Return the entries of `when` that one condition stands for."""
        if name in self.table.derived and value in self.table.derived[name].cases:
            return self.table.derived[name].cases[value]
        is_negated, value = value.startswith(NOT), value.removeprefix(NOT)
        if value.startswith(STARTS):
            words = ", ".join(f'"{word}"' for word in value.removeprefix(STARTS).split("|"))
            return [f"{{{name}}} {'does not start' if is_negated else 'starts'} with {words}"]
        if value.startswith(ROLE):
            return []
        return [f"{{{name}}} {_SHAPES[value]}" if value in _SHAPES else value_test(name, value, is_negated)]

    def _read_test(self, test: str) -> list[Fact]:
        """Return the conditions that one entry of `when` stands for."""
        if found := regex.fullmatch(r"(?s)\{([^{}]*)\}\s*(.*)", test):
            name, rest = self._relation(found[1], test), found[2]
            column = self.table.columns.get(name, NEW_COLUMN)
            if shape := next((key for key in (PHRASE, SENTENCE, NUMBER) if _SHAPES[key] == rest), None):
                return [(name, shape)]
            if starts := _STARTS.fullmatch(rest):
                words = "|".join(first or second for first, second in regex.findall(_QUOTED, starts[2]))
                return [(name, NOT * (starts[1] != "starts") + STARTS + words.lower())]
            if column.kind not in ("number", "date") and (equal := _IS_VALUE.fullmatch(rest)):
                value = (equal[2] or equal[3] or equal[4] or "").strip()
                value = column.spellings.get(value.lower(), value)
                return [(name, NOT + value), (EXPRESSION, f"{{{name}}} is filled")] if equal[1] else [(name, value)]
        return [(EXPRESSION, self._expression(test))]

    def _expression(self, test: str) -> str:
        """Return a comparison as `parse_test` reads it, with dates in braces and the columns in their own spelling."""

        def spelt(slot: regex.Match[str]) -> str:
            is_date = regex.fullmatch(DATE_CONSTANT, slot[1])
            return slot[0] if is_date else f"{{{self._name(self._relation(slot[1], test))}}}"

        source = SLOT.sub(spelt, regex.sub(rf"""["']?({DATE_CONSTANT})["']?""", r"{\1}", test))
        try:
            tree = parsed(parse_test, source)
        except WordingError as error:
            raise WordingError(test, error.cause) from None
        slots = [argument.text for argument in tree.arguments if argument.kind == "slot"]
        kinds = {self.table.columns.get(name, NEW_COLUMN).kind for name in slots}
        if tree.kind in ("=", "!=") and len(slots) == 2 and not kinds & {"number", "date"}:
            return f"text({{{slots[0]}}}) {tree.kind} {{{slots[1]}}}"
        return source

    def _implied(self, text: str, when: Sequence[Fact], has_slots: bool) -> list[str]:
        """Return the columns that a pattern says with no slot, where its `says` is not given.

        "Pets are welcome." says those that its conditions test. A sentence with slots says a tested column only if
        it has that column's name or value.
        """
        tested, words = [fact for fact in when if fact[0] not in (EXPRESSION, SUBJECT)], phrase_key(SLOT.sub(" ", text))
        if has_slots:
            return [name for name, value in tested if phrase_key(name) in words or phrase_key(value) in words]
        trees = (parse_test(test) for name, test in when if name == EXPRESSION)
        compared = (name for tree in trees if tree.kind not in ("empty", "filled") for name in tree.slots)
        return [*(name for name, _ in tested), *(name for name in compared if name in self.table.columns)]

    def _slot(self, field: str, text: str) -> Part:
        """Return the slot for `column` or `column:format`. Both may have colons of their own."""
        cuts = [len(field), *(at for at, sign in enumerate(field) if sign == ":")]
        cut = next((at for at in cuts if column_key(field[:at]) in self._relations), cuts[min(1, len(cuts) - 1)])
        relation, format = self._relation(field[:cut], text), field[cut + 1 :].strip()
        if format:
            column = self.table.columns.get(relation, NEW_COLUMN)
            if column.kind not in ("number", "date") and not column.is_closed:
                raise WordingError(
                    text, f"gives a format to '{field[:cut]}', which has no numbers or dates. Remove it."
                )
            declared_format(format, column, self.table.language)
        return Part(relation=relation, format=format)

    def _relation(self, name: str, quoted: str) -> str:
        if column_key(name := name.strip()) not in self._relations:
            known = list(map(self._name, dict.fromkeys(self._relations.values())))
            raise WordingError(quoted, f"names '{name}', which is no column and no value. {suggest(name, known)}")
        return self._relations[column_key(name)]

    def _excused(self, pattern: Pattern) -> tuple[str, ...]:
        """Return what its derived values are worked out from, and the learnt conditions on what it says."""
        table = self.table
        sources = {source for name in pattern.says if name in table.derived for source in table.derived[name].slots}

        def columns(*relations: str) -> set[str]:
            return {column for name in relations for column in table.columns_of(name)}

        said = columns(*pattern.says, *sources)
        conditions = (name for name, test in table.conditions.items() if said & columns(*test.slots, *test.dependents))
        return tuple(sorted({*sources, *conditions}))


def escaped(text: str) -> str:
    """Return running text as a pattern's text has it, with each brace twice."""
    return text.replace("{", "{{").replace("}", "}}")


def value_test(name: str, value: str, is_negated: bool = False) -> str:
    """Return the entry of `when` that tests a column for a value."""
    return f'{{{name}}} {"!=" if is_negated else "="} "{value}"'
