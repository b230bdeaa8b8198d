"""Where the time of `train` goes, from samples of its main thread. The checker trains in a thread of its own.

Usage: python benchmarks/training_stages.py TRAIN DEV
"""

import sys
import tempfile
import threading
import time
import traceback
from collections import Counter

from commands import parser_for
from results import report

import keras_dcnlg as dcnlg

# A sample counts for the first of these functions that is on its stack.
STAGES = {
    "EpochLogger.write": "TensorBoard's texts and pictures",
    "checker_in_training.<locals>.finished": "Waiting for the checker",
    "with_verdict": "The verdict",
    "with_patterns": "Learning the patterns",
    "Preprocessor.adapt": "Analysing the data",
    "Preprocessor.featurise": "Preparing the pairs",
    "HierarchyBuilder.grow": "Tuning the experts",
    "train_root": "Training the root",
}
REST = "Imports, clustering, saving and the rest"
INTERVAL = 0.1


def sample(spent: Counter[str], stop: threading.Event) -> None:
    before = time.perf_counter()
    while not stop.wait(INTERVAL):
        stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident])
        names, now = {frame.f_code.co_qualname for frame, _ in stack}, time.perf_counter()
        spent[next((stage for name, stage in STAGES.items() if name in names), REST)] += now - before
        before = now


def main() -> None:
    options, spent, stop = parser_for(__doc__, "train", "dev").parse_args(), Counter[str](), threading.Event()
    sampler = threading.Thread(target=sample, args=(spent, stop), daemon=True)
    sampler.start()
    examples = dcnlg.read(options.train)
    dcnlg.load_tensorflow()
    with tempfile.TemporaryDirectory() as run:
        dcnlg.train(examples, dcnlg.read(options.dev, columns=examples[0].columns), out=run)
    stop.set()
    sampler.join()
    for stage in sorted([*STAGES.values(), REST], key=spent.__getitem__, reverse=True):
        report("stages", {"Stage": stage, "% of the time": round(100 * spent[stage] / spent.total())})


if __name__ == "__main__":
    main()
