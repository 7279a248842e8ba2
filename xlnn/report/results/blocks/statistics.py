"""The statistics and percentiles under a frequency chart, with a column for each sample."""

from collections.abc import Sequence
from dataclasses import replace

from xlnn.analysis.statistics import PERCENTS, advanced_statistics, basic_statistics, percentiles
from xlnn.report.render.blocks import Beside, Block, Cell, Column, Stack, Table
from xlnn.report.render.looks import PERCENT, date_format, number_format
from xlnn.report.results.blocks.frequency import Sample
from xlnn.report.results.blocks.six_sigma import LimitCells, Moments, or_na, six_sigma_tables

_BASIC = {
    "Mean": "AVERAGE({x})",
    "Standard deviation": "STDEV({x})",
    "Variance": "VAR({x})",
    "Skewness": "SKEW({x})",
    "Kurtosis": "KURT({x})",
    "Mode": "MODE({x})",
    "Minimum": "MIN({x})",
    "Maximum": "MAX({x})",
    "Range": "MAX({x})-MIN({x})",
}
_ADVANCED = {
    "Mean absolute deviation": "AVEDEV({x})",
    "Semivariance": "SUMPRODUCT(({x}<{mean})*({x}-{mean})^2)/COUNT({x})",
    "Semideviation": "SQRT({above})",
    "Value at risk, 95%": "-PERCENTILE({x},0.05)",
    "Conditional value at risk, 95%": "-SUMPRODUCT(({x}<=-{above})*{x})/SUMPRODUCT(--({x}<=-{above}))",
    "Mean ±, 95% confidence": "TINV(0.05,COUNT({x})-1)*{s}/SQRT(COUNT({x}))",
    "Deviation ±, 95% confidence": (
        "{s}*SQRT(COUNT({x})-1)*(1/SQRT(CHIINV(0.975,COUNT({x})-1))-1/SQRT(CHIINV(0.025,COUNT({x})-1)))/2"
    ),
    "Coefficient of variation": "{s}/{mean}",
    "Standard error": "{s}/SQRT(COUNT({x}))",
    "Expected loss": 'SUMIF({x},"<0")/COUNT({x})',
    "Expected loss ratio": "-{above}*COUNT({x})/SUMPRODUCT(ABS({x}))",
    "Expected gain": 'SUMIF({x},">0")/COUNT({x})',
    "Expected gain ratio": "{above}*COUNT({x})/SUMPRODUCT(ABS({x}))",
}
"""The figures of analysis.statistics as formulas, for values that only Excel will know."""

_FORMATS = {
    **dict.fromkeys(("Skewness", "Kurtosis", "Coefficient of variation"), "0.000"),
    **dict.fromkeys(("Expected loss ratio", "Expected gain ratio"), PERCENT),
}
_LIVE_FORMAT = "#,##0.000"
_MOST_SIDE_BY_SIDE = 3
_SHOWN_PERCENTS = (1, 5, 10, 25, 50, 75, 90, 95, 99)
_PLACES = ("Mean", "Mode", "Minimum", "Maximum")
"""The figures that are dates where the values are."""


def statistics_blocks(samples: Sequence[Sample], limits: LimitCells) -> tuple[Block, Table]:
    """The tables for the page, and that of all 99 percentiles."""
    basic = [Column("Figure", list(_BASIC), style="label")]
    advanced = [Column("Figure", list(_ADVANCED), style="label")]
    tables = Table(basic, "Basic statistics"), Table(advanced, "Advanced statistics")
    every, moments = [Column("Percentile", [percent / 100 for percent in PERCENTS], "0%", "label", align="left")], []
    for at, (label, x, is_date, weight) in enumerate(samples, 1):
        refs = {"mean": tables[0].ref(at, 0), "s": tables[0].ref(at, 1)}
        if isinstance(x, str):
            for columns, table, formulas in zip((basic, advanced), tables, (_BASIC, _ADVANCED), strict=True):
                cells = [
                    Cell(or_na(text.format(x=x, above=table.ref(at, row - 1), **refs), None), _FORMATS.get(name))
                    for row, (name, text) in enumerate(formulas.items())
                ]
                columns.append(Column(label, cells, _LIVE_FORMAT, width=22, align="right"))
            live = [or_na(f"PERCENTILE({x},{percent / 100})", None) for percent in PERCENTS]
            every.append(Column(label, live, _LIVE_FORMAT, width=22, align="right"))
            moments.append(Moments(label, refs["mean"], refs["s"], None))
        else:
            figures, quantiles = basic_statistics(x, weight) | advanced_statistics(x, weight), percentiles(x, weight)
            dates = date_format(x.min()) if is_date else None
            own = number_format([figures["Mean"], figures["Standard deviation"]], figures["Standard deviation"])
            for columns, formulas in ((basic, _BASIC), (advanced, _ADVANCED)):
                columns.append(Column(label, [_figure(name, figures[name], dates) for name in formulas], own))
            every.append(Column(label, quantiles, dates or own))
            moments.append(Moments(label, refs["mean"], refs["s"], (figures["Mean"], figures["Standard deviation"])))
    shown = [replace(column, values=[column.values[percent - 1] for percent in _SHOWN_PERCENTS]) for column in every]
    right = [Table(shown, "Percentiles (all 99 are to the right)"), *six_sigma_tables(moments, limits)]
    halves = [Stack(tables), Stack(right)]
    page = Beside(halves) if len(samples) <= _MOST_SIDE_BY_SIDE else Stack(halves)
    return page, Table(every, "All percentiles")


def _figure(name: str, value: float, dates: str | None) -> Cell:
    """Most figures are in the sample's own units, and share one format."""
    if dates and name in _PLACES:
        return Cell(value, dates)
    squared = name in ("Variance", "Semivariance")
    return Cell(value, number_format([value]) if squared else _FORMATS.get(name))
