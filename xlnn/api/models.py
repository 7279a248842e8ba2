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
from xlnn.analysis.new_scores import row_notes, score_new_rows
from xlnn.analysis.new_verdict import Verdict, judge
from xlnn.arrays import Floats
from xlnn.data.dataset import Rows
from xlnn.data.new_rows import read_rows
from xlnn.export.instead import no_interval, no_probability
from xlnn.jobs.uses import OPTIMIZING, refuse_unused
from xlnn.model import Model
from xlnn.parallel import on_one_thread
from xlnn.problems import Notice, Problem
from xlnn.reading.labels import counted, did_you_mean, listed
from xlnn.reading.table import DataTable, frame_table
from xlnn.settings import Settings, choose

if TYPE_CHECKING:
    from xlnn.analysis.decisions.explain import Explainer
    from xlnn.analysis.decisions.real_rows import RealRows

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
        return self.model.outputs

    @property
    def classes(self) -> list[str]:
        """The names of the classes. An amount has none."""
        return list(self.model.classes.names) if self.model.classes else []

    def predict(self, frame: pd.DataFrame) -> "pd.Series[Any] | pd.DataFrame":
        """A Series of numbers or of the likeliest classes, or a DataFrame for several targets.

        A row that cannot be predicted is NaN, with a warning.
        """
        predicted = self._predicted(frame)
        if classes := self.model.text_classes:
            return pd.Series(classes.cells(predicted).tolist(), frame.index, name=self.targets[0])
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


def as_table(frame: pd.DataFrame) -> DataTable:
    if not isinstance(frame, pd.DataFrame):
        raise Problem(f"Give the rows as a pandas DataFrame with named columns, not as a {type(frame).__name__}.")
    return frame_table(frame)
