"""From aligned references to a `Vocabulary`, and from a reference to what a model learns of it."""

from collections.abc import Mapping, Sequence

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.markup import are_html
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import delexicalise, find_plan
from keras_dcnlg.analysis.alignment.slots import learn_cues, with_paraphrases, with_slots
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.forms import (
    drops_point_zero,
    other_forms,
    singular_forms,
    usual_cases,
    usual_date_style,
    usual_forms,
    usual_number_styles,
    usual_units,
)
from keras_dcnlg.analysis.licences import (
    MAX_COMPANIONS,
    borrowed_words,
    find_companions,
    guarded_words,
    relation_wording,
    topical_words,
    words_by_cell_word,
    words_of_kinds,
)
from keras_dcnlg.analysis.paraphrases import learn_paraphrases
from keras_dcnlg.analysis.references import digresses, on_topic
from keras_dcnlg.analysis.relations import (
    FEW_PAIRS,
    frames_of,
    general_frames,
    habits_of_values,
    have_unlinked_facts,
    how_often_said,
    plain_flag_sentences,
    reworded_relations,
    uses_relation_words,
)
from keras_dcnlg.analysis.vocabulary import NEVER, SOMETIMES, USUALLY, Vocabulary, capitalises, frequent, frequent_words
from keras_dcnlg.analysis.wordings import learn_wordings
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.example import Example, values_of
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import Language, get_language
from keras_dcnlg.language.detection import detect_language
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import relation_of

FAMILIAR_PLANS = 99  # The percentile of the plans' lengths that one pass of the decoder is trusted with.
SAMPLE = 200
_WORD = regex.compile(r"(?V1)[\p{Latin}\pM]+|[[\pL\pM]--\p{Latin}]+")  # In Chinese, no space stands after a Latin name.


def learn_vocabulary(
    alignments: Sequence[Alignment], config: DataConfig, relation_words: Mapping[str, Sequence[str]]
) -> Vocabulary:
    """Learn a `Vocabulary` from aligned references. Its lists of values and of their words are left empty."""
    limit, min_count, is_table = config.max_vocabulary, config.min_count, config.columns is not None
    cues, language, table = learn_cues(alignments), alignments[0].language, alignments[0].table
    alignments = [with_slots(alignment, cues) for alignment in alignments]
    forms = {} if is_table else usual_forms(alignments, limit)
    of_conditions = table.wordings if table else {}
    alignments = [with_paraphrases(alignment, of_conditions) for alignment in alignments]
    wordings = learn_wordings(alignments, relation_words) if table else {}
    alignments = [with_paraphrases(alignment, wordings) for alignment in alignments]
    conditions = table.conditions if table else {}
    paraphrases = {key: own for key, own in learn_paraphrases(alignments).items() if relation_of(key) not in conditions}
    alignments = [with_paraphrases(alignment, paraphrases) for alignment in alignments]
    texts = [delexicalise(alignment, forms) for alignment in alignments]
    word_count = min_count if len(texts) >= FEW_PAIRS else 1
    words = frequent_words(texts, word_count, limit)
    if is_digressive := digresses(texts, words):
        texts = [on_topic(text) for text in texts]
        words = frequent_words(texts, word_count, limit)
    guarded = guarded_words(words, texts, language)
    wording = relation_wording(guarded, alignments, texts)
    guarded += [word for word in borrowed_words(words, alignments, texts) if word not in guarded]
    free = sorted(set(words) - set(guarded))
    topical = topical_words(free, alignments, texts)
    # A table's subject has one row, so its kind tells nothing that the row does not.
    by_relation, by_subject = (topical, {}) if is_table else words_of_kinds(topical, free, alignments, texts)
    for relation, own in by_relation.items():
        wording.setdefault(relation, []).extend(own)
    by_cell_word = words_by_cell_word(free, alignments, texts)
    bound = {word for by in (by_relation, by_subject, by_cell_word) for own in by.values() for word in own}
    plans = [len(find_plan(alignment, text)) for alignment, text in zip(alignments, texts, strict=True)]
    left_out, uncopied, uncopied_columns = habits_of_values(alignments)
    said, new_relations_said = how_often_said(alignments, relation_words, set(left_out))
    phrases, cases = other_forms(alignments, forms, is_table, limit), usual_cases(alignments)
    for fact, own in wordings.items():
        phrases[fact] = list({text_key(phrase): phrase for phrase in (*own, *phrases.get(fact, ()))}.values())
    uncopied = [fact for fact in uncopied if fact in phrases]
    words_new_relations = uses_relation_words(alignments, relation_words)
    vocabulary = Vocabulary(
        words=words,
        values=[],
        value_words=[],
        record_words=[],
        relations=frequent((triple.relation for one in alignments for triple in one.triples), 1, limit),
        forms=forms,
        phrases=phrases,
        cues=cues,
        guarded=guarded + [word for word in words if word.lower() in bound],
        wording=wording,
        wording_of_cell_words=by_cell_word,
        wording_of_subjects=by_subject,
        companions=find_companions(alignments, texts, words, MAX_COMPANIONS),
        date_style=usual_date_style(alignments),
        number_styles=usual_number_styles(alignments),
        table=table,
        planner_reads_categories=table is not None,
        left_out=left_out,
        uncopied=uncopied,
        uncopied_columns=uncopied_columns,
        cases=cases,
        singulars=singular_forms(texts, language),
        units=usual_units(alignments, texts),
        is_html=are_html([alignment.text for alignment in alignments]),
        longest_text=max(map(len, texts)),
        flag_sentences=plain_flag_sentences(alignments, relation_words),
        language_tag=language.tag,
        has_language_rules=bool(language.code),
        drop_point_zero=drops_point_zero(alignments),
        said=said,
        new_relations_said=new_relations_said,
        reworded=list(dict.fromkeys([*reworded_relations(alignments), *cases, *map(relation_of, uncopied)])),
        words_new_relations=words_new_relations,
        general_frames=general_frames(alignments, texts, relation_words, words) if words_new_relations else [],
        longest_plan=max(1, int(np.percentile(plans, FAMILIAR_PLANS, method="higher"))),
        has_unlinked_facts=is_table or have_unlinked_facts(alignments),
        digresses=is_digressive,
        capitalise=capitalises(texts),
        mean_length=float(np.mean([len(text) + 1 for text in texts])),
    )
    return _with_meanings(vocabulary, table) if table else vocabulary


