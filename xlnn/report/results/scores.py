"""The score sheet of each partition: the summary, what explains it, and each row's details."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xlnn.analysis.scores import Figures, figures_of, likeliest_matrix
from xlnn.analysis.six_sigma import limits_of
from xlnn.data.dataset import Variable
from xlnn.output_kind import Classes
from xlnn.reading.sheet_values import SheetColumn
from xlnn.report.render.blocks import Beside, Block, Charts, Fold, Formula, Sheet, Stack, Text
from xlnn.report.results.blocks.class_charts import class_charts, curves_of, picked
from xlnn.report.results.blocks.confusion import by_class_table, commonest_mistake, matrix_table
from xlnn.report.results.blocks.cut_off import ClassOfInterest, CutOff, tally
from xlnn.report.results.blocks.details import Details, details_of
from xlnn.report.results.blocks.frequency import CHART_ROWS, Frequencies, Sample
from xlnn.report.results.blocks.six_sigma import Earlier, limit_cells
from xlnn.report.results.blocks.statistics import statistics_blocks
from xlnn.report.results.blocks.summary import FIGURES, summary_table, summary_title, with_meanings
from xlnn.report.results.lift import lift_sheet
from xlnn.training.fit import Fitted

LABELS = tuple(figure.name for figure in FIGURES.values() if figure.name)
"""What can end the defined name of a summary's cell."""

_BESIDE_THE_SUMMARY = 480


@dataclass
class _Page:
    """A score sheet while it is put together. The `top` stays first, so that the summary keeps its addresses."""

    top: list[Block] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    chart_data: list[Block] = field(default_factory=list)
    details: Details | None = None


def score_sheets(
    fitted: Fitted, earlier: Earlier = lambda name: None, labels: Sequence[SheetColumn] = ()
) -> list[Sheet]:
    """The score sheets, then the lift sheets, of the partitions that have rows and are switched on.

    Classes have their charts on the score sheet, and no frequency chart.
    """
    dataset, scored, lifted = fitted.dataset, [], []
    parts = ["summary", "detailed", "lift_charts" if dataset.gives_classes else "frequency_chart"]
    for partition in dataset.filled_parts:
        if any(_is_on(fitted, partition, part) for part in parts):
            scored.append(_score_sheet(fitted, partition, earlier, labels))
        if _is_on(fitted, partition, "lift_charts") and not dataset.gives_classes:
            names, weight = [target.name for target in dataset.targets], dataset.part(partition).weight
            actual, predicted = fitted.actual_and_predicted(partition)
            lifted.append(lift_sheet(fitted.settings.model, partition, names, actual, predicted, weight))
    return scored + lifted


def vacant_score_sheet(
    model_name: str, partition: str, targets: Sequence[str], why: str, classes: Classes | None = None
) -> Sheet:
    """For a sheet of an earlier run: the user's formulas that point at its summary go on working, and show n/a."""
    nothing = np.empty((0, len(classes.names) if classes and not classes.is_number else len(targets)))
    figures = figures_of(list(map(Variable, targets)), classes, nothing, nothing, None)
    summary = summary_table(f"{model_name}_{partition.title()}", figures)
    return Sheet(f"{model_name}_{partition.title()}Score", f"{partition.title()} score", [summary, Text(why, "note")])


def _is_on(fitted: Fitted, partition: str, part: str) -> bool:
    return bool(getattr(fitted.settings, f"{partition}_{part}"))


