"""Cross-validation's tables and sentences, from what each split predicted."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlnn.analysis.baselines import NETWORK, regression_name
from xlnn.analysis.class_scores import class_scores
from xlnn.analysis.studies.loss import loss_of, standard_error
from xlnn.analysis.studies.study import open_rows, weights_of
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset
from xlnn.output_kind import summarize
from xlnn.problems import Problem
from xlnn.reading.labels import in_words

ON_TRAINING_ROWS = "Network on its training rows"

_WORTH_MORE_ROWS = 0.03


class Split(NamedTuple):
    number: int
    share: float = 1.0
    """The share of its training rows that is used."""


class Tried(NamedTuple):
    trained_on: int
    held_out: Ints
    predicted: Floats
    """(network and regression, held-out rows, targets)."""
    training_loss: Floats
    """(outputs,): the network's."""


class Judge:
    """Makes the tables and the verdict from the splits' predictions."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.loss = dataset, loss_of(dataset.targets)
        self._models = NETWORK, regression_name(dataset.classes)

    def _pooled(self, splits: Iterable[Tried]) -> tuple[Ints, Floats, Floats]:
        """The held-out rows of all the splits, both models' predictions for them, and their weights."""
        held_out, predicted = zip(*((split.held_out, split.predicted) for split in splits), strict=True)
        rows = np.concatenate(held_out)
        return rows, np.concatenate(predicted, axis=1), weights_of(self._dataset, rows)

    def _errors(self, splits: Iterable[Tried], output: int) -> list[float]:
        """Of each model."""
        rows, predicted, weight = self._pooled(splits)
        return [self.loss.error(self.loss.mean(self._dataset.y[rows], its, weight)[output]) for its in predicted]

    def scores(self, splits: list[Tried]) -> pd.DataFrame:
        (rows, predicted, weight), lines = self._pooled(splits), []
        y, classes = self._dataset.y[rows], self._dataset.classes
        for at, name in enumerate(self.loss.outputs):
            spreads = pd.DataFrame([self._errors([split], at) for split in splits]).std()
            errors = self._errors(splits, at)
            for model, error, spread, its in zip(self._models, errors, spreads, predicted, strict=True):
                line = {"Output": name, "Model": model, self.loss.heading: error, "Spread": spread}
                if not self.loss.classes:
                    as_amount = summarize(y[:, at], its[:, at], weight)
                    line |= {"MAD": as_amount.mad, "R2": as_amount.r2}
                if classes:
                    as_classes = class_scores(classes, y, its, weight)
                    line |= {"Log loss": as_classes.log_loss, "Accuracy": as_classes.accuracy, "AUC": as_classes.auc}
                lines.append(line)
        return pd.DataFrame(lines)

    def splits(self, outcomes: Mapping[int, Tried | Problem]) -> pd.DataFrame:
        lines = [
            [name, number + 1, *[math.nan] * 4, "failed"]
            if isinstance(one, Problem)
            else [name, number + 1, one.trained_on, len(one.held_out), *self._errors([one], at), ""]
            for at, name in enumerate(self.loss.outputs)
            for number, one in outcomes.items()
        ]
        return pd.DataFrame(lines, columns=["Output", "Split", "Training rows", "Held-out rows", *self._models, "Note"])

    def curve(self, done: Mapping[Split, Tried]) -> pd.DataFrame:
        """Every point is of the same held-out rows: those of the splits that were finished at every size."""
        shares, lines = sorted({split.share for split in done}), []
        numbers = [
            n for n in sorted({split.number for split in done}) if all(Split(n, share) in done for share in shares)
        ]
        for at, name in enumerate(self.loss.outputs):
            for share in shares if numbers and len(shares) > 1 else ():
                splits = [done[Split(number, share)] for number in numbers]
                rows = round(np.mean([split.trained_on for split in splits]))
                training = self.loss.error(np.mean([split.training_loss[at] for split in splits]))
                lines.append([name, rows, *self._errors(splits, at), training])
        return pd.DataFrame(lines, columns=["Output", "Training rows", *self._models, ON_TRAINING_ROWS])

    def margin(self, splits: list[Tried]) -> float:
        """Two standard errors of the network's error, as a share of it. Of several outputs, the largest."""
        (rows, predicted, weight), shares = self._pooled(splits), [0.0]
        for losses in self.loss.of_rows(self._dataset.y[rows], predicted[0]).T:
            if mean := np.average(losses, weights=weight):
                reach = 2 * standard_error(losses, weight, self._dataset.rows.units[rows])
                shares.append(self.loss.error(mean + reach) / self.loss.error(mean) - 1)
        return max(shares)

    def verdict(self, name: str, scores: pd.DataFrame, splits: pd.DataFrame) -> str:
        scores, splits = scores[scores["Output"] == name], splits[splits["Output"] == name].dropna()
        (network, line), rival = map(in_words, scores[self.loss.heading]), self._models[1].lower()
        if classes := self._dataset.classes:
            rows = open_rows(self._dataset)
            guess = classes.shares(self._dataset.y[rows], weights_of(self._dataset, rows)).max()
            sentence = (
                f"On rows that it had not seen, the network gets {name} right in {scores['Accuracy'].iloc[0]:.1%} of "
                f"them, against {guess:.1%} for always guessing the commonest. Its error ({self.loss.name}) is "
            )
        else:
            sentence = f"On rows that it had not seen, the network's typical error in {name} (RMSE) is "
        sentence += f"{network}, against {line} for {rival}."
        if len(splits) > 1:
            wins = (splits[NETWORK] < splits[self._models[1]]).sum()
            sentence += f" It is the better of the two in {wins:,} of {len(splits):,} splits."
        return sentence


def on_more_rows(name: str, curve: pd.DataFrame) -> str:
    errors = curve[NETWORK][curve["Output"] == name].tolist()
    if not errors or not errors[-2]:
        return ""
    gain = 1 - errors[-1] / errors[-2]
    if gain >= _WORTH_MORE_ROWS:
        return f"More rows would probably help with {name}: the last doubling of the rows cut its error by {gain:.0%}."
    effect = f"cut its error by only {gain:.1%}" if gain > 0 else "did not cut its error"
    return f"More rows alone would probably not help much with {name}: the last doubling of the rows {effect}."
