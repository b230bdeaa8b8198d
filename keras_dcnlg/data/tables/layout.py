"""What each column is for, and how a row becomes an example."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError
from keras_dcnlg.data.tables import guessing
from keras_dcnlg.data.tables.cells import Cells, NamedRow, labels_of
from keras_dcnlg.data.tables.totals import Totals
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import column_key, relation_name
from keras_dcnlg.values.names import name_phrase

LISTED = 40  # The most columns that a message names.
_TOTAL = (NO_SUBJECT, "total", "total")  # An example needs a triple, even one that only holds a place.


class Layout:
    """The roles of a table's columns: given, remembered or guessed.

    Args:
        names: Every column.
        sample: The first rows, to guess from.
        options: What the caller chose.
        place: The file, for messages.
        aliases: For a nested column, the keys of its other names, such as its parent's.
    """

    def __init__(
        self,
        names: Iterable[str],
        sample: Iterable[Cells],
        options: ReadOptions,
        place: str,
        aliases: Mapping[str, set[str]] | None = None,
    ) -> None:
        self._keys = {name: column_key(name) for name in names}
        self._options, self._place, self._aliases = options, place, aliases or {}
        texts = self._find(options.text, "--text")
        texts += [name for name in self._numbered_texts() if name not in texts]
        ignored = [name for name in self._find(options.ignore, "--ignore") if name not in texts]
        subject, texts = self._settle(texts, ignored, [dict(cells) for cells in sample])
        self._subject, self._texts = subject, set(texts)

        used = {self._keys[name] for name in (subject, *texts) if name}
        taken = used | {self._keys[name] for name in ignored}
        earlier = options.columns or Columns(subject=None)
        known = {column_key(name): name for name in reversed(earlier.relations)}
        self._relations = {
            name: known.setdefault(key, relation_name(name)) for name, key in self._keys.items() if key not in taken
        }
        if {"subject", "object"} <= (keys := set(self._keys.values())) and keys & {"relation", "predicate", "property"}:
            options.note(place, "taking each row as a record, not as one triple. Give triples as canonical JSON Lines.")
        self._read = {*self._relations, *texts, *(name for name, key in self._keys.items() if key in used)}
        self._have_twins = len(set(self._relations.values())) < len(self._relations)
        self.columns = Columns(
            subject=subject,
            text=_distinct([*texts, *options.text]),
            ignore=_distinct(name for name in (*ignored, *options.ignore) if column_key(name) not in used),
            relations=_distinct([*earlier.relations, *self._relations.values()]),
            headers=_distinct([*earlier.headers, *filter(_needs_capitals, self._relations)]),
        )

    def examples(self, rows: Iterable[NamedRow]) -> Iterator[Example]:
        """Yield each row's example. That of a totals row only holds its place, and is marked `is_total`."""
        totals = Totals()
        for row in rows:
            with self._options.skipping_bad_row():
                if not row.error and totals.is_total(row.cells):
                    yield Example.of([_TOTAL], origin=row.origin, columns=self.columns, is_total=True)
                else:
                    triples, texts = self.triples(row), [text for _, text in row.usable(self._texts)]
                    yield Example.of(triples, texts, **labels_of(row.cells), origin=row.origin, columns=self.columns)

    def triples(self, row: NamedRow) -> list[tuple[str, str, str]]:
        """Return a row's facts. Raises `BadRowError` unless it has one subject and a fact."""
        cells = row.usable(self._read)
        if self._have_twins and (twins := self._twins(cells)):
            raise BadRowError(
                row.origin,
                f"the columns {_listing(twins)} differ, but count as one name, since case, spaces and signs "
                "are ignored. Rename one of them, or leave both out with --ignore.",
            )
        key = self._keys[self._subject] if self._subject else None
        subjects = [value for name, value in cells if self._keys[name] == key] if key else [NO_SUBJECT]
        if len(subjects) != 1:
            problem = f"has {len(subjects)} values. Keep one" if subjects else "is empty. Fill it in"
            raise BadRowError(row.origin, f"the subject, '{self._subject}', {problem}, or choose another --subject.")
        if triples := [(subjects[0], self._relations[name], value) for name, value in cells if name in self._relations]:
            return triples
        raise BadRowError(row.origin, "no fact stands beside the subject. Fill in another column, or remove the row.")

    def _twins(self, cells: Cells) -> list[str]:
        """Return two columns with one relation but different values in this row, such as `re-sign` and `resign`."""
        first: dict[str, tuple[str, str]] = {}
        for name, value in (cell for cell in cells if cell[0] in self._relations):
            other, other_value = first.setdefault(self._relations[name], (name, value))
            if other != name and other_value != value:
                return [other, name]
        return []

    def _settle(self, texts: list[str], ignored: list[str], sample: guessing.Sample) -> tuple[str | None, list[str]]:
        """Return the subject and text columns, guessing those that were not given."""
        options, guesses = self._options, []
        taken = {*texts, *ignored}
        free = [name for name in self._keys if name not in taken]
        guesses_subject = options.subject is None and options.columns is None
        subject = self._subject_called(options.subject) if options.subject else None
        subject = guessing.named_subject(free) if guesses_subject else subject
        if subject in texts:
            raise InputError(f"{self._place}: '{subject}' is both --subject and --text. Name two different columns.")
        if not options.text and options.columns is None:
            candidates = guessing.text_candidates([name for name in free if name != subject], sample)
            if len(candidates) > 1:
                raise InputError(
                    f"{self._place}: cannot tell which column holds the texts: "
                    f"{_listing([group[0] for group in candidates])} all read like prose. "
                    f"The columns are {_listing(list(self._keys))}. "
                    "Name the one with the texts with --text, and the one with the subjects with --subject."
                )
            texts = candidates[0] if candidates else []
            guesses.append(f"texts from {_listing(texts)}" if texts else "no column as text")
        if guesses_subject:
            subject = subject or guessing.likely_subject([name for name in free if name not in texts], texts, sample)
            guesses.append(f"subjects from '{subject}'" if subject else "no column as the subject")
        if guesses:
            options.note(self._place, f"taking {' and '.join(guesses)}. --text and --subject choose otherwise.")
        return subject, texts

    def _numbered_texts(self) -> list[str]:
        """Return the columns that are numbered like the run's texts: `ref2` is a text if training had `ref1`."""
        columns = self._options.columns
        if not columns or self._options.text != columns.text:
            return []
        facts, stems = set(map(column_key, columns.relations)), set(map(guessing.stem_of, columns.text))
        numbered = (name for name, key in self._keys.items() if key[-1].isdigit() and key not in facts)
        return [name for name in numbered if guessing.stem_of(name) in stems]

    def _find(self, wanted: Sequence[str], flag: str) -> list[str]:
        """Return the columns that a flag names. A run's text or ignored column may be missing."""
        found = []
        for given in wanted:
            key = column_key(given.strip())
            matches = [name for name in self._keys if key == self._keys[name] or key in self._aliases.get(name, ())]
            if not matches and not self._options.is_remembered(given):
                raise self._missing(given, flag)
            found += matches
        return found

    def _subject_called(self, wanted: str) -> str:
        for name, key in self._keys.items():
            if key == column_key(wanted.strip()):
                return name
        raise self._missing(wanted, "--subject")

    def _missing(self, name: str, flag: str) -> InputError:
        return InputError(
            f"{self._place}: no column '{name}'. The columns are {_listing(list(self._keys))}. "
            f"Name one of them with {flag}, or mend the header."
        )


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    """Return the first spelling of each name."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(column_key(name), name)
    return tuple(first.values())


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:LISTED]) or "none"
    return shown if len(names) <= LISTED else f"{shown} and {len(names) - LISTED:,} more"


def _needs_capitals(name: str) -> bool:
    """Return whether a sentence keeps capitals that the relation loses. It keeps none of "TOTAL PRICE"."""
    return not name.isupper() and name_phrase(name) != name_phrase(relation_name(name))
