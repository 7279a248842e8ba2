"""What a sheet is made of. A sheet lists blocks, and the layout decides where they go.

A block's `ref` is a piece of text that stands for its cells. Put it in a formula, a chart series, a check, a rule or a
defined name, and it becomes the address once the blocks are placed.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

REF_MARK = "\uffff"
"""Encloses a ref. XML has no such character, so no heading or level of a workbook can hold it."""

Plain = float | int | bool | str | None
"""Text is always written as text. None is an empty cell, and NaN or infinity shows as n/a."""
Options = Mapping[str, Any]
"""Options as XlsxWriter takes them."""


class Error(str):
    """An error as the saved value of a formula, such as #N/A."""


@dataclass(frozen=True)
class Formula:
    """`text` is as in the file: no leading =, and new functions with their _xlfn. prefix. `value` is what it gives."""

    text: str
    value: Plain
    array: bool = False


@dataclass(frozen=True)
class Cell:
    """A value with its own looks, in place of those of its column."""

    value: Plain | Formula
    format: str | None = None
    style: str | None = None
    check: Options | None = None
    """Data validation: a drop-down or a range check."""
    name: str | None = None
    """A defined name of the workbook for this cell."""
    link: str | None = None
    """The sheet that a click goes to."""
    label: str | None = None
    """What a yellow cell is known by when the sheet is renewed, in place of the text to its left."""


@dataclass
class Column:
    heading: str
    values: Sequence[Plain | Formula | Cell] | NDArray[Any]
    format: str | None = None
    """A number format. None picks one from the size of the numbers."""
    style: str = "body"
    width: float | None = None
    """In characters. None fits the contents."""
    formula: str | None = None
    """Makes every cell this formula, with `values` as what it gives. It may hold `Table.same_row` refs."""
    gap: str | None = "n/a"
    """What NaN shows as."""
    align: str | None = None
    """A key of looks.ALIGNMENTS. None goes by whether the values are mostly numbers."""
    array_formula: str | None = None
    """Makes the cells one array formula, with `values` as what it gives."""


@dataclass
class Matrix:
    """Many columns of finite numbers under numbers as headings, written much faster than as many `Column`s."""

    headings: NDArray[Any]
    values: NDArray[Any]
    format: str


@dataclass(eq=False)
class Table:
    """Columns side by side, which may differ in length, under a title and a row of headings."""

    columns: Sequence[Column]
    title: str | None = None
    headings: bool = True
    matrix: Matrix | None = None
    """Stands after the first column. `span` counts its columns, and `ref` is not for such a table."""

    @classmethod
    def from_rows(
        cls, headings: Sequence[str], rows: Sequence[Sequence[Plain | Formula | Cell]], title: str | None = None
    ) -> "Table":
        return cls([Column(heading, [row[at] for row in rows]) for at, heading in enumerate(headings)], title)

    @classmethod
    def of_facts(cls, title: str | None, facts: Mapping[str, Plain | Formula | Cell]) -> "Table":
        """Labels, each with its value in the cell to its right."""
        return cls([Column("", list(facts), style="label"), Column("", list(facts.values()))], title, headings=False)

    @property
    def length(self) -> int:
        return max((len(column.values) for column in self.columns), default=0)

    def ref(self, column: int, row: int | None = None) -> str:
        """One column's values, or one of them. Row -1 is the heading."""
        if row is None:
            return self.span(0, column, max(0, len(self.columns[column].values) - 1), column)
        return self.span(row, column, row, column)

    def span(self, top: int, left: int, bottom: int, right: int) -> str:
        return f"{REF_MARK}{id(self)} {left} {right} {top} {bottom}{REF_MARK}"

    def same_row(self, column: int) -> str:
        """That column's cell in the row of the formula or rule that holds this ref."""
        return f"{REF_MARK}{id(self)} {column}{REF_MARK}"


@dataclass(frozen=True)
class Text:
    """A paragraph across the page. `lines` fixes its height in place of an estimate."""

    text: str | Formula
    style: str = "text"
    lines: int | None = None


@dataclass(frozen=True)
class Series:
    """`x` and `y` are refs on the chart's own sheet. `name` is text, or a ref."""

    name: str
    x: str
    y: str
    look: str = "line"
    """line, dashed, dots, mark (one large point), bars, or unseen (bars that only hold others up)."""
    colour: int = 0
    """A position in the palette."""


@dataclass(frozen=True)
class Chart:
    kind: str
    """scatter, line, column or bar."""
    title: str
    series: Sequence[Series]
    x_title: str | None = None
    y_title: str | None = None
    x_axis: Options = field(default_factory=dict)
    y_axis: Options = field(default_factory=dict)
    width: int = 480
    """In pixels. Two charts of this width fill the page."""
    stacked: bool = False
    """Whether each series' bars start where the last one's end. Such a chart has no legend."""


@dataclass(frozen=True)
class Charts:
    """Charts side by side. In a `Beside`, they come last."""

    charts: Sequence[Chart]
    rows: int = 16


@dataclass(frozen=True)
class Beside:
    """Blocks from left to right, with an empty column between them."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Stack:
    """Blocks from the top down, with an empty row between them, except after a paragraph."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Fold:
    """A title, and tables or text whose rows open with the + in the margin. Nothing may stand beside it."""

    title: str
    blocks: Sequence["Block"]
    is_open: bool = False
    style: str = "section"
    """Of the title."""


Block = Table | Text | Charts | Beside | Stack | Fold


@dataclass
class Sheet:
    name: str
    title: str | None
    """None makes a sheet for the user to keep, such as imported data: no title or links, and no marker."""
    blocks: Sequence[Block]
    chart_data: Sequence[Block] = ()
    """Tables that feed the charts. They stand to the right of the page, and are not printed."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Defined names of the workbook, each with its ref or formula."""
    hidden_names: Set[str] = frozenset()
    """Those of `names` that only other formulas use, and that Excel should not offer."""
    rules: Sequence[tuple[str, Options]] = ()
    """Conditional formats, each with the ref that it covers. Its "format" is a dict of format properties."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The sheets to link to, by their labels. The job fills this in."""
    details: Sequence[Block] = ()
    """What stands under `blocks` and is not printed, such as a table with every row."""
