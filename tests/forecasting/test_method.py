"""The forecasting method on made series whose future is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from xlnn.forecasting.backtest import run_trials
from xlnn.forecasting.learner import EFFORTS
from xlnn.forecasting.method import forecast
from xlnn.forecasting.series import Driver, Series
from xlnn.progress import quiet

MONTHS = np.arange(72)
SEASON = np.sin(MONTHS * np.pi / 6) + 0.5 * (MONTHS % 12 == 11)


def days(count, step):
    return np.asarray(
        (pd.date_range("2015-01-01", periods=count, freq=step) - pd.Timestamp("1899-12-30")).total_seconds() / 86400
    )


def without_last(values, horizon, step="MS", drivers=()):
    values = np.atleast_2d(values).astype(float)
    return Series(values[:, :-horizon], horizon, days(values.shape[1], step) if step else None, drivers)


def noisy(values, size, seed=0):
    return values + size * np.random.default_rng(seed).normal(size=np.shape(values))


def miss(result, truth):
    return np.abs(result.prediction - np.atleast_2d(truth)[:, -result.prediction.shape[1] :]).mean()


def untidy(rng, count, steps, step, season):
    """Seasonal series with two drivers, gaps and late starts."""
    price, kind = rng.uniform(5, 9, (count, steps + 4)), rng.integers(3, size=(count, steps + 4)).astype(float)
    wave = np.sin(2 * np.pi * np.arange(steps + 4) / season)
    values = noisy(60 + 15 * wave - 3 * price + 4 * kind + rng.normal(size=price.shape).cumsum(axis=1) / 3, 2, rng)
    values[rng.random(values.shape) < 0.05] = np.nan
    for late in values[1:]:
        late[: rng.integers(steps * 0.9)] = np.nan
    return without_last(values, 4, step, (Driver(price), Driver(kind, is_category=True)))


@pytest.mark.parametrize(
    ("count", "steps", "step", "season"),
    [(1, 20, "QS", 4), (5, 70, "MS", 12), (2, 60, None, 5), (1, 130, "7D", 52), (3, 600, "D", 7), (1, 420, "h", 24)],
)
def test_no_future_value_reaches_an_earlier_forecast(count, steps, step, season):
    rng = np.random.default_rng(steps)
    series = untidy(rng, count, steps, step, season)
    before = run_trials(series, EFFORTS["quick"], 0, quiet)
    for at in (0, rng.integers(1, len(before.origins) - 1)):
        origin, values = before.origins[at], series.values.copy()
        # Another size, sign and season, so that every choice would change if it saw them.
        values[:, origin:] = values[:, origin:] * rng.normal(0, 50, steps - origin) + 1e4 * (
            np.arange(origin, steps) % 3
        )
        drivers = tuple(Driver(driver.values.copy(), driver.is_category) for driver in series.drivers)
        for driver in drivers:
            driver.values[:, origin + before.actual.shape[2] :] -= 20
        after = run_trials(replace(series, values=values, drivers=drivers), EFFORTS["quick"], 0, quiet)
        assert np.isfinite(before.combined[0, : at + 1]).all()
        np.testing.assert_allclose(after.combined[:, : at + 1], before.combined[:, : at + 1], rtol=1e-9)
        assert not np.allclose(after.combined[0, at + 1 :], before.combined[0, at + 1 :])


def test_the_backtest_reports_the_errors_of_its_forecasts():
    values = noisy(100 + MONTHS + 20 * SEASON, 3)
    series = without_last(values, 12)
    trials, backtest = run_trials(series, EFFORTS["standard"], 0, quiet), forecast(series).backtest
    origins = trials.origins[trials.origins + 2 < 60]
    assert backtest.by_step.cases[2] == len(origins)
    assert backtest.by_step.last_season[2] == pytest.approx(np.abs(values[origins + 2] - values[origins - 10]).mean())
    assert backtest.by_step.xlnn[2] == pytest.approx(
        np.abs(values[origins + 2] - trials.combined[0, : len(origins), 2]).mean()
    )
    assert backtest.overall.xlnn < backtest.overall.last_season / 2


@pytest.mark.parametrize(
    "values",
    [
        np.full(72, 5.0),
        np.zeros(72),
        10.0 + 2 * MONTHS,
        50.0 - 3 * MONTHS,
        100 + MONTHS + 20 * SEASON,
        1e99 * (3 + SEASON),
    ],
)
def test_an_exact_pattern_goes_on(values):
    assert miss(forecast(without_last(values, 12)), values) <= 1e-3 * np.abs(values).mean()


def test_growth_by_a_percentage_is_learned_as_a_logarithm():
    values = 100 * 1.03**MONTHS * (1 + 0.2 * SEASON)
    result = forecast(without_last(values, 12))
    assert run_trials(without_last(values, 12), EFFORTS["standard"], 0, quiet).final.scale.power.tolist() == [0]
    assert miss(result, values) < 0.01 * values[-1]


@pytest.mark.parametrize("count", [3, 4, 5, 9, 13, 20])
def test_a_short_series_gets_a_forecast_near_its_values(count):
    result = forecast(without_last(noisy(np.full(count + 6, 100.0), 3), 6))
    assert (np.abs(result.prediction - 100) < 15).all()
    assert (result.lower < result.prediction).all()
    assert (result.prediction < result.upper).all()
    assert result.choices.weights.get("neural networks", 0) < 0.05
    assert sum(result.choices.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("change", [50 * (MONTHS >= 30), 50 * (MONTHS >= 57), 300 * (MONTHS == 57)])
def test_a_change_of_level_is_followed_and_an_outlier_is_not(change):
    truth = 100 + change + 10 * SEASON
    assert miss(forecast(without_last(noisy(truth, 2), 12)), truth) < 3


def test_gaps_and_an_early_end_keep_the_season_in_step():
    truth = np.tile(100 + MONTHS + 20 * SEASON, (2, 1))
    values = noisy(truth, 1)
    values[0, [3, 20, 21, 40, 55]] = values[1, 53:] = np.nan
    assert miss(forecast(without_last(values, 12)), truth) < 2.5


def test_a_series_that_ended_early_has_a_wider_interval():
    values = np.tile(np.random.default_rng(0).normal(size=72).cumsum() - 100, (2, 1))
    values[1, 53:] = np.nan
    result = forecast(without_last(values, 12))
    whole, ended = (result.upper - result.lower)[:, 0]
    assert ended > 1.5 * whole


def test_planned_prices_and_promotions_move_the_forecast():
    rng = np.random.default_rng(0)
    price, promotion = rng.normal(10, 1, (1, 72)), (rng.random((1, 72)) < 0.25) * 1.0
    truth = 500 * (1 + 0.2 * SEASON) * (1 + 0.6 * promotion) * (price / 10) ** -1.5
    result = forecast(
        without_last(truth * noisy(np.ones(72), 0.02), 12, drivers=(Driver(price), Driver(promotion, True)))
    )
    assert miss(result, truth) < 0.04 * truth.mean()
    assert result.backtest.overall.xlnn < result.backtest.overall.smoothing / 2


def test_prices_that_rise_past_their_history_do_not_run_away():
    rng = np.random.default_rng(0)
    costs = 1.08 ** np.arange(28) * np.exp(0.03 * rng.normal(size=28).cumsum())
    price = costs * np.exp(0.06 * rng.normal(size=(20, 28)))
    truth = 100 * (price / costs) ** -0.8
    drivers = Driver(price), Driver(np.tile(costs, (20, 1)))
    assert miss(forecast(without_last(noisy(truth, 1), 6, "YS", drivers)), truth) < 1.4


@pytest.mark.parametrize(("years", "elasticity"), [(2, 0), (3, 0), (4, -1.5)])
def test_a_price_that_changes_each_january_is_not_credited_with_the_season(years, elasticity):
    months = MONTHS[: 12 * (years + 1)]
    price = np.array([10, 10.5, 11, 9.5, 11.5])[None, months // 12]
    truth = 500 * (1 + 0.03 * (months % 12)) * np.where(months % 12 == 11, 1.5, 1) * (price / 10) ** elasticity
    result = forecast(without_last(truth * noisy(np.ones(len(months)), 0.02), 12, drivers=(Driver(price),)))
    assert miss(result, truth) < 0.1 * truth.mean()


def test_a_promotion_that_always_came_in_november_mostly_moves_with_the_plan():
    promotion = np.isin(MONTHS[None, :48], [10, 22, 34, 40]) * 1.0
    truth = 500 + 300 * promotion
    result = forecast(without_last(noisy(truth, 10), 12, drivers=(Driver(promotion, True),)))
    may, november = result.prediction[0, [4, 10]]
    assert november < 650 < may


def test_two_years_of_months_are_backtested_with_their_season():
    truth = 500 + 150 * SEASON[:36]
    errors = forecast(without_last(noisy(truth, 10), 12)).backtest.overall
    assert max(errors.xlnn, errors.last_season) < 30


def test_drivers_that_say_nothing_do_little_harm():
    truth, rng = 100 + MONTHS + 20 * SEASON, np.random.default_rng(1)
    drivers = (*(Driver(rng.normal(size=(1, 72)).cumsum(axis=1)) for _ in range(4)), Driver(np.ones((1, 72))))
    assert miss(forecast(without_last(noisy(truth, 3), 12, drivers=drivers)), truth) < 3


def test_a_new_series_borrows_the_season_and_the_spread_of_the_others():
    truth = np.linspace(50, 500, 8)[:, None] * (1 + 0.3 * SEASON)
    values = truth * noisy(np.ones_like(truth), 0.03)
    values[0, :59] = np.nan
    result = forecast(without_last(values, 12))
    assert np.corrcoef(result.prediction[0], truth[0, -12:])[0, 1] > 0.95
    assert (result.upper[0] - result.lower[0] > 2).all()


def test_hours_have_a_day_and_a_week():
    hours = np.arange(24 * 42)
    truth = 100 + 30 * np.sin(hours * np.pi / 12) * np.where(hours // 24 % 7 < 5, 1, 0.3)
    result = forecast(without_last(noisy(truth, 2), 168, "h"), effort="quick")
    assert result.choices.seasons == (24, 168)
    assert miss(result, truth) < 1.5


def test_days_have_a_week_a_year_and_holidays():
    dates = pd.date_range("2015-01-01", "2018-12-31")
    is_holiday = (dates.month == 11) & (dates.day_of_week == 3) & (dates.day > 21) & (dates.day < 29)
    truth = np.asarray(100 + 20 * (dates.day_of_week > 4) + 15 * np.sin(dates.day_of_year / 58.1) - 60 * is_holiday)
    result = forecast(without_last(noisy(truth, 2), 60, "D"), effort="quick")
    assert result.choices.seasons == pytest.approx((7, 365.25))
    assert np.abs(result.prediction - truth[-60:]).max() < 15
    assert miss(result, truth) < 2


def test_month_ends_and_a_closed_day_come_on_any_weekday():
    dates = pd.date_range("2015-01-01", "2018-01-05")
    truth = np.asarray(300 + 200 * dates.is_month_end - 250 * ((dates.month == 12) & (dates.day == 25)))
    result = forecast(without_last(noisy(truth, 5), 60, "D"), effort="quick")
    assert np.abs(result.prediction - truth[-60:]).max() < 40


@pytest.mark.parametrize(
    ("values", "seasons"), [(10 * (MONTHS % 5 == 0), (5,)), (20 * SEASON, (12,)), (0 * MONTHS, ())]
)
def test_numbered_steps_show_their_own_season(values, seasons):
    assert forecast(without_last(noisy(100 + values, 2), 6, None)).choices.seasons == seasons


def test_a_given_season_is_the_only_one():
    series = without_last(noisy(100 + 20 * SEASON, 2), 6)
    assert forecast(replace(series, season=1)).choices.seasons == ()
    assert forecast(replace(series, season=24)).choices.last_season == 24


def test_sporadic_demand_keeps_its_mean_and_is_never_negative():
    result = forecast(without_last(5 * np.random.default_rng(0).poisson(0.3, (30, 72)), 12))
    assert result.prediction.mean() == pytest.approx(1.5, rel=0.2)
    assert result.lower.min() == 0


def test_a_falling_series_stops_at_zero_unless_it_has_been_below():
    falling = noisy(125.0 - 2 * MONTHS, 0.5)
    assert forecast(without_last(falling, 12)).lower.min() == 0
    assert forecast(without_last(falling - 20, 12)).prediction[0, -1] == pytest.approx(-37, abs=2)


@pytest.mark.parametrize("level", [0.6, 0.9])
def test_intervals_hold_their_share_and_widen(level):
    values = np.random.default_rng(0).normal(size=(80, 72)).cumsum(axis=1) - 100
    result = forecast(without_last(values, 12), level, effort="quick")
    held = (result.lower <= values[:, -12:]) & (values[:, -12:] <= result.upper)
    assert held.mean() == pytest.approx(level, abs=0.07)
    assert (np.diff(result.upper - result.lower) > 0).all()


def test_intervals_widen_faster_beyond_two_years():
    values = 100 + noisy(np.ones(26), 2).cumsum()
    years, steps = (forecast(without_last(values, 6, step)) for step in ("YS", None))
    wider = ((years.upper - years.lower) / (steps.upper - steps.lower))[0]
    assert wider[:2] == pytest.approx(1, abs=0.01)
    assert wider[-1] > 1.3


def test_within_a_season_the_horizon_changes_no_forecast():
    values = noisy(100 + MONTHS + 20 * SEASON, 3)
    near, far = forecast(without_last(values[:63], 3)), forecast(without_last(values, 12))
    np.testing.assert_allclose(near.prediction, far.prediction[:, :3])
