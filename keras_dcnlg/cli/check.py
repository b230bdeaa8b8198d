"""The command that reviews anyone's texts."""

import json
from typing import Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import one_line, say
from keras_dcnlg.cli.loading import Changes, load_for
from keras_dcnlg.cli.options import Data, DecodingSettings, Json, Reader, Run, WordingFile, reads_data


@reads_data
def check(
    run: Run,
    data: Data,
    outputs: Annotated[
        str | None, typer.Option(metavar="FILE", help="The texts, one a line. By default, DATA's first references.")
    ] = None,
    as_json: Json = False,
    assignments: DecodingSettings = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Print each text that does not say its input's facts truly, with the reasons."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.splitting import first_references
    from keras_dcnlg.evaluation.outputs import read_outputs

    config, parts = runs.verify(run)
    if runs.CHECKER not in parts:
        raise dcnlg.InputError(f"{run}: {runs.NO_CHECKER}")
    examples = reader.read(data, config.data)
    texts = [one.text for one in read_outputs(outputs, examples)] if outputs else first_references(examples)
    reviews = load_for(run, examples, reader, Changes(assignments or (), wording=wording, small=True)).check(
        examples, texts
    )
    for index, (example, text, review) in enumerate(zip(examples, texts, reviews, strict=True)):
        if as_json:
            line = {"id": example.id or str(index + 1), "text": text, "review": [one._asdict() for one in review]}
            print(json.dumps(line, ensure_ascii=False))
        elif any(one.is_fault for one in review):
            print(f"{example.place(index)}: {one_line(text)}", *(one_line(str(one)) for one in review), sep="\n  ")
    passed = [review for review in reviews if not any(one.is_fault for one in review)]
    say(f"{len(passed):,} of {len(reviews):,} texts pass the check.")
    if noticed := sum(map(bool, passed)):
        say(f"{noticed:,} of those have a relation that training lacked; --json names it.")
