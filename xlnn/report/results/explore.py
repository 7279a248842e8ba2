"""NNP_Explore: the variables, advice, a heat map of their correlations, and a chart of each."""

import numpy as np
import pandas as pd

from xlnn.analysis.studies.explore import Exploration
from xlnn.report.render.blocks import Block, Cell, Chart, Column, Fold, Options, Series, Sheet, Table, Text
from xlnn.report.render.looks import DATE, GENERAL, number_format
from xlnn.report.results.blocks.studies import MOST_CHARTS, SMALL_CHART_PIXELS, bullets, chart_grid, opening, table_of

_MOST_MAPPED = 100
_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
_P_FORMAT = '[<0.0001]"<0.0001";0.0000'
_HEAT = {"type": "3_color_scale"} | {
    f"{end}_{key}": value
    for end, at, colour in (("min", -1, "#E8975A"), ("mid", 0, "#FFFFFF"), ("max", 1, "#6FA0D8"))
    for key, value in (("type", "num"), ("value", at), ("color", colour))
}


def explore_sheet(result: Exploration, model_name: str) -> Sheet:
    advice = result.advice or ["No input is strongly skewed or redundant."]
    blocks: list[Block] = [*opening(result.summary), *bullets("Advice", advice), _variables(result.variables)]
    if len(result.classes):
        title = f"How much each input alone says about {result.variables.index[0]}, from 0 to 1"
        blocks.append(table_of(result.classes, title, {"Strength": "0.00", "p-value": _P_FORMAT}))
    rules: list[tuple[str, Options]] = []
    mapped = _mapped(result)
    r, p = result.correlations.loc[mapped, mapped], result.p_values.loc[mapped, mapped]
    if len(mapped) > 1:
        heat = _heat_map(r, p)
        rules.append((heat.span(0, 1, len(mapped) - 1, len(mapped)), _HEAT))
        key = (
            "Pearson's r, on the rows that have both values. It sees straight-line links only: a network can also use "
            "an input with r near 0. Significance: * p < 0.05, ** p < 0.01, *** p < 0.001."
        )
        if len(mapped) < len(result.correlations):
            key += f" These are the {len(mapped)} variables that go most closely with {mapped[0]}."
        blocks += [Text("Correlations", "section"), Text(key, "note"), heat]
    if len(result.categories):
        formats = {"Correlation ratio": "0.00", "p-value": _P_FORMAT}
        blocks.append(table_of(result.categories, "How much each category says about the output, from 0 to 1", formats))
    chart_data: list[Table] = []
    filled = [name for name, counts in result.distributions.items() if len(counts)]
    charts = [_distribution(result, name, chart_data) for name in filled[:MOST_CHARTS]]
    blocks += [Text("Distributions", "section"), *chart_grid(charts, len(filled))]
    blocks += bullets("Notes", result.notes)
    if len(mapped) > 1:
        columns = [Column(name, p[name].to_numpy(), _P_FORMAT) for name in mapped]
        blocks.append(
            Fold("p-values of the correlations", [Table([Column("Variable", mapped, style="label"), *columns])])
        )
    return Sheet(f"{model_name}_Explore", "The data, explored", blocks, chart_data, rules=rules)


def _variables(variables: pd.DataFrame) -> Table:
    """Each variable's amounts have a number format of their own."""
    shapes = dict.fromkeys(("Skewness", "Kurtosis"), "0.00")
    table = table_of(variables.reset_index(), "Variables", shapes)
    table.columns[0].style = "label"
    amounts = ["Mean", "Minimum", "Median", "Maximum", "Standard deviation"]
    for column in table.columns:
        column.gap = None
        if column.heading in amounts:
            column.values = [
                None
                if np.isnan(row[column.heading])
                else Cell(
                    row[column.heading],
                    DATE
                    if row["Kind"] == "date" and column.heading in amounts[:4]
                    else number_format([row[column.heading]]),
                )
                for _, row in variables.iterrows()
            ]
    return table


def _mapped(result: Exploration) -> list[str]:
    r = result.correlations
    closest = set(r.iloc[0].abs().nlargest(_MOST_MAPPED - 1).index) if len(r) > _MOST_MAPPED else set(r.index)
    return [name for at, name in enumerate(r.index) if name in closest or not at]


def _heat_map(r: pd.DataFrame, p: pd.DataFrame) -> Table:
    """The stars are in the number format, so that each cell is still a number. Room is left for those that it lacks."""

    def looks(p_value: float) -> str:
        stars = next((stars for level, stars in _STARS.items() if p_value < level), "")
        return "0.00" + "\\*" * len(stars) + "_*" * (3 - len(stars))

    columns = [
        Column(name, [Cell(r.at[other, name], looks(1 if other == name else p.at[other, name])) for other in r.index])  # type: ignore[arg-type]
        for name in r.columns
    ]
    return Table([Column("Variable", r.index.tolist(), style="label"), *columns])


def _distribution(result: Exploration, name: str, chart_data: list[Table]) -> Chart:
    counts = result.distributions[name]
    looks = DATE if result.variables.at[name, "Kind"] == "date" else GENERAL
    points = Table([Column(name, counts.index.tolist(), looks), Column("Rows", counts.tolist())], "Distribution")
    chart_data.append(points)
    series = [Series("Rows", points.ref(0), points.ref(1), "bars")]
    x_axis = {"num_format": looks, "text_axis": True}
    if result.variables.at[name, "Kind"] != "category":
        x_axis |= {"interval_unit": 1 + len(counts) // 6}
    return Chart("column", name, series, None, "Rows", x_axis, {"min": 0}, SMALL_CHART_PIXELS)
