"""A sheet that has a job of its own, and that Train makes too."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xlnn.report.render.blocks import Sheet


class SheetMade(NamedTuple):
    sheet: Sheet
    notes: Sequence[str]
    figures: Mapping[str, object]
    summary: Sequence[str]
    warnings: Sequence[str] = ()
    """What Train, which has a summary of its own, must tell of this one among its notes."""
