"""Forecast through the command and Python, and its sheet."""

import runpy
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.books import broken_rules, parts
from support.engines import lambda_results
from support.tools import convert, schema_errors

import xlnn as library
from xlnn.hosts.file import FileHost
from xlnn.jobs import examples
from xlnn.jobs.workspace.provenance import of_table
from xlnn.reading.table import frame_table

SALES = Path(examples.__file__).with_name("example_data") / "sales.csv"
NUMBERS = ["Prediction: Tubs sold", "Lower 90%", "Upper 90%"]


@pytest.fixture(scope="module")
def sales():
    return pd.read_csv(SALES, parse_dates=["Month"])


@pytest.fixture(scope="module")
def result(sales):
    return library.forecast(sales, "Tubs sold")


def under(path, heading, sheet="NNP_Forecast"):
    """The cells under the first one that says `heading`, down to the last that is filled."""
    cells = FileHost(path, path).read(sheet).cells
    row, column = np.argwhere(cells == heading)[0]
    return [cell for cell in cells[row + 1 :, column].tolist() if cell != ""]


def test_every_door_gives_the_same_forecast(xlnn, result):
    xlnn("example", "sales")
    from_csv = xlnn("forecast", SALES, "--target", "Tubs sold", "--out", "new.xlsx")
    assert list(result.table) == ["Month", "Shop", *NUMBERS]
    assert result.table.Month.tolist() == 3 * pd.date_range("2026-01-01", periods=12, freq="MS").tolist()
    for found in from_csv, xlnn("forecast", "new.xlsx"), xlnn("forecast", "sales.xlsx"):
        assert found["forecast"] == result.table.astype({"Month": str}).to_dict("records")
        pd.testing.assert_frame_equal(pd.DataFrame(found["backtest"]), result.backtest)
        assert (found["summary"], found["sheets"][0]) == (result.summary, "NNP_Forecast")
    np.testing.assert_allclose(under(Path("sales.xlsx"), NUMBERS[0])[:36], result.table[NUMBERS[0]])
    assert broken_rules("sales.xlsx") == []


def test_the_sheet_passes_the_validator(xlnn):
    xlnn("example", "sales")
    xlnn("forecast", "sales.xlsx", "--horizon", "2")
    assert not schema_errors(Path("sales.xlsx").absolute())


def test_the_verdict_quotes_the_backtest(result):
    backtest = result.backtest.dropna()
    own, last = (np.average(backtest[name], weights=backtest.Cases) for name in ("xlnn", "Same as last season"))
    assert f"missed by {own:.4g} on average" in result.summary[1]
    assert (
        f'{abs(own / last - 1):.0%} {"less" if own < last else "more"} than "the same as last season"'
        in result.summary[1]
    )


def test_the_answer_compares_with_the_same_months_a_year_before(sales):
    found = library.forecast(sales, "Tubs sold", horizon=3)
    before = sales.query("'2025-01-01' <= Month < '2025-04-01'")["Tubs sold"].sum()
    change = found.table[NUMBERS[0]].sum() / before - 1
    assert f"{abs(change):.0%} {'more' if change > 0 else 'less'} than" in found.summary[0]


def test_the_drop_down_picks_the_series_in_the_chart(xlnn, sales, edit):
    names = {"Harbour": "007", "High Street": "a?c", "Station": "abc"}
    sales.replace({"Shop": names}).to_excel("book.xlsx", index=False)
    table = pd.DataFrame(xlnn("forecast", "book.xlsx", "--target", "Tubs sold")["forecast"])
    for old, name in names.items():
        with edit("book.xlsx") as user:
            user.beside("Series in the chart", "NNP_Forecast").value = name
        computed = openpyxl.load_workbook(convert(Path("book.xlsx").absolute()), data_only=True)["NNP_Forecast"]
        columns = {column[5]: column[6:78] for column in reversed(list(computed.iter_cols(values_only=True)))}
        own = table.query("Shop == @name")
        np.testing.assert_allclose(columns["Actual"][:60], sales["Tubs sold"][sales.Shop == old][:60])
        np.testing.assert_allclose(columns["Forecast"][60:], own[NUMBERS[0]])
        np.testing.assert_allclose(np.add(columns["Under the band"], columns["90% interval"])[60:], own[NUMBERS[2]])


def test_a_forecast_leaves_the_setup_sheet_alone_and_outlives_a_training(xlnn, lean):
    xlnn("example", "sales")
    xlnn("run", "sales.xlsx", *lean)
    before = FileHost(Path("sales.xlsx"), Path("sales.xlsx")).read("NN_Setup").cells
    found = xlnn("forecast", "sales.xlsx", "--horizon", "2", "--interval-level", "80")
    assert (found["sheets"], list(found["forecast"][0])[-1], len(found["forecast"])) == (
        ["NNP_Forecast"],
        "Upper 80%",
        6,
    )
    np.testing.assert_array_equal(FileHost(Path("sales.xlsx"), Path("sales.xlsx")).read("NN_Setup").cells, before)
    for target in "Tubs sold", "Price":
        xlnn("run", "sales.xlsx", "--target", target)
        assert len(under(Path("sales.xlsx"), "Upper 80%")) >= 6


