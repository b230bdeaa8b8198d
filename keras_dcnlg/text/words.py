"""The words of values and of relations."""

import tensorflow as tf

from keras_dcnlg.tensors.ragged import into_rows, row_ids, split_at

MAX_RELATION_WORDS = 8
MAX_VALUE_WORDS = 8


def words_of_relations(relations: list[str]) -> dict[str, list[str]]:
    rows = first_words(relation_words(tf.constant(relations))).numpy()
    return {name: [word.decode() for word in row if word] for name, row in zip(relations, rows, strict=True)}


def last_two_words(folded: tf.Tensor) -> tf.Tensor:
    """Return `[values, 2]`: the last word of each folded value, and the one before.

    They hint at a new name's kind, as "Airport" does.
    """
    words = split_at(folded, r"[^\pL\pM]+")
    places = words.row_limits()[:, None] - [0, 1]  # From 1, as 0 stands for no word.
    places = tf.where(places > words.row_starts()[:, None], places, tf.zeros_like(places))
    return tf.gather(tf.concat([[""], words.flat_values], 0), places)


def words_of_values(folded: tf.Tensor) -> tf.Tensor:
    """Return `[values, MAX_VALUE_WORDS]`: the words of each folded value that a record encoder reads."""
    words = split_at(folded, r"[^\pL\pM\pN]+")
    return words.to_tensor("", shape=[None, MAX_VALUE_WORDS])


def relation_words(relations: tf.Tensor) -> tf.Tensor:
    """Split `[relations]` into padded rows of words: `ICAO_locationId` gives "ICAO", "location", "id"."""
    name = tf.strings.regex_replace(relations, r"^<?https?://\S*[/#]([^/#>]+)>?$", r"\1")
    name = tf.strings.regex_replace(name, r"([\p{Ll}\d])(\p{Lu})", r"\1 \2")
    name = tf.strings.regex_replace(name, r"(\p{Lu}{2})(\p{Lu}\p{Ll}{2})", r"\1 \2")
    split = split_at(name, r"[^\pL\pM\pN]+")
    words = split.flat_values
    is_acronym = tf.strings.regex_full_match(words, r"\p{Lu}[\p{Lu}\d]+")
    split = split.with_flat_values(tf.where(is_acronym, words, tf.strings.lower(words, encoding="utf-8")))
    # A relation of signs alone, such as "<", is its own word.
    rows = into_rows(split.flat_values, row_ids(split), tf.size(relations), "")
    is_own_word = (split.row_lengths() == 0)[:, None] & (tf.range(tf.shape(rows)[1]) == 0)
    return tf.where(is_own_word, relations[:, None], rows)


def phrases_of(words: tf.Tensor) -> tf.Tensor:
    """Return each row of `relation_words` joined by spaces."""
    return tf.strings.regex_replace(tf.strings.reduce_join(words, axis=1, separator=" "), " +$", "")


def first_words(words: tf.Tensor) -> tf.Tensor:
    """Return `[relations, MAX_RELATION_WORDS]`: as much of `relation_words` as the model reads."""
    padded = tf.pad(words, [[0, 0], [0, MAX_RELATION_WORDS]], constant_values="")
    return tf.ensure_shape(padded[:, :MAX_RELATION_WORDS], [None, MAX_RELATION_WORDS])


def after_last_comma(texts: tf.Tensor) -> tf.Tensor:
    """Return the "Norland" of "Osvik, Norland"; "" where there is no comma."""
    # Few texts have a comma, and replacing is much slower than matching.
    with_comma = tf.where(tf.strings.regex_full_match(texts, "(?s).*, .*"), texts, "")
    return tf.strings.regex_replace(with_comma, r"(?s)^.*, ", "", replace_global=False)
