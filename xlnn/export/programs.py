"""The model as a program that stands alone: a template, with the model in it as JSON."""

import json
import math
from importlib.resources import files

import numpy as np

from xlnn import limits
from xlnn.export.reading import DASHES, ERRORS, GAP_WORDS, level_value, takes_gap_words
from xlnn.model import Member, Model
from xlnn.network.layers import EXP_CEILING

_INTERVAL_LEVEL = 0.9
# Inside a JSON string, these could end the page's script or Python's string.
_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&'"}


def python(model: Model) -> str:
    return _template("model.py.txt").replace("__MODEL__", _json(_described(model)))


def javascript(model: Model) -> str:
    return _template("model.js").replace("__MODEL__", _json(_described(model) | {"interval": _interval(model)}))


def html(model: Model) -> str:
    return _template("page.html").replace("__SCRIPT__", f"{javascript(model)}\n{_template('page.js')}")


def _template(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _json(described: dict[str, object]) -> str:
    """A line for each item of a list, so that an editor can open the file."""

    def lines(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            return "[\n" + ",\n".join(map(lines, value)) + "]"
        if isinstance(value, dict):
            return "{" + ", ".join(f'"{key}": {lines(item)}' for key, item in value.items()) + "}"
        return json.dumps(value, separators=(",", ":"), allow_nan=False)

    return lines(described).translate(_ESCAPES)


def _described(model: Model) -> dict[str, object]:
    coding = model.coding
    inputs = [
        {"name": item.name, "kind": item.kind, "fill": item.fill, "low": item.low, "high": item.high}
        | {
            "takes_gap_words": takes_gap_words(item),
            "levels": [[text, int(n), level_value(text)] for text, n in zip(item.levels, item.numbers, strict=True)],
        }
        for item in coding.inputs
    ]
    return {
        "inputs": inputs,
        "targets": [{"name": t.name, "kind": t.kind, "center": t.center, "scale": t.scale} for t in model.targets],
        "fills_gaps": coding.fills_gaps,
        "averages_unknown": coding.averages_unknown,
        "dash": coding.dash,
        "dashes": DASHES,
        "gap_words": GAP_WORDS,
        "errors": ERRORS,
        "largest": limits.NUMBER,
        "exp_ceiling": EXP_CEILING,
        "features": [
            [int(column), shape, *(float(number) if math.isfinite(number) else None for number in numbers)]
            for column, shape, *numbers in coding.features
        ],
        "members": [_member(member) for member in model.members],
    }


def _member(member: Member) -> dict[str, object]:
    layers = [
        {"activation": activation, "neurons": np.vstack([weights, bias]).T.tolist()}
        for weights, bias, activation in member.network
    ]
    return {"share": float(member.weight), "uses": member.uses.tolist(), "layers": layers}


def _interval(model: Model) -> dict[str, object] | None:
    if (intervals := model.intervals) is None:
        return None
    multipliers = intervals.multipliers(intervals.spreads[0], _INTERVAL_LEVEL)[1].tolist()
    known = all(map(math.isfinite, multipliers))
    return {"spread": _member(intervals.spreads[0].member), "multipliers": multipliers} if known else None
