"""A checksum of cells that tells typing from saving.

Excel and LibreOffice round numbers to 15 digits, and spell texts and formulas in their own ways. So each cell gets a
code of 64 bits that those changes leave nearly as it is, and the checksum is a weighted sum of the codes.
"""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.report.render.blocks import Formula

Codes = NDArray[np.int64]
Places = NDArray[np.int64]
"""Rows or columns, from 0."""

_ROUNDING = 128
"""Rounding a number to 15 digits moves its code by less than this."""
_HEAVIEST = 2048
_SHORT_CODES = 2**24 - 3
"""A prime, since the codes of round numbers end in many zeros."""
_TINY = 1e-300
"""Excel takes the very smallest numbers for 0."""
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd-\uffff]")
_RELATIVE_ROW = re.compile(r"(\$[A-Z]+)\d+")
_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"]|"")*")
    | (?P<truth>TRUE|FALSE)\b(?:\(\))?
    | (?:_XL\w+\.)*(?P<function>[^\W\d][\w.]*\()
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)
    | (?P<fixed>\$[A-Z]+\$\d+)
    | (?:'(?:[^']|'')*'|\[[^]]*\]+|[\w.$\#!])+(?::[\w$]+)?
    | (?P<sign>[-+*/^&<>=%])""",
    re.VERBOSE,
)


@dataclass
class Checksum:
    """The same for the same cells, in whatever order and portions they are added."""

    total: int = 0
    count: int = 0

    def add(self, rows: Places, columns: Places, codes: Codes) -> None:
        self.total = _wrapped(self.total + int((_weights(rows, columns) * (codes + 2**62)).sum()))
        self.count += len(codes)

    def matches(self, other: "Checksum") -> bool:
        """The weights have random signs, so the errors of rounding add up as the root of their number."""
        allowed = 4 * _ROUNDING * _HEAVIEST * math.sqrt(self.count)
        return self.count == other.count and abs(_wrapped(self.total - other.total)) <= allowed


def number_codes(numbers: Floats) -> Codes:
    """A number's own bits, which are close for close numbers."""
    return np.where(np.abs(numbers) < _TINY, 0.0, numbers).astype(float).view(np.int64)


def codes_of(contents: Sequence[object]) -> Codes:
    """Of numbers, truth values, texts and formulas."""
    numbers = np.array([math.nan if isinstance(cell, str | Formula) else cell for cell in contents], float)
    codes, others = number_codes(numbers), np.flatnonzero(np.isnan(numbers))
    codes[others] = [_code(contents[at]) for at in others.tolist()]
    return codes


def short_codes(codes: Codes) -> list[int]:
    """Small enough to store one for each cell."""
    return list((codes % _SHORT_CODES).tolist())


def has_code(content: object, code: int | None) -> bool:
    """None is an empty cell, and its code."""
    if content is None or code is None:
        return content is None and code is None
    return abs(int(codes_of([content])[0]) - code) < _ROUNDING


def _code(content: object) -> int:
    if isinstance(content, Formula):
        # Without its row, a formula that fills a column is worked out once.
        return _formula_code(_RELATIVE_ROW.sub(r"\1", content.text))
    return _text_code(str(content))


@lru_cache(maxsize=8192)
def _text_code(text: str) -> int:
    seen = _UNSEEN.sub("", text[: limits.CELL_CHARACTERS])
    return int.from_bytes(hashlib.blake2b(seen.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=8192)
def _formula_code(formula: str) -> int:
    """Leaves out relative addresses, names and cells of other sheets, which change when something else is moved."""
    tokens = [token[token.lastgroup] for token in _TOKEN.finditer(formula.upper()) if token.lastgroup]
    return _text_code("=" + "|".join(map(_rounded, tokens)))


def _rounded(token: str) -> str:
    """In two steps, so that a number that lies halfway goes the same way whatever its last digits."""
    return f"{float(f'{float(token):.12g}'):.6g}" if token[0].isdecimal() or token[0] == "." else token


def _weights(rows: Places, columns: Places) -> Codes:
    """Odd, of either sign, and from half of _HEAVIEST up to it. The places are scrambled as in SplitMix64."""
    bits = (rows * limits.SHEET_COLUMNS + columns + 1).astype(np.uint64)
    for factor in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB:
        bits *= np.uint64(factor)
        bits ^= bits >> np.uint64(31)
    scrambled = bits.view(np.int64)
    sizes = scrambled % _HEAVIEST | _HEAVIEST // 2 | 1
    return np.where(scrambled < 0, -sizes, sizes)


def _wrapped(number: int) -> int:
    return int((number + 2**63) % 2**64 - 2**63)
