"""Where the tables are among a sheet's cells: under titles, beside notes, above totals."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Bools, Ints, Objects
from xlnn.reading.cells import VALUES, Holds, glance
from xlnn.reading.dates import readings
from xlnn.reading.labels import cell_text, heading_key

_ROWS_LOOKED_AT = 60
_COLUMNS_LOOKED_AT = 40
_MOST_TABLES = 50


@dataclass(frozen=True)
class Region:
    """Positions in the grid's cells. Empty rows and columns are not among them."""

    heading: int | None
    rows: Ints
    columns: Ints

    @property
    def top(self) -> int:
        return int(self.rows[0]) if self.heading is None else self.heading

    @property
    def all_rows(self) -> Ints:
        return self.rows if self.heading is None else np.append(self.heading, self.rows)

    @property
    def bottom(self) -> int:
        return int(self.rows[-1]) if len(self.rows) else self.top


def heading_texts(cells: Objects, row: int, columns: Ints) -> list[str]:
    """Beside a group heading, the other headings are often merged over both rows, and so stand in the upper one."""
    own = list(map(cell_text, cells[row, columns].tolist()))
    if not row or all(own):
        return own
    upper = [cell_text(cell) if glance(cell) == Holds.TEXT else "" for cell in cells[row - 1, columns].tolist()]
    spans = any(upper[n] and own[n] and own[n + 1] and not upper[n + 1] for n in range(len(own) - 1))
    return [text or above for text, above in zip(own, upper, strict=True)] if spans else own


