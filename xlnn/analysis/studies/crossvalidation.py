"""The error of the settings' method over many splits of the rows, beside a regression's, and its learning curve."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlnn.analysis.baselines import linear_regression
from xlnn.analysis.scores import class_scores
from xlnn.analysis.studies.loss import Loss, loss_of, standard_error
from xlnn.analysis.studies.study import Work, check_size, open_rows, run_study, start_notes, train_on, weights_of
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset, Rows
from xlnn.data.splits import bootstrap, fold_of_row, hold_out, learns_from
from xlnn.output_kind import summarize
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted, in_words
from xlnn.settings import Settings
from xlnn.training.fit import seed_of
from xlnn.training.logistic import logistic_regression

NETWORK, ON_TRAINING_ROWS = "Neural network", "Network on its training rows"

_FOLDS = 5
_SLOW_ROWS = 2_000
_CURVE_SHARES = (0.5, 0.25, 0.125)
_CURVE_SPLITS = 5
_FEWEST_CURVE_ROWS = 5
_WORTH_MORE_ROWS = 0.03
_ENOUGH_HELD_OUT, _ENOUGH_FOR_THE_CURVE = 7_500, 2_000
"""Rows, or groups. Where fits are slow and folds is blank, no more folds are tried than hold out so many."""


@dataclass(frozen=True)
class CrossValidation:
    scores: pd.DataFrame
    """A row for each output and model, over all held-out rows. Spread is the deviation of the splits' errors."""
    splits: pd.DataFrame
    """A row for each output and split, with both models' errors."""
    learning_curve: pd.DataFrame
    """A row for each output and number of training rows. Empty when it is turned off."""
    loss: Loss
    scheme: str
    summary: list[str]
    notes: list[str]
    work: Work


class _Split(NamedTuple):
    number: int
    share: float = 1.0
    """Of its training rows that is used."""


class _Tried(NamedTuple):
    trained_on: int
    held_out: Ints
    predicted: Floats
    """(network and regression, held-out rows, targets)."""
    training_loss: Floats
    """(outputs,): the network's."""


def crossvalidate(dataset: Dataset, settings: Settings, progress: Progress = quiet) -> CrossValidation:
    """On all rows but the test rows. Each split learns its own coding."""
    rows, notes = dataset.rows.take(open_rows(dataset)), start_notes(settings)
    if dataset.time:
        notes.append(f"Each fold is a stretch of the later half of {dataset.time}, predicted from all rows before it.")
        settings = replace(settings, resampling="k_fold")
    elif dataset.group:
        notes.append(f"Each split holds out whole groups, by {dataset.group}.")
    folds = _possible_folds(rows, settings)
    count, scheme = _scheme(folds, settings)
    is_slow = settings.method == "automatic" and settings.effort != "quick" and len(rows) > _SLOW_ROWS
    may_shorten = is_slow and settings.resampling == "k_fold" and settings.folds is None
    plan = _plan(rows, count, may_shorten, settings)
    seeded = replace(settings, folds=folds, seed=seed_of(settings), start_from=None)
    study = run_study(partial(_fit, dataset), plan, seeded, progress, is_slow=is_slow)
    done = {split: tried for split, tried in study.results if isinstance(tried, _Tried)}
    whole = [tried for split, tried in done.items() if split.share == 1]
    failed = [problem for _, problem in study.results if isinstance(problem, Problem)]
    if not whole:
        raise failed[0]

    judge = _Judge(dataset)
    scores, curve = judge.scores(whole), judge.curve(done)
    splits = judge.splits({split.number: outcome for split, outcome in study.results if split.share == 1})
    if (planned := sum(split.share == 1 for split in plan)) < count:
        scheme = f"{planned} of {scheme}"
        notes.append(
            f"To save time on so long a table, only {scheme} {'was' if planned == 1 else 'were'} held out. That leaves "
            f"the error unsure by about {judge.margin(whole):.1%} of itself. To try them all, set folds to {folds}."
        )
    if failed:
        notes.append(
            f"{counted(len(failed), 'fit')} failed, and both models' figures leave those splits out. {failed[0]}"
        )
    if settings.resampling == "bootstrap":
        notes.append("A bootstrap sample holds only about 63% of the distinct rows, so its errors run high.")
    summary = [judge.verdict(name, scores, splits) for name in judge.loss.outputs]
    summary += [*filter(None, (_outlook(name, curve) for name in judge.loss.outputs)), study.work.sentence]
    scheme += f" of {len(rows):,} rows"
    return CrossValidation(scores, splits, curve, judge.loss, scheme, summary, notes + study.work.notes, study.work)


