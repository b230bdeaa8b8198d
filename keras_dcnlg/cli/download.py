"""The command that fetches public corpora."""

from pathlib import Path
from typing import Annotated

import typer


def download(
    name: Annotated[str, typer.Argument(metavar="NAME", help="webnlg or e2e.")],
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where corpora are kept.")] = None,
    url: Annotated[str | None, typer.Option(help="Another address of the archive, or the path of a copy.")] = None,
) -> None:
    """Fetch a public corpus into the cache, and print its folder."""
    from keras_dcnlg import datasets

    print(datasets.download(name, cache=cache, url=url))
