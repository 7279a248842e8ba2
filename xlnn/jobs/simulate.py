"""Simulate: synthetic rows like the training rows, predicted by the stored model."""

from collections.abc import Mapping

import numpy as np

from xlnn.analysis.expression.parsed import Expression
from xlnn.analysis.simulation.run import (
    as_weighted,
    imitated_rows,
    read_expression,
    simulate_rows,
)
from xlnn.analysis.simulation.synthesize import check_margins
from xlnn.analysis.statistics import percentiles
from xlnn.arrays import Floats
from xlnn.data.dataset import Dataset
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.sheet_made import SheetMade
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.source import sheet_named
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import counted
from xlnn.report.results.blocks.six_sigma import Earlier
from xlnn.report.results.simulation import simulation_sheet, simulation_summary
from xlnn.settings import Settings
from xlnn.training.align import align


def simulate(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    stored, dataset = work.model, work.dataset
    if not work.settings.simulate_rows:
        raise Problem(
            "The setting simulate_rows is 0, which turns the simulation off. Give the number of rows to make."
        )
    check_simulation(dataset, work.settings, host)
    model = align(stored, dataset.inputs, dataset.targets)
    made = simulation_sheet_for(dataset, model, work.settings, work.earlier)
    return work.publish([made.sheet], made.notes, made.figures, made.summary)


def check_simulation(dataset: Dataset, settings: Settings, host: Host | None = None) -> None:
    """Raise now whatever the simulation would raise after a long training."""
    if not settings.simulate_rows:
        return
    training = dataset.rows.take(imitated_rows(dataset, settings.refit is not False))
    with Problems() as problems:
        with problems.noting():
            check_margins(dataset.inputs, as_weighted(training), settings)
        expression = read_expression(dataset.inputs, dataset.targets, settings)
        if expression and host:
            _check_own_cells(expression, host, problems)


def simulation_sheet_for(
    dataset: Dataset,
    model: Model,
    settings: Settings,
    earlier: Earlier = lambda name: None,
    predicted: Floats | None = None,
) -> SheetMade:
    """`predicted` is as for `simulate_rows`."""
    simulation = simulate_rows(model, dataset, settings, predicted)
    sheet = simulation_sheet(simulation, settings, earlier)
    columns = {heading: values for heading, variable, values in simulation.results if variable.kind != "category"}
    columns |= {one.heading: one.numbers for one in simulation.computed if one.numbers is not None}
    results = {heading: _figures(values[np.isfinite(values)]) for heading, values in columns.items()}
    figures: dict[str, object] = {"rows": len(simulation.x), "results": results}
    if classes := simulation.classes:
        shares = simulation.class_shares.items()
        figures["shares"] = {kind: dict(zip(classes.names, its.tolist(), strict=True)) for kind, its in shares}
    made = f"{sheet.name} has {counted(len(simulation.x), 'synthetic row')} and their predictions."
    return SheetMade(sheet, simulation.notes, figures, [made, *simulation_summary(simulation)])


def _figures(x: Floats) -> dict[str, float]:
    low, high = percentiles(x, percents=(5, 95)).tolist()
    figures = {"n": len(x), "mean": float(x.mean()), "minimum": float(x.min()), "maximum": float(x.max())}
    return figures | {"percentile_5": low, "percentile_95": high}


def _check_own_cells(expression: Expression, host: Host, problems: Problems) -> None:
    """Excel takes a sheet that the workbook lacks for a link to another file."""
    for sheet in sorted(expression.sheets):
        if not sheet_named(host, sheet):
            problems.add(f"The expression refers to the sheet {sheet}, which this workbook does not have. Correct it.")
    for name in sorted(expression.names):
        if name.casefold() not in map(str.casefold, host.names()) and not host.locate(name):
            problems.add(
                f"The expression has {name}, which is not a defined name of this workbook. Write a column as [@Name], "
                'and text in double quotes, as in "Diesel".'
            )
