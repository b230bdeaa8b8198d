"""T5's subwords: from strings to their ids, which of them a text may have, and from T5's choices to `Pieces`."""

import numpy as np
import regex
import tensorflow as tf
import tensorflow_text

from keras_dcnlg.analysis.licences import states_a_fact
from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, Vocabulary
from keras_dcnlg.finishing.pieces import previous, with_agreement, with_capitals
from keras_dcnlg.tensors.ops import ints, segment_ids, take
from keras_dcnlg.tensors.types import Pieces, Source, SourceStrings, Tokens
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

SPACE = "▁"
COMMON = 6000  # Any text may use the lower-case words among T5's first so many subwords, unless they state a fact.
VARIABLES = "BCDEFGHJKLMNPRSTVW"  # "A" and "I" are words.
_SIGN = regex.compile(r"[\pP\pS]")
_UNKNOWN_LETTER = "\ue000"  # Put before a string, it absorbs the space that SentencePiece may add there.


class Subwords:
    """T5's tokenizer, and which of its subwords a text may use.

    A subword's id is T5's own plus `FIRST_WORD`, so that search can treat it as a word.

    Attributes:
        texts: By id, each subword's text.
        is_spaced, is_sign, ends_sentence: By id, whether it follows a space, has a sign, and ends a sentence.
        only_opens: By id, whether it is a common word with a capital, which may only start a sentence.
        variables: The ids of the capital letters that stand for values.
        opening_signs: The signs, with any space before them, that the references join to the next word.
    """

    def __init__(self, model: bytes, vocabulary: Vocabulary) -> None:
        import sentencepiece

        processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        with tf.init_scope():
            self.tokenizer = tensorflow_text.SentencepieceTokenizer(model)
        entries: list[str] = processor.id_to_piece(list(range(processor.vocab_size())))
        self.size = FIRST_WORD + len(entries)
        self.start, self.end = FIRST_WORD + processor.pad_id(), FIRST_WORD + processor.eos_id()
        self._prefix_length = len(processor.encode(_UNKNOWN_LETTER))
        self.variables = [FIRST_WORD + processor.encode(f"{_UNKNOWN_LETTER} {letter}")[-1] for letter in VARIABLES]

        bare = [""] * FIRST_WORD + [entry.removeprefix(SPACE) for entry in entries]
        self.texts = np.array(bare, object)
        self.is_spaced = np.array([False] * FIRST_WORD + [entry.startswith(SPACE) for entry in entries])
        self.is_sign = np.array([bool(_SIGN.search(text)) for text in bare])
        self.ends_sentence = np.isin(bare, list(SENTENCE_ENDS)) | (np.arange(self.size) == BOS_EOS)
        unspelt = [FIRST_WORD + at for at in range(len(entries)) if processor.is_unknown(at) or processor.is_byte(at)]
        self._is_writable = ~np.isin(np.arange(self.size), [*unspelt, *self.variables])

        def spelling(word: str) -> list[int]:
            """Return the subwords of a word as it is and with a capital, and also with no space if it may join."""
            text = word.strip(GLUE)
            forms = [f" {text}", f" {text[:1].upper()}{text[1:]}"]
            forms += [text] if not text.isalpha() or word.startswith(GLUE) else []
            encoded = processor.encode([_UNKNOWN_LETTER + form for form in forms])
            return [FIRST_WORD + subword for ids in encoded for subword in ids[self._prefix_length :]]

        # Any text may use a free subword. One that spells a guarded word needs that word's licence.
        guarded, lowered = set(vocabulary.guarded), {word.lower() for word in vocabulary.guarded}
        self._is_free = np.arange(self.size) == BOS_EOS
        self._is_free[FIRST_WORD : FIRST_WORD + COMMON] = [
            bool(regex.fullmatch(rf"{SPACE}\p{{Ll}}{{3,}}|[,.]", entry))
            and not (entry[1:] in lowered or states_a_fact(entry[1:], vocabulary.language))
            for entry in entries[:COMMON]
        ]
        of_guarded = []
        for word_id, word in enumerate(vocabulary.words, FIRST_WORD):
            if word in guarded:
                of_guarded += [(word_id, subword) for subword in spelling(word)]
            else:
                self._is_free[spelling(word)] = True
        self._of_guarded = np.array(of_guarded, "int32").reshape(-1, 2)
        self.only_opens = self._is_free & [text[:1].isupper() for text in bare]

        signs = {
            " " * (not word.startswith(GLUE)) + word.strip(GLUE): word.endswith(GLUE)
            for word in reversed(vocabulary.words)  # A sign's commonest spacing comes last, and so wins.
        }
        self.opening_signs = [sign for sign, joins in signs.items() if joins]

    def of(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Return the ids of `[texts]`, each of which starts with a space only if it follows one."""
        distinct, index = tf.unique(texts)
        ids = self.tokenizer.tokenize(_UNKNOWN_LETTER + distinct)[:, self._prefix_length :]
        return tf.gather(ids + FIRST_WORD, index)

    def licensed(self, given: tf.Tensor, licensed_words: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch, size]`: whether each subword is free, is `given` for the row, or spells a licensed word."""
        batch = tf.shape(given)[0]
        rows = tf.broadcast_to(tf.range(batch)[:, None], tf.shape(given))
        cells = tf.boolean_mask(tf.stack([rows, given], axis=-1), (given >= FIRST_WORD) & (given < self.size))
        if licensed_words is not None:
            found = ints(tf.where(tf.gather(licensed_words, self._of_guarded[:, 0], axis=1)))
            cells = tf.concat([cells, tf.stack([found[:, 0], tf.gather(self._of_guarded[:, 1], found[:, 1])], 1)], 0)
        counts = tf.scatter_nd(cells, tf.ones_like(cells[:, 0]), [batch, self.size])
        return ((counts > 0) | self._is_free) & self._is_writable


def spell_pieces(
    tokens: Tokens, source: Source, strings: SourceStrings, subwords: Subwords, vocabulary: Vocabulary
) -> Pieces:
    """Write `[batch, tokens]` choices out, with a piece for each word, sign and value."""
    key, form = tokens["key"], tokens["form"]
    ended = tf.cumsum(ints((tokens["word"] <= BOS_EOS) & (key == 0)), axis=1) > 0
    is_value, word = (key > 0) & ~ended, tf.where(ended | (key > 0), 0, tokens["word"])

    def copied(cells: tf.Tensor) -> tf.Tensor:
        return tf.where(is_value, take(cells, tf.maximum(key - 1, 0)), tf.zeros([], cells.dtype))

    text = tf.gather(subwords.texts, word) + copied(strings["text"])
    text = tf.where(is_value & (form > 0), take(strings["form_text"], tf.maximum(form - 1, 0)), text)
    is_spaced = tf.gather(subwords.is_spaced, word)
    is_sign = tf.gather(subwords.is_sign, word)
    # A lone space belongs to what follows it, and so does the apostrophe of "'s".
    leads_on = previous(is_spaced & (text == ""), False) | (previous(text == "'", False) & ~is_sign)
    starts = is_value | is_spaced | (~leads_on & (is_sign | previous(is_sign | is_value, True)))

    shape = tf.shape(key)
    piece = segment_ids(tf.maximum(tf.cumsum(ints(starts), axis=1) - 1, 0), shape[1])

    def by_piece(cells: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.strings.unsorted_segment_join(cells, piece, tf.size(key)), shape)

    is_exact = by_piece(tf.where((form == 0) & (copied(source["verbatim"]) > 0), "yes", "")) != ""
    space, text, name, value = map(
        by_piece, (tf.where(is_spaced, " ", ""), text, copied(strings["name"]), copied(strings["value"]))
    )
    is_value = value != ""
    follows_sign = tf.reduce_any(previous(space + text, "")[..., None] == ["\n", *subwords.opening_signs], axis=-1)
    opens = previous(~is_value & tf.strings.regex_full_match(text, f"[{SENTENCE_ENDS}]"), True)
    text = with_agreement(text, is_value, is_value, vocabulary.language.agreements)
    return {
        "space": tf.where(is_value & ~follows_sign, " ", space),
        "text": with_capitals(text, opens & ~is_exact) if vocabulary.capitalise else text,
        "name": name,
        "value": value,
    }
