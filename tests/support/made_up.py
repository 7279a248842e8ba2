"""Tables with a known answer, and short ways to train on them."""

import itertools

import numpy as np
import pandas as pd

from xlnn.data.prepare import prepare
from xlnn.progress import quiet
from xlnn.reading.table import frame_table
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset


def prepared(frame, **given):
    return prepare(frame_table(frame), choose({"target": "y", "workers": 1} | given))


def fitted(frame, start=None, progress=quiet, **given):
    return fit_dataset(*prepared(frame, **given), start, progress)


def normal_inputs(rows, names, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=list(names))


def noise(rows, deviation):
    return np.random.default_rng(99).normal(0, deviation, rows)


def wave(rows=200, deviation=0.2):
    x = np.random.default_rng(0).uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": np.sin(x) + noise(rows, deviation)})


def interaction(rows=400):
    """a and b act only together, c acts alone, and d and e do nothing."""
    frame = normal_inputs(rows, "abcde")
    return frame.assign(y=2 * frame.a * frame.b + frame.c + noise(rows, 0.1))


def parity():
    frame = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=list("abc"))
    return frame.assign(y=frame.sum(axis=1) % 2)


def rmse(fit, partition):
    actual, predicted = fit.actual_and_predicted(partition)
    return float(np.sqrt(np.mean((actual - predicted) ** 2)))
