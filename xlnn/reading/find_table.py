"""Which cells of a sheet or text file are the table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from xlnn.address import Area
from xlnn.problems import Problem
from xlnn.reading.footers import left_out_notes, not_records
from xlnn.reading.formulas import prediction_columns
from xlnn.reading.grid import Grid, Unsaved, check_size
from xlnn.reading.labels import cell_text, counted, heading_key, listed
from xlnn.reading.lines import refuse_moved_cells
from xlnn.reading.regions import Finder, Region, heading_texts
from xlnn.reading.table import DataTable, Origin, name_columns


def find_table(grid: Grid, area: Area | None = None, wanted: Iterable[str] = ()) -> DataTable:
    """The table in `area`, or around it if it is one cell. Among several, the one with the `wanted` headings."""
    keys = {heading_key(part) for name in wanted for part in (name, *name.split(","))} - {""}
    spot = area if area and (area.top, area.left) == (area.bottom, area.right) else None
    if area and not spot:
        return _within(grid, area, keys)
    declared = [table for table in grid.tables if not spot or _distance(table, spot) == 0]
    if spot and declared:
        return _within(grid, declared[0], keys)
    cells = grid.cells.copy() if grid.tables else grid.cells
    for table in grid.tables:
        cells[grid.slices(table)] = ""
    finder = Finder(cells, keys)
    options: list[tuple[Area, set[str], Region | None]] = [
        (_area(grid, region), finder.keys(region.heading, region.columns), region)
        for region in (finder.regions() if cells.size else [])
        if not any(_distance(table, _area(grid, region)) == 0 for table in grid.tables)
    ]
    for table in declared:
        headings = grid.cells[grid.slices(table)][:1].ravel()
        options.append((table, {heading_key(cell_text(cell)) for cell in headings}, None))
    if not options:
        raise Problem(f"{_source(grid)} is empty. Give a table with a heading row and a row for each record.")
    places = [place for place, _, _ in options]
    chosen = _choose(grid, places, [len(headings & keys) for _, headings, _ in options], spot)
    place, _, region = options[chosen]
    found = _table(grid, region) if region else _within(grid, place, keys)
    others = [other.a1 for other in places if other != place and other.bottom > other.top]
    note = f"The table is {found.area}. The cells in {listed(others, 3)} are not part of it."
    return replace(found, notes=(note, *found.notes)) if others else found


def _choose(grid: Grid, places: list[Area], matches: list[int], spot: Area | None) -> int:
    sizes = [(place.bottom - place.top) * (place.right - place.left + 1) for place in places]
    order = sorted(range(len(places)), key=lambda n: (sizes[n] > 0, matches[n], sizes[n]), reverse=True)
    if spot:
        return min(order, key=lambda n: (sizes[n] == 0, _distance(places[n], spot)))
    best = order[0]
    # A small block beside a large one is a summary or a list to look things up in.
    rivals = [n for n in order if matches[n] == matches[best] and 4 * sizes[n] > sizes[best] and sizes[n] > 3]
    if len(rivals) > 1:
        raise Problem(
            f"{_source(grid)} has more than one table: {listed(places[n].a1 for n in sorted(rivals))}. "
            f"Say which with the range setting, such as {places[best].a1}.",
            places[best],
        )
    return best


def _source(grid: Grid) -> str:
    return f"The sheet {grid.sheet}" if grid.sheet else "The file"


def _distance(one: Area, other: Area) -> int:
    down = max(0, one.top - other.bottom, other.top - one.bottom)
    return down + max(0, one.left - other.right, other.left - one.right)


def _area(grid: Grid, region: Region) -> Area:
    left, right = grid.left + int(region.columns[0]), grid.left + int(region.columns[-1])
    return Area(grid.sheet, grid.top + region.top, left, grid.top + region.bottom, right)


def _within(grid: Grid, area: Area, wanted: set[str]) -> DataTable:
    grid = grid.within(area)
    region = Finder(grid.cells, wanted).whole() if grid.cells.size else None
    if region is None:
        raise Problem(f"The range {area} is empty. Give the cells of the table, with its heading row.", area)
    return _table(grid, region)


def _table(grid: Grid, region: Region) -> DataTable:
    check_size(_source(grid), len(region.rows), len(region.columns))
    table = _as_it_lies(grid, region)
    notes = []
    if found := not_records([table.column(heading) for heading in table.headings], table.written):
        notes = left_out_notes({what: region.rows[rows] + grid.top for what, rows in found.items()})
        region = replace(region, rows=np.delete(region.rows, np.concatenate(list(found.values()))))
    if found or grid.merged:
        table = _as_it_lies(_unmerged(grid, region), region, notes)
    if grid.lines:
        rows = region.rows + grid.top
        lines = grid.lines._replace(numbers=grid.lines.numbers[rows], lengths=grid.lines.lengths[rows])
        refuse_moved_cells([table.column(heading) for heading in table.headings], region.columns + grid.left, lines)
    return table


def _unmerged(grid: Grid, region: Region) -> Grid:
    """A cell that is merged down over several records holds for each of them."""
    cells = grid.cells.copy() if grid.merged else grid.cells
    first = grid.top + (region.top if region.heading is None else region.heading + 1)
    for area in grid.merged:
        rows, column = grid.slices(area)[0], area.left - grid.left
        if area.top >= first and column >= 0:
            cells[rows, column : column + 1] = cells[rows, column : column + 1][:1]
    return replace(grid, cells=cells)


def _as_it_lies(grid: Grid, region: Region, remarks: Sequence[str] = ()) -> DataTable:
    notes = [*grid.notes, *remarks]
    rows, area = region.rows + grid.top, _area(grid, region)
    if hidden := int(np.isin(rows, list(grid.hidden_rows)).sum()):
        notes.append(f"The table has {counted(hidden, 'hidden or filtered row')}. They are used like the others.")
    if len(breaks := region.columns[:-1][np.diff(region.columns) > 1]):
        letters = listed(xl_col_to_name(grid.left + int(column) + 1) for column in breaks)
        notes.append(f"The table {area} is read across the empty column at {letters}. To use one side, set range.")
    if region.heading is None:
        written: tuple[str, ...] = ()
        headings = tuple(f"X{number}" for number in range(1, len(region.columns) + 1))
        notes.append(f"The table has no heading row, so its columns are called {listed(headings, 3)}.")
    else:
        for column in region.columns:
            if isinstance(grid.cells[region.heading, column], Unsaved):
                cell = grid.at(region.heading, int(column))
                raise Problem(
                    f"The heading in {cell} is a formula with no saved value. "
                    "Open the workbook in Excel, save it, and try again.",
                    cell,
                )
        written = tuple(heading_texts(grid.cells, region.heading, region.columns))
        headings, renamed = name_columns(written)
        notes += renamed
    # A slice shares the grid's memory.
    unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    body = slice(region.rows[0], region.rows[-1] + 1) if unbroken else region.rows
    columns = tuple(grid.cells[body, column] for column in region.columns)
    origins = tuple(Origin(grid.sheet, rows, grid.left + int(column)) for column in region.columns)
    by_column = {origin.column: name for name, origin in zip(headings, origins, strict=True)}
    return replace(
        DataTable(headings, columns, area, tuple(notes), written, origins, grid.separator),
        predictions=frozenset(by_column[column] for column in prediction_columns(grid.formulas, by_column, area)),
        currencies={name: grid.currencies[column] for column, name in by_column.items() if column in grid.currencies},
    )
