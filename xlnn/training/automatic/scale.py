"""The scale on which a family learns the target: its own, or a shifted logarithm (Box and Cox 1964)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.network.layers import Layer
from xlnn.training.automatic.candidate import Candidate, Part

_GAPS = (3.0, 1.0, 0.3, 0.1, 0.03)
"""How far below the least target the logarithm's pole may lie, in standard deviations."""
_HEADROOMS = (1.0, 0.25, 0.05)
"""How far above the greatest target a prediction may go, as shares of the range."""


class LogScale(NamedTuple):
    """z = (log(y + shift) − center) / spread."""

    shift: float
    center: float
    spread: float

    def of(self, y: Floats) -> Floats:
        return (np.log(y + self.shift) - self.center) / self.spread

    def stretch(self, y: Floats) -> float:
        """The geometric mean of dy/dz, which makes errors on two scales comparable."""
        return float(np.exp(np.log(y + self.shift).mean()) * self.spread)

    def undone(self, candidate: Candidate, y: Floats) -> Candidate:
        """A candidate that predicts z, as one that predicts y.

        A ceiling above the greatest target keeps the exponential from running away on an odd row, and a factor
        turns the median that a logarithm learns into the mean (Duan 1983).
        """
        ceilings = np.log(y.max() + np.ptp(y) * np.array(_HEADROOMS) + self.shift)
        capped = np.exp(np.minimum(self.center + self.spread * candidate.held_out, ceilings[:, None]))
        shifted = y[: capped.shape[1]] + self.shift
        best = np.argmin(((capped - shifted) ** 2).sum(axis=1))
        ceiling, held_out, factor = ceilings[best], capped[best], shifted.sum() / capped[best].sum()

        def undo(part: Part) -> Part:
            *hidden, (weights, bias, _) = part.network
            below_ceiling = Layer(-self.spread * weights, ceiling - self.center - self.spread * bias, "relu")
            power = Layer(np.array([[-1.0]]), np.array([ceiling]), "exp")
            output = Layer(np.array([[factor]]), np.array([-self.shift]), "linear")
            return Part((*hidden, below_ceiling, power, output), part.uses)

        return replace(
            candidate,
            parts=[undo(part) for part in candidate.parts],
            held_out=factor * held_out - self.shift,
            history=[(epoch, undo(part)) for epoch, part in candidate.history],
        )


def log_scales(y: Floats) -> list[LogScale]:
    """From nearly straight to sharply bent. `y` is (rows,), with unit variance."""
    shifts = [gap - float(y.min()) for gap in _GAPS]
    return [LogScale(shift, float(np.log(y + shift).mean()), float(np.log(y + shift).std())) for shift in shifts]
