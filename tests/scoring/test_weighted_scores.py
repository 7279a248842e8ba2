import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scored import drawn, right_of, saved_values, under

import xlnn
from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.analysis.statistics import advanced_statistics, basic_statistics, bin_edges, bin_shares, percentiles
from xlnn.output_kind import summarize

LINE = {"hidden": 0, "epochs": 5, "weight": "Count"}


def made(seed, rows):
    rng = np.random.default_rng(seed)
    actual = rng.normal(1, 3, rows).round(seed % 3)
    return actual, actual + rng.normal(size=rows), rng.integers(1, 6, rows)


def assert_same(ours, theirs):
    for name, values in theirs.items():
        assert ours[name] == pytest.approx(values, nan_ok=True, abs=1e-9), name


@given(st.integers(0, 999), st.integers(1, 40))
def test_a_whole_weight_gives_what_repeating_the_row_gives(seed, rows):
    actual, predicted, counts = made(seed, rows)
    weight, y, p = counts.astype(float), np.repeat(actual, counts), np.repeat(predicted, counts)
    for figures in (basic_statistics, advanced_statistics):
        assert_same(figures(actual, weight), figures(y))
    assert percentiles(actual, weight) == pytest.approx(np.percentile(y, range(1, 100)))
    assert bin_shares(actual, bin_edges([y]), weight) == pytest.approx(bin_shares(y, bin_edges([y])))
    for figures in (deciles, areas_over_curve):
        assert_same(figures(actual, predicted, weight), figures(y, p))
    curve = lift(actual, predicted, weight)
    assert_same(curve, {name: values[curve["Rows"].astype(int) - 1] for name, values in lift(y, p).items()})
    for name, values in rroc(actual, predicted, weight).items():
        assert np.unique(values.round(6)) == pytest.approx(np.unique(rroc(y, p)[name].round(6)), abs=1e-5)


@given(st.integers(0, 999), st.integers(4, 40))
def test_the_unit_of_fractional_weights_does_not_matter(seed, rows):
    actual, predicted, counts = made(seed, rows)
    small, large = counts / counts.sum(), counts * np.pi
    assert_same(advanced_statistics(actual, small), advanced_statistics(actual, large))
    assert_same(deciles(actual, predicted, small), deciles(actual, predicted, large))
    assert basic_statistics(actual, small)["Mean"] == pytest.approx(actual @ small)
    assert (np.diff(percentiles(actual, small)) >= -1e-12).all()


@pytest.fixture
def counted(houses):
    return houses.assign(Count=np.where(houses.Town == "Cedar", 9, 1))


def test_the_sheets_and_python_weigh_the_rows_and_show_the_bounds(counted, tmp_path):
    fit = xlnn.fit(counted, "Price", **LINE, interval_level=0.8)
    fit.save(tmp_path / "book.xlsx")
    book, rows = saved_values(tmp_path / "book.xlsx"), fit.details.query("Partition == 'test'")
    sheet = book["NNP_TestScore"]
    for heading in ("Lower 80%", "Upper 80%", "Row weight"):
        assert under(sheet, heading) == pytest.approx(rows[heading].tolist())
    bounds = fit.interval(counted.iloc[rows.index - 1])
    assert rows[["Lower 80%", "Upper 80%"]].to_numpy() == pytest.approx(bounds.to_numpy())
    y, p = (np.repeat(rows[name].to_numpy(), rows["Row weight"].astype(int)) for name in ("Price", "Prediction: Price"))
    assert sheet["B9"].value == pytest.approx(summarize(y, p).rmse)
    assert right_of(sheet, "Mean").value == pytest.approx(y.mean()) == fit.statistics("test").Actual["Mean"]
    assert drawn(sheet)[1] == pytest.approx(bin_shares(y, bin_edges([y, p])))
    assert under(book["NNP_TestLiftChart"], "Mean", 10) == pytest.approx(deciles(y, p)["Mean"])
    assert fit.deciles("test").Mean.to_numpy() == pytest.approx(deciles(y, p)["Mean"])
    assert fit.lift("test").index[-1] == len(y)
    assert fit.rroc("test").attrs["aoc"] == pytest.approx(areas_over_curve(y, p))


def test_the_simulation_imitates_the_rows_by_their_weights(counted):
    fit = xlnn.fit(counted, "Price", **LINE, partition="none")
    repeated = xlnn.fit(
        counted.loc[counted.index.repeat(counted.Count)].drop(columns="Count"),
        "Price",
        hidden=0,
        epochs=5,
        partition="none",
    )
    pd.testing.assert_frame_equal(fit.simulate()[fit.inputs], repeated.simulate()[fit.inputs])
    shares = xlnn.fit(counted.assign(Count=counted.Count / 7), "Price", **LINE, partition="none").simulate()
    expected = np.average(counted.Town == "Cedar", weights=counted.Count)
    assert (shares.Town == "Cedar").mean() == pytest.approx(expected, abs=0.02)


def test_new_rows_count_by_their_weight_column(counted, tmp_path):
    book, new = tmp_path / "book.xlsx", counted.tail(40).reset_index(drop=True)
    new.loc[0, "Count"], new.loc[1, "Count"] = 0, None
    fit = xlnn.fit(counted.head(200), "Price", **LINE)
    fit.save(book)
    new.to_csv(tmp_path / "new.csv", index=False)
    figures = xlnn.run_job("score", book, new_data="new.csv").figures
    squares = (new.Price - fit.predict(new)) ** 2
    rmse = np.sqrt(np.average(squares[2:], weights=new.Count[2:]))
    assert figures["scores"]["new"]["rmse"] == pytest.approx(rmse)
    assert "no weight" in under(saved_values(book)["NNP_NewScore"], "Note")[1]
    renamed = new.rename(columns={"Count": "N"})
    for verdict in (fit.check(new), xlnn.load(book).check(new), fit.check(renamed, weight="N")):
        assert verdict.targets["Price"]["new"]["rmse"] == pytest.approx(rmse)
    assert fit.check(renamed).targets["Price"]["new"]["rmse"] == pytest.approx(np.sqrt(squares.mean()))
    with pytest.raises(xlnn.Problem, match="no column N"):
        fit.check(new, weight="N")
