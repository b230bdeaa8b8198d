"""What the papers' experiments share: their flags, and training and scoring one row of a table."""

import argparse
import json
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from commands import parser_for
from corpora import Splits
from measuring import spread

import keras_dcnlg as dcnlg
from keras_dcnlg.config.config import PRESETS
from keras_dcnlg.startup import load_tensorflow

load_tensorflow()
import keras  # noqa: E402

from keras_dcnlg.training.root import train_root  # noqa: E402
from keras_dcnlg.training.workers import mirrored_strategy  # noqa: E402

SECONDS = "seconds.json"
NAMES = {name.lower(): name for name in ("Seq2Seq", "H-Seq2Seq", "Mem2Seq", "H-Mem2Seq", "Transformer", "Template")}
NAMES |= {name.lower(): name for name in ("MaxEnc", "RnnEnc", "SelfAtt", "ReSAtt", "LinkAtt")}


def experiment_parser(description: str | None, models: Sequence[str], *paths: str) -> argparse.ArgumentParser:
    parser = parser_for(description, *paths)
    parser.add_argument("--out", type=Path, required=True, help="A folder for the runs. Finished ones are reused.")
    parser.add_argument("--models", nargs="+", default=models, help=f"By default: {' '.join(models)}")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--exact", action="store_true", help="Use the paper's presets. They need a GPU or days.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="One setting, for every row.")
    return parser


def config_for(model: str, options: argparse.Namespace, small: Sequence[str]) -> dcnlg.Config:
    """`small` has the assignments that stand in for the paper's preset. Only an `h-` model has a hierarchy."""
    if options.exact:
        config = dcnlg.Config.preset(model if model in PRESETS else "selfatt")
    else:
        config = dcnlg.Config().with_assignments(
            [*small, *([] if model.startswith("h-") else ["hierarchy.branches=[]"])]
        )
    return config.with_assignments([f"model.architecture={model.removeprefix('h-')}", *options.set])


class EpochTimer(keras.callbacks.Callback):
    """Seconds for an epoch's training steps, without validation or the first step, which may trace the graph."""

    def __init__(self, seconds: dict[str, float], node: str) -> None:
        super().__init__()
        self.seconds, self.node, self.steps = seconds, node, list[float]()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.started = time.perf_counter()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.steps.append(time.perf_counter() - self.started)

    def on_train_end(self, logs: Any = None) -> None:
        if len(self.steps) > 1:
            self.seconds[self.node] = statistics.mean(self.steps[1:]) * self.params["steps"]


class Bench:
    """Trains the rows of one corpus, and prepares the data only once for all that read it alike."""

    def __init__(self, splits: Splits, out: Path) -> None:
        self.splits, self.out = splits, out
        self._preps: dict[str, dcnlg.Preprocessor] = {}

    def run(self, model: str, config: dcnlg.Config) -> "dcnlg.Ensemble":
        """The trained row. An `h-` model grows from the flat one's root."""
        folder, seconds = self.out / model, dict[str, float]()
        if (folder / SECONDS).exists():
            ensemble = dcnlg.load(folder)
            if (ensemble.config.model, ensemble.config.training) != (config.model, config.training):
                raise SystemExit(f"{folder} was trained with other settings. Choose another --out.")
            return ensemble
        train, dev = self.splits["train"], self.splits["dev"]
        if model.startswith("h-"):
            root = self.run(model.removeprefix("h-"), config.updated({"hierarchy": {"branches": []}})).root
            root.preprocessor = self._prep(config)
            builder = dcnlg.HierarchyBuilder.of_run(config, None, True)
            builder.callbacks = lambda path: [EpochTimer(seconds, path)]
            ensemble = builder.fit(root, train, dev)
        else:
            prep, timer = self._prep(config), EpochTimer(seconds, "root")
            keras.utils.set_random_seed(config.seed)
            root, report = train_root(prep, train, dev, config, mirrored_strategy(), callbacks=[timer])
            ensemble = dcnlg.Ensemble(root, config=config, metrics={"root": report})
        ensemble.save(folder, overwrite=True)
        (folder / SECONDS).write_text(json.dumps(seconds), encoding="utf-8")
        return ensemble

    def cost(self, model: str, ensemble: "dcnlg.Ensemble") -> dict[str, str]:
        """The cells for the parameters, and for the seconds of an epoch. A hierarchy's are those of a node."""
        seconds = list(json.loads((self.out / model / SECONDS).read_text(encoding="utf-8")).values()) or [0]
        if not ensemble.hierarchy:
            return {"Parameters": thousands(ensemble.root.parameter_count), "Seconds an epoch": f"{seconds[0]:.1f}"}
        owned = sum(array.size for array in ensemble.hierarchy.weights_of("root").values())
        return {
            "Parameters": f"{thousands(owned)} a node, {len(ensemble.leaves)} leaves",
            "Seconds an epoch": spread(seconds),
        }

    def _prep(self, config: dcnlg.Config) -> "dcnlg.Preprocessor":
        if (key := config.data.model_dump_json()) not in self._preps:
            self._preps[key] = dcnlg.Preprocessor(**config.data.model_dump()).adapt(self.splits["train"])
        return self._preps[key]


def scores(examples: Sequence[dcnlg.Example], results: Sequence[Any], recipe: str | None) -> dict[str, float]:
    texts = [getattr(result, "text", result) for result in results]
    found = dcnlg.evaluate(examples, texts, recipe, metrics="err")
    figures = {name: found[name] for name in ("bleu", "err")}
    figures |= {group: found[group]["bleu"] for group in ("seen", "unseen") if group in found}
    figures["length"] = statistics.fmean(len(text.split()) for text in texts)
    return figures


def thousands(count: int) -> str:
    return f"{count / 1000:,.0f}k"
