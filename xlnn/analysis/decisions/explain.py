"""Why a row gets its prediction: what each input adds to the prediction for an average row."""

from dataclasses import dataclass, replace

import numpy as np

from xlnn.analysis.decisions.real_rows import RealRows
from xlnn.analysis.decisions.shapley import Shapley
from xlnn.analysis.new_scores import row_notes
from xlnn.arrays import Floats, Ints
from xlnn.data.new_rows import NewRows
from xlnn.model import Model
from xlnn.output_kind import Classes
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted
from xlnn.reading.table import name_columns

BASE = "Base"
MOST_INPUTS = 1_000
_MOST_REMEMBERED = 1_000_000
"""Contributions."""


@dataclass(frozen=True)
class Explained:
    """A row that gets no prediction has NaN."""

    x: Floats
    predicted: Floats
    """(rows, targets)."""
    parts: Floats
    """(targets, rows, 1 + inputs): the base, and then each input's contribution."""
    notes: list[str]

    def of_one_class(self, classes: Classes) -> tuple["Explained", list[str]]:
        """Keeps one probability for each row, and names its class.

        With two classes, that is the class of interest. With more, it is the row's likeliest class.
        """
        rows, chosen = np.arange(len(self.x)), classes.likeliest(self.predicted)
        if len(classes.names) == 2:
            chosen = np.where(chosen < 0, -1, classes.of_interest)
        names = np.array([*classes.names, ""], object)[chosen].tolist()
        if classes.is_number:
            return self, names
        return replace(self, predicted=self.predicted[rows, chosen, None], parts=self.parts[None, chosen, rows]), names


class Explainer:
    """Against the rows that the model learned from or, without `real`, against one made-up row."""

    def __init__(self, model: Model, real: RealRows | None, workers: int = 0) -> None:
        if len(model.coding.inputs) > MOST_INPUTS:
            raise Problem(f"Explain takes a model of up to {MOST_INPUTS:,} inputs. Train one with fewer.")
        self.model = model
        self._remembered: dict[bytes, Floats] = {}
        self.headings = name_columns([BASE, *(item.name for item in model.coding.inputs)])[0]
        self.caveats: list[str] = []
        """Said where the contributions are not measured against the rows that the model learned from."""
        if real is None or not (counts := real.usable & (real.weight > 0)).any():
            self._shapley = Shapley(model, _made_up_row(model), np.ones(1), workers)
            self.against = "the prediction for a made-up row that has a typical value of each input"
            self.caveats.append(f"The table that the model learned from is not there, so Base is {self.against}.")
            return
        self._shapley = Shapley(model, real.x[counts], real.weight[counts], workers)
        rows = counted(int(counts.sum()), "row")
        rows = f"the {rows} that the model learned from" if real.is_certain else f"{rows} of the table"
        if self._shapley.rows < counts.sum():
            rows = f"{self._shapley.rows:,} of {rows}"
        self.against = f"the mean prediction for {rows}"
        if not real.is_certain:
            self.caveats.append(f"The table or its partition has changed since training, so Base is {self.against}.")

    @property
    def shown(self) -> dict[str, int]:
        """The targets worth showing, by name or class. Of two classes, the other's figures are the mirror image."""
        classes, targets = self.model.text_classes, self.model.targets
        if classes is None:
            return {target.name: at for at, target in enumerate(targets)}
        positions = [classes.of_interest] if len(targets) == 2 else range(len(targets))
        return {classes.names[at]: at for at in positions}

    @property
    def base(self) -> Floats:
        return self._shapley.base

    @property
    def is_exact(self) -> bool:
        return self._shapley.is_exact

    def explain(self, rows: NewRows, only: Ints | slice = slice(None), progress: Progress = quiet) -> Explained:
        predicted = rows.blanked(self.model.predict(rows.x))
        x, predicted, notes = rows.x[only], predicted[only], np.array(row_notes(rows, predicted), object)[only]
        known = np.isfinite(predicted).all(axis=1)
        parts = np.full((predicted.shape[1], len(predicted), len(self.headings)), np.nan)
        parts[:, known, 0] = self.base[:, None]
        parts[:, known, 1:] = self._contributions(x[known], progress).transpose(2, 0, 1)
        return Explained(x, predicted, parts, notes.tolist())

    def _contributions(self, x: Floats, progress: Progress) -> Floats:
        """(rows, inputs, targets). Rows are remembered, since Excel asks for a whole range when one cell changes."""
        shape = x.shape[1], len(self.model.targets)
        if len(self._remembered) * shape[0] * shape[1] > _MOST_REMEMBERED:
            self._remembered.clear()
        keys = [row.tobytes() for row in x]
        if new := {key: at for at, key in enumerate(keys) if key not in self._remembered}:
            self._remembered.update(zip(new, self._shapley.values(x[list(new.values())], progress), strict=True))
        return np.reshape([self._remembered[key] for key in keys], (len(x), *shape))


def _made_up_row(model: Model) -> Floats:
    """Where the model has no typical value, a number has its median and a category its commonest level."""
    coding, row = model.coding, []
    for column, item in enumerate(coding.inputs):
        shares = {one.center: one.average for one in coding.features if (one.input, one.shape) == (column, "level")}
        levels = [shares.get(number, 0) if number else -1 for number in item.numbers]
        row.append(float(np.argmax(levels)) if levels else item.fill)
    if model.typical is None:
        return np.array([row])
    typical = model.typical[:1]
    return np.where(coding.refuses(typical), row, typical)
