"""A model in the hands of a Python user."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xlnn.analysis import frames
from xlnn.analysis.new_scores import row_notes, score_new_rows, score_rows_without_output
from xlnn.analysis.new_verdict import Verdict, judge
from xlnn.analysis.scores import class_cells
from xlnn.analysis.simulation.run import simulate_rows, stored_predictions
from xlnn.arrays import Floats
from xlnn.data.dataset import PARTITIONS, Rows
from xlnn.data.names import respell
from xlnn.data.new_rows import read_rows
from xlnn.export.instead import no_interval, no_probability
from xlnn.jobs import Outcome
from xlnn.jobs.uses import LIMITS, OPTIMIZING, SHUFFLING, SIMULATING, refuse_unused
from xlnn.model import Model
from xlnn.parallel import on_one_thread
from xlnn.problems import Notice, Problem, Problems
from xlnn.reading.labels import counted, did_you_mean, listed
from xlnn.reading.table import DataTable, frame_table
from xlnn.settings import Settings, choose
from xlnn.training.fit import Fitted

if TYPE_CHECKING:
    from xlnn.analysis.decisions.explain import Explainer
    from xlnn.analysis.decisions.real_rows import RealRows
    from xlnn.api.studies import Importance

File = str | PathLike[str]


class Predictor:
    """A model that predicts the rows of a DataFrame. Columns match by name, and others are ignored."""

    def __init__(
        self, model: Model, settings: Settings, training: Rows | None = None, book: Path | None = None
    ) -> None:
        """`training` has the rows of the training table, where they are at hand. `book` stores the model."""
        self.model, self._settings, self._training, self._book = model, settings, training, book

    @property
    def name(self) -> str | None:
        """What was given as `model`, if anything."""
        return self._settings.model if "model" in self._settings.given else None

    @property
    def inputs(self) -> list[str]:
        return [item.name for item in self.model.coding.inputs]

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(target.name for target in self.model.targets))

    @property
    def classes(self) -> list[str]:
        """The names of the classes. An amount has none."""
        return list(self.model.classes.names) if self.model.classes else []

    def predict(self, frame: pd.DataFrame) -> "pd.Series[Any] | pd.DataFrame":
        """A Series of numbers or of the likeliest classes, or a DataFrame for several targets.

        A row that cannot be predicted is NaN, with a warning.
        """
        predicted = self._predicted(frame)
        if self.model.gives_classes and self.model.classes:
            cells = class_cells(self.model.classes, self.model.classes.likeliest(predicted))
            return pd.Series(cells.tolist(), frame.index, name=self.targets[0])
        if len(self.targets) == 1:
            return pd.Series(predicted[:, 0], frame.index, name=self.targets[0])
        return pd.DataFrame(predicted, frame.index, self.targets)

    def probabilities(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column for each class, headed by its name."""
        if self.model.classes is None:
            raise Problem(no_probability("interval(frame)"))
        return pd.DataFrame(self.model.classes.probabilities(self._predicted(frame)), frame.index, self.classes)

    def score(self, frame: pd.DataFrame, level: float | None = None) -> pd.DataFrame:
        """What NNP_NewScore shows: each row's prediction, its interval or the probabilities, and a note."""
        if level is not None and self.model.gives_classes:
            raise Problem(no_interval("score(frame) without a level"))
        settings = self._with({} if level is None else {"interval_level": level})
        new = score_new_rows(self.model, as_table(frame), settings, self._training)
        return frames.new_score_frame(new, self.model.targets, settings).set_axis(frame.index)

    def check(self, frame: pd.DataFrame, weight: str | None = None) -> Verdict:
        """Whether the model still holds on these rows. `weight` names a column in place of the one at training."""
        table, settings = as_table(frame), self._with_roles()
        if weight is not None:
            if not table.find(weight):
                raise Problem(f"The rows have no column {weight}. {did_you_mean(weight, table.headings)}")
            settings = replace(settings, weight=weight)
        return judge(self.model, score_new_rows(self.model, table, settings, self._training), settings)

    def interval(self, frame: pd.DataFrame, level: float | None = None) -> pd.DataFrame:
        """The lower and the upper bound of each row."""
        if self.model.gives_classes:
            raise Problem(no_interval("probabilities(frame)"))
        return self.score(frame, level).filter(regex="^(Lower|Upper) ")

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Base and each input's contribution, which add up to the prediction. Several targets are a column level."""
        from xlnn.api.decisions import explained_frame

        rows = read_rows(self.model.coding, as_table(frame), self._settings)
        return explained_frame(self._explainer, rows, frame.index)

    def optimize(self, goal: str | float | None = None, **settings: object) -> pd.DataFrame:
        """The best distinct rows, the best first: the inputs, the columns of `score`, and the nearest real row."""
        from xlnn.analysis.decisions.optimize import optimize

        refuse_unused("optimize", settings, OPTIMIZING)
        chosen = self._with(settings if goal is None else {"goal": goal, **settings})
        answers = on_one_thread(optimize, self.model, self.real_rows, chosen)
        for note in answers.notes:
            warnings.warn(note, Notice, stacklevel=2)
        return answers.frame

    @cached_property
    def real_rows(self) -> "RealRows | None":
        """The table of the workbook that the model was loaded from. It is read when it is first needed."""
        from xlnn.hosts.file import FileHost
        from xlnn.jobs.workspace import Workspace

        if self._book is not None:
            with suppress(Problem):
                given = {"model": self.name} if self.name else {}
                return Workspace(FileHost(self._book, self._book), given, writes=False).real_rows_of(self.model)
        return None

    @cached_property
    def _explainer(self) -> "Explainer":
        from xlnn.analysis.decisions.explain import Explainer

        return Explainer(self.model, self.real_rows)

    def export(self, to: str, out: File | None = None, overwrite: bool = False) -> str:
        """The model as html, js, python, pmml or weights, saved at `out` if given, or as a workbook at `out`.

        Gives the text, which for a workbook is empty. A warning says what the export reveals.
        """
        from xlnn.jobs.export import export_model, reveals
        from xlnn.jobs.output_file import check_is_no_input

        if out is not None and self._book:
            check_is_no_input(Path(out), self._book)
        text = export_model(self.model, to, None if out is None else Path(out), overwrite, self._settings.model)
        warnings.warn(reveals(self.model), Notice, stacklevel=2)
        return text

    def save_model(self, book: File) -> None:
        self.export("workbook", book)

    def _predicted(self, frame: pd.DataFrame) -> Floats:
        rows = read_rows(self.model.coding, as_table(frame), self._settings)
        predicted = rows.blanked(self.model.predict(rows.x))
        if len(unscored := np.flatnonzero(np.isnan(predicted).any(axis=1))):
            first = int(unscored[0])
            message = (
                f"NaN for {len(unscored):,} of {counted(len(frame), 'row')}; score(frame) has each one's reason. "
                f"Row {frame.index[first]}: {row_notes(rows, predicted)[first]}"
            )
            warnings.warn(message, Notice, stacklevel=3)
        return predicted

    def _with_roles(self) -> Settings:
        from xlnn.jobs.score import with_models_roles

        return with_models_roles(self._settings, self.model)

    def _with(self, given: Mapping[str, object]) -> Settings:
        """The settings, with some changed for one call."""
        return choose(given, {key: getattr(self._settings, key) for key in self._settings.given})

    def __repr__(self) -> str:
        return f"<xlnn model of {listed(self.targets)} from {counted(len(self.inputs), 'input')}>"


