import numpy as np
import pandas as pd
import pytest
from support.made_up import normal_inputs

import xlnn
from xlnn.training.manual.methods import NAMES


def bounded(kind, rng):
    frame = normal_inputs(4000, "ab")
    z = 1.5 * frame.a + 0.5 * frame.b
    y, ends = {
        "costs": ((rng.random(4000) < 0.4) * np.exp(0.6 * z + rng.normal(0, 0.5, 4000)), (0, np.inf)),
        "counts": (rng.poisson(np.exp(0.6 * z)), (0, np.inf)),
        "yes or no": (rng.random(4000) < 1 / (1 + np.exp(1 - 2 * z)), (0, 1)),
        "percent": (np.clip(90 + 10 * z + rng.normal(0, 8, 4000), 0, 100), (0, 100)),
    }[kind]
    return frame.assign(y=np.asarray(y, float)), ends


@pytest.mark.parametrize("method", [{"effort": "quick"}, {"hidden": 0}], ids=["automatic", "manual"])
@pytest.mark.parametrize("kind", ["costs", "counts", "yes or no", "percent"])
def test_no_prediction_or_bound_is_impossible(kind, method, rng):
    frame, (low, high) = bounded(kind, rng)
    fit, new = xlnn.fit(frame[:1000], "y", partition="none", **method), frame[1000:]
    values = fit.score(pd.concat([new, 5 * new])).iloc[:, :3].to_numpy(float)
    assert low <= values.min() <= values.max() <= high
    _, lower, upper = values[: len(new)].T
    assert max(np.mean(new.y < lower), np.mean(new.y > upper)) < 0.08


def test_a_link_is_used_where_it_beats_cutting_off(rng):
    frame, _ = bounded("yes or no", rng)
    all_or_nothing = frame[:600].assign(y=100 * frame.y[:600].astype(float))
    tried = xlnn.fit(all_or_nothing, "y", effort="quick").tables["What was tried"]
    assert tried.Weight[tried.Candidate.str.contains("logistic link")].sum() > 0.5


@pytest.mark.parametrize(("name", "expected"), [("Sales in millions", 1.15), ("Market share", 1)])
def test_a_growing_output_passes_1_unless_it_is_named_as_a_share(name, expected, rng):
    months = pd.DataFrame({"Month": pd.date_range("2015-01-01", periods=106, freq="MS")})
    past = months[:84].assign(**{name: 0.1 + np.arange(84) / 100 + rng.normal(0, 0.003, 84)})
    assert xlnn.fit(past, name, effort="quick").predict(months.tail(1)).item() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("name", "expected"), [("Sales", 0), ("Net profit", -45)])
def test_a_profit_may_become_a_loss(name, expected):
    fit = xlnn.fit(pd.DataFrame({"x": np.arange(20.0), name: np.arange(20.0) + 5}), name)
    assert fit.predict(pd.DataFrame({"x": [-50]})).item() == pytest.approx(expected, rel=1e-4)


def test_output_range_overrules():
    frame, far = pd.DataFrame({"x": np.arange(20.0), "y": np.arange(20.0) + 5}), pd.DataFrame({"x": [-50, 50]})
    for span, expected in ("automatic", [0, 55]), ("none", [-45, 55]), ("2:30", [2, 30]), (":40", [-45, 40]):
        assert xlnn.fit(frame, "y", output_range=span).predict(far).tolist() == pytest.approx(expected, rel=1e-4)
    with pytest.raises(xlnn.Problem, match="outside output_range"):
        xlnn.fit(frame, "y", output_range="0:10")


@pytest.mark.parametrize("given", [{"effort": "standard"}, *({"method": name, "hidden": 3} for name in NAMES)], ids=str)
def test_rows_that_count_for_little_teach_little(given, rng):
    x, counts = rng.uniform(-2, 2, 400), np.arange(400) % 2 == 0
    frame = pd.DataFrame({"x": x, "w": np.where(counts, 50, 0.05), "y": np.where(counts, np.tanh(2 * x), -x)})
    fit = xlnn.fit(frame.assign(y=frame.y + rng.normal(0, 0.05, 400)), "y", weight="w", **given)
    assert fit.inputs == ["x"]
    assert np.abs(fit.predict(frame) - frame.y)[counts].mean() < 0.1
    assert fit.scores.rmse["test"] < 0.16


def test_a_whole_weight_is_the_row_repeated(rng):
    frame = normal_inputs(40, "aby").assign(w=rng.integers(0, 4, 40))
    repeated = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    one, other = (
        xlnn.fit(*each[:2], hidden=0, partition="none", **each[2])
        for each in ((frame, "y", {"weight": "w"}), (repeated, "y", {}))
    )
    assert one.predict(frame).tolist() == pytest.approx(other.predict(frame).tolist(), abs=1e-5)
    assert one.scores.iloc[0, 1:].tolist() == pytest.approx(other.scores.iloc[0, 1:].tolist(), abs=1e-5)
    assert one.scores.n["training"] == np.count_nonzero(frame.w)


def test_the_studies_weigh_the_rows(rng):
    frame, counts = normal_inputs(300, "ab"), np.arange(300) % 2 == 0
    frame = frame.assign(w=np.where(counts, 1, 1e-6), y=np.where(counts, frame.a, 5 * frame.b))
    given = {"weight": "w", "workers": 1}
    assert xlnn.crossvalidate(frame, "y", hidden=0, **given).scores.RMSE.max() < 0.02
    assert xlnn.search(frame, "y", max_hidden=1, search_runs=2, **given).table["Validation RMSE"][0] < 0.1
    assert xlnn.fit(frame, "y", hidden=0, **given).importance().table.set_index("Input").Share["a"] > 0.99


def test_rows_without_weight_are_not_left_out_unsaid():
    fit = xlnn.fit(normal_inputs(30, "ay").assign(w=[0, 1, 2] * 10), "y", weight="w", hidden=0)
    assert "leaves out 10 rows with the weight 0 (row 1, row 4" in fit.notes[0]
