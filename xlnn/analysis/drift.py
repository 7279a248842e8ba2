"""Whether a model still holds on new rows: its errors beside those at training, and the inputs that have shifted.

A change counts only if it is large enough to matter, and also too large for chance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from xlnn.analysis.new_scores import NewScores
from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding, Input, Tested
from xlnn.data.dataset import UNKNOWN
from xlnn.model import Model
from xlnn.output_kind import Classes
from xlnn.reading.labels import in_words, quoted
from xlnn.settings import Settings
from xlnn.training.fit import STATED_LEVEL

_CHANCE = 0.001
"""How often one check may give a false alarm. The checks of all the inputs share one such chance."""
_ERROR_RATIO, _BIAS_IN_ERRORS, _COVERAGE_LOST = 1.25, 0.3, 0.1
_ACCURACY_LOST, _NEW_CLASSES = 0.05, 0.05
_MOSTLY_HELD = 0.7
"""Rows of new groups may have a larger error than was stated for known ones, if their intervals hold this share."""
_MEAN_IN_DEVIATIONS, _SHARE_MOVED = 0.5, 0.2
FEWEST_FOR_A_SHIFT = 5
_ASSUMED_TRAINING_ROWS = 30
"""For a model that does not say how many rows it learned from."""


class TestedClasses(NamedTuple):
    rows: int
    accuracy: float
    accuracy_of_guessing: float
    log_loss: float


class Performance(NamedTuple):
    """How the model does for one output."""

    target: str
    new: Tested | TestedClasses
    at_training: Tested | TestedClasses | None
    worse: tuple[str, ...]
    """The names of the figures that have become worse."""


class Drift(NamedTuple):
    performances: list[Performance]
    """Of the targets that have actual values to judge by."""
    shifts: dict[str, str]
    """A sentence for each input that has shifted, by its name."""
    of_new_groups: bool
    """Whether some rows are of new groups, though the figures at training are of known ones."""


class _Ties(NamedTuple):
    """Rows of one group, or of one stretch of time, tend to be alike. Each array has a number for each new row."""

    clusters: list[Ints]

    def rows_for_one(self, values: Floats, rows: Ints) -> float:
        """How many of these rows say as much about the mean of `values` as one independent row: the design effect."""
        effect, centred = 1.0, values - values.mean()
        for ties in self.clusters:
            clusters = np.unique(ties[rows], return_inverse=True)[1]
            count = int(clusters.max()) + 1
            seen, squares = math.inf, float(centred @ centred)
            if count > 1 and squares:
                seen = float(np.sum(np.bincount(clusters, centred) ** 2)) / squares * count / (count - 1)
                # Few clusters show the effect only roughly, so it is widened as Student's interval is.
                seen *= float(stdtrit(count - 1, _CHANCE) / ndtri(_CHANCE)) ** 2
            # At worst, each cluster says as much as one row.
            effect = max(effect, min(seen, len(rows) / count))
        return effect


def find_drift(model: Model, new: NewScores, settings: Settings) -> Drift:
    """`settings` name the columns of the time and the group."""
    ties = _ties(new, settings)
    if classes := model.text_classes:
        performances = _class_performances(classes, new, ties)
    else:
        performances = _performances(model, new, settings, ties)
    groups = [column for column, item in enumerate(model.coding.inputs) if item.role == "group"]
    of_new_groups = bool(settings.time and (new.x[:, groups] == UNKNOWN).any())
    if of_new_groups:
        performances = [one._replace(worse=()) if _is_mostly_held(one.new) else one for one in performances]
    return Drift(performances, _shifts(model, new, ties), of_new_groups)


def _is_mostly_held(figures: Tested | TestedClasses) -> bool:
    return isinstance(figures, Tested) and figures.coverage >= _MOSTLY_HELD


def _ties(new: NewScores, settings: Settings) -> _Ties:
    group, time = (new.table.find(name) if name else None for name in (settings.group, settings.time))
    rows, clusters = new.records - 1, []
    if group:
        levels = new.table.column(group, settings).levels[1][rows]
        clusters.append(np.unique(levels, return_inverse=True, equal_nan=False)[1])
    if time:
        ranks = np.unique(new.table.column(time, settings).amounts(settings.dash)[rows], return_inverse=True)[1]
        clusters.append(ranks // max(1, math.isqrt(int(ranks.max(initial=0)))))
    return _Ties(clusters)


def _performances(model: Model, new: NewScores, settings: Settings, ties: _Ties) -> list[Performance]:
    if new.actual is None:
        return []
    lower, upper = (
        (new.lower, new.upper) if settings.interval_level == STATED_LEVEL else model.interval(new.x, STATED_LEVEL)
    )
    inside, found = (lower <= new.actual) & (new.actual <= upper), []
    for at, target in enumerate(model.targets):
        if not len(rows := new.judged(at)):
            continue
        y, weight = new.actual[rows, at], new.weight_of(rows)
        errors = y - new.predicted[rows, at]
        squares = (y - np.average(y, weights=weight)) ** 2
        bias, variance, coverage = np.average([errors, squares, inside[rows, at]], 1, weight).tolist()
        now = Tested(len(rows), new.figures[target.name]["rmse"], bias, math.sqrt(variance), coverage)
        worse: tuple[str, ...] = ()
        if target.tested:
            worse = _worse(now, target.tested, errors, _unevenness(weight) * ties.rows_for_one(errors, rows))
        found.append(Performance(target.name, now, target.tested, worse))
    return found


def _unevenness(weight: Floats | None) -> float:
    """Uneven weights leave fewer rows' worth of evidence (Kish 1965)."""
    return 1.0 if weight is None else float(np.mean((weight / weight.mean()) ** 2))


