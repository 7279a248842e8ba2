"""The one loop that runs any trainer until a stopping rule fires."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xlnn.arrays import Floats
from xlnn.network.gradients import Epoch, Trainer, log_losses
from xlnn.progress import Progress
from xlnn.settings import Settings

LAST_STATES = 11
"""The final state and the ten epochs before it."""

_DIVERGED = 1000.0
"""An error this many times that of both the starting weights and the mean has run away."""


@dataclass
class History:
    """One network's training. Epoch 0 is the starting weights; it counts only where they were given."""

    weights: Floats
    kept: int = 0
    error: float = np.inf
    """The watched MSE of the kept weights, in rescaled units."""
    rule: str = "epochs"
    """The setting that ended training, or converged, diverged or interrupted."""
    squares: dict[int, Floats] = field(default_factory=dict)
    """By epoch: the (partitions, outputs) mean squared errors, in rescaled units; training, then any validation."""
    null: float = 0.0
    """The training rows' loss when their mean is guessed."""
    last: deque[tuple[int, Floats]] = field(default_factory=lambda: deque(maxlen=LAST_STATES))


@dataclass(frozen=True)
class Stopping:
    settings: Settings
    y: Floats
    """The rescaled (rows, outputs) targets of the training rows."""
    validation_y: Floats
    """Likewise; it may have no rows."""
    validation_outputs: Callable[[Floats], Floats]
    """From flat weights."""
    scales: Floats
    """What one rescaled unit of each output is in its own units."""
    deadline: float
    """By the clock on the wall, which worker processes share."""
    weights: tuple[Floats | None, Floats | None] = None, None
    """How much each training row, and each validation row, counts."""
    log_loss: bool = False
    """Whether the log loss takes the place of the squared error."""

    def run(self, trainer: Trainer, start: Epoch, start_counts: bool, progress: Progress) -> History:
        settings = self.settings
        on_validation = settings.error_partition == "validation"
        watched = self.validation_y if on_validation else self.y
        weight = self.weights[on_validation]
        null = float(self.losses(np.average(self.y, 0, self.weights[0]) - watched, weight).mean())
        variance = float(self.losses(np.average(watched, 0, weight) - watched, weight).mean())
        history, epoch, state, previous = History(start.weights), 0, start, np.inf
        ceiling = _DIVERGED * max(float(np.mean(start.errors**2)), float(self.y.var(axis=0).mean()), 1e-12)
        history.null = float(self.losses(self.y.mean(axis=0) - self.y, None).mean())
        try:
            while True:
                squares = self._squares(state)
                mses = (squares.sum(axis=1) / squares.shape[1]).tolist()
                error = mses[on_validation]
                if not (math.isfinite(state.weights @ state.weights + mses[-1]) and mses[0] <= ceiling):
                    history.rule = "diverged"
                    break
                if epoch or start_counts or not settings.epochs:
                    history.squares[epoch] = squares
                    history.last.append((epoch, state.weights))
                    acceptable = self._acceptable(state.errors)
                    if error < history.error or acceptable:
                        history.weights, history.kept, history.error = state.weights, epoch, error
                    fired = {
                        "acceptable_error": acceptable,
                        "r2_threshold": settings.r2_threshold is not None
                        and error <= (1 - settings.r2_threshold) * variance,
                        "min_null_ratio": error < settings.min_null_ratio * null,
                        # Against the epoch before, since a noisy error often passes its best by a hair.
                        "min_change": history.kept == epoch and previous - error < settings.min_change * previous,
                        "patience": 0 < settings.patience <= epoch - history.kept,
                        "epochs": epoch >= settings.epochs,
                        "max_seconds": time.time() >= self.deadline,
                    }
                    if not settings.epochs:
                        break
                    if epoch and any(fired.values()):
                        history.rule = next(rule for rule, holds in fired.items() if holds)
                        break
                    previous = error
                progress(epoch / settings.epochs, f"Epoch {epoch + 1:,}")
                epoch, state = epoch + 1, next(trainer)
        except StopIteration:
            history.rule = "converged"
        except KeyboardInterrupt:
            if not history.squares:
                raise
            history.rule = "interrupted"
        if not history.squares:
            history.squares[0] = self._squares(start)
        return history

    def _squares(self, state: Epoch) -> Floats:
        errors = [state.errors]
        if len(self.validation_y):
            errors.append(self.validation_outputs(state.weights) - self.validation_y)
        return np.array(list(map(self.losses, errors, self.weights)))

    def losses(self, errors: Floats, weight: Floats | None) -> Floats:
        """The mean squared error of each output, or the one log loss."""
        return _mean_squares(np.sqrt(log_losses(errors)) if self.log_loss else errors, weight)

    def _acceptable(self, errors: Floats) -> bool:
        limit = self.settings.acceptable_error
        return limit is not None and bool(np.abs(errors * self.scales).max() <= limit)


def _mean_squares(errors: Floats, weight: Floats | None) -> Floats:
    """For each output."""
    return np.asarray(
        np.vecdot(errors.T, errors.T) / len(errors) if weight is None else weight @ errors**2 / weight.sum()
    )


def why_stopped(history: History, settings: Settings) -> str:
    """In a sentence that names the rule."""
    watched = f"the {settings.error_partition} error"
    reason = {
        "acceptable_error": f"no training row was further off than {settings.acceptable_error or 0:g}",
        "r2_threshold": f"the {settings.error_partition} R² reached {settings.r2_threshold or 0:g}",
        "min_null_ratio": f"{watched} fell below {settings.min_null_ratio:g} of that of predicting the mean",
        "min_change": f"{watched} improved by less than {settings.min_change:g} of itself",
        "patience": f"{settings.patience:,} epochs in a row brought no new best of {watched}",
        "epochs": f"it had run the {settings.epochs:,} epochs that it was given",
        "max_seconds": f"it had used its {settings.max_seconds:g} seconds",
        "converged": "no step could lower the error any further",
        "diverged": "the error then began to grow without bound",
        "interrupted": "you stopped it",
    }[history.rule]
    return (
        f"Training stopped after epoch {max(history.squares):,}, because {reason} ({history.rule}). "
        f"The weights of epoch {history.kept:,} were kept."
    )
