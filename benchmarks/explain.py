"""Explain against the shap package's permutation explainer, on the same model and one thread.

python benchmarks/explain.py TABLE.csv TARGET [EFFORT]

shap is no dependency of xlnn: run this in an environment of its own, made with `pip install . shap`. Both explain
1,000 rows. Errors are of the first 20, against brute force over every set of inputs, so keep to about ten inputs.
"""

import math
import sys
import time

import numpy as np
import pandas as pd
import shap
from threadpoolctl import threadpool_limits

from xlnn.analysis.decisions.shapley import Shapley
from xlnn.arrays import Floats
from xlnn.data.prepare import prepare
from xlnn.model import Model
from xlnn.reading.table import frame_table
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset

ROWS, CHECKED, SHAPS_BACKGROUND = 1000, 20, 100


def brute_force(model: Model, background: Floats, x: Floats) -> Floats:
    inputs = x.shape[1]
    values = np.zeros(x.shape)
    for members in range(2**inputs):
        taken = (members >> np.arange(inputs) & 1).astype(bool)
        worth = np.array([model.predict(np.where(taken, row, background)).mean() for row in x])
        for column in range(inputs):
            others = taken.sum() - taken[column]
            values[:, column] += (worth if taken[column] else -worth) / (inputs * math.comb(inputs - 1, others))
    return values


def by_xlnn(model: Model, background: Floats, x: Floats) -> Floats:
    return Shapley(model, background, np.ones(len(background)), workers=1).values(x)[:, :, 0]


def by_shap(model: Model, background: Floats, x: Floats) -> Floats:
    """With its defaults, which take 100 rows of the background."""
    explainer = shap.PermutationExplainer(lambda rows: model.predict(rows)[:, 0], background, seed=0)
    return explainer(x, silent=True).values


def main(file: str, target: str, effort: str = "standard") -> int:
    asked = choose({"target": target, "effort": effort, "workers": 1})
    dataset, settings = prepare(frame_table(pd.read_csv(file)), asked)
    model, training = fit_dataset(dataset, settings).model, dataset.part("training").x
    x = dataset.x[np.random.default_rng(0).choice(len(dataset.x), ROWS)]
    truth = brute_force(model, training, x[:CHECKED])
    print(f"{model}, {x.shape[1]} inputs, {len(training):,} training rows\n")
    print("| Explainer | CPU seconds | Times as long | RMS error, of the RMS contribution |\n|---|---|---|---|")
    results = []
    for name, explain in (("xlnn", by_xlnn), ("shap", by_shap)):
        explain(model, training, x[:2])  # shap compiles on its first call
        began = time.process_time()
        values = explain(model, training, x)
        seconds = time.process_time() - began
        error = np.sqrt(np.mean((values[:CHECKED] - truth) ** 2) / np.mean(truth**2))
        results.append((seconds, error))
        print(f"| {name} | {seconds:.1f} | {seconds / results[0][0]:.1f} | {error:.1%} |", flush=True)
    # The same sample for both leaves only the error of the orders in which the inputs join.
    sample = shap.utils.sample(training, SHAPS_BACKGROUND)
    truth = brute_force(model, sample, x[:CHECKED])
    for name, explain in (("xlnn", by_xlnn), ("shap", by_shap)):
        error = np.sqrt(np.mean((explain(model, sample, x[:CHECKED]) - truth) ** 2) / np.mean(truth**2))
        print(f"| {name}, against {SHAPS_BACKGROUND} rows only | | | {error:.2%} |")
    (our_time, our_error), (their_time, their_error) = results
    return 0 if their_time >= 5 * our_time and our_error <= their_error else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(*sys.argv[1:]))
