"""A decoder's logits as one log-probability for each distinct token, and the penalties and bans that search adds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, UNKNOWN
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.facts.source import RELATION
from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.ops import floats, ints, segment_ids, sum_at, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Logits, Source, Tokens
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

TOKEN = ("word", "key", "phrase")
# The share of `new_word_penalty` for a word that training had. "number" says less of a new relation than "glaze".
KNOWN_WORD = 0.3
NEW_WORDS = 2  # A new relation costs at most so many times that penalty, however many words it has.
HASH_BASE, HASHED_TOKENS = 2**20, 3  # Three choices, each below the base, fit in an int64.
LAST_STEPS = 40  # In so many steps before the length limit, but at most half of all, search pushes a text to its end.
PUSH = 0.5  # At each of those steps, a token that ends no sentence costs so many nats more than at the step before.


class Choices:
    """Numbers the tokens that each row can write: its words, the source's positions, and their forms.

    Several choices may write the same token. The first position that does stands for them all and has their summed
    probability, so a beam never fills up with copies of one text. Words that are not `licensed` cannot be written.

    Args:
        source: The ids of the positions and forms.
        vocabulary_size: The number of word ids.
        words: `[batch, any]`: the ids that the decoder scores, in ascending order and with all those below
            `FIRST_WORD`. `None` stands for the whole vocabulary.
    """

    def __init__(self, source: Source, vocabulary_size: int, words: tf.Tensor | None) -> None:
        self.batch, self.length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        if words is None:
            words = tf.broadcast_to(tf.range(vocabulary_size), [self.batch, vocabulary_size])
        self.source, self.words, self.word_count = source, words, tf.shape(words)[1]
        self.keys = tf.concat([source["key"], source["form_key"]], axis=1)  # Of the choices that are not words.
        self.count = self.word_count + tf.shape(self.keys)[1]
        pointers = vocabulary_size + tf.range(tf.shape(self.keys)[1]) + tf.zeros_like(self.keys)
        self._numbers = tf.concat([words, pointers], axis=1)
        tokens = choices_to_tokens(self._numbers, source, vocabulary_size)
        self._tokens = tf.stack([tokens[name] for name in TOKEN], axis=-1)

        self._firsts = segment_ids(tf.maximum(source["key"] - 1, 0), self.length)
        self._cells, self._by_row = self.batch * self.length, tf.stack([self.batch, self.length, -1])
        self._parts = tf.stack([self.word_count, self.length, -1])

        # A word that a position also writes is merged into that position, and closed as a word.
        self._as_word = tf.minimum(tf.searchsorted(words, source["word"]), self.word_count - 1)
        self._is_word = floats((take(words, self._as_word) == source["word"]) & (source["word"] >= FIRST_WORD))[:, None]
        in_source = sum_at(self._is_word, self._as_word, self.word_count)[:, 0] > 0
        is_open = (words == BOS_EOS) | ((words >= FIRST_WORD) & ~in_source)
        if "licensed" in source:
            is_open &= take(source["licensed"], words)
        self._closed_words = tf.where(is_open, 0.0, IMPOSSIBLE)[:, None]
        self._open_positions = self.at_first(floats(source["copyable"] * (1 - source["uncopied"]))[:, None]) > 0
        self._closed_forms = tf.where(source["form_key"] > 0, 0.0, IMPOSSIBLE)[:, None]

    def log_probabilities(self, logits: Logits) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `[batch, hypotheses, ...]` log-probabilities of the words and of the pointers.

        What cannot be written is `IMPOSSIBLE`.
        """
        joint = tf.nn.log_softmax(tf.concat([logits["words"], logits["positions"], logits["forms"]], axis=-1))
        words, positions, forms = tf.split(joint, self._parts, axis=-1, num=3)
        as_word = tf.exp(tf.gather(words, self._as_word, axis=2, batch_dims=1))
        merged = self.at_first(tf.exp(positions)) + as_word * self._is_word
        positions = tf.where(self._open_positions, tf.math.log(tf.maximum(merged, 1e-35)), IMPOSSIBLE)
        return words + self._closed_words, tf.concat([positions, forms + self._closed_forms], axis=-1)

    def tokens(self, choices: tf.Tensor) -> Tokens:
        """Return the `word`, `key` and `phrase` of `[batch, hypotheses]` choices."""
        word, key, phrase = tf.unstack(take(self._tokens, choices), len(TOKEN), axis=-1)
        return Tokens(word=word, key=key, phrase=phrase)

    def over_all_words(self, choices: tf.Tensor) -> tf.Tensor:
        """Return the numbers that `[batch, ...]` choices would have if every word were scored."""
        return take(self._numbers, choices)

    def at_first(self, amounts: tf.Tensor) -> tf.Tensor:
        """Sum `[batch, any, positions]` amounts at the first position that writes the same text."""
        # This is `sum_at`, with the indices worked out once and not at every step.
        sums = tf.math.unsorted_segment_sum(tf.transpose(amounts, [0, 2, 1]), self._firsts, self._cells)
        return tf.transpose(tf.reshape(sums, self._by_row), [0, 2, 1])


