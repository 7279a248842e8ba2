"""The model that is stored: its size, what that costs, and categories with thousands of levels."""

import numpy as np
import pandas as pd
import pytest

import xlnn

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
ALL_ROWS = {"partition": "none", "unknown_category": "average"}


def rmse(predicted, actual):
    return np.sqrt(np.mean((np.asarray(predicted) - np.asarray(actual)) ** 2))


def table(law, rows, noise):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-2, 2, (rows, 4)), columns=list("abcd"))
    return frame.assign(y=law(frame) + rng.normal(0, noise, rows))


def bumpy(frame):
    return np.sin(frame.a * frame.b) + frame.c**2 / 2


def shops(rows, levels):
    rng = np.random.default_rng(0)
    shop, size = rng.integers(levels, size=rows), rng.normal(size=rows)
    y = size + rng.normal(size=levels)[shop] + rng.normal(0, 0.5, rows)
    return pd.DataFrame({"kind": [f"k{one}" for one in shop], "size": size, "y": y})


def test_where_a_line_will_do_the_model_is_a_line():
    frame = table(lambda rows: 2 * rows.a - rows.b, 600, 0.5)
    assert xlnn.fit(frame, "y", **ALL_ROWS).model.size == 5


def test_the_small_model_keeps_the_error_that_it_states():
    frame = table(bumpy, 4_600, 0.4)
    fit, new = xlnn.fit(frame[:600], "y", **ALL_ROWS), frame[600:]
    found = rmse(fit.predict(new), new.y)
    assert fit.model.size < 6_000
    assert found < 0.47
    assert fit.model.targets[0].tested.rmse == pytest.approx(found, rel=0.08)
    assert new.y.between(*fit.interval(new, 0.9).to_numpy().T).mean() == pytest.approx(0.9, abs=0.035)


@pytest.mark.parametrize("most", [20, 150, 900])
def test_max_weights_is_kept_and_its_cost_is_said(most):
    fit = xlnn.fit(table(bumpy, 400, 0.1), "y", effort="quick", max_weights=most, **ALL_ROWS)
    assert fit.model.size <= most
    assert "to keep within max_weights" in fit.summary


def test_a_limit_that_no_model_keeps_names_the_smallest():
    with pytest.raises(xlnn.Problem, match="The smallest has"):
        xlnn.fit(table(bumpy, 100, 0.1), "y", effort="quick", max_weights=2)


def test_thousands_of_levels_are_learned_with_few_coded_inputs():
    frame = shops(16_000, 1_500)
    fit = xlnn.fit(frame[:12_000], "y", effort="quick", group="none", categorical=["kind"], **ALL_ROWS)
    new = frame[12_000:]
    found = rmse(fit.predict(new), new.y)
    assert len(fit.model.coding.features) < 100
    assert found < 0.6
    assert fit.model.targets[0].tested.rmse == pytest.approx(found, rel=0.08)
    unknown = pd.DataFrame({"kind": "never seen", "size": [-1.0, 1.0]})
    assert np.asarray(fit.predict(unknown)) == pytest.approx([-1, 1], abs=0.15)


def test_levels_that_say_nothing_do_not_flatter_the_stated_error():
    frame = shops(4_000, 1_000).assign(y=np.random.default_rng(1).normal(size=4_000))
    fit = xlnn.fit(frame, "y", effort="quick", group="none", categorical=["kind"], **ALL_ROWS)
    assert fit.model.targets[0].tested.rmse > 0.97


def test_a_stored_model_of_many_levels_predicts_the_same(tmp_path):
    frame = shops(2_000, 400)
    fit = xlnn.fit(frame, "y", effort="quick", group="none", categorical=["kind"], **ALL_ROWS)
    fit.export("workbook", tmp_path / "model.xlsx")
    assert np.asarray(xlnn.load(tmp_path / "model.xlsx").predict(frame)) == pytest.approx(fit.predict(frame))
