"""A table: headings over columns of cells that are not yet typed, from a sheet, a text file or a DataFrame."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlnn.address import Area
from xlnn.arrays import Ints
from xlnn.problems import Problem
from xlnn.reading.cells import Holds, Style, Typed, type_cells
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import ORDERS
from xlnn.reading.footers import not_records, says_sum
from xlnn.reading.gap_codes import Codes, gap_codes_of
from xlnn.reading.grid import check_size
from xlnn.reading.labels import cell_text, counted, heading_key, listed
from xlnn.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


class Origin(NamedTuple):
    """Where a column's cells are on their sheet, from 0."""

    sheet: str
    rows: Ints
    column: int


@dataclass(frozen=True, eq=False)
class DataTable:
    headings: tuple[str, ...]
    """Distinct without regard to case, and never blank."""
    columns: tuple[NDArray[Any], ...]
    """Cells as in a Grid. A DataFrame's column of numbers is an array of floats."""
    area: Area | None = None
    """With the heading row. None for a DataFrame."""
    notes: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    """The headings as they stand in the source. Empty where it has no heading row."""
    origins: tuple[Origin | None, ...] = ()
    separator: str = ""
    categories: frozenset[str] = frozenset()
    """The columns that a DataFrame declares to be categorical."""
    targets: tuple[str, ...] = ()
    """The columns that came from a file of targets."""
    ends_in_a_total: bool = False
    """Whether a DataFrame's index calls its last row a total."""
    predictions: frozenset[str] = frozenset()
    """The columns whose formulas ask a model for its prediction, or use such a column."""
    currencies: Mapping[str, str] = field(default_factory=dict)
    """The sign that a column's number format shows."""
    gap_codes: Mapping[str, Codes] = field(default_factory=dict)
    """What was found to stand for a gap in some columns."""
    _typed: dict[int, Typed] = field(default_factory=dict, init=False, repr=False)
    _read: dict[tuple[int, Style, Codes], DataColumn] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def find(self, name: str) -> str | None:
        """The heading that a name means. Letter case counts only between headings that differ in nothing else."""
        spelled = self._by_spelling.get(name.strip()) or self._by_spelling.get(re.sub(r" \(\d+\)$", "", name))
        keyed = self._by_key.get(heading_key(name))
        return spelled if spelled and (keyed or name.strip() in self._by_spelling) else keyed

    def written_as(self, heading: str) -> str:
        """Empty for a column whose heading cell is blank."""
        return self.written[self._positions[heading]] if self.written else heading

    def column(self, heading: str, settings: Settings | None = None, currency: str = "") -> DataColumn:
        """The column, typed. What its own cells leave in doubt is settled by the settings, or by the other columns."""
        position = self._positions[heading]
        chosen = (settings.decimal, settings.date_order) if settings else ("", "")
        style = Style(*(word.replace("automatic", "") for word in chosen))._replace(currency=currency)
        codes = self.gap_codes.get(heading, ()) + gap_codes_of(heading, settings.named_codes if settings else ())
        if (position, style, codes) not in self._read:
            cells, typed = self.columns[position], self._as_it_stands(position)
            if currency and typed.currency:
                typed = type_cells(cells, Style(currency=currency))
            guessed = np.flatnonzero((typed.holds == Holds.UNSURE_NUMBER) & (not style.decimal))
            if typed.among(Holds.UNSURE_NUMBER, Holds.UNSURE_DATE).any():
                decimal = style.decimal or self._decimal_mark(cells, typed)
                typed = type_cells(cells, Style(decimal, style.date_order or self._shown(ORDERS), currency))
            if heading in self.currencies:
                typed = typed.shown_in(self.currencies[heading], currency)
            at = partial(_cell_of, self._origin(position))
            self._read[position, style, codes] = DataColumn(heading, cells, typed, at, guessed).with_gap_codes(codes)
        return self._read[position, style, codes]

    def with_gap_codes(self, gap_codes: Mapping[str, Codes]) -> "DataTable":
        table = replace(self, gap_codes=gap_codes)
        table._typed.update(self._typed)
        return table

    @cached_property
    def not_records(self) -> dict[str, Ints]:
        """A DataFrame's totals and the like, which training leaves out. A table from cells is found without them."""
        if self.area:
            return {}
        return not_records([self.column(heading) for heading in self.headings], self.written, self.ends_in_a_total)

    @property
    def proves_decimal_mark(self) -> bool:
        return bool(self._shows & {"point", "comma"})

    def _origin(self, position: int) -> Origin | None:
        return self.origins[position] if self.origins else None

    def _as_it_stands(self, position: int) -> Typed:
        if position not in self._typed:
            self._typed[position] = type_cells(self.columns[position])
        return self._typed[position]

    def _shown(self, words: Iterable[str]) -> str:
        """The one of these words of Style that the columns prove, if they agree."""
        shown = self._shows.intersection(words)
        return shown.pop() if len(shown) == 1 else ""

    def _decimal_mark(self, cells: NDArray[Any], typed: Typed) -> str:
        """For a column with nothing but the likes of 1,234 or 1.234 to go by."""
        if self.proves_decimal_mark:
            return self._shown(("point", "comma"))
        unsure = cells[typed.holds == Holds.UNSURE_NUMBER].tolist()
        if any("," in text for text in unsure):
            return "point" if self.separator == "," else ""
        # No number format writes both 950 and 1.200, unless the point marks thousands.
        grouped = (typed.holds == Holds.NUMBER).any() and any(re.search(r"\.\d\d0", text) for text in unsure)
        return "" if self.separator == ";" or grouped or any("€" in text for text in unsure) else "point"

    @cached_property
    def _shows(self) -> set[str]:
        columns = [self._as_it_stands(position) for position in range(len(self.columns))]
        return {word for typed in columns if (typed.holds == Holds.TEXT).mean() < 0.5 for word in typed.shows}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {heading: position for position, heading in enumerate(self.headings)}

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {heading_key(heading): heading for heading in self.headings}

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        """The headings that differ from another in letter case alone."""
        spellings: dict[str, dict[str, str]] = {}
        for written, heading in zip(self.written, self.headings, strict=False):
            spellings.setdefault(heading_key(written), {}).setdefault(written, heading)
        return {text: heading for group in spellings.values() if len(group) > 1 for text, heading in group.items()}


