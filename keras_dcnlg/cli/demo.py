"""The command `demo`: train, score, generate and export on a bundled sample."""

import shlex
import shutil
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.options import say
from keras_dcnlg.startup import load_tensorflow

if TYPE_CHECKING:
    from keras_dcnlg import Config, Example

SHOWN_TEXTS = 3
# For triples: less than `train` would do by itself, as a first look should not take long.
SETTINGS = {"training": {"epochs": 5, "logged_inputs": 32}, "hierarchy": {"branches": [3]}, "checker": {"texts": 4000}}
DEFAULT_FOLDER = "dcnlg-demo"


class Sample(NamedTuple):
    """What the demo trains on and scores, and a `request` for one `signature` of its export."""

    train: "list[Example]"
    dev: "list[Example] | None"
    test: Path
    config: "Config"
    signature: str
    request: str


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help=f"Where to write; ./{DEFAULT_FOLDER} by default.")] = None,
    triples: Annotated[bool, Option("--triples", help="Train networks on triples, in place of the table.")] = False,
) -> None:
    """Train, score, generate and export on a bundled synthetic table."""
    from keras_dcnlg.data.requests import to_request
    from keras_dcnlg.storage import make_folder

    out = out or _unused_folder()
    if (out / "run").exists():
        raise dcnlg.InputError(f"{out}: holds a run already. Choose another --out, or remove {out / 'run'}.")
    make_folder(out / "data")
    sample = (_sample_of_triples if triples else _sample_of_rows)(out / "data")
    load_tensorflow()
    ensemble = dcnlg.train(sample.train, sample.dev, out=out / "run", config=sample.config)
    results = ensemble.generate(test := dcnlg.read(sample.test, columns=ensemble.config.data.columns))
    for example, result in zip(test[:SHOWN_TEXTS], results, strict=False):
        print(f"\n{to_request(example.triples)}\n  -> {result.text}  [expert {result.expert}]")
    if not triples:
        patterns = dict.fromkeys(pattern for result in results for pattern in result.patterns)
        print(f"\nAll {len(results)} texts come from these patterns:", *patterns, sep="\n  ")
    print(f"\nOn held-out inputs:\n{dcnlg.evaluate(test, results).as_text()}")

    import tensorflow as tf

    exported = ensemble.export(out / "serving")
    model = tf.saved_model.load(str(exported))
    answer = model.signatures[sample.signature](tf.constant([sample.request]))["text"][0].numpy().decode()
    print(f"\nThe SavedModel in {exported} answers:\n{sample.request}\n  -> {answer}")
    print(f"\nNext:\n{next_steps(out, sample.test)}")


def _sample_of_rows(folder: Path) -> Sample:
    from keras_dcnlg.data.synthetic import FERRY_ROWS, ferry_rows
    from keras_dcnlg.data.writing import write_table

    for split in FERRY_ROWS:
        if not (path := folder / f"{split}.csv").exists():
            rows = ferry_rows(split)
            write_table(path, [list(rows[0]), *(list(row.values()) for row in rows)])
    train = dcnlg.read(folder / "train.csv", subject="name", text="text")
    say(f"Learning the sentence patterns of {len(train)} synthetic rows about ferries.")
    request = "name | MV Example\nkind | ice breaker\nhome port | Port Sample\nfare | 1250\npets | no"
    return Sample(train, None, folder / "test.csv", dcnlg.Config.preset("patterns"), "records", request)


def _sample_of_triples(folder: Path) -> Sample:
    from keras_dcnlg.data.requests import to_json

    train, dev, _ = splits = [dcnlg.sample(split) for split in ("train", "dev", "test")]
    for name, examples in zip(("train", "dev", "test"), splits, strict=True):
        if not (path := folder / f"{name}.jsonl").exists():
            path.write_text("".join(f"{to_json(example)}\n" for example in examples), encoding="utf-8")
    say(f"Training on {len(train)} synthetic inputs about bridges, cafés, ferries and board games.")
    request = "Example_Bridge | crosses | River_Sample\nExample_Bridge | openingDate | 1931-05-02"
    return Sample(train, dev, folder / "test.jsonl", dcnlg.Config().updated(SETTINGS), "serving_default", request)


def next_steps(out: Path, data: Path) -> str:
    """Return commands that can be pasted into the shell that ran the demo."""
    run = str(out / "run")
    steps = [
        ["dcnlg", "generate", run, str(data)],
        ["dcnlg", "report", run, str(data), "--out", str(out / "report.html")],
        ["dcnlg", "wording", run, "--for", str(data)] if data.suffix == ".csv" else ["tensorboard", "--logdir", run],
    ]
    # `make demo` runs in an environment that the shell has not entered.
    activate = Path(sys.prefix) / "bin" / "activate"
    if activate.is_file() and shutil.which("dcnlg") != str(activate.with_name("dcnlg")):
        steps.insert(0, ["source", str(activate)])
    return "\n".join(f"  {shlex.join(step)}" for step in steps)


def _unused_folder() -> Path:
    numbered = (Path(f"{DEFAULT_FOLDER}-{number}" if number > 1 else DEFAULT_FOLDER) for number in count(1))
    return next(folder for folder in numbered if not folder.exists())
