"""The calculator's workings, from the filled values to each member's share, with the value of every cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.export.equation import ACTIVATION_FORMULAS, feature_formula, in_full, scaled_formula
from xlnn.model import Model
from xlnn.network.layers import ACTIVATIONS, Layer
from xlnn.report.render.blocks import Column, Formula, Table
from xlnn.report.render.looks import GENERAL
from xlnn.report.stored import format as form

_NORMS = {"unit_l1": (1, "SUMPRODUCT(ABS({}))"), "unit_l2": (2, "SQRT(SUMSQ({}))")}
_TERMS_IN_A_FORMULA = 3
"""An open workbook takes array formulas of up to 255 characters from a program."""


@dataclass
class Workings:
    tables: list[Table]
    shares: Table
    """A row a member, and after the first column one for each target."""


def workings(model: Model, row: Floats, filled: Floats, values: Table, weights: Sequence[Table]) -> Workings:
    """`values` has each input's gap and its `filled` value in columns 1 and 2. `weights` are the stored tables."""
    coded = model.coding.apply(row[None])[0]
    *norms, features = _features(model, coded, filled, values)
    tables, stored = [*norms, features], iter(weights)
    shares: list[list[Formula]] = []
    for number, member in enumerate(model.members, 1):
        source, uses, x = features, member.uses, coded[member.uses]
        for depth, layer in enumerate(member.network, 1):
            source, x = _layer(f"Member {number}, layer {depth}", layer, source, uses, x, stored)
            uses = np.arange(len(x))
            tables.append(source)
        last, share = len(source.columns) - 1, float(member.weight)
        shares.append([Formula(f"{in_full(share)}*{source.ref(last, at)}", share * y) for at, y in enumerate(x)])
    columns = [Column(t.name, its, GENERAL) for t, its in zip(model.targets, zip(*shares, strict=True), strict=True)]
    total = Table([_numbering("Member", len(shares)), *columns], "Each member's share")
    return Workings([*tables, total], total)


def _features(model: Model, coded: Floats, filled: Floats, values: Table) -> Iterator[Table]:
    """A table for each unit norm, and last that of the coded inputs."""
    features, norms = model.coding.features, {}
    for shape, (order, norm) in _NORMS.items():
        if its := [feature for feature in features if feature.shape == shape]:
            z = [(filled[feature.input] - feature.center) / feature.scale for feature in its]
            cells = [Formula(scaled_formula(f, values.ref(2, f.input)), v) for f, v in zip(its, z, strict=True)]
            table = Table([Column("Value", cells, GENERAL)], "Unit norm")
            total = Column("Norm", [Formula(norm.format(table.ref(0)), float(np.linalg.norm(z, order)))], GENERAL)
            table.columns = [*table.columns, total]
            norms[shape] = table.ref(1, 0)
            yield table
    refs = [(values.ref(2, column), values.ref(1, column)) for column in range(len(filled))]
    cells = [
        Formula(feature_formula(feature, *refs[feature.input], norms.get(feature.shape, "")), value)
        for feature, value in zip(features, coded.tolist(), strict=True)
    ]
    yield Table([_numbering("Coded input", len(cells)), Column("Value", cells, GENERAL)], "Coded inputs")


def _layer(
    title: str, layer: Layer, source: Table, uses: Ints, x: Floats, stored: Iterator[Table]
) -> tuple[Table, Floats]:
    """The layer's table and its outputs. `x` is at the positions `uses` of the last column of `source`."""
    neurons, column = len(layer.bias), len(source.columns) - 1
    sums: list[tuple[list[str], Floats]] = []
    room = 0
    for part in form.parts(len(x)):
        table, count = next(stored), len(taken := uses[part.start : part.stop])
        terms = []
        if count:
            # A run of consecutive inputs is a range. Others are looked up by the table's headings.
            run = bool((np.diff(taken) == 1).all())
            inputs = (
                source.span(taken[0], column, taken[-1], column)
                if run
                else f"LOOKUP(TRANSPOSE({table.span(-1, 1, -1, count)}),{source.ref(0)},{source.ref(column)})"
            )
            product = f"MMULT({table.span(0, 1, neurons - 1, count)},{inputs})"
            value = x[part.start : part.stop] @ layer.weights[part.start : part.stop]
            terms.append((product, value, 1 if run else _TERMS_IN_A_FORMULA - 1))
        if len(x) in part:
            terms.append((table.span(0, count + 1, neurons - 1, count + 1), layer.bias, 1))
        for text, value, size in terms:
            if size > room:
                sums.append(([], np.zeros(neurons)))
                room = _TERMS_IN_A_FORMULA
            sums[-1], room = ([*sums[-1][0], text], sums[-1][1] + value), room - size

    z = x @ layer.weights + layer.bias
    outputs = ACTIVATIONS[layer.activation](z)
    table = Table([], title)
    parts = [Column("Part", values, GENERAL, array_formula="+".join(texts)) for texts, values in sums]
    if len(parts) > 1:
        parts.append(Column("", z, GENERAL, formula=f"SUM({table.same_row(1)}:{table.same_row(len(parts))})"))
    parts[-1].heading, last = "Sum", len(parts)
    formula = ACTIVATION_FORMULAS[layer.activation].format(
        z=table.same_row(last), all=table.span(0, last, neurons - 1, last)
    )
    table.columns = [_numbering("Neuron", neurons), *parts, Column(layer.activation, outputs, GENERAL, formula=formula)]
    return table, outputs


def _numbering(heading: str, count: int) -> Column:
    return Column(heading, np.arange(1, count + 1), GENERAL, "label")
