import hashlib
from pathlib import Path

import err as benchmark
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import Example
from keras_dcnlg.evaluation import read_outputs
from keras_dcnlg.evaluation.slots import VERSION, Matcher

ROOT = Path(__file__).parents[2]


def inn(name, **facts):
    return Example([(name, relation, value) for relation, value in facts.items()])


BRIDGE = Example(
    [
        ("Osvik_Bridge", "location", "Osvik,_Norland"),
        ("Osvik_Bridge", "length", "1533.0 (metres)"),
        ("Osvik_Bridge", "openingDate", "1931-05-02"),
        ("Osvik_Bridge", "owner", "Norland_Road_Board"),
    ]
)
KILN = inn("The Kiln", petFriendly="no", price="high", guestRating="high", setting="lakeside")
LOFT = inn("The Loft", petFriendly="yes", price="under $40", guestRating="3 out of 5")
MILL = inn("Møller House", country="Italy", language="Greek_language", grade="A", band="★★")
OTHERS = [
    inn("Tarn Lodge", price="low", guestRating="low", setting="old town", petFriendly="unknown"),
    inn("Ada's", price="$40-80", guestRating="1 out of 5", setting="hillside", childFriendly="yes"),
    inn("Fen Inn", price="over $80", guestRating="5 out of 5", country="United_States"),
]
MATCHER = Matcher([BRIDGE, KILN, LOFT, MILL, *OTHERS])

# fmt: off
GOLDEN = [
    (BRIDGE, "Osvik Bridge in Osvik, 1,533 m long, opened on 2nd May 1931 for the Norland Road Board.", [], []),
    (BRIDGE, "osvik bridge , osvik , is 1 , 533 . 0 m and opened may 2 , 1931 . the nrb owns it .", [], []),
    (BRIDGE, "Osvik Bridgge (Osvik; 1533 m) opened in 1931, on 2 May. Norland's Board of Roads owns it.", [], []),
    (BRIDGE, "Osvik Bridge, 1533 m, opened on 2 May 1931 for the NRB.", ["Osvik,_Norland"], []),
    (BRIDGE, "Osvik Bridge in Osvik, 1534 m, opened on 2 May 1931 for the NRB.", ["1533.0 (metres)"], ["1534"]),
    (BRIDGE, "Osvik Bridge in Osvik, 1533 m, opened on 2 June 1931 for the NRB.", ["1931-05-02"], []),
    (BRIDGE, "Osvik Bridge in Osvik, 1533 m, opened on 2 May 1931 for Tarn Lodge.",
     ["Norland_Road_Board"], ["Tarn Lodge"]),
    (KILN, "The Kiln, by the lake side, is expensive, highly rated and not pet-friendly.", [], []),
    (KILN, "Pets aren't allowed at the lakeside Kiln. Its price is over $80 and guests rate it 5 out of 5.", [], []),
    (KILN, "The lakeside Kiln is pet-unfriendly, with above average prices and a high rating.", [], []),
    (KILN, "The lakeside Kiln has high prices and friendly staff, but is not pet friendly.", ["guestRating: high"], []),
    (KILN, "The lakeside Kiln is pet friendly, expensive and highly rated.", ["petFriendly: no"], ["petFriendly: yes"]),
    (KILN, "The lakeside Kiln has low prices, high ratings and no pets.", ["price: high"], ["price: low"]),
    (KILN, "The lakeside Kiln is not expensive. It has high ratings and no pets.", ["price: high"], []),
    (KILN, "The lakeside Kiln faces a hillside. It is expensive, highly rated and takes no pets.", [], []),
    (KILN, "The expensive Kiln has a hillside setting, high ratings and no pets.", ["lakeside"], ["hillside"]),
    (LOFT, "The Loft is cheap, rated three stars and welcomes pets.", [], []),
    (LOFT, "The Loft costs under 40 dollars, welcomes pets and has a rating of 3.", [], []),
    (LOFT, "The Loft is cheap, rated 1 out of 5 and welcomes pets.", ["guestRating: 3 out of 5"], ["1 out of 5"]),
    (LOFT, "The Loft in the old town is cheap, rated 3/5 and welcomes pets.", [], ["old town"]),
    (LOFT, "The Loft is cheap, rated 3/5 and welcomes pets. It is child friendly.", [], ["childFriendly: yes"]),
    (MILL, "Moller House is an Italian ★★ inn of grade A where Greek is spoken.", [], []),
    (MILL, "Moller House is a ★★★ inn in Italy where Greek is spoken.", ["A", "★★"], []),
    (OTHERS[0], "Tarn Lodge in the old town is cheap and has a low rating; pets: unknown.", [], []),
    (OTHERS[1], "Ada's is a hillside inn, but not child friendly: $40 to $80, rated 1 of 5.",
     ["childFriendly: yes"], ["childFriendly: no"]),
    (OTHERS[2], "Fen Inn, US, costs over $80, gets 1 out of 5 stars.", ["guestRating: 5 out of 5"], ["1 out of 5"]),
]
# fmt: on


