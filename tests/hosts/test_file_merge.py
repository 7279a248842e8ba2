import io
import re
import zipfile

import openpyxl
import pytest
from lxml import etree
from openpyxl.chart import BarChart, Reference
from support.books import (
    MAY_CHANGE,
    SHEET1,
    broken_rules,
    changed_parts,
    data_book,
    edit,
    pack,
    parts,
    report,
    run,
    sheet_names,
    value,
)
from support.tools import convert, schema_errors

from xlnn.hosts.file import FileHost
from xlnn.problems import Problem
from xlnn.report.render.blocks import Column, Sheet, Table

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
BOOK, LINKS, TYPES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "[Content_Types].xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def everything(book, sheet):
    chart = book.add_chart({"type": "line"})
    chart.add_series({"values": "=Data!$A$2:$A$3"})
    sheet.insert_chart("D2", chart)
    sheet.insert_image("D20", "pixel.png", {"image_data": io.BytesIO(PIXEL)})
    sheet.embed_image("C1", "pixel.png", {"image_data": io.BytesIO(PIXEL)})
    sheet.write_comment("A2", "A note")
    sheet.insert_button("M2", {"caption": "Go"})
    sheet.add_table("A10:B12", {"name": "Sales"})
    sheet.add_sparkline("B1", {"range": "A2:A3"})
    sheet.write_dynamic_array_formula("B2:B3", "=SORT(A2:A3)", book.add_format({"num_format": "0.0 \\k"}), 1.5)
    looks = book.add_format({"num_format": "0.00 \\m", "bold": True})
    sheet.conditional_format("A2:A3", {"type": "cell", "criteria": ">", "value": 2, "format": looks})
    sheet.data_validation("A2", {"validate": "list", "source": ["1.5", "2"]})
    sheet.print_area("A1:C9")
    book.add_worksheet("Secret").very_hidden()
    whole = book.add_chart({"type": "bar"})
    whole.add_series({"values": "=Data!$A$2:$A$3"})
    book.add_chartsheet("Picture").set_chart(whole)
    book.define_name("Secret!Mine", "=Data!$A$2")


def assert_unharmed_by_two_runs(source, out):
    before, names = parts(source), sheet_names(source)
    faults = set(broken_rules(source))
    run(source, report(1.0), report(name="NNP_Stored", named=None), out=out)
    assert run(out, report(2.0, rows=9), report(name="NNP_Stored", named=None)) == []
    assert changed_parts(before, parts(out)) <= MAY_CHANGE
    assert sheet_names(out) == [*names, "NNP_Output", "NNP_Stored"]
    assert value(out, "NNP_Output", 4, 1) == 2
    assert set(broken_rules(out)) <= faults
    errors = [text for _, text in schema_errors(out)]
    assert errors == [] or errors == [text for _, text in schema_errors(source)]


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_a_workbook_with_everything_is_unharmed(path, options):
    assert_unharmed_by_two_runs(data_book(path, everything, **options), path.with_name("out.xlsx"))


def test_real_workbooks_are_unharmed(shared, tmp_path):
    for source in sorted((shared / "workbooks").glob("*.xls?")):
        if source.name.startswith("strict"):
            with pytest.raises(Problem, match="Strict"):
                run(source, out=tmp_path / source.name)
        else:
            assert_unharmed_by_two_runs(source, tmp_path / source.name)