class Fit(Predictor):
    """A model that was just trained, with its scores and the rows that it learned from."""

    def __init__(self, fitted: Fitted, table: DataTable) -> None:
        super().__init__(fitted.model, fitted.settings, fitted.dataset.rows)
        self._fitted, self._table = fitted, table

    @property
    def scores(self) -> pd.DataFrame:
        """The figures of the score sheets by partition or, with several targets, by target and partition."""
        return frames.scores_frame(self._fitted)

    @property
    def notes(self) -> list[str]:
        return [*self._fitted.dataset.notes, *self._fitted.notes]

    @property
    def summary(self) -> str:
        """What kind of model this is, why training stopped, and which new rows its scores are true of."""
        from xlnn.report.results.verdict import what_to_expect

        fitted = self._fitted
        judged = next(name for name in reversed(PARTITIONS) if len(fitted.dataset.parts[name]))
        sentences = [fitted.trained.summary, fitted.trained.stopped]
        for at, target in enumerate(self.targets):
            if expected := " ".join(what_to_expect(fitted, at, judged)):
                sentences.append(f"{target}: {expected}" if len(self.targets) > 1 else expected)
        return " ".join(sentences)

    @property
    def log(self) -> pd.DataFrame:
        """The MSE by epoch, or for classes the log loss."""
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
        """Each row's partition, actual value, prediction, interval or probabilities, and any weight, by Record ID."""
        return frames.details_frame(self._fitted)

    @property
    def without_output(self) -> pd.DataFrame:
        """What `score` gives for the table's rows that have an empty output, by Record ID."""
        new = score_rows_without_output(self.model, self._table, self._fitted.dataset, self._settings)
        if new is None:
            return pd.DataFrame(index=pd.Index([], name="Record ID"))
        frame = frames.new_score_frame(new, self.model.targets, self._settings)
        return frame.set_axis(pd.Index(new.records, name="Record ID"))

    def deciles(self, partition: str = "validation", target: object = None) -> pd.DataFrame:
        return frames.deciles_frame(*self._scored(partition, target))

    def lift(self, partition: str = "validation", target: object = None) -> pd.DataFrame:
        return frames.lift_frame(*self._scored(partition, target))

    def rroc(self, partition: str = "validation", target: str | None = None) -> pd.DataFrame:
        self._refuse_classes("rroc", "roc")
        return frames.rroc_frame(*self._scored(partition, target))

    def roc(self, partition: str = "validation", target: object = None) -> pd.DataFrame:
        return frames.roc_frame(*self._of_class(partition, target))

    def calibration(self, partition: str = "validation", target: object = None) -> pd.DataFrame:
        return frames.calibration_frame(*self._of_class(partition, target))

    def confusion(self, partition: str = "validation") -> pd.DataFrame:
        return frames.confusion_frame(self._fitted, self._filled(partition))

    def by_class(self, partition: str = "validation") -> pd.DataFrame:
        return frames.by_class_frame(self._fitted, self._filled(partition))

    def statistics(self, partition: str = "validation", target: str | None = None, **settings: object) -> pd.DataFrame:
        refuse_unused("statistics", settings, LIMITS)
        self._refuse_classes("statistics", "confusion or by_class")
        actual, predicted, weight = self._scored(partition, target)
        return frames.statistics_frame(actual, predicted, self._with(settings), weight)

    def simulate(self, **settings: object) -> pd.DataFrame:
        """Synthetic rows like the training rows, with their predictions, outcomes and the expression."""
        refuse_unused("simulate", settings, set(SIMULATING) - set(LIMITS))
        dataset, predicted = self._fitted.dataset, stored_predictions(self._fitted)
        return frames.simulation_frame(simulate_rows(self.model, dataset, self._respelled(settings), predicted))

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

    @cached_property
    def real_rows(self) -> "RealRows":
        from xlnn.analysis.decisions.real_rows import real_rows

        return real_rows(self.model, self._table, self._settings, self._fitted.dataset)

    def _with_roles(self) -> Settings:
        return self._settings

    def _respelled(self, given: Mapping[str, object]) -> Settings:
        with Problems() as problems:
            return respell(self._table, self._with(given), problems)

    def _filled(self, partition: str) -> str:
        filled = [name for name in PARTITIONS if len(self._fitted.dataset.parts[name])]
        if partition not in filled:
            raise Problem(f"This model has no {partition} rows. Give one of these partitions: {', '.join(filled)}.")
        return partition

    def _scored(self, partition: str, target: object) -> tuple[Floats, Floats, Floats | None]:
        """The actual values, the predictions and the weights."""
        if self.model.gives_classes:
            return self._of_class(partition, target)
        if target not in (None, *self.targets):
            raise Problem(f"This model does not predict {target}. Give one of these: {', '.join(self.targets)}.")
        at = 0 if target is None else self.targets.index(str(target))
        actual, predicted = self._fitted.actual_and_predicted(self._filled(partition))
        return actual[:, at], predicted[:, at], self._fitted.dataset.part(partition).weight

    def _of_class(self, partition: str, wanted: object) -> tuple[Floats, Floats, Floats | None]:
        """1 for each row of the class and 0 for the others, the probabilities of the class, and the weights."""
        if (classes := self._fitted.dataset.classes) is None:
            raise Problem(f"This is for classes, and {self.targets[0]} is an amount. Use rroc or lift.")
        if (at := classes.of_interest if wanted is None else classes.position(wanted)) < 0:
            raise Problem(f"There is no class {wanted}. Give one of these: {', '.join(classes.names)}.")
        actual, predicted = map(classes.probabilities, self._fitted.actual_and_predicted(self._filled(partition)))
        return actual[:, at], predicted[:, at], self._fitted.dataset.part(partition).weight

    def _refuse_classes(self, asked: str, instead: str) -> None:
        if self.model.gives_classes:
            raise Problem(f"{asked} is for amounts, and {self.targets[0]} holds classes. Use {instead}.")


def as_table(frame: pd.DataFrame) -> DataTable:
    if not isinstance(frame, pd.DataFrame):
        raise Problem(f"Give the rows as a pandas DataFrame with named columns, not as a {type(frame).__name__}.")
    return frame_table(frame)
