"""The worksheet functions' VBA, run in an interpreter."""

from datetime import datetime, timedelta

import pytest
from pyopenvba.interpreter import EMPTY, MISSING, VBAArray
from support.vba_excel import as_array, cells

from xlnn.addin.signatures import ERROR_MARK, FUNCTIONS

NA, VALUE, NAME = ("error", 2042), ("error", 2015), ("error", 2029)
DATA = {"A1": 1.0, "B1": 2.0, "A2": 3.0, "B2": 4.0}


@pytest.fixture(params=["win32", "win64"])
def windows(request, start_excel):
    excel = start_excel(request.param)
    book = excel.add_book("Calling.xlsx", Data=DATA)
    excel.cells = lambda address: cells(book, "Data", address)
    excel.add_book("Active.xlsx")
    return excel


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_arguments_go_as_values_with_the_calling_cell_and_no_workbook(windows, function):
    cell = windows.cells("D1")
    required = [windows.cells("A1:B2") for each in function.arguments if not each.optional]
    optional = ['a"b'] * (len(function.arguments) - len(required))
    assert windows.formula(cell, function.name, *required) == 1.0
    assert windows.formula(cell, function.name, *required, *optional) == 1.0
    name, blocks = f"xlnn.addin.functions.{function.name}", [[[1, 2], [3, 4]]] * len(required)
    assert windows.server.udf_calls == [
        (name, [cell, *blocks, *[None] * len(optional)], None, None),
        (name, [cell, *blocks, *optional], None, None),
    ]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ([[f"{ERROR_MARK}2042"]], NA),
        ([[1.5, f"{ERROR_MARK}2015"]], [1.5, VALUE]),
        ([[1.5], [f"{ERROR_MARK}2042"], [2.5]], [[1.5], [NA], [2.5]]),
        ([["#N/A", 0.75], ["", f"{ERROR_MARK}2015"]], [["#N/A", 0.75], ["", VALUE]]),
    ],
)
def test_a_bad_row_alone_becomes_a_real_error(windows, result, expected):
    windows.server.answer = lambda *call: result
    assert windows.formula(windows.cells("D1"), "NN_PREDICT", windows.cells("A1:B2")) == expected


def test_70_000_rows_and_long_texts_go_both_ways(start_excel):
    excel = start_excel("win64")
    cell = cells(excel.add_book(Data={}), "Data", "D1")
    rows = [["level " * 50], *([float(row)] for row in range(69_999))]
    excel.server.answer = lambda name, given, *_: [*given[1][:-1], [f"{ERROR_MARK}2042"]]
    assert excel.formula(cell, "NN_PREDICT", as_array(rows)) == [[rows[0][0][:255]], *rows[1:-1], [NA]]
    assert excel.server.udf_calls[0][1][1] == rows


@pytest.mark.parametrize("last", [2, 3, 8])
def test_whole_columns_cross_to_python_only_as_far_as_they_are_filled(windows, last):
    windows.cells("A1").vba_get("Worksheet").book.Activate()  # The interpreter's CountA reads only the active workbook.
    windows.cells(f"B{last}").vba_set("Value", 4.0)
    windows.cells("D9").vba_set("Value", "beside the table")
    windows.formula(windows.cells("D1"), "NN_PREDICT", windows.cells("A:B"))
    rows = windows.server.udf_calls[0][1][1]
    assert (len(rows), rows[0], rows[-1][1]) == (last, [1, 2], 4)


def test_fit_does_not_train_in_the_function_wizard(windows):
    cell, rows = windows.cells("D1"), windows.cells("A1:B2")
    windows.application.in_wizard = True
    assert windows.formula(cell, "NN_FIT", rows, rows, rows) == NA
    assert windows.server.udf_calls == []
    assert windows.formula(cell, "NN_PREDICT", rows) == 1.0


