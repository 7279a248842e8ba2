"""A family's candidate, as it enters the blend."""

from dataclasses import replace
from typing import NamedTuple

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
    """On the target's own scale, with errors grown by 1/n for each choice, as in Akaike's final prediction error."""
    if candidate and design.link is LINEAR:
        candidate = scale.undone(candidate, y) if scale else candidate
        errors = candidate.held_out - y[: len(candidate.held_out)]
        candidate = replace(candidate, held_out=candidate.held_out + errors * candidate.choices / len(errors))
    return Trial(family, scale, candidate)
