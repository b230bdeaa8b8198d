"""The words and the shapes of values and relations, and how to write a value that training never showed."""

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.ops import into_rows, row_ids, split_at
from keras_dcnlg.values.dates import ISO_DATE, parse_date_style
from keras_dcnlg.values.dates_tf import respell_iso_dates
from keras_dcnlg.values.names import URI

MAX_RELATION_WORDS = MAX_VALUE_WORDS = 8  # How many words of a relation and of a value a model reads.
_NUMBER = r"[-+]?\d[\d.,]*"
# A value's shape is the first of these that fits: a date, a year, a number, a measure, a code, lower-case words, a
# list, or a place with a comma. A value that fits none is a name. The id 0 is padding.
_SHAPES = (
    ISO_DATE,
    r"1\d{3}|20\d\d",
    _NUMBER,
    rf"{_NUMBER} ?\([^()]*\)|{_NUMBER} \p{{Ll}}.*",
    r"\S*\d\S*",
    r"(?s)\p{Ll}.*",
    r"(?s).*,.*,.*",
    r".*, .*",
)
SHAPE_COUNT = 2 * (len(_SHAPES) + 1) + 1  # Each shape, quoted or not.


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
    """Return `[relations, MAX_RELATION_WORDS]`: the words that a model reads, such as "ICAO", "location" and "id"."""
    name = tf.strings.regex_replace(relations, URI, r"\1")
    name = tf.strings.regex_replace(name, r"([\p{Ll}\d])(\p{Lu})", r"\1 \2")
    name = tf.strings.regex_replace(name, r"(\p{Lu}{2})(\p{Lu}\p{Ll}{2})", r"\1 \2")
    split = split_at(name, r"[^\pL\pM\pN]+")
    words = split.flat_values
    is_acronym = tf.strings.regex_full_match(words, r"\p{Lu}[\p{Lu}\d]+")
    split = split.with_flat_values(tf.where(is_acronym, words, tf.strings.lower(words, encoding="utf-8")))
    # A relation of signs alone, such as "<", counts as one word.
    rows = into_rows(split.flat_values, row_ids(split), tf.size(relations), "")
    is_only_signs = (split.row_lengths() == 0)[:, None] & (tf.range(tf.shape(rows)[1]) == 0)
    rows = tf.where(is_only_signs, relations[:, None], rows)
    padded = tf.pad(rows, [[0, 0], [0, MAX_RELATION_WORDS]], constant_values="")
    return tf.ensure_shape(padded[:, :MAX_RELATION_WORDS], [None, MAX_RELATION_WORDS])


def words_of_relations(relations: list[str]) -> dict[str, list[str]]:
    """Return the words that a model reads of each relation, in Python."""
    rows = relation_words(tf.constant(relations)).numpy()
    return {name: [word.decode() for word in row if word] for name, row in zip(relations, rows, strict=True)}


def after_last_comma(texts: tf.Tensor) -> tf.Tensor:
    """Return the "Norland" of "Osvik, Norland"; "" where there is no comma."""
    # Few texts have a comma, and replacing is much slower than matching.
    with_comma = tf.where(tf.strings.regex_full_match(texts, "(?s).*, .*"), texts, "")
    return tf.strings.regex_replace(with_comma, r"(?s)^.*, ", "", replace_global=False)


def shape_of(values: tf.Tensor) -> tf.Tensor:
    """Return the id of each value's shape. A date is a date with or without quotes."""
    plain = tf.strings.regex_replace(_unquoted(values), "_", " ")
    shape = tf.fill(tf.shape(values), len(_SHAPES))
    for number, pattern in reversed(list(enumerate(_SHAPES))):
        shape = tf.where(tf.strings.regex_full_match(plain, pattern), number, shape)
    is_quoted = (tf.strings.substr(values, 0, 1) == '"') & (shape > 0)
    return 1 + 2 * shape + tf.cast(is_quoted, tf.int32)


def write_by_rule(values: tf.Tensor, date_style: str, drop_point_zero: bool, language: Language) -> tf.Tensor:
    """Turn `Ares_(band)` into "Ares", `"52.0"(minutes)` into "52 minutes", and an ISO date into `date_style`."""
    text = _unquoted(values)
    is_title = tf.strings.regex_full_match(text, r"[^_\s]\S*([^_\s]|_\([^()]*\))") & ~tf.strings.regex_full_match(
        text, r".*(://|@|^www\.|\pL\.[a-z]{2,}/).*"
    )
    title = tf.strings.regex_replace(text, r"_\([^()]*\)(,|$)", r"\1")
    text = tf.where(is_title, tf.strings.regex_replace(title, "_+", " "), text)

    is_camel_unit = tf.strings.regex_full_match(text, rf"{_NUMBER} ?\([a-z]{{2,}}([A-Z][a-z]{{2,}})+\)")
    text = tf.where(is_camel_unit, tf.strings.lower(tf.strings.regex_replace(text, "([A-Z])", r" \1")), text)
    text = tf.strings.regex_replace(text, rf"^({_NUMBER}) ?\((\pL[^()]*)\)$", r"\1 \2")
    if drop_point_zero:
        text = tf.strings.regex_replace(text, r"^(-?\d+)\.0( |$)", r"\1\2")

    return respell_iso_dates(text, parse_date_style(date_style), language)


def _unquoted(values: tf.Tensor) -> tf.Tensor:
    values = tf.strings.regex_replace(values, r'^"([^"]+)" ?(\([^()]*\))$', r"\1 \2")
    return tf.strings.regex_replace(values, r'^"([^"]*[^"\s][^"]*)"$', r"\1")
