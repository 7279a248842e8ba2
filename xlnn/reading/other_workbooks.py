"""The sheets of an .xls, .xlsb or .ods file. xlnn reads these, and writes its results to a new workbook."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from lxml import etree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Objects
from xlnn.problems import Problem
from xlnn.reading.grid import Grid, check_size

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_sheets(path: Path) -> dict[str, Grid]:
    """The worksheets that are not hidden, by name."""
    is_ods = path.suffix.lower() == ".ods"
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == wanted]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names]
        merged = list(_merged_in_ods(path) if is_ods else _merged(sheets))
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror or error}. Check the file's name and folder.") from None
    except (CalamineError, zipfile.BadZipFile, etree.XMLSyntaxError, KeyError, ValueError):
        raise Problem(
            f"{path.name} is damaged, has a password, or is not what its ending says. Open it, and save it as .xlsx."
        ) from None
    grids = {}
    for sheet in sheets:
        check_size(f"The sheet {sheet.name}", sheet.height, sheet.width)
        tall = tuple(area for area in merged if area.sheet == sheet.name and area.bottom > area.top)
        grids[sheet.name] = Grid(sheet.name, *cells_of(sheet), merged=tall)
    return grids


def cells_of(sheet: CalamineSheet) -> tuple[Objects, int, int]:
    """As in a Grid: the cells, and the row and column of the first."""
    if sheet.start is None:
        return np.empty((0, 0), dtype=object), 0, 0
    top, left = sheet.start
    cells = np.empty((sheet.height, sheet.width), dtype=object)
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for at, row in enumerate(rows, -top):
        if at >= 0:
            cells[at] = row
            if CellError in map(type, row):
                cells[at] = [cell.value if isinstance(cell, CellError) else cell for cell in row]
    return cells, top, left


def _check_unpacked_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    if size > limits.UNPACKED_BYTES:
        raise Problem(
            f"{path.name} unpacks to more than the limit of {limits.UNPACKED_BYTES >> 30} GB. Use a part of it."
        )


def _merged(sheets: list[CalamineSheet]) -> Iterator[Area]:
    return (Area(sheet.name, *first, *last) for sheet in sheets for first, last in sheet.merged_cell_ranges)


def _merged_in_ods(path: Path) -> Iterator[Area]:
    """calamine does not give these. Only the first column of each is told."""
    sheet, top = "", 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        tags = f"{_TABLE}table", f"{_TABLE}table-row"
        for event, element in etree.iterparse(content, ("start", "end"), tag=tags, resolve_entities=False):
            if event == "start" and element.tag == tags[0]:
                sheet, top = element.get(f"{_TABLE}name", ""), 0
            elif event == "end" and element.tag == tags[1]:
                left = 0
                for cell in element:
                    if rows := cell.get(f"{_TABLE}number-rows-spanned"):
                        yield Area(sheet, top, left, top + int(rows) - 1, left)
                    left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                top += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                element.clear()
