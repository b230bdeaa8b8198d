"""Write `tests/saved/format-N.zip`: a tiny run, a `.keras` file and an export, with their texts.

Run it once for each new format. Never change or remove an archive: every later release must open them all.
"""

import json
import shutil
import tempfile
from pathlib import Path

from keras_dcnlg.startup import load_tensorflow

load_tensorflow()

import keras_dcnlg as dcnlg  # noqa: E402
from keras_dcnlg.runs import FORMAT  # noqa: E402

archive = Path(__file__).with_name(f"format-{FORMAT}")
if archive.with_suffix(".zip").exists():
    raise SystemExit(f"{archive}.zip exists, and must stay as it is.")
settings = ["model.units=16", "model.adapter_rank=2", "training.epochs=12", "hierarchy.branches=[2,4]"]
ensemble = dcnlg.train(dcnlg.sample("train")[:300], config=dcnlg.Config().with_assignments(settings))
inputs = [example.triples for example in dcnlg.sample("test")[:12]]
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    ensemble.save(folder / "run")
    ensemble.root.save(folder / "model.keras")
    ensemble.export(folder / "export")
    expected = {
        "inputs": inputs,
        "routed": [[result.expert, result.text] for result in ensemble.generate(inputs)],
        "flat": [result.text for result in ensemble.generate(inputs, flat=True)],
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1), encoding="utf-8")
    shutil.make_archive(str(archive), "zip", folder)
