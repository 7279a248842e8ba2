"""The simulation's expression: how it names columns, and the form that it takes once it is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xlnn.analysis.expression.cells import Cells

HINTS = (
    "The expression is an Excel formula, worked out for each synthetic row. Write its functions in English.",
    "[@Name] is the row's value in that column, and the output's name is its prediction: [@Price]-0.1*[@KM]",
    "The outcome is the prediction with an error like the model's own: [@[Outcome: Price]]-0.1*[@KM]",
    'Text goes in double quotes: IF([@Fuel]="Diesel",0.9,1)*[@Price]',
    "[Name] is the whole column: [@Price]-AVERAGE([Price])",
    "Your own cells need their sheet's name, or a defined name: [@Price]*(1+Rates!B2)",
)


def reference(name: str) -> str:
    """How a row's value in the column of that heading is written, as in an Excel table."""
    escaped = re.sub(r"[\[\]#'@]", r"'\g<0>", name)
    return f"[@{name}]" if name.isalnum() else f"[@[{escaped}]]"


class Place(NamedTuple):
    """Columns `first` to `last` in this row or in all rows, or the cell of total number `first`.

    A place is "either" only while it is parsed: as in an Excel table, [Name] is this row's cell where one is wanted.
    """

    kind: Literal["row", "all", "total", "either"]
    first: int
    last: int


class Call(NamedTuple):
    function: str
    arguments: int


@dataclass(frozen=True)
class Template:
    """A formula as a file spells it, with places in it that have no address yet."""

    parts: tuple[str | Place, ...]
    steps: tuple[Cells | Place | Call, ...]
    """The same in reverse Polish order: each call follows its arguments."""
    array: bool = False
    """Whether it must be an array formula, which cuts no range down to the formula's own row."""

    def fill(self, address: Callable[[Place], str]) -> str:
        return "".join(address(part) if isinstance(part, Place) else part for part in self.parts)


@dataclass(frozen=True)
class Expression:
    text: str
    headings: tuple[str, ...]
    columns: set[int]
    """The positions of the columns that it reads."""
    row: Template
    totals: tuple[Template, ...]
    """The parts that are the same in every row, such as AVERAGE([Price]). Each gets one cell."""
    uncomputed: set[str]
    """The functions in it that xlnn does not compute."""
    sheets: set[str]
    names: set[str]
    """The user's own sheets and defined names that it reads."""
