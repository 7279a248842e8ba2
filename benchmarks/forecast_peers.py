"""The forecasts of statsforecast, which are kept in a folder because they take minutes."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from statsforecast.models import MSTL, AutoETS

kept = Memory(Path(tempfile.gettempdir()) / "xlnn-forecast-peers", verbose=0).cache


@kept
def auto_ets(values, horizon, season):
    """The forecasts of a list of series, and each one's CPU seconds."""
    return _each(lambda: AutoETS(season_length=season), values, horizon)


@kept
def mstl(values, horizon, seasons):
    return _each(lambda: MSTL(season_length=seasons), values, horizon)


def _each(model, values, horizon):
    forecasts, seconds = [], []
    for one in values:
        filled = pd.Series(one, dtype=float).interpolate(limit_direction="both").to_numpy()
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            forecasts.append(model().forecast(filled, horizon)["mean"])
        seconds.append(time.process_time() - start)
    return np.array(forecasts), np.array(seconds)
