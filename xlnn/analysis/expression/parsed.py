"""The simulation's expression: how it names columns, and the form that it takes once it is read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Value = float | bool | str | None

HINTS = (
    "The expression is an Excel formula, worked out for each synthetic row. Write its functions in English.",
    "[@Name] is the row's value in that column, and the output's name is its prediction: [@Price]-0.1*[@KM]",
    'Text goes in double quotes: IF([@Fuel]="Diesel",0.9,1)*[@Price]',
    "[Name] is the whole column: [@Price]-AVERAGE([Price])",
    "Your own cells need their sheet's name, or a defined name: [@Price]*(1+Rates!B2)",
)


def reference(name: str) -> str:
    """How a row's value in the column of that heading is written, as in an Excel table."""
    escaped = re.sub(r"[\[\]#'@]", r"'\g<0>", name)
    return f"[@{name}]" if name.isalnum() else f"[@[{escaped}]]"


class Place(NamedTuple):
    """Columns `first` to `last` in this row or in all rows, or the cell of total number `first`."""

    kind: Literal["row", "all", "total"]
    first: int
    last: int


@dataclass(frozen=True)
class Template:
    """A formula as a file spells it, with places in it that have no address yet."""

    parts: tuple[str | Place, ...]
    array: bool
    """Whether it must be an array formula, which cuts no range down to the formula's own row."""

    def fill(self, address: Callable[[Place], str]) -> str:
        return "".join(address(part) if isinstance(part, Place) else part for part in self.parts)

    @property
    def places(self) -> list[Place]:
        return [part for part in self.parts if isinstance(part, Place)]


@dataclass(frozen=True)
class Expression:
    text: str
    headings: tuple[str, ...]
    row: Template
    totals: tuple[Template, ...]
    """The parts that are the same in every row, such as AVERAGE([Price]). Each gets one cell."""
    functions: frozenset[str]
    uncomputed: frozenset[str]
    """Those of the functions that only Excel can compute, or that even Excel has only if the user defines them."""
    sheets: frozenset[str]
    names: frozenset[str]
    """The user's own sheets and defined names that it reads."""
    quadratic: bool
    """Whether it passes over a column once for each cell of a column, as COUNTIF([Town],[Town]) does."""

    @property
    def columns(self) -> set[int]:
        """The positions of the columns that it reads."""
        places = [place for part in (self.row, *self.totals) for place in part.places if place.kind != "total"]
        return {at for place in places for at in range(place.first, place.last + 1)}


class CellError(str):
    """An error that a formula gives, such as #DIV/0!."""


class Result(NamedTuple):
    """The value of each row and of each total or, when they are left for Excel to compute, why."""

    values: Sequence[Value] = ()
    totals: Sequence[Value] = ()
    left_because: str | None = None
