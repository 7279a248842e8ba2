"""The cells of a saved sheet.

calamine reads the values. It cannot tell a formula with no saved value from a blank, turns a negative date into a time
of day, and takes memory for the whole rectangle around the cells. So the sheet's bytes are looked through first, and
calamine is handed a workbook of that one sheet, mended where need be.
"""

import io
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress, takewhile

import numpy as np
from python_calamine import CalamineWorkbook

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Objects
from xlnn.hosts.file.archive import RELATED, Element, new_archive, write_part
from xlnn.hosts.file.sheet_xml import Batch, SheetXml, column_number
from xlnn.hosts.file.styles import date_styles
from xlnn.hosts.file.workbook import Tab, Workbook, whole_number
from xlnn.problems import Problem
from xlnn.reading.grid import UNSAVED, Grid
from xlnn.reading.numerals import currency_shown
from xlnn.reading.other_workbooks import cells_of

_SMALL_AREA = 2_000_000
"""A rectangle of this many cells is read whole, however empty it is."""
_SMALLEST_CELL_BYTES = len("<c><v>0</v></c>")
_FEW_FORMULAS = 5
_LAST_DATE = 2_958_465
_SHARED_TEXT = re.compile(rb"""t=["']s["']""")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")

_ONE_SHEET = {
    "_rels/.rels": f'<Relationships><Relationship Id="a" Type="{RELATED}/officeDocument" Target="xl/workbook.xml"/>'
    "</Relationships>",
    "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="a" Type="{RELATED}/worksheet" '
    'Target="worksheets/sheet1.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns:r="{RELATED}"><workbookPr date1904="{{date1904:d}}"/><sheets>'
    '<sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>',
}


@dataclass
class _Survey:
    hidden_rows: list[int] = field(default_factory=list)
    unsaved: list[Area] = field(default_factory=list)
    extents: dict[int, Area] = field(default_factory=dict)
    """Around the cells of each batch, by its number."""
    odd_dates: set[int] = field(default_factory=set)
    """The batches that may have a date that no calendar has."""
    merged: list[Area] = field(default_factory=list)
    formulas: dict[int, list[tuple[Area, str]]] = field(default_factory=dict)
    """The first few of each column."""
    signs: dict[int, set[str]] = field(default_factory=dict)
    """The currencies that each column's formats show."""
    size: int = 0
    shared_text: bool = False
    zero_formulas: bool = False


