"""Commands that score texts."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import one_line
from keras_dcnlg.cli.model import generate_from
from keras_dcnlg.cli.options import Beam, Data, Flat, Format, Json
from keras_dcnlg.errors import InputError


def evaluate(
    data: Data,
    model: Annotated[Path | None, typer.Option(metavar="RUN", help="Score this run's texts.")] = None,
    outputs: Annotated[str | None, typer.Option(metavar="FILE", help="Score these texts, one line an input.")] = None,
    recipe: Annotated[str | None, typer.Option(help="Score as a benchmark does: webnlg2017 or e2e.")] = None,
    as_json: Json = False,
    beam: Beam = None,
    flat: Flat = False,
    format: Format = None,
) -> None:
    """Score a run, or a file of texts, against the references in DATA."""
    from keras_dcnlg.evaluation.outputs import read_outputs
    from keras_dcnlg.evaluation.recipes import get_recipe
    from keras_dcnlg.evaluation.scores import require_references

    if (model is None) == (outputs is None):
        raise InputError("evaluate scores one system. Give either --model RUN or --outputs FILE.")
    get_recipe(recipe)
    examples = dcnlg.read(data, format=format)
    require_references(examples)
    if model is not None:
        texts = [one_line(result.text) for result in generate_from(model, examples, beam, flat)]
    else:
        texts = read_outputs(str(outputs), len(examples))
    scores = dcnlg.evaluate(examples, texts, recipe)
    print(json.dumps(scores) if as_json else describe(scores))


def describe(scores: dict[str, Any]) -> str:
    groups = {"all": scores} | {name: scores[name] for name in ("seen", "unseen") if name in scores}
    lines = [f"{name:<7} BLEU {group['bleu']:6.2f}  ({group['count']:,} inputs)" for name, group in groups.items()]
    return "\n".join([*lines, scores["signature"]])