def test_pictures_shapes_sparklines_and_spills_on_a_renewed_sheet_stay(path):
    def fill(book, _):
        sheet = book.add_worksheet("NNP_Output")
        book.define_name("NNP_Output!xlnn_area", "=NNP_Output!$A$1:$C$3")
        sheet.insert_image("T2", "pixel.png", {"image_data": io.BytesIO(PIXEL)})
        sheet.insert_textbox("T9", "My words")
        sheet.add_sparkline("T1", {"range": "B11:B15"})
        sheet.write_dynamic_array_formula("V1:V2", "=SORT(B11:B12)")

    data_book(path, fill)
    assert run(path) == run(path) == []
    content = parts(path)
    assert [etree.QName(anchor[2]).localname for anchor in etree.fromstring(content["xl/drawings/drawing1.xml"])] == [
        "graphicFrame",
        "pic",
        "sp",
    ]
    assert content["xl/media/image1.png"] == PIXEL
    sheet = etree.fromstring(content["xl/worksheets/sheet2.xml"])
    assert sheet.findtext(".//{*}sparkline/{*}sqref") == "T1"
    assert sheet.find(".//{*}c[@r='V1'][@cm='1']/{*}f").get("ref") == "V1:V2"
    assert broken_rules(path) == schema_errors(path) == []


def test_a_new_workbook(path):
    data = Sheet("Data", None, [Table([Column("Size", [1.5, 2.5])])])
    host = FileHost(None, path)
    assert host.sheets() == []
    host.write([data, report()], "NNP_Output")
    assert host.sheets() == [("Data", False, True), ("NNP_Output", True, True)]
    assert host.read("Data").cells.tolist() == [["Size"], [1.5], [2.5]]
    assert broken_rules(path) == schema_errors(path) == []
    assert selected(path) == (["NNP_Output"], "NNP_Output")
    with pytest.raises(Problem, match="sheet Data already"):
        FileHost(None, path).write([data], "Data")


def test_formats_arrive_and_the_users_keep_their_ids(path):
    def formats(sheet):
        return [(c.number_format, c.font.b, c.font.color and c.font.color.rgb) for row in sheet for c in row]

    before = formats(openpyxl.load_workbook(data_book(path, everything))["Data"])
    run(path)
    book = openpyxl.load_workbook(path)
    assert formats(book["Data"]) == before
    assert book["NNP_Output"]["B5"].number_format == '0.000 "units"'
    assert book["NNP_Output"]["A10"].fill.fgColor.rgb == "FF1F3864"
    (rules,) = book["NNP_Output"].conditional_formatting
    assert rules.rules[0].dxf.font.color.rgb == "FFAB0012"


def test_nothing_piles_up_and_no_old_number_stays(path):
    run(data_book(path, everything), report(123456.0, rows=40))
    run(path)
    second = parts(path)
    for _ in range(4):
        run(path)
    assert len(parts(path)) == len(second)
    assert parts(path)["xl/styles.xml"] == second["xl/styles.xml"]
    assert not any(b"123456" in part for part in second.values())
    run(path, report(chart=False))
    assert len(parts(path)) == len(second) - 4
    assert broken_rules(path) == []


def test_a_renewed_sheet_keeps_its_place_id_code_name_visibility_and_names(path):
    run(data_book(path))
    book = openpyxl.load_workbook(path)
    book.move_sheet("NNP_Output", -1)
    book.active = 1
    sheet = book["NNP_Output"]
    sheet.sheet_state, sheet.sheet_properties.codeName, sheet.print_title_rows = "hidden", "Results", "1:2"
    book.save(path)
    listed = re.search(b"<sheets>.*</sheets>", parts(path)[BOOK])[0]
    assert run(path, report(rows=30)) == []
    book = openpyxl.load_workbook(path)
    sheet = book.worksheets[0]
    assert re.findall(rb'(?:name|sheetId|state)="\w+"', listed) == re.findall(
        rb'(?:name|sheetId|state)="\w+"', re.search(b"<sheets>.*</sheets>", parts(path)[BOOK])[0]
    )
    assert (sheet.sheet_properties.codeName, sheet.print_title_rows, len(sheet._charts)) == ("Results", "$1:$2", 1)
    assert sheet.print_area.endswith("$57")
    assert book.active.title == "Data"
    assert broken_rules(path) == []


