"""NNP_Output: how good the model is, in words first."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from xlnn.analysis.baselines import NETWORK, baselines
from xlnn.analysis.scores import Figures, partition_figures
from xlnn.data.dataset import PARTITIONS
from xlnn.output_kind import Classes
from xlnn.reading.labels import as_percent
from xlnn.report.render.blocks import (
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Fold,
    Options,
    Plain,
    Series,
    Sheet,
    Table,
    Text,
)
from xlnn.report.render.looks import DATE, PERCENT, number_format, round_span
from xlnn.report.results.blocks.class_charts import class_charts, curves_of
from xlnn.report.results.blocks.confusion import by_class_table
from xlnn.report.results.blocks.summary import FIGURES
from xlnn.report.results.class_verdict import class_to_find
from xlnn.report.results.time_chart import FULL_WIDTH, time_chart
from xlnn.report.results.verdict import ByRival, next_step, verdict
from xlnn.settings import DECLARED, Settings, unmet
from xlnn.training.fit import Fitted
from xlnn.training.task import Listing

_CHART_POINTS = 1000
_CHARTED_TARGETS = 6
_OF_AMOUNTS = (
    "RMSE is the typical error, in the output's own units: lower is better. R² is the share of the output's variation "
    "that is explained."
)
_OF_CLASSES = (
    "Accuracy is the share of rows that get the right class. AUC says how well the rows are ranked: 0.5 is blind, and "
    "1 is perfect. Log loss is the error of the probabilities: lower is better."
)
_FAIR_TEST = "The model learned from the training rows, so the others are the fair test."


def output_sheet(
    fitted: Fitted, notes: Sequence[str], timings: Mapping[str, float], importance: Sequence[str] = ()
) -> tuple[Sheet, list[str]]:
    """The sheet, and the verdict with which it opens. The sentences of `importance` end the verdict."""
    dataset, trained, classes = fitted.dataset, fitted.trained, fitted.model.classes
    rivals = {NETWORK: fitted.predicted, **baselines(fitted)}
    judged = dataset.filled_parts[-1]
    by_rival = {rival: partition_figures(dataset, predicted) for rival, predicted in rivals.items()}
    scores = {output: {rival: by_rival[rival][output] for rival in rivals} for output in by_rival[NETWORK]}
    coverage = {name: _coverage(fitted, name) for name in PARTITIONS}
    verdicts = [verdict(fitted, at, its, judged, coverage[judged][at]) for at, its in enumerate(scores.values())]
    labels = [f"{output}: " if len(verdicts) > 1 else "" for output in scores]
    details = [label + " ".join(its[1:]) for label, its in zip(labels, verdicts, strict=True)]
    closing = [*next_step(fitted), *importance]

    # Paragraphs take one row however long they are, so the tables of figures keep their addresses from run to run.
    blocks: list[Block] = [
        Text("\n".join(sentences[0] for sentences in verdicts), "lead"),
        Text("\n".join([*details, *closing])),
    ]
    for at, (output, its) in enumerate(scores.items()):
        rows = {"Rows": _row(its[NETWORK], "n")}
        if not dataset.gives_classes:
            held = [Cell(shares[at], PERCENT) for shares in coverage.values()]
            rows |= _amount_rows(its, {f"Inside the {as_percent(fitted.settings.interval_level)} interval": held})
        blocks.append(_figures(output, rows | _class_rows(its) if dataset.classes else rows))
    blocks.append(Text(f"{_OF_CLASSES if classes else _OF_AMOUNTS} {_FAIR_TEST}", "note"))
    blocks += [Text("Notes", "section"), *(Text(f"•  {note}") for note in notes or ["The data needed no mending."])]
    chart_data = []
    for at in range(min(len(scores), _CHARTED_TARGETS)):
        charts, tables = _class_charts(fitted, classes, judged) if classes else _charts(fitted, at, judged)
        blocks.append(charts)
        chart_data += tables
        if dataset.rows.time is not None:
            charted = class_to_find(fitted, classes) if classes and dataset.gives_classes else at
            charts, table = time_chart(fitted, charted)
            blocks.append(charts)
            chart_data.append(table)
    seconds = Table.of_facts("Seconds taken", {step: Cell(took, "0.00") for step, took in timings.items()})
    made: list[Block] = [Text(trained.summary), Text(trained.stopped), *map(_listing_table, trained.listings)]
    blocks += [Fold("How the model was made", made), Fold("Settings used", [_settings_table(fitted), seconds])]
    summary = [*(" ".join(each) for each in verdicts), *closing]
    return Sheet(f"{fitted.settings.model}_Output", "Neural network", blocks, chart_data), summary


def _coverage(fitted: Fitted, partition: str) -> list[float]:
    """By target, the share of held-out rows whose actual value is inside their interval."""
    rows = fitted.dataset.parts[partition]
    if partition == "training" or not len(rows) or fitted.dataset.gives_classes:
        return [math.nan] * len(fitted.dataset.targets)
    held_out = fitted.dataset.part(partition)
    inside = (fitted.assessed.lower[rows] <= held_out.y) & (held_out.y <= fitted.assessed.upper[rows])
    return list(np.average(inside, 0, held_out.weight))


def _row(parts: Mapping[str, Figures], key: str, looks: str | None = None, style: str | None = None) -> list[Cell]:
    return [Cell(figures[key], looks or FIGURES[key].format, style) for figures in parts.values()]


def _amount_rows(scores: ByRival, coverage: Mapping[str, list[Cell]]) -> dict[str, list[Cell]]:
    network, regression = scores[NETWORK], list(scores)[1]
    errors, is_amount = number_format(part["rmse"] for part in network.values()), "mape" in network["training"]
    rows = {
        f"{rival}: RMSE": _row(parts, "rmse", errors, "strong" if parts is network and is_amount else None)
        for rival, parts in scores.items()
    }
    rows |= {f"{rival}: R²": _row(scores[rival], "r2", "0.000") for rival in (NETWORK, regression)}
    rows |= coverage
    if is_amount:
        rows["Average error in percent (MAPE)"] = _row(network, "mape")
        rows["Bias (above 0: too low)"] = _row(network, "bias", errors)
        rows["Within 10% of the actual"] = _row(network, "within_10")
    return rows


def _class_rows(scores: ByRival) -> dict[str, list[Cell]]:
    return {
        f"{rival}: {label}": _row(parts, key, style="strong" if rival == NETWORK else None)
        for key, label in {"accuracy": "accuracy", "auc": "AUC", "log_loss": "log loss"}.items()
        for rival, parts in scores.items()
    }


def _figures(output: str, rows: Mapping[str, list[Cell]]) -> Table:
    columns = [Column(name.capitalize(), [row[at] for row in rows.values()]) for at, name in enumerate(PARTITIONS)]
    return Table([Column(output, list(rows), style="label"), *columns])


def _class_charts(fitted: Fitted, classes: Classes, partition: str) -> tuple[Charts, list[Table]]:
    """Of two classes, those of the one to find. Of more, how well each is found."""
    actual, predicted = fitted.actual_and_predicted(partition)
    weight = fitted.dataset.part(partition).weight
    if len(classes.names) > 2:
        table = by_class_table(classes, actual, predicted, weight)
        series = [
            Series("Found, of the rows that have the class (recall)", table.ref(0), table.ref(3), "bars"),
            Series("Right, of the rows given the class (precision)", table.ref(0), table.ref(2), "bars", 1),
        ]
        title, shares = f"Each class in the {partition} rows", {"min": 0, "max": 1, "num_format": "0%"}
        return Charts([Chart("column", title, series, y_axis=shares, width=FULL_WIDTH)], 18), [table]
    at = class_to_find(fitted, classes)
    curves = curves_of([classes.likeliest(actual) == at], [classes.probabilities(predicted)[:, at]], weight)
    charts, guide = class_charts(curves, f"Class {classes.names[at]}, {partition} rows")
    return Charts([charts.gain, charts.calibration], 18), [*curves, guide]


def _charts(fitted: Fitted, at: int, partition: str) -> tuple[Charts, list[Table]]:
    target = fitted.dataset.targets[at].name
    actual, predicted = (values[:, at] for values in fitted.actual_and_predicted(partition))
    step = math.ceil(len(actual) / _CHART_POINTS)
    actual, predicted = actual[::step], predicted[::step]
    looks = DATE if fitted.dataset.targets[at].kind == "date" else None
    points = Table(
        [Column("Actual", actual, looks), Column("Predicted", predicted, looks), Column("Error", actual - predicted)],
        f"Chart data: {target}",
    )
    ends = np.array([min(actual.min(), predicted.min()), max(actual.max(), predicted.max())])
    guide = Table([Column("Line", ends, looks), Column("Zero", np.zeros(2))], "Guide lines")
    rows = f"{partition.capitalize()} rows" + (f" (1 in {step})" if step > 1 else "")
    # A date axis finds its own ends, which depend on the day from which the workbook counts.
    span: Options = {"num_format": DATE} if looks else round_span(*ends)
    fit = [
        Series(rows, points.ref(0), points.ref(1), "dots"),
        Series("A perfect prediction", guide.ref(0), guide.ref(0), "dashed", 1),
    ]
    errors = [
        Series(rows, points.ref(1), points.ref(2), "dots"),
        Series("No error", guide.ref(0), guide.ref(1), "dashed", 1),
    ]
    charts = [
        Chart("scatter", "Predicted against actual", fit, f"Actual {target}", f"Predicted {target}", span, span),
        Chart("scatter", "Residuals", errors, f"Predicted {target}", "Actual less predicted", span),
    ]
    return Charts(charts, 18), [points, guide]


def _listing_table(listing: Listing) -> Table:
    table = Table.from_rows(listing.headings, listing.rows, listing.title)
    # Words in the last column run on, and leave the columns of figures above them narrow.
    if any(isinstance(row[-1], str) for row in listing.rows):
        table.columns[-1].width, table.columns[-1].style = 1, "help"
    return table


def _settings_table(fitted: Fitted) -> Table:
    settings: Settings = fitted.settings
    values = {key: getattr(settings, key) for key in DECLARED} | {"seed": fitted.seed}
    values["inputs"] = tuple(item.name for item in fitted.dataset.inputs)
    values["categorical"] = tuple(item.name for item in fitted.dataset.inputs if item.kind == "category")
    used: dict[str, Plain] = {
        key: DECLARED[key].kind.show(value)
        for key, value in values.items()
        if DECLARED[key].group in ("Data", "Network", "Training", "Stopping")
        and value not in (None, {})
        and (value != () or key == "hidden")
        and not unmet(key, values)
    }
    shown = [f"{value:.12g}" if isinstance(value, float) else _shortened(str(value)) for value in used.values()]
    columns = [Column("", list(used), style="label"), Column("", shown, style="help", width=1)]
    return Table(columns, headings=False)


def _shortened(text: str) -> str:
    return text if len(text) <= 130 else text[:100].rpartition(", ")[0] + ", and more: see the setup sheet"
