"""The prediction for many probes at once, in array formulas. A probe is the calculator's row with two inputs moved.

Each member is one formula of nested matrix products, so no coded input or neuron of a probe takes a cell. A formula
that long cannot refer to another sheet (see hosts/live/plan.py), so it multiplies by a copy of the weights.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.export.equation import ACTIVATION_FORMULAS, DATE_SHIFT, clipped, in_full
from xlnn.model import Member, Model
from xlnn.network.layers import BELLS, EXP_CEILING
from xlnn.report.render.blocks import REF_MARK, Column, Matrix, Table
from xlnn.report.render.looks import GENERAL
from xlnn.report.stored.workings import NORMS, Workings, tie_to

MOST_WEIGHTS = 30_000
"""Past this, the copy would make the workbook large, and each change of a yellow cell slow."""
_MOST_FEATURES, _MOST_AMOUNTS = 2_000, 30
_LONGEST_FORMULA, _MOST_LAYERS = 8192, 12
"""Excel's limit, and what stays within its 64 nested functions."""

# MAX and MIN would reduce an array to one number, and each further z repeats all the layers before it. So max(z, 0)
# comes from the error that the root of a negative number is, and (1 + d)·exp(−d) from the gamma distribution.
_ON_ARRAYS = ACTIVATION_FORMULAS | {
    "relu": "IFERROR(SQRT({z})^2,0)",
    "exp": f"EXP({EXP_CEILING:g}-IFERROR(SQRT({EXP_CEILING:g}-{{z}})^2,0))",
    "soft_cusp": "1-GAMMADIST(SQRT({z}),2,1,TRUE)",
    "softmax": "EXP({z})/MMULT(EXP({z}),{ones})",
}
HEADINGS = ("Input", "Step", "Second input", "Second step")
"""The first columns of the table of probes. Inputs and steps count from 1, and input 0 moves nothing."""


class TooLarge(Exception):
    """The model is past what the formulas are made for."""


class Shown(NamedTuple):
    """The target that the profiler shows."""

    position: int
    """At the start."""
    number: str
    """The ref of its number, from 1."""
    picks: str
    """The ref of a column with 1 for it, and 0 for the other targets."""


class _Part(NamedTuple):
    """Values that go into a layer: the (probes, columns) array of `formula`, times the 0s and 1s of `places`."""

    formula: str
    places: Floats


@dataclass
class Constants:
    """The tables of numbers that the formulas refer to."""

    tables: list[Table] = field(default_factory=list)
    cells: int = 0

    def ref(self, values: Floats, title: str = "Weights") -> str:
        rows, columns = values.shape
        self.cells += values.size
        matrix = Matrix(np.arange(1, columns + 1), values, GENERAL)
        self.tables.append(Table([Column("Row", np.arange(1, rows + 1), GENERAL, "label")], title, matrix=matrix))
        return self.tables[-1].span(0, 1, rows - 1, columns)

    def product(self, parts: Sequence[_Part], weights: Floats) -> str:
        return "+".join(f"MMULT({formula},{self.ref(places @ weights)})" for formula, places in parts)


def check_size(model: Model) -> None:
    deepest = max(len(member.network) for member in model.members)
    too_wide = len(model.coding.features) > _MOST_FEATURES
    too_many = len(model.targets) > _MOST_AMOUNTS and not model.gives_classes
    if model.size > MOST_WEIGHTS or too_wide or too_many or deepest > _MOST_LAYERS:
        raise TooLarge


def add_predictions(
    model: Model, probes: Table, x: Floats, steps: Floats, work: Workings, shown: Shown
) -> tuple[str, list[Table]]:
    """Adds columns to `probes`. Gives the prediction's formula for a row of that table, and the tables of constants.

    `x` are the probes and `steps` the values that each input takes, both as in a Dataset.
    """
    constants = Constants()
    inputs = _coded_probes(model, probes, steps, work, constants)
    members = [_member(member, inputs, constants) for member in model.members]
    if constants.cells > 3 * MOST_WEIGHTS:
        raise TooLarge
    coded = model.coding.apply(x)
    shares = np.array([member(coded) for member in model.members])
    tie = tie_to(work.coded, shown.number, f"{probes.same_row(0)}:{probes.same_row(len(HEADINGS) - 1)}")
    if model.gives_classes:
        return _probability(probes, members, shares.sum(axis=0), shown) + tie, constants.tables
    return _amount(model, probes, members, shares, shown, tie), constants.tables


def _probability(probes: Table, members: list[str], sums: Floats, shown: Shown) -> str:
    """The softmax of the members' `sums`, which are (probes, classes)."""
    powers, first = f"EXP({'+'.join(members)})", len(probes.columns)
    of_one, of_all = f"MMULT({powers},{shown.picks})", f"MMULT({powers},0*{shown.picks}+1)"
    _check_length(of_all)
    probes.columns = [
        *probes.columns,
        Column("This class", np.exp(sums[:, shown.position]), GENERAL, array_formula=of_one),
        Column("All classes", np.exp(sums).sum(axis=1), GENERAL, array_formula=of_all),
    ]
    return f"{probes.same_row(first)}/{probes.same_row(first + 1)}"


