"""The Forecast button, and NN_FORECAST."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support.live_user import cells_of, open_book, press, select
from support.udf_server import serve

import xlnn
from xlnn.hosts.live import LiveHost

NA, VALUE, NUM = (("#N/A",), ("#VALUE!",), ("#NUM!",))
MONTHS = pd.date_range("2021-01-31", periods=48, freq="ME")
SALES = (200 + 2 * np.arange(36) + 30 * np.sin(np.arange(36) * np.pi / 6) + np.arange(36) * 7 % 5).round()


@pytest.fixture(scope="module")
def expected():
    return xlnn.forecast(pd.DataFrame({"Month": MONTHS[:36], "Sales": SALES}), "Sales").table["Prediction: Sales"]


def sales_sheet(calc, path, date1904=False):
    with xlsxwriter.Workbook(path, {"date_1904": date1904}) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 0, ["Month", "Sales"])
        sheet.write_column(1, 0, MONTHS.to_pydatetime(), book.add_format({"num_format": "mmm-yy"}))
        sheet.write_column(1, 1, SALES)
    return open_book(calc, path).sheets["Data"]


def test_the_button_sets_up_and_then_forecasts(calc, tmp_path, expected):
    book = sales_sheet(calc, tmp_path / "sales.xlsx").book
    select(book, "Data", "A1")
    assert "press the button again" in press(calc, "forecast")[0]
    assert press(calc, "forecast") == []
    cells = cells_of(LiveHost(book), "NNP_Forecast")
    top = next(int(at[1:]) for at, cell in cells.items() if cell == "Prediction: Sales")
    np.testing.assert_allclose([cells[f"B{top + step}"] for step in range(1, 13)], expected)


@pytest.mark.parametrize("date1904", [False, True])
def test_the_function_gives_the_numbers_of_the_job(calc, monkeypatch, tmp_path, expected, date1904):
    sheet, call = sales_sheet(calc, tmp_path / "sales.xlsx", date1904), serve(monkeypatch, calc.imitates)

    def forecast(targets, values="B2:B37", timeline="A2:A37"):
        return call(sheet["D1"], "NN_FORECAST", sheet[targets], sheet[values], sheet[timeline])

    np.testing.assert_allclose(np.ravel(forecast("A38:A49")), expected)
    np.testing.assert_allclose(np.ravel(forecast("A38:A49", "B1:B60", "A1:A60")), expected)
    np.testing.assert_allclose([forecast(f"A{row}")[0][0] for row in (38, 43)], expected[[0, 5]])


def test_the_function_follows_forecast_ets(calc, monkeypatch, tmp_path):
    cell, call = sales_sheet(calc, tmp_path / "sales.xlsx")["D1"], serve(monkeypatch, calc.imitates)
    values, steps = tuple(SALES.tolist()), tuple(np.arange(1.0, 37).tolist())

    def forecast(targets, values=values, timeline=steps, *options):
        return call(cell, "NN_FORECAST", (targets,), (values,), (timeline,), *options)[0]

    before, last, first, between, second, text, far = forecast((35.0, 36.0, 37.0, 37.5, 38.0, "soon", 1e6))
    assert (before, last, between, text, far) == (NUM, SALES[-1], pytest.approx((first + second) / 2), VALUE, NUM)
    twice = tuple(value + change for change in (-1, 1) for value in values[::-1])
    assert forecast((37.0, 38.0), twice, steps[::-1] * 2) == pytest.approx([first, second])
    assert forecast((37.0,), values[1:]) == [NA]
    assert forecast((37.0,), (*values[1:], "many")) == [VALUE]
    assert forecast((2000.0,), values, tuple(step**1.7 for step in steps)) == [NUM]
    assert forecast((37.0,), values, steps, 2.5) == [NUM]
    assert np.ptp(forecast((39.0, 45.0), values, steps, 0.0)) < np.ptp(forecast((39.0, 45.0), values, steps, 12.0))
    with_a_gap = (*values[:30], None, *values[31:])
    as_zero = forecast((37.0,), with_a_gap, steps, 1.0, 0.0)
    assert as_zero == forecast((37.0,), (*values[:30], 0.0, *values[31:]))
