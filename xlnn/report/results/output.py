"""NNP_Output: how good the model is, in words first."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from xlnn.analysis.baselines import baselines
from xlnn.analysis.scores import partition_scores
from xlnn.data.dataset import PARTITIONS
from xlnn.output_kind import Scores
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Block, Cell, Chart, Charts, Column, Options, Plain, Series, Sheet, Table, Text
from xlnn.report.render.looks import DATE, PERCENT, number_format, round_span
from xlnn.report.results.time_chart import time_chart
from xlnn.report.results.verdict import LINE, NETWORK, next_step, verdict
from xlnn.settings import DECLARED, Settings, unmet
from xlnn.training.fit import Fitted
from xlnn.training.task import Listing

_CHART_POINTS = 1000
_CHARTED_TARGETS = 6


def output_sheet(
    fitted: Fitted, notes: Sequence[str], timings: Mapping[str, float], importance: Sequence[str] = ()
) -> tuple[Sheet, list[str]]:
    """The sheet, and the verdict with which it opens. The sentences of `importance` end the verdict."""
    dataset, trained = fitted.dataset, fitted.trained
    rivals = {NETWORK: fitted.predicted, **baselines(fitted)}
    judged = next(name for name in ("test", "validation", "training") if len(dataset.parts[name]))
    by_rival = {rival: partition_scores(fitted.model.kinds, dataset, predicted) for rival, predicted in rivals.items()}
    scores = [{rival: by_rival[rival][target.name] for rival in rivals} for target in dataset.targets]
    coverage = {name: _coverage(fitted, name) for name in PARTITIONS}
    verdicts = [verdict(fitted, at, its, judged, coverage[judged][at]) for at, its in enumerate(scores)]
    labels = [f"{target.name}: " if len(verdicts) > 1 else "" for target in dataset.targets]
    details = [label + " ".join(its[1:]) for label, its in zip(labels, verdicts, strict=True)]
    closing = [*next_step(fitted), *importance]

    # Paragraphs take one row however long they are, so the tables of figures keep their addresses from run to run.
    blocks: list[Block] = [
        Text("\n".join(sentences[0] for sentences in verdicts), "lead"),
        Text("\n".join([*details, *closing])),
    ]
    for at, target in enumerate(dataset.targets):
        held = {name: shares[at] for name, shares in coverage.items()}
        blocks.append(_figures(target.name, scores[at], held, fitted.settings.interval_level))
    blocks.append(
        Text(
            "RMSE is the typical error, in the output's own units: lower is better. R² is the share of the output's "
            "variation that is explained. The model learned from the training rows, so the others are the fair test.",
            "note",
        )
    )
    blocks += [Text("Notes", "section"), *(Text(f"•  {note}") for note in notes or ["The data needed no mending."])]
    chart_data = []
    for at in range(min(len(dataset.targets), _CHARTED_TARGETS)):
        charts, tables = _charts(fitted, at, judged)
        blocks.append(charts)
        chart_data += tables
        if dataset.rows.time is not None:
            charts, table = time_chart(fitted, at)
            blocks.append(charts)
            chart_data.append(table)
    blocks += [Text("The model", "section"), Text(trained.summary), Text(trained.stopped)]
    blocks += map(_listing_table, trained.listings)
    blocks.append(_settings_table(fitted))
    blocks.append(Table.of_facts("Seconds taken", {step: Cell(took, "0.00") for step, took in timings.items()}))
    summary = [*(" ".join(each) for each in verdicts), *closing]
    return Sheet(f"{fitted.settings.model}_Output", "Neural network", blocks, chart_data), summary


def _coverage(fitted: Fitted, partition: str) -> list[float]:
    """By target, the share of held-out rows whose actual value is inside their interval."""
    rows = fitted.dataset.parts[partition]
    if partition == "training" or not len(rows):
        return [math.nan] * len(fitted.dataset.targets)
    held_out = fitted.dataset.part(partition)
    inside = (fitted.assessed.lower[rows] <= held_out.y) & (held_out.y <= fitted.assessed.upper[rows])
    return list(np.average(inside, 0, held_out.weight))


def _figures(
    target: str, scores: Mapping[str, Mapping[str, Scores]], coverage: Mapping[str, float], level: float
) -> Table:
    network = scores[NETWORK]
    errors = number_format(part.rmse for part in network.values())
    rows: dict[str, list[Cell]] = {"Rows": [Cell(part.n, "#,##0") for part in network.values()]}
    for rival, parts in scores.items():
        style = "strong" if parts is network else None
        rows[f"{rival}: RMSE"] = [Cell(part.rmse, errors, style) for part in parts.values()]
    for rival in (NETWORK, LINE):
        rows[f"{rival}: R²"] = [Cell(part.r2, "0.000") for part in scores[rival].values()]
    rows[f"Inside the {in_words(100 * level)}% interval"] = [Cell(coverage[name], PERCENT) for name in network]
    columns = [Column(name.capitalize(), [row[at] for row in rows.values()]) for at, name in enumerate(network)]
    return Table([Column(target, list(rows), style="label"), *columns])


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
    return Table(columns, "Settings used", headings=False)


def _shortened(text: str) -> str:
    return text if len(text) <= 130 else text[:100].rpartition(", ")[0] + ", and more: see the setup sheet"
