"""The operators and functions that xlnn computes, by Excel's rules. Tests hold each to other formula engines."""

import re
from collections.abc import Callable
from functools import partial, reduce
from operator import eq, ge, gt, le, lt, ne

import numpy as np
from numpy.typing import ArrayLike

from xlnn.analysis.expression.cells import BLANK, DIV0, LOGICAL, NA, NUM, NUMBER, TEXT, UNSURE, VALUE, Cells
from xlnn.arrays import Floats

Function = Callable[..., Cells]

_FALSE, _ZERO = Cells.of(LOGICAL), Cells.of(NUMBER)
_may_be_number = np.vectorize(lambda text: bool(re.search(r"(?i)\d|true|false", text)), [bool])
_lower = np.vectorize(str.lower, [object])
_digits = np.vectorize("{:.15g}".format, [object])


def _as_number(cells: Cells) -> Cells:
    """Whether text such as 1,5 is a number depends on the user's region."""
    if (text := cells.kind == TEXT).any():
        return cells.where(text, Cells.of(np.where(_may_be_number(cells.text), UNSURE, VALUE)))
    return cells


def _fifteen_digits(x: Floats) -> Floats:
    """Excel compares and rounds a number as it shows it, so that 0.1+0.2=0.3 holds."""
    scale = 10.0 ** (14 - np.floor(np.log10(np.abs(x))))
    return np.where(np.isfinite(scale), np.round(x * scale) / scale, x)


def _numeric(function: Callable[..., Floats], fault: Callable[..., ArrayLike] = lambda *_: NUMBER) -> Function:
    """`fault` gives the error, if any, that the arguments cause. Any other result that is no number is #NUM!."""

    def apply(*arguments: Cells) -> Cells:
        arguments = tuple(map(_as_number, arguments))
        numbers = [argument.number for argument in arguments]
        result, faults = function(*numbers), Cells.of(fault(*numbers))
        return Cells.of(np.where(np.isfinite(result), NUMBER, NUM), result).unless_errors(*arguments, faults)

    return apply


def _power_fault(x: Floats, y: Floats) -> ArrayLike:
    """Excel has rules of its own for 0^0 and for the odd roots of negative numbers."""
    odd_root = (y % 1 > 0) & (np.abs(1 / y % 2 - 1) < 1e-9)
    return np.where(((x == 0) & (y <= 0)) | ((x < 0) & odd_root), UNSURE, NUMBER)


def _mod_fault(x: Floats, y: Floats) -> ArrayLike:
    """Engines differ where rounding leaves a near multiple, as in MOD(1,0.1), and on very large quotients."""
    near_multiple = (x % y != 0) & (np.abs(x / y - np.round(x / y)) < 1e-12 * np.abs(x / y))
    return np.select([y == 0, near_multiple | (np.abs(x / y) > 1e12)], [DIV0, UNSURE])


def _rounding(whole: Callable[[Floats], Floats]) -> Function:
    def rounded(x: Floats, digits: Floats) -> Floats:
        up, down = 10.0 ** np.maximum(np.trunc(digits), 0), 10.0 ** np.maximum(-np.trunc(digits), 0)
        return np.asarray(np.sign(x) * whole(_fifteen_digits(np.abs(x) * up / down)) / up * down)

    return _numeric(rounded, lambda x, digits: np.where(np.abs(digits) > 15, UNSURE, NUMBER))


def _calendar(unit: str, within: str, first: int) -> Function:
    def part(days: Floats) -> Floats:
        day = np.datetime64("1899-12-30") + np.floor(days).astype("timedelta64[D]")
        start = day.astype(f"datetime64[{within}]") if within else np.datetime64("1970")
        return np.asarray((day.astype(f"datetime64[{unit}]") - start).astype(float) + first)

    # Excel's calendar has a 29 February 1900, and ends with the year 9999.
    return _numeric(part, lambda days: np.where((days < 61) | (days > 2958465), UNSURE, NUMBER))


def _compare(holds: Callable[..., ArrayLike], a: Cells, b: Cells) -> Cells:
    """A blank is 0, FALSE or empty text, as the other side is. The order of two texts depends on the region."""
    left, right = np.where(a.kind == BLANK, b.kind, a.kind), np.where(b.kind == BLANK, a.kind, b.kind)
    order = np.where(left == right, _fifteen_digits(a.number) - _fifteen_digits(b.number), left - right)
    kind = np.array(LOGICAL)
    if (texts := (left == TEXT) & (right == TEXT)).any():
        order = np.where(texts, _lower(a.text) != _lower(b.text), order)
        if holds not in (eq, ne):
            kind = np.where(texts & (order != 0), UNSURE, LOGICAL)
    return Cells.of(kind, holds(order, 0)).unless_errors(a, b)


def _as_text(cells: Cells) -> Cells:
    """TRUE is translated, and very small and large numbers have forms of their own."""
    number, size = cells.kind == NUMBER, np.abs(cells.number)
    unsure = (cells.kind == LOGICAL) | (number & (size != 0) & ((size < 1e-4) | (size >= 1e14)))
    text = np.where(number, _digits(cells.number + 0.0), cells.text)
    return Cells(np.where(unsure, UNSURE, TEXT), _ZERO.number, text).unless_errors(cells)


def _join(a: Cells, b: Cells) -> Cells:
    a, b = _as_text(a), _as_text(b)
    return a._replace(text=a.text + b.text).unless_errors(a, b)


def _if(condition: Cells, then: Cells, otherwise: Cells = _FALSE) -> Cells:
    return otherwise.where(condition.number != 0, then).unless_errors(_as_number(condition))


