import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlnn
from xlnn.training.intervals import LEVELS, conformal_quantiles

METHODS = [{"effort": "quick"}, {"method": "levenberg_marquardt", "hidden": "3"}]


def table(rows, seed):
    """The noise of `fan` grows with a, that of `kinds` is greater for one level, and that of `even` is one size."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.uniform(0, 1, rows), "b": rng.normal(size=rows), "c": rng.choice(["p", "q"], rows)})
    return frame.assign(
        fan=frame.b + (0.1 + frame.a) * rng.normal(size=rows),
        kinds=frame.b + np.where(frame.c == "p", 0.2, 1.0) * rng.normal(size=rows),
        even=100 * (frame.b + rng.normal(size=rows)),
    )


@pytest.fixture(scope="module", params=METHODS, ids=["automatic", "manual"])
def fit(request):
    return xlnn.fit(table(1200, 0), ["fan", "kinds", "even"], partition="none", **request.param)


def bounds(fit, frame, level):
    """The lower and the upper bounds, each with a column for each target."""
    both = fit.interval(frame, level)
    lower, upper = both.iloc[:, 0::2], both.iloc[:, 1::2]
    return lower.set_axis(fit.targets, axis=1), upper.set_axis(fit.targets, axis=1)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_cover_new_rows_at_their_level(fit, level):
    new = table(4000, 1)
    lower, upper = bounds(fit, new, level)
    covered = ((lower <= new[fit.targets]) & (new[fit.targets] <= upper)).mean()
    assert covered.to_numpy() == pytest.approx(level, abs=0.11 * (level * (1 - level)) ** 0.5)


def test_intervals_are_wider_where_the_rows_are_noisier_and_only_there(fit):
    new = table(2000, 2)
    lower, upper = bounds(fit, new, 0.9)
    width = upper - lower
    assert width.fan[new.a > 0.8].mean() > 3 * width.fan[new.a < 0.2].mean()
    assert width.kinds[new.c == "q"].mean() > 2.5 * width.kinds[new.c == "p"].mean()
    # A few rows far out are unlike the training rows.
    assert width.even.quantile(0.97) < 1.3 * width.even.min()


def test_the_quantile_has_the_conformal_rank():
    assert conformal_quantiles(np.arange(19.0, 0, -1), np.array([0.5, 0.9, 0.95])) == pytest.approx([10, 18, 19])


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=60))
def test_a_higher_level_never_gives_a_narrower_interval(scores):
    quantiles = conformal_quantiles(np.array(scores), LEVELS)
    assert np.all(np.diff(quantiles) >= 0)
    assert quantiles[-1] >= max(scores)


def test_backpropagation_on_plenty_of_rows_states_its_error_without_training_again():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(16_000, 6)), columns=list("abcdef"))
    frame["y"] = np.sin(frame.a * frame.b) + frame.c + rng.normal(0, 0.3, len(frame))
    fit, new = xlnn.fit(frame[:6_000], "y", method="backprop", hidden=[40], partition="none"), frame[6_000:]
    assert new.y.between(*fit.interval(new, 0.9).to_numpy().T).mean() == pytest.approx(0.9, abs=0.025)
    assert fit.model.targets[0].tested.rmse == pytest.approx((fit.predict(new) - new.y).std(), rel=0.1)
