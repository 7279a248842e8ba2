"""The best rows by a model, among those that meet the constraints and are like the real rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from xlnn.analysis.decisions.question import Question, read_question
from xlnn.analysis.decisions.real_rows import RealRows
from xlnn.analysis.decisions.search import Rating, RowSearch, Space
from xlnn.analysis.decisions.support import Support
from xlnn.analysis.expression.parsed import Expression
from xlnn.analysis.frames import new_score_frame, series_of
from xlnn.analysis.new_scores import NewScores, score_new_rows
from xlnn.analysis.simulation.columns import as_cells, expression_result, result_columns
from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Input
from xlnn.model import UNLIKE, Model
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted, in_words, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

MOST_INPUTS = 200
_APART = 1.0
"""The least distance between two answers, as Support measures it."""
_SAMPLE, _PROMISING = 2_000, 300
"""Of a larger table, the search keeps so many rows at random, and so many of the best."""
_NOISE = 1e-12
_REACHED = 1e-3


@dataclass(frozen=True)
class Answers:
    """The best first."""

    x: Floats
    objective: Floats
    of_class: str | None
    """As in the Question."""
    scored: NewScores
    nearest: Ints
    """The position among the `real` rows of the one that is most like each."""
    real: RealRows
    best_real: tuple[int, float] | None
    """The position and the objective of the best real row that meets the constraints and has the fixed values."""
    frame: pd.DataFrame
    """The inputs, the columns of the new scores, any objective of the user's, and the nearest row's Record ID."""
    notes: list[str]


def optimize(model: Model, real: RealRows | None, settings: Settings, progress: Progress = quiet) -> Answers:
    if real is None or not real.usable.any():
        raise Problem(
            "Optimize keeps to rows like those that the model learned from, so it needs that table, with every input. "
            "Use the workbook in which the model was trained."
        )
    inputs, rng = model.coding.inputs, np.random.default_rng(0)
    if len(inputs) > MOST_INPUTS:
        raise Problem(f"Optimize takes a model of up to {MOST_INPUTS} inputs. Train one with fewer.")
    positions = np.flatnonzero(real.usable)
    x = np.column_stack([_filled(item, values) for item, values in zip(inputs, real.x[positions].T, strict=True)])
    sample = rng.permutation(len(x))[:_SAMPLE]
    question = read_question(model, settings, x[sample])
    if question.of_class is not None and not isinstance(question.goal, str) and not 0 <= question.goal <= 1:
        raise Problem("A probability lies between 0 and 1. Set goal to max, min, or a number such as 0.8.")
    space, notes = _space(inputs, x, question)
    judge = _Judge(model, question, x[sample])

    starts = np.where(space.is_free, x, space.low)
    of_starts = judge.rate(starts)
    is_own = (starts == real.x[positions]).all(axis=1)
    qualified = [at for at in of_starts.order[is_own[of_starts.order]][:1] if not of_starts.miss[at]]
    kept = np.union1d(sample, [*of_starts.order[:_PROMISING], *qualified])
    support, starts = Support(inputs, x[kept]), np.unique(starts[kept], axis=0)
    support.allow_for(starts)

    found = np.empty((0, len(inputs)))
    while len(found) < settings.answers:
        progress(len(found) / settings.answers, f"Looking for answer {len(found) + 1}")
        rate = partial(judge.rate_in_support, support, found)
        row = RowSearch(rate, space, judge.has_aim).best(starts, rng)
        if rate(row[None]).miss[0]:
            break
        found = np.vstack([found, row])
    if not len(found):
        raise judge.why_not(RowSearch(judge.rate, space, judge.has_aim).best(starts, rng))

    costs = judge.rate(found).cost
    # Of rows that all reach a given value, the first found is the nearest to the real rows.
    found = found[np.argsort(np.maximum(costs, _REACHED) if judge.has_aim else costs, kind="stable")]
    objective = judge.objective(found)
    if judge.has_aim and costs.min() > _REACHED:
        notes.append(
            f"No row like yours that meets the constraints reaches {in_words(float(question.goal))}. The nearest is "
            f"{in_words(objective[0])}."
        )
    if len(found) < settings.answers:
        notes.append(f"The search found only {counted(len(found), 'answer')}: any other would be much the same.")
    best_real = next(((int(positions[at]), float(judge.objective(x[[at]])[0])) for at in qualified), None)
    nearest = positions[support.distances(found, x).argmin(axis=1)]
    cells = tuple(np.array(as_cells(item, values), object) for item, values in zip(inputs, found.T, strict=True))
    names = tuple(item.name for item in inputs)
    scored = score_new_rows(model, DataTable(names, cells, written=names), settings)
    columns: list[pd.Series | pd.DataFrame] = [
        *map(series_of, inputs, found.T),
        new_score_frame(scored, model.targets, settings),
    ]
    if settings.objective and question.of_class is None:
        columns.append(pd.Series(objective, name="Objective"))
    frame = pd.concat([*columns, pd.Series(nearest + 1, name="Nearest Record ID")], axis=1)
    return Answers(found, objective, question.of_class, scored, nearest, real, best_real, frame, notes)


def _filled(item: Input, values: Floats) -> Floats:
    """An answer has no gaps, and no level that the model has not learned."""
    if item.kind != "category":
        return np.where(np.isnan(values), round(item.fill) if _is_whole(values) else item.fill, values)
    is_known = np.isin(values, np.flatnonzero(item.numbers))
    return np.where(is_known, values, np.bincount(values[is_known].astype(np.intp), minlength=1).argmax())


def _is_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _space(inputs: tuple[Input, ...], x: Floats, question: Question) -> tuple[Space, list[str]]:
    """The training range of each input, and notes."""
    is_category = np.array([item.kind == "category" for item in inputs])
    low = np.where(is_category, x.min(axis=0), [item.low for item in inputs])
    high = np.where(is_category, x.max(axis=0), [item.high for item in inputs])
    fixed, notes = dict(question.fixed), []
    named = {column for each in question.constraints for column in each.expression.columns}
    for column, item in enumerate(inputs):
        if item.role == "time" and item.kind != "category" and column not in (*fixed, *named):
            fixed[column] = latest = float(x[:, column].max())
            shown = date_text(latest) if item.kind == "date" else f"{latest:.15g}"
            notes.append(f"{item.name} is held at its latest value, {shown}. Give another in the setting fixed.")
    low[list(fixed)] = high[list(fixed)] = list(fixed.values())
    return Space(low, high, np.array([_is_whole(values) for values in x.T]), is_category), notes


class _Judge:
    """Rates rows. Each expression's unit is its standard deviation over the real rows `x`."""

    def __init__(self, model: Model, question: Question, x: Floats) -> None:
        self._model, self._question = model, question
        self.has_aim = not isinstance(question.goal, str)
        self._expressions = [question.objective, *(each.expression for each in question.constraints)]
        values = np.ma.masked_invalid(self._values(self._expressions, x))
        spread, size = values.std(axis=1).filled(0), np.abs(values).max(axis=1).filled(0)
        self._units = np.where(spread > 1e-3 * size, spread, np.where(size > 1e-9, 1e-3 * size, 1))
        self._middle = float(values[0].mean())

    def _values(self, expressions: list[Expression], x: Floats) -> Floats:
        """(expressions, rows), with NaN for a row that gets no prediction."""
        inputs, predicted = self._model.coding.inputs, self._model.predict(x)
        columns = result_columns(self._model.targets, predicted)
        results = (expression_result(each, inputs, x, columns).numbers for each in expressions)
        values = np.array([its if len(its) else np.full(len(x), np.nan) for its in results])
        return np.where(np.isfinite(predicted[:, 0]), values, np.nan)

    def objective(self, x: Floats) -> Floats:
        return np.asarray(self._values(self._expressions[:1], x)[0])

    def rate(self, x: Floats) -> Rating:
        """By the goal and the constraints alone."""
        goal, values = self._question.goal, self._values(self._expressions, x)
        if isinstance(goal, str):
            cost = values[0] - self._middle if goal == "min" else self._middle - values[0]
        else:
            cost = np.abs(values[0] - goal)
        excess, difference = [], []
        for constraint, value, unit in zip(self._question.constraints, values[1:], self._units[1:], strict=True):
            match constraint.sign:
                case None:
                    excess.append(np.where(np.abs(value) > 0, -1.0, 1.0))
                case "=":
                    difference.append(value / unit)
                case sign:
                    excess.append((value if "<" in sign else -value) / unit + (-_NOISE if "=" in sign else _NOISE))
        return Rating(cost / self._units[0], *(np.reshape(its, (len(its), len(x))).T for its in (excess, difference)))

    def rate_in_support(self, support: Support, found: Floats, x: Floats) -> Rating:
        """A row must also be like the real rows, and unlike the answers that have been `found`."""
        cost, excess, difference = self.rate(x)
        outside = support.excess(x)
        distance = outside[:, 0] + support.reach
        # A real row exists, however odd the model finds it, and so do the corners of inputs that vary freely.
        odd = np.where((distance > 0) & (not support.vary_freely), self._model.novelty(x), 0) - 0.95 * UNLIKE
        if self.has_aim:
            cost = cost * (1 + distance)
        limits = [excess, outside, odd, self._unlearned(x), _APART - support.distances(x, found)]
        return Rating(cost, np.column_stack(limits), difference)

    def _unlearned(self, x: Floats) -> Floats:
        """1 for a row with a free level that no training row has, and otherwise −1."""
        excess = np.full(len(x), -1.0)
        for column, item in enumerate(self._model.coding.inputs):
            if item.kind == "category" and column not in self._question.fixed:
                excess[np.array(item.numbers)[x[:, column].astype(np.intp)] == 0] = 1
        return excess

    def why_not(self, row: Floats) -> Problem:
        """`row` is the best that meets the constraints, or comes nearest to that, anywhere in the training range."""
        cost, excess, difference = self.rate(row[None])
        constraints = sorted(self._question.constraints, key=lambda each: each.sign == "=")
        misses = np.append(np.nan_to_num(excess[0], nan=1) > 0, ~(np.abs(difference[0]) < 1e-6))
        if missed := list(dict.fromkeys(each.text for each, miss in zip(constraints, misses, strict=True) if miss)):
            return Problem(
                "No row within the inputs' training ranges was found that meets all the constraints. The one that "
                f"comes nearest still breaks {listed(missed)}. Loosen that, another constraint or a fixed value."
            )
        if np.isnan(cost[0]):
            return Problem("The objective gives no number where the constraints hold. Correct the objective.")
        return Problem(
            "The constraints and fixed values can be met only by rows that are unlike any in your table, where the "
            "model's predictions cannot be trusted. Loosen them, or add such rows to the table and train again."
        )
