"""Settings for Forecast."""

from dataclasses import dataclass

from xlnn import limits
from xlnn.settings.declare import Group
from xlnn.settings.kinds import Choice, Whole

forecast = Group("Forecast")


@dataclass(frozen=True)
class ForecastSettings:
    horizon: int | None = forecast(
        "Steps to forecast",
        None,
        Whole(1, limits.STEPS_AHEAD),
        "How many months, days or other steps to forecast. Blank: as far as the rows with an empty output go, or else "
        "about a season.",
    )
    time_step: str = forecast(
        "Length of a step",
        "automatic",
        Choice("automatic", "hour", "day", "week", "month", "quarter", "year"),
        "Automatic finds it from the times. Choose one to gather finer rows, such as orders, into such steps.",
    )
    same_time: str = forecast(
        "Several rows for one step",
        "refuse",
        Choice("refuse", "sum", "average"),
        "What to do with the outputs of rows that have the same time and group: stop, add them up, or average them.",
    )
    absent_times: str = forecast(
        "A step without a row",
        "automatic",
        Choice("automatic", "unknown", "zero"),
        "What the output was at a time that has no row. Automatic is zero where rows are summed into a "
        "time_step, and else unknown.",
    )
    season: int | None = forecast(
        "Steps in a season",
        None,
        Whole(1, 10_000),
        "After how many steps the pattern repeats, such as 12 for months, or 1 for no season. Blank finds it.",
    )

    @property
    def adds_up_rows(self) -> bool:
        """Whether the rows are single orders or the like, to be summed into steps."""
        return self.same_time == "sum" and self.time_step != "automatic"

    @property
    def absent_is_zero(self) -> bool:
        return self.absent_times == "zero" or (self.absent_times == "automatic" and self.adds_up_rows)
