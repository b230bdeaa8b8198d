"""The time to route one input, and for `dcnlg --help`.

Usage: python benchmarks/delays.py RUN WEBNLG_DIR
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from measuring import seconds, spread

import keras_dcnlg as dcnlg
from keras_dcnlg.startup import load_tensorflow

ROUNDS = 11


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    command = [Path(sys.executable).with_name("dcnlg"), "--help"]
    helps = [seconds(subprocess.check_output, command) for _ in range(ROUNDS)]

    load_tensorflow()
    import tensorflow as tf

    ensemble = dcnlg.load(options.run)
    route = tf.function(ensemble.hierarchy.router, input_signature=[tf.TensorSpec([None, None, 3], tf.string)])
    inputs = [tf.constant([example.triples]) for example in dcnlg.read(options.corpus / "dev")]
    route(inputs[0])
    routings = [1000 * seconds(lambda parts: route(parts).numpy(), parts) for parts in inputs]
    print(json.dumps({"help_seconds": spread(helps), "routing_ms": spread(routings)}))


if __name__ == "__main__":
    main()
