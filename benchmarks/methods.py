"""Each manual method with its defaults, by its test RMSE over that of linear regression.

python benchmarks/methods.py TABLE.csv:TARGET...
"""

import sys
import time
from statistics import geometric_mean

import pandas as pd

from xlnn.analysis.baselines import baselines
from xlnn.data.prepare import prepare
from xlnn.output_kind import summarize
from xlnn.reading.table import frame_table
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset
from xlnn.training.manual.methods import NAMES


def measure(frame: pd.DataFrame, target: str, method: str) -> tuple[float, float]:
    """The ratio of the errors, and the CPU seconds of training with its intervals."""
    dataset, settings = prepare(frame_table(frame), choose({"target": target, "method": method}))
    began = time.process_time()
    predicted = fit_dataset(dataset, settings).predicted
    seconds, test = time.process_time() - began, dataset.parts["test"]
    line = baselines(dataset)["Linear regression"]
    ours, theirs = (summarize(dataset.y[test, 0], values[test, 0]).rmse for values in (predicted, line))
    return ours / theirs, seconds


def main(arguments: list[str]) -> None:
    tables = [(pd.read_csv(file), target) for file, _, target in (each.rpartition(":") for each in arguments)]
    print(
        "| Method | Error ratio, geometric mean | Best | Worst | CPU seconds, geometric mean |\n|---|---|---|---|---|"
    )
    for method in NAMES:
        ratios, seconds = zip(*(measure(frame, target, method) for frame, target in tables), strict=True)
        figures = (geometric_mean(ratios), min(ratios), max(ratios), geometric_mean(seconds))
        print(f"| `{method}` | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
