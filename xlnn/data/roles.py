"""Every column's role: as the settings name it, else as the setup sheet has it, else as proposed from the data."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xlnn.arrays import Bools, Ints
from xlnn.data import proposals
from xlnn.data.proposals import Role
from xlnn.data.splits import draw_parts, read_parts
from xlnn.data.structure import Finding, find_counter, find_group, find_time
from xlnn.problems import Problem, Problems
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings
from xlnn.settings.data import NOT_AN_INPUT

__all__ = ["OUTPUT_ROLES", "ROLE_SETTINGS", "Role", "Roles", "assign_roles", "role_settings"]

ROLE_SETTINGS: dict[str, Role] = {
    "inputs": "input",
    "categorical": "categorical",
    "ignore": "ignored",
    "target": "output",
    "partition_column": "partition",
    "time": "time",
    "group": "group",
    "weight": "weight",
}
"""The settings that name columns, each with the role that it gives them. A later one overrules an earlier one."""
SINGLE_ROLES: tuple[Role, ...] = ("partition", "time", "group", "weight")
"""Only one column can have each of these."""
OUTPUT_ROLES: tuple[Role, ...] = ("output", "classes")
"""The second is that of a column that is named in both target and categorical."""
_ALSO_INPUTS = ("time", "group")


@dataclass(frozen=True)
class Roles:
    role: dict[str, Role]
    """For every heading, in the table's order."""
    reason: dict[str, str]
    """Why, for each proposal that is not plain: words that follow "because"."""
    unused: set[str]
    """A time or a group that only decides which rows are held out, and is not an input."""
    of_text: set[str] = field(default_factory=set)
    """The outputs that hold text, and so are classes by themselves."""

    def having(self, *roles: Role) -> tuple[str, ...]:
        return tuple(heading for heading, role in self.role.items() if role in roles)

    def the(self, role: Role) -> str | None:
        """The column that has one of SINGLE_ROLES."""
        return next(iter(self.having(role)), None)

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.having("input", "categorical", "time", "group") if name not in self.unused)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.having(*OUTPUT_ROLES)

    def holds_levels(self, heading: str) -> bool:
        return self.role[heading] in ("categorical", "group", "classes") or heading in self.of_text

    def gaps(self, table: DataTable, settings: Settings, heading: str) -> Bools:
        return table.column(heading, settings).gaps(settings.dash, self.holds_levels(heading))

    def usable_rows(self, table: DataTable, settings: Settings) -> Ints:
        """The rows that have what training needs."""
        usable = np.ones(len(table), bool)
        for rows in table.not_records.values():
            usable[rows] = False
        for heading in (*self.outputs, *(self.inputs if settings.missing == "drop" else ())):
            usable &= ~self.gaps(table, settings, heading)
        if weight := self.the("weight"):
            usable &= table.column(weight, settings).amounts(settings.dash) != 0
        return np.flatnonzero(usable)

    def with_structure(self, settings: Settings) -> Settings:
        """Settings that name the time and the group, or say that there is none."""
        coding = {name: own for name, own in settings.coding.items() if own[0] != NOT_AN_INPUT}
        coding |= dict.fromkeys(sorted(self.unused), (NOT_AN_INPUT, None, None))
        given = settings.given | set(_ALSO_INPUTS)
        return replace(settings, time=self.the("time"), group=self.the("group"), coding=coding, given=given)

    def as_settings(self, settings: Settings) -> Settings:
        """Settings that name every column, so that they give these roles again and leave nothing to be proposed."""
        return replace(self.with_structure(settings), **role_settings(self.role))

    @property
    def notes(self) -> list[str]:
        alike: dict[tuple[str, str], list[str]] = {}
        for name, reason in self.reason.items():
            role: str = self.role[name]
            if role in _ALSO_INPUTS:
                role = f"the {role} and not an input" if name in self.unused else f"the {role}"
            alike.setdefault((role, reason), []).append(name)
        return [
            f"{'Each of ' if len(names) > 1 else ''}{listed(names, 10)} is {role}, because {reason}."
            for (role, reason), names in alike.items()
        ]


def role_settings(roles: Mapping[str, Role | None]) -> dict[str, Any]:
    """The same roles, as the values of ROLE_SETTINGS."""
    values: dict[str, Any] = {}
    for key, role in ROLE_SETTINGS.items():
        alike = (role, "classes") if role in ("output", "categorical") else (role,)
        names = tuple(name for name in roles if roles[name] in alike)
        values[key] = next(iter(names), None) if role in SINGLE_ROLES else names
    return values


