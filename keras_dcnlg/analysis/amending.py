"""Add what corrections bring to a vocabulary, in such a way that only the experts that they reach can use it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import find_plan
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.alignment.tokens import Token, plain_words
from keras_dcnlg.analysis.alignment.words import text_key, word_keys
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.analysis.licences import find_companions, states_a_fact
from keras_dcnlg.analysis.relations import how_often_said, plain_flag_sentences, reworded_relations
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY, Amendment, Vocabulary, frequent_words
from keras_dcnlg.values.tokens import GLUE

STOCK_SUBJECTS = 3  # A name or a number that the texts of so many subjects share is wording, and no fact about one.


def corrected_text(alignment: Alignment, vocabulary: Vocabulary) -> list[Token]:
    """Return a correction's tokens. It is meant as it stands, so none of its sentences counts as a digression."""
    return as_learnt(alignment, vocabulary.model_copy(update={"digresses": False}))


def amend(
    vocabulary: Vocabulary, corrections: Mapping[str, Sequence[Alignment]], relation_words: Mapping[str, Sequence[str]]
) -> Vocabulary:
    """Return the vocabulary with what the corrections add.

    `corrections` has, by the path of each expert that is to change, all of that expert's corrections. Words and
    relations are only appended, so no id changes.
    """
    texts = {
        path: [corrected_text(alignment, vocabulary) for alignment in group] for path, group in corrections.items()
    }
    alignments = [with_slots(alignment, vocabulary.cues) for group in corrections.values() for alignment in group]
    known = {word.lower() for word in vocabulary.words}
    spelt = frequent_words([text for group in texts.values() for text in group], 1, None)
    spellings = {word.lower(): word for word in (*spelt, *vocabulary.words)}
    licences = {path: _licences(corrections[path], texts[path], spellings) for path in corrections}
    licensed = {word for table in licences.values() for words in table.values() for word in words}
    words = [word for word in spelt if word.lower() in licensed - known]
    amendments = {
        path: Amendment(
            licences=licences[path],
            companions=find_companions(group, texts[path], vocabulary.words + words),
            longest_plan=max(len(find_plan(*pair)) for pair in zip(group, texts[path], strict=True)),
        )
        for path, group in corrections.items()
    }
    used = dict.fromkeys(triple.relation for alignment in alignments for triple in alignment.triples)
    relations = [name for name in used if name not in vocabulary.said]
    said, _ = how_often_said(alignments, relation_words)
    flags = plain_flag_sentences(alignments)
    return vocabulary.model_copy(
        update={
            "words": vocabulary.words + words,
            "guarded": vocabulary.guarded + words,
            "relations": vocabulary.relations + relations,
            "said": vocabulary.said | {name: said[name] for name in relations},
            "reworded": vocabulary.reworded + [name for name in reworded_relations(alignments) if name in relations],
            "flag_sentences": vocabulary.flag_sentences | {name: flags[name] for name in relations if name in flags},
            "added_words": vocabulary.added_words + len(words),
            "added_relations": vocabulary.added_relations + len(relations),
            "amendments": vocabulary.amendments | amendments,
        }
    )


def seen_by(vocabulary: Vocabulary, path: str) -> Vocabulary:
    """Return the vocabulary in which every input has the licences of one expert."""
    added = vocabulary.amendments[path].licences
    merged = {name: [*vocabulary.licences.get(name, ()), *words] for name, words in added.items()}
    return vocabulary.model_copy(update={"licences": vocabulary.licences | merged})


def unlearnable_parts(
    alignment: Alignment, vocabulary: Vocabulary, path: str, claimed: Container[str] | None = None
) -> Iterator[str]:
    """Yield the reasons why the expert at `path` will not write this correction as it stands.

    With `claimed`, only those relations' values are expected.
    """
    text, licences = corrected_text(alignment, vocabulary), seen_by(vocabulary, path).licences
    said = {token.slot for token in text}
    for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True):
        if slot not in said and (claimed is None or relation in claimed) and vocabulary.said[relation] == USUALLY:
            yield f"the text lacks the value '{value}', which the model will still say. Write it as the input does."
        elif slot in said and vocabulary.said[relation] == NEVER:
            yield f"this run never says '{relation}', and an update cannot change that. Generate with --require."
    known = {word.lower() for word in vocabulary.words}
    free = known - {word.lower() for word in vocabulary.guarded}
    given = {key for triple in alignment.triples for part in triple for key in word_keys(part)}
    free.update(word for triple in alignment.triples for word in licences.get(triple.relation, ()))
    for word in (token.text for token in text if token.slot is None):
        is_given = word.lower() in known and text_key(word) in given
        if word.lower() not in free | alignment.language.gendered and not is_given:
            yield (
                f"'{word.strip(GLUE)}' is a name or a number that the input lacks, so the model cannot write it. "
                f"Add it to the input, or use it in the texts of {STOCK_SUBJECTS} different subjects."
            )


def _licences(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], spellings: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return the words that corrections license for each of their relations: all but the facts about one subject."""
    subjects: defaultdict[str, set[str]] = defaultdict(set)
    relations: defaultdict[str, set[str]] = defaultdict(set)
    for alignment, text in zip(alignments, texts, strict=True):
        for word in set(plain_words(text)) - alignment.language.gendered:
            subjects[word].add(alignment.triples[0].subject)
            relations[word].update(triple.relation for triple in alignment.triples)
    licences: dict[str, list[str]] = {}
    for word in sorted(subjects):
        if not states_a_fact(spellings[word], alignments[0].language) or len(subjects[word]) >= STOCK_SUBJECTS:
            for relation in sorted(relations[word]):
                licences.setdefault(relation, []).append(word)
    return licences
