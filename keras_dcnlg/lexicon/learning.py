"""From aligned references to a `Vocabulary`, and from a reference to what a model learns of it."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.phrases import with_paraphrases
from keras_dcnlg.alignment.plans import delexicalise, find_plan
from keras_dcnlg.alignment.slots import learn_cues, with_slots
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.config import DataConfig
from keras_dcnlg.lexicon.companions import MAX_COMPANIONS, find_companions
from keras_dcnlg.lexicon.digressions import digresses, on_topic
from keras_dcnlg.lexicon.forms import drops_point_zero, other_forms, usual_date_style, usual_forms, usual_number_styles
from keras_dcnlg.lexicon.guarding import guarded_words, relation_wording, topical_words
from keras_dcnlg.lexicon.paraphrases import learn_paraphrases
from keras_dcnlg.lexicon.relations import how_often_said, reworded_relations, uses_relation_words
from keras_dcnlg.lexicon.vocabulary import Vocabulary, capitalises, frequent, frequent_words

FEW_PAIRS = 200  # With fewer references than this, even a word seen once is needed.
FAMILIAR_PLANS = 99  # The percentile of the plans' lengths that one pass of the decoder is trusted with.


def learn_vocabulary(
    alignments: Sequence[Alignment],
    config: DataConfig,
    values: Iterable[str],
    endings: Iterable[str],
    record_words: Iterable[str],
    relation_words: Mapping[str, Sequence[str]],
) -> Vocabulary:
    """Learn a `Vocabulary` from aligned references.

    `values` has each input's values, `record_words` their words, and `endings` each distinct value's last words.
    """
    limit, min_count, is_table = config.max_vocabulary, config.min_count, config.columns is not None
    cues, language = learn_cues(alignments), alignments[0].language
    alignments = [with_slots(alignment, cues) for alignment in alignments]
    forms = {} if is_table else usual_forms(alignments, limit)
    paraphrases = learn_paraphrases(alignments)
    alignments = [with_paraphrases(alignment, paraphrases) for alignment in alignments]
    texts = [delexicalise(alignment, forms) for alignment in alignments]
    word_count = min_count if len(texts) >= FEW_PAIRS else 1
    words = frequent_words(texts, word_count, limit)
    if is_digressive := digresses(texts, words):
        texts = [on_topic(text) for text in texts]
        words = frequent_words(texts, word_count, limit)
    guarded = guarded_words(words, texts, language)
    wording = relation_wording(guarded, alignments, texts)
    topical = topical_words(sorted(set(words) - set(guarded)), alignments, texts)
    for relation, own in topical.items():
        wording.setdefault(relation, []).extend(own)
    bound = {word for own in topical.values() for word in own}
    plans = [len(find_plan(alignment, text)) for alignment, text in zip(alignments, texts, strict=True)]
    said, new_relations_said = how_often_said(alignments, relation_words)
    return Vocabulary(
        words=words,
        values=frequent(values, min_count, limit),
        value_words=frequent(endings, min_count, limit),
        record_words=frequent(record_words, min_count, limit),
        relations=frequent((triple.relation for one in alignments for triple in one.triples), 1, limit),
        forms=forms,
        phrases=other_forms(alignments, forms, is_table, limit),
        cues=cues,
        guarded=guarded + [word for word in words if word.lower() in bound],
        wording=wording,
        companions=find_companions(alignments, texts, words, MAX_COMPANIONS),
        date_style=usual_date_style(alignments),
        number_styles=usual_number_styles(alignments),
        language_tag=language.tag,
        has_language_rules=bool(language.code),
        drop_point_zero=drops_point_zero(alignments),
        said=said,
        new_relations_said=new_relations_said,
        reworded=reworded_relations(alignments),
        words_new_relations=uses_relation_words(alignments, relation_words),
        longest_plan=max(1, int(np.percentile(plans, FAMILIAR_PLANS, method="higher"))),
        digresses=is_digressive,
        capitalise=capitalises(texts),
        mean_length=float(np.mean([len(text) + 1 for text in texts])),
    )


def as_learnt(alignment: Alignment, vocabulary: Vocabulary) -> list[Token]:
    """Return a reference's tokens, with each mention of a value or of a learnt paraphrase as one."""
    alignment = with_paraphrases(with_slots(alignment, vocabulary.cues), vocabulary.phrases)
    text = delexicalise(alignment, vocabulary.forms)
    return on_topic(text) if vocabulary.digresses else text
