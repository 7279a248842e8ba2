"""A model that was just trained from Python, with its scores and its training rows."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from xlnn.analysis import frames
from xlnn.analysis.new_scores import score_rows_without_output
from xlnn.analysis.simulation.run import simulate_rows, stored_predictions
from xlnn.api.models import File, Predictor
from xlnn.arrays import Floats
from xlnn.data.names import respell
from xlnn.jobs import Outcome
from xlnn.jobs.uses import LIMITS, SHUFFLING, SIMULATING, refuse_unused
from xlnn.problems import Problem, Problems
from xlnn.reading.table import DataTable
from xlnn.settings import Settings
from xlnn.training.fit import Fitted

if TYPE_CHECKING:
    from xlnn.analysis.decisions.real_rows import RealRows
    from xlnn.api.studies import Importance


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
        judged = fitted.dataset.filled_parts[-1]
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
        filled = self._fitted.dataset.filled_parts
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