def test_what_points_at_a_renewed_sheet_still_works_in_libreoffice(path):
    run(data_book(path))
    book = openpyxl.load_workbook(path)
    book.defined_names["Mine"] = openpyxl.workbook.defined_name.DefinedName("Mine", attr_text="NNP_Output!$B$5")
    for cell, formula in {"C1": "=NNP_Output!B5", "C2": "=NNP_Figure+1", "C3": "=Mine+2"}.items():
        book["Data"][cell] = formula
    book["NNP_Output"]["T2"] = "=B5+3"
    chart = BarChart()
    chart.add_data(Reference(book["NNP_Output"], 2, 11, 2, 15))
    book["Data"].add_chart(chart, "E2")
    book.save(path)

    saved = convert(path)
    assert run(saved, report(7.0)) == []
    assert broken_rules(saved) == []
    assert sheet_names(saved) == ["Data", "NNP_Output"]
    computed = convert(saved)
    assert [value(computed, "Data", row, 2) for row in range(3)] == [7, 8, 9]
    assert value(computed, "NNP_Output", 1, 19) == 10
    mine, own = (sheet._charts for sheet in openpyxl.load_workbook(computed))
    assert [point.v for point in mine[0].series[0].val.numRef.numCache.pt] == [0, 7, 14, 21, 28]
    assert len(own) == 1


def test_a_name_that_is_no_longer_defined_gives_no_number(path):
    run(data_book(path))
    edit(path, BOOK, "</definedNames>", '<definedName name="NNP_Mine">NNP_Output!$B$5</definedName></definedNames>')
    run(path, report(named=None))
    assert FileHost(path, path).names() == {"NNP_Figure": "#N/A", "NNP_Mine": "NNP_Output!$B$5"}
    run(path)
    assert FileHost(path, path).names()["NNP_Figure"] == "NNP_Output!$B$5"


def test_a_models_names_are_known_without_their_comments(path):
    stored = report(name="NNP_Stored", named="NNP_Test_RMSE")
    stored.names = {"NNP_Step_One": "1+1"}
    run(data_book(path), stored)
    content = parts(path)
    pack(path, content | {BOOK: re.sub(b' comment="[^"]*"', b"", content[BOOK])})
    stored = report(name="NNP_Stored", named=None)
    stored.names, stored.hidden_names = {"NNP_Step_One": "2+2"}, {"NNP_Step_One"}
    run(path, stored)
    assert openpyxl.load_workbook(path).defined_names["NNP_Step_One"].hidden
    assert FileHost(path, path).names() == {"NNP_Test_RMSE": "#N/A", "NNP_Step_One": "2+2"}


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (lambda book, sheet: book.add_worksheet("nnp_output"), "sheet nnp_output already"),
        (lambda book, sheet: book.define_name("nnp_figure", "=Data!$A$2"), "name NNP_Figure"),
        (lambda book, sheet: sheet.add_table("C1:D3", {"name": "NNP_Figure"}), "name NNP_Figure"),
    ],
)
def test_the_users_sheets_and_names_are_never_overwritten(path, theirs, message):
    before = data_book(path, theirs).read_bytes()
    with pytest.raises(Problem, match=message):
        run(path)
    assert path.read_bytes() == before


def selected(path):
    book = openpyxl.load_workbook(path)
    return [sheet.title for sheet in book if sheet.sheet_view.tabSelected], book.active.title


def test_two_sheets_are_never_left_selected(path):
    run(data_book(path))
    assert selected(path) == (["NNP_Output"], "NNP_Output")
    run(path, report(name="NNP_Search", named=None))
    assert selected(path) == (["NNP_Search"], "NNP_Search")
    assert value(path, "NNP_Output", 4, 1) == 1


