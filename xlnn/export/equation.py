"""The model in Excel's notation: formulas for cells, and the equation for people to read."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Feature, Target
from xlnn.model import Model, Spread
from xlnn.network.layers import BELLS, EXP_CEILING

ACTIVATION_FORMULAS = {
    "linear": "{z}",
    "sigmoid": "0.5+0.5*TANH(0.5*{z})",
    "tanh": "TANH({z})",
    "relu": "MAX(0,{z})",
    "softmax": "EXP({z}-MAX({all}))/SUMPRODUCT(EXP({all}-MAX({all})))",
    "exp": f"EXP(MIN({{z}},{EXP_CEILING:g}))",
    "bell": "EXP(-{z})",
    "cusp": "EXP(-SQRT({z}))",
    "soft_cusp": "(1+SQRT({z}))*EXP(-SQRT({z}))",
}
_SHAPE_FORMULAS = {
    "linear": "{z}",
    "asinh": "ASINH({z})",
    "logistic": ACTIVATION_FORMULAS["sigmoid"],
    "at_most": "IF({z}<=0,1,0)",
    "at_least": "IF({z}>=0,1,0)",
    "missing": "{gap}",
    "unit_l1": "IF({norm}=0,0,{z}/{norm})",
    "unit_l2": "IF({norm}=0,0,{z}/{norm})",
    "level": "IF({z}=0,1,0)",
    "bit": "MOD(INT({z}),2)",
    "sine": "SIN(2*PI()*({z}-INT({z})))",
    "weekday": "IF(MOD(INT({z}),7)=0,1,0)",
}
DATE_SHIFT = "(36526-DATE(2000,1,1))"
"""The days to add to a date of the workbook, which may count from 1904, for its day count in the 1900 system."""
LEVEL = 0.9
"""Of the interval that the calculator and the exported programs give."""
Digits = Callable[[float], str]


def array_constant(words: Sequence[str]) -> str:
    return "{" + ",".join('"' + word.replace('"', '""') + '"' for word in words) + "}"


def in_full(number: float) -> str:
    return repr(float(number)).removesuffix(".0").upper()


def rounded(number: float) -> str:
    return in_full(float(f"{number:.7g}"))


def output_name(target: Target) -> str:
    """The classes of one column share its name, so each is told by its level."""
    return f"{target.name} is {target.levels[0]}" if target.levels else target.name


def spreads_at(model: Model) -> list[tuple[Spread, Floats]]:
    """Each spread with its (2, targets) multipliers for LEVEL. None at all if the interval has no finite size."""
    if model.intervals is None:
        return []
    spreads = [(spread, model.intervals.multipliers(spread, LEVEL)) for spread in model.intervals.spreads]
    return spreads if all(np.isfinite(multipliers).all() for _, multipliers in spreads) else []


def clipped(formula: str, low: float, high: float, digits: Digits = in_full) -> str:
    for bound, limit in (("MAX", low), ("MIN", high)):
        if math.isfinite(limit):
            formula = f"{bound}({digits(limit)},{formula})"
    return formula


def scaled_formula(feature: Feature, value: str, digits: Digits = in_full) -> str:
    """(v − center) / scale, in a form that binds as a product does."""
    if feature.center:
        value = f"({value}{'-' if feature.center > 0 else '+'}{digits(abs(feature.center))})"
    return value if feature.scale == 1 else f"{value}/{digits(feature.scale)}"


def feature_formula(feature: Feature, value: str, gap: str, norm: str, digits: Digits = in_full) -> str:
    """`value` is the filled value or the level's number, `gap` is 1 for a gap, and `norm` is the row's unit norm."""
    formula = _SHAPE_FORMULAS[feature.shape].format(z=scaled_formula(feature, value, digits), gap=gap, norm=norm)
    formula = clipped(formula, feature.low, feature.high, digits)
    return f"IF({value}=0,{digits(feature.average)},{formula})" if feature.shape in ("level", "bit") else formula


def coding_lines(coding: Coding, digits: Digits) -> Iterator[str]:
    """What x1, x2 and so on stand for. No line starts with the user's own text."""
    levels = [dict(zip(item.numbers, item.levels, strict=True)) for item in coding.inputs]
    for number, feature in enumerate(coding.features, 1):
        name = f"[{coding.inputs[feature.input].name}]"
        if feature.shape == "level":
            level = levels[feature.input].get(int(feature.center))
            formula = f"1 if {name} is " + ("empty" if level is None else f'"{level}"') + ", else 0"
        else:
            formula = feature_formula(feature, name, f"1 if {name} is empty, else 0", "norm", digits)
        yield f"x{number} = {formula}"
    for shape, words in (("unit_l1", "sum of the absolute values"), ("unit_l2", "root of the sum of the squares")):
        if any(feature.shape == shape for feature in coding.features):
            yield f"norm = the {words} of all that is divided by it"
    for column in dict.fromkeys(feature.input for feature in coding.features if feature.shape == "bit"):
        for number, level in sorted(levels[column].items()):
            if number:
                yield f'[{coding.inputs[column].name}] = {number} for "{level}"'


