"""A table's rows on a grid of series and steps."""

from dataclasses import dataclass

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.timeline import Timeline


@dataclass(frozen=True)
class Grid:
    timeline: Timeline
    names: list[str]
    """Of each series. A lone series has none."""
    starts: Ints
    """(series,): the timeline's step in the first column. They differ where series are moved to end together."""
    past: int
    """The columns of history."""
    horizon: int
    wanted: Bools
    """(series,): whether it is forecast. The others are only learned from."""

    @property
    def steps(self) -> Ints:
        """(series, past + horizon)"""
        return self.starts[:, None] + np.arange(self.past + self.horizon)

    def where(self, series: int, column: int) -> str:
        """As it stands in a sentence."""
        when = self.timeline.text(int(self.starts[series] + column))
        return f"{when} for {self.names[series]}" if self.names[series] else when


@dataclass(frozen=True)
class PlacedRows(Grid):
    rows: Ints
    """The table's rows that are on the grid, with the `series` and the `columns` of each."""
    series: Ints
    columns: Ints

    def gathered(self, values: Floats, how: str) -> Floats:
        """(series, past + horizon): the sum, the average or the last of each cell's `values`, and NaN for none."""
        shape, known = (len(self.names), self.past + self.horizon), ~np.isnan(values)
        cells = np.ravel_multi_index((self.series[known], self.columns[known]), shape)
        result = np.full(shape[0] * shape[1], np.nan)
        result[cells] = values[known]
        if how != "last":
            sums, counts = np.bincount(cells, values[known]), np.bincount(cells)
            result[cells] = sums[cells] / (counts[cells] if how == "average" else 1)
        return result.reshape(shape)
