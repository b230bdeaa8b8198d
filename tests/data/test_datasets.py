"""Downloads, against a server of our own on loopback."""

import dataclasses
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg import datasets

CSV = 'mr,ref\n"name[Café Osvik], food[soup]",Café Osvik serves soup.\n'
FILES = dict.fromkeys(
    ("top/trainset.csv", "top/devset.csv", "top/testset_w_refs.csv", "top/testset.csv", "../out.csv"), CSV
)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            server.agent = self.headers["User-Agent"]
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body) + server.withheld))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status, server.withheld, server.body = 0, 200, 0, zipped(FILES)
    server.url = f"http://127.0.0.1:{server.server_port}/corpus.zip"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def small_e2e(server, monkeypatch):
    corpus = datasets.CORPORA["e2e"]
    splits = {name: split._replace(inputs=1, references=1) for name, split in corpus.splits.items()}
    monkeypatch.setitem(datasets.CORPORA, "e2e", dataclasses.replace(corpus, url=server.url, splits=splits))


def test_a_corpus_is_fetched_once_with_its_licence_shown(server, small_e2e, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("DCNLG_CACHE", str(tmp_path))
    result = cli("download", "e2e")
    assert (result.returncode, result.stdout) == (0, f"{tmp_path / 'e2e'}\n")
    assert "CC BY-SA 4.0" in result.stderr and "Downloading e2e" in result.stderr
    assert dcnlg.datasets.load("e2e")["test"] == [
        dcnlg.Example([("Café Osvik", "food", "soup")], ["Café Osvik serves soup."])
    ]
    assert (server.requests, server.agent) == (1, f"keras-dcnlg/{dcnlg.__version__}")
    assert {path.name for path in tmp_path.rglob("*.*")} == {"trainset.csv", "devset.csv", "testset_w_refs.csv"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "404"),
        ({"withheld": 9}, "9 more expected"),
        ({"body": b"<html>Sign in</html>"}, "not a zip file"),
        ({"body": zipped(FILES | {"top/devset.csv": CSV + CSV[7:].replace("soup", "tea")})}, "dev split has 2 inputs"),
        ({"body": zipped({"top/trainset.csv": CSV})}, "dev split has 0 inputs"),
    ],
    ids=range(5),
)
def test_a_failure_leaves_nothing_behind(server, small_e2e, cli, tmp_path, fault, message):
    vars(server).update(fault)
    result = cli("download", "e2e", "--cache", tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_corpus_is_a_usage_error(cli):
    result = cli("download", "webnl")
    assert (result.returncode, "Did you mean 'webnlg'" in result.stderr) == (2, True)


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "source", "top"), [("webnlg", "webnlg2017", "x/webnlg_challenge_2017"), ("e2e", "e2e", "x")]
)
def test_the_real_corpora_pass_the_check(server, corpora, tmp_path, name, source, top):
    paths = (path for path in (corpora / source).rglob("*") if path.is_file())
    server.body = zipped({f"{top}/{path.relative_to(corpora / source)}": path.read_bytes() for path in paths})
    folder = datasets.download(name, cache=tmp_path, url=server.url)
    assert {path.name for path in folder.iterdir()} == {"train", "dev", "test"}
