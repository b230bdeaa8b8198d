"""Copies of rows with other mixes of flags."""

from inns import AMENITIES, SHOWN_MIXES, flags_said, inns

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.preprocessing.recombining import recombined_pairs


def test_copies_bring_the_mixes_that_the_texts_lack_and_are_true():
    examples = dcnlg.read(list(inns(200)), subject="name", text="text")
    prep = dcnlg.Preprocessor().adapt(examples)
    alignments = [one for (one,) in prep.align(examples)]
    texts, mixes = [as_learnt(one, prep.vocabulary) for one in alignments], set()
    for _, alignment, tokens in recombined_pairs(alignments, texts, prep.vocabulary, 1.0):
        cells = {relation: value for _, relation, value in alignment.triples}
        mix = "".join(cells.get(name, "-")[0] for name in AMENITIES)
        assert flags_said(" ".join(token.text for token in tokens)) == mix
        assert {token.slot for token in tokens} - {None} == {*alignment.slots, f"v{alignment.triples[0].subject}"}
        mixes.add(mix)
    assert {"yny", "nyn", "nyy", "yyn", "--y", "n--"} <= mixes - set(SHOWN_MIXES)
