"""Time an export beside t5-small under CTranslate2, in turns, on WebNLG's test inputs or a table's rows.

Usage: python benchmarks/generation_speed.py EXPORT_VERSION DATA [--peer PYTHON T5_OUTPUTS MODEL_DIR]

PYTHON is that of an environment with ctranslate2, transformers, sentencepiece and torch. T5_OUTPUTS has a fine-tuned
model's text for each test input, to give the peer its lengths; with `-`, the references do. TensorFlow has the settings
of the commands, unless the environment has others.

To time a pretrained root alone, export it with `--signatures flat` and pass `--pretrained`.
"""

import json
import random
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import parser_for
from measuring import seconds, spread
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request

BATCH_SIZE = 256
PEER_BATCHED, ALONE = 192, 21  # Inputs. The peer is too slow to be given them all.
CLIENTS = {"texts a second, from one client": 1, "texts a second, from two clients": 2}
DELAY = "milliseconds for one input"


def texts_a_second(served: Callable, requests: list[str], clients: int) -> float:
    size = min(BATCH_SIZE, len(requests) // clients)
    batches = [requests[start : start + size] for start in range(0, len(requests), size)]
    with ThreadPoolExecutor(clients) as pool:
        return len(requests) / seconds(lambda: list(pool.map(served, batches)))


def linearised(example: dcnlg.Example) -> str:
    """A row names its subject once, so that the peer has no more to read than it needs."""
    fields = [example.triples[0][:1], *(one[1:] for one in example.triples)] if example.columns else example.triples
    return " ".join(" ".join(field).replace("_", " ") for field in fields)


class Peer:
    def __init__(self, python: str, folder: str, examples: list[dcnlg.Example], texts: list[str]) -> None:
        command = [python, str(Path(__file__).parent / "peers" / "t5.py"), folder]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        inputs = [linearised(example) for example in examples]
        self.settings = self.ask(json.dumps(list(zip(inputs, texts, strict=True))))

    def ask(self, line: str) -> float:
        print(line, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def main() -> None:
    parser = parser_for(__doc__, "export", "data")
    parser.add_argument("--name", default="Ours", help="What the rows call the export.")
    parser.add_argument("--peer", nargs=3, metavar=("PYTHON", "T5_OUTPUTS", "MODEL_DIR"))
    parser.add_argument(
        "--pretrained", action="store_true", help="Call `flat`, on only as many inputs as the peer has."
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    examples = dcnlg.read(options.data)
    order = random.Random(0).sample(range(len(examples)), len(examples))
    requests = [to_request(examples[row].triples) for row in order][: PEER_BATCHED if options.pretrained else None]
    dcnlg.load_tensorflow(large_model=options.pretrained)
    from served import Served

    served, peer = Served(options.export, "flat" if options.pretrained else "serving_default"), None
    served(requests[:ALONE])
    if options.peer:
        texts = [example.references[0] for example in examples]
        if options.peer[1] != "-":
            texts = Path(options.peer[1]).read_text(encoding="utf-8").splitlines()
        peer = Peer(options.peer[0], options.peer[2], [examples[row] for row in order], [texts[row] for row in order])
        print(f"The peer's best settings: {peer.settings}")

    ours, theirs = defaultdict(list), defaultdict(list)
    for _ in range(options.rounds):
        for measure, clients in CLIENTS.items():
            ours[measure].append(texts_a_second(served, requests, clients))
        ours[DELAY].append(1000 * statistics.median(seconds(served, [request]) for request in requests[:ALONE]))
        if peer:
            found = dict.fromkeys(CLIENTS, peer.ask(f"batched {PEER_BATCHED}")) | {DELAY: peer.ask(f"alone {ALONE}")}
            for measure, figure in found.items():
                theirs[measure].append(figure)
    for measure, figures in ours.items():
        row = {"Measure": f"{options.name}: {measure}", "Ours": spread(figures, int(measure == DELAY))}
        if peer:
            ratios = [
                (own / other) ** (-1 if measure == DELAY else 1)
                for own, other in zip(figures, theirs[measure], strict=True)
            ]
            row |= {"The peer": spread(theirs[measure]), "Times as fast": spread(ratios)}
        report("peers", row)
    if peer:
        peer.process.communicate()


if __name__ == "__main__":
    main()
