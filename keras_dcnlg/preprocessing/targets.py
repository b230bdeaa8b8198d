"""Turn aligned references into the ids that a model is trained on."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import find_plan
from keras_dcnlg.analysis.alignment.slots import facts_of
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.learning import in_general_frames
from keras_dcnlg.analysis.references import tokens_to_learn
from keras_dcnlg.analysis.vocabulary import BOS_EOS, UNKNOWN, VALUE, Vocabulary
from keras_dcnlg.config.sections import DataConfig
from keras_dcnlg.facts.featuriser import PLANNER_FEATURES, Featuriser
from keras_dcnlg.facts.source import (
    BY_RULE,
    LAST_WORD,
    MAX_UNSUPPORTED,
    SUPPORTED,
    WORD_PREFIX,
    Phrasebook,
    as_given,
    lay_out,
    without_order,
)
from keras_dcnlg.facts.values import SHAPE_COUNT, words_of_relations
from keras_dcnlg.language.base import ClauseWords
from keras_dcnlg.preprocessing.pairs import MODEL_GROUP, Groups, chunks
from keras_dcnlg.tensors.ops import compact, ints, picked, take
from keras_dcnlg.tensors.types import Facts, Pieces, Plan, Tensors
from keras_dcnlg.values.keys import value_of
from keras_dcnlg.values.tokens import GLUE
from keras_dcnlg.values.tokens_tf import pronouns_of

FEW_UNSUPPORTED = 3  # A text with more words that its input does not license gets the worst grade of support.
LICENSOR_BITS = 30  # So many triples get a bit in an int32.
ODD_SHAPES = 0.15  # The share of a copy's values that pose as another shape, such as a year for a name.
TRIPLES_PER_CHUNK, PAIRS_PER_CHUNK = 8192, 1024  # These bound memory: a pair has a flag for every known word.
PairIds = Callable[[Facts, Plan, Pieces], Tensors]


def featurise_pairs(
    alignments: Sequence[Alignment],
    texts: Sequence[Sequence[Token]],
    featuriser: Featuriser,
    config: DataConfig,
    replan: Callable[[Facts, Plan, slice], Plan] | None = None,
    first_copy: int | None = None,
    own_ids: PairIds | None = None,
) -> Iterator[tuple[slice, Groups]]:
    """Yield runs of rows, one for each alignment, with their groups `triples`, `source`, `forms` and `target`.

    Args:
        alignments: The inputs.
        texts: Their references' tokens.
        featuriser: Turns strings into ids.
        config: The `data` settings.
        replan: Given some rows' facts, their references' plans and their slice, it returns the plans to train on.
        first_copy: The rows from this one on are changed copies.
        own_ids: A model's `pair_ids`. Each tensor that it returns becomes one more group.
    """
    sizes = [max(len(alignment.triples), TRIPLES_PER_CHUNK // PAIRS_PER_CHUNK) for alignment in alignments]
    for rows in chunks(sizes, TRIPLES_PER_CHUNK):
        triples = featuriser(padded_strings([alignment.triples for alignment in alignments[rows]], 3))
        if first_copy is not None:
            triples["shape"] = _with_odd_shapes(triples, np.arange(rows.start, rows.stop) >= first_copy, rows.start)
        plan = _plans(alignments[rows], texts[rows]) if config.plan else as_given(triples)
        plan = replan(triples, plan, rows) if replan and config.plan else plan
        groups = _groups(alignments[rows], texts[rows], triples, plan, featuriser, config.plans_order)
        if own_ids:
            for name, ids in own_ids(triples, plan, pieces_of(alignments[rows], texts[rows])).items():
                groups[MODEL_GROUP + name] = {name: _ragged(ids, ids)}
        yield rows, groups


def pieces_of(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]) -> Pieces:
    """Return the references as a model's `write` would give them."""
    rows = []
    for alignment, text in zip(alignments, texts, strict=True):
        values = {slot: value_of(fact) for slot, fact in facts_of(alignment).items()}
        row = []
        for before, token in pairwise([Token(""), *text]):
            is_joined = token.text.startswith(GLUE) or before.text.endswith(GLUE)
            row.append(
                ("" if is_joined else " ", token.text.strip(GLUE), token.slot or "", values.get(token.slot or "", ""))
            )
        rows.append(row)
    space, text, name, value = tf.unstack(padded_strings(rows, 4), axis=-1)
    return Pieces(space=space, text=text, name=name, value=value)


