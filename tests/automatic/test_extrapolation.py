import numpy as np
import pandas as pd
import pytest

import xlnn
from xlnn.training.automatic import train as automatic


def table(trend):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"t": np.arange(450.0), "z": rng.uniform(-2, 2, 450)})
    return frame.assign(y=trend(frame.t) + 4 * np.sin(2 * frame.z) + rng.normal(size=450))


@pytest.mark.parametrize("effort", ["quick", "standard"])
@pytest.mark.parametrize(
    "trend", [lambda t: 0.1 * t, lambda t: -0.1 * t, lambda t: 10.0 * (t > 80)], ids=["up", "down", "step"]
)
def test_later_rows_are_predicted_nearly_to_the_noise(trend, effort):
    fit = xlnn.fit(table(trend), "y", effort=effort, partition="67/33", partition_order="sequential")
    assert fit.scores.rmse["validation"] < 1.5


def test_the_training_range_is_untouched(monkeypatch):
    frame = table(lambda t: 0.1 * t).assign(other=lambda frame: frame.z**2)
    frame.loc[::9, "t"] = np.nan
    with_line = xlnn.fit(frame, ["y", "other"], effort="quick", partition="none").predict(frame)
    monkeypatch.setattr(automatic, "with_extrapolation", lambda model, *rows: model)
    without = xlnn.fit(frame, ["y", "other"], effort="quick", partition="none").predict(frame)
    np.testing.assert_allclose(with_line, without, atol=1e-7)


def test_a_wild_value_moves_a_prediction_only_so_far():
    frame = table(lambda t: 0.1 * t)
    far = xlnn.fit(frame, "y", effort="quick").predict(pd.DataFrame({"t": [900, 9e3, 9e9], "z": 0}))
    assert far[0] == pytest.approx(90, rel=0.05)
    assert far[1] == pytest.approx(far[2])
    assert far[2] < 200
