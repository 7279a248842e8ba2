"""Settings for the score sheets and the simulation."""

from collections.abc import Mapping
from dataclasses import dataclass

from xlnn.settings.declare import Group, unless
from xlnn.settings.kinds import SEED, Choice, Kind, Number, PerColumn, Share, Switch, Whole

scoring, simulation = Group("Scoring"), Group("Simulation")

_SIMULATING = unless("simulate_rows", 0)
_BOUND = Number(words=("none",))


@dataclass(frozen=True)
class ScoringSettings:
    training_summary: bool = scoring(
        "Training: summary", True, Switch(), "The training rows' errors, or for classes their accuracy."
    )
    training_detailed: bool = scoring(
        "Training: each row", True, Switch(), "Each training row's prediction and actual value."
    )
    training_lift_charts: bool = scoring(
        "Training: lift charts", True, Switch(), "The training rows' lift and gain charts, and ROC or RROC."
    )
    training_frequency_chart: bool = scoring(
        "Training: frequency chart",
        True,
        Switch(),
        "The training rows' frequency chart and statistics. Not for classes.",
    )
    validation_summary: bool = scoring(
        "Validation: summary", True, Switch(), "The validation rows' errors, or for classes their accuracy."
    )
    validation_detailed: bool = scoring(
        "Validation: each row", True, Switch(), "Each validation row's prediction and actual value."
    )
    validation_lift_charts: bool = scoring(
        "Validation: lift charts", True, Switch(), "The validation rows' lift and gain charts, and ROC or RROC."
    )
    validation_frequency_chart: bool = scoring(
        "Validation: frequency chart",
        True,
        Switch(),
        "The validation rows' frequency chart and statistics. Not for classes.",
    )
    test_summary: bool = scoring(
        "Test: summary", True, Switch(), "The test rows' errors, or for classes their accuracy."
    )
    test_detailed: bool = scoring("Test: each row", True, Switch(), "Each test row's prediction and actual value.")
    test_lift_charts: bool = scoring(
        "Test: lift charts", True, Switch(), "The test rows' lift and gain charts, and ROC or RROC."
    )
    test_frequency_chart: bool = scoring(
        "Test: frequency chart", True, Switch(), "The test rows' frequency chart and statistics. Not for classes."
    )
    new_data: str | None = scoring(
        "New rows to predict", None, Kind(), "A sheet, range or file with rows to predict, under the same headings."
    )
    interval_level: float = scoring(
        "Confidence of intervals",
        0.9,
        Share(0.5, 0.99),
        "With 0.9, a prediction's interval should hold 90% of actual values.",
    )
    lower_limit: float | None = scoring(
        "Lower limit", None, Number(), "The lower specification limit, for the six sigma figures."
    )
    upper_limit: float | None = scoring("Upper limit", None, Number(), "The upper specification limit.")
    process_target: float | None = scoring(
        "Target of the process", None, Number(), "The value that the process aims at."
    )

    simulate_rows: int = simulation(
        "Rows to simulate", 1000, Whole(0, 1_000_000), "Synthetic rows to make and predict. 0 is off."
    )
    simulate_seed: int = simulation(
        "Seed of the simulation", 12345, SEED, "The same seed makes the same rows.", _SIMULATING
    )
    distribution: str = simulation(
        "Shape of each column",
        "metalog",
        Choice("metalog", "fixed_metalog", "empirical"),
        "Each number column's curve: the best metalog, one of fixed terms, or the training values' own quantiles.",
        _SIMULATING,
    )
    metalog_terms: int = simulation(
        "Terms of a metalog",
        12,
        Whole(2, 16),
        "The most terms of a metalog, or their fixed number. More follow the data more closely.",
        _SIMULATING,
        unless("distribution", "empirical"),
    )
    correlation: str = simulation(
        "Links between columns",
        "rank",
        Choice("rank", "none", "gauss", "student", "clayton", "frank", "gumbel"),
        "How the columns move together: as the training rows' ranks do, not at all, or by a copula.",
        _SIMULATING,
    )
    sampling: str = simulation(
        "Sampling method",
        "latin_hypercube",
        Choice("latin_hypercube", "monte_carlo", "sobol"),
        "Latin hypercube and Sobol spread the rows evenly; Monte Carlo draws each at random.",
        _SIMULATING,
    )
    bounds: Mapping[str, tuple[float | str | None, float | str | None]] = simulation(
        "Bounds of a column",
        {},
        PerColumn("Age=0:90,KM=0:none", lower=_BOUND, upper=_BOUND),
        "Bounds of a synthetic column, in place of its training minimum and maximum; none removes one.",
        _SIMULATING,
        on_sheet=False,
    )
    expression: str | None = simulation(
        "Formula to work out", None, Kind(), "An Excel formula for each row, such as [@Price]-0.1*[@KM].", _SIMULATING
    )
