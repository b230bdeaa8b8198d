"""Numbers, dates and expressions, against Python's own and in the graph."""

import datetime
import operator
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest
import tensorflow as tf
from helpers import ENGLISH
from hypothesis import given
from hypothesis import strategies as st

from keras_dcnlg.language import get_language
from keras_dcnlg.values import dates_tf
from keras_dcnlg.values.dates import Date, parse_date_format, read_date
from keras_dcnlg.values.expressions import parse_test, parse_value
from keras_dcnlg.values.number_formats import parse_number_format
from keras_dcnlg.values.number_formats_tf import write_numbers
from keras_dcnlg.values.quantities import ARITHMETIC, read_quantity
from keras_dcnlg.values.quantities_tf import constants, read_quantities

NUMBERS = st.builds(
    lambda digits, power: Decimal(digits).scaleb(power),
    st.integers(1 - 10**15, 10**15 - 1) | st.integers(-2000, 2000) | st.sampled_from([999_950, 9995, 10**14]),
    st.integers(-9, 3),
)
PIECES = [*"0157.,-+( )$€%e", "00", "123", "99999999", " kg", "USD ", "−", "\u202f", "x"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | NUMBERS.map(str) | st.floats().map(repr)
WRITTEN = [
    ("en", "3.0", "[words<10]0.*", "three"),
    ("en", "10", "[words<10]0.*", "10"),
    ("en", "300.00000000000006", "$#,##0.00*", "$300.00"),
    ("en", "3400.625", "$#,##0.00*", "$3,400.625"),
    ("en", "3400.6", "$#,##0.*", "$3,400.60"),
    ("en", "2.675", "0.00", "2.68"),
    ("en", "-250000", "$#,##0", "-$250,000"),
    ("en", "(1,250.5)", "0.?", "-1250.5"),
    ("en", "1.10", "0.?", "1.10"),
    ("en", "-0.04", "0.0", "0.0"),
    ("en", "1.2E+3", "0.*", "1200"),
    ("en", "12345678", "₹#,##,##0", "₹1,23,45,678"),
    ("en", "2798741484", "$#,##0.0[ million| billion]", "$2.8 billion"),
    ("en", "999960000", "$#,##0.0[ million| billion]", "$1.0 billion"),
    ("en", "450000", "$#,##0.0[ million| billion]", "$450,000"),
    ("en", "4500000", "0.#[ lakh| crore]", "45 lakh"),
    ("en", "0.68", "0%", "68%"),
    ("en", "68%", "0%", "68%"),
    ("en", "68", '0"%"', "68%"),
    ("en", "-0.1365", "[unsigned]0%", "14%"),
    ("en", "10", '[x2.54]0.#" cm"', "25.4 cm"),
    ("en", "28649", "[2 digits]#,##0.*", "29,000"),
    ("en", "23", "[ordinal]0", "23rd"),
    ("en", "1011", "[ordinal]#,##0", "1,011th"),
    ("en", "101", "[ordinal]0", "101st"),
    ("en", "2", "[ordinal][words<11]0", "second"),
    ("en", "2.5", "[ordinal]0.*", None),
    ("en", "Free", "0", None),
    ("en", "007", "0", None),
    ("fr", "1500000", "0,#[ millions| milliards] €", "1,5 million €"),
    ("fr", "2741,3", "# ##0,00 €", "2 741,30 €"),
    ("de", "2000000", "#.##0,#[ Millionen]", "2 Millionen"),
    ("zh", "35000", "0.#[万|亿]", "3.5万"),
]


def strings(tensor):
    return [text.decode() for text in tensor.numpy()]


def in_python(number):
    return [
        Decimal(int(digits)).scaleb(int(power)) if is_defined else None
        for digits, power, is_defined in zip(
            number.mantissa.numpy(), number.exponent.numpy(), number.is_defined.numpy(), strict=True
        )
    ]


def written(cell, format, language):
    return (quantity := read_quantity(cell)) and format.write(quantity, language)


@pytest.mark.parametrize(("tag", "cell", "format", "text"), WRITTEN)
def test_a_number_is_written_in_its_format(tag, cell, format, text):
    language = get_language(tag)
    parsed = parse_number_format(format, language)
    assert (written(cell, parsed, language), parse_number_format(str(parsed), language)) == (text, parsed)
    assert strings(write_numbers(read_quantities([cell]), tf.constant([0]), [parsed], language)) == [text or ""]


@given(st.lists(CELLS, min_size=1, max_size=30), st.sampled_from(".,"))
def test_the_graph_reads_a_cell_as_python_does(cells, sign):
    number, decimals, currency, unit = read_quantities(tf.constant(cells), sign == ",")
    found = zip(in_python(number), decimals.numpy(), strings(currency), strings(unit), strict=True)
    assert [None if fields[0] is None else fields for fields in found] == [read_quantity(cell, sign) for cell in cells]


@given(st.lists(CELLS, min_size=1, max_size=8))
def test_the_graph_writes_every_format_as_python_does(cells):
    formats = [parse_number_format(format, ENGLISH) for tag, _, format, _ in WRITTEN if tag == "en"]
    which = tf.repeat(tf.range(len(formats)), len(cells))
    found = write_numbers(read_quantities(cells * len(formats)), which, formats, ENGLISH)
    assert strings(found) == [written(cell, format, ENGLISH) or "" for format in formats for cell in cells]


@given(NUMBERS, st.integers(0, 4))
def test_rounding_is_that_of_pythons_decimal(number, decimals):
    format = parse_number_format("#,##0" + ".0000"[: decimals and decimals + 1], ENGLISH)
    exact = number.quantize(Decimal(1).scaleb(-decimals), context=Context(50, ROUND_HALF_UP))
    assert written(f"{number:f}", format, ENGLISH) == f"{exact:z,f}"


@pytest.mark.parametrize(
    ("name", "operation"),
    [("add", operator.add), ("subtract", operator.sub), ("multiply", operator.mul), ("divide", operator.truediv)],
)
@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=30))
def test_the_graphs_arithmetic_is_that_of_pythons_decimal(name, operation, pairs):
    pairs += [(first, -first.next_plus(ARITHMETIC)) for first, _ in pairs if first]
    found = operation(*(constants(side) for side in zip(*pairs, strict=True)))
    assert in_python(found) == [
        getattr(ARITHMETIC, name)(*pair) if pair[1] or name != "divide" else None for pair in pairs
    ]


