"""The calculator's workings, from the filled values to the intervals, with the value of every cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.export.equation import ACTIVATION_FORMULAS, feature_formula, in_full, output_name, scaled_formula, spreads_at
from xlnn.model import Member, Model
from xlnn.network.layers import BELLS, Layer, forward
from xlnn.report.render.blocks import Column, Formula, Table
from xlnn.report.render.looks import GENERAL
from xlnn.report.stored import format as form
from xlnn.report.stored.listing import stored_members

NORMS = {"unit_l1": (1, "SUMPRODUCT(ABS({}))"), "unit_l2": (2, "SQRT(SUMSQ({}))")}
_TERMS_IN_A_FORMULA = 3
"""An open workbook takes array formulas of up to 255 characters from a program."""


@dataclass
class Workings:
    """`linked` and `reaches` have an item for each target."""

    tables: list[Table]
    coded: str
    """The ref of the coded inputs."""
    undivided: list[str]
    """For each unit norm that the model has, in the order of NORMS: the ref of the values that it divides."""
    linked: list[str]
    """The members' sum, after the link."""
    reaches: list[tuple[str, str]]
    """How far the interval reaches below and above, before the target's scale. Empty without intervals."""
    novelties: list[str]


class _Source(NamedTuple):
    """The values `x` stand at the top of the table's last column, with their numbers in its first."""

    table: Table
    x: Floats
    tie: str
    """The `tie_to` the inputs."""

    def cells(self, first: int, last: int) -> str:
        column = len(self.table.columns) - 1
        return self.table.span(first, column, last, column)

    def picked(self, positions: Ints, headings: str) -> tuple[str, int]:
        """The values at the positions, which the range `headings` also holds, and the room that they take."""
        if (np.diff(positions) == 1).all():
            return self.cells(positions[0], positions[-1]), 1
        last = len(self.x) - 1
        return f"LOOKUP(TRANSPOSE({headings}),{self.table.span(0, 0, last, 0)},{self.cells(0, last)})", 2


def tie_to(*refs: str) -> str:
    """A term of 0, for a formula that reads an array formula which follows those cells.

    LibreOffice opens a workbook with its array formulas not yet computed, and passes no change on through such a one.
    """
    return f"+0*COUNT({','.join(refs)})"


def workings(model: Model, row: Floats, filled: Floats, values: Table, weights: Sequence[Table]) -> Workings:
    """`values` has each input's gap and its `filled` value in columns 1 and 2. `weights` are the stored tables."""
    coded = model.coding.apply(row[None])[0]
    *norms, features = _features(model, coded, filled, values)
    tables, stored = [*norms, features], iter(weights)
    members, predicting = list(enumerate(stored_members(model), 1)), len(model.members)
    targets = range(len(model.targets))

    start = _Source(features, coded, tie_to(values.ref(2)))
    shares = _shares(model, "Each member's share", members[:predicting], start, stored, tables)
    sums = np.sum([member(coded[None])[0] for member in model.members], axis=0)
    # The spreads take the sums as further coded inputs.
    cells = [*features.columns[1].values, *(Formula(f"SUM({shares.ref(at + 1)})", sums[at]) for at in targets)]
    features.columns = [_numbering("Coded input", len(cells)), Column("Value", cells, GENERAL)]
    seen = start._replace(x=np.append(coded, sums))
    link = ACTIVATION_FORMULAS[model.link]
    linked = [
        f"({link.format(z=seen.cells(at, at), all=seen.cells(len(coded), len(cells) - 1))})"
        for at in range(len(coded), len(cells))
    ]
    inputs, undivided = seen.cells(0, len(coded) - 1), [table.ref(0) for table in norms]
    if not (spreads := spreads_at(model)):
        return Workings(tables, inputs, undivided, linked, [], [])

    sizes = _shares(model, "Each spread's size", members[predicting:], seen, stored, tables)

    def reach(side: int, target: int) -> str:
        terms = (f"{in_full(its[side, target])}*{sizes.ref(target + 1, at)}" for at, (_, its) in enumerate(spreads))
        return f"({'+'.join(terms)})"

    novelties = [sizes.ref(1, at) for at, (spread, _) in enumerate(spreads) if spread.is_novelty]
    return Workings(tables, inputs, undivided, linked, [(reach(0, at), reach(1, at)) for at in targets], novelties)


