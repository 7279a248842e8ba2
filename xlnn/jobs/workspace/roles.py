"""The roles on the setup sheet, brought together with those that flags give."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from xlnn.data.names import DIRECTIONS, direction_fault, no_direction, spelled
from xlnn.data.roles import Roles, assign_roles
from xlnn.problems import Problems
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.setup.contents import DIRECTION, PER_COLUMN, Setup
from xlnn.settings import Settings, unmet


class Cast(NamedTuple):
    """The roles, both as the setup sheet and as the settings hold them."""

    setup: Setup
    settings: Settings
    reasons: dict[str, str]
    """Why each role that was proposed just now is what it is, where that is not plain."""
    notes: list[str]


def settle_roles(setup: Setup, table: DataTable, asked: Settings, flags: Collection[str], problems: Problems) -> Cast:
    """`setup` has a row for each of the table's columns. `asked` names the columns that `flags` do."""
    as_typed, asked = asked.target, spelled(table, asked, problems)
    per_column: dict[str, Any] = {
        key: {} if key in flags and not getattr(asked, key) else setup.values.get(key, {}) | getattr(asked, key)
        for key in PER_COLUMN
    }
    asked = replace(asked, **per_column)
    roles = assign_roles(table, asked, problems, setup.roles, flags)

    notes = roles.notes
    named = {*asked.target, *asked.inputs, *asked.categorical, *asked.ignore}
    new = [name for name, role in setup.roles.items() if role is None and name not in named]
    if new and any(setup.roles.values()) and not asked.inputs:
        notes.insert(0, f"Newly given a role: {listed(f'{name} as {roles.role[name]}' for name in new)}.")
    left_out = [name for name in roles.having("ignored") if setup.roles[name] == "ignored" and name not in named]
    if left_out and not asked.inputs:
        notes.append(f"Ignored, as the setup sheet says: {listed(left_out, 10)}.")
    settings = roles.as_settings(asked)
    # A misspelled target is not also a missing one.
    settings = replace(settings, target=asked.target or as_typed or settings.target)
    changes = {key: getattr(settings, key) for key in PER_COLUMN}
    setup = replace(setup.changed(changes), roles=dict(roles.role), directions=_directions(setup, asked, flags))
    settings = _with_directions(settings, setup, roles, problems, notes)
    return Cast(setup, settings, roles.reason, notes)


def _directions(setup: Setup, asked: Settings, flags: Collection[str]) -> dict[str, str | None]:
    """`rises` and `falls` add to the sheet's directions. An empty flag clears its own."""
    cleared = [key for key in DIRECTIONS if key in flags and not getattr(asked, key)]
    kept = {name: its for name, its in setup.directions.items() if its not in cleared}
    return kept | {name: key for key in DIRECTIONS for name in getattr(asked, key)}


def _with_directions(settings: Settings, setup: Setup, roles: Roles, problems: Problems, notes: list[str]) -> Settings:
    """With the directions that count. A grey one of the sheet is passed over with a note, unless it is a category's."""
    asked, used, idle = (*settings.rises, *settings.falls), {}, []
    for name, direction in setup.directions.items():
        fault = no_direction(name, roles)
        if name not in asked and (name not in roles.inputs or unmet(DIRECTIONS[0], {"method": settings.method})):
            idle.append(name)
        elif not fault:
            used[name] = direction
        elif name in asked:
            problems.add(direction_fault(name, str(direction), fault))
        else:
            cell = setup.direction_cells.get(name)
            start = f"{cell}: {name}" if cell else name
            problems.add(f"{start} has the {DIRECTION} {direction}, but it {fault}, or clear its {DIRECTION}.", cell)
    if idle:
        notes.append(f"{DIRECTION} had no effect for {listed(idle, 10)}: it is for inputs of the automatic method.")
    lists: dict[str, Any] = {key: tuple(name for name in roles.role if used.get(name) == key) for key in DIRECTIONS}
    return replace(settings, **lists, given=settings.given | {key for key in DIRECTIONS if lists[key]})
