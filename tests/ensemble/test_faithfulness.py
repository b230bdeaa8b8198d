"""Every fact said and nothing invented: on triples, with the shared model, and on a small table."""

import random
import re

import keras
import pytest
import tensorflow as tf
from helpers import PARTS, texts
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.words import text_key

RELATIONS = st.sampled_from(["material", "homePort", "surveyCode", "location", "firingTemperature"]) | PARTS
NAMES = st.text(st.characters(categories=["Lu", "Lo"]), min_size=1, max_size=6) | PARTS


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["Kiln", "東京", "Ω 4"]) | NAMES, RELATIONS, NAMES), min_size=1, max_size=50))
def test_strict_says_every_value_of_any_input(ensemble, triples):
    (result,) = ensemble.generate([triples], strict=True)
    assert result.missing == ()
    for value in {value for subject, _, item in triples for value in (subject, item)}:
        assert value in {span.value for span in result.spans} or text_key(value) in text_key(result.text)
        if value.isalnum():
            assert value.casefold() in result.text.casefold() or value.upper() in result.text.upper()


def test_strict_adds_a_plain_sentence_only_where_it_must(ensemble):
    steel, code = ("Osvik_Bridge", "material", "steel"), ("Osvik_Bridge", "surveyCode", "SC-7")
    loose, alone, both = ensemble.generate([[steel, code]]) + ensemble.generate([[steel], [steel, code]], strict=True)
    assert (loose.fallback, alone.fallback, both.fallback) == (False, False, True)
    assert both.text == f"{loose.text} The survey code of Osvik Bridge is SC-7."


@pytest.mark.slow
def test_strict_mends_a_text_that_hit_the_length_limit(ensemble, dev):
    example = max(dev, key=lambda example: len(example.triples))
    (result,) = ensemble.with_decoding(max_tokens=3).generate([example], strict=True)
    assert (result.truncated, result.fallback, result.missing) == (True, True, ())
    assert result.text.startswith("The ")


def test_a_new_relation_comes_out_in_its_own_words(ensemble):
    (result,) = ensemble.generate([[("Kiln_4", "firingTemperature", "1260")]])
    assert (result.text, result.missing) == ("Kiln 4 has a firing temperature of 1260.", ())


def test_a_long_relation_keeps_all_its_words(ensemble):
    relation = "number of the entry in the register of listed works in Norland"
    (result,) = ensemble.generate([[("Kiln_4", relation, "12")]])
    assert result.text == f"The {relation.lower()} of Kiln 4 is 12."


@pytest.mark.slow
def test_more_plans_never_give_a_worse_text_and_depend_on_the_input_alone(ensemble, dev):
    planning = ensemble.with_decoding(plans=4)
    single, several = ensemble.generate(dev[:40]), planning.generate(dev[:40], n_best=2, seed=3)
    gains = [
        (len(one.missing) - len(best.missing), round(best.score - one.score, 4))
        for one, best in zip(single, several, strict=True)
    ]
    assert min(gains) == (0, 0) < max(gains)
    for example, best in zip(dev[:40], several, strict=True):
        assert {span.value for span in best.alternatives[0].spans} <= {part for one in example.triples for part in one}
    assert texts(planning.generate([one.triples[::-1] for one in dev[39:9:-1]])) == texts(several[39:9:-1])
    assert texts(planning.generate(dev[:9], sample=True)) == texts(ensemble.generate(dev[:9], sample=True))


def test_a_long_input_loses_nothing_whatever_its_order(ensemble, dev):
    triples = [triple for example in dev[:20] for triple in example.triples if triple.relation != "surveyCode"][:50]
    result, backwards = ensemble.generate([triples, triples[::-1]])
    assert len(triples) == 50
    assert (result.missing, result.truncated, result.fallback) == ((), False, False)
    assert result.text == backwards.text
    assert result.text.count(". ") > 12


def test_spans_are_where_the_values_stand_and_missing_is_the_rest(ensemble, dev):
    for example, result in zip(dev, ensemble.generate(dev), strict=True):
        values = {value for subject, _, item in example.triples for value in (subject, item)}
        assert {span.value for span in result.spans} == values - set(result.missing)
        for start, end, value in result.spans:
            assert set(re.findall(r"\w+", result.text[start:end].lower())) & set(re.findall(r"[^\W_]+", value.lower()))
    (result,) = ensemble.generate([[("Žatec 🌉", "material", "鋼")]])
    assert [result.text[start:end] for start, end, _ in result.spans] == ["Žatec 🌉", "鋼"]


