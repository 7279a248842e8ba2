"""A table once its columns have roles and types, and its rows have partitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from xlnn.arrays import Floats, Ints

PARTITIONS = ("training", "validation", "test")
UNKNOWN = -1.0
"""In place of a level's position: a level that the table never had."""


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Literal["number", "date", "boolean", "category"] = "number"
    levels: tuple[str, ...] = ()
    """Every level of a category in the whole table, sorted. A gap is not among them."""
    role: Literal["", "time", "group"] = field(default="", kw_only=True)
    """A level of a group that the model never saw is a new group, and is scored as the average level."""
    unit: str = field(default="", kw_only=True)
    """The currency sign that the column's amounts were written with. A new cell with another one is refused."""
    gap_codes: tuple[float | str, ...] = field(default=(), kw_only=True)
    """Numbers, and words in lower case, that stand for a gap in this column, such as -999."""


@dataclass(frozen=True)
class Dataset:
    """`x` is (rows, inputs) and `y` is (rows, targets). Rows without a target are not here.

    In `x`, a date is its day count in Excel's 1900 system, TRUE is 1, a level is its position in `levels`, and a gap of
    any kind is NaN. Everything that predicts takes rows in this form.
    """

    inputs: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    x: Floats
    y: Floats
    records: Ints
    """Each row's number in the table, from 1."""
    parts: Mapping[str, Ints]
    """The rows of each of PARTITIONS, in the table's order. Validation and test may be empty."""
    notes: tuple[str, ...] = ()
