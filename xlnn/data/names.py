"""The column names in the settings, spelled as the table spells them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

from xlnn.data.roles import Roles, assign_roles
from xlnn.problems import Problems
from xlnn.reading.labels import did_you_mean
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

DIRECTIONS = ("rises", "falls")
_LISTS = ("target", "inputs", "categorical", "ignore")
_SINGLES = ("partition_column", "time", "group", "weight")
_MAY_OVERLAP = {
    "target": ("categorical",),
    "inputs": ("categorical", "time", "group"),
    "categorical": ("group",),
    "ignore": _SINGLES,
}


def respell(table: DataTable, settings: Settings, problems: Problems) -> Settings:
    """As `spelled`, for settings that alone decide the roles: `rises` and `falls` are checked against those."""
    settings = spelled(table, settings, problems)
    if settings.rises or settings.falls:
        roles = assign_roles(table, settings, Problems())
        for direction in DIRECTIONS:
            for name in getattr(settings, direction):
                if fault := no_direction(name, roles):
                    problems.add(direction_fault(name, direction, fault))
    return settings


def direction_fault(name: str, direction: str, fault: str) -> str:
    return f"The setting {direction} names {name}, which {fault}, or take it out of {direction}."


def no_direction(name: str, roles: Roles) -> str | None:
    """Why the prediction cannot be made to rise or fall with that column, if so, and what would mend it."""
    if name in roles.outputs:
        return "is an output and not an input. Name the input that drives it"
    if name not in roles.inputs:
        why = f", because {roles.reason[name]}" if name in roles.reason and roles.role[name] == "ignored" else ""
        return f"is not an input{why}. Make it an input"
    if roles.holds_levels(name):
        return "is a category, whose levels have no order. Give it as numbers with the role input"
    return None


def spelled(table: DataTable, settings: Settings, problems: Problems) -> Settings:
    """A name that the table lacks, or that has two roles or two directions, is added to `problems`."""

    def headings(setting: str, names: Iterable[str]) -> tuple[str, ...]:
        found = []
        for name in names:
            if heading := table.find(name):
                found.append(heading)
            else:
                hint = did_you_mean(name, table.headings)
                problems.add(f"The table has no column {name.strip()}, which the setting {setting} names. {hint}")
        return tuple(dict.fromkeys(found))

    lists = {
        setting: headings(setting, [name for text in getattr(settings, setting) for name in _split(table, text)])
        for setting in (*_LISTS, *DIRECTIONS)
    }
    # NN_Setup keeps no order of its own, so with any other a second run would swap the targets' columns of results.
    lists["target"] = tuple(name for name in table.headings if name in lists["target"])
    if not settings.target:
        lists["target"] = tuple(name for name in table.targets if name not in lists["ignore"])
    singles = {setting: getattr(settings, setting) for setting in _SINGLES}
    # The word none keeps a role from being proposed.
    lists |= {
        setting: headings(setting, [name] if name and (name.lower() != "none" or table.find(name)) else [])
        for setting, name in singles.items()
    }
    for (one, these), (other, those) in combinations(lists.items(), 2):
        if (one in DIRECTIONS) == (other in DIRECTIONS) and other not in _MAY_OVERLAP.get(one, ()):
            for name in sorted(set(these).intersection(those)):
                problems.add(f"The column {name} is named in both {one} and {other}. Take it out of one.")

    changes: dict[str, Any] = lists | {setting: next(iter(lists[setting]), None) for setting in _SINGLES}
    for setting in ("coding", "bounds"):
        given = getattr(settings, setting).items()
        changes[setting] = {heading: value for name, value in given for heading in headings(setting, [name])}
    return replace(settings, **changes)


def _split(table: DataTable, text: str) -> list[str]:
    """Cut at the commas that are not part of a heading."""
    if table.find(text):
        return [text]
    parts, names = text.split(","), []
    most = 1 + max((heading.count(",") for heading in table.headings), default=0)
    while parts:
        taken = next((n for n in range(min(most, len(parts)), 1, -1) if table.find(",".join(parts[:n]))), 1)
        names.append(",".join(parts[:taken]))
        del parts[:taken]
    return [name for name in names if name.strip()]
