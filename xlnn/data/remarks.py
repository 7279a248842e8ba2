"""What a new row's note says about its cells."""

from collections.abc import Callable

import numpy as np

from xlnn.arrays import Bools, Floats
from xlnn.data.coding import Coding, Input
from xlnn.data.dataset import UNKNOWN
from xlnn.reading.cells import UNSURE, Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import date_text
from xlnn.reading.labels import cell_text, loose_key, quoted


def remarks_on(
    coding: Coding, item: Input, column: DataColumn, values: Floats, faulty: Bools
) -> list[tuple[Bools, Callable[[int], str]]]:
    """Each remark on one input, with the rows that it is true of. `faulty` marks the cells that cannot be read."""
    name = item.name

    def about(words: str) -> Callable[[int], str]:
        return lambda row: f"{name} {quoted(column.cells[row])} {words}."

    gaps = np.isnan(values) & ~faulty
    if item.kind == "category":
        untrained = np.isin(values, np.flatnonzero(np.array(item.numbers) == 0))
        averaged = ", so it is scored as the average level"
        unknown = about(f"is a level that the model never saw{averaged if coding.averages_unknown else ''}")
        hints = {loose_key(level): f" Did you mean {quoted(level)}?" for level in item.levels}
        missing = (gaps, lambda row: f"{name} is missing{averaged if coding.fills_gaps and not item.fill else ''}.")
        if item.role == "group":
            return [missing, (untrained | (values == UNKNOWN), about("is new to the model, so its interval is wider"))]
        return [
            missing,
            (values == UNKNOWN, lambda row: unknown(row) + hints.get(loose_key(cell_text(column.cells[row])), "")),
            (untrained, about(f"is a level that no training row has{averaged}")),
        ]
    shown = date_text if item.kind == "date" else "{:.6g}".format
    outside = f"{name} is outside the training range, {shown(item.low)} to {shown(item.high)}."
    dashes = column.typed.holds == Holds.DASH
    unsure, foreign = column.typed.among(*UNSURE), column.typed.holds == Holds.OTHER_CURRENCY
    return [
        (unsure, about("is text that can be read in two ways: enter it as a number or a date")),
        (faulty & dashes, lambda row: f"{name} is a lone dash: set dash to missing or zero."),
        (foreign, about(f"is not in {item.unit}, as the training rows were")),
        (faulty & ~dashes & ~unsure & ~foreign, about(f"is not a {'date' if item.kind == 'date' else 'number'}")),
        (gaps, lambda row: f"{name} is missing{', so the training median is used' if coding.fills_gaps else ''}."),
        # A later time is what a new row is expected to have.
        ((values < item.low) | ((values > item.high) & (item.role != "time")), lambda row: outside),
    ]
