import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def patients():
    """Makes ten visits for each patient. Patients differ by 10, and one patient's visits by 1."""

    def make(first, count, seed=0):
        rng = np.random.default_rng([seed, first])
        own = np.random.default_rng(first).normal(size=(count, 2))
        frame = pd.DataFrame({"Patient": np.repeat([f"P{first + n}" for n in range(count)], 10)})
        frame["Height"], frame["Dose"] = np.repeat(170 + 9 * own[:, 0], 10), rng.uniform(0, 5, len(frame))
        return frame.assign(y=3 * frame.Dose + np.repeat(10 * own[:, 1], 10) + rng.normal(size=len(frame)))

    return make


@pytest.fixture
def daily(rng):
    """Four years of a trend, a weekly and a yearly cycle, with noise of deviation 2."""
    dates = pd.date_range("2020-01-01", periods=1461)
    season = 10 * np.sin(2 * np.pi * dates.day_of_year / 365.25)
    return pd.DataFrame(
        {
            "Date": dates,
            "y": 100 + np.arange(1461) / 40 - 20 * (dates.day_of_week > 4) + season + rng.normal(0, 2, 1461),
        }
    )
