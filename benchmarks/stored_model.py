"""Storing a model of 200,000 weights and reading it back, against the least that its numbers cost as text.

Run as `python benchmarks/stored_model.py`. Times are of the processor, the best of three.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import xlsxwriter
from python_calamine import CalamineWorkbook

from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.hosts.file import FileHost
from xlnn.model import Member, Model
from xlnn.network.layers import Layer
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.report.stored.sheet import read_model, stored_sheet

INPUTS, PIECES, MEMBERS, HIDDEN = 10, 24, 10, (64, 64)
MOST_RATIOS = {"store / XlsxWriter": 0.5, "calculator / store": 0.5, "check and read the cells / calamine": 0.5}


def made_up() -> Model:
    rng = np.random.default_rng(0)
    inputs = tuple(Input(f"x{column}", high=1.0) for column in range(INPUTS))
    features = tuple(
        Feature(column, "linear", knot, 0.04, 0, 1) for column in range(INPUTS) for knot in rng.random(PIECES)
    )
    sizes = list(pairwise([len(features), *HIDDEN, 1]))
    networks = (
        tuple(Layer(rng.normal(size=size), rng.normal(size=size[1]), "tanh") for size in sizes) for _ in range(MEMBERS)
    )
    members = tuple(Member(network, np.arange(len(features)), 1 / MEMBERS) for network in networks)
    return Model(Coding(inputs, features), (Target("y"),), members)


def by_xlsxwriter(model: Model) -> None:
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        neurons = (
            neuron for member in model.members for layer in member.network for neuron in layer.weights.T.tolist()
        )
        for row, neuron in enumerate(neurons):
            sheet.write_row(row, 0, neuron)


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    model = made_up()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.xlsx"
        both = seconds(lambda: Rendering(model_sheets(model, "NNP", np.zeros(INPUTS))).save(path))
        store = seconds(lambda: Rendering([stored_sheet(model, "NNP")]).save(path))
        grid = FileHost(path, path).read("NNP_Stored")
        read = seconds(lambda: read_model(grid))
        bare = seconds(
            lambda: CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
        )
    ratios = store / seconds(lambda: by_xlsxwriter(model)), (both - store) / store, read / bare
    print(f"store {store:.3f} s, calculator and LAMBDA {both - store:.3f} s, check and read {read:.3f} s")
    for (name, most), ratio in zip(MOST_RATIOS.items(), ratios, strict=True):
        print(f"{name}: {ratio:.2f} (at most {most})")
    return any(ratio > most for ratio, most in zip(ratios, MOST_RATIOS.values(), strict=True))


if __name__ == "__main__":
    sys.exit(main())
