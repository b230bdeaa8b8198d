"""Commands that train or run a model."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import load_tensorflow, one_line, say
from keras_dcnlg.cli.options import Beam, Data, Flat, Json, Reader, Run, Strict, reads_data

if TYPE_CHECKING:
    from keras_dcnlg import Example, Generation

MANY_INPUTS = 500  # Fewer are answered before progress is worth showing.


@reads_data
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="Data for early stopping; by default, held out.")
    ] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="Named settings, such as best.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")] = None,
    assignments: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting.")] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed; 0 by default.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a run that RUN already holds.")] = False,
    *,
    reader: Reader,
) -> None:
    """Train a root and a hierarchy of experts."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.columns import shared_columns
    from keras_dcnlg.data.limits import Limits
    from keras_dcnlg.data.splitting import training_split
    from keras_dcnlg.data.textfile import read_text
    from keras_dcnlg.files import make_folder

    settings = dcnlg.Config() if preset is None else dcnlg.Config.preset(preset)
    if config is not None:
        settings = settings.with_toml(read_text(config), str(config))
    settings = settings.with_assignments(assignments or [])
    settings = settings.updated({"decoding": reader.decoding(settings)})
    if seed is not None:
        settings = settings.updated({"seed": seed}, "--seed")
    limits = Limits(triples=settings.data.max_triples).with_assignments(reader.limit or ())
    settings = settings.updated({"data": {"max_triples": limits.triples}}, "--limit")
    if not overwrite:
        runs.refuse_existing(out, with_logs=True)
    examples = reader.read(data, settings.data)
    like_training = settings.data.model_copy(update={"columns": settings.data.columns or shared_columns(examples)})
    examples, dev_examples = training_split(examples, reader.read(dev, like_training) if dev else None, settings)
    make_folder(out)
    say(f"Training on {len(examples):,} inputs, with {len(dev_examples):,} for early stopping.")
    load_tensorflow()
    ensemble = dcnlg.train(examples, dev_examples, out=out, config=settings, overwrite=overwrite)
    shape = f"{len(ensemble.leaves)} leaves" if ensemble.hierarchy else "no hierarchy"
    say(f"Saved {out}: {ensemble.root.count_params():,} parameters in the root, {shape}.")


@reads_data
def generate(
    run: Run,
    data: Data,
    as_json: Json = False,
    beam: Beam = None,
    flat: Flat = False,
    strict: Strict = False,
    n_best: Annotated[int, typer.Option(min=1, metavar="N", help="Give N texts for each input, parted by tabs.")] = 1,
    sample: Annotated[bool, typer.Option("--sample", help="Draw texts at random, in place of searching.")] = False,
    seed: Annotated[int, typer.Option(help="The random seed for --sample.")] = 0,
    *,
    reader: Reader,
) -> None:
    """Print one line for each input."""
    from keras_dcnlg import runs

    examples = reader.read(data, runs.verify(run)[0].data)
    options = {"beam": beam, "flat": flat, "strict": strict, "n_best": n_best, "sample": sample, "seed": seed}
    for number, result in enumerate(generate_from(run, examples, reader, **options), 1):
        if as_json:
            more = {"alternatives": [_fields(other) for other in result.alternatives]} if n_best > 1 else {}
            line = {"id": result.id or str(number)} | _fields(result) | more
            print(json.dumps(line, ensure_ascii=False))
        elif n_best > 1:
            print("\t".join(one_line(one.text).replace("\t", " ") for one in (result, *result.alternatives)))
        else:
            print(one_line(result.text))


def _fields(result: "Generation") -> dict[str, Any]:
    fields = {name: value for name, value in vars(result).items() if name not in ("id", "alternatives")}
    return fields | {"spans": [span._asdict() for span in result.spans]}


def export(run: Run, folder: Annotated[Path, typer.Argument(metavar="DIR", help="The model's base folder.")]) -> None:
    """Write one SavedModel to DIR/<next version>, and print that path."""
    from keras_dcnlg import runs
    from keras_dcnlg.files import make_folder

    runs.verify(run)
    make_folder(folder)
    load_tensorflow()
    print(dcnlg.load(run).export(folder))


def generate_from(run: Path, examples: "list[Example]", reader: Reader, **options: Any) -> "list[Generation]":
    from keras_dcnlg import runs
    from keras_dcnlg.data.requests import checked_requests

    checked_requests(examples, runs.verify(run)[0].data)
    load_tensorflow()
    ensemble = dcnlg.load(run)
    if settings := reader.decoding(ensemble.config):
        ensemble = ensemble.with_decoding(**settings)
    results = ensemble.generate(examples, **options, verbose=len(examples) >= MANY_INPUTS)
    if truncated := sum(result.truncated for result in results):
        say(f"warning: {truncated:,} of the texts hit the length limit (decoding.max_tokens); --json marks them.")
    return results
