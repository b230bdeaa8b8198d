"""The words of values and of relations."""

import tensorflow as tf
import tensorflow_text

MAX_RELATION_WORDS = 8
MAX_VALUE_WORDS = 8


def words_of_relations(relations: list[str]) -> dict[str, list[str]]:
    rows = first_words(relation_words(tf.constant(relations))).numpy()
    return {name: [word.decode() for word in row if word] for name, row in zip(relations, rows, strict=True)}


def last_two_words(folded: tf.Tensor) -> tf.Tensor:
    """Return `[values, 2]`: the last word of each folded value, and the one before.

    They hint at a new name's kind, as "Airport" does.
    """
    words = tensorflow_text.regex_split(folded, r"[^\pL\pM]+")
    return tf.reverse(words, axis=[1]).to_tensor("", shape=[None, 2])


def words_of_values(folded: tf.Tensor) -> tf.Tensor:
    """Return `[values, MAX_VALUE_WORDS]`: the words of each folded value that a record encoder reads."""
    words = tensorflow_text.regex_split(folded, r"[^\pL\pM\pN]+")
    return words.to_tensor("", shape=[None, MAX_VALUE_WORDS])


def relation_words(relations: tf.Tensor) -> tf.RaggedTensor:
    """Split `[relations]` into ragged words: `ICAO_locationId` gives "ICAO", "location", "id"."""
    name = tf.strings.regex_replace(relations, r"^<?https?://\S*[/#]([^/#>]+)>?$", r"\1")
    name = tf.strings.regex_replace(name, r"([\p{Ll}\d])(\p{Lu})", r"\1 \2")
    name = tf.strings.regex_replace(name, r"(\p{Lu}{2})(\p{Lu}\p{Ll}{2})", r"\1 \2")
    split = tensorflow_text.regex_split(name, r"[^\pL\pM\pN]+")
    words = split.flat_values
    is_acronym = tf.strings.regex_full_match(words, r"\p{Lu}[\p{Lu}\d]+")
    split = split.with_flat_values(tf.where(is_acronym, words, tf.strings.lower(words, encoding="utf-8")))
    # A relation of signs alone, such as "<", is its own word.
    is_signs = split.row_lengths() == 0
    signs = tf.RaggedTensor.from_row_lengths(relations[is_signs], tf.cast(is_signs, tf.int64), validate=False)
    return tf.concat([split, signs], axis=1)


def first_words(words: tf.RaggedTensor) -> tf.Tensor:
    """Return `[relations, MAX_RELATION_WORDS]`: as much of `relation_words` as the model reads."""
    return words.to_tensor("", shape=[None, MAX_RELATION_WORDS])


def after_last_comma(texts: tf.Tensor) -> tf.Tensor:
    """Return the "Norland" of "Osvik, Norland"; "" where there is no comma."""
    return tf.strings.regex_replace(texts, r"(?s)^.*, |^.*$", "", replace_global=False)
