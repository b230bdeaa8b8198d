"""Fuzz one parser with atheris. Anything but examples or an `InputError` is a finding.

    python fuzz/run.py PARSER FOLDER [libFuzzer flags, such as -max_total_time=600]

FOLDER/corpus keeps the inputs. Each new kind of finding is written to FOLDER/findings, and the run goes on.
"""

import contextlib
import importlib
import io
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris
from targets import TARGETS, Target

with atheris.instrument_imports(include=["keras_dcnlg"], enable_loader_override=False):
    from keras_dcnlg import InputError, read
    from keras_dcnlg.config import Columns
    from keras_dcnlg.data.requests import to_json

    for module in ("excel.reading", "rdf_graph"):  # The readers import these only when they need them.
        importlib.import_module(f"keras_dcnlg.data.{module}")

# An input's first byte picks one.
OPTIONS = [
    {},
    {"skip_bad": True},
    {"skip_bad": True, "subject": "name", "text": "text", "ignore": "food", "language": "en"},
    {"skip_bad": True, "columns": Columns(subject="Name", text=("ref",), ignore=("id",), relations=("Food",))},
    {"skip_bad": True, "limits": {"line_length": 150, "nesting": 4, "triples": 2, "unpacked_size": 600}},
]


def read_input(target: Target, data: bytes, scratch: Path) -> None:
    files = target.files(data[1:])
    for name, content in files.items():
        (scratch / name).write_bytes(content)
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            examples = read(scratch / next(iter(files)), format=target.format, **OPTIONS[data[0] % len(OPTIONS)])
        for example in examples:
            to_json(example).encode()
    except InputError:
        pass
    finally:
        for name in files:
            (scratch / name).unlink()


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nPARSER is one of: {', '.join(TARGETS)}.")
    target, folder = TARGETS[sys.argv[1]], Path(sys.argv[2])
    corpus, findings = folder / "corpus", folder / "findings"
    for path in (corpus, findings):
        path.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        content = seed.encode() if isinstance(seed, str) else seed
        for option in range(len(OPTIONS)):
            (corpus / f"seed-{number}-{option}").write_bytes(bytes([option]) + content)
    scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=folder))
    warnings.simplefilter("ignore")

    def try_input(data: bytes) -> None:
        try:
            read_input(target, data or b"\0", scratch)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            path = findings / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if not path.exists():
                path.write_bytes(data)
                path.with_suffix(".txt").write_text(traceback.format_exc(), errors="backslashreplace")
                print(f"finding: {path}", file=sys.stderr)

    flags = ["-max_len=8192", "-timeout=30", "-print_final_stats=1", f"-artifact_prefix={findings}/", *sys.argv[3:]]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
