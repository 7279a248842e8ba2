"""The scale on which a family learns the target: its own, a shifted logarithm (Box and Cox 1964), or its link's."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.network.layers import Layer, Network
from xlnn.output_kind import EXP, Amount, Link
from xlnn.training.automatic.candidate import Candidate, Design, Part

_GAPS = (3.0, 1.0, 0.3, 0.1, 0.03)
"""How far below the least target the logarithm's pole may lie, in standard deviations."""
_HEADROOMS = (1.0, 0.25, 0.05)
"""How far above the greatest target a prediction may go, as shares of the range."""


class LogScale(NamedTuple):
    """z = (log(y + shift) − center) / spread."""

    shift: float
    center: float
    spread: float

    @property
    def label(self) -> str:
        return "log output"

    def of(self, y: Floats) -> Floats:
        return (np.log(y + self.shift) - self.center) / self.spread

    def stretch(self, y: Floats) -> float:
        """The geometric mean of dy/dz, which makes errors on two scales comparable."""
        return float(np.exp(np.log(y + self.shift).mean()) * self.spread)

    def undone(self, design: Design, candidate: Candidate, y: Floats) -> Candidate:
        """A candidate that predicts z, as one that predicts y.

        A ceiling above the greatest target keeps the exponential from running away on an odd row, and a factor
        turns the median that a logarithm learns into the mean (Duan 1983).
        """
        ceilings = np.log(y.max() + np.ptp(y) * np.array(_HEADROOMS) + self.shift)
        capped = np.exp(np.minimum(self.center + self.spread * candidate.held_out, ceilings[:, None]))
        shifted = y[: capped.shape[1]] + self.shift
        best = np.argmin(((capped - shifted) ** 2).sum(axis=1))
        ceiling, held_out, factor = ceilings[best], capped[best], shifted.sum() / capped[best].sum()
        if design.looks_forward:
            # Later rows lie above or below their predictions together, which says nothing of the rows learned from.
            fitted = np.mean([part(design.x[: design.judged]) for part in candidate.parts], axis=0)
            factor = shifted.sum() / np.exp(np.minimum(self.center + self.spread * fitted, ceiling)).sum()

        def undo(last: Layer) -> Network:
            weights, bias, _ = last
            below_ceiling = Layer(-self.spread * weights, ceiling - self.center - self.spread * bias, "relu")
            power = Layer(np.array([[-1.0]]), np.array([ceiling]), "exp")
            return below_ceiling, power, Layer(np.array([[factor]]), np.array([-self.shift]), "linear")

        return _ending_with(candidate, undo, factor * held_out - self.shift)


class LinkScale(NamedTuple):
    """The link's mean is (y − low) / size. A family learns that by the link's loss, and gives the link's sum."""

    link: Link
    low: float
    size: float

    @property
    def label(self) -> str:
        return "log link" if self.link is EXP else "logistic link"

    def of(self, y: Floats) -> Floats:
        return np.maximum(y - self.low, 0) / self.size

    def undone(self, design: Design, candidate: Candidate, y: Floats) -> Candidate:
        """A candidate that predicts the link's sum, as one that predicts y."""
        if self.link is EXP:
            return LogScale(-self.low, np.log(self.size), 1.0).undone(design, candidate, y)
        output = Layer(np.array([[self.size]]), np.array([self.low]), "linear")
        held_out = self.low + self.size * self.link.mean(candidate.held_out)
        return _ending_with(candidate, lambda last: (last._replace(activation=self.link.activation), output), held_out)


def _ending_with(candidate: Candidate, ending: Callable[[Layer], Network], held_out: Floats) -> Candidate:
    """With other layers in place of each network's last."""

    def changed(part: Part) -> Part:
        return Part((*part.network[:-1], *ending(part.network[-1])), part.uses)

    history = [(epoch, changed(part)) for epoch, part in candidate.history]
    return replace(candidate, parts=list(map(changed, candidate.parts)), held_out=held_out, history=history)


def link_scale(kind: Amount, y: Floats) -> LinkScale:
    return LinkScale(kind.link, kind.low, (float(y.mean()) if kind.link is EXP else kind.high) - kind.low)


def log_scales(y: Floats) -> list[LogScale]:
    """From nearly straight to sharply bent. `y` is (rows,), with unit variance."""
    shifts = [gap - float(y.min()) for gap in _GAPS]
    return [LogScale(shift, float(np.log(y + shift).mean()), float(np.log(y + shift).std())) for shift in shifts]