@pytest.mark.parametrize(("example", "text", "missing", "added"), GOLDEN, ids=range(len(GOLDEN)))
def test_the_matcher_finds_what_is_missing_and_added(example, text, missing, added):
    assert MATCHER.check(example.triples, text)[1:] == (missing, added)


def test_a_change_in_behaviour_needs_a_new_version():
    """Every text against every input, whole and with each word cut out. If this fails, raise VERSION."""
    texts = [text.split() for _, text, _, _ in GOLDEN]
    cuts = [" ".join(words[:cut] + words[cut + 1 :]) for words in texts for cut in range(len(words) + 1)]
    verdicts = [MATCHER.check(example.triples, text) for example in (BRIDGE, KILN, LOFT, MILL) for text in cuts]
    assert (VERSION, hashlib.sha256(repr(verdicts).encode()).hexdigest()[:16]) == (2, "b21548964312a51a")


def test_err_is_missing_plus_added_over_slots_with_the_references_beside_it():
    examples = [
        Example([("Osvik", "mayor", "Ida_Holm"), ("Osvik", "founder", "Ida_Holm")], ["Ida Holm's Osvik.", "Osvik."]),
        Example([("Tarn", "depth", "12"), ("Tarn", "region", "Norland")], ["Tarn, Norland, is 12 m deep."]),
    ]
    scores = dcnlg.evaluate(examples, ["Osvik is in Norland.", "Tarn is twelve metres deep."])
    assert (scores["err"], scores["err_missing"], scores["err_added"]) == (60, 40, 20)
    assert scores["references"]["err"] == 10  # Half of the first input's references miss one of five slots.
    assert scores["signatures"]["err"] == f"matcher:dcnlg|lang:en|version:{VERSION}"


PART = st.text(min_size=1, max_size=12).filter(str.strip) | st.sampled_from(["yes", "low", "high", "1 out of 5", "٣"])


@given(st.lists(st.tuples(PART, PART, PART), min_size=1, max_size=5), st.lists(PART, max_size=8).map(" ".join))
def test_any_text_is_checked_and_an_empty_one_misses_every_slot(triples, text):
    example = Example(triples)
    matcher = Matcher([example, KILN, *OTHERS])
    errors, silence = matcher.check(example.triples, text), matcher.check(example.triples, "")
    assert len(errors.missing) <= errors.slots == silence.slots == len(silence.missing)
    assert silence.added == []


def test_seeded_errors_in_the_sample_are_caught():
    found = benchmark.seeded_errors(dcnlg.sample("dev"))
    assert min(found["deletions"], found["swaps"]) > 50
    assert min(found["deletions_caught"], found["swaps_caught"]) >= 95


def test_nothing_that_trains_or_searches_imports_the_matcher():
    sources = (ROOT / "keras_dcnlg").rglob("*.py")
    importers = [path for path in sources if "evaluation.slots" in path.read_text(encoding="utf-8")]
    assert {path.relative_to(ROOT / "keras_dcnlg").parts[0] for path in importers} == {"evaluation"}


@pytest.mark.corpus
def test_seeded_errors_in_webnlg_references_are_caught(corpora):
    found = benchmark.seeded_errors(dcnlg.read(corpora / "webnlg2017" / "dev"))
    assert min(found["deletions"], found["swaps"]) > 2000
    assert min(found["deletions_caught"], found["swaps_caught"]) >= 95


@pytest.mark.corpus
def test_e2e_systems_keep_their_published_order(corpora):
    examples = dcnlg.read(corpora / "e2e" / "testset_w_refs.csv")
    files = [corpora / "outputs" / "e2e" / f"{system}.tsv" for system in ("tuda", "slug", "tgen")]
    texts = [[[output.text] for output in read_outputs(path, examples)] for path in files]
    tuda, slug, tgen = (benchmark.err(examples, one)["err"] for one in texts)
    assert tuda < slug < tgen
    assert (tuda, slug, tgen) == pytest.approx((0.0, 1.3, 3.6), abs=1.5)
