"""A model's own settings and roles. They are stored among its facts, so that it can be trained again as it was."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from xlnn.address import Area
from xlnn.data.roles import Role
from xlnn.model import Model
from xlnn.report.setup.contents import PER_COLUMN, ROLES, Setup
from xlnn.settings import DECLARED, parse

_SETTING, _ROLE, _FOR_COLUMN = "Setting", "Role", "Column's "
_DIRECTION = f"{_FOR_COLUMN}direction"
Value = TypeVar("Value")


def with_setup(model: Model, setup: Setup) -> Model:
    """Each fact is labelled as in "Setting: hidden", "Role: Age" or "Column's coding: Age"."""
    facts = dict(model.facts) | {f"{_ROLE}: {name}": role for name, role in setup.roles.items() if role}
    facts |= {f"{_DIRECTION}: {name}": its for name, its in sorted(setup.directions.items()) if its}
    for key, value in sorted(_settings(setup).items()):
        if key in PER_COLUMN:
            facts |= {f"{_FOR_COLUMN}{key}: {name}": json.dumps(parts) for name, parts in value.items()}
        else:
            facts |= {f"{_SETTING}: {key}": "" if value is None else str(DECLARED[key].kind.show(value))}
    return replace(model, facts=facts)


def without_setup(model: Model) -> Model:
    """For a model that leaves its workbook: the setup names sheets, files and columns that the model does not use."""
    kinds = (f"{_SETTING}: ", f"{_ROLE}: ", _FOR_COLUMN)
    return replace(model, facts={label: text for label, text in model.facts.items() if not label.startswith(kinds)})


def stored_setup(model: Model) -> Setup | None:
    """None for a model that was stored without one."""
    setup = Setup()
    for label, text in model.facts.items():
        kind, _, name = label.partition(": ")
        if kind == _ROLE:
            setup.roles[name] = next((role for role in ROLES if role == text), None)
        elif kind == _DIRECTION:
            setup.directions[name] = text
        elif kind == _SETTING:
            setup.values[name] = parse(name, text)
        elif (key := kind.removeprefix(_FOR_COLUMN)) in PER_COLUMN:
            setup.values.setdefault(key, {}).update(parse(key, {name: json.loads(text)}))
    return setup if setup.roles else None


def guessed_setup(model: Model, sheet: Setup) -> Setup:
    """The roles that the model itself shows, with the setup sheet's settings."""
    roles: dict[str, Role | None] = {
        target.name: "classes" if model.gives_classes else "output" for target in model.targets
    }
    for item in model.coding.inputs:
        roles[item.name] = item.role or ("categorical" if item.kind == "category" else "input")
    if not roles.keys() <= sheet.roles.keys():
        return Setup(sheet.changed(dict.fromkeys(("sheet", "range", *PER_COLUMN))).values, roles)
    others: dict[str, Role | None] = {
        name: role if role == "partition" else "ignored" for name, role in sheet.roles.items()
    }
    return Setup(sheet.values, others | roles)


def edits(before: Setup, now: Setup) -> Setup:
    """The values, roles and directions that differ. One that was cleared is None."""
    values = {key: now.values.get(key) for key in _differing(_settings(before), _settings(now))}
    roles = {name: now.roles[name] for name in _differing(before.roles, now.roles) if name in now.roles}
    turned = (name for name in _differing(before.directions, now.directions) if name in now.roles)
    return Setup(values, roles, directions={name: now.directions.get(name) for name in turned})


def in_place_of(sheet: Setup, own: Setup, typed: Setup, cell: Area) -> Setup:
    """A model's `own` setup with what was `typed` over it, and the sheet's notes. Messages point at `cell`."""
    roles = own.roles | {name: role for name, role in typed.roles.items() if name in own.roles}
    cells = {name: sheet.role_cells.get(name, cell) for name in roles}
    changed = own.changed(typed.values)
    if "seed" in typed.values and "seed" not in sheet.values:
        del changed.values["seed"]
    formulas = {place: formula for place, formula in sheet.formulas.items() if place[0] in (*roles, *DECLARED)}
    directions = {name: its for name, its in (own.directions | typed.directions).items() if its and name in roles}
    changed = replace(changed, directions=dict(directions), direction_cells=sheet.direction_cells)
    return replace(changed, roles=roles, role_cells=cells, notes=sheet.notes, formulas=formulas)


def _settings(setup: Setup) -> dict[str, Any]:
    """All that the sheet holds but the model's name. Automatic counts as a choice, since it overrules grey cells."""
    values = setup.choices() | {key: value for key, value in setup.values.items() if key == "method"}
    return {key: value for key, value in values.items() if key != "model"}


def _differing(before: Mapping[str, Value], now: Mapping[str, Value]) -> list[str]:
    return [key for key in {**before, **now} if (key in before, before.get(key)) != (key in now, now.get(key))]
