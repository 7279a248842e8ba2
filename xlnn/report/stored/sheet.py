"""The stored model, written as a sheet and read back. The sheet is the only copy of the model."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from xlnn.address import Area
from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.export.reading import level_value, takes_gap_words
from xlnn.export.weights import BIAS, CHECK, NEURON
from xlnn.model import Intervals, Member, Model, Spread
from xlnn.network.layers import Layer
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Column, Formula, Plain, Sheet, Table, Text
from xlnn.report.render.layout import FIRST_ROW
from xlnn.report.render.looks import GENERAL, GREY
from xlnn.report.stored import format as form
from xlnn.report.stored.tables import Reader, listed, of_numbers, parted, spelled, total_of, unspelled

_ABOUT = (
    "This sheet is the model itself: predictions are computed from it, so leave it as it is. To try other weights, "
    "copy their tables to another sheet, edit them there and give that range as start_from."
)


def stamp_cell(prefix: str) -> Area:
    """Three cells that a cache can go by: the model's stamp, its check sum, and a formula's total of the sheet.

    The first differs from model to model, and the last moves with an edit.
    """
    return Area(f"{prefix}_Stored", FIRST_ROW + 5, 2, FIRST_ROW + 5, 4)


def stored_sheet(model: Model, prefix: str) -> Sheet:
    members = [*model.members, *([model.intervals.spreads[0].member] if model.intervals else [])]
    rows = _rows(model, members)
    coding = model.coding
    rules = ["fill" if coding.fills_gaps else "refuse", "average" if coding.averages_unknown else "refuse", coding.dash]
    stamp = _stamp(repr([rules, rows]), members)
    values: list[Plain] = [form.VERSION, stamp, *rules]
    head = listed(form.MODEL.title, form.MODEL.headings, list(zip(form.MODEL_ITEMS, values, strict=True)), "")
    tables = {form.MODEL.title: head} | {
        listing.title: listed(listing.title, listing.headings, its, stamp) for listing, its in rows
    }
    weights = list(_weights(members, len(model.members), stamp))

    # An empty table's name takes its row of check sums, which no input's number or level matches.
    names = {
        part: (table := tables[listing.title]).span(0, 0, max(0, table.length - 2), len(listing.columns))
        for part, listing in form.NAMED.items()
    }
    names["Weights"] = weights[0].span(-1, 1, _rows_in(weights) - form.ROWS_AROUND - 1, form.WIDTH)
    _, *body = *tables.values(), *weights
    everything = body[0].span(0, 0, _rows_in(body), form.WIDTH + 1)
    total = Formula(f"SUM({everything})", sum(map(total_of, body)))
    head.columns = [*head.columns, Column("Sheet total", [None, total], GENERAL, "muted")]
    greyed = {"type": "formula", "criteria": f'={head.same_row(0)}="{CHECK}"', "format": {"font_color": GREY}}
    return Sheet(
        f"{prefix}_Stored",
        "Stored model",
        [Text(_ABOUT, "note", lines=2), head, *body, Text(form.END, "note")],
        names={form.range_name(prefix, part): ref for part, ref in names.items()},
        rules=[(head.span(0, 0, _rows_in([head, *body]), form.WIDTH + 1), greyed)],
    )


def _rows_in(tables: Sequence[Table]) -> int:
    """From the first title to the empty row under the last table. A table's length counts its check sums."""
    return sum(table.length - 1 + form.ROWS_AROUND for table in tables)


def _first_rows(members: Sequence[Member]) -> Iterator[tuple[int, Layer, int]]:
    """Every layer, between its member's number and the row of its first headings in the Weights range, from 1."""
    row = 1
    for number, member in enumerate(members, 1):
        for layer in member.network:
            yield number, layer, row
            row += len(form.parts(len(layer.weights))) * (len(layer.bias) + form.ROWS_AROUND)


def _rows(model: Model, members: Sequence[Member]) -> list[tuple[form.StoredTable, list[Sequence[Plain]]]]:
    inputs, intervals = model.coding.inputs, model.intervals

    def named(text: str, *between: Plain) -> list[Plain]:
        shown, exact = spelled(text)
        return [shown, *between, exact]

    def described(item: Input) -> list[Plain]:
        words = "a gap" if takes_gap_words(item) else "a level"
        return named(item.name, item.kind, float(item.low), float(item.high), *parted(float(item.fill)), words)

    def fact(label: str, value: str) -> list[Plain]:
        (shown_label, exact_label), (shown, exact) = spelled(label), spelled(value)
        return [shown_label, shown, exact_label, exact]

    def coded(feature: Feature) -> list[Plain]:
        column, shape, center, scale, low, high, average = feature
        return [shape, int(column) + 1, *parted(float(center)), float(scale), _limit(low), _limit(high), float(average)]

    firsts = np.cumsum([1, *(len(member.network) for member in members)]).tolist()
    return [
        (form.INPUTS, [described(item) for item in inputs]),
        (form.TARGETS, [named(t.name, t.kind, float(t.center), float(t.scale)) for t in model.targets]),
        (form.FACTS, [fact(label, value) for label, value in model.facts.items()]),
        (
            form.MEMBERS,
            [
                ["prediction" if at < len(model.members) else "spread", float(m.weight), firsts[at], len(m.network)]
                for at, m in enumerate(members)
            ],
        ),
        (
            form.LAYERS,
            [[layer.activation, member, *layer.weights.shape, row] for member, layer, row in _first_rows(members)],
        ),
        (
            form.LEVELS,
            [
                named(level, column, int(number), "" if (value := level_value(level)) is None else value)
                for column, item in enumerate(inputs, 1)
                for level, number in zip(item.levels, item.numbers, strict=True)
            ],
        ),
        (form.FEATURES, [coded(feature) for feature in model.coding.features]),
        (
            form.INTERVALS,
            [
                [float(level), target, _limit(multiplier)]
                for level, multipliers in zip(intervals.levels, intervals.spreads[0].above, strict=True)
                for target, multiplier in enumerate(multipliers, 1)
            ]
            if intervals
            else [],
        ),
    ]


