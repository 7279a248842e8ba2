"""Train the network that the settings describe, by the method that they name."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xlnn import limits
from xlnn.data.dataset import Rows
from xlnn.model import Model
from xlnn.network.stopping import History, why_stopped
from xlnn.parallel import run_fits
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet, stage
from xlnn.settings import Settings
from xlnn.training.align import align
from xlnn.training.manual.best_run import choose_runs, run_listings
from xlnn.training.manual.default_rate import workable_rate
from xlnn.training.manual.messages import advice, divergence, log, pasted_notes, summary
from xlnn.training.manual.methods import with_method
from xlnn.training.manual.out_of_fold import out_of_fold
from xlnn.training.manual.run import Run
from xlnn.training.manual.start import Start, find_start
from xlnn.training.task import OutOfFold, Task, Trained

# Past either of these, Adam gets further than Levenberg-Marquardt does in the same time.
_QUICK_WEIGHTS = 1500
_QUICK_PRODUCTS_AN_EPOCH = 2e10


class Diverged(Problem):
    """The error ran away before there was a model worth keeping."""


def train_manual(task: Task, is_fold: bool = False) -> Trained:
    """Classes get out-of-fold predictions even without intervals, since those calibrate them."""
    start = find_start(task)
    settings, notes = _fitting(task, start)
    if isinstance(task.start, np.ndarray) and not settings.epochs:
        notes += pasted_notes(settings)
    given = {"training": task.training, **task.watched}
    parts = {name: start.coded(rows) for name, rows in given.items()}
    run = Run(start, settings, parts["training"], parts.get("validation"), time.time() + settings.max_seconds)
    if (rate := workable_rate(run, task.seed)) < settings.learning_rate:
        notes.append(
            f"The default learning_rate of {settings.learning_rate:g} overshoots on this network, so {rate:g} was "
            "used. Give learning_rate to choose for yourself."
        )
        settings = replace(settings, learning_rate=rate)
        run = replace(run, settings=settings)
    histories, interrupted = _runs(run, task.seed, stage(task.progress, 0, 0.9))

    sound = {seed: history for seed, history in histories.items() if not _ran_away(history)}
    if not sound:
        raise Diverged(divergence(settings))
    kept = [list(sound)[position] for position in choose_runs(list(sound.values()), settings.keep)]
    members = [member for seed in kept for member in start.members(sound[seed].weights, 1 / len(kept))]
    shown = sound[kept[0]]
    model, errors = Model(start.coding, start.targets, tuple(members), link=start.link), tuple[OutOfFold, ...]()
    if (task.intervals or start.log_loss) and not is_fold:
        no_longer = replace(settings, epochs=max(shown.squares), given=settings.given | {"learning_rate"})
        model, errors, caveats = _for_intervals(
            model,
            replace(task, settings=no_longer, seed=kept[0]),
            0.0 if interrupted else run.deadline,
            settings.method == "levenberg_marquardt" and _is_slow(task, start),
        )
        notes += caveats
    return Trained(
        model,
        summary(start, settings, len(sound), "validation" if run.validation else "training"),
        why_stopped(shown, settings),
        log(shown, start, f"run {list(histories).index(kept[0]) + 1}" if settings.runs > 1 else "the network"),
        run_listings(start, histories, kept, parts) if settings.runs > 1 else (),
        [*notes, *advice(settings, histories, shown, run.training)],
        settings,
        interrupted,
        errors,
    )


def _for_intervals(
    model: Model, task: Task, deadline: float, is_slow: bool
) -> tuple[Model, tuple[OutOfFold, ...], list[str]]:
    """The model, the errors to make its intervals from, and notes. They are out of fold, if there is time."""
    if isinstance(task.start, Model):
        # Its weights have seen every fold already, so only its own intervals are honest.
        return replace(model, intervals=align(task.start, task.inputs, task.targets).intervals), (), []

    def refit(rows: Rows) -> Model:
        task.progress(0.95, "Measuring the intervals")
        settings = replace(task.settings, runs=1, max_seconds=deadline - time.time())
        trained = train_manual(replace(task, training=rows, settings=settings, progress=quiet), is_fold=True)
        if trained.interrupted or time.time() >= deadline:
            raise TimeoutError
        return trained.model

    if task.settings.epochs and time.time() < deadline:
        # A fold may lack a level, and a table of weights then has too many columns for it.
        with suppress(Problem, TimeoutError, KeyboardInterrupt):
            return *out_of_fold(model, task, refit, is_slow), []
    caveat = "The prediction intervals come from the errors of the training rows themselves, and may be too narrow."
    if model.gives_classes:
        caveat = "The probabilities were not checked on rows held out from training, and may be too sure."
        return model, (), [caveat] if task.settings.epochs else []
    return model, (OutOfFold(task.training, model.predict(task.training.x)),), [caveat] if task.settings.epochs else []


def _fitting(task: Task, start: Start) -> tuple[Settings, list[str]]:
    """The settings, checked against the rows and the size of the network."""
    settings = task.settings
    if settings.error_partition == "validation" and "validation" not in task.watched:
        raise Problem(
            "The setting error_partition is validation, but there are no validation rows. "
            "Give the partition some, or set error_partition to training."
        )
    total = sum(part.architecture.count for part in start.parts)
    if total * settings.runs > limits.WEIGHTS:
        raise Problem(
            f"{settings.runs:,} runs of {total:,} weights are past the limit of {limits.WEIGHTS:,} weights. "
            "Lower runs, or give hidden fewer neurons."
        )
    if settings.method != "levenberg_marquardt" or not settings.epochs:
        return settings, []
    count = max(part.architecture.count for part in start.parts)
    regression = len(start.parts[0].architecture.sizes) == 2 and count <= limits.LEVENBERG_MARQUARDT_WEIGHTS
    if _is_slow(task, start) and not regression and not settings.given & {"method", "regularization"}:
        note = f"Adam was used, because Levenberg-Marquardt would be slow for {total:,} weights on these rows."
        return with_method(settings, "adam"), [note]
    if count > limits.LEVENBERG_MARQUARDT_WEIGHTS:
        raise Problem(
            f"The network has {count:,} weights, and Levenberg-Marquardt takes at most "
            f"{limits.LEVENBERG_MARQUARDT_WEIGHTS:,}. Set method to adam or conjugate_gradient, or train a "
            "smaller network."
        )
    return settings, []


def _is_slow(task: Task, start: Start) -> bool:
    """For Levenberg-Marquardt, of which an epoch costs rows × weights²."""
    counts = [part.architecture.count for part in start.parts]
    return max(counts) > _QUICK_WEIGHTS or task.training.y.size * max(counts) * sum(counts) > _QUICK_PRODUCTS_AN_EPOCH


def _runs(run: Run, seed: int, progress: Progress) -> tuple[dict[int, History], bool]:
    """The runs by seed, and whether the user stopped them.

    The first runs here: it shows how long the others take, and gives Ctrl+C something to keep.
    """
    count, began = run.settings.runs, time.time()
    first = run(seed, stage(progress, 0, 1 / count))
    histories = {seed: first}
    if count == 1 or first.rule in ("interrupted", "max_seconds"):
        return histories, first.rule == "interrupted"
    seeds = [(seed + later) % 2**32 for later in range(1, count)]
    others = run_fits(run, seeds, seconds=(time.time() - began) * len(seeds), workers=run.settings.workers)
    try:
        for later, history in zip(seeds, others, strict=True):
            # An unfinished run would spoil the median and the average.
            if history.rule in ("interrupted", "max_seconds"):
                return histories, history.rule == "interrupted"
            histories[later] = history
            progress(len(histories) / count, f"Run {len(histories):,} of {count:,}")
    except KeyboardInterrupt:
        return histories, True
    return histories, False


def _ran_away(history: History) -> bool:
    return history.rule == "diverged" and not (history.kept and history.squares[history.kept][0].mean() < history.null)
