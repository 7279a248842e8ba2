import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from xlnn.analysis.frames import deciles_frame, lift_frame, rroc_frame, statistics_frame
from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.analysis.six_sigma import Limits, limits_of, six_sigma
from xlnn.analysis.statistics import BINS, advanced_statistics, basic_statistics, bin_edges, bin_shares, percentiles
from xlnn.output_kind import summarize
from xlnn.problems import Problem
from xlnn.settings import choose

amounts = st.floats(-1e6, 1e6).map(lambda value: round(value, 3))
pairs = st.lists(st.tuples(amounts, amounts), min_size=1, max_size=40).map(lambda rows: np.array(rows).T)


@pytest.mark.parametrize("name", ["boston506_train", "boston506_valid", "boston281_train", "boston281_valid"])
def test_figures_match_those_that_analytic_solver_printed(shared, name):
    printed = json.loads((shared / "parity/scores.json").read_text())[name]
    rows = pd.read_csv(shared / "parity" / printed["csv"])
    y, p = rows.actual.to_numpy(), rows.predicted.to_numpy()

    def same(ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)

    same(summarize(y, p), [printed["n"], *printed["summary"].values()])
    same(deciles_frame(y, p)[["Mean", "Std. dev.", "Minimum", "Maximum", "Lift (model)"]], printed["deciles"])
    columns = [f"{measure} ({order})" for measure in ("Lift", "Gain") for order in ("model", "random", "optimum")]
    columns = ["Share of rows", "Cumulative (model)", "Cumulative (random)", *columns]
    same(lift_frame(y, p)[columns], np.array(printed["lift"])[1:, 2:])
    curve = rroc_frame(y, p)
    columns = ["Over (model)", "Over (random)", "Under (model)", "Under (random)", "Under (optimum)"]
    same(curve[columns], np.array(printed["rroc"])[:, 1:])
    same(curve.attrs["aoc"]["model"], printed["aoc"])


def test_summary_by_hand():
    scores = summarize(np.array([1.0, 2, 6]), np.array([2.0, 2, 3]))
    assert scores == pytest.approx((3, 10, 10 / 3, math.sqrt(10 / 3), 4 / 3, 1 - 10 / 14))


def test_r2_of_values_that_do_not_vary_is_undefined():
    assert math.isnan(summarize(np.full(7, 0.1), np.zeros(7)).r2)
    assert np.isnan(summarize(np.empty(0), np.empty(0))[1:]).all()


def test_deciles_and_lift_by_hand():
    y, p = np.arange(1.0, 21), -np.arange(20.0)
    tenths = deciles(y, p)
    assert tenths["Mean"] == pytest.approx(np.arange(1.5, 20, 2))
    assert tenths["Lift (optimum)"][0] == pytest.approx(19.5 / 10.5)
    curve = lift(y, p)
    assert (curve["Lift (model)"][2], curve["Gain (model)"][2]) == pytest.approx((2 / 10.5, 6 / 20))


@given(pairs)
def test_no_ranking_gains_more_than_the_optimum(rows):
    curve = lift(*rows)
    assert (curve["Gain (model)"] <= curve["Gain (optimum)"] + 1e-6).all()
    assert deciles(*rows)["Rows"].sum() == rows.shape[1]


@given(pairs)
def test_rroc_is_its_definition_and_aoc_is_the_area_over_it(rows):
    e, curve = rows[0] - rows[1], rroc(*rows)
    shifted = e - np.sort(e)[::-1, None]
    assert curve["Over (model)"] == pytest.approx(np.maximum(shifted, 0).sum(axis=1), abs=1e-6)
    assert curve["Under (model)"] == pytest.approx(np.minimum(shifted, 0).sum(axis=1), abs=1e-6)
    area = -np.trapezoid(curve["Under (model)"], curve["Over (model)"])
    assert areas_over_curve(*rows)["model"] == pytest.approx(area, rel=1e-6, abs=1e-6)


def test_lift_of_centred_values_is_undefined():
    y = np.array([0.1, 0.2, -0.3])
    assert np.isnan(lift(y, y)["Lift (model)"]).all()


def test_statistics_agree_with_scipy():
    x = np.random.default_rng(0).gamma(2, size=50).round(1) - 1
    figures = basic_statistics(x) | advanced_statistics(x)
    assert figures["Skewness"] == pytest.approx(stats.skew(x, bias=False))
    assert figures["Kurtosis"] == pytest.approx(stats.kurtosis(x, bias=False))
    assert figures["Mean ±, 95% confidence"] == pytest.approx(stats.t.interval(0.95, 49, scale=stats.sem(x))[1])
    assert figures["Expected gain"] + figures["Expected loss"] == pytest.approx(x.mean())
    assert figures["Conditional value at risk, 95%"] >= figures["Value at risk, 95%"] > 0
    assert percentiles(x) == pytest.approx(np.percentile(x, range(1, 100)))


def test_the_mode_is_the_first_of_the_commonest():
    assert basic_statistics(np.array([5.0, 1, 1, 5, 3]))["Mode"] == 5
    assert math.isnan(basic_statistics(np.array([5.0, 1]))["Mode"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("x", [[3.0], [0.0, 0.0], [0.1] * 7, [1.0, 2.0, 4.0]])
def test_few_or_equal_values_leave_figures_undefined_without_a_warning(x):
    table = statistics_frame(np.array(x), np.array(x), choose({"lower_limit": 0, "upper_limit": 9})).Actual
    assert math.isnan(table["Kurtosis"])
    assert table["Percentile 50"] == np.median(x)
    assert not np.isinf(table).any()


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=30), st.sampled_from([1e-9, 1, 1e9]))
def test_bins_hold_every_value(values, scale):
    x = np.array(values) * scale
    edges = bin_edges([x])
    assert len(edges) == BINS + 1
    assert (np.diff(edges) > 0).all()
    assert edges[0] <= x.min() <= x.max() < edges[-1]
    assert bin_shares(x, edges).sum() == pytest.approx(1)


def test_whole_numbers_get_whole_bins():
    assert np.diff(bin_edges([np.arange(55.0)])) == pytest.approx(3)


def test_a_six_sigma_process_has_the_textbook_figures():
    figures = six_sigma(10, 0.5, Limits(7, 13))
    assert [figures[name] for name in ("Cp", "Cpk", "Cpm", "K", "Z minimum")] == [2, 2, 2, 0, 6]
    assert figures["Defects per million"] == pytest.approx(0.002, abs=1e-4)
    assert figures["Defects per million, shifted"] == pytest.approx(3.4, abs=0.01)
    assert figures["Sigma level, shifted"] == pytest.approx(4.5)


def test_six_sigma_off_centre_and_with_one_limit():
    figures = six_sigma(16, 2, Limits(8, 20, 15))
    assert [figures[name] for name in ("Cp", "Cpk", "Cpk lower", "K")] == pytest.approx([1, 2 / 3, 4 / 3, 1 / 3])
    assert figures["Cpm"] == pytest.approx(2 / math.sqrt(5))
    alone = six_sigma(16, 2, Limits(upper=20))
    assert math.isnan(alone["Cp"])
    assert (alone["Sigma level"], alone["Yield"]) == pytest.approx((2, stats.norm.cdf(2)))


def test_limits_the_wrong_way_round_are_refused():
    with pytest.raises(Problem, match="lower_limit, 5, is not below"):
        limits_of(choose({"lower_limit": 5, "upper_limit": 5}))
