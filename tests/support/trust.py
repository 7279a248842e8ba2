"""What a model's owner finds on new rows."""

from typing import NamedTuple

import numpy as np


class Found(NamedTuple):
    rmse: float
    held: float
    width: float


def found(fit, new):
    predicted, lower, upper = fit.score(new).iloc[:, :3].to_numpy(float).T
    y = new[fit.targets[0]].to_numpy(float)
    return Found(np.sqrt(np.mean((y - predicted) ** 2)), np.mean((lower <= y) & (y <= upper)), np.mean(upper - lower))
