"""Columns that the user's formulas work out from a model's prediction. They know the target already."""

import re
from collections.abc import Mapping, Sequence

from xlsxwriter.utility import xl_col_to_name

from xlnn.address import Area

_ASKS_A_MODEL = re.compile(r"(\bNN_(FIT|INTERVAL|EXPLAIN|PROBABILITY)|\w_PREDICT)\(", re.IGNORECASE)


def prediction_columns(formulas: Sequence[tuple[Area, str]], headings: Mapping[int, str], table: Area) -> set[int]:
    """`headings` are the table's, by their column on the sheet. A formula's area is the cells that it fills."""
    inside = [(area, text) for area, text in formulas if area.bottom >= table.top and area.top <= table.bottom]
    found: set[int] = set()
    patterns = [_ASKS_A_MODEL]
    while patterns:
        pattern = patterns.pop()
        for area in (area for area, text in inside if pattern.search(text)):
            for column in (headings.keys() - found).intersection(range(area.left, area.right + 1)):
                found.add(column)
                letters, heading = xl_col_to_name(column), re.escape(headings[column])
                patterns.append(re.compile(rf"(?<![\w!$])\$?{letters}\$?\d+(?![\w(])|\[@?{heading}\]"))
    return found
