"""The model as a program that stands alone: a template, with the model in it as JSON."""

import json
import math
from importlib.resources import files

import numpy as np

from xlnn import limits
from xlnn.data.coding import Coding, Input, Target
from xlnn.export.equation import output_name, spreads_at
from xlnn.export.instead import no_interval, no_probability
from xlnn.export.new_levels import doubts_digits
from xlnn.export.page import page_facts
from xlnn.export.reading import DASHES, ERRORS, GAP_WORDS, averages_unknown, in_any_case, level_values, takes_gap_words
from xlnn.model import UNLIKE, Member, Model
from xlnn.network.layers import EXP_CEILING
from xlnn.output_kind import Classes

# Inside a JSON string, these could end the page's script or Python's string.
_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&'"}
_PAGE_SCRIPTS = [f"page/{name}.js" for name in ("numbers", "assumed", "form", "pasted", "batch", "start")]


def python(model: Model) -> str:
    return _template("model.py.txt").replace("__MODEL__", _json(_described(model)))


def javascript(model: Model) -> str:
    return _template("model.js").replace("__MODEL__", _json(_described(model)))


def html(model: Model) -> str:
    scripts = [javascript(model), f"const PAGE = {_json(page_facts(model))};", *map(_template, _PAGE_SCRIPTS)]
    return _template("page/page.html").replace("__SCRIPT__", "\n".join(scripts))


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
    return {
        "inputs": [_input(coding, item) for item in coding.inputs],
        "targets": [_target(target) for target in model.targets],
        "link": model.link,
        "classes": _classes(model.classes),
        "gives_classes": model.gives_classes,
        "no_interval": no_interval("probabilities(row)"),
        "no_probability": no_probability("the interval"),
        "fills_gaps": coding.fills_gaps,
        "dash": coding.dash,
        "dashes": DASHES,
        "gap_words": GAP_WORDS,
        "errors": ERRORS,
        "largest": limits.NUMBER,
        "exp_ceiling": EXP_CEILING,
        "features": [[int(column), shape, *map(_limit, numbers)] for column, shape, *numbers in coding.features],
        "members": [_member(member) for member in model.members],
        "spreads": _spreads(model),
        "unlike": UNLIKE,
    }


def _limit(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _input(coding: Coding, item: Input) -> dict[str, object]:
    levels = zip(item.levels, item.numbers, level_values(item), in_any_case(item), strict=True)
    return {
        "name": item.name,
        "kind": item.kind,
        "role": item.role,
        "unit": item.unit,
        "fill": item.fill,
        "low": item.low,
        "high": item.high,
        "gap_codes": list(item.gap_codes),
        "takes_gap_words": takes_gap_words(item),
        "doubts_digits": doubts_digits(item),
        "averages_unknown": averages_unknown(coding, item),
        "levels": [[text, int(number), *values, any_case] for text, number, values, any_case in levels],
    }


def _target(target: Target) -> dict[str, object]:
    return {
        "name": output_name(target),
        "kind": target.kind,
        "center": target.center,
        "scale": target.scale,
        "low": _limit(target.low),
        "high": _limit(target.high),
    }


def _classes(classes: Classes | None) -> list[dict[str, object]]:
    if classes is None:
        return []
    return [{"name": name, "value": value} for name, value in zip(classes.names, classes.values, strict=True)]


def _member(member: Member) -> dict[str, object]:
    layers = [
        {"activation": activation, "neurons": np.vstack([weights, bias]).T.tolist()}
        for weights, bias, activation in member.network
    ]
    gate = None if member.gate is None else int(member.gate)
    return {"share": float(member.weight), "gate": gate, "uses": member.uses.tolist(), "layers": layers}


def _spreads(model: Model) -> list[dict[str, object]]:
    spreads = []
    for spread, multipliers in spreads_at(model):
        below, above = multipliers.tolist()
        spreads.append({"below": below, "above": above, "is_novelty": spread.is_novelty} | _member(spread.member))
    return spreads