def _with_meanings(vocabulary: Vocabulary, table: Table) -> Vocabulary:
    """Return the vocabulary with conditions said in their own words alone, and grouped columns said as their roles."""
    conditions, wordings = table.conditions, table.wordings
    said = dict(vocabulary.said)
    for name, one in conditions.items():
        said[name] = NEVER if not one.wordings else USUALLY if one.is_required else SOMETIMES
    units = dict(vocabulary.units)
    for role in table.groups.roles(False).values() if table.groups else ():
        for column in table.columns_of(role):
            said[column] = max(said.get(column, NEVER), said.get(role, NEVER))
            units |= {column: units[role]} if role in units else {}
    unworded = [
        fact for name, one in conditions.items() for case in one.cases if (fact := f"{name}\n{case}") not in wordings
    ]
    changed = {
        "phrases": vocabulary.phrases | wordings,
        "said": said,
        "units": units,
        "left_out": [fact for fact in vocabulary.left_out if relation_of(fact) not in conditions] + unworded,
        "uncopied": [*vocabulary.uncopied, *wordings],
        "uncopied_columns": [*vocabulary.uncopied_columns, *conditions],
        "reworded": list(dict.fromkeys([*vocabulary.reworded, *conditions])),
    }
    return vocabulary.model_copy(update=changed)


def as_learnt(alignment: Alignment, vocabulary: Vocabulary) -> list[Token]:
    """Return a reference's tokens, with each mention of a value or of a learnt paraphrase as one."""
    alignment = with_paraphrases(with_slots(alignment, vocabulary.cues), vocabulary.phrases)
    text = delexicalise(alignment, vocabulary.forms)
    return on_topic(text) if vocabulary.digresses else text


def in_general_frames(
    alignment: Alignment, text: Sequence[Token], relation_words: Mapping[str, Sequence[str]], vocabulary: Vocabulary
) -> list[bool]:
    """Return whether the text says each triple as it could say one with a new relation."""
    if not vocabulary.words_new_relations:
        return [False] * len(alignment.triples)
    frames = frames_of(alignment, text, relation_words, vocabulary.words)
    return [frame in vocabulary.general_frames for frame in frames]


def language_of(examples: Sequence[Example], tag: str | None) -> Language:
    """Return the language that `tag` names, or else that of the references' own words, since names would mislead."""
    if tag is not None:
        return get_language(tag)
    texts = []
    for example in evenly_spaced(examples, SAMPLE):
        given = set(_WORD.findall(" ".join(values_of(example.triples)).lower()))
        texts.append(" ".join(word for word in _WORD.findall(example.references[0]) if word.lower() not in given))
    return detect_language(dict.fromkeys(texts))
