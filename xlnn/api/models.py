"""A model in the hands of a Python user."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xlnn.analysis import frames
from xlnn.analysis.new_scores import predict_new_rows, row_notes
from xlnn.analysis.scores import partition_scores, prediction_heading
from xlnn.arrays import Floats
from xlnn.data.dataset import PARTITIONS
from xlnn.data.names import respell
from xlnn.jobs import Outcome
from xlnn.jobs.uses import LIMITS, SHUFFLING, SIMULATING, refuse_unused
from xlnn.model import Model
from xlnn.problems import Notice, Problem, Problems
from xlnn.reading.labels import counted, listed
from xlnn.reading.table import DataTable, frame_table
from xlnn.settings import Settings, choose
from xlnn.training.fit import Fitted

if TYPE_CHECKING:
    from xlnn.api.studies import Importance

File = str | PathLike[str]


class Predictor:
    """A model that predicts the rows of a DataFrame. Columns match by name, and others are ignored."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self._settings = model, settings

    @property
    def inputs(self) -> list[str]:
        return [item.name for item in self.model.coding.inputs]

    @property
    def targets(self) -> list[str]:
        return [target.name for target in self.model.targets]

    def predict(self, frame: pd.DataFrame) -> "pd.Series[float] | pd.DataFrame":
        """A Series, or a DataFrame for several targets. A row that cannot be predicted is NaN, with a warning."""
        predicted, rows = predict_new_rows(self.model, as_table(frame), self._settings)
        if len(unscored := np.flatnonzero(np.isnan(predicted).any(axis=1))):
            first = int(unscored[0])
            message = (
                f"NaN for {len(unscored):,} of {counted(len(frame), 'row')}; score(frame) has each one's reason. "
                f"Row {frame.index[first]}: {row_notes(rows, predicted)[first]}"
            )
            warnings.warn(message, Notice, stacklevel=2)
        if len(self.targets) == 1:
            return pd.Series(predicted[:, 0], frame.index, name=self.targets[0])
        return pd.DataFrame(predicted, frame.index, self.targets)

    def score(self, frame: pd.DataFrame, level: float | None = None) -> pd.DataFrame:
        """What NNP_NewScore shows: each row's prediction, interval and note."""
        settings = self._with({} if level is None else {"interval_level": level})
        return frames.new_score_frame(self.model, as_table(frame), settings).set_axis(frame.index)

    def interval(self, frame: pd.DataFrame, level: float | None = None) -> pd.DataFrame:
        """The lower and the upper bound of each row."""
        return self.score(frame, level).drop(columns=["Note", *map(prediction_heading, self.targets)])

    def export(self, to: str, out: File | None = None, overwrite: bool = False) -> str:
        """The model as html, js, python, pmml or weights, saved at `out` if given. A warning says what it reveals."""
        from xlnn.jobs.export import export_model, reveals

        text = export_model(self.model, to, None if out is None else Path(out), overwrite)
        warnings.warn(reveals(self.model), Notice, stacklevel=2)
        return text

    def save_model(self, book: File, overwrite: bool = False) -> Outcome:
        """Write a workbook that holds the model and none of the data. `load` reads it."""
        from xlnn.jobs.export import save_model

        return save_model(self.model, self._settings.model, Path(book), overwrite)

    def _with(self, given: Mapping[str, object]) -> Settings:
        """The settings, with some changed for one call."""
        return choose(given, {key: getattr(self._settings, key) for key in self._settings.given})

    def __repr__(self) -> str:
        return f"<xlnn model of {listed(self.targets)} from {counted(len(self.inputs), 'input')}>"


