"""The kinds of output: the values that one can take, the link and the loss that keep to them, and its scores."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats, Ints, Objects
from xlnn.network.layers import ACTIVATIONS
from xlnn.problems import Problem
from xlnn.reading.labels import PLAIN_NUMBER, cell_text, heading_words, level_key, level_label
from xlnn.settings import Settings

_FEWEST_TO_JUDGE = 8
_PERCENTAGE = re.compile(r"\b(percent|percentage|pct|perc|share|proportion)\b")
_SIGNED = re.compile(r"\b(profit|ebit(da)?|earnings|net income|cash ?flow|margin|balance|growth|change)\b")
_YES = re.compile(
    r"(yes|y|true|t|1|ja|oui|s[ií]|pos(itive)?|bad|late|left|leaves?|lost|won|sold|bought|dead|died|spam|malignant"
    r"|(churn|attrit|fraud|default|fail|defect|reject|cancel|exit|quit)\w*)\b"
)
_NO = re.compile(r"(no|n|not|non|none|nein|false|f|0|neg(ative)?|ok|good|normal|other|(stay|retain|pass)\w*)\b")
_LEAST_PROBABILITY = float(np.finfo(float).eps)


class Output(Protocol):
    """A target, of a dataset or of a model."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def levels(self) -> tuple[str, ...]: ...


class Link(NamedTuple):
    """A network's sum z stands for the mean activation(z), and the loss is the one whose slope is mean − y.

    That is the squared error for a linear link, Poisson's deviance for exp, and the log loss for the others.
    """

    activation: str
    inverse: Callable[[Any], Any]
    curvature: Callable[[Floats], Floats]
    """Of the loss, from the mean."""
    reach: float = math.inf
    """No sum counts as further from 0 than this, so that the loss stays finite."""

    def mean(self, z: NDArray[Any]) -> NDArray[Any]:
        return z if self is LINEAR else ACTIVATIONS[self.activation](z.clip(-self.reach, self.reach))

    def losses(self, z: Floats, y: Floats) -> Floats:
        """Each row's squared error or, for classes, its log loss. `y` may hold probabilities."""
        if self is LINEAR:
            return (z - y) ** 2
        if z.ndim == 1:
            return np.asarray(np.logaddexp(0, z) - y * z)
        z = z - z.max(axis=1, keepdims=True)
        return np.asarray(np.log(np.exp(z).sum(axis=1)) - (y * z).sum(axis=1))

    def errors(self, z: Floats, y: Floats, near: Floats) -> Floats:
        """Values whose squares sum to twice the log loss, and a constant, for sums close to `near`: Newton's model."""
        if self is LINEAR:
            return z - y
        mean, moved = self.mean(near), z - near
        if z.ndim > 1:
            moved = moved - (mean * moved).sum(axis=1, keepdims=True)
        root = np.sqrt(np.maximum(mean if z.ndim > 1 else self.curvature(mean), 1e-6))
        return np.asarray(root * moved + (mean - y) / root)


LINEAR = Link("linear", float, np.ones_like)
EXP = Link("exp", math.log, lambda mean: mean, 7.0)
SIGMOID = Link("sigmoid", lambda mean: np.log(mean / (1 - mean)), lambda mean: mean * (1 - mean), 7.0)
TWO_CLASSES = SIGMOID._replace(reach=30.0)
MANY_CLASSES = Link("softmax", np.log, SIGMOID.curvature)


class Scores(NamedTuple):
    """A figure that is undefined is NaN: all of them without rows, and R² where the actual values do not vary."""

    n: int
    sse: float
    mse: float
    rmse: float
    mad: float
    r2: float


def summarize(actual: Floats, predicted: Floats, weight: Floats | None = None) -> Scores:
    """All are (rows,). R² is measured against the mean of these actual values. A row of weight 2 counts as two rows."""
    if not len(actual):
        return Scores(0, *[math.nan] * 5)
    e, w = actual - predicted, np.ones(len(actual)) if weight is None else weight
    sse, count = float(np.sum(w * e**2)), float(w.sum())
    # The mean of equal values can be off by a rounding error, so the sum of squares cannot tell whether they vary.
    total = float(np.sum(w * (actual - np.average(actual, weights=w)) ** 2)) if np.ptp(actual) else 0.0
    r2 = 1 - sse / total if total else math.nan
    return Scores(len(actual), sse, sse / count, math.sqrt(sse / count), float(np.sum(w * np.abs(e))) / count, r2)