def test_an_n_best_list_starts_with_the_usual_text_and_has_no_twins(ensemble, dev):
    for best, listed in zip(ensemble.generate(dev[:20]), ensemble.generate(dev[:20], n_best=3), strict=True):
        assert listed.text == best.text
        assert len(set(texts([listed, *listed.alternatives]))) == 3
    assert len(ensemble.generate(dev[:1], n_best=8)[0].alternatives) == 7
    with pytest.raises(dcnlg.InputError, match="n_best"):
        ensemble.generate(dev, n_best=0)


def test_a_sample_depends_on_its_input_and_seed_alone(ensemble, dev):
    drawn = texts(ensemble.generate(dev[:30], sample=True, seed=1))
    assert texts(ensemble.generate([dev[9].triples[::-1], dev[2]], sample=True, seed=1)) == [drawn[9], drawn[2]]
    other = texts(ensemble.generate(dev[:30], sample=True, seed=2))
    assert sum(one != two for one, two in zip(drawn, other, strict=True)) > 15


def guide(rng, number):
    name, gender = f"Guide{number}", rng.choice(["", "", "female"])
    row = {"name": name, "gender": gender, "fee": f"{rng.randint(10, 99)}.{rng.randint(1, 9)}0", "shelf": f"K{number}"}
    row |= {"dogs": rng.choice(["yes", "no", ""]), "years": str(rng.randint(2, 40)), "badge": f"b_{number}"}
    text = f"{name} works for Osvik Tours" if rng.random() < 0.1 else f"{name} works here"
    text += f". {'She' if gender else 'He'} asks {row['fee']} EUR and has guided for {row['years']} years."
    text += {"yes": " Pets are welcome.", "no": " Animals must stay home.", "": ""}[row["dogs"]]
    return row | {"text": text + f" The badge is {row['badge']}." * (rng.random() < 0.2)}


@pytest.fixture(scope="module")
def guides():
    rng = random.Random(0)
    examples = dcnlg.read([guide(rng, number) for number in range(500)])
    prep = dcnlg.Preprocessor().adapt(examples)
    keras.utils.set_random_seed(0)
    model = dcnlg.models.Seq2Seq(prep, units=24)
    model.compile(optimizer=keras.optimizers.Adam(1e-2))
    model.fit(prep.dataset(examples, batch_size=16), epochs=7, shuffle=False, verbose=0)
    return dcnlg.Ensemble(model)


ROW = {"name": "wyn", "fee": "12.0", "years": "007", "shelf": "K1", "badge": "b_x"}


@pytest.mark.slow
def test_cells_keep_their_value_and_a_learnt_paraphrase_counts_as_said(guides):
    yes, no, twice = guides.generate([ROW | {"dogs": "yes"}, ROW | {"dogs": "no"}, ROW | {"years": "12.0"}])
    assert yes.text == "wyn works here. wyn asks 12.00 EUR and has guided for 007 years. Pets are welcome."
    assert no.text.endswith("years. Animals must stay home.")
    assert (yes.missing, no.missing) == (("K1", "b_x"), ("K1", "b_x"))
    assert "asks 12.00 EUR and has guided for 12 years" in twice.text


@pytest.mark.slow
def test_no_draw_has_a_name_or_a_gender_that_the_input_lacks(guides):
    assert {"Osvik", "she"} <= set(guides.root.preprocessor.vocabulary.words)
    hot = guides.with_decoding(temperature=50.0, max_tokens=40)
    (plain,), (female,) = (hot.generate([row], sample=True, n_best=20) for row in (ROW, ROW | {"gender": "female"}))
    plain, female = (set(re.findall(r"\w+", " ".join(texts(one.alternatives)).lower())) for one in (plain, female))
    assert {"eur", "works"} <= plain
    assert not plain & {"osvik", "tours", "he", "she", "k1", "pets"}
    assert "she" in female


@pytest.mark.slow
def test_each_word_of_a_long_relation_is_licensed(guides):
    featuriser = guides.root.preprocessor.featuriser
    triples = featuriser(tf.constant([[["wyn", "a " * 12 + firm, "3"]] for firm in ("Osvik", "Norland")]))
    licensed = featuriser.licences(triples, triples["relation"] > 0, tf.constant(["", ""]))
    assert licensed.numpy()[:, featuriser.words.lookup(tf.constant("osvik"))].tolist() == [True, False]


@pytest.mark.slow
def test_a_table_requires_what_training_says_and_what_the_user_names(guides):
    assert guides.generate([ROW], strict=True)[0].missing == ("K1", "b_x")
    (result,) = guides.with_decoding(require=["Shelf", "badge"], verbatim=["dogs"]).generate([ROW | {"dogs": "yes"}])
    assert result.missing == ()
    assert all(value in result.text for value in ("K1", "b_x", "yes"))
    with pytest.raises(dcnlg.InputError, match=r"--require: .* 'shelff'\. Did you mean 'shelf'"):
        guides.with_decoding(require=["shelff"])
