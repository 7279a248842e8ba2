"""The error that is stated is the one that new rows get, and the intervals hold them."""

import numpy as np
import pandas as pd
import pytest
from support.made_up import fitted, normal_inputs
from support.trust import found

import xlnn
from xlnn.report.results.output import output_sheet

QUICK = {"effort": "quick"}
METHODS = pytest.mark.parametrize("method", [QUICK, {"hidden": 2}], ids=["automatic", "manual"])


def summary_of(frame, **given):
    return " ".join(output_sheet(fitted(frame, **given), [], {})[1])


@pytest.mark.parametrize("by_level", [False, True], ids=["noise", "a few levels"])
def test_intervals_hold_where_there_is_little_signal(by_level):
    for seed in range(8):
        frame = normal_inputs(1300, "abcy", seed)
        if by_level:
            frame = frame.assign(a=np.where(frame.a > 0, "p", "q"), y=frame.y + (frame.a > 0))[["a", "y"]]
        assert 0.82 < found(xlnn.fit(frame[:300], "y", **QUICK), frame[300:]).held < 0.96


@METHODS
def test_repeated_noise_explains_nothing(method):
    frame = normal_inputs(1100, "abcy")
    fit = xlnn.fit(pd.concat([frame[:100]] * 3), "y", **method)
    assert fit.scores.r2["test"] < 0.1
    assert found(fit, frame[100:]).held > 0.8


def test_a_known_and_a_new_group_each_get_their_error_and_interval(patients):
    fit = xlnn.fit(patients(0, 60), "y", **QUICK)
    known, new = found(fit, patients(0, 60, seed=1)), found(fit, patients(100, 60))
    assert 0.7 < new.rmse / fit.scores.rmse["test"] < 1.4
    assert known.rmse < 1.5
    assert min(known.held, new.held) > 0.85
    assert new.width > 5 * known.width
    assert "for a new Patient, and about 1" in summary_of(patients(0, 60), **QUICK)


def test_a_manual_method_has_both_intervals_too(patients):
    fit = xlnn.fit(patients(0, 40), "y", hidden=0)
    known, new = found(fit, patients(0, 40, seed=1)), found(fit, patients(100, 60))
    assert min(known.held, new.held) > 0.8
    assert new.width > 5 * known.width


def test_a_group_that_is_no_input_is_still_held_out(patients):
    fit = xlnn.fit(patients(0, 60), "y", ignore="Patient", **QUICK)
    new = found(fit, patients(100, 60))
    assert fit.inputs == ["Height", "Dose"]
    assert 0.7 < new.rmse / fit.scores.rmse["test"] < 1.4
    assert new.held > 0.85


def test_a_date_gives_its_trend_and_cycles_and_the_latest_rows_are_learned(daily):
    fit = xlnn.fit(daily[:1300], "y", **QUICK)
    later = found(fit, daily[1300:])
    assert fit.details.Partition.tolist() == ["training"] * 780 + ["validation"] * 260 + ["test"] * 260
    assert later.rmse < 2.6
    assert 0.75 < later.rmse / fit.scores.rmse["test"] < 1.35
    assert later.held > 0.85
    near, far = np.diff(fit.interval(pd.DataFrame({"Date": pd.to_datetime(["2023-08-01", "2026-08-01"])}))).ravel()
    assert far > 1.1 * near


@pytest.mark.parametrize("slope", [10, -10])
def test_a_straight_trend_is_followed_as_closely_as_a_line_would(slope, rng):
    months = pd.DataFrame({"Month": pd.date_range("2015-01-01", periods=96, freq="MS")})
    line = 1000 + slope * np.arange(96)
    fit = xlnn.fit(months[:84].assign(y=line[:84] + rng.normal(0, 3, 84)), "y", **QUICK)
    assert np.abs(fit.predict(months) - line).max() < 10
    assert fit.scores.rmse["test"] < 10


def test_growth_by_a_percentage_leaves_the_latest_rows_without_bias(rng):
    months = pd.DataFrame({"Month": pd.date_range("2010-01-01", periods=120, freq="MS")})
    sales = 100 * 1.02 ** np.arange(120) * (1 + 0.2 * np.sin(np.arange(120) * np.pi / 6))
    fit = xlnn.fit(months.assign(y=sales * rng.lognormal(0, 0.02, 120)), "y", **QUICK)
    assert fit.predict(months[60:]).sum() == pytest.approx(sales[60:].sum(), rel=0.015)


def test_no_later_value_reaches_the_scores_of_earlier_rows(daily):
    changed = daily.assign(y=daily.y.where(daily.index < 1169, 5000))
    one, other = (xlnn.fit(frame, "y", **QUICK).details["Prediction: y"] for frame in (daily, changed))
    assert one.equals(other)


def test_hours_give_the_daily_and_weekly_cycle(rng):
    hours = pd.date_range("2024-01-01", periods=24 * 42, freq="h")
    load = 110 + np.where(hours.day_of_week > 4, 15, 40) * np.sin(2 * np.pi * (hours.hour - 8) / 24)
    frame = pd.DataFrame({"When": hours, "y": load + rng.normal(0, 2, len(hours))})
    assert found(xlnn.fit(frame[:-168], "y", **QUICK), frame[-168:]).rmse < 3.5


def test_a_date_that_says_nothing_gets_no_cycles(daily, rng):
    model = xlnn.fit(daily.assign(y=rng.normal(size=len(daily))), "y", partition="none", **QUICK).model
    assert not {feature.shape for feature in model.coding.features} & {"sine", "weekday"}


