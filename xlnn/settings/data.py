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
    sheet: str | None = data(None, Kind(), "The sheet that holds the table.")
    range: str | None = data(
        None, Kind(), "An address, an Excel table or a defined name. One cell means the table around it."
    )
    target: tuple[str, ...] = data((), Names(), "The column to predict, or several.", on_sheet=False)
    inputs: tuple[str, ...] = data((), Names(), "The columns to predict from. Default: all that fit.", on_sheet=False)
    categorical: tuple[str, ...] = data((), Names(), "Inputs whose values are labels, not amounts.", on_sheet=False)
    ignore: tuple[str, ...] = data((), Names(), "Columns to leave out.", on_sheet=False)
    time: str | None = data(
        None, Kind(), "The column that says when a row happened, or none. Default: as proposed.", on_sheet=False
    )
    group: str | None = data(
        None, Kind(), "The column that says whom or what a row is about, or none. Default: as proposed.", on_sheet=False
    )
    weight: str | None = data(None, Kind(), "A column that says how much each row counts.", on_sheet=False)
    output_range: tuple[float, float] | str = data(
        "automatic", Span(), "The values that the output can take, such as 0:100, or 0: for no upper limit."
    )
    coding: Mapping[str, tuple[str | None, float | None, float | None]] = data(
        {},
        PerColumn("Age=ramp:20:60,Colour=binary", coding=Choice(*CODINGS), low=Number(), high=Number()),
        "A column's own coding. Ramp, logistic and cutoffs take a low and a high.",
        on_sheet=False,
    )
    partition_column: str | None = data(
        None, Kind(), "A column of t, v and s (or training, validation and test) that places each row.", on_sheet=False
    )
    partition: tuple[float, float, float] = data(
        (60.0, 20.0, 20.0), Shares(), "Percentages of the rows for training, validation and test.", _DRAWN
    )
    partition_order: str = data(
        "automatic",
        Choice("automatic", "random", "sequential", "time", "group"),
        "Which rows are held out. Automatic takes the latest, or whole groups, or else rows at random.",
        _DRAWN,
    )
    partition_seed: int = data(
        12345, SEED, "The same seed draws the same rows.", _DRAWN, unless("partition_order", "sequential", "time")
    )
    missing: str = data(
        "fill", Choice("fill", "drop", "refuse"), "A gap in an input: fill it with the median, drop the row, or stop."
    )
    unknown_category: str = data(
        "refuse", Choice("refuse", "average"), "A new row with a level that the table never had: skip it, or average."
    )
    dash: str = data("refuse", Choice("refuse", "missing", "zero"), "What a lone dash in a number column stands for.")
    decimal: str = data(
        "automatic", Choice("automatic", "point", "comma"), "The decimal mark, where 1,234 or 1.234 could be either."
    )
    date_order: str = data(
        "automatic",
        Choice("automatic", "day_first", "month_first", "year_first"),
        "How to read a date that is text, where 01/02/2024 could be either.",
    )
    rescale: str = data(
        "standardization",
        Choice(*RESCALINGS[:-1], "unit_norm", "none"),
        "How number inputs are brought to one scale, from the training rows.",
        _MANUAL,
    )
    norm: str = data("l2", Choice("l2", "l1"), "The norm that unit_norm divides by.", when("rescale", "unit_norm"))
    rescale_target: str = data(
        "standardization",
        Choice(*RESCALINGS),
        "How the output is rescaled for training. Results are always in its own units.",
        _MANUAL,
        when("output_activation", "linear"),
    )
