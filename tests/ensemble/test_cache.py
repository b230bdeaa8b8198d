"""The graph that the commands keep with a run."""

import shutil

import pytest
from helpers import texts, write_jsonl

from keras_dcnlg.runs.cache import CACHE, KEPT, cached


def test_an_entry_is_made_once_for_its_key_and_old_ones_go(tmp_path):
    assert cached(tmp_path, b"a", lambda: b"first") == cached(tmp_path, b"a", lambda: b"second") == b"first"
    assert [cached(tmp_path, key, key.upper) for key in (b"b", b"c", b"d", b"e")] == [b"B", b"C", b"D", b"E"]
    assert len(list((tmp_path / CACHE).iterdir())) == KEPT


@pytest.mark.parametrize("damage", [lambda saved: b"", lambda saved: saved[:-9], lambda saved: saved[:12] + saved[13:]])
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    cached(tmp_path, b"a", lambda: bytes(range(200)))
    (entry,) = (tmp_path / CACHE).iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached(tmp_path, b"a", lambda: b"again") == b"again"


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / CACHE).write_text("a file in its place")
    assert cached(tmp_path, b"a", lambda: b"made") == b"made"


@pytest.mark.slow
def test_a_kept_graph_writes_the_same_texts_and_serves_only_its_own_settings_and_run(cli, run, ensemble, dev, tmp_path):
    own, data = shutil.copytree(run, tmp_path / "run"), write_jsonl(tmp_path / "data.jsonl", dev[:30])
    shutil.rmtree(own / CACHE, ignore_errors=True)

    def written(*flags):
        return cli("generate", own, data, *flags).stdout.splitlines()

    usual = texts(ensemble.generate(dev[:30]))
    assert written() == usual
    (entry,) = (own / CACHE).iterdir()
    made = entry.stat().st_mtime_ns
    assert written() == usual
    assert written("--flat") == texts(ensemble.generate(dev[:30], flat=True))
    assert (list((own / CACHE).iterdir()), entry.stat().st_mtime_ns) == ([entry], made)

    assert written("--set", "decoding.max_tokens=3") != usual
    flat = ensemble.replace(hierarchy=None)
    flat.save(own, overwrite=True)
    assert written() == texts(flat.generate(dev[:30]))
