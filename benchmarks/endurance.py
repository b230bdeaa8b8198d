"""Whether generation stays within bounds: over many inputs, under many threads, and at the size limits.

Usage: python benchmarks/endurance.py stream RUN WEBNLG_DIR
       python benchmarks/endurance.py {threads,limits} EXPORT_VERSION WEBNLG_DIR
"""

import dataclasses
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import DCNLG, parser_for
from measuring import Peak, megabytes, seconds
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.requests import to_json, to_request

STREAMED, THREADS, MINUTES = 200_000, 8, 5
Row = tuple[str, str, object]  # The trial, its result and its memory.


def stream(run: Path, examples: list[dcnlg.Example]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "inputs.jsonl"
        with data.open("w", encoding="utf-8") as lines:
            for number in range(STREAMED):
                one = dataclasses.replace(examples[number % len(examples)], references=(), id=str(number))
                print(to_json(one), file=lines)
        command = [*DCNLG, "generate", str(run), str(data)]
        started, memory = time.perf_counter(), []
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            for number, _ in enumerate(process.stdout):
                if number % (STREAMED // 5) == 0 or number == STREAMED - 2000:
                    memory.append(megabytes(process.pid))
        result = f"{number + 1:,} texts in {time.perf_counter() - started:.0f} s, and exit status {process.returncode}"
        yield f"`dcnlg generate` on {STREAMED:,} inputs", result, f"{min(memory):,} to {max(memory):,}"
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            process.stdout.readline()
            process.stdout.close()
            result = f"It ends after {seconds(process.wait):.1f} s"
            has_traceback = "Traceback" in process.stderr.read()
            yield "The same, when its pipe closes", f"{result}, with {'a' if has_traceback else 'no'} traceback", None


def threads(export: Path, examples: list[dcnlg.Example]) -> Iterator[Row]:
    dcnlg.load_tensorflow()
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
        counts, memory = pool.map(call, range(THREADS)), []
        for _ in range(MINUTES):
            time.sleep(59.8)
            memory.append(megabytes())
        answers = sum(counts)
    # A batch's shape changes the rounding, which can turn a tie. Sending it again tells that from a fault of threads.
    differing = sum(served(batch) != texts for batch, texts in doubtful)
    result = (
        f"{answers:,} answers. {len(doubtful):,} batches differ from single inputs, and {differing:,} from one thread's"
    )
    yield f"{THREADS} threads on one export for {MINUTES} minutes", result, f"{min(memory):,} to {max(memory):,}"


def limits(export: Path, examples: list[dcnlg.Example]) -> Iterator[Row]:
    dcnlg.load_tensorflow()
    from served import Served

    served, peak, config = Served(export), Peak(), DataConfig()
    short = [to_request(example.triples) for example in examples[:255]]
    triples = list(dict.fromkeys(triple for example in examples for triple in example.triples))
    many = [triple._replace(object=f"{triple.object}_{copy}") for copy in range(9) for triple in triples]
    long_inputs = {
        "A short input": short[0],
        f"An input of {config.max_triples:,} triples": to_request(many[: config.max_triples]),
        "A value of 1 MB": "Osvik | leaderName | ".ljust(config.max_request_bytes // 2, "a") + " b" * 249_000,
        "A relation of 1 MB": "Osvik | " + "leaderName" * 99_000 + " | Kel",
    }
    served(short)
    for name, request in long_inputs.items():
        peak.take()
        alone, beside = (seconds(served, [*company, request]) for company in ([], short))
        yield name, f"{alone:.2f} s alone, and {beside:.2f} s beside {len(short)} short ones", peak.take()


def main() -> None:
    trials = {trial.__name__: trial for trial in (stream, threads, limits)}
    parser = parser_for(__doc__)
    parser.add_argument("trial", choices=list(trials))
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    for row in trials[options.trial](options.model, dcnlg.read(options.corpus / "dev")):
        report("endurance", dict(zip(("Trial", "Result", "Memory, MB"), row, strict=True)))


if __name__ == "__main__":
    main()
