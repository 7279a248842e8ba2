"""Every operator and function that xlnn computes, against three other formula engines."""

from itertools import product

import cellrune
import ironcalc
import pytest
import xlsxwriter
from support.scored import saved_values
from support.tools import convert
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from xlnn.analysis.expression.evaluate import evaluate
from xlnn.analysis.expression.functions import FUNCTIONS
from xlnn.analysis.expression.parse import parse_expression
from xlnn.analysis.expression.parsed import Call

NUMBERS = [0.0, 1.0, 2.0, -3.0, 0.1, -2.5, 2.675, 45351.75]
ROWS = list(product([*NUMBERS, "Ash", "ash", "7", True, False, None], repeat=2))
OF_ONE = "ABS SIGN EXP LN LOG LOG10 SQRT INT YEAR MONTH DAY NOT"
OF_TWO = "POWER LOG MOD ROUND ROUNDUP ROUNDDOWN IF IFS"
OF_RANGES = "SUM MIN MAX AVERAGE MEDIAN STDEV STDEV.S STDEV.P AND OR"
BY_ROW = [
    *(f"[@a]{sign}[@b]" for sign in ["+", "-", "*", "/", "^", "&", "=", "<>", "<", "<=", ">", ">="]),
    *(f"{name}([@a])" for name in OF_ONE.split()),
    *(f"{name}([@a],[@b])" for name in [*OF_TWO.split(), *OF_RANGES.split()]),
    *(f"{name}([@[a]:[b]],1/[@b],[@a])" for name in OF_RANGES.split()),
    "-[@a]^2%*PI()",
    "1+2*[@a]^2^[@b]-3-[@b]/2/4",
    "[@a]+0.2=0.3",
    "INT(([@a]+0.7)*10)",
    "ROUNDUP(([@a]+0.2)*10,0)",
    'IFERROR(IF([@a]>1,NA(),[@b]),"none")',
    'IF([@a]="",1/[@b],[@b])&""',
    "OR([@a]>1,AND([@a]=0,[@b]<2))",
    "SUMPRODUCT([@[a]:[b]],{2,-3})",
]
BY_COLUMN = [
    *(f"{name}([a])" for name in OF_RANGES.split()),
    "AVERAGE(IF([a]=2,[a]*3))",
    "SUMPRODUCT(--([a]=2),[b])",
    "RANK(2,[a])",
    "RANK.EQ(2,[a],1)",
]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """For each formula and row that xlnn computes: the formula, the row, xlnn's value, and the others' by name."""
    path, found = tmp_path_factory.mktemp("engines") / "book.xlsx", []
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("S")
        for row, cells in enumerate(ROWS):
            sheet.write_row(row, 0, cells)
        for column, text in enumerate([*BY_ROW, *BY_COLUMN], 2):
            expression = parse_expression(text, ["a", "b"], {})
            for row in range(len(ROWS) if text in BY_ROW else 1):
                table = ROWS[row : row + 1] if text in BY_ROW else ROWS
                result = evaluate(expression, dict(enumerate(zip(*table, strict=True))), len(table))
                if not result.left_because:
                    write(sheet, row, column, expression, len(table))
                    found.append((text, row, column, result.values[0]))
    libre, iron = saved_values(convert(path))["S"], ironcalc.load_from_xlsx(str(path))
    rune = cellrune.Workbook.from_bytes(path.read_bytes())
    iron.evaluate()
    rune.calculate()

    def theirs(row, column):
        name = xl_rowcol_to_cell(row, column)
        cell = rune.read_values("S", name, name)[0][0]
        return {
            "LibreOffice": libre[name].value,
            "IronCalc": iron.get_cell_value(0, row + 1, column + 1),
            "cellrune": cell.get("value"),
        }

    return [(text, ROWS[row], ours, theirs(row, column)) for text, row, column, ours in found]


def write(sheet, row, column, expression, rows):
    def address(place):
        if place.kind == "total":
            return expression.totals[place.first].fill(address)
        first, last = f"{xl_col_to_name(place.first)}{row + 1}", f"{xl_col_to_name(place.last)}{row + rows}"
        return first if first == last else f"{first}:{last}"

    if expression.totals or expression.row.array:
        sheet.write_array_formula(row, column, row, column, expression.row.fill(address), value="")
    else:
        sheet.write_formula(row, column, expression.row.fill(address), value="")


def same(ours, theirs):
    if isinstance(ours, float):
        return type(theirs) in (int, float) and theirs == pytest.approx(ours, rel=1e-12, abs=1e-14)
    return isinstance(theirs, bool) == isinstance(ours, bool) and ours == ("" if theirs is None else theirs)


def test_two_of_the_three_engines_give_each_value_that_xlnn_gives(cases):
    assert [case for case in cases if sum(same(case[2], value) for value in case[3].values()) < 2] == []


def test_every_function_is_compared(cases):
    expressions = [parse_expression(text, ["a", "b"], {}) for text in {text for text, *_ in cases}]
    steps = [step for expression in expressions for part in (expression.row, *expression.totals) for step in part.steps]
    assert {step.function for step in steps if isinstance(step, Call)} == FUNCTIONS.keys()
    assert len(expressions) == len(BY_ROW + BY_COLUMN)