def _class_performances(classes: Classes, new: NewScores, ties: _Ties) -> list[Performance]:
    if new.actual is None or not len(rows := new.judged(0)):
        return []
    output, facts, weight = new.model.targets[0].name, new.model.facts, new.weight_of(rows)
    figures, guessing = new.figures[output], float(classes.shares(new.actual[rows], weight).max())
    now = TestedClasses(len(rows), figures["accuracy"], guessing, figures["log_loss"])
    if "Tested rows" not in facts:
        return [Performance(output, now, None, ())]
    stated = (float(facts[name]) for name in ("Accuracy", "Accuracy of guessing", "Log loss"))
    then = TestedClasses(int(facts["Tested rows"]), *stated)
    losses, z = classes.losses(new.actual[rows], new.predicted[rows]), -float(ndtri(_CHANCE))
    rows_for_one = _unevenness(weight) * ties.rows_for_one(losses, rows)
    sizes = now.rows / rows_for_one, max(1, then.rows / rows_for_one)
    # A few rows can understate the losses' deviation. For true probabilities it is about the root of the log loss.
    chance = z * max(float(losses.std()), math.sqrt(then.log_loss)) * math.sqrt(1 / sizes[0] + 1 / sizes[1])
    worse = {
        "accuracy": now.accuracy < then.accuracy - _ACCURACY_LOST and _apart(now.accuracy, then.accuracy, sizes) > z,
        "log_loss": now.log_loss > max(_ERROR_RATIO * then.log_loss, then.log_loss + chance),
        "classes": new.of_new_classes.sum() > max(1, _NEW_CLASSES * now.rows),
    }
    return [Performance(output, now, then, tuple(name for name, is_worse in worse.items() if is_worse))]


def _worse(now: Tested, then: Tested, errors: Floats, rows_for_one: float) -> tuple[str, ...]:
    """Both sets of figures are from samples, so chance is allowed for in both."""
    z, sizes = -float(ndtri(_CHANCE)), (now.rows / rows_for_one, max(1, then.rows / rows_for_one))
    margin = z * math.sqrt(1 / sizes[0] + 1 / sizes[1])
    # The squares of normal errors vary by √2 times their mean, and those of errors with long tails by more.
    squares = errors**2
    variation = max(math.sqrt(2), float(squares.std() / squares.mean())) if squares.any() else 0.0
    promised = min(then.coverage, STATED_LEVEL)
    worse = {
        "rmse": now.rmse > then.rmse * max(_ERROR_RATIO, math.exp(min(margin * variation / 2, 100))),
        "bias": abs(now.bias) > abs(then.bias) + _BIAS_IN_ERRORS * then.rmse
        and abs(now.bias - then.bias) > margin * max(then.rmse, float(errors.std())),
        "coverage": now.coverage < promised - _COVERAGE_LOST and _apart(now.coverage, promised, sizes) > z,
    }
    return tuple(name for name, is_worse in worse.items() if is_worse)


