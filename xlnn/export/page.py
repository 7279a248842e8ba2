"""What the exported page knows beyond the model itself: how to show each column, and what to assume for it."""

import math

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Input, Target
from xlnn.data.dataset import UNKNOWN
from xlnn.export.quality import decimals_for, decimals_of, how_good
from xlnn.export.start import no_and_yes, start_row, typical_of
from xlnn.model import Model
from xlnn.training.typical import own_rows

_YEARS = 1000, 2200


def page_facts(model: Model) -> dict[str, object]:
    """Of the model's facts, only the number of rows and how well it did are here."""
    coding, rows, typical = model.coding, model.facts.get("Rows", ""), typical_of(model)
    is_group = [item.role == "group" and item.kind == "category" for item in coding.inputs]
    start = np.where(is_group, UNKNOWN, np.nan_to_num(start_row(model))).tolist()
    own = own_rows(coding.inputs, typical)
    return {
        "rows": int(rows) if rows.isdecimal() else None,
        "inputs": [
            _input(item, typical[:, at]) | {"start": start[at], "own": own[at]} for at, item in enumerate(coding.inputs)
        ],
        "predicts": model.outputs,
        "targets": [_target(target, model.classes is not None) for target in model.targets],
        "quality": [[part if isinstance(part, str) else part._asdict() for part in words] for words in how_good(model)],
        "typical": [[None if math.isnan(value) else value for value in row] for row in typical.tolist()],
    }


def _input(item: Input, typical: Floats) -> dict[str, object]:
    known = [item.low, item.high, item.fill, *typical[~np.isnan(typical)].tolist()]
    finest = decimals_for(item.high - item.low or abs(item.high), 4)
    return {
        "decimals": next((n for n in range(finest) if all(round(value, n) == value for value in known)), finest),
        "is_whole": all(value % 1 == 0 for value in known),
        "is_year": _YEARS[0] <= item.low <= item.high <= _YEARS[1],
        "switch": no_and_yes(item),
    }


def _target(target: Target, is_chance: bool) -> dict[str, object]:
    return {
        "unit": target.unit,
        "decimals": decimals_of(target),
        "is_year": _YEARS[0] <= target.center - 3 * target.scale and target.center + target.scale <= _YEARS[1],
        "is_chance": is_chance,
    }
