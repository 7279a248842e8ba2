"""A table once its columns have roles and types, and its rows have partitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.output_kind import Classes, classes_of

PARTITIONS = ("training", "validation", "test")
UNKNOWN = -1.0
"""In place of a level's position: a level that the table never had."""


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Literal["number", "date", "boolean", "category"] = "number"
    levels: tuple[str, ...] = ()
    """Every level of a category in the whole table, sorted. A gap is not among them.

    The target that stands for one class has that class alone, and a lone output of 0 and 1 has those two."""
    role: Literal["", "time", "group"] = field(default="", kw_only=True)
    """A level of a group that the model never saw is a new group, and is scored as the average level."""
    unit: str = field(default="", kw_only=True)
    """The currency sign that the column's amounts were written with. A new cell with another one is refused."""
    gap_codes: tuple[float | str, ...] = field(default=(), kw_only=True)
    """Numbers, and words in lower case, that stand for a gap in this column, such as -999."""


@dataclass(frozen=True)
class Rows:
    """`x` is (rows, inputs) and `y` is (rows, targets). The rest are (rows,), or None where the table has none.

    In `x`, a date is its day count in Excel's 1900 system, TRUE is 1, a level is its position in `levels`, and a gap of
    any kind is NaN. Everything that predicts takes rows in this form.
    """

    x: Floats
    y: Floats
    weight: Floats | None = None
    time: Floats | None = None
    group: Ints | None = None
    """Where no column is the group, it may be the position of the first row with the same inputs."""
    copy_of: Ints | None = None
    """A number that a row shares with its copies: in a Dataset, the position of the first of them."""
    label: Ints | None = None
    """The position of each row's class."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | slice) -> "Rows":
        arrays = [getattr(self, item.name) for item in fields(self)]
        return Rows(*(None if values is None else values[rows] for values in arrays))  # type: ignore[arg-type]

    @cached_property
    def units(self) -> Ints:
        """A number from 0 for each row. Rows that must not be parted, a group's or copies, have the same."""
        ties = self.copy_of if self.group is None else self.group
        return np.arange(len(self)) if ties is None else np.unique(ties, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1


@dataclass(frozen=True)
class Dataset:
    """Rows without a target are not here."""

    inputs: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    rows: Rows
    records: Ints
    """Each row's number in the table, from 1."""
    parts: Mapping[str, Ints]
    """The rows of each of PARTITIONS, in the table's order. Validation and test may be empty."""
    order: str = "automatic"
    """How the parts were drawn: a value of partition_order, or column. Automatic stands for a plain table's draw."""
    time: str | None = None
    group: str | None = None
    """The headings of the columns that gave the rows their time and their group."""
    time_is_date: bool = False
    notes: tuple[str, ...] = ()

    @property
    def x(self) -> Floats:
        return self.rows.x

    @property
    def y(self) -> Floats:
        return self.rows.y

    @property
    def classes(self) -> Classes | None:
        return classes_of(self.targets)

    @property
    def gives_classes(self) -> bool:
        """Whether a prediction is a class, and not a number."""
        return self.targets[0].kind == "category"

    @property
    def filled_parts(self) -> list[str]:
        """The partitions that have rows. A model is judged by the last."""
        return [name for name in PARTITIONS if len(self.parts[name])]

    def part(self, name: str) -> Rows:
        return self.rows.take(self.parts[name])

    @property
    def part_of_row(self) -> Ints:
        """Each row's position in PARTITIONS."""
        positions = np.zeros(len(self.rows), np.intp)
        for position, rows in enumerate(self.parts.values()):
            positions[rows] = position
        return positions
