"""Show a workbook's cells as the sheet does. openpyxl gives a cell's format, but does not apply it."""

import datetime
import locale
import math
import operator
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from babel import Locale, UnknownLocaleError
from openpyxl.utils.datetime import from_excel

from keras_dcnlg.data.excel.package import unescaped
from keras_dcnlg.data.tables.cells import cell_text

LONGEST_FORMAT = 255  # Excel's own.
_PART = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|(?P<blank>_.)|\*.|\[(?P<bracket>[^\]]*)\]?'
    r"|(?P<code>(?i:general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|g+|e+|b+|a{3,})|[0#?.,%@/;])|(?P<other>.)",
    re.S,
)
_CONDITION = re.compile(r"(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)")
_TESTS = {"<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_COLOUR = re.compile(r"(?i)black|blue|cyan|green|magenta|red|white|yellow|colou?r ?\d+")
DIGITS = ("0", "#", "?")
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)  # Room for the largest float, with a format's most decimals.
Moment = datetime.datetime | datetime.date | datetime.time | datetime.timedelta
_ZERO = datetime.datetime(1899, 12, 30)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
# These formats are built in by number alone. openpyxl misspells two, and takes the East Asian ones for General.
_MISSPELT = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 47: "mm:ss.0"}
_EAST_ASIAN = {30: "yyyy-mm-dd", 31: "yyyy-mm-dd", 32: "h:mm", 33: "h:mm:ss"}
_BY_COUNTRY = {*range(27, 30), *range(34, 37), *range(50, 59)}


class UnshownError(ValueError):
    """The format has something that cannot be shown here as Excel shows it."""


class Part(NamedTuple):
    """One code of a format, or some literal text."""

    code: str  # In lower case, such as "0", "mm" or "[h]"; or "" for literal text.
    text: str


class Section(NamedTuple):
    """What stands between a format's semicolons. `0.0;(0.0)` has one for positive and one for negative numbers."""

    parts: list[Part]
    conditions: list[tuple[str, float]]
    options: list[str]  # What else stood in brackets, such as a locale's code.

    def has(self, *codes: str) -> bool:
        return any(part.code in codes for part in self.parts)

    def marks(self) -> set[str]:
        """Return the characters that it puts beside the digits."""
        return set("".join(part.text for part in self.parts if not part.code)) - {" "}


def show_cell(cell: Any) -> tuple[str, bool]:
    """Return an openpyxl cell's text, and whether that is as its format has it. If not, it is the plain value."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return cell_text(value), True
    number = cell.style_array.numFmtId
    try:
        if isinstance(value, int | float) and (number in _EAST_ASIAN or number in _BY_COUNTRY):
            value = from_excel(value, cell.parent.parent.epoch)
            if number in _BY_COUNTRY:
                raise UnshownError
        format = _MISSPELT.get(number) or _EAST_ASIAN.get(number) or cell.number_format or "General"
        return as_shown(value, format), True
    except (ValueError, ArithmeticError):
        return as_shown(value, "General") if isinstance(value, int | float) else cell_text(value), False


def as_shown(value: Any, format: str) -> str:
    """Return a value's text in a format. Raises `UnshownError` for one that cannot be shown."""
    if isinstance(value, str):
        text, section = unescaped(value), next((found for found in sections_of(format) if found.has("@")), None)
        if section and section.marks() and text.strip():
            return "".join(text.strip() if code == "@" else literal for code, literal in section.parts).strip()
        return text
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return cell_text(value) if format == "General" else show_moment(value, format)
    if isinstance(value, int | float) and math.isfinite(value):
        return show_number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), format)
    return cell_text(value)


@lru_cache(1024)
def sections_of(format: str) -> list[Section]:
    """Parse a format."""
    sections = [Section([], [], [])]
    for found in _PART.finditer(format[:LONGEST_FORMAT]):
        parts, conditions, options = sections[-1]
        if found["code"] == ";":
            sections.append(Section([], [], []))
        elif found["code"]:
            parts.append(Part(found["code"].lower(), found["code"]))
        elif (inside := found["bracket"]) is None:
            parts.append(Part("", found["quoted"] or found["escaped"] or found["other"] or " " * bool(found["blank"])))
        elif condition := _CONDITION.fullmatch(inside):
            conditions.append((condition[1], float(condition[2])))
        elif re.fullmatch("(?i)h+|m+|s+", inside):
            parts.append(Part(f"[{inside[0].lower()}]", inside))
        elif inside.startswith("$"):
            currency, _, locale = inside[1:].partition("-")
            parts.append(Part("", currency))
            options += [f"-{locale}"] * bool(locale)
        elif not _COLOUR.fullmatch(inside):
            options.append(inside)
    return sections


