"""What is learnt for subjects and relations that training never showed."""

from helpers import align

from keras_dcnlg.analysis.alignment.plans import delexicalise
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.frames import general_frames
from keras_dcnlg.analysis.licences import learn_licences
from keras_dcnlg.analysis.vocabulary import BY_SUBJECT
from keras_dcnlg.data import Triple


def aligned(pairs):
    alignments = [with_slots(align([Triple(*triple)], text), {}) for triple, text in pairs]
    return alignments, [delexicalise(alignment, {}) for alignment in alignments]


def test_a_frame_is_general_if_many_relations_share_it_and_not_if_a_few_use_it_often():
    names = [f"part{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
    pairs = [(("Os", name, "Kel"), f"The {name} of Os is Kel.") for name in names]
    pairs += [(("Os", name, "Kel"), f"Os lies in the {name} of Kel.") for name in names[:2] * 100 + names[2:10]]
    frames = general_frames(*aligned(pairs), {name: [name] for name in names}, ["the", "of", "is", "in"])
    assert frames == ["<edge> the of after"]


def test_a_word_for_one_kind_of_subject_is_licensed_by_those_subjects_and_not_by_a_shared_relation():
    pairs = []
    for number in range(12):
        soup, book = f"Soup{number}", f"Book{number}"
        pairs += [
            ((soup, "country", "Norland"), f"{soup} is a dish from Norland."),
            ((soup, "ingredient", "Leek"), f"{soup} is a dish with Leek."),
            ((book, "country", "Norland"), f"{book} is from Norland."),
        ]
    pairs += [((f"Ship{number}", "port", "Osvik"), f"Ship{number} is in Osvik.") for number in range(100)]
    guarded, licences = learn_licences(["dish", "from", "is"], *aligned(pairs), is_table=False)
    assert guarded == ["dish", "from"]
    by_subject = {f"{BY_SUBJECT}Soup{number}": ["dish"] for number in range(12)}
    assert licences == {"country": ["from"], "ingredient": ["dish"], **by_subject}


def test_a_word_for_a_narrow_kind_is_guarded_though_no_relation_is_typical_of_it():
    pairs = [((f"Ship{number}", "country", "Norland"), f"Ship{number} is in Norland.") for number in range(100)]
    for soup in (f"Soup{number}" for number in range(20)):
        pairs += [
            ((soup, "country", "Norland"), f"{soup} is a dish in Norland."),
            ((soup, "ingredient", "Leek"), f"{soup} has Leek."),
        ]
    by_subject = {f"{BY_SUBJECT}Soup{number}": ["dish"] for number in range(20)}
    assert learn_licences(["dish"], *aligned(pairs), is_table=False) == (["dish"], by_subject)
