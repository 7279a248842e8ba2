import numpy as np
import pandas as pd
import pytest
from support.made_up import noise, normal_inputs
from support.scored import right_of, saved_values, under

import xlnn
from xlnn.model import Model

LINE = {"hidden": 0, "method": "levenberg_marquardt"}


@pytest.fixture(scope="module")
def frame():
    """The inputs explain a fifth of the variance."""
    frame = normal_inputs(1500, "ab")
    return frame.assign(y=frame.a + noise(1500, 2))


@pytest.fixture(scope="module")
def fit(frame):
    return xlnn.fit(frame, "y", **LINE)


def test_outcomes_have_the_tails_of_the_real_values(fit, frame):
    rows, tails = fit.simulate(simulate_rows=5000), [0.05, 0.25, 0.75, 0.95]
    assert rows["Outcome: y"].quantile(tails).to_numpy() == pytest.approx(frame.y.quantile(tails), abs=0.3)
    assert rows["Prediction: y"].to_numpy() == pytest.approx(fit.predict(rows))
    for level in (0.5, 0.9):
        lower, upper = fit.interval(rows, level).to_numpy().T
        assert rows["Outcome: y"].between(lower, upper).mean() == pytest.approx(level, abs=0.002)


def test_the_seed_decides_the_errors_and_the_range_bounds_them(fit, frame):
    pd.testing.assert_frame_equal(fit.simulate(), fit.simulate())
    first, second = (fit.simulate(simulate_seed=seed).eval("`Outcome: y` - `Prediction: y`") for seed in (1, 2))
    assert abs(first.corr(second)) < 0.1
    shares = xlnn.fit(frame.assign(y=frame.y.clip(0, 3)), "y", **LINE, output_range="0:3").simulate()
    assert (shares["Outcome: y"].min(), shares["Outcome: y"].max()) == (0, 3)


def test_an_expression_of_predictions_is_also_worked_out_on_the_outcomes(fit):
    rows = fit.simulate(expression="[@y]-[@b]-AVERAGE([y])")
    for heading, y in (("Expression", rows["Prediction: y"]), ("Expression with error", rows["Outcome: y"])):
        assert rows[heading].to_numpy() == pytest.approx(y - rows.b - y.mean())
    rows = fit.simulate(expression="[@[Outcome: y]]-[@y]")
    assert rows.Expression.to_numpy() == pytest.approx(rows["Outcome: y"] - rows["Prediction: y"])
    for expression in ("[@[Outcome: y]]-[@y]", "[@a]*2", "SUM([@[a]:[y]])"):
        assert fit.simulate(expression=expression).columns[-1] == "Expression"


def test_the_first_risk_figures_of_the_sheet_are_the_outcomes(fit, tmp_path):
    fit.save(tmp_path / "book.xlsx")
    outcome = xlnn.run_job("simulate", tmp_path / "book.xlsx", upper_limit=5)
    sheet, y = saved_values(tmp_path / "book.xlsx")["NNP_Simulation"], fit.simulate()["Outcome: y"]
    assert under(sheet, "Outcome: y") == pytest.approx(y)
    assert right_of(sheet, "Value at risk, 95%").value == pytest.approx(-y.quantile(0.05))
    assert right_of(sheet, "Z upper").value == pytest.approx((5 - y.mean()) / y.std())
    assert outcome.figures["results"]["Outcome: y"]["percentile_5"] == pytest.approx(y.quantile(0.05))


def test_rows_held_out_by_time_are_imitated_if_the_model_learned_from_them(frame):
    dated = frame.head(300).assign(Day=pd.date_range("2020-01-01", periods=300))
    latest = [xlnn.fit(dated, "y", **LINE, time="Day", refit=refit).simulate().Day.max() for refit in (None, False)]
    assert latest[0] > dated.Day[290]
    assert latest[1] < dated.Day[200]


def test_train_does_not_predict_the_training_rows_again(fit, monkeypatch, tmp_path):
    sizes, predict = [], Model.predict
    monkeypatch.setattr(Model, "predict", lambda model, x: sizes.append(len(x)) or predict(model, x))
    fit.save(tmp_path / "book.xlsx")
    training = fit.details.query("Partition == 'training'")["Prediction: y"]
    assert len(training) not in sizes
    sheet = saved_values(tmp_path / "book.xlsx")["NNP_Simulation"]
    assert right_of(sheet, "Mean", 3).value == pytest.approx(np.mean(training))


def test_an_output_of_0_and_1_has_no_outcome_between():
    frame = normal_inputs(300, "ay")
    rows = xlnn.fit(frame.assign(y=frame.a + frame.y > 1), "y", effort="quick").simulate(simulate_rows=2000)
    assert set(rows["Outcome: y"]) == {0, 1}
    assert rows["Outcome: y"].mean() == pytest.approx(rows["Prediction: y"].mean(), abs=0.03)
