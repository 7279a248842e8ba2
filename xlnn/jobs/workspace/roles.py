"""Every column's role: as flags say, else as the setup sheet has it, else as proposed from the data."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from xlnn.data.names import respell
from xlnn.data.prepare import role_notes
from xlnn.data.roles import Role, Roles, assign_roles
from xlnn.problems import Problems
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.setup.contents import PER_COLUMN, Setup
from xlnn.settings import Settings

ROLE_SETTINGS: dict[str, Role] = {
    "target": "output",
    "inputs": "input",
    "categorical": "categorical",
    "ignore": "ignored",
    "partition_column": "partition",
}
"""The settings that name columns, each with the role that it gives them."""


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
    roles = _with_named(_without_replaced(setup.roles, asked, flags), setup.roles, asked)
    if len(placing := [name for name, role in roles.items() if role == "partition"]) > 1:
        problems.add(f"Only one column can have the role partition, and {listed(placing)} have it. Change the others.")
    per_column: dict[str, Any] = {
        key: {} if key in flags and not getattr(asked, key) else setup.values.get(key, {}) | getattr(asked, key)
        for key in PER_COLUMN
    }
    named = replace(asked, **role_settings(roles), **per_column)
    proposed = assign_roles(table, replace(named, inputs=()))
    # A text column among the inputs is a category.
    typed = assign_roles(table, named) if named.inputs else proposed
    settled = {name: (typed if role else proposed).role[name] for name, role in roles.items()}
    reasons = {name: why for name, why in proposed.reason.items() if roles[name] is None}

    notes = role_notes(Roles(settled, reasons))
    if any(setup.roles.values()) and (new := [name for name, role in roles.items() if role is None]):
        notes.insert(0, f"Newly given a role: {listed(f'{name} as {settled[name]}' for name in new)}.")
    left_out = [name for name in roles if setup.roles[name] == settled[name] == "ignored" and name not in asked.ignore]
    if left_out and not asked.inputs:
        notes.append(f"Ignored, as the setup sheet says: {listed(left_out, 10)}.")
    settings = replace(named, **role_settings(settled))
    # A misspelled target is not also a missing one.
    settings = replace(settings, target=asked.target or as_typed or settings.target)
    return Cast(replace(setup.changed(per_column), roles=dict(settled)), settings, reasons, notes)


def role_settings(roles: Mapping[str, Role | None]) -> dict[str, Any]:
    """The same roles, as the values of ROLE_SETTINGS."""
    having = {key: tuple(name for name in roles if roles[name] == role) for key, role in ROLE_SETTINGS.items()}
    return {**having, "partition_column": next(iter(having["partition_column"]), None)}


def _without_replaced(
    roles: Mapping[str, Role | None], asked: Settings, flags: Collection[str]
) -> dict[str, Role | None]:
    """`ignore` and `categorical` add to the sheet's roles, and the rest replace them. An empty flag clears its role."""
    becomes: dict[Role | None, Role | None] = {
        role: None for key, role in ROLE_SETTINGS.items() if key in flags and not getattr(asked, key)
    }
    if "target" in flags:
        becomes["output"] = None
    if "partition_column" in flags:
        becomes["partition"] = "ignored"
    if "inputs" in flags:
        becomes |= {"input": None, "categorical": None} if asked.inputs else {"ignored": None}
    changed = {name: becomes.get(role, role) for name, role in roles.items()}
    return {name: role or ("ignored" if asked.inputs else None) for name, role in changed.items()}


def _with_named(
    roles: dict[str, Role | None], saved: Mapping[str, Role | None], asked: Settings
) -> dict[str, Role | None]:
    for key, role in ROLE_SETTINGS.items():
        names = getattr(asked, key) or ()
        for name in [names] if isinstance(names, str) else names:
            # Naming the inputs says nothing of which are labels.
            stays = role == "input" and saved[name] == "categorical"
            roles[name] = "categorical" if stays else role
    return roles