def section_for(number: float, format: str) -> tuple[Section, bool]:
    """Return the section that shows a number, and whether a minus sign is still to be put before it."""
    sections = [section for section in sections_of(format)[:3] if not section.has("@")] or sections_of("General")
    # With no conditions, two sections are for >= 0 and < 0, and three for > 0, < 0 and the rest.
    usual = [[], [], [(">=", 0.0), ("<", 0.0)], [(">", 0.0), ("<", 0.0)]][len(sections)]
    is_conditional = any(section.conditions for section in sections)
    for place, section in enumerate(sections):
        is_last = place == len(sections) - 1
        tests = section.conditions or ([] if is_last and is_conditional else usual[place : place + 1])
        if all(_TESTS[test](number, limit) for test, limit in tests):
            is_negative = any(
                (test == "<" and limit <= 0) or (test in ("<=", "=") and limit < 0) for test, limit in tests
            )
            if number >= 0 or not is_negative:
                return section, number < 0
            # A section for negative numbers may say so with brackets or words. A colour alone would be lost.
            return section, section.marks() <= section_for(-number, format)[0].marks()
    return sections_of("General")[0], number < 0


def show_number(number: Decimal, format: str) -> str:
    """Return the number as the sheet shows it, less any padding. Raises `UnshownError` for a format that is unknown."""
    section, is_negative = section_for(float(number), format)
    if any(not option.startswith("-") for option in section.options):
        raise UnshownError
    parts, number = section.parts, abs(number)
    codes = [part.code for part in parts]
    if section.has("general") or not section.has(*DIGITS):
        text = "".join(f"{number:f}" if code == "general" else literal for code, literal in parts)
        is_negative &= section.has("general")
    elif re.search(r"[0#?]/[\d#?]", "".join(code or literal[:1] for code, literal in parts)):
        text = _fraction(number, parts)
    elif exponent := next((at for at, code in enumerate(codes) if code in ("e+", "e-")), None):
        text = _scientific(number, parts[:exponent], parts[exponent], parts[exponent + 1 :])
    else:
        text, number = _fixed(number.scaleb(2 * codes.count("%")), parts)
    return "-" * (is_negative and number != 0) + text.strip()


def _fixed(number: Decimal, parts: Sequence[Part]) -> tuple[str, Decimal]:
    """Return the number in a format such as `#,##0.00`, and the number as it was rounded."""
    codes = [part.code for part in parts]
    places = [at for at, code in enumerate(codes) if code in DIGITS]
    if not places:
        raise UnshownError
    point = codes.index(".") if "." in codes else len(codes)
    whole, fraction = [at for at in places if at < point], [at for at in places if at > point]
    commas = [at for at, code in enumerate(codes) if code == "," and at and codes[at - 1] in (*DIGITS, ",")]
    is_grouped = any(whole and at < whole[-1] for at in commas)
    # A comma after the last digit divides by a thousand.
    number = number.scaleb(-3 * sum(not whole or at > whole[-1] for at in commas))
    number = number.quantize(Decimal(1).scaleb(-len(fraction)), context=_EXACT)
    units, _, decimals = f"{number:f}".partition(".")
    texts = ["" if at in commas or at in places else part.text for at, part in enumerate(parts)]

    least = next((len(whole) - turn for turn, at in enumerate(whole) if codes[at] == "0"), 0)
    digits = list(units.lstrip("0").zfill(least))
    for place in range(len(digits) - 4, -1, -3) if is_grouped else ():
        digits[place] += ","
    for at in reversed(whole):
        texts[at] = "".join(digits) if at == whole[0] else digits.pop() if digits else ""
    least = max((turn for turn, at in enumerate(fraction, 1) if codes[at] == "0"), default=0)
    decimals = decimals.rstrip("0").ljust(least, "0")
    for at, digit in zip(fraction, decimals, strict=False):
        texts[at] = digit
    if point < len(codes):
        texts[point] = ("" if whole else "".join(digits)) + "." * bool(decimals or not fraction)
    return "".join(texts), number


def _scientific(number: Decimal, before: Sequence[Part], sign: Part, after: Sequence[Part]) -> str:
    """Return the number in a format such as `0.00E+00`, whose parts stand before and after the `E+`."""
    codes = [part.code for part in before]
    step = max(sum(code in DIGITS for code in codes[: codes.index(".") if "." in codes else None]), 1)
    power = number.adjusted() // step * step if number else 0
    if _fixed(number.scaleb(-power), before)[1] >= 10**step:
        power += step
    mark = sign.text[0] + ("-" if power < 0 else sign.text[1].strip("-"))
    return _fixed(number.scaleb(-power), before)[0] + mark + _fixed(Decimal(abs(power)), after)[0]


