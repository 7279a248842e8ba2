"""From a text file to a dataset, against pandas' read_csv alone; and one row for a worksheet function.

Run as `python benchmarks/reading.py [ROWS...]`, with the smallest first, since the peak of memory only rises.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from xlnn.data.dataset import Dataset
from xlnn.data.learn_coding import learn_coding
from xlnn.data.new_rows import read_cells
from xlnn.data.prepare import prepare
from xlnn.reading.find_table import find_table
from xlnn.reading.text_file import read_text
from xlnn.settings import choose

BLOCK = 10_000
MOST_GROWTH = 1.5
MOST_MEGABYTES = 1_200


def make(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, rows, BLOCK):
            size = min(BLOCK, rows - start)
            frame = pd.DataFrame(rng.normal(100, 30, (size, 11)).round(4), columns=[*"abcdefghij", "y"])
            frame.assign(town=rng.choice(["Ash", "Birch", "Cedar"], size)).to_csv(file, header=not start, index=False)


def read(path: Path) -> Dataset:
    return prepare(find_table(read_text(path), wanted=["y"]), choose({"target": "y"}))[0]


def seconds(work: Callable[[], object], times: int = 1) -> float:
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) / times


def main(sizes: list[int]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        make(path, 1_000)
        dataset = read(path)
        coding = learn_coding(dataset.inputs, dataset.x, choose({}))
        row = [*dataset.x[0, :-1].tolist(), "Ash"]
        print(f"one row of cells: {1e3 * seconds(partial(read_cells, coding, [row]), 1_000):.3f} ms")
        per_row = []
        for rows in sizes:
            make(path, rows)
            ours, theirs = seconds(partial(read, path)), seconds(partial(pd.read_csv, path))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            per_row.append(ours / rows)
            print(f"{rows:>9,} rows: {ours:.2f} s, {ours / theirs:.1f} times read_csv, peak {peak:.0f} MB")
    return per_row[-1] <= MOST_GROWTH * min(per_row) and peak <= MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(not main([int(rows) for rows in sys.argv[1:]] or [1_000, 100_000, 1_000_000]))
