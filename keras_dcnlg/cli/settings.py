"""The flags that give the settings of training."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.options import Reader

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


def settings_from(
    preset: str | None,
    file: Path | None,
    assignments: list[str] | None,
    seed: int | None,
    kinds: list[str] | None,
    reader: Reader,
) -> "Config":
    """Return the settings that the flags give. Each flag wins over those before it."""
    from keras_dcnlg.data.limits import Limits
    from keras_dcnlg.data.readers.textfile import read_text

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
    from keras_dcnlg.patterns import sheet

    return sheet.naming_lines_of(file) if file else nullcontext()


def with_wording_file(config: "Config", file: Path | None) -> "Config":
    """Return the settings with the file's rules on top of any that they have."""
    from keras_dcnlg.patterns.sheet import read_wording

    if file is None:
        return config
    rules = read_wording(file)
    return config.updated({"decoding": {"wording": (config.decoding.wording or dcnlg.Wording()).updated(rules)}})
