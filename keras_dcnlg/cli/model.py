"""Commands that run a model."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import Changes, generate_from, load_for
from keras_dcnlg.cli.options import (
    Approved,
    Beam,
    Data,
    DecodingSettings,
    Flat,
    Free,
    Json,
    MaxWords,
    Only,
    Overwrite,
    Reader,
    Run,
    Small,
    Strict,
    WordingFile,
    one_line,
    reads_data,
    say,
    split_names,
)

if TYPE_CHECKING:
    from keras_dcnlg import Generation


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
    assignments: DecodingSettings = None,
    free: Free = False,
    approved: Approved = False,
    small: Small = False,
    only: Only = None,
    max_words: MaxWords = None,
    wording: WordingFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write DATA with the texts added: .csv, .tsv, .xlsx or .jsonl.")
    ] = None,
    overwrite: Overwrite = False,
    *,
    reader: Reader,
) -> None:
    """Print one line for each input, or write the table back with its texts."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.annotating import Annotator
    from keras_dcnlg.data.options import Trace
    from keras_dcnlg.data.writing import check_destination

    if out:
        check_destination(out, overwrite)
    trace = Trace()
    examples = reader.hold(data, runs.verify(run)[0].data, trace)
    annotator = Annotator(examples, trace) if out else None
    options = {"beam": beam, "flat": flat, "strict": strict, "n_best": n_best, "sample": sample, "seed": seed}
    # On a terminal the texts are the progress, and a bar would write over them.
    changes = Changes(assignments or (), only, max_words, wording, small, free, approved)
    results = generate_from(run, examples, reader, bool(out) or not sys.stdout.isatty(), changes, **options)
    if out and annotator:
        results = iter(kept := list(results))
        say(f"Wrote {annotator.write(out, [one.added_cells() for one in kept])}.")
    for number, result in enumerate(() if out and not as_json else results, 1):
        if as_json:
            more = {"alternatives": [_fields(other) for other in result.alternatives]} if n_best > 1 else {}
            line = {"id": result.id or str(number)} | _fields(result) | more
            print(json.dumps(line, ensure_ascii=False), flush=True)
        elif n_best > 1:
            print(
                "\t".join(one_line(one.text).replace("\t", " ") for one in (result, *result.alternatives)), flush=True
            )
        else:
            print(one_line(result.text), flush=True)


def _fields(result: "Generation") -> dict[str, Any]:
    fields = {
        name: value
        for name, value in vars(result).items()
        if name not in ("id", "alternatives", "starts", "unapproved")
    }
    fields["patterns"] = [
        pattern.model_dump(include={"text", "when"}) | {"start": start}
        for pattern, start in zip(result.patterns, result.starts, strict=True)
    ]
    return fields | {name: [one._asdict() for one in fields[name]] for name in ("spans", "review")}


@reads_data
def export(
    run: Run,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The model's base folder.")],
    score: Annotated[
        str | None, typer.Option(metavar="DATA", help="Held-out data, whose scores go on the model card.")
    ] = None,
    signatures: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Export only these signatures, to shorten the warm-up.")
    ] = None,
    assignments: DecodingSettings = None,
    free: Free = False,
    approved: Approved = False,
    small: Small = False,
    only: Only = None,
    max_words: MaxWords = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Write one SavedModel to DIR/<next version>, and print that path."""
    from keras_dcnlg import runs
    from keras_dcnlg.evaluation.scores import require_references
    from keras_dcnlg.hub import has_extra
    from keras_dcnlg.storage import make_folder

    config, _ = runs.verify(run)
    if examples := reader.read(score, config.data) if score else []:
        require_references(examples)
    make_folder(folder)
    ensemble = load_for(
        run,
        examples,
        reader,
        Changes(assignments or (), only, max_words, wording, small and not (examples and has_extra()), free, approved),
    )
    scores = dcnlg.evaluate(examples, ensemble.generate(examples)) if examples else None
    alone = dcnlg.evaluate(examples, ensemble.small().generate(examples)) if examples and ensemble.pretrained else None
    print(ensemble.export(folder, scores=scores, signatures=split_names(signatures), small=small, small_scores=alone))
