"""One run of a manual method: one seed, from the starting weights to a stopping rule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows
from xlnn.network.adam import adam
from xlnn.network.architecture import Architecture
from xlnn.network.backprop import backprop
from xlnn.network.conjugate_gradient import conjugate_gradient
from xlnn.network.gradients import Epoch, Trainer
from xlnn.network.layers import ACTIVATIONS, forward
from xlnn.network.levenberg_marquardt import levenberg_marquardt
from xlnn.network.standard_units import in_standard_units
from xlnn.network.stopping import History, Stopping
from xlnn.progress import Progress, quiet
from xlnn.settings import Settings
from xlnn.training.manual.start import Start


@dataclass(frozen=True)
class Run:
    start: Start
    settings: Settings
    training: Rows
    """Coded and rescaled, as are the validation rows."""
    validation: Rows | None
    deadline: float

    def __call__(self, seed: int, progress: Progress = quiet) -> History:
        start, x, y = self.start, self.training.x, self.training.y
        w = start.weights
        if w is None:
            w = start.parts[0].architecture.initial_weights(x, y, np.random.default_rng(seed))
        validation = self.validation or Rows(x[:0], y[:0])
        outputs, weights = partial(start.outputs, coded=validation.x), (self.training.weight, validation.weight)
        stopping = Stopping(
            self.settings, y, validation.y, outputs, start.scales, self.deadline, weights, start.log_loss
        )
        # Overflow is how training diverges, and the stopping loop reports that.
        with np.errstate(all="ignore"):
            first = Epoch(w, start.outputs(w, x) - y)
            return stopping.run(self._trainer(first), first, start.weights is not None, progress)

    def _trainer(self, first: Epoch) -> Trainer:
        """Each of a stored model's members learns to close its share of the model's error, all in step."""
        parts, x = self.start.parts, self.training.x
        if self.start.weights is None or parts[0].architecture.log_loss:
            yield from _method(parts[0].architecture, first.weights, self.training, self.settings)
            return
        shares = [part.share(x) for part in parts]
        # For classes, that is the step in the sums which cannot overshoot (Böhning 1992).
        missed = first.errors * {"linear": 1, "sigmoid": 4, "softmax": 2}[self.start.link]
        shortfall, sums = missed / sum(shares), self.start.sums(first.weights, x)
        latest, trainers = [], []
        for part, w in zip(parts, self.start.split(first.weights), strict=True):
            taken = part.taken(x)
            goal = forward(part.architecture.network(w), taken) - shortfall
            latest.append(Epoch(w, shortfall))
            trainers.append(_method(part.architecture, w, Rows(taken, goal, self.training.weight), self.settings))
        for epochs in zip_longest(*trainers):
            latest = [new or old for new, old in zip(epochs, latest, strict=True)]
            errors = np.sum([share * own.errors for share, own in zip(shares, latest, strict=True)], axis=0)
            if self.start.log_loss:
                errors = ACTIVATIONS[self.start.link](sums + errors - missed) - self.training.y
            yield Epoch(np.concatenate([own.weights for own in latest]), errors)


def _method(architecture: Architecture, w: Floats, rows: Rows, settings: Settings) -> Trainer:
    x, y = rows.x, rows.y
    if settings.method in ("backprop", "adam"):
        return (backprop if settings.method == "backprop" else adam)(architecture, w, x, y, settings, rows.weight)
    # With no hidden layer the network is a regression, and should give that regression's own answer.
    # For classes there may be none: where a line parts them, its weights would grow without end.
    bayesian = settings.regularization and (len(architecture.sizes) > 2 or architecture.log_loss)
    method: Callable[[Architecture, Floats, Floats, Floats], Trainer] = (
        partial(conjugate_gradient, bayesian=bayesian, weight=rows.weight)
        if settings.method == "conjugate_gradient"
        else partial(levenberg_marquardt, bayesian=bayesian, caution=2.0, weight=rows.weight)
    )
    # These two have no step size for the user to suit to the values, so they must cope with any scale.
    if "none" in (settings.rescale, settings.rescale_target, *(coding for coding, *_ in settings.coding.values())):
        return in_standard_units(method, architecture, w, x, y)
    return method(architecture, w, x, y)
