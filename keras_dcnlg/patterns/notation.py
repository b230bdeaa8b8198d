"""Patterns as a wording file has them: printing a run's own, and reading the user's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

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
    joined,
    relations_of,
)
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.derived import role_names
from keras_dcnlg.values.expressions import DATE_CONSTANT, SLOT, parse_test
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS, TOKEN, phrase_key

PLACES = {"first": -2.0, "last": 3.0}  # Beyond the opening sentence, and beyond the plain ones.
Identity = tuple[str, frozenset[str]]
_SHAPES = {EMPTY: "is empty", PHRASE: "is a phrase", SENTENCE: "is a sentence", NUMBER: "is a number"}
_FIELD = regex.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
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
        self._table, self.subject, self._capitalise = table, subject or "subject", capitalise
        names = [*table.columns, *(table.groups.roles(False) if table.groups else ())]
        self._relations = {column_key(self.subject): SUBJECT, "subject": SUBJECT} if table.has_subject else {}
        self._relations |= {column_key(name): name for name in names}

    def printed(self, pattern: Pattern) -> WrittenPattern:
        """Return a learnt or a plain pattern as the user sees it."""
        roles = {value.removeprefix(ROLE): name for name, value in pattern.when if value.startswith(ROLE)}

        def name_of(relation: str) -> str:
            return self.subject if relation == SUBJECT else roles.get(relation, relation.partition("\n")[0])

        tokens = [
            part.text.replace("{", "{{").replace("}", "}}")
            or f"{{{name_of(part.relation)}{':' * bool(part.format)}{part.format}}}"
            for part in pattern.parts
        ]
        text = joined(tokens).strip(GLUE)
        if self._capitalise:  # Also after a tag or a quotation mark.
            text = regex.sub(r"(^|[.!?] )(<[^<>]*>|[\s\"“(])*\K\p{Ll}(?=\p{Ll}*\b)", lambda at: at[0].upper(), text)
        slots = {part.relation for part in pattern.parts if not part.text}
        return WrittenPattern(
            text=text,
            when=tuple(test for name, value in pattern.when for test in self._tests(name_of(name), value)),
            says=tuple(name_of(name) for name in pattern.says if name not in {*slots, *self._table.conditions}),
            place="first" if pattern.opens else None,
        )

    def read(self, written: WrittenPattern) -> list[Pattern]:
        """Return what a user's pattern stands for: two patterns if it names grouped columns, one for each order.

        Raises:
            WordingError: It names no column, or has a format or a condition that cannot be read.
        """
        parts = self.parts_of(written.text)
        when = [fact for test in written.when for fact in self._facts(test)]
        slots, groups = relations_of(parts), self._table.groups
        if groups and set(slots) & set(groups.roles(False).values()):  # In a tie, neither is the higher.
            when.append((EXPRESSION, "{%s} > {%s}" % role_names(groups.by)))  # noqa: UP031
        if written.says is None:
            # "Pets are welcome." says the value that it tests for. So does any sentence that has the value or its name.
            words = phrase_key(SLOT.sub(" ", written.text))
            tested = [fact for fact in when if fact[0] not in (EXPRESSION, SUBJECT)]
            implies = [
                name for name, value in tested if not slots or any(phrase_key(w) in words for w in (name, value))
            ]
            implies += [] if slots else [name for name, value in when if not name for name in self._slots(value)]
        else:
            implies = [self._relation(name, name) for name in written.says]
        pattern = Pattern(parts=parts, when=tuple(when), origin="written", implies=tuple(implies))
        pattern = pattern.model_copy(update={"opens": written.place == "first", "excuses": self._excused(pattern)})
        return list(self.by_role(pattern))

    def parts_of(self, text: str, fields: Mapping[str, Part] | None = None) -> Parts:
        """Return a sentence's words and slots, with the spacing that it has. `fields` are the only slots, if given."""
        slots = dict[int, Part]()

        def hidden(found: regex.Match[str]) -> str:
            if found[0] in ("{{", "}}"):
                return found[0][0]
            if fields is None and found[1] is None:
                raise WordingError(text, f"has a lone '{found[0]}'. Close the slot, or write the brace twice.")
            if fields is not None and found[1] not in fields:
                return found[0]
            slots[code := 0xF0000 + len(slots)] = self._slot(found[1], text) if fields is None else fields[found[1]]
            return chr(code)  # A private character, which is one token.

        plain, parts = _FIELD.sub(hidden, text.strip()), list[Part]()
        for token in TOKEN.finditer(plain):
            is_glued = token.start() > 0 and not plain[token.start() - 1].isspace()
            if len(token[0]) == 1 and ord(token[0]) in slots:
                if is_glued:
                    parts += [Part(GLUE)] * (not parts[-1].text)
                    parts[-1] = parts[-1]._replace(text=parts[-1].text + GLUE)
                parts.append(slots[ord(token[0])])
            elif (
                is_glued
                and parts[-1].text
                and regex.match(rf"[{SENTENCE_ENDS}] *\P{{Lu}}(?<! )", plain[token.start() :])
            ):
                parts[-1] = parts[-1]._replace(text=parts[-1].text + token[0])  # The stop of "approx." ends nothing.
            else:
                parts.append(Part(GLUE * is_glued + token[0]))
        if self._capitalise and regex.fullmatch(r"\p{Lu}\p{Ll}*", parts[0].text):  # So that "A" can become "An".
            parts[0] = parts[0]._replace(text=parts[0].text.lower())
        return tuple(parts)

    def by_role(self, pattern: Pattern) -> Iterator[Pattern]:
        """Yield a pattern that names grouped columns once for each order of the groups, with their roles."""
        groups = self._table.groups
        named = [name for name in pattern.says if groups and name in groups.roles(False)]
        for roles in [groups.roles(False), groups.roles(True)] if groups and named else [{}]:
            changed = {
                "parts": tuple(one._replace(relation=roles.get(one.relation, one.relation)) for one in pattern.parts),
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

    def _tests(self, name: str, value: str) -> Sequence[str]:
        if name in self._table.derived and value in self._table.derived[name].cases:
            return self._table.derived[name].cases[value]
        is_negated, value = value.startswith(NOT), value.removeprefix(NOT)
        if value.startswith(STARTS):
            words = ", ".join(f'"{word}"' for word in value.removeprefix(STARTS).split("|"))
            return [f"{{{name}}} {'does not start' if is_negated else 'starts'} with {words}"]
        if value.startswith(ROLE):
            return []
        return [f"{{{name}}} {_SHAPES[value]}" if value in _SHAPES else f'{{{name}}} {"!" * is_negated}= "{value}"']

    def _facts(self, test: str) -> list[Fact]:
        """Return the conditions that one entry of `when` stands for."""
        if found := regex.fullmatch(r"(?s)\{([^{}]*)\}\s*(.*)", test):
            name, rest = self._relation(found[1], test), found[2]
            column = self._table.columns.get(name, NEW_COLUMN)
            if shape := next((key for key in (PHRASE, SENTENCE, NUMBER) if _SHAPES[key] == rest), None):
                return [(name, shape)]
            if starts := _STARTS.fullmatch(rest):
                words = "|".join(first or second for first, second in regex.findall(_QUOTED, starts[2]))
                return [(name, NOT * (starts[1] != "starts") + STARTS + words.lower())]
            if column.kind not in ("number", "date") and (equal := _IS_VALUE.fullmatch(rest)):
                value = (equal[2] or equal[3] or equal[4] or "").strip()
                value = column.spellings.get(value.lower(), value)
                return [(name, NOT + value), (EXPRESSION, f"{{{name}}} is filled")] if equal[1] else [(name, value)]
        dated = regex.sub(rf"""["']?({DATE_CONSTANT})["']?""", r"{\1}", test)
        source = SLOT.sub(
            lambda at: at[0] if regex.fullmatch(DATE_CONSTANT, at[1]) else self._braced(at[1], test), dated
        )
        try:
            tree = parsed(parse_test, source)
        except WordingError as error:
            raise WordingError(test, error.cause) from None
        kinds = [self._table.columns.get(one.text, NEW_COLUMN).kind for one in tree.arguments if one.kind == "slot"]
        if tree.kind in ("=", "!=") and len(kinds) == 2 and not {"number", "date"} & set(kinds):
            source = f"text({{{tree.arguments[0].text}}}) {tree.kind} {{{tree.arguments[1].text}}}"
        return [(EXPRESSION, source)]

    def _braced(self, name: str, quoted: str) -> str:
        relation = self._relation(name, quoted)
        return f"{{{self.subject if relation == SUBJECT else relation}}}"

    def _slots(self, test: str) -> list[str]:
        tree = parse_test(test)
        return [name for name in tree.slots if name in self._table.columns and tree.kind not in ("empty", "filled")]

    def _slot(self, field: str, text: str) -> Part:
        """Return the slot for `column` or `column:format`. Both may have colons of their own."""
        cuts = [len(field), *(at for at, sign in enumerate(field) if sign == ":")]
        cut = next((at for at in cuts if column_key(field[:at]) in self._relations), cuts[min(1, len(cuts) - 1)])
        relation, format = self._relation(field[:cut], text), field[cut + 1 :].strip()
        if format:
            column = self._table.columns.get(relation, NEW_COLUMN)
            if column.kind not in ("number", "date") and not column.is_closed:
                raise WordingError(
                    text, f"gives a format to '{field[:cut]}', which has no numbers or dates. Remove it."
                )
            declared_format(format, column, self._table.language)
        return Part(relation=relation, format=format)

    def _relation(self, name: str, quoted: str) -> str:
        if column_key(name := name.strip()) not in self._relations:
            known = [self.subject if one == SUBJECT else one for one in dict.fromkeys(self._relations.values())]
            raise WordingError(quoted, f"names '{name}', which is no column and no value. {suggest(name, known)}")
        return self._relations[column_key(name)]

    def _excused(self, pattern: Pattern) -> tuple[str, ...]:
        """Return what its derived values are worked out from, and the learnt conditions on what it says."""
        table = self._table
        sources = {source for name in pattern.says if name in table.derived for source in table.derived[name].slots}
        said = _columns(table, [*pattern.says, *sources])
        conditions = (
            name for name, one in table.conditions.items() if said & _columns(table, [*one.slots, *one.dependents])
        )
        return tuple(sorted({*sources, *conditions}))


def _columns(table: Table, relations: Iterable[str]) -> set[str]:
    return {column for name in relations for column in table.columns_of(name)}
