"""What several commands share: their arguments, the flags that give settings, and printing."""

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

import keras_dcnlg as dcnlg

if TYPE_CHECKING:
    from keras_dcnlg.config import Config, DataConfig
    from keras_dcnlg.data import Example
    from keras_dcnlg.data.options import Trace
Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")]
Format = Annotated[str | None, typer.Option("--format", help="The format of DATA, if it is not detected.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Beam = Annotated[int | None, typer.Option(min=1, help="The beam width; 1 is greedy.")]
Strict = Annotated[bool, typer.Option("--strict", help="Use a plain sentence for any fact left out or said wrongly.")]
DecodingSettings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One decoding setting, as in decoding.beam=3.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what --out already holds.")]
Free = Annotated[bool, typer.Option("--free", help="Have a network write a table's texts word by word.")]
Approved = Annotated[bool, typer.Option("--approved", help="Use only the patterns that the wording approves.")]
WordingFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Rules of wording, as `wording` prints them.")]
Only = Annotated[list[str] | None, typer.Option(metavar="COLUMNS", help="Say only these columns.")]
MaxWords = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most words in a text.")]
Small = Annotated[bool, typer.Option("--small", help="Leave the pretrained root out.")]
Flat = Annotated[bool, typer.Option("--flat", help="Use the root alone.")]
if TYPE_CHECKING:
    from keras_dcnlg import Config
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="Named settings, such as best.")]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting.")]
Seed = Annotated[int | None, typer.Option(help="The random seed; 0 by default.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option("--kind", metavar="COLUMN=KIND", help="A column's kind, if the inferred one is wrong."),
]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """Replace line breaks with spaces, so that each text stays on its input's line."""
    return " ".join(text.splitlines())


@dataclasses.dataclass(frozen=True)
class Reader:
    """The flags that say how DATA is read, and how its columns are said. Each field is one flag."""

    format: Format = None
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="COLUMNS", help="The columns that hold reference texts.")
    ] = None
    subject: Annotated[
        str | None, typer.Option("--subject", metavar="COLUMN", help="The column that names what each row is about.")
    ] = None
    ignore: Annotated[
        list[str] | None, typer.Option("--ignore", metavar="COLUMNS", help="More columns to leave out.")
    ] = None
    require: Annotated[
        list[str] | None, typer.Option("--require", metavar="COLUMNS", help="Columns that every text must say.")
    ] = None
    verbatim: Annotated[
        list[str] | None, typer.Option("--verbatim", metavar="COLUMNS", help="Columns to write exactly as given.")
    ] = None
    language: Annotated[
        str | None,
        typer.Option("--language", metavar="TAG", help="The language of the texts. By default it is detected."),
    ] = None
    sheet: Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")] = (
        None
    )
    encoding: Annotated[
        str | None,
        typer.Option("--encoding", metavar="NAME", help="The encoding of text files. By default it is detected."),
    ] = None
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Go past bad rows, and count them.")] = False
    limit: Annotated[
        list[str] | None,
        typer.Option(
            "--limit",
            metavar="NAME=VALUE",
            help="Change a limit: columns, line_length, nesting, triples or unpacked_size.",
        ),
    ] = None

    def read(self, data: str | Path, data_config: "DataConfig | None" = None) -> "list[Example]":
        """Return the examples in DATA. A run's `data_config` supplies what the flags leave open."""
        return list(self.stream(data, data_config))

    def hold(
        self, data: str | Path, data_config: "DataConfig | None" = None, trace: "Trace | None" = None
    ) -> "Sequence[Example]":
        """Return the examples in DATA, on disk if they are many. With a `trace`, totals rows keep their places."""
        from keras_dcnlg.data.shards import held

        return held(self.stream(data, data_config, trace))

    def decoding(self, config: "Config") -> dict[str, list[str]]:
        """Return the settings that `--require` and `--verbatim` add to."""
        given = {"require": split_names(self.require), "verbatim": split_names(self.verbatim)}
        return {name: [*getattr(config.decoding, name), *columns] for name, columns in given.items() if columns}

    def stream(
        self, data: str | Path, data_config: "DataConfig | None" = None, trace: "Trace | None" = None
    ) -> "Iterator[Example]":
        from keras_dcnlg.data.options import Limits
        from keras_dcnlg.data.reading import read_options, stream

        limits = Limits(triples=data_config.max_triples) if data_config else Limits()
        columns = data_config.columns if data_config else None
        options = read_options(
            split_names(self.text),
            self.subject,
            split_names(self.ignore),
            self.language,
            self.sheet,
            columns,
            self.encoding,
        )
        options = dataclasses.replace(options, trace=trace, keeps_totals=True) if trace else options
        return stream(data, options, self.format, self.skip_bad, limits.with_assignments(self.limit or ()))


def split_names(values: list[str] | None) -> list[str]:
    """Return the names in a repeated or comma-separated flag. A name with a comma goes in double quotes, as in CSV."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values or ()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every flag of `Reader`, in place of its parameter `reader`."""
    flags = inspect.signature(Reader).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reader"]
    parameters = [*own, *(flag.replace(kind=inspect.Parameter.KEYWORD_ONLY) for flag in flags.values())]

    @functools.wraps(command)
    def with_reader(*arguments: Any, **values: Any) -> None:
        reader = Reader(**{name: values.pop(name) for name in flags if name in values})
        command(*arguments, **values, reader=reader)

    # Typer reads both.
    with_reader.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_reader.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_reader


def settings_from(
    preset: str | None,
    file: Path | None,
    assignments: list[str] | None,
    seed: int | None,
    kinds: list[str] | None,
    reader: Reader,
) -> "Config":
    """Return the settings that the flags give. Each flag wins over those before it."""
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


def naming_lines_of(file: Path | None) -> AbstractContextManager[None]:
    """Return a context in which an error about the wording names this file, and if it can the line."""
    from keras_dcnlg.patterns import listing

    return listing.naming_lines_of(file) if file else nullcontext()


def with_wording_file(config: "Config", file: Path | None) -> "Config":
    """Return the settings with the file's rules on top of any that they have."""
    from keras_dcnlg.patterns.listing import read_wording

    if file is None:
        return config
    rules = read_wording(file)
    return config.updated({"decoding": {"wording": (config.decoding.wording or dcnlg.Wording()).updated(rules)}})
