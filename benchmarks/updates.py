"""Correct ten texts of a WebNLG run, and apart from that add a new domain. Measure what each changes.

Usage: python benchmarks/updates.py WEBNLG_DIR RUN --out DIR [--split dev]

The corrections and the new domain are synthetic, as are the 50 new inputs on which each is tried.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import keras_dcnlg as dcnlg
from keras_dcnlg.data.jsonl import to_json
from keras_dcnlg.startup import load_tensorflow

TAUGHT, TRIED = 10, 50


def name(rng: random.Random) -> str:
    return "".join(rng.choice("bdklmrstv") + rng.choice("aeiou") for _ in range(3)).title()


def runway(rng: random.Random) -> dcnlg.Example:
    place, length = name(rng), rng.randint(900, 4000)
    text = f"Pilots landing at {place} Airport enjoy {length} metres of tarmac."
    return dcnlg.Example.of([(f"{place}_Airport", "runwayLength", length)], text)


def kiln(rng: random.Random) -> dcnlg.Example:
    own, heat, fuel, potter = name(rng), rng.randint(900, 1400), rng.choice(["wood", "gas", "coal"]), name(rng)
    facts = {"firingTemperature": heat, "kilnFuel": fuel, "masterPotter": potter}
    text = f"Stoked with {fuel}, {own} glows at {heat} degrees. Its pots are thrown by {potter}."
    return dcnlg.Example.of([(own, relation, value) for relation, value in facts.items()], text)


def timed_update(run: Path, make: Callable[[random.Random], dcnlg.Example], out: Path) -> int:
    rng, data = random.Random(0), out.with_suffix(".jsonl")
    data.write_text("".join(f"{to_json(make(rng))}\n" for _ in range(TAUGHT)), encoding="utf-8")
    started = time.monotonic()
    arguments = ["update", run, data, "--out", out, "--overwrite"]
    subprocess.run([sys.executable, "-m", "keras_dcnlg", *map(str, arguments)], check=True, stdout=sys.stderr)
    return round(time.monotonic() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    kinds = {"correction": runway, "domain": kiln}
    seconds = {kind: timed_update(options.run, make, options.out / kind) for kind, make in kinds.items()}

    load_tensorflow()
    examples = dcnlg.read(options.corpus / options.split)
    before = dcnlg.load(options.run).generate(examples)
    for kind, make in kinds.items():
        ensemble, rng = dcnlg.load(options.out / kind), random.Random(1)
        changed = [path for path, report in ensemble.metrics.items() if "corrections" in report]
        new, after = [make(rng) for _ in range(TRIED)], ensemble.generate(examples)
        untouched = [(old, now) for old, now in zip(before, after, strict=True) if now.expert not in changed]
        report = {
            "update": kind,
            "seconds": seconds[kind],
            "changed_experts": changed,
            "new_inputs_worded_exactly": sum(
                result.text in one.references for one, result in zip(new, ensemble.generate(new), strict=True)
            ),
            "inputs": len(examples),
            "untouched": len(untouched),
            "untouched_and_identical": sum(old.text == now.text for old, now in untouched),
            "bleu_before_and_after": [
                round(dcnlg.evaluate(examples, results, "webnlg2017", metrics="bleu")["bleu"], 2)
                for results in (before, after)
            ],
        }
        print(json.dumps(report))


if __name__ == "__main__":
    main()
