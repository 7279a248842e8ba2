"""The stored model, written as a sheet and read back. The sheet is the only copy of the model."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from xlnn.address import Area
from xlnn.export.equation import in_full
from xlnn.export.weights import BIAS, CHECK, NEURON
from xlnn.model import Member, Model
from xlnn.network.layers import BELLS, Layer
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Column, Formula, Plain, Sheet, Table, Text
from xlnn.report.render.layout import FIRST_ROW
from xlnn.report.render.looks import GENERAL, GREY
from xlnn.report.stored import format as form
from xlnn.report.stored.listing import model_items, model_of, stored_members, tables_of
from xlnn.report.stored.migration import VERSION_1, from_version_1
from xlnn.report.stored.tables import Reader, listed, numbers_in, of_numbers

_ABOUT = (
    "This sheet is the model itself: predictions are computed from it, so leave it as it is. To try other weights, "
    "copy their tables to another sheet, edit them there and give that range as start_from."
)
_ROUNDING = 1e-10
"""A share of the numbers' sizes. Rounding them to 15 digits, or adding them in another order, moves the total less."""


def stamp_cell(model_name: str) -> Area:
    """Three cells that a cache can go by: the model's stamp, its check sum, and a formula's total of the sheet.

    The first differs from model to model, and the last moves with an edit. Every format has them in this place.
    """
    return Area(f"{model_name}_Stored", FIRST_ROW + 5, 2, FIRST_ROW + 5, 4)


def stored_sheet(model: Model, model_name: str) -> Sheet:
    members = stored_members(model)
    rows, items = tables_of(model, members), model_items(model)
    stamp = _stamp(repr([items, rows]), members)
    values: list[Plain] = [form.VERSION, stamp, *items]
    head = listed(form.MODEL.title, form.MODEL.headings, list(zip(form.MODEL_ITEMS, values, strict=True)), "")
    tables = {form.MODEL.title: head}
    for listing in [*form.LISTED, *(table for table, _ in form.typical_tables(len(model.coding.inputs)))]:
        cells = [[row[heading] for heading in listing.columns] for row in rows[listing.title]]
        tables[listing.title] = listed(listing.title, listing.headings, cells, stamp)
    weights = list(_weights(members, len(model.members), stamp))

    # An empty table's name takes its row of check sums, which no input's number or level matches.
    names = {
        part: (table := tables[listing.title]).span(0, 0, max(0, table.length - 2), len(listing.columns))
        for part, listing in form.NAMED.items()
    }
    names["Weights"] = weights[0].span(-1, 1, _rows_in(weights) - form.ROWS_AROUND - 1, form.WIDTH)
    _, *body = *tables.values(), *weights
    everything = body[0].span(0, 0, _rows_in(body), form.WIDTH + 1)
    total = Formula(f"SUM({everything})", float(numbers_in(body).sum()))
    head.columns = [*head.columns, Column("Sheet total", [None, total], GENERAL, "muted")]
    greyed = {"type": "formula", "criteria": f'={head.same_row(0)}="{CHECK}"', "format": {"font_color": GREY}}
    return Sheet(
        f"{model_name}_Stored",
        "Stored model",
        [Text(_ABOUT, "note", lines=2), head, *body, Text(form.END, "note")],
        names={form.range_name(model_name, part): ref for part, ref in names.items()},
        rules=[(head.span(0, 0, _rows_in([head, *body]), form.WIDTH + 1), greyed)],
    )


def edit_formula(stored: Sheet) -> str:
    """TRUE once the numbers of the stored sheet no longer add up as they did."""
    head, *body = (block for block in stored.blocks if isinstance(block, Table))
    numbers = numbers_in(body)
    change = f"ABS({head.ref(len(head.columns) - 1, 1)}-({in_full(numbers.sum())}))"
    # LibreOffice would turn a TRUE here into 1, which the mark takes for an edit.
    return f"IFERROR({change}>{in_full(_ROUNDING * np.abs(numbers).sum())},1)"


def _rows_in(tables: Sequence[Table]) -> int:
    """From the first title to the empty row under the last table. A table's length counts its check sums."""
    return sum(table.length - 1 + form.ROWS_AROUND for table in tables)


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
        for depth, (weights, bias, activation) in enumerate(member.network):
            number += 1
            sources = (np.arange(len(weights)) if depth else member.uses) + 1
            neurons = np.vstack([weights, bias]).T.astype(float)
            for part in form.parts(len(weights)):
                title = form.weights_title(number, member_number, depth == 0, activation in BELLS, part)
                headings = [counts, BIAS] if len(weights) in part else [counts]
                columns = slice(part.start, part.stop)
                yield of_numbers(title, headings, sources[columns], neurons[:, columns], stamp)


def read_model(grid: Grid) -> Model:
    """Refuses a sheet that was edited, cut short or stored by a later release, and names the cell."""
    reader = _start(grid)
    head = reader.listed(*form.MODEL)
    version, reader.stamp = head[0]["Value"], head[1]["Value"]
    tables = {form.MODEL.title: head}
    if version == 1:
        tables = from_version_1(tables | {table.title: reader.listed(*table) for table in VERSION_1})
    else:
        tables |= {table.title: reader.listed(*table) for table in form.LISTED}
        typical = form.typical_tables(len(tables[form.INPUTS.title]))
        tables |= {table.title: reader.listed(*table) for table, _ in typical}
    layers = tables[form.LAYERS.title]
    members = [_member(reader, layers, number, row) for number, row in enumerate(tables[form.MEMBERS.title], 1)]
    reader.expect(reader.row, 0, form.END)
    return model_of(tables, members)


def _start(grid: Grid) -> Reader:
    """A reader at the first table, once its format version is known not to be a later one."""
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


def _member(reader: Reader, layer_rows: Sequence[form.Row], number: int, row: form.Row) -> Member:
    first, layers, sources = int(row["First layer"]), [], []
    for at in range(first, first + int(row["Layers"])):
        activation, incoming = layer_rows[at - 1]["Activation"], int(layer_rows[at - 1]["Incoming"])
        tables = [
            reader.of_numbers(
                form.weights_title(at, number, at == first, activation in BELLS, part),
                NEURON if row["Gives"] == "prediction" else form.SPREAD,
                len(part),
                len(part) - (incoming in part),
            )
            for part in form.parts(incoming)
        ]
        headings, neurons = (np.hstack(pieces) for pieces in zip(*tables, strict=True))
        layers.append(Layer(neurons[:, :-1].T.copy(), neurons[:, -1].copy(), activation))
        sources.append(headings)
    gate = int(row["Gate"]) - 1 if row["Gate"] else None
    return Member(tuple(layers), sources[0].astype(np.intp) - 1, row["Share"], gate)