class Fit(Predictor):
    """A model that was just trained, with its scores and the rows that it learned from."""

    def __init__(self, fitted: Fitted, table: DataTable) -> None:
        super().__init__(fitted.model, fitted.settings)
        self._fitted, self._table = fitted, table

    @property
    def scores(self) -> pd.DataFrame:
        """n, sse, mse, rmse, mad and r2 by partition or, with several targets, by target and partition."""
        by_target = {
            target: pd.DataFrame(list(parts.values()), pd.Index(parts, name="partition"))
            for target, parts in partition_scores(self._fitted.dataset, self._fitted.predicted).items()
        }
        return by_target[self.targets[0]] if len(by_target) == 1 else pd.concat(by_target, names=["target"])

    @property
    def notes(self) -> list[str]:
        return [*self._fitted.dataset.notes, *self._fitted.notes]

    @property
    def summary(self) -> str:
        """What kind of model this is, and why training stopped."""
        return f"{self._fitted.trained.summary} {self._fitted.trained.stopped}"

    @property
    def log(self) -> pd.DataFrame:
        """The MSE by epoch."""
        log = self._fitted.trained.log
        return pd.DataFrame(dict(log.errors), pd.Index(list(log.epochs), name="epoch"))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of NNP_Output on what was tried, by their titles."""
        listings = self._fitted.trained.listings
        return {
            title: pd.DataFrame(list(map(list, rows)), columns=list(headings)) for title, headings, rows in listings
        }

    @property
    def details(self) -> pd.DataFrame:
        """Each row's partition, actual value and prediction, by Record ID."""
        dataset = self._fitted.dataset
        partition = np.empty(len(dataset.y), object)
        for name, rows in dataset.parts.items():
            partition[rows] = name
        columns = [*self.targets, *map(prediction_heading, self.targets)]
        details = pd.DataFrame(np.hstack([dataset.y, self._fitted.predicted]), dataset.records, columns)
        details.insert(0, "Partition", partition, allow_duplicates=True)
        return details.rename_axis("Record ID")

    def deciles(self, partition: str = "validation", target: str | None = None) -> pd.DataFrame:
        return frames.deciles_frame(*self._pair(partition, target))

    def lift(self, partition: str = "validation", target: str | None = None) -> pd.DataFrame:
        return frames.lift_frame(*self._pair(partition, target))

    def rroc(self, partition: str = "validation", target: str | None = None) -> pd.DataFrame:
        return frames.rroc_frame(*self._pair(partition, target))

    def statistics(self, partition: str = "validation", target: str | None = None, **settings: object) -> pd.DataFrame:
        refuse_unused("statistics", settings, LIMITS)
        return frames.statistics_frame(*self._pair(partition, target), self._with(settings))

    def simulate(self, **settings: object) -> pd.DataFrame:
        """Synthetic rows like the training rows, with their predictions and the expression."""
        refuse_unused("simulate", settings, set(SIMULATING) - set(LIMITS))
        dataset = self._fitted.dataset
        return frames.simulation_frame(self.model, dataset.x[dataset.parts["training"]], self._respelled(settings))

    def importance(self, **settings: object) -> "Importance":
        """How much worse the held-out rows are predicted when each input is shuffled, and each response curve."""
        from xlnn.analysis.studies.importance import importance
        from xlnn.api.studies import Importance

        refuse_unused("importance", settings, SHUFFLING)
        return Importance(**vars(importance(self._fitted.dataset, self.model, self._with(settings))))

    def save(self, book: File) -> Outcome:
        """Write the data, the setup and the result sheets into a workbook, new or not, that `load` can read."""
        from xlnn.jobs.on_files import save_fit

        return save_fit(Path(book), self._table, self._fitted)

    def _respelled(self, given: Mapping[str, object]) -> Settings:
        with Problems() as problems:
            return respell(self._table, self._with(given), problems)

    def _pair(self, partition: str, target: str | None) -> tuple[Floats, Floats]:
        filled = [name for name in PARTITIONS if len(self._fitted.dataset.parts[name])]
        if partition not in filled:
            raise Problem(f"This model has no {partition} rows. Give one of these partitions: {', '.join(filled)}.")
        if target not in (None, *self.targets):
            raise Problem(f"This model does not predict {target}. Give one of these: {', '.join(self.targets)}.")
        at = 0 if target is None else self.targets.index(target)
        actual, predicted = self._fitted.actual_and_predicted(partition)
        return actual[:, at], predicted[:, at]


def as_table(frame: pd.DataFrame) -> DataTable:
    if not isinstance(frame, pd.DataFrame):
        raise Problem(f"Give the rows as a pandas DataFrame with named columns, not as a {type(frame).__name__}.")
    return frame_table(frame)
