"""Where the time goes: each kind of op's share, from TensorFlow's profiler.

Usage: python benchmarks/op_times.py {batched,alone} EXPORT_VERSION WEBNLG_DIR
       python benchmarks/op_times.py training RUN WEBNLG_DIR
"""

import re
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from commands import parser_for
from corpora import shuffled
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.startup import load_tensorflow

KINDS = {
    "Matrix products": "MatMul|Einsum",
    "Fused LSTMs": "LSTM",
    "Strings": "String|Regex|Unicode|Lookup|Substr|Join|CaseFold|Unique",
    "Top-k": "TopK",
    "Gathering and copying": "Gather|Scatter|Segment|Concat|Pack|Unpack|Split|Slice|Transpose|Pad|Tile|Broadcast|Fill",
    "Shapes and control": "Shape|Reshape|Expand|Squeeze|Const|Enter|Exit|Switch|Merge|NextIter|Identity|Loop|Variable",
    "Other arithmetic": "",
}
MODES = {"batched": "A batch", "alone": "One input", "training": "Training"}
OUTER = "While|If|PartitionedCall|Iterator"  # Their time is that of the ops inside them.


def op_times(work: Callable[[], object]) -> Counter[tuple[str, str]]:
    """Seconds for each (name, type) of op, over all threads."""
    import tensorflow as tf
    from tensorflow.tsl.profiler.protobuf import xplane_pb2

    work()
    with tempfile.TemporaryDirectory() as folder:
        with tf.profiler.experimental.Profile(folder, tf.profiler.experimental.ProfilerOptions(host_tracer_level=3)):
            work()
        space = xplane_pb2.XSpace.FromString(next(Path(folder).rglob("*.xplane.pb")).read_bytes())
    times: Counter[tuple[str, str]] = Counter()
    for plane in space.planes:
        ops = {key: re.fullmatch(r"([\w/.-]+):(\w+)", entry.name) for key, entry in plane.event_metadata.items()}
        for event in (event for line in plane.lines for event in line.events):
            if (op := ops[event.metadata_id]) and not re.search(OUTER, op[2]):
                times[op[1], op[2]] += event.duration_ps / 1e12
    return times


def work_of(mode: str, model: Path, corpus: Path) -> Callable[[], object]:
    load_tensorflow()
    if mode == "training":
        from keras_dcnlg.training.fitting import muon

        root = dcnlg.load(model).root
        root.compile(optimizer=muon(1e-4), jit_compile=False)
        batches = root.preprocessor.dataset(dcnlg.read(corpus / "dev"))
        return lambda: root.fit(batches, shuffle=False, verbose=0)
    from served import Served

    examples = dcnlg.read(corpus / "dev" if corpus.is_dir() else corpus)
    served, requests = Served(model), [to_request(one.triples) for one in shuffled(examples)]
    batches = [requests[:256], requests[256:512]] if mode == "batched" else [[one] for one in requests[:20]]
    return lambda: list(map(served, batches))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("mode", choices=list(MODES))
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--top", type=int, default=5, help="How many single ops to list.")
    options = parser.parse_args()
    times, kinds = op_times(work_of(options.mode, options.model, options.corpus)), Counter[str]()
    for (_, op), spent in times.items():
        kinds[next(kind for kind, pattern in KINDS.items() if re.search(pattern, op))] += spent
    shares = {kind: round(100 * kinds[kind] / times.total()) for kind in KINDS}
    report("ops", {"% of the time in ops": MODES[options.mode]} | shares)
    for (name, op), spent in times.most_common(options.top):
        print(f"{spent / times.total():6.1%} {op:<24} {name[-90:]}")


if __name__ == "__main__":
    main()