def _score_sheet(fitted: Fitted, partition: str, earlier: Earlier, labels: Sequence[SheetColumn]) -> Sheet:
    dataset, classes, stem = fitted.dataset, fitted.dataset.classes, f"{fitted.settings.model}_{partition.title()}"
    actual, predicted = fitted.actual_and_predicted(partition)
    weight, output = dataset.part(partition).weight, dataset.targets[0].name
    figures = figures_of(dataset.targets, classes, actual, predicted, weight)
    interest = cut_off = None
    if classes:
        interest = ClassOfInterest(output, classes)
        if len(classes.names) == 2:
            cut_off = CutOff(output, interest, classes, likeliest_matrix(classes, actual, predicted, weight))

    if _is_on(fitted, partition, "summary"):
        live: dict[str, Formula] = cut_off.figures(figures[output]) if cut_off else {}
        summary = summary_table(stem, figures, summary_title(weight), live)
    else:
        summary = summary_table(stem, {name: _blank(its) for name, its in figures.items()}, "Summary: switched off")
    page = _Page([with_meanings(summary)])
    if _is_on(fitted, partition, "detailed"):
        page.details = details_of(fitted, partition, labels, cut_off)
    if classes and interest:
        _add_classes(page, fitted, partition, classes, interest, cut_off)
    if _is_on(fitted, partition, "frequency_chart") and not dataset.gives_classes:
        _add_frequencies(page, fitted, partition, earlier)
    details, rules = ([page.details.table], page.details.rules) if page.details else ([], ())
    title, blocks = f"{partition.title()} score", page.top + page.blocks
    return Sheet(f"{stem}Score", title, blocks, page.chart_data, rules=rules, details=details)


def _blank(figures: Figures) -> Figures:
    return dict.fromkeys(figures, math.nan) | {"n": 0}


def _add_classes(
    page: _Page, fitted: Fitted, partition: str, classes: Classes, interest: ClassOfInterest, cut_off: CutOff | None
) -> None:
    actual, predicted = fitted.actual_and_predicted(partition)
    weight = fitted.dataset.part(partition).weight
    positions, probabilities = classes.likeliest(actual), classes.probabilities(predicted)
    has_charts = _is_on(fitted, partition, "lift_charts")
    if cut_off:
        counted = page.details and page.details.counted
        if counted is None:
            sums, counted = tally(classes, positions, probabilities[:, 1], weight)
            page.chart_data.append(sums)
        cut_off.count(counted)
        page.top = [Beside([*page.top, Stack([cut_off.matrix, cut_off.controls])])]
        page.blocks.append(Text(cut_off.sentence(), "lead"))
        page.chart_data.append(cut_off.workings)
    else:
        counts = likeliest_matrix(classes, actual, predicted, weight)
        page.blocks += [Text(commonest_mistake(classes, counts), "lead"), matrix_table(classes, counts)]
        page.blocks.append(by_class_table(classes, actual, predicted, weight))
        if has_charts:
            page.blocks.append(interest.controls)
    if cut_off or has_charts:
        page.chart_data += [interest.list, interest.chosen]
    if has_charts:
        every = curves_of([positions == at for at in range(len(classes.names))], list(probabilities.T), weight)
        shown = picked(every, interest.number, classes.of_interest)
        charts, guide = class_charts(shown, interest.name, cut_off.point if cut_off else ())
        page.blocks += [Charts([charts.gain, charts.roc]), Charts([charts.lift, charts.calibration])]
        page.chart_data += [*shown, guide, *every]


def _add_frequencies(page: _Page, fitted: Fitted, partition: str, earlier: Earlier) -> None:
    """The first chart stands beside the summary, unless the classes' figures do."""
    actual, predicted = fitted.actual_and_predicted(partition)
    weight, before = fitted.dataset.part(partition).weight, earlier(f"{fitted.settings.model}_{partition.title()}Score")
    chart_data: list[Block] = []
    for at, target in enumerate(fitted.dataset.targets):
        is_date = target.kind == "date"
        samples = [
            Sample("Actual", actual[:, at], is_date, weight),
            Sample("Predicted", predicted[:, at], is_date, weight),
        ]
        frequencies, limits = Frequencies(samples), limit_cells(target.name, limits_of(fitted.settings), before)
        controls, chart, data = frequencies.steered(f"Frequency of {target.name}", "Actual and Predicted")
        statistics, percentiles = statistics_blocks(samples, limits)
        if page.blocks:
            page.blocks.append(Beside([controls, Charts([chart], CHART_ROWS)]))
        else:
            narrow = Charts([replace(chart, width=_BESIDE_THE_SUMMARY)], CHART_ROWS)
            page.top = [Beside([Stack([*page.top, controls]), narrow])]
        title = f"Statistics, percentiles and six sigma of {target.name}"
        page.blocks.append(Fold(title, [statistics], is_open=limits.has_one))
        chart_data += [percentiles, *data, *frequencies.chart_data]
    page.chart_data = chart_data + page.chart_data
