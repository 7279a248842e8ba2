"""The automatic method's coding: the usual one, and for each number a softened copy and linear pieces.

The pieces lie between quantiles (Gorishniy, Rubachev and Babenko 2022).
"""

from dataclasses import dataclass, replace

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding, Feature
from xlnn.data.learn_coding import learn_coding
from xlnn.model import Member
from xlnn.network.layers import Layer
from xlnn.training.automatic.candidate import Design, Part, Singles, shortened
from xlnn.training.automatic.efforts import CELLS, Effort, piece_count
from xlnn.training.task import Task

FLAGS = ("level", "bit", "missing")
"""The shapes of feature that say yes or no about a level or a gap."""

_SOFT_DEVIATIONS = 2.0
"""The softened copy is nearly straight up to this far from the mean, and logarithmic beyond."""
_SPARE_KNOTS = 8
"""A column with only a few more distinct values than knots gets a knot at each."""
_SAMPLE = 200_000
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Coded:
    """The design's column j is (feature j − center[j]) · gain[j], and its row i is training row rows[i]."""

    coding: Coding
    design: Design
    rows: Ints
    center: Floats
    gain: Floats

    def member(self, part: Part, weight: float, target: int, targets: int, size: float, mean: float) -> Member:
        """`part` on the features as they are, giving mean + size · its output for one target and 0 for the others."""
        layers = list(part.network)
        weights = self.gain[part.uses, None] * layers[0].weights
        if len(layers) > 1:
            weights = shortened(weights)
        layers[0] = Layer(weights, layers[0].bias - self.center[part.uses] @ weights, layers[0].activation)
        place = np.eye(1, targets, target)
        layers[-1] = Layer(size * layers[-1].weights @ place, (mean + size * layers[-1].bias) @ place, "linear")
        return Member(tuple(layers), part.uses, weight)


def code_rows(task: Task, effort: Effort) -> Coded:
    x = task.training.x
    base = learn_coding(task.inputs, x, task.settings)
    rows = np.random.default_rng(task.seed).permutation(len(x))
    numbers, others = list[Feature](), list[Feature]()
    for feature in base.features:
        free = feature.shape == "linear" and base.inputs[feature.input].name not in task.settings.coding
        (numbers if free and _has_three_values(x[:, feature.input]) else others).append(feature)
    count = piece_count(effort, len(x), len(numbers), len(others))
    soft = [_softened(feature, x[rows[:_SAMPLE], feature.input]) for feature in numbers]
    cut = [_pieces(feature.input, x[rows[:_SAMPLE], feature.input], count) for feature in numbers]
    pieces = [piece for features, _ in cut for piece in features]
    coding = replace(base, features=(*numbers, *soft, *others, *pieces))
    gain = np.concatenate(
        [np.ones(len(numbers)), np.full(len(soft), _SOFT_DEVIATIONS), np.ones(len(others)), *(g for _, g in cut)]
    )
    rows = rows[: CELLS // len(gain)]
    soft_at, others_at, pieces_at = np.cumsum([len(numbers), len(soft), len(others)]).tolist()
    coded, center = _centred(coding, x, rows, gain)
    for at in range(others_at, pieces_at):
        # A column's own coding may leave it on any scale.
        if coding.features[at].shape not in FLAGS and (spread := coded[:, at].std(dtype=float)):
            coded[:, at] /= spread
            gain[at] /= spread
    kinds = [(feature.input, feature.shape == "missing", at >= pieces_at) for at, feature in enumerate(coding.features)]
    design = Design(
        coded,
        groups=np.unique(kinds, axis=0, return_inverse=True)[1].ravel(),
        plain=np.r_[:soft_at, others_at:pieces_at],
        smooth=slice(soft_at, pieces_at),
        pieces=slice(others_at if pieces else soft_at, len(gain)),
        judged=min(len(rows), effort.judged),
    )
    return Coded(coding, design, rows, center, gain)


def _centred(coding: Coding, x: Floats, rows: Ints, gain: Floats) -> tuple[Singles, Floats]:
    """The design's matrix and the features' means, a block at a time, so that it is never whole in double precision."""
    coded, center = np.empty((len(rows), len(gain)), np.float32), np.zeros(len(gain))
    step = max(64, _CELLS_AT_ONCE // len(gain))
    for start in range(0, len(rows), step):
        block = coding.apply(x[rows[start : start + step]])
        center += block.sum(axis=0) / len(rows)
        coded[start : start + step] = block * gain
    coded -= (center * gain).astype(np.float32)
    return coded, center


def _has_three_values(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return bool(len(present) and ((present > present.min()) & (present < present.max())).any())


def _softened(feature: Feature, values: Floats) -> Feature:
    """Wild values are drawn in before the mean and deviation are taken, or they would squeeze the rest to a point."""
    values = values[~np.isnan(values)]
    low, high = np.quantile(values, (0.1, 0.9)) if len(values) else (0, 0)
    if low == high:
        return feature._replace(shape="asinh", scale=_SOFT_DEVIATIONS * feature.scale)
    tame = values.clip(low - 3 * (high - low), high + 3 * (high - low))
    return Feature(feature.input, "asinh", float(tame.mean()), _SOFT_DEVIATIONS * float(tame.std()))


def _pieces(column: int, values: Floats, count: int) -> tuple[list[Feature], Floats]:
    """Each piece rises from 0 to 1 between two knots. Its gain grows with its share of the range.

    The knots crowd towards the ends, so that a few extreme rows get pieces of their own and bend no others.
    """
    values = values[~np.isnan(values)]
    knots = np.unique(values)
    if count < 3 or len(knots) < 2:
        return [], np.zeros(0)
    if len(knots) > count + 1 + min(count, _SPARE_KNOTS):
        even = np.linspace(0, 1, count + 1)
        knots = np.unique(np.quantile(values, even - 0.1 * np.sin(2 * np.pi * even), method="nearest"))
    widths = np.diff(knots)
    features = [
        Feature(column, "linear", *piece, 0.0, 1.0) for piece in zip(knots.tolist(), widths.tolist(), strict=False)
    ]
    return features, 0.75 * (0.5 / len(widths) + 0.5 * widths / widths.sum()) ** 0.25
