"""Settings for the network, its training and when that stops. The plain defaults are those of backprop."""

from dataclasses import dataclass

from xlnn.settings.declare import Group, unless, when
from xlnn.settings.kinds import SEED, Choice, Kind, Layers, Names, Number, Share, Switch, Whole

network, training, stopping = Group("Network"), Group("Training"), Group("Stopping")

METHODS = ("automatic", "levenberg_marquardt", "backprop", "adam", "conjugate_gradient")
"""When no method is given, the first of these that takes all the given settings is used."""

_MANUAL = unless("method", "automatic")
_AUTOMATIC = when("method", "automatic")
_BACKPROP = when("method", "backprop")
_STEPPING = when("method", "backprop", "adam")
_POSITIVE = Number(0, above_low=True)


@dataclass(frozen=True)
class NetworkSettings:
    method: str = network(
        "Training method", "automatic", Choice(*METHODS), "Automatic chooses everything else from the training rows."
    )
    effort: str = network(
        "How hard to try",
        "standard",
        Choice("standard", "quick", "thorough"),
        "Quick for a first look. Thorough takes longer, and usually errs less.",
        _AUTOMATIC,
    )
    max_weights: int | None = network(
        "Largest model",
        None,
        Whole(1),
        "The most weights in the model. Blank: the smallest model that loses no more than 1%.",
        _AUTOMATIC,
    )
    rises: tuple[str, ...] = network(
        "Inputs that raise it",
        (),
        Names(),
        "Inputs with which the prediction may only rise.",
        _AUTOMATIC,
        on_sheet=False,
    )
    falls: tuple[str, ...] = network(
        "Inputs that lower it",
        (),
        Names(),
        "Inputs with which the prediction may only fall.",
        _AUTOMATIC,
        on_sheet=False,
    )
    hidden: tuple[int, ...] = network(
        "Hidden layers", (8,), Layers(), "Neurons in each hidden layer, such as 8,4. 0 for none.", _MANUAL
    )
    hidden_activation: str = network(
        "Hidden activation",
        "sigmoid",
        Choice("sigmoid", "tanh", "relu", "linear"),
        "The curve of the hidden neurons.",
        _MANUAL,
    )
    output_activation: str = network(
        "Output activation",
        "linear",
        Choice("linear", "sigmoid", "tanh", "softmax"),
        "The curve of the output neurons. Softmax is for outputs that sum to 1, and classes always get it.",
        _MANUAL,
    )
    bias: str = network(
        "Bias weights", "on", Choice("on", "off", "hidden", "output"), "Which layers have a bias: on is all.", _MANUAL
    )
    seed: int | None = network("Random seed", 12345, SEED, "The seed of the starting weights. Blank takes the clock.")
    start_from: str | None = network(
        "Starting weights", None, Kind(), "Go on from `stored`, or from a range or file of weights.", _MANUAL
    )
    refit: bool | None = network(
        "Finish on all rows",
        None,
        Switch(),
        "Train the final model on all rows. Blank: only with a time or groups.",
    )
    workers: int = network(
        "Processor cores", 0, Whole(0, 4096), "Cores to use; 0 is all. The result is the same for any number."
    )

    regularization: bool = training(
        "Regularization",
        True,
        Switch(),
        "Bayesian: keeps the weights as small as the rows allow, against overfitting.",
        when("method", "levenberg_marquardt", "conjugate_gradient"),
    )
    learning_rate: float = training(
        "Learning rate", 0.1, _POSITIVE, "The size of each step.", _STEPPING, by_method={"adam": 0.02}
    )
    momentum: float = training(
        "Momentum", 0.6, Number(0, 1), "The share of the last step that carries into the next.", _BACKPROP
    )
    weight_decay: float = training(
        "Weight decay",
        0.0,
        Number(0, 1),
        "The share that every weight loses each epoch.",
        _STEPPING,
        by_method={"adam": 0.003},
    )
    error_tolerance: float = training(
        "Error tolerance", 0.01, Number(0), "A row with no larger error than this is skipped.", _BACKPROP
    )
    response_correction: float = training(
        "Response correction",
        0.01,
        Number(0, 1),
        "The margin, as a share of the range, that keeps the output off the curve's limits.",
        _MANUAL,
        when("output_activation", "sigmoid", "tanh"),
    )
    order: str = training(
        "Order of the rows", "random", Choice("random", "original"), "The order of the rows in an epoch.", _STEPPING
    )
    order_seed: int = training(
        "Seed of the order", 12345, SEED, "The seed of that order.", _STEPPING, when("order", "random")
    )
    batch_size: int | str = training(
        "Batch size", 1, Whole(1, words=("all",)), "Rows for each step, or all.", _STEPPING, by_method={"adam": 64}
    )
    min_learning_rate: float = training(
        "Lowest learning rate", 0.0, Number(0), "A falling rate stops falling here.", _STEPPING
    )
    rate_decrement: float = training(
        "Fall of the rate", 0.0, Share(0, 1), "The share that the rate loses each time it falls.", _STEPPING
    )
    epochs_per_decrement: int = training(
        "Epochs between falls", 1, Whole(1), "Epochs between two falls of the rate.", _STEPPING
    )
    runs: int = training("Number of networks", 1, Whole(1, 1000), "Networks to train, each from its own seed.", _MANUAL)
    keep: str = training(
        "Network to keep", "best", Choice("best", "median", "average"), "Which of several runs to keep.", _MANUAL
    )

    error_partition: str = stopping(
        "Rows to watch",
        "training",
        Choice("training", "validation"),
        "The rows whose error the rules below watch.",
        _MANUAL,
    )
    epochs: int = stopping(
        "Most epochs",
        1000,
        Whole(0, 1_000_000),
        "The most passes over the training rows.",
        _MANUAL,
        by_method={"adam": 500, "levenberg_marquardt": 200},
    )
    patience: int = stopping(
        "Epochs without a gain",
        10,
        Whole(0),
        "Stop after this many epochs with no new best. 0 is off.",
        _MANUAL,
        by_method={"adam": 50, "conjugate_gradient": 50},
    )
    max_seconds: float = stopping(
        "Time limit in seconds", 3600.0, _POSITIVE, "Stop after this long, with the best so far."
    )
    min_change: float = stopping(
        "Smallest gain",
        0.0001,
        Number(0, 1),
        "Stop when an epoch gains less than this share. 0 is off.",
        _MANUAL,
        by_method={"adam": 0.0, "conjugate_gradient": 1e-8},
    )
    min_null_ratio: float = stopping(
        "Error small enough",
        0.001,
        Number(0, 1),
        "Stop when the error is below this share of the mean's. 0 is off.",
        _MANUAL,
        by_method={"levenberg_marquardt": 0.0, "adam": 0.0, "conjugate_gradient": 0.0},
    )
    acceptable_error: float | None = stopping(
        "Acceptable error in a row", None, Number(0), "Stop when no training row is further off.", _MANUAL
    )
    r2_threshold: float | None = stopping("R² high enough", None, Share(0, 1), "Stop when R² reaches this.", _MANUAL)
