"""Tables as people keep them become the same regular series as a clean one, or get a message."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlnn
from xlnn import Problem
from xlnn.forecasting.from_table import read_history
from xlnn.reading.dates import date_text
from xlnn.reading.table import frame_table
from xlnn.settings import choose

MONTHS = pd.date_range("2021-01-01", periods=36, freq="MS")
QUARTERS = pd.date_range("2015-01-01", periods=36, freq="QS")
WEEKS = pd.date_range("2020-06-01", periods=60, freq="W-MON")
HOURS = pd.date_range("2024-03-04", periods=24 * 21, freq="h")


def amounts(count):
    return 100 + np.random.default_rng(count).normal(0, 5, count).round(1)


def series(times, **columns):
    return pd.DataFrame({"When": times, **columns, "Sales": amounts(len(times))})


def history(frame, **settings):
    return read_history(frame_table(frame), choose({"target": "Sales", **settings}))


def ahead(found, count=2, at=0):
    times = found.grid.timeline.times(found.grid.steps[at, found.grid.past :][:count])
    return list(map(date_text, times)) if found.grid.timeline.is_date else times.tolist()


def refusal(frame, **settings):
    with pytest.raises(Problem) as raised:
        history(frame, **settings)
    return str(raised.value)


def stores(names=("North", "South", "West"), times=MONTHS):
    frame = pd.MultiIndex.from_product([names, times], names=["Store", "When"]).to_frame(index=False)
    return frame.assign(Sales=amounts(len(frame)))


def planned(frame, steps=3):
    """With a price and a promotion, and no sales in the last steps."""
    random = np.random.default_rng(1)
    frame = frame.assign(Price=random.uniform(4, 6, len(frame)).round(2), Deal=random.choice(["y", "n"], len(frame)))
    return frame.assign(Sales=frame.Sales.where(frame.When < np.unique(frame.When)[-steps]))


FREQUENCIES = {
    "h": "hour",
    "30min": "30-minute step",
    "D": "day",
    "B": "working day",
    "W-SUN": "week",
    "2W-FRI": "2-week step",
    "28D": "4-week step",
    "MS": "month",
    "ME": "month",
    "QS": "quarter",
    "QE-NOV": "quarter",
    "6MS": "half-year",
    "YS": "year",
    "YE": "year",
}


@given(st.sampled_from(list(FREQUENCIES)), st.integers(0, 9000), st.integers(30, 90), st.integers(0, 2**16))
def test_any_calendar_step_is_found_and_continued_despite_gaps_and_disorder(frequency, start, count, seed):
    times = pd.date_range(pd.Timestamp("1990-01-01") + pd.Timedelta(days=start), periods=count + 6, freq=frequency)
    frame, random = series(times[:count]), np.random.default_rng(seed)
    lost = random.choice(np.arange(1, count - 1), 3, replace=False)
    found = history(frame.drop(lost).sample(frac=1, random_state=seed), horizon=6)
    assert found.grid.timeline.unit == FREQUENCIES[frequency]
    assert pd.to_datetime(ahead(found, 6), format="ISO8601").tolist() == times[count:].tolist()
    np.testing.assert_array_equal(found.series.values[0], frame.Sales.mask(frame.index.isin(lost)))


@pytest.mark.parametrize(
    ("times", "following"),
    [
        *((MONTHS.strftime(form), "2024-01-01") for form in ("%b-%y", "%Y-%m", "%B %Y", "%YM%m", "%Y %b", "%m/%Y")),
        *((MONTHS.strftime(form), "2024-01-01") for form in ("%d/%m/%Y", "%m/%d/%Y", "%b'%y")),
        (MONTHS.strftime("%Y%m").astype(int), "2024-01-01"),
        (MONTHS.strftime("%Y%m%d").astype(int), "2024-01-01"),
        ((MONTHS.year + (MONTHS.month - 1) / 12).round(3), "2024-01-01"),
        ((MONTHS - pd.Timestamp("1899-12-30")).days, "2024-01-01"),
        (MONTHS.to_period("M"), "2024-01-01"),
        (MONTHS + pd.Timedelta(days=14), "2024-01-15"),
        (pd.date_range("2021-01-01", periods=36, freq="BME"), "2024-01-31"),
        *((QUARTERS.to_period("Q").strftime(form), "2024-01-01") for form in ("%Y Q%q", "Q%q %Y", "%Y-Q%q", "Q%q-%y")),
        (QUARTERS.year * 10 + QUARTERS.quarter, "2024-01-01"),
        *((WEEKS.strftime(form), "2021-07-26") for form in ("%G-W%V", "%GW%V", "Week %V %G")),
        (WEEKS.strftime("%G%V").astype(int), "2021-07-26"),
        (WEEKS + pd.to_timedelta((np.arange(60) % 11 == 3).astype(int), "D"), "2021-07-26"),
        (HOURS + pd.to_timedelta(np.arange(len(HOURS)) % 7 * 100, "ms"), "2024-03-25"),
        (HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17) & (HOURS.day_of_week < 5)], "2024-03-25 09:00:00"),
        (pd.bdate_range("2024-01-01", "2024-03-30", freq="C", weekmask="Mon Tue Wed Thu Fri Sat"), "2024-04-01"),
        (pd.bdate_range("2024-01-01", "2024-03-29", freq="C", weekmask="Mon Wed Fri"), "2024-04-01"),
        (pd.date_range("2024-01-01", periods=31) + pd.to_timedelta(amounts(31) * 8, "min"), "2024-02-01"),
        (pd.date_range("1850-01-01", periods=24, freq="MS"), "1852-01-01"),
        (np.arange(2001, 2011), 2011),
        (np.arange(5, 105, 5), 105),
        ([f"FY{year}" for year in range(2001, 2011)], 2011),
        ([f"{year}/{year - 1999:02}" for year in range(2001, 2011)], 2011),
        ([f"Week {week}" for week in range(1, 13)], 13),
    ],
)
def test_times_as_people_write_them(times, following):
    frame = series(times)
    found = history(frame, time="When")
    assert ahead(found, 1) == [following]
    np.testing.assert_array_equal(found.series.values[0], frame.Sales)


@pytest.mark.parametrize(
    ("columns", "following"),
    [
        ({"Year": MONTHS.year, "Month": MONTHS.month}, "2024-01-01"),
        ({"Month": MONTHS.strftime("%B"), "Year": MONTHS.year, "Quarter": MONTHS.quarter}, "2024-01-01"),
        ({"Year": QUARTERS.year, "Qtr": "Q" + QUARTERS.quarter.astype(str)}, "2024-01-01"),
        ({"Year": WEEKS.isocalendar().year.array, "Week no": WEEKS.isocalendar().week.array}, "2021-07-26"),
        ({"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}, "2024-03-25"),
        ({"Date": HOURS.normalize(), "Time": HOURS.strftime("%H:%M")}, "2024-03-25"),
        ({"Period": QUARTERS.to_period("Q").strftime("%Y Q%q")[-8:]}, "2024-01-01"),
        ({"Week": np.arange(1, 13)}, 13),
    ],
)
def test_the_time_is_found_without_a_role(columns, following):
    frame = pd.DataFrame(columns)
    frame["Sales"] = amounts(len(frame))
    found = history(frame, target=None)
    assert (ahead(found, 1), found.labels, found.warnings) == ([following], {}, [])
    np.testing.assert_array_equal(found.series.values[0], frame.Sales)


def changed(frame, row, column, value):
    frame = frame.astype({column: object})
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame({"Price": amounts(9), "Sales": amounts(9)}), "Give the role time"),
        (pd.DataFrame({"Month": MONTHS.strftime("%b"), "Sales": amounts(36)}), "Add a column Year"),
        (changed(series(MONTHS), 5, "When", "soon"), 'row 6 holds "soon", which is not a date'),
        (changed(series(MONTHS), 5, "When", None), "gives no time in row 6"),
        (changed(series(MONTHS), 5, "When", pd.Timestamp("2201-06-01")), "is followed by 2201-06-01 (row 6)"),
        (changed(series(MONTHS), 5, "When", MONTHS[4]), "row 5 and row 6, for May 2021"),
        (changed(series(MONTHS), 5, "Sales", "lots"), 'row 6 holds "lots", which is not a number'),
        (
            changed(pd.DataFrame({"Year": MONTHS.year, "Month": MONTHS.month, "Sales": 1}), 5, "Month", 13),
            "not a month",
        ),
        (series([pd.Timestamp(2025, month.month, month.year % 100) for month in MONTHS]), "the 24th of January"),
        (series(pd.to_datetime(np.cumsum(amounts(40) % 9 * 3 + 1).round(), unit="D")), "set time_step"),
        (pd.DataFrame({"Month": MONTHS.month, "Stock": amounts(36) // 2, "Sales": amounts(36)}), "add a column Year"),
        (
            pd.DataFrame({"Year": MONTHS.year + (MONTHS.month > 6), "Month": MONTHS.strftime("%b"), "Sales": 1}),
            "Year holds financial years: a new one starts in row 7",
        ),
        (series(MONTHS[:2]), "at least 3 past values"),
        (series(MONTHS[:1].repeat(5)), "the same in every row"),
        (series(MONTHS).assign(Sales="high"), "Forecast needs amounts"),
        (changed(stores(), 40, "Store", None), "Store says which series a row belongs to, and it is empty in 1 row"),
        (planned(series(pd.date_range("2020-01-01", periods=1100)), 1050), "the limit is 1,000"),
    ],
)
def test_a_message_names_the_cause(frame, words):
    assert words in refusal(frame)


def test_rows_for_one_time():
    frame = series(MONTHS)
    copied = history(pd.concat([frame, frame[3:4]]))
    np.testing.assert_array_equal(copied.series.values[0], frame.Sales)
    assert "Counted once" in copied.notes[-1]
    both = pd.concat([frame, frame.assign(Sales=frame.Sales + 2)])
    np.testing.assert_allclose(history(both, same_time="sum").series.values[0], 2 * frame.Sales + 2)
    np.testing.assert_allclose(history(both, same_time="average").series.values[0], frame.Sales + 1)


def test_orders_are_added_up_into_whole_months():
    days = np.random.default_rng(0).integers(17, 740, 900)
    orders = series(pd.to_datetime(days, unit="D", origin="2021-01-01")).query("When.dt.month != 8")
    orders["Order ID"] = orders.groupby("When").ngroup()
    found = history(orders, time_step="month", same_time="sum", group="Order ID")
    sums = orders.set_index("When").Sales.resample("MS").sum()
    np.testing.assert_allclose(found.series.values[0], sums["2021-02":"2022-12"])
    assert ahead(found) == ["2023-01-01", "2023-02-01"]
    assert "Jan 2023, the last month, is not whole" in " ".join(found.notes)


def test_an_absent_step_is_unknown_unless_it_is_said_to_be_zero():
    frame = changed(series(MONTHS), 7, "Sales", -999).drop(4)
    unknown, zero = history(frame), history(frame, absent_times="zero")
    assert np.flatnonzero(np.isnan(unknown.series.values[0])).tolist() == [4, 7]
    assert "2 months: May 2021 and Aug 2021" in unknown.notes[-1]
    np.testing.assert_array_equal(zero.series.values[0, [4, 7]], [0, np.nan])


def test_a_stray_saturday_does_not_open_the_weekends():
    found = history(series(pd.bdate_range("2024-01-01", "2024-06-28").append(pd.to_datetime(["2024-03-02"]))))
    assert ahead(found, 1) == ["2024-07-01"]
    assert "row 131" in found.notes[-1]


def test_a_store_and_a_product_tell_the_series_apart():
    frame = pd.concat([stores().assign(Product=code, Sales=lambda rows, c=code: rows.Sales + c) for code in (701, 705)])
    frame["Region"] = frame.Store.map({"North": "Hills", "South": "Coast", "West": "Coast"})
    for settings in {}, {"group": "Store"}, {"group": "Product"}:
        found = history(frame.sample(frac=1, random_state=0), **settings)
        assert found.grid.names[:3] == ["North / 701", "North / 705", "South / 701"]
        np.testing.assert_array_equal(found.series.values[1], frame.query("Store == 'North' and Product == 705").Sales)
        assert (found.drivers, found.warnings) == ((), [])


def test_series_that_start_late_or_end_early():
    frame = stores(["Closed", "Full", "Late", "New", "Whole"])
    frame = frame.query("not (Store == 'Closed' and When > '2022') and not (Store == 'New' and When < '2023-10')")
    found = history(frame.query("not (Store == 'Late' and When >= '2023-12')"))
    assert found.grid.wanted.tolist() == [False, True, True, True, True]
    assert (~np.isnan(found.series.values)).sum(axis=1).tolist() == [13, 36, 35, 3, 36]
    assert [note.rpartition(" ")[2] for note in found.notes[-2:]] == ["Closed.", "Late."]


def test_series_of_different_lengths_go_on_from_their_own_ends():
    lengths = {"a": 20, "b": 45, "c": 45}
    frame = pd.concat([series(np.arange(1, length + 1), Item=item) for item, length in lengths.items()])
    found = history(frame, time="When", horizon=2)
    assert [ahead(found, at=at) for at in range(3)] == [[21, 22], [46, 47], [46, 47]]
    assert found.series.values[:, -1].tolist() == frame.groupby("Item").Sales.last().tolist()


def test_several_outputs_are_several_series():
    found = history(series(MONTHS, Returns=np.arange(36.0) % 5), target="Sales,Returns")
    assert found.labels == {"Output": ["Returns", "Sales"]}
    np.testing.assert_array_equal(found.series.values, [np.arange(36) % 5, amounts(36)])


def test_future_rows_carry_the_plan_and_set_the_horizon():
    frame = planned(stores())
    found = history(frame.sample(frac=1, random_state=0))
    assert (found.grid.horizon, found.drivers, ahead(found, 1)) == (3, ("Price", "Deal"), ["2023-10-01"])
    np.testing.assert_array_equal(found.series.drivers[0].values.ravel(), frame.Price)
    np.testing.assert_array_equal(found.series.drivers[1].values.ravel(), frame.Deal == "y")
    assert history(frame, horizon=2).series.drivers[0].values.shape == (3, 35)


def test_a_driver_is_never_filled_in():
    frame = planned(stores())
    unplanned = history(frame.assign(Price=frame.Price.where(frame.Sales.notna())))
    assert unplanned.drivers == ("Deal",)
    assert "for lack of future values: Price" in unplanned.warnings[0]
    assert "Price has no planned value in Nov 2023 for South (row 71)" in refusal(changed(frame, 70, "Price", None))
    assert "in Nov 2023 for South, which has no row" in refusal(frame.drop(70))
    assert "set horizon to 3" in refusal(frame, horizon=4)
    assert '"maybe", which no past row has' in refusal(changed(frame, 70, "Deal", "maybe"))
    assert "the plan has 50." in history(changed(frame, 70, "Price", 50)).warnings[0]


@pytest.mark.parametrize("mark", [1, "Easter"])
def test_a_column_that_is_filled_only_where_it_applies(mark):
    found = history(planned(series(MONTHS, Event=[mark if month.month == 4 else None for month in MONTHS])))
    np.testing.assert_array_equal(found.series.drivers[0].values[0] == 0, MONTHS.month == 4)
    assert "a blank cell is taken to mean none" in found.notes[-1]


def test_a_discount_that_is_mostly_blank_is_zero_there():
    discounts = np.select([MONTHS.month == 4, MONTHS.month == 8], [0.1, 0.25], np.nan)
    found = history(planned(series(MONTHS, Discount=discounts)))
    np.testing.assert_array_equal(found.series.drivers[0].values[0], np.nan_to_num(discounts))
    begun_late = np.where(MONTHS.year == 2023, amounts(36) % 7 + 1, np.nan)
    np.testing.assert_array_equal(
        history(planned(series(MONTHS, Ads=begun_late))).series.drivers[0].values[0], begun_late
    )


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Revenue", lambda sales: 4.5 * sales),
        ("Last month", lambda sales: sales.groupby(sales.index // 36).shift()),
        ("To date", lambda sales: sales.groupby(sales.index // 12).cumsum()),
        ("Smoothed", lambda sales: sales.rolling(3).mean()),
        ("Last 12", lambda sales: sales.rolling(12).sum()),
        ("Variance", lambda sales: sales - 80 - sales.index % 36),
        ("YoY %", lambda sales: sales / sales.groupby(sales.index // 36).shift(12) - 1),
    ],
)
def test_a_formula_on_the_empty_output_is_no_plan(name, formula):
    frame = planned(stores())
    found = history(frame.assign(**{name: formula(frame.Sales.fillna(0))}), inputs=f"When,Store,Price,Deal,{name}")
    assert found.drivers == ("Price", "Deal")
    assert f"worked out from the empty output: {name}." in found.warnings[0]


def test_a_plan_of_zero_or_of_a_usual_change_is_a_plan():
    frame = planned(series(MONTHS, Ads=np.resize([5, 0, 9, 7], 36) * (np.arange(36) < 33)))
    assert history(frame.assign(**{"Price change": frame.Price.diff()})).drivers == (
        "Ads",
        "Price",
        "Deal",
        "Price change",
    )


@pytest.mark.parametrize("steps", [1, 4])
def test_zeros_in_place_of_months_to_come_are_gaps(steps):
    frame = planned(stores(), steps)
    found = history(frame.fillna(0))
    np.testing.assert_array_equal(found.series.values, history(frame).series.values)
    assert (found.grid.horizon, found.drivers) == (steps, ("Price", "Deal"))
    assert "taken as still to come" in found.warnings[0]
    assert history(frame.fillna(0), missing_codes="none").grid.past == 36


@pytest.mark.parametrize(
    "values", [[3, 1, 4, 2, 0], [30, 0, 40, 20, 0, 0], [0, 0, 0, 5, 6, 0, 0, 0, 5, 7], [0, 0, 0, 0, 0, 2]]
)
def test_zeros_that_are_no_surprise_are_real(values):
    assert history(pd.DataFrame({"When": MONTHS[: len(values)], "Sales": values})).series.values.tolist() == [values]


@pytest.mark.parametrize(
    ("name", "first", "step", "settings", "expected"),
    [
        ("Occupancy %", 60, 1, {}, 100),
        ("Rooms", 60, 1, {}, 107),
        ("Rooms", 60, 1, {"output_range": "0:98"}, 98),
        ("Rooms", 40, -1, {}, 0),
        ("Rooms", 40, -1, {"output_range": "none"}, -7),
        ("Profit", 40, -1, {}, -7),
    ],
)
def test_a_forecast_keeps_to_possible_values(name, first, step, settings, expected):
    result = xlnn.forecast(pd.DataFrame({"When": MONTHS, name: first + step * np.arange(36)}), name, **settings)
    assert result.table.iloc[-1, 1:].tolist() == pytest.approx([expected] * 3, abs=0.3)


def test_zeros_before_a_launch_are_gaps():
    frame = pd.DataFrame({"When": MONTHS[:12], "Sales": [0] * 7 + [30, 40, 0, 50, 45]})
    found = history(frame)
    np.testing.assert_array_equal(found.series.values, [[np.nan] * 7 + [30, 40, 0, 50, 45]])
    assert "before it began" in found.notes[-1]
    assert history(frame, missing_codes="none").series.values.tolist() == [frame.Sales.tolist()]


def test_years_or_months_may_stand_across():
    frame = series(MONTHS, Year=MONTHS.year, Month=MONTHS.strftime("%b"))[:-2]
    years_down = frame.pivot_table("Sales", "Year", "Month", sort=False)
    for table in years_down, years_down.T:
        found = history(table.reset_index())
        np.testing.assert_array_equal(found.series.values, [frame.Sales])
        assert ahead(found) == ["2023-11-01", "2023-12-01"]


def test_a_column_for_each_month_as_a_driver_is_no_time():
    frame = series(MONTHS).join(pd.get_dummies(MONTHS.strftime("%b"), dtype=int))
    np.testing.assert_array_equal(history(frame).series.values, [frame.Sales])


def test_too_large_a_grid_is_refused():
    days = pd.date_range("2000-01-01", periods=3000)
    frame = series(days.repeat(2)[:5400], Item=[f"i{at % 1800}" for at in range(5400)])
    assert "more than the limit of 500,000 forecasts" in refusal(
        frame, group="Item", absent_times="zero", horizon=300, same_time="sum", time_step="week"
    )
    assert "more than the limit of 5,000,000 values" in refusal(frame, group="Item", absent_times="zero", horizon=200)