def _possible_folds(rows: Rows, settings: Settings) -> int:
    """Rows that must stay together may allow fewer than were asked for."""
    resampled, asked = settings.resampling == "bootstrap", settings.folds or _FOLDS
    if len(rows) < 4 or (not resampled and asked > len(rows)):
        mend = "to cross-validate. Add rows"
        if len(rows) >= 4:
            mend = f"for {asked:,} folds. Give folds at most {len(rows):,}"
        raise Problem(f"The table has {counted(len(rows), 'row')} outside the test partition, too few {mend}.")
    most = int(fold_of_row(rows, 3 if resampled else asked, None).max()) + 1
    if most < (3 if resampled else 2):
        raise Problem("The rows are of too few different times, groups or values to cross-validate. Add rows.")
    return most


def _scheme(folds: int, settings: Settings) -> tuple[int, str]:
    """The number of splits, and what they are in words."""
    if settings.resampling == "bootstrap":
        check_size(settings.resamples, "Lower resamples")
        return settings.resamples, counted(settings.resamples, "bootstrap sample")
    repeats = settings.repeats if settings.resampling == "repeated" else 1
    check_size(folds * repeats, "Lower folds or repeats")
    return folds * repeats, f"{folds:,} folds, cut {repeats:,} times," if repeats > 1 else f"{folds:,} folds"


def _plan(rows: Rows, count: int, may_shorten: bool, settings: Settings) -> list[_Split]:
    """The fits to make, the slowest first."""
    shares = [
        share for share in _CURVE_SHARES if settings.learning_curve and share * len(rows) / 2 >= _FEWEST_CURVE_ROWS
    ]
    numbers = range(count)
    of_the_curve = numbers[:_CURVE_SPLITS]
    if may_shorten:
        in_a_fold = rows.unit_count / count
        # One stretch of rows that are in order cannot stand for the others.
        if rows.time is None and settings.partition_order != "sequential":
            numbers = numbers[: math.ceil(_ENOUGH_HELD_OUT / in_a_fold)]
        of_the_curve = numbers[-math.ceil(_ENOUGH_FOR_THE_CURVE / in_a_fold) :]
        if in_a_fold >= _ENOUGH_HELD_OUT:
            shares = shares[:1]
    return [*map(_Split, numbers), *(_Split(number, share) for share in shares for number in of_the_curve)]


def split_rows(dataset: Dataset, settings: Settings, number: int) -> tuple[Ints, Ints]:
    """The training and the held-out rows of one split."""
    positions = open_rows(dataset)
    rows = dataset.rows.take(positions)
    if settings.resampling == "bootstrap":
        learned, held_out = bootstrap(rows, np.random.default_rng([seed_of(settings), number]))
    else:
        folds = settings.folds or _FOLDS
        repeat, fold = divmod(number, folds)
        # Rows that are partitioned from the top down are in an order that matters, so neighbours stay in one fold.
        in_order = settings.partition_order == "sequential" and settings.resampling == "k_fold"
        of_row = fold_of_row(rows, folds, None if in_order else np.random.default_rng([seed_of(settings), repeat]))
        learned = np.flatnonzero(learns_from(rows, of_row, fold))
        held_out = np.flatnonzero(of_row == fold)
    return positions[learned], positions[held_out]


def _fit(dataset: Dataset, split: _Split, settings: Settings) -> _Tried:
    seed = seed_of(settings)
    rows, held_out = split_rows(dataset, settings, split.number)
    rng = np.random.default_rng([seed, split.number, 1])

    def parted(rows: Ints, share: float) -> tuple[Ints, Ints]:
        distinct = np.unique(rows)
        is_held = np.isin(rows, distinct[hold_out(dataset.rows.take(distinct), share, rng)[1]])
        return rows[~is_held], rows[is_held]

    # The rows of a single group or time cannot be parted.
    if len(some := parted(rows, split.share)[1]):
        rows = some
    # Early stopping and the choice among runs get rows of their own, since the held-out ones must steer nothing.
    steered = settings.error_partition == "validation" or (settings.runs > 1 and settings.keep != "average")
    learned, watched = parted(rows, 0.25 if steered else 0)
    model = train_on(dataset, settings, seed, learned, np.unique(watched)).model

    training, x = dataset.rows.take(rows), dataset.x[held_out]
    if dataset.classes:
        regression = logistic_regression(dataset.inputs, training, dataset.classes)
    else:
        regression = linear_regression(dataset.inputs, training)
    own = loss_of(dataset.targets).mean(
        dataset.y[learned], model.predict(dataset.x[learned]), weights_of(dataset, learned)
    )
    return _Tried(len(rows), held_out, np.array([model.predict(x), regression(x)]), own)


