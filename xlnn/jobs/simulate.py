"""Simulate: synthetic rows like the training rows, predicted by the stored model."""

from collections.abc import Mapping

import numpy as np

from xlnn.analysis.expression.parsed import Expression
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.run import read_expression, simulate_rows
from xlnn.analysis.simulation.synthesize import check_margins
from xlnn.data.dataset import Dataset
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.source import sheet_named
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import counted, in_words
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.blocks.six_sigma import Earlier
from xlnn.report.results.simulation import simulation_sheet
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
    simulation = simulate_rows(model, dataset.x[dataset.parts["training"]], work.settings)
    sheet = simulation_sheet(simulation, work.settings, work.earlier)
    summary = [f"{sheet.name} has {counted(len(simulation.x), 'synthetic row')} and their predictions."]
    results = {prediction_heading(item.name): simulation.predicted[:, at] for at, item in enumerate(model.targets)}
    if simulation.expression_numbers is not None:
        results["Expression"] = simulation.expression_numbers
    figures = {}
    for heading, values in results.items():
        known = values[np.isfinite(values)]
        mean, low, high = float(known.mean()), float(known.min()), float(known.max())
        figures[heading] = {"n": len(known), "mean": mean, "minimum": low, "maximum": high}
        summary.append(
            f"{heading} has a mean of {in_words(mean)} in {counted(len(known), 'row')}, and runs from "
            f"{in_words(low)} to {in_words(high)}."
        )
    return work.publish(
        [sheet], [*work.table_notes, *simulation.notes], {"rows": len(simulation.x), "results": figures}, summary
    )


def check_simulation(dataset: Dataset, settings: Settings, host: Host | None = None) -> None:
    """Raise now whatever the simulation would raise after a long training."""
    if not settings.simulate_rows:
        return
    training = dataset.parts["training"]
    with Problems() as problems:
        with problems.noting():
            check_margins(dataset.inputs, dataset.x[training], settings)
        expression = read_expression(dataset.inputs, dataset.targets, settings)
        if expression and host:
            _check_own_cells(expression, host, problems)


def simulation_sheet_for(
    dataset: Dataset, model: Model, settings: Settings, earlier: Earlier = lambda name: None
) -> tuple[Sheet, list[str]]:
    simulation = simulate_rows(model, dataset.x[dataset.parts["training"]], settings)
    return simulation_sheet(simulation, settings, earlier), simulation.notes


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
