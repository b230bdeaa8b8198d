"""Time an export beside t5-small under CTranslate2, in turns, on WebNLG's test inputs or a table's rows.

Usage: python benchmarks/generation_speed.py EXPORT_VERSION DATA [--peer PYTHON T5_OUTPUTS MODEL_DIR] [--clients N]

PYTHON is that of an environment with ctranslate2, transformers, sentencepiece and torch. T5_OUTPUTS has a fine-tuned
model's text for each test input, to give the peer its lengths; with `-`, the references do. TensorFlow keeps its stock
settings, unless the environment has others.

To time a pretrained root alone, export it with `--signatures flat` and pass `--pretrained`.
"""

import argparse
import json
import random
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import seconds, spread
from served import Served

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request

BATCH_SIZE = 256
PEER_BATCHED, ALONE = 192, 21  # Inputs. The peer is too slow to be given them all.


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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("export", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", nargs=3, metavar=("PYTHON", "T5_OUTPUTS", "MODEL_DIR"))
    parser.add_argument(
        "--pretrained", action="store_true", help="Call `flat`, on only as many inputs as the peer has."
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--clients", type=int, default=2)
    options = parser.parse_args()
    examples = dcnlg.read(options.data)
    order = random.Random(0).sample(range(len(examples)), len(examples))
    requests = [to_request(examples[row].triples) for row in order][: PEER_BATCHED if options.pretrained else None]
    size = min(BATCH_SIZE, len(requests) // options.clients)
    batches = [requests[start : start + size] for start in range(0, len(requests), size)]
    served, peer = Served(options.export, "flat" if options.pretrained else "serving_default"), None
    served(requests[:ALONE])
    if options.peer:
        texts = [example.references[0] for example in examples]
        if options.peer[1] != "-":
            texts = Path(options.peer[1]).read_text(encoding="utf-8").splitlines()
        peer = Peer(options.peer[0], options.peer[2], [examples[row] for row in order], [texts[row] for row in order])
        print(json.dumps({"peer": peer.settings}))

    rounds = []
    with ThreadPoolExecutor(options.clients) as clients:
        for _ in range(options.rounds):
            found = {
                "texts_a_second": len(requests) / seconds(lambda: list(clients.map(served, batches))),
                "ms_alone": 1000 * statistics.median(seconds(served, [one]) for one in requests[:ALONE]),
            }
            if peer:
                rate, delay = peer.ask(f"batched {PEER_BATCHED}"), peer.ask(f"alone {ALONE}")
                found |= {"peer_texts_a_second": rate, "batched_ratio": found["texts_a_second"] / rate}
                found |= {"peer_ms_alone": delay, "alone_ratio": delay / found["ms_alone"]}
            rounds.append(found)
    print(json.dumps({name: spread([found[name] for found in rounds]) for name in rounds[0]}))
    if peer:
        peer.process.communicate()


if __name__ == "__main__":
    main()
