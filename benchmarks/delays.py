"""How long a user waits: for `dcnlg --help`, for one text beside a bare `import tensorflow`, and for the demo.

Usage: python benchmarks/delays.py RUN DATA

The text is for DATA's first input. The commands get an empty cache of their own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import seconds, spread

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_json

ROUNDS = 5
DCNLG = Path(sys.executable).with_name("dcnlg")


def waited(*command: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        one, os.environ["XDG_CACHE_HOME"] = Path(folder) / "one.jsonl", folder
        one.write_text(to_json(dcnlg.read(options.data)[0]) + "\n", encoding="utf-8")
        commands = {
            "help": [DCNLG, "--help"],
            "import": [sys.executable, "-c", "import tensorflow"],
            "generate": [DCNLG, "generate", options.run, one],
        }
        waited(*commands["import"])  # Brings the libraries into memory.
        print(json.dumps({"generate_with_no_cache": round(waited(*commands["generate"]), 1)}))
        rounds = [{name: waited(*command) for name, command in commands.items()} for _ in range(ROUNDS)]
        rounds = [found | {"ratio": found["generate"] / found["import"]} for found in rounds]
        print(json.dumps({name: spread([found[name] for found in rounds]) for name in rounds[0]}), flush=True)
        print(json.dumps({"demo": round(waited(DCNLG, "demo", "--out", Path(folder) / "demo"))}))


if __name__ == "__main__":
    main()
