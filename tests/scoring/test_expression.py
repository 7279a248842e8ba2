import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlnn.analysis.expression.evaluate import evaluate
from xlnn.analysis.expression.parse import parse_expression
from xlnn.analysis.expression.parsed import HINTS, reference
from xlnn.problems import Problem

COLUMNS = {
    "KM": [1.0, 2.0, 3.0],
    "Two words": [4.0, 5.0, 6.0],
    "x[1]": [0.0, 1.0, 0.0],
    "Fuel": ["Diesel", "Gas", "Diesel"],
    "Price": [10.0, 20.0, 60.0],
}


def parsed(text):
    return parse_expression(text, list(COLUMNS), {"Prediction: Price": 4})


def result(text):
    return evaluate(parsed(text), dict(enumerate(COLUMNS.values())), 3)


def written(template):
    return template.fill(lambda place: f"<{place.kind} {place.first}>")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("=[@Price]-2*[@km]", [8, 16, 54]),
        ("[@[Two words]]+[@Two words]", [8, 10, 12]),
        ("[@x[1]]+[@[x[1]]]+[@[x'[1']]]", [0, 3, 0]),
        ("[@[Prediction: Price]]%", [0.1, 0.2, 0.6]),
        ('if([@Fuel]="diesel","[@KM]",[@KM]>1)', ["[@KM]", True, "[@KM]"]),
        ("round ([@Price]*0,25; 0)", [3, 5, 15]),
        ("[Price]-AVERAGE([Price])", [-20, -10, 30]),
        ("SUM([@[KM]:[Two words]])", [5, 7, 9]),
        ("RANK([@Price],[Price])", [3, 2, 1]),
        ("SUM(([Fuel]=[@Fuel])*[Price])", [70, 20, 70]),
        ("LET(m,MEDIAN([Price]),[@Price]-m)", [-10, 0, 40]),
        ("1/[@x[1]]", ["#DIV/0!", 1, "#DIV/0!"]),
        ("-2^2", [4, 4, 4]),
        ("LET(x,[@KM],LET(x,x*2,x)+x)", [3, 6, 9]),
        ("SUMPRODUCT([@[KM]:[Two words]],{10,-1})", [6, 15, 24]),
        ("MAX([Price]-AVERAGE([Price]))", [30, 30, 30]),
        ("IF([@KM]>1,([@KM]-1)^-1,0)", [0, 1, 0.5]),
        ('[@KM]/3&""', ["0.333333333333333", "0.666666666666667", "1"]),
    ],
)
def test_values(text, values):
    assert result(text).values == pytest.approx(values)


def test_an_aggregate_is_computed_once_and_functions_get_their_prefixes():
    expression = parsed("MAX([@Price]-stdev.s([Price]),0)/STDEV.S([Price])+LET(a,1,IFS(a,2))")
    assert written(expression.row) == "MAX(<row 4>-<total 0>,0)/<total 0>+_xlfn.LET(_xlpm.a,1,_xlfn.IFS(_xlpm.a,2))"
    assert list(map(written, expression.totals)) == ["_xlfn.STDEV.S(<all 4>)"]


@pytest.mark.parametrize(
    ("text", "array"),
    [
        ("[@KM]*Rate", False),
        ("VLOOKUP([@KM],S!A1:B9,2)", False),
        ("INDEX(S!B:B,MATCH([@KM],S!A:A,0))", False),
        ("SUM(([KM]<[@KM])*[Price])", True),
        ("SUM(SEQUENCE(3)*[@KM])", True),
    ],
)
def test_only_work_on_several_values_is_an_array_formula(text, array):
    assert parsed(text).row.array == array


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("IFERROR(BAHTTEXT([@KM]),0)", "only Excel can work out BAHTTEXT"),
        ("MyMacro([@KM])", "only Excel can work out MyMacro"),
        ("LAMBDA(x,x+1)([@KM])", "LAMBDA"),
        ("[@KM]*'My rates'!B2*Tax", r"your own cells (My rates, Tax)"),
        ("[@KM]+RAND()", "only Excel can work out RAND"),
        ("ROW()", "ROW"),
        ("WORKDAY.INTL([@KM],1E15)", "only Excel can work out WORKDAY.INTL"),
        ('XLOOKUP([@Fuel],{"Gas","Diesel"},{1,2})', "only Excel can work out XLOOKUP"),
        ("SUMPRODUCT(1/COUNTIF([Fuel],[Fuel]))", "only Excel can work out COUNTIF"),
        ('IFERROR("1,5"*[@KM],0)', "only Excel can work it out"),
        ('[@Fuel]<"E"', "only Excel can work it out"),
        ("SUM([KM]*{1;2})", "only Excel can work it out"),
        ("SUM(RANK([KM]+0,[KM]))", "only Excel can work it out"),
    ],
)
def test_what_only_excel_knows_is_left_for_it(text, why):
    assert why in result(text).left_because


