"""Short trials of backpropagation's default rate, which suits a few sigmoid neurons and overshoots on most others."""

import math
from dataclasses import replace

from xlnn.training.manual.run import Run

_ROWS = 2000
_EPOCHS = 5
_MOST_CUTS = 3
_CLEARLY_LOWER = 0.75
"""In so few epochs a lower rate learns less, unless the higher one overshoots."""


def workable_rate(run: Run, seed: int) -> float:
    """The run's rate, divided by ten for as long as that gives a clearly lower error on the training rows.

    A rate that the user gave stays, as does the default for given weights, on which a lower one always looks better.
    """
    settings, rate = run.settings, run.settings.learning_rate
    by_default = settings.method == "backprop" and "learning_rate" not in settings.given
    if not by_default or not settings.epochs or run.start.weights is not None:
        return rate
    every = math.ceil(len(run.training.y) / _ROWS)
    sample = run.training.take(slice(None, None, every))
    brief = replace(settings, epochs=_EPOCHS, error_partition="training")

    def error_at(rate: float) -> float:
        history = replace(run, settings=replace(brief, learning_rate=rate), training=sample, validation=None)(seed)
        if history.rule == "interrupted":
            raise KeyboardInterrupt
        return math.inf if history.rule == "diverged" else history.error

    error = error_at(rate)
    for _ in range(_MOST_CUTS):
        lower = error_at(rate / 10)
        if _CLEARLY_LOWER * error <= lower and math.isfinite(error):
            break
        rate, error = rate / 10, lower
    return rate
