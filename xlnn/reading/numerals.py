"""Numbers as people write them: decimal commas, thousands marks, currency, percent and accounting negatives."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats, Objects
from xlnn.reading.grid import TEXT
from xlnn.reading.labels import INVISIBLE

_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|[£¥￥¢฿\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL"
    r"|MXN|ZAR|SGD|HKD|KRW|TRY|RUB|HUF|RON|AED|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|Rp\.?|元|円"
)
_MINUS = r"\-−–"
_GROUP = " '’\u00a0\u202f\u2009"
_NUMERAL = re.compile(
    rf"(?:'|(?P<wrapped>=\"))?(?P<front>(?:[(+{_MINUS}\s%]|{_CURRENCY})*)"
    rf"(?P<digits>[.,]?[09](?:[09]|[.,](?![{_MINUS}])|[{_GROUP}](?=[09]))*)(?P<exponent>[eE][-+]?[09]+)?"
    rf"(?P<no_cents>[.,][{_MINUS}]{{1,2}})?(?P<back>(?:[)\-\s%]|{_CURRENCY})*)(?(wrapped)\")"
)
_DIGITS = {
    "point": re.compile(rf"(?:[09]*|9[09]{{0,2}}(?:[,{_GROUP}][09]{{3}})+|99?(?:,99)+,999)(?:\.[09]*)?"),
    "comma": re.compile(rf"(?:[09]*|9[09]{{0,2}}(?:[.{_GROUP}][09]{{3}})+)(?:,[09]+)?"),
}
_DASH = re.compile(rf"(?:{_CURRENCY})?\s*[{_MINUS}—]{{1,3}}\s*(?:{_CURRENCY})?")
_EXACT_DIGITS = 15
_LONGEST_PLAIN = 26
_PROOF_ROWS = 100
_PROVES_POINT = re.compile(r"\.(?!\d{3}($|[eE]))|(\d{4}|\b0)\.")
_LEADING_ZERO = re.compile(rb"0(?<![0-9.,]0)")
_NINES = bytes.maketrans(b"012345678\xff", b"9999999990")
# East Asian keyboards type full-width digits, which Excel takes as numbers.
_WIDE = re.compile(f"[０-９{INVISIBLE}]")
_NARROW = str.maketrans("０１２３４５６７８９．，－＋％／：", "0123456789.,-+%/:", INVISIBLE)


class Spelling(NamedTuple):
    """How the numerals of one shape are written."""

    marks: tuple[str, ...]
    """The decimal marks, of point and comma, with which they can be read."""
    punctuation: str = ""
    """Which of . and , they hold."""
    negative: bool = False
    percent: bool = False
    currency: str = ""
    bare: bool = False
    """Nothing but digits, a sign, a decimal mark or an exponent."""
    code: bool = False
    """Whole, with leading zeros or more digits than a number keeps."""


def shapes(texts: list[str]) -> list[str]:
    """Each text with 9 for every digit but a leading 0. A million numerals have a handful of shapes."""
    marked = _LEADING_ZERO.sub(b"\xff", _joined(texts).encode(errors="replace"))
    return marked.translate(_NINES).decode().split("\0")


def plain_amounts(texts: NDArray[Any]) -> tuple[Floats, bool] | None:
    """The values in one step, if the texts are as a program writes numbers, and whether any has a decimal point."""
    try:
        texts = texts.astype(TEXT, copy=False)
        lengths = np.strings.str_len(texts)
        if lengths.max() > _LONGEST_PLAIN:
            return None
        joined = b"\0" + texts.astype(f"S{lengths.max() + 1}").tobytes()
        if joined.translate(None, b"0123456789.-+eE\0") or re.search(rb"\x000[0-9]", joined):
            return None
        values = np.full(len(texts), np.nan)
        filled = slice(None) if lengths.all() else lengths > 0
        values[filled] = texts[filled].astype(float)
    except ValueError:  # a text that is not ASCII, or not a number
        return None
    first, pointed = texts[:_PROOF_ROWS].tolist(), b"." in joined
    if pointed and 10 * sum(map(bool, map(_PROVES_POINT.search, first))) < len(first):
        return None
    return None if (np.abs(values) >= 10**_EXACT_DIGITS).any() else (values, pointed)


def trimmed(texts: list[str]) -> Objects:
    """The texts as their shapes stand for them, without outer spaces."""
    if "".join(texts).encode(errors="replace").translate(None, b"0123456789.,-"):
        texts = list(map(str.strip, _joined(texts).split("\0")))
    return np.array(texts, object)


def _joined(texts: list[str]) -> str:
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", " ") for text in texts)
    return joined.translate(_NARROW) if ("\x1a" in joined or not joined.isascii()) and _WIDE.search(joined) else joined


def currency_shown(number_format: str) -> str:
    """The sign in one of Excel's number formats, such as "$"#,##0 or 0.00 [$€-407]. Empty if it has none."""
    text = re.sub(r"\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|[\\\"]", lambda match: match[1] or "", number_format)
    found = re.search(rf"(?<![^\W\d])(?:{_CURRENCY})(?![^\W\d])", text)
    return found[0] if found else ""


def is_dash(shape: str) -> bool:
    return bool(_DASH.fullmatch(shape))


def spelling(shape: str) -> Spelling | None:
    """None where texts of this shape are not numerals."""
    match = _NUMERAL.fullmatch(shape)
    # 01.2020 is a month, and no number is written so.
    if not match or shape == "09.9999":
        return None
    _, front, digits, exponent, no_cents, back = match.groups("")
    # The dash of a price such as 300.- stands for its decimals, and is no minus.
    in_full = digits + (no_cents and f"{no_cents[0]}99")
    marks = tuple(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(in_full))
    currencies = re.findall(_CURRENCY, front + back)
    signs = re.sub(rf"{_CURRENCY}|[\s%]", "", f"{front}9{back}")
    percents = (front + back).count("%")
    bare = shape in (f"{sign}{digits}{exponent}" for sign in ("", "-", "+")) and not set(digits) & set(_GROUP)
    if not marks or len(currencies) + percents > 1 or not re.fullmatch(rf"[+{_MINUS}]?9|9-|\(9\)", signs):
        return None
    if exponent and (percents or currencies or no_cents):
        return None
    if len(marks) > 1 and currencies and currencies[0] in "$£¥￥₹":
        marks = ("point",) if "," in digits else marks
    punctuation = "".join(mark for mark in ".," if mark in digits)
    code = shape.isdigit() and len(shape) > 1 and (shape[0] == "0" or len(shape) > _EXACT_DIGITS)
    return Spelling(marks, punctuation, signs not in ("9", "+9"), bool(percents), "".join(currencies), bare, code)


def amounts(texts: Objects, written: Spelling, mark: str) -> Floats:
    """The values of numerals that share a spelling."""
    if written.bare and mark == "point" and "," not in written.punctuation:
        return texts.astype(float)
    joined = "\0".join(texts.tolist())
    if written.currency:
        joined = joined.replace(written.currency, "")
    joined = joined.replace(".", "").replace(",", ".") if mark == "comma" else joined
    joined = re.sub(r"[^0-9.eE\0](?<![eE]-)", "", joined)
    # Moving the exponent gives 7.6% the very bits of 0.076, which a division does not.
    if written.percent:
        joined = joined.replace("\0", "e-2\0") + "e-2"
    values = np.array(joined.split("\0"), dtype=float)
    return 0.0 - values if written.negative else values