def test_time_and_groups_together(rng):
    stores, weeks = np.repeat(np.arange(16), 60), np.tile(np.arange(60), 16)
    frame = pd.DataFrame({"Store": stores, "Date": pd.Timestamp("2023-01-02") + pd.to_timedelta(weeks, "W")})
    frame["y"] = 200 + 20 * rng.normal(size=16)[stores] + weeks / 2 + rng.normal(size=len(frame))
    fit = xlnn.fit(frame[(stores < 12) & (weeks < 52)], "y", **QUICK)
    later, new = found(fit, frame[(stores < 12) & (weeks >= 52)]), found(fit, frame[stores >= 12])
    assert later.rmse < 2
    assert min(later.held, new.held) > 0.74
    assert new.width > 5 * later.width
    assert fit.check(frame[stores >= 12]).holds
    assert not fit.check(frame[stores >= 12].assign(y=frame.y + 200)).holds
    assert not fit.score(frame[(stores < 12) & (weeks == 52)].drop(columns="y")).Note.any()


def test_a_time_that_is_no_input_is_still_shown_as_a_date(daily):
    assert "from 2020-03-21 to 2020-04-09" in summary_of(daily[:100].assign(x=[1, 2] * 50), ignore="Date", **QUICK)


@pytest.mark.parametrize("heading", ["Product", "Customer"])
def test_among_thousands_of_levels_a_known_and_a_new_one_each_get_their_interval(heading, rng):
    levels, frame = rng.integers(1500, size=5000), normal_inputs(5000, "ab")
    frame[heading] = [f"K{level}" for level in levels]
    frame["y"] = frame.a + rng.normal(0, 2, 1500)[levels] + rng.normal(0, 0.3, 5000)
    table, later = frame[:3500], frame[3500:]
    fit = xlnn.fit(table, "y", refit=True, unknown_category="average", **QUICK)
    is_known = later[heading].isin(table[heading])
    known, new = found(fit, later[is_known]), found(fit, later[~is_known])
    assert known.rmse < 0.4 * new.rmse
    assert known.width < 0.5 * new.width
    assert min(known.held, new.held) > 0.8


def test_cross_validation_can_learn_from_one_group():
    frame = normal_inputs(40, "ay").assign(Site=["A", "B"] * 20)
    assert len(xlnn.crossvalidate(frame, "y", group="Site", **QUICK).splits) == 2


@pytest.mark.parametrize("table", ["daily", "patients"])
def test_cross_validation_holds_rows_out_in_the_same_way(table, daily, patients):
    frame = daily[:400] if table == "daily" else patients(0, 30)
    study = xlnn.crossvalidate(frame, "y", hidden=0, learning_curve=False)
    if table == "daily":
        assert study.splits["Training rows"].tolist() == [160, 192, 224, 256, 288]
    else:
        assert study.scores.RMSE[0] > 7


@pytest.mark.parametrize("shape", ["ring", "line"])
def test_an_unlike_row_is_told_and_gets_a_wide_interval(shape, rng):
    turn = rng.uniform(0, 2 * np.pi, 2600)
    x = np.column_stack([np.cos(turn), np.sin(turn) if shape == "ring" else np.cos(turn)]) + rng.normal(
        0, 0.04, (2600, 2)
    )
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=x.sum(axis=1) + rng.normal(0, 0.05, 2600))
    model = xlnn.fit(frame[:600], "y", **QUICK).model
    usual, odd = model.assess(x[600:], 0.9), model.assess(np.array([[0.2, -0.2]]), 0.9)
    assert usual.unlike.mean() < 0.015
    assert odd.unlike.all()
    assert (odd.upper - odd.lower).min() > 3 * np.median(usual.upper - usual.lower)


def test_a_mix_of_concrete_that_nobody_made_is_told(shared):
    model = xlnn.fit(pd.read_csv(shared / "data" / "concrete.csv"), "Strength", **QUICK).model
    _, lower, upper, unlike = model.assess(np.array([[297, 340, 133, 146, 11, 1140, 782, 28.0]]), 0.9)
    assert unlike.all()
    assert upper - lower > 40


def test_even_noise_leaves_no_corner_with_a_narrow_interval():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.uniform(size=(2400, 5)), columns=list("abcde"))
        frame["y"] = 10 + frame.a + frame.b + rng.normal(0, 0.1, 2400)
        widths = np.diff(xlnn.fit(frame[:400], "y", **QUICK).interval(frame[400:]))
        assert np.quantile(widths, 0.01) > 0.2


def test_the_advice_fits_the_method():
    noise = normal_inputs(200, "aby")
    assert "automatic" not in summary_of(noise, **QUICK)
    assert "Try the automatic method" in summary_of(noise, hidden=2)
    assert "press Finalize" in summary_of(noise, **QUICK)
    assert "Finalize" not in summary_of(noise, refit=True, **QUICK)


def test_repeated_measurements_of_noise_explain_nothing(rng):
    frame = pd.concat([normal_inputs(100, "aby")] * 3)
    fit = xlnn.fit(frame.assign(y=frame.y + rng.normal(0, 0.05, 300)), "y", **QUICK)
    assert fit.scores.r2["test"] < 0.1
    assert found(fit, normal_inputs(300, "aby", seed=1)).held > 0.82
    assert fit.model.facts["Trained on"] == "all rows"


def test_a_model_that_was_not_tested_on_new_groups_promises_nothing_for_them(patients):
    fit = xlnn.fit(patients(0, 20), "y", group="Patient", partition_order="random", **QUICK)
    assert fit.score(patients(50, 1)).Note.str.startswith("No prediction").all()


@pytest.mark.parametrize(
    ("role", "message"), [("time", "time k is the same"), ("group", "group k is the same"), ("weight", "above 0 in k")]
)
def test_a_column_of_zeros_cannot_have_a_special_role(role, message):
    with pytest.raises(xlnn.Problem, match=message):
        xlnn.fit(normal_inputs(30, "ay").assign(k=0), "y", **{role: "k"})
