"""The graph that the commands keep in the user's cache."""

import gzip
import shutil

import pytest
from helpers import texts, write_jsonl

from keras_dcnlg.runs.cache import KEPT, cache_folder, cached


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_an_entry_is_made_once_for_its_key_and_old_ones_go():
    assert cached(b"a", lambda: b"first") == cached(b"a", lambda: b"second") == b"first"
    keys = [b"key %d" % number for number in range(KEPT + 1)]
    assert [cached(key, key.upper) for key in keys] == [key.upper() for key in keys]
    assert (len(list(cache_folder().iterdir())), cache_folder().stat().st_mode & 0o777) == (KEPT, 0o700)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[:-9],
        lambda saved: saved[:12] + saved[13:],
        lambda saved: gzip.compress(b"not a graph"),
        lambda saved: gzip.compress(gzip.decompress(saved) + b"one more op"),
    ],
)
def test_a_damaged_entry_is_made_again(damage):
    cached(b"a", lambda: bytes(range(200)))
    (entry,) = cache_folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached(b"a", lambda: b"again") == b"again"


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "cache").write_text("a file in its place")
    assert cached(b"a", lambda: b"made") == b"made"


@pytest.mark.slow
def test_a_kept_graph_writes_the_same_texts_and_serves_only_its_own_settings_and_run(cli, run, ensemble, dev, tmp_path):
    own, data = shutil.copytree(run, tmp_path / "run"), write_jsonl(tmp_path / "data.jsonl", dev[:30])
    files = sorted(own.rglob("*"))

    def written(*flags):
        return cli("generate", own, data, *flags).stdout.splitlines()

    usual = texts(ensemble.generate(dev[:30]))
    assert written() == usual
    (entry,) = cache_folder().iterdir()
    made = entry.stat().st_mtime_ns
    assert written() == usual
    assert written("--flat") == texts(ensemble.generate(dev[:30], flat=True))
    assert (list(cache_folder().iterdir()), entry.stat().st_mtime_ns) == ([entry], made)
    assert sorted(own.rglob("*")) == files

    assert written("--set", "decoding.max_tokens=3") != usual
    flat = ensemble.replace(hierarchy=None)
    flat.save(own, overwrite=True)
    assert written() == texts(flat.generate(dev[:30]))