def test_a_driver_without_a_plan_is_named_at_every_door(xlnn, sales):
    past = sales.dropna().query("Shop == 'Station'")
    with pytest.warns(library.Notice, match="for lack of future values: Price and Promotion") as warned:
        library.forecast(past, "Tubs sold")
    past.to_csv("past.csv", index=False)
    assert xlnn("forecast", "past.csv", "--target", "Tubs sold")["notes"][0] == str(warned[0].message)
    assert str(warned[0].message) in FileHost(Path("past.xlsx"), Path("past.xlsx")).read("NNP_Forecast").cells[:8, 0]
    charts = b"".join(text for name, text in parts("past.xlsx").items() if name.startswith("xl/charts/chart"))
    assert b"<c:areaChart>" in charts


@pytest.mark.parametrize(
    "times",
    [
        pd.period_range("2020Q1", periods=14, freq="Q"),
        pd.date_range("2024-03-01", periods=14, freq="h", tz="Europe/Paris"),
        pd.date_range("2024-03-20", periods=14, freq="D", tz="Europe/Paris"),
        pd.date_range("2024-03-01", periods=14, freq="MS", tz="Asia/Tokyo"),
        pd.Index(range(2001, 2015)),
    ],
)
def test_the_table_joins_to_the_frame_that_it_came_from(times):
    frame = pd.MultiIndex.from_product([[7, 12], times], names=["Store", "Time"]).to_frame(index=False)
    frame["Sales"] = np.arange(28.0) % 5
    past = frame[frame.Time < times[10]]
    table = library.forecast(past, "Sales", horizon=4, time="Time", group=["Store"]).table
    assert len(table.merge(frame, on=["Time", "Store"])) == 8
    indexed = library.forecast(past.set_index(["Store", "Time"]), "Sales", horizon=4).table
    pd.testing.assert_frame_equal(indexed, table)


def test_the_example_of_classes_trains(xlnn):
    xlnn("example", "churn")
    xlnn("run", "churn.xlsx", "--effort", "quick")
    customers = pd.read_excel("churn.xlsx", "Data", engine="calamine")
    assert (library.load("churn.xlsx").predict(customers) == customers.Left).mean() > 0.92


def test_a_quarter_is_a_time_and_keeps_its_name(xlnn):
    quarters = pd.period_range("2015Q1", periods=24, freq="Q").strftime("%Y Q%q")
    frame = pd.DataFrame({"Period": quarters.repeat(2), "Shop": ["a", "b"] * 24, "Sales": np.arange(48.0) % 7})
    frame.to_csv("quarters.csv", index=False)
    assert xlnn("setup", "quarters.csv", "--target", "Sales")["roles"]["Period"] == "time"
    assert under(Path("quarters.xlsx"), "Period", "quarters") == frame.Period.tolist()
    assert "to 2021 Q4" in xlnn("forecast", "quarters.xlsx")["summary"][0]
    as_levels = library.fit(frame, "Sales", categorical="Period", time="none", hidden=1, epochs=2)
    assert as_levels.model.coding.inputs[0].levels == tuple(quarters)


def test_formulas_and_exports_refuse_a_quarter_for_a_time(tmp_path):
    quarters = pd.period_range("2015Q1", periods=24, freq="Q").strftime("%Y Q%q")
    frame = pd.DataFrame({"Period": quarters, "Sales": np.arange(24.0)})
    fit = library.fit(frame, "Sales", time="Period", effort="quick")
    expected = pytest.approx(fit.predict(frame).iloc[0])
    for found in lambda_results(fit.model, [["2015 Q1"], ["2015-01-01"]], tmp_path).values():
        assert found == [["#N/A"], [expected]]
    with pytest.warns(library.Notice):
        fit.export("python", tmp_path / "model.py")
    with pytest.raises(ValueError, match="'2015 Q1' is not a date"):
        runpy.run_path(tmp_path / "model.py")["predict"](["2015 Q1"])


@pytest.mark.parametrize("heading", [lambda month: f"{month:%b-%y}", lambda month: f"{month:%YM%m}", pd.Timestamp])
def test_months_may_head_the_columns(xlnn, sales, heading):
    past = sales.dropna(subset="Tubs sold")[["Month", "Shop", "Tubs sold"]]
    wide = past.pivot_table("Tubs sold", "Shop", "Month").rename(columns=heading)
    wide.to_excel("wide.xlsx")
    expected = library.forecast(past, "Tubs sold", effort="quick").table
    found = xlnn("forecast", "wide.xlsx", "--effort", "quick")
    assert [list(row.values()) for row in found["forecast"]] == expected.astype({"Month": str}).to_numpy().tolist()
    assert "ignored" not in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("lines", "words"),
    [("a,1,2,3\nb,3,tbd,4\nc,1,1,1", 'C3 holds "tbd"'), ("a,1,2,3\nb,3,5,4\na,7,8,9", "A2 and A4, for Jan 2024")],
)
def test_with_months_across_a_message_names_the_cell(xlnn, lines, words):
    Path("wide.csv").write_text(f"Shop,Jan-24,Feb-24,Mar-24\n{lines}\n")
    assert words in xlnn("forecast", "wide.csv", status=2)


def test_another_planned_promotion_puts_the_forecast_out_of_date(sales):
    other = sales.assign(Promotion=sales.Promotion.mask(sales["Tubs sold"].isna(), sales.Promotion[0]))
    assert of_table(frame_table(other), ()) != of_table(frame_table(sales), ())