@pytest.mark.parametrize("address", ["B3", "A1:B4", "A:B"])
@pytest.mark.parametrize("place", range(3))
def test_fit_waits_for_formulas_that_have_no_value_yet_but_not_for_blanks(start_excel, monkeypatch, address, place):
    excel = start_excel("win64")
    book = excel.add_book(Data=DATA | {"A4": 5.0})
    arguments = [cells(book, "Data", address if at == place else "A1:B2") for at in range(3)]
    assert excel.formula(cells(book, "Data", "D1"), "NN_FIT", *arguments) == 1.0
    cells(book, "Data", "B3").vba_set("Formula", "=6+1")
    assert excel.formula(cells(book, "Data", "D1"), "NN_FIT", *arguments) == 1.0
    kind = type(arguments[0])
    get = kind.vba_get

    def not_yet(block, name, *more, **named):
        value = get(block, name, *more, **named)
        if name.lower() != "value2":
            return value
        if isinstance(value, VBAArray):
            return VBAArray(value.bounds, items=[EMPTY if item == 7 else item for item in value.items])
        return EMPTY if value == 7 else value

    monkeypatch.setattr(kind, "vba_get", not_yet)
    assert excel.formula(cells(book, "Data", "D1"), "NN_FIT", *arguments) == NA
    assert len(excel.server.udf_calls) == 2


def test_currency_keeps_its_digits(windows):
    windows.cells("A1").vba_set("Value", 0.761023525)
    windows.cells("A1").vba_set("NumberFormat", "$#,##0.00")
    windows.formula(windows.cells("D1"), "NN_PREDICT", windows.cells("A1:B2"))
    assert windows.server.udf_calls[0][1][1] == [[0.761023525, 2], [3, 4]]


def test_several_areas_and_a_failure_in_python_give_an_error(windows):
    assert windows.formula(windows.cells("D1"), "NN_PREDICT", windows.cells("A1:B1,A2:B2")) == VALUE
    windows.server.fault = "Traceback"
    assert windows.formula(windows.cells("D1"), "NN_PREDICT", windows.cells("A1:B1")) == VALUE
    assert windows.messages == []


def test_a_python_that_does_not_start_is_tried_once_in_a_while(windows):
    now, windows.outside.starts = datetime(2030, 1, 1, 12), False
    windows.vba.freeze(now)
    assert [windows.formula(windows.cells("D1"), "NN_IMPORTANCE") for _ in range(3)] == [VALUE] * 3
    assert len(windows.outside.started) == 1
    windows.outside.starts = True
    windows.vba.freeze(now + timedelta(minutes=1))
    assert windows.formula(windows.cells("D1"), "NN_IMPORTANCE") == 1.0


@pytest.fixture
def mac(start_excel):
    excel = start_excel("mac")
    scores = {"A1": 5.0, "A2": 7.0, "A3": "n/a"}
    book = excel.book = excel.add_book("Calling.xlsx", **{"Zoë's data": DATA}, Own_Stored=scores)
    excel.cells = lambda address: cells(book, "Zoë's data", address)
    excel.define = lambda name, formula: book.vba_get("Names").vba_get("Add", [name, formula])
    excel.define("Own_PREDICT", "=LAMBDA(x,MMULT(x,{10;1}))")
    for row, name in enumerate(["Training_RMSE", "Validation_RMSE", "Test_RMSE"], 1):
        excel.define(f"Own_{name}", f"=Own_Stored!$A${row}")
    excel.add_book("Active.xlsx")
    return excel


def test_a_mac_predicts_through_the_calling_workbooks_lambda(mac):
    cell, rows = mac.cells("D1"), mac.cells("A1:B2")
    assert mac.formula(cell, "NN_PREDICT", rows) == [[12], [34]]
    mac.define("NNP_PREDICT", "=LAMBDA(x,MMULT(x,{1;1}))")
    mac.book.vba_get("Worksheets").vba_get("Add").vba_set("Name", "NNP_Stored")
    assert mac.formula(cell, "NN_PREDICT", rows) == VALUE
    mac.define("xlnn_model", "=Own_Stored!$B$9")
    assert mac.formula(cell, "NN_PREDICT", rows) == [[3], [7]]
    cells(mac.book, "Own_Stored", "B9").vba_set("Value", "Own")
    assert mac.formula(cell, "NN_PREDICT", rows) == [[12], [34]]
    assert mac.formula(cell, "NN_PREDICT", rows, " own ") == [[12], [34]]
    assert mac.outside.scripts == []