class Amount(NamedTuple):
    """An output that is a number from `low` to `high`."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def link(self) -> Link:
        """The one that gives no impossible value. Cutting predictions off at the ends is the other way."""
        if math.isinf(self.low):
            return LINEAR
        return EXP if math.isinf(self.high) else SIGMOID


class Classes(NamedTuple):
    """An output that is one of `names`. Its values, actual or predicted, are (rows, classes) probabilities."""

    names: tuple[str, ...]
    is_number: bool = False
    """Whether the output is 0 or 1. Its values are then (rows, 1): the probability of a 1."""

    @property
    def link(self) -> Link:
        """The link in training. For two classes, a network gives only the second one's sum."""
        return TWO_CLASSES if len(self.names) == 2 else MANY_CLASSES

    @property
    def activation(self) -> str:
        """The link of a model."""
        return "sigmoid" if self.is_number else "softmax"

    @property
    def values(self) -> list[str | float | bool]:
        """What a cell holds for each class."""
        return list(map(_value, self.names))

    @property
    def of_interest(self) -> int:
        """The position of the class that people mostly ask about, going by the names. Otherwise the last."""
        words = list(map(heading_words, self.names))
        ranks = [(bool(_YES.match(its)) - bool(_NO.match(its)), at) for at, its in enumerate(words)]
        return max(ranks)[1]

    def position(self, cell: object) -> int:
        """Of the class that a cell means, or −1. A looser match counts only if one class alone has it."""
        text = cell_text(cell)
        if text in self.names:
            return self.names.index(text)
        found = [at for at, name in enumerate(self.names) if _loosely(name) == _loosely(text)]
        return found[0] if len(found) == 1 else -1

    def probabilities(self, values: Floats) -> Floats:
        """(rows, classes)."""
        return np.hstack([1 - values, values]).clip(0, 1) if self.is_number else values

    def likeliest(self, values: Floats) -> Ints:
        """Each row's position among the classes. The first wins a tie, and a row without a prediction gets −1."""
        return np.where(np.isnan(values).any(axis=1), -1, self.probabilities(values).argmax(axis=1))

    def cells(self, values: Floats) -> Objects:
        """Each row's likeliest class as a cell holds it, or None."""
        return np.array([*self.values, None], object)[self.likeliest(values)]

    def shares(self, values: Floats, weight: Floats | None) -> Floats:
        """(classes,): each one's share of the rows."""
        return np.asarray(np.average(self.probabilities(values), 0, weight))

    def losses(self, actual: Floats, predicted: Floats) -> Floats:
        """Each row's log loss."""
        sure = self.probabilities(predicted).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return np.asarray(-(self.probabilities(actual) * np.log(sure)).sum(axis=1))

    def error(self, actual: Floats, predicted: Floats, weight: Floats | None = None) -> float:
        """The log loss."""
        return float(np.average(self.losses(actual, predicted), weights=weight))

    def predictions(self, sums: Floats) -> Floats:
        """From the sums of a model's members."""
        return ACTIVATIONS[self.activation](sums)

    def sums(self, predicted: Floats) -> Floats:
        """The inverse of `predictions`."""
        logs: Floats = np.log(self.probabilities(predicted).clip(_LEAST_PROBABILITY))
        return np.diff(logs) if self.is_number else logs


def _value(name: str) -> str | float | bool:
    if name in ("TRUE", "FALSE"):
        return name == "TRUE"
    if PLAIN_NUMBER.fullmatch(name) and cell_text(float(name)) == name:
        return float(name) if "." in name else int(name)
    return name


def _loosely(text: str) -> str:
    """The code 007 is also 7, which is what Excel makes of it."""
    return (text.lstrip("0") or "0") if text.isdecimal() else level_key(level_label(text))


def yes_or_no(target: Output) -> Classes:
    return Classes(("FALSE", "TRUE") if target.kind == "boolean" else ("0", "1"), is_number=True)


def classes_of(targets: Sequence[Output]) -> Classes | None:
    """None for amounts."""
    if targets[0].kind == "category":
        return Classes(tuple(target.levels[0] for target in targets))
    return yes_or_no(targets[0]) if targets[0].levels else None


def kind_of(target: Output, y: Floats, time: Floats | None, settings: Settings) -> Amount:
    """As output_range says, or else from the training values `y`: never negative, a share, or a percentage."""
    if target.levels:
        return Amount(0.0, 1.0)
    if not isinstance(settings.output_range, str):
        low, high = settings.output_range
        if len(outside := y[(y < low) | (y > high)]):
            raise Problem(
                f"{target.name} is outside output_range in {len(outside):,} of the rows to learn from, such as "
                f"{outside[0]:.6g}. Widen output_range, or correct those rows."
            )
        return Amount(low, high)
    if y.min() < 0 or target.kind == "date" or (len(y) < _FEWEST_TO_JUDGE and target.kind != "boolean"):
        return Amount()
    if y.min() > 0 and may_be_negative(target.name, settings):
        return Amount()
    is_named = "%" in target.name or _PERCENTAGE.search(heading_words(target.name))
    if y.max() <= 1 and (is_named or not _is_growing(y, time)):
        return Amount(0.0, 1.0)
    if y.max() <= 100 and (is_named or np.count_nonzero(y == 100) > 1):
        return Amount(0.0, 100.0)
    return Amount(0.0)


def may_be_negative(name: str, settings: Settings) -> bool:
    """Whether output_range or the heading says so, as that of a profit does."""
    if isinstance(settings.output_range, str):
        return bool(_SIGNED.search(heading_words(name)))
    return settings.output_range[0] < 0


def _is_growing(y: Floats, time: Floats | None) -> bool:
    """Whether an output that is still below 1 peaks in its latest quarter. It may pass 1, as sales in millions do."""
    return time is not None and bool(y.max() < 1 and np.mean(time > time[y.argmax()]) < 0.25)