def test_a_pass_over_a_whole_column_in_each_of_many_rows_is_left_for_excel():
    columns = {4: [float(row) for row in range(20_000)]}
    assert "takes long" in evaluate(parsed("RANK([@Price],[Price])"), columns, 20_000).left_because
    assert evaluate(parsed("[@Price]/MAX([Price])"), columns, 20_000).values[-1] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[@Prise]", r"Did you mean \[@Price\]"),
        ("Price*2", r"write \[@Price\]"),
        ("ROUND([@Price])", "ROUND does not take those arguments"),
        ("IF(FALSE,BAHTTEXT(1,2),0)", "BAHTTEXT does not take"),
        ("COUNTIF(1,2)", "COUNTIF does not take"),
        ("([@KM]", r"1 \( and 0 \)"),
        ("[@KM", r"1 \[ and 0 \]"),
        ("[@KM]+", "check its operators"),
        ("=", "check its operators"),
        ("1e999", "not a formula"),
        ('"Diesel', "double quotes"),
        ("[@Fuel]=“Gas”", "double quotes"),
        ("LEFT([KM],'!')", "double quotes"),
        ("2 [@KM]", "nothing between 2 and"),
        ("SUM(1)(2)", r"nothing between \) and \("),
        ("RC", "not a formula"),
        ("B2", "without a sheet"),
        ("Cars[Price]", "cannot use Cars"),
        ("'[other.xlsx]S'!A1", "not one sheet of this workbook"),
        ("S!SUM(1)", "nothing between S!SUM and"),
        ("SUM((S!A1,S!B1))", "check its operators"),
        ("SUM({1,2;3})", "rows of one length"),
        ("SUM({1,[@KM]})", "only numbers or text"),
        ("#SPILL!", "has the error"),
        ("_xlx", "neither a function nor"),
        ("LET(x,[Price],x*2)", "several values"),
        ("SORT([Price])", "several values"),
        ('"\x01"', "character"),
        (f'"{"a" * 256}"', "more than 255 characters"),
        ("(" * 65 + "1" + ")" * 65, "64 deep"),
        ("1+" * 600 + "1", "1,000 parts"),
        ("1" * 9000, "8,192 characters"),
        ("+".join(["[@KM]"] * 400), "longer than a formula can be"),
    ],
    ids=lambda value: value[:20],
)
def test_what_excel_would_not_accept_is_refused(text, message):
    with pytest.raises(Problem, match=message):
        result(text)


def test_the_hints_are_expressions_that_parse():
    columns = [*COLUMNS, "Outcome: Price"]
    assert all(parse_expression(hint.partition(": ")[2], columns, {}).columns for hint in HINTS[1:])


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).map(str.strip).filter(bool))
def test_any_heading_can_be_named(heading):
    assert parse_expression(f"2*{reference(heading)}", ["\t", heading], {}).columns == {1}


PIECES = "[@KM] [Price] [@Fuel] [ ] @ ( ) { } , ; : ! ' \" + - * & = % # 1 .5 x A1 S! SUM( IF( LET( LAMBDA( INDEX( #N/A"


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES.split(), " "]), min_size=1, max_size=9).map("".join))
def test_any_text_is_refused_left_for_excel_or_computed(text):
    try:
        found = result(text)
    except Problem:
        return
    assert found.left_because or len(found.values) == 3


def test_a_pass_over_a_whole_column_is_the_same_in_batches():
    prices = np.random.default_rng(0).permutation(1200).astype(float)
    assert evaluate(parsed("RANK([@Price],[Price],1)"), {4: prices}, 1200).values == list(prices + 1)


def test_arrays_give_numbers_with_gaps_for_text_and_errors():
    columns = {0: np.array([1, 0, 2, np.nan, 4])}
    found = evaluate(parsed('IF([@KM]=2,"two",IF([@KM]=4,TRUE,3/[@KM]))'), columns, 5)
    np.testing.assert_equal(found.numbers, [3, np.nan, np.nan, np.nan, 1])
