"""The weights and biases as a table with a row a neuron: written for the user, and read back for start_from."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from xlnn.arrays import Bools, Floats
from xlnn.export.equation import bell_lines, class_lines, clipped, coding_lines, in_full, output_name
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.cells import Holds, Style, type_cells
from xlnn.reading.dates import date_text
from xlnn.reading.grid import Grid
from xlnn.reading.labels import cell_text, quoted

NEURON, BIAS, CHECK = "Neuron", "Bias", "Check"
"""The headings around a layer's weights, here and in the stored model."""


def weights_csv(model: Model) -> str:
    """Each layer's table, then in words all else that a prediction takes."""
    text = io.StringIO()
    text.write("sep=,\n")  # rows differ in length, so a program could not tell the separator from them
    csv.writer(text, lineterminator="\n").writerows([*_tables(model), *([line] for line in _explanation(model))])
    return text.getvalue()


def _tables(model: Model) -> Iterator[Sequence[object]]:
    for number, member in enumerate(model.members, 1):
        sources = [f"x{at + 1}" for at in member.uses]
        for depth, (weights, bias, activation) in enumerate(member.network, 1):
            yield [f"Member {number} layer {depth}", activation]
            yield [NEURON, *sources[: len(weights)], BIAS]
            yield from ([at, *neuron] for at, neuron in enumerate(np.vstack([weights, bias]).T.tolist(), 1))
            yield []
            passed = sources[len(weights) :]
            if passed:
                yield from ([f"n{at} = the incoming {name}"] for at, name in enumerate(passed, len(bias) + 1))
                yield []
            sources = [f"n{at + 1}" for at in range(len(bias) + len(passed))]


def _explanation(model: Model) -> Iterator[str]:
    """No line starts with the user's own text, which a spreadsheet might take for a formula."""
    yield "A neuron gives activation(bias + the sum of weight * incoming). Each n is a neuron of the layer before."
    if bells := list(bell_lines(model)):
        yield "With these activations, a neuron gives activation(bias * the sum of (incoming - weight)^2):"
        yield from bells
    shares = [in_full(m.weight) if m.gate is None else f"{in_full(m.weight)} * x{m.gate + 1}" for m in model.members]
    link = "" if model.link == "linear" else model.link
    for at, target in enumerate(model.targets, 1):
        total = " + ".join(f"{share} * output {at} of member {number}" for number, share in enumerate(shares, 1))
        value = f"{in_full(target.center)} + {in_full(target.scale)} * {link}({total})"
        yield f"[{output_name(target)}] = {clipped(value, target.low, target.high)}"
    yield from class_lines(model)
    yield from coding_lines(model.coding, in_full)
    for item in model.coding.inputs:
        if item.kind == "date":
            yield f"[{item.name}] is a day count, with 45000 for {date_text(45000)}"
        if model.coding.fills_gaps and item.kind != "category":
            yield f"[{item.name}] = {in_full(item.fill)} if it is empty"
    for number, feature in enumerate(model.coding.features, 1):
        if feature.shape == "level":
            yield f"x{number} = {in_full(feature.average)} for a level that no training row has"


def read_weights(grid: Grid) -> Floats:
    """(neurons, the most weights and a bias), padded with NaN.

    The grid holds bare rows of numbers, perhaps with labels and headings, or tables as xlnn writes them.
    """
    cells = grid.cells.astype(object)
    typed = type_cells(cells.ravel(), Style("comma" if grid.separator == ";" else "point"))
    numbers = np.where(typed.among(Holds.NUMBER, Holds.CODE), typed.values, np.nan).reshape(cells.shape)
    filled = (typed.holds != Holds.EMPTY).reshape(cells.shape)

    def taken(row: int, columns: range) -> list[float]:
        while len(columns) > 1 and not filled[row, columns[-1]]:
            columns = columns[:-1]
        for column in columns:
            if np.isnan(numbers[row, column]):
                place = grid.at(row, column)
                held = f"holds {quoted(cells[row, column])}" if filled[row, column] else "is empty"
                raise Problem(f"In the weights for start_from, {place} {held}. Give a number there.", place)
        return list(numbers[row, columns.start : columns.stop])

    neurons: list[list[float]] = []
    for rows, columns, continued in list(_headed(grid, filled, numbers)) or _bare(numbers):
        part = [taken(row, columns) for row in rows]
        if continued:
            before = neurons[len(neurons) - len(part) :]
            for neuron, more in zip(before, part, strict=False):
                neuron += more
        else:
            neurons += part
    if not neurons:
        raise Problem(
            f"{grid.sheet or 'The file'} has no weights for start_from. "
            "Give a row for each neuron, layer after layer: its incoming weights, then its bias."
        )
    table = np.full((len(neurons), max(map(len, neurons))), np.nan)
    for padded, neuron in zip(table, neurons, strict=True):
        padded[: len(neuron)] = neuron
    return table


def _headed(grid: Grid, filled: Bools, numbers: Floats) -> Iterator[tuple[list[int], range, bool]]:
    """Under each row of headings: the rows, the columns, and whether they go on from a table without a bias."""
    texts = filled & np.isnan(numbers)
    words = np.full(texts.shape, "", object)
    words[texts] = [cell_text(cell).capitalize() for cell in grid.cells[texts]]
    used, continued = np.flatnonzero(filled.any(axis=1)).tolist(), False
    for top, left in np.argwhere(words == NEURON).tolist():
        headings = words[top, left:].tolist()
        if BIAS not in headings and CHECK not in headings:
            if not np.isnan(numbers[top + 1 :, left]).all():
                place = grid.at(top, left)
                raise Problem(f"In the weights for start_from, the headings after {place} must end with {BIAS}.", place)
            continue
        columns = range(left + 1, left + (headings.index(BIAS) + 1 if BIAS in headings else headings.index(CHECK)))
        rows = []
        for row in used[bisect_right(used, top) :]:
            if words[row, left] in (NEURON, CHECK) or np.isnan(numbers[row, columns]).all():
                break
            rows.append(row)
        yield rows, columns, continued
        continued = BIAS not in headings


def _bare(numbers: Floats) -> Iterator[tuple[list[int], range, bool]]:
    """Each row that has numbers, from the first column that has any."""
    numeric = ~np.isnan(numbers)
    left = int(numeric.any(axis=0).argmax()) if numeric.any() else 0
    for row in np.flatnonzero(numeric.any(axis=1)).tolist():
        yield [row], range(left, numbers.shape[1]), False
