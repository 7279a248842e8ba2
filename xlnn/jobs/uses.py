"""The sets of settings that jobs use, each with the most useful first."""

from collections.abc import Iterable

from xlnn.problems import Problems
from xlnn.settings import DECLARED
from xlnn.settings.studies import OF_THE_AUTOMATIC_MODEL


def _of(*groups: str, but: Iterable[str] = ()) -> tuple[str, ...]:
    return tuple(name for group in groups for name in DECLARED if DECLARED[name].group == group and name not in but)


def _once(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


NEW_ROWS = ("unknown_category", "decimal", "date_order", "dash", "missing_codes")
LIMITS = ("lower_limit", "upper_limit", "process_target")
SIMULATING = (*_of("Simulation"), *LIMITS)
SHUFFLING = ("shuffles", "seed", "workers", "max_seconds")
_CODING = ("coding", "rescale", "norm", "rescale_target")
_ROWS = _of("Data", but=(*_CODING, "unknown_category"))
_NETWORKS = (*_CODING, *_of("Network", "Training", "Stopping", but=("start_from", "refit")))
_ONE_NETWORK = tuple(name for name in _NETWORKS if name not in ("effort", "runs", "keep", *OF_THE_AUTOMATIC_MODEL))
_FIRST = ("target", "ignore", "categorical", "sheet", "range", "partition", "effort", "new_data", "refit", "model")

TRAINING = _once(*_FIRST, *_of("Data", "Network", "Training", "Stopping", "Scoring", "Simulation"))
WHOLE_SHEET = (
    *TRAINING,
    *_of("Forecast", "Explain", "Optimize", "Search", "Importance", "Cross-validation", but=["adopt"]),
)
SCORE = _once("new_data", "interval_level", "model", *NEW_ROWS, "sheet", "encoding")
EXPLAIN = ("new_data", *_of("Explain"), "model", *NEW_ROWS)
OPTIMIZING = (*_of("Optimize"), "interval_level")
COMPARING = ("interval_level", *(name for name in NEW_ROWS if name != "unknown_category"))
SIMULATE = _once("simulate_rows", "expression", "model", *SIMULATING, *_ROWS)
EXPLORE = ("model", *(name for name in _ROWS if name != "missing"))
SEARCH = (*_of("Search"), "model", *_ROWS, *(name for name in _ONE_NETWORK if name != "hidden"))
IMPORTANCE = (*_of("Importance"), "model", *_ROWS, *_ONE_NETWORK)
CROSSVALIDATE = (*_of("Cross-validation"), "model", *_ROWS, *_NETWORKS)
FORECAST = (
    *("target", "horizon", "time", "group", "ignore", "time_step", "same_time", "interval_level", "sheet", "range"),
    *("absent_times", "season", "inputs", "categorical", "decimal", "date_order", "dash", "missing_codes", "encoding"),
    *("output_range", "effort", "seed", "model"),
)
FOR_SUBSETS_ALONE = frozenset(_ONE_NETWORK) - frozenset(SHUFFLING)


def refuse_unused(what: str, given: Iterable[str], used: Iterable[str]) -> None:
    """`what` is the job or function that was given these settings. A name that is no setting is left to `choose`."""
    unused = DECLARED.keys() - used
    with Problems() as problems:
        for name in given:
            if name in unused:
                problems.add(f"The setting {name} has no effect on {what}. Leave it out.")
