"""The roles on the setup sheet, brought together with those that flags give."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from xlnn.data.names import respell
from xlnn.data.roles import assign_roles
from xlnn.problems import Problems
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.setup.contents import PER_COLUMN, Setup
from xlnn.settings import Settings


class Cast(NamedTuple):
    """The roles, both as the setup sheet and as the settings hold them."""

    setup: Setup
    settings: Settings
    reasons: dict[str, str]
    """Why each role that was proposed just now is what it is, where that is not plain."""
    notes: list[str]


def settle_roles(setup: Setup, table: DataTable, asked: Settings, flags: Collection[str], problems: Problems) -> Cast:
    """`setup` has a row for each of the table's columns. `asked` names the columns that `flags` do."""
    as_typed, asked = asked.target, respell(table, asked, problems)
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
    return Cast(replace(setup.changed(changes), roles=dict(roles.role)), settings, roles.reason, notes)
