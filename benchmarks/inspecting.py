"""Time `inspect` on synthetic tables with 40 columns of numbers, of which the texts say a few.

Usage: python benchmarks/inspecting.py [--rows N ...]
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import seconds

COLUMNS = 40


def line(rng: random.Random, number: int) -> str:
    cells = [rng.randrange(1, 10 ** (2 + at % 5)) for at in range(COLUMNS)]
    trend = f"{'rose' if cells[6] > cells[1] else 'fell'} {abs(cells[6] - cells[1]) / cells[1]:.0%}"
    text = (
        f"Plant{number} made {cells[3]:,} parts in {cells[0]} shifts. Orders {trend}, after {rng.randrange(99)} calls."
    )
    return ",".join([f"Plant{number}", *map(str, cells), f'"{text}"'])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000])
    for rows in parser.parse_args().rows:
        rng, header = random.Random(0), ",".join(["name", *(f"measure{at}" for at in range(COLUMNS)), "text"])
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "plants.csv").write_text(
                "\n".join([header, *(line(rng, at) for at in range(rows))])
            )
            command = [sys.executable, "-m", "keras_dcnlg", "inspect", path]
            taken = seconds(lambda own=command: subprocess.run(own, check=True, capture_output=True))
        print(f"{rows:,} rows: {taken:.1f} s")


if __name__ == "__main__":
    main()
