"""A table's forecast as every door gives it: the table, the backtest and the verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlnn.forecasting import method
from xlnn.forecasting.from_table import History, read_history
from xlnn.forecasting.series import Errors, Forecast, Series
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import as_percent, counted, in_words, listed
from xlnn.reading.table import DataTable, name_columns
from xlnn.settings import Settings
from xlnn.training.fit import seed_of

Columns = dict[str, NDArray[Any]]

_ALIKE = 0.03
"""Errors that differ by a smaller share are called the same."""
_FEW_CASES = 12
_ROUNDING = 1e-9
_IN_A_YEAR = {"quarter": 4, "month": 12, "week": 52}


@dataclass(frozen=True)
class Outlook:
    history: History
    forecast: Forecast
    level: float

    @property
    def output(self) -> str:
        return listed(self.history.targets, 3)

    @property
    def bound_headings(self) -> list[str]:
        return [f"{side} {as_percent(self.level)}" for side in ("Lower", "Upper")]

    @property
    def table(self) -> Columns:
        """The time first, and a row for each step of each series."""
        history, grid, forecast = self.history, self.history.grid, self.forecast
        prediction = f"Prediction: {self.output}" if len(history.targets) == 1 else "Prediction"
        headings = name_columns([history.time, *history.labels, prediction, *self.bound_headings])[0]
        times = grid.timeline.times(grid.steps[grid.wanted, grid.past :].ravel())
        labels = [np.repeat(levels, grid.horizon) for levels in self._labels.values()]
        numbers = [values[grid.wanted].ravel() for values in (forecast.prediction, forecast.lower, forecast.upper)]
        return dict(zip(headings, [times, *labels, *numbers], strict=True))

    @property
    def _labels(self) -> Columns:
        wanted = self.history.grid.wanted
        return {heading: np.array(levels, object)[wanted] for heading, levels in self.history.labels.items()}

    @property
    def backtest(self) -> Columns:
        """The mean absolute errors by step ahead."""
        return {"Steps ahead": np.arange(self.history.grid.horizon) + 1} | self._errors(self.forecast.backtest.by_step)

    @property
    def by_series(self) -> Columns:
        errors, grid = self._errors(self.forecast.backtest.by_series), self.history.grid
        return {"Series": np.array(grid.names, object)[grid.wanted]} | {k: v[grid.wanted] for k, v in errors.items()}

    def _errors(self, errors: Errors) -> Columns:
        return dict(zip(("xlnn", "Same as last season", "Exponential smoothing", "Cases"), errors, strict=True))

    @property
    def summary(self) -> list[str]:
        return [self.answer, self.verdict]

    @property
    def answer(self) -> str:
        grid = self.history.grid
        predicted, first = self.forecast.prediction[grid.wanted], int(grid.wanted.argmax())
        past = self.history.series.values[grid.wanted]
        ahead = counted(grid.horizon, grid.timeline.unit).removeprefix("1 ")
        if len(self.history.targets) > 1 or np.ptp(grid.starts):
            return f"{len(predicted):,} series are forecast for the next {ahead}."
        end = grid.timeline.text(int(grid.starts[first]) + grid.past + grid.horizon - 1)
        text = f"Over the next {ahead}, to {end}, {self.output} is forecast to average {in_words(predicted.mean())}"
        if labels := self.history.labels:
            text += f" per {listed([*labels, grid.timeline.unit])}"
        # The same steps of the latest season are a fair match, whatever the season does.
        season = self.forecast.choices.last_season
        start = grid.past - season * -(-grid.horizon // season)
        before = past[:, max(start, 0) : start + grid.horizon]
        known = ~np.isnan(before)
        if start < 0 or known.mean() < 0.9 or before[known].min() < 0 or not before[known].any():
            return f"{text}."
        change = predicted[known].sum() / before[known].sum() - 1
        size = (
            "about the same as" if abs(change) < 0.005 else f"{abs(change):.0%} {'more' if change > 0 else 'less'} than"
        )
        back = grid.past - start
        span = "a year" if back == _IN_A_YEAR.get(grid.timeline.unit) else counted(back, grid.timeline.unit)
        then = f"in the last {ahead}" if back == grid.horizon else f"{span} earlier"
        return f"{text}. That is {size} {then}."

    @property
    def verdict(self) -> str:
        errors = self.forecast.backtest.overall
        if not errors.cases:
            return "The history is too short to test the forecast on, so treat it and its interval as rough."
        # What only rounding leaves of an exact pattern is no miss.
        least = _ROUNDING * np.nanmean(np.abs(self.history.series.values))
        own, *others = (float(error) if error > least else 0.0 for error in errors[:3])
        repeated = "season" if self.forecast.choices.last_season > 1 else self.history.grid.timeline.unit
        rivals = zip((f'"the same as last {repeated}"', "exponential smoothing"), others, strict=True)
        beside = [f"{_beside(own, error)} {name} ({in_words(error)})" for name, error in rivals]
        text = f"Tried on the past, it missed by {in_words(own)} on average: {listed(beside)}."
        if errors.cases < _FEW_CASES:
            return f"{text} That rests on only {counted(int(errors.cases), 'case')}."
        if own > (1 + _ALIKE) * min(others):
            return f"{text} On this history, a simple forecast did better."
        return text

    @property
    def method(self) -> list[str]:
        """What was found and used."""
        history, grid, choices = self.history, self.history.grid, self.forecast.choices
        unit = grid.timeline.unit
        told = f", one for each {listed(history.labels)}" if history.labels else ""
        span = f"{counted(grid.past, unit)} of history"
        lines = [
            f"{len(grid.names):,} series learned together{told}, with up to {span}." if told else f"There are {span}."
        ]
        seasons = listed(f"{round(season, 2):g}" for season in choices.seasons)
        lines.append(f"The pattern repeats every {seasons} {unit}s." if seasons else "No season was found.")
        if history.drivers:
            lines.append(f"Drivers: {listed(history.drivers, 10)}. The interval assumes that the plan comes true.")
        weights = sorted(choices.weights.items(), key=lambda item: -item[1])
        shares = [f"{name} ({share:.0%})" for name, share in weights if share > 0.005]
        return [*lines, f"The forecast is made of {listed(shares, 10)}."]


def forecast_table(table: DataTable, settings: Settings, progress: Progress = quiet) -> Outlook:
    history = read_history(table, settings)
    return Outlook(history, forecast_series(history.series, settings, progress), settings.interval_level)


def forecast_series(series: Series, settings: Settings, progress: Progress = quiet) -> Forecast:
    return method.forecast(series, settings.interval_level, seed_of(settings), settings.effort, progress)


def _beside(error: float, other: float) -> str:
    if abs(error - other) <= _ALIKE * other:
        return "about as much as"
    if not other:
        return "more than"
    return f"{abs(error / other - 1):.0%} {'less' if error < other else 'more'} than"
