"""The command that tests one system against another."""

import json
from typing import Annotated, Any

import typer

from keras_dcnlg.cli.evaluate import Metrics, Recipe, check_scoring, read_for, results_of, runs_among
from keras_dcnlg.cli.options import Beam, Data, Json, Reader, reads_data
from keras_dcnlg.display.tables import text_table


@reads_data
def compare(
    data: Data,
    a: Annotated[str, typer.Argument(metavar="A", help="A run, or a file of texts.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The run or file to compare it with.")],
    recipe: Recipe = None,
    metrics: Metrics = None,
    resamples: Annotated[int, typer.Option(min=100, help="How often to resample the inputs.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    as_json: Json = False,
    beam: Beam = None,
    *,
    reader: Reader,
) -> None:
    """Tell whether system A is better than B, by a paired bootstrap."""
    from keras_dcnlg.evaluation import bootstrap

    examples = read_for(runs_among([a, b]), data, reader)
    chosen = check_scoring(examples, recipe, metrics)
    first, second = results_of([a, b], examples, reader, beam)
    result = bootstrap.compare(examples, first, second, recipe, metrics=chosen, resamples=resamples, seed=seed)
    result = {"systems": {"a": a, "b": b}} | result
    print(json.dumps(result) if as_json else _describe(result))


def _describe(result: dict[str, Any]) -> str:
    from keras_dcnlg.evaluation.metrics import LABELS
    from keras_dcnlg.evaluation.tables import signature_lines

    metrics = {name: result[name] for name in LABELS if name in result}
    rows = [["", "A", "B", "A - B", "p", "better"]]
    for name, one in metrics.items():
        cells = ("{score:.2f} [{low:.2f}, {high:.2f}]".format(**one[side]) for side in ("a", "b", "difference"))
        rows.append([LABELS[name], *cells, f"{one['p_value']:.3f}", (one["better"] or "").upper() or "unclear"])
    return "\n\n".join(
        [
            "A: {a}\nB: {b}".format(**result["systems"]),
            text_table(rows),
            "95% intervals from {resamples:,} resamples of {count:,} inputs, seed {seed}.".format(**result),
            signature_lines({name: one["signature"] for name, one in metrics.items()}),
        ]
    )
