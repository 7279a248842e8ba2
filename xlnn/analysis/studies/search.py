"""The search for a network's size: by hidden neurons, over a grid of architectures, or by bootstrap."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from xlnn.analysis.studies.loss import Loss, pooled_loss
from xlnn.analysis.studies.study import Work, check_size, open_rows, start_notes
from xlnn.analysis.studies.topologies import (
    Outcomes,
    RunErrors,
    Topology,
    compare,
    for_criteria,
    manual_settings,
    shortened,
    typical,
    unstuck,
)
from xlnn.data.dataset import Dataset
from xlnn.data.learn_coding import learn_coding
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted, in_words
from xlnn.settings import DECLARED, Settings
from xlnn.settings.kinds import Layers
from xlnn.settings.studies import OF_THE_AUTOMATIC_MODEL

MOST_ARCHITECTURES = 100
_RUNS, _FEWEST_RUNS, _VALUES_IN_ALL_RUNS = 15, 3, 90_000

CARRIED = tuple(
    name
    for name, declared in DECLARED.items()
    if (declared.group in ("Network", "Training", "Stopping") or name in ("rescale", "norm", "rescale_target"))
    and name
    not in ("method", "effort", "hidden", "seed", "start_from", "refit", "workers", "runs", "keep", "max_seconds")
    and name not in OF_THE_AUTOMATIC_MODEL
)
"""The settings that shape every candidate, and so go with a chosen row."""


@dataclass(frozen=True)
class Search:
    kind: str
    table: pd.DataFrame
    """A row a network, the best first. One that diverged or was not reached has no Rank."""
    ranked_by: str
    loss: Loss
    carried: Mapping[str, Any]
    """The values of those of CARRIED that the candidates did not take by default."""
    summary: list[str]
    notes: list[str]
    work: Work

    def settings(self, rank: int = 1) -> dict[str, Any]:
        """The keywords that train the network of this rank."""
        ranked = self.table.dropna(subset="Rank")
        if not 1 <= rank <= len(ranked):
            raise no_such_rank(rank, len(ranked))
        row = ranked.iloc[rank - 1]
        return {**self.carried, "method": row["Method"], "hidden": Layers().parse(row["Hidden"])}


def no_such_rank(rank: int, ranks: int) -> Problem:
    return Problem(f"The search has no row of rank {rank}. Give adopt a rank from 1 to {ranks}.")


def search(dataset: Dataset, settings: Settings, progress: Progress = quiet) -> Search:
    """The test rows play no part."""
    loss, notes = pooled_loss(dataset)
    kind, notes, settings = settings.search, start_notes(settings) + notes, manual_settings(settings)
    carried = {name: getattr(settings, name) for name in CARRIED if name in settings.given}
    values = len(dataset.parts["training"]) * len(dataset.targets)
    affordable = min(max(_VALUES_IN_ALL_RUNS // values, _FEWEST_RUNS), _RUNS)
    runs, ranked_by = settings.search_runs or affordable, f"Validation {loss.name}"
    if runs < _RUNS and not settings.search_runs and kind != "architectures":
        notes.append(
            f"To save time on so large a table, each network was trained {runs} times, on all the training rows. For a "
            f"steadier ranking, set search_runs to {_RUNS}."
        )
    if kind == "hidden_neurons":
        sizes: list[tuple[int, ...]] = [(neurons,) for neurons in range(1, settings.max_hidden + 1)]
        settings, ranked_by = for_criteria(settings), "SBC"
    elif kind == "architectures":
        coding = learn_coding(dataset.inputs, dataset.x[dataset.parts["training"]], settings)
        sizes, runs, settings = architectures(len(coding.features)), 1, shortened(settings)
        if not len(dataset.parts["validation"]):
            ranked_by = "SBC"
            notes.append("There are no validation rows, so the networks are ranked by SBC.")
    else:
        if len(open_rows(dataset)) < 3:
            raise Problem("A bootstrap search needs at least 3 rows outside the test partition. Add rows.")
        sizes, settings = list(settings.topologies), replace(settings, error_partition="validation")
        carried |= {"error_partition": "validation"} if len(dataset.parts["validation"]) else {}
    check_size(len(sizes) * runs, "Lower search_runs, or try fewer networks")

    candidates = [Topology(hidden, tuple(range(len(dataset.inputs)))) for hidden in sizes]
    outcomes, work = compare(dataset, settings, candidates, runs, progress, redraw=kind == "bootstrap")
    judged = _median_performer if kind == "bootstrap" else unstuck
    rows = [
        {"Hidden": Layers().show(one.hidden), **typical(judged(each), each, loss)} for one, each in outcomes.items()
    ]
    table = ranked(pd.DataFrame(rows), ranked_by)
    if kind != "hidden_neurons":
        table = table.drop(columns=["AICc", "AICc rank"] if ranked_by == "SBC" else ["AICc", "AICc rank", "SBC"])
    notes += _edge_notes(table, settings)
    return Search(
        kind, table, ranked_by, loss, carried, _summary(table, ranked_by, loss, work), notes + work.notes, work
    )


def architectures(coded_inputs: int) -> list[tuple[int, ...]]:
    """First layers up to U1 = ⌊2(f + 1)/3⌋ and second ones up to U2 = ⌊2(U1 + 1)/3⌋, thinned evenly to 100."""
    u1 = 2 * (coded_inputs + 1) // 3
    u2 = 2 * (u1 + 1) // 3
    seconds = np.linspace(0, u2, min(u2 + 1, 10)).round()
    firsts = np.linspace(1, u1, min(u1, MOST_ARCHITECTURES // len(seconds))).round()
    return [(int(first), int(second)) if second else (int(first),) for first, second in product(firsts, seconds)]


def ranked(table: pd.DataFrame, by: str, lowest_first: bool = True) -> pd.DataFrame:
    """In the order of `by`, with that rank first, and AICc's own rank beside it."""
    table = table.sort_values(by, ascending=lowest_first, kind="stable", ignore_index=True)
    table.insert(0, "Rank", table[by].rank(method="first", ascending=lowest_first))
    by_aicc = table["AICc"].rank(method="first", ascending=lowest_first)
    table.insert(list(table.columns).index("AICc") + 1, "AICc rank", by_aicc)
    return table