@pytest.mark.parametrize(
    ("tag", "cell", "order", "format", "text"),
    [
        ("en", "1987-05-14 00:00:00", "", "do MMMM y", "14th May 1987"),
        (
            "en",
            "2028-09-30T08:00:00Z",
            "",
            "MMM d, y[Jan.|Feb.|March|April|May|June|July|Aug.|Sept.|Oct.|Nov.|Dec.]",
            "Sept. 30, 2028",
        ),
        ("en", "2030-07", "", "MMM d, y", "July 2030"),
        ("en", "2030", "", "MMM d, y", "2030"),
        ("en", "31 Jan 2024", "", "EEEE, do 'of' MMMM", "Wednesday, 31st of January"),
        ("en", "March 9th, 2004", "", "dd/MM/y", "09/03/2004"),
        ("en", "03/04/2025", "mdy", "d MMMM y", "4 March 2025"),
        ("en", "03/24/2025", "", "d MMMM y", "24 March 2025"),
        ("en", "03/04/2025", "", "d MMMM y", None),
        ("en", "2025-02-29", "", "y", None),
        ("en", "547948800000", "", "y", None),
        ("fr", "2020-08-01", "", "do MMMM y", "1er août 2020"),
        ("de", "9. März 2004", "", "dd.MM.y", "09.03.2004"),
        ("zh", "2004/3", "", "y年M月d日", "2004年3月"),
    ],
)
def test_a_date_is_written_with_the_parts_that_it_has(tag, cell, order, format, text):
    language, parsed = get_language(tag), parse_date_format(format)
    date = read_date(cell, order, language)
    assert (date and parsed.write(date, language), str(parsed)) == (text, format)
    dates = dates_tf.read_dates(tf.constant([cell]), order, language)
    assert strings(dates_tf.write_dates(dates, tf.constant([0]), [parsed], language)) == [text or ""]


@given(st.lists(st.tuples(*[st.dates(datetime.date(1000, 1, 1))] * 2), min_size=1, max_size=20))
def test_the_time_between_two_dates_is_that_of_pythons_calendar(pairs):
    start, end = (dates_tf.read_dates(list(map(str, side)), "", ENGLISH) for side in zip(*pairs, strict=True))
    ours = [[Date(date.year, date.month, date.day) for date in pair] for pair in pairs]
    for unit in ("days", "months", "years"):
        assert in_python(start.until(end, unit)) == [first.until(last, unit) for first, last in ours]
    assert [Date.until(*pair, "days") for pair in ours] == [(last - first).days for first, last in pairs]
    for first, last in map(sorted, ours):
        assert first.until(last, "years") == last.year - first.year - (last[1:] < first[1:])
    weekdays = dates_tf.write_dates(start, tf.zeros(len(pairs), tf.int32), [parse_date_format("EEEE")], ENGLISH)
    assert strings(weekdays) == [first.strftime("%A") for first, _ in pairs]


@pytest.mark.parametrize(
    "format", ["0.0,, million", "%d", "0;(0)", "[Red]0", "0[ zillion]", "[words<500]0", "#,##0,00"]
)
def test_a_number_format_that_cannot_be_honoured_is_refused(format):
    with pytest.raises(ValueError, match=r"should be like|options are|scale 'zillion'|needs words"):
        parse_number_format(format, ENGLISH)


@pytest.mark.parametrize(
    "text", ["__import__('os')", "{a}.real", "{a} ** 9", "a + 1", "{a} +", "3", "{a} < 1", "(" * 900]
)
def test_an_expression_is_only_arithmetic_on_columns(text):
    with pytest.raises(ValueError, match=r"It may have|cannot be read|should work a value out"):
        parse_value(text)


def test_a_condition_is_one_comparison():
    assert parse_test("{a=b} = 'x<=y'").arguments[1].text == "x<=y"
    for text in ("{a}", "1 < {a} < 3", "{a} < 'x'"):
        with pytest.raises(ValueError, match=r"should compare|It may have|Only = and !="):
            parse_test(text)