def read_grid(book: Workbook, tab: Tab) -> Grid:
    _check_fullness(book, tab)
    dates = date_styles(book.styles())
    survey = _survey(book, tab, dates)
    affordable = min(limits.TABLE_CELLS, max(_SMALL_AREA, 4 * survey.size // _SMALLEST_CELL_BYTES))
    is_sparse = _cell_count(_around(tab, survey.extents.values())) > affordable
    kept, strays = _without_strays(book, tab) if is_sparse else (None, [])
    if survey.zero_formulas and tab.marker is None:
        survey.unsaved += _placeholders(book, tab)
    unsaved = [area for area in survey.unsaved if kept is None or kept.holds(area.top, area.left)]

    mended = _mended(book, tab, survey, kept, dates) if strays or survey.odd_dates else None
    cells, top, left = _with_unsaved(tab, *_values(book, tab, mended, survey.shared_text), unsaved)
    tables = tuple(book.tables(tab).values())
    return replace(
        Grid(tab.name, cells, top, left, frozenset(survey.hidden_rows), tables, tuple(strays)),
        merged=tuple(survey.merged),
        formulas=tuple(formula for formulas in survey.formulas.values() for formula in formulas),
        currencies={column: min(signs) for column, signs in survey.signs.items() if len(signs) == 1},
    )


def read_corner(book: Workbook, tab: Tab, area: Area) -> Grid:
    sheet = SheetXml(book.package, tab.part)
    batches = takewhile(lambda batch: min(batch.rows, default=0) <= area.bottom, sheet.batches())

    def trim(row: int, column: int, cell: Element) -> None:
        if not area.holds(row, column):
            _empty(cell)

    row_start = re.compile(rb"(?=<%srow\b)" % sheet.prefix)
    rows = []
    for batch in batches:
        count = sum(row <= area.bottom for row in batch.rows)
        xml = b"".join(row_start.split(batch.xml, count + 1)[: count + 1])
        rows.append(sheet.changed(batch._replace(xml=xml), trim))
    shared_text = any(map(_SHARED_TEXT.search, rows))
    return Grid(tab.name, *_values(book, tab, iter([sheet.head, *rows, sheet.close]), shared_text))


def _empty(cell: Element) -> None:
    del cell[:]
    cell.attrib.pop("t", "")


def read_formulas(book: Workbook, tab: Tab) -> dict[Area, str]:
    """The file spells out a formula that was filled down only in its first cell."""
    sheet = SheetXml(book.package, tab.part)
    return {
        Area.cell(tab.name, area.top, area.left): cell.findtext("{*}f") or ""
        for batch in sheet.batches()
        for area, cell in _formulas(sheet, batch)
    }


def _check_fullness(book: Workbook, tab: Tab) -> None:
    """Refuse too many cells at the speed of unpacking them."""
    if book.package.entry(tab.part).file_size > limits.TABLE_CELLS * _SMALLEST_CELL_BYTES:
        end = b"</%sc>" % SheetXml(book.package, tab.part).prefix
        for cells in accumulate(block.count(end) for block in book.package.blocks(tab.part)):
            _check_size(tab, cells)


def _survey(book: Workbook, tab: Tab, dates: set[int]) -> _Survey:
    sheet, survey = SheetXml(book.package, tab.part), _Survey()
    tags = {b"p": sheet.prefix, b"dates": "|".join(map(str, dates)).encode()}
    no_value = re.compile(rb"<%(p)sf(?:\s[^>]*)?(?:/>|(?<!/)>[^<]*</%(p)sf>)\s*+(?!<%(p)sv>[^<])" % tags)
    odd_date = re.compile(
        rb"""s=["'](?:%(dates)s)["'][^>]*>\s*(?:<%(p)sf[^<]*(?:</%(p)sf>)?\s*)?<%(p)sv>(?:-|\d{7}|[\d.]+[eE]\+?\d)"""
        % tags
    )
    currencies = _currency_styles(book.styles())
    styled = re.compile(rb'<%sc r="([A-Z]+)\d+" s="(\d+)"[^>/]*>' % sheet.prefix)
    for number, batch in enumerate(sheet.batches()):
        if currencies and not number:
            for letters, style in set(styled.findall(batch.xml)):
                if sign := currencies.get(int(style)):
                    survey.signs.setdefault(column_number(letters.decode()), set()).add(sign)
        survey.size += len(batch.xml)
        if extent := sheet.extent(batch):
            survey.extents[number] = extent
        if _HIDDEN.search(b"".join(batch.attributes)):
            survey.hidden_rows += compress(batch.rows, map(_HIDDEN.search, batch.attributes))
        survey.shared_text = survey.shared_text or bool(_SHARED_TEXT.search(batch.xml))
        if b"<%sf" % sheet.prefix in batch.xml:
            survey.zero_formulas = survey.zero_formulas or b"</%(p)sf><%(p)sv>0<" % tags in batch.xml
            if not survey.formulas and tab.marker is None:
                _note_formulas(survey, sheet, batch)
            if no_value.search(batch.xml):
                survey.unsaved += [area for area, cell in _formulas(sheet, batch) if not _is_saved(cell)]
        if dates and odd_date.search(batch.xml):
            survey.odd_dates.add(number)
    areas = (Area.parse(merge.get("ref", ""), tab.name) for merge in sheet.shell().iterfind("{*}mergeCells/*"))
    survey.merged = [area for area in areas if area and area.bottom > area.top]
    return survey


def _currency_styles(styles: Element | None) -> dict[int, str]:
    """The sign that each cell format shows, if the file spells the format out."""
    if styles is None:
        return {}
    signs = {it.get("numFmtId"): currency_shown(it.get("formatCode", "")) for it in styles.iterfind("{*}numFmts/*")}
    return {
        at: sign for at, xf in enumerate(styles.iterfind("{*}cellXfs/*")) if (sign := signs.get(xf.get("numFmtId")))
    }


def _note_formulas(survey: _Survey, sheet: SheetXml, batch: Batch) -> None:
    for area, cell in _formulas(sheet, batch):
        if (text := cell.findtext("{*}f")) and len(known := survey.formulas.setdefault(area.left, [])) < _FEW_FORMULAS:
            known.append((area, text))


def _formulas(sheet: SheetXml, batch: Batch) -> Iterator[tuple[Area, Element]]:
    """Each formula's cell, with the cells that it fills."""
    for row, column, cell in sheet.cells(batch):
        if (formula := cell.find("{*}f")) is not None:
            spread = Area.parse(formula.get("ref", "")) if formula.get("t") == "array" else None
            yield spread or Area.cell("", row, column), cell


def _is_saved(cell: Element) -> bool:
    value = cell.findtext("{*}v")
    return bool(value) or (value is not None and cell.get("t") == "str") or cell.find("{*}is") is not None


def _placeholders(book: Workbook, tab: Tab) -> list[Area]:
    """XlsxWriter, and so pandas, saves 0 for a formula and asks for a calculation. xlnn's own request says "true".

    It can also be given the values, so a 0 is doubted only where a sheet's or column's formulas give nothing else.
    """
    if book.root.find("{*}calcPr[@fullCalcOnLoad='1']") is None:
        return []
    sheet = SheetXml(book.package, tab.part)
    zeros: dict[int, list[Area]] = {}
    computed = set()
    for batch in sheet.batches():
        for area, cell in _formulas(sheet, batch):
            if cell.findtext("{*}v") == "0" and cell.get("t") is None:
                zeros.setdefault(area.left, []).append(area)
            elif _is_saved(cell):
                computed.add(area.left)
    doubted = (areas for left, areas in zeros.items() if not computed or (left not in computed and len(areas) > 1))
    return [area for areas in doubted for area in areas]


def _without_strays(book: Workbook, tab: Tab) -> tuple[Area | None, list[Area]]:
    """The rectangle around the values, less the few that lie far from all the rest, and those few."""
    sheet, flat = SheetXml(book.package, tab.part), array("i")
    for batch in sheet.batches():
        for row, column, _ in sheet.cells(batch):
            flat.extend((row, column))
    places = np.frombuffer(flat, dtype=np.intc).reshape(-1, 2)
    if not len(places):
        return None, []
    near = np.ones(len(places), dtype=bool)
    for axis, gap in enumerate(limits.STRAY_GAPS):
        lines, counts = np.unique(places[near, axis], return_counts=True)
        group = np.cumsum(np.diff(lines, prepend=lines[0]) > gap)
        sizes = np.bincount(group, counts)
        main = lines[((sizes > limits.MOST_STRAYS) | (np.arange(len(sizes)) == sizes.argmax()))[group]]
        near &= (main[0] <= places[:, axis]) & (places[:, axis] <= main[-1])
    kept = Area(tab.name, *places[near].min(axis=0).tolist(), *places[near].max(axis=0).tolist())
    _check_size(tab, _cell_count(kept), kept)
    return kept, [Area.cell(tab.name, row, column) for row, column in places[~near].tolist()]


def _check_size(tab: Tab, cells: int, area: Area | None = None) -> None:
    if cells > limits.TABLE_CELLS:
        raise Problem(
            f"The sheet {tab.name} uses more than xlnn's limit of {limits.TABLE_CELLS:,} cells"
            f"{f' ({area.a1})' if area else ''}. Copy the rows and columns that you need to a sheet of their own."
        )


def _around(tab: Tab, areas: Iterable[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*[area.corners for area in areas] or [(0, 0, 0, 0)], strict=True)
    return Area(tab.name, min(tops), min(lefts), max(bottoms), max(rights))


def _cell_count(area: Area) -> int:
    return (area.bottom - area.top + 1) * (area.right - area.left + 1)


def _mended(book: Workbook, tab: Tab, survey: _Survey, kept: Area | None, dates: set[int]) -> Iterator[bytes]:
    """The sheet with its stray cells emptied, and with the dates that no calendar has as plain numbers."""
    sheet, plain = SheetXml(book.package, tab.part), str(min(set(range(len(dates) + 1)) - dates))

    def mend(row: int, column: int, cell: Element) -> None:
        if kept and not kept.holds(row, column):
            _empty(cell)
        elif whole_number(cell.get("s")) in dates and not _is_date(cell.findtext("{*}v") or "0"):
            cell.set("s", plain)

    yield sheet.head
    for number, batch in enumerate(sheet.batches()):
        strays = kept and not kept.covers(survey.extents.get(number, kept))
        yield sheet.changed(batch, mend) if strays or number in survey.odd_dates else batch.xml
    yield sheet.close


def _is_date(value: str) -> bool:
    try:
        return 0 <= float(value) <= _LAST_DATE
    except ValueError:
        return True


def _values(book: Workbook, tab: Tab, mended: Iterator[bytes] | None, shared_text: bool) -> tuple[Objects, int, int]:
    package = book.package
    with io.BytesIO() as file:
        with new_archive(file) as archive:
            for name, xml in _ONE_SHEET.items():
                archive.writestr(name, xml.format(date1904=book.date1904))
            for kind in ("styles", "sharedStrings") if shared_text else ("styles",):
                for part in package.linked(book.part, kind)[:1]:
                    # zipfile stops at a part's stated size, which the limit was held against, and calamine does not.
                    for _ in package.blocks(part):
                        pass
                    package.copy(part, archive, f"xl/{kind}.xml")
            if mended:
                write_part(archive, "xl/worksheets/sheet1.xml", mended)
            else:
                package.copy(tab.part, archive, "xl/worksheets/sheet1.xml")
        file.seek(0)
        reader = CalamineWorkbook.from_filelike(file)
    with reader:
        sheet = reader.get_sheet_by_index(0, load_merged_cells=False)
    return cells_of(sheet)


def _with_unsaved(tab: Tab, cells: Objects, top: int, left: int, unsaved: list[Area]) -> tuple[Objects, int, int]:
    if not unsaved:
        return cells, top, left
    height, width = cells.shape
    saved = [Area("", top, left, top + height - 1, left + width - 1)] if cells.size else []
    whole = _around(tab, unsaved + saved)
    _check_size(tab, _cell_count(whole), whole)
    wider = np.full((whole.bottom - whole.top + 1, whole.right - whole.left + 1), "", dtype=object)
    wider[top - whole.top :, left - whole.left :][:height, :width] = cells
    for area in unsaved:
        rows = slice(area.top - whole.top, area.bottom - whole.top + 1)
        wider[rows, area.left - whole.left : area.right - whole.left + 1] = UNSAVED
    return wider, whole.top, whole.left
