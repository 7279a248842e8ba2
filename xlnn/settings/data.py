"""Settings for reading, partitioning and coding the table."""

from collections.abc import Mapping
from dataclasses import dataclass

from xlnn.settings.declare import Group, unless, when
from xlnn.settings.kinds import SEED, Choice, Kind, Names, Number, PerColumn, Shares, Span

data = Group("Data")

RESCALINGS = ("standardization", "normalization", "adjusted_normalization", "none")
NOT_AN_INPUT = "not_an_input"
"""The coding of a time or a group that only decides which rows are held out."""
CODINGS = (*RESCALINGS, "ramp", "logistic", "cutoffs", "one_hot", "binary", NOT_AN_INPUT)
_DRAWN = when("partition_column", None)
_MANUAL = unless("method", "automatic")


@dataclass(frozen=True)
class DataSettings:
    sheet: str | None = data("Sheet of the table", None, Kind(), "The sheet that holds the table.")
    range: str | None = data(
        "Cells of the table",
        None,
        Kind(),
        "An address, an Excel table or a defined name. One cell means the table around it.",
    )
    target: tuple[str, ...] = data(
        "Column to predict",
        (),
        Names(),
        "The column to predict, or several amounts. A column of text holds classes.",
        on_sheet=False,
    )
    inputs: tuple[str, ...] = data(
        "Columns to predict from", (), Names(), "The columns to predict from. Default: all that fit.", on_sheet=False
    )
    categorical: tuple[str, ...] = data(
        "Columns of labels",
        (),
        Names(),
        "Columns whose values are labels, not amounts. An output among them holds classes.",
        on_sheet=False,
    )
    ignore: tuple[str, ...] = data("Columns to leave out", (), Names(), "Columns to leave out.", on_sheet=False)
    time: str | None = data(
        "Time column",
        None,
        Kind(),
        "The column that says when a row happened, or none. Default: as proposed.",
        on_sheet=False,
    )
    group: str | None = data(
        "Group column",
        None,
        Kind(),
        "The column that says whom or what a row is about, or none. Default: as proposed.",
        on_sheet=False,
    )
    weight: str | None = data(
        "Weight column", None, Kind(), "A column that says how much each row counts.", on_sheet=False
    )
    output_range: tuple[float, float] | str = data(
        "Possible values of the output",
        "automatic",
        Span(),
        "The values that an amount can take, such as 0:100, or 0: for no upper limit.",
    )
    coding: Mapping[str, tuple[str | None, float | None, float | None]] = data(
        "Coding of a column",
        {},
        PerColumn("Age=ramp:20:60,Colour=binary", coding=Choice(*CODINGS), low=Number(), high=Number()),
        "A column's own coding. Ramp, logistic and cutoffs take a low and a high.",
        on_sheet=False,
    )
    partition_column: str | None = data(
        "Partition column",
        None,
        Kind(),
        "A column of t, v and s (or training, validation and test) that places each row.",
        on_sheet=False,
    )
    partition: tuple[float, float, float] = data(
        "Split of the rows",
        (60.0, 20.0, 20.0),
        Shares(),
        "Percentages of the rows to learn from, to validate on and to test on.",
        _DRAWN,
    )
    partition_order: str = data(
        "Rows to hold out",
        "automatic",
        Choice("automatic", "random", "sequential", "time", "group"),
        "Which rows are held out. Automatic takes the latest, or whole groups, or else rows at random.",
        _DRAWN,
    )
    partition_seed: int = data(
        "Seed of the split",
        12345,
        SEED,
        "The same seed draws the same rows.",
        _DRAWN,
        unless("partition_order", "sequential", "time"),
    )
    missing: str = data(
        "Gaps in inputs",
        "fill",
        Choice("fill", "drop", "refuse"),
        "A gap in an input: fill it with the median, drop the row, or stop.",
    )
    unknown_category: str = data(
        "Labels never seen",
        "refuse",
        Choice("refuse", "average"),
        "A new row with a level that the table never had: skip it, or average.",
    )
    dash: str = data(
        "Meaning of a dash",
        "refuse",
        Choice("refuse", "missing", "zero"),
        "What a lone dash in a number column stands for.",
    )
    decimal: str = data(
        "Decimal mark",
        "automatic",
        Choice("automatic", "point", "comma"),
        "The decimal mark, where 1,234 or 1.234 could be either.",
    )
    date_order: str = data(
        "Order of day and month",
        "automatic",
        Choice("automatic", "day_first", "month_first", "year_first"),
        "How to read a date that is text, where 01/02/2024 could be either.",
    )
    rescale: str = data(
        "Rescaling of inputs",
        "standardization",
        Choice(*RESCALINGS[:-1], "unit_norm", "none"),
        "How number inputs are brought to one scale, from the training rows.",
        _MANUAL,
    )
    norm: str = data(
        "Norm for unit_norm",
        "l2",
        Choice("l2", "l1"),
        "The norm that unit_norm divides by.",
        when("rescale", "unit_norm"),
    )
    rescale_target: str = data(
        "Rescaling of the output",
        "standardization",
        Choice(*RESCALINGS),
        "How an amount is rescaled for training. Results are always in its own units.",
        _MANUAL,
        when("output_activation", "linear"),
    )
