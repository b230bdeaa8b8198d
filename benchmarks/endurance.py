"""Whether generation stays within bounds: over many inputs, under many threads, and at the size limits.

Usage: python benchmarks/endurance.py stream RUN WEBNLG_DIR
       python benchmarks/endurance.py {threads,limits} EXPORT_VERSION WEBNLG_DIR
"""

import argparse
import dataclasses
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import Peak, megabytes, seconds

import keras_dcnlg as dcnlg
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.requests import to_json, to_request

STREAMED, THREADS, MINUTES = 200_000, 8, 5


def stream(run: Path, examples: list[dcnlg.Example]) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "inputs.jsonl"
        with data.open("w", encoding="utf-8") as lines:
            for number in range(STREAMED):
                one = dataclasses.replace(examples[number % len(examples)], references=(), id=str(number))
                print(to_json(one), file=lines)
        command = [sys.executable, "-m", "keras_dcnlg", "generate", str(run), str(data)]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            for number, _ in enumerate(process.stdout):
                if number % (STREAMED // 5) == 0 or number == STREAMED - 2000:
                    waited = round(time.perf_counter() - started)
                    yield {"line": number + 1, "seconds": waited, "megabytes": megabytes(process.pid)}
        yield {"lines": number + 1, "seconds": round(time.perf_counter() - started), "status": process.returncode}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            process.stdout.readline()
            process.stdout.close()
            yield {"seconds_after_closing": round(seconds(process.wait), 1), "stderr": process.stderr.read()}


def threads(export: Path, examples: list[dcnlg.Example]) -> Iterator[dict]:
    from served import Served

    served, requests = Served(export), [to_request(example.triples) for example in examples]
    expected = {request: served([request])[0] for request in requests}
    end = time.monotonic() + 60 * MINUTES

    doubtful = []

    def call(seed: int) -> int:
        rng, answers = random.Random(seed), 0
        while time.monotonic() < end:
            batch = rng.sample(requests, rng.choice((1, 2, 8, 64)))
            answers += len(batch)
            if (texts := served(batch)) != [expected[one] for one in batch]:
                doubtful.append((batch, texts))
        return answers

    with ThreadPoolExecutor(THREADS) as pool:
        counts = pool.map(call, range(THREADS))
        for minute in range(1, MINUTES + 1):
            time.sleep(59.8)
            yield {"minute": minute, "megabytes": megabytes()}
        answers = sum(counts)
    # A batch's shape changes the rounding, which can turn a tie. Sending it again tells that from a fault of threads.
    differing = sum(served(batch) != texts for batch, texts in doubtful)
    yield {"answers": answers, "batches unlike single inputs": len(doubtful), "batches unlike one thread's": differing}


def limits(export: Path, examples: list[dcnlg.Example]) -> Iterator[dict]:
    from served import Served

    served, peak, config = Served(export), Peak(), DataConfig()
    short = [to_request(example.triples) for example in examples[:255]]
    triples = list(dict.fromkeys(triple for example in examples for triple in example.triples))
    many = [triple._replace(object=f"{triple.object}_{copy}") for copy in range(9) for triple in triples]
    long_inputs = {
        "none": short[0],
        "most triples": to_request(many[: config.max_triples]),
        "longest value": "Osvik | leaderName | ".ljust(config.max_request_bytes // 2, "a") + " b" * 249_000,
        "longest relation": "Osvik | " + "leaderName" * 99_000 + " | Kel",
    }
    served(short)
    for name, request in long_inputs.items():
        for company in ([], short):
            peak.take()
            spent = round(seconds(served, [*company, request]), 2)
            yield {"long input": name, "beside": len(company), "seconds": spent, "megabytes": peak.take()}


def main() -> None:
    trials = {trial.__name__: trial for trial in (stream, threads, limits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=list(trials))
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    for report in trials[options.trial](options.model, dcnlg.read(options.corpus / "dev")):
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