def _fraction(number: Decimal, parts: Sequence[Part]) -> str:
    """Return the number in a format such as `# ?/?` or `# ?/8`."""
    shape = "".join(text if code in (*DIGITS, "/") or text in tuple("123456789 ") else "x" for code, text in parts)
    if not (found := re.fullmatch(r"[x ]*(([0#?]+ +)?[0#?]+/([1-9]\d{0,5}|[0#?]{1,6}))[x ]*", shape)):
        raise UnshownError
    if found[3][0] in DIGITS:
        top, bottom = Fraction(number).limit_denominator(10 ** len(found[3]) - 1).as_integer_ratio()
    else:
        top, bottom = int(number * int(found[3]) + Decimal("0.5")), int(found[3])
    whole, top = divmod(top, bottom) if found[2] else (0, top)
    text = f"{whole or ''} {top}/{bottom}".strip() if top else str(whole)
    return "".join(part.text for part in (*parts[: found.start(1)], Part("", text), *parts[found.end(1) :]))


def show_moment(value: Moment, format: str) -> str:
    """Return a whole date in ISO 8601, since its format depends on the viewer; and anything else as it is shown."""
    section = sections_of(format)[0]
    parts = _with_minutes(section.parts)
    kinds = {"y" if code[0] in "eb" else code[0] for code, _ in parts if code and code not in ("ddd", "dddd")}
    if isinstance(value, datetime.timedelta):
        return "-" * (value.days < 0) + _written(_ZERO + abs(value), parts, section)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_ZERO, value)
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    clock = _rounded(value, 0).strftime("%H:%M:%S" if "s" in kinds else "%H:%M")
    if kinds >= {"y", "m", "d"}:
        return _rounded(value, 0).date().isoformat() + f" {clock}" * ("h" in kinds)
    if re.fullmatch("h+:nn(:ss)?", "".join(code or text for code, text in parts)):
        return clock
    return _written(value, parts, section)


def _with_minutes(parts: Sequence[Part]) -> list[Part]:
    """Return the parts with `n` for each `m` that means minutes, as it does after hours or before seconds."""
    places = [at for at, part in enumerate(parts) if re.match(r"\[?[ymdhs]", part.code)]
    letters, marked = ["", *(parts[at].code.strip("[")[0] for at in places), ""], list(parts)
    for turn, at in enumerate(places):
        if parts[at].code in ("m", "mm") and (letters[turn] == "h" or letters[turn + 2] == "s"):
            marked[at] = parts[at]._replace(code="n" * len(parts[at].code))
    return marked


def _rounded(moment: datetime.datetime, decimals: int) -> datetime.datetime:
    step = 10 ** (6 - decimals)
    microseconds = (moment.microsecond + step // 2) // step * step
    return moment + datetime.timedelta(microseconds=microseconds - moment.microsecond)


def _written(moment: datetime.datetime, parts: Sequence[Part], section: Section) -> str:
    """Return a date, a time or a duration with each of the format's codes filled in."""
    if any(not option.startswith("-") for option in section.options):
        raise UnshownError
    moment = _rounded(moment, min(sum(part.code == "0" for part in parts), 6))
    decimals, names = iter(f"{moment.microsecond:06}"), _locale(section)
    hour = (moment.hour - 1) % 12 + 1 if section.has("am/pm", "a/p") else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}
    texts = []
    for code, text in parts:
        width = "abbreviated" if len(code) == 3 else "narrow" if len(code) == 5 else "wide"
        if code in ("am/pm", "a/p"):
            text = text.split("/")[moment.hour >= 12]
        elif code.startswith("["):
            text = str(int((moment - _ZERO).total_seconds()) // _SECONDS[code[1]]).zfill(len(text))
        elif code.startswith("y"):
            text = f"{moment.year:04}"[0 if len(code) > 2 else 2 :]
        elif code.startswith("mmm"):
            text = names.months["stand-alone"][width][moment.month]
        elif code.startswith("ddd"):
            text = names.days["format"][width][moment.weekday()]
        elif code[:1] in numbers:
            text = str(numbers[code[0]]).zfill(min(len(code), 2))
        elif code == "0":
            text = next(decimals, "0")
        elif code.isalpha():  # An era, or another calendar.
            raise UnshownError
        texts.append(text)
    return "".join(texts).strip()


def _locale(section: Section) -> Locale:
    """Return the language of the names of months and days, which is English unless the format names one."""
    tag = next((option[1:] for option in section.options), "en")
    if re.fullmatch("[0-9A-Fa-f]{3,}", tag):
        tag = locale.windows_locale.get(int(tag, 16), "")
    try:
        return Locale.parse(tag.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise UnshownError from None