def _limit(number: float) -> Plain:
    return float(number) if math.isfinite(number) else form.NO_LIMIT


def _stamp(tables: str, members: Sequence[Member]) -> str:
    digest = hashlib.sha256(tables.encode())
    for member in members:
        digest.update(member.uses.tobytes())
        for weights, bias, _ in member.network:
            digest.update(weights.tobytes() + bias.tobytes())
    return "m" + digest.hexdigest()[:16]


def _weights(members: Sequence[Member], predicting: int, stamp: str) -> Iterator[Table]:
    number = 0
    for member_number, member in enumerate(members, 1):
        counts = NEURON if member_number <= predicting else form.SPREAD
        for depth, (weights, bias, _) in enumerate(member.network):
            number += 1
            sources = (np.arange(len(weights)) if depth else member.uses) + 1
            neurons = np.vstack([weights, bias]).T.astype(float)
            for part in form.parts(len(weights)):
                title = form.weights_title(number, member_number, depth == 0, part)
                headings = [counts, BIAS] if len(weights) in part else [counts]
                columns = slice(part.start, part.stop)
                yield of_numbers(title, headings, sources[columns], neurons[:, columns], stamp)


def read_model(grid: Grid) -> Model:
    """Refuses a sheet that was edited, cut short or stored by a later release, and names the cell."""
    reader = _start(grid)

    def read(listing: form.StoredTable) -> list[list[Any]]:
        return reader.listed(*listing)

    _, reader.stamp, gaps, unknown, dash = (value for _, value in read(form.MODEL))
    input_rows = read(form.INPUTS)
    targets = tuple(Target(unspelled(name, exact), kind, (), c, s) for name, kind, c, s, exact in read(form.TARGETS))
    facts = {unspelled(row[0], row[2]): unspelled(row[1], row[3]) for row in read(form.FACTS)}
    member_rows, layer_rows = read(form.MEMBERS), read(form.LAYERS)
    levels: list[dict[str, int]] = [{} for _ in input_rows]
    for level, column, number, _, exact in read(form.LEVELS):
        levels[int(column) - 1][unspelled(level, exact)] = int(number)
    inputs = tuple(
        Input(unspelled(name, exact), kind, tuple(its), fill + rest, low, high, tuple(its.values()))
        for (name, kind, low, high, fill, rest, _, exact), its in zip(input_rows, levels, strict=True)
    )
    features = tuple(
        Feature(int(column) - 1, shape, center + rest, scale, _number(low, -math.inf), _number(high, math.inf), average)
        for shape, column, center, rest, scale, low, high, average in read(form.FEATURES)
    )
    quantiles = np.array([[level, _number(multiplier, math.inf)] for level, _, multiplier in read(form.INTERVALS)])

    members = [_member(reader, layer_rows, number, *row) for number, row in enumerate(member_rows, 1)]
    reader.expect(reader.row, 0, form.END)

    intervals = None
    if len(quantiles):
        step = len(targets)
        reach = quantiles[:, 1].reshape(-1, step)
        intervals = Intervals(quantiles[::step, 0], (Spread(members.pop(), reach, reach),))
    coding = Coding(inputs, features, gaps == "fill", unknown == "average", dash)
    return Model(coding, targets, tuple(members), intervals, facts)


def _start(grid: Grid) -> Reader:
    """A reader at the first table, once its format version is known to be this one."""
    top = grid.cells[: 4 * FIRST_ROW, :1].ravel().tolist()
    if form.MODEL.title not in top:
        place = Area.cell(grid.sheet, FIRST_ROW + 2, 0)
        raise Problem(
            f'{grid.sheet} does not hold a model that xlnn stored: {place} should say "{form.MODEL.title}". '
            "Undo any change to that sheet, or train again.",
            place,
        )
    reader = Reader(grid, top.index(form.MODEL.title))
    version = reader.cell(reader.row + 2, 2)
    if isinstance(version, int | float) and version > form.VERSION:
        place = grid.at(reader.row + 2, 2)
        raise Problem(
            f"The model has format version {version:g} ({place}), and this release of xlnn reads up to version "
            f"{form.VERSION}. Update xlnn, or train again.",
            place,
        )
    return reader


def _number(limit: float | str, unlimited: float) -> float:
    return unlimited if isinstance(limit, str) else limit


def _member(
    reader: Reader, layer_rows: list[list[Any]], number: int, gives: str, share: float, first: float, count: float
) -> Member:
    layers, sources = [], []
    for at in range(int(first), int(first + count)):
        activation, _, incoming, *_ = layer_rows[at - 1]
        tables = [
            reader.of_numbers(
                form.weights_title(at, number, at == first, part),
                NEURON if gives == "prediction" else form.SPREAD,
                len(part),
                len(part) - (int(incoming) in part),
            )
            for part in form.parts(int(incoming))
        ]
        headings, neurons = (np.hstack(pieces) for pieces in zip(*tables, strict=True))
        layers.append(Layer(neurons[:, :-1].T.copy(), neurons[:, -1].copy(), activation))
        sources.append(headings)
    return Member(tuple(layers), sources[0].astype(np.intp) - 1, share)