class _Judge:
    """Makes the tables and the verdict from the splits' predictions."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.loss = dataset, loss_of(dataset.targets)
        self._models = NETWORK, "Logistic regression" if dataset.classes else "Linear regression"

    def _pooled(self, splits: Iterable[_Tried]) -> tuple[Ints, Floats, Floats]:
        """The held-out rows of all the splits, both models' predictions for them, and their weights."""
        held_out, predicted = zip(*((split.held_out, split.predicted) for split in splits), strict=True)
        rows = np.concatenate(held_out)
        return rows, np.concatenate(predicted, axis=1), weights_of(self._dataset, rows)

    def _errors(self, splits: Iterable[_Tried], output: int) -> list[float]:
        """Of each model."""
        rows, predicted, weight = self._pooled(splits)
        return [self.loss.error(self.loss.mean(self._dataset.y[rows], its, weight)[output]) for its in predicted]

    def scores(self, splits: list[_Tried]) -> pd.DataFrame:
        (rows, predicted, weight), lines = self._pooled(splits), []
        y, classes = self._dataset.y[rows], self._dataset.classes
        for at, name in enumerate(self.loss.outputs):
            spreads = pd.DataFrame([self._errors([split], at) for split in splits]).std()
            for model, error, spread, its in zip(
                self._models, self._errors(splits, at), spreads, predicted, strict=True
            ):
                line = {"Output": name, "Model": model, self.loss.heading: error, "Spread": spread}
                if not self.loss.classes:
                    as_amount = summarize(y[:, at], its[:, at], weight)
                    line |= {"MAD": as_amount.mad, "R2": as_amount.r2}
                if classes:
                    as_classes = class_scores(classes, y, its, weight)
                    line |= {"Log loss": as_classes.log_loss, "Accuracy": as_classes.accuracy, "AUC": as_classes.auc}
                lines.append(line)
        return pd.DataFrame(lines)

    def splits(self, outcomes: Mapping[int, _Tried | Problem]) -> pd.DataFrame:
        lines = [
            [name, number + 1, *[math.nan] * 4, "failed"]
            if isinstance(one, Problem)
            else [name, number + 1, one.trained_on, len(one.held_out), *self._errors([one], at), ""]
            for at, name in enumerate(self.loss.outputs)
            for number, one in outcomes.items()
        ]
        return pd.DataFrame(lines, columns=["Output", "Split", "Training rows", "Held-out rows", *self._models, "Note"])

    def curve(self, done: Mapping[_Split, _Tried]) -> pd.DataFrame:
        """Every point is of the same held-out rows: those of the splits that were finished at every size."""
        shares, lines = sorted({split.share for split in done}), []
        numbers = [
            n for n in sorted({split.number for split in done}) if all(_Split(n, share) in done for share in shares)
        ]
        for at, name in enumerate(self.loss.outputs):
            for share in shares if numbers and len(shares) > 1 else ():
                splits = [done[_Split(number, share)] for number in numbers]
                rows = round(np.mean([split.trained_on for split in splits]))
                training = self.loss.error(np.mean([split.training_loss[at] for split in splits]))
                lines.append([name, rows, *self._errors(splits, at), training])
        return pd.DataFrame(lines, columns=["Output", "Training rows", *self._models, ON_TRAINING_ROWS])

    def margin(self, splits: list[_Tried]) -> float:
        """Two standard errors of the network's error, as a share of it. Of several outputs, the largest."""
        (rows, predicted, weight), shares = self._pooled(splits), [0.0]
        for losses in self.loss.of_rows(self._dataset.y[rows], predicted[0]).T:
            if mean := np.average(losses, weights=weight):
                reach = 2 * standard_error(losses, weight, self._dataset.rows.units[rows])
                shares.append(self.loss.error(mean + reach) / self.loss.error(mean) - 1)
        return max(shares)

    def verdict(self, name: str, scores: pd.DataFrame, splits: pd.DataFrame) -> str:
        scores, splits = scores[scores["Output"] == name], splits[splits["Output"] == name].dropna()
        (network, regression), rival = map(in_words, scores[self.loss.heading]), self._models[1].lower()
        if classes := self._dataset.classes:
            rows = open_rows(self._dataset)
            guess = np.average(classes.probabilities(self._dataset.y[rows]), 0, weights_of(self._dataset, rows)).max()
            sentence = (
                f"On rows that it had not seen, the network gets {name} right in {scores['Accuracy'].iloc[0]:.1%} of "
                f"them, against {guess:.1%} for always guessing the commonest. Its error ({self.loss.name}) is "
            )
        else:
            sentence = f"On rows that it had not seen, the network's typical error in {name} (RMSE) is "
        sentence += f"{network}, against {regression} for {rival}."
        if len(splits) > 1:
            wins = (splits[NETWORK] < splits[self._models[1]]).sum()
            sentence += f" It is the better of the two in {wins:,} of {len(splits):,} splits."
        return sentence


def _outlook(name: str, curve: pd.DataFrame) -> str:
    errors = curve[NETWORK][curve["Output"] == name].tolist()
    if not errors or not errors[-2]:
        return ""
    gain = 1 - errors[-1] / errors[-2]
    if gain >= _WORTH_MORE_ROWS:
        return f"More rows would probably help with {name}: the last doubling of the rows cut its error by {gain:.0%}."
    effect = f"cut its error by only {gain:.1%}" if gain > 0 else "did not cut its error"
    return f"More rows alone would probably not help much with {name}: the last doubling of the rows {effect}."