def _cell_of(origin: Origin | None, row: int) -> Area | None:
    return origin and Area.cell(origin.sheet, int(origin.rows[row]), origin.column)


def name_columns(written: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """A name of its own for each column, and a note on each that is new."""
    reserved = {heading_key(text) for text in written}
    names, notes = [], []
    copies: dict[str, int] = {}
    for number, text in enumerate(written, 1):
        name = stem = text or f"Column {number}"
        key = heading_key(stem)
        while heading_key(name) in copies or (name != text and heading_key(name) in reserved):
            copies[key] = copies.get(key, 1) + 1
            name = f"{stem} ({copies[key]})"
        copies.setdefault(heading_key(name), 1)
        names.append(name)
        if name != text:
            cause = f"repeats the heading {text}" if text else "has no heading"
            notes.append(f"Column {number} of the table {cause}, so it is called {name}.")
    return tuple(names), notes if len(notes) <= 5 else [*notes[:4], f"{len(notes) - 4:,} more columns got a name."]


def frame_table(frame: "pd.DataFrame") -> DataTable:
    """Every row stays, so that results line up with the frame."""
    import pandas as pd

    check_size("The DataFrame", *frame.shape)
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    written = tuple(" ".join(map(cell_text, parts)).strip() for parts in labels)
    headings, notes = name_columns(written)
    columns, categories = [], set()
    for heading, (_, series) in zip(headings, frame.items(), strict=True):
        if isinstance(series.dtype, pd.CategoricalDtype):
            categories.add(heading)
        if series.dtype.kind == "f" or (series.dtype.kind in "iu" and not (series.abs() >= 10**15).any()):
            columns.append(series.to_numpy(float, na_value=np.nan))
            continue
        dated = series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series
        cells = dated.astype(object).to_numpy(copy=True)
        if series.dtype == object:
            odd = np.array([not isinstance(cell, Hashable) for cell in cells.tolist()], bool)
            cells[odd] = list(map(str, cells[odd]))
        cells[series.isna().to_numpy()] = ""
        columns.append(cells)
    table = DataTable(headings, tuple(columns), None, tuple(notes), written, categories=frozenset(categories))
    return replace(table, ends_in_a_total=any(says_sum(str(name)) for name in frame.index[-1:]))


def join_targets(x_table: DataTable, y_table: DataTable) -> DataTable:
    """The inputs' table with the columns of a second one, row by row. They are the targets unless settings differ."""
    if len(x_table) != len(y_table) and len(spaced := _with_empty_rows(y_table)) == len(x_table):
        y_table = spaced  # in a file of one column, an empty line is a missing target
    if len(x_table) != len(y_table):
        raise Problem(
            f"The inputs have {counted(len(x_table), 'row')}, and the targets have {len(y_table):,}. "
            "Give both the same rows in the same order, with NA for a target that is not known."
        )
    count = len(y_table.headings)
    if count == 2 and not y_table.written and y_table.separator == "," and x_table.separator not in ("", ","):
        raise Problem(
            "The targets could be one column with decimal commas, or two columns. Put a heading row above them."
        )
    named = y_table.written or (("Y",) if count == 1 else tuple(f"Y{number}" for number in range(1, count + 1)))
    headings, renamed = name_columns(x_table.headings + named)
    targets = headings[-count:]
    notes = (
        y_table.notes
        if y_table.written
        else (f"The targets have no heading row, so they are called {listed(targets)}.",)
    )
    return DataTable(
        headings,
        x_table.columns + y_table.columns,
        x_table.area,
        (*x_table.notes, *notes, *renamed),
        (x_table.written or x_table.headings) + named,
        tuple(table._origin(n) for table in (x_table, y_table) for n in range(len(table.columns))),
        x_table.separator,
        x_table.categories,
        targets,
        predictions=x_table.predictions,
        currencies=x_table.currencies,
    )


def _with_empty_rows(table: DataTable) -> DataTable:
    origins = [origin for origin in table.origins if origin]
    if not origins or not len(table):
        return table
    rows = np.arange(origins[0].rows[0], origins[0].rows[-1] + 1)
    cells = np.full((len(table.columns), len(rows)), "", object)
    cells[:, origins[0].rows - rows[0]] = table.columns
    return replace(table, columns=tuple(cells), origins=tuple(origin._replace(rows=rows) for origin in origins))