def equation_lines(model: Model) -> Iterator[str]:
    """The whole model, rounded for reading."""
    yield from coding_lines(model.coding, rounded)
    outputs, neurons = [], 0
    for member in model.members:
        sources = [f"x{at + 1}" for at in member.uses]
        for weights, bias, activation in member.network:
            names = [f"h{neurons + at + 1}" for at in range(len(bias))]
            taken, passed = sources[: len(weights)], sources[len(weights) :]
            for name, column, constant in zip(names, weights.T.tolist(), bias.tolist(), strict=True):
                total = (_distance if activation in BELLS else _sum)(constant, column, taken)
                yield f"{name} = {_activated(activation, total)}"
            sources, neurons = names + passed, neurons + len(names)
        outputs.append(sources if member.gate is None else [f"x{member.gate + 1}·{name}" for name in sources])
    shares = [member.weight for member in model.members]
    for at, (target, its) in enumerate(zip(model.targets, zip(*outputs, strict=True), strict=True), 1):
        if model.link == "linear":
            total = _sum(target.center, [target.scale * share for share in shares], its)
        else:
            yield f"y{at} = {_activated(model.link, _sum(0, shares, its))}"
            total = _sum(target.center, [target.scale], [f"y{at}"])
        yield f"[{output_name(target)}] = {clipped(total, target.low, target.high, rounded)}"
    yield from class_lines(model)
    yield from bell_lines(model)


def class_lines(model: Model) -> Iterator[str]:
    if model.gives_classes:
        yield "softmax(z) = EXP(z) over the sum of EXP(z) for all the classes, which gives that class's probability"
        yield f"[{model.targets[0].name}] = the class with the highest probability"


def bell_lines(model: Model) -> Iterator[str]:
    """What the model's radial activations stand for."""
    used = {layer.activation for member in model.members for layer in member.network}
    for bell in BELLS:
        if bell in used:
            yield f"{bell}(z) = {ACTIVATION_FORMULAS[bell].format(z='z')}"


def _activated(activation: str, total: str) -> str:
    return total if activation == "linear" else f"{activation}({total})"


def _distance(narrowness: float, centre: Sequence[float], names: Sequence[str]) -> str:
    squares = (f"({name} {'+' if c < 0 else '−'} {rounded(abs(c))})²" for c, name in zip(centre, names, strict=True))
    return f"{rounded(narrowness)}·({' + '.join(squares)})"


def _sum(constant: float, weights: Sequence[float], names: Sequence[str]) -> str:
    terms = (f" {'−' if w < 0 else '+'} {rounded(abs(w))}·{name}" for w, name in zip(weights, names, strict=True) if w)
    return rounded(constant).replace("-", "−") + "".join(terms)
