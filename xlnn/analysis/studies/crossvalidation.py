"""The error of the settings' method over many splits of the rows, beside a regression's, and its learning curve."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from xlnn.analysis.baselines import regression
from xlnn.analysis.studies.loss import Loss, loss_of
from xlnn.analysis.studies.split_scores import Judge, Split, Tried, on_more_rows
from xlnn.analysis.studies.study import Work, check_size, open_rows, run_study, start_notes, train_on, weights_of
from xlnn.arrays import Ints
from xlnn.data.dataset import Dataset, Rows
from xlnn.data.splits import bootstrap, fold_of_row, hold_out, learns_from
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted
from xlnn.settings import Settings
from xlnn.training.fit import seed_of

_FOLDS = 5
_SLOW_ROWS = 2_000
_CURVE_SHARES = (0.5, 0.25, 0.125)
_CURVE_SPLITS = 5
_FEWEST_CURVE_ROWS = 5
_ENOUGH_HELD_OUT, _ENOUGH_FOR_THE_CURVE = 7_500, 2_000
"""If fits are slow and the setting folds is blank, folds are tried only until so many rows, or groups, are held out."""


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
    done = {split: tried for split, tried in study.results if isinstance(tried, Tried)}
    whole = [tried for split, tried in done.items() if split.share == 1]
    failed = [problem for _, problem in study.results if isinstance(problem, Problem)]
    if not whole:
        raise failed[0]

    judge = Judge(dataset)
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
    summary += [*filter(None, (on_more_rows(name, curve) for name in judge.loss.outputs)), study.work.sentence]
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


def _plan(rows: Rows, count: int, may_shorten: bool, settings: Settings) -> list[Split]:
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
    return [*map(Split, numbers), *(Split(number, share) for share in shares for number in of_the_curve)]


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


def _fit(dataset: Dataset, split: Split, settings: Settings) -> Tried:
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

    rival, x = regression(dataset.inputs, dataset.rows.take(rows), dataset.classes), dataset.x[held_out]
    own = loss_of(dataset.targets).mean(
        dataset.y[learned], model.predict(dataset.x[learned]), weights_of(dataset, learned)
    )
    return Tried(len(rows), held_out, np.array([model.predict(x), rival(x)]), own)
