from pathlib import Path

import pytest

FOLDERS = ("analysis", "config", "data", "display", "evaluation", "language")


@pytest.mark.slow
def test_tests_that_need_no_tensorflow_do_not_import_it(python):
    folders = [str(Path(__file__).parent / name) for name in FOLDERS]
    program = f"import sys, pytest; code = pytest.main(['--collect-only', '-qq', *{folders}])"
    result = python("-c", f"{program}; print(int(code), 'tensorflow' in sys.modules)")
    assert result.stdout.splitlines()[-1] == "0 False"