def test_a_mac_gives_intervals_through_the_calling_workbooks_lambda(mac):
    cell, rows = mac.cells("D1"), mac.cells("A1:B2")
    assert mac.formula(cell, "NN_INTERVAL", rows) == NAME
    mac.define("Own_INTERVAL", "=LAMBDA(x,x*2)")
    assert mac.formula(cell, "NN_INTERVAL", rows) == [[2, 4], [6, 8]]
    mac.define("Own_INTERVAL", "=LAMBDA(x,level,x*level)")
    assert mac.formula(cell, "NN_INTERVAL", rows, 0.5) == [[0.5, 1], [1.5, 2]]
    assert mac.formula(cell, "NN_INTERVAL", rows, "1+1") == VALUE


@pytest.mark.parametrize("name", ['a"b', '"&1&"', "007", 2.5, True])
def test_a_mac_hands_a_class_to_the_lambda_as_it_is(mac, name):
    cell, rows = mac.cells("D1"), mac.cells("A1:B2")
    mac.define("Own_PROBABILITY", "=LAMBDA(x,x/4)")
    assert mac.formula(cell, "NN_PROBABILITY", rows) == [[0.25, 0.5], [0.75, 1]]
    mac.define("Own_PROBABILITY", "=LAMBDA(x,name,name)")
    assert mac.formula(cell, "NN_PROBABILITY", rows, name) == name
    assert mac.formula(cell, "NN_PROBABILITY", rows, rows) == VALUE


def test_on_a_mac_whole_columns_end_with_their_data(mac):
    mac.book.Activate()  # The interpreter's CountA reads only the active workbook.
    mac.cells("D9").vba_set("Value", "beside the table")
    assert mac.formula(mac.cells("D1"), "NN_PREDICT", mac.cells("A:B")) == [[12], [34]]
    assert mac.formula(mac.cells("D1"), "NN_PREDICT", mac.cells("A1:B1,A2:B2")) == VALUE


def test_a_mac_evaluates_nothing_but_a_lambda(mac):
    cell, rows = mac.cells("D1"), mac.cells("A1:B2")
    assert mac.formula(cell, "NN_PREDICT", rows, "1+Own") == VALUE
    mac.vba.add_module("Function Their_PREDICT(x)\nTheir_PREDICT = 1\nEnd Function", name="TheWorkbooksOwn")
    assert mac.formula(cell, "NN_PREDICT", rows, "Their") == NAME
    mac.define("Their_PREDICT", "=1")
    assert mac.formula(cell, "NN_PREDICT", rows, "Their") == NAME


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["rmse"], 7),
        (["RMSE", "training"], 5),
        (["RMSE", MISSING, "Own"], 7),
        (["RMSE", "test"], NA),
        (["R2"], NA),
        (["RMSE", "training", "Other"], NA),
    ],
)
def test_a_mac_reads_scores_from_their_names(mac, arguments, expected):
    assert mac.formula(mac.cells("D1"), "NN_SCORE", *arguments) == expected


def test_a_mac_lists_the_importance_sheets_ranking(mac):
    assert mac.formula(mac.cells("D1"), "NN_IMPORTANCE") == NA
    mac.define("Own_Importance_Ranking", "='Zoë''s data'!$A$1:$B$2")
    assert mac.formula(mac.cells("D1"), "NN_IMPORTANCE") == [[1, 2], [3, 4]]


def test_what_needs_python_is_not_available_on_a_mac(mac):
    rows = mac.cells("A1:B2")
    assert mac.formula(mac.cells("D1"), "NN_FIT", rows, rows, rows) == NA