def _median_performer(outcomes: Outcomes) -> list[RunErrors]:
    """The run in the middle by validation error. Failed runs count as the worst."""
    fits = sorted((fit for fit in outcomes if isinstance(fit, RunErrors)), key=lambda fit: fit.validation_loss)
    middle = (len(outcomes) - 1) // 2
    return fits[middle : middle + 1] or fits[-1:]


def _summary(table: pd.DataFrame, ranked_by: str, loss: Loss, work: Work) -> list[str]:
    best = table.iloc[0]
    merit = "the best fit for its size (SBC)" if ranked_by == "SBC" else "the least error on the validation rows"
    sentences = [f"Of {counted(int(table['Rank'].count()), 'network')}, hidden {best['Hidden']} has {merit}."]
    if np.isfinite(error := best[f"Validation {loss.name}"]):
        sentences.append(f"Its validation error ({loss.name}) is {in_words(error)}.")
    if "AICc rank" in table and table["AICc rank"].count():
        other = table["Hidden"][table["AICc rank"] == 1].iloc[0]
        agrees = other == best["Hidden"]
        sentences.append("AICc agrees." if agrees else f"AICc, which charges less for size, chooses {other}.")
    return [" ".join(sentences), work.sentence]


def _edge_notes(table: pd.DataFrame, settings: Settings) -> list[str]:
    notes = []
    if diverged := int(table["Note"].str.endswith("diverged").sum()):
        notes.append(
            f"Training diverged for {counted(diverged, 'network')}, as marked. A lower learning_rate may help."
        )
    if settings.search == "hidden_neurons" and table["Hidden"].iloc[0] == str(settings.max_hidden):
        notes.append("The largest size tried is the best, so a larger one may be better still. Raise max_hidden.")
    if settings.search == "hidden_neurons" and (table["AICc"].isna() & table["SBC"].notna()).any():
        notes.append(
            "Some networks have about as many weights as there are training rows. They can fit any noise, so AICc is "
            "undefined and SBC flatters them: go by AICc and the validation error, or lower max_hidden."
        )
    return notes