def _apart(first: float, second: float, sizes: Sequence[float]) -> float:
    """The standard errors between two shares of so many rows, on the arcsine scale of Anscombe (1948)."""
    pairs = zip((first, second), sizes, strict=True)
    angles = [math.asin(math.sqrt((share * n + 3 / 8) / (n + 3 / 4))) for share, n in pairs]
    return 2 * abs(angles[0] - angles[1]) / math.sqrt(sum(1 / n for n in sizes))


def _shifts(model: Model, new: NewScores, ties: _Ties) -> dict[str, str]:
    """Later times and dates, and new groups, are what new rows are expected to have."""
    coding, shifts = model.coding, {}
    trained = int(model.facts.get("Rows", _ASSUMED_TRAINING_ROWS))
    z = -float(ndtri(_CHANCE / 2 / len(coding.inputs)))
    for column, item in enumerate(coding.inputs):
        rows = np.flatnonzero(~new.known & ~np.isnan(new.x[:, column]))
        if item.role or item.kind == "date" or len(rows) < FEWEST_FOR_A_SHIFT:
            continue
        values = new.x[rows, column]
        effect = ties.rows_for_one(values, rows)
        sizes = len(rows) / effect, max(1, trained / effect)
        if item.kind == "category":
            shift = _level_shift(item, _level_shares(coding, column), new.x[~new.known, column], sizes, z)
        else:
            shift = _number_shift(item, values, sizes, z)
        if shift:
            shifts[item.name] = f"{item.name} has shifted: {shift}."
    return shifts


def _number_shift(item: Input, values: Floats, sizes: tuple[float, float], z: float) -> str | None:
    mean, spread = float(values.mean()), max(item.deviation, float(values.std()))
    chance = z * math.hypot(spread / math.sqrt(sizes[0]), item.deviation / math.sqrt(sizes[1]))
    if item.deviation and abs(mean - item.mean) > max(_MEAN_IN_DEVIATIONS * item.deviation, chance):
        return f"its mean is {in_words(mean)}, against {in_words(item.mean)} at training"
    outside, usual = float(np.mean((values < item.low) | (values > item.high))), 2 / (sizes[1] + 1)
    if outside > usual + _SHARE_MOVED and _apart(outside, usual, sizes) > z:
        return f"{outside:.0%} of its values are outside the training range"
    return None


def _level_shares(coding: Coding, column: int) -> dict[int, float]:
    """By a level's number, its share of the training rows, where the coding keeps that."""
    return {int(one.center): one.average for one in coding.features if one.input == column and one.shape == "level"}


def _level_shift(item: Input, shares: dict[int, float], values: Floats, sizes: Sequence[float], z: float) -> str | None:
    """Of the level whose share has moved most. All levels that no training row has count as one, numbered 0."""
    numbers = np.array([*item.numbers, item.fill, 0], np.intp)
    counts = np.bincount(numbers[np.nan_to_num(values, nan=len(item.numbers)).astype(np.intp)], minlength=len(numbers))
    # Where the training rows had many rare levels, new rows bring more of them (Good 1953).
    shares = shares | {0: min(1, np.count_nonzero(item.numbers) / sizes[1])}
    moves = {number: counts[number] / len(values) - share for number, share in shares.items()}
    moves[0] = max(0, moves[0])
    number = max(moves, key=lambda number: abs(moves[number]))
    now, then = counts[number] / len(values), shares[number]
    if abs(moves[number]) <= _SHARE_MOVED or _apart(now, then, sizes) <= z:
        return None
    if number == 0:
        return f"{now:.0%} of the rows have a level that no training row has"
    level = quoted(item.levels[item.numbers.index(number)]) if number in item.numbers else "empty"
    return f"it is {level} in {now:.0%} of the rows, against {then:.0%} at training"
