"""The arguments and flags that several commands share, and the settings that they give."""

import csv
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import keras_dcnlg as dcnlg

if TYPE_CHECKING:
    from keras_dcnlg.config import Config, DataConfig
    from keras_dcnlg.data import Example
    from keras_dcnlg.data.options import Trace

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what --out already holds.")]
WordingFile = Annotated[Path | None, Option(metavar="FILE", help="Rules of wording, as `wording` prints them.")]

# For training.
Preset = Annotated[str | None, Option(metavar="NAME", help="Named settings, such as best.")]
ConfigFile = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting.")]
Seed = Annotated[int | None, Option(help="The random seed; 0 by default.")]
Kinds = Annotated[
    list[str] | None, Option("--kind", metavar="COLUMN=KIND", help="A column's kind, if the inferred one is wrong.")
]

# For generating.
Beam = Annotated[int | None, Option(min=1, help="The beam width; 1 is greedy.")]
Flat = Annotated[bool, Option("--flat", help="Use the root alone.")]
Strict = Annotated[bool, Option("--strict", help="Use a plain sentence for any fact left out or said wrongly.")]
Free = Annotated[bool, Option("--free", help="Have a network write a table's texts word by word.")]
Small = Annotated[bool, Option("--small", help="Leave the pretrained root out.")]
DecodingSettings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One decoding setting, as in decoding.beam=3.")
]


