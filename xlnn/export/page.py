"""What the exported page knows beyond the model itself: how to show each column, and what to assume for it."""

import math

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Input, Target
from xlnn.export.quality import decimals_for, decimals_of, how_good
from xlnn.model import Model
from xlnn.training.typical import own_rows

_NO_AND_YES = [("no", "yes"), ("n", "y"), ("false", "true"), ("0", "1"), ("nein", "ja"), ("non", "oui"), ("off", "on")]
_YEARS = 1000, 2200


def page_facts(model: Model) -> dict[str, object]:
    """Of the model's facts, only the number of rows and how well it did are here."""
    coding, rows, typical, start = model.coding, model.facts.get("Rows", ""), _typical(model), start_row(model).tolist()
    own = own_rows(coding.inputs, typical)
    return {
        "rows": int(rows) if rows.isdecimal() else None,
        "inputs": [
            _input(item, typical[:, at]) | {"start": start[at], "own": own[at]} for at, item in enumerate(coding.inputs)
        ],
        "predicts": list(dict.fromkeys(target.name for target in model.targets)),
        "targets": [_target(target, model.classes is not None) for target in model.targets],
        "quality": [[part if isinstance(part, str) else part._asdict() for part in words] for words in how_good(model)],
        "typical": [[None if math.isnan(value) else value for value in row] for row in typical.tolist()],
    }


def start_row(model: Model) -> Floats:
    """What a form starts with, as in a Dataset."""
    return np.array([_start(model.coding, at, value) for at, value in enumerate(_typical(model)[0])], float)


def _typical(model: Model) -> Floats:
    return np.full((1, len(model.coding.inputs)), np.nan) if model.typical is None else model.typical


def _input(item: Input, typical: Floats) -> dict[str, object]:
    known = [item.low, item.high, item.fill, *typical[~np.isnan(typical)].tolist()]
    finest = decimals_for(item.high - item.low or abs(item.high), 4)
    return {
        "decimals": next((n for n in range(finest) if all(round(value, n) == value for value in known)), finest),
        "is_whole": all(value % 1 == 0 for value in known),
        "is_year": _YEARS[0] <= item.low <= item.high <= _YEARS[1],
        "switch": _switch(item),
    }


def _switch(item: Input) -> list[int] | None:
    """For an input that says no or yes, its value for each."""
    if item.kind == "category":
        words = [level.lower() for level in item.levels]
        return next(([*map(words.index, pair)] for pair in _NO_AND_YES if sorted(pair) == sorted(words)), None)
    # Only zeros and ones vary this much about their mean.
    is_flag = item.deviation > 0 and math.isclose(item.deviation**2, item.mean * (1 - item.mean))
    return [0, 1] if item.kind == "boolean" or (is_flag and (item.low, item.high) == (0, 1)) else None


def _start(coding: Coding, at: int, typical: float) -> float:
    """As in a Dataset."""
    item = coding.inputs[at]
    if item.role == "time" and item.kind != "category":
        return item.high
    if not math.isnan(typical):
        return float(typical)
    if item.kind != "category":
        return round(item.fill) if _switch(item) else item.fill
    # A level's coded input averages that level's share of the training rows.
    shares = {it.center: it.average for it in coding.features if it.input == at and it.shape == "level"}
    return max(range(len(item.levels)), key=lambda place: shares.get(item.numbers[place], 0), default=0)


def _target(target: Target, is_chance: bool) -> dict[str, object]:
    return {
        "unit": target.unit,
        "decimals": decimals_of(target),
        "is_year": _YEARS[0] <= target.center - 3 * target.scale and target.center + target.scale <= _YEARS[1],
        "is_chance": is_chance,
    }