def _shares(
    model: Model,
    title: str,
    members: Sequence[tuple[int, Member]],
    coded: _Source,
    stored: Iterator[Table],
    tables: list[Table],
) -> Table:
    """A row for each numbered member, and a column for each target. Adds it to `tables`, after those of the layers."""
    rows = []
    for number, member in members:
        source, uses = coded, member.uses
        for depth, layer in enumerate(member.network, 1):
            source = _layer(f"Member {number}, layer {depth}", layer, source, uses, stored)
            uses = np.arange(len(source.x))
            tables.append(source.table)
        share = in_full(member.weight)
        if member.gate is not None:
            share += f"*{coded.cells(member.gate, member.gate)}"
        rows.append([Formula(f"{share}*{source.cells(at, at)}", y) for at, y in enumerate(member(coded.x[None])[0])])
    columns = [
        Column(output_name(target), [row[at] for row in rows], GENERAL) for at, target in enumerate(model.targets)
    ]
    tables.append(Table([Column("Member", [number for number, _ in members], GENERAL, "label"), *columns], title))
    return tables[-1]


def _features(model: Model, coded: Floats, filled: Floats, values: Table) -> Iterator[Table]:
    """A table for each unit norm, and last that of the coded inputs."""
    features, norms = model.coding.features, {}
    for shape, (order, norm) in NORMS.items():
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


def _layer(title: str, layer: Layer, source: _Source, uses: Ints, stored: Iterator[Table]) -> _Source:
    """The layer takes the source's values at the positions `uses`."""
    neurons, incoming = len(layer.bias), len(layer.weights)
    sums: list[tuple[list[str], Floats]] = []
    room = 0
    for text, value, size in _terms(layer, source, uses[:incoming], stored):
        if size > room:
            sums.append(([], np.zeros(neurons)))
            room = _TERMS_IN_A_FORMULA
        sums[-1], room = ([*sums[-1][0], text], sums[-1][1] + value), room - size

    z = np.sum([values for _, values in sums], axis=0)
    table = Table([], title)
    parts = [Column("Part", values, GENERAL, array_formula="+".join(texts)) for texts, values in sums]
    if len(parts) > 1:
        total = f"SUM({table.same_row(1)}:{table.same_row(len(parts))}){source.tie}"
        parts.append(Column("", z, GENERAL, formula=total))
    parts[-1].heading, last = "Sum", len(parts)
    formula = ACTIVATION_FORMULAS[layer.activation] + source.tie
    outputs = forward((layer,), source.x[None, uses])[0]
    if layer.activation in BELLS:
        texts = [formula.format(z=table.ref(last, at)) for at in range(neurons)]
        texts += [source.cells(at, at) for at in uses[incoming:]]
        result = Column(layer.activation, list(map(Formula, texts, outputs.tolist())), GENERAL)
    else:
        formula = formula.format(z=table.same_row(last), all=table.span(0, last, neurons - 1, last))
        result = Column(layer.activation, outputs, GENERAL, formula=formula)
    table.columns = [_numbering("Neuron", len(outputs)), *parts, result]
    return _Source(table, outputs, source.tie)


def _terms(layer: Layer, source: _Source, uses: Ints, stored: Iterator[Table]) -> Iterator[tuple[str, Floats, int]]:
    """What adds up to the activation's argument: each term's array formula, its values, and the room that it takes."""
    parts, last = form.parts(len(uses)), len(layer.bias) - 1
    tables = [next(stored) for _ in parts]
    bias = tables[-1].span(0, len(parts[-1]), last, len(parts[-1]))
    for part, table in zip(parts, tables, strict=True):
        if count := len(taken := uses[part.start : part.stop]):
            inputs, size = source.picked(taken, table.span(-1, 1, -1, count))
            cells, x, weights = table.span(0, 1, last, count), source.x[taken], layer.weights[part.start : part.stop]
            if layer.activation in BELLS:
                text = f"{bias}*MMULT(({cells}-TRANSPOSE({inputs}))^2,0*{inputs}+1)"
                yield text, layer.bias * ((weights.T - x) ** 2).sum(axis=1), _TERMS_IN_A_FORMULA
            else:
                yield f"MMULT({cells},{inputs})", x @ weights, size
    if layer.activation not in BELLS:
        yield bias, layer.bias, 1


def _numbering(heading: str, count: int) -> Column:
    return Column(heading, np.arange(1, count + 1), GENERAL, "label")
