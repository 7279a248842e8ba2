"""A family's candidate, as it enters the blend."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.output_kind import LINEAR
from xlnn.training.automatic.candidate import Candidate, Design
from xlnn.training.automatic.scale import LinkScale, LogScale

Scale = LogScale | LinkScale | None


class Trial(NamedTuple):
    family: str
    scale: Scale
    candidate: Candidate | None
    """None if it was given up."""
    weight: float = 0.0

    @property
    def name(self) -> str:
        return f"{self.family}, {self.scale.label}" if self.scale else self.family


def trial_of(design: Design, family: str, candidate: Candidate | None, scale: Scale, y: Floats) -> Trial:
    """On the target's own scale, and with errors that are larger by what its choices gained (Akaike 1970).

    That is a share of 1/n for each choice or, for classes, 1/n more log loss.
    """
    if candidate:
        candidate = scale.undone(design, candidate, y) if scale else candidate
        candidate = replace(candidate, held_out=candidate.held_out + design.drift)
        errors = design.link.mean(candidate.held_out) - y[: len(candidate.held_out)]
        among = len(errors) if design.link is LINEAR else np.sum(errors**2) + 2
        candidate = replace(candidate, held_out=candidate.held_out + errors * candidate.choices / among)
    return Trial(family, scale, candidate)