@pytest.mark.parametrize(("sheet_id", "stays"), [(1, True), (2, False)])
def test_the_calculation_chain_goes_only_if_it_lists_a_renewed_cell(path, sheet_id, stays):
    run(edit(data_book(path), BOOK, ' fullCalcOnLoad="1"', ""))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/calcChain"
    edit(path, LINKS, "</Rel", f'<Relationship Id="c" Type="{kind}" Target="calcChain.xml"/></Rel')
    edit(path, TYPES, "</Types", '<Override PartName="/xl/calcChain.xml" ContentType="a/b"/></Types')
    pack(path, parts(path) | {"xl/calcChain.xml": f'<calcChain><c r="B6" i="{sheet_id}"/></calcChain>'})
    run(path)
    assert ("xl/calcChain.xml" in parts(path)) == stays
    assert openpyxl.load_workbook(path).calculation.fullCalcOnLoad
    assert broken_rules(path) == []


def prefixed(content):
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return content | {
        name: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b'xmlns="', b'xmlns:x="')
        for name, xml in content.items()
        if f'xmlns="{main}"'.encode() in xml
    }


def renamed(content):
    moves = {"workbook.xml": "Main%20Book.xml", "worksheets/sheet1": "worksheets/Sheet2", "styles.xml": "s.xml"}
    for old, new in moves.items():
        content = {name.replace(old, new): xml.replace(old.encode(), new.encode()) for name, xml in content.items()}
    return content


def absolute(content):
    return content | {LINKS: content[LINKS].replace(b'Target="', b'Target="/xl/')}


def bare(content):
    book = etree.fromstring(content[BOOK])
    etree.strip_elements(book, "{*}bookViews", "{*}calcPr", "{*}workbookPr")
    return {
        name: re.sub(rb"<\w+ [^>]*styles.xml[^>]*>", b"", xml) for name, xml in content.items() if "styles" not in name
    } | {
        BOOK: etree.tostring(book),
        SHEET1: re.sub(b"<sheetViews>.*</sheetViews>", b"", content[SHEET1]),
    }


def unlinked_styles(content):
    return content | {LINKS: re.sub(rb"<\w+ [^>]*styles.xml[^>]*>", b"", content[LINKS])}


def test_styles_that_nothing_links_to_are_kept(path):
    run(pack(path, unlinked_styles(parts(data_book(path, everything)))))
    assert openpyxl.load_workbook(path)["Data"]["B2"].number_format == "0.0 \\k"


@pytest.mark.parametrize("change", [prefixed, renamed, absolute, bare])
def test_other_writers_packages(path, change):
    before = change(parts(data_book(path)))
    run(pack(path, before))
    assert run(path, report(3.0)) == []
    assert not any("worksheets" in name or "shared" in name for name in changed_parts(before, parts(path)))
    assert (value(path, "Data", 0, 0), value(path, "NNP_Output", 4, 1)) == ("Size", 3)
    assert broken_rules(path) == schema_errors(path) == []


def test_zip64_streamed_and_stored_entries(path):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    before = parts(data_book(path))
    with zipfile.ZipFile(pipe := Pipe(), "w") as archive:
        archive.comment = b"Theirs"
        for name, part in before.items():
            with archive.open(name, "w", force_zip64=True) as stream:
                stream.write(part)
    path.write_bytes(pipe.getvalue())
    run(path)
    assert changed_parts(before, parts(path)) <= MAY_CHANGE
    assert schema_errors(path) == []
    assert path.read_bytes().endswith(b"Theirs")


def test_the_type_of_the_file_follows_its_name(path):
    macros = data_book(path.with_name("macros.xlsm"), lambda book, _: book.add_vba_project(io.BytesIO(b"code"), True))
    with pytest.raises(Problem, match=r"has macros.*as book\.xlsm"):
        run(macros, out=path)
    assert not path.exists()
    run(macros)
    assert parts(macros)["xl/vbaProject.bin"] == b"code"
    assert b"macroEnabled.main" in parts(macros)[TYPES]

    run(data_book(path), out=path.with_suffix(".xlsm"))
    assert b"macroEnabled.main" in parts(path.with_suffix(".xlsm"))[TYPES]
    run(path.with_suffix(".xlsm"), out=path.with_name("back.xlsx"))
    assert b"macroEnabled" not in parts(path.with_name("back.xlsx"))[TYPES]
