import re

import pytest
import rdflib
from helpers import PARTS
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import Example, InputError

TURTLE = """@prefix : <http://example.invalid/things/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:mill rdfs:label "Osviker Mühle"@de, "Osvik Mill"@en ;
    rdfs:comment "It is old."@en, "Sie ist alt."@de ;
    :code "007"^^xsd:integer ;
    :p9 :river, :Sélmere%20Quay ;
    :address [ :town "Osvik" ] ;
    :grinds ( "rye" "oats" ) .
:river rdfs:label "River Os" .
:p9 rdfs:label "stands by" ; rdfs:comment "A place beside it." .
"""


def read(tmp_path, content, name="a.ttl", **options):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return dcnlg.read(tmp_path / name, **options)


def test_turtle_is_grouped_by_subject_with_labels_and_a_guessed_text(tmp_path, capsys):
    facts = [
        ("code", "007"),
        ("stands by", "River Os"),
        ("stands by", "Sélmere Quay"),
        ("address town", "Osvik"),
        ("grinds", "rye"),
        ("grinds", "oats"),
    ]
    assert read(tmp_path, TURTLE) == [Example([("Osvik Mill", *fact) for fact in facts], ["It is old."], "things/mill")]
    assert "'comment' as the text" in capsys.readouterr().err


def test_a_language_and_predicates_can_be_named(tmp_path):
    (example,) = read(tmp_path, TURTLE, language="de", text="rdfs:comment", ignore=["p9", "address", "grinds"])
    assert (example.triples, example.references) == ((("Osviker Mühle", "code", "007"),), ("Sie ist alt.",))


@pytest.mark.parametrize(("name", "syntax"), [("round.ttl", "turtle"), ("round.nt", "nt")])
@given(values=st.lists(PARTS.filter(lambda part: "\0" not in part), min_size=1, max_size=3, unique=True))
def test_literals_round_trip(tmp_path_factory, name, syntax, values):
    graph = rdflib.Graph()
    for value in values:
        graph.add(
            (rdflib.URIRef("http://a.example/Kiln"), rdflib.URIRef("http://a.example/#mark"), rdflib.Literal(value))
        )
    (example,) = read(tmp_path_factory.getbasetemp(), graph.serialize(format=syntax), name)
    assert set(example.triples) == {("Kiln", "mark", value) for value in values}


def test_a_bad_n_triples_line_can_be_skipped(tmp_path):
    text = '<http://a.example/s> <http://a.example/p> "1" .\n# a comment\nnonsense\n_:x <http://a.example/p> "2" .\n'
    with pytest.raises(InputError, match=r"a\.nt, line 3"):
        read(tmp_path, text, "a.nt")
    assert [example.triples for example in read(tmp_path, text, "a.nt", skip_bad=True)] == [
        (("s", "p", "1"),),
        (("it", "p", "2"),),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TURTLE.replace(":code", "x:code"), {}, "a.ttl, line 7: not valid Turtle"),
        (TURTLE + ':mill :abstract "Old." .', {}, "could be any of comment, abstract. Name the predicate with --text"),
        (TURTLE, {"text": "story"}, "no predicate 'story'"),
        ("<a> <b> " + "[ <c> " * 5000, {}, "not valid Turtle"),
    ],
    ids=range(4),
)
def test_bad_turtle_is_explained(tmp_path, text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text, **options)


def test_a_skipped_n_triples_line_adds_no_fact(tmp_path):
    lines = ['<urn:x/s> <urn:x/p> "no dot"', "<urn:x/s> <urn:x/p> [ <urn:x/q>", '<urn:x/s> <urn:x/p> "1" .']
    with pytest.warns(dcnlg.DataWarning, match="skipped 2 bad rows"):
        assert read(tmp_path, "\n".join(lines), "a.nt", skip_bad=True)[0].triples == (("s", "p", "1"),)