def _ragged(ids: tf.Tensor, filled: tf.Tensor) -> tf.RaggedTensor:
    """Cut each row after as many entries as are `filled`, but keep at least one."""
    return tf.RaggedTensor.from_tensor(ids, tf.maximum(tf.math.count_nonzero(filled, axis=1), 1))


def _with_odd_shapes(triples: Facts, is_copy: np.ndarray, seed: int) -> tf.Tensor:
    """Return the shapes, with some of a copy's made random, so that a model tells values by their columns."""
    rng, (batch, length, _) = np.random.default_rng(seed), triples["shape"].shape
    odd = rng.integers(1, SHAPE_COUNT, (batch, 2 * length), "int32")
    odd *= is_copy[:, None] & (rng.random(odd.shape) < ODD_SHAPES)
    odd = take(odd, triples["entity"])
    return tf.where((odd > 0) & (triples["shape"] > 0), odd, triples["shape"])


def _groups(
    alignments: Sequence[Alignment],
    texts: Sequence[Sequence[Token]],
    triples: Facts,
    plan: Plan,
    featuriser: Featuriser,
    is_ordered: bool,
) -> Groups:
    """Return the ids of some pairs: what the planner and the encoder read, and what the decoder is to write."""
    source, strings = lay_out(triples, plan if is_ordered else without_order(plan))
    with_forms, strings = featuriser.phrasebook.with_forms(source, strings)
    forms = picked(with_forms, ("form_key", "form_phrase"))

    # A target token has a `word` id, the `key` of the position that it can be copied from, and its form or `phrase`.
    tokens = padded_strings([[(token.slot or "", token.text) for token in text] + [("", "")] for text in texts], 2)
    slot, lowered = tokens[..., 0], tf.strings.lower(tokens[..., 1], encoding="utf-8")
    name = tf.where(slot != "", slot, WORD_PREFIX + lowered)
    word = tf.where(slot != "", VALUE, tf.where(lowered == "", BOS_EOS, featuriser.words.lookup(lowered)))
    key = tf.reduce_max(ints(name[..., None] == strings["name"][:, None]) * source["key"][:, None], axis=-1)
    word = tf.where(key > 0, featuriser.as_in_a_source(word), word)
    target = {
        "word": word,
        "key": key,
        "phrase": _phrases(texts, key.numpy(), forms | {"form_text": strings["form_text"]}, featuriser.phrasebook),
    }

    target["licensors"] = _licensors(alignments, texts, featuriser.vocabulary) * ints(key == 0)
    licensed = featuriser.licences(triples, plan["step"] > 0, pronouns_of(triples, featuriser.language))
    unsupported = (key == 0) & ((word == UNKNOWN) | ~take(licensed, word))
    words = featuriser.language.clause_words if featuriser.is_table else ClauseWords()
    kept = _kept_tokens(texts, unsupported.numpy(), words)
    # The encoder is told how much of the text its input does not support. At inference it is told "none".
    count = tf.reduce_sum(ints(unsupported & kept), axis=1, keepdims=True)
    source["unsupported"] *= tf.where(count == 0, SUPPORTED, MAX_UNSUPPORTED - ints(count <= FEW_UNSUPPORTED))

    general = _may_pose_as_new(alignments, texts, featuriser.vocabulary)
    groups = {
        "triples": (picked(triples, PLANNER_FEATURES) | plan | {"general": general}, triples["relation"]),
        "source": (source, source["key"]),
        # A row with no forms keeps one blank, so that no batch is without them.
        "forms": (forms, forms["form_key"]),
        "target": (compact(target, kept), kept),
    }
    return {
        group: {name: _ragged(ids, filled) for name, ids in features.items()}
        for group, (features, filled) in groups.items()
    }


