"""Commands that put a run to work: `generate` and `export`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import SavedRun
from keras_dcnlg.cli.options import (
    Beam,
    Data,
    DecodingFlags,
    Flat,
    Json,
    Overwrite,
    Reader,
    Run,
    Small,
    Strict,
    one_line,
    reads_data,
    say,
    split_names,
)
from keras_dcnlg.storage import make_folder


@reads_data
def generate(
    run: Run,
    data: Data,
    as_json: Json = False,
    beam: Beam = None,
    flat: Flat = False,
    strict: Strict = False,
    n_best: Annotated[int, Option(min=1, metavar="N", help="Give N texts for each input, parted by tabs.")] = 1,
    sample: Annotated[bool, Option("--sample", help="Draw texts at random, in place of searching.")] = False,
    seed: Annotated[int, Option(help="The random seed for --sample.")] = 0,
    small: Small = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write DATA with the texts added: .csv, .tsv, .xlsx or .jsonl.")
    ] = None,
    overwrite: Overwrite = False,
    *,
    decoding: DecodingFlags,
    reader: Reader,
) -> None:
    """Print one line for each input, or write the table back with its texts."""
    from keras_dcnlg.data.annotating import Annotator
    from keras_dcnlg.data.options import Trace
    from keras_dcnlg.data.writing import check_destination

    if out:
        check_destination(out, overwrite)
    saved, trace = SavedRun(run, reader, decoding), Trace()
    examples = reader.hold(data, saved.config.data, trace)
    # On a terminal the texts are the progress, and a bar would write over them.
    show_progress = bool(out) or not sys.stdout.isatty()
    results: Iterable[dcnlg.Generation] = saved.generate(
        examples, small, show_progress, beam=beam, flat=flat, strict=strict, n_best=n_best, sample=sample, seed=seed
    )
    if out:
        annotator, results = Annotator(examples, trace), list(results)
        say(f"Wrote {annotator.write(out, [result.added_cells() for result in results])}.")
    for number, result in enumerate(results, 1):
        if as_json:
            line = {"id": result.id or str(number)} | result.as_dict()
            line |= {"alternatives": [other.as_dict() for other in result.alternatives]} if n_best > 1 else {}
            print(json.dumps(line, ensure_ascii=False), flush=True)
        elif not out:
            texts = [one_line(variant.text) for variant in (result, *result.alternatives)]
            print("\t".join(text.replace("\t", " ") for text in texts) if n_best > 1 else texts[0], flush=True)


@reads_data
def export(
    run: Run,
    folder: Annotated[Path, Argument(metavar="DIR", help="The model's base folder.")],
    score: Annotated[str | None, Option(metavar="DATA", help="Held-out data, to score for the model card.")] = None,
    signatures: Annotated[
        list[str] | None, Option(metavar="NAMES", help="Export only these signatures, to shorten the warm-up.")
    ] = None,
    small: Small = False,
    *,
    decoding: DecodingFlags,
    reader: Reader,
) -> None:
    """Write one SavedModel to DIR/<next version>, and print that path."""
    from keras_dcnlg.evaluation.metrics import require_references
    from keras_dcnlg.hub import has_extra

    saved = SavedRun(run, reader, decoding)
    if examples := saved.read(score) if score else []:
        require_references(examples)
    make_folder(folder)
    # The card has scores with and without the pretrained root, even if the export leaves that out.
    ensemble = saved.load(examples, small=small and not (examples and has_extra()))
    scores = dcnlg.evaluate(examples, ensemble.generate(examples)) if examples else None
    alone = dcnlg.evaluate(examples, ensemble.small().generate(examples)) if examples and ensemble.pretrained else None
    print(ensemble.export(folder, scores=scores, signatures=split_names(signatures), small=small, small_scores=alone))