@dataclasses.dataclass(frozen=True)
class Reader:
    """The flags that say how DATA is read, and how its columns are said. Each field is one flag."""

    format: Annotated[str | None, Option("--format", help="The format of DATA, if it is not detected.")] = None
    text: Annotated[list[str] | None, Option("--text", metavar="COLUMNS", help="The columns of references.")] = None
    subject: Annotated[str | None, Option(metavar="COLUMN", help="The column that names what a row is about.")] = None
    ignore: Annotated[list[str] | None, Option(metavar="COLUMNS", help="More columns to leave out.")] = None
    require: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Columns that every text must say.")] = None
    verbatim: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Columns to write exactly as given.")] = None
    language: Annotated[str | None, Option(metavar="TAG", help="The texts' language, if it is not detected.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="The files' encoding, if it is not detected.")] = None
    skip_bad: Annotated[bool, Option("--skip-bad", help="Go past bad rows, and count them.")] = False
    limit: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Change a limit: columns, line_length, nesting, triples or unpacked_size."),
    ] = None

    def stream(
        self, data: str | Path, data_config: "DataConfig | None" = None, trace: "Trace | None" = None
    ) -> "Iterator[Example]":
        """Yield the examples in DATA.

        A run's `data_config` supplies what the flags leave open. With a `trace`, totals rows keep their places.
        """
        from keras_dcnlg.data.options import Limits
        from keras_dcnlg.data.reading import read_options, stream

        limits = Limits(triples=data_config.max_triples) if data_config else Limits()
        columns = data_config.columns if data_config else None
        text, ignore = split_names(self.text), split_names(self.ignore)
        options = read_options(text, self.subject, ignore, self.language, self.sheet, columns, self.encoding)
        options = dataclasses.replace(options, trace=trace, keeps_totals=True) if trace else options
        return stream(data, options, self.format, self.skip_bad, limits.with_assignments(self.limit or ()))

    def read(self, data: str | Path, data_config: "DataConfig | None" = None) -> "list[Example]":
        """Return the examples of `stream` as a list."""
        return list(self.stream(data, data_config))

    def hold(
        self, data: str | Path, data_config: "DataConfig | None" = None, trace: "Trace | None" = None
    ) -> "Sequence[Example]":
        """Return the examples of `stream`, in a temporary file if they are many."""
        from keras_dcnlg.data.shards import held

        return held(self.stream(data, data_config, trace))

    def decoding(self, config: "Config") -> dict[str, list[str]]:
        """Return the decoding settings that `--require` and `--verbatim` add columns to."""
        given = {"require": split_names(self.require), "verbatim": split_names(self.verbatim)}
        return {name: [*getattr(config.decoding, name), *columns] for name, columns in given.items() if columns}


@dataclasses.dataclass(frozen=True)
class DecodingFlags:
    """The flags that change how a trained run writes. Each field is one flag."""

    assignments: DecodingSettings = None
    free: Free = False
    approved: Annotated[bool, Option("--approved", help="Use only the patterns that the wording approves.")] = False
    only: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Say only these columns.")] = None
    max_words: Annotated[int | None, Option(min=1, metavar="N", help="The most words in a text.")] = None
    wording: WordingFile = None

    def applied(self, config: "Config", reader: Reader) -> "Config":
        """Return a run's settings with these flags, and the reader's `--require` and `--verbatim`, on top."""
        for assignment in self.assignments or ():
            config = config.with_assignments([assignment])
            if not assignment.strip().startswith("decoding"):
                raise dcnlg.InputError(f"--set {assignment}: was fixed in training. Only decoding.* can change now.")
        only = split_names(self.only)
        flags = {"free": self.free, "approved": self.approved, "only": only, "max_words": self.max_words}
        given = {name: flag for name, flag in flags.items() if flag}
        return with_wording_file(config.updated({"decoding": reader.decoding(config) | given}), self.wording)


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each field of a command's `reader: Reader`, and of its `decoding: DecodingFlags`."""
    declared = inspect.signature(command).parameters
    groups = {name: declared[name].annotation for name in ("decoding", "reader") if name in declared}
    flags = {name: inspect.signature(kind).parameters for name, kind in groups.items()}
    parameters = [parameter for name, parameter in declared.items() if name not in groups]
    parameters += (flag.replace(kind=flag.KEYWORD_ONLY) for group in flags.values() for flag in group.values())

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        grouped = {name: kind(**{flag: values.pop(flag) for flag in flags[name]}) for name, kind in groups.items()}
        command(**values, **grouped)

    # Typer reads both.
    with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_groups


def settings_from(
    preset: str | None,
    file: Path | None,
    assignments: list[str] | None,
    seed: int | None,
    kinds: list[str] | None,
    reader: Reader,
) -> "Config":
    """Return the settings for training that the flags give. Each flag wins over those before it."""
    from keras_dcnlg.data.options import Limits
    from keras_dcnlg.data.readers.input_file import read_text

    settings = dcnlg.Config() if preset is None else dcnlg.Config.preset(preset)
    if file is not None:
        settings = settings.with_toml(read_text(file), str(file))
    settings = settings.with_assignments(assignments or [])
    settings = settings.updated({"decoding": reader.decoding(settings)})
    for given in kinds or ():
        column, _, kind = given.rpartition("=")
        if not column:
            raise dcnlg.InputError(f"--kind {given}: no column. Write COLUMN=KIND, as in --kind genres=list.")
        settings = settings.updated({"data": {"kinds": settings.data.kinds | {column: kind}}}, f"--kind {given}")
    if reader.language:
        settings = settings.updated({"data": {"language": reader.language}}, "--language")
    if seed is not None:
        settings = settings.updated({"seed": seed}, "--seed")
    limits = Limits(triples=settings.data.max_triples).with_assignments(reader.limit or ())
    return settings.updated({"data": {"max_triples": limits.triples}}, "--limit")


def with_wording_file(config: "Config", file: Path | None) -> "Config":
    """Return the settings with the file's rules on top of any that they have."""
    if file is None:
        return config
    from keras_dcnlg.patterns.listing import read_wording

    rules = read_wording(file)
    return config.updated({"decoding": {"wording": (config.decoding.wording or dcnlg.Wording()).updated(rules)}})


def naming_lines_of(file: Path | None) -> AbstractContextManager[None]:
    """Return a context in which an error about the wording names this file, and if it can the line."""
    from keras_dcnlg.patterns import listing

    return listing.naming_lines_of(file) if file else nullcontext()


def split_names(values: list[str] | None) -> list[str]:
    """Return the names in a repeated or comma-separated flag. A name with a comma goes in double quotes, as in CSV."""
    rows = csv.reader(map(one_line, values or ()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def one_line(text: str) -> str:
    """Replace line breaks with spaces, so that each text stays on its input's line."""
    return " ".join(text.splitlines())


def say(message: str) -> None:
    """Print to stderr, which leaves stdout to the results."""
    print(message, file=sys.stderr, flush=True)