def _ifs(*pairs: Cells) -> Cells:
    return reduce(lambda rest, at: _if(pairs[at - 2], pairs[at - 1], rest), range(len(pairs), 0, -2), Cells.of(NA))


def _summary(function: Callable[..., ArrayLike], fewest: int = 0, fault: int = DIV0, kind: int = NUMBER) -> Function:
    """`function` gets (rows, values), with NaN for those that it passes over. Fewer than `fewest` give `fault`."""

    def apply(*arguments: Cells) -> Cells:
        rows = max(len(part) for argument in arguments for part in argument[:3])
        kinds, numbers = [], []
        for argument in arguments:
            own, number, _ = argument.spread()
            counts = (own == NUMBER) | (own == kind)
            if not argument.in_range:
                # Whether such a value counts depends on whether it came from a cell.
                doubtful = (own == BLANK) | ((own < BLANK) & ~counts & (own[0].size == 1))
                own = np.where(doubtful, UNSURE, own)
            kinds.append(np.broadcast_to(own.reshape(len(own), -1), (rows, own[0].size)))
            numbers.append(np.broadcast_to(np.where(counts, number, np.nan).reshape(len(own), -1), kinds[-1].shape))
        found, x = np.hstack(kinds), np.hstack(numbers)
        count = np.isfinite(x).sum(axis=1)
        result, enough = np.zeros(rows), count >= max(fewest, 1)
        result[enough] = function(x[enough], axis=1)
        own = np.where(count < fewest, fault, np.where(np.isfinite(result), kind, NUM))
        first_error = found[np.arange(rows), (found >= UNSURE).argmax(axis=1)]
        return Cells.of(np.where(first_error >= UNSURE, first_error, own)[:, None, None], result[:, None, None])

    return apply


def _sumproduct(*ranges: Cells) -> Cells:
    if len({cells.spread()[0].shape[1:] for cells in ranges}) > 1:
        return Cells.of(VALUE)
    numbers = [cells.where(np.isin(cells.kind, (TEXT, LOGICAL, BLANK)), _ZERO) for cells in ranges]
    return SUMMARIES["SUM"](reduce(BY_ITEM["*"], numbers))


def _rank(value: Cells, among: Cells, rising: Cells = _ZERO) -> Cells:
    numbers, sign = np.where(among.kind == NUMBER, among.number, np.nan), np.where(rising.number, -1, 1)
    ahead = (sign * numbers > sign * value.number).sum(axis=(1, 2), keepdims=True)
    found = (numbers == value.number).any(axis=(1, 2), keepdims=True) & (value.kind == NUMBER)
    single = value.spread()[0][0].size == rising.spread()[0][0].size == 1
    return Cells.of(np.where(found & single, NUMBER, UNSURE), ahead + 1).unless_errors(value, _as_number(rising))


COMPARISONS = {"=": eq, "<>": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "negate": np.negative}
_MATHEMATICS = {"ABS": np.abs, "SIGN": np.sign, "EXP": np.exp, "LN": np.log, "LOG10": np.log10, "SQRT": np.sqrt}
BY_ITEM: dict[str, Function] = {
    **{sign: partial(_compare, holds) for sign, holds in COMPARISONS.items()},
    **{name: _numeric(function) for name, function in (_ARITHMETIC | _MATHEMATICS).items()},
    **dict.fromkeys(["^", "POWER"], _numeric(np.power, _power_fault)),
    "/": _numeric(np.divide, lambda x, y: np.where(y == 0, DIV0, NUMBER)),
    "%": _numeric(lambda x: x / 100),
    "&": _join,
    "LOG": _numeric(
        lambda x, base=10: np.log10(x) / np.log10(base),
        lambda x, base=10: np.where(np.isin(base, (0, 1)), UNSURE, NUMBER),
    ),
    "MOD": _numeric(lambda x, y: x - y * np.floor(x / y), _mod_fault),
    "INT": _numeric(lambda x: np.floor(_fifteen_digits(x))),
    "ROUND": _rounding(lambda x: np.floor(x + 0.5)),
    "ROUNDUP": _rounding(np.ceil),
    "ROUNDDOWN": _rounding(np.floor),
    "YEAR": _calendar("Y", "", 1970),
    "MONTH": _calendar("M", "Y", 1),
    "DAY": _calendar("D", "M", 1),
    "PI": lambda: Cells.of(NUMBER, np.pi),
    "NA": lambda: Cells.of(NA),
    "IF": _if,
    "IFS": _ifs,
    "IFERROR": lambda value, otherwise: value.where(value.kind > UNSURE, otherwise),
    "NOT": lambda value: Cells.of(LOGICAL, value.number == 0).unless_errors(_as_number(value)),
}
"""Those that work on one value at a time, and on a range item by item."""
SUMMARIES: dict[str, Function] = {
    "SUM": _summary(np.nansum),
    "MIN": _summary(np.nanmin),
    "MAX": _summary(np.nanmax),
    "AVERAGE": _summary(np.nanmean, 1),
    "MEDIAN": _summary(np.nanmedian, 1, NUM),
    "STDEV": _summary(partial(np.nanstd, ddof=1), 2),
    "STDEV.S": _summary(partial(np.nanstd, ddof=1), 2),
    "STDEV.P": _summary(np.nanstd, 1),
    "AND": _summary(np.all, 1, VALUE, LOGICAL),
    "OR": _summary(lambda x, axis: np.any(np.abs(x) > 0, axis), 1, VALUE, LOGICAL),
    "SUMPRODUCT": _sumproduct,
    **dict.fromkeys(["RANK", "RANK.EQ"], _rank),
}
"""Those that make one value of whole ranges."""
FUNCTIONS = BY_ITEM | SUMMARIES
