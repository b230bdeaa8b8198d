"""Public corpora, fetched once into a cache."""

import os
import re
import shutil
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pooch

from keras_dcnlg import __version__
from keras_dcnlg.data import Example, read
from keras_dcnlg.display import Progress
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.storage import scratch_in

__all__ = ["DownloadError", "download", "load"]

MAX_BYTES = 2**29  # For the archive and for what is unpacked; either corpus needs a small part of it.
TIMEOUT_SECONDS = 60
_WEBNLG_COMMIT = "587fa698bec705efbefe72a235a6019c2b9b8b6c"


class DownloadError(OSError):
    """A corpus could not be fetched, or was not what it should be."""


class Split(NamedTuple):
    """Which files of an archive make a split, and its published counts."""

    members: str  # A pattern for the end of its files' paths in the archive; group 1 is the part to keep.
    inputs: int
    references: int


@dataclass(frozen=True)
class Corpus:
    url: str
    credit: str
    licence: str
    splits: dict[str, Split]


CORPORA = {
    "webnlg": Corpus(
        f"https://gitlab.com/shimorina/webnlg-dataset/-/archive/{_WEBNLG_COMMIT}/webnlg-dataset-{_WEBNLG_COMMIT}.zip",
        "WebNLG 2017, by Gardent, Shimorina, Narayan, Perez-Beltrachini and their crowd workers",
        "CC BY-NC-SA 4.0 (no commercial use)",
        {
            "train": Split(r"webnlg_challenge_2017/train/(\w+/\w[\w.-]*\.xml)", 6940, 18102),
            "dev": Split(r"webnlg_challenge_2017/dev/(\w+/\w[\w.-]*\.xml)", 872, 2268),
            # The folder's other files repeat parts of this one.
            "test": Split(r"webnlg_challenge_2017/test/(testdata_with_lex\.xml)", 1862, 4928),
        },
    ),
    "e2e": Corpus(
        "https://github.com/tuetschek/e2e-dataset/releases/download/v1.0.0/e2e-dataset.zip",
        "The E2E dataset, by Novikova, Dušek, Rieser and their crowd workers",
        "CC BY-SA 4.0",
        {
            "train": Split(r"(trainset\.csv)", 4862, 42061),
            "dev": Split(r"(devset\.csv)", 547, 4672),
            "test": Split(r"(testset_w_refs\.csv)", 630, 4693),
        },
    ),
}


def load(name: str, *, cache: str | Path | None = None, url: str | None = None) -> dict[str, list[Example]]:
    """Return the `"train"`, `"dev"` and `"test"` examples of `"webnlg"` or `"e2e"`. The arguments are `download`'s."""
    folder = download(name, cache=cache, url=url)
    return {split: read(folder / split) for split in CORPORA[_known(name)].splits}


def download(name: str, *, cache: str | Path | None = None, url: str | None = None) -> Path:
    """Fetch a corpus unless it is cached, and return its folder, which holds `train/`, `dev/` and `test/`.

    Args:
        name: `"webnlg"` or `"e2e"`.
        cache: Where corpora are kept; by default `$DCNLG_CACHE`, or the user's cache folder.
        url: Another address of the same archive, or the path of a copy.

    Raises:
        DownloadError: The transfer failed, or the content is wrong. The cache is left as it was.
    """
    corpus = CORPORA[name := _known(name)]
    folder = Path(cache or os.environ.get("DCNLG_CACHE") or pooch.os_cache("keras-dcnlg")) / name
    print(f"{corpus.credit}. Licence: {corpus.licence}.", file=sys.stderr)
    if folder.is_dir():
        return folder
    url = url or corpus.url
    with scratch_in(folder.parent) as scratch:
        try:
            archive = _fetch(url, scratch / "archive.zip", name) if "://" in url else Path(url)
            _unpack(archive, corpus, scratch / name)
            _check(corpus, scratch / name)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise DownloadError(f"{url}: {error}. Nothing was kept. Try again, or name a copy with --url.") from None
        if not folder.is_dir():  # Another process may have finished first.
            (scratch / name).rename(folder)
    return folder


def _known(name: str) -> str:
    if (key := name.lower().removesuffix("2017")) not in CORPORA:
        raise InputError(f"unknown corpus '{name}'. {suggest(name, CORPORA)}")
    return key


def _fetch(url: str, target: Path, name: str) -> Path:
    with Progress(f"Downloading {name}", 0) as progress:
        headers, counter = {"User-Agent": f"keras-dcnlg/{__version__}"}, _ByteCounter(progress)
        pooch.HTTPDownloader(counter, 2**16, headers=headers, timeout=TIMEOUT_SECONDS)(url, target, None)
    return target


class _ByteCounter:
    """What pooch takes as a progress bar. It stops a transfer that is far too large."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.total, self.done = progress, 0, 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress.note = f"{self.done / 1e6:.1f} MB"
        self.progress.advance(count / self.total if self.total else 0)
        if self.done > MAX_BYTES:
            raise ValueError("the archive is far larger than this corpus")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _unpack(path: Path, corpus: Corpus, folder: Path) -> None:
    """Unpack the files that a split's pattern names. No other is written, so no path can lead out of `folder`."""
    with zipfile.ZipFile(path) as archive:
        wanted = [
            (member, folder / name / found[1])
            for name, split in corpus.splits.items()
            for member in archive.infolist()
            if (found := re.search(rf"(?:^|/){split.members}$", member.filename))
        ]
        if sum(member.file_size for member, _ in wanted) > MAX_BYTES:
            raise ValueError("the archive unpacks to far more than this corpus")
        for member, target in wanted:
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, target.open("wb") as file:
                shutil.copyfileobj(packed, file)


def _check(corpus: Corpus, folder: Path) -> None:
    # Hosts build such archives on demand, and the bytes vary, so it is the content that is checked.
    for name, split in corpus.splits.items():
        examples = read(folder / name) if (folder / name).is_dir() else []
        inputs, references = len(examples), sum(len(example.references) for example in examples)
        if (inputs, references) != (split.inputs, split.references):
            raise ValueError(
                f"its {name} split has {inputs:,} inputs and {references:,} texts, "
                f"not the published {split.inputs:,} and {split.references:,}"
            )
