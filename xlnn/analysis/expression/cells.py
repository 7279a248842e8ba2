"""The values of a formula in many rows at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xlnn.arrays import Bools, Floats, Ints, Objects

Value = float | bool | str | None

# The kinds of value. The first three are in the order in which Excel sorts them. UNSURE stands for a result that only
# Excel knows. It spreads as the errors after it do, but nothing catches it.
NUMBER, TEXT, LOGICAL, BLANK, UNSURE, DIV0, VALUE, NUM, NA, NULL, REF = range(11)
ERRORS = {"#DIV/0!": DIV0, "#VALUE!": VALUE, "#NUM!": NUM, "#N/A": NA, "#NULL!": NULL, "#REF!": REF}
_KINDS = {float: NUMBER, str: TEXT, bool: LOGICAL, type(None): BLANK}


class CellError(str):
    """An error that a formula gives, such as #DIV/0!."""


class Cells(NamedTuple):
    """Each array is (rows of the table, height of a range, its width), with a length of 1 where nothing changes."""

    kind: Ints
    number: Floats
    """1 for TRUE, and 0 for FALSE and a blank."""
    text: Objects = np.full((1, 1, 1), "", object)
    in_range: bool = False
    """Whether these are cells of the sheet, whose text and blanks SUM and its like pass over."""

    @classmethod
    def of(cls, kind: ArrayLike, number: ArrayLike = 0.0) -> "Cells":
        return cls(np.array(kind, np.intp, copy=None, ndmin=3), np.array(number, float, copy=None, ndmin=3))

    @classmethod
    def read(cls, values: Sequence[Value] | Floats, shape: tuple[int, int, int] = (1, 1, 1)) -> "Cells":
        """In an array of numbers, NaN is a blank."""
        if isinstance(values, np.ndarray):
            gaps = np.isnan(values := values.reshape(shape))
            return cls.of(np.where(gaps, BLANK, NUMBER), np.where(gaps, 0, values))
        return cls(
            np.reshape([_KINDS[type(value)] for value in values], shape),
            np.reshape([float(value) if isinstance(value, float | bool) else 0.0 for value in values], shape),
            np.array([value if isinstance(value, str) else "" for value in values], object).reshape(shape),
        )

    @classmethod
    def joined(cls, pieces: Iterable["Cells"], axis: int) -> "Cells":
        kind, number, text = zip(*(piece.spread() for piece in pieces), strict=True)
        return cls(np.concatenate(kind, axis), np.concatenate(number, axis), np.concatenate(text, axis))

    def spread(self) -> tuple[Ints, Floats, Objects]:
        kind, number, text = np.broadcast_arrays(self.kind, self.number, self.text)
        return kind, number, text

    def where(self, condition: Bools, other: "Cells") -> "Cells":
        """These cells, with the other's where the condition holds."""
        kind, number = np.where(condition, other.kind, self.kind), np.where(condition, other.number, self.number)
        return Cells(kind, number, self.text if other.text is self.text else np.where(condition, other.text, self.text))

    def unless_errors(self, *arguments: "Cells") -> "Cells":
        """These cells, with the first of the arguments' errors where they have any."""
        kind = self.kind
        for argument in reversed(arguments):
            kind = np.where(argument.kind >= UNSURE, argument.kind, kind)
        return Cells(kind, self.number, self.text)

    def values(self) -> list[Value]:
        """As a cell shows them, in which a blank result is 0."""
        kind, number, text = self.spread()
        values = np.where(kind == TEXT, text, np.where(kind == LOGICAL, (number != 0).astype(object), number + 0.0))
        for name, error in ERRORS.items():
            values[kind == error] = np.array([CellError(name)], object)
        return list(values.ravel())
