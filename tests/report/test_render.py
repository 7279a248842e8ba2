import math
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from lxml import etree
from support.books import broken_rules, parts
from support.tools import convert, schema_errors

from xlnn import limits
from xlnn.hosts.file import FileHost
from xlnn.problems import Problem
from xlnn.report.render.blocks import Beside, Cell, Chart, Charts, Column, Error, Formula, Series, Sheet, Table, Text
from xlnn.report.render.looks import DATE
from xlnn.report.render.parts import Rendering

AWKWARD = [
    *("=1+1", "+A1", "@x", "{=A1}", "'quoted", "</script>", 'a"b', "x[1]", "50%*", "Größe", "😀", " padded ", "a\nb"),
    *("a\r\nb", "a\tb", "_x0041_", "_x005F_x0041_", "\x01", "&amp;", "]]>", "<r>x</r>", "Data!A1", "007", "TRUE"),
    *("#N/A", "http://example.invalid", "</sheetData>", "%s", "\ufffe"),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("render") / "book.xlsx"


def saved(path, *sheets, date1904=False):
    Rendering(sheets, date1904).save(path)
    return FileHost(path, path).read(sheets[0].name).cells


def everywhere(text, name="Out"):
    table = Table([Column(text, [text, Cell(text), Formula("A7", text)]), Column("y", [1, 2, 3])], text)
    chart = Chart("column", text, [Series(text, table.ref(0), table.ref(1), "bars")], text, text)
    return Sheet(name, text, [table, Text(text), Charts([chart])], links={text: name})


def assert_stays_text(path, text):
    assert (saved(path, everywhere(text)) == text).sum() == 8
    content = parts(path)
    assert [formula.text for formula in etree.fromstring(content["xl/worksheets/sheet1.xml"]).iter("{*}f")] == ["A7"]
    chart = etree.fromstring(content["xl/charts/chart1.xml"])
    assert [formula.text for formula in chart.iter("{*}f")] == ["Out!$A$7:$A$9", "Out!$B$7:$B$9"]
    assert broken_rules(path) == []


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_stays_text(path, text):
    assert_stays_text(path, text)


@given(st.text(min_size=1))
@example("\uffff")
def test_any_text_stays_text(path, text):
    assert_stays_text(path, text)


def test_a_level_called_nan_is_no_number_in_a_chart(path):
    saved(path, everywhere("NaN"))
    assert not etree.fromstring(parts(path)["xl/charts/chart1.xml"]).findall(".//{*}cat/{*}numRef")


def test_awkward_text_is_valid(path):
    Rendering([everywhere(text, f"It's {at}") for at, text in enumerate(AWKWARD)]).save(path)
    assert schema_errors(path) == []


@given(st.lists(st.floats(), min_size=1, max_size=8), st.sampled_from([list, np.array]))
def test_numbers_keep_every_digit_and_none_is_nan(path, numbers, kind):
    cells = saved(path, Sheet("Data", None, [Table([Column("x", kind(numbers))])]))
    assert cells[1:, 0].tolist() == [number if math.isfinite(number) else "n/a" for number in numbers]


def test_numpy_scalars_and_saved_values(path):
    values = [np.float32(0.5), np.int8(3), np.True_, Formula("NA()", Error("#N/A")), Formula("0/0", math.nan)]
    columns = [Column("a", values), Column("b", np.array([True, False])), Column("c", np.array([7], dtype=np.uint8))]
    cells = saved(path, Sheet("Data", None, [Table(columns)]))
    assert cells[1:, 0].tolist() == [0.5, 3, True, "#N/A", "#N/A"]
    assert cells[1, 1:].tolist() == [True, 7]


@pytest.mark.parametrize("date1904", [False, True])
def test_a_date_is_the_same_day_in_both_systems(path, date1904):
    columns = [Column("a", np.array([45000.0]), DATE), Column("b", [Cell(45000, DATE)]), Column("c", [45000])]
    cells = saved(path, Sheet("Data", None, [Table(columns)]), date1904=date1904)
    assert cells[1].tolist() == [date(2023, 3, 15), date(2023, 3, 15), 45000]


def test_refs_point_at_their_cells(path):
    source = Table([Column("x", [1.0, 2.0, 4.0])], "Source")
    source.columns = [*source.columns, Column("twice", [2.0, 4.0, 8.0], formula=f"2*{source.same_row(0)}")]
    facts = {
        "sum": Formula(f"SUM({source.ref(1)})", 14),
        "one": Cell(Formula(source.ref(0, 2), 4), name="One"),
        "heading": Formula(source.ref(1, -1), "twice"),
        "named": Formula("One+SUM(Xs)", 11),
        "array": Formula(f"SUM({source.ref(0)}*{source.ref(1)})", 42, array=True),
    }
    first = Sheet("Out", "Title", [Table.of_facts(None, facts)], names={"Xs": source.ref(0)})
    second = Sheet("Ann's sheet", "Title", [Text("Above"), Beside([Table([Column("left", [0])]), source])])
    as_saved = saved(path, first, second)
    computed = convert(path)
    assert FileHost(computed, computed).read("Out").cells.tolist() == as_saved.tolist()
    assert as_saved[4:, 1].tolist() == [14, 4, "twice", 11, 42]


def test_rows_stay_in_order_across_the_pieces_of_a_long_sheet(path):
    tables = [
        Table([Column(f"c{at}", np.arange(3000 - at * 7) + at) for at in range(40)]),
        Table([Column("z", ["end"])]),
    ]
    cells = saved(path, Sheet("Data", None, tables))
    assert cells[1:3001, 0].tolist() == list(range(3000))
    assert cells[2727, 39] == 2726 + 39
    assert cells[-1, 0] == "end"
    assert broken_rules(path) == []


def test_a_check_and_a_link(path):
    choice = Cell("a", style="input", check={"validate": "list", "source": ["a", "b"]})
    Rendering([Sheet("Out", "Title", [Table.of_facts(None, {"Pick": choice})], links={"Go": "Ann's sheet"})]).save(path)
    sheet = openpyxl.load_workbook(path)["Out"]
    (check,) = sheet.data_validations.dataValidation
    assert (str(check.sqref), check.formula1) == ("B5", '"a,b"')
    assert sheet["A2"].hyperlink.location == "'Ann''s sheet'!A1"


def test_too_long_a_table_is_refused_not_cut():
    with pytest.raises(Problem, match="more than a sheet has"):
        Rendering([Sheet("Out", "Title", [Table([Column("x", np.zeros(limits.SHEET_ROWS))])])])
