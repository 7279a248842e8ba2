"""Which of several runs to keep, and how each of them did on every partition."""

from collections.abc import Mapping, Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows
from xlnn.network.gradients import squared_sum
from xlnn.network.stopping import History
from xlnn.training.manual.start import Start
from xlnn.training.task import Listing


def choose_runs(histories: Sequence[History], keep: str) -> list[int]:
    """By the error on the validation rows, or without any on the training rows."""
    ranked = sorted(range(len(histories)), key=lambda at: histories[at].squares[histories[at].kept][-1].mean())
    return {"best": ranked[:1], "median": [ranked[(len(ranked) - 1) // 2]], "average": sorted(ranked)}[keep]


def run_listings(
    start: Start, histories: Mapping[int, History], kept: Sequence[int], parts: Mapping[str, Rows]
) -> list[Listing]:
    """`histories` are by seed, `kept` are seeds, and `parts` are coded and rescaled."""
    headings = [f"{name.capitalize()} R²" for name in parts]

    def r2(w: Floats) -> list[float | None]:
        """Over several targets, of their rescaled values together."""

        def unexplained(rows: Rows) -> float:
            errors = start.outputs(w, rows.x) - rows.y, rows.y - np.average(rows.y, 0, rows.weight)
            return squared_sum(errors[0], rows.weight) / squared_sum(errors[1], rows.weight)

        return [1 - unexplained(rows) if np.ptp(rows.y, 0).any() else None for rows in parts.values()]

    ends: list[list[str | float | None]] = []
    last: list[list[str | float | None]] = []
    for number, (seed, history) in enumerate(histories.items(), 1):
        scores = [None] * len(parts) if history.rule == "diverged" and seed not in kept else r2(history.weights)
        ends.append([number, str(seed), history.rule, history.kept, *scores, "kept" if seed in kept else ""])
        last += [[number, epoch, *r2(w)] for epoch, w in history.last]
    return [
        Listing("Runs", ["Run", "Seed", "Stopped by", "Best epoch", *headings, "Choice"], ends),
        Listing("The last epochs of each run", ["Run", "Epoch", *headings], last),
    ]
