"""What the report says about a manual method's training."""

from collections.abc import Mapping

import numpy as np

from xlnn.data.dataset import Rows
from xlnn.network.stopping import History
from xlnn.reading.labels import in_words, listed
from xlnn.settings import Settings
from xlnn.training.manual.methods import NAMES
from xlnn.training.manual.start import Start
from xlnn.training.task import Log

_LARGE = 50


def divergence(settings: Settings) -> str:
    remedies = []
    if settings.method in ("backprop", "adam"):
        remedies.append(f"lower learning_rate from {settings.learning_rate:g} to {settings.learning_rate / 10:g}")
    if settings.method == "backprop" and settings.momentum > 0.6:
        remedies.append("lower momentum")
    remedies += [
        f"set {name} to standardization" for name in ("rescale", "rescale_target") if getattr(settings, name) == "none"
    ]
    if settings.start_from:
        remedies.append("check the weights in start_from")
    other = "adam" if settings.method == "levenberg_marquardt" else "levenberg_marquardt"
    remedies.append(f"set method to {other}")
    return f"Training diverged: its error grew without bound. To mend that, {', or '.join(remedies)}."


def summary(start: Start, settings: Settings, runs: int, judged_on: str) -> str:
    architecture = start.parts[0].architecture
    sizes = "-".join(map(str, architecture.sizes))
    hidden = f"{architecture.activations[0]} hidden neurons" if len(architecture.sizes) > 2 else "no hidden layer"
    what = f"A {sizes} network with {hidden} and a {architecture.output_activation} output"
    if len(start.parts) > 1:
        what = f"The stored model's {len(start.parts)} networks"
    if not settings.epochs:
        return f"{what}, with the starting weights as they are."
    how = f"trained {'on ' if start.weights is not None else ''}by {NAMES[settings.method]}"
    if "method" not in settings.given:
        how += ", the method that fits the settings given"
    choice = f"the {settings.keep} of {runs:,} runs"
    if settings.keep != "average":
        choice += f" by {judged_on} error"
    return f"{what}, {how}" + (f": {choice}." if runs > 1 else ".")


def pasted_notes(settings: Settings) -> list[str]:
    """For a table of weights that is used as it is: nothing in it says which units it was made for."""
    changes = ["rescale to none"] if settings.rescale != "none" else []
    if settings.output_activation == "linear" and settings.rescale_target != "none":
        changes.append("rescale_target to none")
    if settings.output_activation in ("sigmoid", "tanh") and settings.response_correction:
        changes.append("response_correction to 0")
    note = f"The weights act on rescaled values. If they were made for raw ones, set {listed(changes)}."
    return [note] if changes else []


def log(history: History, start: Start, subject: str) -> Log:
    errors = (np.array(list(history.squares.values())) * start.scales**2).mean(axis=2)
    by_partition = dict(zip(("training", "validation"), errors.T.tolist(), strict=False))
    subject = f"The errors of {subject} after each epoch."
    if len(start.targets) > 1 and not start.log_loss:
        subject += " The stopping rules weigh the outputs by their rescaled errors."
    return Log(list(history.squares), by_partition, history.kept, subject, start.log_loss)


def advice(settings: Settings, histories: Mapping[int, History], shown: History, training: Rows) -> list[str]:
    notes, null = [], shown.null
    if diverged := sum(history.rule == "diverged" for history in histories.values()):
        which = f"{diverged:,} of the {len(histories):,} runs" if settings.runs > 1 else "Training"
        notes.append(f"{which} diverged. A lower learning_rate may give a better model.")
    if len(histories) < settings.runs:
        notes.append(f"Only {len(histories):,} of the {settings.runs:,} runs were made before training was stopped.")
    if settings.epochs and not shown.kept and settings.start_from:
        remedy = " Try a much lower learning_rate." if settings.method in ("backprop", "adam") else ""
        notes.append(f"No epoch improved on the starting weights, so they were kept as they were.{remedy}")
    if settings.epochs and null and shown.squares[shown.kept][0].mean() > 0.99 * null:
        notes.append(
            "The model is no better than the mean, even on the training rows. The inputs may say nothing about the "
            "output; if they should, try method automatic, more epochs and patience, or another learning_rate."
        )
    if settings.epochs and settings.method in ("backprop", "adam"):
        notes += [
            f"With {name} set to none, values reach {in_words(largest)}, and {NAMES[settings.method]} learns poorly "
            f"from such large ones. Set {name} to standardization."
            for name, values in zip(("rescale", "rescale_target"), (training.x, training.y), strict=True)
            if getattr(settings, name) == "none" and (largest := float(np.abs(values).max())) > _LARGE
        ]
    regularized = settings.regularization and settings.method in ("levenberg_marquardt", "conjugate_gradient")
    if settings.epochs and regularized and settings.hidden and training.y.size < len(shown.weights):
        notes.append(
            "The network has more weights than there are training rows, so regularization keeps it from following "
            "every row. If the rows are an exact rule with no noise, set regularization to off."
        )
    if settings.epochs and settings.acceptable_error is not None and shown.rule != "acceptable_error":
        notes.append(
            f"Training ended before every row was within the acceptable_error of {settings.acceptable_error:g}. "
            "To go on for longer, raise epochs, and set patience, min_change and min_null_ratio to 0."
        )
    return notes
