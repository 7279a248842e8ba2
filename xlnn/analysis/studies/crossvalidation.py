"""The error of the settings' method over many splits of the rows, beside linear regression, and its learning curve."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlnn.analysis.baselines import linear_regression
from xlnn.analysis.studies.study import Work, check_size, open_rows, run_study, start_notes, train_on, weights_of
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset
from xlnn.data.splits import bootstrap, fold_of_row, hold_out, learns_from
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted, in_words
from xlnn.settings import Settings
from xlnn.training.fit import seed_of

NETWORK, LINE = "Neural network", "Linear regression"

_CURVE_SHARES = (0.5, 0.25, 0.125)
_CURVE_SPLITS = 5
_FEWEST_CURVE_ROWS = 5
_WORTH_MORE_ROWS = 0.03


@dataclass(frozen=True)
class CrossValidation:
    scores: pd.DataFrame
    """A row for each target and model, over all held-out rows. Spread is the deviation of the splits' RMSE."""
    splits: pd.DataFrame
    """A row for each target and split, with both models' RMSE."""
    learning_curve: pd.DataFrame
    """A row for each target and number of training rows. Empty when it is turned off."""
    scheme: str
    summary: list[str]
    notes: list[str]
    work: Work


class _Split(NamedTuple):
    number: int
    share: float = 1.0
    """Of its training rows that is used."""


class _Errors(NamedTuple):
    """Sums over the held-out rows. `squared` and `absolute` are (network and line, targets); the rest are by target."""

    trained_on: int
    held_out: int
    weight: float
    squared: Floats
    absolute: Floats
    about_mean: Floats
    training_mse: Floats


def crossvalidate(dataset: Dataset, settings: Settings, progress: Progress = quiet) -> CrossValidation:
    """On all rows but the test rows. Each split learns its own coding."""
    open_to_it, notes = dataset.rows.take(open_rows(dataset)), start_notes(settings)
    if dataset.time:
        notes.append(f"Each fold is a stretch of the later half of {dataset.time}, predicted from all rows before it.")
        settings = replace(settings, resampling="k_fold")
    elif dataset.group:
        notes.append(f"Each split holds out whole groups, by {dataset.group}.")
    rows, resampled = len(open_to_it), settings.resampling == "bootstrap"
    if rows < 4 or (not resampled and settings.folds > rows):
        mend = (
            "to cross-validate. Add rows" if rows < 4 else f"for {settings.folds:,} folds. Give folds at most {rows:,}"
        )
        raise Problem(f"The table has {counted(rows, 'row')} outside the test partition, too few {mend}.")
    # Rows that must stay together may allow fewer folds.
    most = int(fold_of_row(open_to_it, 3 if resampled else settings.folds, None).max()) + 1
    if most < (3 if resampled else 2):
        raise Problem("The rows are of too few different times, groups or values to cross-validate. Add rows.")
    settings = replace(settings, folds=most)
    repeats = settings.repeats if settings.resampling == "repeated" else 1
    count = settings.resamples if resampled else settings.folds * repeats
    check_size(count, "Lower resamples" if resampled else "Lower folds or repeats")
    shares = [share for share in _CURVE_SHARES if settings.learning_curve and share * rows / 2 >= _FEWEST_CURVE_ROWS]
    items = [_Split(number) for number in range(count)]
    items += [_Split(number, share) for share in shares for number in range(min(count, _CURVE_SPLITS))]
    seeded = replace(settings, seed=seed_of(settings), start_from=None)
    study = run_study(partial(_fit, dataset), items, seeded, progress)
    done = {split: errors for split, errors in study.results if isinstance(errors, _Errors)}
    whole = {split.number: errors for split, errors in done.items() if split.share == 1}
    failed = [(split, problem) for split, problem in study.results if isinstance(problem, Problem)]
    if not whole:
        raise failed[0][1]

    names = [target.name for target in dataset.targets]
    scores, curve = _scores(names, list(whole.values())), _curve(names, done if shares else {})
    splits = _splits(names, {split.number: outcome for split, outcome in study.results if split.share == 1})
    scheme = counted(count, "bootstrap sample") if resampled else f"{settings.folds:,} folds"
    scheme += f", cut {repeats:,} times," * (repeats > 1) + f" of {rows:,} rows"
    if failed:
        notes.append(
            f"{counted(len(failed), 'fit')} failed, and both models' figures leave those splits out. {failed[0][1]}"
        )
    if resampled:
        notes.append("A bootstrap sample holds only about 63% of the distinct rows, so its errors run high.")
    verdicts = [_verdict(name, scores, splits) for name in names] + [_outlook(name, curve) for name in names]
    summary = [*filter(None, verdicts), study.work.sentence]
    return CrossValidation(scores, splits, curve, scheme, summary, notes + study.work.notes, study.work)


