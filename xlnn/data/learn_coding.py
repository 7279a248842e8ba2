"""The coding that the settings ask for, learned from the training rows."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.data.dataset import Variable
from xlnn.problems import Problem, Problems
from xlnn.settings import Settings

SOFT_DEVIATIONS = 2.0
"""A softened number is nearly straight up to this far from the mean, and logarithmic beyond."""


def learn_coding(variables: Sequence[Variable], x: Floats, settings: Settings) -> Coding:
    """`x` is (training rows, inputs). The keys of `settings.coding` are spelled as the variables' names are."""
    inputs: list[Input] = []
    features: list[Feature] = []
    with Problems() as problems:
        for column, variable in enumerate(variables):
            with problems.noting():
                learn = _category if variable.kind == "category" else _number
                learned, its_features = learn(column, variable, x[:, column], settings)
                inputs.append(learned)
                features += its_features
    if len(features) > limits.CODED_INPUTS:
        raise Problem(
            f"The inputs make {len(features):,} coded inputs, and the limit is {limits.CODED_INPUTS:,}. "
            "Ignore some columns, or give those with many levels the binary coding."
        )
    fills_gaps, averages_unknown = settings.missing == "fill", settings.unknown_category == "average"
    return Coding(tuple(inputs), tuple(features), fills_gaps, averages_unknown, settings.dash)


def learn_targets(variables: Sequence[Variable], y: Floats, settings: Settings) -> tuple[Target, ...]:
    """`y` is (training rows, targets). A bounded output activation decides the rescaling."""
    if variables[0].levels:
        is_class = variables[0].kind == "category"
        return tuple(Target(one.name, one.kind, one.levels if is_class else (), **_traits(one)) for one in variables)
    forced = {"sigmoid": "normalization", "tanh": "adjusted_normalization", "softmax": "none"}
    rescaling = forced.get(settings.output_activation, settings.rescale_target)
    margin = settings.response_correction if settings.output_activation in forced else 0.0
    return tuple(
        Target(variable.name, variable.kind, (), *_center_and_scale(rescaling, values, margin), **_traits(variable))
        for variable, values in zip(variables, y.T, strict=True)
    )


def softened(feature: Feature, values: Floats) -> Feature:
    """Wild values are drawn in before the mean and deviation are taken, or they would squeeze the rest to a point."""
    values = values[~np.isnan(values)]
    low, high = np.quantile(values, (0.1, 0.9)) if len(values) else (0, 0)
    if low == high:
        return feature._replace(shape="asinh", scale=SOFT_DEVIATIONS * feature.scale)
    tame = values.clip(low - 3 * (high - low), high + 3 * (high - low))
    return Feature(feature.input, "asinh", float(tame.mean()), SOFT_DEVIATIONS * float(tame.std()))


def _traits(variable: Variable) -> dict[str, Any]:
    """What a variable knows of its column beside its name, its kind and its levels."""
    return {item.name: getattr(variable, item.name) for item in fields(Variable) if item.kw_only}


def _center_and_scale(rescaling: str, values: Floats, margin: float = 0.0) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if rescaling == "none":
        return 0.0, 1.0
    if low == high:
        return (low - 0.5 if rescaling == "normalization" and margin else low), 1.0
    if rescaling == "standardization":
        return float(values.mean()), float(values.std(ddof=1))
    low, high = low - margin * (high - low), high + margin * (high - low)
    return (low, high - low) if rescaling == "normalization" else ((low + high) / 2, (high - low) / 2)


def _number(column: int, variable: Variable, values: Floats, settings: Settings) -> tuple[Input, list[Feature]]:
    gaps = np.isnan(values)
    present = values[~gaps] if not gaps.all() else np.zeros(1)
    middle, ends = float(np.median(present)), (present.min().item(), present.max().item())
    moments = float(present.mean()), float(present.std())
    learned = Input(variable.name, variable.kind, (), middle, *ends, (), *moments, **_traits(variable))
    coding, low, high = settings.coding.get(variable.name, (None, None, None))
    coding = coding or settings.rescale
    if coding in ("one_hot", "binary"):
        raise Problem(f"The {coding} coding is for categories. Make {variable.name} categorical, or change its coding.")
    if coding in ("ramp", "logistic", "cutoffs"):
        if low is None or high is None or low >= high:
            raise Problem(f"The {coding} coding of {variable.name} needs a low and a high. Give both, the low smaller.")
        features = {
            "ramp": [Feature(column, "linear", low, high - low, 0.0, 1.0)],
            "logistic": [Feature(column, "logistic", (low + high) / 2, (high - low) / (2 * math.log(0.95 / 0.05)))],
            "cutoffs": [Feature(column, "at_most", low), Feature(column, "at_least", high)],
        }[coding]
    elif coding == "unit_norm":
        features = [Feature(column, f"unit_{settings.norm}")]
    elif learned.low == learned.high and coding != "none":
        # Training cannot learn what another value would mean, so its untrained weights must stay without effect.
        features = [Feature(column, "linear", learned.low, 1.0, 0.0, 0.0)]
    else:
        features = [Feature(column, "linear", *_center_and_scale(coding, present))]
    return learned, [*features, Feature(column, "missing")] if gaps.any() else features


def _category(column: int, variable: Variable, values: Floats, settings: Settings) -> tuple[Input, list[Feature]]:
    coding = settings.coding.get(variable.name, (None,))[0] or "one_hot"
    if coding not in ("one_hot", "binary"):
        raise Problem(f"{variable.name} is a category, so its coding cannot be {coding}. Give one_hot or binary.")
    # A gap is a level of its own, after the others.
    gap = len(variable.levels)
    counts = np.bincount(np.nan_to_num(values, nan=gap).astype(np.intp), minlength=gap + 1)
    numbers = np.where(counts > 0, np.cumsum(counts > 0), 0)
    shares = counts[counts > 0] / len(values)
    if coding == "one_hot":
        features = [Feature(column, "level", number + 1.0, average=float(share)) for number, share in enumerate(shares)]
    else:
        ranks = np.arange(len(shares))
        features = [
            Feature(column, "bit", 1.0, 2.0**digit, average=float(shares @ (ranks >> digit & 1)))
            for digit in reversed(range(max(1, (len(shares) - 1).bit_length())))
        ]
    learned = Input(
        variable.name,
        "category",
        variable.levels,
        float(numbers[-1]),
        numbers=tuple(numbers[:-1].tolist()),
        **_traits(variable),
    )
    return learned, features
