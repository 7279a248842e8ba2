"""The hidden-neuron search against the same loop over scikit-learn's MLPRegressor with lbfgs, on one thread.

python benchmarks/search.py TABLE.csv TARGET
"""

import math
import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from xlnn.analysis.studies.search import search
from xlnn.data.dataset import Dataset
from xlnn.data.learn_coding import learn_coding
from xlnn.data.prepare import prepare
from xlnn.reading.table import frame_table
from xlnn.settings import Settings, choose

SIZES, RUNS = 13, 15


def with_scikit_learn(dataset: Dataset, activation: str) -> list[float]:
    """By size, the median training RMSE without the worst quarter of the runs, on the same coded rows."""
    x, y = dataset.x[dataset.parts["training"]], dataset.y[dataset.parts["training"], 0]
    coded, standard = learn_coding(dataset.inputs, x, Settings()).apply(x), (y - y.mean()) / y.std(ddof=1)
    medians = []
    for size in range(1, SIZES + 1):
        networks = (
            MLPRegressor(hidden_layer_sizes=size, activation=activation, solver="lbfgs", random_state=run)
            for run in range(RUNS)
        )
        errors = sorted(np.mean((network.fit(coded, standard).predict(coded) - standard) ** 2) for network in networks)
        medians.append(float(np.median(np.sqrt(errors[: RUNS - math.ceil(RUNS / 4)])) * y.std(ddof=1)))
    return medians


def main(file: str, target: str) -> int:
    warnings.simplefilter("ignore", ConvergenceWarning)
    settings = choose({"target": target, "max_hidden": SIZES, "search_runs": RUNS, "workers": 1})
    dataset, settings = prepare(frame_table(pd.read_csv(file)), settings)
    began = time.process_time()
    ours = search(dataset, settings).table.sort_values("Weights")["Training RMSE"].to_numpy()
    seconds, met = time.process_time() - began, True
    print("| Loop | CPU seconds | Times as long | Training RMSE, mean of the sizes | Sizes at which it is lower |")
    print(f"|---|---|---|---|---|\n| xlnn | {seconds:.1f} | 1 | {ours.mean():.3g} | |")
    for activation in ("logistic", "tanh", "relu"):
        began = time.process_time()
        with threadpool_limits(1):
            theirs = np.array(with_scikit_learn(dataset, activation))
        took = time.process_time() - began
        lower = ", ".join(map(str, np.flatnonzero(theirs < ours) + 1)) or "none"
        print(f"| MLPRegressor, {activation} | {took:.1f} | {took / seconds:.1f} | {theirs.mean():.3g} | {lower} |")
        met &= took >= 3 * seconds and ours.mean() <= theirs.mean()
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
