"""Per-record backpropagation against FANN, and Levenberg-Marquardt against scipy, as ratios of CPU time on one thread.

python benchmarks/trainers.py [TABLE.csv TARGET]

FANN is Debian's libfann2. Without a table, the rows are made up.
"""

import ctypes
import ctypes.util
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from xlnn import fit
from xlnn.arrays import Floats
from xlnn.network.architecture import Architecture
from xlnn.network.backprop import backprop
from xlnn.network.gradients import jacobian, layer_values, outputs
from xlnn.network.levenberg_marquardt import levenberg_marquardt
from xlnn.settings import choose

RATE, MOMENTUM, FIT_EPOCHS = 0.01, 0.6, 200
FANN_INCREMENTAL, FANN_LINEAR, FANN_SIGMOID = 0, 0, 3
LEAST_SQUARES_ROWS, EPOCHS, STARTS = 2000, 50, 5


def rows(arguments: list[str]) -> tuple[Floats, Floats]:
    if arguments:
        frame = pd.read_csv(arguments[0]).dropna().sample(frac=1, random_state=0)
    else:
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.normal(size=(20_000, 12)))
        frame["y"] = np.sin(frame[0] + frame[1]) + frame[2] * frame[3] + np.abs(frame[4]) + rng.normal(0, 0.3, 20_000)
    numbers = frame.select_dtypes("number").columns
    frame[numbers] = (frame[numbers] - frame[numbers].mean()) / frame[numbers].std()
    y = frame.pop(arguments[1] if arguments else "y").to_numpy()[:, None]
    return pd.get_dummies(frame).dropna(axis=1).to_numpy(float), y


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def fann_epoch(x: Floats, y: Floats, neurons: int) -> Callable[[], object]:
    fann = ctypes.CDLL(ctypes.util.find_library("floatfann") or sys.exit("Install FANN: apt-get install libfann2"))
    fann.fann_create_standard_array.restype = fann.fann_read_train_from_file.restype = ctypes.c_void_p
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.txt")
        np.savetxt(file, np.hstack([x, y]), "%.7g", header=f"{len(x)} {x.shape[1]} 1", comments="")
        data = ctypes.c_void_p(fann.fann_read_train_from_file(bytes(file)))
    network = ctypes.c_void_p(fann.fann_create_standard_array(3, (ctypes.c_uint * 3)(x.shape[1], neurons, 1)))
    fann.fann_set_training_algorithm(network, FANN_INCREMENTAL)
    fann.fann_set_train_error_function(network, FANN_LINEAR)
    fann.fann_set_activation_function_hidden(network, FANN_SIGMOID)
    fann.fann_set_activation_function_output(network, FANN_LINEAR)
    fann.fann_set_activation_steepness_output(network, ctypes.c_float(1))
    fann.fann_set_learning_rate(network, ctypes.c_float(RATE))
    fann.fann_set_learning_momentum(network, ctypes.c_float(MOMENTUM))
    return partial(fann.fann_train_epoch, network, data)


def against_fann(x: Floats, y: Floats) -> list[float]:
    """For one epoch, and for all of `xlnn.fit`. Both go through the rows in order and skip none.

    xlnn's epoch includes a second pass, for the errors. Its fit also reads the table and trains again for intervals.
    """
    given = {"learning_rate": RATE, "momentum": MOMENTUM, "error_tolerance": 0, "order": "original"}
    no_stop = {"epochs": FIT_EPOCHS, "patience": 0, "min_change": 0, "min_null_ratio": 0}
    whole = partial(fit, pd.DataFrame(x).assign(y=y), "y", method="backprop", partition="none", **given, **no_stop)
    ratios = []
    print("| Neurons | FANN, µs a record | xlnn | Times as fast | Through xlnn.fit |\n|---|---|---|---|---|")
    for neurons in (8, 32, 64):
        architecture = Architecture((x.shape[1], neurons, 1), "sigmoid")
        first = architecture.initial_weights(x, y, np.random.default_rng(0))
        epochs = backprop(architecture, first, x, y, choose(given))
        theirs, ours = (seconds(epoch, 9) * 1e6 / len(x) for epoch in (fann_epoch(x, y, neurons), epochs.__next__))
        fitting = seconds(partial(whole, hidden=[neurons], workers=1), 2) * 1e6 / len(x) / FIT_EPOCHS
        ratios.append((theirs / ours, theirs / fitting))
        print(f"| {neurons} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} | {theirs / fitting:.1f} |")
    return list(map(geometric_mean, zip(*ratios, strict=True)))


class _Reached(Exception):
    pass


def scipy_until(goal: float, architecture: Architecture, w: Floats, x: Floats, y: Floats, method: str) -> None:
    """Stops at the goal. If scipy ends or gives up before it, only that shorter time counts against it."""

    def errors(w: Floats) -> Floats:
        e = (outputs(architecture.network(w), x) - y).ravel()
        if e @ e <= goal:
            raise _Reached
        return e

    def exact_jacobian(w: Floats) -> Floats:
        network = architecture.network(w)
        return jacobian(architecture, network, [np.ascontiguousarray(a.T) for a in layer_values(network, x)]).T

    with suppress(_Reached):
        least_squares(errors, w, exact_jacobian, method=method, max_nfev=2 * EPOCHS)


def against_scipy(x: Floats, y: Floats) -> float:
    """From the same weights to the loss that xlnn has after 50 epochs, with the faster of scipy's two methods."""
    ratios = []
    print("\n| Neurons | least_squares, seconds | xlnn | Times as fast |\n|---|---|---|---|")
    for neurons in (4, 8, 16):
        architecture = Architecture((x.shape[1], neurons, 1), "tanh")
        ours, theirs = 0.0, {"lm": 0.0, "trf": 0.0}
        for seed in range(STARTS):
            w = architecture.initial_weights(x, y, np.random.default_rng(seed))
            began = time.process_time()
            *_, last = islice(levenberg_marquardt(architecture, w, x, y, bayesian=False), EPOCHS)
            ours += time.process_time() - began
            for method in theirs:
                theirs[method] += seconds(partial(scipy_until, np.sum(last.errors**2), architecture, w, x, y, method))
        ratios.append(min(theirs.values()) / ours)
        print(f"| {neurons} | {min(theirs.values()):.2f} | {ours:.3f} | {ratios[-1]:.1f} |")
    return geometric_mean(ratios)


def main() -> int:
    x, y = rows(sys.argv[1:])
    with threadpool_limits(1):
        epoch, whole = against_fann(x, y)
        scipy = against_scipy(x[:LEAST_SQUARES_ROWS], y[:LEAST_SQUARES_ROWS])
    print(
        f"\nGeometric means: {epoch:.1f} times as fast as FANN (target 3), {whole:.1f} through xlnn.fit (target 2.5),"
    )
    print(f"and {scipy:.1f} times as fast as scipy (target 5).")
    return int(epoch < 3 or whole < 2.5 or scipy < 5)


if __name__ == "__main__":
    sys.exit(main())
