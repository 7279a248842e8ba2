"""Small workbooks and reports for tests of saved files, and the rules that a whole package keeps."""

import posixpath
import zipfile
from urllib.parse import unquote

import numpy as np
import xlsxwriter
from lxml import etree

from xlnn.hosts.file import FileHost
from xlnn.report.render.blocks import Cell, Chart, Charts, Column, Formula, Series, Sheet, Table, Text
from xlnn.report.render.looks import DATE

SHEET1 = "xl/worksheets/sheet1.xml"
_SELECTED = b' tabSelected="1"'
MAY_CHANGE = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"}


def report(figure=1.0, rows=5, name="NNP_Output", named="NNP_Figure", chart=True):
    """B5 holds the figure, and the table's values start at A11."""
    facts = Table.of_facts(
        None, {"Figure": Cell(figure, '0.000 "units"', name=named), "Twice": Formula("B5*2", figure * 2)}
    )
    table = Table([Column("x", np.arange(float(rows))), Column("y", np.arange(rows) * figure)])
    charts = [Charts([Chart("scatter", "Own chart", [Series("y", table.ref(0), table.ref(1))])])] if chart else []
    rule = {"type": "cell", "criteria": ">", "value": 2, "format": {"font_color": "#AB0012"}}
    blocks = [facts, Text("A paragraph."), table, *charts]
    return Sheet(name, "Report", blocks, rules=[(table.ref(1), rule)], links={"Summary": name})


def form(starts, choices=None):
    """Yellow cells from B5 down, by their labels. Sum and Twice depend on them, and Apart does not."""
    check = choices and {"validate": "list", "source": choices}
    cells = {
        label: Cell(start, DATE if label == "Day" else None, "input", check if isinstance(start, str) else None)
        for label, start in starts.items()
    }
    inputs = Table.of_facts(None, cells)
    total = Table.of_facts(None, {"Sum": Formula(f"SUM({inputs.ref(1)})", 0)})
    twice = Table.of_facts(None, {"Twice": Formula(f"2*{total.ref(1, 0)}", 0)})
    return Sheet("NNP_Formula", "Form", [inputs, twice, total, Table.of_facts(None, {"Apart": Formula("1+1", 2)})])


def run(path, *sheets, out=None):
    sheets = sheets or [report()]
    return FileHost(path, out or path).write(sheets, sheets[0].name)


def data_book(path, more=None, **options):
    """A sheet Data with three cells. `more` gets XlsxWriter's workbook and that sheet."""
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_column("A1", ["Size", 1.5, 2.5])
        if more:
            more(book, sheet)
    return path


def value(path, sheet, row, column):
    grid = FileHost(path, path).read(sheet)
    return grid.cells[row - grid.top, column - grid.left]


def sheet_names(path):
    return [sheet.name for sheet in FileHost(path, path).sheets()]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in content.items():
            archive.writestr(name, part)
    return path


def edit(path, part, old, new):
    content = parts(path)
    assert old.encode() in content[part]
    return pack(path, content | {part: content[part].replace(old.encode(), new.encode(), 1)})


def changed_parts(before, after):
    """A sheet that is only no longer selected does not count."""
    return {name for name, part in before.items() if after.get(name) not in (part, part.replace(_SELECTED, b""))}


def broken_rules(path):
    """Faults that make Excel offer a repair, and that a schema cannot see."""
    content, faults = parts(path), []
    names = {unquote(name).lower(): name for name in content}
    with zipfile.ZipFile(path) as archive:
        if len(names) != len(archive.namelist()):
            faults.append("two parts have one name")
    reached = set()
    for name, xml in content.items():
        if name.endswith(".rels"):
            links = etree.fromstring(xml)
            folder = posixpath.dirname(posixpath.dirname(name))
            targets = [link.get("Target") for link in links if link.get("TargetMode") != "External"]
            reached |= {unquote(posixpath.normpath(posixpath.join("/", folder, to))[1:]).lower() for to in targets}
            faults += _repeats(f"link in {name}", [link.get("Id") for link in links])
    faults += [f"{part} is missing" for part in reached - names.keys()]
    faults += [f"{part} is an orphan" for part in names.keys() - reached if not part.endswith((".rels", "].xml", "/"))]
    typed = [
        unquote(child.get("PartName"))[1:].lower()
        for child in etree.fromstring(content["[Content_Types].xml"])
        if child.get("PartName")
    ]
    faults += _repeats("content type", typed) + [f"{part} has only a type" for part in typed if part not in names]

    trees = {name: etree.fromstring(xml) for name, xml in content.items() if name.endswith(".xml")}
    roots = {}
    for name, tree in trees.items():
        roots.setdefault(etree.QName(tree).localname, []).append(tree)
        folder, file = posixpath.split(name)
        links = content.get(f"{folder}/_rels/{file}.rels", b"").decode()
        used = tree.xpath("//@*[local-name()='id' and contains(namespace-uri(), 'relationships')]")
        faults += [f"{name} has no link {link}" for link in used if link and f'"{link}"' not in links]
    (book,), (styles,) = roots["workbook"], roots["styleSheet"]
    sheets = book.findall("{*}sheets/*")
    faults += _repeats("sheet id", [sheet.get("sheetId") for sheet in sheets])
    faults += _repeats("sheet", [sheet.get("name").lower() for sheet in sheets])
    faults += _repeats("name", [(n.get("name").lower(), n.get("localSheetId")) for n in book.iter("{*}definedName")])
    faults += _repeats(
        "code name", [p.get("codeName") for s in roots["worksheet"] for p in s.iterfind("{*}sheetPr[@codeName]")]
    )
    faults += _repeats("number format", [custom.get("numFmtId") for custom in styles.iterfind("{*}numFmts/*")])
    for sheet in roots["worksheet"]:
        cells = sheet.findall("{*}sheetData/*/{*}c[@r]")
        places = [(int(c.get("r").lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ")), len(c.get("r")), c.get("r")) for c in cells]
        if places != sorted(set(places)):
            faults.append("cells are out of order")
        for tag, attribute in ("cellXfs", "s"), ("dxfs", "dxfId"):
            count = len(styles.findall(f"{{*}}{tag}/*"))
            faults += [f"no {tag} {at}" for at in set(sheet.xpath(f"//@{attribute}")) if int(at) >= count]
    return faults


def _repeats(what, values):
    return [f"a {what} is repeated"] * (len(values) != len(set(values)))
