"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")]
Format = Annotated[str | None, typer.Option("--format", help="The format of DATA, if it is not detected.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Beam = Annotated[int | None, typer.Option(min=1, help="The beam width; 1 is greedy.")]
Flat = Annotated[bool, typer.Option("--flat", help="Use the root alone.")]
