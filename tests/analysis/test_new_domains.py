"""What is learnt for subjects and relations that training never showed."""

from helpers import align

from keras_dcnlg.analysis.alignment.plans import delexicalise
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.licences import words_of_kinds
from keras_dcnlg.analysis.relations import general_frames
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
    topical = {"country": ["dish", "from"], "ingredient": ["dish"]}
    by_relation, by_subject = words_of_kinds(topical, ["dish", "from"], *aligned(pairs))
    assert by_relation == {"country": ["from"], "ingredient": ["dish"]}
    assert by_subject == {f"Soup{number}": ["dish"] for number in range(12)}
