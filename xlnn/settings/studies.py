"""Settings for the jobs that study the data or the model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from xlnn.settings.declare import Group, unless, when
from xlnn.settings.kinds import Choice, Kind, Layers, Names, Shown, Switch, Whole, as_list, as_number, as_text, as_word

searching, weighing, validating = Group("Search"), Group("Importance"), Group("Cross-validation")
explaining, optimizing = Group("Explain"), Group("Optimize")

OF_THE_AUTOMATIC_MODEL = ("max_weights", "rises", "falls")
"""A study of single networks has no use for these."""

_SUBSETS = unless("importance", "permutation")


class _Topologies(Kind):
    @property
    def expects(self) -> str:
        return "networks with commas between them and x between their layers, such as 4, 8, 8x4"

    def parse(self, value: object) -> tuple[tuple[int, ...], ...]:
        # With semicolons between the networks, each can be written as `hidden` is.
        items = as_list(value, ";" if ";" in as_text(value) else ",")
        networks = (Layers().parse(re.sub("[xX×-]", ",", item) if isinstance(item, str) else item) for item in items)
        return tuple(dict.fromkeys(networks))

    def show(self, value: tuple[tuple[int, ...], ...]) -> Shown:
        return ", ".join("x".join(map(str, hidden)) or "0" for hidden in value)


class _Goal(Kind):
    @property
    def expects(self) -> str:
        return "max, min, or the number to aim at"

    @property
    def options(self) -> tuple[str, ...]:
        return ("max", "min")

    def parse(self, value: object) -> str | float:
        word = re.fullmatch("(max|min)(imum|imize|imise)?", as_word(value))
        return word[1] if word else as_number(value)


class _Items(Names):
    """A list, kept as one text, since only the model can tell where an item ends. A mapping gives name=value."""

    @property
    def expects(self) -> str:
        return "text, with semicolons between the items"

    def parse(self, value: object) -> Any:
        if isinstance(value, Mapping):
            value = [f"{name}={as_text(item)}" for name, item in value.items()]
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return "; ".join(map(as_text, items)) or None

    def show(self, value: Any) -> Shown:
        return str(value)


@dataclass(frozen=True)
class StudySettings:
    explain_row: int | None = explaining(
        "Row to chart", None, Whole(1), "The Record ID of the row to chart. Blank is the first row."
    )
    explain_rows: int = explaining("Rows to explain", 1000, Whole(1, 1_000_000), "The most rows to explain.")

    goal: str | float = optimizing(
        "Aim for", "max", _Goal(), "Look for the highest value (max), the lowest (min), or a number."
    )
    objective: str | None = optimizing(
        "What to optimize",
        None,
        Kind(),
        "What to optimize, as an expression such as [@Price]-90*[@Size]. Blank is the prediction.",
    )
    constraints: str | None = optimizing(
        "Conditions to meet",
        None,
        _Items(),
        "What an answer must meet, such as [@Cement]+[@Slag]<=400; [@Strength]>=50.",
    )
    fixed: str | None = optimizing(
        "Inputs to hold fixed", None, _Items(), "Inputs that keep one value, such as Age=28; Town=Ash."
    )
    answers: int = optimizing(
        "Number of answers", 5, Whole(1, 20), "The most answers to show. They differ clearly from each other."
    )

    search: str = searching(
        "Kind of search",
        "hidden_neurons",
        Choice("hidden_neurons", "architectures", "bootstrap"),
        "One layer of each size; a grid of one and two layers; or given networks on fresh validation rows.",
    )
    max_hidden: int = searching(
        "Most neurons", 12, Whole(1, 10_000), "The most neurons to try.", when("search", "hidden_neurons")
    )
    topologies: tuple[tuple[int, ...], ...] = searching(
        "Networks to compare",
        ((1,), (2,), (4,), (8,), (16,), (4, 2), (8, 4)),
        _Topologies(),
        "The networks to compare: 8x4 has two layers.",
        when("search", "bootstrap"),
    )
    search_runs: int | None = searching(
        "Fits of each network",
        None,
        Whole(1),
        "Blank is 15, or as few as 3 on a long table.",
        unless("search", "architectures"),
    )
    adopt: int | str | None = searching(
        "Row to use",
        None,
        Whole(1, words=("best",)),
        "Put the search's row of this rank, or best, into NN_Setup.",
        on_sheet=False,
    )

    importance: str = weighing(
        "Kind of importance",
        "permutation",
        Choice("permutation", "inputs_in", "inputs_out"),
        "Shuffle each input; or also train on every subset of inputs (in), or on all but it (out).",
    )
    shuffles: int = weighing("Shuffles of each input", 10, Whole(2, 1000), "Times that each input is shuffled.")
    subset_size: int = weighing("Inputs in a subset", 1, Whole(1), "Inputs in each subset.", _SUBSETS)
    subset_runs: int = weighing("Fits of each subset", 15, Whole(1), "Fits for each subset.", _SUBSETS)

    resampling: str = validating(
        "Kind of resampling",
        "k_fold",
        Choice("k_fold", "repeated", "bootstrap"),
        "Hold out each fold in turn; do that several times; or draw rows with replacement.",
    )
    folds: int | None = validating(
        "Number of folds",
        None,
        Whole(2),
        "The parts that the rows are cut into. Blank is 5, of which a long table tries fewer.",
        unless("resampling", "bootstrap"),
    )
    repeats: int = validating(
        "Number of repeats", 3, Whole(1), "Times that the rows are cut afresh.", when("resampling", "repeated")
    )
    resamples: int = validating(
        "Bootstrap samples", 20, Whole(1), "Bootstrap samples to draw.", when("resampling", "bootstrap")
    )
    learning_curve: bool = validating(
        "Learning curve", True, Switch(), "Also train on fewer rows, to see whether more would help."
    )