def _amount(model: Model, probes: Table, members: list[str], shares: Floats, shown: Shown, tie: str) -> str:
    """`shares` are (members, probes, targets)."""
    first, columns = len(probes.columns), []
    for number, (member, its) in enumerate(zip(members, shares[:, :, shown.position], strict=True), 1):
        _check_length(picked := f"MMULT({member},{shown.picks})")
        columns.append(Column(f"Member {number}", its, GENERAL, array_formula=picked))
    total = f"SUM({probes.same_row(first)}:{probes.same_row(first + len(members) - 1)}){tie}"
    columns.append(Column("Sum", shares[:, :, shown.position].sum(axis=0), GENERAL, formula=total))
    probes.columns = [*probes.columns, *columns]
    linked, predictions = ACTIVATION_FORMULAS[model.link].format(z=probes.same_row(first + len(members))), []
    for item in model.targets:
        predicted = clipped(f"{in_full(item.center)}+{in_full(item.scale)}*({linked})", item.low, item.high)
        predictions.append(f"{predicted}-{DATE_SHIFT}" if item.kind == "date" else predicted)
    return f"CHOOSE({shown.number},{','.join(predictions)})"


def _coded_probes(model: Model, probes: Table, steps: Floats, work: Workings, constants: Constants) -> list[_Part]:
    """Those of a moved input are as at its step, and the rest as in the calculator. A unit norm divides afterwards."""
    features = model.coding.features
    undivided = tuple(item._replace(shape="linear") if item.shape in NORMS else item for item in features)
    at_steps = replace(model.coding, features=undivided).apply(steps).T
    owners, places = np.array([[item.input + 1.0] for item in features]), np.eye(len(features))

    def moved(which: Bools, now: str) -> str:
        inputs = constants.ref(owners[which], "Input of each")
        values = constants.ref(at_steps[which], "Coded inputs at each step")
        numbers = constants.tables[-1].span(-1, 1, -1, len(steps))
        first, second = (f"({probes.ref(at)}=TRANSPOSE({inputs}))" for at in (0, 2))
        one, other = (f"MMULT(--({probes.ref(at)}={numbers}),TRANSPOSE({values}))" for at in (1, 3))
        return f"((1-{first}-{second})*TRANSPOSE({now})+{first}*{one}+{second}*{other})"

    shapes = np.array([item.shape for item in features])
    parts = [_Part(moved(np.ones(len(features), bool), work.coded), places * ~np.isin(shapes, list(NORMS)))]
    for shape, now in zip((shape for shape in NORMS if shape in shapes), work.undivided, strict=True):
        which, order = shapes == shape, NORMS[shape][0]
        z, ones = moved(which, now), constants.ref(np.ones((which.sum(), 1)), "Ones")
        parts.append(_Part(f"IFERROR({z}/MMULT(ABS({z})^{order},{ones})^(1/{order}),0)", places[which]))
    return parts


def _member(member: Member, inputs: Sequence[_Part], constants: Constants) -> str:
    """The formula of the member's shares, which are (probes, targets)."""
    parts = _taking(inputs, member.uses)
    for weights, bias, activation in member.network:
        (incoming, neurons), passed = weights.shape, parts[0].places.shape[1] - len(weights)
        taken = _taking(parts, np.arange(incoming))
        if activation in BELLS:
            # |x − c|² = |x|² − 2 x·c + |c|², which rounding can leave just under 0.
            squares = constants.product([_Part(f"{it}^2", places) for it, places in taken], np.ones((incoming, 1)))
            rest = f"{constants.product(taken, -2 * weights)}+{constants.ref((weights**2).sum(axis=0)[None])}"
            z = f"({constants.ref(bias[None], 'Narrowness')}*ABS({squares}+{rest}))"
        else:
            z = f"({constants.product(taken, weights)}+{constants.ref(bias[None], 'Bias')})"
        ones = constants.ref(np.ones((neurons, 1)), "Ones") if activation == "softmax" else ""
        own = _Part(f"({_ON_ARRAYS[activation].format(z=z, ones=ones)})", np.eye(neurons, neurons + passed))
        kept = [_Part(formula, np.pad(places[:, incoming:], ((0, 0), (neurons, 0)))) for formula, places in parts]
        parts = [own, *(part for part in kept if part.places.any())]
        _check_length(own.formula)
    gate = ""
    if member.gate is not None:
        gate = f"*({constants.product(_taking(inputs, np.array([member.gate])), np.ones((1, 1)))})"
    return f"({constants.product(parts, member.weight * np.eye(parts[0].places.shape[1]))}){gate}"


def _taking(parts: Sequence[_Part], positions: Ints) -> list[_Part]:
    """The values at those positions, without the parts that hold none of them."""
    taken = [_Part(formula, places[:, positions]) for formula, places in parts]
    return [part for part in taken if part.places.any()] or taken[:1]


def _check_length(formula: str) -> None:
    if len(re.sub(f"{REF_MARK}.*?{REF_MARK}", "$AAA$10000:$AAA$10000", formula)) > _LONGEST_FORMULA:
        raise TooLarge
