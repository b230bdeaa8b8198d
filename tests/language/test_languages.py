"""Each language's rules, and that the neutral one changes no word."""

import pickle

import pytest

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.alignment.mentions import align_mentions
from keras_dcnlg.analysis.alignment.plans import Aligner, delexicalise
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.forms import usual_number_styles
from keras_dcnlg.analysis.learning import learn_vocabulary
from keras_dcnlg.config.sections import DataConfig
from keras_dcnlg.data.example import Triple
from keras_dcnlg.language.base import Language, get_language
from keras_dcnlg.language.detection import detect_language
from keras_dcnlg.values.quantities import read_quantity
from keras_dcnlg.values.tokens import GLUE

GERMAN, CHINESE, CZECH, NEUTRAL = map(get_language, ("de", "zh", "cs", "und"))


def align(triples, text, language):
    return Aligner(language)(triples, text)


def learnt(triples, text, language):
    alignment = with_slots(align([Triple(*triple) for triple in triples], text, language), {})
    return [token.text.strip(GLUE) for token in delexicalise(alignment, {})]


@pytest.mark.parametrize("language", [GERMAN, NEUTRAL])
def test_a_word_that_is_a_pronoun_in_english_stays(language):
    assert learnt([("Möwe", "hafen", "Ulm")], "Möwe kommt von Ulm her.", language) == [
        "Möwe",
        "kommt",
        "von",
        "Ulm",
        "her",
        ".",
    ]


@pytest.mark.parametrize(
    ("language", "value", "said"),
    [
        (GERMAN, "1533.5", "1.533,5"),
        (GERMAN, "1.533,5", "1.533,5"),
        (GERMAN, "0.125", "0,125"),
        (GERMAN, "12000", "12.000"),
        (GERMAN, "2.5", "2.5"),
        (GERMAN, "1931-03-02", "2. März 1931"),
        (GERMAN, "1931-03-02", "02.03.1931"),
        (CZECH, "1533.5", "1 533,5"),
        (CZECH, "1931-05-02", "2. května 1931"),
        (CHINESE, "1931-05-02", "1931年5月2日"),
    ],
)
def test_numbers_and_dates_are_found_as_the_language_spells_them(language, value, said):
    (mention,) = align_mentions([value], text := f"x {said} y", language)
    assert text[mention.start : mention.end] == said


def test_a_german_group_of_digits_is_no_fraction():
    assert align_mentions(["1.5"], "Es sind 1.500 Meter.", GERMAN) == []


def test_each_relation_learns_its_own_style_of_number():
    rows = [("1533.5", "1.533,50", "1931"), ("20", "20,00", "2004")]
    alignments = [
        with_slots(
            align([Triple("Möwe", "preis", price), Triple("Möwe", "jahr", year)], f"{said} Euro, seit {year}.", GERMAN),
            {},
        )
        for price, said, year in rows
    ]
    styles = usual_number_styles(alignments)
    cells = {"preis": "12345.6", "jahr": "1999"}
    written = [styles[name].as_format().write(read_quantity(cell), GERMAN) for name, cell in cells.items()]
    assert written == ["12.345,60", "1999"]


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("The ferry sails from the old harbour, and was built there.", "en"),
        ("Die Fähre kommt vom alten Hafen her und wurde dort gebaut.", "de"),
        ("这艘渡轮从老港口出发，也是在那里建造的。", "zh"),
        ("", "und"),
    ],
)
def test_the_language_is_detected(text, tag):
    assert detect_language([text]).tag == tag


def test_a_region_keeps_its_languages_rules_and_its_own_separators():
    swiss = pickle.loads(pickle.dumps(get_language("de_CH")))
    assert (type(swiss), swiss.tag, swiss.separators[1]) == (type(GERMAN), "de-CH", ".")


def test_an_unknown_language_is_refused():
    with pytest.raises(dcnlg.InputError, match="should be a language tag"):
        dcnlg.Config().with_assignments(["data.language=german"])


def test_a_subclass_serves_its_code_but_not_a_run_that_was_trained_without_it():
    before = learn_vocabulary([align([Triple("a", "b", "c")], "a b c", get_language("eo"))], DataConfig(), {"b": ["b"]})

    class Esperanto(Language):
        code = "eo"

    assert type(get_language("eo")) is Esperanto
    assert type(before.language) is Language
    with pytest.raises(dcnlg.InputError, match="Import their class first"):
        _ = before.model_copy(update={"language_tag": "vo", "has_language_rules": True}).language


def test_a_users_class_wins_over_a_built_in_one_that_is_imported_later(python):
    program = (
        "from keras_dcnlg.language import *\nclass Own(Language): code = 'fr'\nprint(type(get_language('fr')).__name__)"
    )
    assert python("-c", program).stdout == "Own\n"
