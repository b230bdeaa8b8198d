"""Commands that only read data."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.options import (
    Data,
    Json,
    Kinds,
    Overwrite,
    Reader,
    WordingFile,
    naming_lines_of,
    reads_data,
    say,
    settings_from,
    with_wording_file,
)
from keras_dcnlg.startup import load_tensorflow
from keras_dcnlg.storage import HELD_IN_MEMORY


@reads_data
def convert(
    data: Data,
    requests: Annotated[bool, typer.Option("--requests", help="Print a TF Serving REST request body.")] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Read a table as this run read its own, with its columns.")
    ] = None,
    *,
    reader: Reader,
) -> None:
    """Print DATA as canonical JSON Lines, or as a REST request body."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.requests import to_json, to_request

    examples = reader.stream(data, runs.verify(model)[0].data if model else None)
    if requests:
        print(json.dumps({"instances": [to_request(example.triples) for example in examples]}, ensure_ascii=False))
        return
    # Nothing is printed until all has been read, so that bad data never leaves half a result.
    with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY, "w+", encoding="utf-8") as lines:
        for example in examples:
            print(to_json(example), file=lines)
        lines.seek(0)
        shutil.copyfileobj(lines, sys.stdout)


@reads_data
def draft(
    data: Data,
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows to choose.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet to write: .csv, .tsv, .xlsx or .jsonl.")],
    overwrite: Overwrite = False,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    *,
    reader: Reader,
) -> None:
    """Write a sheet of the rows most worth writing texts for, each with plain sentences to rewrite."""
    from keras_dcnlg.data.writing import check_destination
    from keras_dcnlg.hub import SUGGESTED

    check_destination(out, overwrite)
    examples = reader.hold(data)
    load_tensorflow()
    from keras_dcnlg.training.drafting import write_drafts

    drafts = dcnlg.draft(examples, rows, language=reader.language or "en", seed=seed)
    text, columns = write_drafts(out, drafts), drafts[0].columns
    flags = ["--text", text, *(("--subject", columns.subject) if columns and columns.subject else ())]
    command = ["dcnlg", "train", str(out), *flags, "--pretrained", SUGGESTED, "--unlabelled", data, "--out", "run"]
    say(f"Wrote {len(drafts):,} rows to {out}. Rewrite each '{text}' as it should read, keeping its facts. Then run:")
    say(f"  {shlex.join(command)}")


@reads_data
def inspect(
    data: Data, as_json: Json = False, kinds: Kinds = None, wording: WordingFile = None, *, reader: Reader
) -> None:
    """Show each column's kind, how the texts say it, and whether a model can be learnt from DATA."""
    settings = with_wording_file(settings_from(None, None, None, None, kinds, reader), wording)
    with naming_lines_of(wording):
        found = dcnlg.inspect(reader.hold(data, settings.data), settings)
    print(json.dumps(found.as_dict(), ensure_ascii=False) if as_json else found)


def download(
    name: Annotated[str, typer.Argument(metavar="NAME", help="webnlg or e2e.")],
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where corpora are kept.")] = None,
    url: Annotated[str | None, typer.Option(help="Another address of the archive, or the path of a copy.")] = None,
) -> None:
    """Fetch a public corpus into the cache, and print its folder."""
    from keras_dcnlg import datasets

    print(datasets.download(name, cache=cache, url=url))
