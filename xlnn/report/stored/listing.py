"""All of a model but its weights, as the rows of the stored tables, and back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from xlnn.data.coding import Coding, Feature, Input, Target, Tested
from xlnn.export.reading import level_values, takes_gap_words
from xlnn.model import Intervals, Member, Model, Spread
from xlnn.network.layers import BELLS, Layer
from xlnn.report.render.blocks import Plain
from xlnn.report.stored import format as form
from xlnn.report.stored.tables import parted, spelled, unspelled


def stored_members(model: Model) -> list[Member]:
    """The members that predict, then those of the spreads.

    Only the headings of a first layer's weights say which coded inputs a member takes, and a radial layer has none for
    the values that it passes on. So one that comes first is stored behind a layer that changes nothing.
    """
    spreads = model.intervals.spreads if model.intervals else ()
    members = [*model.members, *(spread.member for spread in spreads)]
    for at, member in enumerate(members):
        if member.network[0].activation in BELLS:
            unchanged = Layer(np.eye(len(member.uses)), np.zeros(len(member.uses)), "linear")
            members[at] = replace(member, network=(unchanged, *member.network))
    return members


def model_items(model: Model) -> list[Plain]:
    """The values of the Model table that follow the stamp."""
    coding = model.coding
    gaps, unknown = "fill" if coding.fills_gaps else "refuse", "average" if coding.averages_unknown else "refuse"
    return [gaps, unknown, coding.dash, model.link]


def tables_of(model: Model, members: Sequence[Member]) -> form.Tables:
    """`members` are the stored ones."""
    inputs, targets = model.coding.inputs, model.targets
    tables = {
        form.INPUTS.title: [_input_row(item) for item in inputs],
        form.TARGETS.title: [_target_row(target) for target in targets],
        form.TESTED.title: [
            {"Target": number} | dict(zip(form.TESTED_FIGURES, map(_finite, target.tested), strict=True))
            for number, target in enumerate(targets, 1)
            if target.tested
        ],
        form.FACTS.title: [_text("Fact", label) | _text("Value", value) for label, value in model.facts.items()],
        form.MEMBERS.title: list(_member_rows(model, members)),
        form.LAYERS.title: list(_layer_rows(members)),
        form.LEVELS.title: [row for number, item in enumerate(inputs, 1) for row in _level_rows(number, item)],
        form.GAP_CODES.title: [
            (_text("Code", code) if isinstance(code, str) else {"Code": float(code), "Exact code": ""})
            | {"Input": 0, "Target": 0, side: number}
            for side, variables in (("Input", inputs), ("Target", targets))
            for number, variable in enumerate(variables, 1)
            for code in variable.gap_codes
        ],
        form.FEATURES.title: [_feature_row(feature) for feature in model.coding.features],
        form.INTERVALS.title: list(_interval_rows(model)),
    }
    typical = np.empty((0, len(inputs))) if model.typical is None else model.typical
    for table, part in form.typical_tables(len(inputs)):
        rows = typical[:, part].tolist()
        tables[table.title] = [dict(zip(table.columns, map(_finite, row), strict=True)) for row in rows]
    return tables


def model_of(tables: form.Tables, members: Sequence[Member]) -> Model:
    items = {row["Item"]: row["Value"] for row in tables[form.MODEL.title]}
    inputs = tuple(_inputs(tables))
    features = tuple(map(_feature, tables[form.FEATURES.title]))
    coding = Coding(
        inputs, features, items["A gap"] == "fill", items["An unknown level"] == "average", items["A lone dash"]
    )
    gives = [row["Gives"] for row in tables[form.MEMBERS.title]]
    typical = np.hstack(
        [
            np.array([[_number(cell, math.nan) for cell in row.values()] for row in tables.get(table.title, [])])
            for table, _ in form.typical_tables(len(inputs))
        ]
    )
    return Model(
        coding,
        tuple(_targets(tables)),
        tuple(members[: gives.count("prediction")]),
        _intervals(tables, members, gives),
        {_read_text(row, "Fact"): _read_text(row, "Value") for row in tables[form.FACTS.title]},
        items["Link"],
        typical if len(typical) else None,
    )


def _text(heading: str, text: str) -> form.Row:
    return dict(zip((heading, f"Exact {heading.lower()}"), spelled(text), strict=True))


def _read_text(row: form.Row, heading: str) -> str:
    return unspelled(row[heading], row[f"Exact {heading.lower()}"])


def _long(heading: str, number: float) -> form.Row:
    return dict(zip((heading, f"Rest of {heading.lower()}"), parted(float(number)), strict=True))


def _read_long(row: form.Row, heading: str) -> float:
    return float(row[heading] + row[f"Rest of {heading.lower()}"])


def _finite(number: float) -> Plain:
    return float(number) if math.isfinite(number) else form.NONE


def _number(cell: float | str, for_none: float) -> float:
    return for_none if isinstance(cell, str) else cell


def _grouped(rows: Sequence[form.Row], heading: str) -> dict[int, list[form.Row]]:
    groups: dict[int, list[form.Row]] = {}
    for row in rows:
        groups.setdefault(int(row[heading]), []).append(row)
    return groups


def _gap_codes(tables: form.Tables, side: str) -> dict[int, tuple[Any, ...]]:
    groups = _grouped(tables[form.GAP_CODES.title], side)
    return {number: tuple(_read_text(row, "Code") for row in rows) for number, rows in groups.items()}


def _input_row(item: Input) -> form.Row:
    return {
        **_text("Name", item.name),
        "Kind": item.kind,
        "Lowest": float(item.low),
        "Highest": float(item.high),
        **_long("Fill", item.fill),
        "NA is": "a gap" if takes_gap_words(item) else "a level",
        "Role": item.role,
        "Unit": item.unit,
        "Mean": float(item.mean),
        "Deviation": float(item.deviation),
    }


def _level_rows(number: int, item: Input) -> Iterator[form.Row]:
    for level, its_number, values in zip(item.levels, item.numbers, level_values(item), strict=True):
        value, as_text = ("" if value is None else value for value in values)
        yield _text("Level", level) | {
            "Input": number,
            "Number": int(its_number),
            "Value": value,
            "Value as text": as_text,
        }


def _inputs(tables: form.Tables) -> Iterator[Input]:
    levels, codes = _grouped(tables[form.LEVELS.title], "Input"), _gap_codes(tables, "Input")
    for number, row in enumerate(tables[form.INPUTS.title], 1):
        yield Input(
            _read_text(row, "Name"),
            row["Kind"],
            tuple(_read_text(level, "Level") for level in levels.get(number, [])),
            fill=_read_long(row, "Fill"),
            low=row["Lowest"],
            high=row["Highest"],
            numbers=tuple(int(level["Number"]) for level in levels.get(number, [])),
            mean=row["Mean"],
            deviation=row["Deviation"],
            role=row["Role"],
            unit=row["Unit"],
            gap_codes=codes.get(number, ()),
        )


def _target_row(target: Target) -> form.Row:
    return {
        **_text("Name", target.name),
        "Kind": target.kind,
        "Center": float(target.center),
        "Scale": float(target.scale),
        "Low": _finite(target.low),
        "High": _finite(target.high),
        **_text("Class", target.levels[0] if target.levels else ""),
        "Unit": target.unit,
    }


def _targets(tables: form.Tables) -> Iterator[Target]:
    codes, tested = _gap_codes(tables, "Target"), {}
    for row in tables[form.TESTED.title]:
        count, *figures = (_number(row[heading], math.nan) for heading in form.TESTED_FIGURES)
        tested[row["Target"]] = Tested(int(count), *figures)
    for number, row in enumerate(tables[form.TARGETS.title], 1):
        level = _read_text(row, "Class")
        yield Target(
            _read_text(row, "Name"),
            row["Kind"],
            (level,) if level else (),
            center=row["Center"],
            scale=row["Scale"],
            low=_number(row["Low"], -math.inf),
            high=_number(row["High"], math.inf),
            tested=tested.get(number),
            unit=row["Unit"],
            gap_codes=codes.get(number, ()),
        )


def _feature_row(feature: Feature) -> form.Row:
    return {
        "Shape": feature.shape,
        "Input": int(feature.input) + 1,
        **_long("Center", feature.center),
        "Scale": float(feature.scale),
        "Low": _finite(feature.low),
        "High": _finite(feature.high),
        "Average": float(feature.average),
    }


def _feature(row: form.Row) -> Feature:
    low, high = _number(row["Low"], -math.inf), _number(row["High"], math.inf)
    return Feature(
        int(row["Input"]) - 1, row["Shape"], _read_long(row, "Center"), row["Scale"], low, high, row["Average"]
    )


def _member_rows(model: Model, members: Sequence[Member]) -> Iterator[form.Row]:
    spreads = model.intervals.spreads if model.intervals else ()
    gives = ["prediction" for _ in model.members] + ["novelty" if one.is_novelty else "spread" for one in spreads]
    first = 1
    for member, what in zip(members, gives, strict=True):
        yield {
            "Gives": what,
            "Share": float(member.weight),
            "First layer": first,
            "Layers": len(member.network),
            "Gate": 0 if member.gate is None else int(member.gate) + 1,
        }
        first += len(member.network)


def _layer_rows(members: Sequence[Member]) -> Iterator[form.Row]:
    row = 1
    for number, member in enumerate(members, 1):
        for weights, bias, activation in member.network:
            sizes = {"Incoming": len(weights), "Neurons": len(bias), "Row in weights": row}
            yield {"Activation": activation, "Member": number, **sizes}
            row += len(form.parts(len(weights))) * (len(bias) + form.ROWS_AROUND)


def _interval_rows(model: Model) -> Iterator[form.Row]:
    if model.intervals is None:
        return
    for number, spread in enumerate(model.intervals.spreads, len(model.members) + 1):
        for at, target in product(*map(range, spread.below.shape)):
            yield {
                "Member": number,
                "Coverage": float(model.intervals.levels[at]),
                "Target": target + 1,
                "Below": _finite(spread.below[at, target]),
                "Above": _finite(spread.above[at, target]),
            }


def _intervals(tables: form.Tables, members: Sequence[Member], gives: Sequence[str]) -> Intervals | None:
    targets, spreads = len(tables[form.TARGETS.title]), []
    for number, rows in _grouped(tables[form.INTERVALS.title], "Member").items():
        levels = np.array([row["Coverage"] for row in rows[::targets]], dtype=float)
        below, above = (
            np.array([_number(row[side], math.inf) for row in rows], dtype=float).reshape(-1, targets)
            for side in ("Below", "Above")
        )
        spreads.append(Spread(members[number - 1], below, above, gives[number - 1] == "novelty"))
    return Intervals(levels, tuple(spreads)) if spreads else None