def split_rows(dataset: Dataset, settings: Settings, number: int) -> tuple[Ints, Ints]:
    """The training and the held-out rows of one split."""
    positions = open_rows(dataset)
    rows = dataset.rows.take(positions)
    if settings.resampling == "bootstrap":
        learned, held_out = bootstrap(rows, np.random.default_rng([seed_of(settings), number]))
    else:
        repeat, fold = divmod(number, settings.folds)
        # Rows that are partitioned from the top down are in an order that matters, so neighbours stay in one fold.
        in_order = settings.partition_order == "sequential" and settings.resampling == "k_fold"
        of_row = fold_of_row(
            rows, settings.folds, None if in_order else np.random.default_rng([seed_of(settings), repeat])
        )
        learned = np.flatnonzero(learns_from(rows, of_row, fold))
        held_out = np.flatnonzero(of_row == fold)
    return positions[learned], positions[held_out]


def _fit(dataset: Dataset, split: _Split, settings: Settings) -> _Errors:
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

    x, y, weight, everything = dataset.x, dataset.y, weights_of(dataset, held_out), open_rows(dataset)
    line = linear_regression(dataset.inputs, dataset.rows.take(rows))
    errors = np.array([model.predict(x[held_out]), line(x[held_out])]) - y[held_out]
    about_mean = weight @ (y[held_out] - np.average(y[everything], 0, weights_of(dataset, everything))) ** 2
    about_mean *= np.ptp(y[everything], axis=0) > 0
    training = np.average((model.predict(x[learned]) - y[learned]) ** 2, 0, weights_of(dataset, learned))
    return _Errors(
        len(rows), len(held_out), weight.sum(), weight @ errors**2, weight @ np.abs(errors), about_mean, training
    )


def _scores(names: list[str], splits: list[_Errors]) -> pd.DataFrame:
    n = sum(split.weight for split in splits)
    squared, absolute = np.sum([(split.squared, split.absolute) for split in splits], axis=0)
    total = np.sum([split.about_mean for split in splits], axis=0)
    each = np.sqrt([split.squared / split.weight for split in splits])
    return pd.DataFrame(
        {
            "Output": name,
            "Model": model,
            "RMSE": math.sqrt(squared[which, at] / n),
            "Spread": each[:, which, at].std(ddof=1) if len(splits) > 1 else math.nan,
            "MAD": absolute[which, at] / n,
            "R2": 1 - squared[which, at] / total[at] if total[at] else math.nan,
        }
        for at, name in enumerate(names)
        for which, model in enumerate((NETWORK, LINE))
    )


def _splits(names: list[str], outcomes: dict[int, _Errors | Problem]) -> pd.DataFrame:
    rows = [
        [name, number + 1, *[math.nan] * 4, "failed"]
        if isinstance(one, Problem)
        else [name, number + 1, one.trained_on, one.held_out, *np.sqrt(one.squared[:, at] / one.weight), ""]
        for at, name in enumerate(names)
        for number, one in outcomes.items()
    ]
    return pd.DataFrame(rows, columns=["Output", "Split", "Training rows", "Held-out rows", NETWORK, LINE, "Note"])


def _curve(names: list[str], done: dict[_Split, _Errors]) -> pd.DataFrame:
    """Every point is of the same held-out rows: those of the splits that were finished at every size."""
    shares = sorted({split.share for split in done})
    numbers = [n for n in range(_CURVE_SPLITS) if all(_Split(n, share) in done for share in shares)]
    rows = []
    for at, name in enumerate(names):
        for share in shares if numbers and len(shares) > 1 else ():
            splits = [done[_Split(number, share)] for number in numbers]
            held_out = np.sqrt(sum(split.squared[:, at] for split in splits) / sum(split.weight for split in splits))
            training = math.sqrt(np.mean([split.training_mse[at] for split in splits]))
            rows.append([name, round(np.mean([split.trained_on for split in splits])), *held_out, training])
    return pd.DataFrame(rows, columns=["Output", "Training rows", NETWORK, LINE, "Network on its training rows"])


def _verdict(name: str, scores: pd.DataFrame, splits: pd.DataFrame) -> str:
    network, line = scores["RMSE"][scores["Output"] == name]
    own = splits[splits["Output"] == name].dropna()
    wins = f"{(own[NETWORK] < own[LINE]).sum():,} of {counted(len(own), 'split')}"
    return (
        f"On rows that it had not seen, the network's RMSE for {name} is {in_words(network)}, against {in_words(line)} "
        f"for linear regression. It is the better of the two in {wins}."
    )


def _outlook(name: str, curve: pd.DataFrame) -> str:
    errors = curve[NETWORK][curve["Output"] == name].tolist()
    if not errors or not errors[-2]:
        return ""
    gain = 1 - errors[-1] / errors[-2]
    if gain >= _WORTH_MORE_ROWS:
        return f"More rows would probably help with {name}: the last doubling of the rows cut its error by {gain:.0%}."
    effect = f"cut its error by only {gain:.1%}" if gain > 0 else "did not cut its error"
    return f"More rows alone would probably not help much with {name}: the last doubling of the rows {effect}."