def assign_roles(
    table: DataTable,
    settings: Settings,
    problems: Problems,
    saved: Mapping[str, Role | None] = {},
    flags: Collection[str] = (),
) -> Roles:
    """`settings` are respelled. They are laid over the roles `saved` on a setup sheet, if they are among `flags`.

    Faults in the cells are left for `prepare` to report, so that a setup sheet can be made first.
    """
    chosen = _chosen(table, settings, saved, flags)
    for role in SINGLE_ROLES:
        if len(names := [name for name in chosen if chosen[name] == role]) > 1:
            problems.add(f"Only one column can have the role {role}, and {listed(names)} have it. Change the others.")
    roles = Roles({name: role or "ignored" for name, role in chosen.items()}, {}, _unused(chosen, settings))
    free = [table.column(name, settings) for name, role in chosen.items() if role is None]
    roles.of_text.update(name for name in roles.having("output") if proposals.is_text(table, name, settings))
    for name in roles.having("input"):
        roles.role[name], reason = proposals.of_an_input(table, table.column(name, settings), settings)
        if reason and not saved.get(name):
            roles.reason[name] = reason
    for column in free:
        roles.role[column.name], reason = proposals.by_cells(table, column, settings)
        if reason:
            roles.reason[column.name] = reason
    rows = roles.usable_rows(table, settings)
    training = _training_rows(table, settings, roles, rows)
    for column in free:
        if roles.role[column.name] == "input" and (proposal := proposals.by_numbers(table, column, training, settings)):
            roles.role[column.name], roles.reason[column.name] = proposal
    inputs, outputs = ([table.column(name, settings) for name in it] for it in (roles.inputs, roles.outputs))
    for name, reason in proposals.giving_away(inputs, outputs, training).items() if free else ():
        if chosen[name] is None:
            roles.role[name], roles.reason[name] = "ignored", reason
    if not roles.the("partition"):
        # A role that stands on the setup sheet is the user's, but an ignored column can still say how rows belong.
        open_to_proposal = [name for name in table.headings if saved.get(name) in (None, "ignored")]
        _propose_structure(table, settings, roles, open_to_proposal, rows)
    for column in free:
        # The likes of 2024 Q1 are levels to the formulas and the exports.
        if roles.role[column.name] == "input" and column.are_periods and 2 * len(column.levels[0]) <= len(table):
            roles.role[column.name] = "categorical"
    return roles


def _chosen(
    table: DataTable, settings: Settings, saved: Mapping[str, Role | None], flags: Collection[str]
) -> dict[str, Role | None]:
    """`ignore` and `categorical` add to the sheet's roles, and the rest replace them. An empty flag clears its role."""
    becomes: dict[Role | None, Role | None] = {}
    for key, role in ROLE_SETTINGS.items():
        if key in flags and (not getattr(settings, key) or key not in ("ignore", "categorical")):
            becomes[role] = "ignored" if role == "partition" else None
    if "target" in flags:
        becomes["classes"] = None
    elif "categorical" in becomes:
        becomes["classes"] = "output"
    if "inputs" in flags:
        becomes |= {"categorical": None} if settings.inputs else {"ignored": None}
    chosen = {name: becomes.get(saved.get(name), saved.get(name)) for name in table.headings}
    for key, role in ROLE_SETTINGS.items():
        names = getattr(settings, key) or ()
        for name in [names] if isinstance(names, str) else names:
            # Naming an input says nothing of which kind it is, and the time and the group need not be inputs.
            kept = {"input": ("categorical", *_ALSO_INPUTS), "categorical": ("group",), "ignored": _ALSO_INPUTS}
            stays = saved.get(name) in kept.get(role, ()) and (saved[name] == "categorical" or chosen[name])
            chosen[name] = saved[name] if stays else role
    kept_outputs = () if "target" in flags else role_settings(saved)["target"]
    for name in chosen.keys() & {*settings.target, *kept_outputs}:
        was_classes = saved.get(name) == "classes" and "categorical" not in becomes
        if chosen[name] in ("output", "categorical") and (name in settings.categorical or was_classes):
            chosen[name] = "classes"
    for name, (coding, *_) in settings.coding.items():
        if coding == NOT_AN_INPUT and chosen[name] in (None, "input", "categorical"):
            chosen[name] = "ignored"
    return {name: role or ("ignored" if settings.inputs else None) for name, role in chosen.items()}


def _unused(chosen: Mapping[str, Role | None], settings: Settings) -> set[str]:
    names = {name for name, role in chosen.items() if role in _ALSO_INPUTS}
    return {name for name in names if name in settings.ignore or settings.coding.get(name, [None])[0] == NOT_AN_INPUT}


def _training_rows(table: DataTable, settings: Settings, roles: Roles, rows: Ints) -> Ints:
    parts = draw_parts(len(rows), settings)
    if column := roles.the("partition"):
        with suppress(Problem):
            parts = read_parts(table.column(column, settings), rows)
    return rows[np.flatnonzero(parts == 0)]


def _propose_structure(table: DataTable, settings: Settings, roles: Roles, names: list[str], rows: Ints) -> None:
    """Gives the roles time and group, where no column has them yet and the settings leave that open."""
    described = roles.having("input", "categorical", "ignored", "time", "group")
    everything = [table.column(name, settings) for name in described]

    def candidates(*kinds: Role) -> list[DataColumn]:
        return [column for column in everything if column.name in names and roles.role[column.name] in kinds]

    def is_open(role: Role, *orders: str) -> bool:
        return not roles.the(role) and role not in settings.given and settings.partition_order in (role, *orders)

    def give(role: Role, found: Finding | None) -> None:
        if found:
            if roles.role[found.name] == "ignored" or not proposals.is_learnable(table.column(found.name), role, rows):
                roles.unused.add(found.name)
            roles.role[found.name], roles.reason[found.name] = role, found.reason

    if is_open("time", "automatic", "sequential"):
        give("time", find_time(candidates("input", "ignored"), everything, rows))
    if is_open("time", "sequential"):
        give("time", find_counter(candidates("input"), rows))
    if is_open("group", "automatic"):
        give("group", find_group(candidates("input", "categorical", "ignored"), everything, rows))
