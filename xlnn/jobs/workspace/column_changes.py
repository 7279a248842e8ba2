"""Brings the columns on a setup sheet up to date with the table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.new_rows import read_actuals, read_rows
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import did_you_mean, listed
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Plain
from xlnn.report.setup.contents import Setup


def update_columns(setup: Setup, table: DataTable, is_same: bool, problems: Problems | None) -> tuple[Setup, list[str]]:
    """The setup with a row for each of the table's columns, and notes on what changed. A new column has no role yet.

    Only in the table that the sheet was made for, `is_same`, can a column have been renamed. One that is in use and
    has gone is added to `problems` or, without those, dropped.
    """
    now = {name: heading for name in setup.roles if (heading := table.find(name))}
    _check_one_row_each(setup, now)
    renamed = _renamed(list(setup.roles), table.headings, now) if is_same and 2 * len(now) >= len(setup.roles) else {}
    notes = [f"The column {name} is now called {heading}, and keeps its role." for name, heading in renamed.items()]
    now |= renamed
    gone = {name: role for name, role in setup.roles.items() if name not in now}
    in_use = [name for name, role in gone.items() if role not in ("ignored", None)]
    if problems is not None:
        for name in in_use:
            problems.add(
                f"{setup.role_cells[name]}: {name} has the role {gone[name]}, and the table no longer has that column. "
                f"{did_you_mean(name, table.headings)} Correct the heading, set it to ignored, or use Set Up again.",
                setup.role_cells[name],
            )
    elif in_use and now:
        notes.append(f"These columns of the setup sheet are not in the table, and are dropped: {listed(in_use)}.")
    # A row with no role that names no column is something that the user typed between the others.
    typed: list[list[Plain]] = [[name] for name, role in gone.items() if role is None]
    return replace(setup.for_columns(table.headings, now), notes=[*setup.notes, *typed]), notes


def _check_one_row_each(setup: Setup, headings: Mapping[str, str]) -> None:
    first: dict[str, str] = {}
    for name, heading in headings.items():
        if first.setdefault(heading, name) != name:
            cell, earlier = setup.role_cells[name], setup.role_cells[first[heading]]
            raise Problem(f"{cell} gives {heading} a second role, after {earlier.a1}. Delete one row.", cell)


def _renamed(before: list[str], after: tuple[str, ...], same: Mapping[str, str]) -> dict[str, str]:
    """Where as many columns went as came between the same two neighbours, they are the same columns."""

    def runs(names: list[str] | tuple[str, ...], known: Mapping[str, str]) -> dict[str | None, list[str]]:
        following: dict[str | None, list[str]] = {}
        anchor = None
        for name in names:
            if name in known:
                anchor = known[name]
            else:
                following.setdefault(anchor, []).append(name)
        return following

    came = runs(after, {heading: heading for heading in same.values()})
    return {
        old: new
        for anchor, gone in runs(before, same).items()
        if len(came.get(anchor, [])) == len(gone)
        for old, new in zip(gone, came[anchor], strict=True)
    }


def ignore_own_results(setup: Setup, table: DataTable, stored: Callable[[], Model]) -> tuple[Setup, list[str]]:
    """A new column that holds the stored model's predictions or errors would, as an input, give the target away."""
    new = [name for name, role in setup.roles.items() if role is None]
    try:
        results = _own_results(table, new, stored()) if 0 < len(new) < len(setup.roles) else []
    except Problem:  # there is no model that could have made them
        results = []
    note = f"These hold the stored model's own predictions or errors, so are ignored: {listed(results)}."
    return replace(setup, roles=setup.roles | dict.fromkeys(results, "ignored")), [note] if results else []


def _own_results(table: DataTable, headings: Iterable[str], model: Model) -> list[str]:
    if not all(table.find(item.name) for item in model.coding.inputs):
        return []
    sample = slice(None, None, 1 + len(table) // 200)
    predicted, actual = model.predict(read_rows(model.coding, table).x[sample]), read_actuals(model.targets, table)
    errors = predicted[:, :0] if actual is None else actual[sample] - predicted
    results = [*predicted.T, *errors.T, *np.abs(errors.T), *errors.T**2]

    def same(values: Floats, result: Floats) -> bool:
        """Whatever their sign, and although they may be rounded."""
        both = np.isfinite(values + result)
        varied = both.sum() > 10 and np.ptp(values[both]) > 0 and np.ptp(result[both]) > 0
        return bool(varied and abs(np.corrcoef(values[both], result[both])[0, 1]) > 0.99999)

    return [
        name for name in headings if any(same(table.column(name).amounts("missing")[sample], one) for one in results)
    ]