@dataclass(frozen=True)
class Finder:
    cells: Objects
    wanted: Set[str]
    """The keys of the headings that the table should have."""

    @cached_property
    def filled(self) -> Bools:
        """Rows and columns of nothing but spaces count as empty."""
        filled = np.asarray(self.cells != "", bool)
        for cells, mask in ((self.cells, filled), (self.cells.T, filled.T)):
            for line in _spaces(cells[np.arange(len(cells)), mask.argmax(axis=1)]):
                mask[line] = [cell_text(cell) != "" for cell in cells[line].tolist()]
        return filled

    def keys(self, row: int | None, columns: Ints) -> set[str]:
        return set() if row is None else set(map(heading_key, heading_texts(self.cells, row, columns))) - {""}

    def whole(self) -> Region | None:
        """All the cells as one table, less the titles above it."""
        rows, columns = np.flatnonzero(self.filled.any(axis=1)), np.flatnonzero(self.filled.any(axis=0))
        return self._under_titles(rows, columns) if len(rows) else None

    def regions(self) -> list[Region]:
        """Every table, and every stray note as a small table of its own."""
        found: list[Region] = []
        for region in self._cut(np.arange(len(self.cells)), np.arange(self.cells.shape[1])):
            for position, other in enumerate(found):
                if joined := self._joined(other, region):
                    found[position] = joined
                    break
            else:
                found.append(region)
        return found

    def _used(self, rows: Ints, columns: Ints) -> Bools:
        """`rows` and `columns` are in rising order."""
        used = self.filled if len(columns) == self.filled.shape[1] else self.filled.take(columns, axis=1)
        return used if len(rows) == len(used) else used.take(rows, axis=0)

    def _cut(self, rows: Ints, columns: Ints, depth: int = 0) -> Iterator[Region]:
        """Cut at the empty columns, and then each strip into the tables that stand above one another."""
        columns = columns[self._used(rows, columns).any(axis=0)]
        for strip in np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1):
            left = rows[self._used(rows, strip).any(axis=1)]
            for _ in range(_MOST_TABLES):
                if not len(left):
                    break
                region = self._under_titles(left, strip)
                end = self._end(region)
                region, left = replace(region, rows=region.rows[:end]), region.rows[end:]
                own = region.all_rows
                if depth < 3 and not self._used(own, strip).any(axis=0).all():
                    yield from self._cut(own, strip, depth + 1)  # a title or a note had bridged an empty column
                else:
                    yield region

    def _glances(self, rows: Ints, columns: Ints) -> tuple[Bools, Bools]:
        """Which of the cells hold a value, and which a text."""
        holds = np.array([[glance(cell) for cell in row] for row in self.cells[np.ix_(rows, columns)].tolist()], int)
        holds = holds.reshape(len(rows), len(columns))
        return np.isin(holds, (*VALUES, Holds.UNSAVED)), holds == Holds.TEXT

    def _under_titles(self, rows: Ints, columns: Ints) -> Region:
        """The heading is the row above the data with the most texts over columns of numbers."""
        first = rows[:_ROWS_LOOKED_AT]
        widths = self._used(first, columns).sum(axis=1)
        wide = 2 * widths > np.percentile(widths, 75, method="higher")
        values, texts = self._glances(first, _spread(columns))
        numeric = values[wide].sum(axis=0) >= np.maximum(1, texts[wide].sum(axis=0) - 1)
        over_numbers = texts[:, numeric].sum(axis=1)
        data = wide & (over_numbers == 0) & values.any(axis=1)
        settled = np.flatnonzero(data[:-2] & data[1:-1] & data[2:])
        start = int(wide.argmax())
        if values[start + 1 : start + 2].any() and self._has_dates_along(first[start:], _spread(columns)):
            return Region(int(rows[start]), rows[start + 1 :], columns)
        merits = {}
        for line in range(max(start + 1, settled[0]) if len(settled) else len(first)):
            keys = self.keys(first[line], columns)
            named = len(keys & self.wanted) if line == start or texts[line].any() else 0
            stacked = line and over_numbers[line] and len(keys) > widths[line]
            if stacked or (named and (widths[line] > 1 or wide[line])) or (wide[line] and over_numbers[line]):
                headed = over_numbers[line] + (over_numbers[line - 1] if stacked else 0)
                merits[line] = (named, headed, len(keys), line if over_numbers[line] else -line)
        if merits:
            start = max(merits, key=merits.__getitem__)
        elif values[start].any() and not self._counts_along(first[start], columns):
            return Region(None, rows[self._first_row_of_data(first, wide, values) :], columns)
        return Region(int(rows[start]), rows[start + 1 :], columns)

    @staticmethod
    def _first_row_of_data(rows: Ints, wide: Bools, values: Bools) -> int:
        start = int(wide.argmax())
        while start and values[start - 1].any() and rows[start - 1] == rows[start] - 1:
            start -= 1
        return start

    def _counts_along(self, row: int, columns: Ints) -> bool:
        """Whether the row's numbers are evenly spaced years, or the 0, 1, 2 that pandas writes for headings."""
        texts = [cell_text(cell) for cell in self.cells[row, columns] if glance(cell) in VALUES]
        if len(texts) < 3 or not all(re.fullmatch("[0-9]{1,4}", text) for text in texts):
            return False
        numbers = list(map(int, texts))
        steps = set(np.diff(numbers).tolist())
        return (numbers[0] == 0 and steps == {1}) or (1800 <= numbers[0] <= 2100 and steps in ({1}, {-1}, {5}, {10}))

    def _has_dates_along(self, rows: Ints, columns: Ints) -> bool:
        """Whether the first row has dates, such as Jan-24, over columns that have none."""
        dated = [column for column in columns if readings(cell_text(self.cells[rows[0], column]))]
        return len(dated) >= 3 and not any(
            readings(cell_text(cell)) for cell in self.cells[np.ix_(rows[1:], dated)].flat
        )

    def _end(self, region: Region) -> int:
        """How many of the rows belong to the table: after an empty row, another table or a note may start."""
        rows = region.rows
        starts = np.flatnonzero(np.diff(rows) > 1) + 1
        if not len(starts):
            return len(rows)
        columns = _spread(region.columns)
        values, texts = self._glances(rows[: max(starts[0], 3)][:_ROWS_LOOKED_AT], columns)
        numeric = columns[values.sum(axis=0) > texts.sum(axis=0)][:6]
        widths = self._used(rows, region.columns).sum(axis=1)
        usual = np.median(widths[: starts[0]])
        for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=True):
            if self._stops_at(region, start, numeric):
                return int(start)
            if stop == len(rows) and 2 * (widest := widths[start:].max()) <= usual:
                unlike_any_record = stop - start > 1 and widest < widths[:start].min()
                return int(start) if unlike_any_record or self._is_labelled(region, start) else stop
        return len(rows)

    def _stops_at(self, region: Region, start: int, numeric: Ints) -> bool:
        """Whether a heading comes next, perhaps under a title, or nothing but notes."""
        for row in region.rows[start : start + _ROWS_LOOKED_AT].tolist():
            holds = [glance(self.cells[row, column]) for column in numeric]
            texts, values = holds.count(Holds.TEXT), sum(kind in VALUES for kind in holds)
            if values and values >= texts:
                return False
            if self.filled[row, region.columns].sum() > 1 or len(region.columns) == 1:
                repeated = self.keys(row, region.columns) == self.keys(region.heading, region.columns)
                return repeated or (texts > 0 and not self._has_known_text(row, region, start))
        return True

    def _has_known_text(self, row: int, region: Region, start: int) -> bool:
        """Whether a text of the row is also in the first rows of its column, as a level is and a heading is not."""
        above = region.rows[:start][:_ROWS_LOOKED_AT]
        cells = ((self.cells[row, column], column) for column in _spread(region.columns))
        return any(glance(cell) == Holds.TEXT and cell in self.cells[above, column].tolist() for cell, column in cells)

    def _is_labelled(self, region: Region, start: int) -> bool:
        """Whether the row starts with a text that the rows above do not have in that column, as a note does."""
        row = region.rows[start]
        column = region.columns[self.filled[row, region.columns].argmax()]
        cell = self.cells[row, column]
        return glance(cell) == Holds.TEXT and cell not in self.cells[region.rows[:start], column].tolist()

    def _has_gaps(self, side: Region, height: int) -> bool:
        """Whether cells here and there beside a table of this height are columns with gaps, rather than notes."""
        values, _ = self._glances(side.all_rows[:_ROWS_LOOKED_AT], _spread(side.columns))
        return not values[0].any() and (4 * len(side.rows) > height or bool(values[1:, 0].any()))

    def _have_keys_of_their_own(self, left: Region, right: Region) -> bool:
        """Whether both start with a column of one heading, such as Date, and those two differ."""
        if left.heading is None or right.heading is None:
            return False
        one, other = ([cell_text(cell) for cell in self.cells[it.all_rows, it.columns[0]]] for it in (left, right))
        return heading_key(one[0]) == heading_key(other[0]) != "" and one[1:] != other[1:]

    def _joined(self, left: Region, right: Region) -> Region | None:
        """One table from two that only an empty column parts, if their rows go together."""
        if left.columns[-1] >= right.columns[0]:
            return None
        short, long = sorted((left, right), key=lambda region: len(region.rows))
        if short.top != long.top:
            # The shorter side may lack its heading, or have a title directly above it.
            if long.heading is None or short.bottom != long.bottom or len(short.rows) - len(long.rows) < -1:
                return None
            short = replace(short, rows=short.all_rows)
        left_keys, right_keys = self.keys(long.heading, left.columns), self.keys(long.heading, right.columns)
        if len(left_keys & right_keys) > 1 or left_keys & right_keys & self.wanted:
            return None
        if self._have_keys_of_their_own(left, right):
            return None
        rows = np.union1d(long.rows, short.rows[short.rows > long.top])
        reached = np.searchsorted(rows, short.bottom, "right")
        asked = bool(left_keys & self.wanted and right_keys & self.wanted)
        scattered = len(short.rows) < 0.8 * reached and len(rows) == len(long.rows) and self._has_gaps(short, len(rows))
        if asked or scattered or (reached >= 0.95 * len(rows) and len(long.rows) >= 0.95 * len(rows)):
            return Region(long.heading, rows, np.concatenate([left.columns, right.columns]))
        return None


def _spaces(cells: NDArray[Any]) -> list[int]:
    """The cells that hold nothing but spaces."""
    if cells.dtype.kind == "T":
        return list(np.flatnonzero(np.strings.isspace(cells)))
    return [place for place, cell in enumerate(cells.tolist()) if isinstance(cell, str) and cell.isspace()]


def _spread(columns: Ints) -> Ints:
    """A few of many columns, with both ends."""
    return columns[np.unique(np.linspace(0, len(columns) - 1, _COLUMNS_LOOKED_AT).round().astype(np.intp))]
