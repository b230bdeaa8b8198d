"""The whole path, on the bundled sample."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.console import say
from keras_dcnlg.startup import load_tensorflow

SHOWN = 4
# Less than `train` would do by itself, as a first look should not take long.
SETTINGS = {"training": {"epochs": 5, "logged_inputs": 32}, "hierarchy": {"branches": [3]}, "checker": {"texts": 4000}}
DEFAULT_FOLDER = "dcnlg-demo"


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Where to write; ./{DEFAULT_FOLDER} by default.")
    ] = None,
) -> None:
    """Train, score, generate and export on the bundled synthetic sample."""
    from keras_dcnlg.data.jsonl import to_json
    from keras_dcnlg.data.requests import to_request
    from keras_dcnlg.storage.files import make_folder

    out = out or _unused(Path(DEFAULT_FOLDER))
    if (out / "run").exists():
        raise dcnlg.InputError(f"{out}: holds a run already. Choose another --out, or remove {out / 'run'}.")
    make_folder(out / "data")
    train, dev, test = splits = [dcnlg.sample(split) for split in ("train", "dev", "test")]
    for name, examples in zip(("train", "dev", "test"), splits, strict=True):
        if not (path := out / "data" / f"{name}.jsonl").exists():
            path.write_text("".join(f"{to_json(example)}\n" for example in examples), encoding="utf-8")

    say(f"Training on {len(train)} synthetic inputs about bridges, cafés, ferries and board games.")
    load_tensorflow()
    ensemble = dcnlg.train(train, dev, out=out / "run", config=dcnlg.Config().updated(SETTINGS))
    results = ensemble.generate(test)
    for example, result in zip(test[:SHOWN], results, strict=False):
        print(f"\n{to_request(example.triples)}\n  -> {result.text}  [expert {result.expert}]")
    print(f"\nOn held-out inputs:\n{dcnlg.evaluate(test, results).as_text()}")

    import tensorflow as tf

    exported = ensemble.export(out / "serving")
    request = "Example_Bridge | crosses | River_Sample\nExample_Bridge | openingDate | 1931-05-02"
    model = tf.saved_model.load(str(exported))
    answer = model.signatures["serving_default"](triples=tf.constant([request]))["text"][0].numpy().decode()
    print(f"\nThe SavedModel in {exported} answers:\n{request}\n  -> {answer}")
    print(f"\nNext:\n{next_steps(out)}")


def next_steps(out: Path) -> str:
    """Return commands that can be pasted into the shell that ran the demo."""
    run, data = str(out / "run"), str(out / "data" / "test.jsonl")
    steps = [
        ["dcnlg", "generate", run, data],
        ["dcnlg", "report", run, data, "--out", str(out / "report.html")],
        ["tensorboard", "--logdir", run],
    ]
    # `make demo` runs in an environment that the shell has not entered.
    activate = Path(sys.prefix) / "bin" / "activate"
    if activate.is_file() and shutil.which("dcnlg") != str(activate.with_name("dcnlg")):
        steps.insert(0, ["source", str(activate)])
    return "\n".join(f"  {shlex.join(step)}" for step in steps)


def _unused(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate
