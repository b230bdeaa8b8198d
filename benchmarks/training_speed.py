"""Training pairs a second on WebNLG, beside OpenNMT-py.

Usage: python benchmarks/training_speed.py WEBNLG_DIR [--peer PYTHON] [--set KEY=VALUE ...]

PYTHON is that of an environment with OpenNMT-py. The peer is tried with several settings, and its best is timed again.
Both sides count their steps alone, without the first few.
"""

import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from commands import parser_for
from measuring import spread
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.startup import load_tensorflow

EPOCHS = 3  # After one that pays for tracing.
PEER_SETTINGS = [(64, 1), (32, 2), (64, 2), (128, 2)]  # Pairs a batch, and threads.


def own_rates(examples: list[dcnlg.Example], config: dcnlg.Config) -> list[float]:
    load_tensorflow()
    import keras

    from keras_dcnlg.training.root import train_root
    from keras_dcnlg.training.workers import mirrored_strategy

    prep, ends = dcnlg.Preprocessor(**config.data.model_dump()).adapt(examples), []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    config = config.updated({"training": {"epochs": 1 + EPOCHS}})
    train_root(prep, examples, [], config, mirrored_strategy(), callbacks=[clock])
    return [len(prep.pairs(examples)) / (ends[epoch + 1] - ends[epoch]) for epoch in range(EPOCHS)]


def peer_rates(examples: list[dcnlg.Example], python: str) -> list[float]:
    def line(text: str) -> str:
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower().replace("_", " "))) + "\n"

    def rates(settings: tuple[int, int]) -> list[float]:
        command = [python, str(Path(__file__).parent / "peers" / "opennmt.py"), folder, *map(str, settings)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    pairs = [(" | ".join(map(" ".join, one.triples)), text) for one in examples for text in one.references]
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
            (Path(folder) / f"{name}.txt").write_text("".join(map(line, texts)), encoding="utf-8")
        tried = {settings: statistics.harmonic_mean(rates(settings)) for settings in PEER_SETTINGS}
        print(f"The peer's pairs a second, by its batch size and threads: {tried}")
        return rates(max(tried, key=tried.__getitem__))


def main() -> None:
    parser = parser_for(__doc__, "corpus")
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    examples = dcnlg.read(options.corpus / "train")
    peer = peer_rates(examples, options.peer) if options.peer else None
    own = own_rates(examples, dcnlg.Config().with_assignments(options.set))
    row = {"Measure": "WebNLG: training pairs a second", "Ours": spread(own, 0)}
    if peer:
        row |= {"The peer": spread(peer, 0), "Times as fast": f"{statistics.median(own) / statistics.median(peer):.1f}"}
    report("peers", row)


if __name__ == "__main__":
    main()
