"""From what the user names (a sheet, an address, a table, a file, or nothing) to the table that is meant."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Floats
from xlnn.export.weights import read_weights
from xlnn.hosts.file import FileHost
from xlnn.hosts.host import Host, SheetInfo
from xlnn.jobs.workspace.stored_models import stored_model
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.reading.grid import Grid
from xlnn.reading.labels import listed
from xlnn.reading.other_workbooks import read_sheets
from xlnn.reading.table import DataTable
from xlnn.reading.text_file import read_text
from xlnn.report.catalogue import is_setup_name
from xlnn.settings import Settings

TEXT_FILES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods")
DATA_FILES = (".xlsx", ".xlsm", *OTHER_WORKBOOKS, *TEXT_FILES)


@dataclass(frozen=True)
class _OtherWorkbook:
    """The part of a host that finding a table needs. Its defined names are not read."""

    grids: dict[str, Grid]

    def sheets(self) -> list[SheetInfo]:
        return [SheetInfo(name, False, True) for name in self.grids]

    def read(self, sheet: str) -> Grid:
        return self.grids[sheet]

    def names(self) -> dict[str, str]:
        return {}

    def locate(self, name: str) -> Area | None:
        return None


_Book = Host | _OtherWorkbook


def sheet_named(host: _Book, name: str) -> str | None:
    return next(
        (sheet.name for sheet in host.sheets() if sheet.name.casefold().strip() == name.casefold().strip()), None
    )


def table_in_book(host: _Book, sheet: str | None, cells: str | None, wanted: Sequence[str] = ()) -> DataTable:
    """`cells` is an address, an Excel table or a defined name. `wanted` are headings that tell tables apart."""
    area = None
    if cells:
        area = host.locate(cells) or Area.parse(cells)
        if area is None and cells.casefold() in map(str.casefold, host.names()):
            raise Problem(f"The name {cells} does not stand for one fixed block of cells. Give the table's address.")
        if area is None:
            raise Problem(
                f"The range {cells} is not an address, a table or a defined name of this workbook. Correct it."
            )
        sheet = area.sheet or sheet
    if sheet is None:
        return _only_table(host, area, wanted)
    name = sheet_named(host, sheet)
    if name is None:
        raise Problem(f"There is no sheet named {sheet}. Give one of {', '.join(data_sheets(host))}.")
    return _table_on(host, name, area, wanted)


def training_table(
    host: Host, settings: Settings, in_use: Sequence[str], may_have_moved: bool
) -> tuple[DataTable, list[str]]:
    """The table that the settings name or, if its sheet has another name now, the one with the columns `in_use`."""
    sheet, cells, wanted = settings.sheet, settings.range, [*settings.target, *in_use]
    if sheet is None or not may_have_moved or sheet_named(host, sheet):
        table, notes = table_in_book(host, sheet, cells, wanted), []
    else:
        table = _moved_table(host, sheet, settings, wanted)
        notes = [f"There is no longer a sheet named {sheet}, so the table in {table.area} is used."]
    found = table.area.sheet if table.area else ""
    if sheet and not may_have_moved and sheet_named(host, sheet) != found:
        raise Problem(f"The range {cells} is on the sheet {found}, and not on {sheet}. Leave one of the two out.")
    is_renewed = is_setup_name(found) or found.casefold().startswith(f"{settings.model}_".casefold())
    if is_renewed and any(info.own for info in host.sheets() if info.name == found):
        raise Problem(f"xlnn renews the sheet {found}, so it cannot hold the data. Copy the table to a new sheet.")
    return table, notes


def _moved_table(host: Host, sheet: str, settings: Settings, wanted: Sequence[str]) -> DataTable:
    with suppress(Problem):
        table = table_in_book(host, None, settings.range and settings.range.rpartition("!")[2], wanted)
        holds_new_rows = table.area and settings.new_data and sheet_named(host, settings.new_data) == table.area.sheet
        if not holds_new_rows and 2 * sum(map(bool, map(table.find, wanted))) >= len(wanted):
            return table
    raise Problem(f"There is no longer a sheet named {sheet}. Give the sheet that holds the data as the setting sheet.")


def is_foreign(path: Path) -> bool:
    """Whether it is a file that xlnn reads but cannot add sheets to. A template gets its message when it is opened."""
    suffix = path.suffix.lower()
    if suffix not in DATA_FILES and not suffix.startswith(".xl") and path.is_file():
        raise Problem(f"xlnn cannot read {path.name}. Give a file of one of these kinds: {listed(DATA_FILES, 12)}.")
    return suffix in TEXT_FILES + OTHER_WORKBOOKS


def table_in_file(
    path: Path, sheet: str | None, cells: str | None, wanted: Sequence[str] = (), encoding: str | None = None
) -> DataTable:
    if not is_foreign(path):
        return table_in_book(FileHost(path, path), sheet, cells, wanted)
    if path.suffix.lower() in OTHER_WORKBOOKS:
        return table_in_book(_OtherWorkbook(read_sheets(path)), sheet, cells, wanted)
    area = Area.parse(cells) if cells else None
    if sheet or (cells and area is None):
        raise Problem(f"{path.name} is a text file, so it has no sheets or names. Leave out {sheet or cells}.")
    return find_table(read_text(path, encoding), area, wanted)


def table_at(
    host: Host, text: str, sheet: str | None, wanted: Sequence[str] = (), encoding: str | None = None
) -> DataTable:
    """The table that a setting names: a sheet, a file, or a range, which by default is on `sheet`."""
    if names_a_file(host, text):
        return table_in_file(host.folder / text, None, None, wanted, encoding)
    return find_table(*_named(host, text, sheet), wanted)


def start_at(host: Host, text: str, sheet: str | None) -> Model | Floats:
    """What start_from names: the weights on a sheet or in a range, or what a file holds."""
    if names_a_file(host, text):
        return start_in_file(host.folder / text)
    grid, area = _named(host, text, sheet)
    return read_weights(grid if area is None else grid.within(area))


def start_in_file(path: Path) -> Model | Floats:
    """A workbook's stored model, or a text file's weights."""
    is_text = is_foreign(path) and path.suffix.lower() in TEXT_FILES
    return read_weights(read_text(path)) if is_text else stored_model(FileHost(path, path), None)


def names_a_file(host: Host, text: str) -> bool:
    return Path(text).suffix.lower() in DATA_FILES and not sheet_named(host, text)


def _named(host: Host, text: str, sheet: str | None) -> tuple[Grid, Area | None]:
    if name := sheet_named(host, text):
        return host.read(name), None
    area = host.locate(text) or Area.parse(text, sheet or "")
    name = sheet_named(host, area.sheet) if area else None
    if not area or not name:
        raise Problem(
            f"{text} is not a sheet, a table, a defined name, a data file or an address such as Data!A1:D9. Correct it."
        )
    return host.read(name), Area(name, *area.corners)


def source_settings(host: Host, table: DataTable, cells: str | None, is_new: bool) -> dict[str, str | None]:
    """The sheet and range to keep on the setup sheet for a table. `is_new` if `cells` was given just now."""
    assert table.area is not None
    if cells and is_new and not host.locate(cells):
        cells = _growing_range(host, table, table.area)
    return {"sheet": table.area.sheet, "range": cells and cells.rpartition("!")[2]}


def _growing_range(host: Host, table: DataTable, area: Area) -> str:
    """The loosest address that gives this table, so that rows and columns added to a whole table are followed."""
    grid = host.read(area.sheet)
    corner, columns = Area.cell(area.sheet, area.top, area.left), replace(area, top=0, bottom=limits.SHEET_ROWS - 1)
    for wider, text in (corner, corner.a1), (columns, re.sub(r"\d", "", columns.a1)):
        with suppress(Problem):
            if find_table(grid, wider, table.headings).area == area:
                return text
    return area.a1


def _table_on(host: _Book, sheet: str, area: Area | None, wanted: Sequence[str]) -> DataTable:
    grid = host.read(sheet)
    table = find_table(grid, area and Area(sheet, *area.corners), wanted)
    if not grid.strays:
        return table
    note = f"Left out as far from all the other cells: {listed([str(cell) for cell in grid.strays])}."
    return replace(table, notes=(*table.notes, note))


def data_sheets(host: _Book) -> list[str]:
    return [sheet.name for sheet in host.sheets() if sheet.has_table and not sheet.own]


def _only_table(host: _Book, area: Area | None, wanted: Sequence[str]) -> DataTable:
    sheets = data_sheets(host)
    if len(sheets) == 1:
        return _table_on(host, sheets[0], area, wanted)
    tables: dict[str, DataTable] = {}
    reasons = []
    for sheet in sheets:
        try:
            tables[sheet] = _table_on(host, sheet, area, wanted)
        except Problem as problem:
            reasons.append(str(problem))
    matches = {sheet: sum(map(bool, map(table.find, wanted))) for sheet, table in tables.items()}
    best = [sheet for sheet, count in matches.items() if count == max(matches.values())]
    if not best or (wanted and reasons and not matches[best[0]]):
        missing = f" with {', '.join(wanted[:3])}" if wanted else ""
        raise Problem(
            "\n".join([f"No sheet has a table{missing}. Give the sheet and range of the data.", *reasons[:3]])
        )
    if len(best) > 1:
        raise Problem(f"The data could be on any of these sheets: {', '.join(best)}. Give the sheet that you mean.")
    return tables[best[0]]
