"""From aligned references to a `Vocabulary`, and from a reference to what a model learns of it."""

from collections.abc import Mapping, Sequence

import numpy as np
import regex

from keras_dcnlg.analysis import forms, frames, relations
from keras_dcnlg.analysis.alignment.markup import are_html
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import delexicalise, find_plan
from keras_dcnlg.analysis.alignment.slots import learn_cues, with_paraphrases, with_slots
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.licences import find_companions, learn_licences
from keras_dcnlg.analysis.phrases import learn_phrases
from keras_dcnlg.analysis.references import digresses, on_topic
from keras_dcnlg.analysis.vocabulary import NEVER, SOMETIMES, USUALLY, Vocabulary, frequent, frequent_words
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.example import Example, values_of
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import Language, get_language
from keras_dcnlg.language.detection import detect_language
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import join_key, relation_of

FAMILIAR_PLANS = 99  # The percentile of the plans' lengths that one pass of the decoder is trusted with.
MAX_COMPANIONS = 200  # For each relation.
LANGUAGE_SAMPLE = 200  # The language is detected from so many texts.
_WORD = regex.compile(r"(?V1)[\p{Latin}\pM]+|[[\pL\pM]--\p{Latin}]+")  # In Chinese, no space stands after a Latin name.


def learn_vocabulary(
    alignments: Sequence[Alignment], config: DataConfig, relation_words: Mapping[str, Sequence[str]]
) -> Vocabulary:
    """Learn a `Vocabulary` from aligned references. Its lists of values and of their words are left empty."""
    limit, is_table = config.max_vocabulary, config.columns is not None
    language, table = alignments[0].language, alignments[0].table

    # Complete the alignments: which fact each mention says, and the phrases that stand for values.
    cues = learn_cues(alignments)
    alignments = [with_slots(alignment, cues) for alignment in alignments]
    usual_forms = {} if is_table else forms.usual_forms(alignments, limit)
    alignments = [with_paraphrases(alignment, table.wordings) for alignment in alignments] if table else alignments
    wordings = learn_phrases(alignments, relation_words)
    alignments = [with_paraphrases(alignment, wordings) for alignment in alignments]

    # What is left of the texts gives the words.
    texts = [delexicalise(alignment, usual_forms) for alignment in alignments]
    min_count = config.min_count if len(texts) >= relations.FEW_PAIRS else 1
    words = frequent_words(texts, min_count, limit)
    if is_digressive := digresses(texts, words):
        texts = [on_topic(text) for text in texts]
        words = frequent_words(texts, min_count, limit)

    guarded, licences = learn_licences(words, alignments, texts, is_table)
    plans = [len(find_plan(alignment, text)) for alignment, text in zip(alignments, texts, strict=True)]
    left_out, uncopied, uncopied_columns = relations.habits_of_values(alignments)
    said, new_relations_said = relations.how_often_said(alignments, relation_words, set(left_out))
    phrases, cases = forms.other_forms(alignments, usual_forms, is_table, limit), forms.usual_cases(alignments)
    uncopied = [fact for fact in uncopied if fact in phrases]
    words_new_relations = frames.uses_relation_words(alignments, relation_words)
    vocabulary = Vocabulary(
        words=words,
        relations=frequent((triple.relation for alignment in alignments for triple in alignment.triples), 1, limit),
        companions=find_companions(alignments, texts, words, MAX_COMPANIONS),
        guarded=guarded,
        licences=licences,
        forms=usual_forms,
        phrases=phrases,
        cues=cues,
        date_style=forms.usual_date_style(alignments),
        drop_point_zero=forms.drops_point_zero(alignments),
        number_styles=forms.usual_number_styles(alignments),
        singulars=forms.singular_forms(texts, language),
        units=forms.usual_units(alignments, texts),
        reworded=list(dict.fromkeys([*relations.reworded_relations(alignments), *cases, *map(relation_of, uncopied)])),
        said=said,
        new_relations_said=new_relations_said,
        words_new_relations=words_new_relations,
        general_frames=frames.general_frames(alignments, texts, relation_words, words) if words_new_relations else [],
        flag_sentences=relations.plain_flag_sentences(alignments),
        language_tag=language.tag,
        has_language_rules=bool(language.code),
        capitalise=forms.capitalises(texts),
        is_html=are_html([alignment.text for alignment in alignments]),
        digresses=is_digressive,
        mean_length=float(np.mean([len(text) + 1 for text in texts])),
        longest_text=max(map(len, texts)),
        longest_plan=max(1, int(np.percentile(plans, FAMILIAR_PLANS, method="higher"))),
        has_unlinked_facts=is_table or relations.have_unlinked_facts(alignments),
        table=table,
        planner_reads_categories=table is not None,
        cases=cases,
        left_out=left_out,
        uncopied=uncopied,
        uncopied_columns=uncopied_columns,
    )
    return _with_meanings(vocabulary, table) if table else vocabulary


def _with_meanings(vocabulary: Vocabulary, table: Table) -> Vocabulary:
    """Return the vocabulary with conditions said only in their wordings, and grouped columns said as their roles."""
    conditions, wordings = table.conditions, table.wordings
    said, units = dict(vocabulary.said), dict(vocabulary.units)
    for name, condition in conditions.items():
        said[name] = NEVER if not condition.wordings else USUALLY if condition.is_required else SOMETIMES
    for role in table.groups.roles(False).values() if table.groups else ():
        for column in table.columns_of(role):
            said[column] = max(said.get(column, NEVER), said.get(role, NEVER))
            units |= {column: units[role]} if role in units else {}
    cases = (join_key(name, case) for name, condition in conditions.items() for case in condition.cases)
    left_out = [fact for fact in vocabulary.left_out if relation_of(fact) not in conditions]
    changed = {
        "phrases": vocabulary.phrases | wordings,
        "said": said,
        "units": units,
        "left_out": left_out + [fact for fact in cases if fact not in wordings],
        "uncopied": [*vocabulary.uncopied, *wordings],
        "uncopied_columns": [*vocabulary.uncopied_columns, *conditions],
        "reworded": list(dict.fromkeys([*vocabulary.reworded, *conditions])),
    }
    return vocabulary.model_copy(update=changed)


def as_learnt(alignment: Alignment, vocabulary: Vocabulary) -> list[Token]:
    """Return a reference's tokens, with each mention of a value or of a learnt paraphrase as one token."""
    alignment = with_paraphrases(with_slots(alignment, vocabulary.cues), vocabulary.phrases)
    text = delexicalise(alignment, vocabulary.forms)
    return on_topic(text) if vocabulary.digresses else text


def in_general_frames(
    alignment: Alignment, text: Sequence[Token], relation_words: Mapping[str, Sequence[str]], vocabulary: Vocabulary
) -> list[bool]:
    """Return, for each triple, whether the text says it in a frame that would suit a new relation too."""
    if not vocabulary.words_new_relations:
        return [False] * len(alignment.triples)
    used = frames.frames_of(alignment, text, relation_words, vocabulary.words)
    return [frame in vocabulary.general_frames for frame in used]


def language_of(examples: Sequence[Example], tag: str | None) -> Language:
    """Return the language that `tag` names, or else detect it. Words of the inputs are left out, as names mislead."""
    if tag is not None:
        return get_language(tag)
    texts = []
    for example in evenly_spaced(examples, LANGUAGE_SAMPLE):
        given = set(_WORD.findall(" ".join(values_of(example.triples)).lower()))
        texts.append(" ".join(word for word in _WORD.findall(example.references[0]) if word.lower() not in given))
    return detect_language(dict.fromkeys(texts))