def padded_strings(rows: Sequence[Sequence[tuple[str, ...]]], inner: int) -> tf.Tensor:
    """Return `[rows, entries, inner]` strings, with at least one entry."""
    rows = [row or [("",) * inner] for row in rows]
    flat = tf.reshape(tf.constant([text for row in rows for entry in row for text in entry]), [-1, inner])
    return tf.RaggedTensor.from_row_lengths(flat, [len(row) for row in rows]).to_tensor("")


def _plans(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]]) -> Plan:
    """Return each triple's place in its reference, from 1, and whether it opens a sentence."""
    step, opens = np.zeros((2, len(alignments), max(len(alignment.triples) for alignment in alignments)), "int32")
    for row, (alignment, text) in enumerate(zip(alignments, texts, strict=True)):
        for number, entry in enumerate(find_plan(alignment, text), 1):
            step[row, entry.triple], opens[row, entry.triple] = number, entry.opens_sentence
    return {"step": tf.constant(step), "opens": tf.constant(opens)}


def _phrases(texts: Sequence[Sequence[Token]], keys: np.ndarray, forms: Tensors, phrasebook: Phrasebook) -> tf.Tensor:
    """Return the form that each mention has; 0, the position's own text, if it is none of those on offer."""
    phrases = np.zeros_like(keys)
    columns = (forms[name].numpy().tolist() for name in ("form_key", "form_phrase", "form_text"))
    for row, (text, *offered) in enumerate(zip(texts, *columns, strict=True)):
        # Formats such as "1,200" and "1200" differ only in signs, which `text_key` ignores, so they keep their signs.
        spellings = {}
        for key, phrase, form in zip(*offered, strict=True):
            is_format = phrase == BY_RULE or phrase >= len(phrasebook.texts)
            if key:
                spellings[key, form.decode().lower() if is_format else text_key(form.decode())] = phrase
        said = set()
        for place, token in enumerate(text):
            if token.slot is not None and spellings:
                key = keys[row, place]
                phrase = spellings.get((key, token.text.lower())) or spellings.get((key, text_key(token.text)), 0)
                phrases[row, place] = 0 if phrase == LAST_WORD and key not in said else phrase
                said.add(key)
    return tf.constant(phrases)


def _licensors(alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], vocabulary: Vocabulary) -> np.ndarray:
    """Return, for each token, a bit mask of the triples whose relations license it.

    When `input_dropout` hides all those relations, the token counts as unsupported.
    """
    relations = {triple.relation for alignment in alignments for triple in alignment.triples}
    wording = {relation: set(vocabulary.licences.get(relation, ())) for relation in relations}
    bits = np.zeros((len(texts), max(map(len, texts)) + 1), "int32")
    for row, (alignment, text) in enumerate(zip(alignments, texts, strict=True)):
        lowered = [token.text.lower() for token in text]
        for index, triple in enumerate(alignment.triples[:LICENSOR_BITS]):
            for word in wording[triple.relation].intersection(lowered):
                bits[row, lowered.index(word)] |= 1 << index
    return bits


def _may_pose_as_new(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], vocabulary: Vocabulary
) -> tf.Tensor:
    """Return, for each triple, 1 if `input_dropout` may pass its relation off as new."""
    words = words_of_relations(list({triple.relation for alignment in alignments for triple in alignment.triples}))
    marks = np.zeros((len(alignments), max(len(alignment.triples) for alignment in alignments)), "int32")
    for row, alignment, text in zip(marks, alignments, texts, strict=True):
        row[: len(alignment.triples)] = in_general_frames(alignment, text, words, vocabulary)
    return tf.constant(marks)


def _kept_tokens(texts: Sequence[Sequence[Token]], unsupported: np.ndarray, words: ClauseWords) -> tf.Tensor:
    """Return which tokens are learnt. A text's end is, but a part of it that its input does not support may go."""
    kept = np.zeros_like(unsupported)
    for row, text in enumerate(texts):
        kept[row, : len(text) + 1] = True
        if unsupported[row].any():
            kept[row, : len(text)] = tokens_to_learn(text, unsupported[row, : len(text)].tolist(), words)
    return tf.constant(kept)
