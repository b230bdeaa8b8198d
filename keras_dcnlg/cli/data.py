"""Commands that only read data."""

import json
from typing import Annotated

import typer

from keras_dcnlg.cli.options import Data, Format


def convert(
    data: Data,
    requests: Annotated[bool, typer.Option("--requests", help="Print a TF Serving REST request body.")] = False,
    format: Format = None,
) -> None:
    """Print DATA as canonical JSON Lines, or as a REST request body."""
    from keras_dcnlg.data import read
    from keras_dcnlg.data.jsonl import to_json
    from keras_dcnlg.data.requests import to_request

    examples = read(data, format=format)
    if requests:
        print(json.dumps({"instances": [to_request(example.triples) for example in examples]}, ensure_ascii=False))
    else:
        for example in examples:
            print(to_json(example))
