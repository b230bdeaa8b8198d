"""The generation peer: t5-small under CTranslate2, int8, beam 5. `generation_speed.py` runs it in its own environment.

Usage: python benchmarks/peers/t5.py MODEL_DIR, where MODEL_DIR is made on first use.

Standard input has one JSON line of [input, text] pairs, and then a command on each line. The model is not fine-tuned,
so it is forced to write as many tokens as the texts have.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import ctranslate2
import transformers

NAME, BEAM = "google-t5/t5-small", 5
SETTINGS = [(workers, batch) for workers in (1, 2) for batch in (8, 32)]
TRIAL = 64  # Inputs on which each of the settings is tried.


def translate(translator: ctranslate2.Translator, pairs: list[tuple[list[str], int]], batch: int) -> float:
    """Seconds for all the pairs, in batches of like length that each write their mean length."""
    started, pairs, jobs = time.perf_counter(), sorted(pairs, key=lambda pair: pair[1]), []
    for start in range(0, len(pairs), batch):
        inputs, lengths = zip(*pairs[start : start + batch], strict=True)
        forced = dict.fromkeys(("min_decoding_length", "max_decoding_length"), round(statistics.mean(lengths)))
        jobs += translator.translate_batch(list(inputs), beam_size=BEAM, asynchronous=True, **forced)
    for job in jobs:
        job.result()
    return time.perf_counter() - started


def main() -> None:
    folder = sys.argv[1]
    if not Path(folder).exists():
        ctranslate2.converters.TransformersConverter(NAME).convert(folder, quantization="int8")
    split = transformers.AutoTokenizer.from_pretrained(NAME).tokenize
    pairs = [([*split(source), "</s>"], len(split(text)) + 1) for source, text in json.loads(input())]
    translators = {
        workers: ctranslate2.Translator(folder, compute_type="int8", inter_threads=workers, intra_threads=2 // workers)
        for workers in (1, 2)
    }
    workers, batch = min(SETTINGS, key=lambda one: translate(translators[one[0]], pairs[:TRIAL], one[1]))
    alone = min(translators.values(), key=lambda one: sum(translate(one, [pair], 1) for pair in pairs[:4]))
    print(json.dumps({"workers": workers, "batch": batch, "threads_alone": 2 // alone.num_translators}), flush=True)
    for command, count in map(str.split, sys.stdin):
        chosen = pairs[: int(count)]
        if command == "batched":
            print(len(chosen) / translate(translators[workers], chosen, batch), flush=True)
        else:
            print(1000 * statistics.median(translate(alone, [pair], 1) for pair in chosen), flush=True)


if __name__ == "__main__":
    main()