def choices_to_tokens(choices: tf.Tensor, source: Source, vocabulary_size: int) -> Tokens:
    """Return the `word`, `key`, `phrase` and `form` (from 1) of `[batch, any]` choices, numbered over all words."""
    pointer = choices - vocabulary_size
    keys = tf.concat([source["key"], source["form_key"]], axis=1)
    key = tf.where(pointer >= 0, take(keys, tf.maximum(pointer, 0)), 0)
    form = tf.maximum(pointer - tf.shape(source["key"])[1] + 1, 0)
    return {
        "word": tf.where(pointer >= 0, take(source["word"], tf.maximum(key - 1, 0)), choices),
        "key": key,
        "phrase": tf.where(form > 0, take(source["form_phrase"], tf.maximum(form - 1, 0)), 0),
        "form": form,
    }


class Penalties:
    """The costs, in nats, of a missing value, a missing word of a new relation, and a repeated value.

    `written` is `[batch, hypotheses, positions]`: the count of each token, at its first position.
    """

    def __init__(self, choices: Choices, config: DecodingConfig) -> None:
        source = choices.source
        due, wished = choices.at_first(floats(source["due"])[:, None]), floats(source["wished"])
        triple = segment_ids(source["triple"], choices.length)
        word_count = tf.gather(tf.math.unsorted_segment_sum(wished, triple, choices.batch * choices.length), triple)
        wished *= tf.where(source["word"] == UNKNOWN, 1.0, KNOWN_WORD)
        wished = choices.at_first((wished * NEW_WORDS / tf.maximum(word_count, NEW_WORDS))[:, None])
        self._if_unwritten = config.missing_penalty * tf.sign(due) + config.new_word_penalty * tf.minimum(wished, 1.0)
        self._if_repeated = config.repeat_penalty * floats(source["role"] != RELATION)[:, None]
        self._allowance = tf.maximum(due, 1.0)  # Once for each planned triple that has the value.
        self._positions = tf.maximum(choices.keys - 1, 0)

    def of_ending(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses]`: the cost of ending now, for all that is still unwritten."""
        return tf.reduce_sum(self._if_unwritten * floats(written == 0), axis=-1)

    def of_pointing(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses, positions + forms]`: the cost of writing each value once more."""
        return tf.gather(self._if_repeated * floats(written >= self._allowance), self._positions, axis=2, batch_dims=1)

    def of_repeats(self, written: tf.Tensor) -> tf.Tensor:
        """Return `[batch, hypotheses]`: all that `of_pointing` has charged."""
        return tf.reduce_sum(self._if_repeated * tf.nn.relu(written - self._allowance), axis=-1)


class History(NamedTuple):
    """The three-token contexts that each hypothesis has had since it last wrote a value for the first time."""

    latest: tf.Tensor  # int64 [batch, beam]: a hash of the last `HASHED_TOKENS` tokens.
    before: tf.Tensor  # int64 [batch, beam, tokens so far]: that hash as it was before each token, or -1.

    def extended(self, parent: tf.Tensor, choice: tf.Tensor, is_new: tf.Tensor) -> "History":
        """Return the history after each hypothesis extends its `parent` by a choice. A new value clears it."""
        latest, before = take(self.latest, parent), take(self.before, parent)
        before = tf.where(is_new[..., None], tf.constant(-1, tf.int64), tf.concat([before, latest[..., None]], axis=-1))
        return History(latest % HASH_BASE ** (HASHED_TOKENS - 1) * HASH_BASE + tf.cast(choice, tf.int64), before)


class RepetitionGuard:
    """Keeps a text from looping: it bans a doubled word and a repeated 4-gram, and pushes a long text to its end."""

    def __init__(self, choices: Choices, entries: Sequence[str], language: Language, max_tokens: int) -> None:
        words = [""] * FIRST_WORD + [word.strip(GLUE) for word in entries]
        pointers = tf.zeros_like(choices.keys, tf.bool)
        # Signs and tags may stand twice in a row, and so may the characters of a script without spaces.
        is_spaced = bool(language.space)
        is_word = tf.gather(np.array([is_spaced and word.isalpha() for word in words]), choices.words)
        not_twice = tf.concat([is_word, pointers | is_spaced], axis=1)
        self._banned_after = tf.where(not_twice, tf.range(choices.count), -1)[..., None]
        ends = np.isin(words, list(SENTENCE_ENDS)) | (np.arange(len(words)) == BOS_EOS)
        self._ends_no_sentence = floats(~tf.concat([tf.gather(ends, choices.words), pointers], axis=1))[:, None]
        late = np.arange(max_tokens, dtype="float32") - max(max_tokens - LAST_STEPS, max_tokens // 2)
        self._push = PUSH * np.maximum(late, 0)

    def __call__(
        self, gains: tf.Tensor, texts: tf.Tensor, last: tf.Tensor, history: History, step: tf.Tensor
    ) -> tf.Tensor:
        """Return the `[batch, beam, choices]` gains of continuing `texts`, with each repetition made impossible."""
        gains -= tf.gather(self._push, step) * self._ends_no_sentence
        seen = tf.where(history.before == history.latest[..., None], texts, -1)  # What followed these tokens before.
        banned = tf.concat([seen, take(self._banned_after, last)], axis=-1)
        cells = tf.where(banned >= 0)
        cells = tf.concat([ints(cells[:, :2]), tf.gather_nd(banned, cells)[:, None]], axis=1)
        return tf.tensor_scatter_nd_update(gains, cells, tf.fill(tf.shape(cells)[:1], IMPOSSIBLE))
