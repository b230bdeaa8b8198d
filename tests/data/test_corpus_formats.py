"""WikiBio and RotoWire, on synthetic files in their layouts."""

import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import Example, InputError

BOX = "name_1:osvik\tname_2:mill\timage:<none>\tbuilt_in_1:1890\tsite_1:http://a.example\tarticle_title_1:osvik\tarticle_title_2:mill\n"
MILL = [("osvik mill", "built_in", "1890"), ("osvik mill", "site", "http://a.example")]
GAME = "12￨Osvik_Owls￨TEAM-PTS￨HOME N/A￨Kelvik￨MIN￨AWAY\n"
WORDS = st.text("abé1:.<", min_size=1, max_size=4)


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


def test_wikibio_with_first_sentences(tmp_path):
    write(tmp_path, {"a.box": BOX, "a.summary": "osvik mill -lrb- 1890 -rrb- is a mill .\r\n\r\n"})
    expected = [Example(MILL, ["osvik mill ( 1890 ) is a mill ."])]
    assert dcnlg.read(tmp_path) == dcnlg.read(tmp_path / "a.box") == expected


def test_wikibio_in_the_release_layout(tmp_path):
    files = {
        "a.box": BOX + "article_title_1:kelvik\tkind_1:bridge\n",
        "a.nb": "2\n1\n",
        "a.sent": "a .\nb .\nc .\n",
        "a.id": "7\n8\n",
    }
    assert dcnlg.read(write(tmp_path, files)) == [
        Example(MILL, ["a . b ."], "7"),
        Example([("kelvik", "kind", "bridge")], ["c ."], "8"),
    ]


def test_rotowire_gzipped(tmp_path):
    write(tmp_path, {"src_a.txt.gz": GAME, "tgt_a.txt.gz": "The Owls won .\n"})
    expected = [Example([("Osvik_Owls", "HOME TEAM-PTS", "12"), ("Kelvik", "AWAY MIN", "N/A")], ["The Owls won ."])]
    assert dcnlg.read(tmp_path) == dcnlg.read(tmp_path / "src_a.txt.gz") == expected


@given(
    st.dictionaries(
        st.sampled_from(["born", "club_2", "known for"]), st.lists(WORDS, min_size=1, max_size=3), min_size=1
    )
)
def test_infoboxes_round_trip(tmp_path_factory, fields):
    cells = [f"{field}_{place}:{word}" for field, words in fields.items() for place, word in enumerate(words, 1)]
    folder = write(tmp_path_factory.getbasetemp(), {"round.box": "\t".join(["name_1:x", *cells])})
    assert dcnlg.read(folder / "round.box") == [
        Example([("x", field, " ".join(words)) for field, words in fields.items()])
    ]


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1, max_size=5))
def test_records_round_trip(tmp_path_factory, records):
    line = " ".join(f"{value}￨{entity}￨{field}￨HOME" for entity, field, value in records)
    folder = write(tmp_path_factory.getbasetemp(), {"src_round.txt": line})
    assert dcnlg.read(folder / "src_round.txt") == [
        Example([(entity, f"HOME {field}", value) for entity, field, value in records])
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.box": BOX * 2, "a.summary": "one\n"}, "a.summary: ends before line 2"),
        ({"a.box": BOX, "a.summary": "one\ntwo\n"}, "a.box: has no input at the end"),
        ({"a.box": BOX, "a.sent": "one\n"}, "a.nb, which counts"),
        ({"a.box": BOX, "a.sent": "one\n", "a.nb": "x\n"}, "a.nb, line 1: not a number"),
        ({"a.box": BOX, "a.sent": "one\n", "a.nb": "2\n"}, "a.sent: ends before"),
        ({"a.box": BOX, "a.sent": "one\ntwo\n", "a.nb": "1\n"}, "a.sent: has more sentences"),
        ({"a.box": "name_1:x\toops\n"}, "a.box, line 1: 'oops' is not a field"),
        ({"a.box": "kind_1:mill\n"}, "has neither 'name' nor 'article_title'"),
        ({"src_a.txt": GAME + "1￨2\n"}, "src_a.txt, line 2: '1￨2' is not a record"),
    ],
)
def test_files_that_do_not_fit_are_explained(tmp_path, files, message):
    with pytest.raises(InputError, match=re.escape(message)):
        dcnlg.read(write(tmp_path, files) / next(iter(files)))


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("wikibio/first_sentence/train.box", 582),
        ("wikibio/first_sentence", 782),
        ("wikibio/original/train", 582),
        ("wikibio/original/valid", 10),
        ("wikibio/original/test", 2),
    ],
)
def test_wikibio_has_its_counts(corpora, path, count):
    assert [len(example.references) for example in dcnlg.read(corpora / path)] == [1] * count


@pytest.mark.slow
@pytest.mark.corpus
def test_rotowire_has_its_counts(corpora):
    sizes = [(len(game.triples), len(game.references)) for game in dcnlg.read(corpora / "rotowire")]
    assert sizes == [(602, 1)] * (722 + 728)
