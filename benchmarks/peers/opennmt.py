"""The training peer: OpenNMT-py's 2 x 256 BiLSTM with copy attention. `training_speed.py` runs it in its environment.

Usage: python benchmarks/peers/opennmt.py FOLDER BATCH_SIZE THREADS, where FOLDER has source.txt and target.txt.

It prints the pairs a second of each stretch of steps but the first.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

PAIRS_A_STRETCH, STRETCHES = 512, 4


def main() -> None:
    folder, batch_size, threads = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    steps = PAIRS_A_STRETCH // batch_size
    config = {
        "data": {"corpus_1": {"path_src": str(folder / "source.txt"), "path_tgt": str(folder / "target.txt")}},
        **{name: str(folder / name) for name in ("save_data", "save_model", "src_vocab", "tgt_vocab")},
        **{"overwrite": True, "seed": 1, "num_workers": 0, "bucket_size": 16384, "batch_size": batch_size},
        **{"encoder_type": "brnn", "layers": 2, "hidden_size": 256, "word_vec_size": 256, "optim": "adam"},
        **{"copy_attn": True, "reuse_copy_attn": True, "learning_rate": 0.001, "tgt_words_min_frequency": 3},
        **{"train_steps": steps * (1 + STRETCHES), "report_every": steps, "save_checkpoint_steps": 0},
    }
    (file := folder / "config.yaml").write_text(json.dumps(config), encoding="utf-8")

    def command(name: str, *flags: str) -> list[str]:
        return [sys.executable, "-m", f"onmt.bin.{name}", "-config", str(file), *flags]

    if not (folder / "src_vocab").exists():
        subprocess.run(command("build_vocab", "-n_sample", "-1"), check=True, capture_output=True)
    environment, rates, before, log = os.environ | {"OMP_NUM_THREADS": threads}, [], None, []
    with subprocess.Popen(command("train"), stderr=subprocess.PIPE, text=True, env=environment) as process:
        for line in process.stderr:
            log.append(line)
            if pairs := re.search(r"sents: +(\d+)", line):
                now = time.perf_counter()
                rates += [int(pairs[1]) / (now - before)] if before else []
                before = now
    if len(rates) < STRETCHES:
        sys.exit("".join(log))
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
