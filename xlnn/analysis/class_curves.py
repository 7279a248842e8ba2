"""How well a class's probability ranks the rows, and how far it can be believed.

Each function takes, as (rows,), whether a row has the class, its probability and its weight. It gives columns by their
headings. Undefined is NaN.
"""

import numpy as np

from xlnn.analysis.class_scores import from_the_top
from xlnn.arrays import Bools, Floats

BANDS = 10


def roc(has_class: Bools, probability: Floats, weight: Floats | None = None) -> dict[str, Floats]:
    """For the rows down to each distinct probability, from none to all: their shares of each kind of row."""
    found, others = from_the_top(has_class, probability, weight)
    with np.errstate(invalid="ignore"):
        return {
            "Share of rows": (found + others) / (found[-1] + others[-1]),
            "Found": found / found[-1],
            "False alarms": others / others[-1],
        }


def thinned_roc(has_class: Bools, probability: Floats, weight: Floats | None, points: int) -> dict[str, Floats]:
    """At equal steps along the ROC curve, so that a rare class keeps its steep start. With the lift."""
    curve = {name: np.nan_to_num(values) for name, values in roc(has_class, probability, weight).items()}
    along = curve["Found"] + curve["False alarms"]
    curve = {name: np.interp(np.linspace(0, along[-1], points), along, values) for name, values in curve.items()}
    lift = curve["Found"][1:] / curve["Share of rows"][1:]
    return curve | {"Lift": np.append(lift[0], lift)}


def calibration(has_class: Bools, probability: Floats, weight: Floats | None = None) -> dict[str, Floats]:
    """For each tenth of the rows, from the lowest probabilities up. Equal probabilities are never parted."""
    edges = np.percentile(probability, np.linspace(0, 1, BANDS + 1)[1:-1] * 100)
    bands = np.unique(np.searchsorted(edges, probability), return_inverse=True)[1]
    counts = np.ones(len(bands)) if weight is None else weight
    rows, expected, actual = (np.bincount(bands, counts * values) for values in (1.0, probability, has_class))
    return {"Rows": rows.astype(float), "Mean probability": expected / rows, "Actual share": actual / rows}
